# %% [markdown]
# # 3. Chronic disease by area, from where people go
#
# *"We can afford to survey only some of our wards this year. Can we estimate the rest from data
# that we already have, such as where people go?"*
#
# Phones leave a trail. Each time someone checks in at a gym, a pub or a kebab shop, we learn a
# little about how life is lived in that place.
# [Wang et al. (2018)](../book/references.md#wang-2018) boiled four million such records down to a
# few **lifestyles**, and used them to predict how 20 chronic diseases were changing in London's wards.
#
# In about 90 minutes you will learn to:
#
# - turn raw check-ins into a table of areas by kinds of venue;
# - fit a topic model by hand, in a few lines of NumPy;
# - run the paper's whole analysis;
# - spot two statistics that look good even when there is nothing to find;
# - predict unsurveyed areas with honest intervals, and choose where to survey next;
# - trust each figure as far as its sample deserves, and find the areas that are surely high.
#
# > **The city in this chapter is simulated.** The paper's check-ins are private, so we made a city
# > of the same size in which we know the truth. Its links between lifestyles and diseases are
# > drawn at random and say nothing about real health. The
# > [companion](real_data/3_mobility.ipynb) uses real data from New York, London and Scotland, and the
# > [template](your_data/3_mobility.ipynb) takes your own files.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Markdown
from sklearn.metrics import adjusted_rand_score

from helpers import datasets, figures, report, topics
from helpers.exercises import check
from helpers.topics import plots

figures.use_theme()

# %% [markdown]
# ## The data
#
# A [check-in](../book/glossary.md#check-in) says that somebody was at some kind of venue, its
# *category*, at some place. Here is a small raw sample.

# %%
folder = datasets.example_path("3_mobility")
checkins = topics.read_checkins(folder / "checkins.csv")
checkins[["category", "latitude", "longitude"]].head(3)

# %% [markdown]
# Health is recorded by area, so each point must be placed in one. That is a
# [spatial join](../book/glossary.md#spatial-join) with a file of boundaries. Then we count.

# %%
boundaries = topics.read_boundaries(folder / "boundaries.geojson")
coordinates = topics.area_centres(boundaries)  # in km, for later
report(topics.count_checkins(checkins, boundaries))

# %% [markdown]
# The same count over all four million check-ins gives the table that the paper calls $Y$, with one
# row for each area and one column for each category.

# %%
counts = topics.read_counts(folder / "counts.csv")
counts.loc[["W001", "W200", "W567"], ["Pub", "Gym", "Museum", "Kebab shop"]].astype(int)

# %% [markdown]
# The rows differ enormously in size. The paper's Figure 1b maps the number of venues to make this
# point; we map check-ins. Note the logarithmic scale.

# %% mystnb={"image": {"alt": "Map of the simulated city's 567 areas coloured by number of check-ins, from under a hundred at the edge to hundreds of thousands in the centre."}}
totals = counts.sum(axis=1)
_, ax = plt.subplots(figsize=(7.5, 4.6))
plots.area_map(totals, boundaries, label="Check-ins", log=True, limits=(50, 100_000), ax=ax)
ax.set_title("The centre is busy, and the edge is barely seen")
plt.show()

# %% tags=["remove-input"]
Markdown(
    f"The busiest area has {totals.max():,.0f} check-ins, while {(totals < 100).sum()} areas have "
    f"fewer than 100. Of all the cells in the table, {(counts == 0).mean(axis=None):.0%} are zero."
)

# %% [markdown]
# The outcome is not how common a disease is, its [prevalence](../book/glossary.md#prevalence) $m$,
# but how fast that is changing: the [evolution rate](../book/glossary.md#evolution-rate)
#
# $$h = \frac{m_{\text{this year}} - m_{\text{last year}}}{m_{\text{last year}}}.$$
#
# A rise from 4% to 5% is a rate of 0.25. The rates of 2013 form the table $H$ that we want to
# predict. We keep the earlier years for the paper's baselines.

# %%
rates = topics.evolution_rates(topics.read_outcomes(folder / "prevalence.csv"))
outcomes, history = rates.loc[2013], rates.loc[:2012]
outcomes[["Asthma", "Diabetes", "Obesity"]].head(3).round(2)

# %% [markdown]
# Because we built the city, we also hold the answers. It has 8 lifestyles, and its 426 categories
# fall into 20 clusters. Each disease has the average rate that the paper reports. Of its variance
# between areas, 20% comes from lifestyles, 20% from a smooth pattern on the map, and 60% is noise.
# So even a perfect model would remove only 40% of the error of guessing the average.
#
# We also build its [null](../book/glossary.md#null) twin, with the same check-ins and the same
# average for each disease, in which the differences between areas are pure noise.

# %%
city = topics.synthetic.make_study()
null = topics.synthetic.make_study(activity=0, spatial=0)

# %% tags=["remove-cell", "guard"]
assert np.allclose(city.outcomes, outcomes)

# %% [markdown]
# ## The idea, worked by hand
#
# Take a town of five areas and four categories.

# %%
town = pd.DataFrame(
    [[120, 80, 0, 0], [95, 62, 28, 15], [30, 22, 98, 50], [0, 0, 130, 70], [70, 50, 52, 28]],
    index=["A", "B", "C", "D", "E"],
    columns=["Gym", "Park", "Pub", "Kebab shop"],
)
town

# %% [markdown]
# You can see two ways of life here. One goes to gyms and parks, the other to pubs and kebab shops,
# and areas B, C and E have some of each. A [topic model](../book/glossary.md#topic-model) finds
# such patterns by itself. The idea comes from the study of texts
# ([Blei et al. 2003](../book/references.md#blei-2003)), with areas for documents and categories for
# words. It tells this story about each check-in:
#
# 1. Pick a [lifestyle](../book/glossary.md#lifestyle) $k$ from the area's **mix** $L_{ik}$.
# 2. Pick a category $c$ from that lifestyle's **profile** $\beta_{kc}$.
#
# If we knew the lifestyle behind every check-in, we could get mixes and profiles by counting. If
# we knew the mixes and profiles, we could work out the lifestyles.
# [EM](../book/glossary.md#em) breaks the circle: start with a guess, and do each in turn.

# %%
Y = town.to_numpy()
mix = np.full((5, 2), 0.5)
profiles = np.array([[0.3, 0.25, 0.25, 0.2], [0.2, 0.25, 0.25, 0.3]])

# %% [markdown]
# The **E-step** shares each check-in between the lifestyles by Bayes' rule. Lifestyle $k$'s share
# is called its [responsibility](../book/glossary.md#responsibility):
#
# $$r_{ikc} = \frac{L_{ik}\,\beta_{kc}}{\sum_l L_{il}\,\beta_{lc}}.$$


# %%
def e_step(mix, profiles):
    joint = mix[:, :, None] * profiles[None, :, :]  # area, lifestyle, category
    return joint / joint.sum(axis=1, keepdims=True)


pd.DataFrame(e_step(mix, profiles)[0], ["Lifestyle 1", "Lifestyle 2"], town.columns)

# %% [markdown]
# In area A, our guess gives lifestyle 1 a 60% share of each visit to the gym. The **M-step** takes
# these shares as if they were observed, and counts:
#
# $$L_{ik} \propto \sum_c Y_{ic}\,r_{ikc}, \qquad \beta_{kc} \propto \sum_i Y_{ic}\,r_{ikc}.$$


