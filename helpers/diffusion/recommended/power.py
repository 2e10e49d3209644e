"""How many classes a trial of the programme would need."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LinearRegression

from helpers import InputError, checks
from helpers.diffusion.data.checking import check_pupils
from helpers.diffusion.data.waves import check_followup
from helpers.diffusion.recommended.influence import MIN_CLASSES
from helpers.reports import attach_report

#: The sizes of arm that are tried. No trial of school classes has come near the last.
_PER_ARM = np.arange(2, 10_001)


def trial_size(
    gain: float | Sequence[float],
    pupils: pd.DataFrame,
    followup: pd.Series | None = None,
    *,
    icc: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
) -> pd.DataFrame:
    """The number of classes to randomise, in two equal arms, to detect a gain.

    The trial compares the arms' class means by a two-sided t test. With m pupils in a class, its
    mean has the variance ``sd**2 * (icc + (1 - icc) / m)``: classmates are alike, so more pupils
    per class soon stop helping. No allowance is made for classes or pupils who drop out.

    Parameters
    ----------
    gain : float or list of float
        The difference in mean activity per pupil, such as a forecast from :func:`who_gains`.
    pupils : pandas.DataFrame
        ``pupil``, ``group`` and ``activity``, in classes like those of the trial.
    followup : pandas.Series, optional
        Later activity by pupil. With it, the outcome is the follow-up, adjusted for her own
        baseline and her class's. Without it, the outcome is taken to vary as the baseline does.
    icc : float, optional
        The intraclass correlation: the share of the outcome's variance that lies between classes.
        By default it is estimated, which needs five classes and is rough with fewer than 30.
    power : float
        The chance of detecting the gain, if it is real.
    alpha : float
        The chance of a false finding, if there is no gain.

    Returns
    -------
    pandas.DataFrame
        By ``gain``: the outcome's ``sd`` and ``icc``, and the ``classes`` and ``pupils`` needed in
        both arms together; infinite for a gain that 20,000 classes would not detect.

    Examples
    --------
    >>> from helpers import diffusion
    >>> pupils = diffusion.synthetic.make_study().pupils
    >>> diffusion.trial_size([1000, 500], pupils, icc=0.05)["classes"].tolist()
    [26.0, 92.0]
    """
    gains = checks.numbers(pd.Series(gain, name="gain"), "gain", missing_ok=False, codes=False)
    checks.require_between("power", power, 0.5, 0.999)
    checks.require_between("alpha", alpha, 0.001, 0.2)
    table = check_pupils(pupils)
    outcome, left_out = table["activity"], list[str]()
    if followup is not None:
        later, left_out = check_followup(followup, table)
        baseline = outcome[~np.isnan(later)]
        known = np.c_[baseline, baseline.groupby(table["group"]).transform("mean")]
        later = pd.Series(later)[baseline.index]
        outcome = later - LinearRegression().fit(known, later).predict(known)
    if not outcome.std() > 0:
        raise InputError("trial_size needs 'activity' in the pupils table, and it must vary.")
    classes = outcome.dropna().groupby(table["group"]).agg(["size", "mean", "var"])
    icc = _icc(classes) if icc is None else icc
    checks.require_between("icc", icc, 0, 1)
    class_sd = outcome.std() * np.mean(icc + (1 - icc) / classes["size"]) ** 0.5

    degrees = 2 * _PER_ARM - 2
    signal = gains.abs().to_numpy()[:, None] / class_sd * (_PER_ARM / 2) ** 0.5
    # Beyond a signal of 30 standard errors the power is 1, and its formula loses precision.
    enough = stats.nct.sf(stats.t.isf(alpha / 2, degrees), degrees, signal.clip(max=30)) >= power
    needed = 2 * np.where(enough, _PER_ARM, np.inf).min(axis=1)
    sizes = pd.DataFrame(
        {
            "sd": outcome.std(),
            "icc": icc,
            "classes": needed,
            "pupils": np.ceil(needed * classes["size"].mean()),
        },
        pd.Index(gains),
    )
    return attach_report(
        sizes, ["The sizes hold if the gain is real, and nobody leaves.", *left_out]
    )


def _icc(classes: pd.DataFrame) -> float:
    """Class means vary by what lies between classes, plus the luck of who is in each."""
    within = (classes["var"] * (classes["size"] - 1)).sum() / max((classes["size"] - 1).sum(), 1)
    if len(classes) < MIN_CLASSES:
        raise InputError(
            f"How alike classmates are cannot be estimated from fewer than {MIN_CLASSES} classes. "
            "Give icc= from a similar study."
        )
    between = max(classes["mean"].var() - (within / classes["size"]).mean(), 0)
    return between / (between + within)
