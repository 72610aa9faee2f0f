// A card for each of several streams.

const streamNames = shortNames(
  data.streams.map(({ name }) => name),
  48,
);
const nameOf = (place) =>
  streamNames[place].split(" · ").flatMap((part, at) => [at ? " · " : "", label(part, data.streams[place].name)]);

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
  const line = runs.map((run) => `M${[...grouped(run, left)].flatMap(stroke).join(" ")}`).join(""),
    dots = [...new Set(own.alarms.map(({ point }) => `M${left(point)},${top(values[point])}h0`))].join("");
  return svg(
    "svg",
    { viewBox: "0 0 250 30", preserveAspectRatio: "none" },
    svg("path", { d: line, stroke: COLOR.blue, "stroke-width": 0.8 }),
    svg("path", { d: dots, stroke: COLOR.red, "stroke-width": 6 }),
  );
}

function card(own, place) {
  const facts = [
    styled("span", own.alarmCount ? "alarming" : "", counted(own.alarmCount, "alarm")),
    own.incidents.at(-1)?.[1] === null ? styled("b", "alarming", ", one going on") : "",
    ` · highest score ${own.top.toFixed(2)}`,
  ];
  const choose = () => {
    go({ stream: place, alarm: null, range: null });
    reveal(0);
  };
  return element("button", [element("b", nameOf(place)), element("small", facts), sketch(own)], choose);
}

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
    byId("streams"),
    ranked.map((place) => cards[place]),
  );
}
