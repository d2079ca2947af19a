// Draws the Activity section: each type's records over time, and what happened up to the chosen day.
//
// All the scripts share one scope: `el` and the general helpers are in dom.js, the questions about records in
// records.js, charts in charts.js, and lists and groups in rows.js.
//
// A tick is a time as a number. `state.tick` is that of the chosen day, and ALWAYS is that of a record with no date.

const LATEST_EVENTS_SHOWN = 3;

/**
 * The happenings of one record: its start, each later fact, and its end. A happening is one row of the timeline. Its
 * `when` and `what` are text to show, and its `source` is the record, fact or ending from which it comes.
 */
function happeningsOf(record) {
  const happenings = [{ record, tick: record.start, when: record.at, what: record.type, source: record }];
  for (const fact of ordinaryFacts(record)) {
    if (fact.at === record.at) continue; // It is part of the record's start.
    const what = `${fact.predicate} → ${truncate(displayValue(fact), CHIP_LENGTH)}`;
    happenings.push({ record, tick: fact.start, when: fact.at, what, source: fact });
  }
  const { ended } = record;
  // `ended.by` is set if another record ended this one. The other record's own happening already shows that.
  if (ended && !ended.by) {
    happenings.push({ record, tick: record.end, when: ended.at, what: ended.status, source: ended });
  }
  return happenings;
}

/** Every happening with a known time, the latest first. High-volume types are left out, being too numerous. */
const HAPPENINGS = RECORDS.filter((record) => !TYPE_BY_NAME.get(record.type).highVolume)
  .flatMap(happeningsOf)
  .filter(({ tick }) => tick !== ALWAYS)
  .sort((a, b) => b.tick - a.tick || b.when.localeCompare(a.when));

function happeningRow({ record, when, what, source }) {
  // `said` tells who is behind a record, fact or ending. Some endings lack it.
  const speaker = "said" in source ? speakerLabel(source) : null;
  return el(
    "li.happening",
    rowLink(
      record.key,
      el("span.aside", withoutTime(when)),
      storedText("span.title", truncate(titleOf(record), TITLE_LENGTH)),
      el("span.meta", speaker, storedText("span.badge.quiet", what)),
    ),
  );
}

/** One row of "Over time": a type's name, a histogram of its new records, and its count on the chosen day. */
function trendRow(type) {
  return el(
    "div.trend",
    { "data-type": type.name },
    storedText("span.label", type.name),
    histogram(type.added),
    el("b", formatNumber(countOf(type))),
  );
}

/** A group with the last few events of one type, or null if it has none by the chosen day. */
function latestEventsGroup(type) {
  const latest = rowList(type.name, recordsToList(type.name).reverse(), { length: LATEST_EVENTS_SHOWN });
  return onlyIf(countOf(type) > 0, titledGroup(type.name, formatNumber(countOf(type)), leftOutNotice(type), latest));
}

function activitySection() {
  const datedTypes = DATA.types.filter((type) => type.added.some(({ tick }) => tick !== ALWAYS));
  const emptyLabel = el("span"); // Fills the column of the types' names, so that the axis lines up with the histograms.
  const axisRow = el("div.trend", emptyLabel, el("div.axis", axisLabels(SLIDER_RANGE)));
  const happeningsSoFar = HAPPENINGS.filter(({ tick }) => tick <= state.tick);
  const timeline = [
    [...typesOfKind("entry"), ...typesOfKind("entity")].map(leftOutNotice),
    rowList("happenings", happeningsSoFar, { draw: happeningRow }),
  ];
  // A type is bulky if it is high-volume, or if the page holds only some of its records. The timeline lacks some or all
  // of such a type's events, so the type gets a group of its own.
  const bulkyTypes = typesOfKind("event").filter((type) => type.highVolume || type.held < type.total);
  return [
    titledGroup("Over time", null, el("div.trends", datedTypes.map(trendRow), axisRow)),
    onlyIf(hasContent(timeline), titledGroup(`Up to ${chosenDayText()}`, null, timeline)),
    bulkyTypes.map(latestEventsGroup),
  ];
}
