"""The workshop kit in JupyterLab, written where Setup writes it: inside the book's folder."""

import json
import os
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from helpers.paths import BOOK_ROOT


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def lab(browser, folder):
    """Opens a file of the kit, from a server that starts in the book's folder and has jupytext."""
    shutil.copy(BOOK_ROOT / "pyproject.toml", folder)  # which pairs notebooks with sources
    homes = {f"JUPYTER_{name}_DIR": str(folder / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    settings = {"cwd": folder, "env": os.environ | homes}
    subprocess.run([sys.executable, "-m", "healthbook", "workshop", "kit"], check=True, **settings)
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0", "--log-level=ERROR"),
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    server = subprocess.Popen([sys.executable, "-m", "jupyterlab", *options], **settings)
    try:
        while not (
            started := [p for p in folder.glob("RUNTIME/jpserver-*.json") if p.stat().st_size]
        ):
            assert server.poll() is None, "JupyterLab did not start"
            time.sleep(0.2)
        found = json.loads(started[0].read_text())
        with browser.new_page(viewport={"width": 1300, "height": 900}) as page:
            page.set_default_timeout(90_000)
            page.on("dialog", lambda dialog: dialog.accept())

            def open_file(name):
                page.goto(f"{found['url']}lab/tree/kit/{name}?reset&token={found['token']}")
                expect(page.locator(".jp-Notebook h1:visible")).to_be_visible(timeout=90_000)
                return page

            yield open_file
    finally:
        server.terminate()
        server.wait()


def scrolled_to(page, selector):
    """JupyterLab draws only the cells near the window."""
    target = page.locator(f".jp-Notebook {selector}").first
    for _ in range(100):
        if target.is_visible():
            target.scroll_into_view_if_needed()
            return target
        page.locator(".jp-WindowedPanel-outer:visible").evaluate("box => box.scrollBy(0, 600)")
        page.wait_for_timeout(200)
    raise AssertionError(f"{selector} never came into view")


def test_a_glossary_link_opens_at_its_entry(lab):
    page = lab("notebooks/1_propagation.ipynb")
    scrolled_to(page, "a:text-is('simulated study')").click()
    expect(page.locator(".jp-MarkdownViewer h2", has_text="Simulated study")).to_be_in_viewport()


def test_a_notebook_is_saved_and_opened_again_without_a_pair(lab, folder):
    page = lab("notebooks/5_test_your_own.ipynb")
    scrolled_to(page, ".jp-CodeCell .cm-content").click()
    page.keyboard.press("Control+End")
    page.keyboard.type("  # mine")
    with page.expect_response(
        lambda response: response.request.method == "PUT" and "/contents/" in response.url
    ):
        page.keyboard.press("Control+s")
    scrolled_to(lab("notebooks/5_test_your_own.ipynb"), ".cm-content:has-text('# mine')")
    assert not list(folder.glob("kit/**/*.py"))
    saved = nbformat.read(folder / "kit/notebooks/5_test_your_own.ipynb", as_version=4)
    assert saved.metadata.jupytext.formats == "ipynb"  # so the next save pairs nothing either


def test_a_slider_in_the_solutions_moves_before_anything_is_run(lab):
    page = lab("solutions/1_propagation.ipynb")
    slider = scrolled_to(page, ".frames")
    # By mouse: JupyterLab takes the keyboard's focus at any moment while it starts.
    track = slider.locator("input")
    size = track.bounding_box()
    track.click(position={"x": size["width"] - 3, "y": size["height"] / 2})
    expect(slider.locator("img").last).to_be_visible()
    expect(slider.locator("img").first).to_be_hidden()


def test_a_kit_from_another_computer_shows_every_frame_and_no_dead_slider(lab, folder):
    notebook = nbformat.read(folder / "kit/solutions/1_propagation.ipynb", as_version=4)
    notebook.cells[0].source += "\n\nHanded out, so not signed here."
    nbformat.write(notebook, folder / "kit/solutions/handed_out.ipynb")
    slider = scrolled_to(lab("solutions/handed_out.ipynb"), ".frames")
    expect(slider.get_by_text("Scroll sideways")).to_be_visible()
    expect(slider.locator("input")).to_be_hidden()
    slider.locator("img").last.scroll_into_view_if_needed()
    expect(slider.locator("img").last).to_be_in_viewport(ratio=0.5)
