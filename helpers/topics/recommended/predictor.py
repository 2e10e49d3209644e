"""The recommended model: small-area estimates from activity, covariates and position."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from helpers import InputError, checks
from helpers.repeat import Seed
from helpers.topics.area_model import AreaModel
from helpers.topics.data.alignment import AreaTables
from helpers.topics.recommended import features, sampling
from helpers.topics.recommended.disease import Disease
from helpers.topics.recommended.settings import OWN, PARTS, RANGE, pooled_prior
from helpers.topics.recommended.survey_design import choose_areas
from helpers.topics.recommended.waves import find_waves


@dataclass(eq=False, repr=False, kw_only=True)
class AreaPredictor(AreaModel):
    """Estimate each disease in every area, from its own figure and from areas like it.

    Each disease is a Gaussian process: a linear kernel on activity, another on covariates, a
    Matérn 3/2 kernel on position, and an effect of each area's own. Given their precision, figures
    scatter about that truth by a normal, binomial or Poisson law, and each is trusted as far as it
    deserves (Fay and Herriot 1979; Clayton and Kaldor 1987). The parts' strengths and the spatial
    range are found by marginal likelihood. Diseases lend each other a prior on them, so one
    column's estimates can shift a little when another is added.

    With ``people`` or ``expected``, the logarithm of that size is one more covariate. An outcome
    with no negative figure gets no negative estimate or limit. A figure that lies six robust
    standard deviations from its estimate informs no other area, and is listed.

    Parameters
    ----------
    use_activity, use_position : bool
        Switch a part off to see what the others do alone.
    max_landmarks : int
        The spatial part is carried by at most this many well spread areas. Raise it for finer
        detail on a map with more; time grows with its square.
    random_state : int, Generator or None
        Accepted so that models can be swapped. The fit has nothing random in it.

    Attributes
    ----------
    variance_shares_ : DataFrame
        By disease, the share of variance put down to each part, and to ``noise``. With precision,
        that is the areas' own effects alone. A rough guide, where parts go together.
    kernel_ : DataFrame
        By disease, each part's strength relative to the noise, and ``range_km``, at which the
        spatial correlation is about a half.
    deviations_ : DataFrame
        Area by disease: the standard deviation that goes with :meth:`predict_interval`.
    average_ : Series
        By disease, all cases over all ``people`` or ``expected``; or else the mean estimate.
    outliers_ : DataFrame
        The wild figures: ``area``, ``disease`` and ``figure``. Check them for typing errors.
    converged_ : bool
    report_ : list of str
        What was fitted, and which areas and figures needed special care.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(80, 100_000)
    >>> model = topics.AreaPredictor().fit(city.counts, city.outcomes[:60], city.coordinates)
    >>> model.predict().shape
    (80, 20)
    """

    use_activity: bool = True
    use_position: bool = True
    max_landmarks: int = 1000
    random_state: Seed = 0

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        checks.require_whole("max_landmarks", self.max_landmarks, 10, 10_000)
        outcomes, kind = tables.outcomes, tables.precision.kind
        checks.refuse_any(
            outcomes.columns[outcomes.max() == outcomes.min()],
            "outcomes has the same value in every surveyed area for",
            "There is nothing to learn from such a column, so leave it out.",
        )
        self._parts, self._known = self._gather_parts(tables), outcomes.notna()
        diseases = [
            Disease(list(self._parts.values()), sampling.surveys_of(tables, name), bool(kind))
            for name in outcomes
        ]
        prior = pooled_prior([disease.first_look for disease in diseases], diseases[0].vague)
        results = []
        for disease in diseases:
            process, mean, variance = disease.finish(prior)
            results.append((mean, variance, process.logs, process.explained(), process.converged))
        means, variances, logs, explained, converged = map(np.array, zip(*results, strict=True))

        self._scales = [disease.survey.scale for disease in diseases]
        self._mean, self._deviation = tables.label(means.T), tables.label(np.sqrt(variances.T))
        moments = map(sampling.Scale.moments, self._scales, means, variances)
        estimates, spread = np.transpose(list(moments), (1, 2, 0))
        self.deviations_ = tables.label(np.sqrt(spread))
        self.average_ = tables.label(estimates).mean()
        if kind in ("people", "expected"):
            exposure = tables.precision.exposure.where(self._known)
            self.average_ = (outcomes * exposure).sum() / exposure.sum()
        self._describe_settings(logs, explained, bool(tables.earlier))
        self._describe_trouble(tables, diseases, converged)
        return estimates

    def _gather_parts(self, tables: AreaTables) -> dict[str, features.Part]:
        parts, surveyed = {}, tables.outcomes.notna().any(axis=1).to_numpy()
        if self.use_activity and tables.counts is not None:
            parts["activity"] = features.activity_part(tables.counts.to_numpy(), surveyed)
        if self.use_position and tables.coordinates is not None:
            waves, spectrum = find_waves(tables.coordinates.to_numpy(), self.max_landmarks)
            parts["position"] = features.Part(waves, spectrum=spectrum)
        if tables.covariates is not None:
            parts["covariates"] = features.covariate_part(tables.covariates, surveyed)
            gaps = tables.covariates.index[tables.covariates.isna().any(axis=1)]
            self._note("Areas that lack a covariate, and are given its average", gaps)
        if tables.precision.kind in ("people", "expected"):
            sizes = tables.precision.exposure.where(tables.outcomes.notna())
            parts["size"] = features.size_part(sizes)
        if not (parts or tables.precision.kind or tables.earlier):
            raise InputError(
                "Without activity, the model needs coordinates or covariates to go on."
            )
        return parts

    def _describe_settings(self, logs: np.ndarray, explained: np.ndarray, yearly: bool) -> None:
        diseases, own = self._known.columns, np.exp(logs[:, OWN])
        fitted = [*self._parts, *["earlier years"] * yearly]
        shown = list(dict.fromkeys(["activity", "position", *fitted]))
        strengths = pd.DataFrame(np.exp(logs[:, PARTS]) / own[:, None], diseases, fitted)
        self.kernel_ = strengths.reindex(columns=shown, fill_value=0.0)
        self.kernel_["range_km"] = np.exp(logs[:, RANGE]) if "position" in fitted else np.nan
        shares = pd.DataFrame(explained, diseases, fitted).reindex(columns=shown, fill_value=0.0)
        shares["noise"] = own
        self.variance_shares_ = shares.div(shares.sum(axis=1), axis=0)

    def _describe_trouble(
        self, tables: AreaTables, diseases: list[Disease], converged: np.ndarray
    ) -> None:
        outcomes = tables.outcomes
        if tables.earlier:
            self.report_.append(f"Earlier years used: {', '.join(map(str, tables.earlier))}.")
        wild = [
            (outcomes.index[row], name, disease.survey.figures[row])
            for name, disease in zip(outcomes, diseases, strict=True)
            for row in disease.wild
        ]
        self.outliers_ = pd.DataFrame(wild, columns=["area", "disease", "figure"])
        self._note(
            "Wild figures, kept from the other areas' estimates; check them for typing errors",
            pd.Index([f"{area}, {name}: {figure:.4g}" for area, name, figure in wild]),
        )
        self.converged_ = bool(converged.all())
        if not self.converged_:
            message = f"The fit of {checks.some(outcomes.columns[~converged])} had not settled."
            warnings.warn(message, ConvergenceWarning, stacklevel=5)

    def predict_interval(self, level: float = 0.9) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return limits for each area's true value; without precision, for a new survey's figure.

        Parameters
        ----------
        level : float
            The probability that the interval holds the value.

        Returns
        -------
        lower, upper : DataFrame
            Area by disease.

        Examples
        --------
        >>> from helpers import topics
        >>> survey = topics.synthetic.make_survey(60)
        >>> model = topics.AreaPredictor().fit(None, survey.cases, people=survey.people)
        >>> lower, upper = model.predict_interval(0.95)
        >>> bool((lower > 0).all(axis=None))
        True
        """
        check_is_fitted(self, "predictions_")
        checks.require_between("level", level, 0.01, 0.9999)
        margin = self._deviation * special.stdtrit(self._known.sum() - 1, (1 + level) / 2)
        lower, upper = self._mean - margin, self._mean + margin
        for name, scale in zip(self._mean, self._scales, strict=True):
            lower[name], upper[name] = scale.to_data(lower[name]), scale.to_data(upper[name])
        return lower, upper

    def exceedance(self, threshold: float | pd.Series | None = None) -> pd.DataFrame:
        """Return the probability that each area lies above a threshold.

        Like the intervals, it is about the true value if precision was given, and otherwise
        about a new survey's figure. Above 0.975, a 95% interval lies wholly over the threshold.

        Parameters
        ----------
        threshold : float or Series by disease, optional
            In the unit of :meth:`predict`. By default, each disease's ``average_``.

        Returns
        -------
        DataFrame
            Area by disease.

        Examples
        --------
        >>> from helpers import topics
        >>> survey = topics.synthetic.make_survey(60)
        >>> model = topics.AreaPredictor().fit(None, survey.cases, people=survey.people)
        >>> bool((model.exceedance(0.9) < 0.01).all(axis=None))
        True
        """
        check_is_fitted(self, "predictions_")
        given = pd.Series(self.average_ if threshold is None else threshold, self._mean.columns)
        limits = []
        for (name, limit), scale in zip(given.items(), self._scales, strict=True):
            checks.require_between(f"The threshold for {name!r}", limit, *scale.bounds)
            with np.errstate(divide="ignore"):
                limits.append(float(scale.to_model(limit)))
        return special.stdtr(
            self._known.sum().to_numpy() - 1, (self._mean - limits) / self._deviation
        )

    def survey_next(self, n_areas: int = 10) -> pd.DataFrame:
        """Choose the areas whose survey would teach most about all that is still unknown.

        Areas are picked one at a time, each allowing for those before it, for a disease with
        the median strengths and range. Any area with an unknown outcome can be picked.

        Parameters
        ----------
        n_areas : int
            The list is shorter if fewer areas are left.

        Returns
        -------
        DataFrame
            By area, in order: ``rank``, and ``uncertainty_removed``, the share of the variance
            of the unknown values (noise apart) that is gone once the list down to that area is
            surveyed.

        Examples
        --------
        >>> from helpers import topics
        >>> city = topics.synthetic.make_study(80, 100_000)
        >>> model = topics.AreaPredictor().fit(city.counts, city.outcomes[:60], city.coordinates)
        >>> model.survey_next(3)["rank"].tolist()
        [1, 2, 3]
        """
        check_is_fitted(self, "predictions_")
        checks.require_whole("n_areas", n_areas, 1)
        typical, known = self.kernel_.median(), self._known.mean(axis=1).to_numpy()
        columns = [np.empty((len(known), 0))]
        for name, part in self._parts.items():
            shares = np.exp(part.spectrum(np.log(typical["range_km"]))) if part.spectrum else 1
            columns.append(part.columns * np.sqrt(typical[name] * shares))
        removed = choose_areas(np.hstack(columns), known, min(n_areas, (known < 1).sum()))
        plan = {"rank": np.arange(len(removed)) + 1, "uncertainty_removed": removed.values()}
        return pd.DataFrame(plan, self._known.index[list(removed)])
