"""How a process knows that PostgreSQL still has every commit that the process has seen.

Each commit adds a mark to `commits`: the last one plus a random step. After a failover or a
restore, later commits get other marks than the lost ones had. Every read and every transaction
looks for the marks seen so far and brings back the newest, in a round trip that it makes anyway.
"""

import secrets
import threading
from collections.abc import Iterable

_LONGEST_STEP = 2**24
# The marks of about 200,000 commits are kept. A process that sleeps through more has to reload.
_KEPT = 100_000 * _LONGEST_STEP
_COMMITS_A_PRUNING = 1000


class Seen:
    """The newest mark seen. Reads that overlap may leave several, until one read finds them all."""

    def __init__(self) -> None:
        self.marks: frozenset[int] = frozenset()
        self._lock = threading.Lock()

    def advance(self, found: frozenset[int], newest: int) -> None:
        """A database that had the marks `found` had `newest` too, which now vouches for them."""
        with self._lock:
            self.marks = self.marks - found | {newest}


def newest(wanted: Iterable[object]) -> str:
    """A query for the newest mark, which gives NULL unless all that are wanted are there."""
    checks = "".join(f" AND EXISTS (SELECT FROM commits WHERE mark = {mark})" for mark in wanted)
    return f"SELECT CASE WHEN true{checks} THEN (SELECT max(mark) FROM commits) END"


def beside(query: str, count: int) -> str:
    """A query with two more columns: true, and `newest` of so many leading parameters.

    If it has no rows it gets one, with NULL for true. A join to a single row keeps their order.
    """
    return (
        f"SELECT own.*, marks.* FROM ({newest('?' * count)}) marks "
        f"LEFT JOIN (SELECT *, true FROM ({query}) own) own ON true"
    )


def leave(last: int) -> str:
    """Statements that give a transaction its mark, and return that, unless it changed nothing."""
    step = 1 + secrets.randbelow(_LONGEST_STEP)
    mark, changed = last + step, "txid_current_if_assigned() IS NOT NULL"
    add = f"INSERT INTO commits SELECT {mark} WHERE {changed} RETURNING mark"
    if step % _COMMITS_A_PRUNING:
        return add
    return f"{add}; DELETE FROM commits WHERE mark < {mark - _KEPT} AND {changed}"
