"""Do pupils follow their friends, or are friends merely alike?

Write x for the baseline, y for the follow-up and W for the share of her nominations that each
pupil gives to each classmate. The usual regression, of y on Wx and x, finds "influence" among
friends who are merely alike: a pupil's own x is noisy, and her friends' tells more about her.

Without influence, x and y are two noisy views of one trait. Then a pupil's y goes with a friend's
x exactly as her x goes with that friend's y, however precise each wave is. Influence breaks that
symmetry, because it runs forward in time and from the named to the namer.
"""

import networkx as nx
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import cg
from scipy.special import ndtri, stdtrit

from helpers.diffusion.data.cohort import DECIMALS, Cohort
from helpers.diffusion.data.waves import TooLittleData, two_waves
from helpers.reports import attach_report, counted, report

#: The spread between fewer classes than this says too little about chance.
MIN_CLASSES = 5


def peer_effect(network: nx.DiGraph, pupils: pd.DataFrame, followup: pd.Series) -> pd.DataFrame:
    """Tell influence from friends who are alike, by running time backwards.

    Both waves are centred within each class, and within each ``sex`` if the table has that column.
    They are turned into normal scores, so that a skewed measure does not matter. Effects are in
    standard deviations of a pupil's follow-up, for one of her friends' mean baseline.

    ``forward``
        The usual estimate: the slope of the follow-up on friends' baseline, given her own.
    ``backward``
        The part of that slope which is still there when the two waves change places. It comes
        from likeness.
    ``difference``
        What is left for influence.

    Influence is claimed when the intervals of ``forward`` and ``difference`` both lie above zero.
    The test holds when the spread narrows, and when one wave is noisier than the other. It has
    little power when friends are very alike, when nearly every nomination is returned, or when
    everyone names everyone. It cannot rule out a cause that makes pupils both name someone and
    later come to resemble her.

    Parameters
    ----------
    network : networkx.DiGraph
        From :func:`build_network`, on nominations made at baseline.
    pupils : pandas.DataFrame
        ``pupil``, ``group``, baseline ``activity`` and, if you have it, ``sex``.
    followup : pandas.Series
        Later activity by pupil.

    Returns
    -------
    pandas.DataFrame
        ``estimate``, ``lower`` and ``upper`` for each of the three. The 95% intervals come from
        leaving out one class at a time or, with fewer than five classes, one circle of friends.
        ``helpers.report`` gives the finding in words.

    Examples
    --------
    >>> from helpers import diffusion
    >>> study = diffusion.synthetic.make_study(influence=False, homophily=0.5, n_friends=4)
    >>> network = diffusion.build_network(study.nominations, study.pupils)
    >>> effect = diffusion.peer_effect(network, study.pupils, study.followup)
    >>> (effect.loc[["forward", "difference"], "lower"] > 0).tolist()  # friends are only alike
    [True, False]
    """
    school = two_waves(network, pupils, followup)
    effects, _, finding = weigh_friendships(school)
    return attach_report(effects, [finding, *report(effects), *school.notes])


