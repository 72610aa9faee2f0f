// A weighted graph. A link has `from`, `to`, `kind`, `weight`, a `mark` to write on it, and a `tip`.

const MOST_NODES = 36;
const MOST_LINKS = 80;
const MOST_MARKS = 45; // with more links than this, their weights show only on hover
const OVERVIEW_FAN = 5; // or one hub would fill the overview
const KIND_COLORS = [COLOR.blue, COLOR.orange, COLOR.green, COLOR.purple, COLOR.red, "#1aa3b8", "#a4762f", "#d45fb0"];

class Graph {
  constructor(labels, links) {
    this.labels = labels;
    this.links = links;
    const ends = links.flatMap((link) => [...new Set([link.from, link.to])].map((node) => ({ node, link })));
    this.ends = grouped(ends, (end) => end.node);
    this.kinds = [...new Set(links.map((link) => link.kind))];
  }

  // The links of a node, heaviest first.
  around(node) {
    const size = (link) => Math.abs(link.count ?? link.weight);
    return (this.ends.get(node) ?? []).map((end) => end.link).sort((a, b) => size(b) - size(a));
  }

  // Up to `reach` links out from each start in turn, by at most `fan` links of each node, while there is room.
  grown(starts, reach, fan = Infinity) {
    const nodes = new Set();
    for (const start of starts) {
      if (nodes.size >= MOST_NODES) break;
      nodes.add(start);
      for (let edge = [start], hop = 0; edge.length && hop < reach; hop++) {
        const next = new Set(
          edge.flatMap((node) => this.around(node).slice(0, fan)).flatMap((link) => [link.from, link.to]),
        );
        edge = [...next].filter((node) => !nodes.has(node)).slice(0, MOST_NODES - nodes.size);
        edge.forEach((node) => nodes.add(node));
      }
    }
    return [...nodes];
  }

  // Draw the neighbourhood of the `found` nodes, or with none an overview. Give a caption.
  show(id, found, onclick) {
    const byLinks = (nodes) => nodes.sort((a, b) => (this.ends.get(b)?.length ?? 0) - (this.ends.get(a)?.length ?? 0));
    const reach = found?.length === 1 && this.around(found[0]).length < 8 ? 2 : 1;
    const chosen = found
      ? this.grown(byLinks([...found]), reach)
      : this.grown(byLinks([...this.ends.keys()]), Infinity, OVERVIEW_FAN);
    const places = new Map(chosen.map((node, place) => [node, place])),
      lit = new Set(found);
    const among = this.links.filter((link) => places.has(link.from) && places.has(link.to));
    // Each node's best links come before any node's lesser ones, so that none is left hanging.
    const ranks = new Map(among.map((link) => [link, Infinity]));
    for (const node of chosen) {
      const own = this.around(node).filter((link) => ranks.has(link));
      own.forEach((link, rank) => ranks.set(link, Math.min(ranks.get(link), lit.has(node) ? rank / MOST_LINKS : rank)));
    }
    const links = among.sort((a, b) => ranks.get(a) - ranks.get(b)).slice(0, MOST_LINKS);
    const nodes = chosen.map((node) => {
      const text = cut(this.labels[node], 26);
      return { text, width: textWidth(text) + 16, lit: lit.has(node), tip: plain(this.labels[node]) };
    });
    const width = byId(id).clientWidth,
      height = nodes.length > 20 ? 640 : nodes.length ? 480 : 60;
    if (nodes.length)
      layOut(
        nodes,
        links.map((link) => [places.get(link.from), places.get(link.to)]),
        width,
        height,
      );
    const arrows = this.arrows(links, (node) => nodes[places.get(node)]);
    draw(
      id,
      arrows,
      {
        height: height + 30,
        margin: { l: 0, r: 0, t: 30, b: 0 },
        showlegend: this.kinds.some(Boolean),
        dragmode: "pan",
        xaxis: { visible: false, range: [0, width] },
        yaxis: { visible: false, range: [height, 0] },
        annotations: nodes.map(nodeBox),
      },
      { tools: "hover" },
    );
    byId(id).removeAllListeners("plotly_clickannotation");
    byId(id).on("plotly_clickannotation", ({ index }) => setTimeout(onclick, 0, chosen[index]));
    const part = (some, all, noun) => (some < all ? `${some} of ` : "") + counted(all, noun);
    const labels = part(nodes.length, Math.max(this.ends.size, nodes.length), "label");
    return `${labels} and ${part(links.length, this.links.length, "link")}`;
  }

