"""The M-step's search for the graph with the best BIC: tabu search, and search over orders.

A graph is a Boolean matrix, ``parents[child, parent]``. Its BIC is the sum of the BICs of its
*families*, each a node with its parents. To *toggle* an arc is to add it, or to remove it if it
is there. Nodes are numbered tier by tier.
"""

from collections import deque
from functools import lru_cache, partial
from graphlib import TopologicalSorter
from typing import NamedTuple, Protocol

import numpy as np

from helpers.bayesnet.data.constraints import Constraints

TABU_LENGTH = 10  # the paper's, and bnlearn's default
# Gains are rounded to this step and equal ones settled by order, so that the last digits of the
# arithmetic, which differ between processors, cannot change a graph.
TIE = 1e-5
# In a larger tier a random order is dear, and stands little chance against the current one.
LARGEST_RESTARTED_TIER = 100
REMEMBERED_GAINS = 2**23  # 64 MB


class Statistics(Protocol):
    """What an E-step hands to a search."""

    def bics(self, family: np.ndarray, wanted: np.ndarray, discount: np.ndarray) -> np.ndarray:
        """By node: the BIC of ``family`` (the parents, then the child) with that node toggled.

        The child's place holds the family's own BIC, and a node that is not ``wanted`` has -inf.
        Each parent pays its share ``discount`` of the penalty.
        """


class Family(NamedTuple):
    """A node's parents, their BIC, and what toggling each node would gain."""

    parents: frozenset[int]
    bic: float
    gains: np.ndarray
    improving: list[int]  # the nodes with a gain, best first


def topological_order(parents: np.ndarray) -> list[int]:
    """The nodes, with parents before their children."""
    sorter = TopologicalSorter(dict(enumerate(row.nonzero()[0].tolist() for row in parents)))
    return list(sorter.static_order())


