"""Where the book's own files are: inside the package in a wheel, beside it in a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
BOOK_ROOT = PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parent

# Each chapter's name, for its notebooks and its data, and the package behind it.
CHAPTERS = {
    "1_propagation": "cascades",
    "2_interventions": "diffusion",
    "3_mobility": "topics",
    "4_determinants": "bayesnet",
}


def study_files() -> list[str]:
    """The simulated studies' files, which a reader's own files in ``data`` must not pass for."""
    return (BOOK_ROOT / "data" / "studies.txt").read_text("utf-8").split()
