# %% [markdown]
# # Performance
#
# Each method is measured beside the tool that you might otherwise pick, on the same tables, in the
# same run and on one thread. Times are wall-clock seconds once the kernels are compiled, unless a
# row says otherwise. Accuracy is measured on simulated data with known truth, except where a row
# names a public data set.
#
# `make benchmarks` measures all of it again and refreshes this page. It needs bnlearn 5.1 for
# chapter 4: install conda-forge's `r-bnlearn=5.1`, and put its `Rscript` on the path or name it in
# the environment variable `HEALTHBOOK_RSCRIPT`. For one package, run `python -m benchmarks topics`,
# with `--calls` to time its public calls.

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
NAMES = [*CHAPTERS.values(), "frame"]
results = {name: pd.read_csv(FOLDER / f"{name}.csv") for name in NAMES}
about = {name: json.loads((FOLDER / f"{name}.json").read_text("utf-8")) for name in NAMES}
notes = {name: json.loads((FOLDER / f"{name}_calls.json").read_text("utf-8")) for name in NAMES}
timings = {
    name: pd.read_csv(FOLDER / f"{name}_calls.csv", index_col=["scale", "call"]) for name in NAMES
}
calls = {name: t.loc[1].join(t.loc[10].add_suffix("_10")) for name, t in timings.items()}
everything = pd.concat(results, names=["package", None]).reset_index(level=0)


# %% tags=["remove-cell"]
def number(value):
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.5g}" if 0.99 < value < 1 else f"{value:.3g}"


def table(header, rows, most=28):
    if len(rows) > most:  # in the PDF, a longer table runs off the page
        half = len(rows) // 2
        return f"{table(header, rows[:half], most)}\n\n{table(header, rows[half:], most)}"
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


# %% tags=["remove-cell"]
def comparison(name):
    rows = [
        [
            row.task,
            row.measure,
            number(row.ours),
            "" if pd.isna(row.theirs) else f"{number(row.theirs)} ({row.peer})",
            "" if pd.isna(row.met) else f"{row.target}: {'met' if row.met else '**missed**'}",
        ]
        for row in results[name].itertuples()
    ]
    header = ["Task", "Measure", "Ours", "Peer", "Target"]
    return Markdown(f"{about[name]['method']}\n\n{table(header, rows, 16)}\n\n{every_call(name)}")


def every_call(name):
    both = calls[name][["seconds", "seconds_10", "megabytes", "megabytes_10"]]
    rows = [[call, *map(number, values)] for call, *values in both.itertuples()]
    header = ["Call", "Seconds", "At 10 times", "Peak MB", "At 10 times"]
    return (
        "<details><summary>Every public call, at the paper's size and at ten times that</summary>"
        f"\n\n{notes[name]['method']}\n\n{table(header, rows)}\n\n</details>"
    )


# %% tags=["remove-input"]
races = everything.query("measure == 'seconds'").dropna(subset="theirs")
races = races[~races["peer"].str.contains("n_jobs|not measured")]
races = races.assign(lead=races["theirs"] / races["ours"])
behind = [f"{row.peer} on “{row.task}”" for row in races[races["lead"] < 1].itertuples()]
errors = everything.query("measure in ['error ratio', 'SHD'] and theirs < ours")
closer = [f"{row.peer} on “{row.task}”" for row in errors.itertuples()]
met = everything["met"].dropna().astype(bool)
Markdown(
    f"Measured on {' and '.join(sorted({entry['machine'] for entry in about.values()}))}. "
    f"Of {len(met)} targets, {met.sum()} are met. "
    + (f"A peer is faster here: {'; '.join(behind)}." if behind else "No peer is faster.")
    + (f" A peer is more accurate here: {'; '.join(closer)}." if closer else "")
)

# %% tags=["remove-input"] mystnb={"image": {"alt": "Bars on a log scale show how many times faster the package is than each peer, by task."}}
ax = figures.axes(figsize=(7.5, 1 + 0.36 * len(races)))
places = np.arange(len(races))
colours = np.where(races["lead"] >= 1, figures.RECOMMENDED, figures.WARNING)
ax.barh(places, races["lead"] - 1, left=1, color=colours)
for place, lead in enumerate(races["lead"]):
    ax.text(1.15 * max(lead, 1), place, f"{lead:,.{int(lead < 10)}f}×", va="center")
peers = races["peer"].map(lambda peer: textwrap.shorten(peer, 52, placeholder=" …"))
ax.set_yticks(places, races["task"] + "\nagainst " + peers, fontsize=8)
ax.set(xscale="log", xlabel="The peer's time over ours", ylim=(len(races) - 0.4, -0.6))
ax.set_xlim(right=6 * races["lead"].max())
ax.grid(axis="y", visible=False)
ax.figure.suptitle(f"Faster than the peer in {(races['lead'] > 1).sum()} of {len(races)} timings")
plt.show()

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
steep = [f"`{call}` ({times:.0f} times)" for (_, call), times in growth[growth > 15].items()]
Markdown(
    f"The slowest call at ten times the size, `{every['seconds_10'].idxmax()[1]}`, takes "
    f"{number(every['seconds_10'].max())} seconds, and none of these calls needs more than "
    f"{number(every['megabytes_10'].max())} MB. "
    + (f"These grow more than 15-fold: {'; '.join(steep)}." if steep else "")
)

# %% [markdown]
# ## Chapter 1: messages

# %% tags=["remove-input"]
comparison("cascades")

# %% [markdown]
# ## Chapter 2: school classes

# %% tags=["remove-input"]
comparison("diffusion")

# %% [markdown]
# ## Chapter 3: areas

# %% tags=["remove-input"]
comparison("topics")

# %% [markdown]
# ## Chapter 4: a trial with drop-out

# %% tags=["remove-input"]
comparison("bayesnet")

# %% [markdown]
# ## Start-up, files and a second core

# %% tags=["remove-input"]
comparison("frame")
