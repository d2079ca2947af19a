// Changes `state`, and keeps the address, the browser's history and the scrolling in step with it.
//
// A "place" says how far the list is scrolled, as { row, offset }: the index of the first row in view, and its distance
// from the top of the view in pixels. The place null means that the list is not scrolled. A scroll position in pixels
// would not be enough, since rows change their height when a record opens beside them.
//
// All the scripts share one scope: `state` is in address.js, and `draw` in frame.js.

// Browsers limit how often the address may change, so it is written once typing, dragging or scrolling pauses.
const PAUSE_MS = 150;
let addressTimer;

const listRows = () => queryAll("a.row", byId("list"));
/** On a narrow screen, an open record hides the list. */
const isListInView = () => !(NARROW_SCREEN.matches && openedRecord());
/** The element that scrolls: the whole page on a narrow screen, and otherwise only the list. */
const scroller = () => (NARROW_SCREEN.matches ? document.documentElement : byId("main"));
const topOfView = () => (NARROW_SCREEN.matches ? 0 : byId("main").getBoundingClientRect().top);
const offsetOf = (link) => link.getBoundingClientRect().top - topOfView();
const isAboveView = (link) => link.getBoundingClientRect().bottom <= topOfView();

/** The place to which the list is scrolled now. While the list is hidden, the place that it last had. */
function currentPlace() {
  if (!isListInView()) return state.place;
  const rows = listRows();
  const firstInView = rows.findIndex((link) => !isAboveView(link));
  if (scroller().scrollTop === 0 || firstInView < 0) return null;
  return { row: firstInView, offset: Math.round(offsetOf(rows[firstInView])) };
}

function scrollToPlace() {
  const link = isListInView() && state.place ? listRows()[state.place.row] : null;
  if (link) scroller().scrollTop += offsetOf(link) - state.place.offset;
  else scroller().scrollTop = 0;
}

/** Notes the current place in `state`, and writes `state` into the current entry of the browser's history. */
function writeAddress() {
  clearTimeout(addressTimer);
  state.place = currentPlace();
  if (addressOf(state) !== location.hash) history.replaceState(null, "", addressOf(state));
}

function writeAddressSoon() {
  clearTimeout(addressTimer);
  addressTimer = setTimeout(writeAddress, PAUSE_MS);
}

/** Changes some fields of `state`, and redraws. With `isNewPage`, the browser's Back undoes the change. */
function applyChange({ changes, isNewPage }) {
  if (isNewPage) writeAddress(); // Saves the present state in the history first, so that Back returns to it.
  const previousOpenKey = state.openKey;
  const needsScrolling = "place" in changes || "openKey" in changes; // Opening or closing a record moves the rows.
  Object.assign(state, { place: currentPlace() }, changes); // The list keeps its place, unless `changes` has one.
  if (isNewPage && addressOf(state) !== location.hash) history.pushState(null, "", addressOf(state));
  draw();
  if (needsScrolling) scrollToPlace();
  if (state.openKey !== previousOpenKey) moveFocus(previousOpenKey);
  writeAddressSoon();
}

/** Sets `state` from the address and redraws: after a load, Back or Forward, or when an address is typed. */
function followAddress() {
  clearTimeout(addressTimer);
  const previousOpenKey = state.openKey;
  Object.assign(state, stateFromAddress(location.hash));
  draw();
  scrollToPlace();
  moveFocus(previousOpenKey);
}

/** Focuses the record that is open. If none is, focuses the row of the one that has just closed. */
function moveFocus(previousOpenKey) {
  if (openedRecord()) {
    byId("detail").scrollTop = 0;
    byId("detail").focus({ preventScroll: true });
  } else if (document.activeElement !== byId("search")) {
    listRows()
      .find((link) => link.dataset.key === previousOpenKey)
      ?.focus({ preventScroll: true });
  }
}

/** Changes the query or a filter. Back undoes a new search or filter, but not each further keystroke. */
function changeSearch(changes) {
  const continuesTyping = "query" in changes && state.query !== "";
  // On a narrow screen an open record would hide the results, so it is closed.
  const openKey = NARROW_SCREEN.matches ? null : state.openKey;
  applyChange({ changes: withListReset({ ...changes, openKey }), isNewPage: !continuesTyping });
}
