// The list of a stream's alarms, and going to one.

const ALARMS_LISTED = 100,
  ROWS_BESIDE_ALARM = 50;

function alarmsInOrder() {
  const scoreOf = (alarm) => stream.alarms[alarm].score;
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

// How far down the window the plot can be seen. On a phone, the list lies over its foot once an alarm is chosen.
function floorOfPlot() {
  const [whole, list] = [frame, byId("list")].map((part) => part.getBoundingClientRect());
  return list.left < whole.right && view.alarm !== null ? innerHeight - list.height : innerHeight;
}

// Scroll as much of the plot into sight as fits, and surely this panel.
function reveal(panel) {
  const whole = frame.getBoundingClientRect(),
    floor = floorOfPlot();
  const { top, bottom } = whole.height + PANEL_GAP < floor ? whole : panelBoxes().at(panel);
  scrollBy(0, Math.min(top - PANEL_GAP, Math.max(bottom - floor, 0)));
}

function walk(step) {
  const order = alarmsInOrder(),
    next = view.alarm === null ? order.at(step > 0 ? 0 : -1) : order[order.indexOf(view.alarm) + step];
  if (next !== undefined) chooseAlarm(next);
}

function alarmEntry(place) {
  const alarm = stream.alarms[place];
  const lines = [
    [element("small", `score ${scoreText(alarm.score)}`), element("b", alarmTime(alarm))],
    [styled("span", "alarming", [...(alarm.isWorse ? ["worse · "] : []), ...reasonOf(alarm)]), lasting(alarm)],
    ...alarm.panels.map((panel) => figures(stream.columns[panel], alarm.point)),
  ];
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
  refill(list, [
    ...more(from, "before these", from - 1),
    ...order.slice(from, to).map(alarmEntry),
    ...more(order.length - to, "after these", to),
  ]);
  byId("caption").textContent =
    at < 0 ? counted(order.length, "alarm") : `Alarm ${figure(at + 1)} of ${figure(order.length)}`;
  byId("unlisted").textContent =
    (order.length < stream.alarmCount ? `These are the strongest of ${counted(stream.alarmCount, "alarm")}. ` : "") +
    (order.length && isPartial() ? "Saved results name only the strongest alarm of a row." : "");
  byId("walk").hidden = list.hidden = !order.length;
  byId("previous").ariaDisabled = at === 0;
  byId("next").ariaDisabled = at === order.length - 1;
}

// Replace a list's entries. The current one keeps the focus, and is scrolled into sight without moving the page.
function refill(list, entries) {
  const hadFocus = list.contains(document.activeElement),
    { scrollTop } = list;
  list.replaceChildren(...entries);
  const current = list.querySelector("[aria-current=true]");
  const { offsetTop = 0, offsetHeight = 0 } = current ?? {};
  list.scrollTop = Math.min(Math.max(scrollTop, offsetTop + offsetHeight - list.clientHeight), offsetTop);
  if (hadFocus) current?.focus({ preventScroll: true });
  // One stop for Tab; the arrow keys move within.
  for (const entry of entries) entry.tabIndex = entry === (current ?? entries[0]) ? 0 : -1;
  onKeys(list, { ArrowUp: -1, ArrowLeft: -1, ArrowDown: 1, ArrowRight: 1 }, (step) =>
    entries[entries.indexOf(document.activeElement) + step]?.focus(),
  );
}
