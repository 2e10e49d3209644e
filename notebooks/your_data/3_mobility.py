# %% [markdown]
# # Your data: disease by area
#
# This notebook estimates a measure of health in every area, surveyed or not, from the figures that
# you have, what people do there, the census and the map. [Chapter 3](../3_mobility.ipynb) explains
# the method, [Your own data](../../book/your_data.md) the tables, and
# [Where each method breaks](../../book/breaks.ipynb#chapter-3-areas) its limits.
#
# Copy it, change the first cell, and run it all. As it stands, it reads a **simulated** city.

# %%
from helpers import datasets

# Health in the surveyed areas.
OUTCOMES = datasets.example_path("3_mobility/survey.csv")
OUTCOME_COLUMNS = {}  # our name: yours, such as {"area": "Ward"}; also year, disease, value
OUTCOME_OPTIONS = {}  # such as {"diseases": ["Asthma"], "missing": [-9], "where": {"Sex": "All"}}
# Your columns that say how precise the figures are: {"standard_errors": "SE"}, {"limits": ("Lower",
# "Upper")}, or beside cases {"people": "n"} or {"expected": "E"}. Beside percentages, add "per": 100.
PRECISION = {}
YEAR = None  # if the file has years: the one to estimate, or None for the latest
PREDICT_CHANGE = False  # True predicts the change since the year before, instead of the level
LEAVE_OUT = []  # codes of rows that are not areas of your map, such as a regional total

# Activity in every area: a table of counts, one row for each check-in, or None.
ACTIVITY = datasets.example_path("3_mobility/counts.csv")
ACTIVITY_IS_COUNTED = True
ACTIVITY_COLUMNS = {}  # area, category, count, latitude, longitude
ACTIVITY_OPTIONS = {}  # such as {"categories": ["Gym", "Pub"]} or {"sheet": "2023"}
BLANK_COUNTS_MEAN = None  # the number that a blank or suppressed count stands for, if you have any

# Measures of every area, such as deprivation or the share over 65, or None.
COVARIATES = None
COVARIATE_COLUMNS = {}  # area
COVARIATE_OPTIONS = {}  # such as {"variables": ["Deprivation", "Urban or rural"]}

# The areas' shapes. With None, the model cannot use position and there are no maps.
BOUNDARIES = datasets.example_path("3_mobility/boundaries.geojson")
BOUNDARY_COLUMNS = {}  # area; also district, to test on whole districts
BOUNDARY_OPTIONS = {}  # such as {"crs": "EPSG:27700"}

DISEASE = None  # the one to draw, or None for the first
LEVEL = 0.9  # of the intervals
THRESHOLD = None  # the value that areas may lie above, or None for each disease's average
N_LIFESTYLES = 8
N_TO_SURVEY = 10
OUTPUT = "results/areas.xlsx"

# %% [markdown]
# ## Read the files
#
# Check that the numbers of areas, categories and diseases are those that you expect.

# %%
import matplotlib.pyplot as plt
import pandas as pd

from helpers import InputError, checks, figures, report, template, topics
from helpers.topics import plots

figures.use_theme()
template.check_paths(
    OUTCOMES=OUTCOMES, ACTIVITY=ACTIVITY, COVARIATES=COVARIATES, BOUNDARIES=BOUNDARIES
)


def read(settings, reader, path, columns, options):
    try:
        return None if path is None else reader(path, columns, **options)
    except InputError as error:
        raise InputError(f"{error} In the first cell, check {settings}.") from None


# %%
outcomes, precision = read(
    "OUTCOMES, OUTCOME_COLUMNS, OUTCOME_OPTIONS and PRECISION",
    topics.read_estimates, OUTCOMES, OUTCOME_COLUMNS, OUTCOME_OPTIONS | PRECISION,
)  # fmt: skip
counts = activity = read(
    "ACTIVITY, ACTIVITY_IS_COUNTED, ACTIVITY_COLUMNS and ACTIVITY_OPTIONS",
    topics.read_counts if ACTIVITY_IS_COUNTED else topics.read_checkins,
    ACTIVITY, ACTIVITY_COLUMNS, ACTIVITY_OPTIONS,
)  # fmt: skip
covariates = read(
    "COVARIATES, COVARIATE_COLUMNS and COVARIATE_OPTIONS",
    topics.read_covariates, COVARIATES, COVARIATE_COLUMNS, COVARIATE_OPTIONS,
)  # fmt: skip
boundaries = read(
    "BOUNDARIES, BOUNDARY_COLUMNS and BOUNDARY_OPTIONS",
    topics.read_boundaries, BOUNDARIES, BOUNDARY_COLUMNS, BOUNDARY_OPTIONS,
)  # fmt: skip
notes = report(*(x for x in (outcomes, activity, covariates, boundaries) if x is not None))
coordinates = None if boundaries is None else topics.area_centres(boundaries)
if activity is not None and not ACTIVITY_IS_COUNTED:
    counts = topics.count_checkins(activity, boundaries)
    notes += report(counts)
notes

# %% [markdown]
# ## Fit the model
#
# Areas are matched by their codes. If the codes differ between your files, this stops and says which.
# Earlier years, if you have any, inform the one that you estimate. Read what the report says of wild
# figures: they are often typing errors.

# %%
checks.require_choice("DISEASE", DISEASE, [*outcomes.columns, None])
checks.require_between("LEVEL", LEVEL, 0.01, 0.9999)
disease = outcomes.columns[0] if DISEASE is None else DISEASE
if PREDICT_CHANGE:
    if precision or outcomes.index.nlevels == 1:
        raise InputError("PREDICT_CHANGE needs rates for two years in a row, and PRECISION = {}.")
    outcomes = topics.evolution_rates(outcomes)
    notes += report(outcomes)
