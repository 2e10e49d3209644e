"""The BIC of a discrete family, and of every family with one parent more or less.

A person's eight completions share a word, a byte each. Most of them fall in one cell of a family's
table, and are counted together.
"""

from typing import Any, NamedTuple

import numpy as np

from helpers.bayesnet._compiling import Whole, entry_point, inlined, inner_loop

EVERY_BYTE = np.uint64(0x0101010101010101)
BYTE, EIGHT = np.uint64(255), np.uint64(8)
# A byte can add up this many people's draws.
PEOPLE_PER_BYTE = 31
# Discounts multiply, and would make a huge table cheaper than the noise that it fits. So a
# parameter always costs at least what it does in Akaike's criterion.
LEAST_COST = 1.0


class Draws(NamedTuple):
    """What a table needs. Node i owns ``first[i]:first[i + 1]``: a column per level but one."""

    n_rows: int
    first: np.ndarray
    codes: np.ndarray  # node x person; negative for a person who counts for nothing
    flags: np.ndarray  # 2 x person x word: a byte per column, for which draws have it and how many
    x_log_x: np.ndarray
    entries: np.ndarray  # scratch, as are the rest
    cells: np.ndarray
    packed: np.ndarray
    counts: np.ndarray
    sums: np.ndarray


@inlined
def _zero_bytes(word: np.uint64) -> np.uint64:
    """One bit for each byte that is zero, among bytes below 128."""
    tops = ~(word + EVERY_BYTE * np.uint64(127)) & (EVERY_BYTE * np.uint64(128))
    return (tops * np.uint64(0x0002040810204081)) >> np.uint64(56)


@inlined
def _ones_by_byte(word: np.uint64) -> np.uint64:
    pairs = EVERY_BYTE * np.uint64(0x33)
    word -= (word >> np.uint64(1)) & (EVERY_BYTE * np.uint64(0x55))
    word = (word & pairs) + ((word >> np.uint64(2)) & pairs)
    return (word + (word >> np.uint64(4))) & (EVERY_BYTE * np.uint64(0x0F))


ONES = np.bitwise_count(np.arange(256)).astype(np.int64)
# Where the first of a set of draws sits in the word.
SHIFT = 8 * ONES[(np.arange(256) & -np.arange(256)) - 1].astype(np.uint64)


@entry_point
def flag_levels(first: np.ndarray, codes: np.ndarray, flags: np.ndarray) -> None:
    """Fill ``Draws.flags``, given as bytes."""
    for person in range(codes.shape[1]):
        which, how_many = flags[0, person], flags[1, person]
        for node in range(len(codes)):
            word, level = codes[node, person] & (EVERY_BYTE * np.uint64(127)), EVERY_BYTE
            for column in range(np.uint64(first[node]), np.uint64(first[node + 1])):
                alike = _zero_bytes(word ^ level)
                which[column], how_many[column] = alike, ONES[alike]
                level += EVERY_BYTE


@inner_loop
def _list_people(
    first: np.ndarray, codes: np.ndarray, family: np.ndarray, entries: np.ndarray
) -> tuple[Any, Any]:
    """List those whose draws agree in ``entries[:2]``, and the others in ``entries[2]``."""
    own, cell, differences = codes[family[-1]], entries[0], entries[1]
    for person in range(len(own)):
        cell[person], differences[person] = 0, 0
    for k in range(len(family)):
        words, size = codes[family[k]], np.uint32(first[family[k] + 1] - first[family[k]] + 1)
        for person in range(len(own)):
            cell[person] = np.uint32(cell[person]) * size + (words[person] & BYTE)
            differences[person] |= (words[person] << EIGHT) ^ (words[person] & ~BYTE)
    n_sure, n_unsure = np.uint64(0), np.uint64(0)
    for person in range(len(own)):
        present, sure = np.int64(own[person]) >= 0, not differences[person]
        entries[0, n_sure] = np.uint64(2) * cell[person]
        entries[1, n_sure] = entries[2, n_unsure] = np.uint64(256 * person) | BYTE
        n_sure += np.uint64(present & sure)
        n_unsure += np.uint64(present & (not sure))
    return np.int64(n_sure), np.int64(n_unsure)


@entry_point
def count_cells(
    first: np.ndarray,
    codes: np.ndarray,
    family: np.ndarray,
    totals: np.ndarray,
    lengths: np.ndarray,
    entries: np.ndarray,
) -> int:
    """Count the draws in each cell of a family's table, whose last member varies fastest.

    A cell has two lists, with ``lengths``: of the people with all their draws in it, and of those
    with some. ``entries`` gets each entry's list, and its person and draws. Returns their number.
    """
    n_sure, n_queued = _list_people(first, codes, family, entries)
    lists, people, queue, entry = entries[0, n_sure:], entries[1, n_sure:], entries[2], 0
    for place in range(len(lengths)):
        lengths[place] = 0
    for sure in range(n_sure):
        lengths[entries[0, sure]] += 1
    for cell in range(len(totals)):
        totals[cell] = 8 * lengths[2 * cell]
    # Draws that differ from an entry's first join the end of the queue, which needs no branch.
    while entry < n_queued:
        person, left = queue[entry] >> EIGHT, queue[entry] & BYTE
        at, differences, shift = np.uint64(0), np.uint64(0), SHIFT[left]
        for k in range(len(family)):
            member = np.uint64(family[k])
            level = (codes[member, person] >> shift) & BYTE
            differences |= codes[member, person] ^ (level * EVERY_BYTE)
            at = at * np.uint64(first[member + np.uint64(1)] - first[member] + 1) + level
        alike = _zero_bytes(differences)
        totals[at] += ONES[alike]
        lists[entry], people[entry] = np.uint64(2) * at + np.uint64(1), (person << EIGHT) | alike
        lengths[lists[entry]] += 1
        queue[n_queued] = queue[entry] ^ alike
        n_queued += left != alike
        entry += 1
    return n_sure + n_queued


