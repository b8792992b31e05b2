"""The layers that show one photo's result, kept in step with it and with the photo's layer."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from napari import Viewer
from napari.layers import Layer
from psygnal import Signal
from qtpy.QtCore import QTimer
from scipy.linalg import block_diag

from napari_av.gui.drawings import HEATMAP, LABELS, PROBABILITY, ROLES, Drawing
from napari_av.gui.link import Link, link_in
from napari_av.gui.viewport import camera_kept

_TRANSFORMS = ("scale", "translate", "rotate", "shear", "affine", "units")
Drawings = dict[str, tuple[object, Drawing]]
"""Per role, what it was drawn from and the drawing."""


def layer_data(drawing: Drawing, role: str, link: Link, name: str) -> tuple[Any, dict, str]:
    """The arguments of `Layer.create`. The labels are a copy, since napari's brush writes there."""
    own = {"name": f"{role} ({name})", "metadata": link.tag(role)}
    data = drawing.data.copy() if role == LABELS else drawing.data
    return data, drawing.style | drawing.state | own, drawing.kind


class LayerSet:
    """Of the hidden layers only the labels are redrawn. The others catch up when they are shown."""

    added = Signal(str, object)
    toggled = Signal()  # a layer was shown or hidden

    def __init__(self, viewer: Viewer, anchor: Layer, link: Link) -> None:
        self.viewer, self.anchor, self.link = viewer, anchor, link
        self.updating = False
        self._layers: dict[str, Layer] = {}
        self._inputs: dict[str, object] = {}
        self._coming: set[str] = set()  # to be shown once they are drawn
        for name in _TRANSFORMS:
            getattr(anchor.events, name).connect(self._follow_anchor)

    @property
    def has_coming(self) -> bool:
        return bool(self._coming)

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
            if role in (HEATMAP, PROBABILITY):
                layer.colorbar.visible = True
            layer.events.visible.connect(self._on_toggled)
            self.added.emit(role, layer)

    def _on_toggled(self) -> None:
        self.toggled.emit()

    def forget(self, layer: Layer) -> None:
        for role in [role for role, own in self._layers.items() if own is layer]:
            del self._layers[role]
            self.invalidate(role)
            self.toggled.emit()

    def invalidate(self, role: str) -> None:
        self._inputs.pop(role, None)

    def is_visible(self, role: str) -> bool:
        return role in self._coming or (role in self._layers and self._layers[role].visible)

    def set_visible(self, role: str, visible: bool) -> None:
        """A layer that may be missing or out of date appears with the next drawings."""
        if role in self._layers and (role == LABELS or not visible):
            self._coming.discard(role)
            self._layers[role].visible = visible
        elif visible != (role in self._coming):
            self._coming ^= {role}
            self.toggled.emit()

    def drawn_inputs(self) -> dict[str, object]:
        """Per layer that is to be up to date, what it was last drawn from."""
        roles = [role for role in ROLES if self.is_visible(role)]
        if LABELS in self._layers:
            roles.append(LABELS)
        return {role: self._inputs.get(role, self) for role in roles}

    def update(self, drawings: Drawings) -> None:
        """A new layer is only shown by the next update: each step costs napari nearly 0.1 s."""
        self.updating, ready = True, self._coming & self._layers.keys()
        try:
            for role, (inputs, drawing) in drawings.items():
                if role in self._layers:
                    self._redraw(role, drawing)
                elif role in self._coming:
                    self._add(role, drawing)
                else:
                    continue
                self._inputs[role] = inputs
            for role in ready:
                self._coming.remove(role)
                self._layers[role].visible = True
        finally:
            self.updating = False

    def _add(self, role: str, drawing: Drawing) -> None:
        data, options, kind = layer_data(drawing, role, self.link, self.anchor.name)
        layer = Layer.create(data, options | {"visible": False}, kind)
        self.adopt(layer)
        layers, order = self.viewer.layers, list(ROLES)
        below = [own for r, own in self._layers.items() if order.index(r) < order.index(role)]
        active = layer if role == LABELS else layers.selection.active
        with camera_kept(self.viewer):
            layers.insert(1 + max(map(layers.index, [self.anchor, *below])), layer)
        layers.selection.active = active

    def _redraw(self, role: str, drawing: Drawing) -> None:
        layer = self._layers[role]
        if drawing.kind == "points":
            layer.visible = True  # napari cannot restyle the points of a hidden layer
        if role != LABELS:
            layer.data = drawing.data
        elif layer.data.shape != drawing.data.shape:
            layer.data = drawing.data.copy()
        else:
            np.copyto(layer.data, drawing.data)  # assigning would measure all layers' extents again
            layer.refresh(extent=False)
        for name, value in drawing.state.items():
            if name == "contrast_limits":
                layer.contrast_limits_range = value
            if name != "colormap" or not _same_colors(layer.colormap, value):
                setattr(layer, name, value)

    def remove(self, roles: Iterable[str]) -> None:
        for role in roles:
            self._coming.discard(role)
            if role in self._layers:
                with camera_kept(self.viewer):
                    self.viewer.layers.remove(self._layers[role])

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
        self._coming.clear()
        for name in _TRANSFORMS:
            getattr(self.anchor.events, name).disconnect(self._follow_anchor)
        leaving, self._layers = self.all(), {}
        for layer in leaving:
            layer.events.visible.disconnect(self._on_toggled)
            layer.visible, layer.name = False, "closing"  # which frees its name

        def remove_next() -> None:
            if leaving:
                if (layer := leaving.pop()) in self.viewer.layers:
                    self.viewer.layers.remove(layer)
                QTimer.singleShot(0, remove_next)

        QTimer.singleShot(0, remove_next)


def _same_colors(old: Any, new: Any) -> bool:
    probe = np.arange(4, dtype=np.uint8)
    return np.array_equal(old.map(probe), new.map(probe))
