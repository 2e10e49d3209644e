import numpy as np

from helpers.ordering import fingerprint, refine


def test_hashes_follow_the_people_however_they_and_their_arcs_are_numbered():
    rng = np.random.default_rng(0)
    own, weight = fingerprint(rng.integers(2, size=30)), rng.integers(1, 3, 90)
    source, target = rng.integers(30, size=(2, 90))
    place, arcs = rng.permutation(30), rng.permutation(90)
    moved = refine(own[place.argsort()], place[source][arcs], place[target][arcs], weight[arcs])
    assert (moved[place] == refine(own, source, target, weight)).all()
    assert len(set(moved)) == 30


def test_only_direction_and_weight_tell_two_like_pairs_apart():
    own, source, target = fingerprint(np.ones(4)), np.array([0, 2]), np.array([1, 3])
    assert len(set(refine(own, source, target))) == 2
    assert len(set(refine(own, source, target, np.array([0.5, 1.0])))) == 4
