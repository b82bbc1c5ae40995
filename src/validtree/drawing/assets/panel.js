// What stands around the tree: the selected part, the list of groups, the bar and the legend.

const MEMBERS_LISTED = 300;
const GROUPS_LISTED = 300;
const CLASSES_LISTED = 6;
const MATCHES_LISTED = 50;

/** A list's entry. Tab stops at the first one, and the arrow keys go on from there. */
function entryButton(node, index, ...children) {
  return html("button", { "data-node": node, tabindex: index ? -1 : 0, dir: "auto" }, ...children);
}

function listOf(entries, total, where = "") {
  const more = html("li", { class: "hint" }, `and ${whole(total - entries.length)} more${where}`);
  return [...entries.map((entry) => html("li", {}, entry)), total > entries.length ? more : ""];
}

function partName(model, labels, { node, isRemainder, isUngrouped }) {
  if (isUngrouped) return "In no group";
  if (model.isItem(node)) return labels.of(node);
  const name = model.isGroup(node) ? `Group ${model.groupName(node)}` : `Cluster ${node}`;
  if (isRemainder) return `Loose in ${node === model.root ? "the whole tree" : name}`;
  return node === model.root ? "The whole tree" : name;
}

function showPart(model, labels, part) {
  const { node } = part;
  const [items, isLoose] = [model.allItemsOf(part), Boolean(part.isRemainder || part.isUngrouped)];
  const [isItem, isRoot] = [model.isItem(node), node === model.root && !isLoose];
  const group = !isLoose && model.isGroup(node) ? model.groupOf[node] : -1;
  const isInside = !isLoose && !isItem && group < 0 && model.groupOf[node] >= 0;
  const title = isInside ? `in group ${model.groupName(node)}` : model.level?.titles[group];
  byId("heading").replaceChildren(
    partName(model, labels, part),
    title && !isItem ? html("small", {}, ` ${title}`) : "",
  );
  byId("verdict").textContent = isLoose
    ? "These items are not a cluster: they are what is left over."
    : verdict(model, node);
  byId("groups").replaceChildren(...(isRoot && model.level ? groupList(model) : []));

  const facts = isItem ? [] : Object.entries(model.level?.facts[group] ?? {});
  byId("facts").replaceChildren(
    ...facts.flatMap(([name, texts]) => [
      html("dt", {}, name),
      html("dd", { dir: "auto" }, texts.join(name === "examples" ? " | " : ", ")),
    ]),
  );
  const tables = isItem ? [] : model.annotations.map((notes) => makeUp(model, notes, items));
  byId("classes").replaceChildren(...tables);

  let results = isItem ? itemFacts(model, node) : evidence(model, node);
  if (isRoot || isLoose) results = [["size", items.length], ...(isRoot ? results.slice(1, 2) : [])];
  const isNew = ([name, value]) => value !== "" && !facts.some(([told]) => told === name);
  byId("evidence").replaceChildren(
    ...results.filter(isNew).map(([name, value]) => tableRow(name, formatValue(value))),
  );

  const listed = isItem ? [] : items.slice(0, MEMBERS_LISTED);
  const buttons = Array.from(listed, (item, at) => entryButton(item, at, labels.of(item)));
  byId("members").replaceChildren(
    ...listOf(buttons, isItem ? 0 : items.length, " in the download"),
  );

  byId("toggle").textContent = model.isOpen(node) && !isLoose ? "Collapse" : "Expand";
  byId("focus").textContent =
    node === model.top && node !== model.root ? "Zoom back" : "Zoom to it";
  byId("toggle").disabled = isItem || Boolean(part.isUngrouped);
  byId("focus").disabled = isItem || isRoot || isLoose;
  byId("up").disabled = isRoot;
  byId("save-evidence").disabled = clustersIn(model, part).length === 0;
  document.querySelector("aside").scrollTop = 0;
}

function tableRow(name, ...cells) {
  return html("tr", {}, html("th", {}, name), ...cells.map((cell) => html("td", {}, cell)));
}

/** The result of a cluster's test in words. */
function verdict(model, node) {
  if (node === model.root) return "";
  const value = (name) => model.value(name, node);
  const word = model.howSure(node);
  if (word) return `${word[0].toUpperCase()}${word.slice(1)}: ${model.sureness.meanings[word]}.`;
  const [valid, member, fellow, outsider] = ["valid", "member", "fellow", "outsider"].map(value);
  if (valid === undefined) return "";
  if (valid) return "Valid: each member is closer to all the other members than to any outsider.";
  if (!member) return "Not valid.";
  return `Not valid: “${member}” is not clearly closer to “${fellow}”, inside, than to “${outsider}”, outside.`;
}

