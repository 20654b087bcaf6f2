"""Turning an hour's reads into regional totals that tell nothing of any one reader.

Each read goes into one row at most, each row has a crowd behind it, and no row ever changes. So
any two regional numbers differ by whole crowds, whatever their periods and whenever they were seen.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from dateline.model.stats.regions import GRID_DEGREES
from dateline.server.regions import Region
from dateline.server.store.regional_totals import OTHER_ARTICLES, Crowd, Read


def crowds(reads: Sequence[Read], crowd_size: int) -> list[Crowd]:
    """Reads with no crowd are pooled: over articles, and then in the wider grid. The rest drop."""
    found = []
    for grid, by_article in product(range(len(GRID_DEGREES)), (True, False)):
        groups: defaultdict[tuple[Region | None, int], list[Read]] = defaultdict(list)
        for read in reads:
            article = read.article if by_article else OTHER_ARTICLES
            groups[Region.around(read.fix, grid), article].append(read)
        reads = left_over = []
        for (region, article), group in groups.items():
            if region and (readers := _readers(group)) >= crowd_size:
                timed = [read for read in group if read.dwell_ms is not None]
                timed = timed if _readers(timed) >= crowd_size else []
                dwell_ms = sum(read.dwell_ms or 0 for read in timed)
                readers = _readers(timed) or readers
                found.append(
                    Crowd(region.number, article, readers, len(group), len(timed), dwell_ms)
                )
            else:
                left_over += group
    return found


def _readers(reads: Sequence[Read]) -> int:
    return len({read.reader for read in reads})
