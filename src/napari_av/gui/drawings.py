"""What each layer shows of a result. Nothing here touches a widget, so any thread may call it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from napari.layers import Shapes
from napari.utils.colormaps import Colormap, DirectLabelColormap
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, BACKGROUND, PALETTES, VEIN
from napari_av.classify.huang import maps
from napari_av.classify.huang.channels import Channels
from napari_av.classify.kondermann.model import PatchModel
from napari_av.classify.kondermann.patches import as_mosaic
from napari_av.classify.kondermann.shading import Shading
from napari_av.classify.methods import choose_model
from napari_av.measure.zones import ZONES
from napari_av.pipeline import Pipeline, scene_of
from napari_av.result import Result
from napari_av.settings import ClassifierSettings
from napari_av.workflows.evaluation import WRONG, error_map

LABELS, DISC, SELECTION, ERRORS = "arteries and veins", "disc", "selection", "errors"
CHANNELS, HEATMAP, SECTIONS, JUNCTIONS = "channels", "heatmap", "sections", "junctions"
VESSEL_MAP, AVR_ZONES = "vessel map", "zones"
FIRST_FEATURE = 1
_SHADE = (0, 0, 0, 0.5)  # red labels do not show on a red fundus at full brightness


@dataclass(frozen=True, eq=False)
class Display:
    """A result, and the user's choices of how to look at it."""

    result: Result
    channels: Channels | None = None  # None without a photo
    pipeline: Pipeline | None = None
    palette: str = "standard"
    feature: int = FIRST_FEATURE
    shown: frozenset[str] = frozenset()  # the roles whose first tiles are worth computing ahead
    selected: int | None = None
    reference: NDArray[np.uint8] | None = None

    @property
    def pen(self) -> float:
        return self.result.field.diameter / 600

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
    # A copy, because the brush writes into it.
    colors = {"colormap": _class_colors(PALETTES[display.palette])}
    return Drawing("labels", display.result.labels.copy(), {"opacity": 1}, colors)


def _errors(display: Display) -> Drawing:
    assert display.reference is not None
    colors = _class_colors(PALETTES["standard"] | {WRONG: (1, 1, 0)})
    errors = error_map(display.result.labels, display.reference)
    return Drawing("labels", errors, {"opacity": 1, "colormap": colors})


def _disc(display: Display) -> Drawing:
    disc, corners = display.result.landmarks.disc, np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    shapes = [(corners * disc.diameter / 2 + (disc.y, disc.x), "ellipse")] if disc else []
    style = {"edge_color": "white", "face_color": [0, 0, 0, 0], "edge_width": 1.5 * display.pen}
    return Drawing("shapes", shapes, style | {"ndim": 2})


def _strokes(starts: NDArray, stops: NDArray, display: Display, **state: Any) -> Drawing:
    vectors = np.stack([starts, stops - starts], axis=1)[..., ::-1]
    style = {"vector_style": "line", "edge_width": display.pen, "opacity": 0.9}
    return Drawing("vectors", vectors, style | {"edge_color": "white"} | state)


def _zones(display: Display) -> Drawing:
    """Zone B's rings, zone C's dashed, and the cross-sections behind the AVR."""
    result, disc = display.result, display.result.landmarks.disc
    lines, stations = result.centerlines, np.flatnonzero(result.zone_b.stations)[::4]
    half = lines.normals[stations] * lines.calibers[stations, None] / 2
    starts, stops = [lines.points[stations] - half], [lines.points[stations] + half]
    angles = np.linspace(0, 2 * np.pi, 121)
    if disc:
        for radii, step in ((ZONES["b"][0], 1), (ZONES["b"][1], 1), (ZONES["c"][1], 2)):
            ring = radii * disc.diameter / 2 * np.column_stack([np.cos(angles), np.sin(angles)])
            ring += (disc.x, disc.y)
            seen = np.flatnonzero(result.field.contains(*ring[:-1].T))[::step]
            starts.append(ring[seen])
            stops.append(ring[seen + 1])
    return _strokes(np.vstack(starts), np.vstack(stops), display)


def _selection(display: Display) -> Drawing:
    """Two rails beside the section, which leave its color in view."""
    lines, rails = display.result.centerlines, np.empty((2, 0, 2))
    if (section := display.selected) is not None:
        own = slice(*lines.starts[section : section + 2])
        offset = lines.normals[own] * (
            display.result.graph.section_widths[section] / 2 + 3 * display.pen
        )
        rails = np.array([lines.points[own] - offset, lines.points[own] + offset])
    starts, stops = rails[:, :-1].reshape(-1, 2), rails[:, 1:].reshape(-1, 2)
    return _strokes(starts, stops, display, edge_color="lime", edge_width=1.5 * display.pen)


