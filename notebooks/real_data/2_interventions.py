# %% [markdown]
# # Real data: friends and sport in a Glasgow school
#
# In [chapter 2](../2_interventions.ipynb) the diffusion model was true because we made it so. Here it
# meets real pupils. The Teenage Friends and Lifestyle Study followed one year group of a Glasgow
# secondary school from 1995 to 1997, starting at about age 13. Once a year, pupils named their friends
# and said how often they took part in sport.
#
# Suppose that the school wants to pick pupils to champion sport. Should it trust the model to choose?
#
# > The data were collected by Lynn Michell and Patrick West, and are distributed by the Siena project.
# > We could not confirm their terms, so ask the publisher before you pass them on
# > ([details](../../book/data.md)). This page shows summaries only.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Markdown

import helpers
from helpers import datasets, diffusion, figures
from helpers.diffusion import plots

figures.use_theme()

# %% [markdown]
# ## The data
#
# We build a network for each wave. An arc has weight 1 for a best friend and 0.5 for any other friend.

# %%
study = datasets.load_glasgow()
pupils = dict(list(study.pupils.groupby("wave")))
networks = {
    wave: diffusion.build_network(named, pupils[wave])
    for wave, named in study.nominations.groupby("wave")
}
sport = study.pupils.pivot(index="pupil", columns="wave", values="activity")
helpers.report(networks[1])

# %%
pd.DataFrame(
    {
        "pupils who answered": sport.count(),
        "arcs": {wave: network.number_of_edges() for wave, network in networks.items()},
        "density": diffusion.class_densities(networks).iloc[0],
        "mean sport": sport.mean(),
    }
).rename_axis("wave").round(3)

# %% [markdown]
# This is a harder test than the chapter's. The [density](../../book/glossary.md#density) is about 2%,
# where a Dutch class had 50% on friendship alone. There are no classes, so the year group is our one
# "class". Activity is one answer from 1 (least) to 4 (most days), which we have to treat as an amount.
# And there is no affluence scale, so every environment is neutral.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Stacked bars of how often boys and girls take part in sport in three waves. The boys' mean changes little; the share of girls giving the lowest answer grows."}}
figure, panels = plt.subplots(1, 2, figsize=(7.5, 3.3), sharey=True)
for ax, (sex, own) in zip(panels, study.pupils.groupby("sex"), strict=True):
    shares = 100 * pd.crosstab(own["wave"], own["activity"], normalize="index")
    shares.plot.bar(ax=ax, stacked=True, cmap=figures.SEQUENTIAL, legend=False, rot=0, width=0.7)
    ax.set(title=f"{sex.title()}s", xlabel="Wave", ylabel="Pupils (%)", ylim=(0, 100))
labels = ["4: most days", "3", "2", "1: least"]
figure.legend(ax.containers[::-1], labels, title="Sport", loc="outside right center")
figure.suptitle("Girls drift away from sport, and boys do not")
plt.show()

# %% tags=["remove-input"]
by_sex = study.pupils.pivot_table("activity", "sex", "wave")
sex = pupils[1].set_index("pupil")["sex"]
same_sex = np.mean([sex[a] == sex[b] for network in networks.values() for a, b in network.edges])
Markdown(
    f"The girls' mean falls from {by_sex.loc['girl', 1]:.1f} to {by_sex.loc['girl', 3]:.1f}, while "
    f"the boys' goes from {by_sex.loc['boy', 1]:.1f} to {by_sex.loc['boy', 3]:.1f}. And {same_sex:.0%} "
    "of all nominations are of someone of the same sex. Keep those two facts in mind."
)

# %% [markdown]
# ## Friends are alike
#
# Does a pupil's sport go with that of the friends she names? We correlate the two over all arcs, and
# again after taking away the mean of each sex.


# %%
def likeness(wave, values):
    nominee, pupil = np.array(networks[wave].edges).T
    return pd.DataFrame(np.c_[values[nominee], values[pupil]]).corr().iloc[0, 1]


within_sex = sport - sport.groupby(sex).transform("mean")
alike = pd.DataFrame(
    {
        "correlation": {wave: likeness(wave, sport[wave]) for wave in networks},
        "within sex": {wave: likeness(wave, within_sex[wave]) for wave in networks},
    }
).rename_axis("wave")
alike.round(2)

# %% tags=["remove-cell", "guard"]
assert (alike > 0).all(axis=None)

# %% [markdown]
# They are alike, and sex explains only part of it. That could be influence. It could also be
# [homophily](../../book/glossary.md#homophily): pupils who play in the same team become friends.
#
# ## Do friends matter?
#
# `peer_effect` asks whether friends forecast a pupil's sport more forwards in time than backwards. We ask
# it of each year. It compares a girl with the other girls and a boy with the other boys, so we also run
# it without the column `sex`, to see what that guards against.

