// The dialog that shows one item large, with the evidence for its group.

const viewer = $("#viewer");
const PAIR = { height: 300, gap: 12 }; // In the units of the drawing of two linked photos.
const BROWSERS_SHOW = /\.(jpe?g|jfif|png|webp|avif|gif|bmp)$/i;
const SMALL_PREVIEW = 400; // Pixels. Below this, the viewer says why the picture is so coarse.
const ZOOM = 2.5;
const SWIPE = 60; // Pixels.

// `among` holds the items that the arrows step through.
let shown = { item: null, among: [] };
let showsLink = false;

async function showItem(item) {
  const isInList = viewer.open && shown.among.includes(item);
  const among = isInList ? shown.among : hits?.includes(item) ? hits : sectionOf(item).members;
  const request = (shown = { item, among });
  const picture = await stageFor(item);
  if (shown !== request) return;
  const place = element(
    "small",
    {},
    `${number(among.indexOf(item) + 1)} of ${number(among.length)}`,
  );
  $("#viewer-name").replaceChildren(isolated(shortName(item)), " ", place);
  $("#stage").replaceChildren(picture);
  $("#detail").replaceChildren(...details(item).filter(Boolean));
  if (!viewer.open) viewer.showModal();
  if (!viewer.contains(document.activeElement)) $("#close").focus();
  if (data.map) drawMap(picture, WHOLE_MAP, [item]);
}

function hideItem() {
  const { item } = shown;
  shown = { item: null, among: [] }; // Drops a request that is still under way.
  showsLink = false;
  viewer.close();
  if (item !== null) tileLink(item)?.focus({ preventScroll: true });
}

function stepItem(step) {
  const { item, among } = shown;
  openItem(among.at((among.indexOf(item) + step) % among.length));
}

async function stageFor(item) {
  if (data.map) return element("canvas", { role: "img", ariaLabel: "Its place on the map" });
  const preview = await previewOf(item);
  if (!preview.jpeg) return element("div", { className: "sheet" }, previewElement(preview));
  const other = showsLink && data.ties[item] && (await previewOf(data.ties[item][0]));
  return (
    (other?.jpeg && (await drawPair(item, preview, other).catch(() => null))) ||
    largePicture(item, preview)
  );
}

// Resolves to the address of an item's file once that is decoded, or to null.
function original(item) {
  if (!BROWSERS_SHOW.test(pathOf(item))) return Promise.resolve(null);
  const image = element("img", { src: fileUrl(item) });
  return image.decode().then(
    () => image.src,
    () => null,
  );
}

// The preview at once, and the file itself as soon as it is there. A click zooms in on its spot.
function largePicture(item, preview) {
  const image = previewElement(preview);
  const holder = element("button", { className: "large", ariaLabel: "Zoom" }, image);
  const scroller = element("div", { className: "scroller" }, holder);
  const stage = element("div", { className: "picture-stage" }, scroller);
  holder.dataset.turn = traits(item).rotation ?? 0;
  holder.onclick = ({ clientX, clientY, detail }) => {
    const box = scroller.getBoundingClientRect();
    const [x, y] = detail ? [clientX - box.left, clientY - box.top] : [box.width / 2, 0];
    holder.style.setProperty("--zoom", holder.classList.toggle("zoomed") ? ZOOM : 1);
    scroller.scrollTo(x * (ZOOM - 1), y * (ZOOM - 1));
  };
  Promise.all([original(item), image.decode().catch(() => null)]).then(([src]) => {
    if (src) image.src = src;
    else if (Math.max(image.naturalWidth, image.naturalHeight) < SMALL_PREVIEW) {
      stage.append(
        element("p", {}, "A small preview: the browser cannot show the file itself from here."),
      );
    }
  });
  return stage;
}

function shape(tag, attributes) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// Two photos side by side, with a line for each match.
async function drawPair(item, preview, other) {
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
  [item, data.ties[item][0]].forEach((each, side) => {
    const photo = shape("image", {
      href: images[side].src,
      x: lefts[side],
      width: widths[side],
      height,
    });
    original(each).then((src) => src && photo.setAttribute("href", src));
    drawing.append(photo);
  });
  const shares = Array.from(atob(preview.points ?? ""), (byte) => byte.charCodeAt(0) / 255);
  for (let start = 0; start < shares.length; start += 4) {
    const [[x1, y1], [x2, y2]] = [0, 1].map((side) => [
      lefts[side] + widths[side] * shares[start + 2 * side],
      height * shares[start + 2 * side + 1],
    ]);
    drawing.append(
      shape("line", { x1, y1, x2, y2 }),
      shape("circle", { cx: x1, cy: y1, r: 2 }),
      shape("circle", { cx: x2, cy: y2, r: 2 }),
    );
  }
  return drawing;
}

function itemLink(item, ...children) {
  const link = element("a", { href: itemHref(item) }, ...children);
  link.dataset.item = item;
  return link;
}

