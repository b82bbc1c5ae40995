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

/** A value for reading. */
function brief(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return value;
  if (Number.isNaN(value)) return "–";
  const text = Number.isSafeInteger(value)
    ? value.toLocaleString("en")
    : Number(value.toPrecision(4));
  return String(text).replace("Infinity", "∞").replace("-", "−");
}

/** A value in full, as a field of a table. Text that a spreadsheet would run gets an apostrophe. */
function field(value) {
  if (typeof value !== "string") return Number.isNaN(value) ? "" : String(value);
  const isFormula = /^'* *[=+\-@\t\r]/.test(value);
  return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

function downloadTable(name, rows) {
  // The byte-order mark tells spreadsheets that the file is UTF-8.
  const lines = rows.map((row) => `${row.map(field).join(",")}\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
