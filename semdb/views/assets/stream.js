// The page of streams: a panel for each column, and one for the anomaly score, over one axis of time.

const ALARMS_LISTED = 500,
  ROWS_BESIDE_ALARM = 50,
  SCORE_HEIGHT = 130,
  PANEL_GAP = 34;
const AXIS_TITLES = { utc: "time (UTC)", date: "", number: "time", row: "row" };
const picker = byId("stream"),
  plot = byId("plot");
const axisName = (panel) => (panel ? panel + 1 : "");
let stream, x, isDated;

function columnTraces(column, panel) {
  const { labels } = column,
    marked = stream.alarms.filter(([, blamed]) => blamed === panel).map(([row]) => row);
  const series = (name, y, color, width) => ({
    x,
    y,
    name,
    legendgroup: name,
    showlegend: !panel,
    yaxis: `y${axisName(panel)}`,
    line: { color, width },
    connectgaps: y.some((value, row) => value !== null && y[row - 1] === null && y[row + 1] === null), // or it would not show
    mode: labels ? "markers" : x.length < 200 ? "lines+markers" : "lines",
    marker: { size: labels ? 3 * width + 1 : 4 },
    ...(labels && { hoverinfo: "x+text+name", hovertext: y.map((label) => plain(labels[label] ?? "")) }),
  });
  const forecast = series("forecast", column.forecasts, COLOR.orange, 1);
  if (labels) forecast.marker = { size: 9, symbol: "circle-open" };
  return [
    forecast,
    series("value", column.values, COLOR.blue, 1.3),
    { ...alarmTrace(marked, column.values, panel), hoverinfo: "skip" },
  ];
}

function alarmTrace(rows, values, panel) {
  return {
    x: rows.map((row) => x[row]),
    y: rows.map((row) => values[row]),
    yaxis: `y${axisName(panel)}`,
    name: "alarm",
    legendgroup: "alarm",
    showlegend: false,
    mode: "markers",
    cliponaxis: false,
    marker: { color: COLOR.red, size: 9, line: { color: "white", width: 1 } },
  };
}

function show() {
  stream = data.streams[picker.selectedIndex];
  isDated = ["date", "utc"].includes(stream.axis);
  // As text, since plotly would move numbers into the reader's time zone.
  x = isDated ? stream.x.map((seconds) => new Date(Math.round(seconds * 1000)).toISOString().slice(0, -1)) : stream.x;
  const { columns, alarms, scores } = stream,
    last = columns.length;
  const heights = [...columns.map(() => (last > 1 ? 170 : 340)), SCORE_HEIGHT];
  const total = heights.reduce((sum, height) => sum + height + PANEL_GAP, 0);
  const layout = {
    height: total + 80,
    margin: { l: 60, r: 16, t: 30, b: 50 },
    showlegend: true,
    hovermode: "x unified",
    annotations: [],
    xaxis: {
      type: isDated ? "date" : "linear",
      anchor: `y${axisName(last)}`,
      gridcolor: COLOR.faint,
      zeroline: false,
      title: { text: AXIS_TITLES[stream.axis] },
      exponentformat: "none",
      spikethickness: 1,
      spikecolor: COLOR.grey,
    },
    shapes:
      data.threshold === null
        ? []
        : [
            {
              type: "line",
              xref: "paper",
              x0: 0,
              x1: 1,
              yref: `y${axisName(last)}`,
              y0: data.threshold,
              y1: data.threshold,
              line: { color: COLOR.red, width: 1, dash: "dot" },
            },
          ],
  };
  let top = total;
  heights.forEach((height, panel) => {
    top -= PANEL_GAP;
    const { name = "anomaly score", labels } = columns[panel] ?? {};
    const ticks = labels && upTo(labels.length).filter((i) => i % Math.ceil((labels.length * 14) / height) === 0);
    layout[`yaxis${axisName(panel)}`] = {
      domain: [(top - height) / total, top / total],
      gridcolor: COLOR.faint,
      zeroline: false,
      fixedrange: true,
      automargin: true,
      ...(labels && { tickvals: ticks, ticktext: ticks.map((i) => plain(cut(labels[i], 24))) }),
      ...(panel === last && { range: [0, 1.05], dtick: 0.5 }),
    };
    layout.annotations.push({
      text: plain(name),
      font: { weight: 700 },
      showarrow: false,
      xref: "paper",
      yref: "paper",
      x: 0,
      y: top / total,
      xanchor: "left",
      yanchor: "bottom",
    });
    top -= height;
  });
  draw(
    "plot",
    [
      ...columns.flatMap(columnTraces),
      {
        x,
        y: scores,
        name: "anomaly score",
        yaxis: `y${axisName(last)}`,
        mode: "lines",
        line: { color: COLOR.purple, width: 1 },
      },
      {
        ...alarmTrace(
          alarms.map(([row]) => row),
          scores,
          last,
        ),
        showlegend: true,
        hoverinfo: "x+text",
        hovertext: alarms.map(([, , , reason]) => plain(reason)),
      },
    ],
    layout,
    { tools: true },
  );
  listAlarms();
}

function listAlarms() {
  const { alarms, scores } = stream;
  const listed = [...alarms]
    .sort((a, b) => scores[b[0]] - scores[a[0]])
    .slice(0, ALARMS_LISTED)
    .sort((a, b) => a[0] - b[0]);
  const zoomTo = (row) => {
    const ends = [Math.max(row - ROWS_BESIDE_ALARM, 0), Math.min(row + ROWS_BESIDE_ALARM, x.length - 1)];
    Plotly.relayout(plot, { "xaxis.range": ends.map((end) => x[end]) });
    plot.scrollIntoView({ block: "nearest" });
  };
  byId("alarms").replaceChildren(
    ...listed.map(([row, , time, reason]) =>
      element(
        "tr",
        [time, scores[row]?.toFixed(2) ?? "", reason].map((cell) => element("td", cell)),
        () => zoomTo(row),
      ),
    ),
  );
  byId("table").hidden = !alarms.length;
  const which = listed.length < alarms.length ? `The strongest ${listed.length} of ` : "";
  byId("caption").textContent = alarms.length
    ? `${which}${counted(alarms.length, "alarm")}. Click one to zoom in on it.`
    : "None.";
}

// After a zoom in time, fit each panel to the values that are in sight.
function fitPanels(change) {
  if (!Object.keys(change).some((key) => key.startsWith("xaxis"))) return;
  const [from, to] = plot.layout.xaxis.range.map((end) => (isDated ? end.replace(" ", "T") : end)); // ISO dates sort as text
  const fits = {};
  stream.columns.forEach((column, panel) => {
    const inSight = (value, row) => value !== null && x[row] >= from && x[row] <= to;
    const seen = [...column.values.filter(inSight), ...column.forecasts.filter(inSight)];
    if (column.labels || !seen.length) return;
    const [low, high] = [seen.reduce((a, b) => Math.min(a, b)), seen.reduce((a, b) => Math.max(a, b))];
    const margin = (high - low) / 16 || Math.abs(high) / 16 || 1;
    fits[`yaxis${axisName(panel)}.range`] = [low - margin, high + margin];
  });
  Plotly.relayout(plot, fits);
}

picker.append(
  ...data.streams.map(({ name, alarms }) => element("option", `${name} (${counted(alarms.length, "alarm")})`)),
);
picker.hidden = data.streams.length < 2;
picker.onchange = show;
byId("whole").onclick = () => Plotly.relayout(plot, { "xaxis.autorange": true });
show();
plot.on("plotly_relayout", fitPanels);