# %%
years = {"wave 1 to 2": (1, 2), "wave 2 to 3": (2, 3)}
effects = pd.concat(
    {
        (year, name): diffusion.peer_effect(networks[a], pupils[a].drop(columns=hidden), sport[b])
        for year, (a, b) in years.items()
        for name, hidden in {"within sex": [], "sex ignored": ["sex"]}.items()
    }
)
effects.round(2)

# %% tags=["remove-input"]
ignored, within = (
    "{estimate:.2f} (from {lower:.2f} to {upper:.2f})".format(
        **effects.loc["wave 2 to 3", name, "difference"]
    )
    for name in ("sex ignored", "within sex")
)
Markdown(
    f"With sex ignored, the second year seems to show influence: the difference is {ignored}. But girls "
    f"name girls, and girls were giving up sport. Within sex it is {within}, and the first year shows "
    "nothing either way. One year group is too small to show influence or to rule it out."
)

# %% tags=["remove-cell", "guard"]
assert list(effects.index[effects["lower"] > 0]) == [
    ("wave 2 to 3", "sex ignored", row) for row in ("forward", "difference")
]

# %% [markdown]
# ## The paper's calibration seems to work
#
# We fit the model to each year in turn, starting from that year's network and answers.

# %%
printed = {
    name: diffusion.calibrate_as_published(networks[a], pupils[a], sport[b])
    for name, (a, b) in years.items()
}
cut = pd.Series({name: 1 - fit.error / fit.error_without_change for name, fit in printed.items()})
(100 * cut).round().to_frame("error removed by calibration (%)")

# %% tags=["remove-cell", "guard"]
assert (cut > 0.05).all()

# %% [markdown]
# The error falls in both years. But the chapter showed that it also falls with no influence at all.
#
# ## The recommended test says no
#
# With a single class, `calibrate` holds out one pupil at a time.

# %%
tests = {
    name: diffusion.calibrate(networks[a], pupils[a], sport[b]) for name, (a, b) in years.items()
}
Markdown(f"> {tests['wave 1 to 2'].verdict}")

# %% mystnb={"image": {"alt": "Held-out errors of five forecasts in each of two years. All are close. Shrinkage is best in the first year and the diffusion model in the second."}}
first, second = tests.values()
figure, panels = plt.subplots(1, 2, figsize=(7.5, 3), sharex=True, sharey=True)
for ax, (name, test) in zip(panels, tests.items(), strict=True):
    plots.forecast_errors(test, ax=ax).set(
        title=name.capitalize(), xlabel="Error (points of sport)"
    )
figure.suptitle("The model loses the first year and narrowly wins the second")
plt.show()

# %% tags=["remove-input"]
Markdown(
    f"The model fails the test in both years. Its central claim is that pupils become more alike, and "
    f"these pupils moved *apart*: convergence is {first.convergence:.1f} standard errors in the first "
    f"year and {second.convergence:.1f} in the second, where the test asks for more than 2.33."
)

# %% tags=["remove-cell", "guard"]
assert first.errors.idxmin().startswith("shrinkage") and second.errors.idxmin() == "diffusion model"
assert not first.beats_baselines and not second.beats_baselines
assert first.convergence < 0 and second.convergence < 0

# %% [markdown]
# ## Why does it win the second year?
#
# Girls name girls, and girls were giving up sport. So a pupil's friends reveal her sex, and her sex
# forecasts her change: sex may be a [confounder](../../book/glossary.md#confounder). To check, we treat
# boys and girls as two classes, so that the simple forecasts know a pupil's sex too. We also try an
# environment score made from pocket money, a poor stand-in for affluence, and best friends alone.


# %%
def variants(wave):
    table, named = pupils[wave], study.nominations.query("wave == @wave")
    by_money = 1.5 - table["pocket_money"].rank(pct=True)
    return {
        "as above": (networks[wave], table),
        "boys and girls apart": (networks[wave], table.assign(group=table["sex"])),
        "pocket money": (networks[wave], table.assign(environment=by_money)),
        "best friends": (diffusion.build_network(named, table, ["best friend"]), table),
    }


def summary(test):
    model, simple = test.errors["diffusion model"], test.errors.drop("diffusion model").min()
    return {"model": model, "best simple forecast": simple, "passes": test.beats_baselines}


checked = pd.DataFrame.from_dict(
    {
        (year, name): summary(diffusion.calibrate(*inputs, sport[b], n_rewirings=0))
        for year, (a, b) in years.items()
        for name, inputs in variants(a).items()
    },
    orient="index",
)
checked.round(2)

