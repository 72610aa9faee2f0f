// The tree of what followed. A twig is a branch of `Learned` as it is drawn.

const FIRST_LEAVES = 16,
  ROW_HEIGHT = 34,
  GAP = 26;
const LEAST_ROOM = 720; // a narrower page scrolls the tree sideways

// Halves round as in the model's rules, and a share never rounds to all or to none.
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0, roundingMode: "halfEven" });
function percent(share) {
  if (share >= 0.995) return share > 1 - 1e-9 ? "100%" : ">99%";
  return share <= 0.005 ? "<1%" : `${WHOLE.format(100 * share)}%`;
}

// `branch.name` stands in for a token's, and `branch.next` for what follows it.
function twigOf(learned, branch, above) {
  const { token, count } = branch,
    seconds = learned.medianWait(branch);
  const isFork = !above || count < above.count - NEGLIGIBLE;
  const share = above && !above.above && isFork ? ` ${percent(count / above.count)}` : "";
  const tally = isFork ? `${share} ×${figure(count)}` : "",
    time = seconds === undefined ? "" : duration(seconds, "narrow");
  const x = (above ? above.x + above.width + GAP : time ? GAP / 2 : 3) + textWidth(time);
  const width = textWidth((branch.name ?? learned.names[token]) + tally) + 16;
  return { ...branch, above, tally, time, x, width, kids: [] };
}

// Follow the commonest branch not yet taken as far as there is room, until there are enough.
// The top's own branches come first, as they are what the step table shows.
function grow(learned, top, room, mostLeaves) {
  const waiting = [];
  const follow = (twig) => {
    const next = (twig.next ??= learned.after(twig));
    const first = next.length && twigOf(learned, next[0], twig);
    if (!first || (twig !== top && first.x + first.width > room)) return;
    const priority = (rank) => (twig === top && rank < mostLeaves / 2 ? Infinity : next[rank].count);
    next.slice(1, mostLeaves).forEach((branch, n) => waiting.push({ branch, above: twig, priority: priority(n + 1) }));
    twig.kids.push(first);
    follow(first);
  };
  follow(top);
  for (let leaves = 1; waiting.length && leaves < mostLeaves; leaves++) {
    const best = waiting.reduce((best, { priority }, n) => (priority > waiting[best].priority ? n : best), 0);
    const [{ branch, above }] = waiting.splice(best, 1);
    above.kids.push(twigOf(learned, branch, above));
    follow(above.kids.at(-1));
  }
  return waiting.length > 0;
}

// Give the twigs top down. A twig's `rest` went on along branches that are not drawn.
function placed(top) {
  let row = 0;
  const place = (twig) => {
    twig.y = (row + 0.5) * ROW_HEIGHT;
    const rest = twig.token === END && !twig.name ? 0 : twig.kids.reduce((rest, kid) => rest - kid.count, twig.count);
    twig.rest = rest > NEGLIGIBLE ? rest : 0;
    if (!twig.kids.length) row++;
    return [twig, ...twig.kids.flatMap(place)];
  };
  return [place(top), row * ROW_HEIGHT];
}

// `onclick` gets the tokens that lead from the top to the twig that was chosen.
function drawBranches(learned, branch, onclick) {
  const room = Math.max(byId("branches").clientWidth - 20, LEAST_ROOM),
    most = shown("branches", FIRST_LEAVES),
    top = twigOf(learned, branch);
  const isCut = grow(learned, top, room, most) || top.kids.length < top.next.length;
  let [twigs, height] = placed(top);
  const pathTo = (twig) => (twig.above ? [...pathTo(twig.above), twig.token] : []);
  const lines = [],
    boxes = [];
  const join = (above, x, y, count, more) => {
    const start = above.x + above.width - 2,
      turn = y === above.y ? "" : `q10,0 10,10V${y - 10}q0,10 10,10`;
    const thickness = 1.5 + 5 * Math.sqrt(count / top.count);
    lines.unshift(svg("path", { d: `M${start},${above.y}${turn}H${x + 2}`, "stroke-width": thickness, ...more }));
  };
  for (const twig of twigs) {
    const { above, x, y, rest } = twig;
    const content = [twig.name ?? learned.label(twig.token), element("small", twig.tally)];
    const box = !above
      ? Object.assign(styled("span", "lit", content), { tabIndex: -1 })
      : twig.token === END
        ? styled("span", "outline", content)
        : element("button", content, () => onclick(pathTo(twig)));
    box.title = `Taken ${counted(twig.count, "time")}.${rest ? ` Not drawn: where ${figure(rest)} of them went next.` : ""}`;
    boxes.push({ x, y, box });
    if (above || twig.time) join(above ?? { x: 0, y, width: 2 }, x, y, twig.count);
    if (twig.time) lines.push(svg("text", { x: x - 4, y: y - 6, "text-anchor": "end" }, twig.time));
    if (rest && above && twig.kids.length) {
      lines.push(svg("path", { d: `M${x + twig.width - 2},${y}q10,0 10,10v8`, class: "aside" }));
    } else if (rest && !twig.kids.length) lines.push(svg("text", { x: x + twig.width + 4, y: y + 4 }, "…"));
  }
  if (top.rest && top.kids.length) {
    const others = top.next.length - top.kids.length,
      name = others ? counted(others, "other") : "not on this page";
    const text = `${name} ${percent(top.rest / top.count)} ×${figure(top.rest)}`;
    const stub = { x: top.x + top.width + GAP, y: height + ROW_HEIGHT / 2, width: textWidth(text) + 16 };
    boxes.push({ ...stub, box: styled("span", "outline", text) });
    join(top, stub.x, stub.y, 0, { class: "aside" });
    height += ROW_HEIGHT;
  }
  const width = Math.max(
    ...twigs.map((twig) => twig.x + twig.width + 18),
    ...boxes.map((box) => box.x + (box.width ?? 0)),
  );
  paint("branches", width, height + 8, lines, boxes);
  const ways = `${partOf(top.kids.length, top.next.length, "way")} on from here, and the commonest after them`;
  byId("branches-more").replaceChildren(...(isCut ? [ways, moreButton("branches", 2 * most)] : []));
}
