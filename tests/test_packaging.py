import os
import re
import subprocess
import sys
import tomllib
import zipfile

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from helpers.paths import BOOK_ROOT, CHAPTERS


def python(*words, **settings):
    return subprocess.run(
        [sys.executable, *words], check=True, capture_output=True, text=True, **settings
    ).stdout


def test_the_wheel_holds_the_book_and_works_outside_the_checkout(tmp_path):
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=BOOK_ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}}
    root = python("-c", "from helpers.paths import BOOK_ROOT; print(BOOK_ROOT)", **outside)
    assert root.strip() == str((tmp_path / "site" / "helpers" / "_book").resolve())
    python("-m", "healthbook", "workshop", "kit", **outside)
    solutions = sorted(path.stem for path in tmp_path.glob("kit/solutions/*"))
    assert solutions == [*CHAPTERS, "5_test_your_own"]
    assert sorted(path.name for path in tmp_path.glob("kit/data/*")) == list(CHAPTERS)


def test_the_lock_satisfies_the_declared_dependencies():
    project = tomllib.loads((BOOK_ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lock = (BOOK_ROOT / "requirements.lock").read_text("utf-8")
    locked = dict(re.findall(r"^([\w.-]+)==(\S+)", lock, re.MULTILINE))
    for group in [project["dependencies"], *project["optional-dependencies"].values()]:
        for requirement in map(Requirement, group):
            assert locked[canonicalize_name(requirement.name)] in requirement.specifier


def test_importing_loads_nothing_heavy():
    script = f"import sys; from helpers import {', '.join(CHAPTERS.values())}; print(*sys.modules)"
    assert not {"numpy", "pandas", "matplotlib", "numba"} & set(python("-c", script).split())
