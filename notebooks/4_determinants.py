# %% [markdown]
# # 4. What drives activity in a trial with drop-out
#
# Your programme for older adults seems to work: those who got it move more. The funder now asks
# *how* it works, so that the next version can be cheaper. Does it raise people's confidence, help
# them plan, or build a habit? You asked about all of these, four times in a year. But a third of
# the participants left on the way, and most of the rest skipped a question or two.
#
# [Tummers et al. 2020](../book/references.md#tummers-2020) met this problem in the Dutch Active Plus
# trial. They mapped all the answers at once with a
# [Bayesian network](../book/glossary.md#bayesian-network), and learnt it through the gaps with
# [structural EM](../book/glossary.md#structural-em). In this chapter, which takes about 90 minutes,
# you will learn to
#
# - turn questionnaire items into a table of concepts by wave;
# - work EM by hand on five people;
# - compare three treatments of gaps and find the stable routes, as the paper does;
# - see how a guess that is treated as data invents findings, and how to prevent it;
# - estimate the programme's effect from everyone who was seen, leavers included;
# - say how many participants all this needs.
#
# > **The data in this chapter are simulated.** The paper's data are private, so we built a trial with
# > its variables, size and drop-out, in which we know the truth. Nothing here is a finding about
# > exercise. The [companion](real_data/4_determinants.ipynb) uses real trials, and the
# > [template](your_data/4_determinants.ipynb) takes your own files.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from IPython.display import Markdown

import helpers
from helpers import bayesnet, datasets, figures
from helpers.bayesnet import MeanImputation, MultipleImputation, StructuralEM, evaluate, plots
from helpers.bayesnet.synthetic import HABIT_ITEMS, REVERSED_ITEMS, make_study
from helpers.exercises import check

figures.use_theme()
# How a learnt network is marked against the true one.
marks = {
    "labels": ["True", "False", "Missed"],
    "colours": [figures.BASELINE, figures.WARNING, figures.RECOMMENDED],
}

# %% [markdown]
# ## The data
#
# People aged 50 and over were assigned at random to one of three arms: *control*, a *basic*
# programme of tailored advice, or a *plus* programme that adds information on where to be active
# nearby. They answered a questionnaire in four [waves](../book/glossary.md#wave), T0 to T3, at 0, 3,
# 6 and 12 months. The file has one row for each questionnaire that came back.

# %%
folder = datasets.example_path("4_determinants")
trial = bayesnet.read_survey(folder / "survey_long.csv", id="id", wave="wave")
helpers.report(trial)

# %% [markdown]
# `read_survey` has made it *wide*: one row for each person, and one column for each concept at each
# wave. The ending of a name says which wave a column belongs to. We call these groups
# [tiers](../book/glossary.md#tier). The outcome is weekly minutes of activity.

# %%
waves = bayesnet.tiers_from_waves(trial)
outcomes = ["minutes_T1", "minutes_T2", "minutes_T3"]
trial.filter(regex="arm|minutes").head()

# %% [markdown]
# Here is the outline of the trial, after the paper's **Figure 1**, with the number of people who
# answered each time.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Timeline of the three arms over twelve months. Each starts with about 660 people, and about two thirds still answer at the last wave."}}
months = {"T0": 0, "T1": 3, "T2": 6, "T3": 12}
answered = pd.DataFrame({w: trial.filter(like=f"_{w}").notna().any(axis=1) for w in months})
counts = answered.groupby(trial["arm"]).sum().loc[["control", "basic", "plus"]]
arms = ["Control\nno advice", "Basic\ntailored advice", "Plus\nand places to be active"]

ax = figures.axes(figsize=(7.5, 2.7))
for row, colour in enumerate([figures.BASELINE, figures.RECOMMENDED, figures.ACCENT]):
    ax.plot(months.values(), [row] * 4, "o-", color=colour, markersize=27, markerfacecolor="white")
    for wave, month in months.items():
        ax.text(month, row, counts.iloc[row][wave], ha="center", va="center")
ax.set_xticks(list(months.values()), [f"{month} ({wave})" for wave, month in months.items()])
ax.set_yticks(range(3), arms)
ax.set(
    ylim=(2.5, -0.5), xlabel="Months since baseline", title="Every arm loses a third of its people"
)
plt.show()

# %% [markdown]
# ### From items to concepts
#
# A *determinant* is something that may drive behaviour. These are the concepts of the paper's
# **Table 1**, with their usual meanings.
#
# | Concept | In plain words | Waves |
# |---|---|---|
# | Intervention, environment | Got a programme; got the *plus* programme | T0 |
# | Self-efficacy | "I could do it" | T0, T1 |
# | Pros, cons | "It would do me good"; "it would be a burden" | T0, T1 |
# | Intrinsic motivation | "I enjoy it" | T0, T1 |
# | Social support | "People help me" | T0, T1 |
# | Social modelling | "People around me do it" | T0 to T2 |
# | Commitment | "It matters to me" | T0 to T2 |
# | Action planning, coping planning | "I know when and where"; "and what to do if it rains" | T0 to T2 |
# | Strategic planning | "I am preparing for it" | T0 to T3 |
# | Intention | "I mean to do it" | T0 to T3 |
# | Habit | "I do it without thinking" | T0, T2, T3 |
# | Minutes | Moderate or vigorous activity in a week | T0 to T3 |
#
# Each concept is the mean or the sum of several questions, called *items*. An item that is worded
# the other way round ("I have to force myself") is flipped first. If more than 25% of a person's
# items are blank, the concept is missing. (Minutes are the exception: the paper scores them from the
# SQUASH questionnaire by its own formula, which `helpers` does not have. Ours are simulated as totals.)
# Our file holds finished scores, but here is the step for eight items on habit.

# %%
items = bayesnet.read_survey(folder / "habit_items.csv")
habit = bayesnet.concept_scores(items, {"habit": HABIT_ITEMS}, reverse=REVERSED_ITEMS, scale=(1, 5))
helpers.report(habit)

