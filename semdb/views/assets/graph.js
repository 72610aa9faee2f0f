// A weighted graph, of which the part around some nodes is drawn.

const FIRST_NODES = 36,
  MOST_NODES = 288; // laying out more takes over a second
const LINKS_A_NODE = 2.5;
const MOST_MARKS = 45; // with more links than this, their weights show only on hover
const OVERVIEW_FAN = 5; // or one hub would fill the overview

class Graph {
  // Link number n goes from `from[n]` to `to[n]`, and is chosen by `size[n]`. `describe(n)` gives its `weight`, its
  // `color`, a `mark` to write on it and a `tip`. The node `end`, if any, leads nowhere and cannot be chosen.
  constructor(names, labels, { from, to, size }, describe, end) {
    Object.assign(this, { names, labels, from, to, size, describe, end, sorted: new Map() });
    this.leaving = indexed(from, names.length);
    this.arriving = indexed(to, names.length);
  }

  degree(node) {
    return node === this.end ? 0 : this.leaving(node).length + this.arriving(node).length;
  }

  // The links of a node, heaviest first.
  around(node) {
    if (!this.sorted.has(node)) {
      const links = node === this.end ? [] : [...new Set([...this.leaving(node), ...this.arriving(node)])];
      this.sorted.set(
        node,
        links.sort((a, b) => Math.abs(this.size[b]) - Math.abs(this.size[a]) || a - b),
      );
    }
    return this.sorted.get(node);
  }

  // Up to `reach` links out from each start in turn, by at most `fan` links of each node, until there are `most`.
  grown(starts, reach, fan, most) {
    const nodes = new Set();
    for (const start of starts.toSorted((a, b) => this.degree(b) - this.degree(a))) {
      if (nodes.size >= most) break;
      nodes.add(start);
      for (let edge = [start], hop = 0; edge.length && hop < reach; hop++) {
        const links = edge.flatMap((node) => this.around(node).slice(0, fan));
        const next = new Set(links.flatMap((link) => [this.from[link], this.to[link]]));
        edge = [...next].filter((node) => !nodes.has(node)).slice(0, most - nodes.size);
        edge.forEach((node) => nodes.add(node));
      }
    }
    return [...nodes];
  }

  // The nodes to draw, and how many there would be with no limit.
  chosen(found, most) {
    if (!found) {
      const linked = upTo(this.names.length).filter((node) => this.leaving(node).length + this.arriving(node).length);
      return [this.grown(linked, Infinity, OVERVIEW_FAN, most), linked.length];
    }
    const reach = found.length === 1 && this.around(found[0]).length < 8 ? 2 : 1;
    const near = this.grown(found, reach, Infinity, Infinity);
    return [near.slice(0, most), near.length];
  }

  // Each node's best links come before any node's lesser ones, so that none is left hanging.
  linksAmong(nodes, lit) {
    const ranks = new Map();
    for (const node of nodes.keys()) {
      const own = this.around(node).filter((link) => nodes.has(this.from[link]) && nodes.has(this.to[link]));
      own.forEach((link, rank) => ranks.set(link, Math.min(ranks.get(link) ?? rank, lit.has(node) ? 0 : rank)));
    }
    return [...ranks.keys()].sort((a, b) => ranks.get(a) - ranks.get(b));
  }

  // Draw the neighbourhood of the `found` nodes, or with null an overview. `noun` is what a node stands for.
  show(found, noun, onclick) {
    const width = byId("graph").clientWidth,
      most = shown("graph", width < 500 ? FIRST_NODES / 2 : FIRST_NODES),
      lit = new Set(found);
    const [chosen, all] = this.chosen(found, most);
    const nodes = new Map(chosen.map((node, place) => [node, this.box(node, place, lit.has(node), onclick)]));
    const among = this.linksAmong(nodes, lit),
      mostLinks = shown("links", LINKS_A_NODE * Math.max(most, FIRST_NODES));
    const links = among.slice(0, mostLinks).map((link) => ({
      ...this.describe(link),
      from: nodes.get(this.from[link]),
      to: nodes.get(this.to[link]),
      isAside: lit.size > 0 && !lit.has(this.from[link]) && !lit.has(this.to[link]),
    }));
    const pairs = links.map(({ from, to }) => [from.place, to.place]);
    const boxes = [...nodes.values()],
      height = layOut(boxes, pairs, width);
    paint("graph", width, height, arrows(links, boxes), boxes);

    const count = `${partOf(chosen.length, all, noun)}${found ? " near the search" : ""}`;
    const caption = [`${count}, and ${partOf(links.length, among.length, "link")} among them`];
    if (chosen.length < all && most < MOST_NODES) caption.push(moreButton("graph", 2 * most));
    else if (chosen.length < all) caption.push(`(no more fit; search for the others)`);
    else if (links.length < among.length) caption.push(moreButton("links", 2 * mostLinks));
    byId("graph-more").replaceChildren(...(all ? caption : []));
    return links;
  }

