"""What every model of disease by area shares: its checks, its ``fit`` and its ``predict``."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.reports import counted
from helpers.topics.data.alignment import AreaTables, align_tables
from helpers.topics.data.precision import ByArea


class AreaModel(BaseEstimator):
    """A model that fills in a table of areas by diseases. Subclasses write ``_estimate``."""

    def fit(
        self,
        counts: pd.DataFrame | None,
        outcomes: pd.DataFrame | pd.Series,
        coordinates: pd.DataFrame | None = None,
        covariates: ByArea = None,
        standard_errors: ByArea = None,
        people: ByArea = None,
        expected: ByArea = None,
    ) -> Self:
        """Learn from the areas whose outcomes are known. Tables are matched by label.

        Only :class:`AreaPredictor` uses position, covariates, precision and earlier years.

        Parameters
        ----------
        counts : DataFrame or None
            Activity, area by category, for surveyed and unsurveyed areas alike. Only each
            area's shares matter.
        outcomes : DataFrame
            Area by disease. An unknown value is NaN; an unsurveyed area may be left out. If it
            is indexed by year and area, the last year is estimated with help from up to five
            before it.
        coordinates : DataFrame, optional
            Each area's x and y in km, as :func:`area_centres` gives them.
        covariates : DataFrame, optional
            Area by variable, such as deprivation. A column of text is a set of categories.
        standard_errors, people, expected : DataFrame or Series, optional
            At most one, shaped like ``outcomes``; a Series serves every disease. With ``people``
            (how many were asked) or ``expected`` (cases, or person-years), outcomes are cases,
            and the estimates are shares or relative risks.

        Returns
        -------
        The fitted model.

        Examples
        --------
        >>> from helpers import topics
        >>> survey = topics.synthetic.make_survey(60)
        >>> model = topics.AreaPredictor().fit(
        ...     None, survey.cases, survey.coordinates, survey.covariates, people=survey.people
        ... )
        >>> model.predict().shape
        (60, 1)
        """
        tables = align_tables(
            counts, outcomes, coordinates, covariates, standard_errors, people, expected
        )
        self._fit_aligned(tables)
        if coordinates is not None:
            self._note(
                "Areas on the map with neither counts nor outcomes (a row of zeros in counts "
                "would add one), not predicted",
                coordinates.index.difference(tables.areas),
            )
        return self

    def _fit_aligned(self, tables: AreaTables) -> Self:
        known = tables.outcomes.notna()
        surveyed = known.any(axis=1)
        n_categories = 0 if tables.counts is None else tables.counts.shape[1]
        self.report_ = [
            f"Areas: {len(known):,}, of which {surveyed.sum():,} surveyed. "
            f"Categories: {n_categories:,}. Diseases: {known.shape[1]:,}."
        ]
        gaps = (~known[surveyed]).sum().sum()
        self.report_ += counted({"Values missing in surveyed areas, and predicted too": gaps})
        if tables.counts is not None:
            silent = known.index[~tables.counts.any(axis=1)]
            self._note("Areas with no check-ins, taken to have average activity", silent)
        self.predictions_ = tables.label(self._estimate(tables))
        return self

    def _note(self, what: str, names: pd.Index) -> None:
        if len(names):
            self.report_.append(f"{what}: {len(names):,} ({checks.some(sorted(names, key=str))}).")

    def predict(self) -> pd.DataFrame:
        """Return the model's estimate for every area and disease, surveyed or not.

        Returns
        -------
        DataFrame
            Area by disease: a share with ``people=``, a relative risk with ``expected=``.

        Examples
        --------
        >>> from helpers import topics
        >>> city = topics.synthetic.make_study(40, 10_000)
        >>> topics.TrainingMean().fit(city.counts, city.outcomes[:30]).predict().shape
        (40, 20)
        """
        check_is_fitted(self, "predictions_")
        return self.predictions_.copy()

    def _estimate(self, tables: AreaTables) -> np.ndarray:
        raise NotImplementedError
