# %% [markdown]
# # Real data: four trials
#
# [Chapter 4](../4_determinants.ipynb) worked on a simulation, where the truth is known and tidy. Here
# are the same calls on real people. Three trials each bring one difficulty: people who leave, schools
# that were randomised whole, and the question of *how* a programme works. Statisticians use them as
# examples, so we can set our answers beside those of their own tools. On a fourth we learn a network.
#
# > **These data are real.** [The data](../../book/data.md) says where each set comes from. None is
# > about exercise, and ours are teaching examples, not reports of the trials.

# %%
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import Markdown
from statsmodels.formula.api import logit, mixedlm, ols

import helpers
from helpers import bayesnet, datasets, figures
from helpers.bayesnet import MeanImputation, MultipleImputation, StructuralEM, evaluate, plots

figures.use_theme()

# %% [markdown]
# ## People who leave: an antidepressant trial
#
# Patients got a drug or a placebo, and their depression was scored at baseline and at four visits. A
# lower score is better. The drug arm is a masked mix of several, so this is no finding about any drug.

# %%
patients = datasets.load_antidepressant()
visits = bayesnet.tiers_from_waves(patients)
bayesnet.baseline_table(patients, visits, "arm")

# %%
bayesnet.followed_up(patients, visits, "arm")

# %% [markdown]
# A quarter are gone by week 6, but each of them left some scores behind. `treatment_effect` uses those.
# It needs the model only for its tiers, so we need not fit a network first.

# %%
plan = StructuralEM(visits, roots=["arm"])
question = (plan, patients, "arm", "depression_week_6")
default = bayesnet.treatment_effect(*question)
helpers.report(default)

# %% [markdown]
# The last line says that the arms differed enough to get a model each. The usual analysis, the mixed
# model for repeated measures, gives them one between them: that is `by_arm=False`. We ask for it too,
# and for the sterner assumption of [jump to reference](../../book/glossary.md#jump-to-reference), that a
# patient who leaves loses the drug's effect. The references are from the R packages mmrm and rbmi
# ([Wolbers et al. 2022](../../book/references.md#wolbers-2022)).

# %%
ours = {
    "Completers only": bayesnet.treatment_effect(plan, patients.dropna(), *question[2:]),
    "Everyone, by default": default,
    "Everyone, mixed model": bayesnet.treatment_effect(*question, by_arm=False),
    "Jump to reference": bayesnet.treatment_effect(
        *question, by_arm=False, leavers="like reference"
    ),
}
references = {"Everyone, mixed model": (-2.802, 1.114), "Jump to reference": (-2.126, 0.858)}


def beside(results, references):
    table = pd.concat(results).droplevel(1)[["estimate", "lower", "upper", "standard_error"]]
    theirs = pd.DataFrame(references, index=["reference", "its standard error"]).T
    return table.join(theirs)


compared = beside(ours, references)
compared.map("{:.3f}".format).replace("nan", "–")

# %% tags=["remove-cell", "guard"]
known = compared.dropna()
assert (known["estimate"] - known["reference"]).abs().max() < 0.001
assert (known["standard_error"] / known["its standard error"] - 1).abs().max() < 0.01
assert (compared["upper"] < 0).all() and "of its own" in helpers.report(default)[-1]

# %% [markdown]
# The estimates agree with their references to three decimals, and the standard errors to within 1%.
# Every interval lies below zero, and here the completers happen to give the same answer. But jump
# to reference is only one guess about those who left. The
# [tipping point](../../book/glossary.md#tipping-point) turns the question round: how much worse than
# filled in must the drug arm's leavers have been, for the finding to go?

# %% mystnb={"image": {"alt": "The drug's effect rises towards zero as the missing scores in its arm are shifted up. The top of the 95% band reaches zero at a shift of a little over two points."}}
tipping = bayesnet.tipping_point(*question)
ax = plots.tipping_curve(tipping)
ax.set(
    title="The finding goes if the leavers were a few points worse",
    xlabel="Points added to each missing score in the drug arm",
    ylabel="Effect in points, with 95% interval",
)
plt.show()

# %% tags=["remove-input"]
Markdown(f"""
It takes {tipping.shift["drug"]:.1f} points, where the scores at week 6 have a standard deviation of
{patients["depression_week_6"].std():.1f}. That is not far-fetched for people who left a trial, and a
report should say so.
""")

