// Reads the page's data, and converts between days and ticks.
//
// A day is a count of days since 1970. A tick is the page's unit of time, which spans.py defines. Day N has two ticks:
//
//   2N + 1   The end of the day.
//   2N       `DATA.opening`, if it lies in this day. That is the moment which the page shows first, usually the time
//            at which the page was written. On all other days, the tick 2N is unused.

const DATA = JSON.parse(byId("data").textContent); // contents.py builds this data.
const ALWAYS = -1e7; // The start of a record whose start is unknown.
const ENDLESS = 1e7; // The end of a record that never ends.
const DAY_MS = 86_400_000;
const DAY_FORMAT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const FEWEST_DAYS_AHEAD = 31; // The slider can reach at least this far into the future, if anything happens there.

const dayOfTick = (tick) => Math.floor(tick / 2);
const tickAtEndOf = (day) => 2 * day + 1;
const isoDay = (day) => new Date(day * DAY_MS).toISOString().slice(0, "YYYY-MM-DD".length);
const formatDay = (day) => DAY_FORMAT.format(day * DAY_MS);
const withoutTime = (moment) => moment.split(" ")[0]; // "2026-03-01 14:30" gives "2026-03-01".

/** The tick for the end of a day that is written YYYY-MM-DD, or null for any other text. */
function tickOfIsoDay(text) {
  const day = Date.parse(text) / DAY_MS;
  return /^\d{4}-\d\d-\d\d$/.test(text) && Number.isInteger(day) ? tickAtEndOf(day) : null;
}

/** The days that the slider covers: from the day before anything began, to the last start or end. */
function sliderRange() {
  const recordsAndFacts = DATA.records.flatMap((record) => [record, ...(record.facts ?? [])]);
  const ticks = [
    ...recordsAndFacts.flatMap(({ start, end }) => [start, end]),
    // The page may lack some records of a large type, but `added` has the start ticks of all its records.
    ...DATA.types.flatMap((type) => type.added.map(({ tick }) => tick)),
  ];
  const days = distinct(ticks)
    .filter((tick) => tick !== ALWAYS && tick !== ENDLESS)
    .map(dayOfTick);
  const openingDay = dayOfTick(DATA.opening.tick);
  const first = Math.min(openingDay, ...days) - 1;
  // The slider reaches only about as far into the future as into the past. Otherwise one expiry many years ahead would
  // squeeze the past into a sliver. The date field can still reach any later day.
  const horizon = openingDay + Math.max(FEWEST_DAYS_AHEAD, openingDay - first);
  return { first, last: Math.max(openingDay, ...days.filter((day) => day <= horizon)) };
}

const SLIDER_RANGE = sliderRange();
