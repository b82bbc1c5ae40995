// What each control does.

const ZOOM_STEP = 1.4;
const SAVE_DELAY = 100; // milliseconds; browsers limit how often the history may change

const packed = byId("packed").textContent;
const model = new Model(await unpack(packed));
const labels = new Labels(model);
const view = new View(model, labels);
const itemMap = new ItemMap(model);

function select({ node, isRemainder, isUngrouped, start, count }) {
  view.selected = { node, isRemainder, isUngrouped, start, count };
  view.draw();
  itemMap.draw(view.selected);
  showPart(model, labels, view.selected);
  showBar(model, labels);
}

/** Make a change to the model, and then select a node and bring it into sight. */
function change(node, action = () => {}) {
  action();
  model.reveal(node);
  view.update();
  view.scrollTo({ node });
  select({ node });
}

const isOpen = ({ node, isRemainder }) => !isRemainder && model.isOpen(node);

/** Expand a part. A remainder's items come where it was, which may be far from its cluster's dot. */
function expand({ node, isRemainder }) {
  if (!isRemainder) return change(node, () => model.expand(node));
  model.expand(node);
  view.update();
  select({ node });
}

function toggle(part) {
  if (isOpen(part)) change(part.node, () => model.collapse(part.node));
  else expand(part);
}

function zoomTo(node) {
  const isThere = model.top === node;
  change(node, () => {
    model.top = isThere ? model.root : node;
    if (!model.isOpen(node)) model.expand(node);
  });
}

/** Select the next or the previous mark of the picture. */
function step(by) {
  const mark = view.marks[view.markOf(view.selected).index + by];
  if (!mark) return;
  view.scrollTo(mark);
  select(mark);
}

/** Go to a level. The selection stays if it is still shown, and else passes to what holds it. */
function goToLevel(index, node = view.selected.node) {
  model.setLevel(index);
  while (!model.shown[node]) node = model.parent[node];
  view.wantedPitch = null;
  showLegend(model);
  showBar(model, labels);
  view.update();
  view.viewport.scrollTop = 0;
  if (node === model.root) select({ node });
  else change(node);
}

function goToEntry({ target }) {
  const node = target.closest("[data-node]")?.dataset.node;
  if (node === undefined) return;
  byId("matches").hidden = true;
  if (view.pitch < PITCH.legible) view.zoom(PITCH.usual / view.pitch);
  if (node === "ungrouped") select({ node: model.root, isUngrouped: true });
  else change(Number(node));
  view.viewport.focus();
}

function clickTree({ target, detail: clicks }) {
  const mark = view.marks[target.closest("[data-mark]")?.dataset.mark];
  if (mark) (clicks === 2 && mark === view.markOf(view.selected) ? toggle : select)(mark);
}

/** Select the group of the item under the pointer or, if that is selected already, the item. */
function clickMap(event) {
  const item = itemMap.itemAt(event);
  if (item === undefined) return;
  const group = model.showsGroups ? model.level.nodes[model.groupOf[item]] : undefined;
  change(group === undefined || model.holds(group, view.selected.node) ? item : group);
}

async function copyMethod() {
  getSelection().selectAllChildren(byId("method"));
  // A notebook's frame may not use the clipboard. The text is then selected, ready for the keys.
  const copied = navigator.clipboard?.writeText(byId("method").textContent) ?? Promise.reject();
  byId("copy").textContent = await copied.then(
    () => "Copied",
    () => "Press Ctrl+C",
  );
}

