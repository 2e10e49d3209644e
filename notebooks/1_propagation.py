# %% [markdown]
# # 1. How activity spreads through messages
#
# You run a walking programme. Everyone has a step counter, and an app in which they can write to
# each other. Some people seem to pull their friends along. **How many steps does a message
# add, if any? And whose messages move whom?** If you knew, you could put the right people in touch.
#
# [Phan et al. 2014](../book/references.md#phan-2014) asked this of a ten-month programme with 254
# participants. Their model, *community-level physical activity propagation* (CPP), sorted people
# into influencers, the influenced and the non-influenced.
#
# In about 90 minutes you will learn to
#
# - share the credit for a good day among several messages, with the [EM](../book/glossary.md#em)
#   algorithm in five lines of NumPy;
# - run the paper's analysis, figure by figure;
# - test it where the truth is known, and see how messages that do nothing can look powerful;
# - estimate the steps that a message adds, and find out who moves whom;
# - work out how large your own study would have to be.
#
# The [companion](real_data/1_propagation.ipynb) then tries these methods on real steps, messages
# and adoptions, and the [template](your_data/1_propagation.ipynb) runs them on your own files.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Markdown

from helpers import cascades, datasets, figures, report
from helpers.cascades import evaluate, plots, synthetic
from helpers.exercises import check

figures.use_theme()

# %% [markdown]
# ## The data
#
# > **The data in this chapter are simulated.** The paper's data are private, so we use a
# > [simulated study](../book/glossary.md#simulated-study) of the same size and length. Nothing
# > here is a finding about real people, or about the paper's participants. In return we know the
# > truth, and can mark each method's answer.
#
# The study comes as the files that a researcher would have. One lists the messages, without their
# text. Another has a row for each day on which a person wore the step counter.

# %%
folder = datasets.example_path("1_propagation")
all_messages = cascades.read_messages(folder / "messages.csv")
all_steps = cascades.read_steps(folder / "steps.csv")
all_messages.head(3)

# %%
all_steps.head(3)

# %% [markdown]
# As in any programme, some people left early. The paper's Figure 4 counts each person's recorded
# days. Here is ours.

# %% mystnb={"image": {"alt": "Histogram of recorded days per person: one group below 80 days and a larger group above 230."}}
ax = plots.recorded_days(all_steps)
ax.set_title("A quarter of the participants left within 80 days (paper's Figure 4)")
plt.show()

# %% [markdown]
# The paper keeps people who recorded at least 80 days and who both sent and received messages.
# `report` says what a step left out.

# %%
messages, steps = cascades.select_participants(all_messages, all_steps)
report(messages)

# %% mystnb={"image": {"alt": "Histogram of messages received per person, with most people at the low end and a long tail to the right."}}
ax = plots.inboxes(messages)
ax.set_title("A few people receive many of the messages (paper's Figure 5)")
plt.show()

# %% tags=["remove-input"]
inbox = messages["receiver"].value_counts()
Markdown(
    f"The typical person received {inbox.median():.0f} messages and the most popular "
    f"{inbox.max():,}. So we will learn much more about some people than about others."
)

# %% [markdown]
# Here is the truth that we hid in the study. Each person has one of three
# [roles](../book/glossary.md#role). The table gives the [influence](../book/glossary.md#influence)
# of a sender (rows) on a receiver (columns): the chance that a message turns a day that would have
# fallen short of the day before into one that beats it. Roles have nothing to do with who is
# friends with whom, which is also what the paper reports.

# %%
true_roles = pd.read_csv(folder / "true_roles.csv", index_col="person")["role"]
role_names = ["influencer", "influenced", "non-influenced"]
true_influence = pd.DataFrame(synthetic.INFLUENCE, role_names, role_names)
true_influence

# %% [markdown]
# ## The idea, by hand
#
# Take five people. A, B, C and D sometimes write to E. For twelve days we note who wrote (1 for
# yes), and whether E's steps *rose* the next day, meaning that they were at least as many.

# %%
friends = list("ABCD")
writers = ["A", "A", "AB", "AB", "ABC", "AC", "B", "BC", "BD", "C", "CD", "D"]
wrote = np.array([[friend in day for friend in friends] for day in writers], dtype=int)
rose = np.array([1, 0, 1, 1, 1, 1, 0, 0, 1, 0, 1, 0], dtype=bool)
pd.DataFrame(wrote, columns=friends).assign(rose=rose.astype(int)).T

# %% [markdown]
# Each day is a [trial](../book/glossary.md#trial), and each 1 in the first four rows is an
# [exposure](../book/glossary.md#exposure). The
# [independent cascade](../book/glossary.md#independent-cascade) model says that a message from
# friend $v$ works with probability $p_v$, whatever the other messages do, and that one working
# message is enough:
#
# $$P(\text{rise}) = 1 - \prod_{v \text{ wrote}} (1 - p_v).$$
#
# If we knew which messages had worked, $p_v$ would be a simple fraction. On a day without a rise we
# do know: they all failed. But in column 2 both A and B wrote and E's steps rose. Whose doing was it?
#
# EM breaks the circle by starting from a guess and taking two steps in turn
# ([Saito et al. 2008](../book/references.md#saito-2008)).
#
# - **E-step.** Given the $p_v$, work out each message's
#   [responsibility](../book/glossary.md#responsibility), the chance that it worked now that we know
#   the outcome. On a day with a rise it is $\gamma_v = p_v / P(\text{rise})$. Otherwise it is 0.
# - **M-step.** Given the responsibilities, set $p_v$ to their sum over the number of $v$'s messages.


# %%
def em_round(p):
    chance_of_rise = 1 - np.prod(1 - wrote * p, axis=1, keepdims=True)
    responsibility = rose[:, None] * wrote * p / chance_of_rise  # E-step
    return responsibility.sum(axis=0) / wrote.sum(axis=0)  # M-step


