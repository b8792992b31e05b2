"""Looking at one stage at a time, and at why a section got its class."""

from functools import partial

import numpy as np
from magicgui.widgets import ComboBox, Container, Select
from numpy.typing import NDArray
from qtpy.QtCore import QTimer

from napari_av.base.errors import InputError
from napari_av.classify.huang.channels import CHANNELS
from napari_av.classify.huang.linear import LinearModel
from napari_av.classify.huang.table import FEATURE_NAMES
from napari_av.classify.methods import choose_model
from napari_av.gui import drawings
from napari_av.gui.drawings import HEATMAP, JUNCTIONS, LABELS, SECTIONS, STAGES, Display
from napari_av.gui.widgets.components_view import PATCHES, ComponentsView
from napari_av.gui.widgets.parts import cancel_with, follow, line_edit, narrow, paragraph, tight
from napari_av.gui.widgets.profile_plot import Profile, ProfilePlot
from napari_av.gui.workspace import Workspace
from napari_av.pipeline import scene_of
from napari_av.settings import ClassifierSettings
from napari_av.workflows.descriptions import describe_section
from napari_av.workflows.profiles import cross_profile

_VIEWS = {role: [role] for role in (LABELS, *STAGES) if role != JUNCTIONS}
_VIEWS[SECTIONS].append(JUNCTIONS)
_VIEWS |= {name: [LABELS] for name in PATCHES}
_REASONS = 5


class InspectTab(Container):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.view = narrow(ComboBox(choices=list(_VIEWS), tooltip="The stage to look at."))
        self.channel = ComboBox(choices=CHANNELS, value="G", tooltip="One of the 11 channels.")
        self.search = line_edit(
            "Search the 455 features", "Words of a feature's name, or ★ or * for the selected ones."
        )
        self.features = Select(allow_multiple=False, tooltip="★ marks those that the model uses.")
        self.features.max_height = 130
        self.components, self.plot, self.reasons = ComponentsView(), ProfilePlot(), paragraph()
        widgets = [self.view, self.channel, self.search, self.features, self.reasons]
        super().__init__(widgets=widgets, labels=False)
        layout = tight(self).native.layout()
        layout.insertWidget(len(widgets) - 1, self.plot)
        layout.insertWidget(1, self.components)
        layout.addStretch()
        self._explained: object = ()
        self._listed: object = ()
        self.view.changed.connect(self._show_view)
        self.channel.changed.connect(self._show_channel)
        self.search.changed.connect(self._list_features)
        self.features.changed.connect(self._show_feature)
        dims = workspace.viewer.dims.events
        for signal, slot in ((dims.point, self._follow_slider), (dims.ndim, self._on_slider_added)):
            follow(self, signal, slot)
        follow(self, workspace.updated, self._on_updated)
        follow(self, workspace.chosen, self._on_chosen)
        cancel_with(self, workspace.runner, id(self))
        self._on_chosen()

    def _on_chosen(self) -> None:
        case = self.workspace.case
        shown = (stage for stage in STAGES if case and case.layers.is_visible(stage))
        with self.view.changed.blocked():
            self.view.value = next((stage for stage in shown if stage in _VIEWS), LABELS)
        self._show_controls()
        self._on_updated()

    def _show_controls(self) -> None:
        self.channel.visible = self.view.value == drawings.CHANNELS
        self.search.visible = self.features.visible = self.view.value == HEATMAP
        self.components.setVisible(self.view.value in PATCHES)

    def _show_view(self) -> None:
        self._show_controls()
        self._on_updated()
        if not (case := self.workspace.case):
            return
        roles = drawings.available(_VIEWS[self.view.value], photo=case.has_photo)
        if not roles:
            self.workspace.said.emit("This stage needs the photo.")
            return
        if drawings.CHANNELS not in roles:  # even hidden, they would keep their slider
            case.layers.remove([drawings.CHANNELS])
        for role in (LABELS, *STAGES):
            case.layers.set_visible(role, role in roles)

    def _on_slider_added(self) -> None:
        if self.view.value == drawings.CHANNELS:
            QTimer.singleShot(0, partial(self._show_channel, self.channel.value))

    def _show_channel(self, channel: str) -> None:
        dims = self.workspace.viewer.dims
        if dims.ndim > 2:
            dims.set_point(dims.ndim - 3, CHANNELS.index(channel))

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
        case, classifier = self.workspace.case, self.workspace.settings.classifier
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
        if self.view.value in PATCHES:
            self.components.show_model(self.view.value, self.workspace.settings.classifier)
        case = self.workspace.case
        display, selection = (case.display, case.selection) if case else (None, None)
        section = selection.section(display.result) if display and selection else None
        if display is None or section is None:
            self._explained = ()
            self._show_section((None, "Click a vessel to see its cross profile."))
            return
        result = display.result
        key = result.evidence, result.walls, section, result.decision.classes[section]
        if key != self._explained:
            self._explained = key
            self.workspace.runner.submit(
                id(self), lambda _: _explain(display, section), self._show_section
            )

    def _show_section(self, explanation: tuple[Profile | None, str]) -> None:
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


def _explain(display: Display, section: int) -> tuple[Profile | None, str]:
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
    return cross_profile(result, section, photo), "\n".join(lines)
