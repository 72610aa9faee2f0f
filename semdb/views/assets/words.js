// The memory's rules in words at one step. A rule is plain words and inputs' names in turn.

const LONGEST_RANGE = 90; // characters, since a range may have several fields
const ruleInputs = [...new Set(data.rules.flatMap((pieces) => pieces.filter((_, place) => place % 2)))];
const ruleNames = new Map(
  shortNames(ruleInputs, data.isNamedExactly ? NAME_LENGTH : LONGEST_RANGE).map((name, at) => [ruleInputs[at], name]),
);
byId("words").classList.toggle("ranges", !data.isNamedExactly);

// Rules that were not listed in the frame before are marked as new.
function drawRules(frame, previous) {
  const { shown, count, step, isWhole } = frame.rules,
    old = new Set(previous?.rules.shown);
  const items = shown.map((number) => {
    const pieces = data.rules[number].map((text, place) => (place % 2 ? label(ruleNames.get(text), text) : text));
    return old.has(number) ? element("li", pieces) : element("li", [...pieces, " ", element("mark", "new")]);
  });
  byId("words").replaceChildren(...items);
  const total = `${isWhole ? "" : "at least "}${counted(count, "rule")}`;
  byId("wordCount").textContent =
    (!count
      ? "It has no rule yet, as a step must come a few times before it is predicted."
      : count > shown.length
        ? `These are the ${shown.length} best learned of ${total}.`
        : `It has ${total}.`) + (step < frame.step ? ` They were last read at step ${figure(step + 1)}.` : "");
}
