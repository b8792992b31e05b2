"""What each layer shows of a result. Nothing here touches a widget, so any thread may call it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from napari.utils.colormaps import Colormap, DirectLabelColormap
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, BACKGROUND, PALETTES, VEIN
from napari_av.classify.huang import maps
from napari_av.classify.huang.channels import Channels
from napari_av.classify.kondermann.shading import Shading
from napari_av.gui.enhanced import enhanced_green
from napari_av.pipeline import Pipeline, scene_of
from napari_av.result import Result
from napari_av.workflows.evaluation import WRONG, error_map

LABELS, ERRORS, GREEN = "arteries and veins", "errors", "enhanced green"
CHANNELS, HEATMAP, SECTIONS, JUNCTIONS = "channels", "heatmap", "sections", "junctions"
SPLINE, VESSEL_MAP, PROBABILITY = "spline-corrected", "vessel map", "artery probability"
FIRST_FEATURE = 1
_JUNCTION_SIZE, _CROSSING_SIZE = 0.007, 0.017  # of the field
_SHADE = (0, 0, 0, 0.5)  # red labels do not show on a red fundus at full brightness


@dataclass(frozen=True, eq=False)
class Display:
    """A result, and the user's choices of how to look at it."""

    result: Result
    channels: Channels | None = None  # None without a photo
    pipeline: Pipeline | None = None
    palette: str = "standard"
    feature: int = FIRST_FEATURE
    reference: NDArray[np.uint8] | None = None

    @property
    def photo_channels(self) -> Channels:
        if self.channels is None:
            raise ValueError("This layer needs the photo.")
        return self.channels


@dataclass(frozen=True, eq=False)
class Drawing:
    kind: str
    data: Any
    style: dict[str, Any] = field(default_factory=dict)  # set once, and then left to the user
    state: dict[str, Any] = field(default_factory=dict)  # set along with the data


def _class_colors(colors: dict[int, tuple[float, float, float]]) -> DirectLabelColormap:
    opaque = {label: (*color, 1) for label, color in colors.items()}
    colormap = DirectLabelColormap(color_dict=opaque | {BACKGROUND: _SHADE, None: (1, 1, 1, 1)})
    colormap.map(np.zeros(1, np.uint8))  # its first use compiles for a second, so not in a layer
    return colormap


def _labels(display: Display) -> Drawing:
    colors = {"colormap": _class_colors(PALETTES[display.palette])}
    return Drawing("labels", display.result.labels, {"opacity": 1}, colors)


def _green(display: Display) -> Drawing:
    picture, limits = enhanced_green(display.photo_channels.photo, display.result.field)
    return Drawing("image", picture, {"interpolation2d": "linear"}, {"contrast_limits": limits})


def _errors(display: Display) -> Drawing:
    assert display.reference is not None
    colors = _class_colors(PALETTES["standard"] | {WRONG: (1, 1, 0)})
    errors = error_map(display.result.labels, display.reference)
    return Drawing("labels", errors, {"opacity": 1, "colormap": colors})


def _junctions(display: Display) -> Drawing:
    result, ends = display.result, display.result.ends
    arms = np.bincount(ends.node)
    sums = np.column_stack([np.bincount(ends.node, axis) for axis in ends.position.T])
    forks = sums[arms > 1] / arms[arms > 1, None]
    places = np.vstack([forks, result.vasculature.crossings])
    is_crossing = np.arange(len(places)) >= len(forks)
    state = {
        "features": {"kind": np.where(is_crossing, "crossing", "junction")},
        "size": np.where(is_crossing, _CROSSING_SIZE, _JUNCTION_SIZE) * result.field.diameter,
        "face_color": np.where(is_crossing[:, None], (1, 1, 0, 0.6), (1, 1, 1, 1)),
    }
    return Drawing("points", places[:, ::-1], {"border_width": 0}, state if len(places) else {})


