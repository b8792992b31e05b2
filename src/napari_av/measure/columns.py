"""The one definition of every measured column, for columns.csv, the docs and the tooltips."""

from collections.abc import Iterator
from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    table: str
    name: str
    unit: str
    meaning: str
    title: str = ""  # a short heading, for people


Definition = tuple[str, str, str, str]
"""Name, unit, title and meaning."""

_EQUIVALENTS = {
    "crae": "Central retinal artery equivalent",
    "crve": "Central retinal vein equivalent",
}
_RINGS = {"": "in zone B", "_zone_c": "in zone C"}
_TORTUOSITY: tuple[Definition, ...] = (
    ("arc_chord", "", "Arc/chord", "Length over the distance between the ends"),
    ("curvature_per_px", "1/px", "Curvature", "Mean absolute curvature"),
    ("squared_curvature_per_px2", "1/px²", "Curvature²", "Mean squared curvature"),
    ("grisan_density_per_px", "1/px", "Grisan", "Tortuosity density of Grisan et al. 2008"),
)


def _with_error(stem: str, suffix: str, unit: str, title: str, meaning: str) -> list[Definition]:
    name = stem + suffix
    error = f"{stem}_se{suffix}", unit, f"{title} error", f"Standard error of {name}"
    return [(name, unit, title, meaning), error]


def _equivalents(tag: str, how: str) -> Iterator[Definition]:
    words = tag.replace("_", " ").replace("zone c", "zone C")
    yield from _with_error(f"avr{tag}", "", "", f"AVR{words}", f"Artery-to-vein ratio {how}")
    for name, meaning in _EQUIVALENTS.items():
        for suffix, unit in (("_px", "px"), ("_um", "µm")):
            title = name.upper() + words
            yield from _with_error(name + tag, suffix, unit, title, f"{meaning} {how}")


def _counts(tag: str, where: str) -> Iterator[Definition]:
    for kind in ("arteries", "veins"):
        title = kind.capitalize()
        yield f"{kind}_found{tag}", "", f"{title} found", f"Gradable {kind} {where}"
        yield f"{kind}_used{tag}", "", f"{title} used", f"{title} in the equivalent {where}"
    yield f"avr_vessels{tag}", "", "Vessels in AVR", f"Vessels of each class in the AVR {where}"


def _hubbard(tag: str, where: str) -> Iterator[Definition]:
    how = f"by Parr-Hubbard, from all vessels of 25 µm or more {where}"
    for name, meaning in _EQUIVALENTS.items():
        title = f"{name.upper()} Hubbard"
        yield from _with_error(f"{name}_hubbard{tag}", "_um", "µm", title, f"{meaning} {how}")
    yield from _with_error(f"avr_hubbard{tag}", "", "", "AVR Hubbard", f"Their ratio {where}")


def _photo_columns() -> Iterator[Definition]:
    yield "reason", "", "Reason", "Why the photo failed, or why avr is empty"
    yield "flags", "", "Flags", "Short codes for what marks the row, joined by semicolons"
    yield "notes", "", "Notes", "The same in words, with why other values are empty"
    yield "eye", "", "Eye", "left or right: the grader's, the DICOM file's, or from the anatomy"
    for tag, where in _RINGS.items():
        yield from _equivalents(tag, f"by Knudtson's rule {where}")
        yield from _counts(tag, where)
        yield f"zone_in_view{tag}", "", "Ring in view", f"Share of the ring in the field, {where}"
        yield from _hubbard(tag, where)
    yield from _equivalents("_temporal", "of the temporal half")
    yield from _counts("_temporal", "in the temporal half")
    for place in ("disc", "fovea"):
        for axis, meaning in (("x", "Column"), ("y", "Row")):
            title = f"{place.capitalize()} {axis}"
            yield f"{place}_{axis}", "px", title, f"{meaning} of the {place}'s center"
    yield "disc_diameter_px", "px", "Disc diameter", "Diameter of the optic disc"
    yield "field_diameter_px", "px", "Field diameter", "Diameter of the field of view"
    yield "microns_per_pixel", "µm/px", "Scale", "The scale of all values in microns"
    yield (
        "quality",
        "",
        "Quality",
        "From the standard error of the most precise AVR: 1 for none, 0.5 for 6%, 0 without an AVR",
    )
    yield "quality_causes", "", "Causes", "What is wrong with the photo, such as haze"
    yield (
        "review_priority",
        "",
        "Review priority",
        "1 - quality, plus 1 if zone B shows what anatomy rules out",
    )
    yield "corrections", "", "Corrections", "Number of edits by graders"
    yield "method", "", "Method", "What told arteries from veins"


