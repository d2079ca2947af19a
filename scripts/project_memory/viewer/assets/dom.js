// Builds elements. Strings only ever become text nodes, so stored text cannot be markup.

const byId = (id) => document.getElementById(id);

/** `name` is a tag and its classes, as in "p.why". A plain object among the children gives attributes and listeners. */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node || (child && typeof child === "string")) element.append(child);
    else if (child) configure(element, child);
  }
  return element;
}

function configure(element, settings) {
  for (const [name, value] of Object.entries(settings)) {
    if (name === "style") Object.assign(element.style, value);
    else if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value);
  }
}

/** Stored text, which sets its own direction and cannot reorder what is around it. */
const stored = (name, text) => text && el(name, { dir: "auto" }, text);

const fill = (element, ...children) => element.replaceChildren(...children.flat(Infinity).filter(Boolean));
const number = (count) => count.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (share) => `${(100 * Math.min(1, Math.max(0, share))).toFixed(3)}%`;

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** Redrawing replaces elements, so the focus moves to the one that took its place. */
function keepingFocus(redraw) {
  const before = document.activeElement;
  const area = before.closest("main, aside, nav");
  const mark = before.id ? "id" : "href";
  redraw();
  if (before.isConnected || !area) return;
  const isTwin = (element) => element.getAttribute(mark) === before.getAttribute(mark);
  const twin = [...area.querySelectorAll(`[${mark}]`)].find(isTwin);
  (twin ?? area).focus({ preventScroll: true });
}

function announce(message) {
  byId("status").textContent = message;
}