const clicks = {
  tree: clickTree,
  map: clickMap,
  matches: goToEntry,
  members: goToEntry,
  groups: goToEntry,
  copy: copyMethod,
  toggle: () => toggle(view.selected),
  focus: () => zoomTo(view.selected.node),
  whole: () => change(view.selected.node, () => (model.top = model.root)),
  up: () => change(above(view.selected)),
  coarser: () => goToLevel(model.levelIndex - 1),
  finer: () => goToLevel(model.levelIndex + 1),
  reset: () => goToLevel(model.firstLevel, model.root),
  "zoom-in": () => view.zoom(ZOOM_STEP),
  "zoom-out": () => view.zoom(1 / ZOOM_STEP),
  "expand-all": () => change(view.selected.node, () => model.expandAll(model.top)),
  "save-members": () => saveMembers(model, view.selected),
  "save-evidence": () => saveEvidence(model, view.selected),
};
for (const [id, action] of Object.entries(clicks)) {
  byId(id).addEventListener("click", (event) => {
    action(event);
    // A button that has disabled or hidden itself would leave the keys with nowhere to go.
    if (byId(id).disabled || byId(id).closest("[hidden]")) view.viewport.focus();
  });
}

function above({ node, isRemainder }) {
  return isRemainder ? node : model.parent[node];
}

/** Handle these keys on an element, unless they are part of one of the browser's shortcuts. */
function onKeys(element, actions, applies = () => true) {
  element.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!(event.key in actions) || !applies(event)) return;
    event.preventDefault();
    actions[event.key](event);
  });
}

onKeys(view.viewport, {
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  ArrowRight: () => expand(view.selected),
  ArrowLeft: () => (isOpen(view.selected) ? toggle(view.selected) : change(above(view.selected))),
});

const [zoomIn, zoomOut] = [clicks["zoom-in"], clicks["zoom-out"]];
const isNotTyping = ({ target }) => target !== byId("search");
onKeys(document, { "+": zoomIn, "=": zoomIn, "-": zoomOut, "−": zoomOut }, isNotTyping);

for (const list of ["finder", "groups", "members"].map(byId)) {
  const move = (by) => {
    const stops = [...list.querySelectorAll("input, button")];
    stops[stops.indexOf(document.activeElement) + by]?.focus();
  };
  onKeys(list, { ArrowDown: () => move(1), ArrowUp: () => move(-1) });
}

view.viewport.addEventListener("scroll", () => view.draw());
view.viewport.addEventListener(
  "wheel",
  (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    view.zoom(
      Math.exp(-event.deltaY / 300),
      event.clientY - view.viewport.getBoundingClientRect().top,
    );
  },
  { passive: false },
);

const search = () => showMatches(labels, byId("search").value);
byId("search").addEventListener("input", search);
byId("search").addEventListener("focus", search);
onKeys(byId("search"), { Enter: () => byId("matches").querySelector("button")?.click() });
onKeys(byId("finder"), {
  Escape: () => {
    byId("matches").hidden = true;
    view.viewport.focus();
  },
});
document.addEventListener("click", ({ target }) => {
  if (!byId("finder").contains(target)) byId("matches").hidden = true;
});

addEventListener("beforeprint", () => view.print());

// The browser keeps a history entry's state over a reload. The file may have been written anew
// meanwhile, which the checksum at the end of the packed tree gives away.
const fingerprint = packed.slice(-16);

function savePlace() {
  const { levelIndex, shown, top } = model;
  const [{ selected, wantedPitch }, { scrollTop }] = [view, view.viewport];
  const place = { fingerprint, levelIndex, shown, top, selected, wantedPitch, scrollTop };
  history.replaceState(place, "");
}

function restorePlace({ levelIndex, shown, top, selected, wantedPitch, scrollTop }) {
  goToLevel(levelIndex);
  Object.assign(model, { shown, top });
  view.wantedPitch = wantedPitch;
  view.update();
  view.viewport.scrollTop = scrollTop;
  select(selected);
}

clicks.reset();
if (window.parent === window) {
  if (history.state?.fingerprint === fingerprint) restorePlace(history.state);
  let timer;
  const saveSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(savePlace, SAVE_DELAY);
  };
  for (const type of ["click", "keydown", "scroll", "wheel"])
    addEventListener(type, saveSoon, true);
}
new ResizeObserver(() => view.draw()).observe(view.viewport);