  arrows(links, nodeOf) {
    const heaviest = links.reduce((most, link) => Math.max(most, Math.abs(link.weight)), 0) || 1;
    const even = links.every((link) => Math.abs(link.weight) === heaviest);
    const parallel = grouped(links, (link) => [link.from, link.to].join());
    const kinds = [...new Set(links.map((link) => link.kind))],
      listed = new Set();
    const palette = this.kinds.length <= KIND_COLORS.length ? this.kinds : kinds;
    return links.map((link) => {
      const rank = parallel.get([link.from, link.to].join()).indexOf(link);
      const points = curve(nodeOf(link.from), nodeOf(link.to), rank);
      const color = KIND_COLORS[palette.indexOf(link.kind)] ?? COLOR.grey;
      const width = even ? 1.6 : 0.7 + ((links.length > 30 ? 2.4 : 3.8) * Math.abs(link.weight)) / heaviest;
      const showlegend = !listed.has(link.kind) && listed.add(link.kind).size <= KIND_COLORS.length;
      return {
        x: points.map(([x]) => x),
        y: points.map(([, y]) => y),
        mode: "lines+markers+text",
        opacity: 0.85,
        name: plain(cut(link.kind, 24)) || " ",
        legendgroup: `kind ${kinds.indexOf(link.kind)}`,
        showlegend,
        line: { color, width, shape: "spline", dash: link.weight < 0 ? "dot" : "solid" },
        marker: {
          color,
          symbol: "arrow",
          angleref: "previous",
          size: [0, 0, 0, 0, 9 + 2 * width],
          opacity: 1,
          line: { width: 0 },
        },
        text: ["", "", links.length <= MOST_MARKS ? link.mark : ""],
        textposition: outwards(points),
        textfont: { size: 11, shadow: "auto" },
        hoverinfo: "text",
        hovertext: points.map(() => plain(link.tip)),
      };
    });
  }
}

// Five points of an arc from the edge of one box to the edge of another. A higher `rank` bends further.
function curve(from, to, rank) {
  if (from === to) {
    const rise = 24 + 9 * rank;
    return [
      [-8, -11],
      [-13, 4 - rise],
      [0, -4 - rise],
      [13, 4 - rise],
      [8, -11],
    ].map(([x, y]) => [to.x + x, to.y + y]);
  }
  const [dx, dy] = [to.x - from.x, to.y - from.y],
    bend = 0.3 + 0.5 * rank;
  const at = (t) => [from.x + dx * t + dy * bend * t * (1 - t), from.y + dy * t - dx * bend * t * (1 - t)];
  const outside = (node, [x, y]) => Math.abs(x - node.x) > node.width / 2 - 1 || Math.abs(y - node.y) > 12;
  const free = upTo(201)
    .map((i) => i / 200)
    .filter((t) => outside(from, at(t)) && outside(to, at(t)));
  const [start, end] = [free[0] ?? 0, free.at(-1) ?? 1];
  return [0, 0.25, 0.5, 0.8, 1].map((share) => at(start + share * (end - start)));
}

// The side of an arc that bulges.
function outwards([[x0, y0], , , , [x1, y1]]) {
  if (Math.abs(y1 - y0) > Math.abs(x1 - x0)) return y1 > y0 ? "middle right" : "middle left";
  return x1 > x0 ? "top center" : "bottom center";
}

function nodeBox({ x, y, text, lit, tip }) {
  return {
    x,
    y,
    text: plain(text),
    showarrow: false,
    hovertext: tip,
    borderpad: 3,
    font: { color: lit ? "white" : COLOR.ink },
    bgcolor: lit ? COLOR.ink : "#f7f8fb",
    bordercolor: lit ? COLOR.ink : COLOR.grey,
  };
}
