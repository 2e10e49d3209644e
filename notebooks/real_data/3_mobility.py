# %% [markdown]
# # Real data: check-ins in New York, groceries in London, cancer in Scotland
#
# [Chapter 3](../3_mobility.ipynb) worked in a simulated city. Here the same calls meet three real
# places, and the results are very different.
#
# - **New York** has everything that the paper's method needs: raw check-ins, and disease rates for
#   every year. But it has only 34 areas, so expect to learn little.
# - **London** has no public check-ins, but it has grocery purchases for over 600 wards. There the
#   idea works well.
# - **Scotland** has no activity at all, but a rare disease in counties of very unequal size: the
#   classic test of a disease map.
#
# All three data sets are public and are downloaded on first use. The [data page](../../book/data.md)
# gives their publishers and terms.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Markdown
from sklearn.metrics import adjusted_rand_score

from helpers import datasets, figures, report, topics
from helpers.topics import plots

figures.use_theme()
colours = dict.fromkeys(
    ["Boosting", "Support vectors", "PMF", "CTM", "CTM + GMM"], figures.PUBLISHED
)
colours |= {"Activity only": figures.ACCENT, "Position only": figures.PALETTE[4]}

# %% [markdown]
# ## New York: the whole pipeline
#
# The check-ins are a sample of Foursquare's from 2012 and 2013
# ([Yang et al. 2015](../../book/references.md#yang-2015)). The disease figures are the city health
# department's yearly estimates for its neighbourhoods. First we place each check-in in one.

# %%
nyc = datasets.load_nyc()
counts = topics.count_checkins(nyc.checkins, nyc.boundaries)
report(nyc.checkins, counts)

# %% [markdown]
# About a quarter of the check-ins lie outside every neighbourhood. Many of the rest are at people's
# homes, so we map totals by area, and never a single point.

# %% mystnb={"image": {"alt": "Map of New York's 34 neighbourhoods coloured by number of check-ins, highest in the southern half of Manhattan."}}
totals = counts.sum(axis=1)
_, ax = plt.subplots(figsize=(7.5, 4.8))
plots.area_map(totals, nyc.boundaries, label="Check-ins", log=True, ax=ax)
ax.set_title("Check-ins crowd into Manhattan")
plt.show()

# %% tags=["remove-input"]
in_manhattan = nyc.boundaries["district"] == "Manhattan"
Markdown(
    f"Manhattan has {in_manhattan.sum()} of the 34 neighbourhoods and "
    f"{totals[in_manhattan].sum() / totals.sum():.0%} of the check-ins. That suggests that "
    "check-ins follow workers and visitors as much as residents."
)

# %% [markdown]
# ### Which venues are alike?
#
# Two check-ins by the same person within six hours make a
# [transition](../../book/glossary.md#transition). From those come the vectors.

# %%
transitions = topics.count_transitions(nyc.checkins, max_hours=6)
report(transitions)

# %%
vectors = topics.embed_categories(transitions)
pd.DataFrame(
    {
        kind: topics.nearest_categories(vectors, kind, 4).index
        for kind in ("Clothing Store", "University", "Bar")
    },
    index=pd.RangeIndex(1, 5, name="nearest"),
)

# %% [markdown]
# Much of this makes sense, and some does not. Are the 20 clusters stable? Split the trajectories
# into two halves, cluster each half, and compare them by the
# [adjusted Rand index](../../book/glossary.md#adjusted-rand-index).

# %%
membership = topics.cluster_categories(vectors, n_clusters=20, counts=counts)


def clusters_of(checkins):
    return topics.cluster_categories(
        topics.embed_categories(topics.count_transitions(checkins))
    ).idxmax(axis=1)


even = nyc.checkins["user"].astype(int) % 2 == 0
halves = pd.concat(
    [clusters_of(nyc.checkins[even]), clusters_of(nyc.checkins[~even])], axis=1
).dropna()
stability = adjusted_rand_score(halves[0], halves[1])

# %% tags=["remove-input"]
Markdown(
    f"The index is only about {stability:.1f}. Real venues need not fall into 20 tidy groups, and "
    "this sample is about a hundredth of the "
    "paper's. Use such clusters to pool sparse counts, but read little into their members."
)

# %% tags=["remove-cell", "guard"]
assert stability < 0.4

