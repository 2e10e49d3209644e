"""A survey as the arrays of a trial's analysis, checked once."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from helpers import checks
from helpers.bayesnet.data import arms as allocation
from helpers.bayesnet.data.checking import MAX_LEVELS, check_columns_vary
from helpers.bayesnet.data.constraints import assign_tiers
from helpers.bayesnet.data.layout import is_category, level_numbers, observed_levels
from helpers.bayesnet.networks.model import NetworkModel, require_model
from helpers.bayesnet.recommended import choosing
from helpers.errors import InputError
from helpers.reports import counted


class Trial:
    """The people whose arm is known, a row each. ``wanted`` is the outcome, then any mediators.

    Attributes
    ----------
    arms, reference
        All the arms but one, and that one.
    x
        A 0/1 column for each of ``arms``, then a basis of the constant and the baseline.
    y
        What is ``wanted``, then the later variables that inform its gaps.
    unit
        What was randomised: each person's own number, or her cluster's.
    left
        Who has no outcome, and did not come back.
    df, report
        The degrees of freedom, and lines for ``helpers.report``.
    """

    def __init__(
        self,
        model: NetworkModel,
        survey: pd.DataFrame,
        arm: str,
        wanted: list[str],
        reference: Any,
        baseline: Sequence[str] | None,
        cluster: str | pd.Series | None,
    ) -> None:
        require_model(model)
        checks.require_columns(survey, [arm, *wanted], "survey")
        if not isinstance(cluster, str | int | pd.Series | None):
            raise InputError("cluster must be a column's name, or a Series by person.")
        roots = () if model.roots is None else model.roots
        listed = survey if model.tiers is None else [name for t in model.tiers for name in t]
        tier_of = assign_tiers(list(dict.fromkeys([*listed, *roots])), model.tiers, roots)
        tier_of.pop(getattr(cluster, "name", cluster), None)
        adjust = _baseline(tier_of, roots, arm, wanted, baseline)
        checks.require_columns(survey, adjust, "survey")
        late = {name: tier for name, tier in tier_of.items() if tier > min(tier_of.values())}

        self.report = counted({"left out, because their arm is unknown": survey[arm].isna().sum()})
        known = survey[survey[arm].notna()]
        self.y = np.column_stack([_measure(known[name]) for name in wanted])
        seen = ~np.isnan(self.y).any(axis=1)
        arms = allocation.arms_in_order(known[arm], seen, reference)
        self.arms, self.reference = pd.Index(arms[1:], name=arm), arms[0]
        given = 1.0 * (level_numbers(known[arm], arms)[:, None] == np.arange(1, len(arms)))
        check_columns_vary(self.y, wanted)
        self.unit = allocation.randomised_units(survey, arm, seen, cluster, late)

        terms = _terms(known, adjust)
        # The mean of a rare level would single out those who skipped the question.
        usual = np.where(terms.nunique() > 2, terms.mean(), terms.median())
        terms = (terms - usual).fillna(0)
        if baseline is None:
            allocation.refuse_imbalance(terms, given, self.unit)
            terms = terms.iloc[:, choosing.baseline_terms(terms.to_numpy(), given, self.y)]
        self.x = _design(given, terms.to_numpy(), self.y, seen, [arm, *wanted])
        n_units = len(np.unique(self.unit[seen]))
        self.df = n_units - (self.x.shape[1] if cluster is None else 1)

        time = tier_of.get(wanted[0], 0)
        others = [name for name in tier_of if name in known and name not in (arm, *wanted, *adjust)]
        useful = [] if seen.all() else others  # they are only there to fill gaps
        usable = [name for name in useful if name in late or not is_category(known[name])]
        later = _terms(known, [name for name in usable if tier_of[name] <= time])
        slips = _slips(known, [*wanted, *adjust, *later.columns.unique()])
        # What varies in some arms alone, such as sessions attended, is about the treatment, and is
        # low in leavers because they left.
        later = later.loc[:, later.groupby(known[arm].to_numpy()).nunique().min() > 1]
        later = later.mask(slips[later.columns].to_numpy(bool))
        later = later.iloc[:, choosing.later_variables(self.x, self.y, later.to_numpy())]
        self.y = np.hstack([self.y, later])
        # A column that is known for everyone, such as one from a register, shows nobody's return.
        answers = known[[name for name in others if tier_of[name] > time]].notna()
        self.left = np.isnan(self.y[:, 0]) & ~answers.loc[:, ~answers.all()].any(axis=1).to_numpy()

        outcome = known[wanted[0]]
        self.report += [
            f"Effect on {wanted[0]} against {checks.some(arms[:1])}, from {len(known):,} people"
            f"{'' if cluster is None else f' in {n_units:,} clusters'}, of whom "
            f"{outcome.count():,} have that outcome.",
            f"Adjusted for: {_listed(terms)}.",
        ]
        self.report += [
            f"{name} is {known[name].iat[row]} for {_listed(known.index[[row]])}, far from all "
            f"others. {'It stays in' if name in (*wanted, *adjust) else 'It fills no gap'}: "
            "check it for a typing error."
            for name, marked in slips.items()
            for row in np.flatnonzero(marked)
        ]
        if outcome.hasnans:
            informing = _listed([*wanted[1:], *later])
            self.report.append(f"Besides arm and baseline, the gaps rest on: {informing}.")
        if outcome.nunique() == 2 and np.nanmax(self.y[:, 0]) - np.nanmin(self.y[:, 0]) == 1:
            event = _listed([outcome.iloc[np.nanargmax(self.y[:, 0])]])
            self.report.append(f"It is a risk difference: in the share with the value {event}.")


def _slips(survey: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Mark the cells that look mistyped."""
    numbers = {name: pd.to_numeric(survey[name], errors="coerce").astype(float) for name in names}
    return pd.DataFrame({name: checks.lone_extremes(x.to_numpy()) for name, x in numbers.items()})


