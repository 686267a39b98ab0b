const byId = (id) => document.getElementById(id);

const OVERRIDES = /[\u202a-\u202e\u2066-\u2069]/g;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const QUOTED = /((?<![\p{L}\p{N}])(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"))/u;

// A character that overrides the reading order could make 91 look like 19, so it is spelled out.
const spelledOut = (text) => text.replace(OVERRIDES, (found) => `\\u${found.charCodeAt(0).toString(16)}`);

// Each quoted string is set apart, or two right-to-left ones would swap places with what lies between them.
function textNodes(text) {
  const plain = spelledOut(text);
  if (!RIGHT_TO_LEFT.test(plain)) return [plain];
  return plain.split(QUOTED).map((part, index) =>
    index % 2 ? Object.assign(document.createElement("bdi"), { textContent: part }) : part);
}

// The one way to make an element. Strings become text nodes, so a value is never read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children.flat()) {
    if (child) node.append(...(typeof child === "string" ? textNodes(child) : [child]));
  }
  return node;
}

// An element for users' text, which runs in the direction of its own script.
const prose = (...parts) => Object.assign(element(...parts), { dir: "auto" });

const KEY_TAIL = 12; // characters

// A key that is too long loses its middle, since keys of one family differ at their end.
function keyLabel(key) {
  const letters = [...key];
  const cut = letters.length > 2 * KEY_TAIL ? -KEY_TAIL : letters.length;
  const [head, tail] = [letters.slice(0, cut).join(""), letters.slice(cut).join("")];
  const node = prose("span", "key", element("span", "head", head), tail && element("span", "tail", tail));
  node.title = spelledOut(key);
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

// What a comparison found, other than a new value, which the card shows by itself.
function changeChips({ change, was, status, hasNewSource }) {
  return [
    (change === "added" || change === "removed") && element("span", `chip ${change}`, change),
    hasNewSource && element("span", "chip resourced", "new source"),
    was && was.status !== status && element("span", "chip status", `was ${was.status}`),
  ];
}

const statusChip = (card) => element("span", card.status === "IN" ? "chip ok" : "chip error", card.status);
