// The drawing: cards on a sheet that scrolls, zooms and can be dragged.

const ZOOM = { least: 0.05, readable: 0.62, comfortable: 0.85, most: 2, step: 1.3 };

function confidenceBar(confidence) {
  const level = confidence >= 0.8 ? "ok" : confidence >= 0.5 ? "warning" : "error";
  const bar = element("span", `bar ${level}`);
  bar.style.setProperty("--filled", `${confidence * 100}%`);
  return bar;
}

function cardElement(card, isRoot, hiddenNeeds) {
  const classes = ["card", card.status === "IN" ? "" : "out", card.premise && "premise", isRoot && "root",
    card.change === "source" ? "resourced" : card.change];
  const was = card.was && card.change === "changed" && prose("s", "", card.was.value);
  const chips = changeChips(card).filter(Boolean);
  const node = element(
    "button",
    classes.filter(Boolean).join(" "),
    element("span", "row",
      keyLabel(card.key),
      needsAttention(card) && mark(worstLevel(card.findings)),
      hiddenNeeds && element("span", "chip folded", `+${hiddenNeeds}`),
      statusChip(card)),
    element("span", "value", was, element("span", "row", was && element("span", "arrow", "\u2192"), prose("span", "", card.value))),
    chips.length && element("span", "row", chips),
    element("span", "row",
      element("span", `source from-${card.sourceKind}`, card.source),
      confidenceBar(Number(card.confidence)),
      element("span", "confidence", card.confidence)),
  );
  node.title = spelledOut(card.claim || card.key);
  node.dataset.ref = card.ref;
  return node;
}

// An element each: browsers take far longer over one path that crosses itself thousands of times.
function drawEdges(group, edges) {
  group.replaceChildren();
  for (const edge of edges) {
    group.appendChild(document.createElementNS(group.namespaceURI, "path")).setAttribute("d", edge.path);
  }
}

class Graph {
  constructor(onSelect) {
    this.viewport = byId("viewport");
    this.onSelect = onSelect;
    this.scale = 1;
    byId("fold").onclick = () => this.toggleFolds();
    byId("zoom-in").onclick = () => this.zoom(this.scale * ZOOM.step);
    byId("zoom-out").onclick = () => this.zoom(this.scale / ZOOM.step);
    byId("zoom-fit").onclick = () => this.zoom(this.fittingScale());
    this.viewport.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    this.viewport.addEventListener("pointerdown", (event) => this.startDrag(event));
  }

  room() {
    return { width: this.viewport.clientWidth, height: this.viewport.clientHeight };
  }

  show(view) {
    this.view = view;
    this.layout = null;
    Object.assign(CARD, view.cards.some((card) => card.was) ? ROOMY_CARD : PLAIN_CARD);
    byId("sheet").style.setProperty("--card-width", `${CARD.width}px`);
    byId("sheet").style.setProperty("--card-height", `${CARD.height}px`);
    this.folds = new Folds(view);
    byId("fold").hidden = !this.folds.hidden.size;
    this.draw();
    // A drawing that would be too small to read whole starts at its root instead.
    this.zoom(this.fittingScale() >= ZOOM.readable ? this.fittingScale() : ZOOM.comfortable);
    if (view.roots.length) this.centreOn(view.roots[0]);
  }

  draw() {
    const { cards, roots } = this.view;
    const shown = this.folds.shown();
    this.layout = layOut(cards, roots, shown, this.room(), this.layout?.way);
    const isRoot = new Set(roots);
    this.nodes = new Map();
    for (const index of shown) {
      const node = cardElement(cards[index], isRoot.has(index), this.folds.hiddenNeeds(index));
      const [x, y] = this.layout.centres.get(index);
      node.style.left = `${x - CARD.width / 2}px`;
      node.style.top = `${y - CARD.height / 2}px`;
      node.onclick = () => this.pick(index);
      this.nodes.set(index, node);
    }
    byId("cards").replaceChildren(element("div", "", [...this.nodes.values()]));
    drawEdges(byId("edges"), this.layout.edges);
    byId("sheet").style.width = `${this.layout.width}px`;
    byId("sheet").style.height = `${this.layout.height}px`;
    byId("fold").textContent = this.folds.hidden.size ? "Show all" : "Fold";
    this.zoom(this.scale);
  }

  pick(index) {
    if (this.folds.hiddenNeeds(index)) this.reveal(index);
    this.onSelect(index);
  }

  toggleFolds() {
    this.folds.foldAll(!this.folds.hidden.size);
    this.draw();
    if (this.view.roots.length) this.centreOn(this.view.roots[0]);
    this.onSelect(null);
  }

  fittingScale() {
    const { width, height } = this.room();
    return Math.min(1, (width - 1) / this.layout.width, (height - 1) / this.layout.height);
  }

  // Zooms about a point of the window, by default the middle of the drawing's room.
  zoom(scale, at) {
    const frame = this.viewport.getBoundingClientRect();
    const [x, y] = at ?? [frame.x + frame.width / 2, frame.y + frame.height / 2];
    const extent = byId("extent");
    const before = extent.getBoundingClientRect();
    const factor = Math.min(ZOOM.most, Math.max(ZOOM.least, scale)) / this.scale;
    this.scale *= factor;
    byId("sheet").style.transform = `scale(${this.scale})`;
    extent.style.width = `${this.layout.width * this.scale}px`;
    extent.style.height = `${this.layout.height * this.scale}px`;
    const after = extent.getBoundingClientRect();
    this.viewport.scrollBy(after.x + (x - before.x) * factor - x, after.y + (y - before.y) * factor - y);
  }

  centreOn(index) {
    const [x, y] = this.layout.centres.get(index);
    const { width, height } = this.room();
    this.viewport.scrollTo(x * this.scale - width / 2, y * this.scale - height / 2);
  }

  reveal(index) {
    if (this.folds.open(index)) this.draw();
    if (this.scale < ZOOM.readable) this.zoom(ZOOM.comfortable);
    this.centreOn(index);
  }

  // Marks the selected card with its edges, or else fades the cards that a search did not match.
  highlight(selected, matches) {
    const matching = selected === null && matches && new Set(matches);
    this.nodes.forEach((node, index) => {
      node.classList.toggle("selected", index === selected);
      node.classList.toggle("faded", Boolean(matching) && !matching.has(index));
    });
    const lit = this.layout.edges.filter((edge) => edge.from === selected || edge.to === selected);
    drawEdges(byId("lit-edges"), lit);
  }

  onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoom(this.scale * Math.exp(-event.deltaY / 400), [event.clientX, event.clientY]);
  }

  startDrag(down) {
    const onScrollbar = down.target === this.viewport && (down.offsetX >= this.room().width || down.offsetY >= this.room().height);
    if (down.pointerType !== "mouse" || down.button !== 0 || onScrollbar || down.target.closest(".card")) return;
    const { viewport } = this;
    const { scrollLeft, scrollTop } = viewport;
    viewport.setPointerCapture(down.pointerId);
    viewport.onpointermove = (move) =>
      viewport.scrollTo(scrollLeft + down.clientX - move.clientX, scrollTop + down.clientY - move.clientY);
    viewport.onpointerup = (up) => {
      viewport.onpointermove = viewport.onpointerup = null;
      if (Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) < 4) this.onSelect(null);
    };
  }
}
