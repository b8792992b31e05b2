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
_ZONES = {"zone_b": "in zone B", "zone_c": "in zone C", "all": "outside the disc"}
_HALVES = {"superior": "above the disc-fovea axis", "inferior": "below the disc-fovea axis"}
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


def _words(tag: str) -> str:
    return tag.replace("_zone_c", " in C").replace("_", " ")


def _ratio(tag: str, how: str) -> list[Definition]:
    return _with_error(f"avr{tag}", "", "", f"AVR{_words(tag)}", f"Artery-to-vein ratio {how}")


def _equivalents(tag: str, how: str) -> Iterator[Definition]:
    yield from _ratio(tag, how)
    for name, meaning in _EQUIVALENTS.items():
        for suffix, unit in (("_px", "px"), ("_um", "µm")):
            title = name.upper() + _words(tag)
            yield from _with_error(name + tag, suffix, unit, title, f"{meaning} {how}")


def _counts(tag: str, where: str) -> Iterator[Definition]:
    words = _words(tag)
    for kind in ("arteries", "veins"):
        title = kind.capitalize()
        yield f"{kind}_found{tag}", "", f"{title} found{words}", f"Gradable {kind} {where}"
        yield f"{kind}_used{tag}", "", f"{title} used{words}", f"{title} in the equivalent {where}"
    meaning = f"Vessels of each class in the AVR {where}"
    yield f"avr_vessels{tag}", "", f"Vessels in AVR{words}", meaning
    meaning = f"Share of the ring inside the field of view, {where}"
    yield f"zone_in_view{tag}", "", f"Ring in view{words}", meaning


def _hubbard(tag: str, where: str) -> Iterator[Definition]:
    how = f"by Parr-Hubbard, from all vessels of 25 µm or more {where}"
    for name, meaning in _EQUIVALENTS.items():
        title = f"{name.upper()} Hubbard{_words(tag)}"
        yield from _with_error(f"{name}_hubbard{tag}", "_um", "µm", title, f"{meaning} {how}")
    yield from _with_error(
        f"avr_hubbard{tag}", "", "", f"AVR Hubbard{_words(tag)}", f"Artery-to-vein ratio {how}"
    )


def _caliber_columns() -> Iterator[Definition]:
    for tag, where in _RINGS.items():
        yield from _equivalents(tag, f"by Knudtson's rule {where}")
        yield from _counts(tag, where)
        yield from _hubbard(tag, where)
    yield from _ratio("_rings", "of four vessels a class, averaged over the rings of zone C")
    yield from _equivalents(
        "_temporal", "of four vessels, averaged over the temporal halves of the rings of zone C"
    )
    for name in ("crae", "crve", "crae_temporal", "crve_temporal"):
        title = f"{name[:4].upper()}{_words(name[4:])} relative"
        yield f"{name}_relative", "", title, f"{name}_px over disc_fovea_distance_px"


def _shape_columns() -> Iterator[Definition]:
    density = "density", "", "Density", "Share of the visible area that is covered"
    branchings = "branchings", "", "Branchings", "Number of branches that leave"
    for kind, plural in (("artery", "arteries"), ("vein", "veins")):
        for region, where in (_ZONES | _HALVES).items():
            measures = [*_TORTUOSITY, density, branchings]
            if region in _HALVES:
                measures = [_TORTUOSITY[1], density]
            for name, unit, title, meaning in measures:
                whose = f"{plural} {where}"
                yield f"{kind}_{region}_{name}", unit, f"{title}, {whose}", f"{meaning}: {whose}"
        yield (
            f"{kind}_arcade_angle_deg",
            "degrees",
            f"Arcade angle, {plural}",
            f"At the disc, between the two temporal arcades' {plural}, 2 to 4 disc radii out",
        )
    for kind, plural in (("artery", "arteries"), ("vein", "veins"), ("vessel", "all vessels")):
        meaning = f"Box-counting dimension of the centerlines of {plural}"
        yield f"{kind}_all_fractal_dimension", "", f"Fractal dimension, {plural}", meaning
    for region, where in _ZONES.items():
        meaning = f"Number of places where an artery crosses a vein {where}"
        yield f"crossings_{region}", "", f"Crossings {where}", meaning


def _photo_columns() -> Iterator[Definition]:
    yield "reason", "", "Reason", "Why the photo failed, or why avr is empty"
    yield "flags", "", "Flags", "Short codes for what marks the row, joined by semicolons"
    yield "notes", "", "Notes", "The same in words, with why other values are empty"
    yield "eye", "", "Eye", "left or right: the grader's, the DICOM file's, or from the anatomy"
    yield from _caliber_columns()
    for place in ("disc", "fovea"):
        for axis, meaning in (("x", "Column"), ("y", "Row")):
            title = f"{place.capitalize()} {axis}"
            yield f"{place}_{axis}", "px", title, f"{meaning} of the {place}'s center"
    yield "disc_diameter_px", "px", "Disc diameter", "Diameter of the optic disc"
    yield "disc_fovea_distance_px", "px", "Disc to fovea", "Distance between their centers"
    yield "field_diameter_px", "px", "Field diameter", "Diameter of the field of view"
    yield "blur_px", "px", "Blur", "The photo's blur, as the standard deviation of a Gaussian"
    yield "microns_per_pixel", "µm/px", "Scale", "The scale of all values in microns"
    yield (
        "quality",
        "",
        "Quality",
        "From the standard error of the most precise AVR: 1 for none, 0.5 for 4%, 0 without an AVR",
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
    yield from _shape_columns()


def _vessel_columns() -> Iterator[Definition]:
    yield "vessel", "", "Vessel", "Its number: the id of its first section in sections.csv"
    yield "class", "", "Class", "artery or vein"
    yield "rank", "", "Rank", "A1 to A6 and V1 to V6 for the widest in zone B"
    for zone in "bc":
        name, where, words = f"zone_{zone}", f"in zone {zone.upper()}", f" in {zone.upper()}"
        title, meaning = f"Caliber{words}", f"Its caliber {where}"
        yield from _with_error(f"{name}_caliber", "_px", "px", title, meaning)
        yield f"{name}_caliber_um", "µm", title, meaning
        yield (
            f"{name}_spread_px",
            "px",
            f"Spread{words}",
            f"Its widths' standard deviation {where}",
        )
        yield f"{name}_cross_sections", "", f"Cross-sections{words}", f"Its widths measured {where}"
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
