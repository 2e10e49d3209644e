"""The discrete E-step: exact inference on each row's gaps, by variable elimination.

Each gap gets a bucket: a table over that gap (varying fastest) and the gaps that it still depends
on when it is summed out. Gaps in separate components never share a bucket. Indices are unsigned
where they can be, which spares numba a test for a negative one.
"""

from typing import Any, NamedTuple

import numpy as np

from helpers.bayesnet._compiling import Whole, entry_point, inlined, inner_loop

# A cell that holds no level: a gap, or one that is never to be filled.
GAP, GONE = -1, -2
# What ``infer`` is asked for, besides the likelihood.
SCORE, COUNT, DRAW, GUESS, VOTE = range(5)
TINY = 1e-60


class Tables(NamedTuple):
    """Where each family's table lies in one array of them all."""

    n_levels: np.ndarray
    order: np.ndarray  # children before parents
    child: np.ndarray  # with ``member``: each node with itself and its parents, in that order
    member: np.ndarray
    family: np.ndarray  # node x 2: where its stretch of ``member`` starts and ends
    stride: np.ndarray  # node x variable: how far one level of the variable moves in the table
    offset: np.ndarray


class Plan(NamedTuple):
    """The order of elimination for one pattern of gaps. Buckets are numbered by step."""

    n_missing: np.ndarray  # by node: the gaps in its family
    relevant: np.ndarray
    gaps: np.ndarray  # the relevant ones, by step
    pruned: np.ndarray  # the others, children first
    open: np.ndarray  # the relevant nodes with a gap in their family
    linked: np.ndarray
    cells: np.ndarray  # by node: the size that its bucket would have now; 0 if not known
    step_of: np.ndarray  # by node; the number of nodes for a node without a bucket
    scope: np.ndarray
    scope_size: np.ndarray
    receiver: np.ndarray  # by step: where its message goes
    message_stride: np.ndarray
    start: np.ndarray


class Work(NamedTuple):
    """Scratch for one row."""

    buckets: np.ndarray
    message: np.ndarray
    places: np.ndarray
    base: np.ndarray  # by node: where the known values lead in its table
    drawn: np.ndarray  # node x draw
    shares: np.ndarray  # by level


@inner_loop
def _link_gaps(tables: Tables, plan: Plan, row: np.ndarray, prune: bool) -> tuple[Any, ...]:
    """Fill and count ``gaps``, ``pruned`` and ``open``, and link the gaps that share a family.

    With ``prune``, a gap with no observed descendant drops out: it sums to one.
    """
    relevant, member, n_gaps, n_pruned, n_open = plan.relevant, tables.member, 0, 0, 0
    for node in range(len(row)):
        relevant[node] = (row[node] >= 0) | (not prune)
        plan.step_of[node], plan.n_missing[node], plan.cells[node] = len(row), 0, 0.0
    for k in range(len(member)):
        relevant[member[k]] |= relevant[tables.child[k]]
        plan.n_missing[tables.child[k]] += row[member[k]] < 0
    for place in range(len(row)):
        at = tables.order[place]
        plan.gaps[n_gaps], plan.pruned[n_pruned], plan.open[n_open] = at, at, at
        n_gaps += relevant[at] & (row[at] < 0)
        n_pruned += (not relevant[at]) & (row[at] == GAP)
        n_open += relevant[at] & (plan.n_missing[at] > 0)
    for i in range(n_gaps):
        for j in range(n_gaps):
            plan.linked[plan.gaps[i], plan.gaps[j]] = i == j
    for k in range(n_open):
        if plan.n_missing[plan.open[k]] > 1:
            first, last = tables.family[plan.open[k], 0], tables.family[plan.open[k], 1]
            for i in range(first, last):
                for j in range(first, last):
                    plan.linked[member[i], member[j]] = True
    return n_gaps, n_pruned, n_open


@inner_loop
def _make_plan(tables: Tables, plan: Plan, n_gaps: Whole, room: int) -> bool:
    """Eliminate the gap with the smallest bucket first. Returns whether the buckets fit."""
    gaps, cells, linked, n_nodes = plan.gaps, plan.cells, plan.linked, len(plan.gaps)
    for step in range(n_gaps):
        smallest, choice = np.inf, step
        for i in range(step, n_gaps):
            if cells[gaps[i]] == 0:
                product = 1.0
                for j in range(step, n_gaps):
                    product *= 1 + linked[gaps[i], gaps[j]] * (tables.n_levels[gaps[j]] - 1)
                cells[gaps[i]] = product
            choice = i if cells[gaps[i]] < smallest else choice
            smallest = min(smallest, cells[gaps[i]])
        if plan.start[step] + smallest > room:
            return False
        node, scope = gaps[choice], plan.scope[step]
        gaps[choice], gaps[step] = gaps[step], node
        plan.step_of[node], scope[0] = step, node
        plan.start[step + 1] = plan.start[step] + int(smallest)
        size, stride = 1, 1
        for j in range(step + 1, n_gaps):
            other, joined = gaps[j], linked[node, gaps[j]]
            scope[size], plan.message_stride[step, other] = other, stride * joined
            stride *= 1 + joined * (tables.n_levels[other] - 1)
            size += joined
        plan.scope_size[step] = size
        for i in range(1, size):
            cells[scope[i]] = 0.0
            for j in range(1, size):
                linked[scope[i], scope[j]] = True
    for step in range(n_gaps):
        plan.receiver[step] = n_nodes
        for k in range(1, plan.scope_size[step]):
            plan.receiver[step] = min(plan.receiver[step], plan.step_of[plan.scope[step, k]])
    return True


