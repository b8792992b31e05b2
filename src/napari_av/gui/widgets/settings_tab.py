"""A control for every setting, derived from `Settings` and folded by stage."""

from functools import partial
from pathlib import Path
from typing import Any, get_args

from magicgui.widgets import CheckBox, ComboBox, Container, FileEdit, FloatSlider, LineEdit, Slider
from napari.layers import Image, Labels
from pydantic.fields import FieldInfo
from qtpy.QtGui import QColor, QPalette
from qtpy.QtWidgets import QFileDialog
from superqt import QCollapsible

from napari_av.base.errors import InputError, describe_os_error
from napari_av.gui.drawings import CHANNELS, HEATMAP, SPLINE
from napari_av.gui.link import link_in
from napari_av.gui.photo_layers import full_size
from napari_av.gui.widgets.parts import button, follow, narrow, paragraph, row, tight
from napari_av.gui.workspace import Workspace
from napari_av.settings import TRAINED, Settings

_IN_USE = "the mask in use"
_FILES = "Settings (*.toml)"
_TITLES = {
    "normalization": "Normalization in the papers",
    "features": "Huang's circles around a vessel's pixel",
}
"""The stages that matter only to the papers' methods and layers."""
_LABELS = {"zone_a": "inner circle", "zone_b": "middle circle", "zone_c": "outer circle"}


def _control(name: str, info: FieldInfo) -> Any:
    options = {"label": _LABELS.get(name, name.replace("_", " ")), "tooltip": info.description}
    limits = {
        key: getattr(m, key) for m in info.metadata for key in ("ge", "le") if hasattr(m, key)
    }
    kinds = get_args(info.annotation) or (info.annotation,)
    if bool in kinds:
        return CheckBox(**options)
    if Path in kinds:
        return FileEdit(filter="*.npz", nullable=True, **options)
    if type(None) in kinds:
        return LineEdit(**options)
    if int in kinds:
        return Slider(min=limits["ge"], max=limits["le"], **options)
    if float in kinds:
        return FloatSlider(min=limits["ge"], max=limits["le"], step=0.01, **options)
    return narrow(ComboBox(choices=kinds, **options))


class SettingsTab(Container):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        files = row(
            button("Load…", "Read a file of settings.", self._load),
            button("Save…", "Write a file for classify --settings.", self._save),
            button("Reset", "Go back to the defaults.", partial(self._use, Settings())),
        )
        super().__init__(widgets=[files], labels=False)
        self.mask = narrow(
            ComboBox(
                choices=self._masks,
                nullable=True,
                label="own mask",
                tooltip="A layer with your own vessels, used instead of finding them.",
            )
        )
        self.controls: dict[tuple[str, str], Any] = {}
        self.folds = {stage: self._fold(stage, type(group)) for stage, group in Settings()}
        tight(self).native.layout().addStretch()
        self.native.layout().setSpacing(0)
        self.mask.changed.connect(self._use_mask)
        follow(self, workspace.layers_changed, self._list_masks)
        follow(self, workspace.chosen, self._show_settings)
        follow(self, workspace.updated, self._show_folds)
        self._show_settings()

    def _fold(self, stage: str, group: Any) -> QCollapsible:
        form = Container()
        form.margins = (0, 0, 0, 0)
        for name, info in group.model_fields.items():
            control = self.controls[stage, name] = _control(name, info)
            change = partial(self._change, stage, name)
            if isinstance(control, LineEdit):
                control.native.editingFinished.connect(change)
            else:
                control.changed.connect(change, max_args=0)
            form.append(control)
        if stage == "vessels":
            form.append(self.mask)
        fold = QCollapsible(_TITLES.get(stage, stage.capitalize()))
        fold.setDuration(0)
        _draw_arrows(fold)
        fold.toggleButton().setToolTip(f"Show or hide the {stage} settings.")
        fold.layout().setContentsMargins(0, 2, 0, 2)
        fold.addWidget(form.native)
        if any(TRAINED in info.description for info in group.model_fields.values()):
            fold.addWidget(paragraph(TRAINED.strip()).native)
        self.native.layout().addWidget(fold)
        return fold

    def _show_folds(self) -> None:
        case, classifier = self.workspace.case, self.workspace.settings.classifier
        inspecting = case and any(map(case.layers.is_visible, (CHANNELS, SPLINE, HEATMAP)))
        for stage in _TITLES:
            self.folds[stage].setVisible(bool(inspecting or classifier.method != "network"))

    def _change(self, stage: str, name: str) -> None:
        value = self.controls[stage, name].value
        if isinstance(value, str):
            value = value.strip() or None
        values = {name: round(value, 4) if isinstance(value, float) else value}
        if name == "method":  # which a model file would overrule
            values["model"] = None
        self.workspace.change_settings(**{stage: values})
        if name in ("method", "microns_per_pixel"):
            self._show_settings()

    def _show_settings(self) -> None:
        for (stage, name), control in self.controls.items():
            value = getattr(getattr(self.workspace.settings, stage), name)
            with control.changed.blocked():
                control.value = "" if value is None and isinstance(control, LineEdit) else value
        self._show_folds()
        self._list_masks()

    def _masks(self, _combo: Any) -> list[tuple[str, Any]]:
        in_use = [(_IN_USE, _IN_USE)] if self._has_mask else []
        return in_use + [
            (layer.name, layer)
            for layer in self.workspace.viewer.layers
            if (isinstance(layer, Labels) or (isinstance(layer, Image) and not layer.rgb))
            and layer.ndim == 2
            and link_in(layer.metadata)[0] is None
        ]

    @property
    def _has_mask(self) -> bool:
        return self.workspace.case is not None and self.workspace.case.mask is not None

    def _list_masks(self) -> None:
        with self.mask.changed.blocked():
            self.mask.reset_choices()
            self.mask.value = _IN_USE if self._has_mask else None

    def _use_mask(self) -> None:
        photo, layer = self.workspace.current, self.mask.value
        if photo is not None and layer != _IN_USE:
            try:
                self.workspace.open_case(photo).use_mask(
                    None if layer is None else full_size(layer)
                )
            except InputError as error:
                self.workspace.said.emit(str(error))
        self._list_masks()

    def _use(self, settings: Settings) -> None:
        self.workspace.use_settings(settings)
        self._show_settings()

    def _load(self) -> None:
        if path := QFileDialog.getOpenFileName(self.native, "Load settings", "", _FILES)[0]:
            try:
                self._use(Settings.load(path))
            except InputError as error:
                self.workspace.said.emit(str(error))

    def _save(self) -> None:
        if path := QFileDialog.getSaveFileName(self.native, "Save", "settings.toml", _FILES)[0]:
            try:
                self.workspace.settings.save(path)
            except OSError as error:
                self.workspace.said.emit(describe_os_error(error))


def _draw_arrows(fold: QCollapsible) -> None:
    """superqt draws them before napari's theme applies, black on dark. Gray suits any theme."""
    palette = fold.toggleButton().palette()
    palette.setColor(QPalette.ColorRole.WindowText, QColor("darkgray"))
    fold.toggleButton().setPalette(palette)
    fold.setCollapsedIcon("►")
    fold.setExpandedIcon("▼")
