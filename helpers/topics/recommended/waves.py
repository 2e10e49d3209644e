"""A smooth field over the map, written as a sum of waves from the broadest to the finest."""

import numpy as np
from scipy import linalg
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus

# A small map keeps all its waves, and a large one a wave for every three areas. Finer ripples are
# as good as noise to a neighbour, and count as part of each area's own effect.
MIN_WAVES, AREAS_PER_WAVE = 100, 3
# The finest of the landmarks' waves are too coarsely drawn to be worth their time.
WAVES_PER_LANDMARK = 0.6
# Strengths change smoothly with the range, so a spline through this many is as good as exact.
N_RANGES = 6


def matern(distance: np.ndarray, range_km: float) -> np.ndarray:
    """The Matérn 3/2 correlation, which is about a half at ``range_km``."""
    scaled = np.sqrt(3) * distance / range_km
    return (1 + scaled) * np.exp(-scaled)


def find_waves(points: np.ndarray, max_landmarks: int) -> tuple[np.ndarray, CubicSpline]:
    """Return the waves, area by wave, and their log variances as a function of the log range.

    The waves are the main eigenvectors of the correlation between landmarks at a middling range.
    They serve every range: a longer one only moves variance from the fine waves to the broad.
    """
    landmarks = np.unique(points, axis=0)
    if len(landmarks) > max_landmarks:
        # The seeds of k-means spread over the map, and lie closer where the areas do.
        landmarks = kmeans_plusplus(landmarks, max_landmarks, random_state=0)[0]
    distance = cdist(landmarks, landmarks)
    spacing = np.median(KDTree(landmarks).query(landmarks, k=2)[0][:, 1])
    # From one area's width to most of the map's.
    ranges = np.geomspace(min(spacing, 0.2 * distance.max()), 0.7 * distance.max(), N_RANGES)
    middling = ranges[2]

    power, shapes = linalg.eigh(matern(distance, middling), driver="evd")
    n_waves = max(
        MIN_WAVES, int(min(len(points) / AREAS_PER_WAVE, WAVES_PER_LANDMARK * len(landmarks)))
    )
    # Landmarks that nearly coincide leave waves of rounding error.
    kept = np.flatnonzero(power > 1e-7 * power[-1])[-n_waves:]
    power, shapes = power[kept], shapes[:, kept]
    strengths = [(shapes * (matern(distance, km) @ shapes)).sum(axis=0) for km in ranges]
    # Blocks of areas keep the table of distances small on a large map.
    blocks = np.array_split(points, 1 + len(points) // 2000)
    waves = np.vstack([matern(cdist(block, landmarks), middling) @ shapes for block in blocks])
    return waves / power, CubicSpline(np.log(ranges), np.log(strengths), bc_type="natural")
