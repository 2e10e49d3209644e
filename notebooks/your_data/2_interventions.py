# %% [markdown]
# # Your data: whom to invite in each class
#
# This notebook goes from your files to a list of pupils per class, by the method of
# [chapter 2](../2_interventions.ipynb). Change the first cell, and run them all. As it stands, it reads
# the book's **simulated** study. [Your own data](../../book/your_data.md) describes the files.
#
# Only the nominations are needed. With activity at two dates, the notebook also tests the diffusion
# model, and uses it if it passes. Nominations are sensitive: use codes, not names, and never show pupils
# who named whom.

# %%
from helpers import datasets

NOMINATIONS = datasets.example_path("2_interventions/nominations.csv")
PUPILS = datasets.example_path("2_interventions/pupils.csv")  # or None
FOLLOWUP = datasets.example_path("2_interventions/followup.csv")  # or None

# Our name for a column, then yours. Leave out any that your file lacks.
NOMINATION_COLUMNS = {"pupil": "pupil", "nominee": "nominee", "question": "question"}
PUPIL_COLUMNS = {"pupil": "pupil", "group": "group", "activity": "activity"}
FOLLOWUP_COLUMNS = {"pupil": "pupil", "activity": "activity"}
READ_OPTIONS = {}  # for all files, such as {"missing": [-9]}

QUESTIONS = None  # a list of the questions to use, or None for all
FRACTION = 0.2  # the share of each class to invite
NOT_ELIGIBLE = []  # ids, as text, of pupils who may not be asked
DAYS = 364  # from the first measurement to the follow-up
UNIT = "steps a day"
OUTPUT = "results/2_interventions.xlsx"

# %% [markdown]
# ## Read the files
#
# Check that the counts are what you expect, and that you agree with whatever was left out.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display

import helpers
from helpers import diffusion, figures
from helpers.diffusion import plots

figures.use_theme()
pd.set_option("display.max_colwidth", None)

nominations = diffusion.read_nominations(NOMINATIONS, NOMINATION_COLUMNS, **READ_OPTIONS)
pupils = diffusion.read_pupils(PUPILS, PUPIL_COLUMNS, **READ_OPTIONS) if PUPILS else None
followup = diffusion.read_followup(FOLLOWUP, FOLLOWUP_COLUMNS, **READ_OPTIONS) if FOLLOWUP else None
network = diffusion.build_network(nominations, pupils, QUESTIONS)

notes = helpers.report(*(x for x in (nominations, pupils, followup, network) if x is not None))
notes

# %% [markdown]
# If the pupils' file has the four questions of the Family Affluence Scale and no `environment`, they
# give the environment score. Then look at the classes: where more than a fifth of the pupils named
# nobody, the list rests on a partial network.

# %%
pupils = diffusion.pupils_of(network) if pupils is None else pupils
if "environment" not in pupils and {"computers", "holidays", "cars", "bedroom"} <= set(pupils):
    pupils["environment"] = diffusion.environment_from_affluence(pupils)

silent = pupils["pupil"].map(network.in_degree) == 0
classes = diffusion.class_densities({"density": network}).assign(
    pupils=pupils.groupby("group").size(),
    named_nobody=silent.groupby(pupils["group"]).mean(),
    places=diffusion.count_targets(pupils, FRACTION),
)
classes.agg(["min", "median", "max"]).round(2)

# %% [markdown]
# ## The list
#
# The report says which route was taken, and why. A low [stability](../../book/glossary.md#stability)
# means that another pupil would do about as well.

# %%
# A mistyped id raises a KeyError here, rather than leaving that pupil on the list.
eligible = pupils.set_index("pupil").drop(NOT_ELIGIBLE).index
chosen = diffusion.recommend(network, pupils, followup, FRACTION, eligible=eligible, days=DAYS)
helpers.report(chosen)

# %%
chosen.head(6).round(2)

# %% mystnb={"image": {"alt": "The network of the first class with its targets ringed, beside the stability of its targets and reserves."}}
group = chosen["group"].iloc[0]
figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.4))
plots.class_network(network, group, targets=chosen, ax=left)
plots.list_stability(chosen, group, ax=right).set(title="Its list", xlabel="Stability")
plt.show()

# %% [markdown]
# ## Check the model
#
# This section needs at least 30 pupils measured twice. The model is used only if it forecasts better
# than no change and shrinkage to the class mean, and classmates became more alike.

# %% mystnb={"image": {"alt": "Held-out error of the diffusion model beside that of simple forecasts."}}
sheets = {"List": chosen, "Classes": classes, "Report": notes + helpers.report(chosen)}
fit = None
try:
    if followup is not None:
        fit = diffusion.calibrate(network, pupils, followup, days=DAYS)
except helpers.InputError as reason:
    print(reason)
if fit is not None:
    sheets |= {"Forecast errors": fit.errors, "Parameters that fit": fit.plausible}
    plots.forecast_errors(fit, unit=UNIT).set_title("Forecasts of the follow-up")
    plt.show()

# %% [markdown]
# If the model passed, here is who is invited and what it expects each part of the school to gain, given
# a programme that raises its own pupils' activity by 17%. These are forecasts, not measured effects.

# %%
if fit is not None and fit.beats_baselines:
    sheets["Who gains"] = diffusion.who_gains(fit.model, network, pupils, chosen, noise=fit.noise)
    display(sheets["Who gains"].round({"targeted": 2, "gain": 1}))

# %% [markdown]
# ## Export

# %%
helpers.export(sheets, OUTPUT)
list(sheets)
