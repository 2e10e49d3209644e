"""What an analyst would write instead, with pandas, scikit-learn and statsmodels."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from helpers.cascades.recommended.background import RIDGE


def saito_with_pandas(network: pd.DataFrame, events: pd.DataFrame, rounds: int) -> float:
    """Join events to arcs with pandas, run Saito's EM in NumPy, and return the log-likelihood."""
    arcs = network.rename(columns={"source": "v", "target": "u"})
    log = events.rename(columns={"person": "u"})
    earlier = log.rename(columns={"u": "v", "time": "since"})
    # Joining only the arcs between active sites spares a table of 8 million failures.
    both = earlier.merge(arcs[arcs["u"].isin(log["u"])].reset_index(names="arc")).merge(log)
    active = arcs["v"].map(log["u"].value_counts()).fillna(0).to_numpy()
    failures = active - np.bincount(both["arc"], minlength=len(arcs))
    parents = both[both["since"] <= both["time"]]
    arc, trial = parents["arc"].to_numpy(), parents.groupby(["cascade", "u"]).ngroup().to_numpy()
    # An arc that never succeeded has probability 0, and needs no EM.
    live, arc = np.unique(arc, return_inverse=True)
    failures = failures[live]
    tries, p = failures + np.bincount(arc), np.ones(len(live))
    with np.errstate(divide="ignore"):
        for _ in range(rounds):
            hit = -np.expm1(np.bincount(trial, np.log1p(-p[arc])))
            p = np.minimum(np.bincount(arc, p[arc] / hit[trial]) / tries, 1)
        hit = -np.expm1(np.bincount(trial, np.log1p(-p[arc])))
    return float(np.log(hit).sum() + failures[failures > 0] @ np.log1p(-p[failures > 0]))


def _design(trials: pd.DataFrame) -> sparse.csr_array:
    routine = pd.factorize(trials["person"])[0] * 7 + trials["date"].dt.dayofweek
    groups = OneHotEncoder().fit_transform(
        np.column_stack([routine, pd.factorize(trials["date"])[0]])
    )
    measures = [np.ones(len(trials)), trials["yesterday"], trials["week_before"]]
    return sparse.hstack(
        [groups, np.column_stack([*measures, trials["senders"].clip(upper=3)])], "csr"
    )


def wald_z_with_scikit_learn(trials: pd.DataFrame, solver: str) -> float:
    """Fit the background regression on a sparse design, and add the standard error."""
    x = _design(trials)
    model = LogisticRegression(C=1 / RIDGE, fit_intercept=False, solver=solver, max_iter=1000)
    chance = model.fit(x, trials["success"]).predict_proba(x)[:, 1]
    hessian = (x.T @ x.multiply((chance * (1 - chance))[:, None])).toarray()
    return float(
        model.coef_[0, -1] * np.linalg.cholesky(hessian + RIDGE * np.eye(len(hessian)))[-1, -1]
    )


def wald_z_with_statsmodels(trials: pd.DataFrame) -> float:
    """Fit the same model without a ridge, with one redundant dummy dropped for each weekday."""
    x = _design(trials).toarray()
    first_date = x.shape[1] - 4 - trials["date"].nunique()
    x = np.delete(x, [*range(first_date, first_date + 7), x.shape[1] - 4], axis=1)
    return float(sm.Logit(trials["success"].to_numpy(float), x).fit(disp=False).tvalues[-1])
