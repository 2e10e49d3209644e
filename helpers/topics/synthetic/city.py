"""The map of the simulated city: areas, districts and smooth fields over them."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

# The city lies in the open Atlantic, so that nobody takes it for a real place.
CRS = "EPSG:32626"
ORIGIN_M = np.array([300_000.0, 5_000_000.0])
# As in London, whose wards make up 33 boroughs.
AREA_KM2, AREAS_PER_DISTRICT = 2.6, 17.2
# Patterns about a district wide, from enough waves to be as good as normal.
RANGE_KM, N_WAVES = 4.0, 300


def draw_map(n_areas: int, rng: np.random.Generator) -> gpd.GeoDataFrame:
    """Voronoi cells in a rounded outline, smaller in the centre; longitude and latitude."""
    radius = 1000 * np.sqrt(n_areas * AREA_KM2 / np.pi)

    def place(angle: np.ndarray, reach: np.ndarray | float) -> np.ndarray:
        edge = radius * (1 + 0.07 * np.sin(3 * angle + 1) + 0.04 * np.sin(7 * angle)) * reach
        return ORIGIN_M + np.column_stack(
            [1.15 * edge * np.cos(angle), edge * np.sin(angle) / 1.15]
        )

    def scatter(n: int, jitter: float) -> np.ndarray:
        turn = np.arange(n) + 0.5
        golden_angle = np.pi * (3 - np.sqrt(5))
        angle = turn * golden_angle + rng.normal(0, jitter, n) / np.sqrt(turn)
        return place(angle, 0.98 * (turn / n) ** 0.62)

    outline = shapely.Polygon(place(np.linspace(0, 2 * np.pi, 90, endpoint=False), 1.0))
    seeds = scatter(n_areas, jitter=0.7)
    cells = shapely.voronoi_polygons(shapely.multipoints(seeds), extend_to=outline, ordered=True)

    n_districts = max(5, round(n_areas / AREAS_PER_DISTRICT))
    district = KDTree(scatter(n_districts, jitter=0.3)).query(seeds)[1]
    return gpd.GeoDataFrame(
        {"district": [f"D{number + 1:02d}" for number in district]},
        geometry=shapely.intersection(shapely.get_parts(cells), outline),
        index=pd.Index([f"W{n + 1:0{len(str(n_areas))}d}" for n in range(n_areas)], name="area"),
        crs=CRS,
    ).to_crs("EPSG:4326")


def smooth_fields(points: np.ndarray, n_fields: int, rng: np.random.Generator) -> np.ndarray:
    """Sums of random waves, whose correlation at distance d is exp(-d² / 2 RANGE_KM²)."""
    phase = points @ rng.normal(0, 1 / RANGE_KM, (2, N_WAVES)) + rng.uniform(0, 2 * np.pi, N_WAVES)
    return np.cos(phase) @ rng.normal(0, np.sqrt(2 / N_WAVES), (N_WAVES, n_fields))


def points_inside(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One uniform point in each shape, rounded to five decimals as a file would hold it."""
    bounds = shapely.bounds(shapes)
    points = np.empty((len(shapes), 2))
    waiting = np.arange(len(shapes))
    while len(waiting):
        points[waiting] = rng.uniform(bounds[waiting, :2], bounds[waiting, 2:]).round(5)
        waiting = waiting[~shapely.contains_xy(shapes[waiting], *points[waiting].T)]
    return points
