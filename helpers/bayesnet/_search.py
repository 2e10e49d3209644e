"""The M-step's search for the graph with the best BIC."""

from functools import lru_cache

import networkx as nx
import numpy as np

from helpers.bayesnet import _search_kernels as kernels
from helpers.bayesnet._constraints import Constraints

TABU_LENGTH = 10
# In a larger tier a random order costs seconds, and stands little chance against the current one.
LARGEST_RESTARTED_TIER = 100


@lru_cache(maxsize=4)
def _keys(n_nodes: int) -> np.ndarray:
    return np.random.default_rng(0).integers(1, 2**64, (n_nodes, n_nodes), dtype=np.uint64)


def topological_order(parents: np.ndarray) -> np.ndarray:
    """Nodes with parents before children: by the longest path into each, and then by number."""
    depth = np.zeros(len(parents), dtype=np.int64)
    children, their_parents = np.nonzero(parents)
    for _ in parents:
        if (depth[children] > depth[their_parents]).all():
            return np.argsort(depth, kind="stable")
        np.maximum.at(depth, children, depth[their_parents] + 1)
    raise nx.NetworkXUnfeasible("The graph has a cycle.")


class Search:
    """Search among the graphs that the constraints allow, on one set of statistics.

    Gaussian networks pass ``correlation``; discrete ones pass ``bits`` and ``row_weight``.
    """

    def __init__(
        self,
        constraints: Constraints,
        discount: np.ndarray,
        max_parents: int | None,
        *,
        n_rows: int,
        first: np.ndarray,
        correlation: np.ndarray | None = None,
        bits: np.ndarray | None = None,
        row_weight: float = 1.0,
    ) -> None:
        tier = self._tier = constraints.tier
        n_nodes = len(tier)
        self._rules = kernels.Rules(
            optional=constraints.allowed & ~constraints.required,
            required=constraints.required,
            tier_start=np.searchsorted(tier, tier, side="left"),
            tier_end=np.searchsorted(tier, tier, side="right"),
        )
        n_slots = 2 ** min(22, int(np.log2(64 * n_nodes**2)))
        correlation = np.empty((0, 0)) if correlation is None else correlation
        words = np.empty((0, 0), dtype=np.uint64) if bits is None else bits
        self._scorer = kernels.Scorer(
            discrete=bits is not None,
            n_rows=float(n_rows),
            cost=float(np.log(n_rows)) / 2,
            max_parents=n_nodes if max_parents is None else int(max_parents),
            first=first.astype(np.int64),
            correlation=np.ascontiguousarray(correlation),
            bits=words,
            present=np.bitwise_or.reduceat(words, first[:-1]) if words.size else words,
            row_weight=float(row_weight),
            discount=np.ascontiguousarray(discount),
            keys=_keys(n_nodes),
            seen_keys=np.zeros(n_slots, dtype=np.uint64),
            seen_scores=np.empty(n_slots),
            listed=np.empty(n_nodes, dtype=np.int64),
            listed_key=np.zeros(1, dtype=np.uint64),
            members=np.empty(n_nodes, dtype=np.int64),
            level=np.empty(first[-1], dtype=np.int64),
            factor=np.empty_like(correlation, order="C"),
            masks=np.empty((n_nodes, words.shape[1]), dtype=np.uint64),
        )

    def family_scores(self, parents: np.ndarray) -> np.ndarray:
        """The BIC of each node given its parents."""
        return kernels.family_scores(self._scorer, parents)

    def tabu(self, start: np.ndarray) -> np.ndarray:
        """The paper's search: add, remove or reverse one arc at a time."""
        return kernels.tabu_search(self._scorer, self._rules, start, TABU_LENGTH)

    def orders(self, start: np.ndarray, n_restarts: int, rng: np.random.Generator) -> np.ndarray:
        """Search over orders from the graph's own and from random ones.

        Tiers do not affect each other's score, so each keeps its best result of all the starts.
        """
        best, best_scores = start.copy(), np.bincount(self._tier, self.family_scores(start))
        affordable = np.bincount(self._tier).max() <= LARGEST_RESTARTED_TIER
        for restart in range(1 + n_restarts * affordable):
            order = self._random_order(rng) if restart else topological_order(start)
            order = order[np.argsort(self._tier[order], kind="stable")]
            found = kernels.order_search(self._scorer, self._rules, order)
            scores = np.bincount(self._tier, self.family_scores(found))
            better = (scores > best_scores + kernels.TIE)[self._tier]
            best[better], best_scores = found[better], np.maximum(scores, best_scores)
        return best

    def _random_order(self, rng: np.random.Generator) -> np.ndarray:
        shuffled = rng.permutation(len(self._tier))
        return shuffled[topological_order(self._rules.required[np.ix_(shuffled, shuffled)])]
