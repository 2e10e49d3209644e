"""A survey as the arrays of a trial's analysis, checked once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from helpers import checks
from helpers.bayesnet.data import arms as allocation
from helpers.bayesnet.data.checking import MAX_LEVELS, check_columns_vary
from helpers.bayesnet.data.constraints import Tiers, assign_tiers
from helpers.bayesnet.data.layout import is_category, level_numbers, observed_levels
from helpers.errors import InputError
from helpers.reports import counted

MIN_PEOPLE_PER_ARM = 5
PEOPLE_PER_TERM = 3
# Each later variable that informs the gaps adds noise too: the usual ten people for a predictor.
PEOPLE_PER_LATER_VARIABLE = 10
# The covariances grow with the square of this, and further variables add next to nothing.
MAX_LATER_VARIABLES = 24


@dataclass(frozen=True)
class Trial:
    """The people whose arm is known, a row each."""

    arms: pd.Index  # all but the reference
    reference: Any
    x: np.ndarray  # a 0/1 column for each of `arms`, then a basis of the constant and the baseline
    y: np.ndarray  # the outcome, any mediators, then the later variables that inform their gaps
    unit: np.ndarray  # each person's own number, or her cluster's
    left: np.ndarray  # has no outcome, and did not come back
    df: int
    report: list[str]


def prepare_trial(
    survey: pd.DataFrame,
    tiers: Tiers | None,
    roots: Sequence[str],
    arm: str,
    wanted: list[str],
    reference: Any,
    baseline: Sequence[str] | None,
    cluster: str | pd.Series | None,
) -> Trial:
    """Check a trial. ``wanted`` is the outcome, and then any mediators."""
    checks.require_columns(survey, [arm, *wanted], "survey")
    if isinstance(cluster, pd.Series):
        clusters = cluster if cluster.index.equals(survey.index) else cluster.reindex(survey.index)
    elif cluster is not None:
        checks.require_columns(survey, [cluster], "survey")
        clusters = survey[cluster]
    listed = survey.columns if tiers is None else [name for tier in tiers for name in tier]
    tier_of = assign_tiers(list(dict.fromkeys([*listed, *roots])), tiers, roots)
    tier_of.pop(getattr(cluster, "name", cluster), None)
    adjust = _baseline(tier_of, roots, arm, wanted, baseline)
    checks.require_columns(survey, adjust, "survey")

    randomised = survey[arm].notna().to_numpy()
    survey = survey[randomised]
    arms = allocation.arms_in_order(survey[arm], reference)
    given = level_numbers(survey[arm], arms)[:, None] == np.arange(len(arms))
    y = np.column_stack([_measure(survey[name]) for name in wanted])
    seen = ~np.isnan(y).any(axis=1)
    if (sizes := given[seen].sum(axis=0)).min() < MIN_PEOPLE_PER_ARM:
        raise InputError(
            f"Only {sizes.min()} people in the arm {checks.some([arms[sizes.argmin()]])} have "
            f"{checks.some(wanted)}; at least {MIN_PEOPLE_PER_ARM} are needed. Merge that arm or "
            "leave it out."
        )
    check_columns_vary(y, wanted)

    first = min(tier_of.values())
    if cluster is None:
        early = [name for name in survey if tier_of.get(name, first) == first]
        allocation.refuse_undeclared_cluster(survey, arm, early)
        unit = np.arange(len(survey))
    else:
        unit = allocation.cluster_numbers(clusters[randomised], survey[arm], seen)
    terms = _terms(survey, adjust)
    terms = (terms - terms.mean()).fillna(0)
    x = _design(given[:, 1:], terms.to_numpy(), seen, arm)
    if baseline is None:
        allocation.refuse_imbalance(terms, given[:, 1:], unit)
    if _independent_columns(x[seen], y[seen]) < len(wanted):
        raise InputError(
            f"survey: {checks.some(wanted)} can be worked out exactly from the arm, the baseline "
            "or one another. Leave out the column that repeats the others."
        )

    time = tier_of.get(wanted[0], first)
    others = [name for name in tier_of if name in survey and name not in (arm, *wanted, *adjust)]
    scores = [name for name in others if tier_of[name] > first or not is_category(survey[name])]
    candidates = _terms(survey, [name for name in scores if tier_of[name] <= time])
    kept = _informative(x, y, candidates.to_numpy())
    # A column that is known for everyone, such as one from a register, shows nobody's return.
    answers = survey[[name for name in others if tier_of[name] > time]].notna()
    returned = answers.loc[:, ~answers.all()].any(axis=1).to_numpy()
    unknown = np.isnan(y[:, 0])

    report = [
        f"Effect on {wanted[0]} against {checks.some(arms[:1])}, from {len(y):,} people, of whom "
        f"{(~unknown).sum():,} have that outcome.",
        f"Adjusted for: {checks.some(adjust, 50) or 'nothing'}.",
        *counted({"left out, because their arm is unknown": (~randomised).sum()}),
    ]
    if unknown.any():
        informing = checks.some(dict.fromkeys([*wanted[1:], *candidates.columns[kept]]), 50)
        report.append(f"Besides arm and baseline, the gaps rest on: {informing or 'nothing'}.")
    if survey[wanted[0]].nunique() == 2 and np.nanmax(y[:, 0]) - np.nanmin(y[:, 0]) == 1:
        event = checks.some([survey[wanted[0]].iloc[np.nanargmax(y[:, 0])]])
        report.append(f"The effect is a risk difference: in the share with the value {event}.")
    df = seen.sum() - x.shape[1]
    if cluster is not None:
        df = len(np.unique(unit[seen])) - 1
        report.append(f"The intervals allow for {df + 1:,} clusters.")
    y = np.hstack([y, candidates.to_numpy()[:, kept]])
    return Trial(pd.Index(arms[1:], name=arm), arms[0], x, y, unit, unknown & ~returned, df, report)


def _baseline(
    tier_of: dict, roots: Sequence[str], arm: str, wanted: list[str], baseline: Sequence[str] | None
) -> list[str]:
    """Only the first tier surely precedes treatment; adjusting for more could remove the effect."""
    named = [arm, *wanted, *(() if baseline is None else baseline)]
    if isinstance(baseline, str) or len(set(named)) < len(named):
        raise InputError(
            "The arm, the outcome, any mediators and the list of baseline columns must all differ."
        )
    for name in wanted[1:]:
        if tier_of.get(name, -1) > tier_of.get(wanted[0], np.inf):
            raise InputError(f"The mediator {name!r} is in a later tier than {wanted[0]!r}.")
    if baseline is not None:
        return list(baseline)
    for name in named:
        checks.require_choice("The arm, the outcome and any mediator each", name, tier_of)
    first = min(tier_of.values())
    if first == max(tier_of.values()):
        return [name for name in roots if name in tier_of and name not in named]
    if early := [name for name in wanted if tier_of[name] <= tier_of[arm]]:
        raise InputError(
            f"{early[0]!r} is in no later tier than {arm!r}. If it was measured after the "
            "treatment began, move it to a later tier, or say what to adjust for with baseline=."
        )
    return [name for name, tier in tier_of.items() if tier == first and name != arm]


def _measure(column: pd.Series) -> np.ndarray:
    """An outcome or a mediator as numbers. Yes is 1, and no is 0."""
    if not is_category(column):
        return checks.numbers(column, "survey").to_numpy()
    levels = observed_levels(column)
    plain = set(levels) == {0, 1} or [str(level).lower() for level in levels] == ["no", "yes"]
    if len(levels) > 1 and not (
        plain or (len(levels) == 2 and getattr(column.dtype, "ordered", 0))
    ):
        raise InputError(
            f"survey, column {column.name!r}: {checks.some(levels)} are neither numbers nor yes "
            "and no. Code them as numbers, with 1 for the event and 0 for none."
        )
    return level_numbers(column, levels)


def _terms(survey: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Columns as numbers: a category gives a 0/1 column of its name for each level but one."""
    terms, owners = [np.empty((len(survey), 0))], []
    for name in names:
        if is_category(survey[name]):
            levels = observed_levels(survey[name])
            if len(levels) > MAX_LEVELS:
                raise InputError(
                    f"survey, column {name!r}: {len(levels):,} labels are too many for a "
                    "category. Leave it out of the tiers and of baseline=."
                )
            codes = level_numbers(survey[name], levels)[:, None]
            terms.append(np.where(np.isnan(codes), np.nan, codes == np.arange(1, len(levels))))
        else:
            terms.append(checks.numbers(survey[name], "survey", codes=False).to_numpy()[:, None])
        owners += [name] * terms[-1].shape[1]
    return pd.DataFrame(np.hstack(terms), columns=owners)


