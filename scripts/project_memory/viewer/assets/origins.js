// Draws a record's origin (who said so, and on what grounds), and the sides of a conflict.
//
// All the scripts share one scope. This one uses:
//     dom.js       `el` and the other general helpers
//     records.js   the functions that read a record
//     marks.js     badges
//     rows.js      links and definition lists
//     commands.js  `command`
//     copying.js   `commandList`

const SHARING = { shared: "Shared with the team", private: "Private: only in this copy" };
const CONFLICT_TITLES = {
  key: "Two records were given the same key",
  supersession: "Two entries replace the same one",
  amendment: "One entry was amended twice at once",
  usage: "One name is used in two ways",
};

const throughAgent = (agent) => (agent ? [" through ", mentionLink(agent)] : null);

/** Draws the origin of `timed`, which is a record, a fact, or the ending of either. */
function whoSaid(timed) {
  const { by, why, quote, source, evidence, recorded, agent, reportedBy, confirmed, sharing } = originOf(timed);
  const reporter = reportedBy ? [" as reported by ", mentionLink(reportedBy)] : null;
  // "direct" usually means that no agent was involved. But a person's entry stays "direct" when an agent amends it.
  const explanation = evidence === "direct" && agent ? "First entered by a person." : EVIDENCE_EXPLANATIONS[evidence];
  // If a person confirmed the record later, the confirmation is shown first, and `explanation` under "Before that".
  const evidenceText = confirmed ? confirmationText(confirmed) : el("span.aside", explanation);
  return [
    storedText("blockquote", quote),
    definitionList(
      definition("Why", storedText("span.prose", why)),
      definition("By", mentionLink(by), reporter),
      definition("Evidence", evidenceBadge(timed), " ", evidenceText),
      onlyIf(confirmed, definition("Before that", el("span.aside", explanation))),
      definition("Source", storedText("code", source)),
      definition("Recorded", recorded, onlyIf(agent !== by, throughAgent(agent))),
      definition("Sharing", SHARING[sharing]),
    ),
  ];
}

function confirmationText({ by, at, agent, quote }) {
  const words = onlyIf(quote, ", saying ", storedText("q", quote));
  return ["by ", mentionLink(by), " on ", el("time", at), throughAgent(agent), words];
}

/** The keys of the records that every side of a conflict supersedes or resolves. */
function supersededByAll(sides) {
  const keysEndedBy = (side) => {
    const links = RECORD_BY_KEY.get(side.key)?.links ?? [];
    return links.filter(isEndingLink).map((link) => link.to);
  };
  return keysEndedBy(sides[0]).filter((key) => sides.every((side) => keysEndedBy(side).includes(key)));
}

/** Draws one conflict: its title, what it is about, and its sides next to each other. */
function conflictBox({ kind, sides, detail }) {
  const subject = kind === "supersession" ? supersededByAll(sides).map((key) => [mentionLink(key), " "]) : detail;
  return el(
    "li.conflict",
    el("p", el("b", CONFLICT_TITLES[kind]), " ", el("span.aside", subject)),
    el("div.sides", sides.map(conflictSide)),
  );
}

/** Draws one side of a conflict. Its `choices` are the commands with which a person can decide on it. */
function conflictSide(side) {
  const { why, recorded } = originOf(side);
  return el(
    "div.side",
    rowLink(
      side.key,
      el("span.meta", speakerLabel(side), el("span", recorded), storedText("span.badge", side.note)),
      storedText("span.prose.wording", side.text),
      storedText("span.prose.aside", why),
      el("span.meta", storedText("code", side.key)),
    ),
    commandList(side.choices.map(({ purpose, words }) => command(purpose, words))),
  );
}
