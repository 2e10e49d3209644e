"""Who was given what: the arms, their reference, and the units that were randomised."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from helpers import checks
from helpers.bayesnet.data.checking import MAX_LEVELS
from helpers.bayesnet.data.layout import observed_levels
from helpers.errors import InputError

_CONTROL = re.compile(r"(?i)(control|placebo|usual.?care|wait(ing)?.?list)(.?(group|arm))?")
# With fewer in an arm, the jackknife sees only a difference or two between them.
MIN_PEOPLE_PER_ARM, MIN_CLUSTERS_PER_ARM = 5, 3
# Each baseline variable is tested at the first level, and all together at no more than the second.
IMBALANCE, IMBALANCE_OF_ANY = 0.001, 0.005


def arms_in_order(column: pd.Series, seen: np.ndarray, reference: Any) -> list:
    """The arms, with the reference first. ``seen`` marks those who have the outcome."""
    arms = observed_levels(column)
    if not 2 <= len(arms) <= MAX_LEVELS:
        raise InputError(
            f"survey, column {column.name!r}: an arm needs 2 to {MAX_LEVELS} values, and this has "
            f"{len(arms):,}. Name the column that says who was given what."
        )
    if (
        sizes := column[seen].value_counts().reindex(arms, fill_value=0)
    ).min() < MIN_PEOPLE_PER_ARM:
        raise InputError(
            f"Only {sizes.min()} people in the arm {checks.some([sizes.idxmin()])} have the "
            f"outcome; at least {MIN_PEOPLE_PER_ARM} are needed. Check its spelling, leave that "
            "arm out, or choose an earlier outcome."
        )
    if reference is None:  # a guess could flip the effect's sign
        declared = set(arms) in ({0, 1}, {"0", "1"}) or getattr(column.dtype, "ordered", False)
        plain = arms[:1] if declared else [arm for arm in arms if _CONTROL.fullmatch(str(arm))]
        if len(plain) != 1:
            raise InputError(
                f"survey, column {column.name!r}: it is unclear which of {checks.some(arms, 6)} "
                "is the control. Name the arm to compare with in reference=."
            )
        reference = plain[0]
    checks.require_choice("reference", reference, arms)
    return sorted(arms, key=lambda arm: arm != reference)


def randomised_units(
    survey: pd.DataFrame,
    arm: str,
    seen: np.ndarray,
    cluster: str | pd.Series | None,
    late: Collection,
) -> np.ndarray:
    """For each person whose arm is known, her own number or her cluster's."""
    known = survey[arm].notna().to_numpy()
    if cluster is None:
        _refuse_undeclared_cluster(
            survey.loc[known, ~survey.columns.isin(list(late))], survey[arm][known]
        )
        return np.arange(known.sum())
    if not isinstance(cluster, pd.Series):
        checks.require_columns(survey, [cluster], "survey")
    groups = (survey[cluster] if isinstance(cluster, str | int) else cluster).reindex(survey.index)
    checks.require_filled(groups[known].to_frame("cluster="), ["cluster="], "survey")
    unit = pd.factorize(groups[known])[0]
    counts = pd.Series(unit[seen]).groupby(survey[arm].to_numpy()[known][seen]).nunique()
    if counts.min() < MIN_CLUSTERS_PER_ARM:
        raise InputError(
            f"cluster=: the arm {checks.some([counts.idxmin()])} has its outcomes in "
            f"{counts.min()} of the clusters; at least {MIN_CLUSTERS_PER_ARM} are needed to tell "
            "its effect from their differences."
        )
    return unit


def _refuse_undeclared_cluster(early: pd.DataFrame, arm: pd.Series) -> None:
    """Refuse a column of few, repeated values, each of which lies in one arm."""
    given, arms = pd.factorize(arm)
    agree_by_chance = ((np.bincount(given) / len(given)) ** 2).sum()
    for name, column in early.items():
        codes, values = pd.factorize(column)
        pairs = np.unique((codes * len(arms) + given)[codes >= 0])
        repeats = (codes >= 0).sum() - len(values)
        # An arm with a single value is another spelling of the arm, or its dose.
        several = np.bincount(pairs % len(arms), minlength=len(arms)).min() > 1
        if several and len(pairs) == len(values) <= repeats and agree_by_chance**repeats < 1e-6:
            raise InputError(
                f"survey, column {name!r}: everyone with the same one of its {len(values):,} "
                f"values is in the same arm, so whole groups were randomised. Say so with "
                f"cluster={name!r}; if they were not, drop the column."
            )


def refuse_imbalance(terms: pd.DataFrame, arms: np.ndarray, unit: np.ndarray) -> None:
    """Refuse a baseline variable that differs between arms by more than a lottery allows.

    It is an analysis of variance on the means of the randomised units.
    """
    means = pd.DataFrame(np.hstack([arms, terms])).groupby(unit).mean().to_numpy()
    arms, values = np.hsplit(means - means.mean(axis=0), [arms.shape[1]])
    between = ((arms @ np.linalg.lstsq(arms, values)[0]) ** 2).sum(axis=0)
    share = between / np.maximum((values**2).sum(axis=0), 1e-300)
    df = arms.shape[1], len(arms) - arms.shape[1] - 1
    chance = special.betaincc(df[0] / 2, df[1] / 2, share.clip(0, 1))
    if chance.min(initial=1) < min(IMBALANCE, IMBALANCE_OF_ANY / max(len(chance), 1)):
        raise InputError(
            f"survey, column {terms.columns[chance.argmin()]!r}: it stands in the first tier, but "
            f"differs between the arms (p < {IMBALANCE}). If it was measured after the treatment "
            "began, adjusting for it would hide the effect: move it to a later tier. If it was "
            "not, list all that is to be adjusted for in baseline=. If whole groups were "
            "randomised, name them in cluster=."
        )
