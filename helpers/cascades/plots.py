"""Figures of messages, steps and influence. Each takes ``ax=`` and returns the Axes."""

from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
import seaborn as sns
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
_MOST_LABELLED = 12  # ticks that fit along an axis
_MOST_CURVED_ARROWS = 200  # each is drawn on its own, which is slow
_BESIDE = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}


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
    return figures.finish(ax, _BESIDE, names, xlabel="Steps per message")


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
    ax = _logarithmic(figures.axes(ax), table.index)
    ax.plot(table["after a message"], "o-", color=figures.PUBLISHED, label="after a message")
    ax.plot(table["on any day"], "--", color=figures.TRUTH, label="on any day")
    return figures.finish(ax, xlabel="Window Δt (days)", ylabel="Share in which steps rose")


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
    days = check_steps(steps)[0]["person"].value_counts()
    ax = sns.histplot(
        days, bins=range(0, days.max() + 11, 10), color=figures.BASELINE, ax=figures.axes(ax)
    )
    if min_days:
        ax.axvline(min_days, color=figures.TRUTH, linestyle="--", label=f"{min_days} days")
    return figures.finish(ax, xlabel="Days with a step count", ylabel="People")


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
    received = check_messages(messages)[0]["receiver"].value_counts()
    ax = sns.histplot(received, bins=30, color=figures.BASELINE, ax=figures.axes(ax))
    return figures.finish(ax, xlabel="Messages received", ylabel="People")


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
    require_table(arcs, ["source", "target"], "arcs")
    graph = nx.from_pandas_edgelist(arcs)
    checks.require_size("people in one drawing", len(graph), 5_000)
    checks.refuse_any(
        [person for person in graph if person not in labels.index], "There is no label for"
    )
    # The energy method has gravity, without which unconnected parts would shrink to dots.
    ax, place = figures.axes(ax), nx.spring_layout(graph, method="energy", seed=0)
    nx.draw(
        graph,
        place,
        ax,
        node_size=24,
        node_color=_colours(labels).loc[list(graph)].tolist(),
        edge_color=(figures.BASELINE + "80"),
        width=0.3,
    )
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
    people = paths[labels.index].sort_values(kind="stable").index
    # Each node's place, and its label and colour if all the people under it have the same.
    nodes: list[tuple[Any, ...]] = [
        (i, 0, *look)
        for i, look in enumerate(zip(labels[people], _colours(labels)[people], strict=True))
    ]
    forks = []
    for a, b in sibling_pairs(paths, people):
        (x1, y1, *look), (x2, y2, *other) = nodes[a], nodes[b]
        top = max(y1, y2) + 1
        nodes.append(((x1 + x2) / 2, top, *(look if look == other else (None, figures.TRUTH))))
        forks.append([(x1, y1), (x1, top), (x2, top), (x2, y2)])
    ax, colours = figures.axes(ax), [node[-1] for node in nodes[len(people) :]]
    ax.add_collection(LineCollection(forks, colors=colours, linewidths=1))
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
    strong = model.influence_.where(model.influence_ > threshold, 0).to_numpy()
    graph = nx.from_numpy_array(strong * (1 - np.eye(len(strong))), create_using=nx.DiGraph)
    ax, place = figures.axes(ax, figsize=(7.5, 4.8)), nx.circular_layout(graph)
    size = pd.Series(600.0, model.influence_.index)
    if steps is not None:
        walked = check_steps(steps)[0].groupby("person")["steps"].mean().groupby(model.labels_)
        size *= (walked.mean() / walked.mean().mean()).reindex(size.index).fillna(1)
    curves = {"connectionstyle": "arc3,rad=0.1", "node_size": (1.5 * size).tolist()}
    nx.draw_networkx_edges(
        graph,
        place,
        ax=ax,
        width=[2.5 * weight**2 for _, _, weight in graph.edges(data="weight")],
        edge_color="#666666",
        **(curves if graph.number_of_edges() <= _MOST_CURVED_ARROWS else {"arrows": False}),
    )
    roles = model.roles_.reindex(size.index).fillna("no role")
    x, y = np.transpose([place[block] for block in graph])
    sns.scatterplot(
        x=x,
        y=y,
        hue=roles,
        style=roles,
        hue_order=(order := [role for role in [*ROLES, "no role"] if role in roles.to_numpy()]),
        style_order=order,
        palette=ROLE_COLOURS | {"no role": "#DDDDDD"},
        markers=ROLE_MARKERS | {"no role": "h"},
        zorder=3,
        ax=ax,
    )
    ax.collections[-1].set(sizes=size)
    nx.draw_networkx_labels(graph, place, ax=ax)
    ax.set_axis_off()
    return figures.finish(ax, _BESIDE | {"markerscale": 1.5})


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
    ax, period = figures.axes(ax), pd.Timedelta(days=days)
    lines = table[column].groupby([date - (date - date.min()) % period, role]).agg(statistic)
    for name, line in lines.unstack().filter(ROLES).items():
        ax.plot(line.dropna(), c=ROLE_COLOURS[name], marker=ROLE_MARKERS[name], ms=4, label=name)
    locator = mdates.AutoDateLocator(minticks=3, maxticks=7)
    ax.xaxis.set(major_locator=locator, major_formatter=mdates.ConciseDateFormatter(locator))
    return figures.finish(ax, ylabel=f"{figures.literal(column)} ({statistic})")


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
    order = np.lexsort((-model.membership_.max(axis=1), model.labels_))
    roles = model.roles_.reindex(model.membership_.columns).fillna("everyone")
    colours = roles.map(ROLE_COLOURS) if roles.is_unique else _colours(roles.index.to_series())
    ax.stackplot(
        np.arange(len(order) + 1),
        model.membership_.to_numpy()[[*order, order[-1]]].T,
        labels=[f"{block}: {role}" for block, role in roles.items()],
        colors=colours.fillna(figures.BASELINE).tolist(),
        step="post",
        linewidth=0,
    )
    return figures.finish(
        ax,
        _BESIDE,
        xlim=(0, len(order)),
        ylim=(0, 1),
        xlabel="People",
        ylabel="Probability of each block",
    )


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
    names = {"constant": "constant background", "by trial": "background by trial"}
    ax = sns.stripplot(
        x=table["probability"].to_numpy(),
        y=table["null"].map(figures.literal).to_numpy(),
        hue=table["background"].map(names).to_numpy(),
        palette=dict(zip(names.values(), [figures.WARNING, figures.RECOMMENDED], strict=True)),
        dodge=True,
        jitter=False,
        alpha=0.7,
        ax=figures.axes(ax, figsize=(7.5, 3.6)),
    )
    ax.axvline(0, color=figures.TRUTH, linewidth=1, label="truth")
    return figures.finish(ax, _BESIDE, xlabel="Estimated influence of one message")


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
    alike = table.groupby("messages")["ari"]
    ax = _logarithmic(figures.axes(ax, figsize=(7.5, 3.6)), alike.mean().index)
    # Side by side, so that studies with the same result do not hide each other.
    shift = (alike.cumcount() + 0.5) / alike.transform("size") - 0.5
    ax.scatter(
        table["messages"] * 1.3**shift, table["ari"], 16, figures.BASELINE, label="one study"
    )
    ax.plot(alike.mean(), "o-", color=figures.RECOMMENDED, label="mean")
    return figures.finish(
        ax,
        {"loc": "upper left"},
        xlabel="Messages",
        ylabel="Agreement with the true roles (ARI)",
        ylim=(-0.05, 1.05),
    )


def _logarithmic(ax: Axes, values: pd.Index) -> Axes:
    """Give the x axis a log scale, with ticks at `values` written in full."""
    ax.set(xscale="log", xticks=values[:: 1 + len(values) // _MOST_LABELLED])
    ax.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_formatter=NullFormatter())
    return ax


def _colours(labels: pd.Series) -> pd.Series:
    codes = pd.factorize(labels, sort=True)[0]
    return pd.Series(np.take(figures.PALETTE, codes, mode="wrap"), labels.index)
