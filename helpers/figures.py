"""The book's look, its one heat map and its one slider."""

import base64
import html
import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
RECOMMENDED = "#0072B2"
PUBLISHED = "#E69F00"
TRUTH = "#222222"
BASELINE = "#999999"
ACCENT = "#009E73"
WARNING = "#D55E00"
PALETTE = [RECOMMENDED, PUBLISHED, ACCENT, "#CC79A7", "#56B4E9", WARNING, "#F0E442", BASELINE]
SEQUENTIAL = "viridis"
DIVERGING = "RdBu_r"
SIZE = (7.5, 4.0)
_MOST_NAMES = 40  # along one side of a heat map
_MOST_WRITTEN = 12  # rows or columns whose cells have room for text
_LETTERS_ACROSS = 60  # of column names that fit side by side


def use_theme() -> None:
    """Give every later figure the book's look. Its white ground also reads on a dark page.

    It takes no arguments and returns nothing: it changes matplotlib's settings.

    Examples
    --------
    >>> from helpers import figures
    >>> figures.use_theme()
    """
    import seaborn as sns

    sns.set_theme(
        style="whitegrid",
        palette=PALETTE,
        font="DejaVu Sans",  # ships with matplotlib, so labels take the same room everywhere
        font_scale=0.88,
        rc={
            "figure.figsize": SIZE,
            "figure.dpi": 110,
            "figure.facecolor": "white",
            "figure.constrained_layout.use": True,
            "figure.titleweight": "bold",
            "figure.titlesize": 11.5,
            "axes.titlesize": 11,
            "axes.titleweight": "bold",
            "axes.titlelocation": "left",
            "axes.spines.top": False,
            "axes.spines.right": False,
            "grid.color": "#E8E8E8",
            "image.cmap": SEQUENTIAL,
            "legend.frameon": False,
        },
    )


def axes(ax: Axes | None = None, figsize: tuple[float, float] = SIZE) -> Axes:
    """Find somewhere to draw.

    Parameters
    ----------
    ax
        The Axes to use, if the caller has one.
    figsize
        The width and height of a new figure, in inches.

    Returns
    -------
    matplotlib.axes.Axes
        ``ax``, or the Axes of a new figure.

    Examples
    --------
    >>> from helpers import figures
    >>> lines = figures.axes(figsize=(4, 3)).plot([6200, 7100, 6900])
    """
    return plt.subplots(figsize=figsize, layout="constrained")[1] if ax is None else ax


def literal(text: object) -> str:
    r"""Escape a label, so that matplotlib draws it as typed and reads no mathematics in it.

    Parameters
    ----------
    text
        A name from a user's data, of any type.

    Returns
    -------
    str

    Examples
    --------
    >>> from helpers import figures
    >>> print(figures.literal("$10 to $20"))
    \$10 to \$20
    """
    # A legend would hide a label that starts with an underscore.
    return str(text).replace("$", r"\$").replace("_", "\u200b_", str(text).startswith("_"))


def finish(
    ax: Axes, legend: Mapping[str, Any] | None = {}, rows: Iterable | None = None, **labels: Any
) -> Axes:
    """Name ``rows`` from the top, label the axes, and add a legend unless it is None or empty."""
    if rows is not None:
        ax.set_yticks(range(len(names := [literal(name) for name in rows])), names)
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.grid(axis="y", visible=False)
    ax.set(**labels)
    if legend is not None and (legend.get("handles") or ax.get_legend_handles_labels()[0]):
        ax.legend(**legend)
    return ax


