"use strict";
// What every page shares. Users' text enters a page only through `textContent` or, in a plot, through `plain`.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const COLOR = {
  ink: "#1c2433",
  soft: "#626d80",
  line: "#e0e4ec",
  faint: "#eef0f5",
  grey: "#a9b2c3",
  blue: "#2f66d0",
  orange: "#ee9422",
  green: "#159a6c",
  red: "#d63a4a",
  purple: "#8657cf",
};
const FONT = { family: "system-ui, sans-serif", size: 12, color: COLOR.ink };
const BARE_AXIS = { visible: false, fixedrange: true };

// plotly reads tags and entities in every text that it draws.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
// A right-to-left label must not reorder the text around it. In elements, `<bdi>` does the same.
const isolated = (text) => `\u2068${text}\u2069`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const rounded = (number) => String(Number.isInteger(number) ? number : Number(number.toPrecision(3)));
const upTo = (count) => [...Array(count).keys()];

// In the middle, since labels often share their start.
function cut(text, most) {
  const characters = [...text],
    tail = Math.floor(most / 2);
  if (characters.length <= most) return text;
  return `${characters.slice(0, most - tail - 1).join("")}…${characters.slice(-tail).join("")}`;
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;
const textWidth = (text) => ruler.measureText(text).width;

function element(tag, content, onclick) {
  const made = document.createElement(tag);
  made.append(...[content].flat());
  if (!onclick) return made;
  Object.assign(made, { onclick, className: "choosable", tabIndex: 0 });
  if (tag !== "button") made.onkeydown = (event) => event.key === "Enter" && onclick(event);
  return made;
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

// plotly would take a swipe for a drag. Without it the page scrolls, and a tap arrives as a hover and a click.
const keepFromPlotly = (event) => event.stopPropagation();

// Draw or redraw a plot. `onclick` gets the `customdata` of the point that was clicked.
function draw(id, traces, layout, { onclick, tools = false } = {}) {
  const plot = byId(id);
  plot.style.height = `${layout.height}px`;
  const usual = {
    font: FONT,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", bordercolor: COLOR.grey, font: FONT, align: "left" },
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
  };
  // `react` is quicker, but never gives a text to a point that had none.
  const paint = traces.some(({ mode }) => mode?.includes("text")) ? Plotly.newPlot : Plotly.react;
  paint(
    plot,
    traces,
    { ...usual, ...layout },
    {
      responsive: !layout.width,
      displaylogo: false,
      displayModeBar: tools,
      showTips: false,
      typesetMath: false,
      modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
    },
  );
  plot.addEventListener("touchstart", keepFromPlotly, { capture: true, passive: true });
  plot.removeAllListeners("plotly_click");
  // Later, since plotly is still busy with the old plot when it tells of a click.
  if (onclick) plot.on("plotly_click", ({ points: [point] }) => setTimeout(onclick, 0, point.customdata));
}

// Call `show` with the view now, and after Back and Forward. The result changes the view: as a step that Back
// undoes or, with `isStep` false, in place. In a notebook's frame it leaves the history alone.
function viewing(first, show) {
  // A page that was written again under its name inherits a history of views that it may not have.
  const { checksum } = byId("data").dataset,
    restored = () => (history.state?.checksum === checksum ? history.state : first);
  let view = restored();
  window.onpopstate = () => show((view = restored()));
  setTimeout(() => show(view));
  return (changes, isStep = true) => {
    view = { ...view, ...changes, checksum };
    if (self === top) history[isStep ? "pushState" : "replaceState"](view, "");
    show(view);
  };
}
