# %% [markdown]
# # Real data: steps, messages, adoptions and news
#
# [Chapter 1](../1_propagation.ipynb) tested its methods on simulated steps, which are tidier than
# real ones. We could not obtain an open study with both messages and steps. So this case study uses
# four real data sets that each have a part.
#
# | Data | What is real | Source |
# |---|---|---|
# | LifeSnaps | Daily Fitbit steps of 71 volunteers, 2021 to 2022 | [Yfantidou et al. 2022](../../book/references.md#yfantidou-2022) |
# | CollegeMsg | Who wrote to whom and when, among 1,899 students in 2004 | [Panzarasa et al. 2009](../../book/references.md#panzarasa-2009) |
# | Korean villages | Who talked to whom, and when 1,047 women took up family planning | [Rogers and Kincaid 1981](../../book/references.md#rogers-1981) |
# | MemeTracker | When news sites picked up the same phrase | [Leskovec et al. 2009](../../book/references.md#leskovec-2009) |
#
# > **What is not real.** We lay the students' messages over the volunteers' steps. The two groups
# > never met, so the pairing is invented, and so is the effect that we plant later. Nothing here
# > says whether messages make real people walk. It says whether the method can be trusted with the
# > gaps, streaks and bursts of real records.

# %%
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
from IPython.display import Markdown

from helpers import cascades, datasets, figures, report
from helpers.cascades import plots, synthetic

figures.use_theme()

# %% [markdown]
# ## Real steps have gaps

# %% mystnb={"image": {"alt": "Histogram of recorded days among the 71 volunteers, most of them between 50 and 90."}}
steps = datasets.load_lifesnaps()
ax = plots.recorded_days(steps, ax=figures.axes(figsize=(7.5, 3)))
ax.set_title("Most volunteers would not pass the paper's filter")
plt.show()

# %% tags=["remove-input"]
recorded = steps.groupby("person")["steps"].count()
Markdown(
    f"Of {len(steps):,} rows, {steps['steps'].isna().sum():,} have no count, or 0 steps. Only "
    f"{(recorded >= 80).sum()} of the {len(recorded)} people have 80 recorded days. The "
    "recommended model does not need that filter, so we keep everyone."
)

# %% [markdown]
# The paper calls a message [effective](../../book/glossary.md#effective-message) if the steps are
# then at least what they were. How often does that happen here, with no messages at all? It depends
# on what we do with the gaps. We look at each person from their first row to their last.

# %%
days = steps.pivot(index="date", columns="person", values="steps").asfreq("D")
listed = steps.assign(row=1).pivot(index="date", columns="person", values="row").asfreq("D")
enrolled = listed.ffill().shift().notna() & listed.bfill().notna()
observed = days.diff().stack().dropna()
zeroed = days.fillna(0).diff()[enrolled].stack().dropna()
pd.Series(
    {
        "gaps left out, at least yesterday's": (observed >= 0).mean(),
        "gaps as zero, at least yesterday's": (zeroed >= 0).mean(),
        "gaps as zero, more than yesterday's": (zeroed > 0).mean(),
    }
).round(2).to_frame("share of days")

# %% [markdown]
# Left out, the gaps give the half that we expect. Filled with zeros, they move the share far up or
# far down. If people get messages mainly while they wear the device, that alone opens a gap between
# days with a message and days at random.
#
# ## Messages that cannot have worked
#
# We take the 71 students with the fullest inboxes and hand each inbox to a volunteer at random.
# LifeSnaps ran in two rounds, so we move an inbox to the start of its volunteer's round. All three
# dates below are Mondays, which keeps the weekdays.

# %%
college = datasets.load_collegemsg()
inbox_size = college.groupby("receiver").size().sort_values(ascending=False, kind="stable")
first_day = steps.dropna().groupby("person")["date"].min()
round_start = pd.to_datetime(np.where(first_day < "2021-09-01", "2021-05-24", "2021-11-08"))
shift = pd.Series(round_start - pd.Timestamp("2004-04-19"), first_day.index)


def overlay(seed):
    volunteers = np.random.default_rng(seed).permutation(list(first_day.index))
    owner = pd.Series(volunteers, inbox_size.index[: len(volunteers)])
    inboxes = college[college["receiver"].isin(owner.index)]
    receiver = inboxes["receiver"].map(owner)
    sender = "student " + inboxes["sender"]
    return inboxes.assign(
        sender=sender, receiver=receiver, time=inboxes["time"] + receiver.map(shift)
    )


