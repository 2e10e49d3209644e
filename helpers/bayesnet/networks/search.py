"""The M-step's search for the graph with the best BIC: tabu search, and search over orders.

A graph is a Boolean matrix, ``parents[child, parent]``. Its BIC is the sum of the BICs of its
*families*, each a node with its parents. To *toggle* an arc is to add it, or to remove it if it
is there. Nodes are numbered tier by tier.
"""

from collections import deque
from functools import lru_cache, partial
from graphlib import TopologicalSorter
from itertools import cycle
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

type Arc = tuple[int, int]  # child, parent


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


def count_paths(parents: np.ndarray) -> np.ndarray:
    """To x from: the number of directed paths. Each node has one to itself."""
    paths = np.eye(len(parents), dtype=int)
    for node in topological_order(parents):
        paths[node] += paths[parents[node]].sum(axis=0)
    return paths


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
        parents, best, paths = start.copy(), start, count_paths(start)
        gains = np.array([self.family(at, _members(row)).gains for at, row in enumerate(parents)])
        recent = deque([frozenset[Arc]()], TABU_LENGTH)  # graphs, by how they differ from the start
        lead, failures = 0.0, 0
        while failures < TABU_LENGTH and (arcs := _best_move(parents, paths, gains, recent)):
            for child, parent in arcs:
                lead += gains[child, parent]
                parents[child, parent] ^= True
                gains[child] = self.family(child, _members(parents[child])).gains
                # The arc joins, or joined, each path into the parent to each out of the child.
                paths += (1 if parents[child, parent] else -1) * paths[:, [child]] * paths[parent]
            recent.append(recent[-1] ^ set(arcs))
            failures += 1
            if lead > TIE:
                best, lead, failures = parents.copy(), 0.0, 0
        return best

    def orders(self, start: np.ndarray, n_restarts: int, rng: np.random.Generator) -> np.ndarray:
        """Improve the graph's own order of the nodes and some random ones, and keep the best.

        Tiers do not affect each other's BIC, so each is searched alone.
        """
        graph, tier = np.zeros_like(start), self.rules.tier
        starts = [topological_order(start)]
        for _ in range(n_restarts if np.bincount(tier).max() <= LARGEST_RESTARTED_TIER else 0):
            shuffled = rng.permutation(len(tier))
            order = topological_order(self.rules.required[shuffled][:, shuffled])
            starts.append(shuffled[order].tolist())
        for level in np.unique(tier):
            best = {at: self.family(at, _members(start[at])) for at in _members(tier == level)}
            for order in starts:
                found = self._improve_order([at for at in order if tier[at] == level])
                if sum(found[at].bic - best[at].bic for at in best) > TIE:
                    best = found
            for node, family in best.items():
                graph[node, list(family.parents)] = True
        return graph

    def _improve_order(self, order: list[int]) -> dict[int, Family]:
        """Move each node of a tier in turn to its best place in the order, until none moves."""
        # The earlier tiers come before all of these.
        rank = [order.index(at) if at in order else -1 for at in range(len(self.required))]
        families = {node: self._choose(node, self.required[node], rank) for node in order}
        turns, unmoved = cycle(order.copy()), 0
        while unmoved < len(order):
            place = rank[node := next(turns)]
            left = self._slide(node, order[:place][::-1], families, rank)
            right = self._slide(node, order[place + 1 :], families, rank)
            gain, families, rank = right if right[0] > left[0] + TIE else left
            order.sort(key=rank.__getitem__)
            unmoved = 0 if gain else unmoved + 1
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


def _best_move(
    parents: np.ndarray, paths: np.ndarray, gains: np.ndarray, recent: deque[frozenset[Arc]]
) -> list[Arc]:
    """The arcs to toggle: one, two for a reversal, or none if stuck."""
    # A cycle closes if a new arc leads to an ancestor, or a reversed one has a path beside it.
    toggles = np.where(paths.T == 0, gains, -np.inf)
    reversals = np.where(parents & (paths == 1), gains + gains.T, -np.inf)
    moves = np.rint(np.array([toggles, reversals]) / TIE)
    while moves.flat[best := moves.argmax()] > -np.inf:
        reverse, child, parent = map(int, np.unravel_index(best, moves.shape))
        arcs = [(child, parent), (parent, child)] if reverse else [(child, parent)]
        if recent[-1] ^ set(arcs) not in recent:
            return arcs
        moves.flat[best] = -np.inf
    return []
