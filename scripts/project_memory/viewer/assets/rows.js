// Draws a record as one row, and the lists and groups that rows go in.
//
// A tick is the page's unit of time, and `state.tick` is the moment that the reader has chosen.
//
// All the scripts share one scope. This one uses:
//   dom.js       `el` and the general helpers
//   days.js      `DATA` and the functions for ticks
//   address.js   `state`, `linkSettings` and `requestChange`
//   records.js   questions about a record, such as `isInForce`
//   marks.js     badges

const MOST_CHIPS = 6; // A chip is a small label in an entity's row, which shows one of its facts.
const USUAL_LIST_LENGTH = 20;
const MORE_ROWS = 100; // How many rows "Show more" adds.
// Text is cut to these lengths. More would not be seen, and would only slow the drawing.
const TITLE_LENGTH = 400;
const CHIP_LENGTH = 60;

const notice = (...children) => el("p.notice", children);
const emptyMessage = (title, advice, ...children) => el("div.empty", el("h2", title), el("p", advice), children);

/** A link to a record. If the page does not hold that record, just its key as text. */
function mentionLink(key) {
  if (!RECORD_BY_KEY.has(key)) return storedText("code", key);
  return el("a", linkSettings({ openKey: key }), { title: key, dir: "auto" }, nameOf(key));
}

/** A link that takes up a whole row. Clicking it opens the record with this key. */
function rowLink(key, ...children) {
  const current = key === state.openKey ? "true" : null;
  return el("a.row", linkSettings({ openKey: key }), { "data-key": key, "aria-current": current }, children);
}

/** A record's row in a list. Any `leadingBadges` come before the record's own. */
function recordRow(record, ...leadingBadges) {
  const title = titleOf(record);
  const subtitle = isEntity(record) ? descriptionOf(record) : originOf(record).why;
  const link = rowLink(
    record.key,
    storedText("span.title", truncate(title, TITLE_LENGTH)),
    onlyIf(subtitle !== title, storedText("span.why", truncate(subtitle, TITLE_LENGTH))),
    el(
      "span.meta",
      leadingBadges,
      onlyIf(!isInForce(record), badge(statusOf(record))),
      badgesOf(record),
      noteworthyEvidence(record),
      isEntity(record) ? factChips(record) : byline(record),
      storedText("code", record.key),
    ),
  );
  link.classList.toggle("past", !isInForce(record));
  return el("li", link);
}

/** Who recorded an event and when, whom it is for, and when it is due. */
function byline(record) {
  const assignees = record.links.filter((link) => link.predicate === "for").map((link) => nameOf(link.to));
  return [
    speakerLabel(record),
    el("span", withoutTime(record.at)),
    onlyIf(assignees.length > 0, storedText("span", `for ${assignees.join(", ")}`)),
    onlyIf(record.due, el("span", `due ${record.due}`)),
  ];
}

/** A chip for each of the first few facts of an entity that are in force. */
function factChips(record) {
  const facts = ordinaryFacts(record).filter(isInForce);
  const chip = (fact) =>
    el(
      "span.chip",
      { "data-predicate": fact.predicate },
      storedText("span", fact.predicate),
      " ",
      storedText("b", truncate(displayValue(fact), CHIP_LENGTH)),
      onlyIf(isUnverified(fact), " ", evidenceBadge(fact)),
    );
  const rest = onlyIf(facts.length > MOST_CHIPS, el("span.chip", `+${facts.length - MOST_CHIPS} more`));
  return onlyIf(facts.length > 0, el("span.chips", facts.slice(0, MOST_CHIPS).map(chip), rest));
}

/**
 * A list of the first `length` items, and a button for more. `draw` makes the row for one item. If the reader asks for
 * more, `state.lengths` keeps the new length under the list's `id`.
 */
function rowList(id, items, { draw = recordRow, length = USUAL_LIST_LENGTH } = {}) {
  if (items.length === 0) return null;
  const shownCount = Math.max(length, state.lengths.get(id) ?? 0);
  const hiddenCount = items.length - shownCount;
  const showMore = () => {
    requestChange({ lengths: new Map(state.lengths).set(id, shownCount + MORE_ROWS) });
    // `requestChange` has redrawn the page, so find the new list and focus the first row that was added.
    const redrawnList = queryAll("ul.rows").find((element) => element.dataset.list === id);
    redrawnList.children[shownCount].querySelector("a, summary")?.focus();
  };
  const rows = items.slice(0, shownCount).map((item) => draw(item));
  const buttonText = `Show more (${formatNumber(hiddenCount)} left)`;
  return [
    el("ul.rows", { "data-list": id }, rows),
    onlyIf(hiddenCount > 0, el("button.more", { type: "button", click: showMore }, buttonText)),
  ];
}

/** A box with a heading. `count` is the text beside the title, or null for none. */
function titledGroup(title, count, ...children) {
  const heading = el("h2", storedText("span", title), storedText("span.count", count));
  return el("section.group", { "data-group": title }, heading, el("div.card", children));
}

/** A titled group that holds one list, or null if there are no items. `draw` is as for `rowList`. */
function groupOfRows(title, items, draw) {
  return onlyIf(items.length > 0, titledGroup(title, formatNumber(items.length), rowList(title, items, { draw })));
}

/** A notice that the page lacks some of a type's records on the chosen day, or null if it has them all. */
function leftOutNotice(type) {
  if (!type || !pageLacksSome(type)) return null;
  const howMany = `This page holds ${formatNumber(type.held)} of ${formatNumber(type.total)} ${type.name} records`;
  const isAtOpeningTime = state.tick === DATA.opening.tick; // The slider is where it was when the page opened.
  const asOf = isAtOpeningTime ? "" : ` --as-of ${isoDay(dayOfTick(state.tick))}`;
  return notice(`Summarised. ${howMany}. For the rest, run `, el("code", `list ${type.name}${asOf}`), ".");
}

/** A titled part of the open record's panel, or null if it would be empty. */
const detailPart = (title, ...children) => onlyIf(hasContent(children), el("section", el("h3", title), children));

/** A name and its value, as one row of a `definitionList`. Null if there is no value. */
const definition = (name, ...value) => onlyIf(hasContent(value), storedText("dt", name), el("dd", value));
const definitionList = (...rows) => onlyIf(hasContent(rows), el("dl", rows));
