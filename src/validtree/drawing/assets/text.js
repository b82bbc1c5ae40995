// Elements, numbers and tables. Users' text only ever enters the page as a text node.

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
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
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

/** A value in full, as a field of a table. Text that a spreadsheet would run gets an apostrophe. */
function csvField(value) {
  if (typeof value !== "string") return Number.isNaN(value) ? "" : String(value);
  const isNumber = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value);
  const isFormula = !isNumber && /^'* *[=+\-@\t\r]/.test(value);
  return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function downloadTable(name, rows) {
  // The byte-order mark tells spreadsheets that the file is UTF-8.
  const lines = rows.map((row) => `${row.map(csvField).join(",")}\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
