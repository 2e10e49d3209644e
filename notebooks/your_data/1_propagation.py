# %% [markdown]
# # Your data: messages and steps
#
# This notebook runs the recommended analysis of [chapter 1](../1_propagation.ipynb) on your files.
# **Change the first code cell, then run them all.** As it stands it reads the book's simulated study.
#
# You need two tables, as CSV, Excel, SPSS, Stata or Parquet files: one row for each message (sender,
# receiver, time), and each person's daily steps. [Your own data](../../book/your_data.md) lists the
# shapes that are accepted.

# %%
from helpers import datasets

MESSAGES = datasets.example_path("1_propagation/messages.csv")
STEPS = datasets.example_path("1_propagation/steps.csv")

# Our name for each column, then yours. With one column a day, name only the person.
MESSAGE_COLUMNS = {"sender": "sender", "receiver": "receiver", "time": "time"}
STEP_COLUMNS = {"person": "person", "date": "date", "steps": "steps"}
# If the chance of a random message differed, add "probability": your column, to STEP_COLUMNS.

# For example {"timezone": "Europe/London"}, {"dayfirst": True}, or {"missing": [-9]}.
MESSAGE_OPTIONS = {}
STEP_OPTIONS = {}

RANDOMISED = False  # True if chance decided, day by day, who got a message
LAG = None  # judge a message by the steps this many days later; None is 1, or 0 if randomised
BY = None  # your column for the kind of message, such as "Type", to estimate each kind too
CERTAINTY = 0.8  # name a person's role only if it is at least this probable
OUTPUT = "results/influence.xlsx"

# %%
import matplotlib.pyplot as plt
import pandas as pd

import helpers
from helpers import cascades, checks, figures, template
from helpers.cascades import plots

figures.use_theme()
template.check_paths(MESSAGES=MESSAGES, STEPS=STEPS)
checks.require_choice("RANDOMISED", RANDOMISED, [False, True])
lag = (0 if RANDOMISED else 1) if LAG is None else LAG
checks.require_whole("LAG", lag, 0, 365)
checks.require_between("CERTAINTY", CERTAINTY, 0, 1)

# %% [markdown]
# ## What was read
#
# Check these counts against what you know of your study. A day of 0 steps is taken as a day without
# the device.

# %%
columns = MESSAGE_COLUMNS | ({} if BY is None else {"kind": BY})
messages = cascades.read_messages(MESSAGES, columns, **MESSAGE_OPTIONS)
steps = cascades.read_steps(STEPS, STEP_COLUMNS, **STEP_OPTIONS)
seen = cascades.exposures_from_messages(messages, steps, lag, RANDOMISED)
helpers.report(messages, steps, seen)

# %% mystnb={"image": {"alt": "Histograms of recorded days per person and of messages received per person."}}
fig, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3))
plots.recorded_days(steps, min_days=0, ax=left).set_title("Recorded days")
plots.inboxes(messages, ax=right).set_title("Inboxes")
plt.show()

# %% [markdown]
# ## How many steps does a message add?
#
# First the verdict, and then the steps per message. Unless the messages were randomised, this is an
# association: it cannot rule out a plan that both prompts a message and adds steps.

# %%
model = cascades.InfluenceBlocks(random_state=0).fit(seen)
helpers.report(model)

# %%
asked = {"lags": sorted({lag, 1} if RANDOMISED else {lag}), "randomised": RANDOMISED}
effect = pd.concat({"all": cascades.effect_on_steps(messages, steps, **asked)}, names=["kind"])
compared = pd.concat({"all": cascades.effect_by_comparison(messages, steps, **asked)})
if BY is not None:
    effect = pd.concat([effect, cascades.effect_on_steps(messages, steps, by="kind", **asked)])
    by_kind = cascades.effect_by_comparison(messages, steps, by="kind", **asked)
    compared = pd.concat([compared, by_kind])
compared = compared.rename_axis(["kind", "lag", "comparison"])
effect.round()

# %% [markdown]
# The interval is at 99% and spans three comparisons; for randomised messages there is one, at 95%.
# Comparisons that lie far apart are a sign of confounding.
# [Where each method breaks](../../book/breaks.ipynb#chapter-1-messages) says what can fool all three.

# %% mystnb={"image": {"alt": "Each comparison's estimate of the steps per message, with its interval."}}
plots.comparisons(compared).set_title("The comparisons, side by side")
plt.show()

# %% [markdown]
# ## Whose messages move whom?
#
# Each cell is the chance that a message from the row's block lifts the day of someone in the
# column's block, with its 95% interval. Without evidence of influence, or with too few messages to
# tell people apart, there is a single cell.

# %% mystnb={"image": {"alt": "Table of estimated influence between blocks, with intervals."}}
ax = plots.influence(model, ax=figures.axes(figsize=(7.5, 3.4)))
ax.set(title="Influence between blocks", xlabel="Receiver", ylabel="Sender")
plt.show()

# %% [markdown]
# Moving others and being moved are two traits, and `people` has each person's probability of both.
# Whoever moves others is an influencer. People who sent and received few messages stay uncertain.

# %%
people = model.person_roles(CERTAINTY)
people["role"].fillna("no role").value_counts().sort_index().to_frame("people")

# %% [markdown]
# ## Check the result
#
# The model is fitted again on three quarters of the days and scored on the rest, four times over.
# The gain is in log-likelihood per 1,000 trials, against the background alone. Trust the blocks
# only if their row gains more than that of one block.

# %%
folds = cascades.evaluate.cross_validate(seen, sorted({1, model.n_blocks_}), n_folds=4)
gain = 1000 * folds.drop(columns=0).sub(folds[0], axis=0)
held_out = pd.DataFrame({"gain": gain.mean(), "standard error": gain.sem()})
held_out.round(1)

# %% [markdown]
# ## Save it

# %%
lower, upper = model.influence_interval()
influence = pd.DataFrame(
    {"estimate": model.influence_.stack(), "lower": lower.stack(), "upper": upper.stack()}
)
sheets = {
    "Effect": effect.reset_index(),
    "Comparisons": compared.reset_index(),
    "Report": pd.DataFrame({"report": helpers.report(model, messages, steps, seen)}),
    "Influence": influence.reset_index(),
    "People": people.join(model.membership_.add_prefix("block ")).reset_index(),
    "Held out": held_out.reset_index(),
}
template.save(sheets, OUTPUT)
