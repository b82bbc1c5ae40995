// The map of the items. Each colour's dots are one path, so thousands of them draw at once.

const MAP = { width: 340, mostHeight: 230, margin: 18, mostDots: 8000 };

class ItemMap {
  constructor(model) {
    this.model = model;
    byId("map").toggleAttribute("hidden", !model.map);
    if (!model.map) return;
    const largest = (values) => values.reduce((most, value) => Math.max(most, value), 1);
    const [across, up] = [largest(model.map.x), largest(model.map.y)];
    const { width, mostHeight, margin } = MAP;
    this.scale = Math.min((width - 2 * margin) / across, (mostHeight - 2 * margin) / up);
    this.height = Math.max(mostHeight / 2, up * this.scale + 2 * margin);
    this.left = (width + margin / 2 - across * this.scale) / 2;
    this.bottom = (this.height - margin / 2 + up * this.scale) / 2;
  }

  place(item) {
    const { x, y } = this.model.map;
    return [this.left + this.scale * x[item], this.bottom - this.scale * y[item]];
  }

  /** Evenly spaced ones among the items that have a place. */
  sample(items) {
    const step = Math.ceil(items.length / MAP.mostDots);
    return items.filter((item, at) => at % step === 0 && this.model.map.x[item] >= 0);
  }

  /** Draw the selected items in colour, over all the others in grey. */
  draw(part) {
    const { model, height } = this;
    if (!model.map) return;
    const [all, chosen] = [this.sample(model.order), this.sample(model.allItemsOf(part))];
    const size = Math.max(2, Math.min(6, 90 / Math.sqrt(all.length)));
    const dots = (items, attributes) => {
      const d = Array.from(items, (item) => `M${this.place(item).map((x) => x.toFixed(1))}h.01`);
      return svg("path", { d: d.join(""), "stroke-width": size, ...attributes });
    };
    const colored = [...new Set(chosen.map((item) => model.color[item]))].map((index) =>
      dots(
        chosen.filter((item) => model.color[item] === index),
        { class: "chosen", style: `color: ${paint(model.palette, index)}` },
      ),
    );
    const [cx, cy] = chosen.length === 1 ? this.place(chosen[0]) : [];
    const [across, up] = model.map.names.map((name) => clipped(name, 30));
    fill(byId("map"), { viewBox: `0 0 ${MAP.width} ${height}` }, []).replaceChildren(
      dots(all, { class: "others" }),
      ...colored,
      cx === undefined ? "" : svg("circle", { cx, cy, r: size + 3 }),
      svg("text", { x: MAP.width / 2, y: height - 4 }, across),
      svg("text", { transform: `translate(11 ${height / 2}) rotate(-90)` }, up),
    );
  }

  /** The item that is drawn nearest to a click, if any is near. */
  itemAt({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      byId("map").getScreenCTM().inverse(),
    );
    let [nearest, least] = [undefined, MAP.margin];
    for (const item of this.sample(this.model.order)) {
      const [across, up] = this.place(item);
      const distance = Math.hypot(across - x, up - y);
      if (distance < least) [nearest, least] = [item, distance];
    }
    return nearest;
  }
}
