// The views: the overview, one section, and a search. Long lists are built a batch at a time.

const BATCH = { groups: 48, tiles: 240, results: 48 };
const GROUPS_FOUND = 24;

const ORDERS = {
  size: (a, b) => b.size - a.size,
  small: (a, b) => a.size - b.size,
  doubt: (a, b) => (a.confidence ?? 100) - (b.confidence ?? 100),
  number: (a, b) => a.key - b.key,
  name: (a, b) => !a.name - !b.name || a.name.localeCompare(b.name, undefined, { numeric: true }),
};

const orderedGroups = () =>
  groups().sort(Object.hasOwn(ORDERS, address.order) ? ORDERS[address.order] : ORDERS.size);
const tileLink = (item) => $(`.tile > [data-item="${item}"]`);
const gallery = (look, ...tiles) => element("div", { className: `gallery ${look}` }, ...tiles);
const reasonOf = (item) => (isTakenOut(item) ? "taken out on this page" : traits(item).reason);

// Fills `list` with the batch of `entries` around the index `at`, or with as many as it had when
// the reader last left it. Returns it between the buttons that add more.
function paged(list, entries, build, batch, at = 0) {
  const first = at - (at % batch);
  const span = (built[list.className] ??= [first, first + batch]);
  if (span[0] >= entries.length) span.splice(0, 2, 0, batch);
  const nodes = (from, to) =>
    entries.slice(from, to).flatMap((entry, index) => build(entry, from + index));
  function extend(side, from, to) {
    const added = nodes(from, to);
    list[side](...added);
    span.splice(0, 2, Math.min(span[0], from), Math.max(span[1], to));
    Object.assign(earlier, { hidden: !span[0], textContent: `Show earlier (${number(span[0])})` });
    const left = entries.length - span[1];
    Object.assign(more, { hidden: left <= 0, textContent: `Show more (${number(left)} left)` });
    return added.map((node) => node.querySelector("a")).find(Boolean);
  }
  const grow = (...how) => {
    extend(...how)?.focus({ preventScroll: true });
    rememberPlace();
  };
  const earlier = button(
    "",
    () => grow("prepend", Math.max(span[0] - batch, 0), span[0]),
    "button more",
  );
  const more = button("", () => grow("append", span[1], span[1] + batch), "button more");
  extend("append", ...span);
  return [earlier, list, more];
}

// `among` is what a range of the selection runs through.
function tile(item, among, ...remarks) {
  const confidence = isGroup(sectionOf(item)) ? confidenceOf(item) : null;
  const label = element(
    "span",
    { className: "label" },
    element("bdi", { className: "name" }, shortName(item)),
    confidence !== null &&
      confidence < 100 &&
      element("small", { title: "Confidence" }, `${confidence}%`),
  );
  const link = Object.assign(itemLink(item, hasFiles && frame(item), label), {
    title: fullName(item),
  });
  const node = element("div", { className: "tile" }, link);
  if (sectionOf(item).key !== "skipped") {
    const toggle = ({ shiftKey }) =>
      pick(
        item,
        among.filter((each) => sectionOf(each).key !== "skipped"),
        shiftKey,
      );
    const box = element("input", {
      type: "checkbox",
      value: item,
      checked: selected.has(item),
      onclick: toggle,
    });
    Object.assign(box, { tabIndex: -1, ariaLabel: `Select ${shortName(item)}` });
    node.append(element("label", { className: "pick" }, box));
    const toggleInstead = (event) => {
      event.preventDefault();
      toggle(event);
    };
    link.addEventListener(
      "click",
      (event) => (event.shiftKey || selected.size > 0) && event.detail > 0 && toggleInstead(event),
    );
    link.addEventListener("keydown", (event) => event.key === " " && toggleInstead(event));
  }
  if (remarks.some(Boolean)) node.append(element("span", { className: "remark" }, ...remarks));
  return node;
}

// A group's few most typical and most doubtful members.
function groupEnds({ members, look }) {
  const [typical, doubtful] = data.overview[look];
  const ends = [members.slice(0, typical), members.slice(-doubtful)];
  const isSure = (confidenceOf(members.at(-1)) ?? 100) === 100;
  const headings = ["Most typical", isSure ? "Least typical" : "Most doubtful"];
  const end = (items, side) => {
    const tiles = items.map((item) => tile(item, ends.flat()));
    return element("div", {}, element("h3", {}, headings[side]), gallery(look, ...tiles));
  };
  return element("div", { className: "ends" }, ...ends.map(end));
}