@inlined
def _map_cells(
    tables: Tables, plan: Plan, step: int, stride: np.ndarray, base: Whole, places: np.ndarray
) -> int:
    """For each cell of a bucket, its place in another table. Returns the number of cells."""
    places[0], cells = base, 1
    for k in range(plan.scope_size[step]):
        node = plan.scope[step, k]
        for level in range(1, tables.n_levels[node]):
            later, shift = places[level * cells :], level * stride[node]
            for cell in range(cells):
                later[cell] = places[cell] + shift
        cells *= tables.n_levels[node]
    return cells


@inlined
def _home(tables: Tables, plan: Plan, node: int) -> int:
    """The bucket of a family's first gap."""
    home = len(plan.step_of)
    for k in range(tables.family[node, 0], tables.family[node, 1]):
        home = min(home, plan.step_of[tables.member[k]])
    return home


@inlined
def _absorb(bucket: np.ndarray, cells: int, values: np.ndarray, places: np.ndarray) -> float:
    """Multiply a table into a bucket. Returns the log of what was taken out against underflow."""
    for cell in range(cells):
        bucket[cell] *= values[places[cell]]
    largest = 0.0
    for cell in range(cells):
        if bucket[cell] > TINY:
            return 0.0
        largest = max(largest, bucket[cell])
    for cell in range(cells):
        bucket[cell] /= largest
    return np.log(largest)


@inner_loop
def _eliminate(
    tables: Tables, plan: Plan, work: Work, probability: np.ndarray, n_gaps: Whole, n_open: Whole
) -> float:
    """Leave P(gap | later gaps, evidence) in each bucket. Returns log P(evidence)."""
    buckets, message, places = work.buckets, work.message, work.places
    for cell in range(plan.start[n_gaps]):
        buckets[cell] = 1.0
    log_evidence, product = 0.0, 1.0
    for node in range(len(work.base)):
        known = plan.n_missing[node] == 0
        product *= probability[work.base[node]] * known + (not known)
        if product < TINY:
            log_evidence, product = log_evidence + np.log(product), 1.0
    for k in range(n_open):
        at = plan.open[k]
        home = _home(tables, plan, at)
        cells = _map_cells(tables, plan, home, tables.stride[at], np.int64(work.base[at]), places)
        log_evidence += _absorb(buckets[plan.start[home] :], cells, probability, places)
    for step in range(n_gaps):
        n_levels, receiver = tables.n_levels[plan.gaps[step]], plan.receiver[step]
        for block, first in enumerate(range(plan.start[step], plan.start[step + 1], n_levels)):
            given, total = buckets[first:], 1e-300
            for level in range(n_levels):
                total += given[level]
            message[block], scale = total, 1 / total
            for level in range(n_levels):
                given[level] *= scale
        if receiver < n_gaps:
            stride = plan.message_stride[step]
            cells = _map_cells(tables, plan, receiver, stride, np.int64(0), places)
            log_evidence += _absorb(buckets[plan.start[receiver] :], cells, message, places)
        else:
            product *= message[0]
            if product < TINY:
                log_evidence, product = log_evidence + np.log(product), 1.0
    return log_evidence + np.log(product)


@inlined
def _add_bucket(bucket: np.ndarray, cells: int, totals: np.ndarray, places: np.ndarray) -> None:
    for cell in range(cells):
        totals[places[cell]] += bucket[cell]


@inner_loop
def _distribute(tables: Tables, plan: Plan, work: Work, n_gaps: Whole) -> None:
    """Turn each bucket into the joint posterior of its gaps."""
    buckets, message, places = work.buckets, work.message, work.places
    for step in range(n_gaps - 1, -1, -1):
        n_levels, receiver = tables.n_levels[plan.gaps[step]], plan.receiver[step]
        if receiver < n_gaps:
            n_blocks = (plan.start[step + 1] - plan.start[step]) // n_levels
            for block in range(n_blocks):
                message[block] = 0.0
            stride = plan.message_stride[step]
            cells = _map_cells(tables, plan, receiver, stride, np.int64(0), places)
            _add_bucket(buckets[plan.start[receiver] :], cells, message, places)
            for block in range(n_blocks):
                given = buckets[plan.start[step] + block * n_levels :]
                for level in range(n_levels):
                    given[level] *= message[block]


