// The badges on a record: its standing, who said it, and what has become of its code and its branch.
//
// A parameter called `timed` is anything that has a time and an origin: a record, or one of its facts.
//
// All the scripts share one scope: `el` and the general helpers are in dom.js, `DATA` in days.js, `hueClass` in
// charts.js, and the questions about records in records.js.

const EVIDENCE_EXPLANATIONS = {
  direct: "Entered with no agent involved.",
  verified: "The quote was found in what the person typed.",
  unverified: "The quote was not found in what the person typed.",
  observed: "The agent's own account.",
  imported: "Taken from a file.",
};
// A badge's word decides its tone, which is the CSS class that colours it.
const WORDS_BY_TONE = {
  good: ["verified", "in force", "stated", "proven", "confirmed", "active", "unchanged"],
  warn: ["unverified", "unproven", "waiting", "stale", "changed", "branch"],
  bad: ["overdue", "failing", "held", "conflict", "gone"],
  accent: ["guard", "moved", "not yet"],
};

/** A small coloured label. `title` is its tooltip, and is optional. */
function badge(word, title) {
  const tone = Object.keys(WORDS_BY_TONE).find((name) => WORDS_BY_TONE[name].includes(word)) ?? "quiet";
  return el(`span.badge.${tone}`, { title, dir: "auto" }, word);
}

function evidenceBadge(timed) {
  const { evidence, confirmed } = originOf(timed);
  if (confirmed) return badge("confirmed", `Confirmed by ${nameOf(confirmed.by)} on ${confirmed.at}`);
  return badge(evidence, EVIDENCE_EXPLANATIONS[evidence]);
}

/** The evidence badge for a record's row, or null if the evidence is too ordinary to point out. */
function noteworthyEvidence(record) {
  if (isUnverified(record)) return evidenceBadge(record);
  if (isEntity(record)) return null;
  const { evidence, confirmed } = originOf(record);
  const isOrdinary = !confirmed && (evidence === "direct" || evidence === "observed");
  return isOrdinary ? null : evidenceBadge(record);
}

function privateBadge(timed) {
  return onlyIf(isPrivate(timed), el("span.badge.private", { title: "Only in this copy" }, "private"));
}

/** The badges for a lesson's standing, and how often it has worked and failed. Null for any other record. */
function lessonMarks({ key }) {
  if (!STANDING_BY_KEY.has(key)) return null;
  const { marks, wins, losses } = STANDING_BY_KEY.get(key);
  const score = el("span.aside", `worked ${wins}, failed ${losses}`);
  return [marks.map((mark) => badge(mark)), onlyIf(wins + losses > 0, score)];
}

/** The badges that a record has both in its row and when it is open. */
function badgesOf(record) {
  return [
    onlyIf(isInConflict(record), badge("conflict")),
    onlyIf(isOverdue(record), badge("overdue")),
    onlyIf(record.isGuard, badge("guard", "Stops a command or an edit before it runs")),
    onlyIf(STALE_BY_KEY.has(record.key), badge("stale", STALE_BY_KEY.get(record.key)?.detail)),
    storedText("span.badge.warn", record.branch), // Only a record from an unmerged branch has `branch`.
    lessonMarks(record),
    onlyIf(isPinned(record), badge("pinned")),
    privateBadge(record),
  ];
}

/** The keys of all the people and agents in any origin. An author's index here picks their colour. */
const AUTHORS = distinct(nonEmptyItems(DATA.origins.map(({ by, agent }) => [by, agent])));

/** The name of whoever said so, in their own colour. */
function speakerLabel(timed) {
  const { by, reportedBy } = originOf(timed);
  const name = reportedBy ? `${nameOf(by)}, as reported by ${nameOf(reportedBy)}` : nameOf(by);
  return storedText(`span.speaker.${hueClass(AUTHORS.indexOf(by))}`, name);
}
