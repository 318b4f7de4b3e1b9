// The top of the page, the keys, and what is shown for an address.

const SIZES_DRAWN = 120; // Smaller groups share the last piece of the bar of sizes.
const SCROLL_PAUSE = 150; // Milliseconds. Browsers limit how often the history may change.
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -1, ArrowDown: 1 };

let hits = null; // The items that the search found.
let listOnShow = null;

function showNotes() {
  $(".command").append(`fastclust ${data.job} `, isolated(data.folder));
  const notes = [
    ...data.notes,
    data.names.length < total &&
      `This page lists ${number(data.names.length)} of the ${count(total, nouns.item)}: from each large ` +
        `${nouns.group}, the most typical, the most doubtful and an even sample of the rest.`,
    packs.length > 0 &&
      `Some previews are in the folder ${packs[0][1].split("/")[0]}. Keep it beside this page.`,
    total > 0 &&
      `Name or merge ${nouns.group}s, or tick ${nouns.item}s to move them or split them off. ` +
        "Then save your corrections for the next run.",
  ];
  $(".notes").append(...notes.filter(Boolean).map((note) => element("li", {}, note)));
}

function showSummary() {
  const found = groups().sort(ORDERS.size);
  const leftovers = [sections.get("unmatched"), sections.get("skipped")].filter(({ size }) => size);
  const sizeOf = (some) => sum(some.map(({ size }) => size));
  $("h1").textContent = found.length
    ? `${count(sizeOf(found), nouns.item)} in ${count(found.length, nouns.group)}`
    : `No ${nouns.group}s among ${count(total, nouns.item)}`;
  document.title = `${$("h1").textContent} · fastclust`;

  const piece = (group, text, size, background = "") => {
    const node = element("a", {
      href: href({ group }),
      title: `${text}: ${number(size)}`,
      tabIndex: -1,
      hidden: !size,
    });
    Object.assign(node.style, { flexGrow: size, background });
    return node;
  };
  $("#sizes").replaceChildren(
    ...found
      .slice(0, SIZES_DRAWN)
      .map((group) => piece(group.key, title(group), group.size, colour(group))),
    piece(null, `Smaller ${nouns.group}s`, sizeOf(found.slice(SIZES_DRAWN)), "var(--soft)"),
    ...leftovers.map((section) => piece(section.key, title(section), section.size)),
  );

  const tab = (group, text, size) => {
    const ariaCurrent = !address.q && address.group === group ? "page" : null;
    return element(
      "a",
      { href: href({ group }), ariaCurrent },
      `${text} `,
      element("b", {}, number(size)),
    );
  };
  $("#tabs").replaceChildren(
    tab(undefined, `${capitalize(nouns.group)}s`, found.length),
    ...leftovers.map((section) => tab(section.key, title(section), section.size)),
  );
}

function showList() {
  hits = address.q?.trim() ? find(address.q) : null;
  const view = hits
    ? searchView(address.q.trim(), hits)
    : address.group
      ? sectionView(sections.get(address.group))
      : overview();
  $("#view").replaceChildren(...view);
  $("#order").value = Object.hasOwn(ORDERS, address.order) ? address.order : "";
  if ($("#search").value !== (address.q ?? "")) $("#search").value = address.q ?? "";
  showSummary();
  showFooter();
  updateMap();
}

// Shows the groups after a correction, and keeps the reader's place and focus.
function refresh() {
  const [focused, scroll] = [document.activeElement, scrollY];
  const links = () => [...document.querySelectorAll(".tile > a")];
  const place = links().indexOf(focused);
  showList();
  scrollTo(0, scroll);
  if (viewer.open) showItem(shown.item);
  else if (!focused.isConnected || !focused.checkVisibility()) {
    const heir = document.getElementById(focused.id) ?? links()[place];
    (heir?.checkVisibility() ? heir : $("#view")).focus({ preventScroll: true });
  }
}

