"""The files that ship with the book: simulated studies and the papers' published figures."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from helpers import checks
from helpers.paths import BOOK_ROOT

DATA = BOOK_ROOT / "data"


def example_path(name: str) -> Path:
    """Find a file or folder of a simulated study.

    Parameters
    ----------
    name
        The chapter's folder, and after a slash the file. A wrong name is answered with the list.

    Returns
    -------
    pathlib.Path

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.example_path("1_propagation/steps.csv").name
    'steps.csv'
    """
    if not (DATA / name).exists():
        known = sorted(path.relative_to(DATA).as_posix() for path in DATA.glob("[1-9]*/*"))
        checks.require_choice("The name of an example file", name, known)
    return DATA / name


def write_tables(tables: Mapping[str, pd.DataFrame], folder: str | Path, **options: Any) -> None:
    """Write a simulated study as CSV files that are the same on every system."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    for name, table in tables.items():
        table.to_csv(Path(folder, f"{name}.csv"), lineterminator="\n", **options)


def load_published(name: str) -> pd.DataFrame:
    """Load figures as a paper prints them.

    Parameters
    ----------
    name
        The table, which starts with its chapter's number. A wrong name is answered with the list.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from helpers import datasets
    >>> len(datasets.load_published("2_table1"))
    26
    """
    tables = {path.stem: path for path in sorted(DATA.glob("published/*.csv"))}
    checks.require_choice("The name of a published table", name, tables)
    return pd.read_csv(tables[name])