def heatmap(
    table: pd.DataFrame,
    *,
    limits: tuple[float, float],
    label: str | None = None,
    text: pd.DataFrame | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a table as coloured cells, blank where a value is missing.

    Parameters
    ----------
    table
        Numbers, with named rows and columns.
    limits
        The values at the two ends of the colour scale. A scale that starts below zero runs from
        blue through white to red.
    label
        What the colours measure.
    text
        What to write in each cell. Without it, or without room for it, there is a colour bar.
    ax
        Where to draw. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import pandas as pd
    >>> from helpers import figures
    >>> table = pd.DataFrame({"steps": [1, -0.3], "BMI": [-0.3, 1]}, index=["steps", "BMI"])
    >>> ax = figures.heatmap(table, limits=(-1, 1), label="Correlation")
    """
    import seaborn as sns

    ax = axes(ax, (SIZE[0], max(SIZE[1], 2 + 0.25 * min(len(table), _MOST_NAMES))))
    has_text = text is not None and max(table.shape) <= _MOST_WRITTEN
    step = 1 + (np.array(table.shape) - 1) // _MOST_NAMES
    sns.heatmap(
        pd.DataFrame(table.to_numpy(float), map(literal, table.index), map(literal, table.columns)),
        vmin=limits[0],
        vmax=limits[1],
        cmap=DIVERGING if limits[0] < 0 else SEQUENTIAL,
        annot=text.map(literal) if text is not None and has_text else None,
        fmt="",
        annot_kws={"size": 10 if len(table.columns) <= 4 else 7.5},
        cbar=not has_text,
        cbar_kws={"label": literal(label or ""), "pad": 0.02},
        yticklabels=int(step[0]),
        xticklabels=int(step[1]),
        ax=ax,
    )
    ax.grid(visible=False)
    ax.tick_params(labelrotation=0)
    if len(table.columns) * max(len(str(name)) for name in table.columns) > _LETTERS_ACROSS:
        plt.setp(ax.get_xticklabels(), rotation=45, ha="right", rotation_mode="anchor")
    return finish(
        ax, xlabel=literal(table.columns.name or ""), ylabel=literal(table.index.name or "")
    )


# JupyterLab strips the style sheet and the script from a notebook that it does not trust yet. What
# remains is a strip of frames that scrolls, rather than a slider that does nothing.
# Without autocomplete="off", Back would restore the slider's place but not its frame.
_SLIDER = """\
<div class="frames">
<style>.frames img:not(.now), .frames p {{display: none}}
.frames .control {{display: flex !important; gap: 1em; padding: .5em}}</style>
<div style="overflow-x:auto;white-space:nowrap">{images}</div>
<p>Scroll sideways through the frames, or run the notebook to get a slider.</p>
<div class="control" style="display:none">
<input type="range" min="0" max="{last}" value="0" autocomplete="off" aria-label="{label}"
 aria-valuetext="{caption}" style="flex:1;min-width:0" oninput="
const box = this.closest('.frames'), all = box.querySelectorAll('img'), now = all[this.value];
all.forEach(image => image.classList.toggle('now', image === now));
this.ariaValueText = box.querySelector('output').textContent = now.dataset.caption">
<output style="min-width:9em">{caption}</output></div></div>"""


@dataclass(frozen=True, repr=False)
class Slider:
    """Frames behind a range input. Print and GitHub show the last frame."""

    frames: list[bytes]
    captions: list[str]
    label: str
    alt: str

    def __repr__(self) -> str:
        return f"Slider from {self.captions[0]} to {self.captions[-1]}"

    def _repr_png_(self) -> bytes:
        return self.frames[-1]

    def _repr_html_(self) -> str:
        images = "".join(
            f'<img alt="{html.escape(f"{self.alt} ({caption})")}" '
            f'data-caption="{html.escape(caption)}" class="{"" if number else "now"}" '
            f'style="max-width:100%" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
            for number, (png, caption) in enumerate(zip(self.frames, self.captions, strict=True))
        )
        return _SLIDER.format(
            images=images,
            last=len(self.frames) - 1,
            label=html.escape(self.label),
            caption=html.escape(self.captions[0]),
        )


def slider(
    draw: Callable[[Any, Axes], object],
    values: Iterable[Any],
    *,
    label: str,
    alt: str,
    figsize: tuple[float, float] = SIZE,
) -> Slider:
    """Call ``draw(value, ax)`` for each value, and show the frames behind a slider.

    The frames are drawn in advance, so the slider needs neither Python nor a network.

    Parameters
    ----------
    draw
        A function that draws the frame of one value on the Axes that it is given.
    values
        One for each frame.
    label
        What the values are. A frame's caption is the label and then its value.
    alt
        What the frames show, for a reader who cannot see them.
    figsize
        The width and height of a frame, in inches.

    Returns
    -------
    Slider
        A notebook shows it when it is the last line of a cell.

    Examples
    --------
    >>> from helpers import figures
    >>> figures.slider(lambda n, ax: ax.plot(range(n)), [2, 3], label="Day", alt="A growing line")
    Slider from Day 2 to Day 3
    """
    frames, captions = [], []
    for value in values:
        figure = Figure(figsize=figsize, layout="constrained")
        draw(value, figure.subplots())
        png = io.BytesIO()
        figure.savefig(png, format="png", metadata={"Software": None})
        frames.append(png.getvalue())
        captions.append(f"{label} {value}")
    return Slider(frames, captions, label, alt)
