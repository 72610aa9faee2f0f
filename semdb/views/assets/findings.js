// What the model says in words on the sequences page: its rules, and why it flags a case.

const literally = (text) => text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");

// A sentence of the model's. Each token in it keeps to its place: one with spaces, one in quotes, or any other.
function sentence(text) {
  const held = phrases.filter((phrase) => text.includes(phrase)).map(literally);
  return keptInOrder(text, new RegExp(`(${[...held, "(?<=(?:^|\\s)')[^']+", "[^\\s,;:']+"].join("|")})`, "u"));
}

// The short list. A search finds its if-then rules, and looks through all the invariants.
function showRules(found) {
  const sought = found && new Set(found.map((token) => learned.words[token]));
  const searchable = [...data.rules.filter(([kind]) => kind === "if-then"), ...data.invariants];
  const rules = sought ? searchable.filter(([, tokens]) => tokens.some((word) => sought.has(word))) : data.rules;
  byId("rules-note").textContent = rulesNote(sought && rules, searchable);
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

function rulesNote(found, searchable) {
  if (!data.rules.length) return "It has learned too little to have any.";
  if (found) return `The search is in ${found.length} of ${searchable.length}, counting the lesser invariants.`;
  const listed = new Set(data.rules.map(([, , text]) => text));
  return data.invariants.some(([, , text]) => !listed.has(text))
    ? "Lesser invariants are left out, though the model enforces them too. Search for a token to see all of its own."
    : "";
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
      const { query = "", context = 0 } = placeOf(cases[place]);
      search(query, { context, flagged: place, shown: { flagged: view.shown.flagged } });
      turnToBranches();
    });
    const why = element("p", [...sentence(reason), ...rawLine(cases[place])]);
    return element("div", [chooser, why, styled("div", "tokens", tokens)]);
  });
}

// The line of a raw log that a flagged case's reason is about, after its place in the file.
function rawLine({ sourceLine, text }) {
  if (!sourceLine) return [];
  return [styled("code", "raw-line", [element("bdi", sourceLine), ": ", element("bdi", text)])];
}

// Where the branches show a flagged case, and the `word` that it goes on to there. That is just before its fault: at
// a `context`, or if the case has left the branches by then, at the token `query` in any context. Failing both, it is
// where the case leaves them.
function placeOf({ words, length, fault }) {
  const [context, place] = learned.reached(words.slice(0, fault?.place));
  if (place === fault?.place) return { context, word: fault.word, ends: fault.word === null };
  const before = fault ? learned.words.indexOf(fault.before) : END;
  if (before > END && learned.nodesOf(before).length)
    return { query: fault.before, word: fault.word, ends: fault.word === null };
  return { context, word: words[place], ends: place === length, isEarly: Boolean(fault) };
}

// What the flagged case that is being followed does here, and why it is flagged.
function reasonHere() {
  const followed = data.flagged?.cases[view.flagged];
  if (!followed) return [];
  const { query, word, ends, isEarly } = placeOf(followed);
  const next = word
    ? ["goes on to ", element("mark", label(visible(cut(word, 60)), word))]
    : [ends ? "ends" : "goes on"];
  const aside = query
    ? " It has left the branches by then, so these are of every context."
    : isEarly
      ? ` The branches do not reach its fault, at place ${figure(followed.fault.place + 1)}.`
      : "";
  const here = [`Here ${data.flagged.namedBy} `, label(cut(followed.name, 40)), " ", ...next, `.${aside} `];
  return [...here, element("b", "Reason: "), ...sentence(followed.reason), ...rawLine(followed)];
}
