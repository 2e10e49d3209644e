# %% [markdown]
# # 2. Whom to target in a school class
#
# You run a programme that gets children moving, and you can afford a place for one pupil in five.
# Children copy their classmates, so the right few might carry a whole class along. Whom do you
# invite: the heaviest, the least well-off, or the most popular?
#
# A trial of every answer would take years.
# [Araújo et al. 2018](../book/references.md#araujo-2018) tried them in a computer instead, with an
# [agent-based model](../book/glossary.md#agent-based-model) of 451 Dutch pupils. In this chapter,
# which takes about 90 minutes, you will learn to
#
# - turn a class survey into a weighted network;
# - work one day of the model by hand;
# - fit the model and compare ways of choosing pupils, as the paper does;
# - tell a model that fits from one that only seems to, and influence from likeness;
# - give a school a list of names, and say how far to trust it.
#
# > **The data in this chapter are simulated.** The paper's data are private, so we built a study
# > with its class sizes and network densities, in which we know the truth. The
# > [companion](real_data/2_interventions.ipynb) uses real pupils, and the
# > [template](your_data/2_interventions.ipynb) takes your own files.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Markdown

import helpers
from helpers import cascades, datasets, diffusion, figures
from helpers.diffusion import plots, synthetic
from helpers.exercises import check

figures.use_theme()

# %% [markdown]
# ## The data
#
# ### From the survey to a table of pupils
#
# The schools send three files: a survey, the days on which pupils wore a step counter, and
# their answers to questions about each other. The survey has a row per pupil.

# %%
folder = datasets.example_path("2_interventions")
survey = diffusion.read_pupils(folder / "survey.csv")
survey.head(3)

# %% [markdown]
# The last four columns are the [Family Affluence Scale](../book/glossary.md#family-affluence-scale)
# (FAS), which runs from 0 to 12 once each question has equal weight. The model wants an
# [environment score](../book/glossary.md#environment-score) $e$ between 0 and 2, where **low is
# good**: below 1 a child's surroundings help her to be active, and above 1 they hold her back. The
# paper prints no formula from one to the other, so we use $e = \max(2 - \text{FAS}/6,\ 0.1)$.
#
# A pupil's *activity* is her mean daily steps over three weeks between February and June. A fourth week, a year after
# the first, is the *follow-up*.

# %%
steps = cascades.read_steps(folder / "steps.csv")
baseline = diffusion.activity_from_steps(steps, synthetic.BASELINE_WAVES)
followup = diffusion.activity_from_steps(steps, [synthetic.FOLLOWUP_WAVE])

survey["activity"] = survey["pupil"].map(baseline)
survey["environment"] = diffusion.environment_from_affluence(survey)

# %% [markdown]
# A network with many pupils missing is misleading, because the one who matters may be among them.
# Like the paper, we keep a class only if more than 80% of it took part.

# %%
pupils = diffusion.filter_classes(survey, participation=0.8)
followup = followup[pupils["pupil"]]
helpers.report(pupils)

# %% [markdown]
# The programme will take 10, 15 or 20% of each class. Here is the paper's **Table 3**, the number
# of places per class, beside ours. Rounding the class size times the share gives every cell.

# %% tags=["output_scroll"]
published = datasets.load_published("2_table3").astype({"group": str}).set_index("group")
places = pd.DataFrame({f"{f:.0%}": diffusion.count_targets(pupils, f) for f in (0.1, 0.15, 0.2)})
table3 = pd.crosstab(pupils["group"], pupils["sex"]).loc[places.index].join(places)
pd.concat({"simulated": table3, "published": published.drop(columns="pupils")}, axis=1)

# %% tags=["remove-cell", "guard"]
assert places.equals(published[places.columns])

# %% [markdown]
# ### From nominations to a network
#
# Each pupil answered twelve questions such as "who are your friends?" and "whom do you ask for
# advice?" by naming classmates. Each name given is a [nomination](../book/glossary.md#nomination).

# %%
nominations = diffusion.read_nominations(folder / "nominations.csv")
nominations.head(3)

# %% [markdown]
# If pupil $i$ names $j$, we take it that $j$ influences $i$. The arc from $j$ to $i$ has a weight
# $w_{ji}$: the share of the questions on which $i$ named $j$. The paper builds three networks, from
# the friendship question alone, from six general questions, and from all twelve.

# %%
networks = {
    name: diffusion.build_network(nominations, pupils, questions)
    for name, questions in synthetic.QUESTIONS.items()
}
network = networks["all"]
helpers.report(network)

# %% [markdown]
# The nominations left out belong to the classes that we dropped. **Table 1** gives each network's
# [density](../book/glossary.md#density), the share of possible arcs that exist. We built the study
# to these figures, so the agreement checks our code and is not a finding.


# %% tags=["output_scroll"]
def beside(ours, table):
    """Our table by class, next to the paper's."""
    theirs = datasets.load_published(table).astype({"group": str}).set_index("group")
    return pd.concat({"simulated": ours[theirs.columns].round(2), "published": theirs}, axis=1)


densities = diffusion.class_densities(networks)
beside(densities, "2_table1")

# %% [markdown]
# **Table 2** gives the [Hamming distance](../book/glossary.md#hamming-distance) between each two
# networks, the share of possible arcs on which they disagree.

# %% tags=["output_scroll"]
distances = diffusion.hamming_distances(networks)
beside(distances, "2_table2")

# %% tags=["remove-input"]
Markdown(
    f"These classes are tightly knit. On average a pupil calls {densities['friendship'].mean():.0%} "
    f"of her classmates friends, and names {densities['all'].mean():.0%} of them on some question. "
    f"The last six questions add only {distances['general vs all'].mean():.0%} of the possible arcs."
)

# %% [markdown]
# ## The idea, by hand
#
# Take a class of five, A to E, and two questions. Activity $x$ is on the paper's scale, on which
# the mean is 1.53. Each row of `w` shows whom that pupil names: 1 for both questions, 0.5 for one.