# %%
def m_step(responsibility):
    shared = Y[:, None, :] * responsibility
    by_area, by_category = shared.sum(axis=2), shared.sum(axis=0)
    return (
        by_area / by_area.sum(axis=1, keepdims=True),
        by_category / by_category.sum(axis=1, keepdims=True),
    )


# %% [markdown]
# That is the whole algorithm. Repeat it, and keep every round.

# %%
rounds = [(mix, profiles)]
for _ in range(40):
    rounds.append(m_step(e_step(*rounds[-1])))

# %% [markdown]
# Drag the slider. At first the lifestyles are nearly alike. Within a few rounds a slight lean
# becomes a clear split, and the [likelihood](../book/glossary.md#likelihood) rises at every step.

# %% tags=["hide-input"] mystnb={"image": {"alt": "The five areas' mixes and the two lifestyles' profiles after EM: one lifestyle is gyms and parks, the other pubs and kebab shops."}}
log_likelihoods = [(Y * np.log(L @ beta)).sum() for L, beta in rounds]


def draw_round(number, ax):
    figure, colours = ax.figure, [figures.ACCENT, figures.PALETTE[3]]
    ax.remove()
    left, right = figure.subplots(1, 2)
    L, beta = rounds[number]
    names = ["Lifestyle 1", "Lifestyle 2"]
    pd.DataFrame(L, town.index, names).plot.bar(
        stacked=True, color=colours, rot=0, legend=False, ax=left
    )
    pd.DataFrame(beta.T, town.columns, names).plot.bar(color=colours, rot=0, ax=right)
    left.set(xlabel="Area", ylabel="Share of the area's check-ins", title="Mixes", ylim=(0, 1))
    right.set(ylabel="Share of the lifestyle's check-ins", title="Profiles", ylim=(0, 0.85))
    right.legend(ncols=2, loc="upper center")
    figure.suptitle(f"Round {number}: log-likelihood {log_likelihoods[number]:,.0f}")


figures.slider(
    draw_round,
    [0, 1, 2, 3, 4, 5, 6, 8, 12, 40],
    label="EM round",
    alt="Each area's mix of two lifestyles, and each lifestyle's profile",
    figsize=(7.5, 3.4),
)

# %% tags=["remove-cell", "guard"]
assert (np.diff(log_likelihoods) > -1e-9).all()

# %% [markdown]
# `helpers` takes the same step, in `em_step` of `helpers/topics/lifestyles.py`. It is written as
# matrix products, so that it never builds the three-way table of responsibilities. The last two
# arguments are priors, which we switch off here.

# %%
fast, by_hand = topics.em_step(Y, mix, profiles, 0, 0), rounds[1]
np.allclose(fast[0], by_hand[0]) and np.allclose(fast[1], by_hand[1])

# %% [markdown]
# Now for health. Suppose that areas A to D were surveyed, and E was not. Give each lifestyle an
# effect $\Lambda_k$ on the disease, so that an area's rate is $\sum_k L_{ik}\Lambda_k$. Least
# squares finds the effects from four areas, and E's mix does the rest.

# %%
mix = rounds[-1][0]
surveyed_rates = [-0.02, 0.00, 0.07, 0.10]
effects = np.linalg.lstsq(mix[:4], surveyed_rates)[0]
pd.DataFrame(
    {
        "share of lifestyle 1": mix[:, 0],
        "surveyed": [*surveyed_rates, np.nan],
        "predicted": mix @ effects,
    },
    index=town.index,
).round(2)

# %% [markdown]
# We have a prediction for an area that nobody surveyed. The rest of the paper is this idea at the
# scale of a city.
#
# ## The paper's analysis
#
# ### Do check-ins and diseases go together?
#
# The paper opens with a heat map (its Figure 1a). For each disease it sorts the areas by evolution
# rate, cuts them into 19 bins, and correlates the bins' mean rates with their mean check-ins.

# %% mystnb={"image": {"alt": "Heat map of binned correlations between 7 diseases and the 17 busiest categories, with many strong red and blue cells."}}
common = ["Asthma", "Cancer", "Depression", "Diabetes", "Heart failure", "Hypertension", "Obesity"]
busiest = counts[counts.sum().nlargest(17).index]
binned = topics.binned_correlation(busiest, outcomes[common], n_bins=19)

ax = figures.heatmap(binned, limits=(-1, 1), label="Correlation of bin means")
ax.set(title="After binning, many venues seem tied to a disease", xlabel="", ylabel="")
plt.show()

# %% tags=["remove-input"]
Markdown(
    f"The correlations run from {binned.min(axis=None):.2f} to {binned.max(axis=None):.2f}. "
    "Keep this picture in mind; we will come back to it."
)

# %% [markdown]
# The method itself (the paper's Figure 2) has three stages, which we take in turn.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Flow chart. Transitions give vectors by word2vec, and vectors give clusters by a Gaussian mixture. Clusters pool the check-ins. The pooled check-ins and the surveyed rates together give lifestyles, which give predicted rates."}}
boxes = {
    "Transitions": (0, 1), "Vectors $\\phi$": (1, 1), "Clusters $\\pi$": (2, 1), "Check-ins $Y$": (1, 0),
    "Pooled\n$X = Y\\pi$": (2, 0), "Lifestyles\n$L, \\beta, \\Lambda$": (3, 0), "Surveyed\nrates $H$": (3, 1),
    "Predicted\nrates $L\\Lambda^T$": (4, 0),
}  # fmt: skip
_, ax = plt.subplots(figsize=(7.5, 2.5))
drawn = []
for number, (name, place) in enumerate(boxes.items()):
    fill = "#EEEEEE" if number in (0, 3, 6) else "#FBE3AE"
    style = {"boxstyle": "round,pad=0.5", "fc": fill, "ec": figures.BASELINE}
    drawn.append(ax.annotate(name, place, ha="center", va="center", bbox=style))
for start, end in [(0, 1), (1, 2), (2, 4), (3, 4), (4, 5), (6, 5), (5, 7)]:
    ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
    arrow = {"arrowstyle": "-|>", "color": figures.TRUTH, **ends}
    ax.annotate("", drawn[end].xy, drawn[start].xy, arrowprops=arrow)
for stage, place in {"1. Embed": (1, 1.35), "2. Cluster": (2, 1.35), "3. Fit": (3, -0.55)}.items():
    ax.annotate(stage, place, ha="center", style="italic")
ax.set(xlim=(-0.45, 4.45), ylim=(-0.6, 1.6), title="Three tables (grey) lead to one prediction")
ax.set_axis_off()
plt.show()

# %% [markdown]
# ### Stage 1: which venues are alike?
#
# With 426 categories, a quiet area's row is nearly all zeros. It would help to pool categories
# that play the same part in people's lives. The clue is in
# [transitions](../book/glossary.md#transition): where people go next.

# %%
transitions = topics.read_transitions(folder / "transitions.csv")
from_pubs = transitions.query("source == 'Pub'").nlargest(3, "count")
from_pubs.astype({"count": int}).reset_index(drop=True)

