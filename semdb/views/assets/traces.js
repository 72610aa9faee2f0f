// The lines, bands and dots of one panel of a stream, as plotly's traces.

const FEW_ROWS = 150; // so few that each gets a dot
const PALE = { range: `${COLOR.orange}38`, thinned: `${COLOR.blue}55`, incident: `${COLOR.red}1f` };
const axisName = (panel) => `y${panel ? panel + 1 : ""}`;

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
  const alarmHeights = isScore ? alarmScores() : values;
  const alarmed = stream.alarms.filter(
    ({ point, panels }) => (alarmHeights[point] ?? null) !== null && (isScore || panels.includes(panel)),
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
      alarmHeights,
      { color: COLOR.red, size: 10, line: { color: COLOR.card, width: 1 } },
    ),
  ];
}