# %%
names = list("ABCDE")
x = np.array([1.10, 1.30, 1.55, 1.70, 2.00])  # activity
e = np.array([0.5, 1.5, 1.0, 0.5, 1.5])  # environment: low is good
w = np.array(
    [
        [0.0, 1.0, 0.5, 0.0, 0.0],  # A names B and C
        [0.5, 0.0, 1.0, 0.0, 0.0],  # B names A and C
        [0.0, 0.0, 0.0, 0.0, 0.0],  # C names nobody
        [0.0, 0.0, 1.0, 0.0, 0.0],  # D names C
        [0.0, 0.0, 0.5, 1.0, 0.0],  # E names C and D
    ]
)

# %% [markdown]
# A day has three steps. **First, friends pull.** The pull on pupil $i$ is how far the classmates
# she names are above her, on average:
#
# $$\text{pull}_i = \frac{\sum_j w_{ji}\,(x_j - x_i)}{\sum_j w_{ji}}$$

# %%
gaps = x[None, :] - x[:, None]  # row i, column j: how far j is above i
total = w.sum(axis=1)
pull = (w * gaps).sum(axis=1) / np.where(total > 0, total, 1)  # no names, no pull
pull.round(3)

# %% [markdown]
# **Second, the environment tilts the pull.** A good one strengthens an upward pull and weakens a
# downward one. A bad one does the opposite.
#
# $$\text{felt}_i = \begin{cases} \text{pull}_i \,/\, e_i & \text{if the pull is upward} \\ \text{pull}_i \times e_i & \text{if it is downward} \end{cases}$$

# %%
felt = np.where(pull >= 0, pull / e, pull * e)
felt.round(3)

# %% [markdown]
# **Third, a strong enough pull moves her one small step.** If its size reaches the
# [threshold](../book/glossary.md#threshold) $T$, her activity is multiplied by $1 + I$ or by
# $1 - I$, where $I$ is the *rate*. Otherwise she stays as she is. We use the paper's values.

# %%
threshold, rate = 0.0942, 0.0055
direction = np.sign(felt) * (np.abs(felt) >= threshold)
tomorrow = x * (1 + rate * direction)
pd.DataFrame({"today": x, "e": e, "pull": pull, "felt": felt, "tomorrow": tomorrow}, names).round(3)

# %% [markdown]
# A rises and E falls. C names nobody, so she never changes. B and D show what the environment does.
# Both pulls are above the threshold in size, yet B's poor environment keeps her from rising, and
# D's good one keeps her from falling. **Remember D**: she explains the chapter's main surprise.
#
# That is the whole model. You will find the three steps in `helpers/diffusion/simulation/step.py`, as
# `one_day`, `felt_pull` and `next_activity`. `helpers` repeats the day 364 times, and its first day is ours.

# %%
five = pd.DataFrame({"pupil": names, "group": "toy", "activity": x, "environment": e})
answers = pd.DataFrame(
    [(names[i], names[j], q) for (i, j) in np.argwhere(w) for q in range(int(2 * w[i, j]))],
    columns=["pupil", "nominee", "question"],
)
model = diffusion.DiffusionModel(threshold=0.0942, rate=0.0055, days=364)
year = model.simulate(diffusion.build_network(answers, five), five)
assert np.allclose(year.loc[1], tomorrow)
year.loc[[0, 1, 30, 364]].round(3)

# %% [markdown]
# Everyone moves until the pull she feels drops below the threshold, and then the class freezes.
#
# The programme enters in the simplest way: each [target](../book/glossary.md#target) starts the
# year 17% more active. Move the slider to watch that head start spread through one of our classes.
# Lines are nominations, larger pupils are named more, and the targets are ringed.

# %%
targets = diffusion.select_targets(model, network, pupils, "greedy", fraction=0.2)
extra = model.simulate(network, pupils, targets) - model.simulate(network, pupils)
in_class = pupils.loc[pupils["group"] == "2", "pupil"]


def draw(day, ax):
    gain = extra.loc[day, in_class]
    plots.class_network(
        network, "2", gain, targets, label="Extra steps a day", limits=(0, 2000), ax=ax
    )
    ax.set_title(f"Day {day}: the class is {gain.mean():,.0f} steps a day better off per pupil")


days = [0, 10, 20, 30, 45, 60, 90, 120, 180, 364]
figures.slider(
    draw,
    days,
    label="Day",
    alt="A class network in which extra steps spread from four ringed pupils to their classmates",
)

# %% [markdown]
# ## The paper's analysis
#
# ### Fitting the threshold and the rate
#
# To [calibrate](../book/glossary.md#calibration) the model, we start it from the baseline, run it
# for a year with no programme, and compare each pupil's result with her follow-up. The best $T$
# and $I$ give the smallest sum of squared errors. The paper searches in two stages, for each network.

# %%
fits = {
    name: diffusion.calibrate_as_published(each, pupils, followup)
    for name, each in networks.items()
}

# %% [markdown]
# The first stage is a grid in steps of 0.05: the paper's **Figure 1**.

# %% mystnb={"image": {"alt": "Heat map of the error over threshold and rate. It is lowest at small rates; at large rates and small thresholds the model explodes."}}
ax = plots.error_grid(fits["general"])
ax.set_title("Only small rates fit, and many large ones explode")
plt.show()

# %% tags=["remove-input"]
Markdown(
    f"In {fits['general'].grid['explodes'].sum()} of the 400 cells a day's step is so large that "
    "friends keep overtaking each other, until activity explodes or collapses. The second "
    "stage, [simulated annealing](../book/glossary.md#simulated-annealing), is a random walk that "
    "takes every step that lowers the error, and at first some that raise it. This is **Figure 2**."
)

# %% mystnb={"image": {"alt": "Scatter plot of the thresholds and rates that annealing tried, coloured by error, with a star on the best."}}
ax = plots.annealing_path(fits["general"])
ax.set_title("Annealing settles in a broad, shallow basin")
plt.show()

