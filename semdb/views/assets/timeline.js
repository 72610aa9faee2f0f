// The anomaly over a whole HTM run.

function drawTimeline(frame) {
  const { steps, starts, anomaly, mean, window } = data.timeline,
    width = (starts[1] ?? steps) - starts[0],
    x = starts.map((step) => step + (width + 1) / 2);
  const bars = width > 1 ? `thinned: the highest of each ${figure(width)} steps` : "each step";
  byId("bars").textContent = bars;
  byId("mean").textContent = `mean of ${figure(window)} steps`;
  // Of the steps that are held, the most anomalous of a stretch, or else the nearest to it.
  const placeIn = (start) => {
    const rank = ({ step, anomaly, starts }) =>
      Math.max(start - step, step - start - width + 1, 0) - (anomaly * !starts) / 2;
    return frames.reduce((best, frame, place) => (rank(frame) < rank(frames[best]) ? place : best), 0);
  };
  draw(
    "timeline",
    [
      {
        x,
        y: anomaly.map((share) => share ?? 0),
        customdata: starts,
        name: width > 1 ? "highest" : "anomaly",
        hovertemplate: anomaly.map((share) => (share === null ? "a sequence begins" : "%{y}")),
        mode: "lines",
        fill: "tozeroy",
        fillcolor: COLOR.peach,
        line: { color: COLOR.peach, width: 0.5, shape: "hvh" },
      },
      {
        x,
        y: mean,
        customdata: starts,
        name: `mean of ${window}`,
        mode: "lines",
        line: { color: COLOR.purple, width: 2 },
      },
    ],
    {
      height: PANEL_HEIGHT,
      margin: { l: 30, r: 8, t: 10, b: 22 },
      hovermode: "x unified",
      uirevision: "kept",
      xaxis: { showgrid: false, zeroline: false },
      yaxis: { range: [-0.03, 1.03], dtick: 0.5, fixedrange: true, gridcolor: COLOR.faint, zeroline: false },
      shapes: [
        {
          type: "line",
          x0: frame.step + 1,
          x1: frame.step + 1,
          yref: "paper",
          y0: 0,
          y1: 1,
          line: { color: COLOR.ink, width: 2 },
        },
      ],
    },
    { onclick: (start) => goTo(placeIn(start), true) },
  );
}
