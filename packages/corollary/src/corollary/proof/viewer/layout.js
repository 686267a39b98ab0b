// A layered drawing: each step one layer beyond the furthest step that uses it, then few crossings,
// then straight edges. No function here recurses, so any depth works.

const PLAIN_CARD = { width: 200, height: 74 };
const ROOMY_CARD = { width: 240, height: 108 }; // for an old value above the new, and what else changed
const CARD = { ...PLAIN_CARD }; // the size in the view that is shown
const PADDING = 28;
const LANE = 12; // the room taken by an edge that passes through a layer
const MAX_WAYPOINTS = 20000; // beyond this, long edges run straight behind the cards
const SWEEPS = 6;

// Depth first from the roots, conclusions before antecedents except along a loop.
function topDownOrder(needs, roots) {
  const seen = new Set();
  const finished = [];
  for (const start of [...roots, ...needs.keys()]) {
    if (seen.has(start)) continue;
    seen.add(start);
    const stack = [{ index: start, next: 0 }];
    while (stack.length) {
      const top = stack.at(-1);
      const need = needs[top.index][top.next++];
      if (need === undefined) finished.push(stack.pop().index);
      else if (!seen.has(need)) {
        seen.add(need);
        stack.push({ index: need, next: 0 });
      }
    }
  }
  return finished.reverse();
}

function buildLayers(needs, roots) {
  const slot = (layer, isCard) => ({ layer, isCard, above: [], below: [], offset: 0 });
  const slots = needs.map(() => slot(0, true));
  const order = topDownOrder(needs, roots);
  const placed = new Set();
  for (const index of order) {
    placed.add(index);
    for (const need of needs[index]) {
      if (!placed.has(need)) slots[need].layer = Math.max(slots[need].layer, slots[index].layer + 1);
    }
  }

  const layers = [];
  const add = (each) => (layers[each.layer] ??= []).push(each);
  const join = (upper, lower) => {
    upper.below.push(lower);
    lower.above.push(upper);
  };
  const lanes = new Map(); // the long edges that leave one step share a lane
  let waypoints = 0;
  const edges = [];
  for (const index of order.reverse()) {
    add(slots[index]);
    for (const need of needs[index]) {
      const span = slots[need].layer - slots[index].layer;
      const route = [slots[need]];
      if (span > 0 && waypoints + span <= MAX_WAYPOINTS) {
        waypoints += span - 1;
        for (let layer = slots[need].layer - 1; layer > slots[index].layer; layer--) {
          const name = `${need}/${layer}`;
          if (!lanes.has(name)) {
            lanes.set(name, slot(layer, false));
            add(lanes.get(name));
            join(lanes.get(name), route.at(-1));
          }
          route.push(lanes.get(name));
        }
      }
      if (span > 0) join(slots[index], route.at(-1));
      edges.push({ from: need, to: index, route: [...route, slots[index]] });
    }
  }
  return { slots, layers, edges };
}

function meanOffset(neighbours, fallback) {
  return neighbours.length ? neighbours.reduce((sum, each) => sum + each.offset, 0) / neighbours.length : fallback;
}

// Put each slot as near to its `wanted` offset as order and spacing allow (pool adjacent violators).
function spread(layer, cardSpan) {
  const pools = [];
  let packed = 0;
  for (const slot of layer) {
    const size = slot.isCard ? cardSpan : LANE;
    slot.offset = packed + size / 2;
    packed += size;
    const pool = { sum: slot.wanted - slot.offset, count: 1 };
    while (pools.length && pools.at(-1).sum / pools.at(-1).count > pool.sum / pool.count) {
      const last = pools.pop();
      pool.sum += last.sum;
      pool.count += last.count;
    }
    pools.push(pool);
  }
  let next = 0;
  for (const { sum, count } of pools) for (let n = 0; n < count; n++) layer[next++].offset += sum / count;
}

function arrange(layers, cardSpan) {
  const inwards = [...layers].reverse();
  for (const layer of layers) for (const slot of layer) slot.offset = 0;
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const outwards = sweep % 2 === 0;
    for (const layer of outwards ? layers : inwards) {
      for (const slot of layer) slot.wanted = meanOffset(outwards ? slot.above : slot.below, slot.offset);
      if (sweep < SWEEPS - 2) layer.sort((a, b) => a.wanted - b.wanted);
      spread(layer, cardSpan);
    }
  }
}

// Evidence flows from left to right, or upwards where that suits the room better, as in a long chain.
function directionFor(layers, room) {
  const breadth = layers.reduce((most, layer) => Math.max(most, layer.filter((s) => s.isCard).length), 1);
  const sideways = { upwards: false, depth: CARD.width, gap: 52, span: CARD.height + 14 };
  const upwards = { upwards: true, depth: CARD.height, gap: 44, span: CARD.width + 16 };
  const fit = (way, along, across) =>
    Math.min(0.9, along / (layers.length * (way.depth + way.gap)), across / (breadth * way.span));
  return fit(upwards, room.height, room.width) > fit(sideways, room.width, room.height) ? upwards : sideways;
}

// Lays out the cards at the indexes `shown`: the drawing's size, each card's centre, each edge's SVG path.
// Passing the `way` of a former layout keeps the drawing from turning as it unfolds.
function layOut(cards, roots, shown, room, formerWay) {
  const place = new Map(shown.map((index, position) => [index, position]));
  const placesOf = (indexes) => indexes.filter((index) => place.has(index)).map((index) => place.get(index));
  const { slots, layers, edges } = buildLayers(shown.map((index) => placesOf(cards[index].needs)), placesOf(roots));
  const way = formerWay ?? directionFor(layers, room);
  arrange(layers, way.span);
  const first = layers.reduce((least, layer) => Math.min(least, layer[0].offset), Infinity);
  const last = layers.reduce((most, layer) => Math.max(most, layer.at(-1).offset), first);
  const across = layers.length ? last - first + way.span + 2 * PADDING : 0;
  const along = layers.length * (way.depth + way.gap) - way.gap + 2 * PADDING;

  // A point of a slot, `shift` nearer to the roots than its centre.
  const point = (slot, shift) => {
    const a = Math.round(PADDING + way.depth / 2 + slot.layer * (way.depth + way.gap) - shift);
    const b = Math.round(PADDING + way.span / 2 + slot.offset - first);
    return way.upwards ? [b, a] : [along - a, b];
  };
  const half = way.depth / 2;
  const bend = half + way.gap / 2;
  const pathOf = (route) =>
    route.slice(1).map((to, n) => {
      const from = route[n];
      return `M${point(from, 0)}L${point(from, half)}C${point(from, bend)} ${point(to, -bend)} ${point(to, -half)}L${point(to, 0)}`;
    });
  return {
    way,
    width: way.upwards ? across : along,
    height: way.upwards ? along : across,
    centres: new Map(slots.map((slot, position) => [shown[position], point(slot, 0)])),
    edges: edges.map(({ from, to, route }) => ({ from: shown[from], to: shown[to], path: pathOf(route).join("") })),
  };
}