def _junctions(display: Display) -> Drawing:
    result, ends = display.result, display.result.ends
    arms = np.bincount(ends.node)
    forks = np.column_stack([np.bincount(ends.node, axis)[arms > 1] for axis in ends.position.T])
    places = forks.reshape(-1, 2) / arms[arms > 1, None], result.trees.crossings
    kinds = np.repeat(["junction", "crossing"], [len(points) for points in places])
    state = {
        "features": {"kind": kinds},
        "size": np.where(kinds == "crossing", 10, 4) * display.pen,
        "face_color": np.where(kinds[:, None] == "crossing", (1, 1, 0, 0.6), (1, 1, 1, 1)),
    }
    return Drawing(
        "points", np.vstack(places)[:, ::-1], {"border_width": 0}, state if len(kinds) else {}
    )


def _pyramid(levels: list, limits: tuple[float, float], **style: Any) -> Drawing:
    return Drawing("image", levels, {"multiscale": True, "contrast_limits": limits} | style)


def channel_stack(channels: Channels) -> Drawing:
    return _pyramid(channels.pyramid(), (0.5, 1.5), rgb=False, axis_labels=("channel", "y", "x"))


def _channels(display: Display) -> Drawing:
    drawing = channel_stack(display.photo_channels)
    if CHANNELS in display.shown:
        drawing.data[-1][-2].compute(scheduler="threads")  # the backgrounds, and the kernels
    return drawing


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
    if HEATMAP in display.shown:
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


def _components(patch: str, display: Display) -> Drawing:
    """The chosen model's if it has these, and otherwise the shipped perceptron's."""
    model = choose_model(display.result.settings.classifier)
    if not (isinstance(model, PatchModel) and model.patch == patch):
        model = choose_model(ClassifierSettings.model_validate({"method": f"{patch}-mlp"}))
    assert isinstance(model, PatchModel)
    mosaic = as_mosaic(model.components, model.patch)
    zoom = max(1, display.result.source.shape[1] // mosaic.shape[1])
    return Drawing("image", mosaic.repeat(zoom, 0).repeat(zoom, 1), {"rgb": True})


class Role(NamedTuple):
    draw: Callable[[Display], Drawing]
    inputs: Callable[[Display], object]  # it is drawn again only when these change
    needs_photo: bool = False


def _heatmap_inputs(d: Display) -> object:
    stages = d.result.graph, d.result.landmarks, d.result.settings.features
    return stages, d.channels, d.feature, HEATMAP in d.shown


ROLES = {  # from the bottom of the layer list to its top
    CHANNELS: Role(_channels, lambda d: (d.channels, CHANNELS in d.shown), True),
    "spline-corrected": Role(_spline, lambda d: d.result.settings.normalization, True),
    VESSEL_MAP: Role(_vessel_map, lambda d: d.result.settings.vessels.source, True),
    HEATMAP: Role(_heatmap, _heatmap_inputs, True),
    "artery probability": Role(_probability, lambda d: (d.result.evidence, d.palette)),
    SECTIONS: Role(_sections, lambda d: d.result.graph),
    JUNCTIONS: Role(_junctions, lambda d: d.result),
    "eigenprofiles": Role(lambda d: _components("profile", d), lambda d: d.result.provenance),
    "eigenvessels": Role(lambda d: _components("roi", d), lambda d: d.result.provenance),
    LABELS: Role(_labels, lambda d: (d.result, d.palette)),
    ERRORS: Role(_errors, lambda d: (d.result, id(d.reference))),
    AVR_ZONES: Role(_zones, lambda d: d.result),
    DISC: Role(_disc, lambda d: d.result.landmarks.disc),
    SELECTION: Role(_selection, lambda d: (d.result.centerlines, d.selected)),
}
SHOWN = (LABELS, AVR_ZONES, DISC)
HIDDEN = (CHANNELS, HEATMAP, SECTIONS)


def warm_up() -> None:
    """Have napari compile what these layers need, which would block the UI thread for seconds."""
    _class_colors(PALETTES["standard"])
    Shapes([np.array([(5.0, 5.0), (2.0, 2.0)])], shape_type="ellipse")


def available(roles: Collection[str], *, photo: bool) -> list[str]:
    return [role for role in ROLES if role in roles and (photo or not ROLES[role].needs_photo)]
