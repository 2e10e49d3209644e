"""Maps of predictions and their uncertainty, pictures of lifestyles, and models side by side."""

from collections.abc import Iterable, Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import LogLocator, MaxNLocator, PercentFormatter
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar
from sklearn.decomposition import PCA

from helpers import InputError, checks, figures
from helpers.topics.data.checking import require_matched
from helpers.topics.data.geography import flatten
from helpers.topics.evaluate import BASELINE, Validation
from helpers.topics.lifestyles import Lifestyles
from helpers.topics.published.embedding import directions, nearest_categories
from helpers.topics.recommended.predictor import AreaPredictor

NO_VALUE = "#E4E4E4"
MEASURES = {
    "mse": "Mean squared error",
    "r2_across_diseases": "R² across diseases",
    "r2_by_disease": "R² by disease",
    "ratio": "Error relative to the training mean",
    "coverage": "Coverage of 90% intervals",
}


def area_map(
    values: pd.Series,
    boundaries: gpd.GeoDataFrame,
    *,
    label: str | None = None,
    cmap: str = figures.SEQUENTIAL,
    limits: tuple[float, float] | None = None,
    log: bool = False,
    marked: Iterable[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Colour each area by its value; grey is no value. ``marked`` areas get a dot.

    Parameters
    ----------
    values : Series
        By area.
    boundaries : GeoDataFrame
    label, cmap : str, optional
        The colour bar's label and colours.
    limits : (float, float), optional
        The ends of the colour scale.
    log : bool
        Whether that scale is logarithmic.
    marked : list of str
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> ax = topics.plots.area_map(city.outcomes["Asthma"], city.boundaries)
    """
    shapes, marked = flatten(boundaries), pd.Index(marked)
    require_matched(values.index.append(marked), "the values and marks", shapes.index, "boundaries")
    shown = checks.numbers(values, "values", codes=False).reindex(shapes.index)
    shown = shown.where(shown > 0) if log else shown
    if shown.isna().all():
        raise InputError("There is nothing to map: every value is missing.")
    ax = figures.axes(ax, (6, 4.6))
    low, high = limits or (shown.min(), shown.max())
    scale = ScalarMappable(
        (LogNorm if log else Normalize)(low, high), plt.get_cmap(cmap).with_extremes(bad=NO_VALUE)
    )
    shapes.plot(ax=ax, color=scale.to_rgba(np.ma.masked_invalid(shown)), edgecolor="white", lw=0.2)
    dots = shapes.loc[marked].representative_point()
    size = np.clip(400 / (len(dots) + 1), 5, 26)
    ax.scatter(dots.x, dots.y, s=size, lw=0.6, color="white", edgecolor=figures.TRUTH, zorder=3)
    ax.figure.colorbar(
        scale,
        extend="neither" if shown.dropna().between(low, high).all() else "both",
        cax=ax.inset_axes((0.15, -0.04, 0.7, 0.035)),
        orientation="horizontal",
        ticks=LogLocator(subs=(1, 3) if high < 300 * low else (1,)) if log else _round_ticks(5),
        format="{x:,g}",
        label=figures.literal(label or values.name or ""),
    ).minorticks_off()
    km = _round_ticks(8).tick_values(0, np.ptp(ax.get_xlim()))[1]
    ruler = {"frameon": False, "label_top": True, "borderpad": 0, "fontproperties": {"size": 8}}
    ax.add_artist(AnchoredSizeBar(ax.transData, km, f"{km:g} km", "lower left", **ruler))
    ax.set_axis_off()
    return ax


def _round_ticks(most: int) -> MaxNLocator:
    return MaxNLocator(most, steps=[1, 2, 5, 10])


def _column(table: pd.DataFrame, disease: str) -> pd.Series:
    checks.require_choice("disease", disease, table.columns)
    return table[disease]


def prediction_map(
    model: AreaPredictor, disease: str, boundaries: gpd.GeoDataFrame, *, ax: Axes | None = None
) -> Axes:
    """Map a fitted model's predictions for one disease.

    Parameters
    ----------
    model : AreaPredictor
        Fitted.
    disease : str
    boundaries : GeoDataFrame
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> survey = topics.synthetic.make_survey(40)
    >>> model = topics.AreaPredictor().fit(None, survey.cases, people=survey.people)
    >>> ax = topics.plots.prediction_map(model, "Diabetes", survey.boundaries)
    """
    predicted = _column(model.predict(), disease)
    return area_map(predicted, boundaries, label=f"{disease}, predicted", ax=ax)


def uncertainty_map(
    model: AreaPredictor,
    disease: str,
    boundaries: gpd.GeoDataFrame,
    *,
    level: float = 0.9,
    marked: Iterable[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Map the margin of the interval for one disease: half its width.

    Parameters
    ----------
    model : AreaPredictor
        Fitted.
    disease : str
    boundaries : GeoDataFrame
    level : float
        Of the interval.
    marked : list of str
        Areas that get a dot.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> survey = topics.synthetic.make_survey(40)
    >>> model = topics.AreaPredictor().fit(None, survey.cases, people=survey.people)
    >>> ax = topics.plots.uncertainty_map(model, "Diabetes", survey.boundaries)
    """
    lower, upper = model.predict_interval(level)
    return area_map(
        _column(upper - lower, disease) / 2,
        boundaries,
        label=f"Margin of the {level:.0%} interval (±)",
        cmap="magma_r",
        marked=marked,
        ax=ax,
    )


def exceedance_map(
    model: AreaPredictor,
    disease: str,
    boundaries: gpd.GeoDataFrame,
    threshold: float | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Map the probability of lying above a threshold. Dots mark where it is over 0.975.

    Parameters
    ----------
    model : AreaPredictor
        Fitted.
    disease : str
    boundaries : GeoDataFrame
    threshold : float, optional
        By default, the disease's average.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> survey = topics.synthetic.make_survey(40)
    >>> model = topics.AreaPredictor().fit(None, survey.cases, people=survey.people)
    >>> ax = topics.plots.exceedance_map(model, "Diabetes", survey.boundaries)
    """
    chances = _column(model.exceedance(threshold), disease)
    return area_map(
        chances,
        boundaries,
        label=f"Probability of being above {'average' if threshold is None else f'{threshold:g}'}",
        cmap=figures.DIVERGING,
        limits=(0, 1),
        marked=chances.index[chances > 0.975],
        ax=ax,
    )


def lifestyle_picture(
    model: Lifestyles, lifestyle: str, *, n_categories: int = 6, ax: Axes | None = None
) -> Axes:
    """Draw the categories that set one lifestyle apart, against the average area's shares.

    Parameters
    ----------
    model : Lifestyles
        Fitted.
    lifestyle : str
        A column of ``model.mix_``.
    n_categories : int
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> model = topics.Lifestyles(2).fit(city.counts)
    >>> ax = topics.plots.lifestyle_picture(model, model.mix_.columns[0])
    """
    checks.require_choice("lifestyle", lifestyle, model.profiles_.index)
    profile, average = model.profiles_.loc[lifestyle], model.mix_.mean() @ model.profiles_
    top = (profile - average).nlargest(n_categories).index
    ax = figures.axes(ax, (5, 2.6))
    ax.barh(range(len(top)), profile[top], color=figures.ACCENT, label="This lifestyle")
    ax.plot(
        average[top], range(len(top)), "|", c=figures.TRUTH, ms=9, mew=2, label="The average area"
    )
    ax.xaxis.set(major_formatter=PercentFormatter(1, decimals=0), major_locator=_round_ticks(4))
    return figures.finish(ax, None, top, xlabel="Share of the lifestyle's activity")


def lifestyle_pictures(model: Lifestyles, *, n_categories: int = 5) -> np.ndarray:
    """Draw every lifestyle in one new figure, and return the array of Axes.

    Parameters
    ----------
    model : Lifestyles
        Fitted.
    n_categories : int
        How many to show for each.

    Returns
    -------
    array of Axes

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> model = topics.Lifestyles(2).fit(city.counts)
    >>> topics.plots.lifestyle_pictures(model).shape
    (1, 2)
    """
    sizes = model.mix_.mean()
    n_rows = (len(sizes) + 1) // 2
    figure, grid = plt.subplots(
        n_rows,
        2,
        figsize=(7.5, 0.9 + n_rows * (0.55 + 0.2 * n_categories)),
        sharex=True,
        squeeze=False,
        layout="constrained",
    )
    for number, (lifestyle, size) in enumerate(sizes.items()):
        ax = lifestyle_picture(model, lifestyle, n_categories=n_categories, ax=grid.flat[number])
        ax.set_title(f"{number + 1}: {size:.0%} of the average area", size=9.5)
        ax.xaxis.label.set_visible(number >= len(sizes) - 2)
    grid[-1, -1].set_visible(len(sizes) % 2 == 0)
    figure.legend(*grid.flat[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return grid


def embedding_view(
    vectors: pd.DataFrame, category: str, *, n_nearest: int = 5, ax: Axes | None = None
) -> Axes:
    """Project the vectors to three dimensions, as the paper's Figure 1c does.

    One category and those nearest to it stand out. An ``ax`` needs ``projection="3d"``.

    Parameters
    ----------
    vectors : DataFrame
        From ``embed_categories``.
    category : str
    n_nearest : int
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> vectors = topics.embed_categories(city.transitions, 5)
    >>> ax = topics.plots.embedding_view(vectors, "Pub")
    """
    nearest = nearest_categories(vectors, category, n_nearest)
    unit = directions(vectors)
    checks.require_between("The number of dimensions, and of categories,", min(unit.shape), 3)
    points = pd.DataFrame(PCA(3, svd_solver="full").fit_transform(unit.to_numpy()), unit.index)
    if ax is None:
        ax = plt.figure(figsize=(7.5, 4.2), layout="constrained").add_subplot(projection="3d")
    # The nearest overlap at the scale of the whole, so they get a close-up of their own.
    close = ax.inset_axes(
        (1.2, 0.05, 0.5, 0.42), xticks=[], yticks=[], xlabel="Close-up: components 1 and 2"
    )

    def draw(names: Iterable[str], marker: str, size: float, **style: Any) -> None:
        x, y, z = points.loc[names].to_numpy().T
        ax.plot(x, y, z, marker, ms=size, mew=0, **style)
        close.plot(x, y, marker, ms=1.6 * size, mew=0, **style)

    draw(unit.index, "o", 3, color=figures.BASELINE, alpha=0.4)
    draw([category], "*", 10, color=figures.TRUTH, label=figures.literal(category))
    colours = plt.get_cmap("YlOrRd")(np.linspace(0.9, 0.35, len(nearest)))
    for (other, cosine), colour in zip(nearest.items(), colours, strict=True):
        draw([other], "o", 5, color=colour, label=f"{figures.literal(other)} ({cosine:.2f})")
    for number, axis in enumerate("xyz", 1):
        getattr(ax, f"set_{axis}label")(f"Component {number}", labelpad=-10)
    ax.set(xticklabels=[], yticklabels=[], zticklabels=[])
    ax.legend(loc="upper left", bbox_to_anchor=(1.15, 1), title="Nearest, by cosine")
    near = points.loc[[category, *nearest.index], [0, 1]]
    margin = 0.3 * np.ptp(near, axis=0).max() + 1e-6
    close.axis(np.column_stack([near.min() - margin, near.max() + margin]).ravel().tolist())
    close.spines[:].set_visible(True)
    return ax


def _colours(models: Iterable[str], chosen: Mapping[str, str] | None) -> list[str]:
    palette = {**(chosen or {}), BASELINE: figures.BASELINE}
    return [palette.get(model, figures.RECOMMENDED) for model in models]


def split_scores(
    results: pd.DataFrame,
    measure: str = "mse",
    *,
    colours: Mapping[str, str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each model's mean score from ``repeated_splits``, as the paper's Figure 3 does.

    Parameters
    ----------
    results : DataFrame
    measure : str
        One of its columns of scores.
    colours : dict, optional
        By model.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> results = topics.repeated_splits(topics.PMF(), None, city.outcomes, n_repeats=2)
    >>> ax = topics.plots.split_scores(results)
    """
    checks.require_choice("measure", measure, MEASURES)
    checks.require_columns(results, ["model", "train_share", measure], "results")
    means = results.pivot_table(measure, "model", "train_share", sort=False)
    ax = figures.axes(ax)
    height, fill = 0.8 / means.shape[1], _colours(means.index, colours)
    for number, (share, column) in enumerate(means.items()):
        ax.barh(
            np.arange(len(means)) - 0.4 + (number + 0.5) * height,
            column,
            height,
            color=fill,
            alpha=(number + 1) / means.shape[1],
            label=f"Trained on {share:.0%}",
        )
    return figures.finish(ax, None, means.index, xlabel=MEASURES[measure])


def error_ratios(
    validation: Validation, *, colours: Mapping[str, str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw each model's held-out error relative to the training mean's, ± 2 standard errors.

    Parameters
    ----------
    validation : Validation
        From ``cross_validate``.
    colours : dict, optional
        By model.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> validation = topics.cross_validate(topics.PMF(), None, city.outcomes)
    >>> ax = topics.plots.error_ratios(validation)
    """
    summary = validation.summary
    ax = figures.axes(ax, (7.5, 1.2 + 0.35 * len(summary)))
    bars = ax.barh(
        range(len(summary)),
        summary["ratio"],
        xerr=2 * summary["standard_error"],
        color=_colours(summary.index, colours),
        error_kw={"lw": 1},
    )
    ax.bar_label(
        bars, fmt="%.2f", label_type="center", bbox={"fc": "white", "ec": "none", "pad": 1.2}
    )
    ax.axvline(1, color=figures.TRUTH, lw=1, ls="--")
    return figures.finish(ax, None, summary.index, xlabel=MEASURES["ratio"])


def held_out_scatter(observed: pd.Series, predicted: pd.Series, *, ax: Axes | None = None) -> Axes:
    """Plot each area's measured value against its held-out prediction.

    Parameters
    ----------
    observed, predicted : Series
        By area.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> ax = topics.plots.held_out_scatter(city.outcomes["Asthma"], city.expected["Asthma"])
    """
    both = pd.concat([predicted, observed], axis=1, join="inner").dropna().to_numpy()
    if len(both) == 0:
        raise InputError("No area has both an observed and a predicted value.")
    ax = figures.axes(ax, (4, 4))
    ax.scatter(both[:, 0], both[:, 1], s=9, alpha=0.5, color=figures.RECOMMENDED, lw=0)
    ax.plot([both.min(), both.max()], [both.min(), both.max()], color=figures.TRUTH, lw=1)
    return figures.finish(ax, xlabel="Predicted while hidden", ylabel="Measured", aspect="equal")


def learning_curves(
    results: pd.DataFrame, *, colours: Mapping[str, str] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the result of ``learning_curve``: the mean ratio, and its range over the repeats.

    Parameters
    ----------
    results : DataFrame
    colours : dict, optional
        By model.
    ax : Axes, optional
        Where to draw. By default, a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from helpers import topics
    >>> city = topics.synthetic.make_study(40, 20_000)
    >>> results = topics.learning_curve(topics.PMF(), None, city.outcomes, sizes=[15, 30])
    >>> ax = topics.plots.learning_curves(results)
    """
    checks.require_columns(results, ["model", "n_surveyed", "ratio"], "results")
    ax = sns.lineplot(
        results,
        x="n_surveyed",
        y="ratio",
        hue=results["model"].map(figures.literal).rename(None),
        palette=_colours(results["model"].unique(), colours),
        errorbar=("pi", 100),
        marker="o",
        err_kws={"alpha": 0.15, "lw": 0},
        ax=figures.axes(ax),
    )
    sizes = results["n_surveyed"].unique()
    ax.set(xscale="log", xlabel="Surveyed areas", ylabel=MEASURES["ratio"])
    ax.set_xticks(sizes, sizes.astype(str))
    ax.minorticks_off()
    return ax
