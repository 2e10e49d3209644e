"""Body mass index and the paper's wellness score (section 3.1)."""

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import gaussian_kde

from helpers import checks
from helpers.cascades.data._diary import Diary
from helpers.cascades.data._indexing import positions_in
from helpers.cascades.data.checking import (
    PLAUSIBLE,
    Floats,
    as_times,
    check_steps,
    day_numbers,
    require_shared_ids,
    require_table,
)
from helpers.errors import InputError
from helpers.repeat import Seed, generator
from helpers.reports import attach_report, counted

# The paper gives the form of the score, but neither its weights nor its utilities. Ours fall
# smoothly through one half at a customary threshold: (threshold, softness, weight).
_BMI_UTILITY = (30.0, 2.5, 0.4)
_MARKER_UTILITIES = {"tg_hdl": (3.5, 1.0, 0.2), "ldl": (160.0, 20.0, 0.2), "hba1c": (6.5, 0.4, 0.2)}
_UNDERWEIGHT = 18.5
_LIFESTYLE_WEIGHT, _STEP_GOAL, _MONTH = 0.4, 10_000, 30
_LIFTED_BELOW = 30.0
# Enough draws to place a percentile to within about half a point.
_N_CHAINS, _CHAIN_LENGTH = 1000, 100


def bmi(measurements: pd.DataFrame) -> pd.Series:
    """Divide each row's ``weight`` in kilograms by the square of its ``height`` in metres.

    Parameters
    ----------
    measurements : pandas.DataFrame

    Returns
    -------
    pandas.Series
        In kg/m², by row.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import cascades
    >>> cascades.bmi(pd.DataFrame({"height": [2.0], "weight": [100]})).tolist()
    [25.0]
    """
    body = _plausible(measurements, ["height", "weight"])
    return (body["weight"] / body["height"] ** 2).rename("bmi")


def wellness_score(
    measurements: pd.DataFrame, steps: pd.DataFrame, random_state: Seed = 0
) -> pd.DataFrame:
    """Score each clinic visit from 15 to 100. A teaching construct, not a clinical score.

    The raw score is ``b1 U(BMI) + b2 r1 U(TG/HDL) + b3 r2 U(LDL) + b4 r3 U(HbA1c)``, where each
    ``r`` is the marker's correlation with BMI (zero if negative), plus the last 30 days' mean
    steps as a share of 10,000. It is remapped to a percentile by Metropolis sampling from the
    density of the raw scores, and the distance below the 30th percentile is halved.

    Parameters
    ----------
    measurements : pandas.DataFrame
        ``person``, ``date``, ``height`` (m), ``weight`` (kg), ``triglycerides``, ``hdl``,
        ``ldl`` (mg/dL) and ``hba1c`` (%).
    steps : pandas.DataFrame
    random_state : int, Generator or None

    Returns
    -------
    pandas.DataFrame
        ``person``, ``date``, ``bmi``, ``raw`` and ``wellness``. A visit that lacks a part has no
        score.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> scores = cascades.wellness_score(study.measurements, study.steps)
    >>> bool(scores["wellness"].between(15, 100).all())
    True
    """
    require_table(measurements, ["person", "date"], "measurements")
    visits = measurements[["person"]].assign(date=as_times(measurements["date"], "measurements"))
    checks.require_unique(visits, ["person", "date"], "measurements")
    index = bmi(measurements)
    blood = _plausible(measurements, list(PLAUSIBLE)).eval("tg_hdl = triglycerides / hdl")
    correlation = blood.assign(bmi=index).corr()["bmi"].fillna(0).clip(lower=0)

    raw = _utility(index, *_BMI_UTILITY) * expit(2 * (index - _UNDERWEIGHT))
    for marker, shape in _MARKER_UTILITIES.items():
        raw += correlation[marker] * _utility(blood[marker], *shape)
    raw += _LIFESTYLE_WEIGHT * np.minimum(_recent_steps(visits, steps) / _STEP_GOAL, 1)
    if raw.nunique() < 3:
        raise InputError("A percentile needs at least three different complete visits with steps.")

    percentile = _percentile(raw.to_numpy(), generator(random_state))
    scores = visits.assign(
        bmi=index, raw=raw, wellness=np.maximum(percentile, (percentile + _LIFTED_BELOW) / 2)
    )
    unscored = {"Visits that lack a measurement or recent steps": int(raw.isna().sum())}
    return attach_report(scores, [f"Scored {raw.count():,} visits.", *counted(unscored)])


def _plausible(measurements: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    require_table(measurements, [], "measurements", with_gaps=names)
    values = checks.numbers(measurements[names], "measurements")
    for name in names:
        low, high, unit = PLAUSIBLE[name]
        if len(wrong := values[name][(values[name] < low) | (values[name] > high)]):
            raise InputError(
                f"measurements, column {name!r}, row {wrong.index[0]}: {wrong.iloc[0]:g} is not "
                f"plausible in {unit}. Convert the column to that unit, or blank the value."
            )
    return values


def _utility(values: pd.Series, threshold: float, softness: float, weight: float) -> pd.Series:
    return weight * expit((threshold - values) / softness)


def _recent_steps(visits: pd.DataFrame, steps: pd.DataFrame) -> Floats:
    steps, _ = check_steps(steps)
    people = pd.Index(steps["person"].unique())
    require_shared_ids(visits["person"], people, "people who were measured", "the steps table")
    diary, first = Diary(steps, people), day_numbers(visits["date"]) - _MONTH + 1
    return diary.mean(diary.steps, positions_in(people, visits["person"]), first, _MONTH)


def _percentile(raw: Floats, rng: np.random.Generator) -> Floats:
    """Rank each score among Metropolis draws from a smooth density of all the scores."""
    scores = np.sort(raw[np.isfinite(raw)])
    spread = scores.std()
    grid = np.linspace(scores[0] - 3 * spread, scores[-1] + 3 * spread, 300)
    # Half of Scott's bandwidth: more would pull the percentiles towards the middle.
    height = gaussian_kde(scores, len(scores) ** -0.2 / 2)(grid)
    chains = [rng.choice(scores, _N_CHAINS)]
    for _ in range(_CHAIN_LENGTH):
        proposal = chains[-1] + rng.normal(0, 2 * spread, _N_CHAINS)
        here, there = np.interp([chains[-1], proposal], grid, height, left=0, right=0)
        chains.append(np.where(rng.random(_N_CHAINS) * here < there, proposal, chains[-1]))
    draws = np.sort(chains[_CHAIN_LENGTH // 4 :], axis=None)
    return np.where(np.isnan(raw), np.nan, 100 * np.searchsorted(draws, raw) / len(draws))
