"""Who is about to grade a study. The name is never taken from the system."""

from magicgui.widgets import ComboBox, Container
from qtpy.QtWidgets import QCompleter, QSpinBox

from napari_av.gui.bench import Bench
from napari_av.gui.widgets.parts import button, follow, line_edit, narrow, paragraph, tight

_ROLES = [
    ("First grader: fills measurements.csv", "first"),
    ("Second grader: sees no one else's work", "second"),
]


class GraderForm(Container):
    def __init__(self, bench: Bench) -> None:
        self.bench, self.review = bench, bench.review
        self.question = paragraph()
        self.grader = line_edit("Your name or initials", "It is kept with each edit and verdict.")
        self.role = narrow(ComboBox(choices=_ROLES, tooltip="The report compares the two."))
        self.sample = QSpinBox(maximum=1_000_000, toolTip="How many photos to draw at random.")
        self.sample.setSpecialValueText("All photos")
        self.sample.setSuffix(" photos at random")
        self.start = button("Start grading", "Open the study's first photo.", self._start)
        widgets = [self.question, self.grader, self.role, self.start]
        super().__init__(widgets=widgets, labels=False)
        tight(self).native.layout().insertWidget(len(widgets) - 1, self.sample)
        self.grader.changed.connect(self._suggest_role)
        self.grader.native.returnPressed.connect(self._start)
        follow(self, self.review.asked, self._ask)
        follow(self, self.review.opened, self.hide)
        self.hide()
        self._ask()

    def _ask(self) -> None:
        review = self.review
        if review.waiting is None:
            return
        known = f" So far: {', '.join(review.graders)}." if review.graders else ""
        self.question.value = f"Who is grading {review.waiting.resolve().name}?{known}"
        self.grader.native.setCompleter(QCompleter(list(review.graders), self.native))
        self.grader.value = self.bench.workspace.desk.grader
        self.sample.setValue(review.sample or 0)
        self._suggest_role()
        self.show()
        self.grader.native.setFocus()

    def _suggest_role(self) -> None:
        self.role.value = self.review.role_of(self.grader.value.strip())
        self.start.enabled = bool(self.grader.value.strip())

    def _start(self) -> None:
        if self.review.waiting and (name := self.grader.value.strip()):
            self.review.open(
                self.review.waiting, name, self.role.value, self.sample.value() or None
            )
            self.bench.focus()
