"""The recommended model: a Gaussian process on activity and position, with intervals."""

import numpy as np
import pandas as pd
from scipy import linalg, special
from sklearn.utils.validation import check_is_fitted

from helpers import InputError, checks
from helpers.repeat import Seed
from helpers.topics import _gaussian_process as process
from helpers.topics._alignment import AreaTables
from helpers.topics._area_model import AreaModel, known_patterns, label_like_outcomes
from helpers.topics._spatial_fields import LandmarkField, Landmarks, excess
from helpers.topics._survey_design import Signal, choose_areas
from helpers.topics.lifestyles import city_prior

N_COMPONENTS = 50


class AreaPredictor(AreaModel):
    """Predict each disease from areas that are alike in activity, and from areas nearby.

    Each disease is a Gaussian process with three parts: a linear kernel on the square roots of
    smoothed activity shares, a Matérn 3/2 kernel on position, and noise. Their strengths and the
    spatial range are weighed by marginal likelihood on a grid, and predictions are averaged over
    it, so that the intervals allow for not knowing them. Diseases that are known in much the same
    areas lend each other a prior on those settings, so one column's predictions can shift a
    little when another is added.

    Parameters
    ----------
    use_activity, use_position : bool
        Switch a part off to see what the other does alone. Position needs ``coordinates``.
    max_landmarks : int
        Up to this many surveyed areas the spatial part is exact. Beyond it, the part is carried
        by this many evenly spread areas. Time grows with the cube of this number, and at most in
        proportion to the number of areas.
    random_state : int, Generator or None
        Accepted so that models can be swapped. The fit has nothing random in it.

    Attributes
    ----------
    variance_shares_ : DataFrame
        By disease, the shares of variance put down to ``activity`` and to ``noise``, and the
        rest, to ``position``. A rough guide, where activity and position go together.
    kernel_ : DataFrame
        By disease, the averaged settings: the strengths of ``activity`` and ``position``
        relative to the noise, and ``range_km``, at which the spatial correlation is about a half.
    deviations_ : DataFrame
        The standard deviation of what a new survey would measure, area by disease.
    report_ : list of str
        What was fitted, and which areas had no check-ins.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(80, 100_000)
    >>> model = topics.AreaPredictor().fit(city.counts, city.outcomes[:60], city.coordinates)
    >>> lower, upper = model.predict_interval(level=0.9)
    >>> model.predict().shape, len(model.survey_next(5))
    ((80, 20), 5)
    """

    def __init__(
        self,
        *,
        use_activity: bool = True,
        use_position: bool = True,
        max_landmarks: int = 1000,
        random_state: Seed = 0,
    ) -> None:
        self.use_activity = use_activity
        self.use_position = use_position
        self.max_landmarks = max_landmarks
        self.random_state = random_state

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        checks.require_whole("max_landmarks", self.max_landmarks, 10, 10_000)
        outcomes = tables.outcomes
        flat = outcomes.columns[outcomes.max() == outcomes.min()]
        if len(flat):
            raise InputError(
                f"In outcomes, {checks.some(flat)} has the same value in every surveyed area, so "
                "there is nothing to learn from. Leave out such columns."
            )
        self._inputs = self._gather_inputs(tables)
        centre, scale = outcomes.mean().to_numpy(), outcomes.std().to_numpy()
        (mean, square), (a, b, log_range, activity, noise) = process.fit_posterior(
            self._inputs, (outcomes.to_numpy() - centre) / scale, self.max_landmarks
        )
        variance = square - mean**2
        # Where check-ins are few or none, the effect of activity is partly unknown too.
        counts = tables.counts.to_numpy()
        n_categories = counts.any(axis=0).sum()
        guessed = n_categories / (counts.sum(axis=1) + n_categories)
        for rows, columns in known_patterns(outcomes.to_numpy()):
            variance[:, columns] += np.outer(excess(guessed, rows), activity[columns])

        self._known = outcomes.notna()
        self.deviations_ = label_like_outcomes(scale * np.sqrt(variance), tables)
        position = np.maximum(1 - activity - noise, 0) * (self._inputs.points is not None)
        parts = pd.DataFrame(
            {"activity": activity, "position": position, "noise": noise}, outcomes.columns
        )
        self.variance_shares_ = parts.div(parts.sum(axis=1), axis=0)
        self.kernel_ = pd.DataFrame(
            {"activity": a, "position": b, "range_km": np.exp(log_range)}, outcomes.columns
        )
        return centre + scale * mean

    def _gather_inputs(self, tables: AreaTables) -> process.Inputs:
        points = None
        if self.use_position and tables.coordinates is not None:
            points = tables.coordinates.to_numpy()
        if self.use_activity:
            return process.Inputs(activity_features(tables.counts.to_numpy()), points)
        if points is None:
            raise InputError("With use_activity=False, the model needs coordinates to go on.")
        return process.Inputs(np.empty((len(points), 0)), points)

    def predict_interval(self, level: float = 0.9) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the lower and upper limits of what a new survey of each area would measure.

        The interval includes the survey's own noise. It is Student's t, with the mean and
        variance of the prediction.
        """
        check_is_fitted(self, "predictions_")
        checks.require_between("level", level, 0.01, 0.9999)
        freedom = self._known.sum().to_numpy() - 1
        reach = special.stdtrit(freedom, (1 + level) / 2) * np.sqrt((freedom - 2) / freedom)
        margin = self.deviations_ * reach
        return self.predictions_ - margin, self.predictions_ + margin

    def survey_next(self, n_areas: int = 10) -> pd.DataFrame:
        """Choose the areas whose survey would teach most about all that is still unknown.

        Areas are picked one at a time, each allowing for those before it, for a disease with
        the median strengths and range. Any area with an unknown outcome can be picked.

        Returns
        -------
        DataFrame
            By area, in order: ``rank``, and ``uncertainty_removed``, the share of the variance
            of the unknown values (survey noise apart) that is gone once the list down to that
            area is surveyed. It is shorter than ``n_areas`` if fewer areas are left.
        """
        check_is_fitted(self, "predictions_")
        checks.require_whole("n_areas", n_areas, 1)
        a, b, range_km = self.kernel_.median()
        field = None
        if (points := self._inputs.points) is not None:
            field = LandmarkField(Landmarks(points, points, self.max_landmarks), range_km)
        signal = Signal(np.sqrt(a) * self._inputs.activity, field, b)
        known = self._known.mean(axis=1).to_numpy()
        rows, removed = choose_areas(signal, known, min(n_areas, (known < 1).sum()))
        return pd.DataFrame(
            {"rank": np.arange(len(rows)) + 1, "uncertainty_removed": removed},
            self._known.index[rows],
        )


def activity_features(counts: np.ndarray) -> np.ndarray:
    """Return the main components of the square roots of each area's shares of check-ins.

    Every area gets as many extra check-ins as there are categories, shared out as in the average
    area, so that an area with three check-ins does not look extreme.
    """
    counts = counts[:, counts.any(axis=0)]
    n_areas, n_categories = counts.shape
    totals = counts.sum(axis=1, keepdims=True)
    roots = np.sqrt((counts + city_prior(counts)) / (totals + n_categories))
    roots -= roots.mean(axis=0)
    if np.abs(roots).max() < 1e-12:
        return np.empty((n_areas, 0))
    if n_categories > n_areas:
        # The same products between areas, in no more columns than there are areas.
        roots = linalg.qr(roots.T, mode="r")[0][:n_areas].T
    if (width := roots.shape[1]) > N_COMPONENTS:
        main = (width - N_COMPONENTS, width - 1)
        roots = roots @ linalg.eigh(roots.T @ roots, subset_by_index=main)[1]
    return roots / np.sqrt((roots**2).sum() / n_areas)
