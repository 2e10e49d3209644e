"""A fitted network as a networkx graph, and as a pgmpy model."""

from collections import Counter
from typing import Any

import networkx as nx
import numpy as np

from helpers import checks
from helpers.bayesnet.data.constraints import Constraints
from helpers.bayesnet.data.layout import Layout
from helpers.bayesnet.networks.discrete import DiscreteNetwork
from helpers.bayesnet.networks.gaussian import GaussianNetwork
from helpers.extras import require_extra

Network = GaussianNetwork | DiscreteNetwork


def bare_graph(parents: np.ndarray, layout: Layout, constraints: Constraints) -> nx.DiGraph:
    """The arcs alone. Each node knows its ``tier`` and whether it is a ``root``."""
    graph, names = nx.DiGraph(), layout.names
    shown = np.lexsort((np.array(names, str), constraints.tier))
    for node in shown:
        graph.add_node(
            names[node], tier=int(constraints.tier[node]), root=bool(constraints.root[node])
        )
    arcs = shown[np.argwhere(parents[shown][:, shown].T)]
    graph.add_edges_from((names[a], names[b]) for a, b in arcs.tolist())
    return graph


def to_networkx(network: Network, constraints: Constraints) -> nx.DiGraph:
    """The graph. A Gaussian arc has ``terms``: (level, coefficient, standardised coefficient)."""
    layout = network.layout
    graph = bare_graph(network.parents, layout, constraints)
    if isinstance(network, DiscreteNetwork):
        return graph
    first, deviation = layout.first, np.sqrt(network.moments.covariance.diagonal())
    for child, parent in np.argwhere(network.parents).tolist():
        terms = []
        for column, level in enumerate(layout.levels_of(parent)[1:] or [None], first[parent]):
            slope = float(network.slopes[first[child], column])
            step = deviation[column] if level is None else 1.0
            label = "" if level is None else str(level)
            terms.append((label, slope, float(slope * step / deviation[first[child]])))
        graph.edges[layout.names[parent], layout.names[child]]["terms"] = terms
    return graph


def to_pgmpy(network: Network) -> Any:
    require_extra("pgmpy", "to_pgmpy()")
    return _discrete(network) if isinstance(network, DiscreteNetwork) else _gaussian(network)


def _discrete(network: DiscreteNetwork) -> Any:
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    layout, model = network.layout, DiscreteBayesianNetwork()
    model.add_nodes_from(layout.names)
    for child, name in enumerate(layout.names):
        causes = np.flatnonzero(network.parents[child])
        model.add_edges_from([(layout.names[node], name) for node in causes])
        table = TabularCPD(
            name,
            int(layout.n_levels[child]),
            network.tables[child].T,
            evidence=[layout.names[node] for node in causes],
            evidence_card=layout.n_levels[causes].tolist(),
            state_names={layout.names[node]: layout.levels_of(node) for node in (child, *causes)},
        )
        model.add_cpds(table)
    return model


def _gaussian(network: GaussianNetwork) -> Any:
    from pgmpy.factors.continuous import LinearGaussianCPD
    from pgmpy.models import LinearGaussianBayesianNetwork

    layout, model = network.layout, LinearGaussianBayesianNetwork()
    names = [
        name if level is None else f"{name}={level}"
        for node, name in enumerate(layout.names)
        for level in layout.levels_of(node)[1:] or [None]
    ]
    checks.refuse_any(
        [name for name, count in Counter(names).items() if count > 1],
        "One name stands for both a column and a level:",
        "Rename the column.",
    )
    model.add_nodes_from(names)
    for column, name in enumerate(names):
        causes = np.flatnonzero(network.parents[layout.owners[column], layout.owners])
        evidence = [names[cause] for cause in causes]
        model.add_edges_from([(cause, name) for cause in evidence])
        beta = [network.intercept[column], *network.slopes[column, causes]]
        model.add_cpds(LinearGaussianCPD(name, beta, np.sqrt(network.variance[column]), evidence))
    return model
