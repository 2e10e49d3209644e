import json
import zipfile

import geopandas as gpd
import pandas as pd
import pyogrio
import pytest
import shapely

from helpers import InputError, report, topics


@pytest.fixture
def shapes():
    bow_tie = shapely.Polygon([(4, 0), (5, 1), (5, 0), (4, 1)])
    outlines = [shapely.box(0, 0, 1, 1), shapely.box(2, 0, 3, 1), bow_tie, None]
    fields = {"AREA": [0.5, 1.5, 2.5, 0], "GEOID": [7.0, 7.0, 8.0, 9.0], "Borough": "North"}
    return gpd.GeoDataFrame(fields, geometry=outlines, crs=27700).pipe(
        lambda table: table.set_geometry(table.translate(530_000, 180_000))
    )


@pytest.mark.parametrize("ending", ["shp", "gpkg", "geojson", "parquet"])
def test_boundaries_are_joined_repaired_and_keep_their_projection(tmp_path, shapes, ending):
    path = tmp_path / f"areas.{ending}"
    shapes.to_parquet(path) if ending == "parquet" else shapes.to_file(path)
    found = topics.read_boundaries(path, {"district": "borough"})
    assert found.area.to_dict() == pytest.approx({"7": 2, "8": 0.5})
    assert found.crs.to_epsg() == 27700 and found["district"].tolist() == ["North"] * 2
    assert len(report(found)) == 4 and "Left out for having no outline ('9'): 1." in report(found)


def test_bad_boundary_files_are_refused_with_their_cause(tmp_path, shapes):
    path = tmp_path / "areas.shp"
    shapes.to_file(path)
    with pytest.raises(InputError, match=r"no field 'ward'.*'GEOID'"):
        topics.read_boundaries(path, {"area": "ward"})
    with pytest.raises(InputError, match="claims to be in longitude and latitude"):
        topics.read_boundaries(path, crs="EPSG:4326")
    with pytest.raises(InputError, match="crs='London'"):
        topics.read_boundaries(path, crs="London")
    path.with_suffix(".prj").unlink()
    with pytest.raises(InputError, match="which projection"):
        topics.read_boundaries(path)
    assert len(topics.read_boundaries(path, crs="EPSG:27700")) == 2
    path.with_suffix(".shx").unlink()
    with pytest.raises(InputError, match="files beside it"):
        topics.read_boundaries(path)
    (tmp_path / "plain.csv").write_text("area,x\nA,1")
    with pytest.raises(InputError, match="without shapes"):
        topics.read_boundaries(tmp_path / "plain.csv")
    for layer in ("wards", "boroughs"):
        shapes.to_file(tmp_path / "two.gpkg", layer=layer)
    with pytest.raises(InputError, match="layer="):
        topics.read_boundaries(tmp_path / "two.gpkg")
    with pytest.raises(InputError, match="layer must be one of 'wards', 'boroughs'"):
        topics.read_boundaries(tmp_path / "two.gpkg", layer="ward")


@pytest.fixture
def pair():
    outlines = [shapely.box(0, 51, 1, 52), shapely.box(1, 51, 2, 52)]
    return gpd.GeoDataFrame({"area": ["007", "008"]}, geometry=outlines, crs=4326)


def zipped_folder(pair, folder):
    pair.to_file(folder / "wards.shp")
    with zipfile.ZipFile(folder / "map.zip", "w") as archive:
        for part in folder.glob("wards.*"):
            archive.write(part, f"my map/{part.name}")
            archive.writestr(f"__MACOSX/my map/._{part.name}", "Finder's notes")
    return folder / "map.zip"


def with_saved_styles(pair, folder):
    pair.to_file(folder / "map.gpkg")
    pyogrio.write_dataframe(pd.DataFrame({"style": ["red"]}), folder / "map.gpkg", "layer_styles")
    return folder / "map.gpkg"


def codes_as_index(pair, folder):
    pair.set_index("area").to_parquet(folder / "map.parquet")
    return folder / "map.parquet"


