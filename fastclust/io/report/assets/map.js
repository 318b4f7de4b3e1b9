// The map of vectors: a dot an item, and each large group's title at its median.
// A camera {x, y, zoom} puts the place (x, y), in shares of the map, at the middle of the canvas.

const MAP_MARGIN = 20;
const MAP_LABELS = 200; // Of the largest groups; those that would cover another are left out.
const MAP_REACH = 14; // How near, in pixels, the pointer must be to a dot.
const MAP_RINGS = 30; // Up to this many marked dots are ringed.
const MAP_DRAG = 5; // Pixels that a pointer may move and still click.
const MAX_ZOOM = 200;
const WHOLE_MAP = { x: 0.5, y: 0.5, zoom: 1 };

const mapCanvas = $("#map canvas");
let camera = WHOLE_MAP;
let highlighted = "";
let lassoBox = null;
let mapFrame = 0;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const mapSize = (canvas, zoom) =>
  [canvas.clientWidth, canvas.clientHeight].map((side) => (side - 2 * MAP_MARGIN) * zoom);

// Functions from an item to its pixel.
function mapScales(canvas, view) {
  const { x, y, steps } = data.map;
  const [width, height] = mapSize(canvas, view.zoom);
  const [left, top] = [canvas.clientWidth / 2, canvas.clientHeight / 2];
  return [
    (item) => left + (x[item] / steps - view.x) * width,
    (item) => top - (y[item] / steps - view.y) * height,
  ];
}

// Draws every item, faintly if some are `marked`, and returns the pen.
function drawMap(canvas, view, marked) {
  const [x, y] = mapScales(canvas, view);
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const style = getComputedStyle(canvas);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const radius = clamp(
    0.15 * Math.sqrt((width * height * view.zoom) / data.names.length),
    0.8,
    4.5,
  );

  function dots(items, size, isRinged = false) {
    let section;
    for (const item of items) {
      const [left, top] = [x(item), y(item)];
      if (left < 0 || top < 0 || left > width || top > height) continue;
      if (sectionOf(item) !== section) pen.fillStyle = colour((section = sectionOf(item)));
      // Squares are far quicker to draw, and look the same when this small.
      if (size < 1.5) pen.fillRect(left - size, top - size, 2 * size, 2 * size);
      else {
        pen.beginPath();
        pen.arc(left, top, size, 0, 2 * Math.PI);
        pen.fill();
        if (isRinged) pen.stroke();
      }
    }
  }

  pen.globalAlpha = marked ? 0.12 : 0.7;
  dots(data.names.keys(), radius);
  pen.globalAlpha = 1;
  pen.strokeStyle = style.color;
  if (marked?.length > MAP_RINGS) dots(marked, radius);
  else dots(marked ?? [], 5, true);
  labelMap(pen, x, y, style);
  return pen;
}

// The members with a group's median place along each axis.
function middleOf(group) {
  const median = (places) =>
    group.members.toSorted((a, b) => places[a] - places[b])[group.members.length >> 1];
  return (group.middle ??= [median(data.map.x), median(data.map.y)]);
}

function labelMap(pen, x, y, style) {
  pen.save();
  Object.assign(pen, {
    font: `600 13px ${style.fontFamily}`,
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
    lineWidth: 4,
    strokeStyle: style.backgroundColor,
    fillStyle: style.color,
  });
  const drawn = [];
  for (const group of groups().sort(ORDERS.size).slice(0, MAP_LABELS)) {
    const text = (group.name || group.key).replace(/(?<=^.{24}).+/su, "…");
    const [left, top, half] = [
      x(middleOf(group)[0]),
      y(middleOf(group)[1]),
      pen.measureText(text).width / 2 + 4,
    ];
    const covers = (other) =>
      Math.abs(other.left - left) < other.half + half && Math.abs(other.top - top) < 18;
    if (drawn.some(covers)) continue;
    drawn.push({ left, top, half });
    pen.strokeText(text, left, top);
    pen.fillText(text, left, top);
  }
  pen.restore();
}

function drawMainMap() {
  if (!data.map) return;
  cancelAnimationFrame(mapFrame);
  mapFrame = requestAnimationFrame(() => {
    const marked = selected.size ? [...selected] : (hits ?? sections.get(highlighted)?.members);
    const pen = drawMap(mapCanvas, camera, marked);
    if (lassoBox) pen.strokeRect(lassoBox.x, lassoBox.y, lassoBox.width, lassoBox.height);
    // Until the map is zoomed, a finger on it still scrolls the page.
    mapCanvas.style.touchAction = camera.zoom > 1 || isLassoOn() ? "none" : "pan-y";
  });
}

// Lists the groups that can be highlighted; the one on show is.
function updateMap() {
  if (!data.map) return;
  highlighted = address.group ?? "";
  const option = (group) =>
    element("option", { value: group.key }, `${title(group)} (${number(group.size)})`);
  $("#highlight").replaceChildren(element("option", { value: "" }, "Highlight a group"));
  for (const group of orderedGroups()) $("#highlight").append(option(group));
  $("#highlight").value = isGroup({ key: highlighted }) ? highlighted : "";
  drawMainMap();
}

