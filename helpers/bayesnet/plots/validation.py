"""What the bootstrap and cross-validation say of a network."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from helpers import figures
from helpers.bayesnet.networks.averaging import estimated_threshold


def arc_strengths(
    strengths: pd.DataFrame, truth: nx.DiGraph | None = None, *, ax: Axes | None = None
) -> Axes:
    """A histogram of bootstrap strengths with the threshold.

    Parameters
    ----------
    strengths
        As ``bootstrap_arcs`` returns them.
    truth
        A true graph, by which to split the bars.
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
    >>> strengths = bayesnet.bootstrap_arcs(bayesnet.StructuralEM(study.tiers), study.survey, 3)
    >>> ax = bayesnet.plots.arc_strengths(strengths, study.graph)
    """
    threshold, ax = estimated_threshold(strengths), figures.axes(ax, figsize=(7.5, 3.4))
    values, bins = strengths["strength"].to_numpy(), list(np.linspace(0, 1, 21) + 1e-9)
    if truth is None:
        ax.hist(values, bins, color=figures.RECOMMENDED, linewidth=0)
    else:
        pairs = zip(strengths["source"], strengths["target"], strict=True)
        real = np.array([truth.has_edge(a, b) or truth.has_edge(b, a) for a, b in pairs], bool)
        colours, labels = [figures.TRUTH, figures.WARNING], ["True arcs", "False arcs"]
        ax.hist(
            [values[real], values[~real]],
            bins,
            stacked=True,
            linewidth=0,
            color=colours,
            label=labels,
        )
    ax.axvline(
        threshold, color=figures.BASELINE, linestyle="--", label=f"Threshold, {threshold:.2f}"
    )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return figures.finish(
        ax,
        {"loc": "upper left", "bbox_to_anchor": (0.55, 1)},
        xlabel="Share of bootstrap networks that join the pair",
        ylabel="Pairs of variables",
    )


def fold_scores(
    scores: pd.DataFrame, *, colours: Mapping[str, str] | None = None, ax: Axes | None = None
) -> Axes:
    """Each model's lead over the first in every fold of ``evaluate.cross_validate``.

    Parameters
    ----------
    scores
        Fold x model.
    colours
        By model.
    ax
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes
        Without a title.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> scores = pd.DataFrame({"mean": [-5.0, -6.0, -5.5], "soft": [-4.0, -5.2, -4.6]})
    >>> ax = bayesnet.plots.fold_scores(scores)
    """
    ax = figures.axes(ax, figsize=(7.5, 1.3 + 0.4 * scores.shape[1]))
    leads = scores.sub(scores.iloc[:, 0], axis=0)
    for row, name in enumerate(leads):
        colour = (colours or {}).get(name, figures.RECOMMENDED)
        ax.scatter(leads[name], np.full(len(leads), row), color=colour, alpha=0.5, linewidths=0)
        ax.plot([leads[name].mean()] * 2, [row - 0.3, row + 0.3], color=colour, linewidth=2.5)
    first = figures.literal(leads.columns[0])
    return figures.finish(
        ax, rows=leads, xlabel=f"Held-out log-likelihood per person, less that of {first}"
    )
