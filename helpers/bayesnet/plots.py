"""Figures for chapter 4. Networks have a column for each wave and a row for each concept."""

from collections.abc import Mapping, Sequence

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from helpers import checks, figures
from helpers.bayesnet._constraints import Tiers
from helpers.bayesnet.averaging import estimated_threshold
from helpers.bayesnet.checking import check_graph
from helpers.bayesnet.data.waves import split_names
from helpers.errors import InputError

_ANSWERED, _MISSING = "#DCE6EE", "#33424F"
_MOST_NAMES = 60


def missing_cells(survey: pd.DataFrame, tiers: Tiers, *, ax: Axes | None = None) -> Axes:
    """Every cell of the survey, dark where missing, with the people sorted by when they left."""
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
    ax.set(xlabel="Variables, by wave", ylabel="People")
    ax.grid(False)
    _legend_below(
        ax, [Patch(color=_ANSWERED, label="Answered"), Patch(color=_MISSING, label="Missing")]
    )
    return ax


def network(
    graph: nx.DiGraph, tiers: Tiers, *, coefficients: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw a network, or a part of one. Negative arcs are orange, and stronger arcs thicker.

    ``coefficients`` prints each arc's coefficient, in the target's units per unit of the source.
    """
    check_graph(graph)
    ax, place = _grid(graph, tiers, ax)
    sizes = {
        (a, b): max((term[2] for term in terms), key=abs)
        for a, b, terms in graph.edges(data="terms", default=[("", 0, 0.2)])
    }
    for colour, negative in ((figures.RECOMMENDED, False), (figures.WARNING, True)):
        arcs = [arc for arc, size in sizes.items() if (size < 0) == negative]
        _draw_arcs(ax, arcs, place, colour, [0.5 + 3 * min(abs(sizes[arc]), 1) for arc in arcs])
    if min(sizes.values(), default=0) < 0:
        _legend_below(
            ax, _line_keys({"Positive": figures.RECOMMENDED, "Negative": figures.WARNING})
        )
    if coefficients:
        _label_arcs(ax, graph, place)
    return ax


def network_comparison(
    graph: nx.DiGraph,
    other: nx.DiGraph,
    tiers: Tiers,
    *,
    labels: Sequence[str] = ("In both", "Only in the first", "Only in the second"),
    colours: Sequence[str] = (figures.BASELINE, figures.RECOMMENDED, figures.WARNING),
    ax: Axes | None = None,
) -> Axes:
    """The union of two networks, as in the paper's Figure 2. Pairs match in either direction."""
    for given in (graph, other):
        check_graph(given)
    ax, place = _grid(nx.compose(graph, other), tiers, ax)
    first, second = graph.to_undirected(as_view=True), other.to_undirected(as_view=True)
    groups = [
        [arc for arc in graph.edges if second.has_edge(*arc)],
        [arc for arc in graph.edges if not second.has_edge(*arc)],
        [arc for arc in other.edges if not first.has_edge(*arc)],
    ]
    keys = {}
    for arcs, label, colour, width in zip(groups, labels, colours, (0.7, 1.6, 1.6), strict=True):
        _draw_arcs(ax, arcs, place, colour, [width] * len(arcs))
        keys[f"{label} ({len(arcs)})"] = colour
    _legend_below(ax, _line_keys(keys))
    return ax


def arc_strengths(
    strengths: pd.DataFrame, truth: nx.DiGraph | None = None, *, ax: Axes | None = None
) -> Axes:
    """A histogram of bootstrap strengths with the threshold; split by a true graph, if given."""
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
    ax.set(xlabel="Share of bootstrap networks that join the pair", ylabel="Pairs of variables")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper left", bbox_to_anchor=(0.55, 1))
    return ax


def fold_scores(
    scores: pd.DataFrame, *, colours: Mapping[str, str] | None = None, ax: Axes | None = None
) -> Axes:
    """Each model's lead over the first in every fold of ``evaluate.cross_validate``."""
    ax = figures.axes(ax, figsize=(7.5, 1.3 + 0.4 * scores.shape[1]))
    leads = scores.sub(scores.iloc[:, 0], axis=0)
    for row, name in enumerate(leads):
        colour = (colours or {}).get(name, figures.RECOMMENDED)
        ax.scatter(leads[name], np.full(len(leads), row), color=colour, alpha=0.5, linewidths=0)
        ax.plot([leads[name].mean()] * 2, [row - 0.3, row + 0.3], color=colour, linewidth=2.5)
    ax.set_yticks(range(leads.shape[1]), map(figures.literal, leads))
    ax.set_ylim(leads.shape[1] - 0.5, -0.5)
    ax.set_xlabel(
        f"Held-out log-likelihood per person, less that of {figures.literal(leads.columns[0])}"
    )
    return ax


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
    _legend_below(ax, _line_keys(keys))
    return ax


def _grid(graph: nx.DiGraph, tiers: Tiers, ax: Axes | None) -> tuple[Axes, dict[str, np.ndarray]]:
    """Draw the nodes, and say where each is."""
    waves, rows, place = split_names(tiers), dict[str, int](), {}
    for column, concepts in enumerate(waves.values()):
        for name, concept in concepts.items():
            rows.setdefault(concept, len(rows))
            if name in graph:
                place[name] = np.array([column, rows[concept]], dtype=float)
    if stray := [name for name in graph if name not in place]:
        raise InputError(f"The graph has {checks.some(stray)}, which is in no tier. Add it to one.")
    points = np.array(list(place.values())).reshape(-1, 2)
    used, points[:, 1] = np.unique(points[:, 1].astype(int), return_inverse=True)
    ax = figures.axes(ax, figsize=(7.5, np.clip(2 + 0.33 * len(used), 4, 14)))
    ax.scatter(
        points[:, 0], points[:, 1], s=55, facecolor="white", edgecolor=figures.TRUTH, zorder=4
    )
    names, step = list(rows), 1 + len(used) // _MOST_NAMES
    ax.set_yticks(range(0, len(used), step), [figures.literal(names[row]) for row in used[::step]])
    ax.set_xticks(range(len(waves)), map(figures.literal, waves))
    ax.set(xlim=(-0.42, len(waves) - 0.58), ylim=(len(used) - 0.4, -0.6), xlabel="Wave")
    ax.grid(False, axis="x")
    ax.spines[:].set_visible(False)
    return ax, dict(zip(place, points, strict=True))


def _curves(arcs: Sequence, place: dict[str, np.ndarray], at: np.ndarray) -> np.ndarray:
    """Points along each arc. Within a wave, arcs bow left going down and right going up."""
    start, end = (np.array([place[arc[side]] for arc in arcs]) for side in (0, 1))
    across, down = (end - start).T
    bow = -np.sign(down) * np.minimum(0.1 + 0.075 * np.abs(down), 0.78) * (across == 0)
    # An arc that skips a wave passes between two rows there, not through a node.
    dodge = np.where(down > 0, 0.9, -0.9) * (np.abs(across) > 1) * (down % 2 == 0)
    bend = (start + end) / 2 + np.column_stack([bow, dodge])
    at = at[:, None]
    return (1 - at) ** 2 * start[:, None] + 2 * at * (1 - at) * bend[:, None] + at**2 * end[:, None]


def _draw_arcs(
    ax: Axes, arcs: Sequence, place: dict[str, np.ndarray], colour: str, widths: Sequence[float]
) -> None:
    if not arcs:
        return
    lines = _curves(arcs, place, np.linspace(0, 1, 101))
    ax.add_collection(
        LineCollection(list(lines[:, ::4]), colors=colour, linewidths=widths, alpha=0.85)
    )
    # Each head sits a little before its target, by a distance that looks alike on all arcs.
    rough_inches = np.linalg.norm((lines - lines[:, -1:]) * [1.5, 0.35], axis=2)
    tip = np.maximum((rough_inches > 0.08).sum(axis=1) - 1, 50)
    heads, behind = lines[range(len(arcs)), tip], lines[range(len(arcs)), tip - 3]
    heading = (heads - behind) / np.linalg.norm(heads - behind, axis=1, keepdims=True)
    ax.quiver(
        *heads.T, *heading.T, color=colour, angles="xy", pivot="tip", units="inches", scale=10,
        width=0.01, headwidth=7, headlength=10, headaxislength=9, linewidth=0, zorder=3,
    )  # fmt: skip


def _label_arcs(ax: Axes, graph: nx.DiGraph, place: dict[str, np.ndarray]) -> None:
    """Put each label at the point of its arc that is farthest from nodes and earlier labels."""
    taken = list(place.values())
    for *arc, terms in graph.edges(data="terms", default=()):
        spots = _curves([arc], place, np.array([0.5, 0.42, 0.58, 0.34, 0.66, 0.26]))[0]
        room = np.abs((spots[:, None] - taken) * [2, 1]).max(axis=2).min(axis=1)
        taken.append(spots[np.argmax(np.minimum(room, 0.6).round(6))])
        lines = [f"{level} {_short(value)}".strip() for level, value, _ in terms]
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.8, "alpha": 0.9}
        x, y = taken[-1]
        ax.text(
            x,
            y,
            figures.literal("\n".join(lines)),
            size=8,
            ha="center",
            va="center",
            bbox=box,
            zorder=5,
        )


def _short(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 9.95 else f"{value:#.2g}"


def _line_keys(colours: Mapping[str, str]) -> list[Line2D]:
    return [
        Line2D([], [], color=colour, label=figures.literal(name))
        for name, colour in colours.items()
    ]


def _legend_below(ax: Axes, handles: Sequence) -> None:
    ax.legend(
        handles=handles, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=3.6, ncols=3
    )