def weigh_friendships(school: Cohort) -> tuple[pd.DataFrame, bool, str]:
    """The three effects, whether they show influence, and that finding in words."""
    school = school.take(np.flatnonzero(school.pupils["followup"].notna()))
    group, shares = school.group, school.shares
    # Friends are mostly of one sex, so a gap that opens between the sexes would pass for influence.
    peers = school.pupils.groupby(["group", "sex"], sort=False).ngroup().to_numpy()
    x, y = (
        _normal_scores(wave, peers)
        for wave in (school.activity, school.pupils["followup"].to_numpy())
    )
    namers = shares.sum(axis=1) > 0
    cluster = group if len(set(group[namers])) >= MIN_CLASSES else _circles(shares)
    if len(set(cluster[namers])) < MIN_CLASSES or min(map(np.std, (x, y, x - y))) < 10**-DECIMALS:
        raise TooLittleData(
            f"The friendships cannot be tested: that needs {MIN_CLASSES} classes or separate "
            "circles of friends, in which activity differs between pupils and between the waves."
        )
    x, y = x / x.std(), y / y.std()
    # Friends are compared with her other peers, or her own noise would enter their mean.
    pupil, friend = shares.nonzero()
    alike = np.bincount(pupil, shares.data * (peers[pupil] == peers[friend]), len(x))
    friends = shares @ x + alike * x / np.maximum(np.bincount(peers) - 1, 1)[peers]
    one_way = one_way_ties(shares) @ x
    products = [
        *namers * np.array([x * x, x * y, y * y]),
        *friends * np.array([x, y, friends]),
        *one_way * np.array([y, shares @ x]),
    ]
    sums = pd.DataFrame(np.transpose(products)).groupby(cluster).sum().to_numpy()
    sums = sums[sums.any(axis=1)]

    # Row 0 is from all the data, and each further row leaves one cluster out.
    forward, least, directed = slopes(*np.vstack([sums.sum(0), sums.sum(0) - sums]).T)
    effects = pd.DataFrame(
        {
            "forward": _interval(forward),
            "backward": _within(forward - directed, forward - least, 0 * forward),
            "difference": _within(directed, least, forward),
        },
        index=["estimate", "lower", "upper"],
    ).T.round(DECIMALS)
    both = effects.loc[["forward", "difference"]]
    follow, avoid = bool((both["lower"] > 0).all()), (both["upper"] < 0).all()
    size = "{:.2f}, 95% interval {:.2f} to {:.2f}".format(*effects.loc["difference"])
    finding = (
        f"Pupils moved {'towards' if follow else 'away from'} the friends whom they named, by more "
        f"than likeness explains ({size})."
        if follow or avoid
        else f"These data cannot tell influence between friends from likeness ({size}). "
        "That does not rule influence out."
    )
    alone = {"pupils who count only as friends, naming nobody measured twice": (~namers).sum()}
    return attach_report(effects, counted(alone)), follow, finding


@np.errstate(divide="ignore", invalid="ignore")
def slopes(*sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Three slopes of y on friends' x (f), from sums of products; z is x over one-way ties."""
    xx, xy, yy, fx, fy, ff, zy, zf = sums
    spread = ff - fx**2 / xx
    # Least squares takes a pupil's own x at face value, as if all the noise were in y.
    forward = (fy - xy / xx * fx) / spread
    # At the other extreme all the noise is in x. Whatever the truth, it lies between the two.
    least = (fy - yy / np.maximum(xy, 10**-DECIMALS) * fx) / spread
    # Exchanging x and y only turns the sign of zy, so likeness adds nothing to it.
    return forward, least, zy / zf


def one_way_ties(shares: csr_array) -> csr_array:
    """Nominations given less those received, balanced so that each pupil's add up to zero.

    Part of the lopsidedness is that popular pupils are named more than they name. That part says
    nothing about who follows whom, and only adds noise, so it is fitted and taken away.
    """
    net, tied = shares - shares.T, shares + shares.T
    standing = cg(laplacian(tied), net.sum(axis=1).round(14), rtol=1e-12, atol=1e-11)[0]
    return round(csr_array(net - (tied * standing[:, None] - tied * standing)), DECIMALS)


def centred(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each value less the mean of its class."""
    return values - (np.bincount(group, values) / np.bincount(group))[group]


def _normal_scores(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Distances from the middle of the class, by rank, so that no one mistyped count can decide."""
    distance = values - pd.Series(values).groupby(group).transform("median")
    return centred(ndtri(distance.round(DECIMALS).rank().to_numpy() / (len(values) + 1)), group)


def _circles(shares: csr_array) -> np.ndarray:
    """Each pupil's circle of friends, which stands in for her class as the unit of chance."""
    # Twice the usual resolution, which would split a year group into only four or five.
    circles = nx.community.louvain_communities(nx.Graph(shares + shares.T), resolution=2, seed=0)
    return pd.Series(map(list, circles)).explode().sort_values().index.to_numpy()


def _interval(estimates: np.ndarray) -> np.ndarray:
    """The estimate and its jackknife interval; every value, if the data say nothing."""
    if not np.isfinite(estimates).all():
        return np.array([0, -np.inf, np.inf])
    degrees = len(estimates) - 2
    margin = stdtrit(degrees, 0.975) * estimates[1:].std() * degrees**0.5
    return estimates[0] + np.array([0, -margin, margin])


def _within(estimates: np.ndarray, *bounds: np.ndarray) -> np.ndarray:
    """The estimate and its interval, kept between two bounds and their intervals."""
    own, limits = _interval(estimates), np.array([_interval(bound) for bound in bounds])
    low, high = np.sort(limits[:, 0])
    if own[2] < low or high < own[1]:  # the data contradict what the bounds assume
        return own
    return np.array([own[0].clip(low, high), *own[1:].clip(limits.min(), limits.max())])
