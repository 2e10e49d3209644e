"""The size of a randomised arm's effect, and how far it leans on those who left."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from helpers import checks
from helpers.bayesnet.networks.model import NetworkModel
from helpers.bayesnet.recommended.choosing import PEOPLE_PER_TERM, can_fit
from helpers.bayesnet.recommended.intervals import intervals
from helpers.bayesnet.recommended.normal_model import (
    NormalModel,
    allow_for_leverage,
    jackknife_covariance,
)
from helpers.bayesnet.recommended.trial import Trial
from helpers.errors import InputError
from helpers.reports import attach_report

# A needless model for each arm costs only a little precision, so the test need not be strict.
ARMS_DIFFER = 0.05
ASSUMPTIONS = {
    "like stayers": "Those who left are taken to be like stayers who had given the same answers.",
    "like reference": "The {:,} who left the other arms for good are taken to lose their effect.",
}


def treatment_effect(
    model: NetworkModel,
    survey: pd.DataFrame,
    arm: str,
    outcome: str,
    *,
    reference: Any = None,
    baseline: Sequence[str] | None = None,
    cluster: str | pd.Series | None = None,
    leavers: str = "like stayers",
    by_arm: bool | None = None,
    shift: float = 0,
    level: float = 0.95,
) -> pd.DataFrame:
    """The mean difference that each arm makes to an outcome, among all who were randomised.

    A graph drops weak arcs, so an effect read from it shrinks, often to zero. Here no arc is
    dropped. EM fits one normal model of the later variables, up to the outcome's tier, given arm
    and baseline. Each gap gets its conditional mean, the outcome is regressed on arm and baseline,
    and a one-step jackknife of all that gives the standard error (Wolbers et al. 2022). Later
    variables inform the gaps, and are never adjusted for. With only the outcome's own waves, this
    is the mixed model for repeated measures. ``helpers.report`` says what was used.

    Parameters
    ----------
    model
        Its tiers say what came before the treatment. It need not be fitted.
    survey
        One row per person, with the gaps left in.
    arm, outcome
        Column names. A yes/no outcome (0 and 1, Booleans, or "no" and "yes") gives a risk
        difference.
    reference
        The arm to compare with. It may be left out where one is plainly the control: 0 of 0 and 1,
        the first of an ordered category, or one called control, placebo, usual care or waiting
        list.
    baseline
        What to adjust for. By default the model's first tier, or without tiers its other roots;
        one of those that differs between arms at p < 0.001 is refused, and a small trial keeps the
        few that go most closely with the outcome. A gap in a baseline variable gets its mean or its
        usual level, which randomisation makes safe.
    cluster
        If whole groups were randomised, the column that names them, or a Series by person. The
        jackknife then leaves out a group at a time, with one degree of freedom fewer than there
        are groups.
    leavers
        ``"like stayers"``: gaps are missing at random. ``"like reference"`` (jump to reference):
        someone who has no outcome, and no answer in a later tier, loses her arm's effect.
    by_arm
        Whether each arm has slopes and covariances of its own. None leaves it to a likelihood-ratio
        test; an analysis plan can fix it. Arms too small for it always share theirs.
    shift
        Added to each filled outcome outside the reference arm, in the outcome's units.
    level
        The interval's coverage.

    Returns
    -------
    DataFrame
        By arm: ``estimate``, ``lower``, ``upper``, ``standard_error``, ``df``, ``p_value``, the
        ``people`` in that arm whose outcome is known, and the ``reference``.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(text_arm=True, random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, roots=["arm"])
    >>> effect = bayesnet.treatment_effect(model, study.survey, "arm", "minutes_T1")
    >>> effect["reference"].to_dict()
    {'basic': 'control', 'plus': 'control'}
    """
    checks.require_between("shift", shift, -1e50, 1e50)
    trial = Trial(model, survey, arm, [outcome], reference, baseline, cluster)
    effect = _Effect(trial, leavers, by_arm)
    shifted = [f"Filled outcomes of the other arms are shifted by {shift:g}."] if shift else []
    return attach_report(effect.at(shift, level), effect.report + shifted)


@dataclass(frozen=True)
class TippingPoint:
    """What :func:`tipping_point` found."""

    #: By arm and shift, the columns of :func:`treatment_effect`.
    effects: pd.DataFrame
    #: By arm, the shift at which the interval reaches zero. NaN if it holds zero to begin with,
    #: and infinite if nobody in that arm lacks the outcome.
    shift: pd.Series
    #: Lines for ``helpers.report``.
    report_: list[str]


def tipping_point(
    model: NetworkModel,
    survey: pd.DataFrame,
    arm: str,
    outcome: str,
    *,
    shifts: Sequence[float] | None = None,
    reference: Any = None,
    baseline: Sequence[str] | None = None,
    cluster: str | pd.Series | None = None,
    leavers: str = "like stayers",
    by_arm: bool | None = None,
    level: float = 0.95,
) -> TippingPoint:
    """How differently must those who left have done, to overturn a finding?

    No data can show whether people left because of the outcome that was then not seen. So the
    filled outcomes outside the reference arm are shifted until the interval reaches zero, and you
    judge whether a shift of that size is plausible.

    Parameters
    ----------
    model, survey, arm, outcome, reference, baseline, cluster, leavers, by_arm, level
        As for :func:`treatment_effect`.
    shifts
        The shifts to tabulate. By default 21 of them, from zero to beyond the tipping point.

    Returns
    -------
    TippingPoint
        ``effects`` by arm and shift; and by arm, the exact ``shift`` at which the finding goes.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(text_arm=True, random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, roots=["arm"])
    >>> tipping = bayesnet.tipping_point(model, study.survey, "arm", "intention_T1")
    >>> bool(tipping.shift["plus"] < 0)
    True
    """
    trial = Trial(model, survey, arm, [outcome], reference, baseline, cluster)
    effect, spread = _Effect(trial, leavers, by_arm), np.nanstd(trial.y[:, 0], ddof=1)
    tips = pd.Series(effect.tipping_shifts(level), trial.arms, name="shift")
    if shifts is None:
        ends = np.where(np.isfinite(tips), 1.5 * tips, -np.sign(effect.estimate) * spread)
        grid = np.union1d(np.linspace(min(0, *ends), max(0, *ends), 21), [0])
    else:
        grid = np.unique(checks.numbers(pd.Series(shifts, name="shifts"), "shifts", False, False))
    if not len(grid):
        raise InputError("shifts is empty. List some, or leave it out.")
    effects = pd.concat({shift: effect.at(shift, level) for shift in grid}, names=["shift"])
    verdicts = [f"{name}: {_verdict(tip, trial.y[:, 0])}" for name, tip in tips.items()]
    return TippingPoint(effects.swaplevel().loc[trial.arms], tips, effect.report + verdicts)


def _verdict(tip: float, outcome: np.ndarray) -> str:
    if np.isnan(tip):
        return "the interval holds zero without any shift, so there is no finding to overturn."
    if abs(tip) > np.nanmax(outcome) - np.nanmin(outcome):
        return (
            "the finding stands if its missing outcomes are shifted by the whole range of the "
            "answers. To shift those of the reference arm, name another in reference=."
        )
    return (
        f"the finding goes if its missing outcomes were {abs(tip):.3g} "
        f"{'higher' if tip > 0 else 'lower'} than filled in "
        f"({abs(tip) / np.nanstd(outcome, ddof=1):.2f} standard deviations)."
    )


def _models(trial: Trial, by_arm: bool | None) -> list[tuple[np.ndarray, NormalModel]]:
    """One model and its rows; or one for each arm, if a likelihood-ratio test asks for that.

    A programme that helps some more than others changes the slopes or the spread in its arm. Common
    ones would then fill its gaps wrongly, and could make an effect out of nothing.
    """
    common = [(np.arange(len(trial.y)), NormalModel(trial.x, trial.y))]
    in_arm, x = np.hsplit(trial.x, [len(trial.arms)])
    arms = [np.flatnonzero(member) for member in (1 - in_arm.sum(axis=1), *in_arm.T)]
    enough = all(can_fit(x[rows], trial.y[rows], PEOPLE_PER_TERM) for rows in arms)
    if by_arm is False or not (enough and np.isnan(trial.y[:, 0]).any()):
        return common
    apart = [(rows, NormalModel(x[rows], trial.y[rows])) for rows in arms]
    gain = common[0][1].deviance() - sum(fit.deviance() for _, fit in apart)
    n_later = trial.y.shape[1]
    n_freed = len(trial.arms) * n_later * (x.shape[1] - 1 + (n_later + 1) / 2)
    return apart if by_arm or special.chdtrc(n_freed, gain) < ARMS_DIFFER else common


class _Effect:
    """Each arm's effect is a straight line in the shift: ``estimate + shift * per_shift``."""

    def __init__(self, trial: Trial, leavers: str, by_arm: bool | None) -> None:
        checks.require_choice("leavers", leavers, ASSUMPTIONS)
        self.trial, n_arms = trial, len(trial.arms)
        in_arm, missing = trial.x[:, :n_arms], np.isnan(trial.y[:, 0])
        least_squares = np.linalg.pinv(trial.x)
        weights = least_squares[:n_arms]  # each arm's effect is a weighted sum of the outcomes
        x_left_out = allow_for_leverage(trial.x, np.ones_like(missing), trial.unit)

        def regress(outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            """The arms' coefficients, and how far each person's own outcome moves them."""
            residuals = outcome - trial.x @ (least_squares @ outcome)
            return weights @ outcome, x_left_out @ (least_squares @ weights.T) * residuals[:, None]

        # She moves the effect in a second way too: her answers help to fill the others' gaps.
        filled, through_gaps = np.empty(len(missing)), np.empty(in_arm.shape)
        for rows, fit in (models := _models(trial, by_arm)):
            filled[rows] = fit.filled[:, 0]
            gradient = fit.gradient_of_outcome(weights.T[rows])
            through_gaps[rows] = fit.influence(gradient, trial.unit[rows])
        at_random, moves = regress(filled)

        # A jump takes that effect away from the leavers, and with it their share of its doubt.
        jumped = in_arm * (trial.left & (leavers == "like reference"))[:, None]
        self.estimate, own_moves = regress(filled - jumped @ at_random)
        moves = own_moves + through_gaps - (moves + through_gaps) @ (weights @ jumped).T
        self.per_shift, moves_per_shift = regress(in_arm.sum(axis=1) * missing)

        both = jackknife_covariance(np.hstack([moves, moves_per_shift]), trial.unit)
        # The variance is a parabola in the shift. Its coefficients by arm, the square's first:
        self.variance = np.array(
            [both.diagonal()[n_arms:], 2 * both.diagonal(n_arms), both.diagonal()[:n_arms]]
        )
        self.people, self.n_missing = (~missing @ in_arm).astype(int), missing @ in_arm
        self.report = [
            *trial.report,
            *[ASSUMPTIONS[leavers].format(int(jumped.sum()))] * bool(missing.any()),
            *["Each arm fills its gaps with slopes and covariances of its own."]
            * (len(models) > 1),
        ]

    def at(self, shift: float, level: float) -> pd.DataFrame:
        estimate, variance = (
            self.estimate + shift * self.per_shift,
            np.polyval(self.variance, shift),
        )
        table = intervals(self.trial.arms, estimate, np.sqrt(variance), self.trial.df, level)
        return table.assign(people=self.people, reference=self.trial.reference)

    def tipping_shifts(self, level: float) -> list[float]:
        """Solve estimate² = t² variance, for the nearest shift that works against the effect."""
        found = self.at(0, level)["p_value"].to_numpy() < 1 - level
        t, tips = special.stdtrit(self.trial.df, (1 + level) / 2), []
        for at, (estimate, slope) in enumerate(zip(self.estimate, self.per_shift, strict=True)):
            square = np.array([slope**2, 2 * slope * estimate, estimate**2])
            roots = np.roots((square - t**2 * self.variance[:, at]) * (self.n_missing[at] > 0))
            against = [root.real for root in roots if not root.imag and root.real * estimate < 0]
            tip = min(against, key=abs, default=-np.sign(estimate) * np.inf)
            tips.append(tip if found[at] else np.nan)
        return tips
