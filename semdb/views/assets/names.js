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
  const names = texts.map((text) => visible(text.length > most ? cut(text, most) : text));
  const long = [...texts.keys()].filter((place) => texts[place].length > most);
  const alike = () => [...grouped(long, (place) => names[place]).values()].filter((group) => group.length > 1);
  for (let round = 0; round < 3; round++) {
    for (const group of alike()) {
      const first = texts[group[0]];
      let shared = 0;
      while (shared < first.length && group.every((place) => texts[place][shared] === first[shared])) shared++;
      const start = Math.max(0, [...first.slice(0, shared)].length - 6);
      for (const place of group) names[place] = visible(`…${cut([...texts[place]].slice(start).join(""), most - 1)}`);
    }
  }
  for (const group of alike()) group.forEach((place, number) => (names[place] += ` (${number + 1})`));
  return names;
}

// A label's name, with the whole of it on hover.
const label = (name, whole = name) => Object.assign(element("bdi", name), name === whole ? {} : { title: whole });

// The parts of a text, in which no match of `pattern`, which is one group, can reorder what is around it.
const keptInOrder = (text, pattern) =>
  REORDERS.test(text)
    ? text.split(pattern).map((part, place) => (place % 2 && REORDERS.test(part) ? element("bdi", part) : part))
    : [text];
