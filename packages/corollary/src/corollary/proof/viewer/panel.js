// The side panel: an overview, the matches of a search, or one step. `goTo(index)` selects a step.

const LIST_PAGE = 50;

const plural = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function section(title, ...content) {
  const parts = content.flat().filter(Boolean);
  return parts.length ? element("section", "", element("h3", "", title), parts) : null;
}

function indexesWhere(view, test) {
  return [...view.cards.keys()].filter((index) => test(view.cards[index]));
}

// Links to steps, a page at a time.
function stepList(view, indexes, goTo, note = () => null) {
  const links = indexes.slice(0, LIST_PAGE).map((index) => {
    const card = view.cards[index];
    const line = element("span", "row", element("span", "key", card.key), element("span", "brief", card.value),
      card.status !== "IN" && statusChip(card));
    return button("link", () => goTo(index), line, note(card));
  });
  const rest = indexes.slice(LIST_PAGE);
  if (!rest.length) return links;
  const more = button("link more", () => more.replaceWith(...stepList(view, rest, goTo, note)),
    `${rest.length.toLocaleString("en")} more`);
  return [...links, more];
}

function findingLine({ check, level, message }) {
  return element("span", "finding", mark(level), element("span", "", element("b", "", check), message && ` ${message}`));
}

function overviewPanel(view, goTo) {
  const list = (test, note) => stepList(view, indexesWhere(view, test), goTo, note);
  const premises = view.cards.filter((card) => card.premise).length;
  const unchanged = view.compared && !view.cards.some((card) => card.change);
  return [
    element("h2", "", `${plural(view.cards.length, "step")}, ${plural(premises, "premise")}`),
    element("p", "muted time", view.time),
    unchanged && element("p", "", "No differences."),
    section("Proves", stepList(view, view.roots, goTo)),
    section("Checks", (view.checks ?? []).map(findingLine)),
    section("Findings", (view.findings ?? []).map(findingLine), list(needsAttention, (card) => card.findings.map(findingLine))),
    section("Changed", list((card) => card.change === "changed", (card) => card.was && element("span", "muted", `was ${card.was.value}`))),
    section("Status changed", list((card) => card.change === "status", (card) => card.was && element("span", "muted", `was ${card.was.status}`))),
    section("Added", list((card) => card.change === "added")),
    section("Removed", list((card) => card.change === "removed")),
    element("p", "muted hint", "Click a step for its justification. Drag to move; Ctrl and the wheel zoom; / searches."),
  ];
}

function searchPanel(view, matches, goTo) {
  return [
    element("h2", "", matches.length ? `${plural(matches.length, "step")} found` : "No step found"),
    section("Enter goes to the next", stepList(view, matches, goTo)),
  ];
}

function standing(card) {
  return element("p", "row standing", statusChip(card), element("span", "muted", `confidence ${card.confidence}`), changeChip(card));
}

function stepPanel(view, index, goTo) {
  const card = view.cards[index];
  const facts = card.facts.flatMap(([label, text]) => [element("dt", "", label), element("dd", "", text)]);
  const allClear = view.checks?.length && findingLine({ check: "No findings", level: "ok" });
  return [
    button("back", () => goTo(null), "\u2190 Back"),
    element("h2", "", card.ref),
    standing(card),
    element("pre", "whole", card.whole),
    card.claim && element("p", "", card.claim),
    card.was && section(`Before: ${card.was.ref}`, standing(card.was), element("pre", "whole", card.was.whole),
      element("p", "muted", card.was.source)),
    section("Quote", card.quote && element("blockquote", "", card.quote)),
    section("Formula", card.formula && element("pre", "", card.formula)),
    section("Justification", element("dl", "", facts)),
    section("Checks", card.findings?.length ? card.findings.map(findingLine) : allClear),
    section("Rests on", stepList(view, card.needs, goTo)),
    section("Used by", stepList(view, indexesWhere(view, (other) => other.needs.includes(index)), goTo)),
  ];
}
