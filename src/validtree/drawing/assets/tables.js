// The CSV files that a reader can save.

const MEMBERS_NAMED = 1000; // for every cluster of a deep tree, all would be quadratically many

/** A node's results, by name. */
function evidence(model, node) {
  const results = model.columns.map(({ name }) => [name, model.value(name, node)]);
  const own = model.isItem(node)
    ? []
    : [
        ["size", model.size[node]],
        ["height", model.height[node]],
        ...(model.sureness ? [["sureness", model.howSure(node)]] : []),
      ];
  return [...own, ...results.filter(([, value]) => value !== undefined)];
}

/** An item's group, results and annotations, by name. */
function itemFacts(model, item) {
  return [
    ...(model.level ? [["group", model.groupName(item)]] : []),
    ...evidence(model, item),
    ...model.annotations.map(({ name, values }) => [name, values[item]]),
  ];
}

function saveMembers(model, part) {
  const row = (item) => [["item", model.label(item)], ...itemFacts(model, item)];
  downloadTable(`${fileStem(model, part)}-members.csv`, Array.from(model.allItemsOf(part), row));
}

/** The clusters in a part. The root is none: it holds all the items, whatever the data. */
function clustersIn(model, { node, isRemainder, isUngrouped }) {
  if (isRemainder || isUngrouped) return [];
  return model.subtree(node).filter((under) => !model.isItem(under) && under !== model.root);
}

function saveEvidence(model, part) {
  const row = (node) => {
    const isNamed = model.size[node] <= MEMBERS_NAMED || node === part.node || model.isGroup(node);
    const members = isNamed ? Array.from(model.members(node), (item) => model.label(item)) : [];
    return [
      ["node", node],
      ["parent", model.parent[node]],
      ...(model.level ? [["group", model.isGroup(node) ? model.groupName(node) : ""]] : []),
      ...evidence(model, node),
      ["members", isNamed ? members.join("; ") : `(over ${whole(MEMBERS_NAMED)})`],
    ];
  };
  downloadTable(`${fileStem(model, part)}-evidence.csv`, Array.from(clustersIn(model, part), row));
}

function fileStem(model, { node, isRemainder, isUngrouped }) {
  if (isUngrouped) return "no-group";
  const name = model.isGroup(node) ? `group-${model.groupName(node)}` : `cluster-${node}`;
  return `${node === model.root ? "tree" : name}${isRemainder ? "-others" : ""}`;
}

/** A value in full, as a field of a table. Text that a spreadsheet would run gets an apostrophe. */
function csvField(value) {
  if (typeof value !== "string") return Number.isNaN(value) ? "" : String(value);
  const isNumber = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(value);
  const isFormula = !isNumber && /^'* *[=+\-@\t\r]/.test(value);
  return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

/** Save rows that are lists of names and values. A name that repeats gains an underscore. */
function downloadTable(name, rows) {
  const header = [];
  for (let [column] of rows[0]) {
    while (header.includes(column)) column += "_";
    header.push(column);
  }
  const table = [header, ...rows.map((row) => row.map(([, value]) => value))];
  const lines = table.map((row) => `${row.map(csvField).join(",")}\n`);
  // The byte-order mark tells spreadsheets that the file is UTF-8.
  const href = URL.createObjectURL(new Blob(["\ufeff", lines.join("")], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