# %%
messages = overlay(seed=0)
seen = cascades.exposures_from_messages(messages, steps)
report(seen)

# %% [markdown]
# Messages from 2004 did not move anyone in 2021. The right answer is no
# [influence](../../book/glossary.md#influence).

# %%
report(cascades.InfluenceBlocks(random_state=0).fit(seen))

# %% tags=["remove-input"]
saito = cascades.IndependentCascade().fit(seen).probabilities_["probability"]
Markdown(
    "That is what the model says. The plain independent cascade, which has no "
    "[background](../../book/glossary.md#background), gives these messages a mean probability of "
    f"{saito.mean():.2f}. With one community, CPP's number would be "
    f"{seen.n_activations / seen.successes.sum():.2f}."
)

# %% [markdown]
# One pairing could be luck, so we try twenty. We also make each harder, as if friends wrote only
# after a low day: we keep the messages that arrived on a day below the receiver's median. They
# still do nothing.

# %%
low_days = steps[steps["steps"] < steps.groupby("person")["steps"].transform("median")]
low_days = low_days[["person", "date"]].rename(columns={"person": "receiver"})
rows = []
for seed in range(20):
    paired = overlay(seed)
    after_low_days = paired.assign(date=paired["time"].dt.normalize()).merge(low_days)
    for null, sent in {"all messages": paired, "after low days": after_low_days}.items():
        exposures = cascades.exposures_from_messages(sent, steps)
        for background in ["constant", "by trial"]:
            answer = cascades.detect_influence(exposures, background)
            rows.append({"null": null, "background": background} | vars(answer))
alarms = pd.DataFrame(rows)
alarms.groupby(["null", "background"], sort=False).agg(
    pairings=("z", "size"),
    false_alarms=("any_influence", "sum"),
    mean_estimate=("probability", "mean"),
).round(2)

# %% mystnb={"image": {"alt": "Estimated influence in twenty pairings. After low days a constant background gives clearly positive values, and a background by trial gives values near zero."}}
ax = plots.false_alarms(alarms, ax=figures.axes(figsize=(7.5, 2.8)))
ax.set_title("On real steps too, a constant background invents influence")
plt.show()

# %% [markdown]
# ## Effects that we plant
#
# ### A dose of steps
#
# A test that always says no would have passed so far. So we now change the real steps. First we run
# an experiment: on each day a coin decides who gets a prompt, and a prompt adds 500 steps to that
# very day.

# %%
worn = steps.dropna()


def experiment(seed):
    heads = np.random.default_rng(seed).random(len(worn)) < 0.5
    prompts = pd.DataFrame({"sender": "app", "receiver": worn["person"], "time": worn["date"]})
    dosed = worn.assign(steps=worn["steps"] + 500 * heads)
    return cascades.effect_on_steps(prompts[heads], dosed, randomised=True)


report(experiment(seed=0))

# %% [markdown]
# A 95% interval should hold the truth in 95 of 100 experiments, on the day itself and on the next,
# when the truth is 0. We toss the coins 200 times over.

# %%
repeats = pd.concat(experiment(seed) for seed in range(200))
dose = np.where(repeats.index == 0, 500, 0)
repeats["holds the truth"] = (repeats["lower"] <= dose) & (dose <= repeats["upper"])
repeats["finds an effect"] = (repeats["lower"] > 0) | (repeats["upper"] < 0)
repeats.groupby("lag").mean().round({"estimate": -1, "lower": -1, "upper": -1}).round(3)

# %% [markdown]
# ### A chance of a rise
#
# Back to the students' messages, which nobody randomised. With a known
# probability, each sender lifts the receiver's next day to a little above the day before.

# %%
rows = {}
for truth in [0.05, 0.1, 0.2, 0.3, 0.5]:
    lifted = synthetic.plant_influence(messages, steps, truth, random_state=0)
    exposures = cascades.exposures_from_messages(messages, lifted)
    model = cascades.InfluenceBlocks(random_state=0).fit(exposures)
    lower, upper = model.influence_interval()
    rows[truth] = {
        "any influence": model.any_influence_,
        "blocks": model.n_blocks_,
        "estimate": model.influence_.iat[0, 0],
        "lower": lower.iat[0, 0],
        "upper": upper.iat[0, 0],
    }
planted = pd.DataFrame.from_dict(rows, orient="index").rename_axis("planted")
planted.round(2)

