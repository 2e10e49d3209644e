"""The workshop kit: student notebooks, solved ones, the glossary and the data."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.sign import NotebookNotary

from helpers import checks
from helpers.paths import CHAPTERS
from helpers.publishing.copies import solved_copy, student_copy
from helpers.publishing.downloads import CLOSING, book_files
from helpers.publishing.links import relinked

_PAGES = ["glossary.md", "references.md", "papers.md", "data.md", "your_data.md"]
_IN_EVERY_KIT = {CLOSING, "breaks"}
_README = """\
# How Health Spreads: the workshop

| Folder | Holds |
|---|---|
| `notebooks` | The chapters, with exercises for you to do. Start here. |
| `notebooks/real_data` | Each method on public data. Running these needs a download. |
| `notebooks/your_data` | Templates for your own files: change the first code cell. |
| `solutions` | The chapters as the book prints them, with every answer. |
| `data` | The simulated studies, which also show how to lay out your own files. |
| `book` | The [glossary](book/glossary.md) and other pages to look things up in. |

Open a chapter and run its cells in order with Shift+Enter. In an exercise, put your answer in
place of the three dots and run the `check` cell under it. End with
[Test your own analysis](notebooks/5_test_your_own.ipynb).
"""


def write_workshop(
    folder: Path, chapters: Sequence[int] | None = None
) -> tuple[list[Path], list[Path]]:
    """Write the kit, and return the files written and those kept. Nothing is overwritten."""
    written, kept = [], []
    for name, content in kit_files(chapters).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("xb") as file:
                file.write(content)
            written.append(path)
        except FileExistsError:
            kept.append(path)
    with NotebookNotary() as notary:
        # As `jupyter trust` does, or JupyterLab would not let the stored sliders move.
        for path in written:
            if path.suffix == ".ipynb":
                notary.sign(nbformat.read(path, as_version=4))
    return written, kept


def kit_files(chapters: Sequence[int] | None = None) -> dict[str, bytes]:
    """What the kit holds, by name."""
    stems = dict(enumerate(CHAPTERS, 1))
    for chapter in chapters or ():
        checks.require_choice("A chapter", chapter, sorted(stems))
    chosen = {stems[chapter] for chapter in chapters or stems}
    book = book_files()
    files = {name: path.read_bytes() for name, path in book.items() if path.parent.name in chosen}
    pages = {f"book/{page}": book[f"book/{page}"].read_text("utf-8") for page in _PAGES}
    notebooks = {}
    for name, path in book.items():
        if path.suffix == ".ipynb" and path.stem in chosen | _IN_EVERY_KIT:
            notebook = nbformat.read(path, as_version=4)
            notebooks[name] = student_copy(notebook)
            if name == f"notebooks/{path.name}":
                notebooks[f"solutions/{path.name}"] = solved_copy(notebook)
    prose = dict.fromkeys(files, "") | pages | {name: _prose(nb) for name, nb in notebooks.items()}
    files |= {name: relinked(text, name, prose).encode() for name, text in pages.items()}
    files |= {name: _linked(notebook, name, prose) for name, notebook in notebooks.items()}
    return files | {"README.md": _README.encode()}


def lone_notebook(notebook: NotebookNode, name: str) -> bytes:
    """The student's copy, for a reader who downloads nothing else."""
    return _linked(student_copy(notebook), name, {name: _prose(notebook)})


def _prose(notebook: NotebookNode) -> str:
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")


def _linked(notebook: NotebookNode, name: str, prose: Mapping[str, str]) -> bytes:
    for cell in notebook.cells:
        if cell.cell_type == "markdown" or "Markdown(" in cell.source:
            cell.source = relinked(cell.source, name, prose)
        for output in cell.get("outputs", ()):
            if sentence := output.get("data", {}).get("text/markdown"):
                output.data["text/markdown"] = relinked(sentence, name, prose)
    return nbformat.writes(notebook).encode()
