// A stream's times, values and alarms in words.

const AXIS_TITLES = { utc: "time (UTC)", date: "", number: "time", row: "row" };
const NUMBERS = new Intl.NumberFormat("en", { maximumSignificantDigits: 15 });
const spelled = (number) =>
  number && Math.abs(Math.log10(Math.abs(number))) > 15 ? `${number}` : NUMBERS.format(number);

const scoreText = (score) => score?.toFixed(2) ?? "missing";
// Saved results have one alarm a row, with the row's score, and do not say which column's incident has ended.
const isPartial = () => stream.isSaved && stream.columns.length > 1;

function when(x) {
  if (!isDated()) return `${AXIS_TITLES[stream.axis]} ${x}`;
  return plotted(x).replace("T", " ").replace(".000", "") + (stream.axis === "utc" ? " UTC" : "");
}

function timeSpan(length) {
  if (isDated()) return duration(length);
  return counted(Number(rounded(length)), stream.axis === "row" ? "row" : "time unit");
}

// A dated alarm is told in the zone of the axis. Where rows are drawn by number, it has the file's own time too.
const alarmTime = ({ point, time }) =>
  when(stream.x[point]) + (stream.axis === "row" && isNaN(time) ? ` (${time})` : "");

function lasting(alarm) {
  const { point, reason } = alarm;
  if (alarm.isUnbroken) return ", still going on";
  if (reason === "silent")
    return point && stream.axis !== "row" ? ` for ${timeSpan(stream.x[point] - onset(alarm))}` : "";
  const end = endOf(alarm);
  if (end === undefined) return "";
  const [going, over] = isPartial() ? ["not all calm yet", "all calm"] : ["still going on", "over"];
  return end === null ? `, ${going}` : `, ${over} after ${timeSpan(end - stream.x[point])}, at ${when(end)}`;
}

// A column's value at a point, and what was expected of it.
function figures(column, point) {
  const shown = (part) => {
    const value = column[part]?.[point] ?? null;
    return value === null ? null : column.labels ? label(cut(column.labels[value], 200)) : spelled(value);
  };
  const [value, highest, forecast, expected, low, high] = "values highest forecast expected low high"
    .split(" ")
    .map(shown);
  const name = stream.columns.length > 1 ? [label(column.short, column.name), ": "] : [];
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
  const names = alarm.panels.map((panel) => label(stream.columns[panel].short, stream.columns[panel].name));
  if (names.length === 2) return [names[0], " and ", names[1], " disagree"];
  const at = alarm.reason.lastIndexOf(": ");
  return at < 0 ? [alarm.reason] : [names[0] ?? label(cut(alarm.reason.slice(0, at))), alarm.reason.slice(at)];
}