/** Each class among some items with its count, the commonest first. Gaps are `null`. */
function tally(model, { values }, items) {
  const [counts, blanks] = [new Map(), new Set(model.missingTexts)];
  for (const item of items) {
    const text = blanks.has(values[item]) ? null : values[item];
    counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  return [...counts].sort((one, other) => other[1] - one[1]);
}

/** A table of an annotation among some items: its classes' counts and shares, or its median. */
function makeUp(model, annotation, items) {
  const { name, kind, values } = annotation;
  if (kind === "identifiers") return "";
  if (kind === "measurements") {
    const known = Float64Array.from(items, (item) => parseFloat(values[item])).filter(isFinite);
    const half = (known.sort().length - 1) / 2;
    const median = (known[Math.floor(half)] + known[Math.ceil(half)]) / 2;
    return html("table", {}, tableRow(`${name}, median`, formatNumber(median)));
  }
  const counts = tally(model, annotation, items);
  const rest = counts.splice(CLASSES_LISTED);
  const inRest = rest.reduce((sum, [, count]) => sum + count, 0);
  if (rest.length) counts.push(rest.length > 1 ? [`${whole(rest.length)} more`, inRest] : rest[0]);
  const rows = counts.map(([text, count]) => {
    const row = tableRow(text ?? "missing", whole(count), formatShare(count, items.length));
    return fill(row, { style: `--share: ${(100 * count) / items.length}%` }, []);
  });
  return html("table", { class: "shares" }, html("caption", {}, name), ...rows);
}

/** A few words on items that are no described group: their commonest class, or some of them. */
function titleOf(model, items) {
  const isStrip = ({ name }) => model.strips.some((strip) => strip.name === name);
  const annotation = model.annotations.find((notes) => notes.kind === "classes" && isStrip(notes));
  const [text, count] = annotation ? tally(model, annotation, items)[0] : [null];
  if (text !== null) {
    const name = Number.isNaN(Number(text)) ? text : `${annotation.name} ${text},`;
    return `${name} ${formatShare(count, items.length)}`;
  }
  if (!model.labels) return "";
  if (items.length <= 3) return Array.from(items, (item) => model.label(item)).join(", ");
  const some = [1, 3, 5].map((k) => model.label(items[Math.floor((k * items.length) / 6)]));
  return `such as ${some.join(", ")}`;
}

/** The attributes of a group's number. The surer the group, the fuller its colour. */
function groupLook(model, node) {
  const opacity = model.level.fill[model.groupOf[node]];
  const style = `color: ${paint(model.palette, model.color[node])}; --fill: ${opacity}`;
  return { class: `group ${opacity === 1 ? "solid" : opacity ? "tinted" : "hollow"}`, style };
}

/** A count of items and, for a group, how sure it is. */
function sizeText(model, node) {
  const word = model.isGroup(node) && model.howSure(node);
  const attached = model.attachedTo(node).length;
  const more = attached ? ` and ${whole(attached)} attached` : "";
  return counted(model.size[node], "item") + more + (word ? `, ${word}` : "");
}

/** The groups by number or, if they are many, the largest; and then the items in none. */
function groupList(model) {
  const { nodes, titles, gists } = model.level;
  const bySize = Array.from(nodes).sort((a, b) => model.size[b] - model.size[a]);
  const listed = nodes.length > GROUPS_LISTED ? bySize.slice(0, GROUPS_LISTED) : Array.from(nodes);
  const entries = listed.map((node, at) =>
    entryButton(
      node,
      at,
      html("b", groupLook(model, node), html("span", {}, String(model.groupName(node)))),
      html("span", {}, titles[model.groupOf[node]] ?? ""),
      html("span", { class: "hint" }, sizeText(model, node)),
      html("small", { class: "hint" }, gists[model.groupOf[node]] ?? ""),
    ),
  );
  const list = listOf(entries, nodes.length, ", none of them larger");
  const left = model.itemsOf({ isUngrouped: true }).length;
  const cells = [html("b"), html("span", {}, "In no group")];
  cells.push(html("span", { class: "hint" }, counted(left, "item")));
  return [...list, left ? html("li", {}, entryButton("ungrouped", entries.length, ...cells)) : ""];
}

/** Say which level is shown, and whether only a part of the tree is. */
function showBar(model, labels) {
  const { levels, levelIndex, level, top, root } = model;
  byId("levels").hidden = levels.length < 2;
  if (levels.length > 1) {
    byId("coarser").disabled = levelIndex === 0;
    byId("finer").disabled = levelIndex === levels.length - 1;
    const name = level.name || `Level ${levelIndex}`;
    byId("level").textContent = `${name}: ${counted(level.nodes.length, "group")}`;
  }
  byId("part").hidden = top === root;
  const share = `${whole(model.size[top])} of ${counted(model.nItems, "item")}`;
  byId("part").firstChild.textContent = `Only ${partName(model, labels, { node: top })}: ${share}`;
}

function showMatches(labels, text) {
  const found = plain(text) ? labels.find(text) : [];
  const buttons = found
    .slice(0, MATCHES_LISTED)
    .map((item) => entryButton(item, 1, labels.of(item)));
  const some = found.length > buttons.length ? `; the first ${buttons.length} are listed` : "";
  const count = html("p", { role: "status" }, `${counted(found.length, "item")} found${some}`);
  byId("matches").replaceChildren(count, ...buttons);
  byId("matches").hidden = !plain(text);
}

function showLegend(model) {
  const { tested, written, strips, level } = model;
  const entry = (text, style) => html("span", {}, html("i", { style }), text);
  const rows = strips.map(({ name, classes, colors }) => {
    const entries = classes.map((text, index) => entry(text, `background: ${colors[index]}`));
    return html("p", {}, html("b", {}, name), ...entries);
  });
  const own = [];
  if (model.showsGroups && level.sureness) {
    for (const [word, meaning] of Object.entries(model.sureness.meanings)) {
      const count = level.sureness.filter((other) => other === word).length;
      const ink = `color-mix(in srgb, var(--ink) ${100 * model.sureness.fill[word]}%, transparent)`;
      const text = `${word} (${counted(count, "group")}): ${meaning}`;
      if (count) own.push(entry(text, `background: ${ink}`));
    }
  } else if (tested) {
    const faded = `background: var(--ink); opacity: ${model.fadedOpacity.ink}`;
    own.push(entry(tested.pass, `background: ${paint(model.palette, tested.color)}`));
    own.push(entry(tested.fail, faded));
  }
  if (written) own.push(html("span", {}, written.title));
  byId("legend").replaceChildren(...(own.length ? [html("p", {}, ...own)] : []), ...rows);
}
