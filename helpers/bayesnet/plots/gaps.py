"""Who answered what."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from helpers import checks, figures
from helpers.bayesnet.data.constraints import Tiers
from helpers.bayesnet.data.waves import split_names
from helpers.bayesnet.plots.legends import key_below

_ANSWERED, _MISSING = "#DCE6EE", "#33424F"


def missing_cells(survey: pd.DataFrame, tiers: Tiers, *, ax: Axes | None = None) -> Axes:
    """Every cell of the survey, dark where missing, with the people sorted by when they left.

    Parameters
    ----------
    survey
        One row per person.
    tiers
        Lists of columns, earliest first.
    ax
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        Without a title.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(300)
    >>> ax = bayesnet.plots.missing_cells(study.survey, study.tiers)
    """
    tiers = [tier for tier in tiers if len(tier)]
    names = [name for tier in tiers for name in tier]
    checks.require_columns(survey, names, "survey")
    ax = figures.axes(ax)
    gaps, edges = survey[names].isna().to_numpy(), np.cumsum([0, *map(len, tiers)])
    absent = np.logical_and.reduceat(gaps, edges[:-1], axis=1)
    order = np.lexsort((gaps.any(axis=1), *absent.T[::-1]))
    # A pixel holds several people, so shade it by their share of gaps.
    cuts = np.linspace(0, len(gaps), min(len(gaps), 250) + 1).astype(int)
    bands = np.add.reduceat(gaps[order], cuts[:-1], dtype=float) / np.diff(cuts)[:, None]
    shades = LinearSegmentedColormap.from_list("gaps", [_ANSWERED, _MISSING])
    extent = (0, len(names), len(gaps), 0)
    ax.imshow(
        bands, aspect="auto", cmap=shades, clim=(0, 1), extent=extent, interpolation="nearest"
    )
    ax.vlines(edges[1:-1], 0, len(gaps), color="white", linewidth=2.5)
    ax.set_xticks((edges[1:] + edges[:-1]) / 2, map(figures.literal, split_names(tiers)))
    ax.grid(False)
    key = key_below({"Answered": _ANSWERED, "Missing": _MISSING}, linewidth=7)
    return figures.finish(ax, key, xlabel="Variables, by wave", ylabel="People")
