"""The search for a graph: tabu search, and search over orders.

``parents[child, parent]`` is a Boolean matrix. Nodes are sorted by tier, so a tier is a range.
``score`` is a compiled ``score_toggles``, of regressions or of tables. It scores a family with all
those of one parent more or less, which cost little more than one.
"""

from typing import Any, NamedTuple

import numpy as np

from helpers.bayesnet._compiling import Whole, entry_point, inlined, inner_loop

# Gains closer than this are ties, settled by order, so that rounding cannot change a graph.
TIE = 1e-6


class Scorer(NamedTuple):
    """The statistics, the rules, and a memory of the families already scored."""

    statistics: Any
    max_parents: int
    afresh: bool  # whether a family that is chosen again starts from no parents
    discount: np.ndarray  # child x parent: the share of the penalty that an arc pays
    optional: np.ndarray  # the arcs that a search may add or remove
    tier_end: np.ndarray
    keys: np.ndarray  # child x parent: random words, whose XOR names a family
    seen: np.ndarray  # a hash table: a family's name, and its row of ``scores``
    n_seen: np.ndarray
    scores: np.ndarray  # the BIC with each parent toggled; in the child's own place, with none
    members: np.ndarray  # scratch


class Graph(NamedTuple):
    """A graph under search; and by node, its family's name and score, and its place in an order."""

    parents: np.ndarray
    names: np.ndarray
    bic: np.ndarray
    rank: np.ndarray


class Tabu(NamedTuple):
    """What a tabu search keeps from one move to the next."""

    recent: np.ndarray  # the names of the last graphs
    gains: np.ndarray  # child x parent: of toggling that arc
    hope: np.ndarray  # by child: no move into it gains more
    above: np.ndarray  # node x ancestor
    stale: np.ndarray  # the nodes whose ancestors are not known


@inner_loop
def _remember(score: Any, scorer: Scorer, parents: np.ndarray, child: int, row: int) -> None:
    """Ask for the toggles of a family: 1 adds, -1 removes, 0 leaves alone, -inf is barred."""
    n_parents, scores = 0, scorer.scores[row, : scorer.tier_end[child]]
    for node in range(len(scores)):
        scorer.members[n_parents] = node
        n_parents += parents[node]
    addition = 1.0 if n_parents < scorer.max_parents else -np.inf
    for node in range(len(scores)):
        toggle = -1.0 if parents[node] else addition
        scores[node] = toggle if scorer.optional[child, node] else -np.inf
    scores[child], scorer.members[n_parents] = 0.0, child
    score(scorer.statistics, scorer.members[: n_parents + 1], scorer.discount[child], scores)


@inlined
def _look_up(score: Any, scorer: Scorer, graph: Graph, child: int) -> int:
    """A family's row of ``scorer.scores``, valid until the next call. A full memory is wiped."""
    name, seen, last = graph.names[child], scorer.seen, len(scorer.seen) - 1
    slot = name & last
    while seen[slot, 0] != name and seen[slot, 0] != 0:
        slot = (slot + 1) & last
    if seen[slot, 0] == 0:
        if scorer.n_seen[0] == len(scorer.scores):
            for other in range(len(seen)):
                seen[other, 0] = 0
            scorer.n_seen[0], slot = 0, name & last
        seen[slot, 0], seen[slot, 1] = name, scorer.n_seen[0]
        scorer.n_seen[0] += 1
        _remember(score, scorer, graph.parents[child], child, seen[slot, 1])
    return seen[slot, 1]


@inlined
def _toggle(keys: np.ndarray, graph: Graph, child: Whole, parent: Whole) -> int:
    graph.parents[child, parent] = not graph.parents[child, parent]
    graph.names[child] ^= keys[child, parent]
    return keys[child, parent]


@inner_loop
def _copy_graph(source: Graph, copy: Graph) -> None:
    for child in range(len(source.names)):
        copy.rank[child], copy.bic[child] = source.rank[child], source.bic[child]
        if copy.names[child] != source.names[child]:
            copy.names[child] = source.names[child]
            for node in range(len(source.names)):
                copy.parents[child, node] = source.parents[child, node]