# %% [markdown]
# ### What is missing
#
# The paper codes the three arms as two 0/1 columns. `make_study` gives the same people in that form,
# together with the truth that made them, which we put aside for now. The paper's **Table 2** counts
# the gaps; a dash is a question that was not asked.

# %%
study = make_study(random_state=0)
survey, tiers = study.survey, study.tiers
truth = make_study(text_arm=True, random_state=0)  # the same, with the arm as one column
bayesnet.missing_table(survey, tiers).astype("string").fillna("–")

# %% mystnb={"image": {"alt": "A grid of people by variables. Scattered thin marks are skipped questions, and a dark staircase over the later waves is drop-out."}}
ax = plots.missing_cells(survey, tiers)
ax.set_title("Gaps come in two kinds: skipped questions, and people who left")
plt.show()

# %% tags=["remove-input"]
published = datasets.load_published("4_figures").set_index("figure")["value"]
left = ~answered["T3"]
intention = trial["intention_T0"].groupby(left).mean()
Markdown(f"""
Only {survey.isna().mean().mean():.0%} of the cells are missing, yet just {len(survey.dropna())} of
the {len(survey):,} rows are complete (in the paper, {published["complete rows"]:.0f}). Keeping only
those would waste most of the trial. It would also bias it: those who left began with a mean
intention of {intention[True]:.1f}, and those who stayed with {intention[False]:.1f}.
""")

# %% [markdown]
# The paper assumes that answers are [missing at random](../book/glossary.md#missing-at-random). The
# name misleads. Leaving may depend on anything we *recorded*, such as a low intention at baseline,
# so long as it does not also depend on the answers we never saw. That is true of our simulation. In
# a real trial no test can confirm it.
#
# For one comparison the paper cuts each score into three or four *levels*, so we keep such a copy.

# %%
levels = bayesnet.discretise(survey, cuts="paper")
levels["minutes_T1"].value_counts(sort=False, dropna=False).to_frame("people")

# %% [markdown]
# ## The idea, by hand
#
# A Bayesian network draws an *arc* into each variable from its *parents*, the few variables that
# predict it directly. No chain of arcs may lead back to where it began. In a *linear Gaussian* network each variable is an ordinary regression on its
# parents. The smallest one has a single arc, intention → minutes:
#
# $$\text{minutes} = a + b \times \text{intention} + \text{noise}, \qquad \text{noise} \sim N(0, \sigma^2).$$
#
# Five people tell us their intention. Two leave before they tell us their minutes.

# %%
x = np.array([2.0, 3.0, 5.0, 6.0, 9.0])
y = np.array([np.nan, 200, np.nan, 260, 440])
gap = np.isnan(y)

# %% [markdown]
# With the line we could guess the gaps, and with the gaps we could fit the line.
# [EM](../book/glossary.md#em) breaks the circle by taking turns. It starts from a flat line. The
# **E-step** fills each gap from the current line, and the **M-step** fits the line again.
#
# There are two ways to do it. *Hard* EM writes the guess into the table as if the person had said
# it. *Soft* EM remembers that the real answer would have missed the line. The square of such a miss
# is $\sigma^2$ on average, so it adds that much *doubt* for each gap:
#
# $$\sigma^2_{\text{new}} = \frac{1}{n} \Big( \sum_i (y_i - a - b x_i)^2 + n_{\text{gaps}} \, \sigma^2 \Big).$$


# %%
def em(soft, rounds=100):
    a, b, variance = np.nanmean(y), 0, np.nanvar(y)
    for _ in range(rounds):
        filled = np.where(gap, a + b * x, y)  # E-step
        doubt = gap.sum() * variance if soft else 0
        b, a = np.polyfit(x, filled, 1)  # M-step
        variance = (np.sum((filled - a - b * x) ** 2) + doubt) / len(x)
    r = b * x.std() / np.sqrt(b**2 * x.var() + variance)
    return {"a": a, "b": b, "sigma": np.sqrt(variance), "correlation": r}


by_hand = pd.DataFrame({"hard": em(soft=False), "soft": em(soft=True)}).T
by_hand.round(3)

# %% [markdown]
# Both find the same line. They disagree about the noise. The three people who answered miss the line
# by 20, 40 and 20 minutes, which is a $\sigma$ of 28, and soft EM says so. Hard EM has added two
# people who lie exactly on the line, and believes them.

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two panels with the same three observed points and the same line. Hard EM puts two more points exactly on the line and has a narrow band. Soft EM gives them error bars and has a wider band."}}
_, panels = plt.subplots(1, 2, figsize=(7.5, 3.2), sharey=True)
titles = ["Hard EM: guesses become data", "Soft EM: guesses keep their doubt"]
colours = [figures.PUBLISHED, figures.RECOMMENDED]
for ax, fit, title, colour in zip(panels, by_hand.itertuples(), titles, colours, strict=True):
    line = fit.a + fit.b * x
    ax.plot(x, line, color=colour)
    ax.fill_between(
        x, line - 2 * fit.sigma, line + 2 * fit.sigma, color=colour, alpha=0.15, label="Line ± 2σ"
    )
    ax.plot(x, y, "o", color=figures.TRUTH, label="Answered")
    doubt = 2 * fit.sigma if fit.Index == "soft" else None
    ax.errorbar(x[gap], line[gap], doubt, fmt="s", color=colour, capsize=4, label="Guessed")
    ax.set(title=title, xlabel="Intention (1 to 10)")
    ax.legend(loc="upper left")
panels[0].set_ylabel("Minutes a week")
plt.show()

# %% [markdown]
# ### Should the arc be there at all?
#
# So far we took the arc for granted. [BIC](../book/glossary.md#bic) decides: an arc earns the
# [log-likelihood](../book/glossary.md#likelihood) that it adds, and pays $\tfrac12 \log n$ for its
# slope. If $r$ is the correlation between its ends, given the other parents, then
#
# $$\text{gain} = -\tfrac{n}{2} \log (1 - r^2) - \tfrac12 \log n,$$
#
# and the arc stays if the gain is above zero.

