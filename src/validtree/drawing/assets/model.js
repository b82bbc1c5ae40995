// The tree, and which of its nodes are shown. Nothing here touches the page, and nothing recurses.
//
// As in a figure, a shown cluster with nothing shown inside is a wedge, and the items of an open
// cluster that lie in none of its shown children are its remainder.

const EXPANDS_WHOLE = 60; // items
const EXPANDS_AT_ONCE = 16; // clusters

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
    value?.base64 === undefined ? value : new types[value.type](decode(value.base64).buffer),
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
    this.preorder.forEach((node, at) => (this.position[node] = at));
    this.reset();
  }

  isItem(node) {
    return node < this.nItems;
  }

  label(item) {
    return this.labels ? this.labels[item] : String(item);
  }

  /** One of a cluster's results, or `undefined` if the tree has none of that name. */
  value(name, node) {
    const column = this.columns.find((column) => column.name === name);
    const value = column?.values[node - this.nItems];
    if (column?.kind === "item") return value < 0 ? "" : this.label(value);
    return column?.kind === "flag" ? Boolean(value) : value;
  }

  /** A node and all that lie under it, in the order of the picture. */
  subtree(node) {
    return this.preorder.subarray(this.position[node], this.position[node] + this.span[node]);
  }

  members(node) {
    return this.subtree(node).filter((under) => this.isItem(under));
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
    this.shown = this.shownAtFirst.slice();
    this.top = this.root;
  }

  collapse(node) {
    for (const under of this.subtree(node).subarray(1)) this.shown[under] = 0;
  }

  expandAll(node) {
    for (const under of this.subtree(node)) this.shown[under] = 1;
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
   * rows `first` to `last`, and stands at `row`.
   */
  layOut() {
    const [marks, rows, path] = [[], [], []];
    const add = (node, count, isRemainder) => {
      const mark = { node, count, isRemainder, children: [], first: rows.length };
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
    const leave = () => {
      const { node, count, children } = path.at(-1);
      const left = children.reduce((rest, child) => rest - child.count, count);
      if (children.length && left) close(add(node, left, true));
      close(path.pop());
    };
    for (const node of this.subtree(this.top)) {
      if (!this.shown[node]) continue;
      while (path.length && !this.holds(path.at(-1).node, node)) leave();
      path.push(add(node, this.size[node], false));
    }
    while (path.length) leave();
    return { marks, rows };
  }

  /** The items that a mark stands for. */
  itemsOf(mark) {
    if (!mark.isRemainder) return this.members(mark.node);
    return this.hiddenIn(mark.node).filter((node) => this.isItem(node));
  }

  /** The items whose labels hold the text, whatever its case; whole labels first. */
  find(text) {
    const plain = (label) => label.normalize("NFC").toLowerCase();
    this.plainLabels ??= Array.from({ length: this.nItems }, (_, item) => plain(this.label(item)));
    const [wanted, whole, partial] = [plain(text), [], []];
    this.plainLabels.forEach((label, item) => {
      if (label.includes(wanted)) (label === wanted ? whole : partial).push(item);
    });
    return whole.concat(partial);
  }
}