# %% tags=["remove-cell", "guard"]
assert (planted["blocks"] == 1).all()

# %% mystnb={"image": {"alt": "Estimated against planted influence, with intervals. The points lie just below the diagonal."}}
ax = figures.axes(figsize=(7.5, 3.4))
ax.axline((0, 0), slope=1, color=figures.TRUTH, linewidth=1, label="truth")
ax.vlines(planted.index, planted["lower"], planted["upper"], color=figures.RECOMMENDED)
ax.plot(planted["estimate"], "o", color=figures.RECOMMENDED, label="estimate and 95% interval")
ax.set(
    xlabel="Planted influence",
    ylabel="Estimate",
    title="The model finds each planted effect, a little low",
)
ax.legend()
plt.show()

# %% tags=["remove-input"]
covered = planted.index.to_series().between(planted["lower"], planted["upper"])
Markdown(
    f"The model finds {planted['any influence'].sum()} of the {len(planted)} effects, and its "
    f"estimate is never further than {(planted['estimate'] - planted.index).abs().max():.2f} from "
    "the truth. Everyone was given the same influence, and it rightly reports one block each time. "
    "But on real steps the larger estimates run about a tenth low, and the interval holds the truth "
    f"in only {covered.sum()} cases. Use this probability to compare people, and `effect_on_steps` "
    "for a size to report."
)

# %% tags=["remove-cell", "guard"]
assert (planted["estimate"] / planted.index).iloc[-3:].between(0.8, 0.97).all()

# %% [markdown]
# ## Real adoptions: Korean villages
#
# From here on nothing is invented. In 1973, women in 25 villages said with whom they talked about
# family planning, and in which year they had taken it up. Did it pass from friend to friend? This is
# a single [cascade](../../book/glossary.md#cascade), and its trouble is the
# [base rate](../../book/glossary.md#base-rate): a national programme reached everyone, more in
# some years than in others.

# %%
korea = datasets.load_korea()
talks = korea.nominations.query("question == 'talks about family planning'")
talks = talks[talks["nominee"].isin(korea.women["pupil"])]
villages = nx.DiGraph(zip(talks["nominee"], talks["pupil"], strict=True))
villages.add_nodes_from(korea.women["pupil"])
adopters = korea.women.dropna(subset="adopted")
log = pd.DataFrame({"cascade": 1, "person": adopters["pupil"], "time": adopters["adopted"]})
adoptions = cascades.exposures_from_cascades(villages, log)
report(adoptions)

# %% [markdown]
# Each [trial](../../book/glossary.md#trial) is now a year of a woman who has not yet adopted. She is
# exposed if someone whom she named adopted the year before. The background has a term for each year,
# and for each separate part of the network, which here is mostly a village. It also allows for how many
# friends she named, and for the share of them who had adopted before that.

# %%
spread = cascades.InfluenceBlocks(random_state=0).fit(adoptions)
report(spread)

# %% mystnb={"image": {"alt": "The yearly share of women who adopt, with and without a friend who adopted the year before, and the base rate of those with one. Their share is higher in every year, and so is their base rate."}}
years = adoptions.days.assign(base=spread.background_.predict(adoptions))
years["year"] = years["day"] + int(log["time"].min())
rates = years.groupby(["year", years["senders"] > 0])["success"].mean().unstack()
ax = figures.axes(figsize=(7.5, 3.4))
ax.plot(rates[True], "o-", color=figures.RECOMMENDED, label="a friend adopted last year")
ax.plot(rates[False], "s-", color=figures.BASELINE, label="none did")
base = years[years["senders"] > 0].groupby("year")["base"].mean()
ax.plot(base, "--", color=figures.TRUTH, label="base rate of those with such a friend")
ax.set(xlabel="Year", ylabel="Share who adopt", ylim=(0, None))
ax.set_title("Women whose friend adopted were likelier to adopt anyway")
ax.legend(loc="lower left", ncols=2)
plt.show()

# %% tags=["remove-input"]
lower, upper = (end.iat[0, 0] for end in spread.influence_interval())
no_base_rate = cascades.exposures_from_cascades(villages, log, min_delay=0)
Markdown(
    "With no base rate, where every friend who adopted no later may take the credit, a friend's "
    "adoption seems to bring on a woman's own with probability "
    f"{cascades.detect_influence(no_base_rate).probability:.2f}. Net of the base rate it is "
    f"{spread.overall_influence_:.2f} (95% interval {lower:.2f} to {upper:.2f}), which is no evidence "
    "of influence. Women with a friend who has just adopted do adopt more often, but they also have "
    "more friends, and live where adoption is commoner. This tests only a push in the following "
    "year: a slower influence would pass for base rate."
)