function weakestLink({ members }) {
  const tied = members.filter(tieOf);
  if (!tied.length) return null;
  const weakest = tied.reduce((a, b) => (tieOf(b).matches <= tieOf(a).matches ? b : a));
  const open = () => {
    showsLink = true;
    openItem(weakest);
  };
  return button(
    `weakest link: ${count(tieOf(weakest).matches, "match", "matches")}`,
    open,
    "link quiet",
  );
}

// The script that most of some items are in, if one is known.
function commonScript(items) {
  const byScript = Map.groupBy(items, (item) => traits(item).script);
  return [...byScript].sort(([, a], [, b]) => b.length - a.length)[0][0];
}

function caption({ key, members }) {
  const { script, words } = data.captions[key] ?? { script: commonScript(members), words: [] };
  if (!script && !words.length) return null;
  return element(
    "p",
    { className: "words" },
    script && element("span", {}, script),
    ...words.map(isolated),
  );
}

function groupBar(group, name, ...controls) {
  const remarks = [
    title(group) !== numbered(group) && numbered(group).toLowerCase(),
    count(group.size, nouns.item),
    group.confidence !== null && `${Math.floor(group.confidence)}% mean confidence`,
  ];
  const heading = element(
    "h2",
    {},
    swatch(group),
    name,
    " ",
    element("small", {}, remarks.filter(Boolean).join(" · ")),
  );
  const rename = button(group.name ? "Rename" : "Name", () => askName(group), "link");
  const join = button("Merge", () => askMerge(group), "link");
  Object.assign(rename, {
    id: `name-${group.key}`,
    ariaLabel: `${rename.textContent} ${title(group)}`,
  });
  join.ariaLabel = `Merge ${title(group)}`;
  return element(
    "div",
    { className: "bar" },
    heading,
    weakestLink(group),
    rename,
    join,
    ...controls,
  );
}

function groupCard(group) {
  const { members, look } = group;
  const share = members.length / sum(data.overview[look]);
  const all = share > 1 && element("a", { href: href({ group: group.key }) }, "Show all");
  const tiles =
    share > 1 ? groupEnds(group) : gallery(look, ...members.map((item) => tile(item, members)));
  const className = `group ${share > 1 / 2 ? "whole" : "half"}`;
  return element(
    "article",
    { className },
    groupBar(group, sectionLink(group), all),
    caption(group),
    tiles,
  );
}

function unmatchedTile(item, members) {
  const group = likeliestGroup(item);
  if (!group) return tile(item, members);
  const accept = button("Add", () => moveItems([item], group), "link");
  accept.ariaLabel = `Add ${shortName(item)} to ${title(group)}`;
  return tile(item, members, sectionLink(group), "? ", accept);
}

function memberList(section, batch, at = 0) {
  const { key, members, look } = section;
  if (key === "skipped") {
    const row = (item) => [
      element("dt", {}, itemLink(item, isolated(fullName(item)))),
      element("dd", {}, reasonOf(item)),
    ];
    return paged(element("dl", { className: key }), members, row, batch, at);
  }
  const build = (item, index) => {
    if (isGroup(section)) return tile(item, members);
    const reason = reasonOf(item);
    const isNew = reason && (!index || reason !== reasonOf(members[index - 1]));
    const heading = isNew ? [element("p", { className: "reason" }, capitalize(reason))] : [];
    return [...heading, unmatchedTile(item, members)];
  };
  return paged(gallery(look), members, build, batch, at);
}

const selectAll = (items) => button("Select all", () => select(items, true), "link");

function leftoverBar(section, ...controls) {
  const meaning =
    section.key === "skipped" ? "could not be read" : `read, but in no ${nouns.group}`;
  const remark = element("small", {}, `${number(section.size)} ${meaning}`);
  return element(
    "div",
    { className: "bar" },
    element("h2", {}, title(section), " ", remark),
    ...controls,
  );
}