# %%
n = len(x)
(-n / 2 * np.log(1 - by_hand["correlation"] ** 2) - np.log(n) / 2).round(1).to_dict()

# %% [markdown]
# Both keep this arc, but hard EM is surer of it on the same three answers. With hundreds of
# doubtful arcs to judge, that extra confidence will matter.
#
# **Structural EM** puts this choice inside the loop. It is the paper's Algorithm 1:
#
# 1. Start from the graph with no arcs.
# 2. *E-step:* fill the gaps from the current network.
# 3. *M-step:* search for the graph with the best BIC on the filled table, and fit its regressions.
# 4. Go back to 2, until nothing changes or the rounds run out. The paper gives no number of rounds.
#    We take five, the default of bnlearn, the R package that it used.
#
# The search is [tabu search](../book/glossary.md#tabu-search). It adds, removes or reverses
# whichever single arc gains most. When nothing gains, it takes the least bad step, and avoids its
# last ten graphs so as not to walk straight back. No arc may point to an earlier tier.
#
# You can read this loop in `StructuralEM._learn_graph`, in
# `helpers/bayesnet/recommended/structural_em.py`. Beside it, in the folder `networks`, are the E-step
# with its `doubt` (`GaussianRows.expect` in `gaussian.py`), the BIC (`regression_bics` in
# `regressions.py`) and the search (`Search.tabu` in `search.py`).
#
# `helpers` does the same sums as we did. It refuses a study of five, so we give it each person
# twenty times, which changes no mean and no variance.

# %%
toy = pd.DataFrame({"intention": x, "minutes": y}).loc[np.repeat(range(5), 20)]
for e_step in ["hard", "soft"]:
    fit = StructuralEM([["intention"], ["minutes"]], e_step=e_step, safeguards=False, tol=None)
    arc = fit.fit(toy).arcs_.iloc[0]
    assert np.allclose(
        arc[["coefficient", "standardised"]].tolist(), by_hand.loc[e_step, ["b", "correlation"]]
    )
    print(f"{e_step}: b = {arc['coefficient']:.1f}, correlation = {arc['standardised']:.3f}")

# %% [markdown]
# ## The paper's analysis
#
# ### Three treatments of gaps
#
# The paper first asks how best to treat the gaps. For this it uses *discrete* networks: each score
# is cut into levels, and each regression becomes a table of probabilities. The three candidates are
#
# - **mean imputation**, which gives every gap its column's mean;
# - [**multiple imputation**](../book/glossary.md#multiple-imputation), which fills the table $m$
#   times, each time borrowing answers from similar people whom a classification tree picks. It learns
#   a graph from each table and keeps the arcs that most of them share;
# - **structural EM**, in its hard form.
#
# They are compared by ten-fold [cross-validation](../book/glossary.md#cross-validation): learn from
# nine tenths of the people, and see how probable the network finds the answers of the rest. (Our
# trees pass over the columns twice, not the default five times, to keep this page quick.) This is the
# paper's **Table 3**. Higher, that is nearer zero, is better.

# %%
candidates = {
    "Mean imputation": MeanImputation(tiers),
    **{
        f"Trees, m = {m}": MultipleImputation(tiers, n_imputations=m, n_sweeps=2)
        for m in (3, 10, 20)
    },
    "Hard EM": StructuralEM.as_published(tiers),
}
folds = evaluate.cross_validate(candidates, levels, n_folds=10, random_state=0)
table3 = evaluate.compare_folds(folds, against="Hard EM")
table3.assign(significant=table3["p_value"] < 0.05).drop(columns="p_value").round(2)

# %% tags=["remove-cell", "guard"]
assert table3.loc["Mean imputation", "ahead"] <= 1
assert (table3.filter(like="Trees", axis=0)["ahead"] == 10).all()

# %% tags=["remove-input"]
Markdown(f"""
`ahead` counts the folds in which a method beat hard EM, and `significant` is a paired test over the
folds at 5%. As in the paper, hard EM beats mean imputation. But in the paper it beats the trees
too, and on our simulated trial the trees win every fold, by about
{table3.filter(like="Trees", axis=0)["difference"].mean():.1f} a person, with as few as three tables (the
paper gains from up to ten). We shall come back to that reversal.
""")

# %% [markdown]
# ### The network, and how stable it is
#
# For its final model the paper returns to the uncut scores, and learns a linear Gaussian network by
# hard EM. Would other participants have given the same arcs? The
# [bootstrap](../book/glossary.md#bootstrap) answers by drawing people with replacement and learning
# the network again, here 100 times. An arc's [strength](../book/glossary.md#arc-strength) is the
# share of those networks that have it.

# %%
hard = StructuralEM.as_published(tiers).fit(survey)
hard_strengths = bayesnet.bootstrap_arcs(hard, survey, n_resamples=100, random_state=0)
averaged = bayesnet.averaged_network(hard_strengths, like=hard.graph_)
helpers.report(averaged)

# %% [markdown]
# The *averaged network* keeps the arcs above a threshold, estimated by the rule of
# [Scutari and Nagarajan 2013](../book/references.md#scutari-2013). The rule comes down to keeping
# what more than half of the networks have. The paper's **Table 4** compares the two networks, and its
# **Figure 2** lays one over the other. A variable's
# [Markov blanket](../book/glossary.md#markov-blanket) is all that you need to know to predict it.

# %%
pair = {"learnt": hard.graph_, "averaged": averaged}
pd.DataFrame({name: bayesnet.network_statistics(graph) for name, graph in pair.items()}).round(1)

# %% mystnb={"image": {"alt": "A network with a column for each wave and a row for each concept. Most arcs are grey, meaning that both networks have them; a handful are blue or orange."}}
kinds = ["In both", "Only learnt", "Only averaged"]
ax = plots.network_comparison(*pair.values(), tiers, labels=kinds)
ax.set_title("The learnt and the averaged network agree on most arcs")
plt.show()

