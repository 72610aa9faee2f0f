// The stream that is shown, as a list of points. Each is a row, a thinned stretch of rows, or a gap in time, as its
// `counts` tell.

let view,
  stream,
  range, // of x, in sight
  inSight; // points

const isDated = () => ["date", "utc"].includes(stream.axis);
const lastX = (point) => (stream.until ?? stream.x)[point];
// Dates go to plotly as text, since it would move numbers into the reader's time zone.
const plotted = (x) => (isDated() ? new Date(Math.round(x * 1000)).toISOString().slice(0, -1) : x);
const unplotted = (x) =>
  isDated() ? Date.parse(`${x.includes(":") ? x : `${x} 00:00`}Z`.replace(" ", "T")) / 1000 : x;
const isSeen = (point) => lastX(point) >= range[0] && stream.x[point] <= range[1];
const showsForecast = (column) => view.forecasts || !column.expected;

// A silence has its alarm at the row that breaks it, but began at the row before.
const onset = ({ point, reason }) =>
  reason === "silent" && point ? lastX(point - (stream.counts[point - 1] ? 1 : 2)) : stream.x[point];

// The row's score may be another column's, so the dot of an alarm stands at its own: that of the row's strongest.
function alarmScores() {
  const scores = [];
  for (const { point, score } of stream.alarms) if (score !== null) scores[point] = Math.max(scores[point] ?? 0, score);
  return scores;
}

// Where an alarm's incident ended, or null if it goes on. Saved results tell only when all columns were calm.
function endOf(alarm) {
  if (!stream.isSaved) return alarm.end;
  const [, to] = stream.incidents.find(([from, to]) => from <= alarm.point && (to === null || alarm.point < to)) ?? [];
  return to === null ? null : stream.x[to]; // undefined in results that have no incidents
}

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