# %% [markdown]
# **Table 4** holds the best values. We simulated the follow-up on the network of all questions,
# with the paper's values for it, and then added measurement error of 10% of the mean. So the first
# published row is also our truth. The other two come from the real pupils, and need not match ours.

# %%
ours = pd.DataFrame({name: fit.model.get_params() for name, fit in fits.items()}).T
published = datasets.load_published("2_table4").set_index("network")
pd.concat({"published": published, "simulated": ours[["threshold", "rate"]].round(4)}, axis=1)

# %% [markdown]
# ### Forty-five scenarios
#
# The paper compares five ways to choose the targets in each class.
#
# | Strategy | Chooses | The paper's name |
# |---|---|---|
# | `bmi` | the highest body mass index | High risk |
# | `vulnerable` | the worst environment, that is the highest $e$ | Vulnerability |
# | `random` | by lot, averaged over 100 draws | Random |
# | `degree` | the most arcs, in and out ([degree](../book/glossary.md#degree)) | Centrality |
# | `greedy` | whoever adds most to final activity, then the next, and so on ([greedy search](../book/glossary.md#greedy-search)) | Optimized |
#
# Five strategies, three shares of the class and three networks make 45 scenarios: **Figure 3**.
# To compare with the paper we put steps on its scale.

# %%
strategies = ["bmi", "vulnerable", "random", "degree", "greedy"]
scaled = pupils.assign(activity=1.53 * pupils["activity"] / pupils["activity"].mean())
traces = {
    name: diffusion.trace_strategies(fits[name].model, networks[name], scaled, strategies)
    for name in ["all", "general", "friendship"]
}

# %% tags=["hide-input"] mystnb={"image": {"alt": "Nine panels of mean activity over a year, for three networks and three shares of the class. The greedy strategy ends highest in each and the vulnerable strategy lowest of the five."}}
figure, panels = plt.subplots(3, 3, figsize=(7.5, 7), sharex=True, sharey=True)
for row, fraction in zip(panels, [0.1, 0.15, 0.2], strict=True):
    for ax, (name, trace) in zip(row, traces.items(), strict=True):
        plots.daily_means(trace, fraction, ax=ax).get_legend().remove()
        ax.set(title=f"{name}, {fraction:.0%}", ylabel="Activity (paper's scale)")
        ax.label_outer()
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=6)
figure.suptitle("Greedy search ends highest in all nine settings")
plt.show()

# %% [markdown]
# Activity rises even with no programme. Most of these pupils have a good environment, so upward
# pulls count for more than downward ones. What matters is the *gain*: the distance above the dotted
# line. Here it is on the last day of all 45 scenarios.

# %%
last_day = pd.concat(traces, names=["network"]).query("day == 364").reset_index("network")
ends = last_day.pivot(index=["network", "fraction"], columns="strategy", values="gain")
ends[strategies].round(3)

# %% tags=["remove-cell", "guard"]
assert (ends.idxmax(axis=1) == "greedy").all()

# %% [markdown]
# **Table 5** takes the network of all questions with 20% targeted, and gives the gain on the first
# day and on the last. A positive difference means that the classes amplified the programme.

# %%
gains = diffusion.compare_strategies(fits["all"].model, network, scaled, strategies)
gains["difference"] = gains["gain_end"] - gains["gain_start"]
gains = gains.set_index(["strategy", "fraction"])[["gain_start", "gain_end", "difference"]]

table5 = datasets.load_published("2_table5").set_index("strategy")
pd.concat({"simulated": gains.xs(0.2, level="fraction"), "published": table5}, axis=1).round(3)

# %% [markdown]
# **Table 6** does the same for each share. Its last column is the change in that difference from
# one share to the next, in per cent, which swings wildly wherever the difference is near zero.

# %%
change = 100 * gains.groupby("strategy")["difference"].pct_change().fillna(0)
table6 = datasets.load_published("2_table6").set_index(["strategy", "fraction"])
both = {"simulated": gains.assign(change_percent=change.round()), "published": table6}
short = {"gain_start": "start", "gain_end": "end", "difference": "diff.", "change_percent": "%"}
pd.concat(both, axis=1).rename(columns=short).round(4)

# %% [markdown]
# Much agrees. A lottery gains about the same in both studies, central pupils beat it, and greedy
# search beats them, although by more in our study than in the paper's. Our BMI is unrelated to everything else, so that row is one more lottery draw.
#
# One row does not agree at all. In the paper, targeting the vulnerable is nearly the best strategy.
# Here it is the worst.

# %% [markdown]
# ## Does it hold up?
#
# To find out, we need more studies whose truth we know.


# %%
def simulated(seed, **settings):
    """A new simulated study and its network."""
    study = synthetic.make_study(random_state=seed, **settings)
    return study, diffusion.build_network(study.nominations, study.pupils)


# %% [markdown]
# ### The vulnerable row
#
# In the paper's Table 5, targeting the `vulnerable`, those with the worst environment, is nearly the
# best strategy. In our study it loses to a lottery. Is that a fluke? We simulate ten more, and add the
# opposite strategy, `favourable`, which chooses the pupils with the *best* environment.

# %%
rivals, results = ["vulnerable", "random", "favourable"], []
for seed in range(10):
    study, its_network = simulated(seed)
    found = diffusion.compare_strategies(model, its_network, study.true_pupils, rivals, [0.2])
    scale = 1.53 / study.true_pupils["activity"].mean()
    results.append(found.set_index("strategy")["gain_end"] * scale)
results = pd.DataFrame(results)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Gains of the vulnerable, random and favourable strategies in ten simulated studies. The published gain for vulnerable pupils lies far above the simulated ones, near the favourable strategy."}}
ax = figures.axes(figsize=(7.5, 3))
for row, name in enumerate(rivals):
    ax.scatter(results[name], row + np.linspace(-0.15, 0.15, 10), color=plots.COLOURS[name])
