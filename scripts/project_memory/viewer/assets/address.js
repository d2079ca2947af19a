// Holds `state`, which says what the reader is looking at, and converts it to and from the page's address:
//     #SECTION/KEY?day=...&q=...
// All the scripts share one scope. `DATA` is in days.js, and so are the functions for ticks. A tick is the page's unit
// of time, and `DATA.opening.tick` is the moment at which the slider starts.

const FIRST_SECTION = "in-force";

function stateFromAddress(address) {
  const [path, queryString] = address.replace(/^#/, "").split("?");
  const [section, key] = path.split("/");
  const parameters = new URLSearchParams(queryString);
  return {
    section: section || FIRST_SECTION,
    openKey: decodedKey(key), // The key of the record that is open beside the list, or null.
    tick: tickOfIsoDay(parameters.get("day")) ?? DATA.opening.tick, // The time that the slider has chosen.
    query: parameters.get("q") ?? "", // The text in the search field.
    author: parameters.get("by") ?? "", // The key of the person or agent to filter by.
    mark: parameters.get("only") ?? "", // The name of one of the MARK_FILTERS in search.js.
    withEnded: parameters.has("ended"), // Whether lists include the records that have ended.
    lengths: listLengthsIn(parameters),
    place: scrollPlaceIn(parameters),
  };
}

function decodedKey(encoded) {
  try {
    return encoded ? decodeURIComponent(encoded) : null;
  } catch {
    return null; // The address was cut short or edited by hand.
  }
}

/** How many rows to show of each list that the reader has lengthened, by the list's id. */
function listLengthsIn(parameters) {
  const lengths = new Map();
  for (const text of parameters.getAll("show")) {
    const match = /^(?<length>\d+) (?<id>.+)$/.exec(text); // Such as "120 decision".
    if (match) lengths.set(match.groups.id, Number(match.groups.length));
  }
  return lengths;
}

/** The index of the first row in view and its distance from the top in pixels, or null if not scrolled. */
function scrollPlaceIn(parameters) {
  if (!parameters.has("row")) return null;
  return { row: Number(parameters.get("row")), offset: Number(parameters.get("offset")) };
}

function addressOf({ section, openKey, tick, query, author, mark, withEnded, lengths, place }) {
  const parameters = new URLSearchParams();
  if (tick !== DATA.opening.tick) parameters.set("day", isoDay(dayOfTick(tick)));
  if (query) parameters.set("q", query);
  if (author) parameters.set("by", author);
  if (mark) parameters.set("only", mark);
  if (withEnded) parameters.set("ended", "yes");
  for (const [id, length] of lengths) parameters.append("show", `${length} ${id}`);
  if (place) {
    parameters.set("row", place.row);
    parameters.set("offset", place.offset);
  }
  const path = openKey ? `${section}/${encodeURIComponent(openKey)}` : section;
  const text = parameters.toString();
  return text ? `#${path}?${text}` : `#${path}`;
}

const state = stateFromAddress(location.hash);

const isSearching = () => Boolean(state.query.trim() || state.author || state.mark);
const chosenDayText = () => formatDay(dayOfTick(state.tick));

/** Returns `changes` (new values for fields of `state`), extended to reset the lists' lengths and scroll to the top. */
const withListReset = (changes) => ({ lengths: new Map(), place: null, ...changes });
const changesToShowSection = (section) => withListReset({ section, openKey: null, query: "", author: "", mark: "" });

/**
 * Asks for some fields of `state` to be changed. app.js passes the request to `applyChange` in navigation.js.
 * With `isNewPage`, the change gets an entry in the browser's history, so that Back undoes it.
 */
function requestChange(changes, { isNewPage = false } = {}) {
  document.dispatchEvent(new CustomEvent("change-state", { detail: { changes, isNewPage } }));
}

/** The `href` and click handler for a link that makes these changes. The `href` lets it open in a new tab too. */
function linkSettings(changes) {
  const click = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return; // The browser handles these.
    event.preventDefault();
    requestChange(changes, { isNewPage: true });
  };
  return { href: addressOf({ ...state, ...changes }), click };
}