function toggleLink() {
  showsLink = !showsLink;
  showItem(shown.item);
}

// The tie of an item, unless a correction has parted its ends.
function tieOf(item) {
  const [other, matches] = data.ties[item] ?? [];
  return isGroup(sectionOf(item)) && sectionOf(other) === sectionOf(item)
    ? { other, matches }
    : null;
}

// Ties form a tree. Returns the smaller of the two parts that cutting this item's tie leaves.
function partBeyondTie(item) {
  const { members } = sectionOf(item);
  const tied = new Map(members.map((member) => [member, []]));
  for (const member of members.filter(tieOf)) tied.get(tieOf(member).other).push(member);
  const part = new Set([item]);
  for (const member of part) {
    for (const next of tied.get(member)) if (next !== tieOf(item).other) part.add(next);
  }
  return 2 * part.size > members.length ? members.filter((member) => !part.has(member)) : [...part];
}

function copyButton(text) {
  const control = button(hasFiles ? "Copy path" : "Copy id", async () => {
    try {
      await navigator.clipboard.writeText(text);
      control.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren($("#detail .path"));
      control.textContent = "Selected: copy it";
    }
  });
  return control;
}

function facts(item) {
  const { reason, given, read_as: readAs, script, rotation, encoding } = traits(item);
  const [section, tie, twin] = [sectionOf(item), tieOf(item), data.twins[item]];
  const list = element("dl");
  const add = (term, ...parts) => list.append(element("dt", {}, term), element("dd", {}, ...parts));
  add(
    isGroup(section) ? capitalize(nouns.group) : "Status",
    swatch(section),
    sectionLink(section, item),
  );
  if (!isGroup(section) && reasonOf(item)) add("Reason", reasonOf(item));
  else if (reason) add("Was unmatched", reason);
  if (confidenceOf(item) !== null) add("Confidence", `${confidenceOf(item)}%`);
  if (given) add("Was named", isolated(given));
  if (tie) {
    const strength = ` by ${count(tie.matches, "match", "matches")}`;
    add("Linked to", itemLink(tie.other, isolated(fullName(tie.other))), strength);
  }
  if (twin !== undefined)
    add(hasFiles ? "Identical to" : "Same id as", itemLink(twin, isolated(fullName(twin))));
  if (readAs) add("Read as", readAs, encoding && `, decoded from ${encoding}`);
  if (script) add("Script", script);
  if (rotation !== null)
    add("Rotation", rotation ? `shown turned ${rotation}° clockwise` : "upright");
  return list;
}

function offer(item) {
  const group = likeliestGroup(item);
  if (!group) return null;
  const samples = group.members.slice(0, 3).map((member) => itemLink(member, frame(member)));
  return element(
    "div",
    { className: "offer" },
    element("p", {}, `Likeliest ${nouns.group}, not verified: `, sectionLink(group)),
    element("div", { className: "samples" }, ...samples),
    button(`Add to this ${nouns.group}`, () => moveItems([item], group), "button primary"),
  );
}

function details(item) {
  const row = (...controls) => element("div", { className: "actions" }, ...controls);
  const section = sectionOf(item);
  const part = tieOf(item) && partBeyondTie(item);
  const open = element(
    "a",
    { className: "button", href: fileUrl(item), target: "_blank" },
    "Open original",
  );
  return [
    facts(item),
    part &&
      row(
        button(showsLink ? "Show the photo alone" : "Show the link", toggleLink),
        showsLink &&
          button(`Split off ${count(part.length, nouns.item)} here…`, () => askMove(part)),
      ),
    offer(item),
    section.key !== "skipped" &&
      row(
        button("Move to…", () => askMove([item])),
        isGroup(section) && button("Take out", () => takeOut([item])),
        journal.done > 0 &&
          Object.assign(button("Undo", undo), { title: stepsDone().at(-1).label }),
      ),
    element("p", { className: "path" }, pathOf(item)),
    row(copyButton(pathOf(item)), hasFiles && open),
  ];
}

function startViewer() {
  $("#previous").onclick = () => stepItem(-1);
  $("#next").onclick = () => stepItem(1);
  $("#close").onclick = () => viewer.close();
  viewer.onclose = () => !viewer.open && shown.item !== null && closeItem();
  for (const dialog of [viewer, chooser]) {
    dialog.addEventListener("mousedown", ({ target }) => target === dialog && dialog.close());
  }
  let start = null;
  $("#stage").addEventListener(
    "touchstart",
    ({ touches }) => {
      start =
        touches.length === 1 && !$(".zoomed") && visualViewport.scale === 1 ? touches[0] : null;
    },
    { passive: true },
  );
  $("#stage").addEventListener("touchend", ({ changedTouches: [end] }) => {
    const [x, y] = start ? [end.clientX - start.clientX, end.clientY - start.clientY] : [0, 0];
    if (Math.abs(x) > Math.max(SWIPE, Math.abs(y))) stepItem(-Math.sign(x));
  });
}
