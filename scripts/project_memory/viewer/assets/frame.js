// Draws the whole page for `state`: the header, the filters, the list and the open record.
// The elements that `byId` finds are in page.html.
//
// All the scripts share one scope: `el` and the general helpers are in dom.js, `state` in address.js, the records in
// records.js, and `SECTIONS` in sections.js.

const NARROW_SCREEN = matchMedia("(max-width: 899px)"); // On such a screen, the open record takes the list's place.
const FEWEST_HAPPENINGS_FOR_BACKDROP = 6;
// The backdrop is the histogram behind the slider. It counts HAPPENINGS, which are the changes that activity.js lists.
// High-volume events are not among them, since they would dwarf the rest. With few happenings, all records are counted.
const BACKDROP_COUNTS =
  HAPPENINGS.length >= FEWEST_HAPPENINGS_FOR_BACKDROP
    ? HAPPENINGS.map(({ tick }) => ({ tick, count: 1 }))
    : DATA.types.flatMap((type) => type.added);

const openedRecord = () => RECORD_BY_KEY.get(state.openKey);
const chosenSection = () => (SECTIONS.has(state.section) ? state.section : FIRST_SECTION);

/** Draws the parts of the page that never change. */
function drawOnce() {
  document.title = `${DATA.project || "Project"} · memory`;
  byId("project").textContent = DATA.project || "Project memory";
  byId("purpose").textContent = DATA.knownAt ? `As it was known at ${DATA.knownAt}` : DATA.purpose;
  // The reset button returns to `DATA.opening`, which is the moment at which the slider starts.
  byId("reset").textContent = DATA.opening.isNow ? "Now" : "Reset";
  byId("reset").title = DATA.opening.at;
  Object.assign(byId("slider"), { min: SLIDER_RANGE.first, max: SLIDER_RANGE.last });
  setChildren(byId("range"), axisLabels(SLIDER_RANGE));
  byId("written").prepend(`Written ${DATA.made}, with days in ${DATA.zone}. `);
  drawFilterChoices();
}

/** Fills the menus of the two filters. A menu with nothing to choose between is hidden. */
function drawFilterChoices() {
  const option = (value, label) => el("option", { value }, label);
  const authors = distinct(RECORDS.flatMap(authorsOf)).sort((a, b) => nameOf(a).localeCompare(nameOf(b)));
  // Each mark has a function `fits(record)`, and the menu offers the mark if that is true of any record. Conflicts are
  // an exception, since their `fits` looks only at the chosen day, and the menu must serve for every day.
  const isUsed = ([name, { fits }]) => (name === "conflict" ? DATA.conflicts.length > 0 : RECORDS.some(fits));
  const marks = [...MARK_FILTERS].filter(isUsed);
  byId("author").append(...authors.map((key) => option(key, nameOf(key))));
  byId("mark").append(...marks.map(([name, { label }]) => option(name, label)));
  byId("author").hidden = authors.length < 2;
  byId("mark").hidden = marks.length === 0;
}

/** Redraws all that depends on `state`. The focus stays where it was, and unfolded facts stay unfolded. */
function draw() {
  const record = openedRecord();
  const unfoldedIds = queryAll("details[open] > summary").map((summary) => summary.id);
  keepingFocus(() => {
    drawControls();
    setChildren(byId("tabs"), [...SECTIONS.keys()].map(sectionTab));
    setChildren(byId("list"), isSearching() ? searchSection() : SECTIONS.get(chosenSection()).draw());
    setChildren(byId("detail"), record ? recordDetail(record) : null);
    for (const id of unfoldedIds) byId(id)?.parentElement.setAttribute("open", "");
  });
  byId("detail").hidden = !record;
}

/** Makes the slider, the date field, the search field and the filters show `state`. */
function drawControls() {
  const day = dayOfTick(state.tick);
  byId("slider").value = day;
  byId("slider").setAttribute("aria-valuetext", formatDay(day));
  // Set the date field only if it differs, since setting it would wipe a half-typed year.
  if (tickOfIsoDay(byId("day").value) !== tickAtEndOf(day)) byId("day").value = isoDay(day);
  byId("reset").setAttribute("aria-pressed", state.tick === DATA.opening.tick);
  setChildren(byId("pulse"), histogram(BACKDROP_COUNTS)); // The histogram behind the slider.
  if (byId("search").value !== state.query) byId("search").value = state.query;
  byId("author").value = state.author;
  byId("mark").value = state.mark;
  byId("ended").checked = state.withEnded;
  byId("ended").parentElement.hidden = !mayListEnded();
}

/** Whether to offer the box "Include what has ended". It is hidden wherever it would make no difference. */
function mayListEnded() {
  if (!RECORDS.some((record) => record.ended)) return false;
  if (state.query.trim()) return false; // A search for words always includes what has ended.
  if (isSearching()) return true; // There are no search words, but an author or a mark is chosen.
  return chosenSection() !== "waiting"; // Nothing that waits has ended.
}

function sectionTab(name) {
  const { title, count } = SECTIONS.get(name);
  const current = name === chosenSection() && !isSearching() ? "page" : null;
  const itemCount = count();
  return el(
    "a",
    linkSettings(changesToShowSection(name)),
    { "data-section": name, "aria-current": current },
    title,
    onlyIf(itemCount > 0, el("span.count", formatNumber(itemCount))),
  );
}
