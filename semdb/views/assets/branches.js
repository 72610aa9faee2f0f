// The tree of a model's sequences. A node is a place in `data.parent`, `data.token`, `data.count` and `data.ending`.

const MOST_LEAVES = 16,
  ROW_HEIGHT = 32,
  GAP = 24;
const wordOf = (node) => data.words[data.token[node]];
const commonestFirst = (a, b) => data.count[b] - data.count[a] || a - b;
const childrenOf = grouped(upTo(data.parent.length).sort(commonestFirst), (node) => data.parent[node]);
const someWords = data.token.slice(0, 200).map((token) => cut(data.words[token], 28));
const usualWidth = textWidth(someWords.join("")) / someWords.length;

// Up to three tokens that lead to a node.
function leadIn(node) {
  const words = [];
  for (node = data.parent[node]; node >= 0 && words.length < 3; node = data.parent[node])
    words.unshift(cut(wordOf(node), 16));
  return [...(node === -1 ? [] : ["…"]), ...words].join(words.some((word) => word.includes(" ")) ? " · " : " ");
}

// Take the commonest branch not yet taken and follow it to its end, until there are enough. Give the nodes top down.
function commonestBranches(roots, depth) {
  const top = { kids: [], depth: -1 };
  let waiting = roots.map((node) => ({ node, above: top }));
  for (let leaves = 0; waiting.length && leaves < MOST_LEAVES; leaves++) {
    waiting = waiting.sort((a, b) => commonestFirst(a.node, b.node)).slice(0, MOST_LEAVES);
    for (let { node, above } = waiting.shift(); node !== undefined && above.depth + 1 < depth;) {
      const twig = { node, above, depth: above.depth + 1, kids: [] },
        [first, ...others] = childrenOf.get(node) ?? [];
      above.kids.push(twig);
      if (twig.depth + 1 < depth) waiting = waiting.concat(others.map((other) => ({ node: other, above: twig })));
      [node, above] = [first, twig];
    }
  }
  let row = 0;
  const placed = (twig) => {
    twig.y = twig.kids.length ? row : row++;
    return [twig, ...twig.kids.flatMap(placed)];
  };
  return top.kids.flatMap(placed);
}

function drawBranches(roots, lit) {
  const room = byId("branches").parentNode.clientWidth;
  const twigs = commonestBranches(roots, Math.max(6, Math.floor(room / (usualWidth + 1.7 * GAP)))),
    count = (twig) => data.count[twig.node];
  const most = Math.max(...twigs.map(count)),
    lead = (twig) => (twig.depth ? "" : leadIn(twig.node));
  const margin = 14 + Math.max(0, ...twigs.map((twig) => textWidth(lead(twig)) + 8));
  for (const twig of twigs) {
    const hidden = count(twig) - data.ending[twig.node] - twig.kids.reduce((sum, kid) => sum + count(kid), 0);
    twig.text = cut(wordOf(twig.node), 28);
    twig.tally =
      most > 1 && (!twig.depth || count(twig) < count(twig.above)) ? ` ×${count(twig).toLocaleString("en")}` : "";
    twig.tally += hidden > 1e-9 && !twig.kids.length ? " …" : "";
    twig.width = textWidth(twig.text + twig.tally) + GAP;
    twig.x = twig.depth ? twig.above.x + Math.max(twig.above.width, 2 * GAP) : margin;
    twig.tip = [
      plain(wordOf(twig.node)),
      `${counted(count(twig), "sequence")} came this way`,
      ...(data.ending[twig.node] ? [`${rounded(data.ending[twig.node])} ended here`] : []),
      ...(hidden > 1e-9 ? [`${rounded(hidden)} went on along branches not drawn`] : []),
    ].join("<br>");
  }
  const thickness = (twig) => Math.round(most > 1 ? 1.5 + 7 * Math.sqrt(count(twig) / most) : 3);
  const shapes = twigs
    .filter((twig) => twig.depth)
    .map((twig) => {
      const { x, y } = twig.above,
        turn = y === twig.y ? "" : `V${twig.y - 0.5}Q${x},${twig.y} ${x + 18},${twig.y}`;
      return {
        type: "path",
        path: `M${x},${y}${turn}H${twig.x}`,
        layer: "below",
        line: { color: "#b5c9f0", width: thickness(twig) },
      };
    });
  const places = { x: twigs.map((twig) => twig.x), y: twigs.map((twig) => twig.y) };
  const text = twigs.map((twig) => `${plain(twig.text)}<span style="fill:${COLOR.blue}">${twig.tally}</span>`);
  const color = twigs.map((twig) => (lit.has(data.token[twig.node]) ? COLOR.orange : COLOR.blue));
  const width = Math.max(room, ...twigs.map((twig) => twig.x + twig.width));
  const rows = Math.max(0, ...twigs.map((twig) => twig.y)) + 1;
  draw(
    "branches",
    [
      {
        ...places,
        mode: "markers+text",
        text,
        textposition: "top right",
        customdata: twigs.map((twig) => twig.node),
        hoverinfo: "text",
        hovertext: twigs.map((twig) => twig.tip),
        marker: {
          size: 10,
          color: twigs.map((twig, i) => (data.ending[twig.node] ? color[i] : "white")),
          line: { color, width: 2 },
        },
      },
      {
        ...places,
        mode: "text",
        hoverinfo: "skip",
        text: twigs.map((twig) => lead(twig) && `${plain(lead(twig))}\u00a0\u00a0\u00a0`),
        textposition: "middle left",
        textfont: { color: COLOR.soft },
      },
    ],
    {
      width,
      height: (rows + 0.4) * ROW_HEIGHT,
      shapes,
      xaxis: { ...BARE_AXIS, range: [0, width] },
      yaxis: { ...BARE_AXIS, range: [rows - 0.4, -0.8] },
    },
    { onclick: (node) => drawBranches([node], lit) },
  );
}