history = [np.full(4, 0.5)]
for _ in range(60):
    history.append(em_round(history[-1]))
pd.DataFrame(history, columns=friends).iloc[[0, 1, 2, 5, 60]].round(2).rename_axis("round")

# %% [markdown]
# B wrote on four of the days with a rise, yet ends with no credit. B never succeeded alone, and
# on those days someone more convincing wrote too. Move the slider to watch the credit shift. The
# title shows the log of the [likelihood](../book/glossary.md#likelihood), which no round can lower.


# %% tags=["hide-input"]
def draw_round(number, ax):
    p = history[number]
    chance_of_rise = 1 - np.prod(1 - wrote * p, axis=1)
    fit = np.log(np.where(rose, chance_of_rise, 1 - chance_of_rise)).sum()
    ax.bar_label(ax.bar(friends, p, color=figures.RECOMMENDED), fmt="%.2f")
    ax.set(ylim=(0, 1), xlabel="Sender", ylabel="Chance that a message works")
    ax.set_title(f"Credit moves from B and C to A and D (log-likelihood {fit:.2f})")


figures.slider(
    draw_round,
    [0, 1, 2, 3, 5, 10, 20, 60],
    label="EM round",
    alt="Bars of four senders' estimated probabilities, which start equal and move apart",
    figsize=(7.5, 3),
)

# %% [markdown]
# `helpers` does the same for a whole network at once: the two steps are the two inner loops of
# `fit_each_receiver`, in `helpers/cascades/em/_em_kernels.py`. Written as a message log and a step
# diary, the twelve days give the same answer.

# %%
dates = pd.date_range("2024-03-01", periods=13)
day, friend = np.nonzero(wrote)
toy = cascades.exposures_from_messages(
    pd.DataFrame({"sender": np.take(friends, friend), "receiver": "E", "time": dates[day]}),
    pd.DataFrame({"person": "E", "date": dates, "steps": np.cumsum([6000, *(1000 * rose - 500)])}),
)
saito = cascades.IndependentCascade(max_iter=60, tol=0, initial=0.5).fit(toy)
assert np.allclose(saito.probabilities_["probability"], history[60])
saito.probabilities_.round(2)

# %% [markdown]
# The paper changes both steps. In a programme that urges everyone to write, it argues, messages
# without effect say little about influence. So CPP looks only at the days with a rise. It splits
# one unit of credit among that day's senders (its Eq. 8), and divides by the number of
# *successful* exposures (its Eq. 7):
#
# $$\gamma_v = \frac{p_v}{\sum_{z \text{ wrote}} p_z}, \qquad
#   p_v = \frac{\sum \gamma_v}{\text{successful exposures of } v}.$$

# %%
p = np.full(4, 0.5)
for _ in range(60):
    responsibility = wrote[rose] * p / (wrote[rose] @ p)[:, None]
    p = responsibility.sum(axis=0) / wrote[rose].sum(axis=0)

toy_tree = pd.Series({"A": "LL", "B": "LR", "C": "RLL", "D": "RLR", "E": "RR"})
toy_cpp = cascades.CPP(toy_tree, max_iter=60, tol=0).fit(toy)
assert np.allclose(toy_cpp.probabilities_["probability"], p)
toy_cpp.probabilities_.round(2)

# %% [markdown]
# A and D now look all but infallible, although each had a message that failed. Keep that in mind.
#
# For the whole study we must choose by which day a message is judged. With `lag=0` it is the day of
# the message, which is our reading of the paper. With `lag=1` it is the next day, as above. We
# prepare both. A day without a count is left out, never taken as zero.

# %%
same_day = cascades.exposures_from_messages(messages, steps, lag=0)
seen = cascades.exposures_from_messages(messages, steps, lag=1)
report(seen)

# %% [markdown]
# A probability for every pair of people is too many to estimate or to read. So CPP groups people
# into communities, with one probability from each community to each other. Its communities are
# branches of a tree that keeps friends together, which comes with the study.

# %%
tree = cascades.read_hierarchy(folder / "hierarchy.csv")

# %% [markdown]
# ## The paper's analysis
#
# ### Are messages effective?
#
# The paper calls a message [effective](../book/glossary.md#effective-message) if the receiver takes
# at least as many steps in the $\Delta t$ days after it as in the $\Delta t$ days before. Its
# Figure 1 compares the share of effective messages with the same rule at any time. We draw
# it for both lags.

# %% mystnb={"image": {"alt": "Two line charts of the share of rises against the window length. After a message the share is highest for a one-day window, and more so with a lag of one day."}}
windows = [1, 2, 4, 7, 14, 30, 60]
shares = [cascades.effectiveness(messages, steps, windows, lag) for lag in (0, 1)]
fig, axes = plt.subplots(1, 2, figsize=(7.5, 3.4), sharey=True)
for lag, ax in enumerate(axes):
    plots.effectiveness(shares[lag], ax=ax).set_title(f"lag = {lag}")
axes[1].set_ylabel("")
fig.suptitle("Steps rise more often after a message (paper's Figure 1)")
plt.show()

# %% tags=["remove-input"]
published = datasets.load_published("1_figures").set_index("figure")["value"]
Markdown(
    f"With a one-day window, steps rise on {shares[0].loc[1, 'on any day']:.0%} of all days, on "
    f"{shares[0].loc[1, 'after a message']:.0%} of the days of a message, and on "
    f"{shares[1].loc[1, 'after a message']:.0%} of the days after one. On its own data the paper "
    f"reports {published['effective after a message']:.0%} after a message and "
    f"{published['effective at a random time']:.0%} at a random time. Notice that our rule fires "
    "about half of the time with no message at all: steps go up and down anyway."
)