all_years = outcomes = outcomes[~outcomes.index.get_level_values("area").isin(LEAVE_OUT)]
years = outcomes.index.unique("year").tolist() if outcomes.index.nlevels > 1 else []
checks.require_choice("YEAR", YEAR, [*years, None])
this_precision = precision
if years:
    year = YEAR or max(years)
    all_years, outcomes = outcomes.loc[:year], outcomes.loc[year]
    this_precision = {kind: table.loc[year] for kind, table in precision.items()}
    notes.append(f"Year: {year}.")
if counts is not None:
    counts = counts.drop(LEAVE_OUT, errors="ignore")
    counts = counts if BLANK_COUNTS_MEAN is None else counts.fillna(BLANK_COUNTS_MEAN)
if covariates is not None:
    covariates = covariates.drop(LEAVE_OUT, errors="ignore")

model = topics.AreaPredictor().fit(counts, all_years, coordinates, covariates, **precision)
notes += report(model)
report(model)

# %% [markdown]
# ## Check it before you trust it
#
# Surveyed areas are hidden in turn, and predicted as if they had never been surveyed. The
# [error ratio](../../book/glossary.md#error-ratio) compares the model with giving every area the
# average: 1 is no skill, and 0 is perfect. Coverage should be near your `LEVEL`. If your unsurveyed
# areas form whole districts, go by that test.

# %%
tests = {"Random folds": None}
if boundaries is not None and "district" in boundaries:
    districts = boundaries["district"].reindex(outcomes.dropna(how="all").index)
    if districts.nunique() >= 5:  # with fewer, a fold would hide too much of the survey
        tests["Whole districts"] = districts
models = {"AreaPredictor": model}
if counts is None and coordinates is None and covariates is None:
    models["AreaPredictor"] = topics.TrainingMean()  # all that is left for a hidden area
elif counts is not None and (coordinates is not None or covariates is not None):
    models["Without activity"] = topics.AreaPredictor(use_activity=False)
tables = counts, outcomes, coordinates, covariates
results = {
    name: topics.cross_validate(models, *tables, districts=districts, level=LEVEL, **this_precision)
    for name, districts in tests.items()
}
summary = pd.concat({name: result.summary for name, result in results.items()}, names=["test"])
summary.round(2)

# %% [markdown]
# That is the mean over your diseases. Here is each one's verdict: is the model better than the
# average, and better than itself without activity? Where it is not clearly better than the average,
# do not rank unsurveyed areas by it.

# %%
rivals = ["Training mean", *list(models)[1:]]
verdicts = pd.concat(
    {(name, rival): results[name].verdicts(against=rival) for name in tests for rival in rivals},
    names=["test", "against"],
)
verdicts["verdict"].unstack(["test", "against"])

# %% mystnb={"image": {"alt": "Scatter plot of each surveyed area's measured value against its prediction while hidden."}}
measured = outcomes / this_precision.get("people", this_precision.get("expected", 1))
while_hidden = results["Random folds"].predictions["AreaPredictor"]
ax = plots.held_out_scatter(measured[disease], while_hidden[disease])
ax.set_title(figures.literal(disease))
plt.show()

# %% [markdown]
# ## Estimates, and where to survey next
#
# On the second map, dots mark the areas that are surely above the threshold. On the third, they mark
# those whose survey would teach the model most.

# %% mystnb={"image": {"alt": "Three maps: the estimate for each area, its probability of lying above the threshold, and the margin of its interval with dots on the areas to survey next."}}
plan = model.survey_next(N_TO_SURVEY)
if boundaries is not None:
    _, (left, middle, right) = plt.subplots(1, 3, figsize=(9, 3.4))
    plots.prediction_map(model, disease, boundaries, ax=left).set_title("Estimate")
    plots.exceedance_map(model, disease, boundaries, THRESHOLD, ax=middle).set_title("Exceedance")
    plots.uncertainty_map(model, disease, boundaries, level=LEVEL, marked=plan.index, ax=right)
    right.set_title("Uncertainty")
    plt.show()

# %%
plan.round(2)

# %% [markdown]
# ## Lifestyles
#
# These describe your activity data; the estimates do not depend on them. If two look alike, ask
# for fewer.

# %% mystnb={"image": {"alt": "One small bar chart for each lifestyle, showing the categories that set it apart."}}
about_activity = {}
if counts is not None:
    lifestyles = topics.Lifestyles(N_LIFESTYLES).fit(counts)
    about_activity["Lifestyles by area"] = lifestyles.mix_
    about_activity["Lifestyle profiles"] = lifestyles.profiles_.T
    plots.lifestyle_pictures(lifestyles)
    plt.show()

# %% [markdown]
# ## Export
#
# With `PRECISION`, the intervals and probabilities are for each area's true value: a share with
# `people`, and a relative risk with `expected`. Without it, they are for what a new survey would
# measure. Estimates describe areas: they show no cause, and say nothing about any one person.

# %%
lower, upper = model.predict_interval(LEVEL)
parts = {
    "measured": measured.reindex_like(lower),
    "predicted": model.predict(),
    "lower": lower,
    "upper": upper,
    "probability above": model.exceedance(THRESHOLD),
}
predictions = pd.DataFrame({name: table.stack() for name, table in parts.items()})
predictions.head().round(3)

# %%
sheets = {
    "Predictions": predictions,
    "Check": summary,
    "Verdicts": verdicts,
    "Wild figures": model.outliers_,
    "Survey next": plan,
    **about_activity,
    "Notes": notes,
}
template.save(sheets, OUTPUT)
