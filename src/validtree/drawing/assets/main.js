// What each control does.

const ZOOM_STEP = 1.4;

const model = new Model(await unpack(byId("packed").textContent));
const view = new View(model);

function select(node) {
  view.selected = node;
  view.draw();
  showNode(model, node);
}

/** Make a change to the model, and then select a node and bring it into sight. */
function change(node, action = () => {}) {
  action(node);
  model.reveal(node);
  view.update();
  view.scrollTo(node);
  select(node);
}

function toggle(node) {
  change(node, () => (model.isOpen(node) ? model.collapse(node) : model.expand(node)));
}

function zoomTo(node) {
  const isThere = model.top === node;
  change(node, () => {
    model.top = isThere ? model.root : node;
    if (!model.isOpen(node)) model.expand(node);
  });
}

/** Select the next or the previous node of the picture. */
function step(by) {
  const nodes = view.marks.filter((mark) => !mark.isRemainder).map((mark) => mark.node);
  change(nodes[nodes.indexOf(view.selected) + by] ?? view.selected);
}

function goToItem({ target }) {
  if (target.dataset.item === undefined) return;
  byId("matches").hidden = true;
  view.zoom(Math.max(1, PITCH.usual / view.pitch));
  change(Number(target.dataset.item));
}

function clickTree({ target, detail: clicks }) {
  const mark = view.marks[target.closest("[data-mark]")?.dataset.mark];
  if (mark?.isRemainder) {
    model.expand(mark.node);
    view.update();
    select(mark.node);
  } else if (mark) {
    (clicks === 2 && mark.node === view.selected ? toggle : select)(mark.node);
  }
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
  matches: goToItem,
  members: goToItem,
  copy: copyMethod,
  toggle: () => toggle(view.selected),
  focus: () => zoomTo(view.selected),
  up: () => change(model.parent[view.selected]),
  "zoom-in": () => view.zoom(ZOOM_STEP),
  "zoom-out": () => view.zoom(1 / ZOOM_STEP),
  "expand-all": () => change(view.selected, () => model.expandAll(model.top)),
  "save-members": () => saveMembers(model, view.selected),
  "save-evidence": () => saveEvidence(model, view.selected),
  reset: start,
};
for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);

const keys = {
  ArrowDown: () => step(1),
  ArrowUp: () => step(-1),
  ArrowRight: (node) => change(node, () => model.expand(node)),
  ArrowLeft: (node) => (model.isOpen(node) ? toggle(node) : change(model.parent[node])),
};
view.viewport.addEventListener("keydown", (event) => {
  if (!(event.key in keys)) return;
  event.preventDefault();
  keys[event.key](view.selected);
});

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

byId("search").addEventListener("input", ({ target }) => showMatches(model, target.value));
byId("search").addEventListener("keydown", ({ key }) => {
  if (key === "Enter") byId("matches").querySelector("button")?.click();
});
document.addEventListener("click", ({ target }) => {
  if (!byId("finder").contains(target)) byId("matches").hidden = true;
});

function start() {
  model.reset();
  view.wantedPitch = PITCH.usual;
  view.update();
  view.viewport.scrollTop = 0;
  select(model.root);
}

showLegend(model);
start();
new ResizeObserver(() => view.draw()).observe(view.viewport);
