"""Looking at one stage at a time, and at why a section got its class."""

from functools import partial
from typing import Any

import numpy as np
from magicgui.widgets import ComboBox, Container, LineEdit, Select
from numpy.typing import NDArray

from napari_av.base.errors import InputError
from napari_av.classify.huang.channels import CHANNELS
from napari_av.classify.huang.linear import LinearModel
from napari_av.classify.huang.table import FEATURE_NAMES
from napari_av.classify.methods import choose_model
from napari_av.gui import drawings
from napari_av.gui.drawings import HEATMAP, JUNCTIONS, LABELS, ROLES, SECTIONS, Display
from napari_av.gui.widgets.parts import follow, narrow, paragraph
from napari_av.gui.widgets.profile_plot import ProfilePlot
from napari_av.gui.workspace import Workspace
from napari_av.measure.caliber import cross_profile
from napari_av.measure.tables import describe_section
from napari_av.pipeline import scene_of
from napari_av.settings import ClassifierSettings

_STAGES = [role for role in ROLES if role not in (*drawings.SHOWN, drawings.SELECTION)]
_VIEWS = {role: [role] for role in (LABELS, *_STAGES) if role not in (JUNCTIONS, drawings.ERRORS)}
_VIEWS[SECTIONS].append(JUNCTIONS)
_REASONS = 5


class InspectTab(Container):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.view = narrow(ComboBox(choices=list(_VIEWS), tooltip="The stage to look at."))
        self.channel = ComboBox(choices=CHANNELS, value="G", tooltip="One of the 11 channels.")
        self.search = LineEdit(
            tooltip="Words of a feature's name, or ★ or * for the selected ones."
        )
        self.search.native.setPlaceholderText("Search the 455 features")
        self.features = Select(allow_multiple=False, tooltip="★ marks those that the model uses.")
        self.features.max_height = 130
        self.plot, self.reasons = ProfilePlot(), paragraph()
        widgets = [self.view, self.channel, self.search, self.features, self.reasons]
        super().__init__(widgets=widgets, labels=False)
        self.native.layout().insertWidget(len(widgets) - 1, self.plot)
        self.native.layout().addStretch()
        self._explained: object = ()
        self._listed: object = ()
        self.view.changed.connect(self._show_view)
        self.channel.changed.connect(self._show_channel)
        self.search.changed.connect(self._list_features)
        self.features.changed.connect(self._show_feature)
        workspace.viewer.dims.events.point.connect(self._follow_slider)
        self.native.destroyed.connect(
            partial(workspace.viewer.dims.events.point.disconnect, self._follow_slider)
        )
        follow(self, workspace.updated, self._on_updated)
        follow(self, workspace.chosen, self._on_chosen)
        self._on_chosen()

    def _on_chosen(self) -> None:
        case = self.workspace.case
        shown = (view for view in _VIEWS if case and case.layers.is_visible(view))
        with self.view.changed.blocked():
            self.view.value = next(shown, LABELS)
        self._show_controls()
        self._on_updated()

    def _show_controls(self) -> None:
        self.channel.visible = self.view.value == drawings.CHANNELS
        self.search.visible = self.features.visible = self.view.value == HEATMAP

    def _show_view(self) -> None:
        self._show_controls()
        if not (case := self.workspace.case):
            return
        roles = drawings.available(_VIEWS[self.view.value], photo=case.has_photo)
        if not roles:
            self.workspace.said.emit("This stage needs the photo.")
            return
        for role in (LABELS, *_STAGES):
            case.layers.set_visible(role, role in roles)
        for role in (drawings.AVR_ZONES, drawings.DISC):
            case.layers.set_visible(role, not self.view.value.startswith("eigen"))
        if drawings.CHANNELS in roles:
            self._show_channel()
        self._list_features()
        case.refresh()

    def _show_channel(self) -> None:
        dims = self.workspace.viewer.dims
        if dims.ndim > 2:
            dims.set_point(dims.ndim - 3, CHANNELS.index(self.channel.value))

    def _follow_slider(self) -> None:
        point = self.workspace.viewer.dims.point
        if (
            self.view.value == drawings.CHANNELS
            and len(point) > 2
            and 0 <= point[-3] < len(CHANNELS)
        ):
            with self.channel.changed.blocked():
                self.channel.value = CHANNELS[int(point[-3])]

    def _list_features(self) -> None:
        case = self.workspace.case
        classifier = (case.settings if case else self.workspace.settings).classifier
        if self.view.value != HEATMAP or self._listed == (classifier, self.search.value):
            return
        self._listed, used = (classifier, self.search.value), set(_used_features(classifier))
        words = self.search.value.casefold().replace("*", "★").split()
        names = (f"{name} ★" if i in used else name for i, name in enumerate(FEATURE_NAMES))
        with self.features.changed.blocked():
            self.features.choices = []
            self.features.choices = [
                (name, i)
                for i, name in enumerate(names)
                if all(w in name.casefold() for w in words)
            ]
            if case and case.feature in self.features.choices:
                self.features.value = case.feature

    def _show_feature(self, chosen: list[int]) -> None:
        if chosen and (case := self.workspace.case):
            case.feature = chosen[0]
            case.refresh()

    def _on_updated(self) -> None:
        self._list_features()
        display = self.workspace.display
        if display is None or display.selected is None:
            self._explained = ()
            self._show_section((None, "Click a vessel to see its cross profile."))
            return
        result, section = display.result, display.selected
        key = result.evidence, section, result.decision.classes[section]
        if key != self._explained:
            self._explained = key
            self.workspace.computing.submit(
                id(self), lambda _: _explain(display, section), self._show_section
            )

    def _show_section(self, explanation: tuple[Any, str]) -> None:
        self.plot.show_profile(explanation[0])
        self.reasons.value = explanation[1]


def _used_features(classifier: ClassifierSettings) -> NDArray[np.intp]:
    """The chosen model's, or if it has none those of the shipped `ga-lda`."""
    try:
        model = choose_model(classifier)
    except InputError:
        model = None
    if not isinstance(model, LinearModel):
        return _used_features(ClassifierSettings(method="ga-lda"))
    return model.features


def _explain(display: Display, section: int) -> tuple[Any, str]:
    result, lines = display.result, [describe_section(display.result, section)]
    if display.channels is None:
        return None, lines[0]
    photo, graph = display.channels.photo, result.graph
    if result.provenance.method in ("ga-lda", "taught"):
        model = choose_model(result.settings.classifier)
        assert isinstance(model, LinearModel)
        points = np.flatnonzero(graph.section == section)
        shares = model.contributions(scene_of(result, photo), points).mean(axis=0)
        lines += [
            f"{abs(shares[i]):.2f} for {'artery' if shares[i] > 0 else 'vein'}:"
            f" {FEATURE_NAMES[model.features[i]]}"
            for i in np.argsort(-np.abs(shares))[:_REASONS]
        ]
    return cross_profile(graph, result.centerlines, section, photo), "\n".join(lines)