@inner_loop
def _update_ancestors(parents: np.ndarray, above: np.ndarray, stale: np.ndarray) -> None:
    """Work out the stale nodes' ancestors, each once its parents' are known."""
    waiting = True
    while waiting:
        waiting = False
        for child in range(len(parents)):
            if stale[child]:
                blocked, own, ancestors = False, parents[child], above[child]
                for node in range(len(parents)):
                    ancestors[node] = own[node]
                    blocked |= own[node] & stale[node]
                for parent in range(0 if blocked else len(parents)):
                    if own[parent]:
                        inherited = above[parent]
                        for node in range(len(parents)):
                            ancestors[node] |= inherited[node]
                stale[child] = blocked
                waiting |= blocked


@inlined
def _has_detour(parents: np.ndarray, above: np.ndarray, source: int, target: int) -> bool:
    """Does a second path join an arc's ends, so that reversing the arc would close a cycle?"""
    found = False
    for node in range(len(parents)):
        found |= parents[target, node] & above[node, source]
    return found


@inlined
def _contains(keys: np.ndarray, key: int) -> bool:
    found = False
    for index in range(len(keys)):
        found |= keys[index] == key
    return found


@inner_loop
def _best_move(
    parents: np.ndarray, keys: np.ndarray, tier_end: np.ndarray, tabu: Tabu, name: Whole
) -> tuple[float, int, int, bool]:
    """The gain, the arc's head (-1: no move is left) and tail, and whether to reverse it."""
    recent, gains, hope, above, _ = tabu
    gain, head, tail, reverse = -np.inf, -1, -1, False
    for child in range(len(parents)):
        if hope[child] <= gain + TIE:
            continue
        most = -np.inf
        for node in range(tier_end[child]):
            change, toggled = gains[child, node], name ^ keys[child, node]
            if change > min(most, gain + TIE) and not above[node, child]:
                most = max(most, change)
                if change > gain + TIE and not _contains(recent, toggled):
                    gain, head, tail, reverse = change, child, node, False
            change = change + gains[node, child] if parents[child, node] else -np.inf
            if change > min(most, gain + TIE) and not _has_detour(parents, above, node, child):
                most = max(most, change)
                if change > gain + TIE and not _contains(recent, toggled ^ keys[node, child]):
                    gain, head, tail, reverse = change, child, node, True
        hope[child] = most
    return gain, head, tail, reverse


@inner_loop
def _mark_outdated(parents: np.ndarray, tabu: Tabu, head: int, tail: int, reverse: bool) -> None:
    """Before a move, mark whose ancestors it changes, and whose moves could then gain more."""
    above = tabu.above
    for node in range(len(parents)):
        below_tail = node == tail or above[node, tail]
        tabu.stale[node] = node == head or above[node, head] or (reverse and below_tail)
        # A removal breaks paths, which may have barred a move into a node above or below it.
        freed = parents[head, tail] and (below_tail or above[tail, node])
        if freed or node == head or parents[node, head]:
            tabu.hope[node] = np.inf


@entry_point
def tabu_search(score: Any, scorer: Scorer, best: Graph, graph: Graph, tabu: Tabu) -> None:
    """Take the best addition, removal or reversal that avoids the recent graphs.

    Stops after as many moves in a row that fail to beat ``best``, of which ``graph`` is a copy.
    """
    name, lead, failures, step = np.int64(0), 0.0, 0, 0
    head, tail, reverse = -1, -1, False
    while failures < len(tabu.recent):
        for child in range(len(graph.parents)):
            if step == 0 or child == head or (reverse and child == tail):
                scores = scorer.scores[_look_up(score, scorer, graph, child)]
                for node in range(scorer.tier_end[child]):
                    tabu.gains[child, node] = scores[node] - scores[child]
                tabu.gains[child, child] = -np.inf
        _update_ancestors(graph.parents, tabu.above, tabu.stale)
        gain, head, tail, reverse = _best_move(
            graph.parents, scorer.keys, scorer.tier_end, tabu, name
        )
        if head < 0:
            break
        _mark_outdated(graph.parents, tabu, head, tail, reverse)
        name ^= _toggle(scorer.keys, graph, head, tail)
        if reverse:
            name ^= _toggle(scorer.keys, graph, tail, head)
        step += 1
        tabu.recent[step % len(tabu.recent)] = name
        lead += gain
        failures += 1
        if lead > TIE:
            _copy_graph(graph, best)
            lead, failures = 0.0, 0