@inner_loop
def _sort_entries(entries: np.ndarray, n_entries: int, ends: np.ndarray) -> None:
    """Sort the people by list into ``entries[2]``. ``ends`` comes in as the lists' lengths."""
    start = 0
    for at in range(len(ends)):
        ends[at], start = start, start + ends[at]
    for entry in range(n_entries):
        own = entries[0, entry]
        entries[2, np.uint64(ends[own])] = entries[1, entry]
        ends[own] += 1


@inner_loop
def _tally(flags: np.ndarray, entries: np.ndarray, packed: np.ndarray, counts: np.ndarray) -> None:
    """Count the listed draws in every column at once, eight columns to a word."""
    as_bytes = packed.view(np.uint8)
    for column in range(len(as_bytes)):
        counts[column] = 0
    for start in range(0, len(entries), PEOPLE_PER_BYTE):
        for entry in entries[start : start + PEOPLE_PER_BYTE]:
            person, alike = entry >> EIGHT, entry & BYTE
            if alike == BYTE:
                for word in range(len(packed)):
                    packed[word] += flags[1, person, word]
            else:
                for word in range(len(packed)):
                    packed[word] += _ones_by_byte(flags[0, person, word] & (alike * EVERY_BYTE))
        for column in range(len(as_bytes)):
            counts[column] += as_bytes[column]
            as_bytes[column] = 0


@inner_loop
def _add_entropies(
    first: np.ndarray, x_log_x: np.ndarray, counts: np.ndarray, total: Whole, sums: np.ndarray
) -> None:
    """For each node, add up count x log(count) over its levels."""
    for node in range(len(sums)):
        lowest, value = np.uint64(total), 0.0
        for column in range(np.uint64(first[node]), np.uint64(first[node + 1])):
            lowest -= counts[column]
            value += x_log_x[counts[column]]
        sums[node] += value + x_log_x[lowest]


@inner_loop
def _likelihood_without(
    x_log_x: np.ndarray, totals: np.ndarray, n_own: int, stride: int, n_levels: int
) -> float:
    """The log-likelihood of a table once the parent of that stride and size is summed out."""
    likelihood = 0.0
    for block in range(0, len(totals), stride * n_levels):
        for start in range(block, block + stride, n_own):
            in_all = 0
            for cell in range(start, start + n_own):
                count = 0
                for level in range(n_levels):
                    count += totals[cell + level * stride]
                likelihood += x_log_x[count]
                in_all += count
            likelihood -= x_log_x[in_all]
    return likelihood


def score_toggles(
    statistics: Draws, family: np.ndarray, discount: np.ndarray, scores: np.ndarray
) -> None:
    """Turn each toggle in ``scores`` into its BIC. ``family`` lists the parents, then the child.

    Every other variable's levels are counted within each cell of the family's table.
    """
    n_rows, first, codes, flags, x_log_x, entries, cells, packed, counts, sums = statistics
    n_own = first[family[-1] + 1] - first[family[-1]] + 1
    n_cells, penalty = n_own, np.log(n_rows) / 2 * (n_own - 1)
    for k in range(len(family) - 1):
        n_more = first[family[k] + 1] - first[family[k]]
        n_cells *= 1 + n_more
        penalty *= 1 + n_more * discount[family[k]]
    least = LEAST_COST * n_cells * (n_own - 1) / n_own
    totals, ends, end = cells[:n_cells], cells[n_cells : 3 * n_cells], len(scores)
    _sort_entries(entries, count_cells(first, codes, family, totals, ends, entries), ends)
    gained, lost, in_cell, in_configuration = sums[0, :end], sums[1, :end], counts[0], counts[1]
    for node in range(end):
        gained[node], lost[node] = 0.0, 0.0
    n_words, start = 4 * ((first[end] + 31) // 32), 0
    for configuration in range(0, n_cells, n_own):
        in_all = np.int64(0)
        for cell in range(configuration, configuration + n_own):
            if totals[cell]:
                _tally(flags, entries[2, start : ends[2 * cell + 1]], packed[:n_words], in_cell)
                _add_entropies(first, x_log_x, in_cell, totals[cell], gained)
                for column in range(8 * n_words):
                    before = in_configuration[column] if in_all else np.uint32(0)
                    in_configuration[column] = before + in_cell[column]
                start, in_all = ends[2 * cell + 1], in_all + totals[cell]
        if in_all:
            _add_entropies(first, x_log_x, in_configuration, in_all, lost)
    for node in range(end):
        n_more = first[node + 1] - first[node]
        if scores[node] > 0:
            price = max(penalty * (1 + n_more * discount[node]), least * (1 + n_more))
            score = gained[node] - lost[node] - price
            scores[node] = score if 3 * n_cells * (1 + n_more) <= len(cells) else -np.inf
    stride = n_cells
    for k in range(len(family)):
        node = family[k]
        n_more = first[node + 1] - first[node] if k < len(family) - 1 else 0
        stride //= 1 + n_more
        if np.isfinite(scores[node]):
            likelihood = _likelihood_without(x_log_x, totals, n_own, stride, 1 + n_more)
            price = max(penalty / (1 + n_more * discount[node]), least / (1 + n_more))
            scores[node] = likelihood - price