# %% [markdown]
# In this study a message acts only on the *next* day. The gap at `lag=0` appears because people who
# get many messages today also got many yesterday. We follow the paper for now, with $\Delta t = 1$
# and `same_day`.
#
# Effective messages chain into [traces](../book/glossary.md#trace): someone is moved to walk, and
# within a week moves someone else. The paper does not say how to build them. We add each receiver
# to the trace of the sender who became active last, unless the receiver is already in it, and we
# share the credit among everyone who wrote that day.

# %%
traces = same_day.traces(window=7)
traces[traces["trace"] == 0].head()

# %% [markdown]
# ### From people to communities
#
# CPP first builds a [hierarchy](../book/glossary.md#hierarchy): the program METIS
# ([Karypis and Kumar 1998](../book/references.md#karypis-1998)) halves the network where it cuts
# the fewest ties, then halves each half, down to single people. Starting from those, CPP keeps
# merging the two siblings whose merger costs the least likelihood. Of all the *cuts* of the tree
# that it passes, it keeps the one with the lowest [BIC](../book/glossary.md#bic),
#
# $$\text{BIC} = -2 \log L + |h| \log |D|,$$
#
# where $|D|$ is the number of traces and $|h|$ the number of probabilities, which we take to be
# $k^2$ for $k$ communities. METIS does not install on Windows, so `tree` is the one that
# `cascades.metis_hierarchy(same_day)` made for this study.

# %%
cpp = cascades.CPP(tree).fit(same_day)
cpp.cuts_.loc[[1, 2, 4, cpp.n_blocks_, 16, 123], ["log_likelihood", "bic"]].round().astype(int)

# %% [markdown]
# More communities always fit better, and the BIC says where that stops paying. The paper's Figures 2
# and 3 illustrate the input and the output. We draw them for a coarse cut into four communities. The
# shapes in the second drawing are roles, which come next.

# %% mystnb={"image": {"alt": "Left, the message network with people coloured by community. Right, a binary tree whose branches below the cut have the same colours."}}
coarse = cascades.CPP(tree, n_blocks=4).fit(same_day)
fig, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.4))
plots.network(same_day.arcs, coarse.labels_, ax=left).set_title("Who writes to whom")
plots.hierarchy(tree, coarse.labels_, ax=right).set_title("The hierarchy, and a cut")
fig.suptitle("A community is always one branch of the tree (paper's Figure 2)")
plt.show()

# %% mystnb={"image": {"alt": "Four communities joined by arrows whose width shows CPP's probability."}}
ax = plots.communities(coarse, ax=figures.axes(figsize=(7.5, 3.2)))
ax.set_title("The cut turns 123 people into a graph of four (paper's Figure 3)")
plt.show()

# %% [markdown]
# Figure 6 is the paper's main result: the same picture for the best cut, with the arrows above 0.25.
# The roles are read from it. We call a community an *influencer* if its strongest arrow out beats
# its strongest arrow in, *influenced* if it otherwise receives an arrow, and *non-influenced* if it
# receives none.

# %% mystnb={"image": {"alt": "The communities of CPP's best cut in a ring, with arrows in both directions between most pairs."}}
ax = plots.communities(cpp, steps)
ax.set_title("CPP draws strong arrows almost everywhere (paper's Figure 6)")
plt.show()

# %% tags=["remove-input"]
arrows = (cpp.influence_ > 0.25).to_numpy() & ~np.eye(cpp.n_blocks_, dtype=bool)
Markdown(
    f"CPP finds {cpp.n_blocks_} communities in our simulated study; a marker's area shows their "
    f"mean steps. The paper's graph had almost no cycles. In ours, {arrows.sum()} of "
    f"{cpp.n_blocks_ * (cpp.n_blocks_ - 1)} possible arrows pass the bar, "
    f"{(arrows & arrows.T).sum()} of them are returned, and the number of non-influenced "
    f"communities is {(cpp.roles_ == 'non-influenced').sum()}."
)

# %% [markdown]
# ### Roles and health
#
# The paper then follows each role's health. Besides body mass index (BMI) it proposes a
# [wellness score](../book/glossary.md#wellness-score), which adds a lifestyle part to
#
# $$\beta_1 U(\text{BMI}) + \beta_2 \rho_1 U(\text{TG/HDL}) + \beta_3 \rho_2 U(\text{LDL})
#   + \beta_4 \rho_3 U(\text{HbA1c}).$$
#
# The last three terms are blood tests: triglycerides over HDL cholesterol, LDL cholesterol, and
# long-term blood sugar. Each $U$ turns a measurement into a utility between 0 and 1, and each $\rho$
# is the test's correlation with BMI. The sum is remapped so that 90 means the top tenth, and the
# lowest scores are lifted so as not to discourage.
#
# > The paper gives neither the weights $\beta$ nor the shape of $U$. We use smooth steps at
# > customary thresholds, and daily steps as the lifestyle part. This is a teaching construct, not a
# > clinical score.

# %%
visits = cascades.read_measurements(folder / "measurements.csv")
health = cascades.wellness_score(visits[visits["person"].isin(steps["person"])], steps)
cpp_roles = cpp.labels_.map(cpp.roles_)
health.groupby(health["person"].map(cpp_roles).rename("role"))[["bmi", "wellness"]].mean().round(1)


# %% tags=["hide-input"] mystnb={"image": {"alt": "Mean and standard deviation of BMI by month for CPP's roles. The gap between the means is less than the spread within a role."}}
def mean_and_spread(column, label, title):
    fig, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.2))
    plots.by_role(health, column, cpp_roles, statistic="mean", ax=left).set_ylabel(f"Mean {label}")
    plots.by_role(health, column, cpp_roles, statistic="std", ax=right).set_ylabel(
        "Standard deviation"
    )
    right.set_ylim(0, 1.2 * right.get_ylim()[1])
    right.legend(loc="lower left")
    left.get_legend().remove()
    fig.suptitle(title)