class Search:
    """Search among the graphs that the constraints allow, on one set of statistics.

    ``afresh`` makes the order search choose a node's parents from none each time. Tables need
    that: one cannot afford a better parent while it still pays for a worse one.
    """

    def __init__(
        self, statistics: Statistics, rules: Constraints, discount: np.ndarray, afresh: bool = False
    ) -> None:
        self.rules, self.afresh = rules, afresh
        self.required = [_members(row) for row in rules.required]
        optional = rules.allowed & ~rules.required
        score = partial(_score, statistics, optional, discount, rules.max_parents)
        self.family = lru_cache(REMEMBERED_GAINS // len(discount))(score)

    def tabu(self, start: np.ndarray) -> np.ndarray:
        """The paper's search: add, remove or reverse the arc that gains most, or loses least.

        It avoids its last ten graphs, and ends when ten moves in a row fail to beat the best.
        """
        parents, best = start.copy(), start
        ancestors = trace_ancestors(parents, np.zeros_like(start), topological_order(start))
        families = [self.family(node, _members(row)) for node, row in enumerate(parents)]
        gains = np.array([family.gains for family in families])
        recent = deque([parents.tobytes()], TABU_LENGTH)
        lead, failures = 0.0, 0
        while failures < TABU_LENGTH and (arcs := _best_move(parents, ancestors, gains, recent)):
            for child, parent in arcs:
                parents[child, parent] ^= True
                old, families[child] = families[child], self.family(child, _members(parents[child]))
                lead, gains[child] = lead + families[child].bic - old.bic, families[child].gains
                below = ancestors[:, child].nonzero()[0]
                from_the_top = below[ancestors[below].sum(axis=1).argsort()]
                trace_ancestors(parents, ancestors, [child, *from_the_top.tolist()])
            recent.append(parents.tobytes())
            failures += 1
            if lead > TIE:
                best, lead, failures = parents.copy(), 0.0, 0
        return best

    def orders(self, start: np.ndarray, n_restarts: int, rng: np.random.Generator) -> np.ndarray:
        """Improve the graph's own order of the nodes and some random ones, and keep the best.

        Tiers do not affect each other's BIC, so each is searched alone.
        """
        graph, tier = start.copy(), self.rules.tier
        starts = [topological_order(start)]
        for _ in range(n_restarts if np.bincount(tier).max() <= LARGEST_RESTARTED_TIER else 0):
            shuffled = rng.permutation(len(tier))
            order = topological_order(self.rules.required[shuffled][:, shuffled])
            starts.append(shuffled[order].tolist())
        for level in np.unique(tier):
            best = sum(self.family(at, _members(start[at])).bic for at in _members(tier == level))
            for order in starts:
                families = self._improve_order([at for at in order if tier[at] == level])
                if (bic := sum(family.bic for family in families.values())) > best + TIE:
                    best = bic
                    for node, family in families.items():
                        graph[node] = np.isin(np.arange(len(tier)), list(family.parents))
        return graph

    def _improve_order(self, order: list[int]) -> dict[int, Family]:
        """Move each node of a tier in turn to its best place in the order, until none moves."""
        rank = [-1] * len(self.required)  # the earlier tiers come before all of these
        for place, node in enumerate(order):
            rank[node] = place
        families = {node: self._choose(node, self.required[node], rank) for node in order}
        turns, unmoved = deque(order), 0
        while unmoved < len(order):
            node, place = turns[0], rank[turns[0]]
            left = self._slide(node, order[:place][::-1], families, rank)
            right = self._slide(node, order[place + 1 :], families, rank)
            gain, families, rank = right if right[0] > left[0] + TIE else left
            order.sort(key=rank.__getitem__)
            unmoved = 0 if gain else unmoved + 1
            turns.rotate(-1)
        return families

    def _slide(
        self, node: int, others: list[int], families: dict[int, Family], rank: list[int]
    ) -> tuple[float, dict[int, Family], list[int]]:
        """Let a node pass the others one by one. Returns the gain and state at its best place.

        When two neighbours in the order swap, only their own two families can change.
        """
        best, gain = (0.0, families, rank), 0.0
        families, rank = families.copy(), rank.copy()
        for other in others:
            early, late = (node, other) if rank[node] < rank[other] else (other, node)
            if early in self.required[late]:
                break
            rank[early], rank[late] = rank[late], rank[early]
            first, second = families[early], families[late]
            if early in second.parents:
                families[late] = self._choose(late, second.parents - {early}, rank)
                gain += families[late].bic - second.bic
            if early in second.parents or late in first.improving:
                families[early] = self._choose(early, first.parents, rank)
                gain += families[early].bic - first.bic
                if gain > best[0] + TIE:
                    best = gain, families.copy(), rank.copy()
        return best

    def _choose(self, child: int, parents: frozenset[int], rank: list[int]) -> Family:
        """Stepwise selection of parents, among the nodes that come earlier in the order."""
        family = self.family(child, self.required[child] if self.afresh else parents)
        while earlier := [node for node in family.improving if rank[node] < rank[child]]:
            previous, family = family, self.family(child, family.parents ^ {earlier[0]})
            if family.bic <= previous.bic:  # rounding, among collinear columns, must not loop
                return previous
        return family


def _members(row: np.ndarray) -> frozenset[int]:
    return frozenset(row.nonzero()[0].tolist())


def _score(
    statistics: Statistics,
    optional: np.ndarray,
    discount: np.ndarray,
    most: int,
    child: int,
    parents: frozenset[int],
) -> Family:
    family, wanted = np.array([*sorted(parents), child]), optional[child]
    if len(parents) >= most:
        wanted = wanted & np.isin(np.arange(len(wanted)), family)
    bics = statistics.bics(family, wanted, discount[child])
    gains = bics - bics[child]
    gains[child] = -np.inf
    improving = np.rint(gains / -TIE).argsort(kind="stable")[: np.count_nonzero(gains > TIE)]
    return Family(parents, float(bics[child]), gains, improving.tolist())


def trace_ancestors(parents: np.ndarray, ancestors: np.ndarray, nodes: list[int]) -> np.ndarray:
    """A node's ancestors are its parents and theirs. ``nodes`` must have parents first."""
    for node in nodes:
        ancestors[node] = parents[node] | ancestors[parents[node]].any(axis=0)
    return ancestors


def _best_move(
    parents: np.ndarray, ancestors: np.ndarray, gains: np.ndarray, recent: deque[bytes]
) -> list[tuple[int, int]]:
    """The arcs to toggle, as (child, parent): one, two for a reversal, or none if stuck."""
    heads, tails = parents.nonzero()
    # A cycle closes if a new arc leads to an ancestor, or a reversed one has a path beside it.
    detour = (parents[heads] & ancestors.T[tails]).any(axis=1)
    toggles = np.where(ancestors.T, -np.inf, gains)
    reversals = np.where(detour, -np.inf, gains[heads, tails] + gains[tails, heads])
    moves = np.rint(np.append(toggles, reversals) / TIE)
    while moves[best := int(moves.argmax())] > -np.inf:
        arcs = [divmod(best, len(gains))]
        if (at := best - toggles.size) >= 0:
            arcs = [(heads[at], tails[at]), (tails[at], heads[at])]
        graph = parents.copy()
        for arc in arcs:
            graph[arc] ^= True
        if graph.tobytes() not in recent:
            return arcs
        moves[best] = -np.inf
    return []