  box(node, place, isLit, onclick) {
    const name = label(this.names[node], this.labels[node]);
    const box = node === this.end ? styled("span", "outline", name) : button(name, node, () => onclick(node));
    box.classList.toggle("lit", isLit);
    return { place, box, width: textWidth(this.names[node]) + 16, height: 24 };
  }
}

const areApart = (a, b) =>
  Math.abs(a.x - b.x) > (a.width + b.width) / 2 + 1 || Math.abs(a.y - b.y) > (a.height + b.height) / 2 + 1;

function arrows(links, nodes) {
  const heaviest = links.reduce((most, link) => Math.max(most, Math.abs(link.weight)), 0) || 1;
  const isEven = links.every((link) => Math.abs(link.weight) === heaviest);
  const pairOf = (link) => `${link.from.place} ${link.to.place}`,
    parallel = grouped(links, pairOf);
  const isMarked = (link) => link.mark && (links.length <= MOST_MARKS || link.from.box.matches(".lit"));
  const lines = [],
    marks = [];
  for (const link of links) {
    const [start, pull, end] = arc(link.from, link.to, parallel.get(pairOf(link)).indexOf(link));
    const width = isEven ? 1.6 : 0.8 + ((links.length > 30 ? 2.4 : 3.8) * Math.abs(link.weight)) / heaviest;
    const angle = Math.atan2(end[1] - pull[1], end[0] - pull[0]);
    const behind = (turn, length = 7 + 1.5 * width) => [
      end[0] - length * Math.cos(angle + turn),
      end[1] - length * Math.sin(angle + turn),
    ];
    const line = { d: `M${start}Q${pull} ${behind(0, 5 + width)}`, fill: "none", stroke: link.color };
    lines.push(
      svg(
        "g",
        { class: "arrow", opacity: link.isAside ? 0.3 : 0.85 },
        svg("title", {}, link.tip),
        svg("path", { ...line, "stroke-width": width, "stroke-dasharray": link.weight < 0 ? "3 3" : "none" }),
        svg("polygon", { points: [end, behind(0.4), behind(-0.4)].join(" "), fill: link.color }),
      ),
    );
    if (!isMarked(link)) continue;
    // A mark that is partly hidden would read as another number, so one with no free spot shows only on hover.
    const size = { width: textWidth(link.mark), height: 11, text: link.mark };
    const along = (t, axis) => (1 - t) ** 2 * start[axis] + 2 * t * (1 - t) * pull[axis] + t ** 2 * end[axis];
    const spots = [0.5, 0.35, 0.65, 0.2].map((t) => ({ ...size, x: along(t, 0), y: along(t, 1) }));
    const spot = spots.find((spot) => [...nodes, ...marks].every((other) => areApart(spot, other)));
    if (spot) marks.push(spot);
  }
  return [...lines, ...marks.map(({ x, y, text }) => svg("text", { x, y: y + 4, "text-anchor": "middle" }, text))];
}

// The start, control point and end of an arc between the edges of two boxes. A higher `rank` bends further.
function arc(from, to, rank) {
  if (from === to) {
    const spread = 9 + 5 * rank;
    return [
      [to.x - spread, to.y - 12],
      [to.x, to.y - 54 - 14 * rank],
      [to.x + spread, to.y - 12],
    ];
  }
  const [dx, dy] = [to.x - from.x, to.y - from.y],
    bend = 0.3 + 0.5 * rank;
  const at = (t) => [from.x + dx * t + dy * bend * t * (1 - t), from.y + dy * t - dx * bend * t * (1 - t)];
  const outside = (node, [x, y]) => Math.abs(x - node.x) > node.width / 2 || Math.abs(y - node.y) > 12;
  const free = upTo(201)
    .map((i) => i / 200)
    .filter((t) => outside(from, at(t)) && outside(to, at(t)));
  const [first, last] = [free[0] ?? 0, free.at(-1) ?? 1];
  const [start, middle, end] = [first, (first + last) / 2, last].map(at);
  return [start, [0, 1].map((axis) => 2 * middle[axis] - (start[axis] + end[axis]) / 2), end];
}