printed = datasets.load_published("2_table5").set_index("strategy").loc[rivals[:2], "gain_end"]
ax.scatter(printed, [0, 1], 90, figures.TRUTH, marker="x", label="Published")
ax.set_yticks(range(3), rivals)
ax.set(xlabel="Gain on day 364 (paper's scale); a dot is a simulated study", ylim=(-0.5, 2.5))
ax.set_title("Under the printed equations, targeting the vulnerable loses to a lottery")
ax.legend(loc="lower right", frameon=True)
plt.show()

# %% tags=["remove-input"]
means = results.mean()
Markdown(
    f"The vulnerable strategy loses to the lottery in "
    f"{(results['vulnerable'] < results['random']).sum()} of 10 studies, with a mean gain of "
    f"{means['vulnerable']:.3f} against {means['random']:.3f}. Its published gain, "
    f"{printed['vulnerable']:.3f}, is nearer to that of the opposite choice, {means['favourable']:.3f}."
)

# %% [markdown]
# Pupil D shows why. A target starts above her friends, so they pull her down. In a good environment
# she hardly feels it: she keeps her lead, and goes on pulling the others up. In a bad environment
# she feels it all the more, and slides back before anyone has followed.
#
# We have neither the paper's data nor its code, and our formula for $e$ is our own, so we cannot say
# why the published row differs. Nor is this advice to spend on the well-off. It follows from the
# second equation, which is an assumption. It does mean that we should always ask **who gains**.

# %%
who = diffusion.compare_strategies(model, network, pupils, rivals, [0.2]).set_index("strategy")
who[["gain_end", "gain_best_environment", "gain_worst_environment"]].round().astype(int)

# %% tags=["remove-input"]
gap = who["gain_best_environment"] - who["gain_worst_environment"]
Markdown(
    "These are steps a day, for everyone and for the thirds with the best and the worst environment. "
    f"Targeting the vulnerable narrows the gap between those thirds by {-gap['vulnerable']:.0f} steps. "
    f"The opposite choice widens it by {gap['favourable']:.0f}, although in this model even the worst-off "
    "third gains more from it. Which matters more is a question of values, and no simulation settles it."
)

# %% tags=["remove-cell", "guard"]
assert gap["vulnerable"] < 0 < gap["favourable"]
assert who["gain_worst_environment"].idxmax() == "favourable"

# %% [markdown]
# ### A good fit with no influence at all
#
# Everything so far assumes that the model is true. Does a successful calibration show that it is?
# We test that on a [null](../book/glossary.md#null): a study in which nobody influences anybody, and
# nobody's true activity changes. Only the step counts are noisy, by 20% of the mean.

# %%
null, null_network = simulated(1, influence=False, noise=0.2)
null_fit = diffusion.calibrate_as_published(null_network, null.pupils, null.followup)
print(f"Error if nobody changes: {null_fit.error_without_change:.1f}")
print(f"Error after calibration: {null_fit.error:.1f}")

# %% tags=["remove-cell", "guard"]
assert null_fit.error < 0.9 * null_fit.error_without_change

# %% [markdown]
# The model improves the forecast, with nothing there to find. The next figure shows how.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Change in measured steps against the distance from the class mean at baseline, in a study with no influence. The points slope downwards."}}
before = null.pupils.set_index("pupil")
distance = before["activity"] - before.groupby("group")["activity"].transform("mean")
change = null.followup - before["activity"]
line, span = np.polyfit(distance, change, 1), np.array([distance.min(), distance.max()])
ax = figures.axes()
ax.scatter(distance, change, 12, figures.BASELINE)
ax.plot(span, [0, 0], color=figures.TRUTH, label="True change")
ax.plot(span, np.polyval(line, span), color=figures.WARNING, label="Trend in the measured change")
ax.set(xlabel="Baseline less the class mean (steps a day)", ylabel="Measured change (steps a day)")
ax.set_title("Noise alone makes pupils seem to move towards their classmates")
ax.legend()
plt.show()

# %% [markdown]
# A pupil with a very high count had, in part, a lucky week, and next time she will be nearer the
# middle. This is [regression to the mean](../book/glossary.md#regression-to-the-mean). The model
# also moves pupils towards the middle, so it takes the credit.
#
# Luck only reshuffles who is high and who is low, and leaves the class as spread out as before.
# Influence of this kind makes classmates *more alike*, so that is worth checking. But it is no proof:
# a class also seems to draw together when the second measurement is more precise. We need a test that
# is about the friendships themselves.

# %% [markdown]
# ## Do friends matter?
#
# ### The usual regression
#
# Take a new study, with 78 classes, in which each pupil names three best friends. Nobody influences
# anybody. But pupils choose friends who are about as active as themselves, which is called
# [homophily](../book/glossary.md#homophily).

# %%
alike = synthetic.make_study(78, influence=False, homophily=0.5, n_friends=3, noise=0.15)
alike_network = diffusion.build_network(alike.nominations, alike.pupils)

# %% [markdown]
# The usual test asks whether a pupil's friends forecast her follow-up, once we know her own baseline:
#
# $$\text{follow-up}_i = a \times \text{baseline}_i + b \times \text{friends' mean baseline}_i$$
#
# We measure each wave from the class mean, in standard deviations, and read off $b$.


# %%
def standardised(activity):
    centred = activity - activity.groupby(alike.pupils["group"].to_numpy()).transform("mean")
    return centred / centred.std()


def friends_slope(earlier, later):
    own, outcome = standardised(earlier), standardised(later)
    friends = alike.nominations["nominee"].map(own).groupby(alike.nominations["pupil"]).mean()
    _, b = np.linalg.lstsq(np.c_[own, friends[own.index]], outcome)[0]
    return b


wave_1, wave_2 = alike.pupils.set_index("pupil")["activity"], alike.followup
print(f"Forward in time: {friends_slope(wave_1, wave_2):.2f}")

