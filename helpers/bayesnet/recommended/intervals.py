"""The table in which every estimate of a trial is reported."""

import numpy as np
import pandas as pd
from scipy import special

from helpers import checks


def intervals(
    index: pd.Index, estimate: np.ndarray, error: np.ndarray, df: np.ndarray | int, level: float
) -> pd.DataFrame:
    """Estimates with Student's intervals, and the two-sided p-values that agree with them."""
    checks.require_between("level", level, 0.5, 0.9999)
    margin = special.stdtrit(df, (1 + level) / 2) * error
    columns = {
        "estimate": estimate,
        "lower": estimate - margin,
        "upper": estimate + margin,
        "standard_error": error,
        "df": df,
        "p_value": 2 * special.stdtr(df, -np.abs(estimate) / np.maximum(error, 1e-150)),
    }
    return pd.DataFrame(columns, index=index)