def whole_surfaces(pair, folder):
    pair.rename(columns={"area": "GEOID"}).assign(AREA=[120.0, 150.0]).to_file(folder / "map.shp")
    return folder / "map.shp"


def whole_surfaces_as_integers(pair, folder):
    pair.rename(columns={"area": "GSS_CODE"}).assign(AREA=[77, 81]).to_file(folder / "map.geojson")
    return folder / "map.geojson"


def never_saved(pair, folder):
    return pair.set_index("area")


def unclosed_ring(pair, folder):
    content = json.loads(pair.to_json())
    content["features"][0]["geometry"]["coordinates"][0].pop()
    (folder / "map.geojson").write_text(json.dumps(content))
    return folder / "map.geojson"


def stray_line_and_overlapping_parts(pair, folder):
    clipped = shapely.GeometryCollection([pair.geometry[0], shapely.LineString([(0, 0), (1, 1)])])
    twice = shapely.MultiPolygon([shapely.box(1, 51, 1.7, 52), shapely.box(1.3, 51, 2, 52)])
    pair.set_geometry([clipped, twice], crs=4326).to_file(folder / "map.geojson")
    return folder / "map.geojson"


def empty_shape(pair, folder):
    blank = gpd.GeoDataFrame({"area": ["009"]}, geometry=[shapely.Polygon()], crs=4326)
    pd.concat([pair, blank]).to_file(folder / "map.gpkg")
    return folder / "map.gpkg"


@pytest.mark.filterwarnings("ignore:Non closed ring")
@pytest.mark.parametrize(
    "save",
    [
        zipped_folder,
        with_saved_styles,
        codes_as_index,
        whole_surfaces,
        whole_surfaces_as_integers,
        never_saved,
        unclosed_ring,
        stray_line_and_overlapping_parts,
        empty_shape,
    ],
)
def test_a_map_as_people_save_it_equals_the_clean_one(pair, tmp_path, save):
    found = topics.read_boundaries(save(pair, tmp_path))
    assert found.index.tolist() == ["007", "008"] and found.crs.to_epsg() == 4326
    assert shapely.equals(found.geometry.to_numpy(), pair.geometry.to_numpy()).all()


def test_rounded_codes_and_a_made_up_grid_are_refused(pair, tmp_path):
    path = tmp_path / "map.shp"
    pair.assign(area=["1", "3.6E+10"]).to_file(path)
    with pytest.raises(InputError, match=r"field 'area', shape 2.*rounded"):
        topics.read_boundaries(path)
    pair.set_crs('LOCAL_CS["Unknown",UNIT["metre",1]]', allow_override=True).to_file(path)
    with pytest.raises(InputError, match="which projection"):
        topics.read_boundaries(path)


def test_hectares_are_not_taken_for_codes_but_numbers_are(town):
    shapes = town.boundaries.to_crs(32626).reset_index(names="CODE")
    with pytest.raises(InputError, match=r"no field 'area' of codes.*'CODE'"):
        topics.read_boundaries(shapes.assign(AREA=(shapes.area / 1e4).astype(int)))
    assert len(topics.read_boundaries(shapes.assign(AREA=range(1, 61)))) == 60


@pytest.mark.parametrize("codes", [["1101-01-01", "1101-02-01"], ["1101/01/01", "1101/02/01"]])
def test_codes_that_look_like_dates_stay_as_written(pair, tmp_path, codes):
    (tmp_path / "map.geojson").write_text(pair.assign(area=codes).to_json())
    assert topics.read_boundaries(tmp_path / "map.geojson").index.tolist() == codes


def test_where_picks_shapes(pair):
    pair["state"] = [1.0, 2.0]
    found = topics.read_boundaries(pair, where={"state": 2})
    assert found.index.tolist() == ["008"] and "Left out by where=: 1." in report(found)
    with pytest.raises(InputError, match="must be one of '1', '2', not '3'"):
        topics.read_boundaries(pair, where={"state": 3})
    with pytest.raises(InputError, match="without shapes"):
        topics.read_boundaries(pair.drop(columns="geometry"))