# %% [markdown]
# That is a large "peer effect", in a study that has none. A pupil's own count is noisy. Her friends
# resemble her *true* self, so their counts tell us something about her that her own does not.
#
# ### Run time backwards
#
# Now exchange the waves, and ask whether her friends' activity *next* year forecasts her activity *this*
# year. Influence cannot do that, but likeness can.

# %%
print(f"Backward in time: {friends_slope(wave_2, wave_1):.2f}")

# %% [markdown]
# The "effect" is at least as strong backwards. Only what forward has *over* backward can be influence.
#
# One trap remains. Suppose that the first week's step counters were worse than the second's.

# %%
rough = (wave_1 + np.random.default_rng(0).normal(0, 2000, len(wave_1))).clip(lower=0)
print(f"Forward: {friends_slope(rough, wave_2):.2f}. Backward: {friends_slope(wave_2, rough):.2f}.")

# %% tags=["remove-cell", "guard"]
assert friends_slope(wave_2, wave_1) > friends_slope(wave_1, wave_2) > 0.2
assert friends_slope(rough, wave_2) > 1.3 * friends_slope(wave_2, rough)

# %% [markdown]
# Forward wins, still with no influence: the rougher her own count, the more her friends' counts add.
#
# The cure is to exchange the waves *within each nomination*. If Ann names Bea, compare how Ann's
# follow-up goes with Bea's baseline, and how Ann's baseline goes with Bea's follow-up. Each pair holds one
# rough count and one good one, so likeness makes the two equal. Only Ann's following Bea makes the first
# larger. `peer_effect` does that, on ranks, so that no mistyped count can decide. It also compares girls
# with girls and boys with boys: friends are mostly of one sex, so a gap that opened between the sexes would
# pass for influence. The sums are in `slopes`, in `helpers/diffusion/recommended/influence.py`.
# We also give it a study in which the paper's model really runs between three best friends.

# %%
close = synthetic.make_study(78, n_friends=3)
close_network = diffusion.build_network(close.nominations, close.pupils)
rough_pupils = alike.pupils.assign(activity=rough.to_numpy())
effects = {
    "Alike friends": diffusion.peer_effect(alike_network, alike.pupils, wave_2),
    "Alike, rough baseline": diffusion.peer_effect(alike_network, rough_pupils, wave_2),
    "Influence": diffusion.peer_effect(close_network, close.pupils, close.followup),
}
assert np.isclose(
    effects["Alike friends"].loc["forward", "estimate"], friends_slope(wave_1, wave_2), atol=0.03
)
pd.concat(effects).round(2)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Forward, backward and difference, with intervals, in three studies. Forward is above zero in all three; the difference is above zero only in the study with influence."}}
figure, panels = plt.subplots(1, 3, figsize=(7.5, 2.6), sharex=True, sharey=True)
colours = [figures.PUBLISHED, figures.BASELINE, figures.RECOMMENDED]
for ax, (name, effect) in zip(panels, effects.items(), strict=True):
    ax.axvline(0, color=figures.TRUTH, linewidth=1)
    ax.hlines(effect.index, effect["lower"], effect["upper"], colours, linewidth=2.5)
    ax.scatter(effect["estimate"], effect.index, 50, colours, zorder=3)
    ax.set(title=name, ylim=(2.5, -0.5), xticks=[0, 0.5])
panels[1].set_xlabel("Effect of friends (standard deviations), with its 95% interval")
figure.suptitle("The usual regression always finds an effect; the difference does not")
plt.show()

# %% tags=["remove-cell", "guard"]
assert all(effect.loc["forward", "lower"] > 0 for effect in effects.values())
assert [effect.loc["difference", "lower"] > 0 for effect in effects.values()] == [0, 0, 1]

# %% [markdown]
# Now backward keeps up with forward, unless there is influence. We claim influence when the intervals of
# both *forward* and the *difference* lie above zero. What about the chapter's first study, in which we
# know that the model ran?

# %%
Markdown(f"> {helpers.report(diffusion.peer_effect(network, pupils, followup))[0]}")

# %% [markdown]
# The interval is far too wide to say. Where nearly everyone names nearly everyone, a pupil's friends
# *are* her class, and nothing is left to compare. A "no" from this test means "not shown".

# %% [markdown]
# ## The recommended method
#
# ### Test the model before you use it
#
# `calibrate` fits $T$ and $I$, and calls the model supported only if it passes three tests.
#
# 1. **It forecasts.** On [held-out](../book/glossary.md#held-out-data) classes it must beat "no
#    change", and also [shrinkage](../book/glossary.md#shrinkage), which moves each pupil part of
#    the way to her class's mean and needs no network.
# 2. **Classmates converged**, by more than 2.33 standard errors. These two make `beats_baselines`.
# 3. **Pupils follow their friends**, by the test of the last section.

# %%
fit = diffusion.calibrate(network, pupils, followup)
null_test = diffusion.calibrate(null_network, null.pupils, null.followup)
close_fit = diffusion.calibrate(close_network, close.pupils, close.followup, n_rewirings=0)
tests = {"no influence": null_test, "our study": fit, "three best friends": close_fit}
found = ["convergence", "beats_baselines", "supported"]
pd.DataFrame([vars(test) for test in tests.values()], list(tests))[found].round(1)

# %% mystnb={"image": {"alt": "Held-out errors of five forecasts in two studies. With influence the diffusion model has the lowest error; without it, shrinkage to the class mean does."}}
figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3), sharex=True, sharey=True)
plots.forecast_errors(fit, ax=left).set(title="Our study", xlabel="Error (steps a day)")
plots.forecast_errors(null_test, ax=right).set(title="No influence", xlabel="Error (steps a day)")
figure.suptitle("Without influence, simple shrinkage forecasts better than the model")
plt.show()

# %% tags=["remove-cell", "guard"]
assert fit.beats_baselines and not fit.supported and close_fit.supported
assert null_test.errors.idxmin().startswith("shrinkage")

