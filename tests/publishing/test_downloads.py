import shutil
import subprocess

import pytest

from helpers.paths import BOOK_ROOT
from helpers.publishing import downloads
from helpers.publishing.workshop import kit_files


@pytest.mark.skipif(not (BOOK_ROOT / ".git").exists(), reason="only a clone knows its files")
def test_the_archive_misses_nothing_of_the_book():
    command = ["git", "ls-files", "book", "data", "helpers", "notebooks"]
    tracked = subprocess.check_output(command, cwd=BOOK_ROOT, text=True).split()
    missing = set(tracked) - set(downloads.book_files())
    assert not missing, "list a study's files in data/studies.txt, and others in downloads.py"


def test_a_readers_own_files_are_never_handed_out(tmp_path, monkeypatch):
    for name in ("book", "data", "notebooks"):
        shutil.copytree(BOOK_ROOT / name, tmp_path / name)
    for name in ("data/private.csv", "data/1_propagation/private.csv", "notebooks/1_private.ipynb"):
        (tmp_path / name).write_text("names and addresses")
    monkeypatch.setattr(downloads, "BOOK_ROOT", tmp_path)
    for names in (downloads.book_files(), kit_files([1])):
        assert "data/1_propagation/steps.csv" in names
        assert not [name for name in names if "private" in name]
