"""From raw check-ins and yearly figures to the models' tables."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

from helpers import InputError, report, topics
from tests.topics import oracles


@pytest.fixture
def squares():
    shapes = [shapely.box(0, 51, 1, 52), shapely.box(1, 51, 3, 52), shapely.box(3, 51, 4, 52)]
    return gpd.GeoDataFrame(geometry=shapes, index=["west", "wide", "east"], crs=4326)


def points(*places):
    return pd.DataFrame(places, columns=["latitude", "longitude"]).assign(category="Pub")


@pytest.mark.parametrize("crs", [4326, 3857, 32626])
def test_the_join_equals_testing_every_shape_in_any_projection(town, crs):
    checkins = topics.synthetic.sample_checkins(town, 300)
    inside = [
        shapely.contains_xy(shape, checkins["longitude"], checkins["latitude"])
        for shape in town.boundaries.geometry
    ]
    found = topics.locate_checkins(checkins, town.boundaries.to_crs(crs))
    assert found["area"].tolist() == town.boundaries.index[np.argmax(inside, axis=0)].tolist()
    assert "area" not in checkins


def test_outside_blank_and_border_points_are_counted(squares):
    checkins = points((51.5, 0.5), (51.5, 0.5), (51.5, 2), (51.5, 1), (60, 0.5), (np.nan, 0.5))
    for order in (squares, squares.iloc[::-1]):
        counts = topics.count_checkins(checkins, order)
        assert counts["Pub"].to_dict() == {"west": 3, "wide": 1, "east": 0}
    assert report(counts) == [
        "Check-ins placed in an area: 4 of 6.",
        "Outside every area: 1.",
        "With no position: 1.",
        "In more than one area, and given to the smallest: 1.",
        "Counted 4 in 3 areas and 1 categories.",
        "Areas with no check-ins: 1.",
    ]


@pytest.mark.parametrize(
    ("checkins", "cause"),
    [
        (points((0.5, 51.5), (2, 51.5), (51.5, 2)), "look swapped"),
        (points((51.5, -0.5)), "outside every area.*longitude -0.5"),
        (points((180_000, 530_000)), "outside every area"),
        (points((np.nan, np.nan)), "both a latitude and a longitude"),
        (pd.DataFrame({"area": ["north"], "category": "Pub"}), "do not match"),
    ],
)
def test_points_that_cannot_be_right_are_refused(squares, checkins, cause):
    with pytest.raises(InputError, match=cause):
        topics.count_checkins(checkins, squares)


def test_a_map_may_count_its_longitudes_past_180():
    halves = [shapely.box(170, 0, 180, 1), shapely.box(180, 0, 190, 1)]
    islands = gpd.GeoDataFrame(geometry=halves, index=["west", "east"], crs=4326)
    found = topics.locate_checkins(points((0.5, 175), (0.5, -175)), islands)
    assert found["area"].tolist() == ["west", "east"]


def test_points_on_every_edge_and_corner_are_inside(squares):
    rim = points((51, 0), (52, 0), (51, 4), (52, 4), (51.5, 0), (51.5, 4), (51, 2), (52, 2))
    assert topics.count_checkins(rim, squares)["Pub"].to_dict() == {"west": 3, "wide": 2, "east": 3}


def test_counts_equal_a_crosstab(town):
    located = topics.locate_checkins(topics.synthetic.sample_checkins(town, 500), town.boundaries)
    located.loc[:9, "category"] = None
    counts = topics.count_checkins(located)
    expected = pd.crosstab(located["area"], located["category"])
    pd.testing.assert_frame_equal(counts.loc[expected.index], expected)
    assert "Left out for having no category: 10." in report(counts)


@pytest.mark.parametrize("west", [-74.0, 179.7])
@pytest.mark.parametrize("crs", [4326, 3857])
def test_centres_are_true_kilometres_apart(west, crs):
    places = [(west, 60.0), ((west + 180.6) % 360 - 180, 60.2)]
    shapes = gpd.GeoDataFrame(geometry=shapely.buffer(shapely.points(places), 0.001), crs=4326)
    centres = topics.area_centres(shapes.to_crs(crs))
    metres = pyproj.Geod(ellps="WGS84").inv(*places[0], *places[1])[2]
    assert np.hypot(*centres.diff().iloc[1]) == pytest.approx(metres / 1000, rel=1e-3)


@pytest.mark.parametrize("max_hours", [1.5, 6, 1000])
def test_transitions_equal_a_loop_over_users(town, max_hours):
    checkins = topics.synthetic.sample_checkins(town, 400).sample(frac=1, random_state=0)
    found = topics.count_transitions(checkins, max_hours).set_index(["source", "target"])["count"]
    assert found.to_dict() == oracles.transitions_by_loop(checkins, max_hours)


def test_repeats_count_once_and_ties_make_no_transition():
    hours = pd.to_datetime([0, 0, 1, 2, 2, 3, 4], unit="h")
    checkins = pd.DataFrame({"user": "u", "time": hours, "category": list("aabcdef")})
    found = topics.count_transitions(checkins)
    assert found.to_numpy().tolist() == [["a", "b", 1], ["e", "f", 1]]
    assert [line[-2:] for line in report(found)[1:]] == ["1.", "2."]
    with pytest.raises(InputError, match="time of day"):
        topics.count_transitions(checkins.assign(time=hours.normalize()))
    with pytest.raises(InputError, match="no column 'user'"):
        topics.count_transitions(checkins.drop(columns="user"))


def prevalence(*rows):
    return pd.DataFrame(rows, columns=["year", "area", "asthma"]).set_index(["area", "year"])


def test_rates_match_years_by_label_and_count_what_is_undefined():
    rates = topics.evolution_rates(
        prevalence(
            *[(2013, "A", 5), (2012, "B", 0), (2012, "A", 4), (2013, "B", 1)],
            *[(2013, "C", 2), (2015, "A", 9), (2012, "D", 2), (2013, "D", 0)],
        )
    )
    assert rates["asthma"].dropna().to_dict() == {(2013, "A"): 0.25, (2013, "D"): -1}
    assert report(rates)[1:] == [
        "Left missing because one of the two years is missing: 1.",
        "Left missing because last year's prevalence is zero: 1.",
    ]


def test_rates_refuse_what_has_none(town):
    with pytest.raises(InputError, match="two years in a row"):
        topics.evolution_rates(prevalence((2010, "A", 1), (2013, "A", 2)))
    with pytest.raises(InputError, match=r"2012.*'A'.*'asthma', are negative"):
        topics.evolution_rates(prevalence((2012, "A", -3), (2013, "A", 2)))
    with pytest.raises(InputError, match="indexed by year and area"):
        topics.evolution_rates(town.outcomes)