# %% [markdown]
# The last two bars are for comparison, and are no part of the test. In our study, shrinkage with one
# common change for everybody comes close to the true model, and so does the model on networks in which
# pupils name classmates at random. These data cannot say *whose* influence it was.
#
# Nor do two waves pin down the parameters. Each dot below fits about as well as the best pair.

# %% mystnb={"image": {"alt": "Heat map of the error over threshold and rate, with dots on the many pairs that fit as well as the best, and a cross on the true pair among them."}}
ax = plots.plausible_parameters(fit)
ax.scatter(0.0942, 0.0055, 110, figures.TRUTH, marker="X", edgecolors="white", label="Truth")
ax.legend(loc="lower left", frameon=True, framealpha=0.9)
ax.set_title("Two waves leave the rate wide open")
plt.show()

# %% tags=["remove-input"]
low, high = fit.plausible.min(), fit.plausible.max()
Markdown(
    f"The threshold could be anything from {low['threshold']:.2f} to {high['threshold']:.2f}, and "
    f"the rate from {low['rate']:.4f} to {high['rate']:.4f}. Once a class has frozen, a follow-up "
    "cannot tell how fast it got there."
)

# %% [markdown]
# ### Search properly
#
# Greedy search never takes a choice back, and here that can hurt: two targets may lift a shared
# friend over her threshold where neither could alone. The strategy `optimal` tries every possible
# set where a class has few enough. Elsewhere it swaps pupils in and out until no swap helps.
#
# Here are all the strategies under the true model. `nominated` takes the pupils named most often,
# counting every question, and `reach` those who between them are named by most classmates; `betweenness` and `closeness` are two other kinds of
# [centrality](../book/glossary.md#centrality).

# %% tags=["cover"] mystnb={"image": {"alt": "Bar chart of the gain in daily steps after a year for eleven ways of choosing pupils. The searches gain most, well-connected pupils beat a lottery, and the vulnerable strategy gains least."}}
everything = diffusion.compare_strategies(model, network, pupils, fractions=[0.2])
gain = everything.set_index("strategy")["gain_end"]
ax = plots.strategy_gains(everything)
ax.set_title("In the model, the right pupils more than double the gain of a lottery")
plt.show()

# %% tags=["remove-cell", "guard"]
assert gain["optimal"] > 2 * gain["random"]

# %% tags=["remove-input"]
Markdown(
    f"The white dots show the head start on day 0, which differs little. After a year a lottery has gained "
    f"{gain['random']:.0f} steps a day per pupil, the most-nominated pupils {gain['nominated']:.0f}, "
    f"greedy search {gain['greedy']:.0f} and the optimal set {gain['optimal']:.0f}. So the paper's "
    "search was already close to the best."
)

# %% [markdown]
# ### Allow for noise
#
# Those two top bars are too good to be true. The search was scored on the very step counts that it
# had studied, so it could exploit every accident in them. A fair test chooses from the *measured*
# steps and scores on the *true* ones, which only a simulation can do.
#
# Given `noise=`, the optimal search draws many versions of what the true steps might be, and picks
# the set that does best on average.


# %%
def true_gains(noise, seed):
    study, its_network = simulated(seed, n_classes=13, noise=noise)
    truth, found = study.true_pupils, {}
    for name in ["nominated", "greedy", "optimal"]:
        chosen = diffusion.select_targets(model, its_network, study.pupils, name, noise=noise)
        found[name] = diffusion.who_gains(model, its_network, truth, chosen).loc["everyone", "gain"]
    lottery = diffusion.compare_strategies(model, its_network, truth, ["random"], [0.2])
    return {"noise": noise, "random": lottery["gain_end"].item(), **found}


noisy = pd.DataFrame(true_gains(noise, seed) for noise in (0, 0.15, 0.3) for seed in range(3))
noisy = noisy.groupby("noise").mean()

# %% tags=["hide-input"] mystnb={"image": {"alt": "True gain against measurement noise. Greedy search falls fastest, the optimal search that allows for noise stays above it, and the most-nominated and random strategies are flat."}}
ax = figures.axes()
for name in ["optimal", "greedy", "nominated", "random"]:
    ax.plot(100 * noisy.index, noisy[name], "o-", color=plots.COLOURS[name], label=name)
ax.set(xlabel="Measurement noise (% of mean steps)", ylabel="True gain per pupil (steps a day)")
ax.set(ylim=0, xticks=[0, 15, 30])
ax.set_title("Noise eats into the gain of a search; allowing for it saves some")
ax.legend(ncols=4, loc="lower center")
plt.show()

# %% tags=["remove-input"]
lead = noisy.sub(noisy["random"], axis=0)
kept = lead.loc[0.3] / lead.loc[0, "greedy"]
Markdown(
    f"At 30% noise, greedy search keeps {kept['greedy']:.0%} of its lead over the lottery, and the "
    f"search that allows for noise keeps {kept['optimal']:.0%} (means of three studies of 13 classes). "
    f"The most-nominated pupils give {kept['nominated']:.0%} of that lead, without a single step counter."
)

# %% tags=["remove-cell", "guard"]
assert kept["optimal"] > kept["greedy"]

# %% [markdown]
# ### A list for the school
#
# `recommend` puts it all together. If the follow-up supports the model, it searches, averaging over the
# noise and over all the parameters that fit. If not, or if there is no follow-up, it takes the
# most-nominated pupils, and says why. That is what our own study gets.

# %%
helpers.report(diffusion.recommend(network, pupils, followup, fraction=0.2))

# %% [markdown]
# A list's [reach](../book/glossary.md#reach) is the share of pupils who are on it or named someone who
# is. It needs no model, and the [companion](real_data/2_interventions.ipynb) shows how to raise it.
#
# The study of three best friends passed all the tests. With `balance="sex"`, each class's list has girls
# and boys as the class does.

# %%
chosen = diffusion.recommend(close_network, close.pupils, close.followup, 0.2, balance="sex")
helpers.report(chosen)