# %% tags=["remove-input"]
edge = (checked["best simple forecast"] - checked["model"])["wave 2 to 3"]
Markdown(
    f"The model's lead in the second year is {edge['as above']:.3f} points. Once the simple forecasts "
    f"know a pupil's sex it is {edge['boys and girls apart']:.3f}, so sex accounts for much of it. "
    "What remains may be real, but it is slight beside an error of nearly a whole "
    "point, and it was absent the year before. None of the eight analyses passes."
)

# %% tags=["remove-cell", "guard"]
assert not checked["passes"].any() and 0 < edge["boys and girls apart"] < edge["as above"] / 2

# %% [markdown]
# ## What the school gets
#
# So `recommend` does not optimise. It names the most-nominated tenth of the pupils who are present,
# and gives its reason.

# %%
present = {wave: sport[wave].notna() for wave in networks}
chosen = diffusion.recommend(networks[1], pupils[1], sport[2], fraction=0.1, eligible=present[1])
targets = chosen[~chosen["reserve"]]
print(*targets["reason"].unique())
print(f"{len(targets)} targets, with a mean stability of {targets['stability'].mean():.0%}.")

# %% [markdown]
# How long does such a list last? We make one from each wave's network, and count the pupils of the
# first list who are still on it.

# %%
lists = {}
for wave, network in networks.items():
    listed = diffusion.recommend(network, pupils[wave], fraction=0.1, eligible=present[wave])
    lists[wave] = listed.loc[~listed["reserve"], "pupil"]
still = pd.Series({wave: lists[1].isin(own).sum() for wave, own in lists.items()})
still.rename_axis("wave").to_frame("still listed")

# %% tags=["remove-input"]
Markdown(
    f"Of the {len(lists[1])} pupils on the first list, {still[2]} are on it a year later and {still[3]} "
    f"after two years, where a lottery would keep about {len(lists[1]) ** 2 / present[1].sum():.0f}. "
    "Popularity lasts, but not well enough to reuse an old list."
)

# %% [markdown]
# ## Reaching more of the school
#
# Is the list worth the survey? Without any model we can count its [reach](../../book/glossary.md#reach):
# the share of pupils who are on it or name someone who is. The most-nominated pupils often share their
# admirers, so the strategy `reach` looks for pupils who are named by *different* classmates.

# %%
at_school = pupils[1].dropna(subset="activity")
strategies, fractions = ["reach", "nominated", "random"], [0.025, 0.05, 0.1, 0.15, 0.2]
compared = diffusion.compare_strategies(
    diffusion.DiffusionModel(), networks[1], at_school, strategies, fractions
)
reaches = 100 * compared.pivot(index="fraction", columns="strategy", values="reach")[strategies]
reaches.index = 100 * reaches.index

# %% tags=["hide-input"] mystnb={"image": {"alt": "Share of pupils reached against the share invited. The list chosen for reach is highest at every size, then the most-nominated pupils, then a lottery."}}
ax = reaches.plot(marker="o", color=plots.COLOURS, ylim=(0, 100), xlim=(0, 21))
ax.set(xlabel="Pupils invited (%)", ylabel="Pupils reached (%)", xticks=reaches.index)
ax.set_title("The most-nominated share their admirers, and leave many pupils unreached")
plt.show()

# %% tags=["remove-input"]
fifth = reaches.loc[20]
Markdown(
    f"A fifth of the pupils reach {fifth['random']:.0f}% of the year group when drawn by lot, "
    f"{fifth['nominated']:.0f}% when they are the most nominated, and {fifth['reach']:.0f}% when chosen for "
    'reach. If one contact is what counts, as for passing on a message, use `recommend(rule="reach")`. If '
    "pupils follow their friends' average, two targets among her friends do more than one, and in "
    "[simulations](../../book/breaks.ipynb#chapter-2-school-classes) the most-nominated gain more. Only a "
    "trial could show that either list changes anyone's behaviour."
)

# %% tags=["remove-cell", "guard"]
assert (reaches.diff(axis=1).iloc[:, 1:] <= 0).all(axis=None)

# %% [markdown]
# ## What we found
#
# - Friends in this school are alike in how much sport they do. What looks like influence in one year
#   of two cannot be told from the gap that opens between boys and girls.
# - The paper's calibration lowers the error in both years, and would have let us go on to optimise.
# - The recommended test does not support the model in either year. The network adds little or nothing
#   to a forecast from a pupil's own answer and sex.
# - That does not show that friends have no influence. One four-point question is a coarse measure, and
#   the intervals hold large effects as well as none.
# - The school gets the most-nominated pupils, and should ask for nominations again each year. A list
#   chosen for reach would touch many more.
