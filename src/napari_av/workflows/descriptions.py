"""A section or a vessel in one line, for people."""

import numpy as np

from napari_av.base.classes import CLASS_NAMES
from napari_av.result import Result


def describe_section(result: Result, section: int) -> str:
    decision = result.decision
    kind = CLASS_NAMES.get(int(decision.classes[section]), "removed")
    sure = (
        "corrected" if decision.corrected[section] else f"{decision.confidence[section]:.0%} sure"
    )
    width = _width(result, result.section_calibers[section])
    return f"Section {section + 1}: {kind}, {sure}, {width}"


def describe_vessel(result: Result, vessel: int) -> str:
    kind = CLASS_NAMES[int(result.vasculature.labels[vessel])]
    for counted in result.counted:
        if counted.vessel == vessel:
            return f"{counted.name}: {kind}, {_width(result, counted.caliber)} in zone B"
    number, columns = result.vasculature.numbers[vessel], result.measured.vessels
    for row in np.flatnonzero(columns["vessel"] == number):
        return f"Vessel {number}: {kind}, not counted: {columns['reason'][row]}"
    return f"Vessel {number}: {kind}, outside the zones"


def _width(result: Result, pixels: float) -> str:
    if np.isnan(pixels):
        return "no caliber"
    scale = result.microns_per_pixel
    return f"{pixels * scale:.0f} µm wide" if scale else f"{pixels:.1f} px wide"
