"""Hashes of people's data, to sort them by, so that renaming them changes no seeded result.

Sort with ``np.lexsort((names, hashes))``: a name then decides only between people whom the data
cannot tell apart.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]


def fingerprint(*columns: np.ndarray) -> Hashes:
    """Hash each row of the columns."""
    mixed = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        mixed = pd.util.hash_array(mixed * np.uint64(31) + pd.util.hash_array(column))
    return mixed


def total_by(codes: np.ndarray, hashes: Hashes, size: int) -> Hashes:
    """Add hashes by code. The sum wraps round, so the order of the rows does not matter."""
    totals = np.zeros(size, np.uint64)
    np.add.at(totals, codes, hashes)
    return totals


def refine(
    own: Hashes, source: np.ndarray, target: np.ndarray, weight: np.ndarray | None = None
) -> Hashes:
    """Mix each person's hash with those of their neighbours, up to three arcs away."""
    # An odd factor loses no bit of the hash that it multiplies.
    strength = np.uint64(1) if weight is None else fingerprint(weight) | np.uint64(1)
    for _ in range(3):
        incoming = total_by(target, own[source] * strength, len(own))
        outgoing = total_by(source, own[target] * strength, len(own))
        own = fingerprint(own, incoming, outgoing)
    return own
