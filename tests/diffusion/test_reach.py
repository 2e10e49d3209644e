import numpy as np
import pytest

from benchmarks.peers.diffusion_cover import exact_reach, greedy_reach, reach_matrix
from benchmarks.troubles.diffusion import survey
from helpers import diffusion, report


@pytest.mark.parametrize(
    "settings", [{"n_friends": 2}, {"silent": 0.2}, {"n_classes": 3, "size": 70, "n_friends": 3}]
)
def test_reach_lies_between_a_greedy_cover_and_the_exact_optimum(model, settings):
    own = survey(0, **{"n_classes": 12} | settings)
    network = own.network
    listed = diffusion.select_targets(model, network, own.pupils, "reach", 0.15)
    found, greedy, exact = diffusion.list_reach(network, listed), [], []
    for group, pupils in own.pupils.groupby("group")["pupil"]:
        matrix, count = reach_matrix(network, pupils), found.loc[group, "targets"]
        assert count == round(0.15 * len(pupils))
        assert matrix[pupils.isin(listed["pupil"])].any(axis=0).sum() == found.loc[group, "reached"]
        greedy.append(greedy_reach(matrix, count))
        exact.append(exact_reach(matrix, count))
    assert (found["reached"] >= greedy).all()
    assert sum(greedy) < found["reached"].sum() == sum(exact)


def test_every_list_reports_its_reach(model):
    own = survey(0, n_classes=6)
    inputs = model, own.network, own.pupils
    table = diffusion.compare_strategies(*inputs, ["nominated", "reach"], [0.1])
    assert table["reach"].diff()[1] > 0.02
    for rule, reach in table[["strategy", "reach"]].to_numpy():
        listed = diffusion.select_targets(*inputs, rule, 0.1)
        assert diffusion.list_reach(own.network, listed)["reach"].mean() == pytest.approx(reach)
        for each in (listed, diffusion.recommend(*inputs[1:], fraction=0.1, rule=rule)):
            share = diffusion.list_reach(own.network, each)["reach"].mean()
            assert f"Reach: {share:.0%} of the pupils are a target, or named one." in report(each)


def test_when_everyone_is_reached_the_most_nominated_fill_the_list(model, network, study):
    counts = study.nominations["nominee"].value_counts()
    reach, nominated = (
        counts[diffusion.select_targets(model, network, study.pupils, name)["pupil"]]
        for name in ("reach", "nominated")
    )
    np.testing.assert_array_equal(np.sort(reach), np.sort(nominated))
