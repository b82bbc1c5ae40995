// The height axis above the tree, and the cuts across it.

const AXIS = 44; // pixels
const TICK_SPACE = 90;

/** The axis for a view, which knows the range of heights in sight and where each one stands. */
function drawAxis(view, width, height) {
  const { name, origin, sign, cuts, is_whole: isWhole } = view.model.axis;
  const { finite_high: finiteHigh, top_text: topText, log_ticks: logTicks } = view.model.axis;
  const [low, high] = [Math.max(0, view.low), Math.min(view.high, finiteHigh)];
  const inRange = ([rising]) => rising >= low && rising <= high;
  const placed = ([rising, text]) => [view.x(rising), text];
  const mostSteps = isWhole && high - low >= 1 ? high - low : Infinity;
  const steps = Math.min(Math.max(2, view.tips / TICK_SPACE), mostSteps);
  const ticks = logTicks.length
    ? logTicks.filter(inRange)
    : roundTicks(origin + sign * low, origin + sign * high, steps).map(([tick, text]) => [
        sign * (tick - origin),
        text,
      ]);
  const top = high < view.high ? [[view.high, topText.replace("inf", "∞").replace("-", "−")]] : [];
  const lines = cuts.filter(inRange).map(placed);
  const marks = [];
  for (const [x, text] of [...lines, ...[...top, ...ticks].map(placed)]) {
    const isClear = ([other, { length }]) => Math.abs(x - other) > 3.5 * (text.length + length) + 6;
    if (marks.every(isClear)) marks.push([x, text]);
  }
  const caption = (x, y, text) =>
    svg("text", { class: "quiet", x, y, "text-anchor": "middle" }, text);
  const notches = marks.map(([x]) => `M${x},${AXIS - 6}v-4`).join("");
  const [left, right] = [view.x(view.high), view.x(view.low)];
  return svg(
    "g",
    { class: "axis" },
    svg("rect", { width, height: AXIS - 4 }),
    svg("path", { class: "grid", d: `M${left},${AXIS - 6}H${right}${notches}` }),
    ...lines.map(([x]) => svg("path", { class: "cut", d: `M${x},${AXIS - 6}V${height}` })),
    caption((left + right) / 2, 11, name),
    ...marks.map(([x, text]) => caption(x, AXIS - 18, text)),
  );
}

/** About `count` multiples of 1, 2 or 5 times a power of ten between two ends, with their texts. */
function roundTicks(one, other, count) {
  const [low, high] = [Math.min(one, other), Math.max(one, other)];
  if (low === high) return [[low, formatNumber(low)]];
  const rough = (high - low) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  const [first, last] = [Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9)];
  // Every digit down to the unit's is shown, so that no tick is rounded.
  const digits = String(10 * Math.max(-first, last, 1)).length;
  const ticks = Array.from({ length: last - first + 1 }, (_, k) => (first + k) * step);
  return ticks.map((tick) => [tick, formatNumber(tick, digits)]);
}
