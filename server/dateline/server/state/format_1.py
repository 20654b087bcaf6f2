"""Migrating the first release's checkpoint, which counted no clicks, categories or sources."""

import numpy as np

from dateline.model.compiled import Array
from dateline.model.ranking.articles import GROUPS, main_values
from dateline.model.stats import counters, tables
from dateline.model.stats.counters import CLICKS_1D, IMPRESSIONS_1D, READS_1D
from dateline.server.state.catalog import View


def add_counts(table: Array, view: View) -> None:
    used, counts = np.flatnonzero(table["key"]), table["counts"]
    counts[used, CLICKS_1D] = np.minimum(counts[used, READS_1D], counts[used, IMPRESSIONS_1D])

    entries, time = table[table["key"] > 0], counters.totals(table).time
    rows = view.rows(entries["key"])
    entries, rows = entries[rows >= 0], rows[rows >= 0]
    faded = entries["counts"] * np.exp((entries["time"][:, None] - time) / counters.LIFETIMES)
    for attribute in GROUPS:
        ids, of_entry = np.unique(main_values(view.articles, attribute, rows), return_inverse=True)
        sums = np.zeros((len(ids), len(counters.LIFETIMES)))
        np.add.at(sums, of_entry, faded)
        for id, total in zip(ids[ids > 0].tolist(), sums[ids > 0], strict=True):
            counts[tables.claim(table, id, time)[0]] = total
