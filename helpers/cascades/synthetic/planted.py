"""A known influence, laid over a network or over steps that you bring."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import dijkstra

from helpers import checks
from helpers.cascades.data._diary import line_up
from helpers.cascades.data._indexing import as_matrix, distinct_pairs
from helpers.cascades.data._network import Network, numbered_arcs
from helpers.cascades.data.checking import Floats
from helpers.cascades.synthetic import _draws
from helpers.errors import InputError
from helpers.repeat import Seed, generator


def make_cascades(
    network: Network,
    influence: float | pd.DataFrame,
    roles: pd.Series | None = None,
    *,
    n_cascades: int = 300,
    n_seeds: int = 3,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Simulate independent cascades in rounds, from seeds chosen at random.

    Parameters
    ----------
    network : networkx.DiGraph or pandas.DataFrame
        As in `exposures_from_cascades`.
    influence : float or pandas.DataFrame
        One probability for all arcs, or a table between the `roles`.
    roles : pandas.Series, optional
        Each person's role.
    n_cascades, n_seeds : int
    random_state : int, Generator or None

    Returns
    -------
    pandas.DataFrame
        ``cascade``, ``person`` and ``time``, which counts rounds from 0.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> cascades.synthetic.make_cascades(study.network, 0.1)["cascade"].nunique()
    300
    """
    ids, source, target = numbered_arcs(network)
    checks.require_whole("n_seeds", n_seeds, 1, len(ids))
    checks.require_whole("n_cascades", n_cascades, 1)
    # Sorted, so that the order in which the network was built does not change the draws.
    arcs = np.array(distinct_pairs(source, target, len(ids)), np.int32)
    probability = _arc_probability(influence, roles, ids[arcs[0]], ids[arcs[1]])
    rng, rounds = generator(random_state), {}
    for cascade in range(n_cascades):
        # An arc is tried at most once, so it can be decided beforehand which arcs work. A person's
        # round is then her distance from the nearest seed, along those.
        source, target = arcs[:, rng.random(len(probability)) < probability]
        working = as_matrix(source, target, (len(ids), len(ids)))
        seeds = rng.choice(len(ids), n_seeds, replace=False)
        distance = dijkstra(working, indices=seeds, unweighted=True, min_only=True)
        rounds[cascade] = pd.Series(distance, ids)[distance < np.inf].astype(int)
    return pd.concat(rounds, names=["cascade", "person"]).reset_index(name="time")


def plant_influence(
    messages: pd.DataFrame,
    steps: pd.DataFrame,
    influence: float | pd.DataFrame,
    roles: pd.Series | None = None,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Return a copy of real steps in which messages lift the next day with a known probability.

    A day is lifted only if it and the day before have a count.

    Parameters
    ----------
    messages, steps : pandas.DataFrame
        As for `exposures_from_messages`.
    influence, roles
        As in `make_cascades`.
    random_state : int, Generator or None

    Returns
    -------
    pandas.DataFrame
        ``person``, ``date`` and ``steps``, for the days with a count.

    Examples
    --------
    >>> from helpers import cascades
    >>> study = cascades.synthetic.make_benchmark(3000, n_people=24)
    >>> lifted = cascades.synthetic.plant_influence(study.messages, study.steps, 0.5)
    >>> bool(lifted["steps"].sum() > study.steps["steps"].sum())
    True
    """
    inbox, _ = line_up(messages, steps)
    diary, reached = inbox.diary, inbox.receiver >= 0
    first, sent = diary.day.min(), inbox.table[reached]
    grid = np.full((len(diary.people), np.ptp(diary.day) + 1), np.nan)
    grid[diary.person, diary.day - first] = diary.steps
    lifted = _draws.lift(
        grid,
        pd.factorize(sent["sender"])[0],
        inbox.receiver[reached],
        inbox.day[reached] - first,
        _arc_probability(influence, roles, sent["sender"], sent["receiver"]),
        generator(random_state),
    )
    return diary.table.assign(steps=lifted[diary.person, diary.day - first]).reset_index(drop=True)


def _arc_probability(
    influence: float | pd.DataFrame, roles: pd.Series | None, source: pd.Index, target: pd.Index
) -> Floats:
    if not isinstance(influence, pd.DataFrame):
        checks.require_between("influence", influence, 0, 1)
        return np.full(len(source), float(influence))
    roles = pd.Series() if roles is None else roles
    rows = influence.index.get_indexer(roles.reindex(source))
    columns = influence.columns.get_indexer(roles.reindex(target))
    if (rows < 0).any() or (columns < 0).any():
        raise InputError("With a table of influence, roles must give everyone one of its roles.")
    return influence.to_numpy()[rows, columns]