# %% [markdown]
# ### Can check-ins predict this year's change?
#
# This is the paper's own task: the [evolution rates](../../book/glossary.md#evolution-rate) from
# 2012 to 2013, here of six measures. Asthma is suppressed in some neighbourhoods, and those cells
# stay missing. Beside it we try an easier task, the *level* of each measure in 2013.

# %%
rates = topics.evolution_rates(nyc.prevalence.loc[2009:2013])
report(rates)

# %% [markdown]
# The paper's model has no intercept and treats all outcomes on one scale, so we give it levels that
# are standardised. That uses the mean of all the areas, hidden ones too, which can only help it;
# `AreaPredictor` gives the same answer in any unit.


# %%
def standardise(table):
    return (table - table.mean()) / table.std()


coordinates = topics.area_centres(nyc.boundaries)
history = rates.loc[:2012]
from_history = {
    "Boosting": topics.HistoryRegression(history, "boosting"),
    "Support vectors": topics.HistoryRegression(history, "svr"),
    "PMF": topics.PMF(),
}
models = {
    "CTM": topics.CollaborativeTopicModel(),
    "CTM + GMM": topics.CollaborativeTopicModel(membership=membership),
    "Activity only": topics.AreaPredictor(use_position=False),
    "Position only": topics.AreaPredictor(use_activity=False),
    "AreaPredictor": topics.AreaPredictor(),
}
change = topics.cross_validate(from_history | models, counts, rates.loc[2013], coordinates)
level = topics.cross_validate(models, counts, standardise(nyc.prevalence.loc[2013]), coordinates)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Error ratios in New York. For the yearly change every model is near or above 1. For the level, the models that use position are near 0.7."}}
figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.8), sharex=True)
for ax, result, name in ((left, change, "Change, 2012 to 2013"), (right, level, "Level in 2013")):
    plots.error_ratios(result, colours=colours, ax=ax).set_title(name, weight="normal")
    ax.set_xlabel("Error ratio (1 is no skill)")
figure.suptitle("In New York, check-ins say nothing about change, and add little on levels")
plt.show()

# %% tags=["remove-input"]
on_change, on_level = change.summary["ratio"], level.summary["ratio"]
Markdown(
    f"For change, no model of check-ins clearly beats the training mean. CTM + GMM has an "
    f"[error ratio](../../book/glossary.md#error-ratio) of {on_change['CTM + GMM']:.1f}. "
    f"`AreaPredictor` has {on_change['AreaPredictor']:.2f}: it finds nothing, and does no harm. "
    f"Its 90% intervals still cover {change.summary.loc['AreaPredictor', 'coverage']:.0%}. For "
    f"levels it reaches {on_level['AreaPredictor']:.2f}, but position alone gives "
    f"{on_level['Position only']:.2f}."
)

# %% tags=["remove-cell", "guard"]
assert on_change[["CTM", "CTM + GMM", "Activity only"]].min() > 0.97

# %% [markdown]
# With 34 areas, this is no evidence against the paper. The chapter's learning curve showed that 30
# areas teach little even when the signal is there.
#
# ### What does predict change?
#
# Each figure comes from a survey, and so has sampling error. An area that came out high by luck in
# 2012 will seem to fall in 2013. That is
# [regression to the mean](../../book/glossary.md#regression-to-the-mean), and it suggests a forecast
# with no check-ins at all: each area goes back to its own four-year mean, scaled by the city's trend.

# %%
last = nyc.prevalence.loc[2012]
usual = nyc.prevalence.loc[2009:2012].groupby("area").mean()
reverted = usual * (last.mean() / usual.mean()) / last.where(last > 0) - 1
reversion = 1 - topics.r2_by_disease(rates.loc[2013], reverted.fillna(0))
reversion.round(2).to_frame("error relative to the mean's")

# %% tags=["hide-input"] mystnb={"image": {"alt": "Scatter plot of 34 neighbourhoods. The further smoking lay above its four-year mean in 2012, the more it fell in 2013."}}
_, ax = plt.subplots(figsize=(7.5, 3.6))
excess = last["Smoking"] / usual["Smoking"] - 1
ax.scatter(100 * excess, 100 * rates.loc[2013, "Smoking"], color=figures.RECOMMENDED)
ax.axhline(0, color=figures.BASELINE, lw=1)
ax.set(
    xlabel="Smoking in 2012, relative to the area's four-year mean (%)",
    ylabel="Change, 2012 to 2013 (%)",
)
ax.set_title("Areas that were unusually high fall back, and those that were low rise")
plt.show()

