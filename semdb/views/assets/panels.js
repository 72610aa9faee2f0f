// A stream's panels over one axis of time: one for each column, and one for the score.

const PANEL_GAP = 30;
const plot = byId("plot");
const layoutName = (panel) => axisName(panel).replace("y", "yaxis");
const panelsOf = () => [...stream.columns, { name: "anomaly score", ...stream.score }];
const panelBoxes = () => [...plot.querySelectorAll(".nsewdrag")].map((area) => area.getBoundingClientRect());

// The values in sight, and what was expected as far as that does not flatten them.
function heightRange(column, points) {
  if (column.labels) return [-0.5, column.labels.length - 0.5];
  const over = (parts, points) => extent(parts.flatMap((part) => (part ? points.map((point) => part[point]) : [])));
  let [low, high] = over([column.values, column.highest], inSight.length ? inSight : points);
  const [least, most] = over([column.low, column.high, showsForecast(column) && column.forecast], inSight);
  if (low > high) return least > most ? [0, 1] : [least - 1, most + 1];
  const slack = (high - low) * (view.range ? 2 : 0.1) || Infinity;
  [low, high] = [Math.max(Math.min(low, least), low - slack), Math.min(Math.max(high, most), high + slack)];
  const margin = (high - low) / 16 || Math.abs(high) / 16 || 1;
  return [low - margin, high + margin];
}

// The start and end of each incident of a panel. Among several columns each has its own, and the score has them all.
function spansOf(panel) {
  const last = lastX(stream.x.length - 1);
  if (stream.columns.length === 1 || panel === stream.columns.length) {
    const onsets = new Map(stream.alarms.map((alarm) => [alarm.point, onset(alarm)]));
    return stream.incidents.map(([from, to]) => [onsets.get(from) ?? stream.x[from], stream.x[to] ?? last]);
  }
  const ends = new Set(); // an alarm that says "worse" lies in the span of its start, if that is on the page
  return stream.alarms.flatMap((alarm) => {
    if (alarm.reason === "silent") return [[onset(alarm), stream.x[alarm.point]]];
    const end = alarm.panels.includes(panel) ? endOf(alarm) : undefined;
    if (end === undefined || (alarm.isWorse && ends.has(end))) return [];
    ends.add(end);
    return [[onset(alarm), end ?? last]];
  });
}

function shapes(scoreAxis) {
  const share = (x) => Math.min(Math.max((x - range[0]) / (range[1] - range[0]), 0), 1);
  const incidents = panelsOf().map((_, panel) => {
    const spans = spansOf(panel)
      .map((ends) => ends.map(share))
      .filter(([from, to]) => from < to);
    return (
      spans.length && {
        name: "incident",
        type: "path",
        path: spans.map(([from, to]) => `M${from.toFixed(5)},0V1H${to.toFixed(5)}V0Z`).join(""),
        yref: `${axisName(panel)} domain`,
        fillcolor: PALE.incident,
        fillrule: "nonzero", // spans may overlap
        line: { width: 0 },
      }
    );
  });
  const chosen = stream.alarms[view.alarm],
    at = chosen ? share(stream.x[chosen.point]) : 0;
  return [
    ...incidents,
    data.threshold !== null && {
      name: "threshold",
      layer: "above", // or a line of the grid would hide it
      ...{ type: "line", x0: 0, x1: 1, yref: scoreAxis, y0: data.threshold, y1: data.threshold },
      line: { color: COLOR.red, width: 1, dash: "dot" },
    },
    at % 1 && { type: "line", x0: at, x1: at, y0: 0, y1: 1, line: { color: COLOR.red, width: 1 } },
  ]
    .filter(Boolean)
    .map((shape) => ({ xref: "paper", yref: "paper", layer: "below", ...shape }));
}

