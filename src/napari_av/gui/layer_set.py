"""The layers that show one photo's result, kept in step with it and with the photo's layer."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Layer
from psygnal import Signal
from qtpy.QtCore import QTimer
from scipy.linalg import block_diag

from napari_av.gui.drawings import HEATMAP, LABELS, ROLES, Drawing
from napari_av.gui.link import Link, link_in

_TRANSFORMS = ("scale", "translate", "rotate", "shear", "affine", "units")


def layer_options(drawing: Drawing, role: str, link: Link, name: str) -> dict[str, Any]:
    return drawing.style | drawing.state | {"name": f"{role} ({name})", "metadata": link.tag(role)}


class LayerSet:
    """Drawings are applied one per turn of the event loop, since napari takes a while for each."""

    added = Signal(str, object)
    drawn = Signal(str)

    def __init__(self, viewer: Viewer, anchor: Layer, link: Link) -> None:
        self.viewer, self.anchor, self.link = viewer, anchor, link
        self.updating = False
        self._layers: dict[str, Layer] = {}
        self._inputs: dict[str, object] = {}
        self._queue: dict[str, Drawing] = {}
        self._visible: dict[str, bool] = {}  # what becomes of layers after the next drawings
        self._due: set[str] = set()
        for name in _TRANSFORMS:
            getattr(anchor.events, name).connect(self._follow_anchor)

    @property
    def busy(self) -> bool:
        return bool(self._queue or self._due)

    def get(self, role: str) -> Layer | None:
        return self._layers.get(role)

    def all(self) -> list[Layer]:
        return list(self._layers.values())

    def adopt(self, layer: Layer) -> None:
        """Take charge of a layer that a reader or this set has made for the same photo."""
        link, role = link_in(layer.metadata)
        if link is self.link and role in ROLES and role not in self._layers:
            self._layers[role] = layer
            self._place(layer)
            if role in (HEATMAP, "artery probability"):
                layer.colorbar.visible = True
            self.added.emit(role, layer)

    def forget(self, layer: Layer) -> None:
        for role in [role for role, own in self._layers.items() if own is layer]:
            del self._layers[role]
            self.invalidate(role)

    def invalidate(self, role: str) -> None:
        self._inputs.pop(role, None)

    def is_visible(self, role: str) -> bool:
        return self._visible.get(role, role in self._layers and self._layers[role].visible)

    def want(self, roles: Iterable[str], *, visible: bool) -> None:
        """Have the missing ones of these layers made with the next drawings."""
        self._visible |= {role: visible for role in roles if role not in self._layers}

    def set_visible(self, role: str, visible: bool) -> None:
        """Takes effect after the next drawings, or the UI thread would compute what they do."""
        if visible or role in self._layers or role in self._visible:
            self._visible[role] = visible

    def drawn_inputs(self) -> dict[str, object]:
        """Per layer that exists or is wanted, what it was last drawn from."""
        return {role: self._inputs.get(role, self) for role in (*self._layers, *self._visible)}

    def update(self, drawings: dict[str, tuple[object, Drawing]]) -> None:
        idle, self._due = not self._queue, set(self._visible)
        for role in sorted(drawings, key=lambda role: role != LABELS):
            self._inputs[role], self._queue[role] = drawings[role]
        if idle:
            self._draw_next()

    def _draw_next(self) -> None:
        if not self._queue:
            self._apply_visibility()
            return
        role = next(iter(self._queue))
        drawing, self.updating = self._queue.pop(role), True
        try:
            if role in self._layers:
                _redraw(self._layers[role], drawing)
            elif role in self._visible:
                self._add(role, drawing)
        finally:
            self.updating = False
            QTimer.singleShot(0, self._draw_next)
        self.drawn.emit(role)

    def _apply_visibility(self) -> None:
        for role in self._due & self._visible.keys() & self._layers.keys():
            self._layers[role].visible = self._visible.pop(role)
        self._due.clear()

    def _add(self, role: str, drawing: Drawing) -> None:
        options = layer_options(drawing, role, self.link, self.anchor.name)
        layer = Layer.create(
            drawing.data, options | {"visible": self._visible.pop(role)}, drawing.kind
        )
        self.adopt(layer)
        layers, order = self.viewer.layers, list(ROLES)
        below = [own for r, own in self._layers.items() if order.index(r) < order.index(role)]
        active = layer if role == LABELS else layers.selection.active
        layers.insert(1 + max(map(layers.index, [self.anchor, *below])), layer)
        layers.selection.active = active

    def follow_name(self) -> None:
        for role, layer in self._layers.items():
            if layer.name.startswith(f"{role} ("):
                layer.name = f"{role} ({self.anchor.name})"

    def _follow_anchor(self) -> None:
        for layer in self._layers.values():
            self._place(layer)

    def _place(self, layer: Layer) -> None:
        anchor, extra = self.anchor, layer.ndim - 2
        wanted = {
            "scale": (1,) * extra + tuple(anchor.scale),
            "translate": (0,) * extra + tuple(anchor.translate),
            "rotate": block_diag(np.eye(extra), anchor.rotate),
            "shear": (0, 0) * extra + tuple(anchor.shear),
            "units": layer.units[:extra] + anchor.units,
        }
        for name, value in wanted.items():
            if not np.array_equal(getattr(layer, name), value):
                setattr(layer, name, value)
        affine = block_diag(np.eye(extra), anchor.affine.affine_matrix)
        if not np.array_equal(layer.affine.affine_matrix, affine):
            layer.affine = affine

    def close(self) -> None:
        """Take the layers out of the viewer, once napari has finished what it is removing."""
        self._queue.clear()
        self._visible.clear()
        for name in _TRANSFORMS:
            getattr(self.anchor.events, name).disconnect(self._follow_anchor)
        leaving, self._layers = self.all(), {}
        for layer in leaving:
            layer.visible, layer.name = False, "closing"  # which frees its name

        def remove_next() -> None:
            if leaving:
                if (layer := leaving.pop()) in self.viewer.layers:
                    self.viewer.layers.remove(layer)
                QTimer.singleShot(0, remove_next)

        QTimer.singleShot(0, remove_next)


def _redraw(layer: Layer, drawing: Drawing) -> None:
    if drawing.kind == "labels" and not layer.multiscale:
        np.copyto(layer.data, drawing.data)  # assigning would measure all layers' extents again
        layer.refresh(extent=False)
    else:
        layer.data = drawing.data
    for name, value in drawing.state.items():
        if name == "contrast_limits":
            layer.contrast_limits_range = value
        if name != "colormap" or not _same_colors(layer.colormap, value):
            setattr(layer, name, value)


def _same_colors(old: Any, new: Any) -> bool:
    probe = np.arange(4, dtype=np.uint8)
    return np.array_equal(old.map(probe), new.map(probe))
