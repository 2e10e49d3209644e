"""Clusters of categories, by a Gaussian mixture on their vectors."""

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy
from sklearn.mixture import GaussianMixture

from helpers import checks
from helpers.repeat import Seed, whole_seed
from helpers.topics.data.checking import check_counts
from helpers.topics.data.names import name_by_largest
from helpers.topics.published.embedding import directions

# scikit-learn's default, which lets a cluster of one category have a variance.
VARIANCE_FLOOR = 1e-6


def cluster_categories(
    vectors: pd.DataFrame,
    n_clusters: int = 20,
    *,
    counts: pd.DataFrame | None = None,
    covariance: str = "spherical",
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Group categories whose vectors point the same way.

    Parameters
    ----------
    vectors : DataFrame
        Category by dimension, from :func:`embed_categories`.
    n_clusters : int
        The paper's C.
    counts : DataFrame, optional
        Area by category. With it, a cluster is named after its two most visited categories;
        without it, after the two nearest its centre.
    covariance : {"spherical", "full"}
        ``"spherical"`` gives each cluster one variance and starts EM from Ward's hierarchical
        clustering, with nothing random. ``"full"`` is the paper's unconstrained covariance,
        started from k-means. It is singular unless a cluster has more categories than there are
        dimensions, and EM then stays where it started.
    random_state : int, Generator or None
        The seed of k-means, for ``"full"``.

    Returns
    -------
    DataFrame
        The paper's π: each category's probability of belonging to each cluster, largest
        cluster first. ``membership.idxmax(axis=1)`` gives one label for each category.

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import topics
    >>> names = ["Pub", "Bar", "Club", "Gym", "Pool"]
    >>> vectors = pd.DataFrame([[1, 0.1], [1, 0.2], [1, 0.5], [0.1, 1], [0.3, 1]], names)
    >>> topics.cluster_categories(vectors, 2).idxmax(axis=1)["Club"]
    'Bar, Pub'
    """
    checks.require_choice("covariance", covariance, ("spherical", "full"))
    unit = directions(vectors)
    checks.require_whole("n_clusters", n_clusters, 1, len(unit))
    # Sorted by content, so that a seed means the same whatever the order of the rows.
    ordered = unit.iloc[np.argsort((unit @ unit.mean()).round(9).to_numpy(), kind="stable")]
    points = ordered.to_numpy()
    start = _ward_start(points, n_clusters) if covariance == "spherical" else {}
    mixture = GaussianMixture(
        n_clusters,
        covariance_type=covariance,
        reg_covar=VARIANCE_FLOOR,
        max_iter=500,
        random_state=whole_seed(random_state),
        **start,
    ).fit(points)

    membership = pd.DataFrame(mixture.predict_proba(points), ordered.index)
    prominence = 2 + points @ mixture.means_.T
    if counts is not None:
        visits = check_counts(counts).sum().reindex(ordered.index, fill_value=0)
        prominence = 1 + visits.to_numpy()[:, None]
    membership.columns = pd.Index(name_by_largest((membership * prominence).T), name="cluster")
    by_size = membership.sum().round(6).sort_index().sort_values(ascending=False, kind="stable")
    return membership.loc[unit.index, by_size.index]


def _ward_start(points: np.ndarray, n_clusters: int) -> dict[str, object]:
    clusters = pd.DataFrame(points).groupby(
        hierarchy.cut_tree(hierarchy.ward(points), n_clusters)[:, 0]
    )
    return {
        "weights_init": clusters.size().to_numpy() / len(points),
        "means_init": clusters.mean().to_numpy(),
        "precisions_init": 1 / (clusters.var(ddof=0).mean(axis=1).to_numpy() + VARIANCE_FLOOR),
    }
