"""Two visits of one eye, flickered or side by side, with each vessel's change."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from napari.layers import Image, Layer
from numpy.typing import NDArray
from psygnal import Signal
from qtpy.QtCore import QTimer

from napari_av.base.errors import InputError
from napari_av.base.progress import Progress
from napari_av.gui import viewport
from napari_av.gui.link import Link
from napari_av.gui.marks import Line, Tag
from napari_av.gui.ticker import Ticker
from napari_av.gui.workspace import Workspace
from napari_av.imaging.landmarks import Disc
from napari_av.measure.zones import ZONES
from napari_av.workflows.comparison import Comparison, compare_visits
from napari_av.workflows.session import Session

_FLICKER_MS = 600
_APART = 1.02  # widths
_AROUND_THE_DISC = 1.15 * ZONES["c"][1]  # disc diameters

Visit = tuple[str, Session]


@dataclass(frozen=True, eq=False)
class Pair:
    """Both pictures are in the first one's pixels, and cut to the surroundings of its disc."""

    names: tuple[str, str]
    pictures: tuple[NDArray[np.uint8], NDArray[np.uint8]]
    corner: NDArray[np.intp]
    comparison: Comparison


class Visits:
    """While it is active no photo is the current one, so no key can change what is not in view."""

    changed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.pair: Pair | None = None
        self.layers: list[Image] = []
        self.side_by_side = False
        self.lines: list[tuple[int, Line]] = []  # with their class
        self.tags: list[Tag] = []
        self._hidden: list[Layer] = []
        self._before: Layer | None = None
        self.flicker = Ticker(_FLICKER_MS, self.swap)
        workspace.chosen.connect(self._on_chosen)
        workspace.layers_changed.connect(self._on_layers_changed)

    @property
    def flickering(self) -> bool:
        return self.flicker.is_running

    @property
    def caption(self) -> str:
        if not self.pair:
            return ""
        first, second = self.pair.names
        if self.side_by_side:
            return f"Left: {first}. Right: {second}."
        return f"Second: {second}" if self.layers[1].opacity else f"First: {first}"

    def compare(self, in_order: Callable[[], tuple[Visit, Visit]]) -> None:
        def work(progress: Progress) -> Pair:
            progress("Comparing the visits", 0.3)
            return _pair_of(*in_order(), progress)

        self.workspace.runner.submit(self, work, self._show)

    def _show(self, pair: Pair) -> None:
        self.end()
        viewer, self._before = self.workspace.viewer, self.workspace.current
        self._hidden = [layer for layer in viewer.layers if layer.visible]
        for layer in self._hidden:
            layer.visible = False
        self.workspace.choose(None)
        for name, picture in zip(pair.names, pair.pictures, strict=True):
            options = {"interpolation2d": "linear", "metadata": Link().tag("visit")}
            layer = viewer.add_image(picture, name=f"visit {name}", rgb=True, **options)
            layer.bind_key("F", lambda _: self.swap(by_hand=True))
            layer.bind_key("Escape", lambda _: self.end())
            self.layers.append(layer)
        self.pair = pair
        self.arrange(side_by_side=self.side_by_side)

    def arrange(self, *, side_by_side: bool) -> None:
        self.side_by_side = side_by_side
        if self.pair:
            height, width = self.pair.pictures[0].shape[:2]
            shift = np.array([round(_APART * width) * side_by_side, 0])
            self.layers[1].translate, self.layers[1].opacity = shift[::-1], 1
            self._mark(self.pair, shift)
            size = shift + np.array([width, height])
            viewport.look_at(self.workspace.viewer, self.layers[0], size / 2, size)
            self.flicker.stop()
            if not side_by_side:
                self.flicker.start()
        self.changed.emit()

    def _mark(self, pair: Pair, shift: NDArray) -> None:
        self.lines, self.tags = [], []
        for index, vessel in enumerate(pair.comparison.vessels):
            line = vessel.points - pair.corner
            tag = Tag(vessel.name, index, vessel.label, line[-1], line[-1] - line[0])
            self.lines.append((vessel.label, line + shift))
            self.tags.append(replace(tag, text=f"{tag.text} {vessel.change}", end=tag.end + shift))
            if shift.any():
                self.lines.append((vessel.label, line))
                self.tags.append(tag)

    def swap(self, *, by_hand: bool = False) -> None:
        if by_hand:
            self.flicker.stop()
        if self.pair and not self.side_by_side:
            self.layers[1].opacity = 1 - self.layers[1].opacity
            self.changed.emit()

    def end(self) -> None:
        if not self.pair:
            return
        self.flicker.stop()
        layers, leaving = self.workspace.viewer.layers, self.layers
        self.pair, self.layers = None, []
        wanted = self.workspace.current or self._before
        for layer in leaving:
            if layer in layers:
                layers.remove(layer)
        for layer in self._hidden:
            layer.visible = True
        self._hidden, self._before = [], None
        if wanted in layers:
            layers.selection.active = wanted
            self.workspace.choose(wanted)
            self.workspace.frame()
        self.changed.emit()

    def _on_chosen(self) -> None:
        if self.pair and self.workspace.current is not None:
            QTimer.singleShot(0, self.end)

    def _on_layers_changed(self) -> None:
        if self.pair and any(layer not in self.workspace.viewer.layers for layer in self.layers):
            QTimer.singleShot(0, self.end)


def _pair_of(first: Visit, second: Visit, progress: Progress) -> Pair:
    results, photos = [], []
    for name, session in (first, second):
        if session.photo is None:
            raise InputError(f"The photo of {name} is not where it was.")
        results.append(session.compute(progress))
        photos.append(session.photo.pixels)
    comparison = compare_visits(results[0], photos[0], results[1], photos[1])
    laid_over = comparison.transform.pull_back(photos[1], photos[0].shape)
    low, high = _surroundings(results[0].landmarks.disc, photos[0].shape)
    window = np.s_[low[1] : high[1], low[0] : high[0]]
    return Pair((first[0], second[0]), (photos[0][window], laid_over[window]), low, comparison)


def _surroundings(disc: Disc | None, shape: tuple[int, ...]) -> NDArray[np.intp]:
    """The (x, y) of two corners."""
    whole = np.array([(0, 0), shape[1::-1]])
    if disc is None:
        return whole
    half = _AROUND_THE_DISC * disc.diameter / 2
    return np.clip(np.add((disc.x, disc.y), [[-half], [half]]), *whole).astype(np.intp)
