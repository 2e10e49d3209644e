"""Spot a code for "no answer", such as 99 or -9, among measurements."""

import numpy as np

_NINES = [999, 9999, 99999, 999999]
_HIGH = [77, 88, 97, 98, 99, 666, 777, 888, 997, 998, 8888, 9997, 9998, *_NINES]
_LOW = [-1, -7, -8, -9, *(-code for code in _HIGH)]


def suspected_code(values: np.ndarray) -> int | None:
    """Return a customary missing-value code that is plainly no measurement here, if any.

    >>> suspected_code(np.array([1, 2, 5, 3, 4, 99, 2]))
    99
    >>> suspected_code(np.array([61, 72, 95, 83, 54, 99, 90])) is None
    True
    """
    values = values[~np.isnan(values)]
    # 9 is a code only beside a short scale, on which it recurs and 6 to 8 never occur.
    if 3 <= (values == 9).sum() <= len(values) - 10 and np.isin(values, [*range(6), 9]).all():
        return 9
    is_code = np.isin(values, _HIGH + _LOW)
    rest = values[~is_code]
    if len(rest) < 5:
        return None
    low, high = rest.min(), rest.max()
    for code, count in zip(*np.unique(values[is_code], return_counts=True), strict=True):
        # A value that recurs is suspect at a smaller distance than a lone outlier.
        reach = (high - low) * (0.5 if count >= 3 else 2)
        if code == -1:  # also an ordinary point on a scale such as -1, 0, 1
            suspect = low >= 0 and count >= 2 and (low >= 1 or high > 10)
        else:
            suspect = code < 0 <= low or code < low - reach or code > high + reach
        usual = (np.abs(rest - code) <= 50).sum() / 100  # how often a nearby value occurs
        if suspect or (code in _NINES and count >= 5 + 12 * usual):
            return int(code)
    return None
