// The controls that correct groups: the selection, the chooser of a group, undoing and saving.

const CHOICES = 30;
const chooser = $("#chooser");
const selected = new Set();
let lastPicked = null;

function changeJournal(changes) {
  Object.assign(journal, changes);
  replay();
  storeJournal();
  selected.clear();
  refresh();
}

function correct(step) {
  changeJournal({ steps: [...stepsDone(), step], done: journal.done + 1 });
}

const undo = () => journal.done > 0 && changeJournal({ done: journal.done - 1 });
const redo = () => journal.done < journal.steps.length && changeJournal({ done: journal.done + 1 });

// `target` is a section, or the name of a new group.
function moveItems(chosen, target) {
  const items = withTwins(chosen).filter((item) => sectionOf(item) !== target);
  if (!items.length) return select([...selected], false);
  const what = items.length === 1 ? shortName(items[0]) : count(items.length, nouns.item);
  if (typeof target === "string") {
    const to = unusedKey();
    const label = `Moved ${what} to ${target || numbered({ key: to })}`;
    return correct({ label, to, name: target, items });
  }
  const label = isGroup(target) ? `Moved ${what} to ${title(target)}` : `Took out ${what}`;
  return correct({ label, to: target.key, items });
}

const takeOut = (items) => moveItems(items, sections.get("unmatched"));

function merge(group, target) {
  correct({
    label: `Merged ${title(group)} into ${title(target)}`,
    from: group.key,
    to: target.key,
  });
  if (address.group === group.key) go(href({ group: target.key }));
}

// Asks for a name or a group. `offer(typed)` returns the choices; Enter takes the first.
function choose(heading, placeholder, value, offer) {
  const input = chooser.querySelector("input");
  const list = () => $("#choices").replaceChildren(...offer(input.value.trim().normalize("NFC")));
  $("#chooser-title").textContent = heading;
  Object.assign(input, { placeholder, value, oninput: list });
  list();
  chooser.showModal();
  input.select();
}

function choice(act, ...children) {
  const onclick = () => {
    chooser.close();
    act();
  };
  return element("button", { type: "button", className: "choice", onclick }, ...children);
}

function groupChoice(group, act, verb = "") {
  const size = element("small", {}, count(group.size, nouns.item));
  const text = element("span", {}, swatch(group), verb, isolated(title(group)), " ", size);
  const samples = group.look === "picture" ? group.members.slice(0, 3).map(frame) : [];
  const words = data.captions[group.key]?.words.slice(0, 5).join(" ");
  return choice(
    () => act(group),
    text,
    ...samples,
    words && element("small", { dir: "auto" }, words),
  );
}

// The groups whose title holds what was typed: an exact one first, then those in `likely`.
function groupsLike(typed, likely = []) {
  const wanted = fold(typed);
  const rank = (group) =>
    2 * (title(group) === typed || group.key === typed) + likely.includes(group);
  return groups()
    .filter((group) => fold(`${group.name} ${numbered(group)}`).includes(wanted))
    .sort((a, b) => rank(b) - rank(a) || b.size - a.size)
    .slice(0, CHOICES);
}

function askName(group) {
  choose(`Name ${title(group)}`, "A name", group.name, (name) => {
    const namesake = groupNamed(name);
    if (!name || namesake === group) return [];
    if (namesake) return [groupChoice(namesake, (target) => merge(group, target), "Merge into ")];
    const step = { label: `Named ${numbered(group)} “${name}”`, to: group.key, name };
    return [choice(() => correct(step), element("span", {}, "Name it “", isolated(name), "”"))];
  });
}

function askMerge(group) {
  choose(`Merge ${title(group)} into…`, `Find a ${nouns.group}`, "", (typed) =>
    groupsLike(typed)
      .filter((other) => other !== group)
      .map((other) => groupChoice(other, (target) => merge(group, target))),
  );
}

