"""Where STPM's sampler starts: each topic on one of the spots where a reader's fixes gather.

From a random start every Gaussian covers the whole city, topics form by words alone, and one stray
fix is enough to keep a topic broad for good.
"""

import numpy as np

from dateline.model import geo
from dateline.model.compiled import Array, long_kernel
from dateline.model.papers.gaussians import POINT_VARIANCE

# Two fixes are at one spot if they are within this many metres, plus the coarser one's sigma. That
# errs toward splitting a place, which is harmless; two that start as one are never told apart.
REACH = 150.0
# A spot holds two reads at least, and this share of them.
_MIN_SHARE = 0.02
# Only so many fixes are tried as centres, which keeps the work linear in the number of reads.
_MAX_CENTRES = 256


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


@long_kernel
def _spots(points: Array, limit: int) -> Array:
    """Each point's spot, densest first. Strays are numbered `limit - 1`."""
    strays = limit - 1
    spots = np.full(len(points), strays)
    step = len(points) // _MAX_CENTRES + 1
    centres = []
    for spot in range(strays):
        best, most = -1, 0.0
        for centre in range(0, len(points), step):
            if spots[centre] == strays:
                reads = 0
                for d in range(len(points)):
                    reads += spots[d] == strays and _gap(points, centre, d) < 1
                # A coarse fix is near everything, so it is a centre only where no good one is.
                merit = reads / (REACH**2 + points[centre, POINT_VARIANCE])
                if reads >= max(2, _MIN_SHARE * len(points)) and merit > most:
                    best, most = centre, merit
        if best < 0:
            break
        centres.append(best)
        for d in range(len(points)):
            if spots[d] == strays and _gap(points, best, d) < 1:
                spots[d] = spot
    # The fringe of a spot belongs to it, and should not cost a topic for strays.
    for d in range(len(points)):
        for spot, centre in enumerate(centres):
            if spots[d] == strays and _gap(points, centre, d) < 2**2:
                spots[d] = spot
    return spots


@long_kernel
def _gap(points: Array, a: int, b: int) -> float:
    """How far apart two points are, as a multiple of their reach, squared."""
    chord = 0.0
    for i in range(3):
        chord += (points[a, i] - points[b, i]) ** 2
    reach = REACH + np.sqrt(max(points[a, POINT_VARIANCE], points[b, POINT_VARIANCE]))
    return float(chord * (geo.EARTH_RADIUS / reach) ** 2)
