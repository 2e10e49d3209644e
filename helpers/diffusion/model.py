"""The paper's threshold model of how physical activity spreads between classmates."""

import networkx as nx
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from helpers import InputError, checks
from helpers.diffusion._school import prepare
from helpers.diffusion._simulation import CEILING, every_day
from helpers.diffusion.checking import MAX_CELLS, MAX_DAYS, Pupils, mark
from helpers.reports import attach_report, counted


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

    def __init__(self, threshold: float = 0.0942, rate: float = 0.0055, days: int = 364) -> None:
        self.threshold = threshold
        self.rate = rate
        self.days = days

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
        """
        check_settings(self, boost)
        school = prepare(network, pupils)
        school.require("activity", "The model")
        checks.require_size("pupil-days", len(pupils) * (self.days + 1), MAX_CELLS)
        targeted = mark(targets, school.pupils.index, "targets")
        ids = pd.Index(pupils["pupil"])
        ids = ids[school.measured[school.pupils.index.get_indexer(ids)]]
        column = ids.get_indexer(school.pupils.index)
        history = np.empty((len(ids), self.days + 1))
        for room in school.classrooms:
            start = room.activity * (1 + boost * targeted[room.rows])
            days = every_day(room, start[None], self.threshold, self.rate, self.days).T
            history[column[room.rows][room.measured]] = days[room.measured] * school.unit
        index = pd.RangeIndex(self.days + 1, name="day")
        result = pd.DataFrame(history.T, index=index, columns=ids, copy=False)
        idle = {"targets left out, lacking activity": (targeted & ~school.measured).sum()}
        attach_report(result, school.notes + counted(idle))
        return result


def check_settings(model: DiffusionModel, boost: float = 0.0) -> None:
    if not isinstance(model, DiffusionModel):
        raise InputError(f"model must be a DiffusionModel, not {type(model).__name__}.")
    checks.require_between("threshold", model.threshold, 0, CEILING)
    checks.require_between("rate", model.rate, 0, 1)
    checks.require_whole("days", model.days, 1, MAX_DAYS)
    checks.require_between("boost", boost, 0, 1)
