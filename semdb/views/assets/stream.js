// The page of streams: an overview, the chosen one's panels over one axis of time, and its alarms.
// A stream is a list of points. Each is a row, a thinned stretch of rows, or a gap in time, as `counts` tells.

const ALARMS_LISTED = 100,
  ROWS_BESIDE_ALARM = 50,
  FEW_ROWS = 150, // so few that each gets a dot
  REACH = 14; // pixels from the pointer to an alarm
const MARGIN = { l: 48, r: 10, t: 4, b: 42 },
  PANEL_GAP = 30;
const AXIS_TITLES = { utc: "time (UTC)", date: "", number: "time", row: "row" };
const PALE = { range: "#ee942238", thinned: "#2f66d055", incident: "#d63a4a1f" };
const plot = byId("plot"),
  frame = byId("frame"),
  tip = byId("tip");
let view,
  stream,
  range, // of x, in sight
  inSight, // points
  pointedAt = null;

// Words

const isDated = () => ["date", "utc"].includes(stream.axis);
const lastX = (point) => (stream.until ?? stream.x)[point];
// Dates go to plotly as text, since it would move numbers into the reader's time zone.
const plotted = (x) => (isDated() ? new Date(Math.round(x * 1000)).toISOString().slice(0, -1) : x);
const unplotted = (x) =>
  isDated() ? Date.parse(`${x.includes(":") ? x : `${x} 00:00`}Z`.replace(" ", "T")) / 1000 : x;
const NUMBERS = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });
const spelled = (number) =>
  number && Math.abs(Math.log10(Math.abs(number))) > 15 ? `${number}` : NUMBERS.format(number);
const bdi = (text) => element("bdi", text);
const classed = (className, tag, content) => Object.assign(element(tag, content), { className });

function when(x) {
  if (!isDated()) return `${AXIS_TITLES[stream.axis]} ${x}`;
  return plotted(x).replace("T", " ").replace(".000", "") + (stream.axis === "utc" ? " UTC" : "");
}

// A silence has its alarm at the row that breaks it, but began at the row before.
const onset = ({ point, reason }) =>
  reason === "silent" && point ? lastX(point - (stream.counts[point - 1] ? 1 : 2)) : stream.x[point];

function duration(length) {
  if (!isDated()) return stream.axis === "row" ? counted(length, "row") : counted(Number(rounded(length)), "time unit");
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60 });
  const [unit, size] = units.find(([, size]) => length >= 2 * size) ?? ["second", 1];
  return counted(Number((length / size).toFixed(length < 10 * size ? 1 : 0)), unit);
}

function lasting(alarm) {
  const { point, reason } = alarm,
    incident = stream.incidents.find(([from, to]) => from <= point && (to === null || point < to));
  if (alarm.isUnbroken) return ", still going on";
  if (reason === "silent")
    return point && stream.axis !== "row" ? ` for ${duration(stream.x[point] - onset(alarm))}` : "";
  if (!incident) return "";
  // Results do not say which column's incident has ended.
  const [going, over] = stream.columns.length > 1 ? ["not all calm yet", "all calm"] : ["still going on", "over"];
  return incident[1] === null ? `, ${going}` : `, ${over} after ${duration(stream.x[incident[1]] - stream.x[point])}`;
}

// A column's value at a point, and what was expected of it.
function figures(column, point) {
  const shown = (part) => {
    const value = column[part]?.[point] ?? null;
    return value === null ? null : column.labels ? bdi(column.labels[value]) : spelled(value);
  };
  const [value, highest, forecast, expected, low, high] = "values highest forecast expected low high"
    .split(" ")
    .map(shown);
  const name = stream.columns.length > 1 ? [bdi(column.short), ": "] : [];
  if (stream.counts[point] > 1 && value !== null)
    return [...name, value, column.labels ? " is the commonest here, and the rarest " : " to ", highest];
  return [
    ...name,
    element("b", value ?? "no value"),
    ...(expected === null ? [] : [", expected ", expected, low === null ? "" : ` (${low} to ${high})`]),
    ...(forecast !== null && showsForecast(column) ? [", forecast ", forecast] : []),
  ];
}

