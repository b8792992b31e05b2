"""The tools that fix a result, and teaching from the fixes."""

from datetime import datetime
from functools import partial
from pathlib import Path

from magicgui.widgets import ComboBox, Container, Label

from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.progress import Progress
from napari_av.classify.model_files import save_model
from napari_av.gui.editor import EDITS
from napari_av.gui.widgets.parts import JobBar, button, row
from napari_av.gui.workspace import Workspace
from napari_av.workflows.session import data_folder
from napari_av.workflows.teaching import Teaching, reviewed_in, teach


class CorrectTab(Container):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, editor = workspace, workspace.editor
        self.click = ComboBox(
            choices=["select", *EDITS], value=editor.click, tooltip="What a click on a vessel does."
        )
        self.click.changed.connect(self._on_click_chosen)
        self.teaching = JobBar()
        self.teach = button(
            "Teach from corrections",
            "Adapt the network to your camera, from two or more corrected or accepted photos.",
            self._teach,
        )
        self.use = button("Use this model", "Label with the taught model from now on.", self._use)
        self.model: Path | None = None
        edits = (
            ("Flip (S)", "Make the selected artery a vein, or the reverse.", "flip"),
            (
                "+ branches",
                "Flip it and all that branches from it (Shift+S).",
                "flip with branches",
            ),
            ("Remove (R)", "The selected section is no vessel.", "remove"),
        )
        widgets = [
            button(
                "Next doubtful vessel (D)",
                "Go to the vessel that is likeliest to be wrong and to move the AVR.",
                editor.next_doubtful,
            ),
            row(*(button(text, tip, partial(editor.apply, edit)) for text, tip, edit in edits)),
            row(Label(value="A click will"), self.click),
            row(
                button("Paint artery", "Draw a missing artery.", partial(editor.use_brush, ARTERY)),
                button("Paint vein", "Draw a missing vein.", partial(editor.use_brush, VEIN)),
            ),
            row(
                button("Move disc", "Drag or resize the disc, or draw it.", editor.move_disc),
                button("Pointer", "Go back to clicking and panning.", editor.use_pointer),
            ),
            row(
                button("Undo", "Take back the last correction (Ctrl+Z).", editor.undo),
                button("Redo", "Make it again (Ctrl+Shift+Z).", editor.redo),
            ),
        ]
        super().__init__(widgets=[*widgets, self.teach, self.teaching, self.use], labels=False)
        self.use.hide()
        self.native.layout().addStretch()

    def _on_click_chosen(self, action: str) -> None:
        self.workspace.editor.click = action
        self.workspace.editor.use_pointer()

    def _teach(self) -> None:
        workspace = self.workspace
        corrected, study, settings = (
            workspace.corrected(),
            workspace.review.study,
            workspace.settings,
        )
        path = data_folder() / "models" / f"taught-{datetime.now():%Y%m%d-%H%M%S}.npz"

        def work(progress: Progress) -> Teaching:
            workspace.wait()
            stored = reviewed_in(study.folder) if study else {}
            teaching = teach(list((stored | corrected).values()), settings, progress)
            if teaching.gains:
                save_model(teaching.model, path)
            return teaching

        def done(teaching: Teaching) -> None:
            self.model, self.use.visible = path, teaching.gains
            saved = f"Saved for --model as {path}" if teaching.gains else "Keep the current model."
            self.teaching.say(f"{teaching.summary} {saved}")

        self.use.hide()
        self.teaching.start(work, done)

    def _use(self) -> None:
        self.workspace.change_settings(classifier={"model": self.model})
        self.workspace.chosen.emit()
