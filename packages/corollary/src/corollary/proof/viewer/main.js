// The page's state: the view shown, the step selected, and the steps that match the search.

const views = JSON.parse(byId("views").textContent);
const search = byId("search");
const panel = byId("panel");
const graph = new Graph(visit);
let view = null;
let selected = null;
let matches = null;
let trail = []; // the steps that Back returns to

function select(index) {
  selected = index;
  graph.highlight(selected, matches);
  let content;
  if (selected !== null) content = stepPanel(view, selected, goTo, goBack);
  else content = matches ? searchPanel(view, matches, goTo) : overviewPanel(view, goTo);
  panel.replaceChildren(...content.filter(Boolean));
  panel.scrollTop = 0;
  revealMarks(panel);
}

function reveal(index) {
  if (index !== null) graph.reveal(index);
  select(index);
}

// The reader chose a step, or none. The keyboard goes on from the panel.
function visit(index) {
  if (index === null) trail = [];
  else if (index !== selected) trail.push(selected);
  select(index);
  if (index !== null) panel.focus({ preventScroll: true });
}

function goTo(index) {
  graph.reveal(index);
  visit(index);
}

function goBack() {
  reveal(trail.pop() ?? null);
  panel.focus({ preventScroll: true });
}

function showFindings() {
  search.value = "";
  runSearch();
  const findings = panel.querySelector(".findings") ?? panel;
  findings.focus({ preventScroll: true });
  if (findings !== panel) panel.scrollTop = findings.offsetTop - 14;
}

function searchText(card) {
  const findings = (card.findings ?? []).map((finding) => finding.message);
  const texts = [card.ref, card.value, card.whole, card.whole.replaceAll(",", ""), card.claim, card.source];
  return [...texts, card.basis, card.quote, card.formula, ...findings, card.was && searchText(card.was)].join("\n").toLowerCase();
}

// Every word must occur in a step. A step whose key is the whole query comes first.
function findMatches() {
  const query = search.value.trim().toLowerCase();
  if (!query) return null;
  const words = query.split(/\s+/);
  const found = indexesWhere(view, (card) => words.every((word) => (card.text ??= searchText(card)).includes(word)));
  const isExact = (index) => view.cards[index].key.toLowerCase() === query;
  return found.sort((a, b) => isExact(b) - isExact(a));
}

function runSearch() {
  matches = findMatches();
  if (matches?.length) graph.reveal(matches[0]);
  visit(null);
}

function show(next) {
  const key = view?.cards[selected]?.key;
  view = next;
  views.forEach((each) => each.tab.setAttribute("aria-pressed", each === view));
  graph.show(view);
  matches = findMatches();
  trail = [];
  reveal(indexesWhere(view, (card) => card.key === key).at(-1) ?? null);
}

search.addEventListener("input", runSearch);
search.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !matches?.length) return;
  const at = matches.indexOf(selected);
  goTo(matches.at(event.shiftKey ? Math.max(at, 0) - 1 : (at + 1) % matches.length));
  search.focus(); // so that Enter goes on to the next
});
document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape") {
    if (event.target !== search) graph.nodes.get(selected)?.focus();
    search.value = "";
    runSearch();
  }
});

for (const each of views) each.tab = button("", () => show(each), each.name);
if (views.length > 1) byId("tabs").append(...views.map((each) => each.tab));
const { verdict } = views[0];
if (verdict) byId("verdict").append(button(`verdict ${verdict.level}`, showFindings, mark(verdict.level), verdict.text));
show(views[0]);
