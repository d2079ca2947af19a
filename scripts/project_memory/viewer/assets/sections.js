// Draws the page's sections, one for each tab and one for search results, as they are on the chosen day.
//
// All the scripts share one scope: `el` and the general helpers are in dom.js, `state` in address.js, the questions
// about records in records.js, and lists, groups and notices in rows.js.
//
// A slider chooses the day. `state.tick` is the chosen time as a number, and `DATA.opening` is the time at which the
// slider starts. The page of a large memory holds only some of its records. A function such as `begunSkills` leaves out
// whatever starts after the chosen day.

const ENTRY_HEADINGS = {
  handoff: "Where work stopped",
  decision: "Decisions",
  convention: "Conventions",
  preference: "Preferences",
  answer: "Answers",
  note: "Notes",
  milestone: "Milestones",
};
// How many rows each group starts with in the section "In force".
const ENTRIES_SHOWN = 8;
const ENTITIES_SHOWN_IN_FORCE = 4;

const orElse = (parts, fallback) => (hasContent(parts) ? parts : fallback);
/**
 * A notice that some values do not follow the slider, such as "Standing, scores and skills are as of 2026-03-01."
 * `what` is the part before "as of". There is no notice until the slider has moved.
 */
const asOfOpeningNotice = (what) =>
  onlyIf(state.tick !== DATA.opening.tick, notice(`${what} as of ${DATA.opening.at}.`));

/**
 * The group for one type of entry: the pinned first, then the newest. It starts with `length` rows.
 * Its count ends in "+" if the page lacks some of the entries.
 */
function entryGroup(typeName, heading, length) {
  const newestFirst = recordsToList(typeName).reverse();
  const entries = [...newestFirst.filter(isPinned), ...newestFirst.filter((entry) => !isPinned(entry))];
  const missingNotice = leftOutNotice(TYPE_BY_NAME.get(typeName));
  const count = missingNotice ? `${formatNumber(entries.length)}+` : formatNumber(entries.length);
  const content = [missingNotice, rowList(typeName, entries, { length })];
  return onlyIf(hasContent(content), titledGroup(heading, count, content));
}

/** The group for one type of entity. It has charts only if the page holds all the entities to count. */
function entityGroup(type, length) {
  const content = [
    leftOutNotice(type),
    pageLacksSome(type) ? null : shareCharts(type),
    rowList(type.name, recordsToList(type.name), { length }),
  ];
  return onlyIf(hasContent(content), titledGroup(type.name, formatNumber(countOf(type)), content));
}

function conflictNotice() {
  const count = begunConflicts().length;
  const link = el("a", linkSettings(changesToShowSection("waiting")), "Compare the sides");
  return onlyIf(count > 0, el("p.notice.bad", `${countWithNoun(count, "conflict")} to settle. `, link));
}

/** The entries in force, and the types of entity that have facts in force. Skills are under "Learning". */
function inForceSection() {
  const entries = Object.entries(ENTRY_HEADINGS).map(([name, heading]) => entryGroup(name, heading, ENTRIES_SHOWN));
  const mayHaveFacts = (type) =>
    pageLacksSome(type) || recordsInForce(type.name).some((entity) => ordinaryFacts(entity).some(isInForce));
  const typesWithFacts = typesOfKind("entity").filter((type) => type.name !== DATA.skillType && mayHaveFacts(type));
  const entities = typesWithFacts.map((type) => entityGroup(type, ENTITIES_SHOWN_IN_FORCE));
  return [conflictNotice(), orElse([entries, entities], nothingInForce())];
}

/** The message for an empty section "In force". It suggests first commands if the memory is new. */
function nothingInForce() {
  // Even a new memory has records for its owner and its agent.
  const isBareAuthor = (record) =>
    isEntity(record) && AUTHORS.includes(record.key) && ordinaryFacts(record).length === 0;
  if (!RECORDS.every(isBareAuthor)) {
    return emptyMessage(`Nothing in force on ${chosenDayText()}`, "Move the slider, or look in the other sections.");
  }
  const advice = "Decisions, conventions and facts appear here as you and your agent record them.";
  return emptyMessage("Nothing recorded yet", advice, commandList(commandsToStart()));
}

