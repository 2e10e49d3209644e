import numpy as np
import pandas as pd
import pytest

from helpers import InputError, diffusion
from helpers.diffusion.recommended import calibration
from tests.diffusion.oracles import literal_run, random_school


def simulated(seed, n_classes=13, **settings):
    study = diffusion.synthetic.make_study(n_classes, random_state=seed, **settings)
    return diffusion.build_network(study.nominations, study.pupils), study.pupils, study.followup


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"noise": 0.1}, True),
        ({"noise": 0.2, "n_classes": 26}, True),
        ({"influence": False, "noise": 0.2}, False),
        ({"influence": False, "trend": -0.2}, False),
        ({"influence": False, "trend": 0.2}, False),
        ({"influence": False, "noise": 0.2, "homophily": 1}, False),
    ],
)
def test_beats_baselines_follows_the_truth(settings, expected):
    for seed in range(3):
        fit = diffusion.calibrate(*simulated(seed, **settings), n_rewirings=0)
        assert fit.beats_baselines is expected
        assert ("(1) Passed" in fit.verdict and "(2) Passed" in fit.verdict) is expected


def test_both_calibrations_find_the_true_parameters_without_noise():
    inputs = simulated(0, noise=0)
    for fit in (diffusion.calibrate(*inputs), diffusion.calibrate_as_published(*inputs)):
        assert fit.model.threshold == pytest.approx(0.0942, rel=0.12)
        assert fit.model.rate == pytest.approx(0.0055, rel=0.4)


def test_the_published_fit_improves_on_pure_noise():
    fit = diffusion.calibrate_as_published(*simulated(0, influence=False, noise=0.3))
    assert fit.error < 0.85 * fit.error_without_change


def test_the_published_search_follows_the_papers_schedule(network, study):
    fit = diffusion.calibrate_as_published(network, study.pupils, study.followup, days=60)
    assert len(fit.grid) == 400 and fit.grid["explodes"].any()
    assert fit.path.iloc[0][["threshold", "rate"]].tolist() == [0.2, 0.05]
    assert len(fit.path) == 1 + 20 * 44 and fit.path["rate"].max() <= 0.4
    assert fit.error == pytest.approx(fit.path["error"].min())
    final = literal_run(network, study.pupils, fit.model.threshold, fit.model.rate, 60).iloc[-1]
    misses = (final - study.followup) * 1.53 / study.pupils["activity"].mean()
    assert fit.error == pytest.approx((misses**2).sum())


def test_held_out_errors_equal_those_of_refitting_without_each_class(monkeypatch):
    grid = np.array([[t, r] for t in (0.05, 0.1, 0.2) for r in (0.002, 0.004, 0.01)])
    monkeypatch.setattr(calibration, "GRID", grid)
    network, pupils = random_school(0, sizes=[7] * 6)
    table = pupils.set_index("pupil")
    later = literal_run(network, pupils, 0.1, 0.004, 30).iloc[-1]
    later += np.random.default_rng(0).normal(0, 1200, len(later))
    squares = pd.DataFrame(
        [(literal_run(network, pupils, *cell, 30).iloc[-1] - later) ** 2 for cell in grid],
        range(len(grid)),
    ).T
    centre = table.groupby("group")["activity"].transform("mean")
    x, y = table["activity"] - centre, later - centre
    model = shrinkage = 0
    for group in table["group"].unique():
        out = table["group"] == group
        model += squares.loc[out, squares[~out].sum().idxmin()].sum()
        slope = (x * y)[~out].sum() / (x**2)[~out].sum()
        shrinkage += ((y - slope * x)[out] ** 2).sum()
    assert model > squares.sum().min()  # or this test could not tell held-out from fitted
    fit = diffusion.calibrate(network, pupils, later, days=30)
    expected = np.sqrt(np.array([model, ((y - x) ** 2).sum(), shrinkage]) / len(table))
    np.testing.assert_allclose(fit.errors.iloc[:3], expected)


def test_the_plausible_range_holds_the_truth_and_widens_with_noise():
    precise, noisy = (diffusion.calibrate(*simulated(0, noise=noise)) for noise in (0.05, 0.2))
    assert len(precise.plausible) < len(noisy.plausible)
    for name, truth in {"threshold": 0.0942, "rate": 0.0055}.items():
        assert noisy.plausible[name].min() < truth < noisy.plausible[name].max()
    assert noisy.noise == pytest.approx(0.2, abs=0.04)
    assert precise.errors["model on rewired networks"] > precise.errors["diffusion model"]


def test_a_follow_up_identical_to_the_baseline_supports_nothing(network, study):
    fit = diffusion.calibrate(network, study.pupils, study.pupils.set_index("pupil")["activity"])
    assert not fit.beats_baselines and fit.convergence == 0


def test_a_mistyped_follow_up_is_named_and_counts_as_a_gap(network, study):
    typed, blank = study.followup.copy(), study.followup.copy()
    typed["P007"], blank["P007"] = 10 * typed["P007"], np.nan
    fit, expected = (diffusion.calibrate(network, study.pupils, each) for each in (typed, blank))
    pd.testing.assert_series_equal(fit.errors, expected.errors)
    assert "mistyped ('P007'): 1." in " ".join(fit.report_)


def test_gaps_in_the_follow_up_are_counted(network, study):
    later = pd.concat([study.followup[10:], pd.Series({"stranger": 9000.0})])
    fit = diffusion.calibrate(network, study.pupils, later)
    assert fit.beats_baselines
    assert "Pupils not scored, lacking activity at baseline or at follow-up: 10." in fit.report_
    assert "Follow-up values left out, not being in the pupils table: 1." in fit.report_


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda later: later / 130, "same unit"),
        (lambda later: later[:20], "Only 20 pupils"),
        (lambda later: later.reset_index(drop=True), "not indexed by the ids"),
        (lambda later: later.to_frame(), "must be a Series"),
        (lambda later: pd.concat([later, later[:1]]), "more than once: 'P001'"),
        (lambda later: -later, "cannot be negative"),
    ],
)
def test_a_bad_follow_up_is_refused(network, study, spoil, message):
    with pytest.raises(InputError, match=message):
        diffusion.calibrate(network, study.pupils, spoil(study.followup))
