"""Chapter 3 against known truth, and on public data."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Break, Row
from benchmarks.peers import topics_small_areas as peers
from benchmarks.troubles import topics as troubles
from benchmarks.troubles.topics import Region
from helpers import DataUnavailable, datasets, topics
from helpers.topics.synthetic import make_study

N_REGIONS = 40
SEEDS = range(1, 6)
RARE = partial(troubles.unequal_samples, prevalence=0.005, spread=0.5)


def targets() -> Iterator[Row]:
    """Surveys: 40 simulated regions of 300 areas, four in five of them sampled, with 15 to 4,000
    people each. The smallest are the fifth with the fewest people, and the highest the tenth with
    the highest estimates, or true values. Simulated cities and London: the error ratio is the
    held-out squared error over that of the training mean, from five folds, averaged over five
    cities, or over five deals of London's wards or boroughs. Scotland: 95% intervals; a county is
    raised if its risk is above 1 with a probability over 0.975.
    """
    yield from _survey("Survey of a common disease (10%)", troubles.unequal_samples)
    yield from _survey("Survey of a rare disease (0.5%)", RARE)
    yield from _simulated_cities()
    try:
        yield from _london()
        yield from _scotland()
    except DataUnavailable as error:
        print(f"Public data is left out: {error}")


def _fit(region: Region) -> topics.AreaPredictor:
    return topics.AreaPredictor().fit(*region.tables, **region.precision)


def _areas(make: Callable[[int], Region], n_regions: int = N_REGIONS) -> pd.DataFrame:
    """One row for each area of each region."""
    rows = []
    for region in map(make, range(100, 100 + n_regions)):
        model, truth = _fit(region), region.truth
        lower, upper = (limit["disease"] for limit in model.predict_interval(0.9))
        estimate, size = (
            model.predict()["disease"],
            [*region.precision.values(), region.outcomes][0],
        )
        columns = {
            "inside": truth.between(lower, upper),
            "error": (estimate - truth) ** 2,
            "raw error": (region.figures - truth) ** 2,
            "bias": estimate / truth - 1,
            "smallest": size["disease"].iloc[-len(truth) :].rank(pct=True).to_numpy() <= 0.2,
            "highest": estimate.rank(pct=True) > 0.9,
            "truly highest": truth.rank(pct=True) > 0.9,
            "unsurveyed": region.figures.isna(),
        }
        rows.append(pd.DataFrame(columns))
    return pd.concat(rows)


def _error_over_raw(areas: pd.DataFrame) -> float:
    return areas["error"][~areas["unsurveyed"]].sum() / areas["raw error"].sum()


def _between(task: str, measure: str, ours: float, low: float, high: float, **peer: Any) -> Row:
    target = (
        f"at least {low}" if high == np.inf else f"{low} to {high}" if low else f"at most {high}"
    )
    return Row(
        task=task, measure=measure, ours=ours, target=target, met=bool(low <= ours <= high), **peer
    )


def _survey(task: str, make: Callable[[int], Region]) -> Iterator[Row]:
    areas = _areas(make)
    yield _between(task, "coverage of 90% intervals", areas["inside"].mean(), 0.87, 0.93)
    for group, name in (
        ("smallest", "smallest samples"),
        ("unsurveyed", "unsurveyed areas"),
        ("highest", "highest estimates"),
        ("truly highest", "highest true values"),
    ):
        yield _between(
            task, f"coverage, {name}", areas["inside"][areas[group]].mean(), 0.85, np.inf
        )
    yield _between(task, "squared error over the raw survey's", _error_over_raw(areas), 0, 0.65)


def _accuracy(task: str, runs: list[pd.DataFrame], low: float, high: float) -> Iterator[Row]:
    summary = pd.concat(runs).groupby("model", sort=False).mean()
    ratio, coverage = summary.loc["AreaPredictor", ["ratio", "coverage"]]
    peer = {"peer": f"{summary.index[1]} as printed", "theirs": summary["ratio"].iloc[1]}
    yield _between(task, "error ratio", ratio, low, high, **peer)
    yield _between(task, "coverage of 90% intervals", coverage, 0.87, 0.93)


def _simulated_cities() -> Iterator[Row]:
    signal: list[pd.DataFrame] = []
    null: list[pd.DataFrame] = []
    for seed in SEEDS:
        city = make_study(random_state=seed)
        membership = topics.cluster_categories(topics.embed_categories(city.transitions))
        models = {
            "CTM + GMM": topics.CollaborativeTopicModel(membership=membership),
            "AreaPredictor": topics.AreaPredictor(),
        }
        noise = make_study(activity=0, spatial=0, random_state=seed).outcomes
        for runs, outcomes in ((signal, city.outcomes), (null, noise)):
            runs.append(
                topics.cross_validate(models, city.counts, outcomes, city.coordinates).summary
            )
    yield from _accuracy("Simulated cities", signal, 0, 0.76)
    yield from _accuracy("Simulated cities with no signal", null, 0.98, 1.03)


def _london() -> Iterator[Row]:
    london = datasets.load_london()
    outcomes = london.outcomes.dropna()
    standard = (outcomes - outcomes.mean()) / outcomes.std()
    tables = london.counts, standard, topics.area_centres(london.boundaries)
    models = {"CTM": topics.CollaborativeTopicModel(), "AreaPredictor": topics.AreaPredictor()}
    for task, districts, limit in (
        ("London, random folds", None, 0.34),
        ("London, whole boroughs held out", london.boundaries["district"], 0.43),
    ):
        runs = [
            topics.cross_validate(models, *tables, districts=districts, random_state=seed).summary
            for seed in SEEDS
        ]
        yield from _accuracy(task, runs, 0, limit)


def _scotland() -> Iterator[Row]:
    scotland = datasets.load_scotland()
    tables = scotland.cases, topics.area_centres(scotland.boundaries), scotland.covariates
    model = topics.AreaPredictor().fit(None, *tables, expected=scotland.expected)
    ours = pd.concat([model.predict(), *model.predict_interval(0.95)], axis=1)
    ours.columns = ["estimate", "lower", "upper"]
    if peers.RSCRIPT is None:
        print("Scotland is left out: it needs R with mgcv.")
        return
    theirs = peers.mgcv(peers.as_table(*tables, scotland.expected), "poisson", "gam")[1]
    row = partial(Row, task="Lip cancer in Scotland", peer="mgcv")
    for name, part in (("risk", "estimate"), ("lower limit", "lower"), ("upper limit", "upper")):
        one, other = ours.loc["Glasgow", part], theirs.loc["Glasgow", part]
        close = bool(abs(one - other) < 0.02)
        yield row(
            measure=f"Glasgow's {name}", ours=one, theirs=other, target="within 0.02", met=close
        )
    one, other = (int((table["lower"] > 1).sum()) for table in (ours, theirs))
    yield row(
        measure="raised counties", ours=one, theirs=other, target="the same", met=one == other
    )


def breaks() -> Iterator[Break]:
    """Each trouble is put into 20 simulated regions of 200 or 300 areas, whose truth is known. The
    paper's model takes only activity, so here it gets check-ins that follow deprivation, and
    standardised figures; `AreaPredictor` gets deprivation itself, positions and any precision.
    *Error* is the squared error in the surveyed areas over that of the raw figures, and
    *coverage* is that of 90% intervals for the true value. The first row is from the chapter's
    city with no signal, by five folds.
    """
    null = make_study(activity=0, spatial=0)
    models = {"CTM": topics.CollaborativeTopicModel(), "AreaPredictor": topics.AreaPredictor()}
    ratio = topics.cross_validate(models, null.counts, null.outcomes, null.coordinates).summary[
        "ratio"
    ]
    yield Break(
        trouble="Areas differ only by chance",
        printed=f"Error ratio {ratio['CTM']:.2f}: worse than the average",
        recommended=f"Error ratio {ratio['AreaPredictor']:.2f}",
        advice="Read each disease's verdict before you rank areas.",
    )
    rows: list[tuple[str, Callable[[int], Region], str]] = [
        (
            "Some areas measured precisely, others barely",
            troubles.precise_and_rough,
            "Give `standard_errors=`.",
        ),
        ("Samples of 15 to 4,000 people", troubles.unequal_samples, "Give cases and `people=`."),
        ("A rare disease (0.5%)", RARE, "Give cases and `people=`."),
        (
            "Admissions against expected numbers",
            troubles.admissions,
            "Give `expected=`, and map `exceedance`.",
        ),
        (
            "Standard errors worked out from small counts",
            troubles.errors_from_counts,
            "Prefer `people=`, if you have the sizes.",
        ),
        (
            "Small areas are worse off",
            troubles.small_areas_worse_off,
            "Give a covariate that says why, if you have one.",
        ),
        (
            "Risk follows the logarithm of a skewed covariate",
            troubles.skewed_covariate,
            "Give the logarithm. A slope stops a little beyond the surveyed areas' values.",
        ),
        ("Four years of small samples", troubles.yearly_samples, "Give all the years."),
        (
            "A disease so rare (0.05%) that most samples have no case",
            partial(troubles.unequal_samples, prevalence=0.0005, spread=1),
            "The intervals are too narrow. Pool years or areas.",
        ),
        (
            "Counts under 5 are suppressed",
            troubles.small_counts_suppressed,
            "The gaps hide the low counts, so estimates run high. Ask for the counts.",
        ),
        (
            "People were sampled in clusters",
            troubles.clustered_samples,
            "Give the survey's own standard errors, or its effective sample sizes.",
        ),
    ]
    for trouble, make, advice in rows:
        areas, regions = _areas(make, 20), list(map(make, range(100, 120)))
        printed = sum(((_printed(r) - r.truth) ** 2)[r.figures.notna()].sum() for r in regions)
        error, coverage = _error_over_raw(areas), areas["inside"].mean()
        yield Break(
            trouble=trouble,
            printed=f"Error {printed / areas['raw error'].sum():.2f}; no interval",
            recommended=f"Error {error:.2f}; coverage {coverage:.0%}",
            advice=advice,
        )
    yield _typing_error()
    yield _hot_spots()


def _hot_spots() -> Break:
    hot = _areas(troubles.small_hot_spots, 20).loc[["A0000", "A0001", "A0002"]]
    return Break(
        trouble="Three lone hot spots of threefold risk, each expecting only 5 cases",
        printed="Repeats their raw figures; no interval",
        recommended=f"{-hot['bias'].mean():.0%} too low; coverage {hot['inside'].mean():.0%}",
        advice="Luck gives such figures too, so they shrink. Read the raw ones, and pool years.",
    )


def _printed(region: Region) -> pd.Series:
    deprivation = region.covariates["deprivation"]
    lean = np.outer(
        (deprivation - deprivation.mean()) / deprivation.std(), np.linspace(-0.5, 0.5, 10)
    )
    counts = pd.DataFrame(np.random.default_rng(0).poisson(500 * np.exp(lean)), region.truth.index)
    centre, spread = region.figures.mean(), region.figures.std()
    model = topics.CollaborativeTopicModel().fit(counts, (region.figures - centre) / spread)
    return centre + spread * model.predict().iloc[:, 0]


def _typing_error() -> Break:
    pulls, found = [], []
    for region in map(troubles.percentages, range(100, 120)):
        mistyped, area = troubles.with_typing_error(region)
        model = _fit(mistyped)
        found.append(model.outliers_["area"].tolist() == [area])
        shifts = (
            _printed(mistyped) - _printed(region),
            (model.predict() - _fit(region).predict())["disease"],
        )
        pulls.append([shift.drop(area).abs().max() for shift in shifts])
    printed, recommended = np.mean(pulls, axis=0)
    return Break(
        trouble="One percentage typed as 85 for 8.5",
        printed=f"Other areas move by up to {printed:.1f} points, unflagged",
        recommended=f"By up to {recommended:.1f}; flagged in {np.mean(found):.0%}",
        advice="Read the report, and mend the figure.",
    )
