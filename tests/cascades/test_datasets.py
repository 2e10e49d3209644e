import pytest

from helpers import cascades, datasets


def test_memetracker_matches_spine():
    seen = cascades.exposures_from_cascades(*datasets.load_memetracker())
    assert (len(seen.source), seen.n_units) == (78_302, 779)
    model = cascades.IndependentCascade(max_iter=50, tol=0).fit(seen)
    assert model.log_likelihood_ == pytest.approx(-23364.57432987, rel=1e-9)


def test_lifesnaps_has_no_count_on_days_of_zero():
    steps = datasets.load_lifesnaps()
    assert (len(steps), steps["person"].nunique()) == (7410, 71)
    assert (steps["steps"].isna().sum(), (steps["steps"] == 0).sum()) == (2633 + 86, 0)


def test_collegemsg_has_its_published_size_and_span():
    messages = datasets.load_collegemsg()
    assert len({*messages["sender"], *messages["receiver"]}) == 1899
    assert (messages["time"].max() - messages["time"].min()).days == 193
    assert messages["time"].dt.hour.nunique() == 24