# %% tags=["remove-input"]
overlap = evaluate.compare_graphs(hard.graph_, averaged)
Markdown(f"""
Of the learnt arcs, {overlap["false"] / hard.graph_.number_of_edges():.1%} are not in the averaged
network, and {overlap["missed"] / averaged.number_of_edges():.1%} of the averaged arcs were not learnt.
On its real data the paper has {published.iloc[3]}% and {published.iloc[4]}%. Our simulation is
tidier than life: it has no very faint arcs to waver over.
""")

# %% [markdown]
# ### From the intervention to activity
#
# Nobody can read that whole picture. The paper's **Figure 3** cuts out the part that matters: the
# *stable* arcs, which are in the learnt network and in most bootstrap networks, on the way from the
# intervention to activity. We keep routes of at most three arcs.

# %% mystnb={"image": {"alt": "Routes from the intervention to intention at T1 and habit at T2, and from those to minutes of activity at each later wave, with a coefficient on each arc."}}
stable = bayesnet.stable_network(hard, hard_strengths)
ax = plots.network(bayesnet.routes(stable, "intervention", outcomes, 3), tiers, coefficients=True)
ax.set_title("The intervention reaches activity through intention and habit")
plt.show()

# %% tags=["remove-cell", "guard"]
assert stable.out_degree["environment"] == 0
assert set(stable["intervention"]) - {"environment"} == {"intention_T1", "habit_T2"}

# %% tags=["remove-input"]
slope = hard.arcs_.set_index(["source", "target"])["coefficient"]
first, second = slope["intervention", "intention_T1"], slope["intention_T1", "minutes_T1"]
Markdown(f"""
Each number is a regression coefficient. The programme raises intention at T1 by {first:.2f} points,
and a point of intention goes with {second:.0f} more minutes a week, so this route is worth about
{first * second:.0f} minutes. No stable arc leaves `environment`: the *plus* programme adds nothing.
This is the story that we planted, modelled on the paper's conclusion, and the method has found it.
""")

# %% [markdown]
# ## Does it hold up?
#
# The paper's method finds the main routes. But a reader will take every arc of its network for a
# finding, and with simulated data we can mark them.
#
# ### Hard EM invents arcs
#
# We learn a network by hard EM from each of 40 [bootstrap](../book/glossary.md#bootstrap) samples of
# the people, and keep the arcs that most of them have.

# %%
paper = StructuralEM.as_published(tiers).fit(survey)
survivors = bayesnet.averaged_network(bayesnet.bootstrap_arcs(paper, survey, 40), paper.graph_)
wrong = evaluate.compare_graphs(survivors, study.graph)
wrong[["found", "missed", "false"]].to_dict()

# %% tags=["hide-input"] mystnb={"image": {"alt": "The averaged network of hard EM laid over the true one. About twenty arcs are orange, meaning false, and a few true arcs are missed."}}
ax = plots.network_comparison(survivors, study.graph, tiers, **marks)
ax.set_title(f"{wrong['false']} arcs that survived the bootstrap are false")
plt.show()

# %% [markdown]
# The bootstrap catches the accidents of one sample. It cannot catch a mistake that the method makes
# in every sample. Where does this one come from? Let us simulate eight new trials, each with its own
# network, and change one thing at a time. The last column, the
# [structural Hamming distance](../book/glossary.md#structural-hamming-distance), adds up the arcs that
# are missed, false or *misdirected*: pointing the wrong way, or claiming a direction that the data
# cannot tell, or missing one that they can.


# %%
def errors(study):
    paper = StructuralEM.as_published(study.tiers)
    attempts = {
        "Mean imputation": (MeanImputation(study.tiers), study.survey),
        "Hard EM (the paper)": (paper, study.survey),
        "The paper's search, with no gaps": (paper, study.complete),
        "Soft EM, the paper's search": (
            StructuralEM.as_published(study.tiers, e_step="soft"),
            study.survey,
        ),
        "Recommended": (StructuralEM(study.tiers, random_state=0), study.survey),
    }
    return pd.DataFrame(
        {
            name: evaluate.compare_graphs(model.fit(table).graph_, study.graph)
            for name, (model, table) in attempts.items()
        }
    ).T


against_truth = sum(errors(make_study(random_state=seed)) for seed in range(1, 9)) / 8
against_truth.round(1)

# %% tags=["remove-cell", "guard"]
assert against_truth["false"].drop("The paper's search, with no gaps").is_monotonic_decreasing

# %% tags=["remove-input"]
_, hard_false, full_false, soft_false, _ = against_truth["false"]
Markdown(f"""
Hard EM draws {hard_false:.0f} false arcs a trial. The same search on the same people without gaps
draws {full_false:.0f}, so the difference is the work of the guesses. Someone who left has all her later
answers computed from her earlier ones, with no noise. Hundreds of such rows look like strong
evidence, and the search dutifully explains it. Soft EM, with nothing else changed, brings it down to
{soft_false:.0f}. The remaining errors come mostly from the search, and the last row shows what is
left once that is mended too.
""")

# %% [markdown]
# We also need a [null](../book/glossary.md#null): trials in which no score has anything to do with
# any other, so that every arc found is false.

# %%
null = sum(errors(make_study(related=False, random_state=seed)) for seed in range(4)) / 4
null["false"].round(1).to_frame()

# %% tags=["remove-input"]
Markdown(f"""
Even without gaps, BIC lets about {null["false"].iloc[2]:.0f} of the {39 * 38 // 2} pairs through by chance, so a
few false arcs are the price of looking at so many. Hard EM adds little to that here. It needs real
relations to exaggerate, and a null test alone would not have shown its fault. Soft EM errs on the
cautious side: a new arc must show in the answers strongly enough to outweigh the gaps, where the
current network expects none.
""")

# %% [markdown]
# ### Marking your own guesses
#
# The paper ranks its methods by [cross-validation](../book/glossary.md#cross-validation): how probable
# does a network find the answers of people whom it has not seen? Those people have gaps too, and there
# are two ways to score them. One is to score only the answers that they gave. The tempting alternative
# is to let each method fill their gaps, and score the full rows. Here are both, over five folds, with
# the recommended method of the next section added.

