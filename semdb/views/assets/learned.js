// What a model learned. A node is a distinct beginning of a sequence, and node 0 is the start of them all.

const END = 0; // as a token
const NEGLIGIBLE = 1e-6;

async function unpacked([kind, text]) {
  const characters = atob(text),
    bytes = new Uint8Array(characters.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = characters.charCodeAt(place);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new window[kind](await new Response(stream).arrayBuffer());
}

// It has each of the arrays that `sequences.py` packs.
class Learned {
  static async of({ words, arrays }) {
    const entries = Object.entries(arrays).map(async ([name, packed]) => [name, await unpacked(packed)]);
    return new Learned(words, Object.fromEntries(await Promise.all(entries)));
  }

  constructor(words, arrays) {
    Object.assign(this, arrays, { words, names: shortNames(words) });
    this.names[END] = "the end";
    this.parent = new Int32Array(this.back).map((back, node) => node - back); // -1 if it is not on the page
    this.childrenOf = indexed(this.parent, this.parent.length);
    this.nodesOf = indexed(this.token, words.length);
    this.rowsOf = indexed(this.row, words.length);
    this.waitsOf = indexed(this.waitNode, this.wait.length && this.parent.length);
  }

  label(token) {
    return token === END ? element("i", this.names[END]) : label(this.names[token], this.words[token]);
  }

  // A branch is nodes of one token taken together, so that it can stand for that token in many contexts.
  branch(token, nodes) {
    return { token, nodes, count: nodes.reduce((sum, node) => sum + this.count[node], 0) };
  }

  // The branches that go on from one, commonest first. The end is one of them.
  after({ nodes }) {
    const groups = new Map();
    let ending = 0;
    for (const node of nodes) {
      ending += this.ending[node];
      for (const child of this.childrenOf(node)) {
        if (!groups.has(this.token[child])) groups.set(this.token[child], []);
        groups.get(this.token[child]).push(child);
      }
    }
    const branches = [...groups].map(([token, children]) => this.branch(token, children));
    if (ending > NEGLIGIBLE) branches.push({ token: END, nodes: [], count: ending });
    return branches.sort((a, b) => b.count - a.count || (a.token || Infinity) - (b.token || Infinity));
  }

  // The median seconds since the event before, or undefined.
  medianWait({ nodes }) {
    if (!this.wait.length) return undefined;
    const unsorted = [];
    for (const node of nodes) for (const place of this.waitsOf(node)) unsorted.push(this.wait[place]);
    const waits = new Float64Array(unsorted).sort();
    return waits.length ? (waits[(waits.length - 1) >> 1] + waits[waits.length >> 1]) / 2 : undefined;
  }

  // Up to `most` nodes that lead to one, and whether they begin at the start.
  before(node, most) {
    const nodes = [];
    for (node = this.parent[node]; node > 0 && nodes.length < most; node = this.parent[node]) nodes.unshift(node);
    return [nodes, node === 0];
  }

  // The last node that a sequence of words reaches, and how many of the words that takes.
  reached(words) {
    let node = 0,
      place = 0;
    for (; place < words.length; place++) {
      const next = this.childrenOf(node).find((child) => this.words[this.token[child]] === words[place]);
      if (next === undefined) break;
      node = next;
    }
    return [node, place];
  }
}
