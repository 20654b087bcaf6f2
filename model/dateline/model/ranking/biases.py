"""What makes an article the one that is read, other than its merit.

Training fits a weight to each beside the signals', so that the signals get no credit for it.
"""

from typing import NamedTuple

import numpy as np

from dateline.model.compiled import Array
from dateline.model.events import examination


class Biases(NamedTuple):
    """Each is one value for every article, or for all."""

    position: Array | float = 0  # Readers favour the top of a page.
    # They stop scrolling once they have found something, so a logged page often ends at its read.
    is_last: Array | float = 0
    is_near_last: Array | float = 0
    # A read from a feed is among what scored best. Without this, weights would teach themselves.
    exposure: Array | float = 0

    def below(self, values: Array) -> Array:
        """Signals' values, with these as further rows."""
        return np.vstack([values, *(np.broadcast_to(each, values.shape[1]) for each in self)])


PRIOR = Biases(position=1)


def of_page(impressions: Array) -> Biases:
    """From log entries, in any order."""
    times = impressions["time"]
    later = np.count_nonzero(times > times[:, None], axis=1)
    return Biases(
        position=np.log([*map(examination, impressions["slot"].tolist())]),
        is_last=later == 0,
        is_near_last=np.exp(-later / 3),
    )
