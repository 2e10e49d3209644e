"""An order for a table's rows that depends on neither their names nor their places.

It goes by size, not by the hashes of :mod:`helpers.ordering`: pooled counts are fractions whose
last bits differ between processors, and one changed bit would give a hash another place.
"""

import numpy as np


def content_order(table: np.ndarray, *ties: np.ndarray) -> np.ndarray:
    """Order rows by what they hold, so that a seed means the same however they were sorted."""
    signatures = (table.sum(axis=1), (table**2).sum(axis=1), table @ table.sum(axis=0))
    # Single precision hides the last bits, which depend on the order of summation.
    keys = [signature.astype(np.float32) for signature in signatures]
    return np.lexsort([*keys, *ties][::-1])
