"""Trees of nested communities, written as each person's path from the root."""

import numpy as np
import pandas as pd
from scipy import sparse

from helpers import checks
from helpers.cascades.data._indexing import as_matrix
from helpers.cascades.data.checking import Ints
from helpers.cascades.data.exposures import Exposures, require_exposures
from helpers.errors import InputError
from helpers.repeat import Seed, whole_seed


def metis_hierarchy(seen: Exposures, random_state: Seed = 0) -> pd.Series:
    """Halve the network with METIS, again and again, down to single people.

    Each cut severs as few ties as it can, whatever their direction and number of exposures. A half
    need not be connected. Needs ``pymetis``, which has no wheel for Windows.

    Parameters
    ----------
    seen : Exposures
    random_state : int, Generator or None

    Returns
    -------
    pandas.Series
        Each person's path from the root, such as ``"LRRL"`` for left, right, right, left.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> seen = cascades.exposures_from_messages(study.messages, study.steps)
    >>> cascades.metis_hierarchy(seen).nunique()
    24
    """
    require_exposures(seen)
    try:
        import pymetis
    except ImportError as error:
        raise InputError(
            "pymetis is not installed, so the hierarchy cannot be built here. Pass a stored one "
            "as hierarchy=read_hierarchy(path), or use InfluenceBlocks, which needs none."
        ) from error
    # METIS wants each tie once in each direction, and a seed that fits a signed 32-bit integer.
    arcs = as_matrix(seen.source, seen.target, (len(seen.people), len(seen.people)))
    options = pymetis.Options(seed=whole_seed(random_state) % 2**31)

    def paths_within(ties: sparse.csr_array) -> np.ndarray:
        n = ties.shape[0]
        right = np.arange(n) >= n // 2
        if ties.nnz and n > 2:
            adjacency = pymetis.CSRAdjacency(ties.indptr, ties.indices)
            side = np.asarray(pymetis.part_graph(2, adjacency, options=options).vertex_part) == 1
            # On a tiny graph METIS can leave one side empty.
            right = side if 0 < side.sum() < n else right
        paths = np.where(right, "R", "L").astype(object)
        for half in (half for half in (~right, right) if half.sum() > 1):
            paths[half] += paths_within(ties[half][:, half])
        return paths

    return seen.by_person(paths_within(arcs + arcs.T))[0].astype(str).rename("path")


def sibling_pairs(hierarchy: pd.Series, people: pd.Index) -> Ints:
    """Return the two children of each inner node, children before their parents.

    Person ``i`` is node ``i``, and row ``j`` is node ``len(people) + j``. Branches without any
    of `people` vanish, and a node with more than two children joins them in pairs.
    """
    if not isinstance(hierarchy, pd.Series) or not hierarchy.index.is_unique:
        raise InputError("hierarchy must be a Series with one path, such as 'LRL', per person.")
    paths = hierarchy.reindex(people)
    checks.refuse_any(people[paths.isna()], "The hierarchy has no path for")
    text = paths.map(str).tolist()
    levels: list[dict[str, list[int]]] = [{} for _ in range(max(map(len, text)) + 1)]
    for person, path in enumerate(text):
        levels[len(path)].setdefault(path, []).append(person)
    pairs: list[tuple[int, int]] = []
    while levels:
        for path, nodes in sorted(levels.pop().items()):
            for first in range(0, 2 * len(nodes) - 2, 2):
                pairs.append((nodes[first], nodes[first + 1]))
                nodes.append(len(people) + len(pairs) - 1)
            if levels:
                levels[-1].setdefault(path[:-1], []).append(nodes[-1])
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)