# %% tags=["remove-cell", "guard"]
assert not spread.any_influence_ and (rates[True] > rates[False]).all()
traits = years.assign(circle=years.groupby("circle")["success"].transform("mean"))
traits = traits.groupby(years["senders"] > 0)[["neighbours", "circle", "base"]].mean()
assert (traits.loc[True] > traits.loc[False]).all()

# %% [markdown]
# ## Real cascades: MemeTracker
#
# Each [cascade](../../book/glossary.md#cascade) is a phrase that spread
# among news sites, in the sample that came with the program Spine
# ([Mathioudakis et al. 2011](../../book/references.md#mathioudakis-2011)). Any linked site that
# used the phrase no later than another is its possible parent. A made-up site, `omega`, starts every
# cascade and stands for the world outside.

# %%
network, events = datasets.load_memetracker()
news = cascades.exposures_from_cascades(network, events)
news

# %% [markdown]
# Spine has its own implementation of Saito's EM, in Java. After 50 rounds from $p = 1$ it reports a
# log-likelihood of −23,364.5743, which makes an independent check of ours.

# %%
fifty_rounds = cascades.IndependentCascade(max_iter=50, tol=0).fit(news)
assert np.isclose(fifty_rounds.log_likelihood_, -23364.57432987, rtol=1e-9)
print(f"{fifty_rounds.log_likelihood_:,.4f}")

# %% mystnb={"image": {"alt": "Histogram of estimated probabilities on a logarithmic count axis: most arcs are near zero and few are above one half."}}
arcs = fifty_rounds.probabilities_
active = set(events["person"]) - {"omega"}
between_active = arcs[arcs["source"].isin(active) & arcs["target"].isin(active)]
ax = figures.axes(figsize=(7.5, 3))
ax.hist(between_active["probability"], np.linspace(0, 1, 41), log=True, color=figures.RECOMMENDED)
ax.set(xlabel="Estimated probability of the link", ylabel="Links")
ax.set_title("EM gives most links almost no probability")
plt.show()

# %% tags=["remove-input"]
strength = between_active["probability"]
Markdown(
    f"Only {len(active)} of the {network.stack().nunique() - 1:,} sites ever use one of the phrases in this "
    f"sample. Of the {len(strength):,} links between them, {(strength < 0.01).mean():.0%} have a "
    f"probability below 0.01, and {(strength > 0.25).mean():.0%} are above the paper's bar of 0.25."
)

# %% [markdown]
# A probability on a link presumes that phrases travel along links. Do they? If so, a site should
# tend to come *after* a site that links to it. For cascades, `detect_influence` counts such
# followers, then shuffles the times within each cascade and counts again. We drop `omega`, which
# comes before everyone by construction. For comparison we also simulate cascades that really do
# travel along the same links.

# %%
links = network[network.isin(active).all(axis=1)]
logs = {
    "real": events[events["person"] != "omega"],
    "simulated": synthetic.make_cascades(links, 0.1, n_cascades=779, n_seeds=1),
}
answers = {
    name: cascades.detect_influence(cascades.exposures_from_cascades(links, log))
    for name, log in logs.items()
}
pd.DataFrame([vars(answer) for answer in answers.values()], index=list(answers)).round(2)

# %% tags=["remove-cell", "guard"]
assert answers["simulated"].any_influence and not answers["real"].any_influence

# %% [markdown]
# The test sees the simulated spread at once. In the real cascades, sites follow their neighbours no
# more often than they would in a shuffled order. That does not show that no site ever copies
# another. It shows that the order of events in this sample does not support it, and that EM returns
# a probability for every link whether or not anything travels along it. Sites that take the same
# wire service print the same phrases too.
#
# ## What we learned
#
# - On real steps, filling the gaps with zeros moves the paper's effectiveness rule by about 20 points,
#   with no messages at all.
# - With real steps and real message timing that are unrelated, the recommended test finds nothing,
#   even when messages follow low days. It finds a planted effect and measures it.
# - A dose of steps that is given at random is recovered, with intervals as reliable as they claim.
# - In the Korean villages, most of what looks like spread from friend to friend is the base rate.
# - Our EM gives the same likelihood as an independent program on real cascades. A good fit is still
#   no evidence of influence: test for that first.
