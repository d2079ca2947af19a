// Draws the panel for the open record: what it says, who said so, what it replaced, its facts, and how to correct it.
//
// All the scripts share one scope. This one uses:
// - `el` and the general helpers, from dom.js
// - the questions about records, from records.js
// - lists, links and `detailPart`, from rows.js. A `detailPart` with no content is left out of the panel.
//
// A "tick" is a number that stands for a time (see days.js), and `state.tick` is the day that the reader has chosen.
// The first argument of `rowList` is only an id, under which the page remembers how far the list has been unfolded.

const LONG_TITLE = 140; // A title with more characters gets a smaller font.
const VALUE_LENGTH = 80; // A fact's value is cut to this many characters until the fact is unfolded.
const FEWEST_FACTS_SHOWN = 12;
const MENTIONS_SHOWN = 4;
// The attributes that hold a guard's scope, each with its label.
const GUARD_LABELS = { command: "Stops the command", path: "Stops edits of" };

function recordDetail(record) {
  const title = titleOf(record);
  const description = isEntity(record) ? descriptionOf(record) : null;
  const provenance = detailPart("Who said so", whoSaid(record));
  return [
    el(
      "div.toolbar",
      el("div.badges", badge(record.type), badge(statusOf(record)), badgesOf(record)),
      el("a.close", linkSettings({ openKey: null }), { id: "close", "aria-label": "Close the record" }, "✕"),
    ),
    storedText(title.length > LONG_TITLE ? "h2.long" : "h2", title),
    el("p.meta", storedText("code", record.key), el("span", record.kind === "event" ? record.at : periodText(record))),
    onlyIf(description !== title, storedText("p.prose", description)),
    detailPart("Conflict", rowList(`conflicts of ${record.key}`, conflictsOf(record), { draw: conflictBox })),
    onlyIf(!isEntity(record), provenance), // An entity's facts matter more, so its provenance comes further down.
    detailPart("Guard", guardScopes(record)),
    detailPart("Code", citedCode(record)),
    detailPart("What it replaced", replacedRecords(record)),
    detailPart(record.end > state.tick ? "What ends it later" : "What ended it", causeOfEnding(record)),
    detailPart("Ledger", skillLedger(SKILL_BY_KEY.get(record.key))),
    detailPart("Facts over time", factsOverTime(record)),
    detailPart("Readings", record.readings.map(readingsChart)),
    detailPart("Details", otherDetails(record)),
    detailPart("Mentioned by", incomingMentions(record)),
    detailPart("What they recorded", linkToRecordsBy(record)),
    onlyIf(isEntity(record), provenance),
    detailPart(
      "Correct it",
      commandList(commandsFor(record)),
      el("p.aside", "Copy gives the whole command. It acts on this memory, from any folder."),
    ),
  ];
}

/** The commands and paths that a guard stops. Null for any other record. */
function guardScopes({ isGuard, attrs }) {
  if (!isGuard) return null;
  return definitionList(
    Object.entries(GUARD_LABELS).map(([name, label]) => definition(label, storedText("code", attrs[name]))),
  );
}

/** The code that an entry cites, with its state, and notes on paths that are gone or renamed. */
function citedCode({ citations, pathNotes }) {
  const citation = (cited) => el("li", badge(cited.state), " ", storedText("code", cited.place));
  const lines = [citations.map(citation), pathNotes.map((note) => storedText("li", note))];
  return onlyIf(hasContent(lines), el("ul.citations", lines), el("p.aside", `Checked ${DATA.made}.`));
}

/** The row of the record with this key, or only the key if the page lacks that record. */
const rowOrKey = (key) => (RECORD_BY_KEY.has(key) ? recordRow(RECORD_BY_KEY.get(key)) : el("li.row", mentionLink(key)));

/** The records that this one supersedes or resolves, and its own earlier wordings. */
function replacedRecords(record) {
  const keys = record.links.filter(isEndingLink).map((link) => link.to);
  return [
    rowList(`replaced by ${record.key}`, keys, { draw: rowOrKey }),
    definitionList(record.earlier.map((text) => definition("Amended from", storedText("del", text)))),
  ];
}

/** Shows what ended the record. For an event, this is the event's row. For a correction, it says who made it. */
function causeOfEnding({ ended, key }) {
  if (!ended) return null;
  // `ended.by` is the event's key. It is not set for a correction.
  return ended.by ? rowList(`ending ${key}`, [ended.by], { draw: rowOrKey }) : whoSaid(ended);
}

/** The list of a skill's changes. Null if the record is no skill. */
function skillLedger(skill) {
  if (!skill) return null;
  const change = ({ at, text, by, steps }) =>
    definition(
      at,
      storedText("span.prose", text),
      " ",
      el("span.aside", "by ", mentionLink(by)),
      steps.map((step) => storedText("code.step", step)),
    );
  return definitionList(skill.ledger.map(change));
}

