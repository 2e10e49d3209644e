# %% [markdown]
# # Performance
#
# Each job is done by our public call and by the tool that you might otherwise pick, on the same
# tables, in the same run and on one thread. Where several tools do the job, this table shows the
# fastest. Times are seconds, once the kernels are compiled. Data are simulated, with known truth,
# except where a row names a public data set.

# %% tags=["remove-cell"]
import json
import textwrap

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import Markdown

from helpers import figures
from helpers.paths import BOOK_ROOT, CHAPTERS

figures.use_theme()
FOLDER = BOOK_ROOT / "book" / "measurements"
RACES = ["cascades", "diffusion", "topics", "gensim_route", "trials", "bayesnet", "frame"]
TARGETS = [f"{name}_targets" for name in [*CHAPTERS.values(), "trials"]]
results = {name: pd.read_csv(FOLDER / f"{name}.csv") for name in RACES + TARGETS}
about = {path.stem: json.loads(path.read_text("utf-8")) for path in FOLDER.glob("*.json")}
timings = {
    name: pd.read_csv(FOLDER / f"{name}_calls.csv", index_col=["scale", "call"])
    for name in [*CHAPTERS.values(), "frame"]
}
calls = {name: t.loc[1].join(t.loc[10].add_suffix("_10")) for name, t in timings.items()}
everything = pd.concat(results.values(), ignore_index=True)


# %% tags=["remove-cell"]
def number(value):
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.5g}" if 0.99 < value < 1 else f"{value:.3g}"


def times(lead):
    return f"{lead:,.{int(lead < 10)}f}×"


def table(header, rows, most=28):
    if len(rows) > most:  # in the PDF, a longer table runs off the page
        half = len(rows) // 2
        return f"{table(header, rows[:half], most)}\n\n{table(header, rows[half:], most)}"
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


# %% tags=["remove-cell"]
def figures_of(measured):
    rows = [
        [
            row.task,
            row.measure,
            number(row.ours),
            "" if pd.isna(row.theirs) else f"{number(row.theirs)} ({row.peer})",
            "" if pd.isna(row.met) else f"{row.target}: {'met' if row.met else '**missed**'}",
        ]
        for row in measured.itertuples()
    ]
    return table(["Task", "Measure", "Ours", "Beside", "Target"], rows, 16)


def folded(title, name, body):
    return f"<details><summary>{title}</summary>\n\n{about[name]['method']}\n\n{body}\n\n</details>"


# %% tags=["remove-cell"]
def section(name):
    parts = [f"{about[name]['method']}\n\n{figures_of(results[name])}"]
    if (counts := f"{name}_targets") in results:
        title = "How often it is right, against known truth"
        parts.append(folded(title, counts, figures_of(results[counts])))
    if name in calls:
        both = calls[name][["seconds", "seconds_10", "megabytes", "megabytes_10"]]
        rows = [[call, *map(number, values)] for call, *values in both.itertuples()]
        header = ["Call", "Seconds", "At 10 times", "Peak MB", "At 10 times"]
        title = "Every public call, at the paper's size and at ten times that"
        parts.append(folded(title, f"{name}_calls", table(header, rows)))
    return Markdown("\n\n".join(parts))


# %% tags=["remove-input"]
races = everything.dropna(subset="accuracy").sort_values("theirs").drop_duplicates("task")
races = races.sort_index().assign(lead=races["theirs"] / races["ours"])
rows = [
    [row.task, number(row.ours), f"{number(row.theirs)} ({row.peer})", row.accuracy]
    for row in races.itertuples()
]
Markdown(table(["The job", "Our time", "The best peer's", "Who is more accurate"], rows))

# %% tags=["remove-input"] mystnb={"image": {"alt": "Bars on a log scale show how many times faster the package is than the best peer, for each job of the table above. A line marks the goal of twice as fast."}}
ax = figures.axes(figsize=(7.5, 1 + 0.4 * len(races)))
places, met = np.arange(len(races)), races["lead"] >= 2
ax.barh(
    places, races["lead"] - 1, left=1, color=np.where(met, figures.RECOMMENDED, figures.WARNING)
)
for place, lead in enumerate(races["lead"]):
    ax.text(1.1 * max(lead, 2), place, times(lead), va="center")
