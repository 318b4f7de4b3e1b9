// The report's data. An item is an index into its columns; a section is a range of items.
// Names and excerpts enter the page only as text nodes or attribute values, never as markup.

const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const previews = JSON.parse($("#previews").textContent);
const groups = data.sections.slice(0, -2);
const [unmatched, skipped] = data.sections.slice(-2);

const sectionIndex = new Uint32Array(data.names.length);
data.sections.forEach(({ start, stop }, index) => sectionIndex.fill(index, start, stop));

const sectionOf = (item) => data.sections[sectionIndex[item]];
const isGroup = (section) => typeof section.name === "number";
const range = (start, stop) => Array.from({ length: stop - start }, (_, index) => start + index);
const capitalize = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const number = (value) => value.toLocaleString("en");
const count = (value, noun, plural = `${noun}s`) => `${number(value)} ${value === 1 ? noun : plural}`;

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function title(section) {
  return capitalize(isGroup(section) ? `${data.nouns.group} ${section.name}` : section.name);
}

// Steps of the golden angle keep the hues of groups with near numbers far apart.
function colour(section) {
  if (!isGroup(section)) return "#8d8c86";
  return `oklch(${[0.64, 0.74, 0.56][section.name % 3]} 0.12 ${(245 + section.name * 137.5) % 360})`;
}

function fullName(item) {
  return data.names[item] + (data.pages[item] ? `, page ${data.pages[item]}` : "");
}

function shortName(item) {
  return data.job === "vectors" ? fullName(item) : fullName(item).split(/[/\\]/).pop();
}

// Each script beside the page calls this.
function addPreviews(more) {
  Object.assign(previews, more);
}

const packsLoading = new Map();

// Resolves to {jpeg, text, points}, any of which may be missing.
async function previewOf(item) {
  const src = data.packs[Math.floor(item / data.packItems)];
  if (!previews[item] && src) {
    if (!packsLoading.has(src)) {
      packsLoading.set(src, new Promise((done) => {
        document.head.append(element("script", { src, onload: done, onerror: done }));
      }));
    }
    await packsLoading.get(src);
  }
  return previews[item] ?? {};
}

function previewElement({ jpeg, text }) {
  if (jpeg) return element("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: "" });
  if (text) return element("span", { className: "excerpt", dir: "auto" }, text);
  return element("span", { className: "absent" }, "No preview");
}
