"""The simulated city as the raw rows and files that a researcher would have."""

from pathlib import Path

import numpy as np
import pandas as pd

from helpers import checks
from helpers.datasets.examples import write_tables
from helpers.repeat import Seed, generator
from helpers.topics.synthetic import city
from helpers.topics.synthetic.study import Study, make_study
from helpers.topics.synthetic.survey import make_survey


def sample_checkins(study: Study, n_checkins: int, random_state: Seed = 0) -> pd.DataFrame:
    """Draw raw check-ins from a study's city, in outings of four within one area.

    Parameters
    ----------
    study : Study
    n_checkins : int
    random_state : int, Generator or None

    Returns
    -------
    DataFrame
        ``user``, ``time``, ``category``, ``latitude`` and ``longitude``.

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> topics.synthetic.sample_checkins(city, 8).shape
    (8, 5)
    """
    checks.require_whole("n_checkins", n_checkins, 1)
    rng = generator(random_state)
    outing, stop = np.divmod(np.arange(n_checkins), 4)
    counts = study.counts.to_numpy()
    totals = counts.sum(axis=1)
    area = rng.choice(len(totals), outing[-1] + 1, p=totals / totals.sum())[outing]
    ticket = (totals.cumsum() - totals)[area] + rng.integers(totals[area])
    category = np.searchsorted(counts.cumsum(), ticket, side="right") % counts.shape[1]
    longitude, latitude = city.points_inside(study.boundaries.geometry.to_numpy()[area], rng).T
    user, week = np.divmod(outing, 10)
    minutes = week * 7 * 24 * 60 + stop * 90 + rng.integers(60, size=n_checkins)
    return pd.DataFrame(
        {
            "user": "U" + pd.Index(user + 1).astype(str).str.zfill(3),
            "time": pd.Timestamp("2013-04-01 11:00") + pd.to_timedelta(minutes, unit="min"),
            "category": study.counts.columns[category],
            "latitude": latitude,
            "longitude": longitude,
        }
    )


def write_study(folder: str | Path) -> None:
    """Write the example files of chapter 3 into ``folder``.

    Parameters
    ----------
    folder : str or Path
        It is made if need be. Files of the same names are replaced.

    Examples
    --------
    >>> from helpers import topics
    >>> import tempfile
    >>> topics.synthetic.write_study(tempfile.mkdtemp())
    """
    study = make_study()
    survey = make_survey()
    samples = survey.cases.assign(asked=survey.people).astype("Int64").join(survey.covariates)
    pairs = study.transitions.pivot(index="source", columns="target", values="count")
    tables = {
        "counts": study.counts.reset_index(),
        "prevalence": study.prevalence.reset_index(),
        "survey": study.outcomes.sample(frac=0.7, random_state=0)
        .sort_index()
        .round(4)
        .reset_index(),
        "samples": samples.round(2).reset_index(),
        "transitions": pairs.fillna(0).astype(int).reset_index(),
        "checkins": sample_checkins(study, 4000),
    }
    write_tables(tables, folder, index=False)
    study.boundaries.to_file(Path(folder, "boundaries.geojson"), COORDINATE_PRECISION=6)
