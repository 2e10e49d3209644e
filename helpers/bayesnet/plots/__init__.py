"""Figures for chapter 4. Each takes ``ax=`` and returns the Axes."""

from matplotlib.axes import Axes as Axes

from helpers.bayesnet.plots.effects import effect_intervals, tipping_curve
from helpers.bayesnet.plots.gaps import missing_cells
from helpers.bayesnet.plots.networks import network, network_comparison
from helpers.bayesnet.plots.validation import arc_strengths, fold_scores

__all__ = [
    "arc_strengths",
    "effect_intervals",
    "fold_scores",
    "missing_cells",
    "network",
    "network_comparison",
    "tipping_curve",
]
