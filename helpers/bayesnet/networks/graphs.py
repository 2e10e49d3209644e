"""Questions about a graph alone: which directions the data can tell, its size, and its routes."""

from collections.abc import Iterable

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data.checking import check_graph
from helpers.errors import InputError


def equivalence_class(parents: np.ndarray, reversible: np.ndarray) -> np.ndarray:
    """The graph with an arc marked both ways if an equally good graph has it the other way.

    ``reversible[child, parent]`` says that the constraints would let that arc turn round. The rest
    are compelled, as are colliders, and then whatever Meek's four rules derive from those.
    """
    apart = ~(parents | parents.T | np.eye(len(parents), dtype=bool))
    collider = (parents.astype(np.float32) @ apart.astype(np.float32)) > 0
    fixed = parents & (collider | ~reversible)
    loose = parents & ~fixed
    changed = True
    while changed:
        changed = False
        for child, parent in np.argwhere(loose):
            if _is_compelled(parent, child, fixed, loose[parent] | loose[:, parent], apart):
                fixed[child, parent], loose[child, parent], changed = True, False, True
    return parents | loose.T


def _is_compelled(a: int, b: int, fixed: np.ndarray, beside: np.ndarray, apart: np.ndarray) -> bool:
    """Meek's rules for a -> b. ``beside`` marks a's neighbours by undirected edges."""
    into_b = fixed[b] & beside
    return bool(
        (fixed[a] & apart[b]).any()
        or (fixed[:, a] & fixed[b]).any()
        or apart[into_b][:, into_b].any()
        or fixed[fixed[b] & ~apart[a]][:, beside & apart[b]].any()
    )


def class_of(graph: nx.DiGraph, like: nx.DiGraph) -> np.ndarray:
    """The equivalence class of ``graph``, with the tiers, roots and node order of ``like``."""
    for given in (graph, like):
        check_graph(given)
    if not nx.is_directed_acyclic_graph(graph):
        raise InputError("A network's graph must have no cycle. Use a model's graph_.")
    checks.refuse_any(
        sorted(set(graph) ^ set(like), key=str),
        "Only one of the graphs has",
        "Give both the same nodes.",
    )
    tier = np.array([tier for _, tier in like.nodes(data="tier", default=0)])
    root = np.array([root for _, root in like.nodes(data="root", default=False)])
    parents = nx.to_numpy_array(graph, list(like), weight=None).T > 0
    return equivalence_class(parents, (tier[:, None] == tier) & ~root)


def network_statistics(graph: nx.DiGraph) -> pd.Series:
    """The size of a network, as the paper's Table 4 compares it.

    An arc is undirected if neither the tiers nor the data can tell its direction. A variable's
    Markov blanket is its parents, its children and their other parents.

    Parameters
    ----------
    graph
        Such as a model's ``graph_``.

    Returns
    -------
    Series
        The numbers of nodes and of arcs, directed and not, and three means over the nodes.

    Examples
    --------
    >>> import networkx as nx
    >>> from helpers import bayesnet
    >>> graph = nx.DiGraph([("a", "c"), ("b", "c")])
    >>> bayesnet.network_statistics(graph)["mean Markov blanket"].item()
    2.0
    """
    marks = class_of(graph, graph)
    n_nodes, n_arcs = len(graph), graph.number_of_edges()
    undirected = int((marks & marks.T).sum() // 2)
    return pd.Series(
        {
            "nodes": n_nodes,
            "arcs": n_arcs,
            "directed arcs": n_arcs - undirected,
            "undirected arcs": undirected,
            "mean Markov blanket": 2 * nx.moral_graph(graph).number_of_edges() / n_nodes,
            "mean neighbourhood": 2 * n_arcs / n_nodes,
            "mean branching factor": n_arcs / n_nodes,
        }
    )


def routes(
    graph: nx.DiGraph, source: str, targets: str | Iterable[str], max_length: int | None = None
) -> nx.DiGraph:
    """The part of a graph on directed paths from ``source`` to ``targets``, with its attributes.

    Parameters
    ----------
    graph
        Such as :func:`stable_network` returns.
    source, targets
        A variable, and one or several others.
    max_length
        Keep only the arcs of paths with at most this many arcs.

    Returns
    -------
    networkx.DiGraph
        Without arcs if there is no path.

    Examples
    --------
    >>> import networkx as nx
    >>> from helpers import bayesnet
    >>> graph = nx.DiGraph([("arm", "habit"), ("habit", "minutes"), ("age", "minutes")])
    >>> list(bayesnet.routes(graph, "arm", "minutes").edges)
    [('arm', 'habit'), ('habit', 'minutes')]
    """
    check_graph(graph)
    targets = [targets] if isinstance(targets, str | int) else list(targets)
    if not targets:
        raise InputError("targets is empty. Name at least one variable.")
    for name in (source, *targets):
        checks.require_choice("Each end of a route", name, graph.nodes)
    limit = len(graph) if max_length is None else max_length
    checks.require_whole("max_length", limit, 1)
    before = nx.single_source_shortest_path_length(graph, source)
    after = nx.multi_source_dijkstra_path_length(graph.reverse(False), targets, weight=lambda *_: 1)
    arcs = [
        (a, b, data)
        for a, b, data in graph.edges(data=True)
        if before.get(a, np.inf) + 1 + after.get(b, np.inf) <= limit
    ]
    kept = {source, *targets, *(node for arc in arcs for node in arc[:2])}
    part = nx.DiGraph()
    part.add_nodes_from((node, data) for node, data in graph.nodes(data=True) if node in kept)
    part.add_edges_from(arcs)
    return part
