"""The first and last step of every template: checking its paths, and saving its workbook."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from helpers.errors import InputError
from helpers.exports import export
from helpers.paths import BOOK_ROOT, study_files


def check_paths(**files: object) -> None:
    """Say where paths start from, and stop if your files are mixed with the simulated study's.

    Parameters
    ----------
    **files
        Each of the template's settings for a file, by its name. ``None`` stands for no file.

    Examples
    --------
    >>> from helpers import datasets, template
    >>> steps = datasets.example_path("1_propagation/steps.csv")
    >>> template.check_paths(STEPS=steps)  # doctest: +ELLIPSIS
    These files are the book's simulated study.
    Relative paths start from ...
    """
    given = {name: file for name, file in files.items() if file is not None}
    examples = [name for name, file in given.items() if _is_example(file)]
    if own := [name for name in given if name not in examples]:
        if examples:
            raise InputError(
                f"{', '.join(own)} is yours, but {', '.join(examples)} still names the book's "
                "simulated study. In the first cell, change each path or set it to None."
            )
    else:
        print("These files are the book's simulated study.")
    print(f"Relative paths start from {Path.cwd()}")


def save(sheets: Mapping[str, Any], path: str | Path) -> None:
    """Export a template's tables, and say where they went.

    Parameters
    ----------
    sheets
        The tables, by the name of their sheet.
    path
        The workbook to write.

    Examples
    --------
    >>> import tempfile, pandas as pd
    >>> from helpers import template
    >>> path = f"{tempfile.mkdtemp()}/results.xlsx"
    >>> template.save({"Steps": pd.DataFrame({"steps": [8100]})}, path)  # doctest: +ELLIPSIS
    Saved these sheets: Steps.
    The workbook is ...results.xlsx
    """
    export(sheets, path)
    print(f"Saved these sheets: {', '.join(sheets)}.")
    print(f"The workbook is {Path(path).expanduser().resolve()}")


def _is_example(file: object) -> bool:
    """A reader may keep her own files beside the book's, so the folder alone does not tell."""
    return isinstance(file, str | Path) and Path(file).resolve() in [
        BOOK_ROOT / name for name in study_files()
    ]