# %% mystnb={"image": {"alt": "Two panels of cross-validation scores. Scored on real answers, the recommended method and the trees lead and hard EM trails them. Scored on each method's own guesses, hard EM comes first and the trees last."}}
rivals = {
    "Mean imputation": MeanImputation(tiers),
    "Trees, m = 3": MultipleImputation(tiers, n_imputations=3, n_sweeps=2),
    "Hard EM": StructuralEM.as_published(tiers),
    "Recommended": StructuralEM(tiers),
}
shades = [figures.BASELINE, figures.ACCENT, figures.PUBLISHED, figures.RECOMMENDED]
palette = dict(zip(rivals, shades, strict=True))
titles = {"observed": "Scored on real answers", "imputed": "Scored on its own guesses too"}

figure, panels = plt.subplots(1, 2, figsize=(7.5, 3), sharey=True)
scores = {}
for ax, (cells, title) in zip(panels, titles.items(), strict=True):
    scores[title] = evaluate.cross_validate(rivals, levels, n_folds=5, cells=cells)
    plots.fold_scores(scores[title], colours=palette, ax=ax).set(title=title, xlabel="")
    ax.locator_params(axis="x", nbins=4)
figure.supxlabel(
    "Log-likelihood per person, less that of mean imputation (a dot for each fold)", size=10
)
figure.suptitle("Scored on its own guesses, hard EM jumps from third to first")
plt.show()

# %%
ranking = pd.DataFrame({title: table.mean() for title, table in scores.items()})
ranking.round(2)

# %% tags=["remove-cell", "guard"]
assert ranking.rank(ascending=False).loc["Hard EM"].tolist() == [3, 1]

# %% [markdown]
# A network finds its own guesses very probable, and the more overconfident it is, the better it
# marks itself. The paper does not say which cells it scored, so we cannot tell whether this is why
# its ranking differs from ours. For your own work, score only what people really said.
#
# On real answers, the recommended method and the trees are well ahead. Both keep
# the doubt, the trees by drawing it at random, and that is what counts.
#
# ## The recommended method
#
# `StructuralEM`, with no settings changed, differs from the paper in three ways.
#
# **A soft E-step**, which the paper itself proposes as future work. It is the `doubt` of our toy,
# for all of a person's gaps at once.
#
# **A wider search.** An early arc that points the wrong way needs extra arcs to patch it, and then
# no single change can undo the knot. So when the rounds settle, the search puts each wave's variables
# in a queue, lets each choose its parents from those ahead of it, and moves each in turn to its best
# place in the queue. One move can turn many arcs.
#
# **Safeguards for real surveys.** There are four, and `safeguards=False` turns them off.
#
# - Skewed columns such as minutes are searched as [normal scores](../book/glossary.md#normal-scores),
#   so that a few athletes do not choose the arcs.
# - Two variables with under 20 people in common get no arc.
# - An arc between variables that are often missing pays less of BIC's penalty. Their gaps are filled
#   by a network that lacks the arc, so they argue against it.
# - Ten imaginary people, in whom nothing is related, join the real ones. This
#   [shrinkage](../book/glossary.md#shrinkage) steadies a small study, and a large one does not feel it.
#
# With every method, a text column such as the arm is one node and never a dose, and a copy or a total
# of other columns is refused.
#
# We also say what we know: the arm was drawn by lot, so it is a [root](../book/glossary.md#root), and
# nothing may point to it. Here is the table that we read from the file.

# %%
model = StructuralEM(waves, roots=["arm"], random_state=0).fit(trial)
helpers.report(model)

# %% [markdown]
# Move the slider to watch it learn. In round 1 the gaps know nothing of the rest of their row. Each
# later round fills them better and lets some false arcs go, until the wider search undoes the knots.

# %% tags=["hide-input"]
graphs = model.history_["graph"]
changed = [at for at in graphs.index[1:] if graphs[at].edges != graphs[at - 1].edges]


def draw(at, ax):
    plots.network_comparison(graphs[at], truth.graph, waves, **marks, ax=ax)
    false = evaluate.compare_graphs(graphs[at], truth.graph)["false"]
    ax.set_title(f"After round {at}, {false} arcs are false")


alt = "The learnt network over the true one. False arcs, in orange, thin out from round to round."
figures.slider(draw, changed, label="Round", alt=alt, figsize=(7.5, 6.5))

# %% [markdown]
# The bootstrap resamples the raw rows, gaps and all, and runs the whole of EM on each resample. (We
# take 40; for a report, take the default 200.) Now a strong arc is nearly always a true one.

# %% mystnb={"image": {"alt": "Histogram of bootstrap strengths. True arcs pile up near 100% and false arcs near zero, with few of either around the threshold."}}
strengths = bayesnet.bootstrap_arcs(model, trial, n_resamples=40)
ax = plots.arc_strengths(strengths, truth.graph)
ax.set_title("With soft EM, the bootstrap separates true arcs from false")
plt.show()

# %% tags=["cover"] mystnb={"image": {"alt": "Stable routes in the simulated trial: both programme arms raise intention at three months and habit at six, and those raise weekly minutes of activity."}}
findings = bayesnet.stable_network(model, strengths)
ax = plots.network(bayesnet.routes(findings, "arm", outcomes, 3), waves, coefficients=True)
ax.set_title("Both programmes work alike, through intention and habit")
plt.show()

# %% tags=["remove-input"]
marked = evaluate.compare_graphs(findings, truth.graph)
unsure = sum(direction < 0.8 for *_, direction in findings.edges(data="direction"))
backwards = sum(truth.graph.has_edge(target, source) for source, target in findings.edges)
Markdown(f"""
The stable network has {marked["found"]} of the {truth.graph.number_of_edges()} true arcs, and
{marked["false"]} false. Be more careful with directions: {backwards} arrows point the wrong way.
Without knowing the truth, you can see that doubt in the `direction` column of `strengths`: for
{unsure} stable arcs, fewer than 80% of the bootstrap networks agree with the arrow drawn.
""")

