"""The size of a randomised arm's effect, and how far it leans on those who left."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from helpers import checks
from helpers.bayesnet.data.trial import Trial, prepare_trial
from helpers.bayesnet.networks.model import NetworkModel, require_model
from helpers.bayesnet.recommended.intervals import intervals
from helpers.bayesnet.recommended.normal_model import (
    NormalModel,
    allow_for_leverage,
    jackknife_covariance,
)
from helpers.errors import InputError
from helpers.reports import attach_report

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
        one of those that differs between arms at p < 0.001 is refused. A gap in a baseline
        variable gets its mean, which randomisation makes safe.
    cluster
        If whole groups were randomised, the column that names them, or a Series by person. The
        jackknife then leaves out a group at a time, with one degree of freedom fewer than there
        are groups.
    leavers
        ``"like stayers"``: gaps are missing at random. ``"like reference"`` (jump to reference):
        someone who has no outcome, and no answer in a later tier, loses her arm's effect.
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
    require_model(model)
    roots = () if model.roots is None else model.roots
    trial = prepare_trial(survey, model.tiers, roots, arm, [outcome], reference, baseline, cluster)
    effect = _Effect(trial, leavers)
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
    level: float = 0.95,
) -> TippingPoint:
    """How differently must those who left have done, to overturn a finding?

    No data can show whether people left because of the outcome that was then not seen. So the
    filled outcomes outside the reference arm are shifted until the interval reaches zero, and you
    judge whether a shift of that size is plausible.

    Parameters
    ----------
    model, survey, arm, outcome, reference, baseline, cluster, leavers, level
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
    require_model(model)
    roots = () if model.roots is None else model.roots
    trial = prepare_trial(survey, model.tiers, roots, arm, [outcome], reference, baseline, cluster)
    effect, spread = _Effect(trial, leavers), np.nanstd(trial.y[:, 0], ddof=1)
    tips = pd.Series(effect.tipping_shifts(level), trial.arms, name="shift")
    if shifts is None:
        ends = np.where(np.isfinite(tips), 1.5 * tips, -np.sign(effect.estimate) * spread)
        grid = np.union1d(np.linspace(min(0, *ends), max(0, *ends), 21), [0])
    else:
        grid = np.unique(checks.numbers(pd.Series(shifts, name="shifts"), "shifts", False, False))
    if not len(grid):
        raise InputError("shifts is empty. List some, or leave it out.")
    effects = pd.concat({shift: effect.at(shift, level) for shift in grid}, names=["shift"])
    verdicts = [f"{name}: {_verdict(tip, spread)}" for name, tip in tips.items()]
    return TippingPoint(effects.swaplevel().loc[trial.arms], tips, effect.report + verdicts)


def _verdict(tip: float, spread: float) -> str:
    if np.isnan(tip):
        return "the interval holds zero without any shift, so there is no finding to overturn."
    if np.isinf(tip):
        return "too few outcomes are missing for any shift to overturn the finding."
    return (
        f"the finding goes if its missing outcomes were {abs(tip):.3g} "
        f"{'higher' if tip > 0 else 'lower'} than filled in ({abs(tip) / spread:.2f} standard "
        "deviations)."
    )


class _Effect:
    """Each arm's effect is a straight line in the shift: ``estimate + shift * per_shift``."""

    def __init__(self, trial: Trial, leavers: str) -> None:
        checks.require_choice("leavers", leavers, ASSUMPTIONS)
        self.trial, n_arms = trial, len(trial.arms)
        fit, missing = NormalModel(trial.x, trial.y), np.isnan(trial.y[:, 0])
        # EM's last M-step is the regression of the filled outcome on arm and baseline.
        effect = fit.slopes[:n_arms, 0]
        gradient = np.zeros((n_arms, trial.x.shape[1] + trial.y.shape[1], trial.y.shape[1]))
        gradient[:, :n_arms, 0] = np.eye(n_arms)
        moves = fit.influence(gradient, allow_for_leverage(trial.x, ~missing, trial.unit))

        # A regression is linear, so a change to the filled outcomes can be regressed on its own.
        in_arm = trial.x[:, :n_arms]
        jumped = in_arm * (trial.left & (leavers == "like reference"))[:, None]
        changes = np.column_stack([jumped @ effect, in_arm.sum(axis=1) * missing])
        slopes = fit.least_squares @ changes
        lost, self.per_shift = slopes[:n_arms].T
        self.estimate = effect - lost
        x_left_out = allow_for_leverage(trial.x, np.ones_like(missing), trial.unit)
        weights = x_left_out @ (fit.least_squares @ fit.least_squares[:n_arms].T)
        moves_lost, moves_per_shift = (weights * e[:, None] for e in (changes - trial.x @ slopes).T)
        moves -= moves_lost + moves @ (fit.least_squares[:n_arms] @ jumped).T

        both = jackknife_covariance(np.hstack([moves, moves_per_shift]), trial.unit)
        # The variance is a parabola in the shift. Its coefficients by arm, the square's first:
        self.variance = np.array(
            [both.diagonal()[n_arms:], 2 * both.diagonal(n_arms), both.diagonal()[:n_arms]]
        )
        self.people, self.n_missing = (~missing @ in_arm).astype(int), missing @ in_arm
        assumed = [ASSUMPTIONS[leavers].format(int(jumped.sum()))] if missing.any() else []
        self.report = trial.report + assumed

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
            roots = np.roots(square - t**2 * self.variance[:, at]) if self.n_missing[at] else []
            against = [root.real for root in roots if not root.imag and root.real * estimate < 0]
            tip = min(against, key=abs, default=-np.sign(estimate) * np.inf)
            tips.append(tip if found[at] else np.nan)
        return tips
