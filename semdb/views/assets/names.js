// Users' labels: as short names that differ, in their own direction, and found by a search.

const RIGHT_TO_LEFT = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{10800}-\\u{10fff}\\u{1e800}-\\u{1efff}";
const REORDERS = new RegExp(`[${RIGHT_TO_LEFT}\\u200f\\u202a-\\u202e\\u2066-\\u2069]`, "u");

const styled = (tag, className, content) => Object.assign(element(tag, content), { className });
const visible = (text) => (text.trim() ? text.replace(/[\t\n\r]/g, "↵") : text.replace(/\s/g, "␣") || "| >");

// A name for each text, of about `most` characters. Texts that a cut would make alike show where they differ.
function shortNames(texts, most) {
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

const folded = (text) => text.normalize("NFKC").toLowerCase().trim();

// Search lists of texts. Give for each list the places that match, in the strictest way by which any text does.
function matching(query, ...lists) {
  const bare = query.trim().replace(/^\|(.*)>$/s, "$1"),
    loose = folded(bare);
  const ways = [
    (text) => text === query,
    (text) => text === bare,
    (text) => loose && folded(text) === loose,
    (text) => loose && folded(text).includes(loose),
  ];
  for (const matches of ways) {
    const found = lists.map((texts) => upTo(texts.length).filter((place) => texts[place] && matches(texts[place])));
    if (found.some((places) => places.length)) return found;
  }
  return lists.map(() => []);
}
