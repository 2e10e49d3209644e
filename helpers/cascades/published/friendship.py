"""Clusters of the friendship graph, and how far other groups agree with them (Figure 10)."""

import networkx as nx
import numpy as np
import pandas as pd

from helpers import checks, ordering
from helpers.cascades.data._indexing import as_matrix, distinct_pairs, sorted_by_id
from helpers.cascades.data.checking import require_table
from helpers.errors import InputError
from helpers.repeat import Seed, whole_seed


def friendship_clusters(friendships: pd.DataFrame, random_state: Seed = 0) -> pd.Series:
    """Cluster a table of ``person`` and ``friend`` by the Louvain method. 0 is the largest.

    Parameters
    ----------
    friendships : pandas.DataFrame
    random_state : int, Generator or None

    Returns
    -------
    pandas.Series
        The cluster of each person.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(1000)
    >>> cascades.friendship_clusters(study.friendships).nunique()
    4
    """
    require_table(friendships, ["person", "friend"], "friendships")
    one, ids = pd.factorize(pd.concat([friendships["person"], friendships["friend"]]))
    ties = np.array(distinct_pairs(one, np.roll(one, len(friendships)), len(ids)))
    # People are numbered by their place in the network, so that their names change nothing.
    order = np.lexsort((ids.astype(str), ordering.refine(np.ones(len(ids), np.uint64), *ties)))
    graph = nx.from_scipy_sparse_array(as_matrix(*np.argsort(order)[ties]))
    found = nx.community.louvain_communities(graph, seed=whole_seed(random_state))
    found.sort(key=lambda members: (-len(members), min(members)))
    cluster = pd.Series({order[i]: number for number, members in enumerate(found) for i in members})
    return (
        cluster[by_id := sorted_by_id(ids)].set_axis(ids[by_id].rename("person")).rename("cluster")
    )


def weighted_jaccard(first: pd.Series, second: pd.Series, weights: pd.Series) -> pd.DataFrame:
    """Compare two groupings: the weight in both groups over the weight in either (Eq. 10).

    All three Series are indexed by person, and only people who are in all three count.

    Parameters
    ----------
    first, second : pandas.Series
        Each person's group.
    weights : pandas.Series
        Such as each person's total steps.

    Returns
    -------
    pandas.DataFrame
        A row for each group of `first`, and a column for each of `second`.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> first, second = pd.Series(["a", "a", "b"]), pd.Series(["x", "y", "y"])
    >>> cascades.weighted_jaccard(first, second, pd.Series([1, 1, 2])).to_numpy()
    array([[0.5       , 0.25      ],
           [0.        , 0.66666667]])
    """
    if not all(series.index.is_unique for series in (first, second, weights)):
        raise InputError("Each person may appear only once in a grouping or in the weights.")
    weights = checks.numbers(weights, "weights", codes=False)
    people = pd.DataFrame({"first": first, "second": second, "weight": weights}).dropna()
    if people.empty:
        raise InputError("The ids do not match: nobody is in both groupings and in the weights.")
    if (people["weight"] < 0).any():
        raise InputError(f"The weight of {people['weight'].idxmin()!r} is negative.")
    both = people.groupby(["first", "second"])["weight"].sum().unstack(fill_value=0.0)
    either = np.add.outer(both.sum(axis=1).to_numpy(), both.sum(axis=0).to_numpy()) - both
    return (both / either).rename_axis(index=first.name, columns=second.name)