# %% [markdown]
# > **An arc is not a cause.** Time directs the arcs between waves, and the lottery those from the
# > arm. Within a wave, both directions often fit equally well. And anything that you did not
# > measure, such as a bad knee, can join two variables that do nothing to each other: it is a
# > [confounder](../book/glossary.md#confounder). Read a route as a hypothesis for the next trial.
#
# ## How large is the effect?
#
# It is tempting to multiply along the routes and add up. But the graph has dropped every arc that
# BIC found too weak, and a dropped arc counts as exactly zero. For the size of the effect, use the
# lottery instead: compare the arms. The question is *whom* to compare.
#
# ### Everyone who was seen
#
# Here is a trial of twelve. The programme adds 50 minutes for everyone, at the interim visit and at
# the final one. Whoever is under 200 at the interim visit loses heart and leaves.

# %%
twelve = pd.DataFrame(
    {
        "arm": [0] * 6 + [1] * 6,
        "interim": [100, 150, 200, 250, 300, 350, 150, 200, 250, 300, 350, 400],
        "final": [np.nan, np.nan, 220, 230, 280, 370, np.nan, 220, 240, 280, 340, 420],
    }
)
twelve.groupby("arm")["final"].agg(["count", "mean"])

# %% [markdown]
# Among the *completers* the effect is 25, half of the truth. The control arm has lost more of its
# least active people, so those who remain are no longer the groups that the lottery made.
#
# But we did see the leavers, at the interim visit. So do what EM does. Learn from the stayers how the
# final result follows the interim one, give each leaver the result that this predicts for her, and
# compare the whole arms.

# %%
terms = twelve[["arm", "interim"]].assign(constant=1)
stayed = twelve["final"].notna()
slopes = np.linalg.lstsq(terms[stayed], twelve["final"][stayed])[0]
everyone = twelve["final"].fillna(terms @ slopes)
means = everyone.groupby(twelve["arm"]).mean()
means.round().to_dict()

# %% [markdown]
# The difference is 50 again. Notice that the interim result only *fills the gaps*. We do not adjust
# for it, because the programme changed it: among people with the same interim result, the arms do not
# differ at all.
#
# `treatment_effect` does this with all the waves at once, by soft EM with no arc dropped (`NormalModel`,
# in `helpers/bayesnet/recommended/normal_model.py`). It also adjusts for the baseline. Its interval
# comes from a [jackknife](../book/glossary.md#jackknife), which asks how much each person moves the
# whole calculation, guesses included, so the guesses never pass for data. Again we repeat the people.

# %%
design = StructuralEM([["arm"], ["interim"], ["final"]], roots=["arm"])
repeated = pd.concat([twelve] * 10, ignore_index=True)
estimate = bayesnet.treatment_effect(design, repeated, "arm", "final")["estimate"].item()
assert np.isclose(estimate, means[1] - means[0], atol=0.1)
round(estimate)

# %% [markdown]
# Now the whole trial. The call needs only the tiers, not the learnt graph.

# %% mystnb={"image": {"alt": "Estimated extra minutes a week for both programmes at three waves, with 95% intervals. Every interval covers the true effect, which is marked."}}
design = StructuralEM(waves, roots=["arm"])
effects = {name: bayesnet.treatment_effect(design, trial, "arm", name) for name in outcomes}
ax = plots.effect_intervals(effects)
for row, value in enumerate(truth.effects[outcomes]):
    ax.vlines(value, row - 0.3, row + 0.3, color=figures.TRUTH)
ax.set_xlabel("Extra minutes a week, with 95% intervals (black bar: the truth)")
ax.set_title("The programmes add about half an hour a week")
plt.show()

# %%
sizes_of_effect = pd.concat(effects, names=["outcome"])[["estimate", "lower", "upper"]]
sizes_of_effect = sizes_of_effect.join(truth.effects.rename("truth"), on="outcome")
sizes_of_effect.round().astype(int)

# %% tags=["remove-cell", "guard"]
assert sizes_of_effect.eval("lower < truth < upper").all()
assert 20 < sizes_of_effect["estimate"].mean() < 40

# %% tags=["remove-input"]
Markdown(f"""
Every interval covers the truth, and {(sizes_of_effect["lower"] < 0).sum()} of the six also cover zero.
Weekly minutes vary so much between people that even this large trial can barely show the effect,
although the graph is sure of each step on the way to it. That is no contradiction: the graph's answer
leans on its arcs being right, and this one leans on the lottery and on the drop-out being at random.
""")

# %% [markdown]
# ### Through what?
#
# A route in a graph has no size and no interval. [Mediation](../book/glossary.md#mediation) gives it
# both. The *indirect* effect is what the programme does to the mediators, times what they do to
# minutes. The *direct* effect is the rest. We take the two variables that the arm points to.

# %%
paths = bayesnet.mediation(design, trial, "arm", "minutes_T2", through=["intention_T1", "habit_T2"])
paths[["estimate", "lower", "upper"]].round().astype(int)

# %% tags=["remove-cell", "guard"]
assert (paths.xs("indirect", level="path")["lower"] > 0).all()
assert paths.xs("direct", level="path").eval("lower < 0 < upper").all()

# %% [markdown]
# The indirect effect is clear in both arms, and the direct one may well be zero, as it is in our
# simulation. But the lottery vouches only for the first step. Nobody was assigned a habit, so the split
# assumes that nothing after baseline moves both the mediators and the minutes.
#
# ### What if the leavers did worse?
#
# Missing at random cannot be tested, but you can ask how wrong it would have to be. The
# [tipping point](../book/glossary.md#tipping-point) lowers the guesses for the leavers of the programme
# arms until the finding goes. Here is the effect on minutes at six months.

# %% mystnb={"image": {"alt": "The effect of each programme on minutes at T2, with its interval, as the guesses for its leavers are lowered. Both fall in a straight line, and a dot marks where each interval reaches zero."}}
tipping = bayesnet.tipping_point(design, trial, "arm", "minutes_T2")
plots.tipping_curve(tipping).set_title("The finding goes if the leavers did only a little worse")
plt.show()

