"""The paper's threshold model of how physical activity spreads between classmates."""

from dataclasses import dataclass

import networkx as nx
import pandas as pd
from sklearn.base import BaseEstimator

from helpers import InputError, checks
from helpers.diffusion.data.cohort import prepare
from helpers.diffusion.data.ids import Pupils, keys, mark
from helpers.diffusion.simulation.runs import CEILING, every_day
from helpers.reports import attach_report, counted


@dataclass(eq=False, repr=False)
class DiffusionModel(BaseEstimator):
    """Each day, pupils step towards the classmates they name, if the pull is strong enough.

    The pull on a pupil is the weighted mean activity of the classmates she names, less her own
    (equation 1). It is divided by her environment score when positive and multiplied by it when
    negative (equations 2 and 3). If its size reaches ``threshold``, her activity is multiplied by
    ``1 + rate`` or ``1 - rate`` (equations 4 and 5). All pupils update together.

    Activity may be in any unit: it is scaled to the paper's mean of 1.53 and back again.
    Without an ``environment`` column everyone's is neutral, 1.

    Parameters
    ----------
    threshold : float
        The paper's T, on the scale where mean activity is 1.53.
    rate : float
        The paper's I: the share by which activity changes in a day.
    days : int
        How long a run lasts.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import diffusion
    >>> pupils = pd.DataFrame({"pupil": ["A", "B"], "group": "7a", "activity": [6000, 9000]})
    >>> network = diffusion.build_network(pd.DataFrame({"pupil": ["A"], "nominee": ["B"]}), pupils)
    >>> diffusion.DiffusionModel().simulate(network, pupils).loc[364].round().tolist()
    [8570.0, 9000.0]
    """

    threshold: float = 0.0942
    rate: float = 0.0055
    days: int = 364

    def simulate(
        self, network: nx.DiGraph, pupils: pd.DataFrame, targets: Pupils = (), boost: float = 0.17
    ) -> pd.DataFrame:
        """Run the model.

        Parameters
        ----------
        network : networkx.DiGraph
            Arcs from nominee to pupil, from :func:`build_network`.
        pupils : pandas.DataFrame
            ``pupil``, ``group``, ``activity`` and, optionally, ``environment``.
        targets : list of ids, or a table from :func:`select_targets` or :func:`recommend`
            The pupils who start ``boost`` higher.
        boost : float
            The programme's direct effect, as a share of a target's activity.

        Returns
        -------
        pandas.DataFrame
            Days 0 to ``days`` by pupil, in the unit of ``activity``. Pupils whose activity is
            missing are left out, and counted in ``helpers.report``.

        Examples
        --------
        >>> from helpers import diffusion
        >>> study = diffusion.synthetic.make_study(2)
        >>> network = diffusion.build_network(study.nominations, study.pupils)
        >>> diffusion.DiffusionModel(days=30).simulate(network, study.pupils, ["P001"]).shape[0]
        31
        """
        check_settings(self, boost)
        school = prepare(network, pupils)
        school.require("activity", "The model")
        targeted = mark(targets, school.pupils, "targets")
        start = school.activity * (1 + boost * targeted)
        history = every_day(school, start[None], self.threshold, self.rate, self.days)[..., 0]
        result = pd.DataFrame(
            history * school.unit,
            pd.RangeIndex(self.days + 1, name="day"),
            keys(school.pupils),
            copy=False,
        )
        idle = {"targets left out, lacking activity": (targeted & ~school.measured).sum()}
        return attach_report(result.loc[:, school.measured], school.notes + counted(idle))


def check_settings(model: DiffusionModel, boost: float = 0.0) -> None:
    if not isinstance(model, DiffusionModel):
        raise InputError(f"model must be a DiffusionModel, not {type(model).__name__}.")
    checks.require_between("threshold", model.threshold, 0, CEILING)
    checks.require_between("rate", model.rate, 0, 1)
    checks.require_whole("days", model.days, 1, 3_650)  # ten years outlast any class
    checks.require_between("boost", boost, 0, 1)