@inner_loop
def _choose_parents(score: Any, scorer: Scorer, graph: Graph, child: int) -> None:
    """Stepwise selection among the nodes that come earlier in the order."""
    rank, end = graph.rank, scorer.tier_end[child]
    for node in range(end):
        loose = graph.parents[child, node] and scorer.optional[child, node]
        if loose and (scorer.afresh or rank[node] > rank[child]):
            _toggle(scorer.keys, graph, child, node)
    while True:
        scores = scorer.scores[_look_up(score, scorer, graph, child)]
        best, choice = scores[child], np.int64(-1)
        for node in range(end):
            if scores[node] > best + TIE and rank[node] < rank[child]:
                best, choice = scores[node], np.int64(node)
        if choice < 0:
            graph.bic[child] = best
            return
        _toggle(scorer.keys, graph, child, choice)


@inner_loop
def _slide(
    score: Any, scorer: Scorer, graph: Graph, order: np.ndarray, node: Any, goal: Whole
) -> tuple[float, int]:
    """Slide a node towards place ``goal``. Returns the best gain on the way, and its place.

    When two neighbours in the order swap, only their own families can change.
    """
    rank, bic = graph.rank, graph.bic
    gain, best, best_place, way = 0.0, 0.0, rank[node], 1 if goal > rank[node] else -1
    while rank[node] != goal:
        other = order[rank[node] + way]
        early, late = (node, other) if way > 0 else (other, node)
        before, joined = bic[early] + bic[late], graph.parents[late, early]
        if joined and not scorer.optional[late, early]:
            break
        rank[early], rank[late] = rank[late], rank[early]
        if joined:
            _choose_parents(score, scorer, graph, late)
        if scorer.optional[early, late] and (
            joined or scorer.scores[_look_up(score, scorer, graph, early), late] > bic[early] + TIE
        ):
            _choose_parents(score, scorer, graph, early)
        gain += bic[early] + bic[late] - before
        if gain > best + TIE:
            best, best_place = gain, rank[node]
    return best, best_place


@entry_point
def order_search(score: Any, scorer: Scorer, graph: Graph, trial: Graph, order: np.ndarray) -> None:
    """Move each node to its best place within its tier, until no move helps.

    At first ``graph`` holds the required arcs and the ranks of ``order``, and ``trial`` is a copy.
    """
    for child in range(len(order)):
        _choose_parents(score, scorer, graph, child)
    start = np.int64(0)
    while start < len(order):
        end = scorer.tier_end[start]
        node, unmoved = start, 0
        while unmoved < end - start:
            gain, place = 0.0, graph.rank[node]
            for goal in (start, end - 1):
                _copy_graph(graph, trial)
                found, at = _slide(score, scorer, trial, order, node, goal)
                if found > gain + TIE:
                    gain, place = found, at
            unmoved = unmoved + 1 if place == graph.rank[node] else 0
            _slide(score, scorer, graph, order, node, place)
            for other in range(start, end):
                order[graph.rank[other]] = other
            node = node + 1 if node + 1 < end else start
        start = end


@entry_point
def score_families(score: Any, scorer: Scorer, graph: Graph) -> None:
    for child in range(len(graph.bic)):
        graph.bic[child] = scorer.scores[_look_up(score, scorer, graph, child), child]
