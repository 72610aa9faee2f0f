// The page of an HTM run. Its view has a `place` among the frames, and the `column` or `cell` that is chosen.

const { frames } = data,
  slider = byId("slider"),
  columnBox = byId("column");
let view,
  player = null;

function tell(frame, skipped) {
  const { columns, bursting, expects } = frame;
  const outcome = !columns.length
    ? "No column is active."
    : frame.starts
      ? "A sequence begins, so every column bursts."
      : bursting.length
        ? `${bursting.length} of ${columns.length} columns were not predicted, and burst.`
        : "Every column was predicted.";
  const outlook = expects.length
    ? ["It expects ", ...expects.flatMap((name, at) => [at ? " or " : "", ...expectation(name)])]
    : [frame.predictiveCount ? "It expects no known input" : "It expects nothing"];
  const step = `Step ${figure(frame.step + 1)}`;
  slider.ariaValueText = step;
  byId("story").replaceChildren(
    `${step}${skipped ? `, after ${counted(skipped, "step")} left out` : ""}: the input is `,
    named(frame.input),
    `${frame.time && ` at ${frame.time}`}. ${outcome} `,
    ...outlook,
    " next.",
  );
}

function show(wanted) {
  slider.value = wanted.place;
  const last = view ?? {},
    place = slider.valueAsNumber,
    frame = frames[place],
    column = wanted.cell?.column ?? wanted.column ?? frame.columns[0] ?? 0;
  view = { ...wanted, shown: column };
  if (wanted.place !== last.place) {
    tell(frame, frame.step - (frames[place - 1]?.step ?? -1) - 1);
    drawTimeline(frame);
    drawRules(frame, frames[place - 1]);
  }
  if (wanted.place !== last.place || column !== last.shown) {
    drawInput(frame, column);
    drawPooler(frame, column);
  }
  columnBox.value = column;
  drawCells(frame, wanted.cell?.place, (cell) => go({ cell }, false));
}

// A jump is a step for Back. Walking through the run is not, or Back would take hundreds of presses to leave.
function goTo(place, isJump = false) {
  go({ place: Math.min(Math.max(place, 0), frames.length - 1), cell: null }, isJump);
}

function pickColumn(column) {
  go({ column: Number.isInteger(column) && column >= 0 && column < data.columns ? column : null, cell: null }, false);
}

function togglePlay() {
  const atEnd = () => slider.value === slider.max;
  if (!player && atEnd()) goTo(0);
  player = player ? clearInterval(player) : setInterval(() => (atEnd() ? togglePlay() : byId("forward").click()), 600);
  byId("play").textContent = player ? "Pause" : "Play";
}

slider.max = frames.length - 1;
columnBox.max = data.columns - 1;
const go = viewing({ place: 0, column: null, cell: null }, show);
// Browsers limit how often the history may change, so a drag is stored when it ends.
slider.oninput = () => show({ ...view, place: slider.valueAsNumber, cell: null });
slider.onchange = () => goTo(slider.valueAsNumber);
columnBox.onchange = () => pickColumn(columnBox.valueAsNumber);
byId("back").onclick = () => goTo(slider.valueAsNumber - 1);
byId("forward").onclick = () => goTo(slider.valueAsNumber + 1);
byId("play").onclick = togglePlay;
addEventListener("pagehide", () => player && togglePlay());