/** A chart and a list of a record's facts. Null if it has none. */
function factsOverTime(record) {
  // A "history" is all the facts of one predicate. Short histories are listed first, and each starts with its latest.
  const histories = [...groupBy(ordinaryFacts(record), (fact) => fact.predicate).values()];
  histories.sort((a, b) => a.length - b.length);
  const facts = histories.flatMap((history) => history.reverse());
  if (facts.length === 0) return null;
  // The list starts out long enough to show every fact that is in force.
  const length = Math.max(FEWEST_FACTS_SHOWN, facts.findLastIndex(isInForce) + 1);
  // `record.ref` names the record in a command. It is the key, or an id if the key would need quoting.
  const historyCommand = el("code", `history ${record.ref} --limit 0`);
  // The notice reads: "Summarised: 3 earlier values left out, which history KEY --limit 0 gives."
  const leftOutText = `Summarised: ${countWithNoun(record.moreFacts ?? 0, "earlier value")} left out, which `;
  return [
    factChart(record),
    rowList(`facts of ${record.key}`, facts, { draw: (fact) => factRow(record, fact), length }),
    onlyIf(record.moreFacts, notice(leftOutText, historyCommand, " gives.")),
  ];
}

/** One fact, as a line that unfolds to show its origin and its commands. */
function factRow(record, fact) {
  const summary = el(
    "summary",
    { id: `fact-${fact.id}` },
    storedText("span.label", fact.predicate),
    storedText("b", truncate(displayValue(fact), VALUE_LENGTH)),
    onlyIf(!hasBegun(fact), badge("not yet")),
    onlyIf(isUnverified(fact), evidenceBadge(fact)),
    privateBadge(fact),
    el("span.aside", periodText(fact)),
  );
  const value = definitionList(
    onlyIf(fact.isRef, definition("Refers to", mentionLink(fact.value))),
    onlyIf(fact.value.length > VALUE_LENGTH, definition("In full", storedText("span.prose", fact.value))),
  );
  const tagAndClasses = isInForce(fact) ? "details.fact" : "details.fact.past";
  return el("li", el(tagAndClasses, summary, value, whoSaid(fact), commandList(commandsForFact(record, fact))));
}

/** One series of observations: its latest value on the chosen day, how many there are, and their chart. */
function readingsChart({ predicate, unit, total, points }) {
  const latest = points.findLast((point) => point.tick <= state.tick);
  const extent =
    points.length < total ? `the latest ${points.length} of ${formatNumber(total)}` : countWithNoun(total, "reading");
  const line = el(
    "p.meta",
    storedText("span", predicate),
    latest ? readingText(latest, unit) : null,
    el("span", extent),
  );
  return el("div.readings", line, sparkline(points));
}

function readingText({ tick, value }, unit) {
  return [storedText("b", withUnit(value, unit)), el("span", `on ${isoDay(dayOfTick(tick))}`)];
}

/** The aliases, former names, attributes and links that no other part of the panel shows. */
function otherDetails(record) {
  // `_name` and `_alias` are the internal predicates that store an entity's names.
  const formerNames = factsOf(record, "_name").filter((fact) => hasBegun(fact) && !isInForce(fact));
  // `record.due` is the attribute `due` in a readable form, so it replaces the stored value.
  const attrs = record.due ? { ...record.attrs, due: record.due } : record.attrs;
  const isShownAsGuard = (name) => record.isGuard && (name === "guard" || Object.hasOwn(GUARD_LABELS, name));
  const attributeRow = (name) => definition(name, storedText("span.prose", attrs[name]));
  const linkRow = (link) => definition(link.predicate, mentionLink(link.to), " ", storedText("span.aside", link.attrs));
  return definitionList(
    definition("Also called", storedText("span", valuesInForce(record, "_alias").join(", "))),
    definition("Once called", storedText("span", formerNames.map((fact) => fact.value).join(", "))),
    Object.keys(attrs)
      .filter((name) => !isShownAsGuard(name))
      .map(attributeRow),
    record.links.filter((link) => !isEndingLink(link)).map(linkRow),
    record.moreLinks ? definition("Left out", countWithNoun(record.moreLinks, "more link")) : null,
  );
}

/** The records that point at this one with a link or a fact. Entries come first. Otherwise the newest come first. */
function incomingMentions(record) {
  const rankOf = (pointer) => (pointer.from.kind === "entry" ? 0 : 1); // Entries sort first.
  const allPointers = POINTERS_BY_TARGET.get(record.key) ?? [];
  const pointers = allPointers.filter((pointer) => isInForce(pointer) && !isEndingLink(pointer));
  pointers.sort((a, b) => rankOf(a) - rankOf(b) || latestFirst(a, b));
  const draw = ({ from, predicate }) => recordRow(from, badge(predicate));
  const missingTypes = record.mentionedBeyond; // The types of the records that mention it, but that the page lacks.
  const leftOutText = `Summarised. Some ${missingTypes.join(" and ")} records that mention it are not in this page.`;
  const advice = [" For the latest, run ", el("code", `show ${record.ref}`), "."];
  return [
    rowList(`mentions of ${record.key}`, pointers, { draw, length: MENTIONS_SHOWN }),
    onlyIf(missingTypes.length > 0, notice(leftOutText, advice)),
  ];
}

/** A link to everything that this person or agent has recorded. Null if the record is no author. */
function linkToRecordsBy({ key }) {
  if (!AUTHORS.includes(key)) return null;
  const filterByAuthor = linkSettings({ ...changesToShowSection(state.section), author: key });
  return el("p", el("a", filterByAuthor, { dir: "auto" }, `Everything by ${nameOf(key)}`));
}
