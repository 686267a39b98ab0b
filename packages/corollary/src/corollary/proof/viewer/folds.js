// Which steps are drawn. A large proof starts with its bushy parts folded away, since drawn whole it
// would put each step screens away from its antecedents.

const FOLD_ABOVE = 150; // steps
const BUSHY = 12; // steps at one distance from the roots

class Folds {
  constructor({ cards, roots }) {
    this.cards = cards;
    this.openers = new Map(); // each step's user on a shortest way to a root
    const used = new Set(cards.flatMap((card) => card.needs));
    const levels = [];
    let level = [...new Set([...roots, ...[...cards.keys()].filter((index) => !used.has(index))])];
    for (const index of level) this.openers.set(index, null);
    while (level.length) {
      levels.push(level);
      level = level.flatMap((user) =>
        cards[user].needs.filter((need) => !this.openers.has(need) && this.openers.set(need, user)),
      );
    }
    const bushy = cards.length > FOLD_ABOVE ? levels.findIndex((each, depth) => depth > 1 && each.length > BUSHY) : -1;
    this.foldedAtFirst = bushy < 0 ? [] : levels.slice(bushy).flat();
    this.foldAll(true);
  }

  foldAll(folded) {
    this.hidden = new Set(folded ? this.foldedAtFirst : []);
  }

  shown() {
    return [...this.cards.keys()].filter((index) => !this.hidden.has(index));
  }

  hiddenNeeds(index) {
    return this.cards[index].needs.filter((need) => this.hidden.has(need)).length;
  }

  // Shows a step's antecedents and its way to a root. Says whether that changed anything.
  open(index) {
    const before = this.hidden.size;
    for (let step = index; before && step != null; step = this.openers.get(step)) {
      for (const need of this.cards[step].needs) this.hidden.delete(need);
    }
    return this.hidden.size < before;
  }
}
