"""For authors: execute notebook sources, and store each as its ``.ipynb`` pair."""

import argparse
import base64
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode
from tqdm import tqdm

from helpers.datasets.sources import why_unavailable
from helpers.paths import BOOK_ROOT
from helpers.publishing.notebooks import execute, has_tag, notebook_paths

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3", "file_extension": ".py"},
}


def refresh(source: Path) -> NotebookNode:
    """Execute a source and write its pair, without anything that changes from run to run."""
    notebook = jupytext.read(source, fmt="py:percent")
    with tempfile.TemporaryDirectory() as folder:
        execute(notebook, Path(folder))
        _hide_folder(notebook, Path(folder).resolve())
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        for changeable in ("lines_to_next_cell", "execution"):
            cell.metadata.pop(changeable, None)
    notebook.metadata = nbformat.from_dict(METADATA)
    nbformat.write(notebook, source.with_suffix(".ipynb"))
    os.utime(source)  # JupyterLab refuses a pair whose source is the older file
    if source.parent.name == "notebooks":
        for png in figures_in(*(cell for cell in notebook.cells if has_tag(cell, "cover"))):
            (BOOK_ROOT / "book" / "covers" / f"{source.stem}.png").write_bytes(png)
    return notebook


def _hide_folder(notebook: NotebookNode, folder: Path) -> None:
    """A template prints where it runs, which is of no use to the page's reader."""
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            if "text" in output:
                output.text = output.text.replace(str(folder), "…/notebooks/your_data")


def figures_in(*cells: NotebookNode) -> Iterator[bytes]:
    """The stored figures of some cells, as PNG."""
    for cell in cells:
        for output in cell.get("outputs", ()):
            if png := output.get("data", {}).get("image/png"):
                yield base64.b64decode(png)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="default: every notebook")
    parser.add_argument("--figures", type=Path, help="also save each figure in this folder")
    arguments = parser.parse_args()
    for source in tqdm(arguments.sources or notebook_paths(suffix=".py"), unit="notebook"):
        if reason := why_unavailable(source):
            print(f"Kept the stored outputs of {source}: {reason}")
            continue
        notebook = refresh(source)
        if arguments.figures:
            arguments.figures.mkdir(parents=True, exist_ok=True)
            for number, png in enumerate(figures_in(*notebook.cells), 1):
                name = f"{source.parent.name}-{source.stem}-{number:02}.png"
                (arguments.figures / name).write_bytes(png)


if __name__ == "__main__":
    main()
