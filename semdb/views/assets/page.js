"use strict";
// What every page shares. Users' text enters a page only as a text node or, in a plot, through `plotText`.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const COLOR = Object.fromEntries(
  "ink soft faint grey paper card sky blue orange green red purple mint peach"
    .split(" ")
    .map((name) => [name, getComputedStyle(document.body).getPropertyValue(`--${name}`).trim()]),
);
const FONT = { family: "system-ui, sans-serif", size: 12, color: COLOR.ink };
const SECONDS = { day: 86400, hour: 3600, minute: 60, second: 1 };

const figure = (number) => number.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const rounded = (number) => String(Number.isInteger(number) ? number : Number(number.toPrecision(3)));
const upTo = (count) => [...Array(count).keys()];

// "1.5 hours", or as "narrow" "1.5h".
function duration(seconds, unitDisplay = "long") {
  const [unit, size] = Object.entries(SECONDS).find(([, size]) => seconds >= size) ?? ["second", 1];
  const digits = seconds < 10 * size ? { maximumSignificantDigits: 2 } : { maximumFractionDigits: 0 };
  return (seconds / size).toLocaleString("en", { style: "unit", unit, unitDisplay, ...digits });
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

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `${FONT.size}px ${FONT.family}`;
const textWidth = (text) => ruler.measureText(text).width;

function element(tag, content, onclick = null) {
  const made = document.createElement(tag);
  made.append(...[content].flat());
  return Object.assign(made, { onclick });
}

const styled = (tag, className, content = []) => Object.assign(element(tag, content), { className });

function svg(tag, attributes, ...content) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...content);
  return made;
}

// Call `move` with the step of each of these keys. With Alt or Command they are the browser's Back and Forward.
function onKeys(part, steps, move) {
  part.onkeydown = (event) => {
    if (!(event.key in steps) || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(steps[event.key]);
  };
}

// Call `show` with the view now, after Back and Forward, and at a new width. The result changes the view: as a step
// that Back undoes or, with `isStep` false, in place. In a notebook's frame it leaves the history alone.
function viewing(first, show) {
  // A page that was written again under its name inherits a history of views that it may not have.
  const { checksum } = byId("data").dataset,
    restored = () => (history.state?.checksum === checksum ? history.state : first);
  let view = restored(),
    width = innerWidth;
  window.onpopstate = () => show((view = restored()));
  // A phone's keyboard and address bar change only the height.
  window.onresize = () => width !== (width = innerWidth) && show(view);
  setTimeout(() => show(view));
  return (changes, isStep = true) => {
    view = { ...view, ...changes, checksum };
    if (self === top) history[isStep ? "pushState" : "replaceState"](view, "");
    show(view);
  };
}
