# %% [markdown]
# # Where each method breaks
#
# Every method rests on assumptions, and ordinary studies violate some of them. For this page we
# **simulated** studies with one trouble each and a known truth, and counted what the paper's method
# and the recommended one then say. Look up the troubles that your own study may have before you
# trust its result. A trouble that is not listed has not been tested.
#
# `python -m benchmarks cascades breaks` counts chapter 1's rows again. The other tables go by the
# names `diffusion`, `topics`, `trials` and `bayesnet`.

# %% tags=["remove-cell"]
import json

import pandas as pd
from IPython.display import Markdown

from helpers.paths import BOOK_ROOT

FOLDER = BOOK_ROOT / "book" / "measurements"


def breaks(name):
    method = json.loads((FOLDER / f"{name}_breaks.json").read_text("utf-8"))["method"]
    rows = pd.read_csv(FOLDER / f"{name}_breaks.csv", dtype=str, keep_default_na=False)
    header = ["The trouble", "As printed", "Recommended", "What to do"]
    lines = [f"| {' | '.join(row)} |" for row in [header, ["---"] * 4, *rows.to_numpy()]]
    return Markdown("\n".join([method, "", *lines]))


# %% [markdown]
# ## Chapter 1: messages

# %% tags=["remove-input"]
breaks("cascades")

# %% [markdown]
# ## Chapter 2: school classes

# %% tags=["remove-input"]
breaks("diffusion")

# %% [markdown]
# ## Chapter 3: areas

# %% tags=["remove-input"]
breaks("topics")

# %% [markdown]
# ## Chapter 4: a trial with drop-out
#
# ### The size of the effect

# %% tags=["remove-input"]
breaks("trials")

# %% [markdown]
# ### The network

# %% tags=["remove-input"]
breaks("bayesnet")
