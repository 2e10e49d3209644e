"""The greedy search for a cut of a hierarchy: merge the cheapest pair of siblings, bottom up.

With responsibilities fixed, the likelihood depends only on the credit and the number of tries
between each two communities. Only linked communities are stored, and a merge updates the cost
of just those candidates that it touches.
"""

from heapq import heappop, heappush
from math import log

import numpy as np

from helpers.cascades.data.checking import Floats, Ints

#: The credit, the tries and the log-likelihood of one pair of communities.
Cell = tuple[float, float, float]
Links = dict[int, Cell]
_EMPTY = (0.0, 0.0, 0.0)
# Costs that agree to this many decimals are a tie, on every processor.
_DECIMALS = 6


def _cell(credit: float, tries: float) -> Cell:
    """Add the log-likelihood at the best probability (Eqs. 6 and 7)."""
    share = credit / tries
    fit = credit * log(share) + (tries - credit) * log(1 - share) if 0 < share < 1 else 0.0
    return credit, tries, fit


def _pooled(first: Cell, second: Cell) -> Cell:
    if first is _EMPTY or second is _EMPTY:
        return second if first is _EMPTY else first
    return _cell(first[0] + second[0], first[1] + second[1])


def _pooling_cost(first: Cell, second: Cell) -> float:
    return first[2] + second[2] - _pooled(first, second)[2]


def _merge_cost(sent: list[Links], received: list[Links], a: int, b: int) -> float:
    cost = 0.0
    for links in (sent, received):
        for other in (links[a].keys() & links[b].keys()) - {a, b}:
            cost += _pooling_cost(links[a][other], links[b][other])
    inside = _EMPTY
    for source, target in [(a, a), (a, b), (b, a), (b, b)]:
        cell = sent[source].get(target, _EMPTY)
        cost, inside = cost + cell[2], _pooled(inside, cell)
    return cost - inside[2]


def _change_in_cost(of_a: Links, of_b: Links, c: int, d: int) -> float:
    """How much more it costs to merge `c` and `d`, once `a` and `b` are one."""
    ac, ad, bc, bd = (
        of_a.get(c, _EMPTY),
        of_a.get(d, _EMPTY),
        of_b.get(c, _EMPTY),
        of_b.get(d, _EMPTY),
    )
    after = _pooling_cost(_pooled(ac, bc), _pooled(ad, bd))
    return after - _pooling_cost(ac, ad) - _pooling_cost(bc, bd)


def _join(links: list[Links], reverse: list[Links], kept: int, gone: int) -> None:
    """Add the row of `gone` into the row of `kept`."""
    row = links[kept]
    for other, cell in links[gone].items():
        del reverse[other][gone]
        row[other] = reverse[other][kept] = _pooled(row.get(other, _EMPTY), cell)
    links[gone] = {}


def greedy_merges(
    source: Ints, target: Ints, credit: Floats, tries: Floats, pairs: Ints
) -> tuple[Ints, Floats]:
    """Return the rows of `pairs` in the order of merging, and the log-likelihood of each cut."""
    n = len(pairs) + 1
    sent: list[Links] = [{} for _ in range(n)]
    received: list[Links] = [{} for _ in range(n)]
    cells = list(map(_cell, credit.tolist(), tries.tolist()))
    for v, u, cell in zip(source.tolist(), target.tolist(), cells, strict=True):
        sent[v][u] = received[u][v] = cell
    children = pairs.tolist()
    row_of = {child: row for row, pair in enumerate(children) for child in pair}
    # A merged community takes over the links of its better-linked child, so only the other
    # child's are moved. `slot` says where each node's links are, and `offers` whom it can join.
    slot = dict(enumerate(range(n)))
    offers: dict[int, tuple[int, int]] = {}
    cost: dict[int, float] = {}
    queue: list[tuple[float, int]] = []

    def set_cost(row: int, value: float) -> None:
        cost[row] = value
        heappush(queue, (round(value, _DECIMALS), row))

    def offer(row: int) -> None:
        if all(child in slot for child in children[row]):
            a, b = (slot[child] for child in children[row])
            offers[a], offers[b] = (row, b), (row, a)
            set_cost(row, _merge_cost(sent, received, a, b))

    for row in range(len(pairs)):
        offer(row)
    order, fits = [], [sum(cell[2] for cell in cells)]
    while queue:
        price, row = heappop(queue)
        if row not in cost or price != round(cost[row], _DECIMALS):
            continue
        order.append(row)
        fits.append(fits[-1] - cost.pop(row))
        slots = (slot[child] for child in children[row])
        gone, kept = sorted(slots, key=lambda each: len(sent[each]) + len(received[each]))
        del offers[gone], offers[kept]
        for links in (sent, received):
            for touched, (c, d) in {
                offers[c][0]: (c, offers[c][1]) for c in links[gone] if c in offers
            }.items():
                if c in links[kept] or d in links[kept]:
                    change = _change_in_cost(links[gone], links[kept], c, d)
                    set_cost(touched, cost[touched] + change)
        _join(sent, received, kept, gone)
        _join(received, sent, kept, gone)
        slot[n + row] = kept
        if n + row in row_of:
            offer(row_of[n + row])
    return np.array(order, dtype=np.int64), np.array(fits)


def communities_after(pairs: Ints, merges: Ints) -> Ints:
    """Return each person's node in the cut that these merges leave."""
    n = len(pairs) + 1
    top = np.arange(2 * n - 1)
    for row in merges[::-1]:
        top[pairs[row]] = top[n + row]
    return top[:n]
