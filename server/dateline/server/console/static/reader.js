// The reader's page: asks for the feeds at a point, marks that point on every map, and zooms.
const form = document.getElementById("ask");
const maps = [...form.querySelectorAll(".map")]; // the large one first
const selects = [...form.querySelectorAll("select")];
const byId = (id) => document.getElementById(id);
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": "in", "=": "in", "-": "out" };
const MIDDLE = [0.5, 0.5];

const pins = new Map(); // for each map: [across, down], each from 0 to 1, or null
let match = ""; // the article that was chosen among those that "Why not?" found
let last = Promise.resolve();

// Each request starts from what the one before it has left on the page.
const inTurn = (task) => (last = last.then(task, task));
const frameOf = (map) => map.querySelector("[name=frame]").value;

function put(element, point) {
  [element.style.left, element.style.top] = point.map((part) => `${100 * part}%`);
}

function movePin(map, point) {
  const pin = map.querySelector(".pin");
  pins.set(map, point);
  pin.hidden = !point;
  if (point) put(pin, point);
}

function showMarks() {
  for (const mark of form.querySelectorAll(".mark")) put(mark, JSON.parse(mark.dataset.point));
}

function showPins() {
  JSON.parse(byId("feeds").dataset.pins).forEach((point, index) => movePin(maps[index], point));
}

function bringIntoView(element) {
  const { top } = element.getBoundingClientRect();
  if (top < 0 || top > innerHeight * 0.6) element.scrollIntoView();
}

// Sends the form, and returns the reply's element with an id. If there is none, it says why.
async function send(action, fields, id) {
  const body = new URLSearchParams(new FormData(form));
  for (const [name, value] of Object.entries(fields)) body.set(name, value);
  const reply = await fetch(action, { method: "POST", body }).catch(() => null);
  if ([401, 403, 404].includes(reply?.status)) return location.reload(); // signed out, or erased
  const text = (await reply?.text().catch(() => "")) ?? "";
  const page = new DOMParser().parseFromString(text, "text/html");
  const found = page.getElementById(id);
  const problem = page.getElementById("problem")?.textContent;
  byId("problem").textContent = found ? "" : (problem ?? "The server did not answer. Try again.");
  if (!found) bringIntoView(byId("problem"));
  return found;
}

// Without a `point` among the fields, the server takes the latitude and longitude in `at`.
async function showFeeds(fields) {
  byId("feeds").setAttribute("aria-busy", "true");
  const feeds = await send(form.action, { match, ...fields }, "feeds");
  if (feeds) {
    byId("answers").replaceChildren(feeds.nextElementSibling ?? "");
    byId("feeds").replaceWith(feeds);
    form.elements.at.value = feeds.dataset.at;
    const said = form.querySelector(".cause, .here b").textContent;
    byId("said").textContent = `Feeds updated. ${said}`;
  } else {
    byId("feeds").removeAttribute("aria-busy");
    const shown = JSON.parse(byId("feeds").dataset.strategies);
    selects.forEach((select, index) => (select.value = shown[index]));
  }
  showPins();
}

// The address keeps the strategies, for Back. It must never hold the point.
async function compare() {
  await ask();
  const chosen = selects.map((select) => ["strategy", select.value]);
  history.replaceState(null, "", `?${new URLSearchParams(chosen)}`);
}

async function showZoomed(zoom) {
  const [map] = maps;
  const pin = pins.get(map);
  const fields = { zoom, on: frameOf(map), point: pin ?? MIDDLE, at: byId("feeds").dataset.at };
  const zoomed = await send(form.dataset.zoomAction, fields, "zoomed");
  if (!zoomed) return;
  if (map.contains(document.activeElement)) map.focus();
  map.querySelector(".ground").replaceWith(zoomed.firstElementChild);
  const isAboutPin = pin && Object.values(ZOOMS).includes(zoom);
  movePin(map, isAboutPin ? MIDDLE : JSON.parse(zoomed.dataset.pin));
  showMarks();
}

const ask = (fields = {}) => inTurn(() => showFeeds(fields));
const zoom = (to) => inTurn(() => showZoomed(to));

function askAt(map, point) {
  movePin(map, point);
  ask({ on: frameOf(map), point });
}

for (const map of maps) {
  map.addEventListener("click", ({ target, clientX, clientY }) => {
    const { left, top, width, height } = map.getBoundingClientRect();
    if (!target.closest("button")) askAt(map, [(clientX - left) / width, (clientY - top) / height]);
  });
  map.addEventListener("keydown", (event) => {
    const point = pins.get(map) ?? MIDDLE;
    if (event.target !== map || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      const step = event.shiftKey ? 0.1 : 0.02;
      const moved = point.map((part, axis) => part + step * ARROWS[event.key][axis]);
      movePin(map, moved.map((part) => Math.min(Math.max(part, 0), 1)));
    } else if (event.key === "Enter" || event.key === " ") {
      askAt(map, point);
    } else if (event.key in ZOOMS && map === maps[0]) {
      zoom(ZOOMS[event.key]);
    } else {
      return;
    }
    event.preventDefault();
  });
}

form.addEventListener("click", async ({ target }) => {
  const button = target.closest("button[type=button]");
  if (button?.dataset.zoom) {
    zoom(button.dataset.zoom);
  } else if (button?.dataset.match) {
    match = button.dataset.match;
    await ask();
    byId("answer")?.focus();
  } else if (button) {
    await ask({ at: button.dataset.at });
    if (button.closest(".place")) byId("compare").focus({ preventScroll: true });
    if (!button.closest(".map")) bringIntoView(byId("compare"));
  }
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await ask();
  bringIntoView(byId("compare"));
});
form.elements.missing.addEventListener("input", () => (match = ""));
for (const select of selects) select.addEventListener("change", compare);
showMarks();
showPins();
