// The dialog that shows one item and the evidence for its group.

const dialog = $("dialog");
const PAIR = { height: 300, gap: 12 }; // In the units of the drawing of two linked photos.
let shown = { item: -1, among: [] };

// `among` holds the items that the arrows step through.
async function showDetail(item, among = null) {
  const section = sectionOf(item);
  const request = (shown = { item, among: among ?? range(section.start, section.stop) });
  const evidence = await evidenceFor(item);
  if (shown !== request) return;
  $("#detail-name").replaceChildren(element("bdi", {}, shortName(item)));
  $("#detail").replaceChildren(evidence, facts(item));
  if (!dialog.open) dialog.showModal();
  if (!dialog.contains(document.activeElement)) $("#close").focus();
  if (data.map) drawMap(evidence, [item]);
}

function stepDetail(step) {
  const { item, among } = shown;
  showDetail(among.at((among.indexOf(item) + step) % among.length), among);
}

async function evidenceFor(item) {
  if (data.map) return element("canvas", { role: "img", ariaLabel: "Its place on the map" });
  const preview = await previewOf(item);
  const other = data.ties[item] && (await previewOf(data.ties[item][0]));
  const pair = preview.jpeg && other?.jpeg && (await drawPair(preview, other).catch(() => null));
  return pair || element("div", { className: "single" }, previewElement(preview));
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Two photos side by side, with a line for each match.
async function drawPair(preview, other) {
  const { height, gap } = PAIR;
  const images = [preview, other].map(previewElement);
  await Promise.all(images.map((image) => image.decode()));
  const widths = images.map((image) => (height * image.naturalWidth) / image.naturalHeight);
  const lefts = [0, widths[0] + gap];
  const drawing = shape("svg", {
    viewBox: `0 0 ${lefts[1] + widths[1]} ${height}`,
    role: "img",
    "aria-label": "The two linked photos, with lines between matching points",
  });
  images.forEach(({ src }, side) => {
    drawing.append(shape("image", { href: src, x: lefts[side], width: widths[side], height }));
  });
  const shares = Array.from(atob(preview.points ?? ""), (byte) => byte.charCodeAt(0) / 255);
  for (let start = 0; start < shares.length; start += 4) {
    const [[x1, y1], [x2, y2]] = [0, 1].map((side) => [
      lefts[side] + widths[side] * shares[start + 2 * side],
      height * shares[start + 2 * side + 1],
    ]);
    drawing.append(
      shape("line", { x1, y1, x2, y2 }),
      shape("circle", { cx: x1, cy: y1, r: 2.5 }),
      shape("circle", { cx: x2, cy: y2, r: 2.5 }),
    );
  }
  return drawing;
}

function itemLink(item) {
  const onclick = () => showDetail(item);
  return element("button", { className: "link", onclick }, element("bdi", {}, fullName(item)));
}

function fileLink(item) {
  const path = data.folder + data.names[item];
  const name = element("bdi", {}, path);
  if (!path.startsWith("/") || !path.isWellFormed?.()) return name;
  const href = `file://${path.split("/").map(encodeURIComponent).join("/")}`;
  return element("a", { href, target: "_blank" }, name);
}

function facts(item) {
  const section = sectionOf(item);
  const list = element("dl");
  const add = (term, ...parts) => list.append(element("dt", {}, term), element("dd", {}, ...parts));
  if (isGroup(section)) {
    const isWhole = section.stop - section.start === section.size;
    const rank = isWhole ? `${number(item - section.start + 1)} of ` : "one of ";
    add(title(section), rank + number(section.size), isWhole && ", from typical to doubtful");
  } else {
    add(title(section), data.reasons[item] ?? `in no ${data.nouns.group}`);
  }
  if (data.confidences[item] !== null) add("Confidence", `${data.confidences[item]}%`);
  if (item in data.ties) {
    const [other, matches] = data.ties[item];
    add("Linked to", itemLink(other), ` by ${count(matches, "match", "matches")}`);
  }
  if (item in data.twins) add("Identical to", itemLink(data.twins[item]));
  if (data.job !== "vectors") add("File", fileLink(item));
  return list;
}

$("#previous").onclick = () => stepDetail(-1);
$("#next").onclick = () => stepDetail(1);
$("#close").onclick = () => dialog.close();
dialog.onclick = ({ target }) => target === dialog && dialog.close();
dialog.onclose = () => (shown = { ...shown }); // Drops a request that is still under way.
