"""Rubin's rules: one answer from an analysis of several imputed tables."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.recommended.intervals import intervals
from helpers.errors import InputError


def pool(
    tables: Sequence[pd.DataFrame], analysis: Callable[[pd.DataFrame], Any], *, level: float = 0.95
) -> pd.DataFrame:
    """Run an analysis on each imputed table, and combine the results by Rubin's rules.

    The estimate is the mean over the m tables. Its variance is the mean variance within a table,
    plus (1 + 1/m) times the variance between tables. The degrees of freedom are Barnard and
    Rubin's.

    Parameters
    ----------
    tables
        From ``model.impute(survey, n_draws=20)``.
    analysis
        Takes one table. Returns a fitted statsmodels model, or a DataFrame with the columns
        ``estimate``, ``standard_error`` and, unless the sample is large, ``df``. Give a ratio as
        its logarithm.
    level
        The interval's coverage.

    Returns
    -------
    DataFrame
        By the analysis's own rows: ``estimate``, ``lower``, ``upper``, ``standard_error``, ``df``,
        ``p_value``, and ``from_gaps``, the share of the variance that is due to the gaps. Draw
        about as many tables as that share is in per cent.

    Examples
    --------
    >>> from statsmodels.formula.api import ols
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(300, text_arm=True, random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, roots=["arm"]).fit(study.survey)
    >>> tables = model.impute(study.survey, n_draws=5)
    >>> pooled = bayesnet.pool(tables, lambda table: ols("habit_T2 ~ habit_T0", table).fit())
    >>> list(pooled.index)
    ['Intercept', 'habit_T0']
    """
    if not isinstance(tables, Sequence) or len(tables) < 2 or not callable(analysis):
        raise InputError(
            "pool needs a list of two or more tables, as from model.impute(survey, n_draws=20), "
            "and then a function that analyses one table."
        )
    results = [_as_table(analysis(table)) for table in tables]
    index, m = results[0].index, len(results)
    if not all(result.index.equals(index) for result in results):
        raise InputError("The analysis must give the same rows for every table. Fix its terms.")
    estimates, errors, dfs = np.array(results).T

    within, between = (errors**2).mean(axis=1), (1 + 1 / m) * estimates.var(axis=1, ddof=1)
    total = within + between
    from_gaps, complete = between / np.maximum(total, 1e-300), dfs.min(axis=1)
    observed = (complete + 1) / (complete + 3) * complete * (1 - from_gaps)
    df = observed / (1 + observed * from_gaps**2 / (m - 1))
    table = intervals(index, estimates.mean(axis=1), np.sqrt(total), df, level)
    return table.assign(from_gaps=from_gaps)


def _as_table(result: Any) -> pd.DataFrame:
    large = 1e6  # degrees of freedom at which Student's distribution is the normal one
    if hasattr(result, "bse"):
        df = getattr(result, "df_resid_inference", result.df_resid)
        result = pd.DataFrame({"estimate": result.params, "standard_error": result.bse, "df": df})
    if not isinstance(result, pd.DataFrame) or {"estimate", "standard_error"} - set(result):
        raise InputError(
            "The analysis must return a fitted statsmodels model, or a DataFrame with the columns "
            "estimate and standard_error."
        )
    table = result[["estimate", "standard_error"]].assign(
        df=np.minimum(result.get("df", large), large)
    )
    return checks.numbers(table, "The analysis's result", missing_ok=False, codes=False)
