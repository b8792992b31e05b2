"""A result's tables as people read them: with titles, meanings, and one unit of length."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import CLASS_NAMES
from napari_av.gui.selection import Selection
from napari_av.measure.columns import COLUMNS, Column
from napari_av.result import Result

_DEFINED = {(column.table, column.name): column for column in COLUMNS}


@dataclass(frozen=True, eq=False)
class Listing:
    columns: dict[str, NDArray]  # by title
    meanings: dict[str, str] = field(default_factory=dict)  # by title, or by a row's first cell
    select: Callable[[int], Selection] | None = None  # what a row is about


def cell_text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.4g}"
    return "" if value is None else str(value)


def counted_vessels(result: Result) -> Listing:
    counted, scale = result.counted, result.microns_per_pixel
    unit, factor = ("µm", scale) if scale else ("px", 1)
    columns = {
        "Vessel": [vessel.name for vessel in counted],
        "Class": [CLASS_NAMES[vessel.label] for vessel in counted],
        f"Caliber, {unit}": [factor * vessel.caliber for vessel in counted],
        f"Error, {unit}": [factor * vessel.error for vessel in counted],
    }
    return Listing(
        {title: np.array(values) for title, values in columns.items()},
        {f"Caliber, {unit}": _DEFINED["vessels", "zone_b_caliber_px"].meaning},
        lambda row: Selection.of_vessel(result, counted[row].vessel),
    )


def vessels(result: Result) -> Listing:
    columns, numbers = result.vessel_columns, result.vasculature.numbers.tolist()
    return Listing(
        *_titled("vessels", columns, result),
        lambda row: Selection.of_vessel(result, numbers.index(columns["vessel"][row])),
    )


def sections(result: Result) -> Listing:
    columns = result.section_columns
    return Listing(
        *_titled("sections", columns, result),
        lambda row: Selection.of_section(result, int(columns["section"][row]) - 1),
    )


def measurements(result: Result) -> Listing:
    values, meanings = _titled("measurements", result.measurements, result)
    texts = [cell_text(value) for value in values.values()]
    return Listing({"Measure": np.array(list(values)), "Value": np.array(texts)}, meanings)


def _titled(
    table: str, values: Mapping[str, Any], result: Result
) -> tuple[dict[str, Any], dict[str, str]]:
    """The values and their meanings by title. Of twins in pixels and microns, one is kept."""
    kept, dropped = ("_um", "_px") if result.microns_per_pixel else ("_px", "_um")
    titled, meanings = {}, {}
    for name, value in values.items():
        if dropped in name and name.replace(dropped, kept) in values:
            continue
        column = _DEFINED.get((table, name)) or _retired(table, name)
        title = f"{column.title}, {column.unit}" if column.unit else column.title
        titled[title], meanings[title] = value, f"{column.meaning}\nColumn: {name}"
    return titled, meanings


def _retired(table: str, name: str) -> Column:
    return Column(table, name, "", "From the version that saved this.", name.replace("_", " "))
