"""Measuring a user's own Labels layer."""

import numpy as np
from magicgui.widgets import Container, FloatSpinBox, create_widget
from napari import Viewer
from napari.layers import Labels

from napari_av.gui.bench import Bench, open_panel
from napari_av.gui.link import Link
from napari_av.gui.photo_layers import full_size, microns_per_pixel
from napari_av.gui.widgets.dock import Dock
from napari_av.gui.widgets.parts import JobBar, button, tame
from napari_av.pipeline import measure_labels
from napari_av.result import Result
from napari_av.workflows.session import Session


class MeasureWidget(Dock):
    def __init__(self, napari_viewer: Viewer) -> None:
        self.workspace = Bench.of(napari_viewer).workspace
        tooltip = "A layer with 1 for arteries, 2 for veins and 3 for crossings."
        self.layer = create_widget(annotation=Labels, label="labels", options={"tooltip": tooltip})
        self.disc = [
            FloatSpinBox(label=f"disc {name}", max=20000, tooltip=f"The optic disc's {meaning}.")
            for name, meaning in (("x", "column"), ("y", "row"), ("diameter", "width in pixels"))
        ]
        self.run = button("Measure", "Measure the layer's vessels around this disc.", self._measure)
        self.job = JobBar()
        form = Container(widgets=[self.layer, *self.disc])
        super().__init__([form, self.run, self.job])
        tame(self.native)

    def _measure(self) -> None:
        layer = getattr(self.layer.value, "__wrapped__", self.layer.value)
        x, y, diameter = (box.value for box in self.disc)
        if layer is None or not diameter:
            self.job.say("Choose a Labels layer, and give the disc's center and diameter.")
            return
        labels, settings = np.array(full_size(layer)), self.workspace.desk.settings
        if scale := microns_per_pixel(layer):
            settings = settings.changed(scale={"microns_per_pixel": scale})

        def show(result: Result) -> None:
            if layer in self.workspace.viewer.layers:
                workspace = open_panel(self.workspace.viewer).workspace
                workspace.open_case(layer, Link(session=Session.of_result(result)))
                workspace.choose(layer)
                workspace.label()

        self.job.start(lambda _: measure_labels(labels, (x, y, diameter), settings), show)
