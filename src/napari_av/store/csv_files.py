"""CSV files that open safely in a spreadsheet."""

import codecs
import csv
import io
from collections.abc import Iterable
from typing import Any


def encode_csv(columns: Iterable[str], rows: Iterable[Iterable[Any]]) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles names that are not Latin."""
    return codecs.BOM_UTF8 + encode_lines([columns]) + encode_lines(rows)


def encode_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8", "replace")


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return "" if value != value else f"{value:.7g}"
    if isinstance(value, str) and value.lstrip(" ").startswith(
        ("=", "+", "-", "@", "\t", "\r", "\n")
    ):
        return f"'{value}"  # or a spreadsheet would run it as a formula
    return value