mean_and_spread(
    "bmi", "BMI (kg/m²)", "BMI varies more within CPP's roles than between (paper's Figure 7)"
)
plt.show()

# %% mystnb={"image": {"alt": "Weekly mean steps for CPP's roles: two lines that rise a little and stay close."}}
ax = plots.by_role(steps, "steps", cpp_roles, ax=figures.axes(figsize=(7.5, 3.2)))
ax.set(
    title="CPP's roles walk much alike (paper's Figure 8)",
    ylabel="Mean steps a day",
    ylim=(4000, 11000),
)
plt.show()

# %% mystnb={"image": {"alt": "Mean and standard deviation of the wellness score by month for CPP's roles."}}
mean_and_spread(
    "wellness", "wellness score", "Wellness too varies mostly within CPP's roles (paper's Figure 9)"
)
plt.show()

# %% [markdown]
# We built large differences in steps into the true roles, and CPP's roles show little of
# them. That is a first sign that it has not found the roles.
#
# ### Communities and friendship
#
# Are the communities just circles of friends? The paper clusters the friendship graph, and compares
# each community $A$ with each cluster $B$ by a Jaccard index weighted by steps or by wellness: the
# total of the people in both, over the total of the people in either. It is 0 for no overlap and 1
# for the same people.

# %% mystnb={"image": {"alt": "Two heat maps of overlap between CPP's communities and friendship clusters. One community matches one cluster almost exactly."}}
friendships = cascades.read_friendships(folder / "friendships.csv")
clusters = cascades.friendship_clusters(
    friendships[friendships.isin(cpp.labels_.index).all(axis=1)]
)
weights = {
    "steps": steps.groupby("person")["steps"].sum(),
    "wellness": health.groupby("person")["wellness"].mean(),
}
fig, axes = plt.subplots(1, 2, figsize=(7.5, 3.6))
for ax, (name, weight) in zip(axes, weights.items(), strict=True):
    overlap = cascades.weighted_jaccard(cpp.labels_, clusters, weight)
    figures.heatmap(overlap, limits=(0, 1), text=overlap.map("{:.2f}".format), ax=ax)
    ax.set(title=f"Weighted by {name}", xlabel="Friendship cluster", ylabel="CPP community")
fig.suptitle("Each community lies within one or two circles of friends (paper's Figure 10)")
plt.show()

# %% [markdown]
# Here the communities follow friendship closely, as branches of such a tree tend to. In the paper's
# data they did not.
#
# ### CPP and CSI
#
# Last, the paper compares CPP with the model that inspired it, *community-level social influence*
# (CSI, [Mehmood et al. 2013](../book/references.md#mehmood-2013)). CSI searches the same tree, but
# uses Saito's responsibilities and counts failed exposures. Ours is a reconstruction from its
# outline. It can also choose its cut by minimum description length (MDL), for which we use a
# two-part code of our own.

# %% mystnb={"image": {"alt": "Heat maps of influence between communities for CSI and CPP. CPP's values are higher nearly everywhere."}}
csi = cascades.CSI(tree).fit(same_day)
fig, axes = plt.subplots(1, 2, figsize=(7.5, 3.6))
for ax, (name, table) in zip(axes, [("CSI", csi.influence_), ("CPP", cpp.influence_)], strict=True):
    figures.heatmap(table, limits=(0, 1), text=table.map("{:.2f}".format), ax=ax).set_title(name)
fig.suptitle("CPP's numbers are higher than CSI's (paper's Figure 11)")
plt.show()

# %% tags=["remove-input"]
by_mdl = cascades.CSI(tree, criterion="mdl").fit(same_day)
Markdown(
    f"CSI finds {csi.n_blocks_} communities by BIC and {by_mdl.n_blocks_} by MDL. The paper, too, "
    "saw higher numbers from CPP, and a single community under MDL. But higher is not the same as "
    "truer: most of the true probabilities here are 0.02."
)

# %% [markdown]
# ## Does it hold up?
#
# ### What CPP's number measures
#
# Start with the easiest case. We let activity spread over the study's network exactly as the
# independent cascade model says, with the *same* probability for every pair, and ask each method
# for that one number. (CSI, a model that counts failures, is with one community just Saito's EM,
# averaged over the pairs.)

# %%
network = same_day.arcs[["source", "target"]]
estimates = {}
for truth in [0.05, 0.1, 0.2, 0.3, 0.4]:
    events = synthetic.make_cascades(network, truth, random_state=0)
    spread = cascades.exposures_from_cascades(network, events)
    estimates[truth] = {
        "CPP": cascades.CPP(tree, n_blocks=1).fit(spread).influence_.iat[0, 0],
        "1 / mean parents": spread.n_activations / spread.successes.sum(),
        "Saito's EM": cascades.CSI(tree, n_blocks=1).fit(spread).influence_.iat[0, 0],
        "CPP's communities": cascades.CPP(tree).fit(spread).n_blocks_,
    }
estimates = pd.DataFrame.from_dict(estimates, orient="index").rename_axis("truth")
estimates.round(2)

# %% mystnb={"image": {"alt": "Estimate against truth. Saito's EM lies on the diagonal, while CPP's estimate falls as the truth rises."}}
ax = figures.axes(figsize=(7.5, 3.4))
ax.axline((0, 0), slope=1, color=figures.TRUTH, linewidth=1, label="truth")
ax.plot(estimates["CPP"], "o-", color=figures.PUBLISHED, label="CPP")
ax.plot(estimates["Saito's EM"], "s", color=figures.RECOMMENDED, label="Saito's EM")
ax.set(xlabel="True probability", ylabel="Estimate", ylim=(0, 1), xlim=(0, 0.45))
ax.set_title("The stronger the influence, the lower CPP's number")
ax.legend()
plt.show()

