// The records, and what is true of them on the day that the reader has chosen, `state.tick`.
//
// A record is a card that cards.py has made, for one entity or event. A tick is a position of the page's time slider
// (see days.js). Python has worked out when each record and fact is in force, as the ticks `start` and `end`, so this
// script only compares numbers.
// All the scripts share one scope: `DATA` is in days.js, `state` in address.js, and the general helpers in dom.js.

const NAME_LENGTH = 60; // Where a record is mentioned, its name is cut to this many characters.

// A type has a `kind` (entry, event, entity or observation). `total` is how many records of it the memory has, and
// `held` is how many of those the page has room for.
const TYPE_BY_NAME = new Map(DATA.types.map((type) => [type.name, type]));
// The data leaves out a card's empty fields, to stay small. These defaults put them back.
const EMPTY_FIELDS = {
  text: "",
  attrs: {},
  links: [],
  facts: [],
  readings: [], // Series of observations.
  earlier: [], // The texts that it had before it was amended.
  citations: [],
  pathNotes: [], // Notes on paths that it names, and that are gone or renamed.
  mentionedBeyond: [], // The types of any records that mention it and were left out of the page.
};
const RECORDS = DATA.records.map((record) => ({
  ...EMPTY_FIELDS,
  kind: TYPE_BY_NAME.get(record.type).kind,
  ...record,
}));
const RECORD_BY_KEY = mapByKey(RECORDS);
const RECORDS_BY_TYPE = groupBy(RECORDS, (record) => record.type);
const STANDING_BY_KEY = mapByKey(DATA.standings);
const STALE_BY_KEY = mapByKey(DATA.stale);
const SKILL_BY_KEY = mapByKey(DATA.skills);
const POINTERS_BY_TARGET = groupBy(RECORDS.flatMap(pointersFrom), (pointer) => pointer.to);

/** The record's pointers to other records: one for each link, and one for each fact whose value is a record's key. */
function pointersFrom(record) {
  const pointer = (predicate, to, start, end) => ({ from: record, predicate, to, start, end });
  const fromLinks = record.links.map((link) => pointer(link.predicate, link.to, record.start, ENDLESS));
  const refFacts = record.facts.filter((fact) => fact.isRef);
  const fromFacts = refFacts.map((fact) => pointer(fact.predicate, fact.value, fact.start, fact.end));
  return [...fromLinks, ...fromFacts];
}

// `timed` is anything with a `start` and an `end`: a record, a fact or a pointer.
const hasBegun = (timed) => timed.start <= state.tick;
const isInForce = (timed) => hasBegun(timed) && state.tick < timed.end;
const latestFirst = (a, b) => b.start - a.start;

/** The status on the chosen day. Whatever ends has the field `ended`, which says how and when it does. */
function statusOf(timed) {
  if (isInForce(timed)) return "in force";
  return hasBegun(timed) ? timed.ended.status : "not yet";
}

/** Who said so and why. Many records have the same origin, so `said` is only an index into `DATA.origins`. */
const originOf = (timed) => DATA.origins[timed.said];
const isUnverified = (timed) => originOf(timed).evidence === "unverified" && !originOf(timed).confirmed;
const isPrivate = (timed) => originOf(timed).sharing === "private";
// With no deadline, `overdueFrom` is undefined, which makes the comparison false.
const isOverdue = (record) => isInForce(record) && record.overdueFrom <= state.tick;
const isPinned = (record) => record.attrs.pinned === "true";
const isEntity = (record) => record.kind === "entity";
const isEndingLink = (link) => link.predicate === "supersedes" || link.predicate === "resolves";

/** The facts other than the internal `_name`, `_text` and `_alias`. */
const ordinaryFacts = (record) => record.facts.filter((fact) => !fact.predicate.startsWith("_"));
const factsOf = (record, predicate) => record.facts.filter((fact) => fact.predicate === predicate);
const valuesInForce = (record, predicate) =>
  factsOf(record, predicate)
    .filter(isInForce)
    .map((fact) => fact.value);