# %% tags=["remove-cell", "guard"]
assert (-tipping.shift / trial["minutes_T2"].std()).between(0, 0.2).all()

# %% tags=["remove-input"]
Markdown(f"""
It is enough that the leavers moved {-tipping.shift["basic"]:.0f} minutes a week (basic) or
{-tipping.shift["plus"]:.0f} (plus) less than stayers who had given the same answers, while the control
arm's leavers did not. People differ by {trial["minutes_T2"].std():.0f} minutes (one standard deviation),
so that could easily be, and a report should say so. The [companion](real_data/4_determinants.ipynb)
analyses real trials in this way, one of which randomised whole schools.
""")

# %% [markdown]
# ## How many participants does it need?
#
# We repeat the recommended analysis on trials of other sizes, three of each, with the same drop-out.
# Besides true and false arcs, we note how often one weak but real arc is found, from the arm to habit,
# and the *margin* of the effect at T2: half the width of its interval.


# %%
def plan(n_people, seed):
    small = make_study(n_people, text_arm=True, random_state=seed)
    fit = StructuralEM(small.tiers, roots=["arm"], random_state=0).fit(small.survey)
    counts = evaluate.compare_graphs(fit.graph_, small.graph)
    effect = bayesnet.treatment_effect(fit, small.survey, "arm", "minutes_T2")
    return {
        "people": n_people,
        "true arcs found (%)": 100 * counts["found"] / small.graph.number_of_edges(),
        "drawn arcs false (%)": 100 * counts["false"] / fit.graph_.number_of_edges(),
        "arm → habit (%)": 100 * fit.graph_.has_edge("arm", "habit_T2"),
        "margin (minutes)": (effect["upper"] - effect["estimate"]).mean(),
    }


sizes = [125, 250, 500, 1000, 2000, 4000]
runs = pd.DataFrame(plan(size, seed) for size in sizes for seed in range(1, 4))
needs = runs.groupby("people").mean()
needs.round().astype(int)

# %% tags=["hide-input"] mystnb={"image": {"alt": "Two curves against the number of participants. The share of true arcs found rises towards 100%, and the share of found arcs that are false falls towards zero."}}
ax = figures.axes(figsize=(7.5, 3.4))
curves = {
    "True arcs that are found": figures.RECOMMENDED,
    "Drawn arcs that are false": figures.WARNING,
}
for column, (label, colour) in zip(needs.columns[:2], curves.items(), strict=True):
    sns.lineplot(
        runs,
        x="people",
        y=column,
        errorbar=("pi", 100),
        color=colour,
        marker="o",
        label=label,
        ax=ax,
    )
ax.set(xscale="log", ylim=(0, 103), ylabel="Per cent (band: range of three trials)")
ax.set_xticks(sizes, map(str, sizes))
ax.minorticks_off()
ax.set(
    xlabel="Participants at baseline", title="A network of this size needs about a thousand people"
)
plt.show()

# %% tags=["remove-input"]
found, false, _, margin = (needs[column] for column in needs)
Markdown(f"""
With 250 people, {false[250]:.0f}% of the arcs drawn are false, and the picture gives no hint which.
With 1,000, {found[1000]:.0f}% of the true arcs are found and {false[1000]:.0f}% of those drawn are false.
A small trial also tends to miss the arc from the arm to habit, although it is real: a missing arc is
no evidence of no effect. And even 2,000 people pin an arm's effect down only to
±{margin[2000]:.0f} minutes. With fewer people, ask about fewer variables.
""")

# %% [markdown]
# ## Key ideas
#
# - A Bayesian network is a set of regressions, and BIC chooses who predicts whom. Tiers keep time
#   running forwards.
# - EM takes turns between filling the gaps and fitting the model, so that nobody's answers are thrown
#   away. It assumes that answers are missing at random.
# - A guess is not data. Hard EM forgets that and invents arcs, which the bootstrap then confirms.
#   Soft EM keeps the doubt.
# - Score a model only on answers that people gave.
# - The graph suggests routes. The size of an effect comes from the randomised comparison, of everyone
#   who was seen and not of the completers alone.
#
# [Where each method breaks](../book/breaks.ipynb#chapter-4-a-trial-with-drop-out) lists the troubles
# that even the recommended method does not survive.
#
# ## Exercises
#
# ### Exercise 4.1: one round by hand
#
# Start the toy from the flat line, with $a$ the mean of the three answers and $\sigma^2$ their
# variance (`np.nanvar`). What is $\sigma$ after **one** round of soft EM? Try it without calling `em`.

# %% tags=["exercise"]
filled = np.where(gap, np.nanmean(y), y)
answer = ...

# %% tags=["solution", "hide-cell"]
filled = np.where(gap, np.nanmean(y), y)
b, a = np.polyfit(x, filled, 1)
answer = np.sqrt((np.sum((filled - a - b * x) ** 2) + 2 * np.nanvar(y)) / 5)

