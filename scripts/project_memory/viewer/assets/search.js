// Finds the records that match the search field and the filters.
// All the scripts share one scope: `state` is in address.js, and `RECORDS` and helpers like `originOf` in records.js.
// `state.tick` is the day that the reader has chosen.
// A parameter named `timed` may be a record, a fact, or the ending of a record or fact.

// Unicode splits é into e and an accent, but does not split letters such as ø. This maps those to plain letters.
// ß and the Greek final sigma are added because `toLowerCase` keeps them, unlike Python's `casefold`.
const PLAIN_LETTERS = new Map(Object.entries({ ...DATA.plainLetters, ß: "ss", ς: "σ" }));

/** The choices of the "Only" filter, by their value in `state.mark`. `fits` says whether a record passes. */
const MARK_FILTERS = new Map([
  ["conflict", { label: "In conflict", fits: isInConflict }],
  ["guard", { label: "Guards", fits: (record) => record.isGuard }],
  ["stale", { label: "Stale", fits: (record) => STALE_BY_KEY.has(record.key) }],
  ["cited", { label: "Citing code", fits: (record) => record.citations.length > 0 }],
  ["branch", { label: "From other branches", fits: (record) => Boolean(record.branch) }],
  ["shared", { label: "Shared", fits: (record) => originOf(record).sharing === "shared" }],
  ["private", { label: "Private", fits: isPrivate }],
]);

/** Text without case, accents or apostrophes, and with one kind of quotation mark and of dash. */
function foldText(text) {
  return text
    .replace(/['‘’ʼ´]/g, "") // Apostrophes.
    .normalize("NFKD") // Splits é into e and a combining accent.
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "") // Combining accents.
    .replace(/[“”„«»]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-") // Hyphens, dashes and the minus sign.
    .replace(/[^\0-\x7f]/g, (letter) => PLAIN_LETTERS.get(letter) ?? letter); // Anything else outside ASCII.
}

/** The runs of letters and digits in a text, in any script. */
const wordsIn = (text) => text.match(/[\p{L}\p{N}]+/gu) ?? [];

/** The names and aliases that a record has had by the chosen day. */
function namesOf(record) {
  return [...factsOf(record, "_name"), ...factsOf(record, "_alias")].filter(hasBegun).map((fact) => fact.value);
}

// The next functions gather the texts by which a record can be found. They return nested arrays, in which an item
// may be null or undefined. `searchTextOf` flattens the arrays and drops such items.
const keyAndNames = (key) => (RECORD_BY_KEY.has(key) ? [key, namesOf(RECORD_BY_KEY.get(key))] : key);

function textsOfOrigin(timed) {
  const { why, quote, source, by, confirmed } = originOf(timed);
  return [why, quote, source, keyAndNames(by), confirmed?.quote];
}

function textsOfEnding(timed) {
  const hasEnded = timed.end <= state.tick;
  // `timed.ended` describes the ending. It has an origin, in `said`, only if a correction such as `close` caused it.
  return hasEnded && "said" in timed.ended ? textsOfOrigin(timed.ended) : null;
}

function textsOfFact(fact) {
  const predicate = fact.predicate.startsWith("_") ? null : fact.predicate; // Internal names are not searched.
  const value = fact.isRef ? keyAndNames(fact.value) : withUnit(fact.value, fact.unit);
  return [predicate, value, textsOfOrigin(fact), textsOfEnding(fact)];
}

function textsOf(record) {
  return [
    record.key,
    record.text,
    record.earlier, // Its texts before it was amended.
    record.branch,
    Object.values(record.attrs),
    textsOfOrigin(record),
    textsOfEnding(record),
    record.citations.map((citation) => citation.place),
    record.links.map((link) => [keyAndNames(link.to), link.attrs]),
    record.facts.filter(hasBegun).map(textsOfFact),
    record.readings.map((series) => series.predicate),
  ];
}

/** A record's folded texts on the chosen day. They are cached on the record for the next keystroke. */
function searchTextOf(record) {
  if (record.searchCache?.tick !== state.tick) {
    const names = [record.key, titleOf(record), ...namesOf(record)].map(foldText);
    record.searchCache = {
      tick: state.tick,
      everything: foldText(nonEmptyItems(textsOf(record)).join("\n")),
      // The words of its key, title and names. Each has a space on both sides, so that " word " finds a whole word.
      heading: ` ${wordsIn(names.join(" ")).join(" ")} `,
      // Its key, title and names, each with only its letters and digits. "pep:8" gives "pep8".
      bareNames: names.map((name) => wordsIn(name).join("")),
    };
  }
  return record.searchCache;
}

/** Returns a function that scores a record for this query: 0 if it does not match, and higher for better. */
function makeScorer(query) {
  const terms = foldText(query).split(/\s+/).filter(Boolean); // As they were typed, with their punctuation.
  const words = wordsIn(foldText(query)); // Without punctuation.
  return (record) => {
    const { everything, heading, bareNames } = searchTextOf(record);
    const isItsName = words.length > 0 && bareNames.includes(words.join("")); // "PEP 8" names the record pep:8.
    if (!isItsName && !terms.every((term) => everything.includes(term))) return 0;
    // Each bonus outweighs all the smaller ones together.
    let score = 1;
    if (isItsName) score += 16;
    if (isInForce(record)) score += 8;
    if (heading.includes(` ${words.join(" ")} `)) score += 4; // The heading has the whole phrase.
    if (words.every((word) => heading.includes(` ${word} `))) score += 2; // It has each word.
    if (words.every((word) => heading.includes(word))) score += 1; // It has each, at least as part of a word.
    return score;
  };
}

/** The keys of whoever said a record or one of its facts, and of the agents that recorded it for them. */
function authorsOf(record) {
  const origins = [record, ...ordinaryFacts(record)].map(originOf);
  return distinct(nonEmptyItems(origins.map(({ by, agent }) => [by, agent])));
}

function passesFilters(record) {
  if (state.author && !authorsOf(record).includes(state.author)) return false;
  return !MARK_FILTERS.has(state.mark) || MARK_FILTERS.get(state.mark).fits(record);
}

/** The matching records, by score and then newest first. A search for words also finds records that have ended. */
function searchResults() {
  const candidates = RECORDS.filter((record) => hasBegun(record) && passesFilters(record));
  // `latestFirst` leaves the records of one day in their order, which in RECORDS is oldest first. Hence the `reverse`.
  candidates.reverse().sort(latestFirst);
  if (!state.query.trim()) return state.withEnded ? candidates : candidates.filter(isInForce);
  const scoreOf = makeScorer(state.query);
  return candidates
    .map((record) => ({ record, score: scoreOf(record) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ record }) => record);
}