# %% [markdown]
# Saito's EM is right, and CPP moves the wrong way. The second column says why. Every rise hands out
# one unit of credit among its possible *parents*, the people who could have caused it, and failures
# are never counted. So CPP's number is one over the mean number of parents: **a share of the
# credit, not the chance that a message works.** It is high where people seldom write on the same day.
#
# The last column shows a side effect. Everyone here has the same influence, yet CPP can report
# several communities, because some parts of the network are more crowded than others.
#
# ### Does it find the roles?
#
# The [adjusted Rand index](../book/glossary.md#adjusted-rand-index) (ARI) is 1 when two groupings
# are the same, and about 0 when they agree no more than by chance. To be fair to both methods we
# also give them the right lag.

# %%
found = {
    f"{kind.__name__}, lag {exposures.lag}": kind(tree).fit(exposures).labels_
    for kind in (cascades.CPP, cascades.CSI)
    for exposures in (same_day, seen)
}
circles = cascades.friendship_clusters(cascades.read_friendships(folder / "friendships.csv"))
pd.DataFrame(
    [
        [evaluate.agreement(labels, other) for other in (true_roles, circles)]
        for labels in found.values()
    ],
    index=list(found),
    columns=["ARI with the true roles", "ARI with friendship"],
).round(2)

# %% [markdown]
# Neither finds the roles, and neither could. Every community is a branch of a tree that keeps
# friends together, and here each circle of friends holds all three roles.
#
# ### Messages that do nothing
#
# A better model must allow for days that rise anyway. Give each trial a
# [background](../book/glossary.md#background) chance $b$:
#
# $$P(\text{rise}) = 1 - (1 - b) \prod_{v \text{ wrote}} (1 - p_v).$$
#
# It is tempting to take $b$ from the days without messages. But those days may differ. Suppose that
# friends write when someone has had a bad day. A bad day is easy to beat, so the next day rises
# whether or not the message helped. This is
# [regression to the mean](../book/glossary.md#regression-to-the-mean). Here is a
# [null](../book/glossary.md#null) study, in which messages do nothing at all.

# %%
null = synthetic.make_benchmark(10_000, influence=0.0, confounders=["low days"])
trials = cascades.exposures_from_messages(null.messages, null.steps).trials
trials["message"] = np.where(trials["senders"] > 0, "message", "no message")
trials.groupby("message")["success"].mean().round(2).to_frame("share of days that rose")

# %% [markdown]
# It looks like a clear effect. Now compare like with like, by sorting the days into fifths by how
# yesterday ranked among that person's days.

# %%
fifth = pd.qcut(trials["yesterday"], 5, labels=["lowest", "low", "middle", "high", "highest"])
trials.groupby(["message", fifth])["success"].mean().unstack().round(2)

# %% [markdown]
# The effect is all but gone. Yesterday's steps are a [confounder](../book/glossary.md#confounder),
# and not the only one. Messages and steps can both follow the *weekday*, or the *date* with its
# weather and holidays. A keen *person* may both keep up a streak and get more messages.
#
# So we let the background differ from trial to trial. One logistic regression predicts it from
# yesterday's rank, the week before, each person's own weekly routine, and the date. We try
# both backgrounds on null studies with each kind of confounder.

# %% mystnb={"image": {"alt": "Estimated influence in studies that have none. With a constant background it reaches a third; with a background by trial it stays near zero."}}
alarms = evaluate.false_alarms(n_studies=5)
ax = plots.false_alarms(alarms)
ax.set_title("With a constant background, useless messages look powerful")
plt.show()

# %%
alarms.groupby("background")["probability"].agg(["size", "mean", "max"]).round(2)

# %% [markdown]
# With a background by trial the estimates stay near zero. The last row of the figure is
# *congratulations*: messages sent because today went well. They do no harm here, because a message
# is judged by the next day. Under the same-day rule no background can save you, as exercise 1.5
# shows. That is why `lag=1` is the default.
#
# ## How many steps does a message add?
#
# A background removes only the confounders that we thought of. Here is one that it misses. People's
# keenness comes and goes over weeks, and in a keen spell they both walk more and get more messages.
# Nobody records keenness. We simulate two such programmes of 200 people for 120 days: in one a
# message does nothing, and in the other it adds 400 steps to the next day.

# %%
useless = synthetic.make_programme(effect=0, confounders=["drift"])
useful = synthetic.make_programme(effect=400, confounders=["drift"])

# %% [markdown]
# ### Ask the future
#
# Compare each person with herself: on days when she got one message more than usual, how many steps
# more than usual did she take the next day? That is the slope of a regression. We can ask the same
# of any other day, even of days *before* the message, which it cannot have changed.


# %%
def slope(programme, lag):
    sent, walked = programme
    daily = walked.pivot(index="date", columns="person", values="steps")
    count = pd.crosstab(sent["time"].dt.normalize(), sent["receiver"]).reindex_like(daily).fillna(0)
    x = (count - count.mean()).shift(lag).where(daily.notna())
    y = daily - daily.mean()
    return np.nansum(x * y) / np.nansum(x * x)


lags = range(-6, 8)
slopes = pd.DataFrame(
    [[slope(useless, lag), slope(useful, lag)] for lag in lags], lags, ["useless", "useful"]
)

# %% mystnb={"image": {"alt": "Steps per message against the days from message to steps. Both programmes show a broad hump, even before the message. Only the useful one has a spike on the next day."}}
ax = figures.axes(figsize=(7.5, 3.4))
ax.plot(slopes["useful"], "o-", color=figures.RECOMMENDED, label="a message adds 400 steps")
ax.plot(slopes["useless"], "s--", color=figures.WARNING, label="a message does nothing")
ax.set(xlabel="Days from the message to the steps", ylabel="Steps per message", ylim=(0, None))
ax.set(title="Drift makes a hump, and an effect makes a spike", xticks=lags)
ax.legend(loc="lower left")
plt.show()

