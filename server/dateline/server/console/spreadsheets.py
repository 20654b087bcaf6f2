"""CSV downloads whose text stays text in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

from flask import Response

Cell = str | float | datetime | None

_FORMULA_STARTS = tuple("=+-@")
_MONTH = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|"
    "(nov|dec)(ember)?"
)
# Such as 007, 12e4, (5), 3-1 or May 5, which would become another number or a date. 1234 comes to
# no harm.
_MISREAD = re.compile(
    rf"(?![1-9]\d{{0,14}}$|0$|e)(?=.*\d)([\d.,:/%e ()$€£¥₩-]|[ap]m|{_MONTH})+|true|false",
    re.IGNORECASE,
)


def download(name: str, header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> Response:
    """Without the byte order mark, Excel would take UTF-8 for the local code page."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(header)
    writer.writerows([_as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return Response(text.getvalue().encode("utf-8-sig"), mimetype="text/csv", headers=headers)


def _as_text(cell: str) -> str:
    """On one line, with an apostrophe wherever a spreadsheet would see something other than text.

    Where the list separator is a semicolon, Excel also begins a cell after each of those.
    """
    return ";".join(map(_defused, " ".join(cell.split()).split(";")))


def _defused(text: str) -> str:
    """NFKC, since East Asian versions take the full-width signs too."""
    start = unicodedata.normalize("NFKC", text).lstrip(' "')
    return f"'{text}" if start.startswith(_FORMULA_STARTS) or _MISREAD.fullmatch(start) else text