# %% [markdown]
# ### Any other analysis
#
# Suppose that you want the odds of *remission*, a score of 7 or less. For that, use
# [multiple imputation](../../book/glossary.md#multiple-imputation): draw some filled tables, analyse
# each, and let `pool` combine the answers by [Rubin's rules](../../book/glossary.md#rubins-rules). First
# we check it on the question whose answer we have.

# %%
tables = plan.fit(patients).impute(patients, n_draws=100)
terms = "I(1 * (arm == 'drug')) + depression_week_0"
points = bayesnet.pool(tables, lambda table: ols(f"depression_week_6 ~ {terms}", table).fit())
odds = bayesnet.pool(
    tables, lambda table: logit(f"I(1 * (depression_week_6 <= 7)) ~ {terms}", table).fit(disp=0)
)
pooled = pd.DataFrame({"points": points.iloc[1], "log odds of remission": odds.iloc[1]}).T
pooled[["estimate", "lower", "upper", "standard_error", "from_gaps"]].round(2)

# %% tags=["remove-cell", "guard"]
assert abs(points["estimate"].iloc[1] - default["estimate"].item()) < 0.15
assert odds["lower"].iloc[1] < 0 < odds["estimate"].iloc[1]

# %% [markdown]
# The draws keep the effect in points. Remission leans the same way, but its interval holds zero: a yes
# or no says less than a score. `from_gaps` is the share of the variance that the gaps cause.
#
# ## Whole schools: smoking prevention
#
# In the Television, School and Family project ([Flay et al. 1988](../../book/references.md#flay-1988)),
# 28 schools were given a curriculum or not. The outcome is what their 1,600 pupils then knew about
# tobacco and health, in four grades. See what happens if we forget the schools.

# %%
pupils = datasets.load_tvsfp()
plan = StructuralEM([["curriculum", "knowledge_pre"], ["knowledge_post"]])
try:
    bayesnet.treatment_effect(plan, pupils, "curriculum", "knowledge_post")
except helpers.InputError as refusal:
    print(refusal)

# %% [markdown]
# Pupils of one school share teachers and a neighbourhood, so they are a
# [cluster](../../book/glossary.md#cluster-randomised-trial), and the lottery was drawn 28 times. We
# compare the right analysis with one that never saw the column of schools. The reference is
# statsmodels' mixed model, which gives each school a level of its own.

# %%
names = ("curriculum", "knowledge_post")
ours = {
    "Schools hidden": bayesnet.treatment_effect(plan, pupils.drop(columns="school"), *names),
    "By school": bayesnet.treatment_effect(plan, pupils, *names, cluster="school"),
}
mixed = mixedlm("knowledge_post ~ curriculum + knowledge_pre", pupils, groups="school").fit()
compared = beside(ours, {"By school": (mixed.params["curriculum"], mixed.bse["curriculum"])})
compared.map("{:.3f}".format).replace("nan", "–")

# %% tags=["remove-input"]
hidden, right = compared["standard_error"]
Markdown(f"""
The estimate is the same, but the honest standard error is {right / hidden:.1f} times as large: these
1,600 pupils are worth about {round(1600 * (hidden / right) ** 2, -2):.0f} independent ones. This effect
is large enough to survive. A smaller one could have been a false finding.
""")

# %% [markdown]
# ## Through what? A workshop for job seekers
#
# JOBS II ([Vinokur and Schul 1997](../../book/references.md#vinokur-1997)) offered a workshop to people
# who had lost their job. Did it ease depression by making them more confident in their search?
# [Mediation](../../book/glossary.md#mediation) splits the effect in two. The reference is the same path
# model in the R package lavaan.

# %%
seekers = datasets.load_jobs()
plan = StructuralEM(bayesnet.tiers_from_waves(seekers))
paths = bayesnet.mediation(plan, seekers, "arm", "depression_T2", through=["confidence_T1"])
paths = paths.loc["workshop", ["estimate", "lower", "upper", "standard_error"]]
paths.assign(reference=[-0.046, -0.035, -0.011]).round(3)

# %% tags=["remove-cell", "guard"]
assert list(paths["estimate"].round(3)) == [-0.046, -0.035, -0.011] and (paths["upper"] > 0).all()
assert round(paths.loc["indirect", "standard_error"], 3) == 0.009

