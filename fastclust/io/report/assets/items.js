// The report's data. An item is an index into its columns; a section is a group, or the unmatched
// or skipped items. Names and excerpts enter the page only as text, never as markup.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);

const range = (start, stop) => Array.from({ length: stop - start }, (_, index) => start + index);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const number = (value) => value.toLocaleString("en");
const count = (value, noun, plural = `${noun}s`) =>
  `${number(value)} ${value === 1 ? noun : plural}`;

// For searching: without case and accents, and with one kind of slash.
const fold = (text) =>
  text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("\\", "/");

const traitSets = data.traits.values.map((values) =>
  Object.fromEntries(data.traits.fields.map((field, index) => [field, values[index]])),
);
const traits = (item) => traitSets[data.traits.codes[item]];

const hasFiles = data.job !== "vectors";
// The numbered parts of a decoded file are the records of a table.
const partNoun = (item) => (traits(item).encoding ? "record" : "page");
const [firstPart] = Object.keys(data.pages);
const ITEM_NOUNS = { scenes: "photo", documents: "document", images: "image", vectors: "vector" };
const nouns = {
  item: firstPart ? partNoun(firstPart) : ITEM_NOUNS[data.job],
  group: data.job === "scenes" ? "scene" : "group",
};
const total = sum(data.sections.map(({ size }) => size));

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

const button = (text, onclick, className = "button") =>
  element("button", { type: "button", className, onclick }, text);
const isolated = (text) => element("bdi", {}, text);

const isGroup = ({ key }) => key !== "unmatched" && key !== "skipped";
const numbered = ({ key }) => capitalize(isGroup({ key }) ? `${nouns.group} ${key}` : key);
const title = (section) => section.name || numbered(section);

// Steps of the golden angle keep the hues of groups with near numbers far apart.
function colour(section) {
  if (!isGroup(section)) return "#8d8c86";
  return `oklch(${[0.64, 0.74, 0.56][section.key % 3]} 0.12 ${(245 + section.key * 137.5) % 360})`;
}

function swatch(section) {
  const dot = element("span", { className: "swatch" });
  dot.style.background = colour(section);
  return dot;
}

const pathOf = (item) => data.folder + data.names[item];
const fullName = (item) =>
  data.names[item] + (data.pages[item] ? `, ${partNoun(item)} ${data.pages[item]}` : "");
const shortName = (item) => (hasFiles ? fullName(item).split(/[/\\]/).pop() : fullName(item));
const confidenceOf = (item) => (data.confidences[item] < 0 ? null : data.confidences[item]);

// The address of an item's file. Python holds a byte that is not UTF-8 as a lone surrogate.
function fileUrl(item) {
  const path = pathOf(item);
  const slashed = path.startsWith("/") ? path : path.replaceAll("\\", "/").replace(/^(?!\/)/, "/");
  const encoded = slashed.replace(/[^/:]/gu, (letter) =>
    /\p{Cs}/u.test(letter)
      ? `%${(letter.charCodeAt(0) & 255).toString(16)}`
      : encodeURIComponent(letter),
  );
  const isPage = data.pages[item] && partNoun(item) === "page";
  return `file://${encoded}${isPage ? `#page=${data.pages[item]}` : ""}`;
}

const previews = { text: {}, jpeg: {}, points: {} };
const packs = JSON.parse($("#packs").textContent);
const packsLoading = new Map();

// Each script beside the page calls this.
function addPreviews(pack) {
  for (const kind in previews) Object.assign(previews[kind], pack[kind]);
}
JSON.parse($("#previews").textContent).forEach(addPreviews);

// Resolves to {jpeg, text, points}, any of which may be missing.
async function previewOf(item) {
  const isHere = item in previews.jpeg || item in previews.text;
  const src = !isHere && packs.findLast(([first]) => first <= item)?.[1];
  if (src && !packsLoading.has(src)) {
    const load = (done) =>
      document.head.append(element("script", { src, onload: done, onerror: done }));
    packsLoading.set(src, new Promise(load));
  }
  await packsLoading.get(src);
  return { jpeg: previews.jpeg[item], text: previews.text[item], points: previews.points[item] };
}

function previewElement({ jpeg, text }) {
  if (jpeg)
    return element("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: "", draggable: false });
  if (text) return element("span", { className: "excerpt", dir: "auto" }, text);
  return element("span", { className: "absent" }, "No preview");
}

// Previews are fetched as their frames near the screen, since a pack may be a megabyte.
const nearScreen = new IntersectionObserver(
  (entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      nearScreen.unobserve(target);
      previewOf(Number(target.dataset.of)).then((preview) =>
        target.append(previewElement(preview)),
      );
    }
  },
  { rootMargin: "1000px" },
);

function frame(item) {
  const node = element("span", { className: "frame" });
  Object.assign(node.dataset, { of: item, turn: traits(item).rotation ?? 0 });
  nearScreen.observe(node);
  return node;
}
