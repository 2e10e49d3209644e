"""Maps of predictions and their uncertainty, pictures of lifestyles, and models side by side."""

from collections.abc import Iterable, Mapping
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator, PercentFormatter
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
    shapes = flatten(boundaries)
    require_matched(values.index.difference(shapes.index), "values", shapes.index, "boundaries")
    shown = checks.numbers(values, "values", codes=False).reindex(shapes.index)
    shown = shown.where(shown > 0) if log else shown
    if shown.isna().all():
        raise InputError("There is nothing to map: every value is missing.")
    ax = figures.axes(ax, (6, 4.6))
    norm = (LogNorm if log else Normalize)(*(limits or (shown.min(), shown.max())))
    scale = ScalarMappable(norm, plt.get_cmap(cmap).with_extremes(bad=NO_VALUE))
    shapes.plot(ax=ax, color=scale.to_rgba(np.ma.masked_invalid(shown)), edgecolor="white", lw=0.2)
    if marked := list(marked):
        require_matched(
            pd.Index(marked).difference(shapes.index), "marked", shapes.index, "boundaries"
        )
        spots = shapes.loc[marked].representative_point()
        ax.scatter(
            spots.x,
            spots.y,
            s=np.clip(400 / len(spots), 5, 26),
            lw=0.6,
            color="white",
            edgecolor=figures.TRUTH,
            zorder=3,
        )
    bar = ax.figure.colorbar(
        scale,
        extend="neither" if shown.dropna().between(norm.vmin, norm.vmax).all() else "both",
        cax=ax.inset_axes((0.15, -0.04, 0.7, 0.035)),
        orientation="horizontal",
        ticks=MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]),
        label=figures.literal(label or values.name or ""),
    )
    if log:
        few_decades = norm.vmax < 300 * norm.vmin  # type: ignore[operator]
        bar.set_ticks(LogLocator(subs=(1, 3) if few_decades else (1,)))
        bar.ax.xaxis.set_major_formatter("{x:,g}")
        bar.minorticks_off()
    _scale_bar(ax, shapes.total_bounds)
    ax.set_axis_off()
    return ax


def _scale_bar(ax: Axes, bounds: np.ndarray) -> None:
    west, south, east, north = bounds
    south -= 0.06 * (north - south)
    length = MaxNLocator(8, steps=[1, 2, 5, 10]).tick_values(0, east - west)[1]
    ax.plot([west, west + length], [south, south], color=figures.TRUTH, lw=1.5)
    ax.annotate(f"{length:g} km", (west, south), (0, 3), textcoords="offset points", size=8)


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
    predicted = model.predict()
    checks.require_choice("disease", disease, predicted.columns)
    return area_map(predicted[disease], boundaries, label=f"{disease}, predicted", ax=ax)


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
    checks.require_choice("disease", disease, lower.columns)
    margin = (upper[disease] - lower[disease]) / 2
    label = f"Margin of the {level:.0%} interval (±)"
    return area_map(margin, boundaries, label=label, cmap="magma_r", marked=marked, ax=ax)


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
    chances = model.exceedance(threshold)
    checks.require_choice("disease", disease, chances.columns)
    label = "Probability of being above " + ("average" if threshold is None else f"{threshold:g}")
    sure = chances.index[chances[disease] > 0.975]
    style: dict[str, Any] = {"cmap": figures.DIVERGING, "limits": (0, 1), "marked": sure}
    return area_map(chances[disease], boundaries, label=label, ax=ax, **style)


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
    top = (profile - average).nlargest(n_categories).index[::-1]
    ax = figures.axes(ax, (5, 2.6))
    rows = np.arange(len(top))
    ax.barh(rows, profile[top], color=figures.ACCENT, label="This lifestyle")
    ax.plot(average[top], rows, "|", color=figures.TRUTH, ms=9, mew=2, label="The average area")
    ax.set_yticks(rows, [figures.literal(name) for name in top])
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.grid(axis="y", visible=False)
    ax.set_xlabel("Share of the lifestyle's activity")
    return ax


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
    n_rows = -(-len(sizes) // 2)
    height = 0.9 + n_rows * (0.55 + 0.2 * n_categories)
    figure, grid = plt.subplots(
        n_rows, 2, figsize=(7.5, height), sharex=True, squeeze=False, layout="constrained"
    )
    for number, (lifestyle, size) in enumerate(sizes.items()):
        ax = lifestyle_picture(model, lifestyle, n_categories=n_categories, ax=grid.flat[number])
        ax.set_title(f"{number + 1}: {size:.0%} of the average area", size=9.5)
        if number < len(sizes) - 2:
            ax.set_xlabel("")
    for ax in grid.flat[len(sizes) :]:
        ax.set_axis_off()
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
    if min(unit.shape) < 3:
        raise InputError("A view in three dimensions needs vectors with at least three.")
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
    near = points.loc[[category, *nearest.index]].to_numpy()
    low, high = near.min(axis=0), near.max(axis=0)
    margin = 0.3 * (high - low).max() + 1e-6
    close.set(xlim=(low[0] - margin, high[0] + margin), ylim=(low[1] - margin, high[1] + margin))
    close.spines[:].set_visible(True)
    return ax


def _colour(model: str, colours: Mapping[str, str] | None) -> str:
    return (
        figures.BASELINE if model == BASELINE else (colours or {}).get(model, figures.RECOMMENDED)
    )


def _label_models(ax: Axes, models: pd.Index, measure: str) -> Axes:
    ax.set_yticks(range(len(models)), [figures.literal(model) for model in models])
    ax.set(xlabel=MEASURES[measure], ylim=(len(models) - 0.5, -0.5))
    ax.grid(axis="y", visible=False)
    return ax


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
    height = 0.8 / means.shape[1]
    fill = [_colour(model, colours) for model in means.index]
    for number, (share, column) in enumerate(means.items()):
        rows = np.arange(len(means)) - 0.4 + (number + 0.5) * height
        shade = (number + 1) / means.shape[1]
        ax.barh(rows, column, height, color=fill, alpha=shade, label=f"Trained on {share:.0%}")
    return _label_models(ax, means.index, measure)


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
        color=[_colour(model, colours) for model in summary.index],
        error_kw={"lw": 1},
    )
    ax.bar_label(
        bars, fmt="%.2f", label_type="center", bbox={"fc": "white", "ec": "none", "pad": 1.2}
    )
    ax.axvline(1, color=figures.TRUTH, lw=1, ls="--")
    return _label_models(ax, summary.index, "ratio")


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
    ends = [both.min(), both.max()]
    ax.plot(ends, ends, color=figures.TRUTH, lw=1)
    ax.set(xlabel="Predicted while hidden", ylabel="Measured", aspect="equal")
    return ax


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
    ax = figures.axes(ax)
    for model, rows in results.groupby("model", sort=False):
        ratio, colour = rows.groupby("n_surveyed")["ratio"], _colour(model, colours)
        ax.plot(ratio.mean(), "o-", color=colour, ms=4, label=figures.literal(model))
        ax.fill_between(ratio.min().index, ratio.min(), ratio.max(), color=colour, alpha=0.15, lw=0)
    sizes = results["n_surveyed"].unique()
    ax.set(xscale="log", xlabel="Surveyed areas", ylabel=MEASURES["ratio"])
    ax.set_xticks(sizes, [str(size) for size in sizes])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.legend()
    return ax