def _vessel_columns() -> Iterator[Definition]:
    yield "vessel", "", "Vessel", "Its number: the id of its first section in sections.csv"
    yield "class", "", "Class", "artery or vein"
    yield "rank", "", "Rank", "A1 to A6 and V1 to V6 for the widest in zone B"
    for zone in "bc":
        name, where = f"zone_{zone}", f"in zone {zone.upper()}"
        yield from _with_error(f"{name}_caliber", "_px", "px", "Caliber", f"Its caliber {where}")
        yield f"{name}_caliber_um", "µm", "Caliber", f"Its caliber {where}"
        yield f"{name}_spread_px", "px", "Spread", f"Standard deviation of its widths {where}"
        yield f"{name}_cross_sections", "", "Cross-sections", f"Number of widths measured {where}"
    yield "in_equivalent", "", "Counted", "Whether it went into crae_px or crve_px"
    yield "in_avr", "", "In AVR", "Whether it went into avr, which takes as many of each class"
    yield "in_zone_c_equivalent", "", "Counted in C", "Whether it went into zone C's equivalents"
    yield (
        "direction_deg",
        "degrees",
        "Direction",
        "From the disc to where it enters the zones: 0 is to the photo's right, and 90 up",
    )
    yield "length_px", "px", "Length", "Length of the whole vessel"
    yield from _TORTUOSITY
    yield "confidence", "", "Confidence", "Probability that its class is right"
    yield "x", "px", "x", "Column of its middle"
    yield "y", "px", "y", "Row of its middle"
    yield "parent", "", "Parent", "The vessel that it branches from"
    yield "changed", "", "Changed", "What a grader changed of it"
    yield "reason", "", "Why not counted", "Why it is not among the widest in zone B"


def _section_columns() -> Iterator[Definition]:
    yield "section", "", "Section", "Its id"
    yield "class", "", "Class", "artery, vein, uncertain or removed"
    yield "confidence", "", "Confidence", "Probability that its class is right"
    yield "caliber_px", "px", "Caliber", "Its typical width"
    yield "caliber_um", "µm", "Caliber", "Its typical width"
    yield "in_avr", "", "In AVR", "Whether some of its widths went into avr"
    yield "length_px", "px", "Length", "Length of its centerline"
    yield from _TORTUOSITY
    yield "x", "px", "x", "Column of its middle"
    yield "y", "px", "y", "Row of its middle"
    yield "disc_distance_radii", "disc radii", "From disc", "From the disc's center to its middle"
    yield "vessel", "", "Vessel", "The first section of its vessel"
    yield "parent", "", "Parent", "The section before it on the way from the disc"
    yield "artery_vote", "", "Vote", "The method's mean probability of artery"
    yield "corrected", "", "Corrected", "Whether a grader gave it its class"
    yield "reason", "", "Reason", "Why it has no caliber"


COLUMNS = tuple(
    Column(table, name, unit, meaning, title)
    for table, definitions in (
        ("measurements", _photo_columns()),
        ("vessels", _vessel_columns()),
        ("sections", _section_columns()),
    )
    for name, unit, title, meaning in definitions
)
