const byId = (id) => document.getElementById(id);

// The one way to make an element. Strings become text nodes, so a value is never read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

function button(className, onClick, ...children) {
  const node = element("button", className, ...children);
  node.addEventListener("click", onClick);
  return node;
}

const LEVELS = ["error", "warning", "skipped", "ok"];
const MARKS = { error: "\u2715", warning: "!", skipped: "\u2013", ok: "\u2713" };

function mark(level) {
  const node = element("span", `mark ${level}`, MARKS[level]);
  node.title = level;
  return node;
}

function worstLevel(findings) {
  return LEVELS.find((level) => findings.some((finding) => finding.level === level)) ?? "ok";
}

// A finding that only says that something could not be checked is no reason to look at a step.
const needsAttention = (card) => (card.findings ?? []).some((finding) => finding.level !== "skipped");

function changeChip({ change, was }) {
  const text = change === "status" && was ? `was ${was.status}` : change;
  return change && element("span", `chip ${change}`, text);
}

const statusChip = (card) => element("span", card.status === "IN" ? "chip ok" : "chip error", card.status);
