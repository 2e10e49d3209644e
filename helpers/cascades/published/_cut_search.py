"""The greedy search for a cut of a hierarchy: merge the cheapest pair of siblings, bottom up.

With responsibilities fixed, the likelihood depends only on the credit and the number of tries
between each two communities. Only linked communities are stored, and a merge updates the cost
of just those candidates that it touches.
"""

from collections import defaultdict
from math import log

import numpy as np

from helpers.cascades.data.checking import Floats, Ints

#: By community and community, a cell ``credit + tries * 1j``, so that a sum pools both parts.
type Links = defaultdict[int, dict[int, complex]]
# Costs that agree to this many decimals are a tie, on every processor.
_DECIMALS = 6


def _fit(cell: complex) -> float:
    """The log-likelihood of a cell at its best probability, credit / tries (Eqs. 6 and 7)."""
    credit, tries = cell.real, cell.imag
    rest = tries - credit
    return (
        credit * log(credit / tries) + rest * log(rest / tries) if min(credit, rest) > 1e-99 else 0
    )


def _loss(row: dict[int, complex], c: int, d: int) -> float:
    """The likelihood that a row loses if its cells for `c` and `d` share one probability."""
    return _fit(row[c]) + _fit(row[d]) - _fit(row[c] + row[d]) if c in row and d in row else 0.0


def _merge_cost(sent: Links, received: Links, a: int, b: int) -> float:
    inside = [sent[x].get(y, 0j) for x in (a, b) for y in (a, b)]
    outside = sum(
        _loss(reverse[other], a, b)
        for links, reverse in [(sent, received), (received, sent)]
        for other in links[a].keys() - {a, b}
    )
    return outside + sum(map(_fit, inside)) - _fit(sum(inside))


def greedy_merges(
    source: Ints, target: Ints, credit: Floats, tries: Ints, pairs: Ints
) -> tuple[Ints, Floats]:
    """Return the rows of `pairs` in the order of merging, and the log-likelihood of each cut."""
    n, children, cells = len(pairs) + 1, pairs.tolist(), (credit + tries * 1j).tolist()
    sent: Links = defaultdict(dict)
    received: Links = defaultdict(dict)
    for v, u, cell in zip(source.tolist(), target.tolist(), cells, strict=True):
        sent[v][u] = received[u][v] = cell
    row_of = {child: row for row, pair in enumerate(children) for child in pair}
    # The cost is infinite until both children exist, and again once they are merged.
    cost = np.array(
        [_merge_cost(sent, received, *p) if max(p) < n else np.inf for p in children], float
    )
    order, fits, made = [], [sum(map(_fit, cells))], set(range(n))
    for _ in children:
        row = int(cost.round(_DECIMALS).argmin())
        order.append(row)
        fits.append(fits[-1] - cost[row])
        (a, b), new, cost[row] = children[row], n + row, np.inf
        for links, reverse in [(sent, received), (received, sent)]:
            of_a, of_b = links.pop(a, {}), links.pop(b, {})
            links[new] = {x: of_a.get(x, 0) + of_b.get(x, 0) for x in of_a | of_b}
            for touched in {row_of.get(x, row) for x in links[new]}:
                c, d = children[touched]
                cost[touched] += _loss(links[new], c, d) - _loss(of_a, c, d) - _loss(of_b, c, d)
            for other, cell in links[new].items():
                reverse[other].pop(a, None)
                reverse[other].pop(b, None)
                reverse[other][new] = cell
        made.add(new)
        if new in row_of and made.issuperset(children[row_of[new]]):
            cost[row_of[new]] = _merge_cost(sent, received, *children[row_of[new]])
    return np.array(order, dtype=np.int64), np.array(fits)


def communities_after(pairs: Ints, merges: Ints) -> Ints:
    """Return each person's node in the cut that these merges leave."""
    n = len(pairs) + 1
    top = np.arange(2 * n - 1)
    for row in merges[::-1]:
        top[pairs[row]] = top[n + row]
    return top[:n]
