// Drawing with plotly, on the pages of streams and HTM.

const TICK_LENGTH = 16; // characters

// plotly reads tags and entities in every text that it draws.
const plotText = (text) => isolated(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

// plotly would take a swipe for a drag. Without it the page scrolls, and a tap arrives as a hover and a click.
const keepFromPlotly = (event) => event.stopPropagation();

// Draw or redraw a plot. `onclick` gets the `customdata` of the point that was clicked; other options are plotly's.
function draw(id, traces, layout, { onclick, ...own } = {}) {
  const plot = byId(id);
  plot.style.height = `${layout.height}px`;
  const usual = {
    font: FONT,
    showlegend: false,
    paper_bgcolor: COLOR.card,
    plot_bgcolor: COLOR.card,
    hoverlabel: { bgcolor: COLOR.card, bordercolor: COLOR.grey, font: FONT, align: "left" },
  };
  const config = {
    responsive: true,
    displayModeBar: false,
    showTips: false,
    typesetMath: false,
    doubleClickDelay: 500,
    ...own,
  };
  Plotly.react(plot, traces, { ...usual, ...layout }, config);
  plot.addEventListener("touchstart", keepFromPlotly, { capture: true, passive: true });
  plot.removeAllListeners("plotly_click");
  // Later, since plotly is still busy with the old plot when it tells of a click.
  if (onclick) plot.on("plotly_click", ({ points: [point] }) => setTimeout(onclick, 0, point.customdata));
}
