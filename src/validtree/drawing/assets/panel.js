// The selected node's evidence and members, and the legend.

const MEMBERS_LISTED = 300;
const MATCHES_LISTED = 50;

/** A cluster's results, by name. */
function evidence(model, node) {
  const results = model.columns.map(({ name }) => [name, model.value(name, node)]);
  return [["size", model.size[node]], ["height", model.height[node]], ...results];
}

function itemButton(model, item) {
  return html("button", { "data-item": item, dir: "auto" }, model.label(item));
}

function showNode(model, node) {
  const isItem = model.isItem(node);
  const isRoot = node === model.root;
  byId("heading").textContent = isItem
    ? model.label(node)
    : isRoot
      ? "The whole tree"
      : `Cluster ${node}`;
  byId("verdict").textContent = isItem || isRoot ? "" : verdict(model, node);

  const annotations = model.annotations.map(({ name, values }) => [name, values[node]]);
  const facts = isItem ? annotations : evidence(model, node).slice(0, isRoot ? 2 : undefined);
  const known = facts.filter(([, value]) => value !== "");
  const rows = known.map(([name, value]) =>
    html("tr", {}, html("th", {}, name), html("td", {}, formatValue(value))),
  );
  byId("evidence").replaceChildren(...rows);

  const members = isItem ? [] : model.members(node);
  const list = Array.from(members.slice(0, MEMBERS_LISTED), (item) =>
    html("li", {}, itemButton(model, item)),
  );
  if (members.length > list.length) {
    const more = (members.length - list.length).toLocaleString("en");
    list.push(html("li", { class: "hint" }, `and ${more} more in the download`));
  }
  byId("members").replaceChildren(...list);

  byId("toggle").textContent = model.isOpen(node) ? "Collapse" : "Expand";
  byId("focus").textContent = node === model.top && !isRoot ? "Zoom back" : "Zoom to it";
  for (const id of ["toggle", "save-members", "save-evidence"]) byId(id).disabled = isItem;
  byId("focus").disabled = isItem || isRoot;
  byId("up").disabled = isRoot;
}

/** An audit's result in words. */
function verdict(model, node) {
  const [valid, member, fellow, outsider] = ["valid", "member", "fellow", "outsider"].map((name) =>
    model.value(name, node),
  );
  if (valid === undefined) return "";
  if (valid) return "Valid: each member is closer to all the other members than to any outsider.";
  if (!member) return "Not valid.";
  return `Not valid: “${member}” is not clearly closer to “${fellow}”, inside, than to “${outsider}”, outside.`;
}

function showMatches(model, text) {
  const found = text ? model.find(text) : [];
  const buttons = found.slice(0, MATCHES_LISTED).map((item) => itemButton(model, item));
  byId("matches").replaceChildren(
    html("p", {}, `${counted(found.length, "item")} found`),
    ...buttons,
  );
  byId("matches").hidden = !text;
}

function showLegend(model) {
  const entry = (text, color, opacity = 1) =>
    html("span", {}, html("i", { style: `background: ${color}; opacity: ${opacity}` }), text);
  const rows = model.strips.map(({ name, classes, colors }) =>
    html("p", {}, html("b", {}, name), ...classes.map((text, index) => entry(text, colors[index]))),
  );
  const own = model.tested
    ? [
        entry(model.tested.pass, model.tested.color),
        entry(model.tested.fail, "var(--ink)", model.fadedOpacity),
      ]
    : [];
  if (model.written) own.push(html("span", {}, model.written.title));
  byId("legend").replaceChildren(...(own.length ? [html("p", {}, ...own)] : []), ...rows);
}

function saveMembers(model, node) {
  const header = ["item", ...model.annotations.map(({ name }) => name)];
  const rows = Array.from(model.members(node), (item) => [
    model.label(item),
    ...model.annotations.map(({ values }) => values[item]),
  ]);
  downloadTable(`cluster-${node}-members.csv`, [header, ...rows]);
}

function saveEvidence(model, node) {
  const header = ["node", "parent", ...evidence(model, node).map(([name]) => name)];
  const clusters = model.subtree(node).filter((under) => !model.isItem(under));
  const rows = Array.from(clusters, (cluster) => [
    cluster,
    model.parent[cluster],
    ...evidence(model, cluster).map(([, value]) => value),
  ]);
  downloadTable(`cluster-${node}-evidence.csv`, [header, ...rows]);
}
