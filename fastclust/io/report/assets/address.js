// The part of the address after "#" says what is on show, so that links, Back and reload work:
//   group=KEY, or q=WORDS   one section or a search, in place of the overview
//   at=NAME                 the member to scroll to
//   item=NAME               the member open in the viewer
//   order=KIND              of the groups
// The history entry adds the scroll position, and how much of each long list was built.

let address = {};
let built = {}; // By list: [from, to].
let itemsByName = null;

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function href(parts) {
  const entries = Object.entries({ order: address.order, ...parts }).filter(([, value]) => value);
  return `#${new URLSearchParams(entries)}`;
}

// Items are addressed by name, which outlasts a rerun. An address cannot hold a lone surrogate.
function addressName(item) {
  const name = fullName(item).replace(
    /\p{Cs}/gu,
    (letter) => `\\u${letter.charCodeAt(0).toString(16)}`,
  );
  return !hasFiles && item in data.twins ? `${name} (${item})` : name; // Ids may repeat.
}

function itemNamed(name) {
  if (name === undefined) return undefined;
  itemsByName ??= new Map(data.names.map((_, item) => [addressName(item), item]).reverse());
  return itemsByName.get(name);
}

const itemHref = (item) => href({ ...address, item: addressName(item) });

function sectionLink(section, item) {
  const at = item === undefined ? null : addressName(item);
  return element("a", { href: href({ group: section.key, at }) }, isolated(title(section)));
}

function rememberPlace() {
  history.replaceState({ ...history.state, scroll: scrollY, built }, "");
}

function go(hash, { replace = false, state = null } = {}) {
  if (replace) history.replaceState(state, "", hash);
  else {
    rememberPlace();
    history.pushState(state, "", hash);
  }
  followAddress();
}

// The viewer adds one entry to the history, however many members it steps through.
function openItem(item) {
  if (address.item) go(itemHref(item), { replace: true, state: history.state });
  else go(itemHref(item), { state: { scroll: scrollY, built, isOverList: true } });
}

function closeItem() {
  if (history.state?.isOverList) history.back();
  else go(href({ ...address, item: null }), { replace: true, state: history.state });
}

function onLinkClick(event) {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.dataset.item) openItem(Number(link.dataset.item));
  else go(link.getAttribute("href"));
}
