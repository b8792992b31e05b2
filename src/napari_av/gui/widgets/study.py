"""Running a whole study from napari."""

from pathlib import Path

from magicgui.widgets import Container, FileEdit, LineEdit
from napari import Viewer

from napari_av.gui import launch
from napari_av.gui.widgets.parts import JobBar, button, paragraph, row
from napari_av.gui.workspace import Workspace
from napari_av.workflows.batch import Outcome, run_study


class StudyWidget(Container):
    def __init__(self, napari_viewer: Viewer) -> None:
        self.workspace = Workspace.of(napari_viewer)
        self.photos = FileEdit("d", label="photos", nullable=True, tooltip="A folder of photos.")
        self.out = FileEdit(
            "d", label="study", nullable=True, tooltip="The folder for the results."
        )
        self.scheduler = LineEdit(
            label="scheduler", tooltip="A dask cluster's address. Leave it empty to run here."
        )
        self.run = button("Run", "Label all photos, or those that are left.", self._run)
        self.review = button("Review", "Step through the study's results.", self._review)
        self.job = JobBar()
        form = Container(widgets=[self.photos, self.out, self.scheduler])
        note = paragraph("It uses the settings of the Arteries and veins panel.")
        super().__init__(widgets=[form, note, row(self.run, self.review), self.job], labels=False)

    def _run(self) -> None:
        photos, out, settings = self.photos.value, self.out.value, self.workspace.settings
        scheduler = self.scheduler.value.strip() or None
        if not (photos and out):
            self.job.say("Choose the folder of photos and a folder for the study.")
        elif not self.job.runner.busy:
            self.job.start(
                lambda progress: run_study(
                    [photos], out, settings, scheduler=scheduler, progress=progress
                ),
                self._report,
            )

    def _report(self, outcome: Outcome) -> None:
        self.job.say(f"{outcome.summary} The table and the report are in {self.out.value}")

    def _review(self) -> None:
        if self.out.value:
            launch.review(self.workspace.viewer, Path(self.out.value))
        else:
            self.job.say("Choose the study's folder.")
