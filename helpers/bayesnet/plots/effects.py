"""The effects of a trial."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes

from helpers import checks, figures
from helpers.bayesnet.plots.legends import legend_below, line_keys
from helpers.errors import InputError


def effect_intervals(effects: Mapping[str, pd.DataFrame], *, ax: Axes | None = None) -> Axes:
    """Estimates with intervals: a row for each named table of :func:`treatment_effect`."""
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
    ax.set_yticks(range(len(effects)), map(figures.literal, effects))
    ax.set(
        ylim=(len(effects) - 0.5, -0.5), xlabel="Difference between arms, in the outcome's units"
    )
    legend_below(ax, line_keys(keys))
    return ax
