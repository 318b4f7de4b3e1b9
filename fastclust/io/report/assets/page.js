// The galleries, the search and the keys. Long lists are built a batch at a time.

const BATCH = { groups: 48, tiles: 240, rows: 200, results: 48 };
const SIZES_DRAWN = 120; // Smaller groups share the last piece of the bar of sizes.
const ARROWS = { ArrowLeft: -1, ArrowRight: 1 };

// Fills `list` with the first entries, and returns it with a button that adds more.
function paged(list, entries, build, first, batch = first) {
  let built = 0;
  const more = element("button", { className: "more" });
  function extend(by) {
    const nodes = entries.slice(built, (built += by)).flatMap((entry) => build(entry));
    list.append(...nodes);
    more.hidden = built >= entries.length;
    more.textContent = `Show more (${number(entries.length - built)} left)`;
    return nodes;
  }
  more.onclick = () => {
    const buttonIn = (node) => node.closest("button") ?? node.querySelector("button");
    extend(batch).map(buttonIn).find(Boolean)?.focus({ preventScroll: true });
  };
  extend(first);
  return [list, more];
}

function tile(item, among = null, remark = "") {
  const button = element("button", {
    className: "tile",
    title: fullName(item),
    onclick: () => showDetail(item, among),
  });
  if (data.job !== "vectors") {
    const frame = element("span", { className: "frame" });
    previewOf(item).then((preview) => frame.append(previewElement(preview)));
    button.append(frame);
  }
  button.append(element("bdi", { className: "name" }, shortName(item)));
  if (remark) button.append(element("span", { className: "remark" }, remark));
  return button;
}

const gallery = (look, ...tiles) => element("div", { className: `gallery ${look}` }, ...tiles);
const label = (text) => element("h3", {}, text);

// A group's few most typical and most doubtful members.
function groupEnds({ start, stop, look }) {
  const [typical, doubtful] = data.overview[look];
  const end = (text, items) =>
    element("div", {}, label(text), gallery(look, ...items.map((item) => tile(item))));
  return element(
    "div",
    { className: "ends" },
    end("Most typical", range(start, start + typical)),
    end("Most doubtful", range(stop - doubtful, stop)),
  );
}

function groupMembers({ start, stop, look }) {
  return element("div", {}, ...paged(gallery(look), range(start, stop), tile, BATCH.tiles));
}

function weakestLink({ start, stop }) {
  const tied = range(start, stop).filter((item) => item in data.ties);
  if (!tied.length) return null;
  const matches = (item) => data.ties[item][1];
  const weakest = tied.reduce((a, b) => (matches(b) < matches(a) ? b : a));
  const text = (stop - start > 2 ? "weakest link: " : "") + count(matches(weakest), "match", "matches");
  return element("button", { className: "link quiet", onclick: () => showDetail(weakest) }, text);
}

function caption({ name }) {
  if (!data.captions[name]) return null;
  const { script, words } = data.captions[name];
  const chips = words.map((word) => element("bdi", {}, word));
  return element("p", { className: "words" }, script && element("span", {}, script), ...chips);
}

function groupCard(group) {
  const listed = group.stop - group.start;
  const room = data.overview[group.look].reduce((a, b) => a + b);
  const size = element("small", {}, count(group.size, data.nouns.item));
  const heading = element("h2", {}, title(group), " ", size);
  const bar = element("div", { className: "bar" }, heading, weakestLink(group));
  let members = listed > room ? groupEnds(group) : groupMembers(group);
  if (listed > room) {
    const all = listed < group.size ? `Show ${number(listed)}` : "Show all";
    const toggle = element("button", { className: "link", ariaExpanded: "false" }, all);
    toggle.onclick = () => {
      const opening = toggle.ariaExpanded === "false";
      Object.assign(toggle, { ariaExpanded: opening, textContent: opening ? "Show fewer" : all });
      const next = opening ? groupMembers(group) : groupEnds(group);
      members.replaceWith(next);
      members = next;
    };
    bar.append(toggle);
  }
  const share = group.look === "picture" ? listed / room : 1;
  const width = share > 1 / 2 ? "whole" : share > 1 / 4 ? "half" : "quarter";
  const card = element("article", { className: `group ${width}` }, bar, caption(group), members);
  card.style.setProperty("--group", colour(group));
  return card;
}