# %% [markdown]
# The paper borrows word2vec from the study of language. It gives each category a vector of 100
# numbers, an [embedding](../book/glossary.md#embedding), and adjusts the vectors until they can tell
# real transitions from made-up ones. Categories with the same neighbours end up pointing the same
# way. As in the paper's Figure 1c, we look for those nearest to women's stores. Nearness is measured
# in all 100 dimensions, so a picture of three shows it only roughly.

# %% mystnb={"image": {"alt": "Three-dimensional view of 426 category vectors in small clumps. Women's store and its five nearest categories, all fashion shops, lie together."}}
vectors = topics.embed_categories(transitions, n_dimensions=100)

ax = plots.embedding_view(vectors, "Women's store")
ax.figure.suptitle("The nearest venues to a women's store are other fashion shops")
plt.show()

# %% tags=["remove-input"]
nearest = topics.nearest_categories(vectors, "Women's store").index
Markdown(f"The nearest are: {', '.join(nearest).lower()}. The model never saw their names.")

# %% tags=["remove-cell", "guard"]
assert (city.clusters[nearest] == "Clothes").all()

# %% [markdown]
# ### Stage 2: clusters of venues
#
# A [Gaussian mixture](../book/glossary.md#gaussian-mixture), also fitted by EM, groups the vectors
# into 20 clusters. It gives each category's probability $\pi$ of belonging to each. We name a
# cluster after its two most visited members, and list two clusters as the paper's Table 2 does.
#
# > The paper lets each cluster take any shape. With about 21 categories to a cluster and 100
# > dimensions, such a shape cannot be estimated, so our clusters are round.
# > `covariance="full"` gives the paper's version.

# %%
membership = topics.cluster_categories(vectors, n_clusters=20, counts=counts)
cluster = membership.idxmax(axis=1)

# %% tags=["hide-input"]
members = {name: cluster.index[cluster == name] for name in cluster[["Park", "Nightclub"]]}
Markdown("\n".join(f"- **{name}:** {', '.join(kinds).lower()}" for name, kinds in members.items()))

# %% [markdown]
# Are these the true clusters? The [adjusted Rand index](../book/glossary.md#adjusted-rand-index)
# is 1 when two groupings are the same, and near 0 when they agree only by chance.

# %%
round(adjusted_rand_score(city.clusters, cluster[city.clusters.index]), 2)

# %% [markdown]
# We took a short cut. The paper runs gensim's word2vec
# ([Řehůřek and Sojka 2010](../book/references.md#rehurek-2010)), which reads transitions one at a time. But
# the loss that it minimises depends only on *how often* each pair occurs, so `embed_categories`
# works on the table of counts instead. The paper's route is `method="word2vec"`, which needs
# Python 3.13. Our [benchmarks](../book/performance.ipynb) run both routes on this city: they find
# the same clusters, with an index of 1.00, and gensim takes many times as long.
#
# ### Stage 3: the collaborative topic model
#
# Pooling turns 426 columns into 20: $X = Y\pi$. The
# [collaborative topic model](../book/glossary.md#collaborative-topic-model) (CTM), adapted from
# [Wang and Blei (2011)](../book/references.md#wang-2011), then explains
# check-ins and diseases with the *same* mixes, for $K = 50$ lifestyles:
#
# $$X_i \sim \text{Multinomial}(L_i\,\beta), \qquad h_{ij} \sim \text{Normal}(L_i \cdot \Lambda_j,\ \sigma^2).$$
#
# It alternates two steps. EM fits $L$ and $\beta$ to the check-ins, as we did by hand. Then
# gradient descent nudges $L$ and $\Lambda$ to fit the surveyed rates, and that $L$ becomes the
# prior for the next round of EM.
#
# The paper compares this, *CTM + GMM*, with four others: the same model without clusters;
# [matrix factorisation](../book/glossary.md#matrix-factorisation) (PMF) of the rates alone; and two
# regressions on each area's earlier rates.

# %%
published = {
    "Boosting": topics.HistoryRegression(history, "boosting"),
    "Support vectors": topics.HistoryRegression(history, "svr"),
    "PMF": topics.PMF(n_factors=50),
    "CTM": topics.CollaborativeTopicModel(n_lifestyles=50),
    "CTM + GMM": topics.CollaborativeTopicModel(n_lifestyles=50, membership=membership),
}

# %% [markdown]
# Each model trains on a random 70% or 80% of the areas and predicts the
# [held-out](../book/glossary.md#held-out-data) rest, 20 times over. The scores are the mean squared
# error (MSE) and an R². This is the paper's Figure 3, with one more row that `helpers` always
# adds: the [training mean](../book/glossary.md#training-mean), which predicts each disease's
# average everywhere.

# %%
splits = topics.repeated_splits(published, counts, outcomes, train_shares=(0.7, 0.8), n_repeats=20)
scores = splits.groupby("model", sort=False)[["mse", "r2_across_diseases", "r2_by_disease"]].mean()
scores.round({"mse": 4, "r2_across_diseases": 2, "r2_by_disease": 2})

# %% tags=["hide-input"] mystnb={"image": {"alt": "Bar charts of mean squared error and R squared for six models. PMF is far worse than the rest; CTM with clusters is best, but only a little ahead of the training mean."}}
colours = dict.fromkeys(published, figures.PUBLISHED)
figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.6), sharey=True)
plots.split_scores(splits, "mse", colours=colours, ax=left)
plots.split_scores(splits, "r2_across_diseases", colours=colours, ax=right)
left.set_xlabel("Mean squared error (lower is better)")
right.set_xlabel("The paper's R² (higher is better)")
figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=2)
figure.suptitle("CTM + GMM comes first, but the training mean is close behind")
plt.show()

# %% tags=["remove-input"]
gain = 1 - scores.loc["CTM + GMM", "mse"] / scores["mse"]
Markdown(
    f"As in the paper, CTM + GMM has the lowest error, though narrowly. Clustering lowers it by {gain['CTM']:.0%} "
    "in our simulated city; the paper reports 7.6% in London. It also reports an error 45.7% below "
    f"that of the regressions on history, where we see {gain['Support vectors']:.0%}. That gap "
    "depends on how much one year's pattern carries over to the next, which in a simulation is our "
    "choice, so the two figures need not agree."
)

# %% tags=["remove-cell", "guard"]
assert scores["mse"].idxmin() == "CTM + GMM"

# %% [markdown]
# ### Disease by disease
#
# The paper's Tables 1 and 3 list the 20 diseases, with each one's mean rate and an R² of its own.
# Our mean rates follow the paper's by construction. Our R² comes from five-fold
# [cross-validation](../book/glossary.md#cross-validation) in the simulated city.

# %% tags=["hide-input"]
held_out = topics.cross_validate(published["CTM + GMM"], counts, outcomes)
r2 = topics.r2_by_disease(outcomes, held_out.predictions["CollaborativeTopicModel"])
paper = datasets.load_published("3_table3").set_index("disease")
table3 = pd.DataFrame(
    {
        "rate, % (paper)": paper["evolution_rate"],
        "rate, % (simulated)": 100 * outcomes.mean(),
        "R² (paper)": paper["r2"],
        "R² (simulated)": r2,
    }
)
table3.round(3).round({"rate, % (simulated)": 2, "R² (simulated)": 2})