function drawPanels() {
  const all = upTo(stream.x.length);
  inSight = all.filter(isSeen);
  // With those beside them, so that a line runs on to the edge.
  const crosses = (from, to) => stream.x[from] < range[1] && lastX(to) > range[0];
  const points = all.filter((point) => isSeen(point) || crosses(point - 1, point) || crosses(point, point + 1));
  const [x, until] = [[], []];
  for (const point of points) {
    x[point] = plotted(stream.x[point]);
    if (stream.counts[point] > 1) until[point] = plotted(lastX(point));
  }
  const panels = panelsOf(),
    last = panels.length - 1,
    width = plot.clientWidth,
    isNarrow = width < 500,
    traces = [];
  const heights = panels.map((_, panel) => (panel === last ? 90 : last > 1 ? 140 : 300) * (isNarrow ? 0.7 : 1));
  const total = heights.reduce((sum, height) => sum + height + PANEL_GAP, 0);
  const margin = { l: 48, r: 10, t: 4, b: 42 };
  const layout = {
    height: total + margin.t + margin.b,
    margin,
    hovermode: false,
    annotations: [],
    shapes: shapes(axisName(last)),
    xaxis: {
      type: isDated() ? "date" : "linear",
      range: range.map(plotted),
      anchor: axisName(last),
      gridcolor: COLOR.faint,
      zeroline: false,
      title: { text: AXIS_TITLES[stream.axis], standoff: 4 },
      automargin: true,
      exponentformat: "none",
    },
  };
  let top = total;
  panels.forEach((column, panel) => {
    const { name, labels } = column,
      height = heights[panel];
    const ticks = labels && upTo(labels.length).filter((i) => i % Math.ceil((labels.length * 14) / height) === 0);
    top -= PANEL_GAP;
    layout[layoutName(panel)] = {
      domain: [Math.max(top - height, 0) / total, top / total],
      gridcolor: COLOR.faint,
      zeroline: false,
      fixedrange: true,
      automargin: true,
      ticklabelstandoff: 4,
      ...(panel === last ? { range: [-0.03, 1.05], dtick: 0.5 } : { range: heightRange(column, points) }),
      ...(labels && {
        tickvals: ticks,
        ticktext: shortNames(
          ticks.map((i) => labels[i]),
          TICK_LENGTH,
        ).map(plotText),
      }),
    };
    layout.annotations.push({
      text: plotText(1.2 * textWidth(name) < width - 140 ? name : (column.short ?? name)),
      font: { weight: 700 },
      showarrow: false,
      ...{ xref: "paper", x: 0, xanchor: "left", yref: "paper", y: top / total, yanchor: "bottom" },
    });
    top -= height;
    const [low, high] = layout[layoutName(panel)].range,
      pixel = { across: (range[1] - range[0]) / width, up: (high - low) / height };
    // An axis with no trace would not be drawn.
    traces.push({ x: [], y: [], yaxis: axisName(panel) }, ...panelTraces(column, panel, { points, x, until, pixel }));
  });
  // plotly's own double click goes back to the range that it first drew, which may have been a zoom.
  draw("plot", traces, layout, { doubleClick: false });
  explain(new Set([...traces, ...layout.shapes].map(({ name }) => name)));
}

// The key to the marks that are drawn, and what is left out of them.
function explain(drawn) {
  const widest = extent(inSight.map((point) => stream.counts[point]))[1],
    labelled = stream.columns.filter(({ labels }) => labels).length,
    hasLines = labelled < stream.columns.length;
  if (!(widest > 1)) drawn.delete("thinned");
  const marks = [
    ["value", hasLines ? "line" : "", COLOR.blue],
    ["thinned", "band", PALE.thinned],
    ["expected", hasLines ? "line" : "ring", COLOR.orange],
    [labelled && hasLines && "expected", "ring", COLOR.orange, "expected label"],
    ["range", "band", PALE.range, "expected range"],
    ["alarm", "", COLOR.red],
    ["incident", "band", PALE.incident],
    ["threshold", "dotted line", COLOR.red],
    ["forecast", hasLines ? "line" : "ring", COLOR.green],
  ].filter(([name]) => drawn.has(name));
  const entries = marks.map(([name, shape, color, text = name]) => {
    const mark = styled("i", shape);
    mark.style.setProperty("--color", color);
    return element("li", [mark, text]);
  });
  byId("key").replaceChildren(...entries);
  byId("thinned").textContent =
    widest > 1
      ? `Thinned: the band runs from the lowest to the highest of each stretch of up to ${counted(widest, "row")}` +
        `${labelled ? ", and squares mark its commonest and rarest label" : ""}.`
      : "";
}
