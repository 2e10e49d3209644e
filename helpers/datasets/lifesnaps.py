"""LifeSnaps: days of Fitbit data from 71 volunteers (Yfantidou et al. 2022)."""

import pandas as pd

from helpers.datasets.sources import fetch


def load_lifesnaps() -> pd.DataFrame:
    """Load real daily steps as ``person``, ``date`` and ``steps``, missing without a count.

    The file is downloaded on first use. Its 86 days of 0 steps are days without the device, and
    so missing. The study has no messages.

    Returns
    -------
    pandas.DataFrame

    Examples
    --------
    >>> from helpers import datasets
    >>> datasets.load_lifesnaps()["person"].nunique()
    71
    """
    path, names = fetch("lifesnaps/daily.csv"), ["id", "date", "steps"]
    days = pd.read_csv(path, usecols=names, dtype={"id": str}, parse_dates=["date"])
    return days[names].replace({"steps": {0: float("nan")}}).rename(columns={"id": "person"})
