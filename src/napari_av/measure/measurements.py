"""The last stage: all of a photo's numbers, from its vasculature and landmarks."""

from dataclasses import dataclass
from math import dist

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.classes import ARTERY, CLASS_NAMES, VEIN
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.quality import Quality
from napari_av.measure.calibers import LEAST_IN_VIEW, Calibers, measure_calibers
from napari_av.measure.equivalents import WHOLE_RING, Counted, counted_vessels
from napari_av.measure.estimate import AVR, CRAE
from napari_av.measure.flags import FLAGS, NOTE_SEPARATOR, join_codes
from napari_av.measure.scale import Row, TrunkCalibers, plain
from napari_av.measure.shape import shape_columns
from napari_av.measure.tables import Columns, section_calibers, vessel_columns
from napari_av.measure.tortuosity import tortuosity
from napari_av.measure.zones import in_zone

_PLURALS = {ARTERY: "arteries", VEIN: "veins"}
_ERROR_AT_HALF_QUALITY = 0.04
_RELATIVE = "crae", "crve", "crae_temporal", "crve_temporal"  # to the disc-fovea distance
_FADING = {"haze", "out of focus", "too dark"}
_USUAL_VESSELS = 0.7  # of `Quality.vessels`
_MOST_FADED = 0.35  # beyond this, the shape of what is left says nothing of the eye
_WORTH_A_FLAG = 0.9  # of zone B in view


@dataclass(frozen=True, eq=False)
class Measurements:
    row: Row
    trunks: TrunkCalibers | None  # None from format 1
    counted: tuple[Counted, ...]
    vessels: Columns  # in pixels
    section_calibers: NDArray[np.float64]
    sections_in_avr: NDArray[np.bool_]


def measure(
    vasculature: Vasculature,
    landmarks: Landmarks,
    field: FieldOfView,
    quality: Quality | None,
    blur: float,
    changes: list[str],
) -> Measurements:
    """`quality` is None for a label map. `changes` says what a grader did to each vessel."""
    disc, fovea = landmarks.disc, landmarks.fovea
    measurable = quality is None or quality.measurable
    faded = _faded(quality)
    calibers = measure_calibers(
        vasculature,
        landmarks,
        field,
        blur,
        faded=faded,
        measurable=measurable,
    )
    shapes = shape_columns(vasculature, landmarks, field)
    if faded > _MOST_FADED:
        shapes = dict.fromkeys(shapes, np.nan)
    distance = dist((disc.x, disc.y), fovea) if disc and fovea else np.nan
    places = {
        "disc_x": disc.x if disc else np.nan,
        "disc_y": disc.y if disc else np.nan,
        "disc_diameter_px": disc.diameter if disc else np.nan,
        "fovea_x": fovea[0] if fovea else np.nan,
        "fovea_y": fovea[1] if fovea else np.nan,
        "field_diameter_px": field.diameter,
        "disc_fovea_distance_px": distance,
        "blur_px": blur if quality else np.nan,
    }
    suspect = bool((vasculature.suspect & in_zone(vasculature.points, disc, "b")).any())
    score = 1 / (1 + (calibers.best_error / _ERROR_AT_HALF_QUALITY) ** 2)
    equivalents = calibers.columns
    relative = {f"{name}_relative": equivalents[f"{name}_px"] / distance for name in _RELATIVE}
    numbers = places | equivalents | relative | shapes
    numbers |= {"quality": score if quality else np.nan, "review_priority": 1 - score + suspect}
    flags = _flags(calibers, landmarks, quality, shapes, suspect=suspect)
    used = equivalents["avr_vessels"]
    notes = FLAGS | {"few_vessels": f"AVR from {used} vessels of each class, not {WHOLE_RING.full}"}
    row: Row = {
        "reason": _reason(calibers, landmarks, quality),
        "eye": landmarks.eye,
        **{name: v if isinstance(v, int) else plain(v) for name, v in numbers.items()},
        "flags": join_codes(flags),
        "notes": NOTE_SEPARATOR.join(notes[code] for code in flags),
        "quality_causes": NOTE_SEPARATOR.join(quality.causes) if quality else "",
    }

    zone_b = calibers.zone_b.equivalents
    counted = counted_vessels(zone_b, vasculature)
    readings = {"b": zone_b.readings, "c": calibers.zone_c.equivalents.readings}
    winding = tortuosity(vasculature.points, vasculature.curvature, vasculature.starts)
    in_avr = zone_b.readings.used & np.isin(vasculature.vessel, calibers.members["in_avr"])
    sections = len(vasculature.section_vessel)
    return Measurements(
        row=row,
        trunks=calibers.trunks,
        counted=counted,
        vessels=vessel_columns(
            vasculature, disc, readings, calibers.members, counted, winding, changes
        ),
        section_calibers=section_calibers(vasculature),
        sections_in_avr=np.bincount(vasculature.section[in_avr], minlength=sections) > 0,
    )


