// The page's sections, each drawn for the chosen day.

const ENTRY_HEADINGS = [
  ["handoff", "Where work stopped"], ["decision", "Decisions"], ["convention", "Conventions"],
  ["preference", "Preferences"], ["answer", "Answers"], ["note", "Notes"], ["milestone", "Milestones"],
];
const STANDINGS = new Map(DATA.standings.map((standing) => [standing.key, standing]));

const chosenDay = () => spokenDay(dayOf(state.tick));
const orElse = (parts, fallback) => (parts.flat(Infinity).some(Boolean) ? parts : fallback);
const atOpening = (what) => state.tick !== DATA.opening.tick && notice(`${what} as of ${DATA.opening.at}.`);

function entriesOf(type) {
  const entries = (state.ended ? begun(type) : inForce(type)).reverse();
  return entries.sort((a, b) => (b.attrs.pinned === "true") - (a.attrs.pinned === "true"));
}

function endedSwitch() {
  const change = ({ target }) => {
    state.ended = target.checked;
    document.dispatchEvent(new Event("redraw"));
  };
  const box = el("input", { id: "ended", type: "checkbox", checked: state.ended, change });
  return RECORDS.some((record) => record.ended) && el("label.switch", box, "Include what has ended");
}

function inForceSection() {
  const entries = ENTRY_HEADINGS.map(([type, heading]) => {
    const held = entriesOf(type);
    return held.length > 0 && group(heading, held.length, leftOut(TYPES.get(type)), list(type, held, undefined, 8));
  });
  const described = typesOf("entity").filter((type) => inForce(type.name).some((it) => ownFacts(it).some(holds)));
  return [endedSwitch(), orElse([entries, described.map((type) => entityGroup(type, 4))], nothingInForce())];
}

function nothingInForce() {
  if (RECORDS.some((record) => record.kind !== "entity" || ownFacts(record).length)) {
    return empty(`Nothing in force on ${chosenDay()}`, el("p", "Move the slider, or look in the other sections."));
  }
  return empty("Nothing recorded yet",
    el("p", "Decisions, conventions and facts appear here as you and your agent record them."),
    commandList([
      ["Record a decision", "record decision 'TEXT' --why 'WHY'"],
      ["Bring your notes", "import . --as notes --dry-run"],
    ]));
}

function entityGroup(type, first) {
  const held = state.ended ? begun(type.name) : inForce(type.name);
  const isWhole = type.held === type.total;
  return (held.length > 0 || countOf(type) > 0) && group(type.name, countOf(type),
    leftOut(type),
    isWhole && categoriesOf(type).map(([predicate, values]) => shares(inForce(type.name), predicate, values)),
    list(`${first} ${type.name}`, held, undefined, first));
}

function entitiesSection() {
  const largestFirst = typesOf("entity").sort((a, b) => b.total - a.total);
  return [endedSwitch(), orElse(largestFirst.map((type) => entityGroup(type, 20)), empty(`No entities on ${chosenDay()}`))];
}

/** Each start and end on the page, latest first. */
const HAPPENINGS = RECORDS.flatMap((record) => [
  { record, tick: record.span[0], at: record.at, what: record.type },
  ...ownFacts(record).filter((fact) => fact.at !== record.at).map((fact) => (
    { record, tick: fact.span[0], at: fact.at, what: `${fact.predicate} → ${fact.value.slice(0, 40)}` })),
  ...(record.ended && !record.ended.by ? [{ record, tick: record.span[1], at: record.ended.at, what: record.ended.status }] : []),
])
  .filter(({ record, tick }) => tick !== ALWAYS && !TYPES.get(record.type).highVolume)
  .sort((a, b) => b.tick - a.tick || b.at.localeCompare(a.at));