# %% [markdown]
# The estimates match, and so does lavaan's standard error of 0.009 for the indirect effect. It is
# tempting to say that a quarter of the effect runs through confidence. But all three intervals hold
# zero, so these data show neither that the workshop worked nor how. Even a clear indirect effect would
# rest on more than the lottery, since nobody was randomised to be confident.
#
# ## A network: the HELP trial
#
# The HELP trial ([Samet et al. 2003](../../book/references.md#samet-2003)) recruited adults in a
# detoxification unit who had no family doctor. By lot, they got either usual care or a clinic visit
# meant to link them to primary care. They were interviewed at baseline and then every six months for
# two years. That link was the trial's own main outcome, which we do not analyse.
#
# Besides arm, age and sex there are seven scores at each wave: physical and mental health, symptoms
# of depression, support from friends and from family, and risky behaviour with drugs and in sex. A
# higher score means more of the thing named. The table counts the gaps by month.

# %%
survey = datasets.load_help_trial()
tiers = bayesnet.tiers_from_waves(survey)
bayesnet.missing_table(survey, tiers).astype("string").fillna("–")

# %% mystnb={"image": {"alt": "A grid of people by variables. Baseline is nearly complete. Each later wave is about half dark, in blocks that show people missing one visit and returning for another."}}
ax = plots.missing_cells(survey, tiers)
ax.set(title="People miss a visit and come back", xlabel="Variables, by month")
plt.show()

# %% tags=["remove-input"]
came = pd.concat([survey[tier].notna().any(axis=1) for tier in tiers], axis=1)
returned = (came & ~came.cummin(axis=1)).any(axis=1)
Markdown(f"""
{survey.isna().mean().mean():.0%} of the cells are missing, and only {len(survey.dropna())} of the
{len(survey)} rows are complete. This is not the staircase of the simulation: {returned.sum()} people
missed a visit and came to a later one. EM uses the visits on both sides of such a gap.
""")

# %% [markdown]
# ### Which treatment of gaps predicts best?
#
# There is no true graph to compare with, but we can still ask which network best predicts the answers
# of [held-out](../../book/glossary.md#held-out-data) people. Nothing that we measured can change the
# arm or a person's age, so both are [roots](../../book/glossary.md#root). Sex is text, which makes it
# one too.

# %%
rules = {"tiers": tiers, "roots": ["arm", "age"], "random_state": 0}
models = {
    "No arcs": StructuralEM(**rules, max_parents=0),
    "Mean imputation": MeanImputation(**rules),
    "Hard EM": StructuralEM.as_published(**rules),
    "Trees, m = 10": MultipleImputation(**rules),
    "Recommended": StructuralEM(**rules),
}
folds = evaluate.cross_validate(models, survey, random_state=0)
comparison = evaluate.compare_folds(folds, against="Recommended")
comparison.drop(columns="p_value").round(2)

# %% mystnb={"image": {"alt": "Held-out log-likelihood in ten folds. The recommended method leads, the trees follow, then mean imputation, and hard EM is little better than a network with no arcs."}}
colours = [
    figures.BASELINE,
    figures.BASELINE,
    figures.PUBLISHED,
    figures.ACCENT,
    figures.RECOMMENDED,
]
ax = plots.fold_scores(folds, colours=dict(zip(models, colours, strict=True)))
ax.set_title("On real gaps, hard EM does worse than mean imputation")
ax.set_xlabel("Held-out log-likelihood per person, less that of a network with no arcs")
plt.show()

# %% tags=["remove-input"]
behind = -comparison["difference"]
Markdown(f"""
The recommended method beats mean imputation by {behind["Mean imputation"]:.1f} a person and hard EM by
{behind["Hard EM"]:.1f}, and beats both in every fold. With about half of each later wave guessed, hard EM
thinks people far more predictable than they are, and new people surprise it. The trees, which also
keep their doubt, are {behind["Trees, m = 10"]:.1f} behind.
""")

# %% tags=["remove-cell", "guard"]
assert behind["Hard EM"] > behind["Mean imputation"] > behind["Trees, m = 10"] > 0
assert not comparison.loc[["Hard EM", "Mean imputation"], "ahead"].any()

# %% [markdown]
# ### The network

# %%
model = models["Recommended"].fit(survey)
helpers.report(model)

# %% [markdown]
# With so few people, some of those arcs are there by chance. We keep the ones that most of 200
# [bootstrap](../../book/glossary.md#bootstrap) networks have too, and put the paper's method beside
# ours.

