// The groups as corrected, and the file that carries the corrections to `--names`.
//
// A correction is a step: {label, to, name, from, items}. It gives the section `to` a `name`, and
// moves into it the whole section `from`, or some `items`. The groups on show are always the job's
// own with the first `done` steps replayed, which is all that undoing and reloading need.

const STORAGE_KEY = `fastclust ${location.pathname}`;
const EDITION = document.documentElement.dataset.edition;
const KEPT_TABLE_LENGTH = 2_000_000; // Browsers keep about five million characters in all.

// `saved` is the steps that were last saved as a file; `earlier` is the unsaved file of another edition.
let journal = { steps: [], done: 0, saved: "[]", earlier: null };
let isKept = true;
let sections; // By key.
let homes; // The section of each item.

const sectionOf = (item) => homes[item];
const groups = () => [...sections.values()].filter((section) => isGroup(section) && section.size);
const groupNamed = (name) => groups().find((group) => group.name === name);
const stepsDone = () => journal.steps.slice(0, journal.done);
const isSaved = () => !journal.done || journal.saved === JSON.stringify(stepsDone());
const unusedKey = () =>
  String([...sections.keys()].reduce((a, key) => (key >= a ? +key + 1 : a), 0));

function replay() {
  sections = new Map();
  homes = new Array(data.names.length);
  for (const { start, stop, size, ...rest } of data.sections) {
    const section = { ...rest, unlisted: size - (stop - start), members: [] };
    sections.set(section.key, section);
    homes.fill(section, start, stop);
  }
  stepsDone().forEach(applyStep);
  homes.forEach((section, item) => section.members.push(item));
  for (const section of sections.values()) {
    const known = section.members.map(confidenceOf).filter((value) => value !== null);
    section.size = section.members.length + section.unlisted;
    section.confidence = known.length ? sum(known) / known.length : null;
    if (section.isEdited && isGroup(section)) section.members.sort(bySureness);
  }
  // A group without a name would follow the members that left it, so an edited one needs a name.
  const taken = new Set(groups().map(({ name }) => name));
  for (const group of groups().filter(({ isEdited, name }) => isEdited && !name)) {
    group.name = numbered(group);
    for (let copy = 2; taken.has(group.name); copy++) group.name = `${numbered(group)} (${copy})`;
  }
}

const bySureness = (a, b) => (confidenceOf(b) ?? 100) - (confidenceOf(a) ?? 100) || a - b;

function applyStep({ to, name, from, items = [] }) {
  if (!sections.has(to)) {
    sections.set(to, { key: to, name: "", look: homes[items[0]].look, unlisted: 0, members: [] });
  }
  const [target, source] = [sections.get(to), sections.get(from)];
  Object.assign(target, { isEdited: true, name: name ?? target.name });
  if (source) {
    homes = homes.map((section) => (section === source ? target : section));
    target.name ||= source.name;
    target.unlisted += source.unlisted;
    source.unlisted = 0;
  }
  for (const item of items) {
    homes[item].isEdited = true;
    homes[item] = target;
  }
}

const isTakenOut = (item) => homes[item].key === "unmatched" && item < data.sections.at(-2).start;

// Names go by content, so identical files can only move together.
function withTwins(items) {
  const original = (item) => data.twins[item] ?? item;
  const originals = new Set(items.map(original));
  return range(0, homes.length).filter((item) => originals.has(original(item)));
}

// The twin of `escape` in io/results.py: no cell may run as a formula in a spreadsheet.
function cell(text) {
  const hex = (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const plain = text.replace(/\p{Cs}|\\(?=ud[89a-f][0-9a-f]{2}|u005c)/gu, hex);
  const isFormula =
    /^'*(?:[\t\r\n]|\s*[=+\-@＝＋－＠])/.test(plain) && !/^[+-]\d+(\.\d+)?$/.test(plain);
  return `"${isFormula ? "'" : ""}${plain.replaceAll('"', '""')}"`;
}

// Every member of every named group is listed, so that a rerun has nothing left to decide anew.
function namesTable() {
  const lines = [hasFiles ? "path,name,page" : "id,name"];
  homes.forEach(({ name }, item) => {
    if (!name && !isTakenOut(item)) return;
    const page = hasFiles ? [data.pages[item] ?? ""] : [];
    lines.push([cell(pathOf(item)), cell(name), ...page].join(","));
  });
  return `\ufeff${lines.join("\r\n")}\r\n`;
}

function loadJournal() {
  try {
    const { edition, table, ...stored } = JSON.parse(localStorage.getItem(STORAGE_KEY)) ?? {};
    journal = edition === EDITION ? stored : { ...journal, earlier: table ?? stored.earlier };
  } catch {
    isKept = false; // The browser's settings forbid storage.
  }
  replay();
}

function storeJournal() {
  const unsaved = isSaved() ? null : namesTable();
  const table = unsaved?.length < KEPT_TABLE_LENGTH ? unsaved : null;
  try {
    localStorage.setItem(STORAGE_KEY, JSON.stringify({ ...journal, edition: EDITION, table }));
    isKept = true;
  } catch {
    isKept = false;
  }
}
