// The step table of the sequences page.

const FEW_TOKENS = 40; // so few read best in the order of learning, and more by their frequency

function showSteps(found) {
  const all = learned.row.length > FEW_TOKENS ? learned.row : learned.row.toSorted();
  const tokens = found?.filter((token) => learned.rowsOf(token).length) ?? all;
  const missing = found ? found.length - tokens.length : 0;
  byId("missing").textContent = missing
    ? `Too rare to have a row on this page: ${counted(missing, "token")}; --around TOKEN brings one in.`
    : "";
  byId("headings").hidden = !tokens.length;
  list("steps", tokens, "token", 6, (token) => {
    const cells = data.headings.map((_, step) => stepCell(token, step));
    const name = button(learned.label(token), token, () => search(learned.words[token]));
    return element("tr", [element("td", name), ...cells]);
  });
}

// A line for each likely token and for the end, on a bar as long as its share.
function stepCell(token, step) {
  const cell = learned.rowsOf(token)[0] * data.headings.length + step,
    ranks = learned.cellToken.length / learned.going.length,
    total = learned.frequency[token];
  if (step && !learned.going[cell - 1]) return element("td", "");
  // The last line names the one other follower, or sums the others.
  const likely = upTo(learned.followers[cell] > ranks ? ranks - 1 : learned.followers[cell]).map(
    (rank) => cell * ranks + rank,
  );
  const entries = likely.map((place) => [learned.label(learned.cellToken[place]), learned.cellCount[place]]);
  const others = learned.followers[cell] - likely.length,
    rest = entries.reduce((rest, [, count]) => rest - count, learned.going[cell]);
  if (total - learned.going[cell] > NEGLIGIBLE)
    entries.push([step ? element("i", "ended") : learned.label(END), total - learned.going[cell]]);
  const lines = entries
    .sort((a, b) => b[1] - a[1])
    .map(([name, count]) => {
      const line = element("div", [element("small", percent(count / total)), name]);
      line.style.setProperty("--share", `${(100 * count) / total}%`);
      return line;
    });
  return element(
    "td",
    others ? [...lines, element("small", `${percent(rest / total)} in ${counted(others, "other")}`)] : lines,
  );
}
