"""Build the site and the PDF from a fresh copy of the book, so that nothing stale is reused."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
import numpy as np
from joblib import cpu_count
from nbclient.exceptions import CellExecutionError

from helpers.datasets.sources import why_unavailable
from helpers.errors import InputError
from helpers.paths import BOOK_ROOT
from helpers.publishing.downloads import book_files, write_archive
from helpers.publishing.notebooks import execute, notebook_paths
from helpers.publishing.pages import as_page
from helpers.publishing.workshop import kit_files, lone_notebook
from helpers.repeat import repeat

PDF_NAME = "how-health-spreads.pdf"
_SPHINX_FOLDERS = ["_downloads", "_images", "_sources", "_static"]


def build_book(out: Path, run: bool = True, pdf: bool = False) -> list[Path]:
    """Write the site to ``out``, and return the files to open. A warning fails the build."""
    if out.exists() and any(out.iterdir()) and not (out / ".buildinfo").exists():
        raise InputError(f"{out} holds other files. Choose a new or empty folder with --out.")
    if pdf and not (shutil.which("latexmk") and shutil.which("xelatex")):
        raise InputError("The PDF needs latexmk and XeLaTeX. The Setup page lists the packages.")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve()
        _copy_book(root)
        if run:
            repeat(_run_notebook, notebook_paths(root), n_jobs=min(cpu_count(), 4))
        site = _write_site(root)
        if pdf:
            _jupyter_book(root, "latex")
            latex = root / "_build" / "latex"
            _call(["latexmk", "-xelatex", "-interaction=nonstopmode", "-halt-on-error"], latex)
            shutil.copy(latex / PDF_NAME, site)
        for name in _SPHINX_FOLDERS:
            shutil.rmtree(out / name, ignore_errors=True)
        shutil.copytree(site, out, dirs_exist_ok=True)
    return [out / "index.html", *([out / PDF_NAME] if pdf else [])]


def _copy_book(root: Path) -> None:
    leave = shutil.ignore_patterns("*.py", ".*", "__pycache__", "results")
    for name in ("book", "notebooks", "data"):
        shutil.copytree(BOOK_ROOT / name, root / name, ignore=leave, copy_function=shutil.copyfile)
    for name in ("_config.yml", "_toc.yml"):
        shutil.copyfile(BOOK_ROOT / name, root / name)


def _run_notebook(path: Path, rng: np.random.Generator) -> None:
    name = f"{path.parent.name}/{path.name}"
    if reason := why_unavailable(path):
        print(f"Showing the stored outputs of {name}: {reason}", flush=True)
        return
    print(f"Executing {name}", flush=True)
    try:
        nbformat.write(execute(nbformat.read(path, as_version=4), path.parent), path)
    except CellExecutionError as error:
        raise InputError(f"{name} failed. `healthbook check` may say why.\n{error}") from None


def _write_site(root: Path) -> Path:
    book = {name: path.read_bytes() for name, path in book_files().items()}
    write_archive(root / "book" / "how-health-spreads.zip", book)
    write_archive(root / "book" / "workshop-kit.zip", kit_files())
    notebooks = {path: nbformat.read(path, as_version=4) for path in notebook_paths(root)}
    print("Working out the answers to the exercises", flush=True)
    for path, notebook in notebooks.items():
        nbformat.write(as_page(notebook), path)
    _jupyter_book(root, "html")
    site = root / "_build" / "html"
    for path, notebook in notebooks.items():  # what the button at the top of its page downloads
        name = path.relative_to(root).as_posix()
        if (download := site / "_sources" / name).exists():
            download.write_bytes(lone_notebook(notebook, name))
    return site


def _jupyter_book(root: Path, builder: str) -> None:
    print(f"Writing the {builder} pages", flush=True)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    _call([*command, "build", ".", "--builder", builder, "-q", "-W", "--keep-going"], root)


def _call(command: list[str], folder: Path) -> None:
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"PYTHONUTF8": "1", "NO_COLOR": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        raise InputError(f"The build failed:\n{done.stdout[-8000:]}")
