// Elements, numbers and colours. Users' text only ever enters the page as a text node.

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(byId("tree").namespaceURI, tag), attributes, children);
}

function counted(count, noun) {
  return `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
}

const MAX_DIGITS = 12; // later digits are taken for rounding error

/**
 * A number with at least so many significant digits, by the rule of `number_format.py`: no digit
 * before the point is dropped, and digits are added while the last one would be 0.
 */
function formatNumber(value, least = 4) {
  if (Number.isNaN(value)) return "–";
  const size = Math.abs(value);
  const isModest = size < 10 ** MAX_DIGITS;
  let digits = isModest ? Math.max(least, String(Math.trunc(size)).length) : least;
  const rounded = () => value.toExponential(digits - 1);
  const isTooRound = () => rounded().includes("0e") && Math.fround(Number(rounded())) !== value;
  while (digits < MAX_DIGITS && isTooRound()) digits++;
  const number = Number(rounded());
  const text =
    isModest && (size >= 1e-4 || size === 0)
      ? number.toLocaleString("en", { maximumSignificantDigits: digits })
      : number.toExponential();
  return text.replace("Infinity", "∞").replaceAll("-", "−");
}

/** A value for reading. */
function formatValue(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "number" ? formatNumber(value) : value;
}

/** A share as a percentage, as `percent_text` writes it. */
function formatShare(count, total) {
  const percent = (100 * count) / total;
  if (percent > 0 && percent < 1) return "<1%";
  return percent > 99 && percent < 100 ? ">99%" : `${Math.round(percent)}%`;
}

/** A text in at most so many letters. */
function clipped(text, room) {
  const letters = Array.from(text);
  return letters.length <= room ? text : `${letters.slice(0, room - 1).join("")}…`;
}

const whole = (count) => count.toLocaleString("en");

/** A colour of the palette, or that of text for a negative index. A dark theme lightens it. */
function paint(palette, index) {
  return index < 0 ? "var(--ink)" : `color-mix(in oklab, ${palette[index]}, white var(--lift))`;
}
