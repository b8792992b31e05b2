"""Running a whole study from napari."""

from pathlib import Path

from magicgui.widgets import Container, FileEdit, LineEdit, SpinBox
from napari import Viewer

from napari_av.base.progress import Progress
from napari_av.gui.bench import Bench, open_panel
from napari_av.gui.widgets.dock import Dock
from napari_av.gui.widgets.parts import JobBar, button, paragraph, row
from napari_av.workflows.batch import run_study
from napari_av.workflows.outcome import Outcome

_WIDEST_DISC, _DISC_STEP = 9999, 100  # a run refuses what is not believable


class StudyWidget(Dock):
    def __init__(self, napari_viewer: Viewer) -> None:
        self.workspace = Bench.of(napari_viewer).workspace
        self.photos = FileEdit("d", label="photos", nullable=True, tooltip="A folder of photos.")
        self.out = FileEdit(
            "d", label="study", nullable=True, tooltip="The folder for the results."
        )
        self.manifest = FileEdit(
            label="manifest",
            filter="*.csv *.tsv *.txt *.xlsx",
            nullable=True,
            tooltip="Optional: a table of each file's participant, eye, visit, camera and scale.",
        )
        self.disc = SpinBox(
            label="disc, µm",
            max=_WIDEST_DISC,
            step=_DISC_STEP,
            tooltip="Optional: get microns by taking the mean disc as this wide. 1800 is usual.",
        )
        self.disc.native.setSpecialValueText("not given")
        self.scheduler = LineEdit(
            label="scheduler", tooltip="A dask cluster's address. Leave it empty to run here."
        )
        self.run = button("Run", "Label all photos, or those that are left.", self._run)
        self.review = button("Review", "Step through the study's results.", self._review)
        self.job = JobBar()
        form = Container(widgets=[self.photos, self.out, self.manifest, self.disc, self.scheduler])
        note = paragraph("A study keeps its settings, except those that you changed in the panel.")
        super().__init__([form, note, row(self.run, self.review), self.job])

    def _run(self) -> None:
        photos, out, settings = self.photos.value, self.out.value, self.workspace.desk.settings
        manifest, scheduler = self.manifest.value, self.scheduler.value.strip() or None
        disc_microns = self.disc.value or None

        def work(progress: Progress) -> Outcome:
            return run_study(
                [photos],
                out,
                settings,
                manifest=manifest,
                disc_microns=disc_microns,
                scheduler=scheduler,
                progress=progress,
                say=self.job.say_from_job,
            )

        def report(outcome: Outcome) -> None:
            where = f"The table and the report are in {out}"
            self.job.say("\n".join([outcome.summary, *outcome.remarks, where]))

        if not (photos and out):
            self.job.say("Choose the folder of photos and a folder for the study.")
        elif not self.job.runner.busy:
            self.job.start(work, report)

    def _review(self) -> None:
        if self.out.value:
            open_panel(self.workspace.viewer).review.open(Path(self.out.value))
        else:
            self.job.say("Choose the study's folder.")
