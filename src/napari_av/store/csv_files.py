"""CSV files that open safely in a spreadsheet."""

import codecs
import csv
import io
import re
from collections.abc import Iterable

_FORMULA = re.compile(r" *[-=+@\t\r\n]")
# Such as a manifest's refraction of -2.25, or its lone + and -.
_SIGNED_NUMBER = re.compile(r" *[-+]([0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?)? *")


def encode_csv(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles names that are not Latin."""
    return codecs.BOM_UTF8 + encode_lines([columns]) + encode_lines(rows)


def encode_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8", "replace")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return "" if value != value else f"{value:.7g}"
    if isinstance(value, str) and _FORMULA.match(value) and not _SIGNED_NUMBER.fullmatch(value):
        return f"'{value}"  # or a spreadsheet would run it
    return value
