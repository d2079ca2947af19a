// The page's sections, each drawn for the chosen day.

const ENTRY_HEADINGS = [
  ["handoff", "Where work stopped"], ["decision", "Decisions"], ["convention", "Conventions"],
  ["preference", "Preferences"], ["answer", "Answers"], ["note", "Notes"], ["milestone", "Milestones"],
];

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
    return held.length > 0 && group(heading, held.length, leftOut(TYPES.get(type)), list(type, held, recordRow, 8));
  });
  const hasFacts = (type) => inForce(type.name).some((entity) => ownFacts(entity).some(holds));
  const described = typesOf("entity").filter((type) => type.name !== DATA.skillType && hasFacts(type));
  return [endedSwitch(), orElse([entries, described.map((type) => entityGroup(type, 4))], nothingInForce())];
}

function nothingInForce() {
  if (RECORDS.some((record) => record.kind !== "entity" || ownFacts(record).length)) {
    return empty(`Nothing in force on ${chosenDay()}`, "Move the slider, or look in the other sections.");
  }
  return empty("Nothing recorded yet",
    "Decisions, conventions and facts appear here as you and your agent record them.",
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
    list(`${first} ${type.name}`, held, recordRow, first));
}

function entitiesSection() {
  const groups = typesOf("entity").sort((a, b) => b.total - a.total).map((type) => entityGroup(type, 20));
  return [endedSwitch(), orElse(groups, empty(`No entities on ${chosenDay()}`))];
}

function happeningsOf(record) {
  const { span, at, ended, type } = record;
  const change = (fact) => [fact.span[0], fact.at, `${fact.predicate} → ${spokenValue(fact).slice(0, 40)}`];
  const changes = ownFacts(record).filter((fact) => fact.at !== at).map(change);
  const end = ended && !ended.by ? [[span[1], ended.at, ended.status]] : [];
  return [[span[0], at, type], ...changes, ...end].map(([tick, when, what]) => ({ record, tick, when, what }));
}

/** Each start and end on the page, latest first. */
const HAPPENINGS = RECORDS.filter((record) => !TYPES.get(record.type).highVolume)
  .flatMap(happeningsOf)
  .filter(({ tick }) => tick !== ALWAYS)
  .sort((a, b) => b.tick - a.tick || b.when.localeCompare(a.when));

function happeningRow({ record, when, what }) {
  return el("li", el("a.row.happening", { href: addressOf(state.section, record.key) },
    el("span.aside", when.slice(0, 10)),
    stored("span.title", titleOf(record).slice(0, 200)),
    stored("span.badge.quiet", what)));
}

function activitySection() {
  const trend = (type) => el("div.trend", { "data-type": type.name },
    stored("span.label", type.name), histogram(type.added), el("b", number(countOf(type))));
  const sample = (type) =>
    group(type.name, countOf(type), leftOut(type), list(type.name, entriesOf(type.name), recordRow, 3));
  const dated = DATA.types.filter((type) => type.added.some(([tick]) => tick !== ALWAYS));
  const ends = el("div.trend", el("span"), el("div.axis", axis(RANGE)));
  const past = HAPPENINGS.filter(({ tick }) => tick <= state.tick);
  return [
    group("Over time", null, el("div.trends", dated.map(trend), ends)),
    past.length > 0 && group(`Up to ${chosenDay()}`, null, list("happenings", past, happeningRow)),
    typesOf("event").filter((type) => type.highVolume || type.held < type.total).map(sample),
  ];
}

function skillRow({ key, name, description, state: standing, pinned, uses, turns, ledger: changes }) {
  return el("li", el("a.row", { href: addressOf(state.section, key), "data-key": key },
    stored("span.title", name),
    stored("span.why", description),
    el("span.meta", badge(standing), pinned && badge("pinned"),
      el("span", `used in ${number(uses)} of ${counted(turns, "turn")}`),
      el("span", `${counted(changes.length, "change")} in its ledger`))));
}

function learningSection() {
  const parts = [listed("Lessons", entriesOf("lesson")), listed("Skills", DATA.skills, skillRow)];
  if (!parts.some(Boolean) && !begun("lesson").length) {
    return empty(`Nothing learned by ${chosenDay()}`, "A lesson is kept when a command fails and a fix for it works.");
  }
  return [endedSwitch(), atOpening("Standing, scores and skills are"), leftOut(TYPES.get("lesson")), parts];
}

function reviewRow({ key, ref, reason, text, detail: explanation }) {
  const choices = ref ? [["Accept", `review accept ${ref}`], ["Reject", `review reject ${ref}`]] : [];
  return el("li.review",
    el("a.row", { href: addressOf(state.section, key), "data-key": key },
      stored("span.title", text), el("span.meta", badge(reason), stored("span", explanation))),
    commandList(choices));
}

function unconfirmed() {
  const inReview = new Set(DATA.review.map((item) => item.key));
  return unverified().filter((record) => !inReview.has(record.key));
}

function waitingSection() {
  const more = (count, command) =>
    count > 0 && notice(`Summarised. For up to ${number(count)} more, run `, el("code", `${command} --limit 0`), ".");
  return orElse([
    more(DATA.morePending, "pending"),
    more(DATA.moreReview, "review"),
    listed("Pending", pending()),
    DATA.review.length > 0 && atOpening("What waits for review is"),
    listed("For review", DATA.review, reviewRow),
    listed("Unverified quotes", unconfirmed()),
  ], empty(`Nothing waiting on ${chosenDay()}`, "Open actions and questions appear here, the overdue first."));
}

function searchSection() {
  const found = search(state.query);
  const isPartial = DATA.types.some((type) => type.kind !== "observation" && type.held < type.total);
  announce(counted(found.length, "result"));
  return [
    isPartial && notice("This searches only the page. To search everything, run ", el("code", "recall WORDS"), "."),
    listed("Results", found) || empty(`No match on ${chosenDay()}`, "Every word must occur. Try fewer words."),
  ];
}

const total = (counts) => counts.reduce((sum, count) => sum + count, 0);
const section = (title, draw, counts) => ({ title, draw, count: () => total(counts()) });
const SECTIONS = new Map(Object.entries({
  "in-force": section("In force", inForceSection, () => ENTRY_HEADINGS.map(([type]) => inForce(type).length)),
  entities: section("Entities", entitiesSection, () => typesOf("entity").map(countOf)),
  activity: section("Activity", activitySection, () => []),
  learning: section("Learning", learningSection, () => [inForce("lesson").length, DATA.skills.length]),
  waiting: section("Waiting", waitingSection, () => [pending().length, DATA.review.length, unconfirmed().length]),
}));
