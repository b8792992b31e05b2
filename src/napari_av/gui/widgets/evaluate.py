"""Scoring a method on labeled photos, and seeing where it errs."""

from typing import Any, get_args

import numpy as np
from magicgui.widgets import CheckBox, ComboBox, Container, FileEdit
from napari import Viewer
from napari.layers import Layer

from napari_av.base.names import Method
from napari_av.base.progress import Progress
from napari_av.gui.bench import Bench
from napari_av.gui.drawings import ERRORS, LABELS
from napari_av.gui.opening import photo_layer
from napari_av.gui.widgets.dock import Dock
from napari_av.gui.widgets.listings import Listing
from napari_av.gui.widgets.parts import JobBar, button, narrow, row, tame
from napari_av.gui.widgets.table_tab import ColumnView
from napari_av.imaging.label_maps import is_centerline_only
from napari_av.settings import Settings
from napari_av.workflows import evaluation
from napari_av.workflows.datasets import LabeledPhoto, read_dataset


class EvaluateWidget(Dock):
    def __init__(self, napari_viewer: Viewer) -> None:
        self.workspace = Bench.of(napari_viewer).workspace
        self.dataset = FileEdit(
            "d", label="data set", nullable=True, tooltip="A folder with images/ and av/."
        )
        self.method = ComboBox(choices=get_args(Method), label="method", tooltip="What to score.")
        self.model = FileEdit(
            label="model", filter="*.npz", nullable=True, tooltip="Your model, instead of a method."
        )
        self.reference = CheckBox(
            text="on the reference vessels", tooltip="Classify the labeled vessels, not found ones."
        )
        self.run = button("Score", "Compare every photo's labels with its reference.", self._score)
        self.region = ComboBox(choices=evaluation.REGIONS, tooltip="Which vessels count.")
        self.photo = narrow(ComboBox(choices=self._choices, tooltip="A photo of the data set."))
        self.errors = button(
            "Show errors", "Right arteries red, right veins blue, wrong yellow.", self._open_photo
        )
        self.job = JobBar()
        form = Container(widgets=[self.dataset, self.method, self.model, self.reference])
        widgets = [form, self.run, self.job, row(self.photo, self.errors), self.region]
        super().__init__(widgets)
        self.table = ColumnView("Percent, with 95% intervals bootstrapped over photos.")
        self.native.layout().addWidget(self.table)
        self._scores: list[evaluation.Score] = []
        self.region.changed.connect(self._show_scores)
        tame(self.native)

    def _choices(self, _combo: Any) -> list[tuple[str, LabeledPhoto]]:
        return [(labeled.photo.name, labeled) for labeled in vars(self).get("_photos", ())]

    def _settings(self) -> Settings:
        classifier = {"method": self.method.value, "model": self.model.value}
        return self.workspace.desk.settings.changed(classifier=classifier)

    def _score(self) -> None:
        folder, settings, reference = self.dataset.value, self._settings(), self.reference.value
        if folder is None:
            self.job.say("Choose a folder with images/ and av/.")
            return

        def work(progress: Progress) -> tuple:
            photos = read_dataset(folder)
            return photos, evaluation.evaluate(
                photos, settings, reference_vessels=reference, progress=progress
            )

        def done(outcome: tuple) -> None:
            self._photos, self._scores = outcome
            self.photo.reset_choices()
            self._show_scores()

        self.job.start(work, done)

    def _show_scores(self) -> None:
        if self._scores:
            header, *rows = evaluation.score_table(self._scores, self.region.value)
            columns = zip(["measure", *header[1:]], np.array(rows).T, strict=True)
            self.table.fill(Listing(dict(columns)))

    def _open_photo(self) -> None:
        if (labeled := self.photo.value) is None:
            self.job.say("Score a data set first.")
        else:
            self.job.start(lambda _: labeled.read(), lambda read: self._show_errors(labeled, *read))

    def _show_errors(self, labeled: LabeledPhoto, photo: Any, reference: np.ndarray) -> None:
        layer = Layer.create(*photo_layer(photo, labeled.photo.stem))
        case = self.workspace.open_case(self.workspace.viewer.add_layer(layer))
        case.settings, case.reference = self._settings(), reference
        if self.reference.value and not is_centerline_only(reference):
            case.mask = reference > 0
        self.workspace.label()
        case.layers.set_visible(LABELS, False)
        case.layers.set_visible(ERRORS, True)
        self.workspace.chosen.emit()