@inlined
def _draw_gap(
    table: np.ndarray,
    n_levels: int,
    family: np.ndarray,
    stride: np.ndarray,
    scale: Whole,
    drawn: np.ndarray,
    uniforms: np.ndarray,
) -> None:
    """Draw the first of a family many times, each given one draw of the others."""
    own = drawn[family[0]]
    for draw in range(len(own)):
        own[draw] = 0
    for k in range(1, len(family)):
        other, step = drawn[family[k]], scale * stride[family[k]]
        for draw in range(len(own)):
            own[draw] += step * other[draw]
    for draw in range(len(own)):
        uniform, first, choice = uniforms[draw], own[draw], 0
        for level in range(np.uint64(n_levels - 1)):
            uniform -= table[first + level]
            choice += uniform >= 0
        own[draw] = choice


@inner_loop
def _draw(
    tables: Tables,
    plan: Plan,
    work: Work,
    probability: np.ndarray,
    n_gaps: Whole,
    n_pruned: Whole,
    uniforms: np.ndarray,
) -> None:
    """Fill ``work.drawn`` from the posterior: the buckets backwards, then the pruned gaps."""
    for used in range(n_gaps + n_pruned):
        if used < n_gaps:
            step = n_gaps - 1 - used
            node, table = plan.gaps[step], work.buckets[plan.start[step] :]
            family, stride = plan.scope[step, : plan.scope_size[step]], plan.message_stride[step]
            scale = tables.n_levels[node]
        else:
            node = plan.pruned[n_gaps + n_pruned - 1 - used]
            table, stride, scale = probability[work.base[node] :], tables.stride[node], np.int64(1)
            family = tables.member[tables.family[node, 0] : tables.family[node, 1]]
        _draw_gap(table, tables.n_levels[node], family, stride, scale, work.drawn, uniforms[used])


@inner_loop
def _take_most(shares: np.ndarray) -> int:
    """The level with the largest share. Leaves the shares at zero."""
    best, choice = 0.0, 0
    for level in range(len(shares)):
        if shares[level] > best + 1e-9:
            best, choice = shares[level], level
        shares[level] = 0.0
    return choice


@entry_point
def infer(
    task: int,
    tables: Tables,
    probability: np.ndarray,
    plan: Plan,
    work: Work,
    codes: np.ndarray,
    uniforms: np.ndarray,
    log_evidence: np.ndarray,
    counts: np.ndarray,
    filled: np.ndarray,
) -> bool:
    """Write each row's log-likelihood, and what the task asks for.

    COUNT adds every family's expected counts to ``counts``. DRAW writes posterior draws into
    ``filled`` (node x person x draw), using up a row of ``uniforms`` for each gap. GUESS writes
    each gap's most probable level, and skips a row whose buckets do not fit in ``work``; other
    tasks then return False. VOTE writes its commonest draw, from the same ``uniforms`` for all.
    """
    n_gaps = n_pruned = n_open = np.int64(0)
    fits, used, shares, drawn = True, 0, work.shares, work.drawn
    for person in range(len(codes)):
        row, same_gaps = codes[person], person > 0
        for node in range(len(row)):
            same_gaps &= min(row[node], 0) == min(codes[person - 1, node], 0)
            work.base[node] = tables.offset[node]
        if not same_gaps:
            n_gaps, n_pruned, n_open = _link_gaps(tables, plan, row, task != GUESS)
            fits = _make_plan(tables, plan, n_gaps, len(work.buckets))
        if not fits:
            if task == GUESS:
                continue
            return False
        for k in range(len(tables.member)):
            child, member = tables.child[k], tables.member[k]
            work.base[child] += np.uint64(max(row[member], 0) * tables.stride[child, member])
        log_evidence[person] = _eliminate(tables, plan, work, probability, n_gaps, n_open)
        if task in (COUNT, GUESS):
            _distribute(tables, plan, work, n_gaps)
        if task == COUNT:
            for node in range(len(row)):
                counts[work.base[node]] += plan.n_missing[node] == 0
            for k in range(n_open):
                at = plan.open[k]
                home, base = _home(tables, plan, at), np.int64(work.base[at])
                cells = _map_cells(tables, plan, home, tables.stride[at], base, work.places)
                _add_bucket(work.buckets[plan.start[home] :], cells, counts, work.places)
        if task in (DRAW, VOTE):
            _draw(tables, plan, work, probability, n_gaps, n_pruned, uniforms[used:])
            used += int(n_gaps + n_pruned) if task == DRAW else 0
        for k in range(n_gaps + n_pruned if task >= DRAW else 0):
            at = plan.gaps[k] if k < n_gaps else plan.pruned[k - n_gaps]
            if task == GUESS:
                for first in range(plan.start[k], plan.start[k + 1], tables.n_levels[at]):
                    for level in range(tables.n_levels[at]):
                        shares[level] += work.buckets[first + level]
            for draw in range(drawn.shape[1]):
                if task == DRAW:
                    filled[at, person, draw] = drawn[at, draw]
                else:
                    shares[drawn[at, draw]] += 1
                drawn[at, draw] = 0  # in the next row it may be known, and already in ``base``
            if task != DRAW:
                filled[at, person, 0] = _take_most(shares[: tables.n_levels[at]])
    return True
