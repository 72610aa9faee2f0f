// The page of streams. Its view has a `stream`, the `range` of time in sight, and the `alarm` that is chosen.

function show(wanted) {
  view = wanted;
  stream = data.streams[view.stream];
  range = view.range ?? wholeRange(stream);
  byId("ranking").value = view.ranking;
  byId("order").value = view.order;
  forecastBox.checked = view.forecasts;
  forecastBox.parentNode.hidden = !stream.columns.some(({ expected }) => expected);
  byId("name").replaceChildren(...nameOf(view.stream));
  tell({});
  listStreams();
  listAlarms();
  const isFirst = !plot.data;
  drawPanels();
  if (isFirst) followZoom();
}

// Zoom about the chosen alarm or the row pointed at, and move by a share of the width.
function zoom(factor, shift = 0) {
  const [least, most] = wholeRange(stream),
    width = (range[1] - range[0]) * factor;
  const marked = stream.x[pointedAt ?? stream.alarms[view.alarm]?.point];
  const middle = !shift && marked > range[0] && marked < range[1] ? marked : (range[0] + range[1]) / 2;
  const from = Math.max(Math.min(middle + (shift - 0.5) * width, most - width), least);
  if (factor >= 1 || inSight.length > 2) go({ range: width < most - least ? [from, from + width] : null });
}

// Later, since plotly is still busy when it tells of these.
function followZoom() {
  plot.on("plotly_doubleclick", () => setTimeout(go, 0, { range: null }));
  plot.on("plotly_relayout", (change) => {
    if (Object.keys(change).some((key) => key.startsWith("xaxis")))
      setTimeout(go, 0, { range: plot.layout.xaxis.range.map(unplotted) });
  });
}

for (const { columns } of data.streams)
  shortNames(columns.map(({ name }) => name)).forEach((short, panel) => (columns[panel].short = short));
const forecastBox = byId("forecasts");
const cards = data.streams.length > 1 ? data.streams.map(card) : [];
const go = viewing({ stream: 0, ranking: "worst", order: "time", alarm: null, range: null, forecasts: false }, show);
byId("overview").hidden = !cards.length;
forecastBox.onchange = () => go({ forecasts: forecastBox.checked }, false);
for (const id of ["ranking", "order"]) byId(id).onchange = () => go({ [id]: byId(id).value }, false);
const actions = {
  earlier: () => zoom(1, -0.5),
  later: () => zoom(1, 0.5),
  closer: () => zoom(1 / 3),
  wider: () => zoom(3),
  whole: () => go({ range: null }),
  picture: () => Plotly.downloadImage(plot, { filename: "stream" }),
  previous: () => walk(-1),
  next: () => walk(1),
};
for (const [id, onclick] of Object.entries(actions)) byId(id).onclick = onclick;
frame.onpointermove = (event) => {
  if (event.pointerType === "touch") return;
  const picked = stream ? pick(event) : {};
  frame.classList.toggle("near", "alarm" in picked);
  tell(picked);
};
// A tap brings two clicks, plotly's and the browser's. By the second, the plot has zoomed and another row is there.
let isPressed = false;
frame.onpointerdown = () => (isPressed = true);
frame.onclick = (event) => {
  if (!isPressed) return;
  isPressed = false;
  const picked = pick(event);
  if ("alarm" in picked) chooseAlarm(picked.alarm);
  tell(picked);
};
frame.onpointerleave = frame.onblur = () => tell({});
onKeys(frame, { ArrowLeft: -1, ArrowRight: 1, Escape: 0 }, readOn);
