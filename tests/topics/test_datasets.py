import pytest

from helpers import datasets, topics


@pytest.fixture(scope="module")
def london():
    return datasets.load_london()


def test_london_has_its_wards(london):
    assert london.counts.shape == (638, 17) and len(london.outcomes.dropna()) == 525
    assert london.counts.index.isin(london.boundaries.index).all()
    assert london.boundaries["district"].nunique() == 33
    assert london.outcomes.median().between(5, 25).all()


@pytest.mark.parametrize(("by_borough", "limit"), [(False, 0.34), (True, 0.43)])
def test_purchases_predict_londons_wards(london, by_borough, limit):
    result = topics.cross_validate(
        topics.AreaPredictor(),
        london.counts,
        london.outcomes.dropna(),
        topics.area_centres(london.boundaries),
        districts=london.boundaries["district"] if by_borough else None,
    )
    assert result.summary.loc["AreaPredictor", "ratio"] <= limit


def test_scotlands_lip_cancer_is_mapped_as_mgcv_maps_it():
    scotland = datasets.load_scotland()
    tables = scotland.cases, topics.area_centres(scotland.boundaries), scotland.covariates
    model = topics.AreaPredictor().fit(None, *tables, expected=scotland.expected)
    glasgow = [x.loc["Glasgow"].item() for x in (model.predict(), *model.predict_interval(0.95))]
    assert glasgow == pytest.approx([0.35, 0.25, 0.48], abs=0.015)
    assert (model.exceedance(1) > 0.975).sum().item() == 18
    ratios = topics.AreaPredictor().fit(None, scotland.cases / scotland.expected, *tables[1:])
    assert (ratios.predict_interval()[0] >= 0).all(axis=None)


def test_new_york_has_its_neighbourhoods_and_suppressed_cells():
    nyc = datasets.load_nyc()
    counts = topics.count_checkins(nyc.checkins, nyc.boundaries)
    assert len(nyc.checkins) == 66_962 and len(counts) == 34
    assert counts.sum().sum() / len(nyc.checkins) == pytest.approx(0.76, abs=0.005)
    assert set(nyc.prevalence.index.unique("area")) == set(counts.index)
    assert nyc.prevalence["Asthma"].drop(index=[2002, 2005], level="year").isna().sum() == 73
