"""The book's look, its one heat map and its one slider."""

import base64
import html
import io
from collections.abc import Callable, Iterable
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


def use_theme() -> None:
    """Give every later figure the book's look. Its white ground also reads on a dark page."""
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
    """Return ``ax``, or the Axes of a new figure."""
    return plt.subplots(figsize=figsize, layout="constrained")[1] if ax is None else ax


def literal(text: object) -> str:
    """A user's text, escaped so that matplotlib reads no mathematics in it."""
    # A legend would hide a label that starts with an underscore.
    return str(text).replace("$", r"\$").replace("_", "\u200b_", str(text).startswith("_"))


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
    """
    ax = axes(ax, (7.5, max(SIZE[1], 2 + 0.25 * min(len(table), _MOST_NAMES))))
    values, (low, high) = table.to_numpy(dtype=float), limits
    colours = DIVERGING if low < 0 else SEQUENTIAL
    image = ax.imshow(values, cmap=colours, vmin=low, vmax=high, aspect="auto")
    ax.grid(visible=False)
    for axis, names in ((ax.xaxis, table.columns), (ax.yaxis, table.index)):
        step = 1 + (len(names) - 1) // _MOST_NAMES
        axis.set_ticks(range(0, len(names), step), [literal(name) for name in names[::step]])
        axis.set_label_text(literal(names.name or ""))
    if len(table.columns) * max(len(str(name)) for name in table.columns) > 60:
        plt.setp(ax.get_xticklabels(), rotation=45, ha="right", rotation_mode="anchor")
    if text is None or max(values.shape) > _MOST_WRITTEN:
        ax.figure.colorbar(image, ax=ax, label=literal(label or ""), pad=0.02)
        return ax
    size = 10 if values.shape[1] <= 4 else 7.5
    is_light = image.to_rgba(values)[..., :3] @ [0.299, 0.587, 0.114] > 0.48
    for row, column in np.argwhere(~np.isnan(values)):
        words, ink = literal(text.iat[row, column]), "black" if is_light[row, column] else "white"
        ax.text(column, row, words, ha="center", va="center", color=ink, size=size)
    return ax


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
            f'data-caption="{html.escape(caption)}" '
            f'style="max-width:100%;display:{"none" if number else "block"}" '
            f'src="data:image/png;base64,{base64.b64encode(frame).decode()}">'
            for number, (frame, caption) in enumerate(zip(self.frames, self.captions, strict=True))
        )
        show = (
            "const box=this.closest('.frames'),all=box.querySelectorAll('img'),"
            "now=all[this.value];all.forEach(i=>i.style.display=i===now?'block':'none');"
            "box.querySelector('output').textContent=now.dataset.caption;"
            "this.setAttribute('aria-valuetext',now.dataset.caption)"
        )
        return (
            f'<div class="frames">{images}<div style="display:flex;gap:1em;padding:.5em">'
            f'<input type="range" min="0" max="{len(self.frames) - 1}" value="0" '
            f'aria-label="{html.escape(self.label)}" style="flex:1;min-width:0" oninput="{show}">'
            f'<output style="min-width:9em">{html.escape(self.captions[0])}</output></div></div>'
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

    Examples
    --------
    >>> slider(lambda n, ax: ax.plot(range(n)), [2, 3], label="Day", alt="A growing line")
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
