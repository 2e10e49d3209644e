"""The effects of a trial."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from helpers import checks, figures
from helpers.bayesnet.plots.legends import key_below
from helpers.bayesnet.recommended.effects import TippingPoint
from helpers.errors import InputError


def effect_intervals(effects: Mapping[str, pd.DataFrame], *, ax: Axes | None = None) -> Axes:
    """Draw estimates with their intervals, in a row for each named table.

    Parameters
    ----------
    effects
        Tables from :func:`~helpers.bayesnet.treatment_effect`, by the name of their row.
    ax
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(300, text_arm=True, random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, roots=["arm"])
    >>> effect = bayesnet.treatment_effect(model, study.survey, "arm", "minutes_T1")
    >>> ax = bayesnet.plots.effect_intervals({"minutes": effect})
    """
    if not isinstance(effects, Mapping) or not effects:
        raise InputError('effects must be a dict of tables by outcome: {"mood": table}.')
    ax = figures.axes(ax, figsize=(7.5, 1.8 + 0.5 * len(effects)))
    keys: dict[str, str] = {}
    for row, table in enumerate(effects.values()):
        checks.require_columns(table, ["estimate", "lower", "upper", "reference"], "effects")
        for number, (arm, effect) in enumerate(table.iterrows()):
            label = f"{arm} against {effect['reference']}"
            colour = keys.setdefault(label, figures.PALETTE[2 * len(keys) % len(figures.PALETTE)])
            height = row + 0.5 * (number - (len(table) - 1) / 2) / len(table)
            ax.plot([effect["lower"], effect["upper"]], [height] * 2, color=colour)
            ax.plot(effect["estimate"], height, "o", color=colour)
    ax.axvline(0, color=figures.BASELINE)
    return figures.finish(
        ax, key_below(keys), effects, xlabel="Difference between arms, in the outcome's units"
    )


def tipping_curve(tipping: TippingPoint, *, ax: Axes | None = None) -> Axes:
    """Draw each arm's effect and interval by shift, with a dot where the finding goes.

    Parameters
    ----------
    tipping
        From :func:`~helpers.bayesnet.tipping_point`.
    ax
        Where to draw. None makes a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(300, text_arm=True, random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, roots=["arm"])
    >>> tipping = bayesnet.tipping_point(model, study.survey, "arm", "intention_T1")
    >>> ax = bayesnet.plots.tipping_curve(tipping)
    """
    if not isinstance(tipping, TippingPoint):
        raise InputError("tipping must be the result of bayesnet.tipping_point.")
    ax, keys = figures.axes(ax, figsize=(7.5, 4.2)), {}
    for number, (arm, tip) in enumerate(tipping.shift.items()):
        table = tipping.effects.xs(arm)
        colour = figures.PALETTE[2 * number % len(figures.PALETTE)]
        keys[f"{arm} against {table['reference'].iloc[0]}"] = colour
        ax.fill_between(table.index, table["lower"], table["upper"], color=colour, alpha=0.2, lw=0)
        ax.plot(table.index, table["estimate"], color=colour)
        if np.isfinite(tip):
            ax.plot(tip, 0, "o", color=colour, zorder=3)
    ax.axhline(0, color=figures.BASELINE)
    return figures.finish(
        ax,
        key_below(keys),
        xlabel="Shift of the missing outcomes outside the reference arm, in the outcome's units",
        ylabel="Effect, with its interval",
    )
