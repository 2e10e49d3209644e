"""MemeTracker: phrases that spread among news sites (Leskovec et al. 2009)."""

import pandas as pd

from helpers.datasets.sources import fetch


def load_memetracker() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Load the small sample of Mathioudakis et al. (2011), downloading it on first use.

    Returns
    -------
    network : pandas.DataFrame
        The ``source`` and ``target`` of each arc. The site ``omega`` stands for the world outside.
    events : pandas.DataFrame
        ``cascade``, ``person`` (a site) and ``time`` in seconds. ``omega`` starts every cascade.

    Examples
    --------
    >>> from helpers import datasets
    >>> network, events = datasets.load_memetracker()
    >>> events["person"].iloc[0]
    'omega'
    """
    arcs = _read("memetracker/memeS.sn", ["source", "target"])
    log = _read("memetracker/memeS.out", ["parent", "person", "time"])
    cascade = (log["parent"] == "").cumsum()
    return arcs, log.assign(cascade=cascade)[["cascade", "person", "time"]]


def _read(file: str, names: list[str]) -> pd.DataFrame:
    return pd.read_csv(fetch(file), sep="\t", names=names, keep_default_na=False, engine="pyarrow")