# %% tags=["remove-input"]
Markdown(
    "The paper asks whether fast-changing diseases are easier to predict, and finds a correlation "
    f"of only 0.11 between rate and R². Ours is {r2.corr(outcomes.mean()):.2f}, which with 20 "
    "diseases is also within the reach of chance."
)

# %% [markdown]
# ### Which lifestyles go with which diseases?
#
# Last, the paper's Table 4 reads the fitted model: $\beta$ says where a lifestyle checks in, and
# $\Lambda$ which diseases grow with it. Here are the three most common of our 50 simulated
# lifestyles.

# %% tags=["hide-input"]
ctm = published["CTM + GMM"].fit(counts, outcomes)
lines = ["| Lifestyle | Checks in most at | Diseases that grow fastest with it |", "|---|---|---|"]
for k in ctm.mix_.mean().nlargest(3).index:
    venues = "; ".join(ctm.profiles_.loc[k].nlargest(2).index)
    diseases = ", ".join((ctm.effects_.loc[k] - outcomes.mean()).nlargest(3).index)
    lines.append(f"| {k} | {venues} | {diseases} |")
Markdown("\n".join(lines))

# %% [markdown]
# It is tempting to find a medical story in each row. Resist: we drew these effects at random. Even
# in real data they would describe areas and not people, the
# [ecological fallacy](../book/glossary.md#ecological-fallacy), and those who check in somewhere
# need not live there. The paper, too, makes no causal claim.
#
# ## Does it hold up?
#
# A good test of any analysis is to run it where there is nothing to find. That is what the null
# city is for.
#
# ### What the R² rewards
#
# R² compares a model's errors with those of a simple guess. In the paper's Figure 3 that guess is
# the *area's* mean over all diseases, $\bar h_i$:
#
# $$R^2 = 1 - \frac{\sum_{ij} (h_{ij} - \hat h_{ij})^2}{\sum_{ij} (h_{ij} - \bar h_i)^2}.$$
#
# But in the paper's year palliative care grew by 22% and one kind of heart failure fell by 44%. Any
# model that learns those averages beats $\bar h_i$ easily, with no idea which area is which. Watch
# it happen in null cities, as we vary how much areas differ.

# %%
rows = {}
for spread in (0.05, 0.10, 0.15, 0.20, 0.25):
    noise = topics.synthetic.make_study(activity=0, spatial=0, spread=spread).outcomes
    guess = topics.TrainingMean().fit(counts, noise.iloc[::2]).predict()
    rows[spread] = {
        "R² across diseases (the paper's Figure 3)": topics.r2_across_diseases(
            noise.iloc[1::2], guess
        ),
        "R² by disease (the paper's Table 3)": topics.r2_by_disease(noise.iloc[1::2], guess).mean(),
    }
empty_r2 = pd.DataFrame(rows).T

# %% tags=["hide-input"] mystnb={"image": {"alt": "Line chart. For the training mean in cities with no signal, R squared across diseases is high when areas differ little and falls as they differ more, while R squared by disease stays at zero."}}
ax = empty_r2.plot(marker="o", color=[figures.PUBLISHED, figures.RECOMMENDED], figsize=(7.5, 3.4))
ax.set(xlabel="Standard deviation of the rates between areas", ylabel="R² of the training mean")
ax.set(xticks=empty_r2.index, ylim=(-0.1, 1))
ax.set_title("With nothing to find, one R² can be high while the other stays at zero")
plt.show()

# %% tags=["remove-input"]
across = empty_r2.iloc[:, 0]
Markdown(
    f"Knowing nothing about areas scores {across[0.05]:.2f}, {across[0.10]:.2f} or "
    f"{across[0.25]:.2f}, according to the spread. Only what a model adds to that is skill."
)

# %% [markdown]
# The R² of the paper's Table 3 is sound. It compares with each *disease's* mean, so averages cannot
# inflate it, and the published values of 0.13 to 0.18 are the paper's best evidence of real skill.
#
# The same point tells against one of the paper's baselines, matrix factorisation (PMF). An unsurveyed area has no rates to factorise, so PMF
# predicts zero for it, which is worse than the average. Beating PMF proves little.

# %%
float(topics.PMF().fit(counts, outcomes.iloc[:400]).predict().iloc[400:].abs().max(axis=None))

# %% [markdown]
# ### What binning rewards
#
# The paper's heat map sorts the areas by a disease's rate, cuts them into 19 bins, and correlates
# the bins' mean rates with their mean check-ins. Take the strongest such correlation among seven
# diseases and the 17 busiest categories, and plot the areas behind it.

# %%
common = ["Asthma", "Cancer", "Depression", "Diabetes", "Heart failure", "Hypertension", "Obesity"]
busiest = counts[counts.sum().nlargest(17).index]
binned = topics.binned_correlation(busiest, outcomes[common], n_bins=19)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two scatter plots of the same data. The 567 areas form a shapeless cloud; the means of 19 bins lie in a narrow, sloping band."}}
disease, venue = binned.abs().stack().idxmax()
pair = pd.DataFrame({"rate": outcomes[disease], "visits": counts[venue]}).sort_values("rate")
# Areas with equal rates have no order, so they share their check-ins.
shared = pair.assign(visits=pair.groupby("rate")["visits"].transform("mean"))
bin_means = shared.groupby(np.arange(len(pair)) // 30).mean()
figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.3), sharex=True, sharey=True)
left.scatter(pair["rate"], pair["visits"], s=10, alpha=0.5, lw=0, color=figures.RECOMMENDED)
right.scatter(bin_means["rate"], bin_means["visits"], color=figures.PUBLISHED)
for ax, points, name in ((left, pair, "areas"), (right, bin_means, "bin means")):
    ax.set_title(f"{len(points)} {name}: r = {points['rate'].corr(points['visits']):.2f}")
    ax.set_xlabel(f"{disease}, evolution rate")
left.set(yscale="symlog", ylim=(-0.3, 20_000), ylabel=f"Check-ins: {venue.lower()}")
figure.suptitle("Averaging hides the scatter, and the correlation soars")
plt.show()

# %% tags=["remove-cell", "guard"]
assert np.isclose(bin_means.corr().iloc[0, 1], binned.loc[disease, venue])

# %% [markdown]
# A correlation measures how little scatter there is, and binning averages the scatter away. It also
# leaves only 19 points, which a few busy areas can sway, so chance alone gives large values. Here is the typical size of a
# correlation in the heat map, with and without bins, in our city and in the null.

# %%
pd.DataFrame(
    {
        name: {
            kind: topics.binned_correlation(busiest, table[common], n_bins).abs().mean(axis=None)
            for kind, n_bins in (("between areas", None), ("between 19 bins", 19))
        }
        for name, table in (("our city", outcomes), ("null city", null.outcomes))
    }
).round(2)

# %% [markdown]
# Binning pure noise gives larger correlations than the real ones between areas. Report the
# correlation between areas.
#
# ### Are the 50 lifestyles real?
#
# The paper's model, *CTM + GMM*, pools the categories into 20 clusters and then fits 50
# lifestyles. Fifty cannot be pinned down by 20 columns: many different sets explain the counts
# equally well. To see it, fit from two random starts, pair up the lifestyles as well as possible,
# and ask how well their effects on disease agree.

# %%
from scipy.optimize import linear_sum_assignment

