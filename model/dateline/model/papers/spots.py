"""Where STPM's sampler starts: each topic on one of the spots where a reader's fixes gather.

From a random start every Gaussian covers the whole city, topics form by words alone, and one stray
fix is enough to keep a topic broad for good.
"""

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array
from dateline.model.papers.gaussians import POINT_VARIANCE

# Two fixes are at one spot if they are within this many metres, plus their sigmas. That
# errs toward splitting a place, which is harmless; two that start as one are never told apart.
REACH = 150.0
# A spot holds two reads at least, and this share of them.
_MIN_SHARE = 0.02


def first_topics(points: Array, lengths: Array, topics: int, seed: int) -> Array:
    """A topic for each token of reads at `points` [D, 4] with `lengths` [D] tokens.

    Spots share the topics in proportion to their reads. Strays get topics too, as one more spot.
    """
    _, spots, reads = np.unique(_spots(points, topics), return_inverse=True, return_counts=True)
    shares = np.ones(len(reads), np.int64)
    for _ in range(topics - len(reads)):
        shares[np.argmax(reads / (shares + 0.5))] += 1
    firsts = np.cumsum(shares) - shares
    spot_of_token = np.repeat(spots, lengths)
    within = np.random.default_rng(seed).integers(shares[spot_of_token])
    return np.asarray(firsts[spot_of_token] + within)


def _spots(points: Array, limit: int) -> Array:
    """Each point's spot, densest first. Strays are numbered `limit - 1`."""
    from scipy.spatial import KDTree  # Slow to import, and only training needs it.

    positions, variances = points[:, :POINT_VARIANCE] * geo.EARTH_RADIUS, points[:, POINT_VARIANCE]
    radii = REACH / 2 + np.sqrt(variances)
    neighbours = KDTree(positions).query_ball_point(positions, 2 * radii, return_length=True)
    # A coarse fix is near everything, so it is a centre only where no good one is.
    order = np.argsort(-neighbours / (REACH**2 + variances), kind="stable")
    leaders = geo.group(positions[order], radii[order], REACH)
    centres = np.flatnonzero(np.bincount(leaders) >= max(2, _MIN_SHARE * len(points)))[: limit - 1]
    spots = np.full(len(points), limit - 1)
    for spot, centre in enumerate(centres):
        spots[order[leaders == centre]] = spot
    # The fringe of a spot belongs to it, and should not cost a topic for strays.
    for spot, centre in enumerate(order[centres]):
        apart = np.linalg.norm(positions - positions[centre], axis=1)
        spots[(spots == limit - 1) & (apart < 2 * (radii + radii[centre]))] = spot
    return spots