def _faded(quality: Quality | None) -> float:
    """How far the trees fall short of a usual photo's, where the photo's fault explains that."""
    if quality is None or not _FADING & set(quality.causes):
        return 0.0
    return max(0.0, _USUAL_VESSELS - quality.vessels)


def _reason(calibers: Calibers, landmarks: Landmarks, quality: Quality | None) -> str:
    """Why there is no `avr`."""
    cause = quality.sentence if quality else ""
    if not np.isnan(calibers.columns["avr"]):
        return ""
    if landmarks.disc is None or (quality and not quality.measurable):
        return cause or "No AVR, because no optic disc is in view."
    few = [
        f"{len(found)} {CLASS_NAMES[label] if len(found) == 1 else _PLURALS[label]}"
        for label, found in calibers.zone_b.equivalents.found.items()
        if len(found) < WHOLE_RING.least
    ]
    if calibers.is_too_blurred:
        why = "the photo is too blurred to show where the walls are"
    elif few:
        why = f"zone B has only {' and '.join(few)} to measure, of {WHOLE_RING.least} needed"
    else:
        why = f"its standard error would be {calibers.zone_b.values.relative_errors[AVR]:.0%}"
    return f"No AVR, because {why}. {cause}".strip()


def _flags(
    calibers: Calibers,
    landmarks: Landmarks,
    quality: Quality | None,
    shapes: dict[str, float],
    *,
    suspect: bool,
) -> list[str]:
    columns, has_disc = calibers.columns, landmarks.disc is not None
    has_axis = has_disc and landmarks.axis is not None
    applies = {
        "no_disc": not has_disc,
        "few_vessels": 0 < columns["avr_vessels"] < WHOLE_RING.full,
        "too_few_vessels": has_disc and calibers.zone_b.values.is_short,
        "zone_hidden": columns["zone_in_view"] < _WORTH_A_FLAG,
        "ring_hidden": columns["zone_in_view"] < LEAST_IN_VIEW,
        "temporal_hidden": has_axis
        and calibers.temporal.allowed[AVR] > calibers.temporal.allowed[CRAE],
        "too_blurred": calibers.is_too_blurred,
        "unmeasurable": quality is not None and not quality.measurable,
        "imprecise": calibers.is_imprecise,
        "anatomy": suspect,
        "no_fovea": quality is not None and landmarks.fovea is None,
        "no_axis": has_disc and not has_axis,
        "few_temporal": has_axis and calibers.temporal.is_short,
        "few_rings": has_disc and calibers.rings.is_short,
        "few_zone_c": has_disc and calibers.zone_c.values.is_short,
        "few_shapes": bool(np.isnan(list(shapes.values())).any()),
        "no_photo": quality is None,
        "colors_swapped": quality is None and columns["avr"] > 1,
    }
    return [code for code, holds in applies.items() if holds]
