"""A study's folder: its results, its protocol and graders, and the files published from them."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from pathlib import Path

from napari_av.base.errors import InputError, NewerFormat, describe, reading
from napari_av.result import Result
from napari_av.store import layout
from napari_av.store.documents import file_status, read_json, write_json
from napari_av.store.entries import Entries, Entry, is_set_aside
from napari_av.store.folder import ResultFolder
from napari_av.store.locks import holding, result_lock, study_lock
from napari_av.store.naming import Names, typed_name
from napari_av.store.overlap import claimed_names, places_in
from napari_av.store.overview import Summary, read_overview, summarize
from napari_av.store.own_files import OwnFiles, keep_beside, kept_remark
from napari_av.store.protocol import Protocol
from napari_av.store.records import Row
from napari_av.store.rows import Rows
from napari_av.store.state import Grader, Role, StudyState, inferred_state


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._entries = Entries(self.folder)
        self._rows = Rows(self.folder)
        self._state: tuple[object, StudyState] | None = None

    @staticmethod
    def shared(folder: Path) -> "Study":
        """One for the whole process, so that what was read of a large study is read once."""
        return _shared(folder.resolve())

    @staticmethod
    def existing(folder: Path) -> "Study":
        if not layout.is_study(folder):
            raise InputError(f"{folder} is not a study's folder, which classify --out makes.")
        return Study.shared(folder)

    @staticmethod
    def around(result: Path) -> "Study | None":
        """The study that a result's folder is part of."""
        folder = layout.study_around(result)
        return _shared(folder) if folder else None

    def result_folder(self, name: str) -> ResultFolder:
        path = self.folder / name
        return ResultFolder(path, result_lock(path, self.folder))

    def entries(self, *, set_aside: bool = False) -> list[Entry]:
        return [entry for entry in self._entries.all() if set_aside or not entry.is_set_aside]

    def rows(self) -> list[Row]:
        """Those of `measurements.csv`, by name."""
        return [row for _, row in self.entries_with_rows()]

    def entries_with_rows(self) -> list[tuple[Entry | None, Row]]:
        return self._rows.of(self.entries(), self.state)

    def summaries(self) -> list[Summary]:
        """The photos that can be graded. No result is read if none changed since the report."""
        found = self._entries.statuses().items()
        statuses = {name: status for name, status in found if not is_set_aside(name)}
        known = read_overview(self.folder, statuses, self.state)
        return known or summarize(self.entries_with_rows())

    def load(self, name: str) -> Result:
        return self.result_folder(name).load()[0]

    def scale_of(self, name: str) -> float | None:
        """The scale of a photo's row, which its result lacks if it is from the discs."""
        scale = next(
            (row.get("microns_per_pixel") for row in self.rows() if row["name"] == name), None
        )
        return scale if isinstance(scale, float) else None

    def fingerprints(self) -> dict[str, str]:
        return {entry.name: entry.fingerprint for entry in self.entries() if entry.fingerprint}

    def photos(self) -> list[Path]:
        """Where the inputs were last seen, those that failed too."""
        failed = [failure.photo.find(self.folder) for failure in self.state.failures.values()]
        return [entry.photo for entry in self.entries() if entry.photo] + failed

    def manifest_order(self) -> list[str]:
        """The names of the photos that the manifest lists, in the order of its rows."""
        return list(self.state.roster.details) if self.state.roster else []

    def place_for(self, stem: str, fingerprint: str) -> ResultFolder:
        """The folder that a picture has, or would get as one more result."""
        entries, stem = self.entries(), typed_name(stem)
        alike = [entry for entry in entries if entry.fingerprint == fingerprint]
        if alike:
            return min(alike, key=lambda entry: Path(entry.name).name != stem).folder
        claimed = claimed_names(places_in(self.folder, self.photos()))
        taken = Names([*(entry.name for entry in entries), *self.state.failures, *claimed])
        return self.result_folder(taken.claim(stem))

    @property
    def state(self) -> StudyState:
        path = self.folder / layout.STATE
        status = file_status(path), file_status(self.folder / layout.FAILURES)
        if self._state is None or self._state[0] != status or not any(status):
            state = self._read_state() or inferred_state(self.folder, self.entries())
            self._state = status, state
        return self._state[1]

    def _read_state(self) -> StudyState | None:
        path = self.folder / layout.STATE
        try:
            with reading(path, "a study's state"):
                return StudyState.model_validate(read_json(path, "a study's state"))
        except NewerFormat:
            raise
        except InputError:
            return None

    @property
    def protocol(self) -> Protocol | None:
        return self.state.protocol

    def update(self, change: Callable[[StudyState], StudyState]) -> list[str]:
        """Change the state, which also makes the folder a study. Returns what to tell the user."""
        path, remarks = self.folder / layout.STATE, []
        with holding(study_lock(self.folder, "state")):
            state = change(self.state)
            anew = "The settings are taken from the results; give any manifest or disc size again."
            if path.exists() and self._read_state() is None:
                kept = keep_beside(path).name
                remarks.append(f"{layout.STATE} was damaged, and is kept as {kept}. {anew}")
            elif not path.exists() and (self.folder / layout.VESSEL_INDEX).exists():
                remarks.append(f"{layout.STATE} was missing. {anew}")
            write_json(path, state.as_json())
            if layout.is_study_of_format_1(self.folder):
                (self.folder / layout.FAILURES).unlink()
        return remarks

    def graders(self) -> list[str]:
        return [grader.name for grader in self.state.graders]

    def enroll(self, name: str, role: Role | None = None, sample: int | None = None) -> Grader:
        """Note a grader. The first name is the first grader's, and any other a second one's."""

        def enrolled(state: StudyState) -> StudyState:
            known = state.grader(name)
            if known is None:
                has_first = any(grader.role == "first" for grader in state.graders)
                known = Grader(name=name, role="second" if has_first else "first")
            grader = known.but(role=role or known.role, sample=sample or known.sample)
            others = (other for other in state.graders if other.name != grader.name)
            return state.but(graders=(*others, grader))

        self.update(enrolled)
        grader = self.state.grader(name)
        assert grader is not None
        return grader

    def check_writable(self) -> None:
        """Refuse, before any work is done, a study whose tables could not be written."""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, but a study needs a folder.")
        outer = None if layout.is_study(self.folder) else layout.study_around(self.folder)
        if outer and (layout.is_result(self.folder) or self.entries()):
            raise InputError(
                f"{self.folder} holds results of the study {outer}: give that or a new folder."
            )
        nearest = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(
                f"{self.folder} cannot be written: choose a folder that you may write."
            )
        for name in layout.PUBLISHED:
            with self._replacing(name):
                if (self.folder / name).exists():
                    (self.folder / name).open("r+b").close()

    def write_file(self, name: str, content: bytes) -> list[str]:
        with self.publishing():
            return self.write_published([(name, content)])

    def publishing(self) -> AbstractContextManager[None]:
        """Held from reading the results to writing the tables, so that the newest is last."""
        return holding(study_lock(self.folder, "tables"))

    def write_published(self, contents: Iterable[tuple[str, bytes]]) -> list[str]:
        """Write all that can be written, while `publishing`. Returns what to tell the user."""
        files, remarks, refusals = OwnFiles(self.folder), [], []
        for name, content in contents:
            try:
                with self._replacing(name):
                    kept = files.write({name: content})
            except InputError as error:
                refusals.append(error)
            else:
                remarks += [kept_remark(path, self.folder) for path in kept]
        if refusals:
            raise InputError(" ".join([*remarks, str(refusals[0])]))
        return remarks

    def withdraw(self, name: str) -> bool:
        """Delete a published file that no longer holds, unless the user has changed it."""
        with self.publishing(), self._replacing(name):
            return OwnFiles(self.folder).remove(name)

    @contextmanager
    def _replacing(self, name: str) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise InputError(
                f"{self.folder / name} cannot be replaced ({describe(error)}): close it in Excel"
                " or wherever it is open, and run classify again. No result is lost."
            ) from error


@lru_cache(maxsize=4)
def _shared(folder: Path) -> Study:
    return Study(folder)
