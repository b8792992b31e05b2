"""Where the grader is in a study, and the verdict. It is shown only while one is open."""

from functools import partial

from magicgui.widgets import Container
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QInputDialog, QMenu

from napari_av.gui.bench import Bench
from napari_av.gui.widgets.parts import button, follow, line_edit, paragraph, row, tight
from napari_av.store.review import Verdict
from napari_av.workflows.grading import UNGRADABLE_REASONS


class ReviewBar(Container):
    def __init__(self, bench: Bench) -> None:
        self.bench, self.review = bench, bench.review
        review = bench.review
        self.place = paragraph()
        self.place.native.setWordWrap(False)
        self.accept = button("Accept (A)", "Accept what is shown, and go on.", review.accept)
        self.reject = button(
            "Ungradable (U)", "Give a reason, empty the values, and go on.", self._ask_reason
        )
        self.take_back = button("Take back", "Withdraw this photo's verdict.", review.take_back)
        self.comment = line_edit("Comment (C)", "It goes into the table. Empty it to take it back.")
        buttons = row(
            button("Previous", "Go back one photo (Shift+N).", review.previous),
            self.accept,
            self.reject,
            button("Next (N)", "Go on. Corrections are saved already.", review.next),
        )
        widgets = [self.place, buttons, row(self.comment, self.take_back)]
        super().__init__(widgets=widgets, labels=False)
        tight(self)
        self.reasons = self._reasons()
        self._commented: object = None
        self.comment.native.editingFinished.connect(self._keep_comment)
        self.comment.native.returnPressed.connect(bench.focus)
        follow(self, bench.reason_wanted, self._ask_reason)
        follow(self, bench.comment_wanted, self._ask_comment)
        follow(self, review.leaving, self._keep_comment)
        for signal in (review.opened, review.moved, bench.workspace.chosen):
            follow(self, signal, self._show_place)
        self._show_place()

    def _reasons(self) -> QMenu:
        menu = QMenu(self.native)
        for number, reason in enumerate(UNGRADABLE_REASONS, 1):
            action = menu.addAction(f"&{number}  {reason[0].upper()}{reason[1:]}")
            action.triggered.connect(partial(self._give_reason, reason))
        menu.addAction("&Other…").triggered.connect(self._ask_other_reason)
        return menu

    def _ask_reason(self) -> None:
        if self.review.session:
            below = self.reject.native.rect().bottomLeft()
            self.reasons.popup(self.reject.native.mapToGlobal(below))

    def _ask_other_reason(self) -> None:
        dialog = QInputDialog(self.native)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle("Ungradable")
        dialog.setLabelText("Why can this photo not be graded?")
        dialog.textValueSelected.connect(self._give_reason)
        dialog.open()

    def _give_reason(self, reason: str, *_: object) -> None:
        self.review.mark_ungradable(reason.strip())
        self.bench.focus()

    def _ask_comment(self) -> None:
        self.comment.native.setFocus()

    def _keep_comment(self) -> None:
        if self.comment.native.isModified():
            self.comment.native.setModified(False)
            self.review.comment(self.comment.value.strip())

    def _show_place(self) -> None:
        review, session = self.review, self.review.session
        self.visible = review.grading is not None
        if not review.grading:
            return
        item, count = review.grading.items[review.index], len(review.grading.items)
        self.accept.enabled = self.reject.enabled = session is not None
        self.comment.native.setReadOnly(session is None)
        verdict = session.verdict if session else None
        self.take_back.enabled = bool(verdict)
        start, state = f"Photo {review.index + 1} of {count}: ", item.state and f", {item.state}"
        metrics = self.place.native.fontMetrics()
        room = max(self.native.width(), self.native.sizeHint().width())
        room -= metrics.horizontalAdvance(start + state)
        name = metrics.elidedText(item.name, Qt.TextElideMode.ElideLeft, room)
        self.place.value = start + name + state
        self.place.tooltip = item.name + _signature(verdict)
        if self._commented != (item.name, item.comment):
            self._commented, self.comment.value = (item.name, item.comment), item.comment or ""


def _signature(verdict: Verdict | None) -> str:
    if not (verdict and verdict.time):
        return ""
    return f", {verdict.kind} by {verdict.grader} on {verdict.time.astimezone():%Y-%m-%d at %H:%M}"
