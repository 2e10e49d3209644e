"""Figures of messages, steps and influence. Each takes ``ax=`` and returns the Axes."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from matplotlib import dates as mdates
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import NullFormatter, StrMethodFormatter

from helpers import checks, figures
from helpers.cascades.data.checking import as_times, check_messages, check_steps, require_table
from helpers.cascades.published.communities import CPP, CSI
from helpers.cascades.published.hierarchy import sibling_pairs
from helpers.cascades.recommended.influence_blocks import InfluenceBlocks
from helpers.cascades.roles import ROLES
from helpers.errors import InputError

ROLE_COLOURS = dict(zip(ROLES, [figures.PALETTE[3], figures.ACCENT, figures.BASELINE], strict=True))
ROLE_MARKERS = dict(zip(ROLES, "os^", strict=True))
_MOST_LABELLED = 12
_MOST_CURVED_ARROWS = 200


def comparisons(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the comparisons side by side, over a band for the interval that spans them.

    Parameters
    ----------
    table : pandas.DataFrame
        The result of `helpers.cascades.effect_by_comparison`.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> messages, steps = cascades.synthetic.make_programme(confounders=["coach"])
    >>> ax = cascades.plots.comparisons(cascades.effect_by_comparison(messages, steps))
    """
    checks.require_columns(table, ["estimate", "standard_error", "lower", "upper"], "table")
    alike = table.groupby(level=list(range(table.index.nlevels - 1)), sort=False)
    spanned = alike.agg({"lower": "min", "upper": "max"})
    ax = figures.axes(ax, figsize=(7.5, 1.5 + 0.8 * len(spanned)))
    ax.use_sticky_edges = False
    ax.barh(
        range(len(spanned)),
        spanned["upper"] - spanned["lower"],
        left=spanned["lower"],
        color=figures.BASELINE,
        alpha=0.25,
        label="reported interval",
    )
    each = table.groupby(level=-1, sort=False)
    for i, (name, rows) in enumerate(each):
        y = spanned.index.get_indexer(rows.index.droplevel(-1)) + (i - (len(each) - 1) / 2) / 4
        half = rows["upper"] - rows["estimate"]
        ax.errorbar(rows["estimate"], y, xerr=half, fmt="os^"[i], c=figures.PALETTE[i], label=name)
    ax.axvline(0, color=figures.TRUTH, linewidth=1)
    names = [
        ", ".join(f"lag {value}" if key == "lag" else str(value) for key, value in row.items())
        for row in spanned.index.to_frame().to_dict("records")
    ]
    ax.set_yticks(range(len(names)), map(figures.literal, names))
    ax.set(xlabel="Steps per message", ylim=(len(names) - 0.5, -0.5))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def effectiveness(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `helpers.cascades.effectiveness` (Figure 1).

    Parameters
    ----------
    table : pandas.DataFrame
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> shares = cascades.effectiveness(study.messages, study.steps, [1, 7, 30])
    >>> ax = cascades.plots.effectiveness(shares)
    """
    ax = figures.axes(ax)
    ax.plot(table["after a message"], "o-", color=figures.PUBLISHED, label="after a message")
    ax.plot(table["on any day"], "--", color=figures.TRUTH, label="on any day")
    ax.set(xscale="log", xlabel="Window Δt (days)", ylabel="Share in which steps rose")
    _plain_ticks(ax, table.index.tolist())
    ax.legend()
    return ax


def recorded_days(steps: pd.DataFrame, *, min_days: int = 80, ax: Axes | None = None) -> Axes:
    """Draw how many days each person recorded, and the filter's bar (Figure 4).

    Parameters
    ----------
    steps : pandas.DataFrame
    min_days : int
        Where to draw the bar, or 0 for none.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> ax = cascades.plots.recorded_days(study.steps)
    """
    ax = figures.axes(ax)
    days = check_steps(steps)[0]["person"].value_counts()
    ax.hist(days, np.arange(0, days.max() + 11, 10).tolist(), color=figures.BASELINE)
    if min_days:
        ax.axvline(min_days, color=figures.TRUTH, linestyle="--", label=f"{min_days} days")
        ax.legend()
    ax.set(xlabel="Days with a step count", ylabel="People")
    return ax


def inboxes(messages: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw how many messages each person received (Figure 5).

    Parameters
    ----------
    messages : pandas.DataFrame
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> ax = cascades.plots.inboxes(study.messages)
    """
    ax = figures.axes(ax)
    ax.hist(check_messages(messages)[0]["receiver"].value_counts(), 30, color=figures.BASELINE)
    ax.set(xlabel="Messages received", ylabel="People")
    return ax


def network(arcs: pd.DataFrame, labels: pd.Series, *, ax: Axes | None = None) -> Axes:
    """Draw a table of ``source`` and ``target``, with people coloured by label (Figure 2).

    Parameters
    ----------
    arcs : pandas.DataFrame
    labels : pandas.Series
        Each person's group.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> ax = cascades.plots.network(seen.arcs, study.clusters)
    """
    ax = figures.axes(ax)
    require_table(arcs, ["source", "target"], "arcs")
    graph = nx.from_pandas_edgelist(arcs)
    checks.require_size("people in one drawing", len(graph), 5_000)
    if unlabelled := [person for person in graph if person not in labels.index]:
        raise InputError(f"There is no label for {checks.some(unlabelled)}.")
    # The energy method has gravity, without which unconnected parts would shrink to dots.
    place = nx.spring_layout(graph, method="energy", seed=0)
    nx.draw_networkx_edges(graph, place, ax=ax, edge_color=figures.BASELINE, width=0.3, alpha=0.5)
    colours = _colours(labels).loc[list(graph)].tolist()
    nx.draw_networkx_nodes(graph, place, ax=ax, node_size=24, node_color=colours)
    ax.set_axis_off()
    return ax


def hierarchy(paths: pd.Series, labels: pd.Series, *, ax: Axes | None = None) -> Axes:
    """Draw a hierarchy, with the branches below its cut coloured by label (Figure 2).

    Parameters
    ----------
    paths : pandas.Series
        Each person's path from the root.
    labels : pandas.Series
        Each person's community.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> ax = cascades.plots.hierarchy(study.clusters.astype(str), study.clusters)
    """
    ax = figures.axes(ax)
    people = paths[labels.index].sort_values(kind="stable").index
    x, y = list(map(float, range(len(people)))), [0] * len(people)
    label, colour = labels[people].tolist(), _colours(labels)[people].tolist()
    forks = []
    for a, b in sibling_pairs(paths, people):
        x.append((x[a] + x[b]) / 2)
        y.append(max(y[a], y[b]) + 1)
        label.append(label[a] if label[a] == label[b] else None)
        colour.append(figures.TRUTH if label[-1] is None else colour[a])
        forks.append([(x[a], y[a]), (x[a], y[-1]), (x[b], y[-1]), (x[b], y[b])])
    ax.add_collection(LineCollection(forks, colors=colour[len(people) :], linewidths=1))
    ax.autoscale()
    ax.set_axis_off()
    return ax


def communities(
    model: CPP | CSI | InfluenceBlocks,
    steps: pd.DataFrame | None = None,
    *,
    threshold: float = 0.25,
    ax: Axes | None = None,
) -> Axes:
    """Draw the arcs above `threshold` between groups (Figures 3 and 6).

    Width shows influence, shape shows role, and area shows mean daily steps if they are given.

    Parameters
    ----------
    model : CPP, CSI or InfluenceBlocks
        A fitted model.
    steps : pandas.DataFrame, optional
    threshold : float
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> model = cascades.InfluenceBlocks().fit(seen)
    >>> ax = cascades.plots.communities(model, study.steps)
    """
    ax = figures.axes(ax, figsize=(7.5, 4.8))
    strong = model.influence_.where(model.influence_ > threshold, 0).to_numpy()
    graph = nx.from_numpy_array(strong * (1 - np.eye(len(strong))), create_using=nx.DiGraph)
    place = nx.circular_layout(graph)
    size = pd.Series(600.0, model.influence_.index)
    if steps is not None:
        walked = check_steps(steps)[0].groupby("person")["steps"].mean().groupby(model.labels_)
        size *= (walked.mean() / walked.mean().mean()).reindex(size.index).fillna(1)
    curved = graph.number_of_edges() <= _MOST_CURVED_ARROWS
    style = (
        {"connectionstyle": "arc3,rad=0.1", "node_size": (1.5 * size).tolist()} if curved else {}
    )
    width = [2.5 * weight**2 for _, _, weight in graph.edges(data="weight")]
    nx.draw_networkx_edges(
        graph, place, ax=ax, width=width, edge_color="#666666", arrows=curved, **style
    )
    points = np.array([place[block] for block in graph])
    roles = model.roles_.reindex(size.index).fillna("no role")
    for role in [role for role in [*ROLES, "no role"] if (roles == role).any()]:
        look: dict[str, Any] = {
            "color": ROLE_COLOURS.get(role, "#DDDDDD"),
            "marker": ROLE_MARKERS.get(role, "h"),
        }
        x, y = points[roles == role].T
        ax.scatter(x, y, s=size[roles == role], zorder=3, **look)
        ax.scatter([], [], s=80, label=role, **look)
    nx.draw_networkx_labels(graph, place, ax=ax)
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set_axis_off()
    return ax


def by_role(
    table: pd.DataFrame,
    column: str,
    roles: pd.Series,
    *,
    statistic: str = "mean",
    days: int = 7,
    ax: Axes | None = None,
) -> Axes:
    """Draw a column's "mean" or "std" over time, for each role (Figures 7 to 9).

    Parameters
    ----------
    table : pandas.DataFrame
        With ``person``, ``date`` and `column`.
    column : str
    roles : pandas.Series
        By person.
    statistic : {"mean", "std"}
    days : int
        How many are pooled in one point.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> ax = cascades.plots.by_role(study.steps, "steps", study.roles)
    """
    checks.require_columns(table, ["person", "date", column], "table")
    checks.require_choice("statistic", statistic, ["mean", "std"])
    role, date = table["person"].map(roles), as_times(table["date"], "table")
    if not role.isin(ROLES).any():
        raise InputError(f"Nobody in the table has one of the roles {checks.some(ROLES)}.")
    ax = figures.axes(ax)
    period = pd.Timedelta(days=days)
    start = date.min() + (date - date.min()) // period * period
    lines = table[column].groupby([start, role]).agg(statistic).unstack()
    for name in [name for name in ROLES if name in lines]:
        ax.plot(
            lines[name].dropna(), c=ROLE_COLOURS[name], marker=ROLE_MARKERS[name], ms=4, label=name
        )
    locator = mdates.AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set(major_locator=locator, major_formatter=mdates.ConciseDateFormatter(locator))
    ax.set_ylabel(f"{figures.literal(column)} ({statistic})")
    ax.legend()
    return ax


def influence(model: InfluenceBlocks, *, level: float = 0.95, ax: Axes | None = None) -> Axes:
    """Draw the influence between blocks, each with its interval.

    Parameters
    ----------
    model : InfluenceBlocks
    level : float
        Of the intervals.
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> model = cascades.InfluenceBlocks().fit(seen)
    >>> ax = cascades.plots.influence(model)
    """
    lower, upper = (end.map("{:.2f}".format) for end in model.influence_interval(level))
    text = model.influence_.map("{:.2f}".format) + "\n(" + lower + " to " + upper + ")"
    names = {block: f"{block}: {role}" for block, role in model.roles_.items()} or {0: "everyone"}
    table = model.influence_.rename(index=names, columns=names)
    return figures.heatmap(table, limits=(0, 1), label="Influence", text=text, ax=ax)


def membership(model: InfluenceBlocks, *, ax: Axes | None = None) -> Axes:
    """Draw each person's probability of each block, the surest first within a block.

    Parameters
    ----------
    model : InfluenceBlocks
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> model = cascades.InfluenceBlocks().fit(seen)
    >>> ax = cascades.plots.membership(model)
    """
    ax = figures.axes(ax, figsize=(7.5, 3))
    chances = model.membership_.to_numpy()
    chances = chances[np.lexsort((-chances.max(axis=1), model.labels_))]
    roles = model.roles_.reindex(model.membership_.columns).fillna("everyone")
    colours = roles.map(ROLE_COLOURS) if roles.is_unique else _colours(roles.index.to_series())
    ax.stackplot(
        np.arange(len(chances) + 1),
        np.vstack([chances, chances[-1]]).T,
        labels=[f"{block}: {role}" for block, role in roles.items()],
        colors=colours.fillna(figures.BASELINE).tolist(),
        step="post",
        linewidth=0,
    )
    ax.set(xlim=(0, len(chances)), ylim=(0, 1), xlabel="People", ylabel="Probability of each block")
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def false_alarms(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `helpers.cascades.evaluate.false_alarms`, one dot for each study.

    Parameters
    ----------
    table : pandas.DataFrame
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> studies = cascades.evaluate.false_alarms({"sympathy": ["low days"]}, n_studies=2)
    >>> ax = cascades.plots.false_alarms(studies)
    """
    ax = figures.axes(ax, figsize=(7.5, 3.6))
    row, nulls = pd.factorize(table["null"])
    ax.axvline(0, color=figures.TRUTH, linewidth=1, label="truth")
    for kind, colour, shift in [
        ("constant", figures.WARNING, -0.13),
        ("by trial", figures.RECOMMENDED, 0.13),
    ]:
        mine = (table["background"] == kind).to_numpy()
        label = f"background {kind}" if kind == "by trial" else "constant background"
        ax.scatter(
            table["probability"][mine], row[mine] + shift, 24, colour, alpha=0.7, label=label
        )
    ax.set_yticks(range(len(nulls)), map(figures.literal, nulls))
    ax.set(xlabel="Estimated influence of one message", ylim=(len(nulls) - 0.5, -0.5))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    return ax


def recovery(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `helpers.cascades.evaluate.recovery`, one dot for each study.

    Parameters
    ----------
    table : pandas.DataFrame
    ax : matplotlib.axes.Axes, optional

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> from helpers import cascades
    >>> ax = cascades.plots.recovery(cascades.evaluate.recovery([1000, 3000], n_studies=1))
    """
    ax = figures.axes(ax, figsize=(7.5, 3.6))
    means = table.groupby("messages")["ari"].mean()
    # Side by side, so that studies with the same result do not hide each other.
    alike = table.groupby("messages")["ari"]
    shift = (alike.cumcount() + 0.5) / alike.transform("size") - 0.5
    x = table["messages"] * 1.3**shift
    ax.scatter(x, table["ari"], 16, figures.BASELINE, label="one study")
    ax.plot(means, "o-", color=figures.RECOMMENDED, label="mean")
    ax.set(xscale="log", xlabel="Messages", ylabel="Agreement with the true roles (ARI)")
    ax.set_ylim(-0.05, 1.05)
    _plain_ticks(ax, means.index.tolist())
    ax.legend(loc="upper left")
    return ax


def _plain_ticks(ax: Axes, values: list[int]) -> None:
    ax.set_xticks(values[:: 1 + len(values) // _MOST_LABELLED])
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())


def _colours(labels: pd.Series) -> pd.Series:
    codes = pd.factorize(labels, sort=True)[0]
    return pd.Series(np.take(figures.PALETTE, codes, mode="wrap"), labels.index)
