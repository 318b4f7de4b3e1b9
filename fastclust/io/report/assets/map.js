// The map of vectors: a dot an item, and each large group's number at its median.

const MAP_MARGIN = 20;
const MAP_LABELS = 40;
const MAP_REACH = 14; // How near, in pixels, the pointer must be to a dot.
const MAP_RINGS = 200; // Up to this many marked dots are ringed.

function mapScales(canvas) {
  const { x, y, steps } = data.map;
  const width = canvas.clientWidth - 2 * MAP_MARGIN;
  const height = canvas.clientHeight - 2 * MAP_MARGIN;
  return [
    (item) => MAP_MARGIN + (x[item] / steps) * width,
    (item) => MAP_MARGIN + (1 - y[item] / steps) * height,
  ];
}

// Draws every item, faintly if some are `marked`.
function drawMap(canvas, marked = null) {
  const [x, y] = mapScales(canvas);
  const style = getComputedStyle(canvas);
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const radius = Math.min(Math.max(110 / Math.sqrt(data.names.length), 0.8), 4.5);

  function circle(item, size) {
    pen.beginPath();
    pen.arc(x(item), y(item), size, 0, 2 * Math.PI);
    pen.fill();
  }

  function dots(items) {
    let section;
    for (const item of items) {
      if (sectionOf(item) !== section) pen.fillStyle = colour((section = sectionOf(item)));
      // Squares are far quicker to draw, and look the same when this small.
      if (radius < 1.5) pen.fillRect(x(item) - radius, y(item) - radius, 2 * radius, 2 * radius);
      else circle(item, radius);
    }
  }

  pen.globalAlpha = marked ? 0.15 : 0.7;
  dots(data.names.keys());
  pen.globalAlpha = 1;
  pen.strokeStyle = style.color;
  if (marked?.length > MAP_RINGS) dots(marked);
  else {
    for (const item of marked ?? []) {
      pen.fillStyle = colour(sectionOf(item));
      circle(item, 5);
      pen.stroke();
    }
  }
  if (!marked) labelMap(pen, x, y, style);
}

function labelMap(pen, x, y, style) {
  const median = (values) => Float32Array.from(values).sort()[values.length >> 1];
  Object.assign(pen, {
    font: `600 14px ${style.fontFamily}`,
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
    lineWidth: 4,
    strokeStyle: style.backgroundColor,
    fillStyle: style.color,
  });
  for (const { name, start, stop } of groups.slice(0, MAP_LABELS)) {
    const [left, top] = [x, y].map((scale) => median(range(start, stop).map(scale)));
    pen.strokeText(name, left, top);
    pen.fillText(name, left, top);
  }
}

// Returns the item under the pointer, or -1.
function itemOnMap(canvas, { offsetX, offsetY }) {
  const [x, y] = mapScales(canvas);
  let [nearest, least] = [-1, MAP_REACH ** 2];
  for (const item of data.names.keys()) {
    const squared = (x(item) - offsetX) ** 2 + (y(item) - offsetY) ** 2;
    if (squared < least) [nearest, least] = [item, squared];
  }
  return nearest;
}
