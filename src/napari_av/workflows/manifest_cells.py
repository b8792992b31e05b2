"""The cells of a manifest, as the text that a person sees in a CSV file or a workbook."""

import csv
import io
import re
from datetime import datetime, time
from pathlib import Path
from typing import TYPE_CHECKING

from napari_av.base.errors import InputError

if TYPE_CHECKING:
    from openpyxl.cell import Cell
    from openpyxl.worksheet.worksheet import Worksheet

Rows = list[list[str]]
FILE = "file"
_FILE_HEADINGS = (FILE, "filename", "file_name")
_MOST_MEGABYTES = 50
_MOST_CELLS = 5_000_000
_HEADING_WITHIN = 50  # rows
_ENCODINGS = ["utf-8", "windows-1252"]  # what spreadsheets write without a byte-order mark
_DELIMITERS = ",;\t|"
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_KEPT_AS_TEXT = re.compile(r'="(.*)"')  # how exporters keep Excel from dropping zeros
_BLANKS = " \t\r\n\xa0\u200b\u202f\u3000\ufeff"


def heading_key(heading: str) -> str:
    """`Microns per pixel` is `microns_per_pixel`."""
    return re.sub(r"[\s_-]+", "_", heading.casefold())


def file_column(row: list[str]) -> int | None:
    keys = [heading_key(cell) for cell in row]
    return next((keys.index(name) for name in _FILE_HEADINGS if name in keys), None)


def heading_row(rows: Rows) -> int | None:
    """Titles and remarks may stand above it."""
    top = enumerate(rows[:_HEADING_WITHIN])
    return next((index for index, row in top if file_column(row) is not None), None)


def read_cells(path: Path) -> Rows:
    """All rows of the one table that has a `file` column."""
    if path.stat().st_size > _MOST_MEGABYTES * 10**6:
        raise InputError(f"{path} is over a manifest's limit of {_MOST_MEGABYTES} MB.")
    content = path.read_bytes()
    is_other_workbook = path.suffix.lower() in (".ods", ".numbers", ".xlsb")
    if is_other_workbook or content.startswith(_OLD_EXCEL):
        raise InputError(f"{path} must be saved as .xlsx without a password, or as CSV UTF-8.")
    rows = _workbook(content, path) if content.startswith(_ZIP) else _text(content, path)
    if rows is None:
        raise InputError(f"{path} has no column headed `{FILE}`, which a manifest needs.")
    return rows


def _clean(cell: str) -> str:
    cell = cell.strip(_BLANKS)
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell


def _text(content: bytes, path: Path) -> Rows | None:
    from bs4.dammit import UnicodeDammit  # statistical guessers misread short UTF-8 files

    text = UnicodeDammit(content, user_encodings=_ENCODINGS).unicode_markup or ""
    lines = io.StringIO(text, newline=None).readlines()
    for delimiter in _DELIMITERS:
        top = [_split([line], delimiter)[0] for line in lines[:_HEADING_WITHIN]]
        if heading_row(top) is not None:
            rows = _split(lines, delimiter)
            _check_quotes(rows, lines, path)
            return rows
    return None


def _split(lines: list[str], delimiter: str) -> Rows:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [[_clean(cell) for cell in row] for row in reader]


def _check_quotes(rows: Rows, lines: list[str], path: Path) -> None:
    """A quote that is never closed swallows all the rows after it."""
    runs_on = bool(rows[-1]) and "\n" in rows[-1][-1]
    if runs_on and sum(line.count('"') for line in lines) % 2:
        raise InputError(f"Row {len(rows)} of {path} opens a quote that is never closed.")


def _workbook(content: bytes, path: Path) -> Rows | None:
    from openpyxl import load_workbook  # slow to import

    values, formulas = (
        load_workbook(io.BytesIO(content), data_only=cached) for cached in (True, False)
    )
    tables = [
        sheet
        for sheet in values.worksheets
        if sheet.sheet_state == "visible" and heading_row(_top(sheet)) is not None
    ]
    if len(tables) > 1:
        raise InputError(
            f"{path} has a `{FILE}` column in the sheets {tables[0].title} and {tables[1].title},"
            " so keep one of them or join them."
        )
    return _sheet(tables[0], formulas[tables[0].title], path) if tables else None


def _top(sheet: "Worksheet") -> Rows:
    rows = sheet.iter_rows(max_row=min(sheet.max_row, _HEADING_WITHIN))
    return [[_shown(cell) for cell in row] for row in rows]


def _sheet(sheet: "Worksheet", formulas: "Worksheet", path: Path) -> Rows:
    if sheet.max_row * sheet.max_column > _MOST_CELLS:
        raise InputError(f"{path} is over a manifest's limit of {_MOST_CELLS:,} cells.")
    for cell in (cell for row in formulas.iter_rows() for cell in row if cell.data_type == "f"):
        result = sheet[cell.coordinate]
        if result.value is None and result.data_type == "n":
            raise InputError(
                f"Cell {cell.coordinate} of {path} holds a formula without its value,"
                " so open the workbook in a spreadsheet and save it."
            )
    rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
    # A participant's cell is often merged over the rows of both eyes.
    for merged in sheet.merged_cells.ranges:
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return rows


def _shown(cell: "Cell") -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, int | float):
        is_padded = set(cell.number_format) == {"0"} and value == int(value)
        return str(int(value)).zfill(len(cell.number_format)) if is_padded else f"{value:.15g}"
    return "" if value is None else _clean(str(value))