def _listed(names: Iterable) -> str:
    return checks.some(dict.fromkeys(names), 50) or "nothing"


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
        plain or (len(levels) == 2 and getattr(column.dtype, "ordered", False))
    ):
        raise InputError(
            f"survey, column {column.name!r}: {checks.some(levels)} are neither numbers nor yes "
            "and no. Code them as numbers, with 1 for the event and 0 for none."
        )
    return level_numbers(column, levels)


def _terms(survey: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Columns as numbers: a category gives a 0/1 column of its name for each level but one."""
    labels = [name for name in names if is_category(survey[name])]
    scores = [name for name in names if name not in labels]
    terms = [checks.numbers(survey[scores], "survey", codes=False)]
    for name in labels:
        levels = observed_levels(survey[name])
        if len(levels) > MAX_LEVELS:
            raise InputError(
                f"survey, column {name!r}: {len(levels):,} labels are too many for a category. "
                "Leave it out of the tiers and of baseline=."
            )
        codes = level_numbers(survey[name], levels)[:, None]
        dummies = np.where(np.isnan(codes), np.nan, codes == np.arange(1, len(levels)))
        terms.append(pd.DataFrame(dummies, survey.index, [name] * dummies.shape[1]))
    return pd.concat(terms, axis=1)


def _design(
    arms: np.ndarray, terms: np.ndarray, y: np.ndarray, seen: np.ndarray, names: list[str]
) -> np.ndarray:
    """The regressors. A basis of the baseline has no units, and no column that repeats others."""
    others = choosing.basis(np.column_stack([np.ones(len(arms)), terms])) * np.sqrt(len(arms))
    x = np.hstack([arms, others])
    if seen.sum() < choosing.PEOPLE_PER_TERM * x.shape[1]:
        raise InputError(
            f"{seen.sum()} people with the outcome are too few for {x.shape[1]} terms. "
            "Name fewer columns with baseline=."
        )
    if not choosing.all_new(arms[seen], others[seen]):
        raise InputError(
            f"The baseline variables give away {names[0]!r} exactly, so its effect cannot be told "
            "from theirs. Name the others with baseline=."
        )
    if not choosing.all_new(y[seen], x[seen]):
        raise InputError(
            f"survey: {checks.some(names[1:])} can be worked out exactly from the arm, the "
            "baseline or one another. Leave out the column that repeats the others."
        )
    return x
