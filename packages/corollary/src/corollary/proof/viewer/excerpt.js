// A step's evidence: its quote or cell, in its place in the document where that is known.

function excerptTable({ caption, section: group, scale, headers, rows, marks }) {
  const isMarked = (row, column) => marks.some(([r, c]) => r === row && c === column);
  const lines = rows.map((texts, row) => element("tr", "", texts.map((text, column) => {
    const isHeader = headers.includes(row) || column === 0;
    const leadsToMark = marks.some(([r, c]) => (headers.includes(row) ? c === column : r === row));
    const content = isMarked(row, column) ? prose("mark", "", text) : prose("span", "", text);
    return element(isHeader ? "th" : "td", isHeader && leadsToMark ? "leads" : "", content);
  })));
  return [
    caption && prose("p", "muted", caption.replace(/(^| )#+ /g, "$1")),
    element("div", "excerpt-table", element("table", "", lines)),
    group && element("p", "muted", "Under ", prose("bdi", "", group)),
    scale && element("p", "scale", `Stated ${scale}`),
  ];
}

function excerptText({ before, marked, after }) {
  return prose("p", "excerpt", before, element("mark", "", marked), after);
}

function evidenceSections({ quote, excerpt, formula }) {
  return [
    section("Quote", quote && prose("blockquote", "", quote)),
    excerpt && section(excerpt.title, excerpt.rows ? excerptTable(excerpt) : excerptText(excerpt)),
    section("Formula", formula && element("pre", "", formula)),
  ];
}

// A wide table scrolls, and the cited cell must not start out of sight.
function revealMarks(panel) {
  for (const frame of panel.querySelectorAll(".excerpt-table")) {
    const cell = frame.querySelector("mark").closest("td, th");
    frame.scrollLeft = cell.offsetLeft + cell.offsetWidth - frame.clientWidth;
  }
}