const descriptionOf = (entity) => valuesInForce(entity, "_text").at(0);

/** An event's text, or an entity's name on the chosen day. */
function titleOf(record) {
  if (!isEntity(record)) return record.text || record.key;
  // An entity with no name, such as a paragraph, goes by its text.
  const currentTitle = valuesInForce(record, "_name").at(0) ?? descriptionOf(record);
  // An entity that has not begun has no name or text yet, and goes by the first that it will have.
  const firstTitleFact = factsOf(record, "_name").at(0) ?? factsOf(record, "_text").at(0);
  return currentTitle ?? firstTitleFact?.value ?? record.key;
}

/** What a record is called where another one mentions it. */
function nameOf(key) {
  const record = RECORD_BY_KEY.get(key);
  return record && isEntity(record) ? truncate(titleOf(record), NAME_LENGTH) : key;
}

const withUnit = (value, unit) => (unit ? `${value} ${unit}` : value);
const displayValue = (fact) => (fact.isRef ? nameOf(fact.value) : withUnit(fact.value, fact.unit));

const typesOfKind = (kind) => DATA.types.filter((type) => type.kind === kind);
const recordsBegun = (typeName) => (RECORDS_BY_TYPE.get(typeName) ?? []).filter(hasBegun);
const recordsInForce = (typeName) => (RECORDS_BY_TYPE.get(typeName) ?? []).filter(isInForce);
const recordsToList = (typeName) => (state.withEnded ? recordsBegun(typeName) : recordsInForce(typeName));

/** Adds up a list of { tick, count }, such as a type's `added`, as far as the chosen day. */
const totalUpToChosenDay = (counts) => sum(counts.filter(({ tick }) => tick <= state.tick).map(({ count }) => count));

/** How many records a type has on the chosen day, including those that the page has no room for. */
const countOf = (type) => totalUpToChosenDay(type.added) - totalUpToChosenDay(type.removed);

/** Whether the page lacks some of the type's records that had begun by the chosen day. */
function pageLacksSome(type) {
  const holdsAll = type.held >= type.total;
  return !holdsAll && recordsBegun(type.name).length < totalUpToChosenDay(type.added);
}

/** The records that are pending on the chosen day: the soonest due first, and then the newest. */
function pendingRecords() {
  const dueTick = (record) => record.overdueFrom ?? ENDLESS;
  // `waits` marks the records that are pending for as long as they are in force, such as actions and questions.
  const waiting = RECORDS.filter((record) => record.waits && isInForce(record));
  return waiting.sort((a, b) => dueTick(a) - dueTick(b) || latestFirst(a, b));
}

/** The conflicts whose sides had all begun by the chosen day. */
const begunConflicts = () => DATA.conflicts.filter((conflict) => conflict.sides.every(hasBegun));
const conflictsOf = (record) => begunConflicts().filter(({ sides }) => sides.some((side) => side.key === record.key));
const isInConflict = (record) => conflictsOf(record).length > 0;

/** The review queue on the chosen day, without conflicts, which have a list of their own. */
const reviewItems = () => DATA.review.filter((item) => hasBegun(item) && item.reason !== "conflict");

/** The records in force that rest on an unverified quote, their own or a fact's, and are not in the review queue. */
function unconfirmedRecords() {
  const keysInReview = new Set(reviewItems().map((item) => item.key));
  const restsOnUnverified = (record) => isUnverified(record) || record.facts.filter(isInForce).some(isUnverified);
  return RECORDS.filter((record) => isInForce(record) && restsOnUnverified(record) && !keysInReview.has(record.key));
}

/** The skills that exist on the chosen day. A skill whose record the page lacks is always included. */
const begunSkills = () => DATA.skills.filter(({ key }) => !RECORD_BY_KEY.has(key) || hasBegun(RECORD_BY_KEY.get(key)));
