// Handles the keyboard. A `step` is 1 for the next row or day, and -1 for the previous one.
//
// All the scripts share one scope: `state` and `requestChange` are in address.js, and `listRows` in navigation.js.

const FOCUS_STOPS = "a.row, summary, button.more"; // Selects the elements among which the arrow keys move.
const ARROW_STEPS = { ArrowDown: 1, ArrowUp: -1 };
const DAY_STEPS = { "]": 1, "[": -1 };

/** Moves the focus to the next or the previous row. If no row has the focus, the first in view gets it. */
function moveAmongRows(step) {
  const focused = document.activeElement;
  const area = focused.closest("aside") ?? byId("list"); // The aside is the open record's panel.
  const stops = queryAll(FOCUS_STOPS, area);
  if (!stops.includes(focused)) {
    stops.find((stop) => !isAboveView(stop))?.focus();
    return;
  }
  const isAtTopOfList = area === byId("list") && focused === stops[0];
  if (isAtTopOfList && step < 0) byId("search").focus();
  else stops[stops.indexOf(focused) + step]?.focus();
}

/** Opens the record after or before the open one in the list, or the first if the open one is not listed. */
function openNeighbour(step) {
  const keys = distinct(listRows().map((link) => link.dataset.key)).filter((key) => RECORD_BY_KEY.has(key));
  const key = keys.includes(state.openKey) ? keys[keys.indexOf(state.openKey) + step] : keys[0];
  if (!key) return;
  requestChange({ openKey: key });
  byId("list").querySelector("[aria-current]").scrollIntoView({ block: "nearest" });
}

/** While a record is open, an arrow opens its neighbour, unless the focus is on a row in the record's panel. */
function onArrow(step, target) {
  const isOnRowInPanel = target.matches(FOCUS_STOPS) && byId("detail").contains(target);
  if (openedRecord() && !isOnRowInPanel) openNeighbour(step);
  else moveAmongRows(step);
}

/** Handles a key in the search field, and returns whether it used the key. */
function onKeyInSearch({ key, isComposing }) {
  if (isComposing) return false; // An input method, as for Japanese, is using the key.
  if (key === "Escape") changeSearch({ query: "" });
  else if (key === "ArrowDown") moveAmongRows(1);
  else if (key === "Enter" && isSearching()) listRows().at(0)?.click();
  else return false;
  return true;
}

/** Shows the end of the next or the previous day. `state.tick` is the time that the page shows now. */
function moveByDay(step) {
  const day = dayOfTick(state.tick) + step;
  requestChange({ tick: tickAtEndOf(day) });
}

/** Handles a key outside the search field, and returns whether it used the key. */
function onKeyInPage({ key, target }) {
  const controlNeedsArrows = target.matches("select, #slider");
  // Escape closes the open record. If none is open, it clears the search and shows the current section again.
  // `isNewPage` adds an entry to the browser's history, so that Back undoes the change.
  if (key === "Escape" && state.openKey) requestChange({ openKey: null }, { isNewPage: true });
  else if (key === "Escape" && isSearching()) requestChange(changesToShowSection(state.section), { isNewPage: true });
  else if (key === "/") byId("search").focus();
  else if (key in ARROW_STEPS && !controlNeedsArrows) onArrow(ARROW_STEPS[key], target);
  else if (key in DAY_STEPS) moveByDay(DAY_STEPS[key]);
  else return false;
  return true;
}

function onKey(event) {
  const isBrowserShortcut = event.ctrlKey || event.metaKey || event.altKey;
  const isTypingInField = event.target.matches("#day, .commands input");
  if (isBrowserShortcut || isTypingInField) return;
  const isUsed = event.target === byId("search") ? onKeyInSearch(event) : onKeyInPage(event);
  if (isUsed) event.preventDefault();
}