def _pyramid(levels: list, limits: tuple[float, float], **style: Any) -> Drawing:
    return Drawing("image", levels, {"multiscale": True, "contrast_limits": limits} | style)


def _channels(display: Display) -> Drawing:
    levels = display.photo_channels.pyramid()
    levels[-1][-2].compute(scheduler="threads")  # the backgrounds and kernels, off the UI thread
    return _pyramid(levels, (0.5, 1.5), rgb=False, axis_labels=("channel", "y", "x"))


def _spline(display: Display) -> Drawing:
    result = display.result
    cells = result.settings.normalization.spline_cells
    shading = Shading(display.photo_channels.photo, result.field, cells)
    _ = shading.fit
    return _pyramid(shading.pyramid(), (0, 255), rgb=True)


def _heatmap(display: Display) -> Drawing:
    channels, result = display.photo_channels, display.result
    scene = scene_of(result, channels.photo)
    heatmap = maps.FeatureMap(scene, channels, result.settings.features, display.feature)
    drawing = _pyramid(heatmap.pyramid, (0, 2), colormap="viridis")
    drawing.state["contrast_limits"] = heatmap.limits()
    return drawing


def _probability(display: Display) -> Drawing:
    palette, artery = PALETTES[display.palette], display.result.evidence.artery
    drawing = _pyramid(maps.point_map(display.result.graph, lambda: artery), (0, 1))
    colors = [palette[VEIN], (1, 1, 1), palette[ARTERY]]
    drawing.state["colormap"] = Colormap(colors, name=f"vein to artery, {display.palette}")
    return drawing


def _vessel_map(display: Display) -> Drawing:
    assert display.pipeline is not None
    logits = display.pipeline.vessel_map(display.result.settings)
    return _pyramid(maps.probability_map(logits, display.result.source.shape), (0, 1))


def _sections(display: Display) -> Drawing:
    style = {"multiscale": True, "opacity": 1}
    return Drawing("labels", maps.section_map(display.result.graph), style)


@dataclass(frozen=True, eq=False)
class _Itself:
    """An array that equals only itself."""

    array: NDArray | None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Itself) and other.array is self.array


class Role(NamedTuple):
    draw: Callable[[Display], Drawing]
    inputs: Callable[[Display], object]  # it is drawn again only when these change
    needs_photo: bool = False


def _heatmap_inputs(d: Display) -> object:
    return d.result.graph, d.result.landmarks, d.result.settings.features, d.channels, d.feature


ROLES = {  # from the bottom of the layer list to its top
    GREEN: Role(_green, lambda d: d.result.source.fingerprint, True),
    CHANNELS: Role(_channels, lambda d: d.channels, True),
    SPLINE: Role(_spline, lambda d: d.channels, True),
    VESSEL_MAP: Role(_vessel_map, lambda d: (d.pipeline, d.result.settings.vessels.source), True),
    HEATMAP: Role(_heatmap, _heatmap_inputs, True),
    PROBABILITY: Role(_probability, lambda d: (d.result.evidence, d.palette)),
    SECTIONS: Role(_sections, lambda d: d.result.graph),
    JUNCTIONS: Role(_junctions, lambda d: d.result),
    LABELS: Role(_labels, lambda d: (_Itself(d.result.labels), d.palette)),
    ERRORS: Role(_errors, lambda d: (d.result, _Itself(d.reference))),
}
STAGES = (CHANNELS, SPLINE, VESSEL_MAP, HEATMAP, PROBABILITY, SECTIONS, JUNCTIONS)


def warm_up() -> None:
    """Import and compile what napari's labels need, which would block the UI thread for a second.

    It makes no layer, since napari's registry of units breaks if two threads begin to use it.
    """
    import_module("pandas")
    _class_colors(PALETTES["standard"])


def available(roles: Collection[str], *, photo: bool) -> list[str]:
    return [role for role in ROLES if role in roles and (photo or not ROLES[role].needs_photo)]