# %% [markdown]
# A useless message seems to add hundreds of steps, and it does so days before it is written. That
# gives it away. Messages from the future are a
# [negative control](../book/glossary.md#negative-control): they share the confounding, and have no
# effect. So subtract their slope.

# %%
by_hand = {"plain": slopes.loc[1], "less the future": slopes.loc[1] - slopes.loc[[-2, -3]].mean()}
pd.DataFrame(by_hand).round(-1).astype(int)

# %% [markdown]
# ### Three comparisons
#
# `helpers` refines this in `compare`, in `helpers/cascades/recommended/effect.py`. Its regression
# also allows for each date, each person's weekdays and her recent steps, so it sees through a coach
# who writes after a low day. But that coach spoils the future: a low day now *causes* the later
# messages. No single comparison is always right, so it makes three.
#
# | Comparison | The slope of yesterday's messages | Fooled by |
# |---|---|---|
# | Plain | as it is | Anything that drifts: keenness, illness, holidays, weather |
# | Against the future | less that of messages 2 and 3 days later | A coach |
# | Against the past | less that of messages 2 to 4 days earlier | Effects that last; some of the drift |

# %% mystnb={"image": {"alt": "Three estimates with intervals for each of three programmes. Under drift the plain one is too high, under a coach the one against the future. The band that spans them excludes zero only for the useful messages."}}
programmes = {
    "useless, with drift": useless,
    "useless, with a coach": synthetic.make_programme(effect=0, confounders=["coach"]),
    "400 steps, with drift": useful,
}
compared = {name: cascades.effect_by_comparison(*tables) for name, tables in programmes.items()}
ax = plots.comparisons(pd.concat(compared, names=["programme"]).droplevel("lag"))
ax.set_title("Each trouble fools a different comparison")
plt.show()

# %% [markdown]
# `effect_on_steps` reports the middle estimate, and a 99% interval that spans all three. It claims
# an effect, good or bad, only if that interval excludes zero.

# %%
effects = {name: cascades.effect_on_steps(*tables) for name, tables in programmes.items()}
pd.concat(effects).round(-1).astype(int)

# %% tags=["remove-cell", "guard"]
assert [row["lower"].iat[0] > 0 for row in effects.values()] == [False, False, True]
assert compared["useless, with drift"]["estimate"].idxmax() == (1, "plain")
assert compared["useless, with a coach"]["estimate"].idxmax() == (1, "against the future")

# %% [markdown]
# > This is still an **association**. Drift and a coach *together* can fool all three, and so can
# > "see you at tomorrow's hike". [Where each method breaks](../book/breaks.ipynb#chapter-1-messages)
# > counts how often. To show a cause, let chance decide each day who gets a message, and pass
# > `randomised=True`. Then the plain comparison is right, and the same day can be judged too.
#
# ## The recommended model
#
# That leaves the paper's own question: whose messages move whom? We return to the study of 123
# people. `InfluenceBlocks` keeps the paper's good idea, a few groups with one probability between
# each two, and mends the three faults. It counts failures. It has the background by trial. And it
# lets anyone join any [block](../book/glossary.md#block), whoever their friends are.
#
# It is fitted by [Gibbs sampling](../book/glossary.md#gibbs-sampling), a cousin of EM. Take one
# person, work out how likely their sent and received messages' outcomes would be in each block, and
# draw a block with those odds. After everyone, draw the probabilities between blocks. Repeat. The
# share of rounds that a person spends in a block is their probability of belonging to it. Those two
# steps are `draw_blocks` and `draw_influence`, in `helpers/cascades/recommended/gibbs.py`.
#
# The model answers the first question first, by the three comparisons: is there any influence at
# all? If not, it names no roles.

# %%
model = cascades.InfluenceBlocks(random_state=0).fit(seen)
report(model)

# %% [markdown]
# It adds blocks while each makes the data at least twenty times as probable, which is a gain of 3 on
# the log scale of this table.

# %%
model.evidence_.round().astype(int).to_frame().T

# %% tags=["cover"] mystnb={"image": {"alt": "A three by three table of estimated influence with intervals. Only the cell from influencers to the influenced is large, at about 0.7."}}
ax = plots.influence(model, ax=figures.axes(figsize=(7.5, 3.4)))
ax.set(title="Influence runs from one role to one other", xlabel="Receiver", ylabel="Sender")
plt.show()

# %% tags=["remove-input"]
ends = (end.reindex(index=range(3), columns=range(3)) for end in model.influence_interval())
lower, upper = (end.to_numpy() for end in ends)
covered = (lower <= true_influence.to_numpy()) & (true_influence.to_numpy() <= upper)
Markdown(
    f"An influencer's message lifts an influenced person's day with probability "
    f"{model.influence_.max(axis=None):.2f}, where the truth is {true_influence.iat[0, 1]:.2f}. Of "
    f"the nine 95% intervals, {covered.sum()} hold the truth. The blocks agree with the true roles "
    f"with an ARI of {evaluate.agreement(model.labels_, true_roles):.2f}."
)

# %% tags=["remove-cell", "guard"]
assert model.roles_.tolist() == role_names

# %% [markdown]
# ### Two traits
#
# In real life, one person can both move others and be moved. A single label would then make
# influencers of people who merely *receive* as influencers do. So `person_roles` judges the two
# [traits](../book/glossary.md#trait) apart: one by the messages that a person sent, the other by
# those that she got.

# %% mystnb={"image": {"alt": "Each person's probability of being moved against that of moving others. Most people sit in three corners, by true role, and some lie between."}}
people = model.person_roles(certainty=0.8)
ax = figures.axes(figsize=(7.5, 3.6))
for role, group in people.groupby(true_roles):
    look = {"color": plots.ROLE_COLOURS[role], "marker": plots.ROLE_MARKERS[role]}
    ax.scatter(group["moves_others"], group["is_moved"], alpha=0.6, label=role, **look)
