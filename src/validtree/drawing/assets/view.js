// The drawing. Only the rows in sight become elements, so a tree of any size scrolls smoothly.

// In pixels.
const PITCH = { least: 2, legible: 11, usual: 20, ofGroups: 34, most: 60 };
const MARGIN = 24;
const STUB = 8;
const STRIP = 14;
const LETTER = 7.5;
const ASIDE = 34 * LETTER;
const TALLEST = 15e6; // browsers scroll no farther
const PAPER = { width: 700, pitch: 18, rows: 48, mostRows: 4800 };

const ruler = document.createElement("canvas").getContext("2d");

class View {
  constructor(model, labels) {
    Object.assign(this, { model, labels, viewport: byId("viewport") });
    this.selected = { node: model.root };
    this.wantedPitch = null; // until the reader zooms
  }

  /** Call after any change to what the model shows. */
  update() {
    Object.assign(this, this.model.layOut());
    const { model } = this;
    const hasAside = model.labels || model.annotations.length || model.showsGroups;
    const width = (row) => LETTER * this.text(row).length + (row.count > 1 && hasAside ? ASIDE : 0);
    const groups = model.showsGroups ? Array.from(model.level.nodes) : [];
    const letters = (most, node) => Math.max(most, this.groupText(node).length);
    this.groupWidth = groups.length ? 14 + LETTER * groups.reduce(letters, 0) : 0;
    this.longest = this.rows.reduce((most, row) => Math.max(most, width(row)), 0);
    this.fitAxis();
    this.stretch();
  }

  /** The axis runs to the top node, from 0 or, for similarities, from near the tightest one shown. */
  fitAxis() {
    const { rising, sign } = this.model.axis;
    const cuts = this.model.top === this.model.root ? this.model.axis.cuts.map(([at]) => at) : [];
    this.high = Math.max(rising[this.model.top], ...cuts);
    const clusters = this.marks.filter(({ node }) => !this.model.isItem(node));
    const tightest = Math.min(this.high, ...cuts);
    const lowest = clusters.reduce((least, { node }) => Math.min(least, rising[node]), tightest);
    const margin = this.model.tipMargin * (this.high - lowest);
    this.low = sign < 0 && margin > 0 ? Math.max(0, lowest - margin) : 0;
    if (this.high === 0) this.low = -1; // a star of duplicates still gets branches
  }

  stretch() {
    this.pitch = Math.min(this.wantedPitch ?? this.usualPitch(), TALLEST / this.rows.length);
    byId("sheet").style.height = `${AXIS + MARGIN + this.rows.length * this.pitch}px`;
  }

  /** The rows' usual height or, if they are a few groups, enough to fill the view. */
  usualPitch() {
    const fitting = (this.viewport.clientHeight - AXIS - MARGIN) / this.rows.length;
    const most = this.model.showsGroups ? PITCH.ofGroups : PITCH.usual;
    return Math.max(PITCH.usual, Math.min(most, Math.floor(fitting)));
  }

  /** Stretch the rows, and keep still the one `fixed` pixels down the view, or the selected one. */
  zoom(factor, fixed = this.selectionY()) {
    const row = (this.viewport.scrollTop + fixed - AXIS) / this.pitch;
    this.wantedPitch = Math.min(PITCH.most, Math.max(PITCH.least, this.pitch * factor));
    this.stretch();
    this.viewport.scrollTop = row * this.pitch + AXIS - fixed;
    this.draw();
  }

  /** Bring the selection into sight, and return how far down it is; the top if it is everything. */
  selectionY() {
    const mark = this.markOf(this.selected);
    if (!mark || mark === this.marks[0]) return AXIS;
    this.scrollTo(this.selected);
    return this.y(mark.row);
  }

  markOf({ node, isRemainder = false, start }) {
    const isIt = (mark) =>
      mark.isRemainder === isRemainder && (!isRemainder || mark.start === start);
    return this.marks.find((mark) => mark.node === node && isIt(mark));
  }

  scrollTo(part) {
    this.scrolled = this.viewport.scrollTop;
    const [y, height] = [this.y(this.markOf(part).row), this.viewport.clientHeight];
    if (y < AXIS + this.pitch / 2 || y > height - this.pitch / 2) {
      this.viewport.scrollTop += y - height / 2;
      this.scrolled = this.viewport.scrollTop;
    }
  }

  y(row) {
    return AXIS + (row + 0.5) * this.pitch - this.scrolled;
  }

  x(rising) {
    const fraction = Math.max(0, rising - this.low) / (this.high - this.low);
    return MARGIN + (1 - fraction) * (this.tips - STUB - MARGIN);
  }

  xOf({ node }) {
    return this.model.isItem(node) ? this.tips : this.x(this.model.axis.rising[node]);
  }