vectors = topics.embed_categories(topics.read_transitions(folder / "transitions.csv"))
membership = topics.cluster_categories(vectors, n_clusters=20, counts=counts)


def agreement(n_lifestyles):
    one, other = (
        topics.CollaborativeTopicModel(n_lifestyles, membership=membership, random_state=seed).fit(
            counts, outcomes
        )
        for seed in (0, 1)
    )
    likeness = np.corrcoef(one.mix_.T, other.mix_.T)[:n_lifestyles, n_lifestyles:]
    partner = linear_sum_assignment(likeness, maximize=True)[1]
    first, second = (model.effects_ - outcomes.mean() for model in (one, other))
    return np.corrcoef(first.to_numpy().ravel(), second.to_numpy()[partner].ravel())[0, 1]


pd.Series({f"{k} lifestyles": agreement(k) for k in (8, 50)}).round(2).to_frame("correlation")

# %% [markdown]
# With 8 lifestyles the two runs tell the same story. With 50 they do not, so a table like Table 4
# would change with the seed. Lifestyles are worth reading when there are few of them. Here are
# eight, fitted to the check-ins alone.

# %% mystnb={"image": {"alt": "Eight small bar charts, one for each fitted lifestyle, showing the five venues that set it apart, such as pubs and nightclubs, or parks and gyms."}}
lifestyles = topics.Lifestyles(n_lifestyles=8).fit(counts)
grid = plots.lifestyle_pictures(lifestyles)
grid[0, 0].figure.suptitle("Eight lifestyles are few enough to recognise")
plt.show()

# %% tags=["remove-input"]
match = np.corrcoef(lifestyles.profiles_, city.profiles[counts.columns])[:8, 8:].max(axis=0)
Markdown("Each of the eight true profiles has a fitted one that correlates with it above 0.99.")

# %% tags=["remove-cell", "guard"]
assert match.min() > 0.99

# %% [markdown]
# ### Does the alternation help?
#
# The paper's model alternates EM on the check-ins with gradient descent on the rates. The two pull
# $L$ towards different goals, and no single quantity improves from round to round. The paper does
# not say when to stop. From here on we score by the
# [error ratio](../book/glossary.md#error-ratio): a model's held-out squared error divided by the
# training mean's. A ratio of 1 means no skill, and in this city 0.6 would be perfect.

# %%
by_rounds = {
    f"CTM + GMM, rounds: {n}": topics.CollaborativeTopicModel(membership=membership, n_rounds=n)
    for n in (1, 2, 5)
}
rounds_ratio = topics.cross_validate(by_rounds, counts, outcomes).summary[["ratio"]]
rounds_ratio.round(2)

# %% tags=["remove-cell", "guard"]
assert rounds_ratio["ratio"].iloc[1:].is_monotonic_increasing

# %% [markdown]
# More rounds make it worse. Gradient descent bends the mixes of surveyed areas towards their own
# noise, and unsurveyed areas get no such bend. How fast this happens depends on step sizes that the
# paper leaves open, so this is a finding about our reading of it. Our default is two rounds, the fewest in which the rates reach the topics at all.
#
# So the paper's idea is sound: activity does predict disease. But the model is more intricate than
# the data can support, it gives no measure of doubt, and it never looks at the map.
#
# ## The recommended model
#
# `AreaPredictor` rests on one idea: **areas that are alike have alike outcomes**, whether they are
# alike in what people do or in where they are. It is a
# [Gaussian process](../book/glossary.md#gaussian-process), in which the covariance between areas $i$
# and $j$ is
#
# $$K_{ij} \propto \underbrace{a\ z_i \cdot z_j}_{\text{activity}} + \underbrace{b\,(1 + d_{ij})\,e^{-d_{ij}}}_{\text{position}} + \underbrace{[i = j]}_{\text{noise}}.$$
#
# Here $z_i$ holds the square roots of the area's shares of check-ins. The shares are first pulled
# towards the average area's, so that an area with three check-ins does not look extreme. And $d_{ij}$ is
# the distance, scaled by a *range*. The last term is 1 for an area with itself, and otherwise 0.
# For each disease, the data decide on the strengths $a$ and $b$ and on the range. Where its own
# data leave doubt, a disease leans towards the settings that suit the others.
#
# Let us survey 70% of the areas, and fit it.

# %%
survey = outcomes.sample(frac=0.7, random_state=0)
model = topics.AreaPredictor().fit(counts, survey, coordinates)
model.variance_shares_.mean().round(2).to_frame("mean share of variance")

# %% [markdown]
# That is close to the 20, 20 and 60 per cent that we built in. There is no magic in the prediction
# either. It is the mean, plus a weighted sum of how far the surveyed areas lie from the mean:
#
# $$\hat h_{\text{new}} = \bar h + K_{\text{new, surveyed}}\ K_{\text{surveyed, surveyed}}^{-1}\,(h - \bar h).$$

# %%
from scipy.spatial.distance import cdist

z = topics.activity_features(counts.to_numpy())
a, b, range_km = model.kernel_.loc["Diabetes"]
d = np.sqrt(3) * cdist(coordinates, coordinates) / range_km
K = a * z @ z.T + b * (1 + d) * np.exp(-d) + np.eye(len(d))

seen = counts.index.isin(survey.index)
h = outcomes.loc[seen, "Diabetes"]
by_hand = h.mean() + K[~seen][:, seen] @ np.linalg.solve(K[seen][:, seen], h - h.mean())
difference = by_hand - model.predict().loc[~seen, "Diabetes"]
print(
    f"Predictions vary by {by_hand.std():.3f}; ours and the model's differ by {difference.std():.3f}."
)

# %% [markdown]
# The two agree closely. They differ a little because `AreaPredictor` writes the spatial part as a
# sum of smooth waves, which lets it handle a whole country. The code is `Process.fit`, in
# `helpers/topics/recommended/gaussian_process.py`.
#
# Because the city is simulated, we can put the prediction beside the truth.

# %% tags=["hide-input", "cover"] mystnb={"image": {"alt": "Three maps of the change in diabetes in the simulated city: a noisy survey with grey gaps, the model's prediction for every area, and the true pattern, which the prediction resembles."}}
views = {
    "Surveyed (grey: not)": survey,
    "Predicted": model.predict(),
    "Truth, without noise": city.expected,
}
centre = outcomes["Diabetes"].mean()
figure, row = plt.subplots(1, 3, figsize=(7.5, 2.9))
for ax, (name, table) in zip(row, views.items(), strict=True):
    limits = (centre - 0.15, centre + 0.15)
    plots.area_map(table["Diabetes"], boundaries, label="Evolution rate", limits=limits, ax=ax)
    ax.set_title(name, loc="center", weight="normal")
figure.suptitle("From a noisy, patchy survey of diabetes, the model recovers the pattern")
plt.show()

# %% tags=["remove-input"]
likeness = model.predict()[~seen].corrwith(city.expected[~seen])
Markdown(
    f"In the unsurveyed areas, prediction and truth correlate at {likeness['Diabetes']:.2f} for "
    f"diabetes, and at {likeness.mean():.2f} for the average disease."
)

# %% [markdown]
# ### How does it compare?
#
# We test it in two ways. **Random folds** hide scattered areas, whose neighbours are mostly
# surveyed. Hiding **whole districts** is harder, and is the fair test if your gaps are whole
# districts too. We add two simpler models: position alone, and eight lifestyles followed by ridge
# regression, which is our hand-worked example with a penalty on large effects.