function askMove(items) {
  const heading = `Move ${count(items.length, nouns.item)} to…`;
  choose(heading, `Find a ${nouns.group}, or name a new one`, "", (typed) => {
    const move = (target) => moveItems(items, target);
    const others = groupsLike(typed, items.map(likeliestGroup)).filter((group) =>
      items.some((item) => sectionOf(item) !== group),
    );
    const choices = others.map((group) => groupChoice(group, move));
    if (typed && groupNamed(typed)) return choices;
    const text = element("span", {}, `＋ A new ${nouns.group} `, typed && isolated(`“${typed}”`));
    const isExact = others.length && (title(others[0]) === typed || others[0].key === typed);
    return choices.toSpliced(
      isExact ? 1 : 0,
      0,
      choice(() => move(typed), text),
    );
  });
}

// The group that an unmatched item is offered, wherever that has been merged to since.
function likeliestGroup(item) {
  if (traits(item).likeliest < 0 || isGroup(sectionOf(item))) return null;
  const follow = (key, { from, to }) => (from === key ? to : key);
  const group = sections.get(stepsDone().reduce(follow, String(traits(item).likeliest)));
  return group?.size ? group : null;
}

function select(items, isOn) {
  for (const item of items) selected[isOn ? "add" : "delete"](item);
  for (const box of document.querySelectorAll(".tile input"))
    box.checked = selected.has(+box.value);
  showFooter();
  drawMainMap();
}

// Toggles an item, or with `isRange` all from the one picked before it.
function pick(item, among, isRange) {
  const ends = [among.indexOf(item), isRange ? among.indexOf(lastPicked) : -1];
  select(
    ends[1] < 0 ? [item] : among.slice(Math.min(...ends), Math.max(...ends) + 1),
    !selected.has(item),
  );
  lastPicked = item;
}

function download(table) {
  const url = URL.createObjectURL(new Blob([table], { type: "text/csv" }));
  element("a", { href: url, download: "names.csv" }).click();
}

function save() {
  download(namesTable());
  changeJournal({ saved: JSON.stringify(stepsDone()) });
}

function journalStatus() {
  if (!journal.done) return ["No corrections"];
  if (isSaved())
    return ["Saved. Run your command again with ", element("code", {}, "--names names.csv")];
  const warning = isKept ? "" : ". This browser will not keep them: save before you leave";
  const tally = element("small", {}, `${count(journal.done, "correction")} to save${warning}`);
  return [isolated(journal.steps[journal.done - 1].label), " ", tally];
}

function showFooter() {
  $("#selection").hidden = !selected.size;
  $("#selection span").textContent = `${number(selected.size)} selected`;
  $("#take-out").disabled = ![...selected].some((item) => isGroup(sectionOf(item)));
  $("#corrections").hidden = !journal.steps.length || selected.size > 0;
  $("#corrections span").replaceChildren(...journalStatus());
  $("#undo").disabled = $("#save").disabled = !journal.done;
  $("#redo").hidden = journal.done === journal.steps.length;
  $("#earlier").hidden = !journal.earlier;
}

function onChooserKey(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...chooser.querySelectorAll("input, .choice")];
  stops[stops.indexOf(event.target) + step]?.focus();
}

function startEditing() {
  $("#move").onclick = () => askMove([...selected]);
  $("#take-out").onclick = () => takeOut([...selected]);
  $("#deselect").onclick = () => select([...selected], false);
  $("#undo").onclick = undo;
  $("#redo").onclick = redo;
  $("#save").onclick = save;
  $("#drop-earlier").onclick = () => changeJournal({ earlier: null });
  $("#save-earlier").onclick = () => {
    download(journal.earlier);
    changeJournal({ earlier: null });
  };
  $("#cancel").onclick = () => chooser.close();
  chooser.onkeydown = onChooserKey;
  chooser.onsubmit = (event) => {
    event.preventDefault();
    $(".choice")?.click();
  };
  addEventListener("beforeunload", (event) => {
    if (!isKept && !isSaved()) event.preventDefault();
  });
  addEventListener("storage", ({ key }) => {
    if (key !== STORAGE_KEY) return; // Otherwise another tab has corrected this report.
    loadJournal();
    refresh();
  });
}
