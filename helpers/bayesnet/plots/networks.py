"""Networks, with a column for each wave and a row for each concept."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from helpers import checks, figures
from helpers.bayesnet.data.checking import check_graph
from helpers.bayesnet.data.constraints import Tiers
from helpers.bayesnet.data.waves import split_names
from helpers.bayesnet.plots.legends import key_below

_MOST_NAMES = 60


def network(
    graph: nx.DiGraph, tiers: Tiers, *, coefficients: bool = False, ax: Axes | None = None
) -> Axes:
    """Draw a network, or a part of one. Negative arcs are orange, and stronger arcs thicker.

    Parameters
    ----------
    graph
        Such as a model's ``graph_``.
    tiers
        Lists of columns, earliest first.
    coefficients
        Print each arc's coefficient, in the target's units per unit of the source.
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
    >>> model = bayesnet.StructuralEM(study.tiers).fit(study.survey)
    >>> ax = bayesnet.plots.network(model.graph_, study.tiers)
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
    if coefficients:
        _label_arcs(ax, graph, place)
    signs = key_below({"Positive": figures.RECOMMENDED, "Negative": figures.WARNING})
    return figures.finish(ax, signs if min(sizes.values(), default=0) < 0 else None)


def network_comparison(
    graph: nx.DiGraph,
    other: nx.DiGraph,
    tiers: Tiers,
    *,
    labels: Sequence[str] = ("In both", "Only in the first", "Only in the second"),
    colours: Sequence[str] = (figures.BASELINE, figures.RECOMMENDED, figures.WARNING),
    ax: Axes | None = None,
) -> Axes:
    """The union of two networks, as in the paper's Figure 2. Pairs match in either direction.

    Parameters
    ----------
    graph, other
        The two networks.
    tiers
        Lists of columns, earliest first.
    labels, colours
        For the arcs in both, only in the first, and only in the second.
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
    >>> model = bayesnet.StructuralEM(study.tiers).fit(study.survey)
    >>> ax = bayesnet.plots.network_comparison(model.graph_, study.graph, study.tiers)
    """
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
    return figures.finish(ax, key_below(keys))


def _grid(graph: nx.DiGraph, tiers: Tiers, ax: Axes | None) -> tuple[Axes, dict[str, np.ndarray]]:
    """Draw the nodes, and say where each is."""
    waves, rows, place = split_names(tiers), dict[str, int](), {}
    for column, concepts in enumerate(waves.values()):
        for name, concept in concepts.items():
            rows.setdefault(concept, len(rows))
            if name in graph:
                place[name] = np.array([column, rows[concept]], dtype=float)
    checks.refuse_any(
        [name for name in graph if name not in place],
        "The graph has a node that is in no tier:",
        "Add it to one.",
    )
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
