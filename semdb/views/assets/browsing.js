// What the pages of rules and sequences share: a view with a search and a history, and lists that go on.

const searchBox = byId("search");
let view, change, unsearched;

// Each is a step that Back undoes. A search also clears what was chosen within the last one.
const go = (changes) => change({ shown: {}, typed: false, ...changes });
const search = (query, changes) => go({ ...unsearched, query, ...changes });

// Call `show` whenever `view` or the window's width changes. `fresh` is the part of the view that a search resets.
function browse(fresh, show) {
  let typing;
  unsearched = fresh;
  change = viewing({ ...fresh, query: data.around ?? "", shown: {} }, (next) => {
    if (next.query !== view?.query || !next.typed) {
      clearTimeout(typing);
      if (searchBox.value !== next.query) searchBox.value = next.query;
    }
    view = next;
    keepingFocus(show);
  });
  searchBox.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      const query = searchBox.value,
        goesOn = view.typed && query && view.query && (query.startsWith(view.query) || view.query.startsWith(query));
      change({ ...fresh, query, shown: {}, typed: true }, !goesOn);
    }, 120);
  };
}

// A phone's keyboard curls an apostrophe, and may add the selector that asks for an emoji in colour.
const folded = (text) => text.normalize("NFKC").replace(/[‘’]/g, "'").replaceAll("\ufe0f", "").toLowerCase().trim();

// Search lists of texts. Give for each list the places that match, in the strictest way by which any text does.
function matching(query, ...lists) {
  const bare = query.trim().replace(/^\|(.*)>$/s, "$1"),
    loose = folded(bare);
  const ways = [
    (text) => text === query,
    (text) => text === bare,
    (text) => loose && folded(text) === loose,
    (text) => loose && folded(text).includes(loose),
  ];
  for (const matches of ways) {
    const found = lists.map((texts) => upTo(texts.length).filter((place) => texts[place] && matches(texts[place])));
    if (found.some((places) => places.length)) return found;
  }
  return lists.map(() => []);
}

// Drawing replaces the button that was pressed. The focus goes to its like, or else to the part that held it.
function keepingFocus(show) {
  const before = document.activeElement,
    part = before.parentElement?.closest("[id]");
  show();
  if (before.isConnected || !part) return;
  const like = [...part.querySelectorAll("button")].find(({ value }) => value === before.value);
  part.tabIndex = -1;
  (like ?? (part.offsetParent ? part : searchBox)).focus({ preventScroll: !before.dataset.followed });
}

// `key` tells the button from the others of its part. The window follows it to where it is drawn next.
function button(content, key, onclick) {
  const made = Object.assign(element("button", content, onclick), { value: key });
  made.dataset.followed = "yes";
  return made;
}

const partOf = (some, all, noun) => (some < all ? `${figure(some)} of ` : "") + counted(all, noun);

// How many things the part `id` shows, and a button that raises that.
const shown = (id, atFirst) => view.shown[id] ?? atFirst;
const moreButton = (id, next) => element("button", "Show more", (event) => showMore(id, next, event.detail > 0));

// The focus goes to the first thing that is new. The window follows it, unless the pointer was used.
function showMore(id, next, byPointer) {
  const things = () => [...(byId(id)?.querySelectorAll(":scope > :not(svg)") ?? [])],
    old = grouped(things(), (thing) => thing.textContent);
  change({ shown: { ...view.shown, [id]: next } }, false);
  const first = things().find((thing) => !old.get(thing.textContent)?.pop());
  if (!first) return;
  const target = first.querySelector("button") ?? first;
  if (!target.matches("button")) target.tabIndex = -1;
  target.focus({ preventScroll: byPointer });
}

// Fill the part `id` with the first items. The part `id`-more says how many that is, and offers more.
function list(id, items, noun, atFirst, make) {
  const asked = shown(id, atFirst),
    most = items.length <= 1.25 * asked ? items.length : asked; // no button for the last few
  byId(id).replaceChildren(...Array.from(items.slice(0, most), make));
  byId(`${id}-more`).replaceChildren(
    ...(items.length > most ? [partOf(most, items.length, noun), moreButton(id, 4 * most)] : []),
  );
}

// The places of each key below `size`, by a counting sort: a Map of a million entries would be felt.
function indexed(keys, size) {
  const starts = new Int32Array(size + 2),
    places = new Int32Array(keys.length);
  for (let place = 0; place < keys.length; place++) if (keys[place] >= 0) starts[keys[place] + 2]++;
  for (let key = 2; key < starts.length; key++) starts[key] += starts[key - 1];
  for (let place = 0; place < keys.length; place++) if (keys[place] >= 0) places[starts[keys[place] + 1]++] = place;
  return (key) => places.subarray(starts[key], starts[key + 1]);
}

// Fill a part with lines, and over them with boxes that stand at their `x` and `y`.
function paint(id, width, height, lines, boxes) {
  for (const { x, y, box } of boxes) Object.assign(box.style, { left: `${x}px`, top: `${y}px` });
  byId(id).replaceChildren(
    svg("svg", { width, height, "aria-hidden": true }, ...lines),
    ...boxes.map(({ box }) => box),
  );
}
