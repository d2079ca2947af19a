// Chooses the commands that the page offers for a record. copying.js shows them.
//
// A command holds only keys, ids and names that need no quoting, and never stored text. A record's `ref` is its key, or
// its id if the key would need quoting. The functions here return nested arrays that may hold nulls. `commandList`
// flattens those and drops the nulls.
//
// All the scripts share one scope. `onlyIf` is in dom.js, and tests such as `isEntity` are in records.js.

const REPLACEABLE_TYPES = ["decision", "convention", "preference", "answer", "lesson", "note", "milestone", "handoff"];

/**
 * `purpose` is the label to show, and `words` is the command line without the program. Each of the `blanks` is a value
 * that the reader has still to type. A blank has a `label`. Unless it is a plain argument, it also has a `flag`, which
 * is put directly before the value, and so ends with a space or with "=".
 */
const command = (purpose, words, ...blanks) => ({ purpose, words, blanks });
const WHY_BLANK = { flag: "--why ", label: "why" };

function commandsFor(record) {
  const { ref } = record;
  const skill = SKILL_BY_KEY.get(record.key);
  if (skill?.isPlain) return commandsForSkill(skill); // `isPlain` says that its name needs no quoting.
  const story = command("See its whole story", `history ${ref}`);
  if (record.process) return [commandsForProcessRecord(record), story];
  if (record.documentPart) return [commandsForDocumentRecord(record), story];
  const isRefAKey = ref === record.key; // `review accept` takes only a key, and not an id.
  const mayAcceptAsFresh = STALE_BY_KEY.has(record.key) && isRefAKey;
  const closingId = record.ended?.id; // The id of the correction that ended the record, if one did.
  return [
    onlyIf(isUnverified(record), command("I did say this", `confirm ${ref}`)),
    onlyIf(mayAcceptAsFresh, command("It still holds", `review accept ${ref}`)),
    onlyIf(isPrivate(record), command("Share it", `share ${ref}`)),
    isEntity(record) ? commandsForEntity(record) : commandsForEvent(record),
    onlyIf(closingId, command("It did not end", `void ${closingId}`, WHY_BLANK)),
    story,
  ];
}

function commandsForEntity({ key, ref, ended, facts }) {
  const mayEnd = key !== DATA.owner; // The memory's owner can be neither retired nor voided.
  // A fact `isLocked` if a rule forbids the reader to change it.
  const mayRename = !facts.some((fact) => fact.isLocked && fact.predicate === "_name");
  return [
    onlyIf(mayRename, command("It has a new name", `rename ${ref}`, { label: "the new name" })),
    onlyIf(mayEnd && !ended, command("It is gone", `retire ${ref}`)),
    onlyIf(mayEnd && !facts.some((fact) => fact.isLocked), command("It was a mistake", `void ${ref}`, WHY_BLANK)),
  ];
}

function commandsForEvent({ ref, type, kind, ended, waits, isGuard }) {
  const replace = command("It has changed", `record ${type} --supersedes ${ref}`, { label: "what holds now" });
  const answer = command("It has an answer", `record answer --resolves ${ref}`, { label: "the answer" });
  const whileInForce = [
    onlyIf(REPLACEABLE_TYPES.includes(type), replace),
    onlyIf(type === "question", answer),
    onlyIf(isGuard, command("Lift the guard", `amend ${ref} --unguard`)),
    onlyIf(kind === "entry" || waits, command("It is over", `close ${ref}`)), // `waits` marks a pending event.
  ];
  return [
    command("It is badly worded", `amend ${ref}`, { label: "the right words" }),
    onlyIf(!ended, whileInForce),
    command("It was a mistake", `void ${ref}`, WHY_BLANK),
  ];
}

/** For a case, or one of its moves, requests and rulings. Only `process` commands may change those. */
function commandsForProcessRecord({ ref, process }) {
  const { caseRef, moves, mayRule } = process; // `mayRule` says that the reader may approve or deny this request.
  // A move's `captures` are the names of the facts that must be given when it is made.
  const commandForMove = ({ name, isAllowed, captures }) => {
    if (!isAllowed) return command(`Ask to ${name}`, `process request ${caseRef} ${name}`, WHY_BLANK);
    const blanks = captures.map((fact) => ({ flag: `--set ${fact}=`, label: fact }));
    return command(`Move it: ${name}`, `process advance ${caseRef} ${name} --from ${process.step}`, ...blanks);
  };
  const rulings = [
    command("Approve", `process resolve ${ref} --approve`),
    command("Deny", `process resolve ${ref} --deny`),
  ];
  return [
    onlyIf(mayRule, rulings),
    moves.map(commandForMove),
    command("See where it stands", `process status ${caseRef}`),
  ];
}

/** A document changes by being imported again, so its parts can only be read and commented on. */
function commandsForDocumentRecord({ ref, documentPart, ended }) {
  if (ended) return null;
  if (documentPart === "comment") return command("It is dealt with", `document resolve ${ref}`);
  return [
    command("Comment on it", `document comment ${ref}`, { label: "your comment" }),
    command("Read it", `document show ${ref}`),
  ];
}

function commandsForSkill(skill) {
  const { name } = skill;
  const isActive = skill.state === "active";
  return [
    skill.pinned ? command("Let it lapse", `skill pin ${name} --unpin`) : command("Keep it", `skill pin ${name}`),
    isActive ? command("Stop using it", `skill archive ${name}`) : command("Use it", `skill restore ${name}`),
    command("Read it", `skill show ${name}`),
  ];
}

function commandsForFact(record, fact) {
  if (fact.isLocked || record.documentPart) return null;
  const change = command("It has changed", `record fact ${record.ref} ${fact.predicate}`, { label: "the new value" });
  return [
    onlyIf(isUnverified(fact), command("I did say this", `confirm ${fact.id}`)),
    onlyIf(!fact.ended && !record.ended, change, command("It is over", `close ${fact.id}`)),
    command("It was never true", `retract ${fact.id}`, WHY_BLANK),
  ];
}

function commandsForReview(ref) {
  return onlyIf(ref, command("Accept", `review accept ${ref}`), command("Reject", `review reject ${ref}`));
}

/** The commands to suggest while the memory is empty. */
function commandsToStart() {
  return [
    command("Record a decision", "record decision", { label: "what was decided" }),
    onlyIf(DATA.projectFolder, command("Bring your notes", `import ${DATA.projectFolder} --as notes --dry-run`)),
  ];
}
