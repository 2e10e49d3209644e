# %% [markdown]
# # Your data: effects and routes in a trial with drop-out
#
# This template runs the recommended methods of [chapter 4](../4_determinants.ipynb) on your own file.
# Change the first code cell, and run everything. As it stands, it reads the chapter's **simulated**
# trial. [Your own data](../../book/your_data.md) describes the file that you need, and
# [Where each method breaks](../../book/breaks.ipynb) says when to distrust the answers.

# %%
from helpers import datasets

SURVEY = datasets.example_path("4_determinants/survey_long.csv")
ID = "id"  # None if each row is a person, and there is no id
WAVE = "wave"  # None if the file has one row per person, with names such as mood_T1
WAVES = None  # the waves in order, such as ["intake", "discharge"], if their names do not show it
VARIABLES = None  # the columns to analyse; None takes all
READING = {}  # such as {"missing": [99], "categories": ["site"], "codes": {"No": 0, "Yes": 1}}
TIERS = None  # for names without a wave: [["arm", "age", "first score"], ["last score"]]

ARM = "arm"  # None if nothing was randomised
REFERENCE = None  # the arm to compare with; None if one is plainly the control
CLUSTER = None  # the column of schools or practices, if they were randomised whole
BASELINE = None  # what to adjust for; None takes the first tier
OUTCOMES = ["minutes_T2", "minutes_T3"]  # concept, underscore, wave; the main one first
MEDIATORS = ["intention_T1", "habit_T2"]  # of the main outcome; [] for none

OTHER_ROOTS = []  # what nothing else can cause, such as ["age"]
LONGEST_ROUTE = 3  # in arcs, from the arm to an outcome
N_RESAMPLES = 50  # enough for a first look; use 200 or more for a report
OUTPUT = "results/determinants.xlsx"

# %% [markdown]
# ## Read the file

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display

import helpers
from helpers import bayesnet, checks, figures, template
from helpers.bayesnet import evaluate, plots

figures.use_theme()

template.check_paths(SURVEY=SURVEY)
try:
    survey = bayesnet.read_survey(SURVEY, ID, WAVE, variables=VARIABLES, waves=WAVES, **READING)
    tiers = TIERS or bayesnet.tiers_from_waves(survey, WAVES)
except helpers.InputError as error:
    error.add_note("See SURVEY, ID, WAVE, WAVES, VARIABLES, READING and TIERS in the first cell.")
    raise
helpers.report(survey)

# %% [markdown]
# The next cell checks your names against the table. Then look at the table of gaps. Each variable must
# stand under the wave at which it was measured: the first column counts as known before the treatment.

# %%
named = {
    "ARM": ARM,
    "CLUSTER": CLUSTER,
    "BASELINE": BASELINE,
    "OUTCOMES": OUTCOMES,
    "MEDIATORS": MEDIATORS,
    "OTHER_ROOTS": OTHER_ROOTS,
    "TIERS": [name for tier in tiers for name in tier],
}
for setting, names in named.items():
    for name in [names] if isinstance(names, str) else names or []:
        checks.require_choice(f"Each name in {setting}", name, survey.columns)

tiers = [[name for name in tier if name != CLUSTER] for tier in tiers]
gaps = bayesnet.missing_table(survey, tiers)
gaps.astype("string").fillna("–")

# %% mystnb={"image": {"alt": "A grid of people by variables, dark where an answer is missing."}}
plots.missing_cells(survey, tiers).set_title("Missing answers")
plt.show()

# %% [markdown]
# ## Who took part
#
# A trial's report opens with the people at baseline, and with how many gave any answer at each wave.

# %%
at_baseline = bayesnet.baseline_table(survey, tiers, ARM)
at_baseline

# %%
followed_up = bayesnet.followed_up(survey, tiers, ARM)
followed_up

# %% [markdown]
# ## The effect of the arm
#
# Report these estimates, whether or not the network below shows a route. They count everyone who was
# randomised, and assume that gaps are [missing at random](../../book/glossary.md#missing-at-random).
# For a yes/no outcome the effect is a risk difference. Read what was adjusted for: all of it must have
# been known before the treatment began.

# %%
roots = OTHER_ROOTS if ARM is None else [ARM, *OTHER_ROOTS]
model = bayesnet.StructuralEM(tiers, roots=roots, random_state=0)
design = {"reference": REFERENCE, "cluster": CLUSTER, "baseline": BASELINE}
sheets, reports = {"Baseline": at_baseline, "Followed up": followed_up}, []

if ARM is not None:
    effects = {
        name: bayesnet.treatment_effect(model, survey, ARM, name, **design) for name in OUTCOMES
    }
    sheets["Effects"] = pd.concat(effects, names=["outcome"])
    reports += effects.values()
    display(sheets["Effects"].round(3), helpers.report(reports[0]))