function followAddress() {
  address = readAddress();
  const list = href({ ...address, item: null });
  if (list !== listOnShow) {
    const isFirst = listOnShow === null;
    listOnShow = list;
    built = history.state?.built ?? {};
    hideItem();
    showList();
    const target = address.at && $(`#view [data-item="${itemNamed(address.at)}"]`);
    target?.parentNode.classList.add("sought");
    if (history.state?.scroll !== undefined) scrollTo(0, history.state.scroll);
    else if (target) target.scrollIntoView({ block: "center" });
    else
      scrollTo(
        0,
        Math.min(
          data.map && (hits || address.group) ? Infinity : scrollY,
          $("header").offsetHeight,
        ),
      );
    if (target || (!isFirst && document.activeElement === document.body)) {
      (target || $("#view")).focus({ preventScroll: true });
    }
  }
  const item = itemNamed(address.item);
  if (item === undefined) hideItem();
  else showItem(item);
}

// The tile beside `link`, or the nearest in the row above or below.
function tileToward(link, key) {
  const links = [...document.querySelectorAll(".tile > a")];
  const at = links.indexOf(link);
  const onward = ARROWS[key] > 0 ? links.slice(at + 1) : links.slice(0, at).reverse();
  if (key === "ArrowLeft" || key === "ArrowRight") return onward[0];
  const box = (node) => node.getBoundingClientRect();
  const first = onward.find(
    (node) => Math.abs(box(node).top - box(link).top) > box(link).height / 2,
  );
  const offset = (node) => Math.abs(box(node).left - box(link).left);
  return (
    first &&
    onward
      .filter((node) => box(node).top === box(first).top)
      .sort((a, b) => offset(a) - offset(b))[0]
  );
}

// Returns what a key does where it was pressed, if anything.
function actionFor({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  if (chooser.open || altKey) return null;
  if (target === $("#search")) {
    const enter = () => ($("#results .tile > a") ?? $("#results a"))?.focus();
    return { Escape: () => search(""), Enter: enter, ArrowDown: enter }[key];
  }
  if (ctrlKey || metaKey)
    return { z: shiftKey ? redo : undo, y: redo, s: journal.done && save }[key.toLowerCase()];
  if (target.matches("select")) return null;
  const current = viewer.open
    ? shown.item
    : target.matches(".tile > a")
      ? Number(target.dataset.item)
      : null;
  const isMovable = current !== null && sectionOf(current).key !== "skipped";
  const items = selected.size && !viewer.open ? [...selected] : isMovable ? [current] : null;
  if (key === "m") return items && (() => askMove(items));
  if (key === "Delete") return items && (() => takeOut(items));
  if (viewer.open)
    return { ArrowLeft: () => stepItem(-1), ArrowRight: () => stepItem(1), l: toggleLink }[key];
  if (key in ARROWS) return current !== null && (() => tileToward(target, key)?.focus());
  const group = current === null ? sections.get(address.group) : sectionOf(current);
  return {
    "/": () => {
      $("#search").focus();
      $("#search").select();
    },
    n: group?.size && isGroup(group) && (() => askName(group)),
    "[": () => $("[rel=prev]")?.click(),
    "]": () => $("[rel=next]")?.click(),
    Escape: () => (selected.size ? select([...selected], false) : search("")),
  }[key];
}

// A search adds one entry to the history, and clearing it returns to the place where it began.
function search(q) {
  const here = { hash: href(address), state: { scroll: scrollY, built } };
  const origin = address.q ? history.state?.origin : here;
  if (q) go(href({ q }), { replace: Boolean(address.q), state: { origin } });
  else if (address.q) go(origin?.hash ?? href({}), { replace: true, state: origin?.state });
}

function start() {
  document.body.dataset.job = data.job;
  history.scrollRestoration = "manual";
  loadJournal();
  showNotes();
  startEditing();
  startViewer();
  if (data.map) startMap();
  $("#search").oninput = ({ target }) => search(target.value);
  $("#order").onchange = ({ target }) => go(href({ group: address.group, order: target.value }));
  document.addEventListener("click", onLinkClick);
  document.addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (!action) return;
    event.preventDefault();
    action();
  });
  let pause;
  addEventListener("scroll", () => {
    clearTimeout(pause);
    pause = setTimeout(rememberPlace, SCROLL_PAUSE);
  });
  addEventListener("beforeunload", rememberPlace);
  addEventListener("popstate", followAddress);
  followAddress();
}

start();
