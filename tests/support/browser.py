"""Chromium, and a console for it to visit. Import after `tests.support.fixtures`."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from governance.conf import wsgi
from tests.support import threaded
from tests.support.processes import node_module
from tests.support.world import PASSWORD

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def chromium():
    """One for each module: Playwright's event loop would get in the way of async tests."""
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=_QUIET)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def console_url():
    yield from threaded.serve(wsgi.console())


@pytest.fixture
def visit(chromium, console_url, store):
    """`visit(user)` gives a page of a new browser profile, signed in through the form."""
    contexts = []

    def visit(user=None, *, url=console_url, password=PASSWORD, **options):
        contexts.append(context := chromium.new_context(base_url=url, **options))
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto("/admin/")
        if user:
            page.fill("[name=username]", str(user))
            page.fill("[name=password]", password)
            with page.expect_navigation():
                page.press("[name=password]", "Enter")
        return page

    yield visit
    for context in contexts:
        context.close()


def accessibility_problems(page):
    """What axe-core finds serious or critical on the page as it stands."""
    page.evaluate((node_module("axe-core") / "axe.min.js").read_text())
    return [
        (violation["id"], [node["html"][:200] for node in violation["nodes"][:3]])
        for violation in page.evaluate("axe.run()")["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


__all__ = ["chromium", "console_url", "visit"]
