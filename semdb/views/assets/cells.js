// The memory's cells at one step. Only the columns in play are drawn, in groups that run from past to future.

const STATES = {
  before: { name: "active before", color: COLOR.soft, symbol: "circle" },
  bursting: { name: "bursting", color: COLOR.orange, symbol: "circle" },
  right: { name: "predicted rightly", color: COLOR.green, symbol: "circle" },
  wrong: { name: "predicted wrongly", color: COLOR.red, symbol: "x" },
  predictive: { name: "predictive", color: COLOR.blue, symbol: "diamond" },
};
const columnOf = (cell) => Math.floor(cell / data.cellsPerColumn);

// Each group's cells that are not at rest. A predicted one has its `segment`, and the group that feeds it.
function groupsOf(frame) {
  const { before } = frame,
    expected = new Map(before.predictive);
  const active = new Set(frame.active),
    bursting = new Set(frame.bursting);
  const past = before.active.map((cell) => ({ cell, state: "before" }));
  const now = frame.active.map((cell) => ({
    cell,
    state: bursting.has(columnOf(cell)) ? "bursting" : "right",
    segment: expected.get(cell),
    feed: past,
  }));
  const wrong = before.predictive
    .filter(([cell]) => !active.has(cell))
    .map(([cell, segment]) => ({ cell, state: "wrong", segment, feed: past }));
  const next = frame.predictive.map(([cell, segment]) => ({ cell, state: "predictive", segment, feed: now }));
  const groups = [
    ["the step before", past],
    ["this step", now],
    ["did not come", wrong],
    ["expected next", next],
  ];
  return groups.filter(([, cells]) => cells.length);
}

// Draw the cells, and the segment of the one that is `wanted` or else of some predicted cell.
function drawCells(frame, wanted) {
  const groups = groupsOf(frame),
    resting = [],
    annotations = [];
  let width = 0;
  for (const [title, cells] of groups) {
    annotations.push({ x: width - 0.4, y: -1, text: title, xanchor: "left", showarrow: false, font: { weight: 700 } });
    const start = width;
    for (const own of grouped(cells, ({ cell }) => columnOf(cell)).values()) {
      own.forEach((one) => Object.assign(one, { x: width, y: one.cell % data.cellsPerColumn }));
      resting.push(...upTo(data.cellsPerColumn).map((y) => ({ x: width, y })));
      width++;
    }
    width = Math.max(width, start + 9) + 2;
  }
  const cells = groups.flatMap(([, own]) => own),
    predicted = cells.filter(({ segment }) => segment !== undefined);
  const last = predicted.filter(({ state }) => state === predicted.at(-1).state);
  const chosen =
    predicted.find(({ cell, state }) => cell === wanted?.cell && state === wanted.state) ?? last[last.length >> 1];
  const synapses = chosen ? synapsesOf(chosen) : [];
  width = Math.max(width - 2, 64);
  const size = Math.max(3, Math.min(13, byId("cells").clientWidth / width - 3));
  const at = (some) => ({
    x: some.map(({ x }) => x),
    y: some.map(({ y }) => y),
    mode: "markers",
    hoverinfo: "skip",
    showlegend: false,
  });
  draw(
    "cells",
    [
      { ...at(resting), marker: { size, color: COLOR.faint } },
      ...Object.entries(STATES).map(([state, { name, color, symbol }]) => {
        const own = cells.filter((one) => one.state === state);
        return {
          ...at(own.length ? own : [{ x: null, y: null }]),
          name,
          showlegend: true,
          marker: { size, color, symbol },
          customdata: own.map(({ cell }) => ({ cell, state })),
          hoverinfo: "text",
          hovertext: own.map(({ cell, y }) => `column ${columnOf(cell)}, cell ${y}: ${name}`),
        };
      }),
      {
        ...at(chosen ? [chosen] : []),
        marker: { size: size + 10, symbol: "circle-open", color: COLOR.ink, line: { width: 2 } },
      },
    ],
    {
      height: 270,
      margin: { l: 0, r: 0, t: 4, b: 30 },
      showlegend: true,
      annotations,
      legend: {
        orientation: "h",
        x: 0,
        y: 0,
        yanchor: "top",
        itemsizing: "constant",
        itemclick: false,
        itemdoubleclick: false,
      },
      xaxis: { ...BARE_AXIS, range: [-1, width] },
      yaxis: { ...BARE_AXIS, range: [data.cellsPerColumn - 0.3, -1.5] },
      shapes: synapses
        .filter(({ source }) => source)
        .map(({ source, connected }) => ({
          type: "path",
          path: arc(source, chosen),
          opacity: 0.5,
          line: { color: STATES[chosen.state].color, width: 1.2, dash: connected ? "solid" : "dot" },
        })),
    },
    { onclick: (cell) => drawCells(frame, cell) },
  );
  byId("segment").textContent = chosen
    ? describeSegment(chosen, synapses)
    : "No cell is predicted, so there is no segment to show.";
}

// Bent towards the middle row, and more so the longer it is, so that synapses from one row stay apart.
function arc(from, to) {
  const middle = (from.y + to.y) / 2,
    bend = (to.x - from.x) / 6;
  const last = data.cellsPerColumn - 1;
  const y = middle < last / 2 ? Math.min(middle + bend, last) : Math.max(middle - bend, 0);
  return `M${from.x},${from.y}Q${(from.x + to.x) / 2},${y} ${to.x},${to.y}`;
}

function synapsesOf({ segment, feed }) {
  const numbers = data.segments[segment];
  return upTo(numbers.length / 2).map((i) => ({
    source: feed.find(({ cell }) => cell === numbers[2 * i]),
    connected: numbers[2 * i + 1] / 1000 >= data.connected,
  }));
}

function describeSegment({ cell, y, state }, synapses) {
  const firing = synapses.filter(({ source, connected }) => source && connected).length;
  return (
    `Cell ${y} of column ${columnOf(cell)} ${state === "predictive" ? "is" : "was"} ${STATES[state].name}: ` +
    `${firing} of its segment's ${synapses.length} synapses are connected to active cells, and ${data.threshold} are enough. ` +
    "Click a cell for its segment."
  );
}
