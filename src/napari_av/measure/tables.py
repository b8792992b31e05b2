"""A result's row and its table of sections. docs/measurements.md defines every column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.trees import ROOT
from napari_av.base.classes import ARTERY, BACKGROUND, CLASS_NAMES, VEIN
from napari_av.base.runs import group_mean
from napari_av.measure.branching import forks, fractal_dimension
from napari_av.measure.equivalents import FULL_COUNT, LEAST_COUNT, Equivalents, ratio
from napari_av.measure.review import review_priority
from napari_av.measure.tortuosity import MEASURES, tortuosity, vessel_paths
from napari_av.measure.zones import ZONES, in_zone, share_in_view, visible_area
from napari_av.result import Result

_KINDS = {ARTERY: ("artery", "arteries", "crae"), VEIN: ("vein", "veins", "crve")}
_SHORTEST = 0.04  # of the field; shorter stretches are too straight to say much about tortuosity
_DENSITY_STRIDE = 7


def photo_row(result: Result) -> dict[str, Any]:
    disc, fovea, quality = result.landmarks.disc, result.landmarks.fovea, result.quality
    row = {
        "reason": missing_avr_reason(result),
        "eye": result.source.eye or result.landmarks.eye,
        "disc_x": disc and disc.x,
        "disc_y": disc and disc.y,
        "disc_diameter_px": disc and disc.diameter,
        "fovea_x": fovea and fovea[0],
        "fovea_y": fovea and fovea[1],
        **_equivalent_columns(result, "b", result.zone_b),
        "notes": "",
        "quality": quality and quality.score,
        "quality_causes": "; ".join(quality.causes) if quality else "",
        "review_priority": review_priority(result),
        "corrections": len(result.corrections),
        "method": result.provenance.method,
        "microns_per_pixel": result.microns_per_pixel,
        "field_diameter_px": result.field.diameter,
        **_equivalent_columns(result, "c", result.equivalents("c")),
        **_shape_columns(result),
    }
    row = {name: _plain(value) for name, value in row.items()}
    return row | {"notes": "; ".join(_notes(result, row))}


def _plain(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        return float(f"{value:.7g}") if np.isfinite(value) else None
    return value.item() if isinstance(value, np.generic) else value


def missing_avr_reason(result: Result) -> str:
    if result.landmarks.disc is None:
        return "No AVR, because no optic disc is in view."
    few = [
        f"{counted.found} {_KINDS[label][counted.found != 1]}"
        for label, counted in result.zone_b.counted.items()
        if counted.found < LEAST_COUNT
    ]
    return (
        f"No AVR, because zone B has only {' and '.join(few)} to measure, of {LEAST_COUNT} needed."
        if few
        else ""
    )


def _notes(result: Result, row: dict[str, Any]) -> list[str]:
    """What marks a value, and why the lesser ones are empty."""
    used = row["arteries_used"]
    shapes = [value for name, value in row.items() if name.startswith(("artery_", "vein_"))]
    notes = {
        f"AVR from {used} vessels of each class, not {FULL_COUNT}": row["avr"]
        and used < FULL_COUNT,
        "zone B is partly out of view": result.landmarks.disc and row["zone_in_view"] < 0.9,
        "no fovea found": row["fovea_x"] is None and result.quality,
        "no photo, so no fovea, eye or quality": not result.quality,
        "no scale given, so no microns": not result.microns_per_pixel,
        "too few vessels for the AVR in zone C": result.landmarks.disc and not row["avr_zone_c"],
        "too few vessels or forks for the empty shape measures": None in shapes,
    }
    return [note for note, applies in notes.items() if applies] + list(result.provenance.notes)


def _equivalent_columns(result: Result, zone: str, equivalents: Equivalents) -> dict[str, Any]:
    tag, scale, disc = (
        "" if zone == "b" else f"_zone_{zone}",
        result.microns_per_pixel,
        result.landmarks.disc,
    )
    pixels = {label: equivalents.knudtson(label) for label in _KINDS}
    hubbard = {label: equivalents.parr_hubbard(label, scale) for label in _KINDS}
    row: dict[str, Any] = {f"{_KINDS[label][2]}{tag}_px": value for label, value in pixels.items()}
    row[f"avr{tag}"] = equivalents.avr
    for label, (_, plural, equivalent) in _KINDS.items():
        value = pixels[label]
        row[f"{plural}_used{tag}"] = len(equivalents.counted[label].vessels)
        row[f"{plural}_found{tag}"] = equivalents.counted[label].found
        row[f"{equivalent}{tag}_um"] = value and scale and value * scale
        row[f"{equivalent}_hubbard{tag}_um"] = hubbard[label]
    row[f"avr_hubbard{tag}"] = ratio(hubbard[ARTERY], hubbard[VEIN])
    row[f"zone_in_view{tag}"] = disc and min(1.0, share_in_view(result.field, disc, zone))
    return row


def _shape_columns(result: Result) -> dict[str, Any]:
    graph, lines, trees, disc = (
        result.graph,
        result.centerlines,
        result.trees,
        result.landmarks.disc,
    )
    classes, branchings = result.decision.classes, forks(graph, lines, trees)
    path, sense = vessel_paths(lines, trees)
    sampled = graph.pixels[::_DENSITY_STRIDE]
    pixels = np.column_stack(np.divmod(sampled, graph.mask.shape[1])[::-1])
    pixel_classes = result.labels.ravel()[sampled]
    row: dict[str, Any] = {}
    for zone in ZONES:
        tag = zone if zone == "all" else f"zone_{zone}"
        area, stations = visible_area(result.field, disc, zone), in_zone(lines.points, disc, zone)
        kept = np.flatnonzero(stations[path])
        inside = path[kept]
        breaks = (np.diff(kept, prepend=-2) != 1) | (
            np.diff(trees.vessel[lines.section[inside]], prepend=-1) != 0
        )
        starts = np.append(np.flatnonzero(breaks), len(kept))
        winding = tortuosity(
            lines.points[inside].astype(float), lines.curvature[inside] * sense[kept], starts
        )
        long = winding["length_px"] >= min(
            _SHORTEST * graph.diameter, 0.4 * disc.diameter if disc else np.inf
        )
        vessel_area = (
            np.bincount(pixel_classes[in_zone(pixels, disc, zone)], minlength=4) * _DENSITY_STRIDE
        )
        for label, (kind, _, _) in _KINDS.items():
            own = long & (classes[lines.section[inside[starts[:-1]]]] == label)
            forked = in_zone(branchings["position"], disc, zone) & (
                classes[branchings["parent"]] == label
            )
            centerline = lines.points[stations & (classes[lines.section] == label)]
            values = {name: _median(winding[name][own]) for name in MEASURES} | {
                "branching_angle_deg": _median(branchings["angle"][forked]),
                "junction_exponent": _median(branchings["exponent"][forked]),
                "branchings": int(forked.sum()) if area else None,
                "density": vessel_area[label] / area if area else None,
                "fractal_dimension": fractal_dimension(centerline, graph.diameter),
            }
            row |= {f"{kind}_{tag}_{name}": value for name, value in values.items()}
        row[f"crossings_{tag}"] = int(in_zone(trees.crossings, disc, zone).sum()) if area else None
    return row


def _median(values: NDArray) -> float | None:
    values = values[~np.isnan(values)]
    return float(np.median(values)) if len(values) else None


def describe_section(result: Result, section: int) -> str:
    decision, scale = result.decision, result.microns_per_pixel
    kind = CLASS_NAMES.get(int(decision.classes[section]), "removed")
    sure = (
        "corrected" if decision.corrected[section] else f"{decision.confidence[section]:.0%} sure"
    )
    caliber = result.centerlines.section_calibers[section]
    width = f"{caliber * scale:.0f} µm wide" if scale else f"{caliber:.1f} px wide"
    return f"Section {section + 1}: {kind}, {sure}, {'no caliber' if np.isnan(caliber) else width}"


def avr_columns(result: Result) -> dict[str, NDArray]:
    """One row per vessel that went into the AVR, with the section that holds its middle."""
    lines, zone = result.centerlines, result.zone_b
    vessels = np.concatenate([counted.vessels for counted in zone.counted.values()])
    measured = lines.section[zone.stations]
    runs = [measured[result.trees.vessel[measured] == vessel] for vessel in vessels]
    sections = np.array([run[len(run) // 2] for run in runs], np.intp)
    return {
        "section": sections + 1,
        "class": np.array([CLASS_NAMES[label] for label in result.decision.classes[sections]]),
        "zone_b_px": np.concatenate([counted.calibers for counted in zone.counted.values()]),
        "confidence": result.decision.confidence[sections],
    }


def section_columns(result: Result) -> dict[str, NDArray]:
    graph, lines, trees, decision = result.graph, result.centerlines, result.trees, result.decision
    middle = graph.points[(graph.starts[:-1] + graph.starts[1:]) // 2]
    disc, calibers = result.landmarks.disc, lines.section_calibers
    winding = tortuosity(lines.points.astype(float), lines.curvature, lines.starts)
    names = np.array([({BACKGROUND: "removed"} | CLASS_NAMES)[label] for label in range(4)])
    return {
        "section": np.arange(len(graph)) + 1,
        "class": names[decision.classes],
        "confidence": decision.confidence,
        "caliber_px": calibers,
        "caliber_um": calibers * (result.microns_per_pixel or np.nan),
        "in_avr": np.bincount(lines.section[result.zone_b.stations], minlength=len(graph)) > 0,
        "length_px": winding["length_px"],
        **{name: winding[name] for name in MEASURES},
        "x": middle[:, 0],
        "y": middle[:, 1],
        "disc_distance_radii": disc.radii(middle) if disc else np.full(len(graph), np.nan),
        "vessel": trees.vessel + 1,
        "parent": np.where(trees.parent == ROOT, np.nan, trees.parent + 1),
        "artery_vote": group_mean(result.evidence.artery, graph.section, len(graph)),
        "corrected": decision.corrected,
        "reason": np.where(np.isnan(calibers), "no caliber: no clear cross-section", ""),
    }
