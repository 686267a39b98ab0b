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
    const line = element("span", "row", keyLabel(card.key), prose("span", "brief", card.value),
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

const FINDING_TITLES = { error: "Errors", warning: "Warnings", skipped: "Not checked" };

// The findings of one level, each under its step. The verdict's badge leads here.
function findingsSection(view, level, goTo) {
  const ofLevel = (holder) => (holder.findings ?? []).filter((finding) => finding.level === level);
  const count = [view, ...view.cards].reduce((sum, holder) => sum + ofLevel(holder).length, 0);
  const steps = stepList(view, indexesWhere(view, (card) => ofLevel(card).length), goTo, (card) => ofLevel(card).map(findingLine));
  const node = section(`${FINDING_TITLES[level]} (${count.toLocaleString("en")})`, ofLevel(view).map(findingLine), steps);
  return node && Object.assign(node, { className: `findings ${level}`, tabIndex: -1 });
}

function overviewPanel(view, goTo) {
  const list = (test, note) => stepList(view, indexesWhere(view, test), goTo, note);
  const was = (field) => (card) => card.was && element("span", "muted", "was ", prose("bdi", "", card.was[field]));
  const premises = view.cards.filter((card) => card.premise).length;
  const unchanged = view.compared && !view.cards.some((card) => card.change);
  return [
    findingsSection(view, "error", goTo),
    element("h2", "", `${plural(view.cards.length, "step")}, ${plural(premises, "premise")}`),
    element("p", "muted time", view.time),
    unchanged && element("p", "", "No differences."),
    section("Proves", stepList(view, view.roots, goTo)),
    section("Checks", (view.checks ?? []).map(findingLine)),
    findingsSection(view, "warning", goTo),
    findingsSection(view, "skipped", goTo),
    section("Changed", list((card) => card.change === "changed", was("value"))),
    section("Status changed", list((card) => card.change === "status" || (card.was && card.was.status !== card.status), was("status"))),
    section("Source changed", list((card) => card.change === "source" || card.hasNewSource, was("basis"))),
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

// A value with its own claim and evidence.
function statement(card) {
  return [
    element("p", "row standing", statusChip(card), element("span", "muted", `confidence ${card.confidence}`), changeChips(card)),
    prose("pre", "whole", card.whole),
    card.claim && card.claim !== card.whole && prose("p", "", card.claim),
    ...evidenceSections(card),
  ];
}

function comparedStatement(title, card) {
  const node = section(`${title}: ${card.ref}`, statement(card), element("p", "muted", card.source));
  node.className = `side ${title.toLowerCase()}`;
  return node;
}

function stepPanel(view, index, goTo, goBack) {
  const card = view.cards[index];
  const facts = card.facts.flatMap(([label, text]) => [element("dt", "", label), prose("dd", "", text)]);
  const findings = LEVELS.flatMap((level) => (card.findings ?? []).filter((finding) => finding.level === level));
  const allClear = view.checks?.length && !findings.length && findingLine({ check: "No findings", level: "ok" });
  return [
    button("back", goBack, "\u2190 Back"),
    prose("h2", "", card.ref),
    section("Findings", findings.map(findingLine)),
    ...(card.was ? [comparedStatement("Now", card), comparedStatement("Was", card.was)] : statement(card)),
    section("Justification", element("dl", "", facts)),
    section("Checks", allClear),
    section("Rests on", stepList(view, card.needs, goTo)),
    section("Used by", stepList(view, indexesWhere(view, (other) => other.needs.includes(index)), goTo)),
  ];
}
