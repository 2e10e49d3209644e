"""Small steps between codes, runs and orders."""

import numpy as np
import pandas as pd
from scipy import sparse

from helpers.cascades.data.checking import Ints


def group_starts(sorted_codes: Ints) -> Ints:
    """Return where each run of equal codes starts, and then the length."""
    return np.append(np.flatnonzero(np.diff(sorted_codes, prepend=-1)), len(sorted_codes))


def first_of_each(codes: Ints, size: int) -> Ints:
    """Return where each code up to `size` starts once sorted, present or not, and the length."""
    return np.append(0, np.cumsum(np.bincount(codes, minlength=size)))


def distinct_pairs(first: Ints, second: Ints, size: int) -> tuple[Ints, Ints]:
    """Sort pairs of codes, the second below `size`, and keep each once."""
    key = np.sort(first * size + second)
    return np.divmod(key[np.diff(key, prepend=-1) > 0], size)


def as_matrix(row: Ints, column: Ints, shape: tuple[int, int] | None = None) -> sparse.csr_array:
    """Count how often each pair of codes occurs."""
    return sparse.csr_array((np.ones(len(row)), (row, column)), shape)


def ranges(first: Ints, length: Ints) -> Ints:
    """Join the ranges of these lengths that start at `first`."""
    return np.arange(length.sum()) + np.repeat(first + length - np.cumsum(length), length)


def sorted_by_id(ids: pd.Index) -> Ints:
    """Return the positions of the ids in sorted order."""
    try:
        return ids.argsort()
    except TypeError:  # numbers beside text
        return ids.map(str).argsort()


def positions_in(ids: pd.Index, column: pd.Series) -> Ints:
    """Return where each value of a filled column is among `ids`, or -1.

    Each distinct value is looked up once: `get_indexer` would make a Python string of every row.
    """
    code, distinct = pd.factorize(column)
    return ids.get_indexer(distinct)[code]
