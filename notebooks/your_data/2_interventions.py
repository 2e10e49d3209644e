# %% [markdown]
# # Your data: whom to invite in each class
#
# This notebook goes from your files to a list of pupils per class, by the method of
# [chapter 2](../2_interventions.ipynb). Change the first cell, and run them all. As it stands, it reads
# the book's **simulated** study. [Your own data](../../book/your_data.md) describes the files.
#
# Only the nominations are needed. With activity at two dates, the notebook also tests whether friends
# matter, and uses the diffusion model if it passes ([where the methods break](../../book/breaks.ipynb#chapter-2-school-classes)).
# Nominations are sensitive: use codes, not names, and never show pupils who named whom.

# %%
from helpers import datasets

NOMINATIONS = datasets.example_path("2_interventions/nominations.csv")
PUPILS = datasets.example_path("2_interventions/pupils.csv")  # or None
FOLLOWUP = datasets.example_path("2_interventions/followup.csv")  # or None

# Our name for a column, then yours. Leave out any that your file lacks.
# If numbers start again in each class, give "group", the class, for every file.
NOMINATION_COLUMNS = {"pupil": "pupil", "nominee": "nominee", "question": "question"}
PUPIL_COLUMNS = {"pupil": "pupil", "group": "group", "activity": "activity"}
FOLLOWUP_COLUMNS = {"pupil": "pupil", "activity": "activity"}
READ_OPTIONS = {}  # for all files, such as {"missing": [-9]}

QUESTIONS = None  # a list, such as ["friend"] for the columns friend1, friend2, ...; None for all
FRACTION = 0.2  # the share of each class to invite
BALANCE = None  # a column of PUPILS, such as "sex", on which each list mirrors its class
RULE = "nominated"  # or "reach": how to choose when the model is not used
NOT_ELIGIBLE = []  # ids of pupils who may not be asked, or (class, number) pairs, as text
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
from helpers import checks, diffusion, figures, template
from helpers.diffusion import plots

figures.use_theme()
pd.set_option("display.max_colwidth", None)
template.check_paths(NOMINATIONS=NOMINATIONS, PUPILS=PUPILS, FOLLOWUP=FOLLOWUP)
checks.require_between("FRACTION", FRACTION, 0, 1)
checks.require_choice("RULE", RULE, ["nominated", "reach"])

# %%
nominations = diffusion.read_nominations(
    NOMINATIONS, NOMINATION_COLUMNS, questions=QUESTIONS, **READ_OPTIONS
)
pupils = followup = None
if PUPILS is not None:
    pupils = diffusion.read_pupils(PUPILS, PUPIL_COLUMNS, keep=BALANCE or [], **READ_OPTIONS)
if FOLLOWUP is not None:
    followup = diffusion.read_followup(FOLLOWUP, FOLLOWUP_COLUMNS, **READ_OPTIONS)
network = diffusion.build_network(nominations, pupils)

notes = helpers.report(*(x for x in (nominations, pupils, followup, network) if x is not None))
notes

# %% [markdown]
# If the pupils' file has the four questions of the Family Affluence Scale and no `environment`, they
# give the environment score.

# %%
pupils = diffusion.pupils_of(network) if pupils is None else pupils
if "environment" not in pupils and {"computers", "holidays", "cars", "bedroom"} <= set(pupils):
    pupils["environment"] = diffusion.environment_from_affluence(pupils)

for pupil in NOT_ELIGIBLE:  # a mistyped id must not leave that pupil on the list
    checks.require_choice("Each of NOT_ELIGIBLE", pupil, network)
eligible = [pupil for pupil in network if pupil not in NOT_ELIGIBLE]

# %% [markdown]
# ## The list
#
# The report says which route was taken, and why. A low [stability](../../book/glossary.md#stability)
# means that another pupil would do about as well.

# %%
chosen = diffusion.recommend(
    network, pupils, followup, FRACTION, BALANCE, rule=RULE, eligible=eligible, days=DAYS
)
helpers.report(chosen)

# %%
chosen.head(6).round(2)

# %% mystnb={"image": {"alt": "The network of the first class with its targets ringed, beside the stability of its targets and reserves."}}
classes = diffusion.list_reach(network, chosen).join(
    diffusion.class_densities({"density": network})
)
for group in classes.query("targets > 0 and pupils <= 200").index[:1]:
    figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.4))
    plots.class_network(network, group, targets=chosen, ax=left)
    plots.list_stability(chosen, group, ax=right).set(title="Its list", xlabel="Stability")
    plt.show()

# %% [markdown]
# Here are the classes, with the [reach](../../book/glossary.md#reach) of each list. Where more than a
# fifth of a class named nobody, its list rests on a partial network.

# %%
classes.insert(2, "named_nobody", 1 - classes["answered"] / classes["pupils"])
classes.agg(["min", "median", "max"]).round(2)

# %% [markdown]
# ## Do friends matter?
#
# This section needs at least 30 pupils measured twice. Influence is shown when the intervals of both
# `forward` and `difference` lie above zero.

# %%
sheets = {"List": chosen, "Classes": classes, "Report": notes + helpers.report(chosen)}
fit = None
try:
    if followup is not None:
        fit = diffusion.calibrate(network, pupils, followup, days=DAYS)
        sheets["Peer effect"] = diffusion.peer_effect(network, pupils, followup)
        display(sheets["Peer effect"].round(2))
except helpers.InputError as reason:
    print(reason)

# %% [markdown]
# The model must also forecast better than no change and shrinkage to the class mean.

# %% mystnb={"image": {"alt": "Held-out error of the diffusion model beside that of simple forecasts."}}
if fit is not None:
    sheets |= {"Forecast errors": fit.errors, "Parameters that fit": fit.plausible}
    plots.forecast_errors(fit, unit=UNIT).set_title("Forecasts of the follow-up")
    plt.show()

# %% [markdown]
# If the model passed every test, here is who is invited and what each part of the school gains *if the
# model holds*, given a programme that raises its own pupils' activity by 17%.

# %%
gains = {}
if fit is not None and fit.supported:
    served = diffusion.who_gains(fit.model, network, pupils, chosen, noise=min(fit.noise, 1))
    sheets["Gains if the model holds"] = served
    gains["if the model holds"] = served.loc["everyone", "gain"]
    display(served.round({"targeted": 2, "gain": 1}))

# %% [markdown]
# ## A trial
#
# How many classes would a trial of the programme need, in two arms together, for an 80% chance of a
# clear result? This needs activity in at least five classes.

# %%
if "activity" in pupils and pupils.dropna(subset="activity")["group"].nunique() >= 5:
    invited = pupils.merge(chosen.query("not reserve"), on=["group", "pupil"])["activity"]
    gains["if only the targets gain"] = 0.17 * invited.sum() / pupils["activity"].count()
    sizes = diffusion.trial_size(list(gains.values()), pupils, followup if fit else None)
    sheets["Trial size"] = sizes.reset_index().set_axis(pd.Index(gains, name="assumption"))
    display(sheets["Trial size"].round(2))

# %% [markdown]
# ## Export

# %%
template.save(sheets, OUTPUT)
