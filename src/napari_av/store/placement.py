"""Bringing a study's folders in line with its photos, before a run.

A result belongs to a picture, and a name to a file's place. So each result is first matched
with the file that now holds its picture, and then moved to that file's name.
"""

import filecmp
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from napari_av.base.progress import Progress
from napari_av.store import layout
from napari_av.store.documents import file_status
from napari_av.store.entries import Entry
from napari_av.store.identity import Match, match_pictures
from napari_av.store.listing import stem_name
from napari_av.store.moves import discard, finish_move, move_result, set_aside_name
from napari_av.store.naming import Names, names_for
from napari_av.store.overlap import check_study, claimed_names, places_in
from napari_av.store.own_files import kept_remark
from napari_av.store.study import Study


@dataclass
class Placement:
    names: dict[Path, str]  # of every input of the study, whether it exists or not
    missing: dict[str, str] = field(default_factory=dict)  # where each such photo was
    renamed: dict[str, str] = field(default_factory=dict)  # the new names, by the old ones
    set_aside: list[str] = field(default_factory=list)  # names whose graded picture was replaced
    remarks: list[str] = field(default_factory=list)


def check_places(
    study: Study, given: Sequence[Path], roots: Collection[Path], aids: Iterable[Path]
) -> None:
    """Refuse a run that would displace a photo, or one of its `aids`, such as a mask."""
    if places := list(places_in(study.folder, [*given, *aids, *study.photos()])):
        entries = study.entries(set_aside=True)
        present = [path for path in given if file_status(path)]
        names = names_for([*present, *_other_inputs(study, entries, present, roots)], roots)
        check_study(study.folder, places, [*names.values(), *(entry.name for entry in entries)])


def place_results(
    study: Study, given: Sequence[Path], roots: Collection[Path], progress: Progress
) -> Placement:
    """The caller holds the study's lock for runs."""
    finish_move(study.folder)
    entries = study.entries(set_aside=True)
    present = [path for path in given if file_status(path)]
    others = _other_inputs(study, entries, present, roots)
    matches = match_pictures([*present, *others], entries, roots, progress)
    placement = Placement(names_for([*present, *others], roots))
    _Mover(study, placement).arrange(entries, matches)

    taken = Names([*placement.names.values(), *(entry.name for entry in study.entries())])
    were_at = {Path(path): name for name, path in placement.missing.items()}
    for path in given:
        if path not in placement.names:
            placement.names[path] = were_at.get(path) or taken.claim(stem_name(path, path.parent))
    return placement


def _other_inputs(
    study: Study, entries: list[Entry], given: list[Path], roots: Collection[Path]
) -> list[Path]:
    """The files of earlier runs that are still there, unless a copy of one is given instead."""
    given_as = {name: path for path, name in names_for(given, roots).items()}
    known = {entry.photo for entry in entries}
    found = []
    for name, failure in study.state.failures.items():
        photo, namesake = failure.photo.find(study.folder), given_as.get(name)
        if photo not in known and not (namesake and _is_copy(namesake, photo)):
            found.append(photo)
    for entry in entries:
        if entry.is_set_aside or not (entry.origin and entry.photo):
            continue
        namesake = given_as.get(entry.name)
        if namesake and namesake not in known and entry.origin.is_of(namesake):
            continue
        found.append(entry.photo)
    skipped = set(given)
    return [path for path in dict.fromkeys(found) if path not in skipped and file_status(path)]


def _is_copy(first: Path, second: Path) -> bool:
    try:
        return filecmp.cmp(first, second, shallow=False)
    except OSError:
        return False


class _Mover:
    def __init__(self, study: Study, placement: Placement) -> None:
        self._study, self._placement = study, placement
        self._wanted = Names(placement.names.values())

    def arrange(self, entries: list[Entry], matches: dict[Path, Match]) -> None:
        names = self._placement.names
        moving = {p: m.entry for p, m in matches.items() if m.entry.name != names[p]}
        targets = Names(names[path] for path in moving)
        for entry in entries:
            if entry.problem and entry.is_newer and entry.name in targets:
                raise entry.problem

        # Photos may have swapped names, so all step out of the way before any moves in.
        staged = {path: self._step_aside(entry) for path, entry in moving.items()}
        matched = {match.entry for match in matches.values()}
        claimed = claimed_names(places_in(self._study.folder, names))
        taken = Names([*names.values(), *(entry.name for entry in entries), *claimed])
        for entry in entries:
            if entry not in matched and not entry.is_newer:
                self._clear(entry, taken, is_in_the_way=entry.name in targets)
        for path, name in staged.items():
            self._move(name, names[path])
            if not moving[path].is_set_aside:
                self._placement.renamed[moving[path].name] = names[path]

        for path, match in matches.items():
            record = match.entry.record
            if record and not match.entry.problem:
                origin = match.origin if match.origin != record.study.origin else None
                if path in moving or origin or record.source.path != path:
                    folder = self._study.result_folder(names[path])
                    with folder.locked():
                        folder.note_photo(path, origin)

    def _clear(self, entry: Entry, taken: Names, *, is_in_the_way: bool) -> None:
        """Deal with a result whose picture is in none of the files."""
        photo = entry.photo
        if entry.is_set_aside:
            if not self._discarded(entry) and "/" in entry.name:
                self._move(entry.name, set_aside_name())  # out of a folder that may be renamed
        elif entry.record is None:
            if not self._discarded(entry) and is_in_the_way:
                self._set_aside(entry)
        elif photo in self._placement.names:
            if not self._discarded(entry):
                self._set_aside(entry)
        else:
            name = entry.name
            if name in self._wanted:
                name = self._placement.renamed[entry.name] = taken.claim(name, "earlier")
                self._move(entry.name, name)
                folder = self._study.result_folder(name)
                with folder.locked():
                    folder.note_photo(photo)
            if photo and not file_status(photo):
                self._placement.missing[name] = str(photo)

    def _discarded(self, entry: Entry) -> bool:
        with entry.folder.locked():
            # A grader may have begun since it was read.
            if Entry.read(entry.name, entry.folder).has_work:
                return False
            discard(entry.folder, self._study.folder)
        return True

    def _set_aside(self, entry: Entry) -> None:
        self._step_aside(entry)
        self._placement.set_aside.append(entry.name)

    def _step_aside(self, entry: Entry) -> str:
        if layout.is_set_aside(entry.name):
            return entry.name
        name = set_aside_name()
        self._move(entry.name, name)
        return name

    def _move(self, source: str, target: str) -> None:
        kept = move_result(self._study.folder, source, target)
        self._placement.remarks += [kept_remark(path, self._study.folder) for path in kept]
