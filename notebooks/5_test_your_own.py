# %% [markdown]
# # Test your own analysis
#
# Every chapter did the same thing to a published method: it ran the method on made-up studies
# whose answer was known, and counted how often it was right. **Your own analysis deserves the same
# test, before you trust it with real data.** Here is the recipe, in about 20 minutes and with
# nothing but NumPy, pandas and SciPy.
#
# Our example is a walking programme, given to half of 20 schools. Each pupil's daily steps are
# counted before and after. The plan is to compare the two arms with a t-test.
#
# > **The data on this page are simulated.** That is the point: we choose the truth.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Markdown
from scipy import stats

from helpers import figures
from helpers.exercises import check

figures.use_theme()

# %% [markdown]
# ## Write a generator
#
# A generator makes a [simulated study](../book/glossary.md#simulated-study) with the size and the
# columns of your real one. Its argument `effect` is the truth. With `effect=0` it makes a
# [null](../book/glossary.md#null), a study in which there is nothing to find. Leave room for
# troubles, switched off for now.


# %%
def make_study(rng, effect, n_schools=20, school_spread=0, leavers=None):
    school = np.repeat(np.arange(n_schools), 25)  # 25 pupils in each
    programme = school % 2 == 1
    usual = rng.normal(8000, 2000, school.size)
    before = usual + rng.normal(0, 1000, school.size)
    after = usual + rng.normal(0, 1000, school.size) + effect * programme
    after += rng.normal(0, school_spread, n_schools)[school]  # what a whole school shares
    study = pd.DataFrame(dict(school=school, programme=programme, before=before, after=after))
    if leavers:  # of the programme's pupils who are low on this column, 60% leave
        leaves = programme & (study[leavers] < 7000) & (rng.random(school.size) < 0.6)
        study.loc[leaves, "after"] = np.nan
    return study


make_study(np.random.default_rng(0), effect=600).head(3).round()

# %% [markdown]
# ## Make the analysis a function
#
# It takes a study and returns what you would report: here, a 95% interval for the effect. Put
# *every* step inside it, also the dropping of rows and any choice that you make by looking at the
# data. A step that stays outside is not tested.


# %%
def compare_pupils(study):
    stayed = study.dropna()
    treated, control = stayed["after"][stayed["programme"]], stayed["after"][~stayed["programme"]]
    return stats.ttest_ind(treated, control).confidence_interval(0.95)


# %% [markdown]
# ## Count how often it is right
#
# One study proves nothing, since any analysis can be lucky. So make 200 null studies and 200 with
# a true effect of 600 steps, and ask three questions.
#
# | Question | A sound analysis |
# |---|---|
# | *False alarms*: how often does it find an effect in a null study? | 5% |
# | *Coverage*: how often does its interval hold the true effect? | 95% |
# | *Power*: how often does it find the benefit that is there? | The more the better, once the other two are right |


# %%
def mark(analysis, effect=600, n_studies=200, **troubles):
    rng = np.random.default_rng(0)

    def intervals(truth):
        studies = (make_study(rng, truth, **troubles) for _ in range(n_studies))
        return np.transpose([analysis(study) for study in studies])

    (null_lower, null_upper), (lower, upper) = intervals(0), intervals(effect)
    return {
        "false alarms": np.mean((null_lower > 0) | (null_upper < 0)),
        "coverage": np.mean((lower <= effect) & (effect <= upper)),
        "power": np.mean(lower > 0),
    }


pd.Series(mark(compare_pupils)).map("{:.0%}".format).to_frame("No trouble").T

# %% [markdown]
# It passes. A share $p$ counted in $n$ studies has a standard error of $\sqrt{p(1-p)/n}$, so with
# 200 studies anything from 2% to 8% is what a true 5% looks like. But so far we have only tested
# the analysis on the world that it assumes.
#
# ## Add the troubles of real life
#
# Ask someone who has run such a study what went wrong. Pupils of one school share their weather
# and their teachers. The least active give up on the programme: either those who were inactive at
# the start, or those who are inactive now. Add one trouble at a time, so that you know which is to
# blame.

# %%
troubles = {
    "No trouble": {},
    "Schools differ": {"school_spread": 500},
    "The inactive at the start leave": {"leavers": "before"},
    "The inactive at the end leave": {"leavers": "after"},
}
planned = pd.DataFrame({name: mark(compare_pupils, **how) for name, how in troubles.items()}).T
planned.map("{:.0%}".format)

