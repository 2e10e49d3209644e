import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.stats import norm

from benchmarks.troubles.diffusion import NULLS, survey
from helpers import InputError, diffusion, report
from helpers.diffusion.recommended.influence import one_way_ties


def effects(n_studies, **settings):
    found = {k: diffusion.peer_effect(*survey(k, **settings).waves) for k in range(n_studies)}
    return pd.concat(found).unstack()


@pytest.mark.parametrize("trouble", NULLS)
def test_friends_who_are_only_alike_get_no_claim(trouble):
    found = effects(20, **NULLS[trouble])
    assert found["estimate", "forward"].mean() > 0.05
    assert (found["lower", "difference"] > 0).sum() <= 2
    assert (found["upper", "difference"] < 0).sum() <= 2
    assert abs(found["estimate", "difference"].mean()) < 0.08


def test_one_large_class_gets_no_claim_either():
    found = effects(15, n_classes=1, size=160, noise=(0.7, 0.25))
    assert (found["lower", "forward"] > 0).all() and (found["lower", "difference"] > 0).sum() <= 2


@pytest.mark.parametrize("settings", [{}, {"alike": 0}, {"alike": 0, "returned": 1}])
def test_a_pull_is_found_at_about_its_size(settings):
    found = effects(10, pull=0.4, **settings)
    assert (found["lower", "difference"] > 0).sum() >= 9
    # In standard deviations the pull is a little larger, since it narrows the follow-up.
    assert found["estimate", "difference"].mean() == pytest.approx(0.46, abs=0.07)


def test_a_pull_is_found_when_every_nomination_is_returned():
    own, rng = survey(0, alike=0), np.random.default_rng(0)
    network = nx.compose(own.network, own.network.reverse())
    x = own.pupils.set_index("pupil")["activity"]
    friends = pd.Series({i: x[list(network.predecessors(i))].mean() for i in x.index})
    later = 0.6 * x + 0.4 * friends + rng.normal(0, 500, len(x))
    assert diffusion.peer_effect(network, own.pupils, later).loc["difference", "lower"] > 0.2


def test_forward_is_the_usual_regression_and_the_rows_add_up():
    network, pupils, followup = survey(0, pull=0.2).waves
    pupils = pupils.drop(columns="sex")
    waves = pd.DataFrame({"x": pupils["activity"].to_numpy(), "y": followup.to_numpy()})
    waves -= waves.groupby(pupils["group"]).transform("median")
    waves = (waves.round(5).rank() / (len(waves) + 1)).apply(norm.ppf)
    waves -= waves.groupby(pupils["group"]).transform("mean")
    x, y = (waves / waves.std()).to_numpy().T
    named = nx.to_numpy_array(network, pupils["pupil"]).T
    slope = np.linalg.lstsq(np.c_[named @ x / named.sum(axis=1), x], y)[0][0]
    found = diffusion.peer_effect(network, pupils, followup)
    forward, backward, difference = found["estimate"]
    assert forward == pytest.approx(slope) and difference == pytest.approx(forward - backward)
    assert (found["lower"] < found["estimate"]).all() and (found["estimate"] < found["upper"]).all()


def test_one_way_ties_are_balanced_and_turn_sign_with_time():
    named = np.random.default_rng(0).random((12, 12)) < 0.3
    np.fill_diagonal(named, False)
    ties = one_way_ties(csr_array(named / 3)).toarray()
    np.testing.assert_allclose(ties, -ties.T)
    np.testing.assert_allclose(ties.sum(axis=1), 0, atol=1e-7)
    assert ties[named & ~named.T].mean() > 0.1 and not ties[~named & ~named.T].any()


@pytest.mark.parametrize(
    ("pull", "words"), [(0.4, "moved towards"), (-0.6, "moved away"), (0, "cannot tell influence")]
)
def test_the_finding_is_put_in_words(pull, words):
    assert words in report(diffusion.peer_effect(*survey(0, pull=pull).waves))[0]


def test_units_rows_and_class_levels_change_nothing():
    network, pupils, followup = survey(0, pull=0.3, silent=0.1).waves
    moved = pupils.assign(activity=(pupils["activity"] + 50 * pupils["group"]) / 137)[::-1]
    pd.testing.assert_frame_equal(
        diffusion.peer_effect(network, moved, followup[::-1] / 100),
        diffusion.peer_effect(network, pupils, followup),
        atol=1e-6,
    )


def test_one_mistyped_count_changes_little():
    network, pupils, followup = survey(0, pull=0.4).waves
    typo = pupils.assign(activity=pupils["activity"].mask(pupils["pupil"] == 7, 120_000))
    clean, spoilt = (diffusion.peer_effect(network, each, followup) for each in (pupils, typo))
    np.testing.assert_allclose(spoilt, clean, atol=0.05)


def test_data_that_say_nothing_claim_nothing():
    network, pupils, followup = survey(0, n_classes=6).waves
    everyone = diffusion.peer_effect(*survey(0, n_classes=6, n_friends=21, pull=0.4).waves)
    assert (everyone["lower"] <= 0).all() and (everyone["upper"] >= 0).all()
    for spoilt in [
        (network, pupils, followup * 0 + 9000),
        (nx.DiGraph(), pupils, followup),
        (network, pupils, pupils.set_index("pupil")["activity"]),
    ]:
        with pytest.raises(InputError, match="friendships cannot be tested"):
            diffusion.peer_effect(*spoilt)
