// Joins the controls, the address and the keyboard to the state, and redraws.

const NARROW = matchMedia("(max-width: 899px)");
// Routine events would flatten everything else, so they make the slider's backdrop only when there is little else.
const PULSE = HAPPENINGS.length > 5
  ? HAPPENINGS.map(({ tick }) => [tick, 1])
  : DATA.types.flatMap((type) => type.added);

function draw() {
  const record = BY_KEY.get(state.open);
  const unfolded = [...document.querySelectorAll("details[open] > summary")].map((summary) => summary.id);
  keepingFocus(() => {
    drawTime();
    fill(byId("tabs"), [...SECTIONS].map(tab));
    fill(byId("main"), state.query.trim() ? searchSection() : SECTIONS.get(state.section).draw());
    fill(byId("detail"), record && detail(record));
    for (const id of unfolded) byId(id)?.parentElement.setAttribute("open", "");
  });
  byId("detail").hidden = !record;
  byId("main").inert = Boolean(record) && NARROW.matches;
}

function drawTime() {
  const day = dayOf(state.tick);
  byId("slider").value = day;
  byId("slider").setAttribute("aria-valuetext", spokenDay(day));
  // Writing to the field while it is typed in would wipe a half-typed year.
  if (document.activeElement !== byId("day")) byId("day").value = isoDay(day);
  byId("reset").setAttribute("aria-pressed", state.tick === DATA.opening.tick);
  fill(byId("pulse"), histogram(PULSE));
}

function tab([name, { title, count }]) {
  const isCurrent = name === state.section && !state.query.trim();
  const link = { href: addressOf(name), "aria-current": isCurrent && "page", click: () => setQuery("") };
  const held = count();
  return el("a", link, title, held > 0 && el("span.count", number(held)));
}

function setTick(tick) {
  state.tick = tick;
  draw();
}

function setQuery(query) {
  if (query === state.query) return;
  state.query = byId("search").value = query;
  state.shown.delete("Results");
  if (NARROW.matches && state.open) location.hash = addressOf(state.section);
  draw();
}

function followAddress() {
  const [section, key] = location.hash.slice(1).split("/");
  const before = state.open;
  state.section = SECTIONS.has(section) ? section : "in-force";
  state.open = RECORDS.find((record) => encodeURIComponent(record.key) === key)?.key ?? null;
  draw();
  if (state.open) {
    byId("detail").scrollTop = 0;
    byId("detail").focus({ preventScroll: !NARROW.matches });
  } else if (before && document.activeElement !== byId("search")) {
    [...byId("main").querySelectorAll("a")].find((link) => link.hash === addressOf(state.section, before))?.focus();
  }
}

function moveAmongRows(step) {
  const area = document.activeElement.closest("aside") ?? byId("main");
  const rows = [...area.querySelectorAll("a.row, summary")];
  rows[Math.max(0, rows.indexOf(document.activeElement) + step)]?.focus();
}

function onKey(event) {
  const { key, target } = event;
  const isInSearch = target === byId("search");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (key === "Escape" && state.open && !isInSearch) location.hash = addressOf(state.section);
  else if (key === "Escape") setQuery("");
  else if (key === "ArrowDown" && (isInSearch || target.matches("a.row, summary"))) moveAmongRows(1);
  else if (key === "ArrowUp" && target.matches("a.row, summary")) moveAmongRows(-1);
  else if (isInSearch || target === byId("day")) return;
  else if (key === "/") byId("search").focus();
  else if (key === "[" || key === "]") setTick(endOf(dayOf(state.tick) + (key === "]" ? 1 : -1)));
  else return;
  event.preventDefault();
}

function drawFrame() {
  document.title = `${DATA.project || "Project"} · memory`;
  byId("project").textContent = DATA.project || "Project memory";
  byId("purpose").textContent = DATA.knownAt ? `As it was known at ${DATA.knownAt}` : DATA.purpose ?? "Project memory";
  byId("reset").textContent = DATA.opening.isNow ? "Now" : "Reset";
  byId("reset").title = DATA.opening.at;
  Object.assign(byId("slider"), { min: RANGE[0], max: RANGE[1] });
  fill(byId("range"), axis(RANGE));
  fill(byId("colophon"),
    el("span", `Written ${DATA.made}, with days in ${DATA.zone}. Run `, el("code", "view"), " again to refresh it."),
    el("span.keys", el("kbd", "/"), " search ", el("kbd", "["), el("kbd", "]"), " day ", el("kbd", "Esc"), " close"));
}

function start() {
  drawFrame();
  byId("slider").addEventListener("input", ({ target }) => setTick(endOf(target.valueAsNumber)));
  byId("day").addEventListener("input", ({ target }) => target.value && setTick(endOf(target.valueAsNumber / DAY_MS)));
  byId("day").addEventListener("blur", drawTime);
  byId("reset").addEventListener("click", () => setTick(DATA.opening.tick));
  byId("search").addEventListener("input", ({ target }) => setQuery(target.value));
  document.addEventListener("keydown", onKey);
  document.addEventListener("redraw", draw);
  NARROW.addEventListener("change", draw);
  addEventListener("hashchange", followAddress);
  followAddress();
}

start();
