"""Figures for chapter 2. Each function takes ``ax=`` and returns the Axes."""

from collections.abc import Hashable
from itertools import compress

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from helpers import checks, figures
from helpers.diffusion.data.ids import Pupils, mark
from helpers.diffusion.data.networks import pupils_of
from helpers.diffusion.published.annealing import PublishedCalibration
from helpers.diffusion.recommended.calibration import Calibration

#: The same colour for a strategy in every figure.
COLOURS = {
    "optimal": figures.RECOMMENDED,
    "greedy": figures.PUBLISHED,
    "random": figures.BASELINE,
    "vulnerable": figures.WARNING,
    "favourable": figures.ACCENT,
    "bmi": figures.PALETTE[3],
    "nominated": "#332288",
    "reach": "#882255",
} | dict.fromkeys(("degree", "betweenness", "closeness"), figures.PALETTE[4])
MAX_DRAWN = 500
_EXPLODES = "#DDDDDD"
_PLAIN = FuncFormatter(lambda value, _: f"{value:,g}")


def class_network(
    network: nx.DiGraph,
    group: Hashable,
    values: pd.Series | None = None,
    targets: Pupils = (),
    *,
    label: str = "Activity",
    limits: tuple[float, float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw one class: larger pupils are named more, and targets are ringed.

    Parameters
    ----------
    network : networkx.DiGraph
    group
        The class to draw.
    values : pandas.Series, optional
        A number by pupil, to colour by.
    targets : list of ids, or a table from ``select_targets`` or ``recommend``
    label : str
    limits : (float, float), optional
        The colour scale's label, and its ends.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> ax = diffusion.plots.class_network(network, "1", targets=["P001"])
    """
    pupils = pupils_of(network)
    checks.require_choice("group", group, pupils["group"].unique())
    inside = (pupils["group"] == group).to_numpy()
    checks.require_size("pupils in one drawing", inside.sum(), MAX_DRAWN)
    names, ringed = list(compress(network, inside)), mark(targets, pupils, "targets")[inside]
    weights = nx.to_numpy_array(network.subgraph(names), names)
    strength = (weights + weights.T) / max(2 * weights.max(), 1e-12)
    places, ties = _layout(strength), np.argwhere(np.triu(strength))
    # The more lines there are, the fainter the weak ones.
    opacity = np.clip(0.6 * len(names) / max(len(ties), 1), 0.05, 0.4) + strength[*ties.T] ** 2 / 2
    received = weights.sum(axis=1) / max(weights.sum(axis=1).max(), 1e-12)
    sizes = (70 + 330 * received) * min(1, 22 / len(names)) ** 1.25
    ax, (x, y) = figures.axes(ax), places.T
    ax.add_collection(
        LineCollection(list(places[ties]), colors=[("0.3", a) for a in opacity], zorder=1)
    )
    ax.scatter(x, y, sizes, figures.BASELINE, edgecolors="white")
    if values is not None:
        scale = Normalize(*limits or ())
        dots = ax.scatter(x, y, sizes, values.reindex(names), cmap=figures.SEQUENTIAL, norm=scale)
        ax.figure.colorbar(dots, ax=ax, label=figures.literal(label), shrink=0.85)
    gap = 6 if len(names) <= 60 else 3
    rings = (sizes[ringed] ** 0.5 + gap) ** 2
    ax.scatter(x[ringed], y[ringed], rings, "none", edgecolors=figures.WARNING, linewidths=gap / 3)
    ax.set_axis_off()
    return figures.finish(ax, title=f"Class {figures.literal(group)}", xmargin=0.08, ymargin=0.08)


def daily_means(
    traces: pd.DataFrame,
    fraction: float = 0.2,
    *,
    column: str = "activity",
    unit: str = "steps a day",
    ax: Axes | None = None,
) -> Axes:
    """Draw mean activity or gain by day: a panel of Figure 3.

    Parameters
    ----------
    traces : pandas.DataFrame
        From ``trace_strategies``.
    fraction : float
        Which of its fractions to draw.
    column : {"activity", "gain"}
    unit : str
        The unit of activity, for the label.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> inputs = diffusion.DiffusionModel(), network, study.pupils, ["degree", "random"]
    >>> ax = diffusion.plots.daily_means(diffusion.trace_strategies(*inputs))
    """
    checks.require_choice("column", column, ["activity", "gain"])
    ax = figures.axes(ax)
    for strategy, trace in _at(traces, fraction).groupby("strategy", sort=False):
        ax.plot(trace["day"], trace[column], color=COLOURS[strategy], label=strategy)
    if column == "activity":
        untouched = trace["activity"] - trace["gain"]
        ax.plot(trace["day"], untouched, ":", color=figures.TRUTH, label="no programme")
    return figures.finish(ax, xlabel="Day", ylabel=f"Mean {column} ({figures.literal(unit)})")


def strategy_gains(
    gains: pd.DataFrame, fraction: float = 0.2, *, unit: str = "steps a day", ax: Axes | None = None
) -> Axes:
    """Draw each strategy's gain on the first and the last day.

    Parameters
    ----------
    gains : pandas.DataFrame
        From ``compare_strategies``.
    fraction : float
        Which of its fractions to draw.
    unit : str
        The unit of activity, for the label.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> inputs = diffusion.DiffusionModel(), network, study.pupils, ["degree", "random"]
    >>> ax = diffusion.plots.strategy_gains(diffusion.compare_strategies(*inputs))
    """
    rows = _at(gains, fraction).sort_values("gain_end")[::-1]
    ax = figures.axes(ax)
    ax.barh(rows["strategy"], rows["gain_end"], color=rows["strategy"].map(COLOURS))
    ax.scatter(rows["gain_start"], rows["strategy"], 36, "white", edgecolors="k", label="Day 0")
    numbers = ax.secondary_yaxis("right", frame_on=False)
    numbers.set_yticks(range(len(rows)), [_number(gain) for gain in rows["gain_end"]])
    numbers.tick_params(length=0)
    return figures.finish(
        ax,
        {"loc": "lower right", "bbox_to_anchor": (0.95, 0.02), "frameon": True},
        rows["strategy"],
        xlabel=f"Gain per pupil on the last day, if the model holds ({figures.literal(unit)})",
        xmargin=0.02,
    )


def error_grid(fit: PublishedCalibration, *, ax: Axes | None = None) -> Axes:
    """Draw the error on the paper's coarse grid (Figure 1); cells that explode are grey.

    Parameters
    ----------
    fit : PublishedCalibration
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> fit = diffusion.calibrate_as_published(network, study.pupils, study.followup)
    >>> ax = diffusion.plots.error_grid(fit)
    """
    grid = fit.grid.assign(error=fit.grid["error"].mask(fit.grid["explodes"]))
    errors = grid.pivot(index="rate", columns="threshold", values="error")
    ax = figures.axes(ax)
    mesh = ax.pcolormesh(errors.columns, errors.index, errors, norm="log", cmap=figures.SEQUENTIAL)
    label, ticks = "Sum of squared errors (grey: explodes)", LogLocator(subs=(1, 2, 5))
    ax.figure.colorbar(mesh, ax=ax, label=label, ticks=ticks, format=_PLAIN).minorticks_off()
    ax.grid(visible=False)
    return figures.finish(ax, xlabel="Threshold, T", ylabel="Rate, I", facecolor=_EXPLODES)


def annealing_path(fit: PublishedCalibration, *, ax: Axes | None = None) -> Axes:
    """Draw every state that annealing tried (Figure 2), and the best.

    Parameters
    ----------
    fit : PublishedCalibration
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> fit = diffusion.calibrate_as_published(network, study.pupils, study.followup)
    >>> ax = diffusion.plots.annealing_path(fit)
    """
    path, lowest = fit.path, max(fit.error, 1e-9)
    ax = figures.axes(ax)
    dots = ax.scatter(
        path["threshold"],
        path["rate"],
        12,
        path["error"],
        norm=LogNorm(lowest, 4 * lowest, clip=True),
        cmap=figures.SEQUENTIAL,
    )
    bar = ax.figure.colorbar(dots, ax=ax, label="Sum of squared errors", extend="max")
    bar.ax.yaxis.set(major_formatter=_PLAIN, minor_formatter=_PLAIN)
    return _mark_best(fit, ax)


def plausible_parameters(
    fit: Calibration, *, unit: str = "steps a day", ax: Axes | None = None
) -> Axes:
    """Draw the error of each threshold and rate, and dot those that fit as well as the best.

    Parameters
    ----------
    fit : Calibration
    unit : str
        The unit of activity, for the label.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> fit = diffusion.calibrate(network, study.pupils, study.followup)
    >>> ax = diffusion.plots.plausible_parameters(fit)
    """
    errors = fit.grid.pivot(index="rate", columns="threshold", values="error")
    ax = figures.axes(ax)
    mesh = ax.pcolormesh(
        _edges(errors.columns),
        _edges(errors.index),
        errors,
        vmax=max(fit.errors["no change"], 1.1 * fit.grid["error"].min()),
        cmap=figures.SEQUENTIAL,
    )
    ax.figure.colorbar(
        mesh, ax=ax, label=f"Error ({figures.literal(unit)}; grey: explodes)", extend="max"
    )
    ax.set_facecolor(_EXPLODES)
    ax.scatter(
        "threshold", "rate", 18, "white", data=fit.plausible, edgecolors="k", label="Fits as well"
    )
    ax.grid(visible=False)
    return _mark_best(fit, ax)


def forecast_errors(fit: Calibration, *, unit: str = "steps a day", ax: Axes | None = None) -> Axes:
    """Draw the model's held-out error beside that of the simple forecasts.

    Parameters
    ----------
    fit : Calibration
    unit : str
        The unit of activity, for the label.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> fit = diffusion.calibrate(network, study.pupils, study.followup)
    >>> ax = diffusion.plots.forecast_errors(fit)
    """
    colours = np.where(fit.errors.index == "diffusion model", figures.RECOMMENDED, figures.BASELINE)
    ax = figures.axes(ax, figsize=(7.5, 2.8))
    ax.bar_label(ax.barh(fit.errors.index, fit.errors, color=colours), fmt=_number, padding=4)
    measure = f"Error on held-out pupils ({figures.literal(unit)})"
    return figures.finish(ax, rows=fit.errors.index, xlabel=measure, xmargin=0.22)


def list_stability(recommended: pd.DataFrame, group: Hashable, *, ax: Axes | None = None) -> Axes:
    """Draw the stability of one class's targets and reserves.

    Parameters
    ----------
    recommended : pandas.DataFrame
        From ``recommend``.
    group
        The class to draw.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(2)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> ax = diffusion.plots.list_stability(diffusion.recommend(network), "1")
    """
    checks.require_columns(recommended, ["group", "pupil", "reserve", "stability"], "recommended")
    checks.require_choice("group", group, recommended["group"].unique())
    rows = recommended[recommended["group"] == group].reset_index(drop=True)
    checks.require_size("pupils in one drawing", len(rows), MAX_DRAWN)
    ax = figures.axes(ax, figsize=(7.5, min(1.4 + 0.25 * len(rows), 20)))
    for reserve, part in rows.groupby("reserve"):
        colour = figures.BASELINE if reserve else figures.RECOMMENDED
        ax.barh(
            part.index, part["stability"], color=colour, label="Reserve" if reserve else "Target"
        )
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return figures.finish(
        ax,
        {"loc": "upper left", "bbox_to_anchor": (1, 1)},
        rows["pupil"],
        xlim=(0, 1),
        xlabel="Stability: share of repeats in which the pupil is a target",
        title=f"Class {figures.literal(group)}",
    )


def _layout(strength: np.ndarray) -> np.ndarray:
    """Pupils with strong ties sit close together; those with none go round the edge."""
    graph = nx.from_numpy_array(strength**2)
    alone = list(nx.isolates(graph))
    tied = graph.subgraph(set(graph) - set(alone))
    places = nx.spring_layout(tied, k=1.5 / len(graph) ** 0.5, iterations=150, seed=0)
    places |= nx.circular_layout(alone, scale=1.2)
    return np.array([places[pupil] for pupil in graph])


def _at(results: pd.DataFrame, fraction: float) -> pd.DataFrame:
    checks.require_columns(results, ["strategy", "fraction"], "results")
    checks.require_choice("fraction", fraction, results["fraction"].unique())
    return results[results["fraction"] == fraction]


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def _edges(centres: pd.Index) -> np.ndarray:
    """Cell edges for values that rise by equal ratios."""
    logs = np.log(centres.to_numpy())
    steps = np.gradient(logs) / 2
    return np.exp(np.r_[logs - steps, logs[-1] + steps[-1]])


def _mark_best(fit: Calibration | PublishedCalibration, ax: Axes) -> Axes:
    best = fit.model.threshold, fit.model.rate
    ax.scatter(*best, 220, figures.WARNING, marker="*", edgecolors="white", label="Best")
    ax.set(xscale="log", yscale="log", xlabel="Threshold, T", ylabel="Rate, I")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axis.set(major_formatter=_PLAIN, minor_formatter=NullFormatter())
    return figures.finish(ax, {"loc": "lower left", "frameon": True, "framealpha": 0.9})