function sampleNote(verb, listed, whole) {
  if (listed === whole) return null;
  const text = `Only a sample is ${verb}: ${number(listed)} of ${count(whole, nouns.item)}. `;
  return element(
    "p",
    { className: "notice" },
    element("span", {}, text, element("code", {}, "clusters.csv"), " has them all."),
  );
}

function overview() {
  const cards = paged(
    element("div", { className: "cards" }),
    orderedGroups(),
    groupCard,
    BATCH.groups,
  );
  const leftovers = ["unmatched", "skipped"]
    .map((key) => sections.get(key))
    .filter(({ size }) => size);
  const glimpse = (section) => {
    const members = section.members.slice(0, data.leftoversOnShow);
    const all =
      section.size > members.length &&
      element("a", { href: href({ group: section.key }) }, "Show all");
    const list = memberList({ ...section, members }, data.leftoversOnShow);
    return element(
      "section",
      { id: section.key, className: "leftovers" },
      leftoverBar(section, all),
      ...list,
    );
  };
  return [element("section", { id: "groups" }, ...cards), ...leftovers.map(glimpse)];
}

// Links to the groups before and after this one, so that all can be reviewed in turn.
function neighbours(group) {
  const ordered = orderedGroups();
  const at = ordered.indexOf(group);
  const link = (other, rel, ...text) =>
    other && element("a", { href: href({ group: other.key }), rel }, ...text);
  const place = element("span", {}, `${number(at + 1)} of ${count(ordered.length, nouns.group)}`);
  return element(
    "p",
    { className: "neighbours" },
    place,
    link(ordered[at - 1], "prev", "← Previous"),
    link(ordered[at + 1], "next", "Next →"),
  );
}

function sectionView(section) {
  if (!section?.size) {
    const back = element("a", { href: href({}) }, `Show all ${nouns.group}s`);
    return [element("section", {}, element("p", {}, "Nothing is here now. ", back))];
  }
  const { key, members, size } = section;
  const all = key !== "skipped" && selectAll(members);
  const top = isGroup(section)
    ? [neighbours(section), groupBar(section, isolated(title(section)), all), caption(section)]
    : [leftoverBar(section, all)];
  const list = memberList(
    section,
    BATCH.tiles,
    Math.max(members.indexOf(itemNamed(address.at)), 0),
  );
  return [
    element(
      "section",
      { id: "members" },
      ...top,
      sampleNote("listed", members.length, size),
      ...list,
    ),
  ];
}

let foldedPaths = null;
const hasWords = (query) => {
  const words = fold(query).trim().split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
};

// The items whose path holds every word, those that end in the very query first.
function find(query) {
  foldedPaths ??= data.names.map((_, item) => fold(data.folder + fullName(item)));
  const [isHit, ending] = [hasWords(query), `/${fold(query).trim()}`];
  const found = range(0, foldedPaths.length).filter((item) => isHit(foldedPaths[item]));
  const isExact = (item) => `/${foldedPaths[item]}`.endsWith(ending);
  return [...found.filter(isExact), ...found.filter((item) => !isExact(item))];
}

function searchView(query, found) {
  const isHit = hasWords(query);
  const named = groups().filter(
    (group) => isHit(fold(group.name)) || fold(numbered(group)) === fold(query),
  );
  const chips = named
    .slice(0, GROUPS_FOUND)
    .map((group) => element("span", {}, swatch(group), sectionLink(group)));
  const heading = element(
    "h2",
    { ariaLive: "polite" },
    `${count(found.length, nouns.item)} with “`,
    isolated(query),
    "”",
  );
  const movable = found.filter((item) => sectionOf(item).key !== "skipped");
  const build = (item) => {
    const section = sectionOf(item);
    return tile(
      item,
      found,
      swatch(section),
      sectionLink(section, item),
      !isGroup(section) && reasonOf(item) && `: ${reasonOf(item)}`,
    );
  };
  return [
    element(
      "section",
      { id: "results" },
      chips.length > 0 && element("p", { className: "named" }, ...chips),
      element("div", { className: "bar" }, heading, movable.length > 0 && selectAll(movable)),
      sampleNote("searched", data.names.length, total),
      ...paged(gallery(sectionOf(found[0])?.look), found, build, BATCH.results),
    ),
  ];
}
