// Draws the charts, out of plain elements: histograms, a record's facts over time, and entities by category.
//
// A "share" is a fraction from 0 to 1 of a chart's width or height. All the scripts share one scope: `el` and the
// general helpers are in dom.js, ticks and days in days.js, and the questions about records in records.js.
//
// A "day" is a day's number, and a "tick" is a position of the page's time slider. `state.tick` is the chosen one.
// `el("div.axis", attributes, ...children)` makes a <div class="axis">.

const HUES = 8; // base.css has the colours .hue0 to .hue7.
const MOST_BARS = 72;
const LEAST_BAR_HEIGHT = 0.1; // As a share of the tallest.
// A fact chart has this share of extra width on the right, to fit the label of a value that began on the last day.
const LABEL_ROOM = 1 / 6;
// A predicate is a "category" of a type, as `status` may be, if it has few distinct values and they are used often.
const MOST_VALUES_OF_A_CATEGORY = 12;
const LEAST_USES_PER_VALUE = 4;
const MOST_CATEGORIES = 3;

const hueClass = (index) => `hue${index % HUES}`;
const axisLabels = ({ first, last }) => [el("span", formatDay(first)), el("span", formatDay(last))];

/** One bar, of which `share` is the height. A bar that `isLater` than the chosen day is drawn faint. */
function histogramBar({ share, isLater, title }) {
  return el(isLater ? "i.later" : "i", { style: { height: cssPercent(share) }, title });
}

/** Draws a list of { tick, count } as bars over the slider's whole range. A bar may cover several days. */
function histogram(counts) {
  const { first, last } = SLIDER_RANGE;
  const dayCount = last - first + 1;
  const daysPerBar = Math.ceil(dayCount / MOST_BARS);
  const totals = Array(Math.ceil(dayCount / daysPerBar)).fill(0);
  for (const { tick, count } of counts) {
    const day = dayOfTick(tick);
    if (first <= day && day <= last) totals[Math.floor((day - first) / daysPerBar)] += count;
  }
  const tallest = Math.max(...totals);
  const wordsBeforeDay = daysPerBar > 1 ? `in the ${daysPerBar} days from` : "on";
  const bars = totals.map((total, index) => {
    const day = first + index * daysPerBar;
    return histogramBar({
      share: total > 0 ? Math.max(LEAST_BAR_HEIGHT, total / tallest) : 0,
      isLater: day > dayOfTick(state.tick),
      title: `${formatNumber(total)} ${wordsBeforeDay} ${formatDay(day)}`,
    });
  });
  return el("div.histogram", { "aria-hidden": "true" }, bars);
}

/** Draws a series of observations, a bar for each. Null unless there are two or more, and all are numbers. */
function sparkline(points) {
  const values = points.map((point) => Number(point.value));
  if (values.length < 2 || values.some(Number.isNaN)) return null;
  const baseline = Math.min(0, ...values);
  const extent = Math.max(...values) - baseline || 1; // The 1 avoids dividing by zero.
  const bars = points.map(({ tick, value }) =>
    histogramBar({
      share: Math.max(LEAST_BAR_HEIGHT, (value - baseline) / extent),
      isLater: tick > state.tick,
      title: `${value} on ${formatDay(dayOfTick(tick))}`,
    }),
  );
  return el("div.histogram", { "aria-hidden": "true" }, bars);
}

/**
 * A record's facts as bars on one axis of time, with a line at the chosen day. A lane is one row of bars. Each
 * predicate gets as many lanes as it needs so that no bars overlap.
 */
function factChart(record) {
  const facts = ordinaryFacts(record);
  // ALWAYS stands for an unknown start. Such a fact is drawn, but must not stretch the axis.
  const startDays = facts.filter((fact) => fact.start !== ALWAYS).map((fact) => dayOfTick(fact.start));
  const last = Math.max(SLIDER_RANGE.last, ...startDays);
  // The axis starts at least a day before `last`, so that its width is never zero.
  const first = startDays.length > 0 ? Math.min(last - 1, ...startDays) : SLIDER_RANGE.first;
  const widthInDays = (last - first) * (1 + LABEL_ROOM);
  const positionOf = (tick) => (dayOfTick(tick) - first) / widthInDays; // As a share of the chart's width.

  const factsByPredicate = groupBy(facts, (fact) => fact.predicate);
  const rows = [...factsByPredicate].map(([predicate, itsFacts]) => [
    storedText("span.label", predicate),
    el("div", factLanes(itsFacts, positionOf)),
  ]);
  // The labelled axis ends at the day `last`, and so leaves out the LABEL_ROOM on the right.
  const marginRight = cssPercent(1 - positionOf(tickAtEndOf(last)));
  const axis = el("div.axis", { style: { marginRight } }, axisLabels({ first, last }));
  // The chart is a grid with two columns. The empty span takes the place of a label in the axis's row.
  return el("div.lanes", { "aria-hidden": "true" }, rows, el("span"), el("div", axis));
}