# %% tags=["remove-input"]
alarms = planned["false alarms"]
Markdown(
    f"When schools differ, a programme that does nothing seems to matter in {alarms.iloc[1]:.0%} "
    f"of studies. When the inactive leave, it does in {alarms.iloc[2]:.0%} or more. Look at the "
    "power in those last rows: a broken analysis can be very good at finding things."
)

# %% [markdown]
# ## Mend it, and count again
#
# Each failure points to its mend. Schools were given the programme, so compare schools, not
# pupils. And allow for where each pupil started, so that it no longer matters that the leavers
# started low.


# %%
def compare_schools(study):
    stayed = study.dropna()
    predictors = np.column_stack([stayed["before"], stayed["programme"], np.ones(len(stayed))])
    slope = np.linalg.lstsq(predictors, stayed["after"])[0][0]
    adjusted = stayed["after"] - slope * stayed["before"]
    schools = adjusted.groupby([stayed["programme"], stayed["school"]]).mean()
    return stats.ttest_ind(schools[True], schools[False]).confidence_interval(0.95)


mended = pd.DataFrame({name: mark(compare_schools, **how) for name, how in troubles.items()}).T
mended.map("{:.0%}".format)

# %% mystnb={"image": {"alt": "Bars of false alarms under each trouble. The planned analysis exceeds 5% under all three; the mended one only when those who are inactive at the end leave."}}
both = pd.DataFrame({"As planned": planned["false alarms"], "Mended": mended["false alarms"]})
ax = (100 * both).plot.barh(color=[figures.PUBLISHED, figures.RECOMMENDED], figsize=(7.5, 3.2))
ax.axvline(5, color=figures.TRUTH, linestyle="--", label="The promised 5%")
ax.set(xlabel="False alarms (% of null studies)", title="The mend cures two troubles of three")
ax.invert_yaxis()
ax.legend(loc="upper right")
plt.show()

# %% tags=["remove-cell", "guard"]
assert 0.02 <= planned["false alarms"].iloc[0] <= 0.08 < planned["false alarms"].iloc[1:].min()
assert mended["false alarms"].iloc[:3].between(0.02, 0.08).all()
assert mended["false alarms"].iloc[3] > 0.3
assert mended["power"].iloc[1] < min(0.7, planned["power"].iloc[1])

# %% [markdown]
# The last trouble remains. Those pupils left because of the very number that is now missing, and
# nothing in a real study could show it. That is worth knowing too: it belongs in your paper as a
# limitation, and in your protocol as a reason to chase the leavers.
#
# The mend has also cost power where schools differ. The generator tells you what would buy it back:
# try `mark(compare_schools, school_spread=500, n_schools=40)`.
#
# ## The recipe
#
# 1. **Write a generator** shaped like your study, with a known truth and a null.
# 2. **Make the whole analysis a function.**
# 3. **Count** false alarms, coverage and power over a few hundred studies.
# 4. **Add troubles** one at a time, and then together. Try clusters, drop-out, skewed or noisy
#    measures, and people who choose their own treatment.
# 5. **Mend, and count again.** Report what you could not mend.
#
# Passing shows only that the analysis survives the troubles that you thought of. So ask a
# colleague to write a generator that breaks it. [Where each method breaks](../book/breaks.ipynb)
# is this recipe applied to the book's own methods.
#
# ## Your turn
#
# Copy this notebook, and put your own study in `make_study` and your own analysis in place of
# `compare_pupils`. Write down the share of false alarms that you expect before you run it.
#
# ### Exercise 5.1: how many studies?
#
# You want to know a share of false alarms near 5% to within one percentage point, taking two
# standard errors as the margin. How many null studies must you simulate?

# %% tags=["exercise"]
answer = ...

# %% tags=["solution", "hide-cell"]
answer = 0.05 * 0.95 / (0.01 / 2) ** 2

# %%
check("5.1", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# Halving the margin takes four times the studies. A few hundred are enough to expose an analysis
# that is badly wrong, and it takes thousands to tell 5% from 6%. Never try seeds until the count
# looks right: make more studies instead.
#
# </details>