def _design(arms: np.ndarray, terms: np.ndarray, seen: np.ndarray, arm: str) -> np.ndarray:
    """The regressors. A basis of the baseline has no units, and no column that repeats others."""
    others = _basis(np.column_stack([np.ones(len(arms)), terms])) * np.sqrt(len(arms))
    x = np.hstack([arms, others])
    if seen.sum() < PEOPLE_PER_TERM * x.shape[1]:
        raise InputError(
            f"{seen.sum()} people with the outcome are too few for {x.shape[1]} terms. "
            "Name fewer columns with baseline=."
        )
    if _independent_columns(others[seen], 1.0 * arms[seen]) < arms.shape[1]:
        raise InputError(
            f"The baseline variables give away {arm!r} exactly, so its effect cannot be told from "
            "theirs. Name the others with baseline=."
        )
    return x


def _informative(x: np.ndarray, y: np.ndarray, candidates: np.ndarray) -> list[int]:
    """The later variables that say most about the gaps in ``y``, as many as the sample carries."""
    complete = ~np.isnan(y).any(axis=1)
    worth = np.array([_worth(x, y[:, 0], column, complete) for column in candidates.T])
    room = min((complete.sum() - x.shape[1]) // PEOPLE_PER_LATER_VARIABLE, MAX_LATER_VARIABLES)
    kept: list[int] = []
    for at in np.argsort(-worth.round(9), kind="stable")[: np.count_nonzero(worth)]:
        later = np.hstack([y, candidates[:, [*kept, at]]])
        rows = ~np.isnan(later).any(axis=1)
        # The covariance has no maximum unless enough people have all the variables at once.
        enough = rows.sum() >= x.shape[1] + PEOPLE_PER_TERM * later.shape[1]
        if enough and _independent_columns(x[rows], later[rows]) == later.shape[1]:
            kept.append(at)
        if len(kept) >= max(room, 1):
            break
    return sorted(kept)


def _worth(x: np.ndarray, outcome: np.ndarray, column: np.ndarray, complete: np.ndarray) -> float:
    """The share of the outcome that a column explains beyond ``x``, times the gaps it reaches."""
    known = ~np.isnan(column)
    rows, reach = known & complete, (known & ~complete).sum()
    if not reach or rows.sum() <= x.shape[1]:
        return 0.0
    pair = np.column_stack([outcome, column])[rows]
    left = pair - x[rows] @ np.linalg.lstsq(x[rows], pair)[0]
    return reach * (left[:, 0] @ left[:, 1]) ** 2 / max((left**2).sum(axis=0).prod(), 1e-300)


def _basis(columns: np.ndarray) -> np.ndarray:
    return linalg.orth(columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-150), rcond=1e-7)


def _independent_columns(given: np.ndarray, columns: np.ndarray) -> int:
    return _basis(np.hstack([given, columns])).shape[1] - _basis(given).shape[1]
