"""The size of a randomised arm's effect, estimated without selecting arcs."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg, stats
from sklearn.utils.validation import check_is_fitted

from helpers import checks
from helpers.bayesnet.data.checking import MAX_LEVELS, check_columns_vary
from helpers.bayesnet.data.layout import is_category, level_numbers, observed_levels
from helpers.bayesnet.networks.model import NetworkModel, require_model
from helpers.errors import InputError
from helpers.reports import attach_report

MIN_PEOPLE_PER_ARM = 5
PEOPLE_PER_TERM = 3


def treatment_effect(
    model: NetworkModel,
    survey: pd.DataFrame,
    arm: str,
    outcome: str,
    *,
    reference: Any = None,
    baseline: Sequence[str] | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """The mean difference that each arm makes to an outcome, against a reference arm.

    A graph drops weak arcs, so an effect read from it shrinks, often to zero. This regresses the
    outcome on the arm and all baseline variables, among those whose outcome is known, with HC3
    standard errors. A gap in a baseline variable gets its mean, which randomisation makes safe.
    The estimate assumes that, given arm and baseline, those who left resemble those who stayed.

    Parameters
    ----------
    model
        A fitted model, whose tiers say what came before the treatment.
    survey
        One row per person, with a numeric outcome.
    arm, outcome
        Column names.
    reference
        The arm to compare with. By default the first of an ordered category; else one named
        control, usual care, placebo or waiting list; else the lowest.
    baseline
        What to adjust for. By default the model's first tier, or without tiers its other roots.
    level
        The interval's coverage.

    Returns
    -------
    DataFrame
        By arm: ``estimate``, ``lower``, ``upper``, ``standard_error``, the ``people`` in that arm
        whose outcome is known, and the ``reference``.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(text_arm=True, random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, roots=["arm"], random_state=0).fit(study.survey)
    >>> treatment_effect(model, study.survey, "arm", "minutes_T2")["reference"].to_dict()
    {'basic': 'control', 'plus': 'control'}
    """
    checks.require_between("level", level, 0.5, 0.9999)
    checks.require_columns(survey, [arm, outcome], "survey")
    adjust = _baseline(model, arm, outcome) if baseline is None else baseline
    if isinstance(adjust, str) or arm == outcome or {arm, outcome} & set(adjust):
        raise InputError("The arm, the outcome and the list of baseline columns must all differ.")
    checks.require_columns(survey, adjust, "survey")
    response = checks.numbers(survey[outcome], "survey").to_numpy()
    check_columns_vary(response[:, None], [outcome])
    known = ~np.isnan(response) & survey[arm].notna().to_numpy()
    arms, dummies = _arms(survey[arm], known, reference)
    terms = np.column_stack(
        [np.empty((len(survey), 0)), *(_terms(survey[name]) for name in adjust)]
    )
    estimate, error, df = _robust_regression(dummies, terms[known], response[known], arm)
    margin = stats.t.ppf((1 + level) / 2, df) * error
    table = pd.DataFrame(
        {
            "estimate": estimate,
            "lower": estimate - margin,
            "upper": estimate + margin,
            "standard_error": error,
            "people": dummies.sum(axis=0),
            "reference": arms[0],
        },
        index=pd.Index(arms[1:], name=arm),
    )
    line = (
        f"Effect on {outcome} among {known.sum():,} people, adjusted for {len(adjust)} baseline "
        f"variables. Left out {(~known).sum():,} whose arm or outcome is unknown."
    )
    return attach_report(table, [line])


def _baseline(model: NetworkModel, arm: str, outcome: str) -> list[str]:
    """Only the first tier surely precedes treatment; adjusting for more could remove the effect."""
    require_model(model)
    check_is_fitted(model)
    nodes = model.graph_.nodes
    for name in (arm, outcome):
        checks.require_choice("The arm and the outcome each", name, nodes)
    first = min(tier for _, tier in nodes(data="tier"))
    if all(tier == first for _, tier in nodes(data="tier")):
        return [name for name, root in nodes(data="root") if root and name not in (arm, outcome)]
    if nodes[outcome]["tier"] <= nodes[arm]["tier"]:
        raise InputError(
            f"The outcome {outcome!r} is in no later tier than {arm!r}. Choose a later outcome, "
            "or say what to adjust for with baseline=."
        )
    return [name for name, tier in nodes(data="tier") if tier == first and name != arm]


def _arms(column: pd.Series, known: np.ndarray, reference: Any) -> tuple[list, np.ndarray]:
    arms = observed_levels(column)
    if not 2 <= len(arms) <= MAX_LEVELS:
        raise InputError(
            f"survey, column {column.name!r}: an arm needs 2 to {MAX_LEVELS} values, and this has "
            f"{len(arms):,}. Name the column that says who was given what."
        )
    if reference is not None:
        checks.require_choice("reference", reference, arms)
        arms.sort(key=lambda name: name != reference)
    dummies = level_numbers(column, arms)[known, None] == np.arange(len(arms))
    if (sizes := dummies.sum(axis=0)).min() < MIN_PEOPLE_PER_ARM:
        raise InputError(
            f"Only {sizes.min()} people in the arm {checks.some([arms[sizes.argmin()]])} have the "
            f"outcome; at least {MIN_PEOPLE_PER_ARM} are needed. Merge that arm or leave it out."
        )
    return arms, dummies[:, 1:]


def _terms(column: pd.Series) -> np.ndarray:
    """A baseline variable as centred regressors, in which a gap is zero."""
    if is_category(column):
        levels = observed_levels(column)
        checks.require_size(f"levels of {column.name!r}", len(levels), MAX_LEVELS)
        terms = 1.0 * (level_numbers(column, levels)[:, None] == np.arange(1, len(levels)))
    else:
        terms = checks.numbers(column, "survey", codes=False).to_numpy()[:, None]
    seen = column.notna().to_numpy()
    return np.where(seen[:, None], terms - terms[seen].sum(axis=0) / max(seen.sum(), 1), 0)


def _robust_regression(
    dummies: np.ndarray, terms: np.ndarray, response: np.ndarray, arm: str
) -> tuple[np.ndarray, np.ndarray, int]:
    """The arms' coefficients, HC3 errors and degrees of freedom, with the rest partialled out."""
    others = np.column_stack([np.ones(len(response)), terms])
    basis = linalg.orth(others / np.maximum(np.linalg.norm(others, axis=0), 1e-150), rcond=1e-9)
    n_terms = basis.shape[1] + dummies.shape[1]
    if len(response) < PEOPLE_PER_TERM * n_terms:
        raise InputError(
            f"{len(response)} people with the outcome are too few for {n_terms} terms. "
            "Name fewer columns with baseline=."
        )
    contrast, left = (part - basis @ (basis.T @ part) for part in (1.0 * dummies, response))
    if np.linalg.eigvalsh(contrast.T @ contrast).min() < 1e-8 * len(response):
        raise InputError(
            f"The baseline variables give away {arm!r} exactly, so its effect cannot be told from "
            "theirs. Name the others with baseline=."
        )
    influence = np.linalg.solve(contrast.T @ contrast, contrast.T)
    estimate = influence @ left
    leverage = (basis**2).sum(axis=1) + (contrast * influence.T).sum(axis=1)
    # Someone alone in a category is fitted exactly, and has no influence on the arms.
    inflated = (left - contrast @ estimate) / np.maximum(1 - leverage, 1e-6)
    return estimate, np.sqrt(influence**2 @ inflated**2), len(response) - n_terms
