"""One photo's figure for a paper."""

import io
from pathlib import Path

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle, Patch
from numpy.typing import NDArray
from scipy.spatial import KDTree

from napari_av.base.atomic import write_atomically
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.errors import InputError
from napari_av.imaging.frame import Frame
from napari_av.imaging.photos import read_photo
from napari_av.measure.equivalents import Counted
from napari_av.measure.zones import ZONES
from napari_av.result import Result
from napari_av.workflows.overlay import COLORS, DISC_COLOR, ZONE_COLOR, overlay

FORMATS = ("png", "svg")
_INCHES, _DOTS_PER_INCH = 6.0, 300
_FOOT = 0.8  # inches below the photo, for the scale bar and the legend
_STYLE = {
    "font.size": 8,
    "text.color": "white",
    "svg.fonttype": "none",  # text stays editable
    "svg.hashsalt": "napari-av",  # the same result gives the same file
}
_BAR_MICRONS, _BAR_PIXELS = 1000, 100
_NAME_OFFSET = 0.018  # of the field


def save_figure(
    result: Result, path: str | Path, photo: str | Path | NDArray[np.generic] | None = None
) -> Path:
    """Draw the vessels, the disc, zone B and the measured walls, as PNG or SVG by the suffix.

    Give `photo` if the result was made from an array, or if its file has moved.
    """
    path = Path(path)
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise InputError(f"{path} must end in .png or .svg.")
    if result.source.path and path.resolve() == result.source.path.resolve():
        raise InputError(f"{path} is the photo itself, so choose another name for the figure.")
    pixels = _photo_of(result, photo)
    content = io.BytesIO()
    with style.context(["default", _STYLE]):
        _draw(result, pixels).savefig(content, format=kind, metadata={"Date": None})
    write_atomically(path, content.getvalue())
    return path


def _photo_of(
    result: Result, photo: str | Path | NDArray[np.generic] | None
) -> NDArray[np.uint8] | None:
    if result.quality is None:  # a label map
        return None
    source = result.source.path if photo is None else photo
    if source is None:
        raise InputError("This result was made from an array, so its figure needs that photo.")
    read = read_photo(source)
    # Where a DICOM header sets white, its pixels no longer give its fingerprint.
    is_file = isinstance(source, str | Path)
    is_other = is_file and read.source.fingerprint != result.source.fingerprint
    if is_other or read.source.shape != result.source.shape:
        raise InputError(f"{source if is_file else 'The array'} is not the photo of this result.")
    return read.pixels


def _draw(result: Result, photo: NDArray[np.uint8] | None) -> Figure:
    field = result.field
    width, height = field.right - field.left, field.bottom - field.top
    tall = _INCHES * height / width
    figure = Figure((_INCHES, tall + _FOOT), _DOTS_PER_INCH, facecolor="black")
    foot = _FOOT / (tall + _FOOT)
    axes = figure.add_axes((0, foot, 1, 1 - foot))
    frame = Frame(field, _INCHES * _DOTS_PER_INCH * field.diameter / width)
    picture = overlay(result, photo, frame, brightness=0.5, opacity=0.9)
    edges = field.left - 0.5, field.right - 0.5, field.bottom - 0.5, field.top - 0.5
    axes.imshow(picture, extent=edges, interpolation="none")
    axes.set(autoscale_on=False)
    axes.set_axis_off()

    keys: list[Artist] = [
        Patch(color=COLORS[ARTERY], label="Artery"),
        Patch(color=COLORS[VEIN], label="Vein"),
        *_rings(axes, result),
        *_walls(axes, result),
    ]
    figure.legend(handles=keys, loc="lower center", ncols=len(keys), frameon=False)
    _scale_bar(figure, result, width, 0.55 * foot)
    figure.text(0.97, 0.55 * foot, _values(result), ha="right", va="bottom")
    return figure


def _rings(axes: Axes, result: Result) -> list[Artist]:
    disc = result.landmarks.disc
    if disc is None:
        return []
    center, radius = (disc.x, disc.y), disc.diameter / 2
    axes.add_patch(Circle(center, radius, fill=False, color=DISC_COLOR, linewidth=1))
    for radii in ZONES["b"]:
        ring = Circle(center, radii * radius, fill=False, color=ZONE_COLOR, lw=0.7, linestyle="--")
        axes.add_patch(ring)
    return [
        Line2D([], [], color=DISC_COLOR, linewidth=1, label="Optic disc"),
        Line2D([], [], color=ZONE_COLOR, linewidth=0.7, linestyle="--", label="Zone B"),
    ]


def _walls(axes: Axes, result: Result) -> list[Artist]:
    vessels = result.vasculature
    for counted in result.counted:
        stations = counted.stations
        breaks = np.flatnonzero(np.diff(stations) > 1) + 1
        for wall in (vessels.left_wall, vessels.right_wall):
            line = np.insert(wall[stations], breaks, np.nan, axis=0)
            axes.plot(*line.T, color="white", linewidth=0.6)
        tag = {
            "boxstyle": "round,pad=0.2",
            "color": COLORS[counted.label],
            "ec": "white",
            "lw": 0.4,
        }
        x, y = _beside(result, counted)
        axes.text(x, y, counted.name, ha="center", va="center", size=6, bbox=tag, clip_on=True)
    if not result.counted:
        return []
    return [Line2D([], [], color="white", linewidth=0.6, label="Measured walls")]


def _beside(result: Result, counted: Counted) -> NDArray[np.float64]:
    """The place along a stretch that is farthest from other vessels, whose name it is not."""
    vessels, stations = result.vasculature, counted.stations
    middle = stations[len(stations) // 4 : len(stations) - len(stations) // 4]
    away = (counted.caliber / 2 + _NAME_OFFSET * result.field.diameter) * vessels.normals[middle]
    places = np.concatenate([vessels.points[middle] + away, vessels.points[middle] - away])
    others = vessels.points[vessels.vessel != counted.vessel]
    return places[KDTree(others).query(places)[0].argmax()]


def _scale_bar(figure: Figure, result: Result, width: int, level: float) -> None:
    """In millimeters only where the scale is known."""
    disc = result.landmarks.disc
    if result.microns_per_pixel:
        pixels, text = _BAR_MICRONS / result.microns_per_pixel, "1 mm"
    elif disc:
        pixels, text = disc.diameter, f"1 disc diameter ({disc.diameter:.0f} px)"
    else:
        pixels, text = _BAR_PIXELS, f"{_BAR_PIXELS} px"
    start = 0.03
    ends = [start, start + pixels / width]
    bar = Line2D(ends, [level, level], color="white", linewidth=3, solid_capstyle="butt")
    bar.set_gid("scale-bar")
    figure.add_artist(bar)
    figure.text(start, 1.15 * level, text, va="bottom")


def _values(result: Result) -> str:
    row = result.measurements
    unit, shown = ("um", "µm") if result.microns_per_pixel else ("px", "px")
    for infix, title in (("", ""), ("_temporal", "Temporal ")):
        avr, error = row.get(f"avr{infix}"), row.get(f"avr{infix}_se")
        if avr is None:
            continue
        parts = [f"{title}AVR {avr:.3f}" + (f" (SE {error:.3f})" if error else "")]
        for name in ("crae", "crve"):
            if value := row.get(f"{name}{infix}_{unit}"):
                parts.append(f"{name.upper()} {value:.1f} {shown}")
        return ", ".join(parts)
    return ""