/** The lanes for the facts of one predicate. Equal values get the same colour. */
function factLanes(facts, positionOf) {
  const values = distinct(facts.map((fact) => fact.value));
  const bar = (fact) => factBar(fact, hueClass(values.indexOf(fact.value)), positionOf);
  const cursorPosition = positionOf(state.tick);
  // The cursor is the line at the chosen day. Each lane needs its own element, so this is a function.
  const cursor = () => onlyIf(cursorPosition >= 0, el("b.cursor", { style: { left: cssPercent(cursorPosition) } }));
  return splitIntoLanes(facts).map((lane) => el("div.lane", lane.map(bar), cursor()));
}

function factBar(fact, hue, positionOf) {
  const left = clampShare(positionOf(fact.start));
  const style = { left: cssPercent(left), width: cssPercent(clampShare(positionOf(fact.end)) - left) };
  const bar = el(
    `span.bar.${hue}`,
    { style, title: `${fact.value}: ${periodText(fact)}` },
    storedText("span", displayValue(fact)),
  );
  bar.classList.toggle("now", isInForce(fact));
  bar.classList.toggle("later", !hasBegun(fact));
  return bar;
}

/** Splits facts, given oldest first, into lists in which no two facts overlap in time. */
function splitIntoLanes(facts) {
  const lanes = [];
  for (const fact of facts) {
    const freeLane = lanes.find((lane) => lane.at(-1).end <= fact.start);
    if (freeLane) freeLane.push(fact);
    else lanes.push([fact]);
  }
  return lanes;
}

/** When a record or a fact is in force, in words, such as "from 2026-01-05, later closed 2026-03-01". */
function periodText(timed) {
  const start = timed.start === ALWAYS ? "from an unknown start" : `from ${timed.at}`;
  if (!timed.ended) return start;
  const status = timed.end > state.tick ? `later ${timed.ended.status}` : timed.ended.status;
  return `${start}, ${status} ${timed.ended.at}`;
}

/**
 * The most used categories of an entity type. Each has its `predicate`, and `examples`: one fact for each of its
 * distinct values, the commonest first.
 */
function categoriesOf(type) {
  const allFacts = RECORDS_BY_TYPE.get(type.name).flatMap(ordinaryFacts);
  const categories = [];
  for (const [predicate, facts] of groupBy(allFacts, (fact) => fact.predicate)) {
    const factsByValue = groupBy(facts, (fact) => fact.value);
    const hasFewValues = factsByValue.size > 1 && factsByValue.size <= MOST_VALUES_OF_A_CATEGORY;
    if (hasFewValues && facts.length >= LEAST_USES_PER_VALUE * factsByValue.size) {
      const commonestFirst = [...factsByValue.values()].sort((a, b) => b.length - a.length);
      const examples = commonestFirst.map((equalFacts) => equalFacts[0]);
      categories.push({ predicate, examples, uses: facts.length });
    }
  }
  return categories.sort((a, b) => b.uses - a.uses).slice(0, MOST_CATEGORIES);
}

/** A chart for each category of a type, which shows how many of its entities have each value, or none. */
function shareCharts(type) {
  type.categories ??= categoriesOf(type); // They do not depend on the chosen day, so they are cached on the type.
  const entities = recordsInForce(type.name);
  return type.categories.map(({ predicate, examples }) => {
    const valuesPerEntity = entities.map((entity) => valuesInForce(entity, predicate));
    const parts = examples.map((fact, index) => ({
      label: displayValue(fact),
      hue: hueClass(index),
      count: valuesPerEntity.filter((values) => values.includes(fact.value)).length,
    }));
    const countWithoutValue = valuesPerEntity.filter((values) => values.length === 0).length;
    parts.push({ label: "no value", hue: "none", count: countWithoutValue });
    const usedParts = parts.filter((part) => part.count > 0);
    return shareChart(predicate, usedParts);
  });
}

/** One stacked bar with a legend. Each of the `parts` has a `label`, a `hue` class and a `count`. */
function shareChart(predicate, parts) {
  if (parts.length === 0) return null;
  const slice = ({ hue, count }) => el(`i.${hue}`, { style: { flexGrow: count } });
  const legendItem = ({ label, hue, count }) =>
    el(`li.${hue}`, storedText("span", label), " ", el("b", formatNumber(count)));
  return el(
    "div.shares",
    { "data-predicate": predicate },
    storedText("span.label", predicate),
    el("div.stack", { "aria-hidden": "true" }, parts.map(slice)),
    el("ul.legend", parts.map(legendItem)),
  );
}
