// The drawing. Only the rows in sight become elements, so a tree of any size scrolls smoothly.

// In pixels.
const PITCH = { least: 2, legible: 11, usual: 20, most: 44 };
const AXIS = 44;
const MARGIN = 24;
const STUB = 8;
const STRIP = 14;
const LETTER = 7.5;
const ASIDE = 26 * LETTER;
const TALLEST = 15e6; // browsers scroll no farther

const INK = "#1f2733";

class View {
  constructor(model) {
    this.model = model;
    this.viewport = byId("viewport");
    this.wantedPitch = PITCH.usual;
    this.selected = model.root;
  }

  /** Call after any change to what the model shows. */
  update() {
    Object.assign(this, this.model.layOut());
    const width = (row) =>
      LETTER * this.text(row).length + (row.count > 1 && this.model.labels ? ASIDE : 0);
    this.longest = this.rows.reduce((most, row) => Math.max(most, width(row)), 0);
    this.fitAxis();
    this.stretch();
  }

  /** The axis runs to the top node, from 0 or, for similarities, from near the tightest one shown. */
  fitAxis() {
    const { rising, sign } = this.model.axis;
    this.high = rising[this.model.top];
    const clusters = this.marks.filter(({ node }) => !this.model.isItem(node));
    const lowest = clusters.reduce((least, { node }) => Math.min(least, rising[node]), this.high);
    const margin = this.model.tipMargin * (this.high - lowest);
    this.low = sign < 0 && margin > 0 ? Math.max(0, lowest - margin) : 0;
    if (this.high === 0) this.low = -1; // a star of duplicates still gets branches
  }

  stretch() {
    this.pitch = Math.min(this.wantedPitch, TALLEST / this.rows.length);
    byId("sheet").style.height = `${AXIS + MARGIN + this.rows.length * this.pitch}px`;
  }

  /** Stretch the rows, and keep still the one that is `fixed` pixels down the viewport. */
  zoom(factor, fixed = AXIS) {
    const row = (this.viewport.scrollTop + fixed - AXIS) / this.pitch;
    this.wantedPitch = Math.min(PITCH.most, Math.max(PITCH.least, this.pitch * factor));
    this.stretch();
    this.viewport.scrollTop = row * this.pitch + AXIS - fixed;
    this.draw();
  }

  markOf(node) {
    return this.marks.find((mark) => mark.node === node);
  }

  scrollTo(node) {
    this.scrolled = this.viewport.scrollTop;
    const [y, height] = [this.y(this.markOf(node).row), this.viewport.clientHeight];
    if (y < AXIS + this.pitch / 2 || y > height - this.pitch / 2)
      this.viewport.scrollTop += y - height / 2;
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
    if (!this.model.isItem(node)) return counted(count, "item");
    return this.model.labels ? this.model.label(node) : `item ${node}`;
  }

  draw() {
    const { model } = this;
    const { clientWidth: width, clientHeight: height } = this.viewport;
    this.scrolled = this.viewport.scrollTop;
    const labels = Math.min(0.45 * width, Math.max(200, MARGIN + this.longest));
    this.tips = width - labels - STRIP * model.strips.length;

    const first = Math.floor(this.scrolled / this.pitch);
    const last = first + Math.ceil(height / this.pitch);
    const inSight = (from, to) => to >= first && from <= last;
    const open = this.marks.filter(
      ({ children }) => children.length && inSight(children[0].row, children.at(-1).row),
    );
    const rows = this.rows.slice(first, last + 1);
    const tree = fill(byId("tree"), { width, height }, []);
    tree.replaceChildren(
      ...this.selection(width, height),
      ...this.branches(open, inSight, height),
      ...rows.map((mark) => this.leaf(mark)),
      ...this.handles(open.filter(({ row }) => inSight(row, row))),
      this.axis(width),
    );
  }

  selection(width, height) {
    const mark = this.markOf(this.selected);
    if (!mark || mark.node === this.model.top) return [];
    const x = this.xOf(mark) - STUB;
    const top = Math.max(0, this.y(mark.first - 0.5));
    const bottom = Math.max(top, Math.min(height, this.y(mark.last + 0.5)));
    return [svg("rect", { class: "selection", x, y: top, width: width - x, height: bottom - top })];
  }

  style(node) {
    const { color, faded, palette, fadedOpacity } = this.model;
    const thick = !faded[node] && (color[node] >= 0 || this.model.tested);
    const ink = palette[color[node]] ?? INK;
    return {
      stroke: ink,
      opacity: faded[node] ? fadedOpacity : 1,
      "stroke-width": thick ? 2 : 1.2,
    };
  }

