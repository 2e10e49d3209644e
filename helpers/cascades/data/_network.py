"""A network, given as a graph or as a table, with its people as positions."""

from itertools import chain

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data._indexing import places, sorted_by_id
from helpers.cascades.data.checking import MAX_PEOPLE, Ints, require_table
from helpers.errors import InputError

type Network = nx.Graph | pd.DataFrame


def numbered_arcs(network: Network) -> tuple[pd.Index, Ints, Ints]:
    """Return the ids in order, and the two ends of every arc as given, repeats included."""
    if isinstance(network, nx.Graph):
        neighbours = dict(network.adjacency())
        ids = pd.Index(list(neighbours), tupleize_cols=False)
        code = {node: i for i, node in enumerate(neighbours)}
        source = np.repeat(np.arange(len(code)), list(map(len, neighbours.values())))
        reached = chain.from_iterable(neighbours.values())
        target = np.fromiter(map(code.get, reached), np.int64, len(source))
    elif isinstance(network, pd.DataFrame):
        require_table(network, ["source", "target"], "network")
        checks.require_filled(network, ["source", "target"], "network")
        codes, ids = pd.factorize(pd.concat([network["source"], network["target"]]))
        source, target = codes.reshape(2, -1)
    else:
        raise InputError(
            "network must be a networkx graph or a table of source and target, "
            f"not a {type(network).__name__}."
        )
    checks.require_size("people", len(ids), MAX_PEOPLE)
    order = sorted_by_id(ids)
    rank = places(order)
    return ids[order], rank[source], rank[target]
