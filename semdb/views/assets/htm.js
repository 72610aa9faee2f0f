// The page of an HTM run: the slider, the input, the pooler and the timeline.

const { frames } = data,
  slider = byId("slider"),
  columnBox = byId("column");
const POOLER_WIDTH = Math.ceil(Math.sqrt(data.columns)),
  PANEL_HEIGHT = 220;
let view,
  player = null;

// A frame holds only the connections that changed. Give each its own list of all, as strings of packed bits.
frames.reduce((known, frame) => {
  frame.wiring = [...known];
  for (const [column, packed] of Object.entries(frame.connections)) frame.wiring[column] = atob(packed);
  return frame.wiring;
}, []);
const isConnected = (frame, column, bit) => (frame.wiring[column].charCodeAt(bit >> 3) >> (7 - (bit & 7))) & 1;

const inRows = (items, width) =>
  upTo(Math.ceil(items.length / width)).map((row) => items.slice(row * width, (row + 1) * width));
const dots = (places, width, marker) => ({
  x: places.map((i) => i % width),
  y: places.map((i) => Math.floor(i / width)),
  mode: "markers",
  hoverinfo: "skip",
  marker,
});
const grid = (values, width, from, to, zmax) => ({
  type: "heatmap",
  z: inRows(values, width),
  zmin: 0,
  zmax,
  colorscale: [
    [0, from],
    [1, to],
  ],
  showscale: false,
  xgap: 1,
  ygap: 1,
});
function gridAxes(count, width) {
  return {
    xaxis: { ...BARE_AXIS, range: [-0.5, width - 0.5], constrain: "domain" },
    yaxis: { ...BARE_AXIS, range: [Math.ceil(count / width) - 0.5, -0.5], constrain: "domain" },
  };
}

function drawInput(frame, column) {
  const { inputSize, bitNames } = data,
    inputWidth = inputSize > 160 ? 20 : 10,
    on = new Set(frame.bits);
  const connected = upTo(inputSize).filter((bit) => isConnected(frame, column, bit));
  const axes = gridAxes(inputSize, inputWidth),
    rows = inputSize / inputWidth;
  const size = Math.max(4, Math.min(10, PANEL_HEIGHT / rows - 4));
  Object.assign(axes.yaxis, {
    visible: true,
    tickvals: bitNames.map(([bit]) => bit / inputWidth),
    ticktext: bitNames.map(([, name]) => plain(isolated(name))),
    ticks: "",
    ticklabelstandoff: 6,
    showgrid: false,
    zeroline: false,
    automargin: true,
    tickfont: { size: rows > 14 ? 10 : 12 },
  });
  draw(
    "input",
    [
      {
        ...grid(
          upTo(inputSize).map((bit) => Number(on.has(bit))),
          inputWidth,
          COLOR.faint,
          COLOR.ink,
          1,
        ),
        hoverinfo: "skip",
      },
      dots(
        connected.filter((bit) => !on.has(bit)),
        inputWidth,
        { size: 0.7 * size, color: COLOR.grey },
      ),
      dots(
        connected.filter((bit) => on.has(bit)),
        inputWidth,
        { size, color: "#45dba5" },
      ),
    ],
    { height: PANEL_HEIGHT, margin: { l: 10, r: 0, t: 10, b: 4 }, ...axes },
  );
}

function drawPooler(frame, column, overlaps) {
  const active = new Set(frame.columns),
    columns = upTo(data.columns);
  const tips = columns.map((i) => `column ${i}: overlap ${overlaps[i]}${active.has(i) ? ", active" : ""}`);
  draw(
    "pooler",
    [
      {
        ...grid(
          overlaps.map((overlap) => overlap ** 2),
          POOLER_WIDTH,
          "#f7f8fb",
          "#a9c0ee",
          Math.max(1, ...overlaps) ** 2,
        ),
        customdata: inRows(columns, POOLER_WIDTH),
        hoverinfo: "text",
        text: inRows(tips, POOLER_WIDTH),
      },
      dots(frame.columns, POOLER_WIDTH, { size: 7, color: COLOR.ink }),
      {
        ...dots([column], POOLER_WIDTH, { size: 15, symbol: "circle-open", color: COLOR.ink, line: { width: 2 } }),
        cliponaxis: false,
      },
    ],
    { height: PANEL_HEIGHT, margin: { l: 4, r: 4, t: 10, b: 4 }, ...gridAxes(data.columns, POOLER_WIDTH) },
    { onclick: pickColumn },
  );
  const needed = active.size
    ? ` The ${active.size} active ones have ${Math.min(...frame.columns.map((i) => overlaps[i]))} or more.`
    : "";
  byId("overlap").textContent =
    `has an overlap of ${overlaps[column]} and is ${active.has(column) ? "active" : "off"}.${needed}`;
}