  text({ node, count, isRemainder }) {
    if (isRemainder) return counted(count, "other");
    if (!this.model.isItem(node)) return sizeText(this.model, node);
    return this.labels.of(node);
  }

  groupText(node) {
    return clipped(String(this.model.groupName(node)), 16);
  }

  draw() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.viewport;
    if (!width) return; // hidden, as while printing
    fill(byId("tree"), { width, height }, []).replaceChildren(
      ...this.elements(width, height, scrollTop),
    );
    const first = Math.floor(scrollTop / this.pitch) + 1;
    const last = Math.min(this.rows.length, Math.ceil((scrollTop + height - AXIS) / this.pitch));
    const rows = `Rows ${whole(first)} to ${whole(last)} of ${whole(this.rows.length)}`;
    byId("in-sight").textContent = first > 1 || last < this.rows.length ? rows : "";
  }

  /** Draw all the rows, a sheet of paper at a time. */
  print() {
    const [{ width, pitch, rows, mostRows }, onScreen] = [PAPER, this.pitch];
    const [count, sheets] = [Math.min(this.rows.length, mostRows), []];
    this.pitch = pitch;
    for (let first = 0; first < count; first += rows) {
      const height = AXIS + pitch * Math.min(rows, count - first);
      const frame = { class: "drawing", viewBox: `0 0 ${width} ${height}` };
      sheets.push(svg("svg", frame, ...this.elements(width, height, first * pitch)));
    }
    this.pitch = onScreen;
    const note = `These are the first ${whole(count)} rows of ${whole(this.rows.length)}.`;
    byId("printed").replaceChildren(...sheets, count < this.rows.length ? html("p", {}, note) : "");
  }

  /** What a window of this size shows, so many pixels down the tree. */
  elements(width, height, scrolled) {
    const strips = this.groupWidth + STRIP * this.model.strips.length;
    this.labelWidth = Math.min(0.5 * width, Math.max(200, MARGIN + this.longest));
    this.tips = width - this.labelWidth - strips;
    this.scrolled = scrolled;
    const first = Math.floor(scrolled / this.pitch);
    const last = Math.ceil((scrolled + height - AXIS) / this.pitch) - 1;
    const inSight = (from, to) => to >= first - 0.5 && from <= last + 0.5;
    const open = this.marks.filter(
      ({ children }) => children.length && inSight(children[0].row, children.at(-1).row),
    );
    const isGroup = (mark) => !mark.isRemainder && this.model.isGroup(mark.node);
    const groups = this.marks.filter((mark) => inSight(mark.first, mark.last) && isGroup(mark));
    return [
      ...this.selection(width, height),
      ...this.branches(open, inSight, height),
      ...this.rows.slice(first, last + 1).map((mark) => this.leaf(mark)),
      ...(this.groupWidth ? groups : []).map((mark) => this.groupBox(mark, height)),
      ...this.handles(open.filter(({ row }) => inSight(row, row))),
      drawAxis(this, width, height),
    ];
  }

  /** The top and the bottom of a mark's rows, as far as they are in a window of this height. */
  extent(mark, height) {
    const top = Math.max(AXIS - 4, this.y(mark.first - 0.5));
    return [top, Math.max(top, Math.min(height, this.y(mark.last + 0.5)))];
  }

  selection(width, height) {
    const mark = this.markOf(this.selected);
    if (!mark || (mark.node === this.model.root && !mark.isRemainder)) return [];
    const [x, [y, bottom]] = [this.xOf(mark) - STUB, this.extent(mark, height)];
    const right = mark === this.marks[0] ? x + 2 * STUB : width; // or all in view would be marked
    return [svg("rect", { class: "selection", x, y, width: right - x, height: bottom - y })];
  }

  /** A node's lines. CSS draws and fills with `color`. */
  style(node) {
    const { color, faded, palette, fadedOpacity, tested } = this.model;
    const thick = !faded[node] && (color[node] >= 0 || tested);
    return {
      style: `color: ${paint(palette, color[node])}`,
      opacity: faded[node] ? fadedOpacity[color[node] < 0 ? "ink" : "color"] : 1,
      "stroke-width": thick ? 2 : 1.2,
    };
  }

  /** A box with a group's number. */
  groupBox(mark, height) {
    const [top, bottom] = this.extent(mark, height);
    const [x, width] = [this.tips + 3, this.groupWidth - 3];
    const box = svg("rect", { x, y: top + 1, width, height: Math.max(0, bottom - top - 2), rx: 2 });
    const place = { x: x + width / 2, y: (top + bottom) / 2, "text-anchor": "middle" };
    const text = bottom - top < PITCH.legible ? "" : svg("text", place, this.groupText(mark.node));
    const look = groupLook(this.model, mark.node);
    return svg("g", { ...look, "data-mark": mark.index }, box, text);
  }

  /** One path for each style. */
  branches(open, inSight, height) {
    const lines = new Map();
    const within = (row) => Math.min(height + 2, Math.max(-2, this.y(row)));
    const add = (node, line) => {
      const style = JSON.stringify(this.style(node));
      lines.set(style, (lines.get(style) ?? "") + line);
    };
    for (const mark of open) {
      const [x, { children }] = [this.xOf(mark), mark];
      add(mark.node, `M${x},${within(children[0].row)}V${within(children.at(-1).row)}`);
      for (const child of children.filter(({ row }) => inSight(row, row))) {
        const isOwn = this.model.tested?.ofStems && !this.model.isItem(child.node);
        add((isOwn ? child : mark).node, `M${x},${this.y(child.row)}H${this.xOf(child)}`);
      }
    }
    return [...lines].map(([style, d]) =>
      svg("path", { class: "branches", d, ...JSON.parse(style) }),
    );
  }

  leaf(mark) {
    const [y, row] = [this.y(mark.row), svg("g", { class: "leaf", "data-mark": mark.index })];
    if (!this.model.isItem(mark.node)) {
      const half = 0.38 * this.pitch;
      const d = `M${this.xOf(mark)},${y}L${this.tips},${y - half}v${2 * half}z`;
      const kind = mark.isRemainder ? "remainder" : "wedge";
      row.append(svg("path", { class: kind, d, ...this.style(mark.node), "stroke-width": 1 }));
    }
    row.append(...this.strips(mark, y));
    if (this.pitch >= PITCH.legible) row.append(this.label(mark, y));
    return row;
  }

  /** A row's text, cut to the room that there is. */
  label(mark, y) {
    const size = Math.min(14, 0.62 * this.pitch + 1);
    const x = this.tips + this.groupWidth + STRIP * this.model.strips.length + 6;
    const lettersIn = (text, pixels, font) => {
      ruler.font = `${font}px system-ui, sans-serif`;
      return Math.floor((Array.from(text).length * pixels) / ruler.measureText(text).width);
    };
    const [text, place, room] = [
      this.text(mark),
      { x, y, "font-size": size },
      this.labelWidth - 14,
    ];
    const letters = lettersIn(text, room, size);
    if (this.model.isItem(mark.node)) {
      const short = this.labels.shortened(mark.node, Math.max(4, letters));
      return svg("text", place, short, short === text ? "" : svg("title", {}, text));
    }
    const [left, aside] = [room - ruler.measureText(text).width, `  ${this.aside(mark)}`];
    const fitting = clipped(aside, Math.max(2, lettersIn(aside, left, 12)));
    return svg("text", place, text, svg("tspan", { class: "quiet", "font-size": 12 }, fitting));
  }

  /** What follows a wedge's count: a group's title and gist, or a few words on any other. */
  aside(mark) {
    const { model } = this;
    if (mark.isRemainder) return "";
    const group = model.isGroup(mark.node) ? model.groupOf[mark.node] : -1;
    const told = [model.level?.gists[group], model.level?.titles[group]].filter(Boolean);
    return told.join(" · ") || (mark.title ??= titleOf(model, model.members(mark.node)));
  }

  /** Beside a wedge, each class takes its share of the row. */
  strips(mark, y) {
    mark.tallies ??= this.model.strips.map(({ classes, classOf }) => {
      const tally = classes.map(() => 0);
      for (const item of this.model.itemsOf(mark)) tally[classOf[item]]++;
      return tally;
    });
    const left = this.tips + this.groupWidth + 3;
    return this.model.strips.flatMap(({ colors }, column) => {
      let top = y - this.pitch / 2;
      return mark.tallies[column].flatMap((count, index) => {
        const [x, height] = [left + STRIP * column, (this.pitch * count) / mark.count];
        const box = { x, y: top, width: STRIP - 3, height, "shape-rendering": "crispEdges" };
        top += height;
        return count ? [svg("rect", { ...box, fill: colors[index] })] : [];
      });
    });
  }

  /** A dot on each open cluster, and its written value unless another is in the way. */
  handles(open) {
    const taken = [];
    return open.flatMap((mark) => {
      const [cx, cy] = [this.xOf(mark), this.y(mark.row)];
      const { style, opacity } = this.style(mark.node);
      const dot = { cx, cy, r: Math.min(3, this.pitch / 5), style, "fill-opacity": opacity };
      const handle = svg("circle", { class: "handle", "data-mark": mark.index, ...dot });
      const text = this.model.written?.texts[mark.node - this.model.nItems];
      if (!text || this.pitch < PITCH.legible) return [handle];
      const left = cx - LETTER * text.length;
      if (taken.some(([from, to, y]) => from < cx && to > left && Math.abs(y - cy) < 11))
        return [handle];
      taken.push([left, cx, cy]);
      return [
        svg("text", { class: "quiet value", x: cx - 4, y: cy - 7, "text-anchor": "end" }, text),
        handle,
      ];
    });
  }
}