# %% tags=["remove-input"]
Markdown(
    f"Averaged over the six measures, that one line of arithmetic has a ratio of "
    f"{reversion.mean():.2f}, far better than any model above. It needs each area's own past, so it "
    "cannot fill in an area that was never surveyed. Its lesson is that much of a yearly change in "
    "survey figures is noise coming and going. If you can, predict levels."
)

# %% [markdown]
# ### Using the published intervals, and earlier years
#
# The health department prints a 95% interval beside each figure, and the loader turns it into a
# standard error. With those, cross-validation can take the noise out of the hidden figures, and
# score each model against the true levels. We try it with 2013 alone, and with the four years before.

# %%
years = nyc.prevalence.loc[2009:2013]
spans = {"2013 alone": years.loc[2013:], "2009 to 2013": years}
tests = {
    span: topics.cross_validate(
        topics.AreaPredictor(), None, table, coordinates, standard_errors=nyc.standard_errors
    )
    for span, table in spans.items()
}
by_span = pd.DataFrame({span: test.by_disease["AreaPredictor"] for span, test in tests.items()})
by_span.round(2)

# %% tags=["remove-input"]
with_past = topics.AreaPredictor().fit(
    None, years, coordinates, standard_errors=nyc.standard_errors
)
narrowing = (with_past.deviations_ / nyc.standard_errors.loc[2013]).stack().median()
Markdown(
    f"Earlier years bring the mean error ratio from {by_span.iloc[:, 0].mean():.2f} to "
    f"{by_span.iloc[:, 1].mean():.2f}. A ratio of 0 means that the hidden figures lie no further "
    "from the predictions than their own noise would put them; with 34 areas, each ratio is rough. "
    "Smoking has none, because noise alone could account for all of its spread. "
    f"Fitted to all five years, a typical estimate for 2013 has {narrowing:.0%} of the published "
    "standard error."
)

# %% tags=["remove-cell", "guard"]
assert by_span.iloc[:, 1].mean() < by_span.iloc[:, 0].mean()

# %% [markdown]
# And do the check-ins add anything to position, for any one measure?

# %%
added = topics.what_activity_adds(
    counts, years.loc[2013], coordinates, standard_errors=nyc.standard_errors.loc[2013]
)
added.round(2)

# %% [markdown]
# A ratio below 1 favours the check-ins, but only an interval that lies wholly below 1 earns the
# verdict *better*. Diabetes does. One such verdict among six, from 34 areas, is a lead to follow up
# and no more.

# %% tags=["remove-cell", "guard"]
assert added.query("verdict == 'better'").index.tolist() == ["Diabetes"]
assert by_span.loc["Smoking"].isna().all()

# %% [markdown]
# ## London: where it works
#
# Tesco Grocery 1.0 ([Aiello et al. 2020](../../book/references.md#aiello-2020)) records what
# loyalty-card holders bought in 2015, by the ward in which they live. Its 17 food groups take the
# place of venue categories. The outcomes are the levels of diabetes and of child obesity.

# %%
london = datasets.load_london()
coordinates = topics.area_centres(london.boundaries)
report(london.counts, london.outcomes)

# %% [markdown]
# Before any model, look at plain correlations between wards, with no binning.

# %% mystnb={"image": {"alt": "Heat map of correlations between three outcomes and the shares of 17 food groups across London's wards. Wine and fruit and vegetables go with less disease; water, soft drinks and spirits with more."}}
shares = london.counts.div(london.counts.sum(axis=1), axis=0)
correlations = topics.binned_correlation(shares, london.outcomes, n_bins=None)
correlations = correlations[correlations.mean().sort_values().index]

ax = figures.heatmap(correlations, limits=(-1, 1), label="Correlation")
ax.set(title="What a ward buys goes closely with its health", xlabel="", ylabel="")
plt.show()

# %% tags=["remove-input"]
diabetes = correlations.loc["Diabetes"]
Markdown(
    f"Diabetes goes most with {diabetes.idxmax().lower()} ({diabetes.max():.2f}) and least with "
    f"{diabetes.idxmin().lower()} ({diabetes.min():.2f})."
)

# %% [markdown]
# Bottled water does not cause diabetes, nor wine prevent it. A shopping basket also reveals income,
# age and ethnicity, all of them [confounders](../../book/glossary.md#confounder). That is bad for finding causes, and good for
# prediction.
#
# We compare the models on the wards that have all three outcomes, each standardised. With only 17
# categories there is nothing to cluster.