function reasonOf(alarm) {
  const names = alarm.panels.map((panel) => stream.columns[panel].name);
  if (names.length === 2) return [bdi(names[0]), " and ", bdi(names[1]), " disagree"];
  const at = alarm.reason.lastIndexOf(": ");
  return at < 0 ? [alarm.reason] : [bdi(alarm.reason.slice(0, at)), alarm.reason.slice(at)];
}

// The panels

const axisName = (panel) => `y${panel ? panel + 1 : ""}`;
const layoutName = (panel) => axisName(panel).replace("y", "yaxis");
const isSeen = (point) => lastX(point) >= range[0] && stream.x[point] <= range[1];
const showsForecast = (column) => view.forecasts || !column.expected;
const panelsOf = () => [...stream.columns, { name: "anomaly score", ...stream.score }];

function wholeRange({ x, until }) {
  const [from, to] = extent([...x, ...(until ?? [])]),
    margin = (to - from) / 100 || 1;
  return [from - margin, to + margin];
}

function extent(numbers) {
  let [low, high] = [Infinity, -Infinity];
  for (const number of numbers) if (number !== null) [low, high] = [Math.min(low, number), Math.max(high, number)];
  return [low, high];
}

// The runs of neighbouring points that pass the test.
function runsOf(points, test) {
  const runs = [];
  for (const point of points.filter(test))
    runs.at(-1)?.at(-1) === point - 1 ? runs.at(-1).push(point) : runs.push([point]);
  return runs;
}

// `points` are those to draw, with their ends in `x` and `until`. `pixel` is the span of one, across and up.
function panelTraces(column, panel, { points, x, until, pixel }) {
  const { counts } = stream,
    { labels, values, highest } = column;
  const isScore = panel === stream.columns.length,
    color = isScore ? COLOR.purple : COLOR.blue;
  // `corners` gives each run's `[x, y]` pairs. A null between two runs lifts the pen.
  const trace = (name, runs, corners, style) => {
    const pairs = runs.flatMap((run) => [...corners(run), [null, null]]);
    const y = pairs.map(([, y]) => y);
    return runs.length ? [{ name, x: pairs.map(([x]) => x), y, yaxis: axisName(panel), mode: "lines", ...style }] : [];
  };
  const rowsWith = (part) => runsOf(points, (point) => counts[point] === 1 && (part?.[point] ?? null) !== null);
  const isWide = (run) => Math.abs(lastX(run.at(-1)) - stream.x[run[0]]) >= pixel.across;
  const along = (part) => (run) => run.map((point) => [x[point], part[point]]);
  const band = (edge, low, high) => (run) => [...edge(low)(run), ...edge(high)(run).reverse()];
  const line = (name, part, style) => trace(name, rowsWith(part).filter(isWide), along(part), { line: style });
  // Marks are slow, so of those that would all but cover each other only one is drawn.
  const dots = (name, some, part, marker) => {
    const spot = (point) =>
      [stream.x[point] / pixel.across, part[point] / pixel.up].map((at) => Math.round((2 * at) / marker.size));
    const apart = [...new Map(some.filter(isSeen).map((point) => [`${spot(point)}`, point])).values()];
    return trace(name, apart.length ? [apart] : [], along(part), { mode: "markers", marker, cliponaxis: false });
  };
  const guess = (name, color) =>
    labels
      ? dots(name, rowsWith(column[name]).flat(), column[name], { color, size: 9, symbol: "circle-open" })
      : line(name, column[name], { color, width: 1 });

  // A stretch is a flat step. Where points outnumber pixels, the band joins all those of each half pixel.
  const isDense =
    !labels && points.length * pixel.across > range[1] - range[0] && inSight.some((point) => counts[point] > 1);
  const across = (part) => (run) =>
    isDense
      ? [...grouped(run, (point) => Math.round((2 * stream.x[point]) / pixel.across)).values()].map((some) => [
          x[some[0]],
          extent(some.map((point) => part[point]))[part === values ? 0 : 1],
        ])
      : run.flatMap((point) => [x, until].map((end) => [end[point], part[point]]));
  const stretches = runsOf(points, (point) => (isDense || counts[point] > 1) && values[point] !== null);
  const thinned = labels
    ? [values, highest].flatMap((part) =>
        dots("thinned", stretches.flat(), part, { color: PALE.thinned, size: 7, symbol: "square" }),
      )
    : trace("thinned", stretches, band(across, values, highest), {
        fill: "toself",
        fillcolor: `${color}55`,
        line: { color: `${color}99`, width: 0.7 },
      });
  const isSparse = !isScore && inSight.reduce((rows, point) => rows + counts[point], 0) < FEW_ROWS;
  const dotted = (isDense ? stretches : rowsWith(values)).filter((run) => labels || isSparse || !isWide(run));
  const alarmed = stream.alarms.filter(
    ({ point, panels }) => values[point] !== null && (isScore || panels.includes(panel)),
  );
  return [
    ...trace("range", rowsWith(column.low).filter(isWide), band(along, column.low, column.high), {
      fill: "toself",
      fillcolor: PALE.range,
      line: { width: 0 },
    }),
    ...guess("expected", COLOR.orange),
    ...(showsForecast(column) ? guess("forecast", COLOR.green) : []),
    ...thinned,
    ...(labels ? [] : line("value", values, { color, width: isScore ? 1 : 1.3 })),
    ...dots(
      "value",
      dotted.flat().filter((point) => counts[point] === 1),
      values,
      { color, size: 4 },
    ),
    ...dots(
      "alarm",
      alarmed.map(({ point }) => point),
      values,
      { color: COLOR.red, size: 10, line: { color: "white", width: 1 } },
    ),
  ];
}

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

