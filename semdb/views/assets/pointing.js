// Reading a stream's rows by the pointer and the keys. Many rows share a pixel, and plotly would name any one of them.

const REACH = 14; // pixels from the pointer to an alarm
const frame = byId("frame"),
  tip = byId("tip");
let pointedAt = null;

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
  const nearest = (items, far) => items.reduce((best, item) => (far(item) < far(best) ? item : best), items[0]);
  const isScore = panel === stream.columns.length,
    dots = stream.alarms.filter(({ panels }) => isScore || panels.includes(panel));
  const awayFromDot = ({ point, score }) =>
    isScore ? Math.hypot(aside(point), topOf(score) - clientY) : away(point);
  const dot = nearest(dots, awayFromDot);
  if (dot && awayFromDot(dot) < REACH) return { point: dot.point, alarm: stream.alarms.indexOf(dot), panel };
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

// A row's reading. A row with alarms has their scores in place of its own, or that of the one `alarm` pointed at.
function readingOf(point, alarm) {
  const count = stream.counts[point],
    alarms = stream.alarms.filter((one, place) => (alarm === null ? one.point === point : place === alarm));
  const score = scoreText((stream.score.highest ?? stream.score.values)[point]);
  const lines = [
    [
      element("b", alarms.length ? alarmTime(alarms[0]) : when(stream.x[point])),
      count > 1 ? ` to ${when(lastX(point))}: ${counted(count, "row")}, thinned` : "",
    ],
    ...stream.columns.map((column) => figures(column, point)),
    ...alarms.map((one) => [styled("span", "alarming", reasonOf(one)), `, score ${scoreText(one.score)}`]),
    ...(alarms.length ? [] : [`anomaly score ${count > 1 ? "up to " : ""}${score}`]),
  ];
  return lines.map((line) => element("span", line));
}

// Show a point's reading beside it, within the part of the plot that is in the window. With no point, put it away.
function tell({ point = null, panel = 0, alarm = null }) {
  tip.hidden = byId("cursor").hidden = (pointedAt = point) === null;
  if (point === null) return;
  tip.replaceChildren(...readingOf(point, alarm));
  const boxes = panelBoxes(),
    outer = frame.getBoundingClientRect();
  const left = Math.max(leftOf(stream.x[point], boxes[0]), boxes[0].left) - outer.left;
  const beside = left > outer.width / 2 ? left - tip.offsetWidth - REACH : left + REACH,
    fitted = Math.max(Math.min(beside, outer.width - tip.offsetWidth), 0);
  // With no room beside the point, it keeps off the point's panel if it can.
  const { top, bottom } = boxes[panel],
    wanted = fitted === beside ? top : top > tip.offsetHeight ? top - tip.offsetHeight - REACH / 2 : bottom;
  const lowest = Math.min(outer.bottom, floorOfPlot()) - tip.offsetHeight;
  tip.style.left = `${fitted}px`;
  tip.style.top = `${Math.max(Math.min(wanted, lowest), 0) - outer.top}px`;
  byId("cursor").style.cssText =
    `left: ${left}px; top: ${PANEL_GAP}px; height: ${boxes.at(-1).bottom - boxes[0].top}px`;
}

// Go to the next row in sight, or with no step put the tip away.
function readOn(step) {
  if (!step) return tell({});
  const rows = inSight.filter((point) => stream.counts[point]),
    at = rows.indexOf(pointedAt);
  const first = rows.find((point) => point === stream.alarms[view.alarm]?.point) ?? rows.at(step > 0 ? 0 : -1);
  tell({ point: at < 0 ? first : (rows[at + step] ?? pointedAt) });
}
