"""Stepping through a study's photos, and the verdict on each."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from psygnal import Signal

from napari_av.gui.case import Case
from napari_av.gui.workspace import Workspace
from napari_av.store.review import ReviewState
from napari_av.store.state import Role, StudyState
from napari_av.store.study import Study
from napari_av.workflows.grading import Grading
from napari_av.workflows.session import Session


class Review:
    """The order is fixed on opening, so that a correction does not move the photo in hand."""

    asked = Signal()  # who is grading `waiting`
    opened = Signal()
    leaving = Signal()  # the photo in hand
    moved = Signal()  # or the photo's state has changed

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.grading: Grading | None = None
        self.waiting: Path | None = None  # a study that opens once its grader is named
        self._known = StudyState()  # that study's graders
        self.role: Role | None = None
        self.sample: int | None = None
        self.index = 0
        self.route: list[int] = []  # the indices that the list's filters leave
        self._case: Case | None = None
        self._loading = False
        workspace.replaced.connect(self._on_replaced)
        workspace.updated.connect(self._on_updated)

    def open(
        self,
        folder: Path,
        grader: str | None = None,
        role: Role | None = None,
        sample: int | None = None,
    ) -> None:
        """Without a name, ask first: a second grader must see nothing of the first one's work."""
        self.role, self.sample, submit = role, sample, self.workspace.runner.submit
        if grader:
            submit(self, lambda _: Grading(folder, grader, role, sample), self._start)
        else:
            submit(self, lambda _: Study.shared(folder).state, partial(self._ask, folder))

    def _ask(self, folder: Path, known: StudyState) -> None:
        self._close()
        self.waiting, self._known = folder, known
        self.asked.emit()

    def _close(self) -> None:
        self._close_photo()
        self.grading, self.route = None, []
        self.opened.emit()

    def _close_photo(self) -> None:
        if self._case and self._case in self.workspace.cases.values():
            self.workspace.viewer.layers.remove(self._case.anchor)
        self._case = None

    def _start(self, grading: Grading) -> None:
        self._close()
        self.grading, self.waiting, self.index = grading, None, 0
        self.workspace.desk.scales = {item.folder: item.microns_per_pixel for item in grading.items}
        self.narrow()
        self.workspace.name_grader(grading.grader)
        self.opened.emit()
        self.go_to(0)

    @property
    def session(self) -> Session | None:
        """That of the photo that the review has reached, if it is on the screen."""
        case = self._case
        if case and case is self.workspace.case and not (self._loading or case.is_switching):
            return case.session if case.result else None
        return None

    def role_of(self, grader: str) -> Role:
        """The part that the waiting study would give to this name."""
        if known := self._known.grader(grader):
            return self.role or known.role
        has_first = any(other.role == "first" for other in self._known.graders)
        return self.role or ("second" if has_first else "first")

    @property
    def graders(self) -> list[str]:
        return [grader.name for grader in self._known.graders]

    def narrow(
        self, text: str = "", states: tuple[ReviewState, ...] | None = None, flag: str | None = None
    ) -> None:
        """Go only through the photos that match."""
        if self.grading:
            found = {item.name for item in self.grading.find(text, states, flag)}
            self.route = [i for i, item in enumerate(self.grading.items) if item.name in found]

    def next(self) -> None:
        self._step(1)

    def previous(self) -> None:
        self._step(-1)

    def accept(self) -> None:
        """Accept what is on the screen, and go on."""
        if self._case and (shown := self._case.display):
            self._decide(lambda session: session.accept(shown.result), go_on=True)

    def mark_ungradable(self, reason: str) -> None:
        self._decide(lambda session: session.mark_ungradable(reason), go_on=True)

    def take_back(self) -> None:
        self._decide(Session.withdraw_verdict)

    def comment(self, text: str) -> None:
        if self.session and text != self.session.comment:
            self._decide(lambda session: session.set_comment(text))

    def _decide(self, verdict: Callable[[Session], None], *, go_on: bool = False) -> None:
        grading, session, case = self.grading, self.session, self._case
        if not (grading and session and case):
            return

        def done(_: None) -> None:
            grading.update(session)
            self.moved.emit()
            if go_on and self.session is session:
                self.next()

        self.workspace.said.emit("")
        case.act(verdict, done)

    def _neighbor(self, step: int) -> int | None:
        return next((i for i in self.route[::step] if (i - self.index) * step > 0), None)

    def _step(self, step: int) -> None:
        if not self.grading:
            return
        if (index := self._neighbor(step)) is not None:
            self.go_to(index)
        else:
            end, (decided, total) = "last" if step > 0 else "first", self.grading.progress
            among = "" if len(self.route) == total else " of those listed"
            message = f"This is the {end} photo{among}. {decided} of {total} are decided."
            self.workspace.said.emit(message)

    def go_to(self, index: int) -> None:
        grading = self.grading
        assert grading is not None
        self.leaving.emit()
        self.index, self._loading = index, True
        name = grading.items[index].name
        self.workspace.said.emit("")
        self.moved.emit()
        show = partial(self._show, name)
        self.workspace.runner.submit(self, lambda _: grading.open(name), show, self._fail)

    def _fail(self, error: Exception) -> None:
        self._close_photo()  # or it would pass for the one that cannot be opened
        self.workspace.runner.fail(error)

    def _show(self, name: str, session: Session) -> None:
        self._case = self.workspace.show(session, name, self._case)
        self._loading = False
        self.workspace.choose(self._case.anchor)

    def _on_replaced(self, old: Case, new: Case) -> None:
        if old is self._case:
            self._case = new

    def _on_updated(self) -> None:
        if self.grading and (session := self.session):
            self.grading.update(session)
            if (following := self._neighbor(1)) is not None:
                self.grading.prepare(self.grading.items[following].name)
            self.moved.emit()
