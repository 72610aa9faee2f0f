// What the model says in words on the sequences page: its rules, and why it flags a case.

const literally = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

// A sentence of the model's. Each token in it keeps to its place: one with spaces, one in quotes, or any other.
function sentence(text) {
  const held = phrases.filter((phrase) => text.includes(phrase)).map(literally);
  return keptInOrder(text, new RegExp(`(${[...held, "(?<=(?:^|\\s)')[^']+", "[^\\s,;:']+"].join("|")})`, "u"));
}

function showRules(found) {
  const sought = found && new Set(found.map((token) => learned.words[token]));
  const rules = sought ? data.rules.filter(([, tokens]) => tokens.some((word) => sought.has(word))) : data.rules;
  if (!data.rules.length) byId("rules-note").textContent = "It has learned too little to have any.";
  else byId("rules-note").textContent = sought ? `The search is in ${rules.length} of ${data.rules.length}.` : "";
  for (const [kind, noun] of Object.entries({ "if-then": "rule", invariant: "invariant" })) {
    const rows = rules.filter((rule) => rule[0] === kind);
    byId(`${kind}-part`).hidden = !rows.length;
    list(kind, rows, noun, 12, ([, , ...cells]) =>
      element(
        "tr",
        cells.map((cell) => element("td", sentence(cell))),
      ),
    );
  }
}

function showFlagged(found) {
  const { cases, count, total, namedBy } = data.flagged;
  const words = [...new Set(cases.flatMap((one) => one.words))],
    sought = new Set(matching(view.query, words, learned.words)[0].map((place) => words[place]));
  const places = upTo(cases.length).filter((place) => !found || cases[place].words.some((word) => sought.has(word)));
  const held = count > cases.length ? `; this page holds the ${figure(cases.length)} highest` : "",
    narrowed = found ? `, and ${figure(places.length)} of those with the search` : "";
  byId("flagged-count").textContent = `${figure(count)} of ${counted(total, namedBy)}${held}${narrowed}.`;
  list("flagged", places, `flagged ${namedBy}`, 5, (place) => {
    const { name, score, reason, named, words, length } = cases[place];
    const tokens = shortNames(words).map((short, n) =>
      named.includes(words[n]) ? element("mark", label(short, words[n])) : label(short, words[n]),
    );
    if (length > words.length) tokens.push(element("i", `and ${counted(length - words.length, "more token")}`));
    const title = element("span", [`${namedBy} `, label(cut(name, 40), name)]);
    const chooser = element("button", [title, styled("b", "alarming", score.toFixed(2))], () => {
      search("", { context: learned.reached(words)[0], flagged: place, shown: { flagged: view.shown.flagged } });
      turnToBranches();
    });
    return element("div", [chooser, element("p", sentence(reason)), styled("div", "tokens", tokens)]);
  });
}

// Where the flagged case that is being followed goes next.
function departure() {
  const followed = data.flagged?.cases[view.flagged];
  if (!followed) return [];
  const [, place] = learned.reached(followed.words),
    word = followed.words[place];
  const next = word
    ? ["goes on to ", element("mark", label(visible(cut(word, 60)), word))]
    : [place < followed.length ? "goes on" : "ends"];
  return [element("span", [`Here ${data.flagged.namedBy} `, label(cut(followed.name, 40)), " ", ...next, "."])];
}
