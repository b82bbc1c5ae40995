// The tree, and which of its nodes are shown. Nothing here touches the page, and nothing recurses.
//
// As in a figure, a shown cluster with nothing shown inside is a wedge, and the items of an open
// cluster that lie in none of its shown children are its remainder.
//
// A *part* is what a reader can select: `{ node }`, a remainder with its `isRemainder`,
// `start` and `count`, or the items in no group, `{ node: root, isUngrouped }`.

const EXPANDS_WHOLE = 60; // items
const EXPANDS_AT_ONCE = 16; // clusters
const FEW_ITEMS = 40; // are all shown at first, even in groups

/** The object that `page.py` packed: JSON with typed arrays inside, gzipped, in Base64. */
async function unpack(text) {
  const decode = (base64) => {
    const letters = atob(base64);
    const bytes = new Uint8Array(letters.length);
    for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
    return bytes;
  };
  const types = { f: Float64Array, i: Int32Array, b: Uint8Array };
  const stream = new Blob([decode(text)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return JSON.parse(await new Response(stream).text(), (_, value) =>
    typeof value?.base64 === "string" ? new types[value.type](decode(value.base64).buffer) : value,
  );
}

class Model {
  constructor(packed) {
    Object.assign(this, packed);
    const count = this.parent.length;
    this.root = count - 1;
    this.size = new Int32Array(count).fill(1, 0, this.nItems);
    this.span = new Int32Array(count).fill(1); // nodes in the subtree
    for (let node = 0; node < this.root; node++) {
      this.size[this.parent[node]] += this.size[node];
      this.span[this.parent[node]] += this.span[node];
    }
    this.position = new Int32Array(count);
    this.start = new Int32Array(count); // the items before each node
    let rank = 0;
    this.preorder.forEach((node, at) => {
      [this.position[node], this.start[node]] = [at, rank];
      if (this.isItem(node)) rank++;
    });
    this.order = this.preorder.filter((node) => this.isItem(node));
    this.firstColor = this.color;
    this.reset();
  }

  isItem(node) {
    return node < this.nItems;
  }

  label(item) {
    return this.labels ? this.labels[item] : String(item);
  }

  /** One of a node's results, or `undefined` if it has none of that name. */
  value(name, node) {
    const column = this.columns.find((column) => column.name === name);
    const value = column?.values[node - column.first];
    if (value === undefined) return undefined;
    if (column.kind === "item") return value < 0 ? "" : this.label(value);
    return column.kind === "flag" ? Boolean(value) : value;
  }

  /** The present level, if the tree has any. */
  get level() {
    return this.levels[this.levelIndex];
  }

  /** Step to a level, and show its groups. */
  setLevel(index) {
    this.levelIndex = index;
    this.top = this.root;
    this.color = this.level?.color ?? this.firstColor;
    this.groupOf = new Int32Array(this.parent.length).fill(-1);
    this.level?.nodes.forEach((node, group) => {
      for (const under of this.subtree(node)) this.groupOf[under] = group;
      for (const item of this.attachedTo(node)) this.groupOf[item] = group;
    });
    this.shown = this.shownAtFirst.slice();
    if (!this.showsGroups || this.nItems <= FEW_ITEMS) return;
    this.shown.fill(0)[this.root] = 1;
    for (let node of this.level.nodes) {
      for (; !this.shown[node]; node = this.parent[node]) this.shown[node] = 1;
    }
    this.showLoneItems();
  }

  isGroup(node) {
    return this.level?.nodes[this.groupOf[node]] === node;
  }

  /** The items that a cut gave to a group from outside its node. */
  attachedTo(node) {
    return (this.isGroup(node) && this.level.attached[this.groupOf[node]]) || [];
  }

  /** What the tables call the group that holds a node; −1 for none. */
  groupName(node) {
    return this.level.names?.[this.groupOf[node]] ?? this.groupOf[node];
  }

  /** The word for how sure a cluster or a group is, if the tree says. */
  howSure(node) {
    if (this.isGroup(node)) return this.level.sureness?.[this.groupOf[node]];
    return this.sureness?.ofClusters[node - this.nItems];
  }

  /** A node and all that lie under it, in the order of the picture. */
  subtree(node) {
    return this.preorder.subarray(this.position[node], this.position[node] + this.span[node]);
  }

  members(node) {
    return this.order.subarray(this.start[node], this.start[node] + this.size[node]);
  }

  holds(node, other) {
    const offset = this.position[other] - this.position[node];
    return offset >= 0 && offset < this.span[node];
  }

  isOpen(node) {
    return this.subtree(node).some((under) => under !== node && this.shown[under]);
  }

  /** The nodes under `node` that are not shown, and lie in no shown cluster under it. */
  hiddenIn(node) {
    const [nodes, hidden] = [this.subtree(node), []];
    for (let at = 1; at < nodes.length; at += this.shown[nodes[at]] ? this.span[nodes[at]] : 1) {
      if (!this.shown[nodes[at]]) hidden.push(nodes[at]);
    }
    return hidden;
  }

  reset() {
    this.setLevel(this.firstLevel);
  }

  collapse(node) {
    for (const under of this.subtree(node).subarray(1)) this.shown[under] = 0;
  }

  expandAll(node) {
    for (const under of this.subtree(node)) this.shown[under] = 1;
  }

  /** Show the items that hang from a shown node itself and are alone in a remainder. */
  showLoneItems() {
    for (const mark of this.layOut().rows) {
      const [item] = mark.isRemainder && mark.count === 1 ? this.itemsOf(mark) : [];
      if (this.parent[item] === mark.node) this.shown[item] = 1;
    }
  }

  /** Open a wedge or a remainder: all of a small one, and the main clusters of a large one. */
  expand(node) {
    const hidden = this.hiddenIn(node);
    const clusters = new Set(hidden.filter((under) => !this.isItem(under)));
    if (clusters.size === 0 || hidden.length - clusters.size <= EXPANDS_WHOLE) {
      for (const under of hidden) this.shown[under] = 1;
    } else {
      const main = this.byPriority.filter((cluster) => clusters.has(cluster));
      for (const cluster of main.subarray(0, EXPANDS_AT_ONCE)) this.show(cluster);
    }
  }

  /** Show a node with its parent, and with its sibling if it has just one. */
  show(node) {
    const parent = this.parent[node];
    this.shown[node] = this.shown[parent] = 1;
    const first = this.preorder[this.position[parent] + 1];
    const second = this.preorder[this.position[parent] + 1 + this.span[first]];
    if (this.size[first] + this.size[second] === this.size[parent]) {
      this.shown[first] = this.shown[second] = 1;
    }
  }

  /** Bring a node into the picture. A hidden one comes with the small cluster around it. */
  reveal(node) {
    if (!this.holds(this.top, node)) this.top = this.root;
    if (this.shown[node]) return;
    let around = node;
    while (!this.shown[around] && this.size[this.parent[around]] <= EXPANDS_WHOLE) {
      around = this.parent[around];
    }
    this.show(around);
    if (this.size[around] <= EXPANDS_WHOLE) this.expandAll(around);
  }

  /**
   * The picture as marks in preorder, of which those without children are its rows. A mark covers
   * rows `first` to `last`, and stands at `row`. If the order is fixed, each run of a cluster's
   * loose items is a remainder; if not, they all make one, after its other children.
   */
  layOut() {
    const [marks, rows, path] = [[], [], []];
    const add = (node, count, isRemainder, start) => {
      const mark = { node, count, isRemainder, start, children: [], first: rows.length };
      path.at(-1)?.children.push(mark);
      mark.index = marks.push(mark) - 1;
      return mark;
    };
    const close = (mark) => {
      if (mark.children.length === 0) rows.push(mark);
      mark.last = rows.length - 1;
      mark.row = mark.children.length
        ? (mark.children[0].row + mark.children.at(-1).row) / 2
        : mark.last;
    };
    const addRunUpTo = (stop) => {
      const open = path.at(-1);
      const last = open.children.at(-1);
      const start = last ? last.start + last.count : open.start;
      if (start < stop) close(add(open.node, stop - start, true, start));
    };
    const leave = () => {
      const { node, start, count, children } = path.at(-1);
      const left = children.reduce((rest, child) => rest - child.count, count);
      if (children.length && this.keepsOrder) addRunUpTo(start + count);
      else if (children.length && left) close(add(node, left, true, start));
      close(path.pop());
    };
    for (const node of this.subtree(this.top)) {
      if (!this.shown[node]) continue;
      while (path.length && !this.holds(path.at(-1).node, node)) leave();
      if (path.length && this.keepsOrder) addRunUpTo(this.start[node]);
      path.push(add(node, this.size[node], false, this.start[node]));
    }
    while (path.length) leave();
    return { marks, rows };
  }

  /** The items of a part, or of a mark. */
  itemsOf({ node, isRemainder, isUngrouped, start, count }) {
    if (isUngrouped) return this.order.filter((item) => this.groupOf[item] < 0);
    if (!isRemainder) return this.members(node);
    if (this.keepsOrder) return this.order.subarray(start, start + count);
    return Int32Array.from(this.hiddenIn(node).filter((under) => this.isItem(under)));
  }

  /** A part's items and, for a group, those that are attached to it. */
  allItemsOf(part) {
    const attached = part.isRemainder || part.isUngrouped ? [] : this.attachedTo(part.node);
    const own = this.itemsOf(part);
    return attached.length ? Int32Array.from([...own, ...attached]) : own;
  }
}