# %%
clusters = topics.cluster_categories(topics.embed_categories(city.transitions))
models = {
    "CTM": topics.CollaborativeTopicModel(),
    "CTM + GMM": topics.CollaborativeTopicModel(membership=clusters),
    "Topics, then ridge": topics.TopicRidge(n_lifestyles=8),
    "Position only": topics.AreaPredictor(use_activity=False),
    "AreaPredictor": topics.AreaPredictor(),
}
scattered = topics.cross_validate(models, counts, outcomes, coordinates)
whole = topics.cross_validate(
    models, counts, outcomes, coordinates, districts=boundaries["district"]
)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Bar charts of error ratios for six models, with random folds and with whole districts held out. AreaPredictor is lowest in both. Position alone loses much of its skill when districts are held out."}}
colours = dict.fromkeys(["CTM", "CTM + GMM"], figures.PUBLISHED)
colours |= {"Topics, then ridge": figures.ACCENT, "Position only": figures.PALETTE[4]}
figure, row = plt.subplots(1, 2, figsize=(7.5, 3.2), sharex=True, sharey=True)
for ax, result, name in zip(
    row, (scattered, whole), ("Random folds", "Whole districts"), strict=True
):
    plots.error_ratios(result, colours=colours, ax=ax).set_title(name, weight="normal")
figure.suptitle("Activity and position together beat either alone")
plt.show()

# %% tags=["remove-input"]
near, far = scattered.summary, whole.summary
Markdown(
    f"`AreaPredictor` reaches {near.loc['AreaPredictor', 'ratio']:.2f}, against "
    f"{near.loc['CTM + GMM', 'ratio']:.2f} for the paper's model. With whole districts hidden, "
    f"position alone slips from {near.loc['Position only', 'ratio']:.2f} to "
    f"{far.loc['Position only', 'ratio']:.2f}, while the models of activity hardly move: check-ins "
    "reach where neighbours do not. The whiskers are two standard errors."
)

# %% tags=["remove-cell", "guard"]
assert near["ratio"].idxmin() == far["ratio"].idxmin() == "AreaPredictor"

# %% [markdown]
# Now we can put the paper's own question fairly: **what does activity add** to what position
# already tells us? Each disease gets its own verdict, since an average can hide a failure.

# %%
added = scattered.verdicts("AreaPredictor", against="Position only")
added.loc[["Asthma", "Diabetes", "Obesity"]].round(2)

# %% tags=["remove-input"]
Markdown(
    f"Activity removes {1 - added['ratio'].mean():.0%} of the remaining error for the average "
    f"disease, and clearly helps {(added['verdict'] == 'better').sum()} of the 20. On your own "
    "data, `topics.what_activity_adds` makes this comparison in one call."
)

# %% [markdown]
# ### Are its intervals honest?
#
# A 90% [prediction interval](../book/glossary.md#prediction-interval) should hold nine in ten of
# the values that a survey would go on to measure. That share is its *coverage*. And in the null
# city, a trustworthy model should find nothing.

# %%
finalists = {name: models[name] for name in ("CTM + GMM", "AreaPredictor")}
nothing = topics.cross_validate(finalists, counts, null.outcomes, coordinates)
tests = {"Random folds": scattered, "Whole districts": whole, "Null city": nothing}
pd.DataFrame(
    {name: test.summary.loc["AreaPredictor", ["ratio", "coverage"]] for name, test in tests.items()}
).round(2)

# %% tags=["remove-input"]
Markdown(
    "It passes on both counts. In the null city CTM + GMM has a ratio of "
    f"{nothing.summary.loc['CTM + GMM', 'ratio']:.2f}: it fits some of the noise, and does worse "
    "than the average."
)

# %% tags=["remove-cell", "guard"]
assert all(0.87 < test.summary.loc["AreaPredictor", "coverage"] < 0.93 for test in tests.values())

# %% [markdown]
# ## When samples differ in size
#
# So far every figure was equally noisy. In a real survey one ward has 15 respondents and the next
# has 3,000. Here are five areas in a city where 10% have diabetes.

# %%
five = pd.DataFrame(
    {"cases": [4, 0, 9, 56, 390], "asked": [15, 20, 100, 400, 3000]}, ["A", "B", "C", "D", "E"]
)
five["raw"] = five["cases"] / five["asked"]
five.round(2)

# %% [markdown]
# Area A looks the worst and B the best, but two more cases would raise either by ten points or
# more. A raw figure strays from the city's mean $m$ for two reasons. Areas truly differ, with a
# variance $\tau^2$; and a sample of $n$ adds noise, with a variance $v = m(1 - m)/n$. The best
# estimate keeps only the share of the gap that is likely to be real:
#
# $$\hat p = m + \frac{\tau^2}{\tau^2 + v}\,(p_{\text{raw}} - m).$$
#
# This is [shrinkage](../book/glossary.md#shrinkage), the heart of
# [small-area estimation](../book/glossary.md#small-area-estimation). Suppose that $\tau$ is 3 points.


# %%
def shrink(raw, asked, mean=0.10, tau=0.03):
    noise = mean * (1 - mean) / asked
    return mean + tau**2 / (tau**2 + noise) * (raw - mean)


five.assign(estimate=shrink(five["raw"], five["asked"])).round(3)

# %% [markdown]
# The large samples keep their figures, and the small ones move most of the way to 10%. The worst
# area is now D. `AreaPredictor` does the same once it knows how many people were asked, and learns
# $m$ and $\tau$ from the data. Here is a simulated survey of our city, with 15 to 3,000 people in
# four areas out of five.

# %%
cases, precision = topics.read_estimates(
    folder / "samples.csv", diseases=["Diabetes"], people="asked"
)
people = precision["people"]
raw = cases / people

plain = topics.AreaPredictor().fit(None, cases, people=people).predict()
likeness = plain.corrwith(shrink(raw, people)).item()
print(f"Its estimates correlate with ours by hand at {likeness:.2f}.")

# %% [markdown]
# It can do better than one mean for the whole city. Given positions and
# [covariates](../book/glossary.md#covariate), such as the census's measure of deprivation, it
# shrinks each area towards what is usual *for a place like it*. No check-ins are needed. For
# comparison, we also fit the raw figures with no word on their precision.

# %%
census = topics.read_covariates(folder / "samples.csv", variables=["deprivation"])
informed = topics.AreaPredictor().fit(None, cases, coordinates, census, people=people)
uninformed = topics.AreaPredictor().fit(None, raw, coordinates, census)

truth = topics.synthetic.make_survey().truth
size = pd.cut(people["Diabetes"], [0, 100, 1000, 3000], labels=["to 100", "to 1,000", "to 3,000"])
estimates = {"raw": raw, "without sizes": uninformed.predict(), "with sizes": informed.predict()}
squared = pd.DataFrame({name: (x - truth)["Diabetes"] ** 2 for name, x in estimates.items()})
typical_error = 100 * squared.groupby(size.rename("people asked")).mean() ** 0.5
typical_error.round(1)

# %% tags=["remove-cell", "guard"]
assert (typical_error.round(1).min(axis=1) == typical_error.round(1)["with sizes"]).all()
assert typical_error["without sizes"].iloc[-1] > 2 * typical_error["raw"].iloc[-1]

