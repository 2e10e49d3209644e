"""What holds for every model of areas."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from helpers import InputError, report, topics


def test_clone_and_pickle_work_and_inputs_are_unchanged(model, tables):
    with pytest.raises(NotFittedError):
        model.predict()
    copies = [table.copy() for table in tables]
    predicted = model.fit(*tables).predict()
    assert predicted.index.equals(tables[0].index) and predicted.columns.equals(tables[1].columns)
    assert np.isfinite(predicted).all(axis=None)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(model)).predict(), predicted)
    pd.testing.assert_frame_equal(clone(model).fit(*tables).predict(), predicted)
    for table, copy in zip(tables, copies, strict=True):
        pd.testing.assert_frame_equal(table, copy)


def test_order_and_names_change_nothing(model, tables):
    expected = model.fit(*tables).predict()
    rng = np.random.default_rng(0)
    areas, categories = (
        {old: f"{number}$" for old, number in zip(axis, rng.permutation(len(axis)), strict=True)}
        for axis in tables[0].axes
    )
    shuffled = [
        table.sample(frac=1, random_state=rng)
        .sample(frac=1, axis=1, random_state=rng)
        .rename(index=areas, columns=categories)
        for table in tables
    ]
    if hasattr(model, "history"):
        model.history = model.history.rename(index=areas, level="area")
    if getattr(model, "membership", None) is not None:
        model.membership = model.membership.rename(index=categories).iloc[::-1, ::-1]
    found = model.fit(*shuffled).predict().reindex_like(expected.rename(index=areas))
    np.testing.assert_allclose(found, expected, atol=1e-7)


def in_degrees(coordinates, scale, centre):
    return coordinates.set_axis(["x", "y"], axis=1) * scale + centre


def test_kilometres_are_not_taken_for_degrees(tables):
    counts, outcomes, coordinates = tables
    for fine in (coordinates + 60, in_degrees(coordinates, 1, 10), in_degrees(coordinates, 1, 500)):
        assert len(topics.TrainingMean().fit(counts, outcomes, fine).predict()) == 60


BAD_TABLES = {
    "look like degrees": lambda c, o, xy: (c, o, in_degrees(xy, 0.01, [-0.1, 51.5])),
    "degrees.*0.17 across": lambda c, o, xy: (c, o, in_degrees(xy, 0.17 / np.ptp(xy.x_km), 0)),
    "like degrees of": lambda c, o, xy: (c, o, in_degrees(xy, 2, [-95, 38])),
    "degrees.*'lon', 'lat'": lambda c, o, xy: (c, o, xy.set_axis(["lon", "lat"], axis=1)),
    "metres or feet": lambda c, o, xy: (c, o, xy * 2000),
    "two columns": lambda c, o, xy: (c, o, xy.assign(z=1)),
    "same place": lambda c, o, xy: (c, o, xy * 0),
    "coordinates are missing for 'W01'": lambda c, o, xy: (c, o, xy.drop("W01").reindex(xy.index)),
    "coordinates lacks 1 .*'W01'": lambda c, o, xy: (c, o, xy.drop("W01")),
    "do not match: counts lacks 45": lambda c, o, xy: (c, o.rename(index=str.lower), xy),
    "counts lacks 1 .*'City'": lambda c, o, xy: (c, o.rename({o.index[0]: "City"}), xy),
    "as numbers and the other as text": lambda c, o, xy: (c, o.rename(lambda a: int(a[1:])), None),
    "only numbered": lambda c, o, xy: (c.reset_index(drop=True), o, xy),
    "must be a pandas DataFrame": lambda c, o, xy: (c.to_numpy(), o, xy),
    "more than one row for 'W01'": lambda c, o, xy: (pd.concat([c, c[:1]]), o, xy),
    "missing or suppressed": lambda c, o, xy: (c.where(c > 0), o, xy),
    "are negative.*covariates=": lambda c, o, xy: (c - 1, o, xy),
    "no check-ins": lambda c, o, xy: (c * 0, o, xy),
    "too few areas for 'rare'": lambda c, o, xy: (c, o.assign(rare=o.iloc[:9, 0]), xy),
    "is not a number": lambda c, o, xy: (c, o.assign(name="North"), xy),
    "is infinite": lambda c, o, xy: (c, o / 0, xy),
    "Choose one year": lambda c, o, xy: (pd.concat({2013: c}), o, xy),
    "indexed by year and area": lambda c, o, xy: (c, pd.concat({2013: o}), xy),
    "1 everywhere.*covariates=": lambda c, o, xy: (c.iloc[:, :1], o, xy),
    "more than the limit": lambda c, o, xy: (pd.DataFrame(1, c.index, range(5001)), o, xy),
}


@pytest.mark.parametrize("cause", BAD_TABLES)
def test_bad_tables_are_refused_with_their_cause(cause, tables):
    with pytest.raises(InputError, match=cause):
        topics.AreaPredictor().fit(*BAD_TABLES[cause](*tables))


def test_a_surveyed_area_that_counts_lacks_is_kept_as_one_with_no_checkins(tables):
    counts, outcomes, coordinates = tables
    area = outcomes.index[0]
    absent = topics.AreaPredictor().fit(counts.drop(area), outcomes, coordinates)
    zeros = topics.AreaPredictor().fit(
        counts.mul(counts.index != area, axis=0), outcomes, coordinates
    )
    np.testing.assert_allclose(absent.predict().loc[counts.index], zeros.predict())
    assert area in report(absent)[-1]


def test_an_area_that_is_only_on_the_map_is_reported(tables):
    counts, outcomes, coordinates = tables
    area = counts.index.difference(outcomes.index)[0]
    model = topics.TrainingMean().fit(counts.drop(area), outcomes, coordinates)
    assert area not in model.predict().index and f"not predicted: 1 ('{area}')" in report(model)[-1]


def test_every_model_copes_with_empty_areas_and_categories(model, tables):
    counts, outcomes, coordinates = tables
    counts = counts.copy()
    counts.iloc[::4] = counts.iloc[:, 2] = 0
    assert np.isfinite(model.fit(counts, outcomes, coordinates).predict()).all(axis=None)


def test_a_seed_may_be_a_generator_or_none(town, tables):
    vectors = topics.embed_categories(town.transitions, 5)
    for call in (
        lambda seed: topics.Lifestyles(3, random_state=seed).fit(tables[0]).mix_,
        lambda seed: topics.TopicRidge(3, random_state=seed).fit(*tables).predict(),
        lambda seed: topics.CollaborativeTopicModel(3, random_state=seed).fit(*tables).predict(),
        lambda seed: topics.cluster_categories(vectors, 9, covariance="full", random_state=seed),
        lambda seed: topics.cross_validate({}, *tables, random_state=seed).folds,
        lambda seed: topics.synthetic.sample_checkins(town, 8, random_state=seed),
    ):
        first, again, other = (call(np.random.default_rng(seed)) for seed in (1, 1, 2))
        assert first.equals(again) and not first.equals(other)
        assert call(None).shape == first.shape
        with pytest.raises(InputError, match="random_state"):
            call("one")