function drawTimeline(frame) {
  const { steps, starts, anomaly, mean, window } = data.timeline,
    width = (starts[1] ?? steps) - starts[0],
    x = starts.map((step) => step + (width + 1) / 2);
  const bars = width > 1 ? `thinned: the highest of each ${width.toLocaleString("en")} steps` : "each step";
  byId("bars").textContent = bars;
  byId("mean").textContent = `mean of ${window.toLocaleString("en")} steps`;
  // Of the steps that are held, the most anomalous of a stretch, or else the nearest to it.
  const placeIn = (start) => {
    const rank = ({ step, anomaly, starts }) =>
      Math.max(start - step, step - start - width + 1, 0) - (anomaly * !starts) / 2;
    return frames.reduce((best, frame, place) => (rank(frame) < rank(frames[best]) ? place : best), 0);
  };
  draw(
    "timeline",
    [
      {
        x,
        y: anomaly.map((share) => share ?? 0),
        customdata: starts,
        name: width > 1 ? "highest" : "anomaly",
        hovertemplate: anomaly.map((share) => (share === null ? "a sequence begins" : "%{y}")),
        mode: "lines",
        fill: "tozeroy",
        fillcolor: "#f7cf9a",
        line: { color: "#f7cf9a", width: 0.5, shape: "hvh" },
      },
      {
        x,
        y: mean,
        customdata: starts,
        name: `mean of ${window}`,
        mode: "lines",
        line: { color: COLOR.purple, width: 2 },
      },
    ],
    {
      height: PANEL_HEIGHT,
      margin: { l: 30, r: 8, t: 10, b: 22 },
      hovermode: "x unified",
      uirevision: "kept",
      xaxis: { showgrid: false, zeroline: false },
      yaxis: { range: [-0.03, 1.03], dtick: 0.5, fixedrange: true, gridcolor: COLOR.faint, zeroline: false },
      shapes: [
        {
          type: "line",
          x0: frame.step + 1,
          x1: frame.step + 1,
          yref: "paper",
          y0: 0,
          y1: 1,
          line: { color: COLOR.ink, width: 2 },
        },
      ],
    },
    { onclick: (start) => goTo(placeIn(start), true) },
  );
}

function tell(frame, skipped) {
  const { columns, bursting, expects } = frame;
  const outcome = !columns.length
    ? "No column is active."
    : frame.starts
      ? "A sequence begins, so every column bursts."
      : bursting.length
        ? `${bursting.length} of ${columns.length} columns were not predicted, and burst.`
        : "Every column was predicted.";
  const outlook = expects.length
    ? ["It expects ", ...expects.flatMap((name, at) => [at ? " or " : "", ...expectation(name)])]
    : [frame.predictiveCount ? "It expects no known input" : "It expects nothing"];
  const step = `Step ${(frame.step + 1).toLocaleString("en")}`;
  slider.ariaValueText = step;
  byId("story").replaceChildren(
    `${step}${skipped ? `, after ${counted(skipped, "step")} left out` : ""}: the input is `,
    named(frame.input),
    `${frame.time && ` at ${frame.time}`}. ${outcome} `,
    ...outlook,
    " next.",
  );
}

function show(wanted) {
  slider.value = wanted.place;
  const last = view ?? {},
    place = slider.valueAsNumber,
    frame = frames[place],
    column = wanted.cell?.column ?? wanted.column ?? frame.columns[0] ?? 0;
  view = { ...wanted, shown: column };
  if (wanted.place !== last.place) {
    tell(frame, frame.step - (frames[place - 1]?.step ?? -1) - 1);
    drawTimeline(frame);
  }
  if (wanted.place !== last.place || column !== last.shown) {
    const overlaps = upTo(data.columns).map((i) =>
      frame.bits.reduce((sum, bit) => sum + isConnected(frame, i, bit), 0),
    );
    drawInput(frame, column);
    drawPooler(frame, column, overlaps);
  }
  columnBox.value = column;
  drawCells(frame, wanted.cell?.place, (cell) => go({ cell }, false));
}

// A jump is a step for Back. Walking through the run is not, or Back would take hundreds of presses to leave.
function goTo(place, isJump = false) {
  go({ place: Math.min(Math.max(place, 0), frames.length - 1), cell: null }, isJump);
}

function pickColumn(column) {
  go({ column: Number.isInteger(column) && column >= 0 && column < data.columns ? column : null, cell: null }, false);
}

function togglePlay() {
  const atEnd = () => slider.value === slider.max;
  if (!player && atEnd()) goTo(0);
  player = player ? clearInterval(player) : setInterval(() => (atEnd() ? togglePlay() : byId("forward").click()), 600);
  byId("play").textContent = player ? "Pause" : "Play";
}

slider.max = frames.length - 1;
columnBox.max = data.columns - 1;
const go = viewing({ place: 0, column: null, cell: null }, show);
// Browsers limit how often the history may change, so a drag is stored when it ends.
slider.oninput = () => show({ ...view, place: slider.valueAsNumber, cell: null });
slider.onchange = () => goTo(slider.valueAsNumber);
columnBox.onchange = () => pickColumn(columnBox.valueAsNumber);
byId("back").onclick = () => goTo(slider.valueAsNumber - 1);
byId("forward").onclick = () => goTo(slider.valueAsNumber + 1);
byId("play").onclick = togglePlay;
addEventListener("resize", () => view && show(view));
addEventListener("pagehide", () => player && togglePlay());
