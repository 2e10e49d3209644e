"""A network, given as a graph or as a table, with its people as positions."""

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks
from helpers.cascades.data._indexing import sorted_by_id
from helpers.cascades.data.checking import MAX_PEOPLE, Ints, require_table
from helpers.errors import InputError

type Network = nx.Graph | pd.DataFrame


def numbered_arcs(network: Network) -> tuple[pd.Index, Ints, Ints]:
    """Return the ids in order, and the two ends of every arc as given, repeats included."""
    if isinstance(network, nx.Graph) and len(network):
        ids = pd.Index(list(network), tupleize_cols=False)
        ends = np.array(nx.to_scipy_sparse_array(network, weight=None).nonzero())
    elif isinstance(network, pd.DataFrame):
        require_table(network, ["source", "target"], "network")
        ends, ids = pd.factorize(pd.concat([network["source"], network["target"]]))
    else:
        raise InputError(
            "network must be a networkx graph with people in it, or a table of source and target. "
            f"This {type(network).__name__} is neither."
        )
    checks.require_size("people", len(ids), MAX_PEOPLE)
    order = sorted_by_id(ids)
    return ids[order], *np.argsort(order)[ends.reshape(2, -1)]