# %% [markdown]
# Each class gets its targets and two reserves, in case someone declines.
# [Stability](../book/glossary.md#stability) is how often a pupil is chosen when the choice is made
# again on another plausible version of the data. It comes from 20 repeats, with a standard error of
# about 10 points, so read nothing into small differences.

# %% mystnb={"image": {"alt": "Bar chart of the stability of four targets and two reserves in one class."}}
ax = plots.list_stability(chosen, "2")
ax.set_title("In class 2, some targets are clear choices and some are not")
plt.show()

# %% tags=["remove-cell", "guard"]
stability = chosen.query("group == '2' and not reserve")["stability"]
assert stability.max() >= 0.8 and stability.min() <= 0.6

# %% [markdown]
# A target with low stability is one of several who would do about as well, so a teacher who knows the
# children can overrule the list there at little cost. To rule pupils out beforehand, for lack of
# consent, say, pass the others as `eligible=`.
#
# Before the list goes to the school, see whom it serves. With `noise=`, the gains in steps a day are
# judged on fresh versions of the data. They are forecasts, and hold only if the model does.

# %%
served = diffusion.who_gains(
    close_fit.model, close_network, close.pupils, chosen, noise=close_fit.noise
)
served.round({"targeted": 2, "gain": 0})

# %% tags=["remove-input"]
share, steps_gained = served["targeted"], served["gain"]
Markdown(
    f"The list leans to pupils who are already active and well-off: it invites "
    f"{share['most active']:.0%} of the most active third and {share['least active']:.0%} of the least "
    f"active. The model expects the benefit to spread far more evenly, with {steps_gained['most active']:.0f} "
    f"and {steps_gained['least active']:.0f} extra steps a day. But the invitations are certain and the "
    'spreading is not, so tell the school both. `helpers.export(chosen, "list.xlsx")` writes the list, '
    "with the reason for each name."
)

# %% tags=["remove-cell", "guard"]
assert share["best environment"] > share["worst environment"]
assert share["most active"] > 2 * share["least active"]
assert 0.8 < steps_gained["most active"] / steps_gained["least active"] < 1.25

# %% [markdown]
# ### How many classes would a trial need?
#
# Only a trial can measure the gain, and it must randomise whole classes, since the programme is meant to
# spread within them. Classmates resemble each other, by the
# [intraclass correlation](../book/glossary.md#intraclass-correlation) (`icc`), so each one adds less than
# a stranger would. We size a trial for the forecast gain, and for the head start alone, in case nothing
# spreads.

# %%
head_start = (
    0.17
    * close.pupils["activity"]
    .where(close.pupils["pupil"].isin(chosen.query("not reserve")["pupil"]), 0)
    .mean()
)
hoped_for = np.round([served.loc["everyone", "gain"], head_start])
sizes = diffusion.trial_size(hoped_for, close.pupils, close.followup)
sizes.round({"sd": 0, "icc": 2})

# %% tags=["remove-input"]
Markdown(
    f"For an 80% chance of a clear result, the trial needs {sizes['classes'].iloc[0]:.0f} classes in all "
    f"if the model is right, and {sizes['classes'].iloc[1]:.0f} if only the targets gain. Plan for the "
    "smallest gain that would still be worth having."
)

# %% [markdown]
# ## How much data it needs
#
# A list of the most-nominated pupils needs one question in one class. Showing that friends matter needs
# far more. We count how often `peer_effect` claims influence, in ten simulated studies of each kind.


# %%
def claims(seed, **settings):
    study = synthetic.make_study(random_state=seed, **settings)
    its_network = diffusion.build_network(study.nominations, study.pupils)
    effect = diffusion.peer_effect(its_network, study.pupils, study.followup)
    return (effect.loc[["forward", "difference"], "lower"] > 0).all()


kinds = {
    "influence, three friends": {"n_friends": 3},
    "influence, twelve questions": {},
    "no influence, alike friends": {"n_friends": 3, "influence": False, "homophily": 0.5},
}
power = {
    (kind, n): sum(claims(seed, n_classes=n, **settings) for seed in range(10))
    for kind, settings in kinds.items()
    for n in (26, 78)
}
pd.Series(power).unstack().add_suffix(" classes")

# %% [markdown]
# It takes many classes, and it helps to ask for a few close friends. The paper's model is a hard case, since in
# a year whole classes draw together, and who followed whom is lost. A plain pull of 0.4 of the way to one's
# friends is found with 30 classes if the counts are reliable and friends are not too alike: see
# [Where each method breaks](../book/breaks.ipynb#chapter-2-school-classes).
#
# ## Key ideas
#
# - Three lines make the model: friends pull, the environment tilts the pull, and a threshold decides
#   who moves.
# - A simulation's advice follows from its assumptions. Under these equations, pupils in a good
#   environment make the best targets, because they do not slide back.
# - A model that pulls people towards the middle fits any noisy data. Compare it with shrinkage on
#   held-out classes.
# - Friends who are alike forecast each other, forwards and backwards in time. Only the difference is
#   evidence of influence.
# - A search exploits noise. Judge it on data that it has not seen.
# - When the model is not supported, the most-nominated pupils are a cheap and steady choice.
# - Report who is invited and who gains, as well as the mean. A forecast gain is not a measured one.

# %% [markdown]
# ## Exercises
#
# ### Exercise 2.1: what would move B?
#
# In the class of five, B's environment of 1.5 kept her from rising on the first day. What is the
# highest environment score at which she would have risen?

# %% tags=["exercise"]
pull_on_b = pull[1]
answer = ...

# %% tags=["solution", "hide-cell"]
answer = pull[1] / threshold