# %% [markdown]
# These are typical errors, in percentage points. Without the sizes, the model does *harm* to the
# large samples: it takes their real differences for noise, and smooths them away. With the sizes, it
# is as good as the raw figure there, and far better elsewhere. If your figures come with standard
# errors or expected cases, give `standard_errors=` or `expected=` instead.
#
# ### Which areas are surely above the average?
#
# Once the model knows the noise, its intervals are for the *true* prevalence. So it can give each
# area's probability of lying above the city's, its
# [exceedance probability](../book/glossary.md#exceedance-probability).

# %% mystnb={"image": {"alt": "Two maps of diabetes in the simulated city. The raw figures are a speckle with grey gaps. The probabilities of being above average form red and blue patches, with dots on the areas that are surely high."}}
figure, (left, right) = plt.subplots(1, 2, figsize=(7.5, 3.9))
plots.area_map(100 * raw["Diabetes"], boundaries, label="Diabetes (%)", limits=(0, 25), ax=left)
plots.exceedance_map(informed, "Diabetes", boundaries, ax=right)
left.set_title("Raw figures (grey: none)", loc="center", weight="normal")
right.set_title("Surely above average (dots)", loc="center", weight="normal")
figure.suptitle("A high figure is not enough: it takes evidence to be sure")
plt.show()

# %% tags=["remove-input"]
sure = informed.exceedance()["Diabetes"] > 0.975
is_high = truth["Diabetes"] > informed.average_["Diabetes"]
top = raw["Diabetes"].nlargest(sure.sum()).index
low, high = informed.predict_interval(0.9)
Markdown(
    f"{sure.sum()} areas have a probability over 0.975, and {is_high[sure].sum()} of them truly are "
    f"above the average. Of the {len(top)} highest raw figures, {is_high[top].sum()} are. The 90% "
    f"intervals hold the truth in {((low < truth) & (truth < high)).mean(axis=None):.0%} of the "
    "areas."
)

# %% [markdown]
# That is a little short. All the intervals rest on one estimate of $\tau$, and in this survey it came
# out low, so judge a method by many surveys.
# [Where each method breaks](../book/breaks.ipynb#chapter-3-areas) does, and tries rare diseases,
# typing errors and more.

# %% tags=["remove-cell", "guard"]
assert 0.8 < ((low < truth) & (truth < high)).mean(axis=None) < 0.88

# %% [markdown]
# ## How many areas must be surveyed?
#
# Surveys are the expensive part. A learning curve shows what each extra area buys.

# %% mystnb={"image": {"alt": "Error ratio against the number of surveyed areas, from 15 to 450. It starts near 1 and falls steadily to about 0.7, above a dotted line at the best possible 0.6."}}
sizes = [15, 30, 60, 120, 240, 450]
recommended = topics.AreaPredictor()
curve = topics.learning_curve(recommended, counts, outcomes, coordinates, sizes=sizes, n_repeats=3)

ax = plots.learning_curves(curve)
ax.axhline(0.6, color=figures.TRUTH, ls=":", label="A perfect model")
ax.legend(loc="center left")
ax.set_title("Thirty areas teach little; about a hundred get halfway")
plt.show()

# %% tags=["remove-input"]
by_size = (
    curve.query("model == 'AreaPredictor'").groupby("n_surveyed")[["ratio", "coverage"]].mean()
)
Markdown(
    f"With 30 areas the ratio is {by_size.loc[30, 'ratio']:.2f}, and with 120 it is "
    f"{by_size.loc[120, 'ratio']:.2f}. Coverage stays between {by_size['coverage'].min():.0%} and "
    f"{by_size['coverage'].max():.0%} throughout: with little data, the model says that it knows "
    "little. A stronger signal needs fewer areas, so draw this curve for your own data."
)

# %% tags=["remove-cell", "guard"]
assert by_size.loc[30, "ratio"] > 0.9 and by_size.loc[60, "ratio"] > 0.8 > by_size.loc[120, "ratio"]

# %% [markdown]
# ### Where to survey next
#
# Suppose that only the west of the city has been surveyed, and there is money for 15 more areas.
# `survey_next` picks them one at a time, each time taking the area that would remove the most
# uncertainty about all the others.

# %%
west = outcomes[coordinates["x_km"] < coordinates["x_km"].quantile(0.3)]
so_far = topics.AreaPredictor().fit(counts, west, coordinates)
plan = so_far.survey_next(15)
plan.head(3).round(2)

# %% mystnb={"image": {"alt": "Map of the margin of the 90% interval for diabetes: small in the surveyed west and larger in the east, where 15 dots mark the areas to survey next, spread well apart."}}
_, ax = plt.subplots(figsize=(7.5, 4.6))
plots.uncertainty_map(so_far, "Diabetes", boundaries, marked=plan.index, ax=ax)
ax.set_title("The next 15 surveys (dots) spread out over the unknown east")
plt.show()

# %% [markdown]
# Is the plan better than drawing lots? We can try both, and measure against the truth.


# %%
def error_after(extra):
    refit = topics.AreaPredictor().fit(counts, outcomes.loc[[*west.index, *extra]], coordinates)
    return topics.mean_squared_error(city.expected.drop(west.index), refit.predict())


lots = [outcomes.drop(west.index).sample(15, random_state=seed).index for seed in range(5)]
errors = {"planned": error_after(plan.index), "at random": np.mean([error_after(x) for x in lots])}
(1 - pd.Series(errors) / error_after([])).round(2).to_frame("share of the error removed")

# %% tags=["remove-cell", "guard"]
assert errors["planned"] < errors["at random"]

# %% [markdown]
# The plan does a little better, at no extra cost. It knows only about uncertainty, though. Need, fairness
# and the cost of reaching an area are for you to weigh.
#
# ## Key ideas
#
# - A topic model describes each area as a mix of a few lifestyles. EM fits it by sharing out each
#   check-in, and then counting.
# - Put the training mean first in every comparison. Skill is what a model adds to it.
# - Ask what an R² is measured against, and distrust a correlation between averages.
# - Run your analysis on a null. Whatever it finds there, it can also find by chance in your data.
# - Use both what areas do and where they are, and hide whole districts if that is how your gaps lie.
# - Tell the model how precise each figure is. Small samples then borrow strength, and large ones
#   keep their own.
# - A prediction for an area is not a cause, and says nothing about any one person in it.
#
# Next, see the same calls on [real data](real_data/3_mobility.ipynb), or run them on
# [your own](your_data/3_mobility.ipynb).
#
# ## Exercises

# %% [markdown]
# ### Exercise 3.1: one E-step
#
# An area is 20% *active* and 80% *night out*. The active lifestyle makes 40% of its check-ins at
# parks, and the night-out lifestyle 5%. Somebody checks in at a park there. What is the active
# lifestyle's responsibility for it?

# %% tags=["exercise"]
area_mix = np.array([0.2, 0.8])
chance_of_park = np.array([0.4, 0.05])
answer = ...

# %% tags=["solution", "hide-cell"]
joint = area_mix * chance_of_park
answer = joint[0] / joint.sum()

