// The page of a sequence model.

const ROWS_LISTED = 100;
const graph = new Graph(
  data.words,
  data.links.map(([from, to, count, weight]) => ({
    from,
    to,
    count,
    weight,
    kind: "",
    mark: weight === 1 ? "" : String(Number(weight.toFixed(2)) || ""),
    tip: `${cut(data.words[from], 60)} → ${cut(data.words[to], 60)}: ${counted(count, "time")}, ${rounded(100 * weight)}%`,
  })),
);

// A line for each likely token, on a bar as long as its share.
function stepCell([shares, more]) {
  const lines = shares.map(([word, share]) => {
    const line = element("div", [element("small", share.toFixed(2)), cut(word, 40)]);
    line.style.setProperty("--share", `${100 * share}%`);
    return line;
  });
  return element("td", more ? [...lines, element("small", `+${more} more`)] : lines);
}

function show(query) {
  const found = query ? matching(Object.entries(data.words), query) : null,
    lit = new Set(found);
  const places = upTo(data.token.length).filter((node) => lit.has(data.token[node]));
  drawBranches(found ? places : (childrenOf.get(-1) ?? []), lit);
  const rows = query
    ? matching(
        data.rows.map(([word], place) => [place, word]),
        query,
      )
    : upTo(data.rows.length);
  byId("steps").replaceChildren(
    ...rows
      .map((place) => data.rows[place])
      .slice(0, ROWS_LISTED)
      .map(([word, ...cells]) => element("tr", [element("td", word), ...cells.map(stepCell)], () => search(word))),
  );
  byId("missing").textContent =
    rows.length > ROWS_LISTED
      ? `These are ${ROWS_LISTED} of ${rows.length} rows; search for the others.`
      : found?.length && !rows.length
        ? "This token's row was left out of the page."
        : "";
  byId("caption").textContent = graph.show("graph", found, (token) => search(data.words[token]));
  byId("found").textContent = !found
    ? ""
    : found.length
      ? `${counted(found.length, "token")} in ${counted(places.length, "context")}`
      : "Nothing on this page matches.";
}

byId("headings").append(
  element(
    "tr",
    data.headings.map((heading) => element("th", heading)),
  ),
);
const search = searching(show);
byId("restart").onclick = () => search("");