function activitySection() {
  const trend = (type) => el("div.trend", { "data-type": type.name },
    stored("span.label", type.name), histogram(type.added), el("b", number(countOf(type))));
  const happening = ({ record, at, what }) => el("li", el("a.row.happening", { href: addressOf(state.section, record.key) },
    el("span.aside", at.slice(0, 10)), stored("span.title", titleOf(record).slice(0, 200)), stored("span.badge.quiet", what)));
  const past = HAPPENINGS.filter(({ tick }) => tick <= state.tick);
  const ends = el("div.trend", el("span"), el("div.axis", axis(RANGE)));
  const samples = typesOf("event").filter((type) => type.highVolume || type.held < type.total);
  return [
    group("Over time", null, el("div.trends", DATA.types.map(trend), ends)),
    past.length > 0 && group(`Up to ${chosenDay()}`, null, list("happenings", past, happening)),
    samples.map((type) => group(type.name, countOf(type), leftOut(type), list(type.name, entriesOf(type.name), undefined, 3))),
  ];
}

function lessonRow(lesson) {
  const { standing, wins, losses } = STANDINGS.get(lesson.key) ?? {};
  return row(lesson, standing && badge(standing), wins + losses > 0 && el("span", `worked ${wins}, failed ${losses}`));
}

function skillRow({ name, description, marks, ledger }) {
  const line = ({ at, text }) => [at, stored("span.prose", text)];
  const summary = el("summary.row", { id: `skill-${name}` },
    stored("span.title", name), stored("span.why", description), el("span.meta", marks.map((mark) => badge(mark))));
  return el("li", el("details.skill", summary, pairs(ledger.map(line))));
}

function learningSection() {
  const parts = [listed("Lessons", entriesOf("lesson"), lessonRow), listed("Skills", DATA.skills, skillRow)];
  return orElse(parts, null)
    ? [endedSwitch(), atOpening("Standing, scores and skills are"), leftOut(TYPES.get("lesson")), parts]
    : empty(`Nothing learned by ${chosenDay()}`, el("p", "A lesson is kept when a command fails and a fix for it works."));
}

function reviewRow({ key, text, reason, commands }) {
  const heading = [stored("span.title", text), stored("span.why", reason), el("span.meta", mention(key, key))];
  return el("li.row", heading, commandList(commands));
}

function unconfirmed() {
  const inReview = new Set(DATA.review.map((item) => item.key));
  return unverified().filter((record) => !inReview.has(record.key));
}

function waitingSection() {
  return orElse([
    DATA.morePending > 0 && notice(`Summarised: up to ${number(DATA.morePending)} more are pending. Run `, el("code", "pending"), "."),
    listed("Pending", pending()),
    DATA.review.length > 0 && atOpening("What waits for review is"),
    listed("For review", DATA.review, reviewRow),
    listed("Unverified quotes", unconfirmed()),
  ], empty(`Nothing waiting on ${chosenDay()}`, el("p", "Open actions and questions appear here, the overdue first.")));
}

function searchSection() {
  const found = search(state.query);
  const isPartial = DATA.types.some((type) => type.kind !== "observation" && type.held < type.total);
  announce(counted(found.length, "result"));
  return [
    isPartial && notice("This searches the records on the page. To search them all, run ", el("code", "recall WORDS"), "."),
    listed("Results", found) || empty(`No match on ${chosenDay()}`, el("p", "Every word must occur. Try fewer, or a later day.")),
  ];
}

const total = (counts) => counts.reduce((sum, count) => sum + count, 0);
const SECTIONS = new Map([
  ["in-force", { title: "In force", draw: inForceSection, count: () => total(ENTRY_HEADINGS.map(([type]) => inForce(type).length)) }],
  ["entities", { title: "Entities", draw: entitiesSection, count: () => total(typesOf("entity").map(countOf)) }],
  ["activity", { title: "Activity", draw: activitySection, count: () => 0 }],
  ["learning", { title: "Learning", draw: learningSection, count: () => inForce("lesson").length + DATA.skills.length }],
  ["waiting", { title: "Waiting", draw: waitingSection, count: () => pending().length + DATA.review.length + unconfirmed().length }],
]);
