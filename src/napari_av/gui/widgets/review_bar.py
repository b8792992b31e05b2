"""Where the grader is in a study, shown only while one is open."""

from magicgui.widgets import Container

from napari_av.gui.widgets.parts import button, follow, paragraph, row
from napari_av.gui.workspace import Workspace


class ReviewBar(Container):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, review = workspace, workspace.review
        self.place = paragraph()
        self.accept = button("Accept (A)", "Mark this photo as reviewed, and go on.", review.accept)
        buttons = row(
            button("Previous", "Go back one photo (Shift+N).", review.previous),
            self.accept,
            button("Next (N)", "Go on. Corrections are saved already.", review.next),
        )
        super().__init__(widgets=[self.place, buttons], labels=False)
        self.margins = (0, 0, 0, 0)
        follow(self, review.moved, self._show_place)
        follow(self, workspace.updated, self._show_place)
        follow(self, workspace.chosen, self._show_place)
        self._show_place()

    def _show_place(self) -> None:
        review = self.workspace.review
        self.visible, self.accept.enabled = review.study is not None, review.in_hand
        if review.study:
            name = review.names[review.index]
            mark = ", reviewed" if name in review.reviewed else ""
            mark += "" if review.in_hand else " (not shown)"
            self.place.value = f"Photo {review.index + 1} of {len(review.names)}: {name}{mark}"