# %%
complete = london.outcomes.dropna()
standard = standardise(complete)
del models["CTM + GMM"]
scattered = topics.cross_validate(models, london.counts, standard, coordinates)
whole = topics.cross_validate(
    models, london.counts, standard, coordinates, districts=london.boundaries["district"]
)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Error ratios in London. With random folds all models are near 0.3 to 0.4. With whole boroughs hidden, position alone rises to about 0.7 while AreaPredictor stays near 0.4."}}
figure, row = plt.subplots(1, 2, figsize=(7.5, 3), sharex=True, sharey=True)
for ax, result, name in zip(
    row, (scattered, whole), ("Random folds", "Whole boroughs"), strict=True
):
    plots.error_ratios(result, colours=colours, ax=ax).set_title(name, weight="normal")
figure.suptitle("In London, purchases carry a prediction into boroughs with no survey")
plt.show()

# %% tags=["remove-input"]
near, far = scattered.summary, whole.summary
Markdown(
    f"`AreaPredictor` removes {1 - near.loc['AreaPredictor', 'ratio']:.0%} of the training mean's "
    f"error in scattered wards, and {1 - far.loc['AreaPredictor', 'ratio']:.0%} in whole boroughs. "
    f"The paper's model does well too, with ratios of {near.loc['CTM', 'ratio']:.2f} and "
    f"{far.loc['CTM', 'ratio']:.2f}. Position alone looks as good in random folds "
    f"({near.loc['Position only', 'ratio']:.2f}), and then loses half its skill in the harder test "
    f"({far.loc['Position only', 'ratio']:.2f}).\n\n"
    f"The 90% intervals cover {near.loc['AreaPredictor', 'coverage']:.0%} of the values in random "
    f"folds and {far.loc['AreaPredictor', 'coverage']:.0%} in whole boroughs. So far from any "
    "survey, take them as a little too narrow."
)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Three scatter plots of measured against predicted prevalence for wards whose whole borough was hidden. The points follow the diagonal for diabetes and for child obesity at both ages."}}
predicted = whole.predictions["AreaPredictor"] * complete.std() + complete.mean()
figure, row = plt.subplots(1, 3, figsize=(7.5, 3))
for ax, outcome in zip(row, complete, strict=True):
    plots.held_out_scatter(complete[outcome], predicted[outcome], ax=ax)
    ax.set_title(outcome, weight="normal", size=10)
    ax.set(xlabel="Predicted (%)", ylabel="Measured (%)")
figure.suptitle("With its whole borough hidden, a ward is still placed about right")
plt.show()

# %% [markdown]
# What do the purchases add to position? Here are the verdicts with whole boroughs hidden.

# %%
verdicts = whole.verdicts("AreaPredictor", against="Position only")
verdicts.round(2)

# %% [markdown]
# ### Filling real gaps
#
# London has real gaps to fill. Some boroughs redrew their wards, so the codes in the health tables
# no longer match, and whole blocks of the map are blank. Now we fit to every value that we have.

# %%
model = topics.AreaPredictor().fit(london.counts, london.outcomes, coordinates)
report(model)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two maps of diabetes in London's wards. The published figures have four grey gaps the size of boroughs; the model's map fills them."}}
known = london.outcomes["Diabetes"]
filled = known.fillna(model.predict()["Diabetes"])
figure, row = plt.subplots(1, 2, figsize=(7.5, 4.3), layout="compressed")
for ax, values, name in zip(
    row, (known, filled), ("Published (grey: none)", "Gaps filled"), strict=True
):
    plots.area_map(
        values, london.boundaries, label="Diabetes (% of patients)", limits=(2, 11), ax=ax
    )
    ax.set_title(name, loc="center", weight="normal")
figure.suptitle("Purchases and neighbours fill the gaps in London's map of diabetes")
plt.show()

# %% [markdown]
# The few wards that stay grey have no purchases in the data either. The predictions are least sure
# deep inside the blank boroughs, and that is also where a new survey would teach most.

# %% mystnb={"image": {"alt": "Map of the margin of the 90% interval for diabetes in London. It is largest inside the boroughs with no figures, where dots mark the ten wards to survey next."}}
plan = model.survey_next(10)
_, ax = plt.subplots(figsize=(7.5, 5))
plots.uncertainty_map(model, "Diabetes", london.boundaries, marked=plan.index, ax=ax)
ax.set_title("Doubt is greatest inside the gaps (dots: ten wards to survey)")
plt.show()

