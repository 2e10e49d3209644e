"""The models to beat: the training mean, the paper's baselines, and topics followed by ridge."""

import warnings
from dataclasses import KW_ONLY, dataclass

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVR

from helpers import checks
from helpers.repeat import Seed
from helpers.reports import counted
from helpers.topics.area_model import AreaModel
from helpers.topics.data.alignment import AreaTables
from helpers.topics.data.checking import check_by_year, require_matched
from helpers.topics.lifestyles import Lifestyles
from helpers.topics.published.ridge import choose_penalty, ridge_weights


class TrainingMean(AreaModel):
    """Predict each disease's mean over the surveyed areas, everywhere.

    A model that cannot beat this has learnt nothing about areas.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> topics.TrainingMean().fit(city.counts, city.outcomes[:30]).predict().shape
    (40, 20)
    """

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        weights = tables.precision.weights(tables.outcomes)
        return np.tile((weights * tables.outcomes).sum() / weights.sum(), (len(weights), 1))


@dataclass(eq=False, repr=False)
class PMF(AreaModel):
    """Probabilistic matrix factorisation of the outcomes alone, a baseline of the paper.

    It minimises ``‖known ⊙ (H − LΛᵀ)‖² + penalty (‖L‖² + ‖Λ‖²)``, by filling in the unknown
    cells and shrinking singular values in turn. An area with no known outcome appears only in
    the penalty, so its prediction is zero.

    Parameters
    ----------
    n_factors : int
        The paper's K.
    penalty : float
        The weight on the factors' squares.
    max_iter : int
        The most rounds.

    Attributes
    ----------
    converged_ : bool

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> topics.PMF().fit(city.counts, city.outcomes[:30]).predict().shape
    (40, 20)
    """

    n_factors: int = 50
    _: KW_ONLY
    penalty: float = 0.5
    max_iter: int = 5000

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        checks.require_whole("n_factors", self.n_factors, 1)
        checks.require_between("penalty", self.penalty, 0, np.inf)
        checks.require_whole("max_iter", self.max_iter, 1)
        outcomes, estimate = tables.outcomes.to_numpy(), np.zeros(tables.outcomes.shape)
        for _ in range(self.max_iter):
            filled = np.where(np.isnan(outcomes), estimate, outcomes)
            _, singular, right = np.linalg.svd(filled, full_matrices=False)
            rank = min(self.n_factors, (singular > self.penalty).sum())
            shrink = 1 - self.penalty / singular[:rank]
            before, estimate = estimate, (filled @ right[:rank].T * shrink) @ right[:rank]
            self.converged_ = bool(np.linalg.norm(estimate - before) <= 1e-6 * singular[0])
            if self.converged_:
                return estimate
        warnings.warn(
            f"PMF had not settled after {self.max_iter} rounds. Raise max_iter.",
            ConvergenceWarning,
            stacklevel=4,
        )
        return estimate


@dataclass(eq=False, repr=False)
class HistoryRegression(AreaModel):
    """Predict this year's value from the same area's earlier ones: the paper's BR and SVR.

    Parameters
    ----------
    history : DataFrame
        Earlier years' values of the same diseases, by year and area, such as
        ``evolution_rates(prevalence).loc[:2012]``. A gap is filled with that year's mean.
    method : {"boosting", "svr"}
        Gradient-boosted trees, one model for all diseases on standardised values; or support
        vector regression with a radial kernel, one model for each disease. Its time grows with
        the square of the number of areas.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> history = topics.evolution_rates(city.prevalence).loc[:2012]
    >>> topics.HistoryRegression(history, "svr").fit(None, city.outcomes).predict().shape
    (40, 20)
    """

    history: pd.DataFrame
    method: str = "boosting"

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        checks.require_choice("method", self.method, ("boosting", "svr"))
        past = self._standardised_past(tables.outcomes)
        outcomes, centre, scale = _standardise(tables.outcomes)
        known = ~np.isnan(outcomes)
        # The paper gives no settings. These are cautious, since one year says little of the next.
        if self.method == "boosting":
            trees = HistGradientBoostingRegressor(
                max_iter=30, max_depth=3, max_bins=32, early_stopping=False, random_state=0
            ).fit(past[known], outcomes[known])
            estimate = trees.predict(past.reshape(known.size, -1)).reshape(known.shape)
        else:
            machine = SVR(C=0.3, epsilon=0.7, gamma=0.1)
            estimate = np.column_stack(
                [
                    machine.fit(past[rows, j], outcomes[rows, j]).predict(past[:, j])
                    for j, rows in enumerate(known.T)
                ]
            )
        return centre + scale * estimate

    def _standardised_past(self, outcomes: pd.DataFrame) -> np.ndarray:
        """Area by disease by year."""
        history = check_by_year(self.history, "history")
        checks.require_columns(history, outcomes.columns, "history")
        if not outcomes.index.isin(codes := history.index.unique("area")).any():
            require_matched(outcomes.index, "counts", codes, "history")
        years = {y: rows.loc[y].reindex_like(outcomes) for y, rows in history.groupby(level="year")}
        size = outcomes.abs().max().max()
        checks.refuse_any(
            [y for y, rows in years.items() if (rows - outcomes).abs().max().max() < 1e-6 * size],
            "history holds the outcomes themselves, under",
            "The model would see the answers. Give it only the years before that.",
        )
        past = np.stack([_standardise(rows)[0] for rows in years.values()], axis=-1)
        gaps = np.isnan(past).sum()
        self.report_ += counted({"Gaps in the history, filled with that year's mean": gaps})
        return np.nan_to_num(past)


@dataclass(eq=False, repr=False)
class TopicRidge(AreaModel):
    """Fit :class:`Lifestyles` to the check-ins, then regress each disease on the mixes.

    This is the paper's idea in two plain steps, with an intercept and with few lifestyles.

    Parameters
    ----------
    n_lifestyles : int
    random_state : int, Generator or None

    Attributes
    ----------
    lifestyles_ : Lifestyles
    effects_ : DataFrame
        Lifestyle by disease: how far an area with that lifestyle alone lies from the mean.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> topics.TopicRidge(4).fit(city.counts, city.outcomes[:30]).predict().shape
    (40, 20)
    """

    n_lifestyles: int = 8
    _: KW_ONLY
    random_state: Seed = 0

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        self.lifestyles_ = Lifestyles(self.n_lifestyles, random_state=self.random_state)
        mix = self.lifestyles_.fit(tables.require_counts()).mix_
        outcomes, centre, scale = _standardise(tables.outcomes)
        features = (mix - mix[tables.outcomes.notna().any(axis=1)].mean()).to_numpy()
        weights = ridge_weights(features, outcomes, choose_penalty(features, outcomes)) * scale
        self.effects_ = pd.DataFrame(weights, mix.columns, tables.outcomes.columns)
        return centre + features @ weights


def _standardise(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    centre, spread = table.mean().to_numpy(), table.std().to_numpy()
    scale = np.where(spread > 0, spread, 1.0)
    return (table.to_numpy() - centre) / scale, centre, scale