function entitiesSection() {
  const groups = typesOfKind("entity")
    .sort((a, b) => b.total - a.total)
    .map((type) => entityGroup(type, USUAL_LIST_LENGTH));
  return orElse(groups, emptyMessage(`No entities on ${chosenDayText()}`));
}

function skillRow(skill) {
  return el(
    "li",
    rowLink(
      skill.key,
      storedText("span.title", skill.name),
      storedText("span.why", skill.description),
      el(
        "span.meta",
        badge(skill.state),
        onlyIf(skill.pinned, badge("pinned")),
        el("span", `used in ${formatNumber(skill.uses)} of ${countWithNoun(skill.turns, "turn")}`),
        el("span", `${countWithNoun(skill.ledger.length, "change")} in its ledger`),
      ),
    ),
  );
}

function learningSection() {
  const groups = [entryGroup("lesson", "Lessons", USUAL_LIST_LENGTH), groupOfRows("Skills", begunSkills(), skillRow)];
  if (hasContent(groups)) return [asOfOpeningNotice("Standing, scores and skills are"), groups];
  return emptyMessage(
    `No lessons or skills on ${chosenDayText()}`,
    "A lesson is kept when a command fails and a fix for it works.",
  );
}

function reviewRow(item) {
  const meta = el("span.meta", badge(item.reason), storedText("span", item.detail));
  return el(
    "li.review",
    rowLink(item.key, storedText("span.title", item.text), meta),
    commandList(commandsForReview(item.ref)),
  );
}

/** A notice that the page lacks `count` items, which the command `commandName` lists. Null if none. */
function moreItemsNotice(count, commandName) {
  const line = el("code", `${commandName} --limit 0`);
  return onlyIf(count > 0, notice(`Summarised. For up to ${formatNumber(count)} more, run `, line, "."));
}

function waitingSection() {
  // The page holds the records that were pending at `DATA.opening`. It may lack some that were pending on other days.
  const mayLackPending = state.tick !== DATA.opening.tick;
  const hasAnythingToReview = begunConflicts().length + reviewItems().length > 0;
  const reviewNotice = asOfOpeningNotice("Review lists only what had begun by this day. The reasons given are");
  const parts = [
    moreItemsNotice(DATA.morePending, "pending"),
    moreItemsNotice(DATA.moreReview, "review"),
    // `mayWait` marks the types whose records can be pending.
    onlyIf(mayLackPending, DATA.types.filter((type) => type.mayWait).map(leftOutNotice)),
    onlyIf(hasAnythingToReview, reviewNotice),
    groupOfRows("Conflicts", begunConflicts(), conflictBox),
    groupOfRows("Pending", pendingRecords()),
    groupOfRows("For review", reviewItems(), reviewRow),
    groupOfRows("Unverified quotes", unconfirmedRecords()),
  ];
  const advice = "Open actions and questions appear here, the overdue first.";
  return orElse(parts, emptyMessage(`Nothing waiting on ${chosenDayText()}`, advice));
}

function searchSection() {
  const found = searchResults();
  const isPartial = DATA.types.some((type) => type.kind !== "observation" && pageLacksSome(type));
  const advice = state.author || state.mark ? "Try without the filters." : "Every word must occur. Try fewer words.";
  announce(countWithNoun(found.length, "result"));
  return [
    onlyIf(
      isPartial,
      notice("This searches only the page. To search everything, run ", el("code", "recall WORDS"), "."),
    ),
    orElse(groupOfRows("Results", found), emptyMessage(`No match on ${chosenDayText()}`, advice)),
  ];
}

/** The tabs, by their name in the address. `count` gives the number beside the title, and 0 shows none. */
const SECTIONS = new Map(
  Object.entries({
    "in-force": {
      title: "In force",
      draw: inForceSection,
      count: () => Object.keys(ENTRY_HEADINGS).flatMap(recordsInForce).length,
    },
    entities: { title: "Entities", draw: entitiesSection, count: () => sum(typesOfKind("entity").map(countOf)) },
    activity: { title: "Activity", draw: activitySection, count: () => 0 },
    learning: {
      title: "Learning",
      draw: learningSection,
      count: () => recordsInForce("lesson").length + begunSkills().length,
    },
    waiting: {
      title: "Waiting",
      draw: waitingSection,
      count: () =>
        begunConflicts().length + pendingRecords().length + reviewItems().length + unconfirmedRecords().length,
    },
  }),
);