// Moves the map by pixels, and zooms it by `factor` around a pixel.
function moveCamera(
  right,
  down,
  factor = 1,
  left = mapCanvas.clientWidth / 2,
  top = mapCanvas.clientHeight / 2,
) {
  const zoom = clamp(camera.zoom * factor, 1, MAX_ZOOM);
  const [width, height] = mapSize(mapCanvas, camera.zoom);
  const pull = 1 - camera.zoom / zoom;
  const within = (share) => clamp(share, 0.5 / zoom, 1 - 0.5 / zoom);
  camera = {
    x: within(camera.x + ((left - mapCanvas.clientWidth / 2) * pull - right) / width),
    y: within(camera.y - ((top - mapCanvas.clientHeight / 2) * pull - down) / height),
    zoom,
  };
  drawMainMap();
}

// Returns the item under the pointer, or -1.
function itemOnMap({ offsetX, offsetY }) {
  const [x, y] = mapScales(mapCanvas, camera);
  let [nearest, least] = [-1, MAP_REACH ** 2];
  for (const item of data.names.keys()) {
    const squared = (x(item) - offsetX) ** 2 + (y(item) - offsetY) ** 2;
    if (squared < least) [nearest, least] = [item, squared];
  }
  return nearest;
}

const isLassoOn = () => $("#lasso").ariaPressed === "true";

function setLasso(isOn) {
  $("#lasso").ariaPressed = isOn;
  drawMainMap();
}

function selectBox({ left, right, top, bottom }) {
  const [x, y] = mapScales(mapCanvas, camera);
  const isInside = (item) =>
    x(item) >= left && x(item) <= right && y(item) >= top && y(item) <= bottom;
  select((sections.get(highlighted)?.members ?? range(0, homes.length)).filter(isInside), true);
}

// One pointer drags the map or a box, and two pinch.
function followPointers() {
  const pointers = new Map();
  let [press, hasMoved] = [null, false];
  const spot = ({ offsetX: x, offsetY: y }) => ({ x, y });
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  mapCanvas.onpointerdown = (event) => {
    if (event.button) return;
    mapCanvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, spot(event));
    [press, hasMoved] = [
      { ...spot(event), isLasso: event.shiftKey || isLassoOn() },
      pointers.size > 1,
    ];
  };
  mapCanvas.onpointermove = (event) => {
    const [before, now] = [pointers.get(event.pointerId), spot(event)];
    if (!before) return describeDot(itemOnMap(event));
    const other = [...pointers.values()].find((each) => each !== before);
    pointers.set(event.pointerId, now);
    hasMoved ||= distance(press, now) > MAP_DRAG;
    if (other)
      return moveCamera(
        0,
        0,
        distance(now, other) / (distance(before, other) || 1),
        other.x,
        other.y,
      );
    if (!press.isLasso) return moveCamera(now.x - before.x, now.y - before.y);
    lassoBox = new DOMRect(press.x, press.y, now.x - press.x, now.y - press.y);
    return drawMainMap();
  };
  mapCanvas.onpointerup = mapCanvas.onpointercancel = ({ pointerId }) => {
    pointers.delete(pointerId);
    if (!lassoBox) return;
    selectBox(lassoBox);
    lassoBox = null;
    setLasso(false);
  };
  mapCanvas.onclick = (event) => {
    if (!hasMoved && itemOnMap(event) >= 0) openItem(itemOnMap(event));
  };
}

function describeDot(item) {
  mapCanvas.style.cursor = isLassoOn() ? "crosshair" : item < 0 ? "" : "pointer";
  $("#map output").value = item < 0 ? "" : `${fullName(item)} · ${title(sectionOf(item))}`;
}

function onMapKey(event) {
  const step = mapCanvas.clientHeight / 5;
  const moves = {
    ArrowLeft: [step, 0],
    ArrowRight: [-step, 0],
    ArrowUp: [0, step],
    ArrowDown: [0, -step],
    "+": [0, 0, 2],
    "=": [0, 0, 2],
    "-": [0, 0, 0.5],
    0: [0, 0, 0],
  };
  if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  moveCamera(...moves[event.key]);
}

function startMap() {
  $("#map").hidden = false;
  $("#map figcaption").textContent = data.map.islands
    ? "Each group found is an island, drawn on its own two main axes. Alike groups tend to be neighbours, but the gaps between them measure nothing."
    : "The vectors as they are, each axis stretched to fit.";
  new ResizeObserver(drawMainMap).observe(mapCanvas);
  matchMedia("(prefers-color-scheme: dark)").onchange = drawMainMap;
  followPointers();
  mapCanvas.onkeydown = onMapKey;
  // A plain wheel scrolls the page, until the map is zoomed. A trackpad's pinch comes with Ctrl.
  mapCanvas.addEventListener(
    "wheel",
    (event) => {
      if (camera.zoom === 1 && !event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      moveCamera(0, 0, 2 ** (-clamp(event.deltaY, -30, 30) / 60), event.offsetX, event.offsetY);
    },
    { passive: false },
  );
  $("#zoom-in").onclick = () => moveCamera(0, 0, 2);
  $("#zoom-out").onclick = () => moveCamera(0, 0, 0.5);
  $("#zoom-fit").onclick = () => moveCamera(0, 0, 0);
  $("#lasso").onclick = () => setLasso(!isLassoOn());
  $("#highlight").onchange = ({ target }) =>
    go(href({ group: target.value }), { state: { scroll: scrollY } });
}
