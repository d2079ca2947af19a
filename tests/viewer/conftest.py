import shutil

import pytest

from support.page import DESKTOP, PHONE, SMALL_PHONE
from support.project import need

_CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    need(program, "Chromium is not on PATH")
    try:
        from playwright.sync_api import sync_playwright
    except ImportError:
        need(available=False, reason="playwright is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_CHROMIUM_FLAGS)


@pytest.fixture(params=[DESKTOP, PHONE, SMALL_PHONE], ids=lambda size: f"{size['width']}px")
def screen(request):
    return request.param


@pytest.fixture
def billing(clock, memory):
    memory("record entity service:api 'Billing API' --at 2026-01-01 --alias backend")
    memory("record fact service:api port 8080 --at 2026-01-01")
    memory("record fact service:api port 9090 --at 2026-04-01")
    memory("record decision 'Round half up' --key decision:up --at 2026-02-01")
    memory(
        "record decision 'Round half to even' --key decision:even --supersedes decision:up --at 2026-03-10",
        *("--why", "Auditors in Zürich expect it", "--quote", "use bankers rounding"),
    )
    memory("record action 'Renew the certificate' --key action:tls --at 2026-05-01 --due 2026-05-20")
    return memory


@pytest.fixture
def visit(browser):
    """A function that writes a project's page, opens it and returns it.

    The test fails if a page has a script error, shows a dialog, or requests anything but its own file.
    """
    problems = []
    pages = []

    def on_dialog(dialog):
        problems.append(dialog.message)
        dialog.dismiss()

    def on_console(message):
        if message.type == "error":
            problems.append(message.text)

    def open_page(project, flags="", **settings):
        path = project.root / f"page-{len(pages)}.html"
        project(f"view {flags} --to", path)

        def on_request(request):
            if not request.url.startswith(path.as_uri()):
                problems.append(request.url)

        page = browser.new_page(permissions=["clipboard-read", "clipboard-write"], **settings)
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", on_dialog)
        page.on("console", on_console)
        page.on("request", on_request)
        page.goto(path.as_uri())
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []
