import numpy as np
import pandas as pd
import pytest

from helpers import InputError, datasets, topics

FOLDER = datasets.example_path("3_mobility")


def test_write_study_reproduces_the_example_files(tmp_path):
    topics.synthetic.write_study(tmp_path)
    assert sorted(p.name for p in tmp_path.iterdir()) == sorted(p.name for p in FOLDER.iterdir())
    for path in tmp_path.glob("*.csv"):
        pd.testing.assert_frame_equal(pd.read_csv(path), pd.read_csv(FOLDER / path.name))
    new, old = (topics.read_boundaries(f / "boundaries.geojson") for f in (tmp_path, FOLDER))
    assert new.normalize().geom_equals_exact(old.normalize(), 1e-5).all()
    assert new["district"].equals(old["district"])


def test_the_files_read_back_as_the_study(city):
    pd.testing.assert_frame_equal(
        topics.read_counts(FOLDER / "counts.csv"), city.counts, check_dtype=False
    )
    rates = topics.evolution_rates(topics.read_outcomes(FOLDER / "prevalence.csv"))
    pd.testing.assert_frame_equal(rates.loc[2013], city.outcomes)
    read, made = (
        table.set_index(["source", "target"])["count"].sort_index()
        for table in (topics.read_transitions(FOLDER / "transitions.csv"), city.transitions)
    )
    pd.testing.assert_series_equal(read, made, check_dtype=False)


def test_the_city_has_the_papers_size_and_the_stated_variances(city):
    assert city.counts.shape == (567, 426) and city.clusters.nunique() == 20
    assert city.counts.sum().sum() == city.transitions["count"].sum() == 4_000_000
    means = datasets.load_published("3_table3")["evolution_rate"] / 100
    np.testing.assert_allclose(city.outcomes.mean(), means, atol=0.015)
    activity = city.mix @ city.effects
    parts = activity, city.expected - activity, city.outcomes - city.expected
    np.testing.assert_allclose(
        [part.var().mean() / 0.01 for part in parts], [0.2, 0.2, 0.6], atol=0.02
    )


def test_impossible_shares_are_refused():
    with pytest.raises(InputError, match=r"activity \+ spatial"):
        topics.synthetic.make_study(activity=0.7, spatial=0.7)


def test_the_survey_draws_its_cases_from_its_truth_on_the_citys_map(city):
    survey = topics.synthetic.make_survey()
    truth, people = survey.truth, survey.people
    z = (survey.cases - people * truth) / np.sqrt(people * truth * (1 - truth))
    assert z.count().item() == 454 and z.std().item() == pytest.approx(1, abs=0.1)
    assert np.log(truth / (1 - truth)).std().item() == pytest.approx(0.35, abs=0.05)
    pd.testing.assert_frame_equal(survey.coordinates, city.coordinates)
