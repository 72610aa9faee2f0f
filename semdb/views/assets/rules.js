// The page of a database. Its view has a `context`, a `query`, and an `operator` whose rules alone are shown.

const PALETTE = [COLOR.blue, COLOR.orange, COLOR.green, COLOR.purple, COLOR.red, "#1aa3b8", "#a4762f", "#d45fb0"];
const GOLDEN_ANGLE = 137.5;
const LABEL_OR_WORD = /((?<=\|)[^|>]*(?=>)|[^\s|>\x00-\x7f]+)/u;

// An operator has one colour on the whole page. Those with most arrows get the palette's.
const colors = (() => {
  const counts = new Map();
  for (const { rules } of data.contexts)
    for (const [op, , , kets] of rules) counts.set(op, (counts.get(op) ?? 0) + kets.length);
  const ranked = [...counts.keys()].sort((a, b) => counts.get(b) - counts.get(a));
  const darkest = document.documentElement.matches(".dark") ? 50 : 32;
  const colorAt = (rank) => PALETTE[rank] ?? `hsl(${(rank * GOLDEN_ANGLE) % 360} 55% ${darkest + 11 * (rank % 3)}%)`;
  return new Map(ranked.map((op, rank) => [op, colorAt(rank)]));
})();

class Context {
  constructor({ name, labels, rules, size }) {
    Object.assign(this, { name, labels, size, names: shortNames(labels) });
    this.rules = rules.map(([op, subject, text, kets, ...leftOut]) => ({ op, subject, text, kets, leftOut }));
    this.operators = [...new Set(this.rules.map((rule) => rule.op))];
    this.graph = this.graphOf(this.rules);
  }

  graphOf(rules) {
    const links = rules.flatMap((rule) => (rule.subject === null ? [] : rule.kets.map((ket) => ({ rule, ket }))));
    const ends = {
      from: links.map(({ rule }) => rule.subject),
      to: links.map(({ ket }) => ket[0]),
      size: links.map(({ ket }) => ket[1]),
    };
    const written = (place) => `|${isolated(cut(this.labels[place], 60))}>`;
    return new Graph(this.names, this.labels, ends, (link) => {
      const { op, subject } = links[link].rule,
        [to, weight, place] = links[link].ket,
        amount = weight === 1 ? "" : rounded(weight);
      const tip = `${isolated(op)} ${written(subject)} => ${amount}${written(to)}`;
      return { op, weight, tip, color: colors.get(op), mark: `${place ? `[${place}]` : ""} ${amount}`.trim() };
    });
  }

  // The labels that a search is for (null if it is for none), its rules, their operators, and the graph to draw.
  select(query, operator) {
    const [labels, places] = matching(query, this.labels, this.operators);
    const operators =
      operator !== null ? [operator] : labels.length ? [] : places.map((place) => this.operators[place]);
    const among = operators.length ? this.rules.filter((rule) => operators.includes(rule.op)) : this.rules;
    const graph = () => (among === this.rules ? this.graph : this.graphOf(among));
    if (!labels.length && (places.length || !query.trim()))
      return { found: null, rules: among, operators, graph: graph() };

    // Stored rules have no kets of their own, so their text is searched for the label.
    const lit = new Set(labels),
      text = labels.length === 1 ? `|${folded(this.labels[labels[0]])}>` : folded(query);
    const mentions = (rule) =>
      rule.kets.some(([to]) => lit.has(to)) ||
      ((labels.length !== 1 || !rule.kets.length || rule.leftOut.length) && folded(rule.text).includes(text));
    const own = among.filter((rule) => lit.has(rule.subject));
    const rules = [...own, ...among.filter((rule) => !lit.has(rule.subject) && mentions(rule))];
    return labels.length
      ? { found: labels, rules, operators, graph: graph() }
      : { found: null, rules, operators, graph: this.graphOf(rules) };
  }
}

const picker = byId("context");
let context;

function show() {
  const given = data.contexts.find(({ name }) => name === view.context) ?? data.contexts[0];
  if (context?.name !== given.name) context = new Context(given);
  picker.selectedIndex = data.contexts.indexOf(given);
  const { found, rules, operators, graph } = context.select(view.query, view.operator);
  const labels = found ?? [
    ...new Set(rules.flatMap((rule) => [rule.subject ?? [], ...rule.kets.map(([to]) => to)]).flat()),
  ];
  const choose = (place) => search(context.labels[place], { operator: operators.length === 1 ? operators[0] : null });

  byId("found").replaceChildren(...status(labels, rules, operators));
  const drawn = graph.show(found, "label", choose).map((link) => link.op);
  const legend = [...new Set([...operators, ...drawn])].sort((a, b) => a.localeCompare(b));
  list("operators", legend, "operator", 24, (op) => operatorButton(op, operators.includes(op), found));
  list("labels", labels, "label", 18, (place) =>
    button(label(context.names[place], context.labels[place]), place, () => choose(place)),
  );
  list("rules", rules, "rule", 50, ({ text, leftOut }) =>
    element("div", [...keptInOrder(text, LABEL_OR_WORD), ...leftOut.map((note) => element("small", note))]),
  );
}

function status(labels, rules, operators) {
  if (!view.query.trim() && !operators.length) return [];
  const held = context.rules.length,
    long = context.rules.filter(({ leftOut }) => leftOut.length).length;
  const limit = [
    held < context.size && ` This page holds ${partOf(held, context.size, "rule")}; --around LABEL brings in others.`,
    long && ` Some kets of ${counted(long, "long rule")} were left out; --around LABEL brings one in.`,
  ]
    .filter(Boolean)
    .join("");
  const only = operators.length === 1 ? [" of ", label(cut(operators[0]))] : [];
  if (labels.length || rules.length)
    return [`${counted(labels.length, "label")}, ${counted(rules.length, "rule")}`, ...only, `.${limit}`];
  const where = data.contexts.length > 1 ? "in this context " : long ? "on this page " : "";
  return [`Nothing ${where}matches.${limit}`];
}

function operatorButton(op, isChosen, found) {
  const made = button(label(cut(op), op), op, () =>
    search(found ? view.query : "", { operator: isChosen ? null : op }),
  );
  made.style.setProperty("--color", colors.get(op) ?? COLOR.grey);
  made.ariaPressed = isChosen;
  return made;
}

picker.append(...data.contexts.map(({ name }) => element("option", cut(name, 60))));
picker.hidden = data.contexts.length < 2;
picker.onchange = () => search(view.query, { context: data.contexts[picker.selectedIndex].name });
browse({ operator: null }, show);