ax.set(xlabel="Probability of moving others", ylabel="Probability of being moved")
ax.set_title("Most people's traits are clear, and the model flags the rest")
ax.legend(title="True role", loc="center left", bbox_to_anchor=(1, 0.5))
plt.show()

# %% [markdown]
# Whoever moves others is an influencer. A role is named only if it is at least 80% probable, and
# would be so by the person's own data alone.

# %%
pd.crosstab(people["role"].rename("found"), true_roles.rename("truth"))

# %% [markdown]
# With these roles, the paper's Figure 8 shows the three ways of life that we built into the study:
# steady influencers, an influenced group that catches up, and a group that stays low. The roles
# were found without these levels, from whether each day beat the day before.

# %% mystnb={"image": {"alt": "Weekly mean steps by recovered role. Influencers stay high, the influenced climb to meet them, and the non-influenced stay low."}}
ax = plots.by_role(steps, "steps", people["role"], ax=figures.axes(figsize=(7.5, 3.2)))
ax.set(
    title="The recovered roles lead different lives", ylabel="Mean steps a day", ylim=(4000, 11000)
)
ax.legend(ncols=3, loc="lower right")
plt.show()

# %% [markdown]
# In a real study there is no truth to compare with. What you can do is score the model on
# [held-out data](../book/glossary.md#held-out-data). Blocks that are real help to predict days that
# the model has not seen, and so give a higher mean log-likelihood.

# %%
train, test = seen.split(test_size=0.2)
scores = {k: cascades.InfluenceBlocks(k, random_state=0).fit(train).score(test) for k in (1, 3)}
pd.Series(scores).rename_axis("blocks").round(3).to_frame("held-out log-likelihood per trial")

# %% [markdown]
# ## How large a study?
#
# ### To measure the steps
#
# Suppose that a message adds 200 steps, and that everyone gets two a week for 120 days. We simulate
# 25 studies of each size, and count those whose interval excludes zero. Their share is the study's
# [power](../book/glossary.md#power).

# %% mystnb={"image": {"alt": "The share of studies that find the effect, against the number of people. Both curves rise to one, the randomised one at about half the size."}}
power = {}
for design, randomised in {"randomised": True, "observed": False}.items():
    studies = evaluate.power([25, 50, 100, 200], effect=200, randomised=randomised, n_studies=25)
    power[design] = studies.groupby("people")["found"].mean()
power = pd.DataFrame(power)
ax = power.plot(style=["o-", "s--"], ax=figures.axes(figsize=(7.5, 3.2)), xticks=power.index)
ax.set(xlabel="People", ylabel="Share of studies that find it", ylim=(0, 1.05))
ax.set_title("Randomising the messages halves the study that you need")
plt.show()

# %%
power.T

# %% [markdown]
# Without randomising, the interval must be wider, and the price is people. Half the effect takes
# four times as many messages. Before you collect data, run `evaluate.power` with your own numbers.
#
# ### To find the roles
#
# Half of all days rise anyway, so one message says very little about its sender. We simulate studies
# of 123 people with this chapter's true influence and fewer or more messages, five of each size.

# %% mystnb={"image": {"alt": "Agreement with the true roles against the number of messages, with a dot for each study: zero at 2,700, about 0.6 at 10,000, and about 0.9 at 30,000."}}
sizes = evaluate.recovery([2_700, 10_000, 30_000], n_studies=5)
ax = plots.recovery(sizes)
ax.set_title("Finding roles takes about 10,000 messages, or 80 a person")
plt.show()

# %%
sizes.groupby("messages").agg(
    found_influence=("any_influence", "sum"),
    found_roles=("blocks", lambda blocks: (blocks > 1).sum()),
    min_ari=("ari", "min"),
    mean_ari=("ari", "mean"),
    max_ari=("ari", "max"),
).round(2)

# %% [markdown]
# A few thousand messages can show *that* there is influence. They cannot show *who* has it, and the
# model then reports one block and no roles. Studies of the same size also differ, and you will run
# only one: plan for the lowest dots, not for the mean. These figures are for a strong effect of 0.7
# between two roles, without confounders or days without a device. Weaker effects need many more
# messages.
#
# ## Key ideas
#
# - EM shares the credit for an outcome among its possible causes, and then re-estimates each cause
#   from its share.
# - A probability needs the failures as well as the successes. Without them it is a share of credit.
# - A cut of a tree of friends cannot find roles that run across friendships.
# - Steps rise on half of all days, and people do not write at random. Compare like days with like,
#   and judge a message by the next day.
# - A message cannot change the past. If it seems to, you are looking at confounding.
# - A day without a count is not a day of zero steps.
# - Ask whether there is any influence before you ask whose it is. The second question needs far
#   more data.
#
# ## Exercises
#
# ### Exercise 1.1: one E-step
#
# A's messages work with probability 0.5 and B's with probability 0.2. Both write to E, whose steps
# rise. With no background, what is A's responsibility in Saito's EM?

# %% tags=["exercise"]
answer = ...

# %% tags=["solution", "hide-cell"]
answer = 0.5 / (1 - (1 - 0.5) * (1 - 0.2))

