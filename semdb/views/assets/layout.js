// Placing a graph's nodes: distances on the page follow distances along links, and no two labels overlap.
// The method is Zheng, Pawar and Goodman's "Graph drawing by stochastic gradient descent".

const NODE_HEIGHT = 50, // with room for an arrow to the next
  GAP_ACROSS = 28;
const ROOMINESS = 2.8; // the drawing's area over that of its boxes; with less, arrows hide behind them

// Give each node, which has a `width`, an `x` and a `y` in pixels, and give the height that they need.
// Links are pairs of places in `nodes`.
function layOut(nodes, links, width) {
  if (!nodes.length) return 0;
  const distances = pathLengths(nodes.length, links);
  const tries = upTo(nodes.length > FIRST_NODES ? 1 : 4).map((seed) => relaxed(distances, seed + 1));
  const { points } = tries.reduce((best, next) => (next.stress < best.stress ? next : best));
  const area = nodes.reduce((sum, node) => sum + (node.width + 40) * NODE_HEIGHT, 0);
  const height = Math.round(Math.max(Math.min(60 + 45 * nodes.length, 520), (ROOMINESS * area) / width));
  const turned = lyingDown(points).map(([long, short]) => (width < height ? [short, long] : [long, short]));
  const margin = Math.min(Math.max(...nodes.map((node) => node.width)) / 2 + 10, width / 4);
  const [xs, ys] = [0, 1].map((axis) => turned.map((point) => point[axis]));
  const [across, down] = [spread(xs, margin, width - margin), spread(ys, NODE_HEIGHT, height - NODE_HEIGHT / 2)];
  nodes.forEach((node, i) => Object.assign(node, { x: across[i], y: down[i] }));
  separate(nodes, width, height);
  return Math.max(height, settle(nodes));
}

function pathLengths(count, links) {
  const d = upTo(count).map((i) => upTo(count).map((j) => (i === j ? 0 : Infinity)));
  for (const [i, j] of links) if (i !== j) d[i][j] = d[j][i] = 1;
  for (const k of d.keys()) for (const row of d) for (const j of d.keys()) row[j] = Math.min(row[j], row[k] + d[k][j]);
  const apart = Math.max(1, ...d.flat().filter(Number.isFinite)) * 0.7 + 1.3; // for nodes that nothing joins
  return d.map((row) => row.map((length) => (Number.isFinite(length) ? length : apart)));
}

// Stress minimisation, a pair at a time with a shrinking step. It is seeded, so a graph always looks the same.
function relaxed(d, seed) {
  const random = () => (seed = (seed * 48271 + 11) % 2147483647) / 2147483647;
  const points = d.map(() => [random(), random()]);
  const pairs = d.flatMap((row, i) => upTo(i).map((j) => [points[i], points[j], row[j], random()]));
  pairs.sort((a, b) => a[3] - b[3]);
  const gap = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) || 1e-6;
  for (let step = 100; step > 0.02; step *= 0.85) {
    for (const [a, b, wanted] of pairs) {
      const pull = (Math.min(step / wanted ** 2, 1) * (1 - wanted / gap(a, b))) / 2;
      for (const axis of [0, 1]) {
        const move = pull * (a[axis] - b[axis]);
        a[axis] -= move;
        b[axis] += move;
      }
    }
  }
  return { points, stress: pairs.reduce((sum, [a, b, wanted]) => sum + (gap(a, b) / wanted - 1) ** 2, 0) };
}

// Turn the points so that their longest extent runs across the page, with the first on the left.
function lyingDown(points) {
  const mean = (of) => points.reduce((sum, point) => sum + of(...point), 0) / points.length;
  const [cx, cy] = [mean((x) => x), mean((x, y) => y)];
  const angle =
    Math.atan2(
      mean((x, y) => 2 * (x - cx) * (y - cy)),
      mean((x, y) => (x - cx) ** 2 - (y - cy) ** 2),
    ) / 2;
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  const turned = points.map(([x, y]) => [(x - cx) * cos + (y - cy) * sin, (y - cy) * cos - (x - cx) * sin]);
  return turned[0][0] > 0 ? turned.map(([x, y]) => [-x, y]) : turned;
}

function spread(values, from, to) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const scale = Math.min((to - from) / (high - low), 320); // pixels a link, at most
  return values.map((value) => (from + to) / 2 + (value - (low + high) / 2) * scale);
}

function separate(nodes, width, height) {
  const within = (value, margin, size) => Math.max(margin, Math.min(size - margin, value));
  for (let round = 0, moved = true; moved && round < 300; round++) {
    moved = false;
    nodes.forEach((a, i) => {
      for (const b of nodes.slice(0, i)) {
        const across = (a.width + b.width) / 2 + GAP_ACROSS - Math.abs(a.x - b.x);
        const down = NODE_HEIGHT - Math.abs(a.y - b.y);
        if (across <= 0 || down <= 0) continue;
        const [axis, overlap] = across < down ? ["x", across] : ["y", down];
        const push = (Math.sign(a[axis] - b[axis]) || 1) * (overlap / 2 + 0.5);
        a[axis] += push;
        b[axis] -= push;
        moved = true;
      }
      a.x = within(a.x, a.width / 2 + 3, width);
      a.y = within(a.y, 0.8 * NODE_HEIGHT, height + NODE_HEIGHT / 3); // a loop rises above its box
    });
  }
}

// Move down whatever still overlaps, as wide boxes may on a narrow page. Give the lowest edge.
function settle(nodes) {
  const placed = [];
  for (const node of nodes.toSorted((a, b) => a.y - b.y)) {
    for (const above of placed)
      if (Math.abs(above.x - node.x) < (above.width + node.width) / 2 + 2)
        node.y = Math.max(node.y, above.y + NODE_HEIGHT - 20);
    placed.push(node);
  }
  return Math.max(...nodes.map((node) => node.y)) + NODE_HEIGHT / 2;
}