# %% mystnb={"image": {"alt": "The estimated effect of each arm on each outcome, with 95% intervals."}}
if ARM is not None:
    plots.effect_intervals(effects).set_title("Effects, with 95% intervals")
    plt.show()

# %% [markdown]
# ## What if those who left were different?
#
# No data can show that gaps are missing at random, so put the main outcome to two harder tests. In
# [jump to reference](../../book/glossary.md#jump-to-reference), whoever leaves loses her arm's effect.
# The [tipping point](../../book/glossary.md#tipping-point) is how much worse the missing outcomes must
# have been to overturn a finding.

# %% mystnb={"image": {"alt": "Each arm's effect and interval, as its missing outcomes are shifted."}}
if ARM is not None:
    main = (model, survey, ARM, OUTCOMES[0])
    jumped = bayesnet.treatment_effect(*main, leavers="like reference", **design)
    tipping = bayesnet.tipping_point(*main, **design)
    sheets |= {"Jump to reference": jumped, "Tipping point": tipping.effects}
    reports.append(tipping)
    display(jumped.round(3))
    print(*helpers.report(tipping)[-len(jumped) :], sep="\n")
    plots.tipping_curve(tipping).set_title("The main effect, if the missing outcomes differed")
    plt.show()

# %% [markdown]
# ## Through what does it work?
#
# [Mediation](../../book/glossary.md#mediation) splits the effect on the main outcome. The lottery does
# not vouch for this split: it assumes that nothing outside the baseline moves both mediator and outcome.

# %%
if ARM is not None and MEDIATORS:
    sheets["Mediation"] = bayesnet.mediation(*main, through=MEDIATORS, **design)
    reports.append(sheets["Mediation"])
    display(sheets["Mediation"].round(3))

# %% [markdown]
# ## Learn the network
#
# The network takes people to be independent. If they came in clusters, its arcs look surer than they are.

# %%
variables = survey[[name for tier in tiers for name in tier]]
helpers.report(model.fit(variables))

# %% [markdown]
# ## Check it
#
# A network is worth reading only if it predicts [held-out](../../book/glossary.md#held-out-data) people
# better than a network with no arcs. Look for a positive `difference`, and for `ahead` in all five
# folds. If it fails, use fewer variables.

# %%
rivals = {
    "No arcs": bayesnet.StructuralEM(tiers, roots=roots, max_parents=0),
    "Mean imputation": bayesnet.MeanImputation(tiers, roots=roots),
    "Structural EM": model,
}
folds = evaluate.cross_validate(rivals, variables, n_folds=5, random_state=0)
prediction = evaluate.compare_folds(folds, against="No arcs")
prediction.round(3)

# %% [markdown]
# Then see which arcs come back when the people are resampled. Two clear heaps, near 0% and 100%, are a
# good sign. Many pairs in the middle mean that the study is small for this many variables.

# %% mystnb={"image": {"alt": "Histogram of the bootstrap strengths of all pairs that were ever joined."}}
strengths = bayesnet.bootstrap_arcs(model, variables, N_RESAMPLES)
plots.arc_strengths(strengths).set_title("Strength of arcs in the bootstrap")
plt.show()

# %% [markdown]
# ## The stable arcs
#
# These are in the fitted network and in most bootstrap networks. An arc is a prediction, not a cause.
# Within a wave, trust its arrow only if its `direction` in the exported table is near 1.

# %% mystnb={"image": {"alt": "The stable network, with a column for each wave and a row for each concept."}}
stable = bayesnet.stable_network(model, strengths)
plots.network(stable, tiers).set_title("Stable arcs")
plt.show()

# %% mystnb={"image": {"alt": "The stable routes from the arm to the outcomes, with their coefficients."}}
if ARM is not None:
    routes = bayesnet.routes(stable, ARM, OUTCOMES, LONGEST_ROUTE)
    plots.network(routes, tiers, coefficients=True).set_title("Stable routes from the arm")
    plt.show()

# %% [markdown]
# ## Export
#
# The workbook holds every table, and the GraphML file opens in Gephi or Cytoscape.

# %%
stable_arcs = pd.DataFrame(
    [(a, b, arc["strength"], arc["direction"]) for a, b, arc in stable.edges(data=True)],
    columns=["source", "target", "strength", "direction"],
)
sheets |= {
    "Stable arcs": model.arcs_.merge(stable_arcs),
    "All arcs": model.arcs_,
    "Bootstrap": strengths,
    "Prediction": prediction.rename_axis("model"),
    "Missing": gaps,
    "Not assessable": model.not_assessable_,
}
helpers.export(stable, Path(OUTPUT).with_suffix(".graphml"))
template.save({"Report": helpers.report(survey, *reports, model), **sheets}, OUTPUT)