# %%
strengths = bayesnet.bootstrap_arcs(model, survey, n_resamples=200)
stable = bayesnet.stable_network(model, strengths)
hard = models["Hard EM"].fit(survey)

graphs = {
    "hard EM": hard.graph_,
    "recommended": model.graph_,
    "averaged": bayesnet.averaged_network(strengths, like=model.graph_),
    "stable": stable,
}
pd.DataFrame({name: bayesnet.network_statistics(g) for name, g in graphs.items()}).round(1)

# %% mystnb={"image": {"alt": "The stable network over five waves. Most arcs run along the rows, from a score to its own later values. Within each wave a thick negative arc joins mental health and depression. No arc leaves the arm."}}
ax = plots.network(stable, tiers)
ax.set(title="Each score mostly follows its own past, and no arc leaves the arm", xlabel="Month")
plt.show()

# %% tags=["remove-input"]
arcs = pd.DataFrame(list(stable.edges), columns=["source", "target"])
concept = arcs.map(lambda name: name.rstrip("0123456789"))
wave = arcs.map(lambda name: stable.nodes[name]["tier"])
own_past, lag = concept["source"] == concept["target"], wave["target"] - wave["source"]
Markdown(f"""
Of the {len(arcs)} stable arcs, {own_past.sum()} join a score to its own later value, and
{(own_past & (lag > 1)).sum()} of those skip a wave. That is the mark of a lasting trait measured with
noise: two earlier readings say more about it than one. Another {(lag == 0).sum()} arcs lie within a
wave. The kind that might suggest a mechanism, from one concept to a different one later on, accounts
for only {(~own_past & (lag > 0)).sum()}.
""")

# %% tags=["remove-cell", "guard"]
assert stable.out_degree["arm"] == 0

# %% [markdown]
# The thickest arcs join mental health and depression at the same visit. Does one drive the other? Look
# at the `direction` column, the share of bootstrap networks that agree with the arrow.

# %%
pairs = [{f"mental_health_{month}", f"depression_{month}"} for month in (0, 6, 12, 18, 24)]
mood = strengths[[{arc.source, arc.target} in pairs for arc in strengths.itertuples()]]
mood.round(2).reset_index(drop=True)

# %% tags=["remove-cell", "guard"]
assert (mood["strength"] == 1).all() and mood["direction"].max() > 0.9
assert mood.loc[mood["source"].str.endswith("_0"), "direction"].item() < 0.65

# %% [markdown]
# The link is in every network, but its arrow tells no one story: nearly unanimous at some waves, it is
# a toss-up at baseline. The plain reading is that the two questionnaires measure much the same thing. A
# network cannot tell you that; knowing the questionnaires can.
#
# ### Did the clinic change these scores?
#
# No stable arc leaves the arm, but a missing arc is no evidence of no effect. The randomised
# comparison says how large an effect could be hiding. To put seven scores on one axis, we divide each
# by its standard deviation.

# %% mystnb={"image": {"alt": "Estimated effects of the clinic on seven scores at six months, in standard deviations. Every 95% interval includes zero and reaches about a quarter of a standard deviation either way."}}
standard = survey.assign(**(survey[tiers[1]] / survey[tiers[1]].std()))
effects = {name: bayesnet.treatment_effect(model, standard, "arm", name) for name in tiers[1]}
ax = plots.effect_intervals(effects)
ax.set(
    title="No clear effect on any score at six months",
    xlabel="Standard deviations, with 95% intervals",
)
plt.show()

# %% tags=["remove-input"]
table = pd.concat(effects)
Markdown(f"""
Every interval includes zero, and none reaches beyond
{table[["lower", "upper"]].abs().max().max():.2f} standard deviations. So a large effect on these scores
is unlikely, and a small one cannot be ruled out. Only {came.iloc[:, 1].sum()} people were seen at six
months.
""")

# %% tags=["remove-cell", "guard"]
assert ((table["lower"] < 0) & (table["upper"] > 0)).all()

# %% [markdown]
# ## What to take from this
#
# - On three real trials the estimates are those of the field's own tools. What decides a finding is the
#   design: who left, and what was randomised.
# - The simulation's lesson holds on real gaps, and more strongly: treating guesses as data predicts
#   worse than filling in the mean.
# - A few hundred people show which scores persist and which go together. They show little about what
#   leads to what.
# - All of it assumes that visits were [missed at random](../../book/glossary.md#missing-at-random).
#   Someone who has relapsed may well be harder to find *because* of it, and no method here can see that.
