"""Helpers that use the viewer's page as a person would, through Playwright.

The page has its sections in `nav`, a list of rows in `main`, and the record that is open in `aside`.
"""

import shlex
from datetime import date

DESKTOP = {"width": 1280, "height": 720}
PHONE = {"width": 390, "height": 844}
SMALL_PHONE = {"width": 320, "height": 568}
SECTIONS = ("entities", "activity", "learning", "waiting", "in-force")

_IN_VIEW = """element => {
    const box = element.getBoundingClientRect();
    const atItsMiddle = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    return box.left >= 0 && box.right <= innerWidth && box.top >= 0 && element.contains(atItsMiddle);
}"""
_TOO_WIDE = """() => [document.documentElement, ...document.querySelectorAll("nav, main, aside, .card, .side")]
    .filter(element => element.scrollWidth > element.clientWidth).map(element => element.tagName + element.className)"""


def keys(page, within="main"):
    """Return the keys of the records that are listed, in order."""
    return page.locator(f"{within} a.row").evaluate_all("rows => rows.map(row => row.dataset.key)")


def row(page, key):
    return page.locator("main a.row").nth(keys(page).index(key))


def badges(element):
    return element.locator(".badge").all_inner_texts()


def part(page, title):
    """Return the part of the open record that has this heading."""
    return page.locator("aside section", has=page.get_by_role("heading", name=title, exact=True))


def slide_to(page, day):
    """Move the time slider to a day such as "2026-03-01". The slider counts days since 1970."""
    page.fill("#slider", str((date.fromisoformat(day) - date(1970, 1, 1)).days))


def go(page, section):
    page.click(f"nav a[data-section='{section}']")


def open_record(page, key):
    row(page, key).click()
    assert open_key(page) == key


def look_up(page, key):
    """Search for a record and open it."""
    page.fill("#search", key)
    open_record(page, key)


def open_key(page):
    """Return the key of the record that is open, or None."""
    return page.text_content("aside h2 + .meta code") if page.is_visible("aside") else None


def is_in_view(element):
    """Whether the element is on the screen, with nothing covering its middle."""
    return element.evaluate(_IN_VIEW)


def too_wide(page):
    """Return the names of the containers whose content overflows sideways."""
    return page.evaluate(_TOO_WIDE)


def wait_for_address(page, text):
    """Wait until the URL contains the text. The page updates its URL only after a pause in the input."""
    page.wait_for_url(lambda address: text in address)


def copied_line(page, command, typed="7"):
    """Fill a command's blanks, and return what its Copy button then gives."""
    for field in command.locator("input").all():
        field.fill(typed)
    page.evaluate("navigator.clipboard.writeText('')")
    command.locator("button").click()
    command.get_by_text("Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def offered(element, typed="7"):
    """Return the commands that an element shows, without the program's name, and with `typed` in each blank."""
    # A text node has `data`. Any other child is an input field, which is a blank.
    fill_blanks = "(codes, typed) => codes.map(code => [...code.childNodes].map(node => node.data ?? typed).join(''))"
    return element.locator(".commands code").evaluate_all(fill_blanks, shlex.quote(typed))