function shapes(scoreAxis) {
  const share = (x) => Math.min(Math.max((x - range[0]) / (range[1] - range[0]), 0), 1);
  const onsets = new Map(stream.alarms.map((alarm) => [alarm.point, onset(alarm)]));
  const spans = stream.incidents
    .map(([from, to]) => [onsets.get(from) ?? stream.x[from], to === null ? lastX(stream.x.length - 1) : stream.x[to]])
    .map((ends) => ends.map(share))
    .filter(([from, to]) => from < to);
  const chosen = stream.alarms[view.alarm],
    at = chosen ? share(stream.x[chosen.point]) : 0;
  return [
    spans.length && {
      name: "incident",
      type: "path",
      path: spans.map(([from, to]) => `M${from.toFixed(5)},0V1H${to.toFixed(5)}V0Z`).join(""),
      fillcolor: PALE.incident,
      line: { width: 0 },
    },
    data.threshold !== null && {
      name: "threshold",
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
  const layout = {
    height: total + MARGIN.t + MARGIN.b,
    margin: { ...MARGIN },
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
      ...(labels && { tickvals: ticks, ticktext: ticks.map((i) => plain(isolated(column.ticks[i]))) }),
    };
    layout.annotations.push({
      text: plain(isolated(1.2 * textWidth(name) < width - 140 ? name : (column.short ?? name))),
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
  draw("plot", traces, layout);
  explain(new Set([...traces, ...layout.shapes].map(({ name }) => name)));
}

// The key to the marks that are drawn, and what is left out of them.
function explain(drawn) {
  const widest = extent(inSight.map((point) => stream.counts[point]))[1];
  const hasLines = stream.columns.some(({ labels }) => !labels);
  const marks = [
    ["value", hasLines ? "line" : "dot", COLOR.blue],
    ["thinned", "", PALE.thinned],
    ["expected", hasLines ? "line" : "ring", COLOR.orange],
    ["range", "", PALE.range, "expected range"],
    ["alarm", "dot", COLOR.red],
    ["incident", "", PALE.incident],
    ["threshold", "dotted", COLOR.red],
    ["forecast", hasLines ? "line" : "ring", COLOR.green],
  ];
  const entries = marks.map(([name, shape, color, text = name]) => {
    const swatch = classed(shape, "i", []);
    swatch.style.setProperty("--color", color);
    return Object.assign(element("span", [swatch, text]), {
      hidden: name === "thinned" ? !(widest > 1) : !drawn.has(name),
    });
  });
  forecastBox.checked = view.forecasts;
  forecastBox.parentNode.hidden = !stream.columns.some(({ expected }) => expected);
  byId("key")
    .querySelectorAll("span")
    .forEach((old) => old.remove());
  byId("key").prepend(...entries);
  byId("thinned").textContent =
    widest > 1
      ? `Thinned: the band runs from the lowest to the highest of each stretch of up to ${counted(widest, "row")}` +
        `${stream.columns.some(({ labels }) => labels) ? ", and squares mark its commonest and rarest label" : ""}.`
      : "";
}

// Pointing. Many rows share a pixel, and plotly would name any one of them.

const panelBoxes = () => [...plot.querySelectorAll(".nsewdrag")].map((area) => area.getBoundingClientRect());
const leftOf = (x, box) => box.left + (box.width * (x - range[0])) / (range[1] - range[0]);

// The alarm within reach of the pointer, or else the nearest point among those at about its time.
function pick({ clientX, clientY }) {
  const boxes = panelBoxes(),
    panel = boxes.findIndex((box) => clientY > box.top - PANEL_GAP / 2 && clientY < box.bottom + PANEL_GAP / 2);
  const box = boxes[panel];
  if (!box || clientX < box.left - REACH || clientX > box.right + REACH) return {};
  const { values, highest } = panelsOf()[panel],
    [low, high] = plot.layout[layoutName(panel)].range;
  const topOf = (y) => box.bottom - (box.height * (y - low)) / (high - low);
  const aside = (point) => Math.max(leftOf(stream.x[point], box) - clientX, clientX - leftOf(lastX(point), box), 0);
  const away = (point) =>
    values[point] === null
      ? box.height
      : Math.hypot(
          aside(point),
          Math.max(topOf((highest ?? values)[point]) - clientY, clientY - topOf(values[point]), 0),
        );
  const nearest = (points, far) => points.reduce((best, point) => (far(point) < far(best) ? point : best), points[0]);
  const dots = stream.alarms.filter(({ panels }) => panel === stream.columns.length || panels.includes(panel));
  const dot = nearest(
    dots.map(({ point }) => point).filter((point) => away(point) < REACH),
    away,
  );
  if (dot !== undefined) return { point: dot, alarm: stream.alarms.findIndex(({ point }) => point === dot), panel };
  const rows = inSight.filter((point) => stream.counts[point]),
    least = extent(rows.map(aside))[0];
  return {
    point: nearest(
      rows.filter((point) => aside(point) <= least + 3),
      away,
    ),
    panel,
  };
}

function tell({ point = null, panel = 0 }) {
  tip.hidden = byId("cursor").hidden = (pointedAt = point) === null;
  if (point === null) return;
  const count = stream.counts[point],
    alarm = stream.alarms.find((alarm) => alarm.point === point);
  const score = (stream.score.highest ?? stream.score.values)[point]?.toFixed(2) ?? "missing";
  const lines = [
    [
      element("b", when(stream.x[point])),
      count > 1 ? ` to ${when(lastX(point))}: ${counted(count, "row")}, thinned` : "",
    ],
    ...stream.columns.map((column) => figures(column, point)),
    `anomaly score ${count > 1 ? "up to " : ""}${score}`,
  ];
  tip.replaceChildren(...lines.map((line) => element("span", line)));
  if (alarm) tip.append(classed("alarming", "span", reasonOf(alarm)));
  const boxes = panelBoxes(),
    outer = frame.getBoundingClientRect();
  const left = Math.max(leftOf(stream.x[point], boxes[0]), boxes[0].left) - outer.left;
  const beside = left > outer.width / 2 ? left - tip.offsetWidth - REACH : left + REACH;
  tip.style.left = `${Math.max(Math.min(beside, outer.width - tip.offsetWidth), 0)}px`;
  tip.style.top = `${Math.max(Math.min(boxes[panel].top - outer.top, outer.height - tip.offsetHeight), 0)}px`;
  byId("cursor").style.cssText =
    `left: ${left}px; top: ${PANEL_GAP}px; height: ${boxes.at(-1).bottom - boxes[0].top}px`;
}

function readOn(event) {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.key === "Escape") tell({});
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const rows = inSight.filter((point) => stream.counts[point]),
    at = rows.indexOf(pointedAt);
  const first = rows.find((point) => point === stream.alarms[view.alarm]?.point) ?? rows.at(step > 0 ? 0 : -1);
  tell({ point: at < 0 ? first : (rows[at + step] ?? pointedAt) });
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

// The alarms

function alarmsInOrder() {
  const scoreOf = (alarm) => stream.score.values[stream.alarms[alarm].point];
  return upTo(stream.alarms.length).sort((a, b) => (view.order === "score" ? scoreOf(b) - scoreOf(a) : 0));
}

function chooseAlarm(alarm) {
  const { point, panels } = stream.alarms[alarm];
  const reach = (from, step) => {
    for (let rows = 0; rows < ROWS_BESIDE_ALARM && stream.counts[from + step] !== undefined;)
      rows += stream.counts[(from += step)];
    return from;
  };
  const [from, to] = extent([stream.x[reach(point, -1)], stream.x[point], lastX(reach(point, 1))]);
  go({ alarm, range: from < to ? [from, to] : null });
  reveal(panels[0] ?? -1);
}

// Scroll as much of the plot into sight as fits, and surely this panel. The list may lie over the window's foot.
function reveal(panel) {
  const [whole, list] = [frame, byId("list")].map((part) => part.getBoundingClientRect());
  const floor = list.left < whole.right ? innerHeight - list.height : innerHeight;
  const { top, bottom } = whole.height + PANEL_GAP < floor ? whole : panelBoxes().at(panel);
  scrollBy(0, Math.min(top - PANEL_GAP, Math.max(bottom - floor, 0)));
}

function walk(step) {
  const order = alarmsInOrder(),
    next = view.alarm === null ? order.at(step > 0 ? 0 : -1) : order[order.indexOf(view.alarm) + step];
  if (next !== undefined) chooseAlarm(next);
}

function alarmEntry(place) {
  const alarm = stream.alarms[place],
    { point, time } = alarm;
  const lines = [
    [
      element("small", `score ${stream.score.values[point]?.toFixed(2) ?? "missing"}`),
      element("b", isNaN(time) ? time : when(stream.x[point])), // a bare number says little
    ],
    [classed("alarming", "bdi", reasonOf(alarm)), lasting(alarm)],
    ...alarm.panels.map((panel) => figures(stream.columns[panel], point)),
  ];
  lines[1][0].dir = "ltr";
  const entry = element(
    "button",
    lines.map((line) => element("span", line)),
    () => chooseAlarm(place),
  );
  return Object.assign(entry, { ariaCurrent: place === view.alarm });
}

function listAlarms() {
  const order = alarmsInOrder(),
    at = order.indexOf(view.alarm),
    list = byId("alarms");
  const from = Math.max(at - (at % ALARMS_LISTED), 0),
    to = from + ALARMS_LISTED;
  const more = (count, side, place) =>
    count > 0 ? [element("button", `${counted(count, "alarm")} ${side}…`, () => chooseAlarm(order[place]))] : [];
  refill(list, list, [
    ...more(from, "before these", from - 1),
    ...order.slice(from, to).map(alarmEntry),
    ...more(order.length - to, "after these", to),
  ]);
  const total = order.length.toLocaleString("en");
  byId("caption").textContent =
    at < 0 ? counted(order.length, "alarm") : `Alarm ${(at + 1).toLocaleString("en")} of ${total}`;
  byId("unlisted").textContent =
    order.length < stream.alarmCount ? `These are the strongest of ${counted(stream.alarmCount, "alarm")}.` : "";
  byId("walk").hidden = list.hidden = !order.length;
  byId("previous").ariaDisabled = at === 0;
  byId("next").ariaDisabled = at === order.length - 1;
}

// Replace a list's entries. The current one keeps the focus, and is scrolled into sight without moving the page.
function refill(scroller, list, entries) {
  const hadFocus = list.contains(document.activeElement),
    { scrollTop } = scroller;
  list.replaceChildren(...entries);
  const current = list.querySelector("[aria-current=true]");
  const { offsetTop = 0, offsetHeight = 0 } = current ?? {};
  scroller.scrollTop = Math.min(Math.max(scrollTop, offsetTop + offsetHeight - scroller.clientHeight), offsetTop);
  if (hadFocus) current?.focus({ preventScroll: true });
  // One stop for Tab; the arrow keys move within.
  for (const entry of entries) entry.tabIndex = entry === (current ?? entries[0]) ? 0 : -1;
  list.onkeydown = (event) => {
    const step = { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    entries[entries.indexOf(event.target) + step]?.focus();
  };
}

// The overview

// The column with most alarms, as a stroke from lowest to highest at each of a few hundred places, and its alarms.
function sketch(own) {
  const blame = own.columns.map((_, panel) => own.alarms.filter(({ panels }) => panels.includes(panel)).length);
  const { values, highest } = own.columns[blame.indexOf(Math.max(...blame))];
  const [from, to] = wholeRange(own),
    [low, high] = extent([...values, ...(highest ?? [])]);
  const left = (point) => Math.round((250 * (own.x[point] - from)) / (to - from)),
    top = (y) => (y === null || low >= high ? 15 : Math.round((30 * (high - y)) / (high - low)));
  const stroke = ([x, points]) =>
    extent(points.flatMap((point) => [values[point], (highest ?? values)[point]])).map((y) => `${x},${top(y)}`);
  const runs = runsOf(upTo(values.length), (point) => values[point] !== null);
  const picture = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  picture.setAttribute("viewBox", "0 0 250 30");
  picture.setAttribute("preserveAspectRatio", "none");
  // Only numbers go into this markup.
  const line = runs.map((run) => `M${[...grouped(run, left)].flatMap(stroke).join(" ")}`).join(""),
    dots = [...new Set(own.alarms.map(({ point }) => `M${left(point)},${top(values[point])}h0`))].join("");
  picture.innerHTML = `<path d="${line}" stroke="${COLOR.blue}" stroke-width="0.8"/>
    <path d="${dots}" stroke="${COLOR.red}" stroke-width="6"/>`;
  return picture;
}

function card(own, place) {
  const facts = [
    classed(own.alarmCount ? "alarming" : "", "span", counted(own.alarmCount, "alarm")),
    own.incidents.at(-1)?.[1] === null ? classed("alarming", "b", ", one going on") : "",
    ` · highest score ${own.top.toFixed(2)}`,
  ];
  const choose = () => {
    go({ stream: place, alarm: null, range: null });
    reveal(0);
  };
  return element("button", [element("b", nameOf(own)), element("small", facts), sketch(own)], choose);
}

const nameOf = ({ name }) => name.split(" · ").flatMap((part, at) => [at ? " · " : "", bdi(part)]);

function listStreams() {
  const { streams } = data;
  const orders = {
    worst: () => 0,
    top: (a, b) => streams[b].top - streams[a].top,
    name: (a, b) => streams[a].name.localeCompare(streams[b].name, "en", { numeric: true }),
  };
  cards.forEach((card, place) => (card.ariaCurrent = place === view.stream));
  const ranked = upTo(cards.length).sort(orders[view.ranking]);
  refill(
    byId("streams").parentNode,
    byId("streams"),
    ranked.map((place) => cards[place]),
  );
}

// The whole

function show(wanted) {
  view = wanted;
  stream = data.streams[view.stream];
  range = view.range ?? wholeRange(stream);
  byId("ranking").value = view.ranking;
  byId("order").value = view.order;
  byId("name").replaceChildren(...nameOf(stream));
  tell({});
  listStreams();
  listAlarms();
  const isFirst = !plot.data;
  drawPanels();
  if (isFirst) followZoom();
}

// A double click takes plotly back to the range that it first drew, which may have been a zoom.
function followZoom() {
  let isReset = false;
  plot.on("plotly_doubleclick", () => (isReset = true));
  plot.on("plotly_relayout", (change) => {
    if (!Object.keys(change).some((key) => key.startsWith("xaxis"))) return;
    const dragged = plot.layout.xaxis.range.map(unplotted);
    setTimeout(() => {
      go({ range: isReset ? null : dragged });
      isReset = false;
    });
  });
}

const cards = data.streams.length > 1 ? data.streams.map(card) : [];
const forecastBox = Object.assign(element("input", []), { type: "checkbox", autocomplete: "off" });
const go = viewing({ stream: 0, ranking: "worst", order: "time", alarm: null, range: null, forecasts: false }, show);
byId("overview").hidden = !cards.length;
byId("key").append(element("label", [forecastBox, "show forecasts"]));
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
frame.onmousemove = (event) => {
  const picked = stream ? pick(event) : {};
  frame.classList.toggle("near", "alarm" in picked);
  tell(picked);
};
frame.onclick = (event) => {
  const picked = pick(event);
  "alarm" in picked ? chooseAlarm(picked.alarm) : tell(picked);
};
frame.onmouseleave = frame.onblur = () => tell({});
frame.onkeydown = readOn;
let drawnWidth = innerWidth;
addEventListener("resize", () => drawnWidth !== (drawnWidth = innerWidth) && show(view));
