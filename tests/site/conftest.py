"""Chromium, and the built site on this computer's own address."""

import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.site.built import SITE

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
expect.set_options(timeout=15_000)  # a busy machine is no failure


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="session")
def origin():
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed, so the site was not tested in a browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def phone(browser, origin):
    """A dark, 390 px page, which fails its test on an error or a request that leaves the site."""
    page = browser.new_page(
        base_url=origin, viewport={"width": 390, "height": 800}, color_scheme="dark"
    )
    problems = []

    def block(route):
        problems.append(f"left the site: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(origin), block)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("console", lambda line: line.type == "error" and problems.append(str(line)))
    yield page
    page.close()
    assert not problems
