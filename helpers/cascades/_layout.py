"""Where to draw the people of a network."""

from collections.abc import Hashable

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.manifold import spectral_embedding

from helpers.cascades.data.checking import Floats

# Springs cost the square of the number of people.
_MOST_SPRUNG = 500


def place_people(graph: nx.Graph) -> dict[Hashable, Floats]:
    """Give each connected part a square in proportion to its people, in rows, largest first.

    One layout of the whole would shrink each part to a dot.
    """
    order = {person: i for i, person in enumerate(graph)}
    place: dict[Hashable, Floats] = {}
    left = top = bottom = 0.0
    for part in sorted(nx.connected_components(graph), key=len, reverse=True):
        side = np.sqrt(len(part))
        if left + side > np.sqrt(2 * len(graph)):
            left, top = 0.0, bottom
        people = sorted(part, key=order.__getitem__)
        points = _place_connected(graph, people) * 0.4 * side + [left + side / 2, top - side / 2]
        place.update(zip(people, points, strict=True))
        left, bottom = left + side, min(bottom, top - side)
    return place


def _place_connected(graph: nx.Graph, people: list[Hashable]) -> Floats:
    """Return points from -1 to 1."""
    if len(people) < 5:
        return np.array(list(nx.circular_layout(people).values()))
    # A csr_matrix has the 32-bit indices that scikit-learn insists on.
    ties = sparse.csr_matrix(nx.to_scipy_sparse_array(graph, people, dtype=float))
    # networkx's own spectral layout takes no seed.
    points = nx.rescale_layout(
        spectral_embedding(ties, n_components=2, eigen_solver="lobpcg", random_state=0)
    )
    if len(people) >= _MOST_SPRUNG:
        return points
    # People with the same ties start on the same spot, where no spring would part them.
    start = dict(enumerate(points + np.random.default_rng(0).normal(0, 0.01, points.shape)))
    return np.array(list(nx.spring_layout(nx.Graph(ties), pos=start, seed=0).values()))
