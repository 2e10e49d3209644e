"""What a reader downloads from the site."""

import os
import subprocess
import sys
import zipfile

import nbformat
import pytest

from helpers.exercises.key import CORRECT
from helpers.paths import CHAPTERS
from helpers.publishing.downloads import CLOSING
from helpers.publishing.notebooks import execute, exercise_checked, has_tag
from tests.site.built import SITE, parsed


def linked(page, ending):
    path = SITE / f"{page}.html"
    return path.parent / parsed(path).select_one(f"a[href$='{ending}']")["href"]


@pytest.mark.parametrize("stem", CHAPTERS)
def test_a_chapters_download_is_the_students_copy(stem):
    cells = nbformat.read(linked(f"notebooks/{stem}", f"{stem}.ipynb"), as_version=4).cells
    assert sum(bool(exercise_checked(cell)) for cell in cells) >= 4
    assert not any(has_tag(cell, "solution", "guard") or cell.get("outputs") for cell in cells)
    assert not any("](../" in cell.source or "data-rules" in cell.source for cell in cells)


def test_a_wrong_answer_in_a_download_gets_its_hint(phone, tmp_path):
    phone.goto(f"notebooks/{CLOSING}.html")
    phone.get_by_role("button", name="Download this page").click()
    with phone.expect_download() as download:
        phone.locator("a[href$='.ipynb']").click()
    notebook = nbformat.read(download.value.path(), as_version=4)
    (starter,) = (cell for cell in notebook.cells if has_tag(cell, "exercise"))
    starter.source = starter.source.replace("...", "475")
    (check,) = filter(exercise_checked, execute(notebook, tmp_path).cells)
    assert check.outputs[0].text.startswith("Not yet. That makes one standard error")
    assert CORRECT not in check.outputs[0].text


def test_the_book_from_setup_makes_a_wheel_that_offers_the_same_downloads(tmp_path):
    book = zipfile.ZipFile(linked("book/setup", "how-health-spreads.zip"))
    book.extractall(tmp_path)
    command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(command, cwd=tmp_path / "how-health-spreads", check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
    script = """
import helpers
from helpers.publishing import downloads, workshop
assert "installed" in helpers.__file__
print(*(f"how-health-spreads/{name}" for name in downloads.book_files()))
print(*(f"workshop-kit/{name}" for name in workshop.kit_files()))
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    names = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, text=True
    )
    kit = zipfile.ZipFile(linked("book/setup", "workshop-kit.zip"))
    assert set(names.split()) == {*book.namelist(), *kit.namelist()}