# %%
check("4.1", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# It is about 83, on its way down from 102 to 28. The first guesses come from a flat line, so they
# pull the slope towards zero and leave large misses. One round of *hard* EM is exactly mean
# imputation.
#
# </details>

# %% [markdown]
# ### Exercise 4.2: what the leavers would have said
#
# The mean of `intention_T1` among those who answered is too high, because people with little
# intention left. Use `model.impute` on `trial` to estimate the mean for **everyone**.

# %% tags=["exercise"]
among_stayers = trial["intention_T1"].mean()
answer = ...

# %% tags=["solution", "hide-cell"]
answer = model.impute(trial)["intention_T1"].mean()

# %%
check("4.2", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# Compare it with `truth.complete["intention_T1"].mean()`. The network knows each leaver's baseline,
# so it removes most of the bias. Best guesses are good for a mean. For a spread, a correlation or an
# interval, use `model.impute(trial, n_draws=20)` and analyse each table.
#
# </details>

# %% [markdown]
# ### Exercise 4.3: fill once, analyse later
#
# A colleague fills the gaps with `model.impute(trial)` and saves the table. Later she passes it to
# `bayesnet.treatment_effect`. What **standard error** does she get for the basic programme's effect
# on `minutes_T3`?

# %% tags=["exercise"]
honest = bayesnet.treatment_effect(model, trial, "arm", "minutes_T3").loc["basic", "standard_error"]
answer = ...

# %% tags=["solution", "hide-cell"]
saved = model.impute(trial)
answer = bayesnet.treatment_effect(model, saved, "arm", "minutes_T3").loc["basic", "standard_error"]

# %%
check("4.3", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# About a third smaller than the honest one, although nobody answered a single extra question. The
# guesses were the best there are, but saving them lost their doubt: she has done hard EM without
# meaning to. Keep the gaps in the file that you share.
#
# </details>

# %% [markdown]
# ### Exercise 4.4: the price of cutting scores into levels
#
# Fit the recommended method, with `tiers` and `random_state=0`, to the discretised table `levels`. How
# many of the true arcs in `study.graph` does it **find**?

# %% tags=["exercise"]
n_true = study.graph.number_of_edges()
answer = ...

# %% tags=["solution", "hide-cell"]
coarse = StructuralEM(tiers, random_state=0).fit(levels)
answer = evaluate.compare_graphs(coarse.graph_, study.graph)["found"]

# %%
check("4.4", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# About half, where the uncut scores gave nearly all. Cutting loses detail, and it makes arcs dear.
# A third parent costs a regression one slope, but it costs a table of four-level variables 144 more
# probabilities, which BIC will seldom pay for. The paper is right to return to the scores for its
# final model. Use a discrete network when your variables really are categories.
#
# </details>

# %% [markdown]
# ### Exercise 4.5: the question that nobody asked
#
# Suppose that nobody had asked about habit. Drop its three columns from `trial`, take the tiers
# from what is left, and fit the recommended method (`roots=["arm"]`, `random_state=0`). Which
# variables are now parents of `minutes_T2` that are **not** its parents in `truth.graph`? Give a set.

# %% tags=["exercise"]
without_habit = trial.drop(columns=["habit_T0", "habit_T2", "habit_T3"])
answer = ...

# %% tags=["solution", "hide-cell"]
without_habit = trial.drop(columns=["habit_T0", "habit_T2", "habit_T3"])
blind = StructuralEM(bayesnet.tiers_from_waves(without_habit), roots=["arm"], random_state=0)
learnt_parents = set(blind.fit(without_habit).graph_.predecessors("minutes_T2"))
answer = learnt_parents - set(truth.graph.predecessors("minutes_T2"))

# %%
check("4.5", answer)

# %% [markdown] tags=["solution"]
# <details><summary>Discussion</summary>
#
# Variables that are tied to habit step into its place, although none of them acts on minutes
# directly. They do predict minutes, so no bootstrap would object. "Direct" always means: not by way
# of anything else that was measured.
#
# </details>

# %% [markdown]
# ## Quiz

# %% [markdown] tags=["quiz"]
# **1. People who reported little intention at baseline leave far more often. Can their later answers still be missing at random?**
#
# - A. No: everyone must be equally likely to leave
# - B. Yes, if leaving does not also depend on the answers that were never given
# - C. Only if a test finds no difference between leavers and stayers
#
# <details><summary>Answers</summary>
#
# - A. No. That is the stronger assumption called missing *completely* at random.
# - B. Right. Leaving may depend on anything that was recorded, and EM allows for it.
# - C. No. They may differ on what was recorded, and no test can see what was not.
#
# </details>

# %% [markdown] tags=["quiz"]
# **2. A colleague fills each gap with its best guess, saves the table and analyses it. What goes wrong?**
#
# - A. Her means are biased towards the stayers
# - B. Nothing, if the model that guessed is right
# - C. Her intervals are too narrow, and her relations too strong
#
# <details><summary>Answers</summary>
#
# - A. No. Best guesses do correct a mean, as in exercise 4.2.
# - B. No. Even the true model guesses without the noise that real answers have.
# - C. Right. Guesses lie exactly on the line and are counted as answers. That is hard EM.
#
# </details>

# %% [markdown] tags=["quiz"]
# **3. An arc within one wave has a strength of 100%. What does that tell you?**
#
# - A. Other samples of such people would very likely join the two variables as well
# - B. The effect is large
# - C. The one variable causes the other
# - D. The arrow points the right way
#
# <details><summary>Answers</summary>
#
# - A. Right. Strength is about stability, and no more. A mistake that is made in every sample is stable too.
# - B. No. With many people a tiny slope is stable. Look at the coefficient.
# - C. No. Something unmeasured can join them in every sample.
# - D. No. Strength counts both directions. Look at `direction`.
#
# </details>

# %% [markdown] tags=["quiz"]
# **4. The graph has no route from the arm to minutes. What do you report?**
#
# - A. That the programme has no effect
# - B. The effect and its interval, from `treatment_effect`
# - C. The effect from a graph in which every arc you expected is required
#
# <details><summary>Answers</summary>
#
# - A. No. BIC drops weak arcs, and a dropped arc reads as exactly zero.
# - B. Right. The randomised comparison drops nothing, and its interval shows what the trial cannot rule out.
# - C. No. That rests on your choice of arcs, and still has no interval.
#
# </details>

# %% [markdown] tags=["quiz"]
# **5. People leave after a bad interim result, which you recorded. How should the effect on the final result use it?**
#
# - A. Not at all: compare the completers
# - B. Adjust for it, like a baseline variable
# - C. Carry it forward as the final result of those who left
# - D. Use it to predict the gaps, but do not adjust for it
#
# <details><summary>Answers</summary>
#
# - A. No. The completers are no longer the groups that the lottery made.
# - B. No. The programme changed it, so adjusting removes part of the effect.
# - C. No. That assumes that nobody changes, and treats the guess as data.
# - D. Right. It restores the whole arms, and the jackknife allows for the guessing.
#
# </details>
