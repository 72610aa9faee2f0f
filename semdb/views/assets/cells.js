// The memory's cells at one step. Only the columns in play are drawn, in groups that run from past to future.

const STATES = {
  resting: "is at rest",
  before: "was active in the step before",
  bursting: `is bursting: no cell of its column was predicted, so all ${data.cellsPerColumn} fire`,
  right: "was predicted rightly",
  wrong: "was predicted wrongly",
  predictive: "is predictive",
};
const columnOf = (cell) => Math.floor(cell / data.cellsPerColumn);

// An input is a cell for each field. A stream's fields have headings.
const inputsOf = (outlook) => [outlook.input, ...outlook.expects];
const texts = [
  ...new Set([data.headings, ...data.frames.flatMap((frame) => [frame, frame.before].flatMap(inputsOf))].flat()),
];
const inputNames = new Map(shortNames(texts).map((name, place) => [texts[place], name]));
function named(input) {
  const name = (text) => label(inputNames.get(text), text);
  const heading = (field) => (field in data.headings ? [name(data.headings[field]), " "] : []);
  return element(
    "b",
    input.flatMap((cell, field) => [field ? ", " : "", ...heading(field), name(cell)]),
  );
}
// A number's columns are shared with those near it.
const expectation = (name) => [data.isNamedExactly ? "" : "about ", named(name)];

// Each group's title, and its cells that are not at rest. A predicted one has its `segment`, and the cells that feed it.
function groupsOf(frame) {
  const { before } = frame,
    segments = new Map(before.predictive);
  const active = new Set(frame.active),
    bursting = new Set(frame.bursting);
  const past = before.active.map((cell) => ({ cell, state: "before" }));
  const now = frame.active.map((cell) => ({
    cell,
    state: bursting.has(columnOf(cell)) ? "bursting" : "right",
    segment: segments.get(cell),
    feed: past,
  }));
  const predictions = (title, { expects, predictive }, drawn, state, feed) =>
    [...grouped(drawn, ([, , place]) => place)].map(([place, cells]) => {
      const isPart = 2 * cells.length < predictive.filter(([, , other]) => other === place).length;
      const name = place in expects ? [isPart ? "part of " : "", ...expectation(expects[place])] : ["no known input"];
      return [[title, ...name], cells.map(([cell, segment]) => ({ cell, state, segment, feed }))];
    });
  const failed = before.predictive.filter(([cell]) => !active.has(cell));
  return [
    [["the step before: ", named(before.input)], past],
    [["this step: ", named(frame.input)], now],
    ...predictions("did not come: ", before, failed, "wrong", past),
    ...predictions("expected next: ", frame, frame.predictive, "predictive", now),
  ].filter(([, cells]) => cells.length);
}

// `wanted` is a place among the cells that are drawn. Without one, some predicted cell is chosen.
function drawCells(frame, wanted, choose) {
  const cells = [];
  const stack = ([column, own]) =>
    upTo(data.cellsPerColumn).map((y) => {
      const cell = column * data.cellsPerColumn + y,
        one = own.find((other) => other.cell === cell) ?? { cell, state: "resting" },
        place = cells.push(one) - 1;
      one.button = element("button", styled("i", one.state), () => choose({ place, column }));
      return Object.assign(one.button, { tabIndex: -1, title: describeCell(one) });
    });
  const groups = groupsOf(frame).map(([title, own]) => {
    const stacks = [...grouped(own, ({ cell }) => columnOf(cell))].map((column) => element("div", stack(column)));
    return element("div", [element("h3", title), styled("div", "stacks", stacks)]);
  });
  const holder = byId("cells"),
    hadFocus = holder.contains(document.activeElement);
  holder.replaceChildren(...groups);

  const predicted = cells.filter(({ segment }) => segment !== undefined);
  const chosen = cells[wanted] ?? predicted.at(-1) ?? cells.find(({ state }) => state === "bursting") ?? cells[0];
  const synapses = chosen?.segment === undefined ? [] : synapsesOf(chosen);
  const unseen = frame.predictiveCount - frame.predictive.length;
  byId("segment").textContent =
    (chosen
      ? `${describeCell(chosen)}${describeSegment(synapses)}. Choose any cell to read about it.`
      : "No cell is active.") + (unseen ? ` Not drawn: ${counted(unseen, "more predictive cell")}.` : "");
  drawSynapses(synapses, chosen);
  if (!chosen) return;
  Object.assign(chosen.button, { tabIndex: 0, ariaPressed: true });
  if (hadFocus) chosen.button.focus();
  const steps = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -data.cellsPerColumn, ArrowRight: data.cellsPerColumn };
  onKeys(holder, steps, (step) => cells[cells.indexOf(chosen) + step]?.button.click());
}

function drawSynapses(synapses, chosen) {
  const { left, top } = byId("memory").getBoundingClientRect();
  const middleOf = ({ button }) => {
    const box = button.getBoundingClientRect();
    return [box.left + box.width / 2 - left, box.top + box.height / 2 - top];
  };
  const arcs = synapses
    .filter(({ source }) => source)
    .map(({ source, connected }) => {
      const [[x0, y0], [x1, y1]] = [source, chosen].map(middleOf);
      // Bent towards the middle row, and more so the longer it is, so that synapses from one row stay apart.
      const bend = (Math.abs(x1 - x0) / 5) * (chosen.cell % data.cellsPerColumn < data.cellsPerColumn / 2 ? 1 : -1);
      const path = `M${x0},${y0}Q${(x0 + x1) / 2},${(y0 + y1) / 2 + bend} ${x1},${y1}`;
      return svg("path", { d: path, "stroke-dasharray": connected ? "none" : "2" });
    });
  byId("synapses").replaceChildren(...arcs);
}

function synapsesOf({ segment, feed }) {
  const numbers = data.segments[segment];
  return upTo(numbers.length / 2).map((i) => ({
    source: feed.find(({ cell }) => cell === numbers[2 * i]),
    connected: numbers[2 * i + 1] / 1000 >= data.connected,
  }));
}

const describeCell = ({ cell, state }) =>
  `Cell ${cell % data.cellsPerColumn} of column ${columnOf(cell)} ${STATES[state]}`;

function describeSegment(synapses) {
  if (!synapses.length) return "";
  const firing = synapses.filter(({ source, connected }) => source && connected).length;
  return `: ${firing} of its segment's ${synapses.length} synapses are connected to active cells, and ${data.threshold} are enough`;
}
