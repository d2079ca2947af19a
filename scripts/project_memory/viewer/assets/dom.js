// Builds elements, and holds the small helpers that all the scripts use. page.py joins the scripts into one scope.
// A string only ever becomes a text node, so no text from the memory can be taken for markup.

const byId = (id) => document.getElementById(id);
const queryAll = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Flattens nested arrays, and leaves out falsy items such as null, false and "". */
const nonEmptyItems = (children) => [children].flat(Infinity).filter(Boolean);
const hasContent = (children) => nonEmptyItems(children).length > 0;
/** The children if the condition holds, or else null, which `el` ignores. Use it for an optional piece. */
const onlyIf = (condition, ...children) => (condition ? children : null);

/**
 * Builds an element. `name` is a tag and its classes, as in "p.why". A child is an element, a string, an array of
 * children, or a plain object of settings for `applySettings`. For example: el("a.close", { href: "#" }, "Close").
 */
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of nonEmptyItems(children)) {
    if (child instanceof Node || typeof child === "string") element.append(child);
    else applySettings(element, child);
  }
  return element;
}

/**
 * Applies settings such as { href: "#", click: showMore, style: { width: "50%" } }. A function becomes the listener for
 * the event that it is named after, and `style` sets styles. Any other setting is an attribute.
 */
function applySettings(element, settings) {
  for (const [name, value] of Object.entries(settings)) {
    if (name === "style") Object.assign(element.style, value);
    else if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== null && value !== false) element.setAttribute(name, value);
  }
}

/**
 * An element for text from the memory, or null if there is no text. With dir="auto", right-to-left text sets its own
 * direction and cannot reorder what is around it.
 */
const storedText = (name, text) => (text ? el(name, { dir: "auto" }, text) : null);

const setChildren = (element, ...children) => element.replaceChildren(...nonEmptyItems(children));
const formatNumber = (count) => count.toLocaleString("en-US");
const countWithNoun = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (counts) => counts.reduce((total, count) => total + count, 0);
const distinct = (items) => [...new Set(items)];
// A share is a fraction from 0 to 1.
const clampShare = (share) => Math.min(1, Math.max(0, share));
const cssPercent = (share) => `${(100 * clampShare(share)).toFixed(3)}%`;
const truncate = (text, length) => (text?.length > length ? `${text.slice(0, length)}…` : text);
const mapByKey = (items) => new Map(items.map((item) => [item.key, item]));

/** Groups the items by `keyOf(item)`, in a Map from each key to an array of items. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** Calls `redraw`. If that replaces the focused element, this focuses the element that took its place. */
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const area = focused.closest("main, aside, nav");
  redraw();
  if (focused.isConnected || !area) return;
  // Look for the new element with the same id, record or section. If there is none, focus the surrounding area.
  // If `focused` has none of these attributes, `value` is null, which matches no element.
  const attribute = ["id", "data-key", "data-section"].find((name) => focused.hasAttribute(name)) ?? "id";
  const value = focused.getAttribute(attribute);
  const replacement = queryAll(`[${attribute}]`, area).find((element) => element.getAttribute(attribute) === value);
  (replacement ?? area).focus({ preventScroll: true });
}

/** Says something to those who use a screen reader. */
function announce(message) {
  byId("status").textContent = message;
}