ax.axvline(2, color=figures.TRUTH, linewidth=1)
ax.set_yticks(places, [textwrap.fill(task, 48) for task in races["task"]], fontsize=8)
ax.set(xscale="log", xlabel="The best peer's time over ours", ylim=(len(races) - 0.4, -0.6))
ax.set_xlim(right=3 * races["lead"].max())
ax.xaxis.set_major_formatter("{x:,.0f}×")
ax.grid(axis="y", visible=False)
ax.figure.suptitle(f"At least twice as fast as the best peer in {met.sum()} of {len(races)} jobs")
plt.show()

# %% [markdown]
# ## Where we fall short
#
# Here is every target that is missed, and every timing in which another tool is faster.
# [Where each method breaks](breaks.ipynb) has the studies that a method cannot handle at any speed.

# %% tags=["remove-input"]
slower = (everything["measure"] == "seconds") & (everything["theirs"] < everything["ours"])
reached = everything["met"].dropna().astype(bool)
Markdown(
    f"Of {len(reached)} targets, {reached.sum()} are met.\n\n"
    + figures_of(everything[slower | everything["met"].eq(False)])
)

# %% [markdown]
# ## At ten times the size
#
# Every public call of the four method packages is also timed at its paper's size and at ten times
# that. A call on the line below takes ten times as long on ten times the data. Under each chapter's
# table is the list of its calls, with the peak memory of the whole process, and the reason where one
# grows faster.

# %% tags=["remove-input"] mystnb={"image": {"alt": "A scatter plot on log scales of each call's seconds at ten times the size against its seconds at the paper's size. Most points lie on or below the line of proportional growth."}}
ax = figures.axes(figsize=(7.5, 4.6))
for (name, both), colour, marker in zip(calls.items(), figures.PALETTE, "os^Dv", strict=False):
    label = "files and figures" if name == "frame" else name
    ax.scatter(
        both["seconds"], both["seconds_10"], 18, colour, marker=marker, label=label, alpha=0.8
    )
ax.set(
    xscale="log",
    yscale="log",
    xlabel="Seconds at the paper's size",
    ylabel="Seconds at ten times that",
)
ax.axline((0.01, 0.1), (0.1, 1), color=figures.TRUTH, linewidth=1, label="in proportion")
ax.legend()
every = pd.concat(calls)
growth = (every["seconds_10"] / every["seconds"]).round()
ax.set_title(f"{(growth <= 15).sum()} of {len(every)} calls take at most 15 times as long")
plt.show()

# %% tags=["remove-input"]
steep = [f"`{call}` ({fold:.0f} times)" for (_, call), fold in growth[growth > 15].items()]
Markdown(
    f"The slowest call at ten times the size, `{every['seconds_10'].idxmax()[1]}`, takes "
    f"{number(every['seconds_10'].max())} seconds, and none of these calls needs more than "
    f"{number(every['megabytes_10'].max())} MB. "
    + (f"These grow more than 15-fold: {'; '.join(steep)}." if steep else "")
)

# %% [markdown]
# ## Chapter 1: messages

# %% tags=["remove-input"]
section("cascades")

# %% [markdown]
# ## Chapter 2: school classes

# %% tags=["remove-input"]
section("diffusion")

# %% [markdown]
# ## Chapter 3: areas

# %% tags=["remove-input"]
section("topics")

# %% [markdown]
# ### Beside gensim

# %% tags=["remove-input"]
section("gensim_route")

# %% [markdown]
# ## Chapter 4: a trial with drop-out
#
# ### The size of the effect

# %% tags=["remove-input"]
section("trials")

# %% [markdown]
# ### The network

# %% tags=["remove-input"]
section("bayesnet")

# %% [markdown]
# ## Start-up, files and a second core

# %% tags=["remove-input"]
section("frame")

# %% [markdown]
# ## Measure it again
#
# In a clone, `make benchmarks` measures everything and refreshes this page. For one table, run
# `python -m benchmarks topics races`; the other parts are `calls`, `targets` and `breaks`. The peers
# that are no part of the book's environment come from conda-forge and PyPI:
#
# ```text
# conda create -n peers -c conda-forge r-bnlearn r-fixest r-lavaan r-mgcv r-mice r-mmrm
# pip install gpboost
# ```
#
# Put that environment's `Rscript` on the path, or name it in the environment variable
# `HEALTHBOOK_RSCRIPT`.

# %% tags=["remove-input"]
machines = sorted({about[name]["machine"] for name in RACES})
Markdown(f"The figures on this page were measured on {'; and on '.join(machines)}.")
