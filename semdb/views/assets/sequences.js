// The page of a sequence model. In its view, the branches begin at the tokens that `query` finds, or at the one node
// `context`, and go on by the tokens of `path`. `flagged` is the place of the case that is being followed.

const LONGEST_TRAIL = 60;
let learned, graph, phrases;

function show() {
  const [matched] = matching(view.query, learned.words),
    found =
      matched.length || view.query.trim() ? matched.sort((a, b) => learned.frequency[b] - learned.frequency[a]) : null;
  const isEmpty = found?.length === 0,
    hasContexts = found?.some((token) => learned.nodesOf(token).length);
  for (const part of ["steps", "rules", "graph"]) byId(`${part}-part`).hidden = isEmpty;
  byId("branches-part").hidden = found && !hasContexts;
  byId("contexts-part").hidden = !hasContexts;
  byId("found").textContent = found ? status(found) : "";
  if (data.flagged) showFlagged(found);
  if (isEmpty) return;
  showBranches(found);
  showSteps(found);
  if (found) showContexts(found);
  showRules(found);
  graph.show(found, "token", (token) => search(learned.words[token]));
}

function status(found) {
  const total = (of) => found.reduce((sum, token) => sum + of(token), 0);
  const others = "--around TOKEN brings in the rest.";
  if (!found.length)
    return data.hasEveryToken ? "No learned token matches." : `No token on this page matches. ${others}`;
  const [held, all] = [total((token) => learned.nodesOf(token).length), total((token) => learned.contexts[token])];
  const times = total((token) => learned.frequency[token]);
  // The token that was meant may be one that the page lacks.
  const isLoose = !data.hasEveryToken && !found.some((token) => learned.words[token] === view.query.trim());
  return [
    isLoose && "This page has no token of just that name, and shows those like it:",
    `${counted(found.length, "token")}, ${counted(times, "time")} in ${counted(all, "context")}.`,
    held < all && `The branches hold ${figure(held)} of those contexts.`,
    (isLoose || held < all) && others,
  ]
    .filter(Boolean)
    .join(" ");
}

function firstBranch(found) {
  const { context } = view;
  if (context > 0 && context < learned.token.length) return learned.branch(learned.token[context], [context]);
  if (!found) return { ...learned.branch(END, [0]), name: "the start" };
  const next = found.map((token) => learned.branch(token, learned.nodesOf(token)));
  if (next.length === 1) return next[0];
  return { token: END, nodes: [], count: next.reduce((sum, { count }) => sum + count, 0), name: "matches", next };
}

function showBranches(found) {
  const trail = [firstBranch(found)];
  for (const token of view.path) {
    const next = (trail.at(-1).next ?? learned.after(trail.at(-1))).find((branch) => branch.token === token);
    if (next) trail.push(next);
  }
  const follow = (path) => {
    go({ path, flagged: null });
    turnToBranches();
  };
  const steps = trail.map((branch, place) =>
    button(branch.name ?? learned.label(branch.token), place, () => follow(view.path.slice(0, place))),
  );
  const parts = trail.length > 1 || view.context > 0 ? steps : [];
  if (view.context > 0) {
    const [nodes, isWhole] = learned.before(view.context, LONGEST_TRAIL);
    const back = (node) =>
      button(learned.label(learned.token[node]), `node ${node}`, () => search("", { context: node }));
    parts.unshift(isWhole ? button("the start", "start", () => search("")) : "…", ...nodes.map(back));
  } else if (found && parts.length) parts.unshift("In any context:");
  byId("trail").replaceChildren(...parts);
  byId("reason").replaceChildren(...reasonHere());
  drawBranches(learned, trail.at(-1), (path) => follow([...view.path, ...path]));
}

function showContexts(found) {
  const nodes = found
    .flatMap((token) => Array.from(learned.nodesOf(token)))
    .sort((a, b) => learned.count[b] - learned.count[a]);
  list("contexts", nodes, "context", 16, (node) => {
    const [trail, isWhole] = learned.before(node, LONGEST_TRAIL);
    let room = Math.max(byId("contexts").clientWidth - 240, 360);
    const unfit = trail.findLastIndex(
      (earlier) => (room -= 1.1 * textWidth(learned.names[learned.token[earlier]]) + 15) < 0,
    );
    const before = trail.slice(unfit + 1);
    const tokens = styled("span", "tokens", [
      isWhole && unfit < 0 ? element("i", "the start") : "…",
      ...before.map((earlier) => learned.label(learned.token[earlier])),
      element("mark", learned.label(learned.token[node])),
    ]);
    const made = element("button", [element("small", `×${figure(learned.count[node])}`), tokens], () => {
      go({
        context: node === view.context ? 0 : node,
        path: [],
        flagged: null,
        shown: { contexts: view.shown.contexts },
      });
      turnToBranches();
    });
    return Object.assign(made, { value: node, ariaPressed: node === view.context });
  });
}

function turnToBranches() {
  byId("branches").querySelector(".lit").focus({ preventScroll: true });
  byId("branches").scrollLeft = 0;
  const lit = byId("branches").querySelector(".lit"),
    { bottom } = lit.getBoundingClientRect(),
    { top } = (view.flagged === null ? lit : byId("reason")).getBoundingClientRect();
  if (top < searchBox.parentElement.offsetHeight || bottom > 0.8 * innerHeight) {
    byId("branches-part").scrollIntoView();
    lit.scrollIntoView({ block: "nearest" }); // on a phone, a long trail may have pushed it out
  }
}

function graphOfPairs() {
  const { linkFrom: from, linkTo: to, linkCount: size, names, words, frequency } = learned;
  const describe = (link) => {
    const weight = size[link] / frequency[from[link]],
      pair = [from, to].map((end) => isolated(names[end[link]])).join(" → ");
    const tip = `${pair}: ${counted(size[link], "time")}, ${percent(weight)}`;
    return {
      weight,
      tip,
      color: to[link] === END ? COLOR.soft : COLOR.blue,
      mark: weight > 1 - 1e-9 || weight < 0.005 ? "" : percent(weight),
    };
  };
  return new Graph(names, words, { from, to, size }, describe, END);
}

Learned.of(data).then((unpacked) => {
  learned = unpacked;
  graph = graphOfPairs();
  phrases = data.words.filter((word) => word.includes(" ") && REORDERS.test(word)).sort((a, b) => b.length - a.length);
  byId("headings").append(
    element(
      "tr",
      ["token", ...data.headings].map((heading) => element("th", heading)),
    ),
  );
  for (const [part, note] of Object.entries(data.leftOut)) byId(`${part}-left-out`).textContent = note;
  byId("timed").hidden = !learned.wait.length;
  byId("flagged-part").hidden = !data.flagged;
  byId("scored").textContent = data.flagged?.name;
  byId("restart").onclick = () => search("");
  browse({ context: 0, path: [], flagged: null }, show);
});
