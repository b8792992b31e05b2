"""Microns: a pure function of the values in pixels, so that a new scale needs no new labels."""

from collections.abc import Mapping
from math import isfinite
from typing import Any, TypeAlias

from napari_av.base.classes import ARTERY, CLASS_NAMES, VEIN
from napari_av.measure.flags import FLAGS, NOTE_SEPARATOR, join_codes, split_codes
from napari_av.measure.formulas import parr_hubbard

Value: TypeAlias = float | int | str | None
Row = dict[str, Any]
"""A photo's `Value` in each column of measurements.csv."""
TrunkCalibers = dict[str, dict[str, list[float]]]
"""In pixels, by the zone's tag in column names and by class: all that Parr-Hubbard may take."""

EQUIVALENT_NAMES = {ARTERY: "crae", VEIN: "crve"}
_DISC_MICRONS = 900, 3300  # real discs are 1 to 3 mm wide, and ours are found to within a tenth
_FIELD_MICRONS = 3000, 40_000
_SCALE_FLAGS = "no_scale", "unbelievable_scale"


def with_scale(
    row: Mapping[str, Any], calibers: TrunkCalibers | None, microns_per_pixel: float | None
) -> Row:
    """The row at another scale. Format 1 kept no `calibers`, so it then loses Parr-Hubbard's."""
    if calibers is None and microns_per_pixel == row.get("microns_per_pixel"):
        return dict(row)
    scale = microns_per_pixel if _is_believable(row, microns_per_pixel) else None
    scaled = {name: None if "hubbard" in name else value for name, value in row.items()}
    scaled["microns_per_pixel"] = scale
    for name, value in row.items():
        if name.startswith(tuple(EQUIVALENT_NAMES.values())) and name.endswith("_px"):
            scaled[name.removesuffix("_px") + "_um"] = _product(value, scale)
    for tag, trunks in (calibers or {}).items():
        scaled |= _hubbard_columns(row, tag, trunks, scale)

    flag = None if scale else _SCALE_FLAGS[microns_per_pixel is not None]
    codes = [code for code in split_codes(row.get("flags")) if code not in _SCALE_FLAGS]
    outdated = ["", *(FLAGS[code] for code in _SCALE_FLAGS)]
    notes = [note for note in (row["notes"] or "").split(NOTE_SEPARATOR) if note not in outdated]
    scaled["flags"] = join_codes([*codes, flag] if flag else codes)
    scaled["notes"] = NOTE_SEPARATOR.join([*notes, FLAGS[flag]] if flag else notes)
    return scaled


def plain(value: float) -> float | None:
    """As tables hold a number: to seven digits, or None."""
    return float(f"{value:.7g}") if isfinite(value) else None


def _is_believable(row: Mapping[str, Any], scale: float | None) -> bool:
    if disc := row["disc_diameter_px"]:
        return scale is not None and _DISC_MICRONS[0] <= disc * scale <= _DISC_MICRONS[1]
    field = row["field_diameter_px"]
    return scale is not None and _FIELD_MICRONS[0] <= field * scale <= _FIELD_MICRONS[1]


def _hubbard_columns(
    row: Mapping[str, Any], tag: str, trunks: dict[str, list[float]], scale: float | None
) -> Row:
    """Each is given where Knudtson's is, and has its relative error."""
    values = {
        label: parr_hubbard((width * (scale or 0) for width in trunks[CLASS_NAMES[label]]), label)
        for label in EQUIVALENT_NAMES
    }
    kinds = [(name, values[label], "_px", "_um") for label, name in EQUIVALENT_NAMES.items()]
    columns: Row = {}
    for name, value, pixels, microns in [*kinds, ("avr", values[ARTERY] / values[VEIN], "", "")]:
        knudtson, error = row[f"{name}{tag}{pixels}"], row[f"{name}{tag}_se{pixels}"]
        columns[f"{name}_hubbard{tag}{microns}"] = plain(value) if knudtson else None
        columns[f"{name}_hubbard{tag}_se{microns}"] = knudtson and plain(value * error / knudtson)
    return columns


def _product(value: float | None, scale: float | None) -> float | None:
    return None if value is None or scale is None else plain(value * scale)
