"""Through what a programme works: its effect, split into a direct and an indirect part."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from helpers.bayesnet.networks.model import NetworkModel
from helpers.bayesnet.recommended.intervals import intervals
from helpers.bayesnet.recommended.normal_model import NormalModel, jackknife_covariance
from helpers.bayesnet.recommended.trial import Trial
from helpers.errors import InputError
from helpers.reports import attach_report

PATHS = ["total", "direct", "indirect"]


def mediation(
    model: NetworkModel,
    survey: pd.DataFrame,
    arm: str,
    outcome: str,
    through: str | Sequence[str],
    *,
    reference: Any = None,
    baseline: Sequence[str] | None = None,
    cluster: str | pd.Series | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Split each arm's effect into the part that runs through some mediators, and the rest.

    The indirect effect is a x b, where a is the arm's effect on a mediator, and b the outcome's
    slope on that mediator, given arm and baseline. Both come from the normal model of
    :func:`treatment_effect`, so everyone counts, and gaps are taken to be missing at random.

    The lottery vouches for a, but not for b. The split assumes that nothing outside the baseline
    moves both mediator and outcome, and that the slopes are the same in every arm. A mediator that
    is measured with noise gets less than its due. Where a or b is near zero, the indirect effect's
    interval is wider than it need be.

    Parameters
    ----------
    model, survey, arm, outcome, reference, baseline, cluster, level
        As for :func:`treatment_effect`.
    through
        The mediators: columns after baseline, and no later than the outcome. The indirect effect
        is that of all of them together.

    Returns
    -------
    DataFrame
        By arm and ``path`` (total, direct, indirect): ``estimate``, ``lower``, ``upper``,
        ``standard_error``, ``df``, ``p_value`` and the ``reference``.

    Examples
    --------
    >>> from helpers import bayesnet
    >>> study = bayesnet.synthetic.make_study(text_arm=True, random_state=0)
    >>> model = bayesnet.StructuralEM(study.tiers, roots=["arm"])
    >>> paths = bayesnet.mediation(model, study.survey, "arm", "minutes_T2", ["intention_T1"])
    >>> list(paths.loc["plus"].index)
    ['total', 'direct', 'indirect']
    """
    wanted = [outcome, *([through] if isinstance(through, str) else through)]
    if len(wanted) == 1:
        raise InputError("through is empty. List at least one mediator.")
    trial = Trial(model, survey, arm, wanted, reference, baseline, cluster)
    fit = NormalModel(trial.x, trial.y)

    (n_terms, n_later), n_arms = fit.slopes.shape, len(trial.arms)
    mediators = slice(1, len(wanted))
    among = fit.covariance[mediators, mediators]
    total, a = fit.slopes[:n_arms, 0], fit.slopes[:n_arms, mediators]
    b = np.linalg.solve(among, fit.covariance[mediators, 0])
    estimate = np.column_stack([total, total - a @ b, a @ b])

    # The derivatives of each arm's three paths, by the slopes and then by the covariance.
    gradient = np.zeros((n_arms, len(PATHS), n_terms + n_later, n_later))
    for at, (of_total, of_direct, of_indirect) in enumerate(gradient):
        of_total[at, 0] = 1
        of_indirect[at, mediators] = b
        through_b = np.outer(np.linalg.solve(among, a[at]), [1, *-b])
        of_indirect[n_terms:][mediators, : len(wanted)] = through_b
        of_direct += of_total - of_indirect
    moves = fit.influence(gradient.reshape(-1, *gradient.shape[2:]), trial.unit)
    error = np.sqrt(jackknife_covariance(moves, trial.unit).diagonal())

    index = pd.MultiIndex.from_product([trial.arms, PATHS], names=[arm, "path"])
    table = intervals(index, estimate.ravel(), error, trial.df, level)
    caveat = (
        f"The split assumes that nothing outside the baseline moves both {outcome} and "
        f"{', '.join(map(str, wanted[1:]))}."
    )
    return attach_report(table.assign(reference=trial.reference), [*trial.report, caveat])
