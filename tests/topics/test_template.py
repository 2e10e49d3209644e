import jupytext
import pandas as pd
import pytest

from benchmarks.troubles import topics as troubles
from helpers import InputError, topics
from helpers.paths import BOOK_ROOT
from tests.templates import run_template

CELLS = jupytext.read(BOOK_ROOT / "notebooks/your_data/3_mobility.py", fmt="py:percent").cells
SETTINGS = (
    next(cell.source for cell in CELLS if cell.cell_type == "code")
    + """
LEVEL, N_LIFESTYLES, N_TO_SURVEY, OUTPUT = 0.8, 2, 3, "out/mine.xlsx"
"""
)


def test_it_runs_on_raw_checkins_long_yearly_figures_and_a_shapefile(tmp_path):
    study = topics.synthetic.make_study(70, 10**6, activity=0.1, spatial=0.8, random_state=4)
    checkins = topics.synthetic.sample_checkins(study, 3000)[["category", "latitude", "longitude"]]
    checkins.set_axis(["Ort", "N", "O"], axis=1).to_csv(
        tmp_path / "v.csv", sep=";", decimal=",", index=False
    )
    names = {"Asthma": "=Cost $x^$", "Cancer": "Krebs"}
    figures = study.prevalence.loc[2012:, list(names)].rename(columns=names).stack().reset_index()
    figures = figures[figures["area"].isin(study.counts.index[::5]).eq(False)]
    figures.set_axis(["Jahr", "Nr", "Was", "Wert"], axis=1).to_parquet(tmp_path / "h.parquet")
    study.boundaries.to_crs(32626).rename_axis("NR").rename(columns={"district": "BEZIRK"}).to_file(
        tmp_path / "b.shp"
    )
    found = run_template(
        "3_mobility",
        SETTINGS
        + """
ACTIVITY, OUTCOMES, BOUNDARIES = "v.csv", "h.parquet", "b.shp"
ACTIVITY_IS_COUNTED, PREDICT_CHANGE = False, True
ACTIVITY_COLUMNS = {"category": "Ort", "latitude": "N", "longitude": "O"}
OUTCOME_COLUMNS = {"year": "Jahr", "area": "Nr", "disease": "Was", "value": "Wert"}
BOUNDARY_COLUMNS = {"area": "NR", "district": "BEZIRK"}
""",
        tmp_path,
    )
    assert list(found["results"]) == ["Random folds", "Whole districts"]
    saved = pd.read_excel(tmp_path / "out/mine.xlsx", "Predictions", engine="calamine")
    predicted = saved.pivot(index="area", columns="disease", values="predicted")
    truth = study.expected[list(names)].rename(columns=names).iloc[::5]
    assert topics.r2_by_disease(truth, predicted).mean() > 0.5
    assert saved["measured"].isna().sum() == truth.size


def test_it_runs_without_boundaries_and_says_when_nothing_is_found(tmp_path):
    null = topics.synthetic.make_study(40, 10**5, activity=0, spatial=0)
    counts = null.counts.iloc[:, :12]
    counts.where(counts > 0).rename_axis("zone").to_csv(tmp_path / "c.csv")
    outcomes = null.outcomes.iloc[:, :3].rename({"W01": "Region"})
    outcomes.rename_axis("zone").to_csv(tmp_path / "o.csv")
    found = run_template(
        "3_mobility",
        SETTINGS
        + """
ACTIVITY, OUTCOMES, BOUNDARIES = "c.csv", "o.csv", None
ACTIVITY_IS_COUNTED, PREDICT_CHANGE = True, False
ACTIVITY_COLUMNS = OUTCOME_COLUMNS = {"area": "zone"}
BLANK_COUNTS_MEAN, LEAVE_OUT = 0, ["Region"]
""",
        tmp_path,
    )
    assert len(found["verdicts"]) == 3 and "better" not in found["verdicts"]["verdict"].tolist()
    assert pd.read_excel(tmp_path / "out/mine.xlsx", "Survey next", engine="calamine")[
        "area"
    ].tolist() == ["W01"]


def test_it_runs_on_yearly_cases_and_a_covariate_with_no_activity(tmp_path):
    region = troubles.yearly_samples(0, n_areas=80)
    table = region.outcomes.assign(n=region.precision["people"]["disease"])
    table.rename(columns={"disease": "gout"}).to_csv(tmp_path / "o.csv")
    region.covariates.to_csv(tmp_path / "c.csv")
    mine = """
OUTCOMES, COVARIATES, ACTIVITY, BOUNDARIES = "o.csv", "c.csv", None, None
PRECISION, YEAR = {"people": "n"}, 2022
"""
    found = run_template("3_mobility", SETTINGS + mine, tmp_path)
    tables = region.outcomes.loc[:2022], None, region.covariates
    direct = topics.AreaPredictor().fit(None, *tables, **region.precision)
    saved = pd.read_excel(tmp_path / "out/mine.xlsx", "Predictions", engine="calamine")
    assert saved["predicted"].tolist() == pytest.approx(direct.predict()["disease"].tolist())
    assert saved["measured"].max() < 1 and "Earlier years used: 2020, 2021." in found["notes"]


CHECKINS = 'ACTIVITY = datasets.example_path("3_mobility/checkins.csv")'


def test_it_runs_on_the_example_checkins(tmp_path):
    mine = f'{CHECKINS}; ACTIVITY_IS_COUNTED, OUTCOME_OPTIONS = False, {{"diseases": ["Asthma"]}}'
    assert run_template("3_mobility", SETTINGS + mine, tmp_path)["counts"].sum().sum() == 4000


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (CHECKINS, "ACTIVITY_IS_COUNTED"),
        ('DISEASE = "Astma"', "DISEASE must be one of .*'Asthma'"),
        ('OUTCOME_OPTIONS = {"diseases": ["Astma"]}', "'Astma'.*OUTCOME_OPTIONS"),
        ('OUTCOMES, YEAR = datasets.example_path("3_mobility/prevalence.csv"), 213', "YEAR.*2013"),
        ("YEAR = 2013", "YEAR"),
        ("PREDICT_CHANGE = True", "PREDICT_CHANGE"),
        ('OUTCOMES = "mine.csv"', "OUTCOMES is yours, but ACTIVITY"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        run_template("3_mobility", SETTINGS + change, tmp_path)