function drawSizes() {
  const rest = groups.slice(SIZES_DRAWN).reduce((sum, { size }) => sum + size, 0);
  const pieces = [...groups.slice(0, SIZES_DRAWN), { name: `smaller ${data.nouns.group}s`, size: rest }];
  for (const section of [...pieces, unmatched, skipped].filter(({ size }) => size)) {
    const piece = element("span", { title: `${title(section)}: ${number(section.size)}` });
    piece.style.flexGrow = section.size;
    if (pieces.includes(section)) piece.style.background = colour(section);
    $("#sizes").append(piece);
  }
}

function listUnmatched({ start, stop, look }) {
  const build = (item) => {
    const reason = data.reasons[item];
    const isNew = reason && (item === start || reason !== data.reasons[item - 1]);
    return isNew ? [element("p", { className: "reason" }, capitalize(reason)), tile(item)] : tile(item);
  };
  return paged(gallery(look), range(start, stop), build, data.leftoversOnShow, BATCH.tiles);
}

function listSkipped({ start, stop }) {
  const build = (item) => [
    element("dt", {}, element("bdi", {}, fullName(item))),
    element("dd", {}, data.reasons[item]),
  ];
  return paged(element("dl"), range(start, stop), build, BATCH.rows);
}

// Searching ignores case and accents, and wants every word.
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
let foldedNames = null;
let found = null;

function find(query) {
  foldedNames ??= data.names.map((_, item) => fold(fullName(item)));
  const wanted = fold(query.startsWith(data.folder) ? query.slice(data.folder.length) : query);
  const words = wanted.split(/\s+/);
  const isHit = (item) => words.every((word) => foldedNames[item].includes(word));
  const isExact = (item) => `/${foldedNames[item]}`.endsWith(`/${wanted}`);
  const hits = [...foldedNames.keys()].filter(isHit);
  return [...hits.filter(isExact), ...hits.filter((item) => !isExact(item))];
}

function search() {
  const query = $("#search").value.trim();
  found = query ? find(query) : null;
  $("#overview").hidden = Boolean(found);
  $("#results").hidden = !found;
  $("#results > div").replaceChildren();
  if (found) {
    const remark = (item) => [title(sectionOf(item)), data.reasons[item]].filter(Boolean).join(": ");
    const build = (item) => tile(item, found, remark(item));
    const look = (found.length ? sectionOf(found[0]) : unmatched).look;
    $("#results h2").textContent = `${count(found.length, "name")} with “${query}”`;
    $("#results > div").append(...paged(gallery(look), found, build, BATCH.results, BATCH.tiles));
    scrollTo(0, Math.min(scrollY, $("header").offsetHeight));
  }
  if (data.map) drawMap($("#map canvas"), found);
}

function clearSearch() {
  $("#search").value = "";
  search();
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (dialog.open) {
    if (key in ARROWS) stepDetail(ARROWS[key]);
  } else if (key === "Escape" && found) {
    clearSearch();
  } else if (target === $("#search")) {
    if (key === "ArrowDown" || key === "Enter") {
      event.preventDefault();
      $("#results .tile")?.focus();
    }
  } else if (key === "/") {
    event.preventDefault();
    $("#search").select();
    $("#search").focus();
  } else if (key in ARROWS && target.matches(".tile")) {
    const tiles = [...target.closest("section").querySelectorAll(".tile")];
    tiles[tiles.indexOf(target) + ARROWS[key]]?.focus();
  }
}

function startMap(canvas) {
  const redraw = () => drawMap(canvas, found);
  new ResizeObserver(redraw).observe(canvas);
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  canvas.onpointermove = (event) => {
    const item = itemOnMap(canvas, event);
    canvas.style.cursor = item < 0 ? "" : "pointer";
    $("#map output").value = item < 0 ? "" : `${fullName(item)} · ${title(sectionOf(item))}`;
  };
  canvas.onclick = (event) => {
    const item = itemOnMap(canvas, event);
    if (item >= 0) showDetail(item);
  };
}

drawSizes();
$("#groups").append(...paged(element("div", { className: "cards" }), groups, groupCard, BATCH.groups));
$("#unmatched")?.append(...listUnmatched(unmatched));
$("#skipped")?.append(...listSkipped(skipped));
if (data.map) startMap($("#map canvas"));
$("#search").oninput = search;
document.onkeydown = onKey;
for (const link of document.querySelectorAll("nav a")) link.onclick = clearSearch;
document.body.dataset.job = data.job;