# %% tags=["remove-input"]
Markdown(
    f"The margin is in percentage points. By the model's own reckoning, these ten wards would "
    f"remove {plan['uncertainty_removed'].iloc[-1]:.0%} of its uncertainty about all the missing "
    "values, survey noise apart."
)

# %% [markdown]
# ## Scotland: a rare disease
#
# Lip cancer among men, from 1975 to 1980, is the example on which disease mapping grew up
# ([Clayton and Kaldor 1987](../../book/references.md#clayton-1987)). Each county has its cases, and
# the number that would be *expected* from the ages of its men. Their ratio estimates the
# [relative risk](../../book/glossary.md#relative-risk). The covariate is the share who work
# outdoors, in farming, fishing and forestry.

# %%
scotland = datasets.load_scotland()
centres = topics.area_centres(scotland.boundaries)
risks = topics.AreaPredictor().fit(
    None, scotland.cases, centres, scotland.covariates, expected=scotland.expected
)
report(scotland.cases)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Scatter plot of relative risk against expected cases for 56 counties. Lines join each raw ratio to its estimate. They are long where few cases are expected, and vanish in the largest counties."}}
size = scotland.expected["Lip cancer"]
raw, estimate = scotland.cases["Lip cancer"] / size, risks.predict()["Lip cancer"]
_, ax = plt.subplots(figsize=(7.5, 3.8))
ax.vlines(size, raw, estimate, color=figures.BASELINE, lw=1)
ax.plot(size, raw, "o", mfc="white", color=figures.BASELINE, ms=4, label="Cases / expected")
ax.plot(size, estimate, "o", color=figures.RECOMMENDED, ms=4, label="Estimate")
ax.axhline(1, color=figures.TRUTH, lw=1, ls="--")
ax.set(xscale="log", xlabel="Expected cases", ylabel="Relative risk")
ax.set_xticks([1, 3, 10, 30, 100], ["1", "3", "10", "30", "100"])
ax.legend()
ax.set_title("Small counties borrow from others, and large ones keep their figures")
plt.show()

# %% tags=["remove-input"]
Markdown(
    f"The raw ratios run from {raw.min():.1f} to {raw.max():.1f}, and the estimates from "
    f"{estimate.min():.1f} to {estimate.max():.1f}. No county is now thought free of risk merely "
    "because it had no case. Which are surely above a risk of 1?"
)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two maps of Scotland. The estimated risk of lip cancer is highest in the north and lowest around Glasgow. Dots mark 18 counties, nearly all northern, whose risk is surely above 1."}}
figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 6))
plots.area_map(estimate, scotland.boundaries, label="Relative risk", log=True, ax=left)
plots.exceedance_map(risks, "Lip cancer", scotland.boundaries, threshold=1, ax=right)
figure.suptitle("The risk of lip cancer is surely raised across the north (dots)")
plt.show()

# %% [markdown]
# Many statisticians would fit this in R's mgcv, as
# `cases ~ offset(log(expected)) + outdoor + s(x, y) + s(county, bs = "re")`. Our
# [benchmarks](../../book/performance.ipynb) do so, and its results stand beside ours here. The limits
# are at 95%, and a county is *raised* if its risk is above 1 with a probability over 0.975.

# %%
lower, upper = risks.predict_interval(0.95)
glasgow = [table.loc["Glasgow", "Lip cancer"] for table in (risks.predict(), lower, upper)]
n_raised = (risks.exceedance(1.0) > 0.975).sum().item()
beside = pd.DataFrame(
    [[*glasgow, n_raised], [0.35, 0.25, 0.48, 18]],
    index=["AreaPredictor", "mgcv"],
    columns=["Glasgow's risk", "lower", "upper", "raised counties"],
)
beside.round(2)

# %% tags=["remove-cell", "guard"]
assert beside.diff().abs().max(axis=None) < 0.02

# %% [markdown]
# The two agree. Neither says *why* the north is high: outdoor work goes with latitude, and with much
# else.
#
# ## What we learnt
#
# - Activity predicts the **level** of disease well, when there are hundreds of areas and the
#   activity is that of residents.
# - In 34 areas it said nothing about yearly **change**, much of which is sampling noise.
# - Published intervals, expected cases and earlier years are information. Give them to the model.
# - Random folds flatter a model that leans on its neighbours. Hide whole districts too.
# - London's three tables come from different years between 2013 and 2016, and the purchases from one
#   retailer's card holders. They show that prediction is possible, not what any food does.
