// Joins the controls of page.html to `state`, and starts the page.
//
// This is the last of the scripts, which all share one scope. It uses:
//   address.js      `requestChange`
//   frame.js        the functions that draw
//   navigation.js   the functions that change `state`, follow the address and scroll
//   keyboard.js     `onKey`
//   days.js         `DATA`, and the functions that turn a day into a "tick", the page's unit of time

/** Listens for an event on the element with this id, and passes the element to `respond`. */
function listen(id, eventName, respond) {
  byId(id).addEventListener(eventName, ({ target }) => respond(target));
}

function chooseDay(field) {
  const tick = tickOfIsoDay(field.value);
  if (tick !== null) requestChange({ tick });
}

listen("slider", "input", (slider) => requestChange({ tick: tickAtEndOf(slider.valueAsNumber) }));
listen("day", "input", chooseDay);
listen("day", "blur", drawControls); // Replaces a half-typed date with the chosen day.
listen("reset", "click", () => requestChange({ tick: DATA.opening.tick }));
listen("search", "input", (field) => changeSearch({ query: field.value }));
listen("author", "change", (choice) => changeSearch({ author: choice.value }));
listen("mark", "change", (choice) => changeSearch({ mark: choice.value }));
listen("ended", "change", (box) => requestChange({ withEnded: box.checked }));
document.addEventListener("change-state", (event) => applyChange(event.detail)); // `requestChange` sends it.
document.addEventListener("keydown", onKey);
document.addEventListener("scroll", writeAddressSoon, { capture: true }); // Scroll events do not bubble.
NARROW_SCREEN.addEventListener("change", scrollToPlace);
window.addEventListener("popstate", followAddress);

history.scrollRestoration = "manual"; // `followAddress` restores the scrolling itself.
drawOnce();
followAddress();
