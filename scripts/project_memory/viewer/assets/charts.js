// Pictures of time and of shares, drawn with plain elements.

const HUES = 8;
const MOST_BARS = 72;

const axis = ([first, last]) => [el("span", spokenDay(first)), el("span", spokenDay(last))];

/** Counts per tick, as bars over the slider's whole range. What lies after the chosen day is faint. */
function histogram(counts) {
  const [first, last] = RANGE;
  const width = Math.ceil((last - first + 1) / MOST_BARS);
  const bars = Array(Math.ceil((last - first + 1) / width)).fill(0);
  for (const [tick, count] of counts) {
    if (first <= dayOf(tick) && dayOf(tick) <= last) bars[Math.floor((dayOf(tick) - first) / width)] += count;
  }
  const tallest = Math.max(1, ...bars);
  const bar = (count, place) => {
    const day = first + place * width;
    return el(day > dayOf(state.tick) ? "i.later" : "i", {
      style: { height: percent(count && Math.max(0.1, count / tallest)) },
      title: `${number(count)} ${width > 1 ? `in the ${width} days from` : "on"} ${spokenDay(day)}`,
    });
  };
  return el("div.histogram", { "aria-hidden": "true" }, bars.map(bar));
}

/** A record's facts as bars on one axis, a lane for each predicate, with a line at the chosen day. */
function factChart(record) {
  const facts = ownFacts(record);
  const starts = facts.map((fact) => fact.span[0]).filter((tick) => tick !== ALWAYS);
  const last = Math.max(RANGE[1], ...starts.map(dayOf));
  const first = starts.length ? Math.min(last - 1, ...starts.map(dayOf)) : RANGE[0];
  const margin = (last - first) / 6; // Room for the label of a value that began on the last day.
  const place = (tick) => (dayOf(tick) - first) / (last + margin - first);
  const cursor = () => place(state.tick) >= 0 && el("b.cursor", { style: { left: percent(place(state.tick)) } });
  const lanes = [...grouped(facts, (fact) => fact.predicate)].map(([predicate, held]) => {
    const values = [...new Set(held.map((fact) => fact.value))];
    const bars = (lane) => lane.map((fact) => factBar(fact, values.indexOf(fact.value), place));
    const drawn = sideBySide(held).map((lane) => el("div.lane", bars(lane), cursor()));
    return [stored("span.label", predicate), el("div", drawn)];
  });
  const ends = el("div.axis", { style: { marginRight: percent(1 - place(endOf(last))) } }, axis([first, last]));
  return el("div.lanes", { "aria-hidden": "true" }, lanes, el("span"), el("div", ends));
}

function factBar(fact, hue, place) {
  const [left, right] = fact.span.map((tick) => Math.min(1, Math.max(0, place(tick))));
  const name = `span.bar.hue${hue % HUES}${holds(fact) ? ".now" : ""}`;
  const style = { left: percent(left), width: percent(right - left) };
  return el(name, { style, title: `${fact.value}: ${period(fact)}` }, stored("span", spokenValue(fact)));
}

/** Values that hold together get a lane each. */
function sideBySide(facts) {
  const lanes = [];
  for (const fact of facts) {
    const free = lanes.find((lane) => lane.at(-1).span[1] <= fact.span[0]);
    if (free) free.push(fact);
    else lanes.push([fact]);
  }
  return lanes;
}

function period(timed) {
  const start = timed.span[0] === ALWAYS ? "from an unknown start" : `from ${timed.at}`;
  return timed.ended ? `${start}, ${timed.ended.status} ${timed.ended.at}` : start;
}

/** The predicates that sort a type's entities into a few kinds, each with its values, the commonest first. */
function categoriesOf(type) {
  const commonestFirst = (values) => values.sort((a, b) => b[1].length - a[1].length).map(([value]) => value);
  type.categories ??= [...grouped(BY_TYPE.get(type.name).flatMap(ownFacts), (fact) => fact.predicate)]
    .map(([predicate, facts]) => ({ predicate, facts, values: [...grouped(facts, (fact) => fact.value)] }))
    .filter(({ facts, values }) => values.length > 1 && values.length <= 12 && facts.length >= 4 * values.length)
    .sort((a, b) => b.facts.length - a.facts.length)
    .slice(0, 3)
    .map(({ predicate, values }) => [predicate, commonestFirst(values)]);
  return type.categories;
}

function shares(records, predicate, values) {
  const held = grouped(records.flatMap((record) => valuesOf(record, predicate)), (value) => value);
  const parts = values.map((value, place) => ({ value, hue: `hue${place % HUES}`, count: held.get(value)?.length }));
  const present = parts.filter((part) => part.count);
  const slice = ({ hue, count }) => el(`i.${hue}`, { style: { flexGrow: count } });
  const key = ({ value, hue, count }) => el(`li.${hue}`, stored("span", value), " ", el("b", number(count)));
  return present.length > 0 && el("div.shares", { "data-predicate": predicate },
    stored("span.label", predicate),
    el("div.stack", { "aria-hidden": "true" }, present.map(slice)),
    el("ul.legend", present.map(key)));
}

function sparkline(points) {
  const values = points.map(([, value]) => Number(value));
  if (values.length < 2 || values.some(Number.isNaN)) return null;
  const [low, high] = [Math.min(0, ...values), Math.max(...values)];
  const bar = ([tick, value]) => el(tick > state.tick ? "i.later" : "i", {
    style: { height: percent(Math.max(0.05, (value - low) / (high - low || 1))) },
    title: `${value} on ${spokenDay(dayOf(tick))}`,
  });
  return el("div.histogram", { "aria-hidden": "true" }, points.map(bar));
}
