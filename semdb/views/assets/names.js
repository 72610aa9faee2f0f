// Users' labels: as short names that differ, and in their own direction.

const RIGHT_TO_LEFT = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{10800}-\\u{10fff}\\u{1e800}-\\u{1efff}";
const REORDERS = new RegExp(`[${RIGHT_TO_LEFT}\\u200f\\u202a-\\u202e\\u2066-\\u2069]`, "u");
const NAME_LENGTH = 26; // characters

// A right-to-left label must not reorder the text around it. In elements, `label` does the same.
const isolated = (text) => `\u2068${text}\u2069`;
const visible = (text) => (text.trim() ? text.replace(/[\t\n\r]/g, "↵") : text.replace(/\s/g, "␣") || "| >");

// In the middle, since labels often share their start.
function cut(text, most = NAME_LENGTH) {
  const characters = [...text],
    tail = Math.floor(most / 2);
  if (characters.length <= most) return text;
  return `${characters.slice(0, most - tail - 1).join("")}…${characters.slice(-tail).join("")}`;
}

// A name for each text, of about `most` characters. Texts that a cut would make alike show where they differ.
function shortNames(texts, most = NAME_LENGTH) {
  const names = new Map(texts.filter((text) => text.length > most).map((text) => [text, visible(cut(text, most))]));
  const alike = () =>
    [...grouped(names.keys(), (text) => names.get(text)).values()].filter((group) => group.length > 1);
  for (let round = 0; round < 3; round++) {
    for (const group of alike()) {
      let shared = 0;
      while (group.every((text) => text[shared] === group[0][shared])) shared++;
      const start = Math.max(0, [...group[0].slice(0, shared)].length - 6);
      for (const text of group) names.set(text, visible(`…${cut([...text].slice(start).join(""), most - 1)}`));
    }
  }
  for (const group of alike()) group.forEach((text, number) => names.set(text, `${names.get(text)} (${number + 1})`));
  return texts.map((text) => names.get(text) ?? visible(text));
}

// A label's name, with the whole of it on hover.
const label = (name, whole = name) => Object.assign(element("bdi", name), name === whole ? {} : { title: whole });

// The parts of a text, in which no match of `pattern`, which is one group, can reorder what is around it.
const keptInOrder = (text, pattern) =>
  REORDERS.test(text)
    ? text.split(pattern).map((part, place) => (place % 2 && REORDERS.test(part) ? element("bdi", part) : part))
    : [text];
