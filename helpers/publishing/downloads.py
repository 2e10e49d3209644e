"""The book's own files, and the archives in which the site offers them."""

import zipfile
from collections.abc import Mapping
from pathlib import Path

from helpers.paths import BOOK_ROOT, CHAPTERS, PACKAGE, study_files

CLOSING = "5_test_your_own"
# Enough to install the book and to build it again. A wheel carries the same files.
_BOOK = [
    *("_config.yml", "_toc.yml", "LICENSE", "README.md", "environment.yml", "pyproject.toml"),
    *("requirements.lock", "data/sources.csv", "data/studies.txt", "data/published/*.csv"),
    *(f"book/*.{suffix}" for suffix in ("md", "py", "ipynb")),
    *(f"book/{folder}/*.*" for folder in ("api", "covers", "measurements", "static")),
    *(
        f"notebooks/{folder}{stem}.{suffix}"
        for folder in ("", "real_data/", "your_data/")
        for stem in (*CHAPTERS, CLOSING)
        for suffix in ("py", "ipynb")
    ),
]
_CODE = ["healthbook.py", "helpers/**/*.py", "helpers/**/*.pyi", "helpers/py.typed"]


def book_files() -> dict[str, Path]:
    """The files that may be handed out, by their name in a clone."""
    return {
        name: path
        for root, patterns in ((BOOK_ROOT, _BOOK + study_files()), (PACKAGE.parent, _CODE))
        for pattern in patterns
        for path in sorted(root.glob(pattern))
        if not (name := path.relative_to(root).as_posix()).startswith("helpers/_book/")
        and "/." not in name
    }


def write_archive(path: Path, files: Mapping[str, bytes]) -> None:
    """Write a ZIP file that unpacks to one folder of its own name."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(f"{path.stem}/{name}", content)
