// The input's bits and the pooler's columns at one step of an HTM run.

const POOLER_WIDTH = Math.ceil(Math.sqrt(data.columns)),
  PANEL_HEIGHT = 220;
const BARE_AXIS = { visible: false, fixedrange: true, constrain: "domain" };

// A frame holds only the connections that changed. Give each its own list of all, as strings of packed bits.
data.frames.reduce((known, frame) => {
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
    xaxis: { ...BARE_AXIS, range: [-0.5, width - 0.5] },
    yaxis: { ...BARE_AXIS, range: [Math.ceil(count / width) - 0.5, -0.5] },
  };
}

function drawInput(frame, column) {
  const { inputSize, bitNames } = data,
    inputWidth = inputSize > 160 ? 20 : 10,
    on = new Set(frame.bits);
  const connected = upTo(inputSize).filter((bit) => isConnected(frame, column, bit));
  const axes = gridAxes(inputSize, inputWidth),
    rows = inputSize / inputWidth;
  // Categories take a row each, and their names must fit.
  const closest = Math.min(...bitNames.slice(1).map(([bit], at) => bit - bitNames[at][0])) / inputWidth,
    height = Math.max(PANEL_HEIGHT, 14 + (12 * rows) / closest),
    size = Math.max(4, Math.min(10, height / rows - 4));
  Object.assign(axes.yaxis, {
    visible: true,
    tickvals: bitNames.map(([bit]) => bit / inputWidth),
    ticktext: shortNames(
      bitNames.map(([, name]) => name),
      TICK_LENGTH,
    ).map(plotText),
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
        { size, color: COLOR.mint },
      ),
    ],
    { height, margin: { l: 10, r: 0, t: 10, b: 4 }, ...axes },
  );
}

function drawPooler(frame, column) {
  const active = new Set(frame.columns),
    columns = upTo(data.columns),
    overlaps = columns.map((i) => frame.bits.reduce((sum, bit) => sum + isConnected(frame, i, bit), 0));
  const tips = columns.map((i) => `column ${i}: overlap ${overlaps[i]}${active.has(i) ? ", active" : ""}`);
  draw(
    "pooler",
    [
      {
        ...grid(
          overlaps.map((overlap) => overlap ** 2),
          POOLER_WIDTH,
          COLOR.paper,
          COLOR.sky,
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
