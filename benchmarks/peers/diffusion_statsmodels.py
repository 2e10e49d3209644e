"""The usual regression of a pupil on her friends, forwards and backwards, in statsmodels."""

import networkx as nx
import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.linalg import block_diag


def claims(network: nx.DiGraph, pupils: pd.DataFrame, followup: pd.Series) -> tuple[bool, bool]:
    """Whether forward is above zero; and whether, too, it is above backward."""
    waves = pupils[["activity"]].assign(later=pupils["pupil"].map(followup))
    waves -= waves.groupby(pupils["group"]).transform("mean")
    named = nx.to_scipy_sparse_array(network, pupils["pupil"].tolist()).T
    own, namers = (waves / waves.std()).to_numpy(), named.sum(axis=1) > 0
    friends, own = (named @ own)[namers] / named.sum(axis=1)[namers, None], own[namers]
    # Both regressions in one, so that their difference has a standard error.
    design = block_diag(*(np.c_[friends[:, wave], own[:, wave]] for wave in (0, 1)))
    classes = np.tile(pd.factorize(pupils["group"][namers])[0], 2)
    fit = sm.OLS(np.r_[own[:, 1], own[:, 0]], design).fit(
        cov_type="cluster", cov_kwds={"groups": classes}, use_t=True
    )
    forward, difference = fit.t_test([[1, 0, 0, 0], [1, 0, -1, 0]]).conf_int()[:, 0] > 0
    return bool(forward), bool(forward and difference)
