// The page of a database.

const LABELS_LISTED = 18,
  RULES_LISTED = 200;
let labels, rules, graph;

function enter(context) {
  labels = context.labels;
  rules = context.rules.map(([op, subject, text, kets]) => ({
    subject,
    text,
    links:
      subject === null
        ? []
        : kets.map(([to, weight, place]) => ({
            from: subject,
            to,
            weight,
            kind: op,
            mark: [place ? `[${place}]` : "", weight === 1 ? "" : rounded(weight)].join(" ").trim(),
            tip: `${op} |${cut(labels[subject], 60)}> => ${weight === 1 ? "" : rounded(weight)}|${cut(labels[to], 60)}>`,
          })),
  }));
  graph = new Graph(
    labels,
    rules.flatMap((rule) => rule.links),
  );
}

function show(query) {
  const found = query ? matching([...labels.entries()], query) : upTo(labels.length),
    lit = new Set(found);
  const isLabel = labels[found[0]] === query;
  const mentions = (rule) =>
    rule.links.some((link) => lit.has(link.to)) || (!isLabel && rule.text.toLowerCase().includes(query.toLowerCase()));
  const own = rules.filter((rule) => lit.has(rule.subject));
  const shown = [...own, ...rules.filter((rule) => !lit.has(rule.subject) && mentions(rule))];
  // A query that is in no label, such as an operator's name, draws just the rules that hold it.
  const drawn = found.length
    ? graph
    : new Graph(
        labels,
        shown.flatMap((rule) => rule.links),
      );
  const choose = (label) => search(labels[label]);
  byId("caption").textContent = drawn.show("graph", query && found.length ? found : null, choose);
  byId("found").textContent = !query
    ? ""
    : shown.length
      ? `${counted(found.length, "label")}, ${counted(shown.length, "rule")}`
      : "Nothing on this page matches.";
  const more = (items, most) =>
    items.length > most ? [element("p", `and ${(items.length - most).toLocaleString("en")} more`)] : [];
  const buttons = found
    .slice(0, LABELS_LISTED)
    .map((label) => element("button", cut(labels[label], 30), () => choose(label)));
  byId("labels").replaceChildren(...buttons, ...more(found, LABELS_LISTED));
  byId("rules").replaceChildren(
    ...shown.slice(0, RULES_LISTED).map((rule) => element("div", rule.text)),
    ...more(shown, RULES_LISTED),
  );
}

const picker = byId("context");
picker.append(...data.contexts.map((context) => element("option", context.name)));
picker.hidden = data.contexts.length < 2;
picker.onchange = () => {
  enter(data.contexts[picker.selectedIndex]);
  show(byId("search").value);
};
enter(data.contexts[0]);
const search = searching(show);
