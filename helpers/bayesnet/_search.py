"""The M-step's search for the graph with the best BIC."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Protocol

import networkx as nx
import numpy as np

from helpers.bayesnet import _search_kernels as kernels
from helpers.bayesnet._compiling import callback
from helpers.bayesnet._counting_kernels import Draws
from helpers.bayesnet.data.constraints import Constraints

TABU_LENGTH = 10
# In a larger tier a random order is dear, and stands little chance against the current one.
LARGEST_RESTARTED_TIER = 100
REMEMBERED_SCORES = 2**22  # 32 MB
_COMPILED: dict[Callable[..., None], Any] = {}


class Statistics(Protocol):
    """What an E-step hands to a search."""

    def for_search(self) -> tuple[Callable[..., None], tuple]:
        """A ``score_toggles`` kernel, and its first argument."""


@lru_cache(maxsize=4)
def _keys(n_nodes: int) -> np.ndarray:
    return np.random.default_rng(0).integers(1, 2**63, (n_nodes, n_nodes))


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
    """Search among the graphs that the constraints allow, on one set of statistics."""

    def __init__(
        self,
        constraints: Constraints,
        discount: np.ndarray,
        max_parents: int | None,
        statistics: Statistics,
    ) -> None:
        self._tier, self._required = constraints.tier, constraints.required
        n_nodes = len(self._tier)
        n_families = int(np.clip(REMEMBERED_SCORES // n_nodes, 2 * n_nodes, 256 * n_nodes))
        kernel, numbers = statistics.for_search()
        if kernel not in _COMPILED:
            family, row = np.empty(0, dtype=np.int64), np.empty(0)
            _COMPILED[kernel] = callback(kernel, numbers, family, row, row)
        self._score = _COMPILED[kernel]
        self._scorer = kernels.Scorer(
            statistics=numbers,
            max_parents=n_nodes if max_parents is None else int(max_parents),
            # A table could not afford a better parent while it still paid for a worse one.
            afresh=isinstance(numbers, Draws),
            discount=np.ascontiguousarray(discount),
            optional=np.ascontiguousarray(constraints.allowed & ~constraints.required),
            tier_end=np.searchsorted(self._tier, self._tier, side="right"),
            keys=_keys(n_nodes),
            # Never full, so that a look-up ends.
            seen=np.zeros((2 ** (3 * n_families // 2).bit_length(), 2), dtype=np.int64),
            n_seen=np.zeros(1, dtype=np.int64),
            scores=np.empty((n_families, n_nodes)),
            members=np.empty(n_nodes, dtype=np.int64),
        )

    def family_scores(self, parents: np.ndarray) -> np.ndarray:
        """The BIC of each node given its parents, less a constant that no graph changes."""
        graph = self._graph(parents)
        kernels.score_families(self._score, self._scorer, graph)
        return graph.bic

    def tabu(self, start: np.ndarray) -> np.ndarray:
        """The paper's search: add, remove or reverse one arc at a time."""
        best = self._graph(start)
        memory = kernels.Tabu(
            recent=np.zeros(TABU_LENGTH, dtype=np.int64),
            gains=np.full(start.shape, -np.inf),
            hope=np.full(len(start), np.inf),
            above=start.copy(),
            stale=np.ones(len(start), dtype=bool),
        )
        kernels.tabu_search(self._score, self._scorer, best, self._graph(start), memory)
        return best.parents

    def orders(self, start: np.ndarray, n_restarts: int, rng: np.random.Generator) -> np.ndarray:
        """Search over orders from the graph's own and from random ones.

        Tiers do not affect each other's score, so each keeps its best result of all the starts.
        """
        best, best_scores = start.copy(), np.bincount(self._tier, self.family_scores(start))
        affordable = np.bincount(self._tier).max() <= LARGEST_RESTARTED_TIER
        for restart in range(1 + n_restarts * affordable):
            order = self._random_order(rng) if restart else topological_order(start)
            order = order[np.argsort(self._tier[order], kind="stable")]
            found, trial = self._graph(self._required), self._graph(self._required)
            found.rank[order] = np.arange(len(order))
            kernels.order_search(self._score, self._scorer, found, trial, order)
            scores = np.bincount(self._tier, found.bic)
            better = (scores > best_scores + kernels.TIE)[self._tier]
            best[better], best_scores = found.parents[better], np.maximum(scores, best_scores)
        return best

    def _graph(self, parents: np.ndarray) -> kernels.Graph:
        keys = self._scorer.keys
        names = np.bitwise_xor.reduce(keys * parents, axis=1) ^ keys.diagonal()
        return kernels.Graph(parents.copy(), names, np.zeros(len(names)), np.arange(len(names)))

    def _random_order(self, rng: np.random.Generator) -> np.ndarray:
        shuffled = rng.permutation(len(self._tier))
        return shuffled[topological_order(self._required[np.ix_(shuffled, shuffled)])]