# %%
check("1.1", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# A rise has probability 0.6, so A's responsibility is 0.5 / 0.6 and B's is 0.2 / 0.6. They add up to
# more than one, because both messages may have worked. CPP's shares always add up to exactly one.
#
# </details>

# %% [markdown]
# ### Exercise 1.2: from two shares to a probability
#
# In a trial that sends messages at random, steps rise on 65% of the days after one message and on
# 50% of the days after none. What is the influence $p$ of a message?

# %% tags=["exercise"]
answer = ...

# %% tags=["solution", "hide-cell"]
answer = 1 - (1 - 0.65) / (1 - 0.5)

# %%
check("1.2", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# A day fails only if both the background and the message fail, so $0.35 = 0.5 (1 - p)$ and
# $p = 0.3$. That is twice the difference of 15 points: on half of the days when a message works, the
# steps would have risen anyway.
#
# </details>

# %% [markdown]
# ### Exercise 1.3: days without a device
#
# `days` has a row for each date and a column for each of the 254 people, with gaps where there is no
# count. Fill the gaps with zeros, as a careless export would. On what share of days, from the second
# on, are the steps at least yesterday's?

# %% tags=["exercise"]
days = all_steps.pivot(index="date", columns="person", values="steps")
answer = ...

# %% tags=["solution", "hide-cell"]
change = days.fillna(0).diff().iloc[1:]
answer = (change >= 0).to_numpy().mean()

# %%
check("1.3", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# Zero is at least zero, so everyone who has left the study succeeds every day. With "more than" in
# place of "at least" they fail every day, and the share drops well below one half. People who have
# left also get few messages, so either rule can open a gap between days with and without messages
# that has nothing to do with influence.
#
# </details>

# %% [markdown]
# ### Exercise 1.4: CPP without EM
#
# Work out the number that CPP gives for `same_day` with a single community, without fitting it. Use
# `same_day.n_activations`, the number of rises after a message, and the table `same_day.arcs`.

# %% tags=["exercise"]
arcs = same_day.arcs
answer = ...

# %% tags=["solution", "hide-cell"]
answer = same_day.n_activations / arcs["successes"].sum()

# %%
check("1.4", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# The responsibilities of each rise add up to one, so their total is the number of rises, whatever EM
# does. The column `failures` plays no part: a million more useless messages on bad days would not
# change the answer. Compare `cascades.CPP(tree, n_blocks=1).fit(same_day).influence_`.
#
# </details>

# %% [markdown]
# ### Exercise 1.5: congratulations
#
# In `praise`, messages do nothing, but people write more to someone who is having a good day. For
# which of the lags 0, 1 and 2 does `cascades.detect_influence` report influence? Answer with a set.

# %% tags=["exercise"]
praise = synthetic.make_benchmark(10_000, influence=0.0, confounders=["congratulations"])
answer = ...

# %% tags=["solution", "hide-cell"]
answer = set()
for lag in (0, 1, 2):
    exposures = cascades.exposures_from_messages(praise.messages, praise.steps, lag)
    if cascades.detect_influence(exposures).any_influence:
        answer.add(lag)

# %%
check("1.5", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# Only lag 0. There the good day causes the message, and daily counts cannot tell that from the
# reverse. A later day's steps cannot have caused an earlier message. The price of `lag=1` is that it
# misses a real effect which is over by midnight.
#
# </details>

# %% [markdown]
# ### Exercise 1.6: one interval from three
#
# In a programme whose messages were not randomised, the three 99% intervals are 210 to 390 steps
# (plain), −60 to 160 (against the future) and 20 to 220 (against the past). What is the lower end
# of the interval that `effect_on_steps` reports?

# %% tags=["exercise"]
answer = ...

# %% tags=["solution", "hide-cell"]
answer = min(210, -60, 20)

# %%
check("1.6", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# The interval runs from −60 to 390, so no effect is claimed, although two of the three exclude
# zero. A plain estimate far above the other two is the mark of drift. The messages may still help:
# this study cannot tell.
#
# </details>

# %% [markdown]
# ## Quiz

# %% [markdown] tags=["quiz"]
# **1. CPP gives 0.9 from one community to another. What does that tell you?**
#
# - A. Nine messages in ten work.
# - B. On days that rose, few other people had written too.
# - C. Steps rise by 90%.
#
# <details><summary>Answers</summary>
#
# - A. No. CPP never counts the messages that failed.
# - B. Right. The number is a share of the credit for a rise.
# - C. No. CPP sees only whether a day rose, not by how much.
#
# </details>

# %% [markdown] tags=["quiz"]
# **2. Steps rise on 62% of days after a message, and on 50% of others. What follows?**
#
# - A. A message works 12% of the time.
# - B. Messages help, though we cannot say how much.
# - C. Nothing yet: the two kinds of day may differ.
#
# <details><summary>Answers</summary>
#
# - A. No. Even at random it would be 24%: half of its work is hidden.
# - B. No. Useless messages sent after low days give this gap.
# - C. Right. Compare like days with like first.
#
# </details>

# %% [markdown] tags=["quiz"]
# **3. Steps go as strongly with later messages as with yesterday's. What is the likely cause?**
#
# - A. Something that drifts raises both steps and messages.
# - B. The effect of a message lasts for days.
# - C. The study is too small.
#
# <details><summary>Answers</summary>
#
# - A. Right. A later message cannot have caused the steps.
# - B. No. That would show in earlier messages, not in later ones.
# - C. No. A larger one would measure the same bias more precisely.
#
# </details>

# %% [markdown] tags=["quiz"]
# **4. An export has 0 steps on days without the device. What should become of those days?**
#
# - A. They stay, since 0 is what was measured.
# - B. They get yesterday's count.
# - C. The people who have any are removed.
# - D. They are left out as days without a count.
#
# <details><summary>Answers</summary>
#
# - A. No. Nothing was measured, and 0 after 0 would count as a rise.
# - B. No. Each would then count as a day that matched yesterday.
# - C. No. That throws away most people, and keeps only the keenest.
# - D. Right. Missing is never zero.
#
# </details>

# %% [markdown] tags=["quiz"]
# **5. With 2,700 messages the model finds influence but no roles. What do you report?**
#
# - A. Everyone has the same influence.
# - B. The study cannot say who moves whom.
# - C. The roles that CPP finds instead.
#
# <details><summary>Answers</summary>
#
# - A. No. At this size it misses even strong roles.
# - B. Right. That takes about 80 messages a person, or more.
# - C. No. CPP's communities follow the tree of friends, not the influence.
#
# </details>
