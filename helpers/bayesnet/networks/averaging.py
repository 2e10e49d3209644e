"""One network from many: arc strengths, their threshold, and the averaged graph."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.networks.graphs import equivalence_class
from helpers.bayesnet.networks.model import Problem
from helpers.errors import InputError
from helpers.reports import attach_report


def arc_strengths(graphs: Sequence[np.ndarray], problem: Problem) -> pd.DataFrame:
    """How often each pair is joined, and how often in its commoner direction.

    An arc whose direction its graph's equivalence class leaves open counts half each way.
    """
    constraints, names = problem.constraints, np.array(problem.layout.names, dtype=object)
    reversible = constraints.allowed.T & ~constraints.required
    votes, as_learnt = np.zeros(reversible.shape), np.zeros(reversible.shape)
    for parents in graphs:
        marks = equivalence_class(parents, reversible)
        votes += marks / (1 + marks.T)
        as_learnt += parents
    # Where the votes tie, follow the graphs as they were learnt, which have no spurious collider.
    lead = 4 * len(graphs) * (votes - votes.T) + (as_learnt - as_learnt.T)
    source, target = np.nonzero(((votes > 0) & ((lead > 0) | np.tril(lead == 0))).T)
    joined = (votes + votes.T)[target, source]
    table = pd.DataFrame(
        {
            "source": names[source],
            "target": names[target],
            "strength": joined / len(graphs),
            "direction": votes[target, source] / joined,
        }
    )
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def estimated_threshold(strengths: pd.DataFrame) -> float:
    """Scutari and Nagarajan's threshold, which an arc's strength must exceed.

    Ideally every strength is 0 or 1, and their distribution function is flat at some height t.
    The t nearest in L1 distance to the observed function is its median over [0, 1], which for a
    rising function is its value at one half. So the threshold, the quantile at t, is the largest
    strength that is at most one half.

    Parameters
    ----------
    strengths
        As :func:`bootstrap_arcs` returns them.

    Returns
    -------
    float
        The threshold.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import bayesnet
    >>> bayesnet.estimated_threshold(pd.DataFrame({"strength": [1.0, 0.9, 0.45, 0.1]}))
    0.45
    """
    checks.require_columns(strengths, ["strength"], "strengths")
    values = checks.numbers(strengths["strength"], "strengths", missing_ok=False).to_numpy()
    return float(values[values <= 0.5].max(initial=0))


def averaged_network(
    strengths: pd.DataFrame, like: nx.DiGraph | None = None, threshold: float | None = None
) -> nx.DiGraph:
    """The fully directed graph of the arcs whose strength exceeds a threshold.

    Arcs enter from the strongest, each in its commoner direction. One that would close a cycle is
    turned round if it was ever seen that way, and otherwise left out; the report counts both.

    Parameters
    ----------
    strengths
        As :func:`bootstrap_arcs` returns them.
    like
        A model's ``graph_``, whose nodes, tiers and roots the result takes.
    threshold
        By default :func:`estimated_threshold`.

    Returns
    -------
    networkx.DiGraph
        Each arc has its ``strength`` and ``direction``.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(300)
    >>> model = bayesnet.StructuralEM(study.tiers).fit(study.survey)
    >>> strengths = bayesnet.bootstrap_arcs(model, study.survey, 3)
    >>> bayesnet.averaged_network(strengths, model.graph_).has_edge("habit_T2", "habit_T3")
    True
    """
    checks.require_columns(strengths, ["source", "target", "strength", "direction"], "strengths")
    threshold = estimated_threshold(strengths) if threshold is None else threshold
    checks.require_between("threshold", threshold, 0, 1)
    ends = strengths[["source", "target"]].to_numpy().ravel()
    if like is not None and (unknown := [name for name in ends if name not in like]):
        raise InputError(f"strengths names {checks.some(unknown[:1])}, which the graph lacks.")
    graph = nx.DiGraph()
    graph.add_nodes_from(ends if like is None else like.nodes(data=True))
    kept = strengths[strengths["strength"] > threshold]
    kept = kept.sort_values(["strength", "direction"], ascending=False, kind="stable")
    n_turned = 0
    for arc in kept.itertuples():
        if not nx.has_path(graph, arc.target, arc.source):
            graph.add_edge(arc.source, arc.target, strength=arc.strength, direction=arc.direction)
        elif arc.direction < 1:
            graph.add_edge(
                arc.target, arc.source, strength=arc.strength, direction=1 - arc.direction
            )
            n_turned += 1
    lines = [f"{len(kept)} arcs are stronger than the threshold of {threshold:.3g}."]
    if n_turned + (n_left_out := len(kept) - graph.number_of_edges()):
        lines.append(f"To avoid cycles, {n_turned} were turned round and {n_left_out} left out.")
    return attach_report(graph, lines)