  /** One path for each style. */
  branches(open, inSight, height) {
    const lines = new Map();
    const clipped = (row) => Math.min(height + 2, Math.max(-2, this.y(row)));
    for (const mark of open) {
      const [x, { children }] = [this.xOf(mark), mark];
      const style = JSON.stringify(this.style(mark.node));
      let line = `M${x},${clipped(children[0].row)}V${clipped(children.at(-1).row)}`;
      for (const child of children) {
        if (inSight(child.row, child.row)) line += `M${x},${this.y(child.row)}H${this.xOf(child)}`;
      }
      lines.set(style, (lines.get(style) ?? "") + line);
    }
    return [...lines].map(([style, d]) =>
      svg("path", { class: "branches", d, ...JSON.parse(style) }),
    );
  }

  leaf(mark) {
    const [y, row] = [this.y(mark.row), svg("g", { class: "leaf", "data-mark": mark.index })];
    if (!this.model.isItem(mark.node)) {
      const [style, half] = [this.style(mark.node), 0.38 * this.pitch];
      const d = `M${this.xOf(mark)},${y}L${this.tips},${y - half}v${2 * half}z`;
      const paint = {
        fill: style.stroke,
        "fill-opacity": style.stroke === INK ? 0.2 : 0.45,
        "stroke-width": 1,
      };
      row.append(
        svg("path", { class: mark.isRemainder ? "remainder" : "wedge", d, ...style, ...paint }),
      );
    }
    row.append(...this.strips(mark, y));
    if (this.pitch >= PITCH.legible) {
      const x = this.tips + STRIP * this.model.strips.length + 6;
      const size = Math.min(15, 0.62 * this.pitch + 1);
      row.append(svg("text", { x, y, "font-size": size }, this.text(mark), this.aside(mark)));
    }
    return row;
  }

  /** What follows a wedge's count: a few of its labels, or what a click does. */
  aside(mark) {
    const { model } = this;
    if (model.isItem(mark.node) || !(mark.isRemainder || model.labels)) return "";
    if (mark.isRemainder) return svg("tspan", { class: "quiet" }, "  click to expand");
    mark.some ??= Array.from(model.members(mark.node).slice(0, 3), (item) => model.label(item));
    return svg(
      "tspan",
      { class: "quiet" },
      `  ${mark.some.join(", ")}${mark.count > 3 ? ", …" : ""}`,
    );
  }

  /** Beside a wedge, each class takes its share of the row. */
  strips(mark, y) {
    mark.tallies ??= this.model.strips.map(({ classes, classOf }) => {
      const tally = classes.map(() => 0);
      for (const item of this.model.itemsOf(mark)) tally[classOf[item]]++;
      return tally;
    });
    return this.model.strips.flatMap(({ colors }, column) => {
      let top = y - this.pitch / 2;
      return mark.tallies[column].flatMap((count, index) => {
        const [x, height] = [this.tips + 3 + STRIP * column, (this.pitch * count) / mark.count];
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
      const { stroke, opacity } = this.style(mark.node);
      const dot = { cx, cy, r: Math.min(3, this.pitch / 5), fill: stroke, "fill-opacity": opacity };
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

  axis(width) {
    const { name, origin, sign } = this.model.axis;
    const { finite_high: finiteHigh, top_text: topText } = this.model.axis;
    const end = Math.min(this.high, finiteHigh);
    const ticks = roundTicks(
      origin + sign * Math.max(0, this.low),
      origin + sign * end,
      this.tips / 90,
    );
    const marks = ticks.map(([height, text]) => [this.x(sign * (height - origin)), text]);
    if (topText && end < this.high) marks.push([MARGIN, formatNumber(sign * Infinity)]);
    const caption = (x, y, text) =>
      svg("text", { class: "quiet", x, y, "text-anchor": "middle" }, text);
    const notches = marks.map(([x]) => `M${x},${AXIS - 6}v-4`).join("");
    return svg(
      "g",
      {},
      svg("rect", { width, height: AXIS - 4, fill: "white" }),
      svg("path", { class: "grid", d: `M${MARGIN},${AXIS - 6}H${this.tips - STUB}${notches}` }),
      caption((MARGIN + this.tips) / 2, 11, name),
      ...marks.map(([x, text]) => caption(x, AXIS - 18, text)),
    );
  }
}

/** About `count` multiples of 1, 2 or 5 times a power of ten between two ends, with their texts. */
function roundTicks(one, other, count) {
  const [low, high] = [Math.min(one, other), Math.max(one, other)];
  if (low === high) return [[low, formatNumber(low)]];
  const rough = (high - low) / Math.max(2, count);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const [first, last] = [Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9)];
  // Every digit down to the unit's is shown, so that no tick is rounded.
  const digits = String(10 * Math.max(-first, last, 1)).length;
  const ticks = Array.from({ length: last - first + 1 }, (_, k) => (first + k) * step);
  return ticks.map((tick) => [tick, formatNumber(tick, digits)]);
}