# %%
check("3.1", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# It is 0.08 / (0.08 + 0.04), or two thirds. The active lifestyle is the rarer one here, but it is
# eight times as fond of parks. This is the same sum as the chance of disease after a positive test.
#
# </details>

# %% [markdown]
# ### Exercise 3.2: rates that do not exist
#
# Here is the prevalence of a disease in four areas. What is the mean evolution rate, over the areas
# that have one?

# %% tags=["exercise"]
last_year = pd.Series({"A": 4.0, "B": 5.0, "C": 0.0, "D": 8.0})
this_year = pd.Series({"A": 5.0, "B": 4.5, "C": 1.0, "D": np.nan})
answer = ...

# %% tags=["solution", "hide-cell"]
answer = ((this_year - last_year) / last_year.where(last_year > 0)).mean()

# %%
check("3.2", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# A has 0.25 and B has −0.10, so the mean is 0.075. C would divide by zero, and D's figure is
# suppressed. Neither is a rate of zero. `topics.evolution_rates` leaves both missing and counts
# them in its report. Rates of rare diseases are wild for the same reason: last year's figure is
# nearly zero.
#
# </details>

# %% [markdown]
# ### Exercise 3.3: a fine score for nothing
#
# In this null city the areas differ very little. Fit `topics.TrainingMean()` to `shown`. What
# `topics.r2_across_diseases` does it score on `hidden`?

# %% tags=["exercise"]
calm = topics.synthetic.make_study(activity=0, spatial=0, spread=0.03)
shown, hidden = calm.outcomes.iloc[::2], calm.outcomes.iloc[1::2]
answer = ...

# %% tags=["solution", "hide-cell"]
answer = topics.r2_across_diseases(hidden, topics.TrainingMean().fit(calm.counts, shown).predict())

# %%
check("3.3", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# It is well above 0.9, from a model that gives every area the same numbers. Nearly all the
# variation in the table lies between diseases, and the training mean has learnt that. Try
# `topics.r2_by_disease` on the same predictions.
#
# </details>

# %% [markdown]
# ### Exercise 3.4: fewer bins
#
# In the null city, no category has anything to do with any disease. With only 5 bins, what is the
# mean absolute binned correlation, over all categories and diseases?

# %% tags=["exercise"]
null_counts, null_outcomes = null.counts, null.outcomes
answer = ...

# %% tags=["solution", "hide-cell"]
answer = topics.binned_correlation(null_counts, null_outcomes, n_bins=5).abs().mean(axis=None)

# %%
check("3.4", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# It is above 0.4. A correlation between $n$ unrelated points has a standard deviation of about
# $1/\sqrt{n-1}$, however many areas went into each point. Fewer bins give a more striking heat map
# and less information.
#
# </details>

# %% [markdown]
# ### Exercise 3.5: check an interval yourself
#
# One area in three has been surveyed. Fit an `AreaPredictor` with `coordinates`, and ask for 50%
# intervals. What share of the values in `unsurveyed` lie inside them?

# %% tags=["exercise"]
third = outcomes.iloc[::3]
unsurveyed = outcomes.drop(third.index)
answer = ...

# %% tags=["solution", "hide-cell"]
lower, upper = topics.AreaPredictor().fit(counts, third, coordinates).predict_interval(level=0.5)
answer = ((lower <= outcomes) & (outcomes <= upper)).loc[unsurveyed.index].mean(axis=None)

# %%
check("3.5", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# About half, as it should be. Count only the unsurveyed areas: the model has already seen the
# others. The interval is for what a survey would *measure*, noise included, so it holds the
# noise-free `city.expected` much more often.
#
# </details>

# %% [markdown]
# ### Exercise 3.6: how far to trust a small sample
#
# In a city where 20% smoke, areas truly differ with a standard deviation of 4 points. In one area,
# 10 of the 25 people asked are smokers. What share of that area would you estimate to smoke?

# %% tags=["exercise"]
city_share, true_spread, smokers, n_asked = 0.20, 0.04, 10, 25
answer = ...

# %% tags=["solution", "hide-cell"]
kept = true_spread**2 / (true_spread**2 + city_share * (1 - city_share) / n_asked)
answer = city_share + kept * (smokers / n_asked - city_share)

# %%
check("3.6", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# The noise has a variance of 0.16 / 25 = 0.0064, four times the 0.0016 between areas. So only a
# fifth of the gap between 40% and 20% is kept, which gives 0.24. It would take 100 people for the
# area's own figure to count as much as the city's.
#
# </details>

# %% [markdown]
# ## Quiz

# %% [markdown] tags=["quiz"]
# **1. A topic model says that an area is 70% *night out*. What does that mean?**
#
# - A. 70% of its residents go out at night
# - B. About 70% of its check-ins follow that pattern of venues
# - C. Its residents' risk of disease is 70% of the city's
#
# <details><summary>Answers</summary>
#
# - A. No. Check-ins are not residents: a few keen visitors can make most of them.
# - B. Right. A lifestyle is a pattern of check-ins, and the mix shares them out.
# - C. No. The mix comes from check-ins alone, and says nothing of any person's risk.
#
# </details>

# %% [markdown] tags=["quiz"]
# **2. A model of 20 diseases has an R² of 0.86, measured against each area's mean over the diseases. What has it shown?**
#
# - A. It can tell which areas are high and which are low
# - B. It explains 86% of each disease
# - C. Little, until we see what the training mean scores
#
# <details><summary>Answers</summary>
#
# - A. No. A model that gives every area the same numbers can score as much.
# - B. No. That would be the R² by disease, which may still be zero.
# - C. Right. This R² rewards knowing each disease's average. Skill is what a model adds to that.
#
# </details>

# %% [markdown] tags=["quiz"]
# **3. After sorting 567 areas into 19 bins, visits to pubs correlate with a disease at 0.5. What should you report?**
#
# - A. The correlation between the areas themselves
# - B. 0.5, since the bins have removed the noise
# - C. The correlation with 5 bins, which is steadier
#
# <details><summary>Answers</summary>
#
# - A. Right. Bins average the scatter away, and 19 points give large values by chance.
# - B. No. That scatter is just what a correlation is meant to measure.
# - C. No. Fewer points make chance correlations larger still.
#
# </details>

# %% [markdown] tags=["quiz"]
# **4. You must estimate three whole districts that were never surveyed. Which test says how well you will do?**
#
# - A. The fit to the surveyed areas
# - B. Hiding areas at random
# - C. The width of the intervals
# - D. Hiding whole districts
#
# <details><summary>Answers</summary>
#
# - A. No. The model has seen those figures.
# - B. No. Their neighbours stay in view, which flatters any model that uses position.
# - C. No. That is the model's own claim, and only hidden figures can check it.
# - D. Right. The test should have gaps like the real ones.
#
# </details>

# %% [markdown] tags=["quiz"]
# **5. In a city where 10% have diabetes, 4 of 15 people do in ward A, and 390 of 3,000 in ward B. Which ward is surely above the average?**
#
# - A. A, since its 27% is twice B's 13%
# - B. B
# - C. Both, since both figures are above 10%
#
# <details><summary>Answers</summary>
#
# - A. No. Among 15 people, 4 cases are within the reach of chance.
# - B. Right. Its sample is so large that 13% is more than five standard errors above 10%.
# - C. No. A figure above the average is not evidence enough; its precision matters too.
#
# </details>
