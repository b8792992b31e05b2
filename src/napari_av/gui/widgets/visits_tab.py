"""Comparing the current photo with another visit of its eye."""

from collections.abc import Callable
from functools import partial

import numpy as np
from magicgui.widgets import ComboBox, Container

from napari_av.gui.bench import Bench
from napari_av.gui.case import Case
from napari_av.gui.visits import Visit
from napari_av.gui.widgets.listings import Listing
from napari_av.gui.widgets.parts import (
    button,
    cancel_with,
    follow,
    narrow,
    paragraph,
    row,
    switch,
    tight,
)
from napari_av.gui.widgets.table_tab import ColumnView
from napari_av.store.study import Study
from napari_av.workflows.comparing import in_visit_order, other_visits
from napari_av.workflows.comparison import Comparison
from napari_av.workflows.session import Session

Choice = tuple[str, Callable[[], tuple[Visit, Visit]]]
_NONE = "Label a second photo of this eye, or give the study a manifest with participants."


class VisitsTab(Container):
    def __init__(self, bench: Bench) -> None:
        self.bench, self.visits = bench, bench.visits
        self._choices: list[Choice] = []
        self.other = narrow(ComboBox(choices=self._listed, tooltip="Another photo of this eye."))
        self.run = button("Compare", "Measure the same vessels at the same places.", self._compare)
        self.flicker = switch(
            "Flicker", "Show them in turn. F swaps them by hand.", partial(self._arrange, False)
        )
        self.beside = switch("Side by side", "Show both at once.", partial(self._arrange, True))
        self.done = button("Done (Esc)", "Go back to the photo.", self.visits.end)
        self.summary = paragraph()
        rows = [row(self.other, self.run), row(self.flicker, self.beside, self.done)]
        super().__init__(widgets=[*rows, self.summary], labels=False)
        self.view = ColumnView("Each vessel's caliber at both visits, in the first one's pixels.")
        tight(self).native.layout().addWidget(self.view)
        self._shown: object = None
        self.view.shown.connect(self._find_others)
        follow(self, bench.workspace.chosen, self._find_others)
        follow(self, self.visits.changed, self._show)
        cancel_with(self, bench.workspace.runner, id(self))
        self._show()

    def _listed(self, _combo: ComboBox) -> list[Choice]:
        return self._choices

    def _find_others(self) -> None:
        workspace = self.bench.workspace
        case = workspace.case
        if not (self.view.isVisible() and case and (session := case.session)):
            return
        this, grading = (case.anchor.name, session), self.bench.review.grading
        others = [other for other in workspace.cases.values() if other is not case]
        in_viewer = [self._choice_of(case, other) for other in others if other.session]
        # The study's results are the first grader's work.
        study = None if grading and grading.is_second else session.study
        workspace.runner.submit(id(self), lambda _: _in_study(study, this) + in_viewer, self._offer)

    def _choice_of(self, case: Case, other: Case) -> Choice:
        """The one that was opened first counts as the first visit."""
        layers = self.bench.viewer.layers
        pair = sorted((case, other), key=lambda each: layers.index(each.anchor))
        first, second = ((each.anchor.name, each.session) for each in pair if each.session)
        return other.anchor.name, lambda: (first, second)

    def _offer(self, choices: list[Choice]) -> None:
        self._choices = choices
        self.other.choices = []
        self.other.reset_choices()
        self._show()

    def _compare(self) -> None:
        self.visits.compare(self.other.value)

    def _arrange(self, side_by_side: bool, _checked: bool) -> None:
        self.visits.arrange(side_by_side=side_by_side)

    def _show(self) -> None:
        visits, pair = self.visits, self.visits.pair
        self.run.enabled = bool(self._choices)
        self.flicker.enabled = self.beside.enabled = self.done.enabled = pair is not None
        self.flicker.native.setChecked(visits.flickering)
        self.beside.native.setChecked(bool(pair) and visits.side_by_side)
        self.summary.value = _summary(pair.comparison) if pair else "" if self._choices else _NONE
        if pair is not self._shown:
            self._shown = pair
            self.view.fill(_listing(pair.comparison) if pair else Listing({}))


def _in_study(study: Study | None, this: Visit) -> list[Choice]:
    session = this[1]
    if study is None or session.folder is None:
        return []
    name = session.folder.resolve().relative_to(study.folder.resolve()).as_posix()

    def in_order(other: str) -> tuple[Visit, Visit]:
        sessions = {name: session, other: Session.open(study.folder / other)}
        first, second = in_visit_order(study, name, other)
        return (first, sessions[first]), (second, sessions[second])

    return [(other, partial(in_order, other)) for other in other_visits(study, name)]


def _summary(comparison: Comparison) -> str:
    changes = {"AVR": comparison.avr, "CRAE": comparison.crae, "CRVE": comparison.crve}
    lines = [f"{name} {change}" for name, change in changes.items() if change]
    return "\n".join(filter(None, [*lines, comparison.reason, *comparison.notes]))


def _listing(comparison: Comparison) -> Listing:
    vessels = comparison.vessels
    columns = {
        "Vessel": [vessel.name for vessel in vessels],
        "First, px": [vessel.first_px for vessel in vessels],
        "Second, px": [vessel.second_px for vessel in vessels],
        "Change": [str(vessel.change) for vessel in vessels],
    }
    return Listing({title: np.array(values) for title, values in columns.items()})