# %%
check("2.1", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# She rises if $\text{pull}/e \ge T$, that is, if $e \le \text{pull}/T$. So the environment in effect
# gives each pupil two thresholds of her own: $Te$ for rising and $T/e$ for falling. At $e = 0.5$,
# falling takes four times the pull that rising does.
#
# </details>

# %% [markdown]
# ### Exercise 2.2: take the assumption away
#
# Keep the `favourable` targets, but suppose that the environment has no effect: set every score to 1.
# What is the gain per pupil on the last day, in steps? Use `diffusion.who_gains` with `model`.

# %% tags=["exercise"]
favoured = diffusion.select_targets(model, network, pupils, "favourable")
answer = ...

# %% tags=["solution", "hide-cell"]
neutral = pupils.assign(environment=1.0)
answer = diffusion.who_gains(model, network, neutral, favoured).loc["everyone", "gain"]

# %%
check("2.2", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# More than half of the gain is gone, and what remains is close to the head start itself. The strategy's
# whole advantage came from the second equation. Varying an assumption to see whether the advice
# survives is called a sensitivity analysis, and every simulation study needs one.
#
# </details>

# %% [markdown]
# ### Exercise 2.3: measure regression to the mean
#
# In the `null` study nobody's true activity changed. Fit a straight line that forecasts the follow-up
# from the baseline, with `np.polyfit(..., 1)`. What is its slope?

# %% tags=["exercise"]
first, second = null.pupils["activity"], null.followup
answer = ...

# %% tags=["solution", "hide-cell"]
answer = np.polyfit(first, second, 1)[0]

# %%
check("2.3", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# The slope is well below 1. It estimates the share of the measured variance that is real. True
# activity varies by 26% of the mean and the noise by 20%, so we expect
# $0.26^2 / (0.26^2 + 0.20^2) \approx 0.63$. Forecast the baseline from the follow-up, and the slope is
# below 1 again. Influence cannot run backwards in time, but regression to the mean can.
#
# </details>

# %% [markdown]
# ### Exercise 2.4: a programme for girls
#
# The funder will pay for 20% of each class, but only for girls. What gain per pupil does `greedy`
# reach on the last day, in steps? Use `diffusion.compare_strategies` with `model`.

# %% tags=["exercise"]
girls = pupils.loc[pupils["sex"] == "girl", "pupil"]
answer = ...

# %% tags=["solution", "hide-cell"]
limited = diffusion.compare_strategies(model, network, pupils, ["greedy"], [0.2], eligible=girls)
answer = limited["gain_end"].item()

# %%
check("2.4", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# With half the candidates, the search still gains far more than a lottery among everyone. Deleting
# the boys from the table would answer another question: they cannot be invited, but they still pull,
# follow and count towards the mean.
#
# </details>

# %% [markdown]
# ### Exercise 2.5: is one question enough?
#
# A school has time for only the friendship question. Without a follow-up, call
# `diffusion.recommend` on `networks["friendship"]` and on `networks["all"]`, each with `pupils`. How
# many of the 91 targets are on both lists?

# %% tags=["exercise"]
from_all = diffusion.recommend(networks["all"], pupils)
answer = ...

# %% tags=["solution", "hide-cell"]
from_one = diffusion.recommend(networks["friendship"], pupils)
answer = len(
    set(from_all.query("not reserve")["pupil"]) & set(from_one.query("not reserve")["pupil"])
)

# %%
check("2.5", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# Most are, where two lotteries would share about 18. The paper also finds that a few questions are
# enough. But our simulation draws all twelve answers from one underlying closeness, so they are bound
# to agree. Real pupils may admire one classmate and befriend another.
#
# </details>

# %% [markdown]
# ## Quiz

# %% [markdown] tags=["quiz"]
# **1. A pupil's environment score is 0.5. What does that do?**
#
# - A. It halves every pull that she feels
# - B. It doubles an upward pull and halves a downward one
# - C. It halves an upward pull and doubles a downward one
#
# <details><summary>Answers</summary>
#
# - A. No. It halves only a downward pull.
# - B. Right. Low is good: she rises easily, and does not slide back.
# - C. No. That is a score of 2. A low score is a good environment.
#
# </details>

# %% [markdown] tags=["quiz"]
# **2. Calibration cuts the model's error by a quarter. What does that show?**
#
# - A. That pupils influence each other
# - B. That the threshold and the rate are right
# - C. Little, until the model beats shrinkage on held-out classes
#
# <details><summary>Answers</summary>
#
# - A. No. The error also falls when nobody influences anybody.
# - B. No. Many pairs fit about equally well.
# - C. Right. Any forecast that moves pupils towards the middle gains from regression to the mean.
#
# </details>

# %% [markdown] tags=["quiz"]
# **3. Friends' baseline forecasts a pupil's follow-up, even allowing for her own baseline. What next?**
#
# - A. Check whether it also does so backwards in time
# - B. Report influence, since her own baseline was allowed for
# - C. Collect more classes, to make sure
#
# <details><summary>Answers</summary>
#
# - A. Right. Friends who are merely alike forecast each other in both directions.
# - B. No. Her own baseline is noisy, so alike friends still add information about her.
# - C. No. More classes make a biased estimate more precise, not less biased.
#
# </details>

# %% [markdown] tags=["quiz"]
# **4. In a simulation with a programme, mean activity rises by 1,500 steps over the year. What is the programme's gain?**
#
# - A. 1,500 steps
# - B. 1,500 steps less the targets' head start
# - C. The targets' own rise
# - D. The distance from the same class's year without a programme
#
# <details><summary>Answers</summary>
#
# - A. No. In this model activity rises without a programme too.
# - B. No. The head start is part of the gain, and the rise without a programme is not.
# - C. No. That leaves out their classmates, who are the point.
# - D. Right. And it is a forecast, which holds only if the model does.
#
# </details>

# %% [markdown] tags=["quiz"]
# **5. `peer_effect` gives a difference of 0.2, with an interval from −0.5 to 0.9. What do you tell the school?**
#
# - A. That friends have no influence there
# - B. That influence is not shown, so the list comes from the nominations
# - C. That friends have a small influence, so the model can choose
#
# <details><summary>Answers</summary>
#
# - A. No. The interval holds large effects as well as zero.
# - B. Right. The most-nominated pupils need no model.
# - C. No. Chance alone easily gives 0.2 here.
#
# </details>
