"""Moving and removing a result.

Its folder may also hold other results and the user's own files, so it goes file by file.
"""

import shutil
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

from napari_av.base.atomic import move
from napari_av.base.errors import InputError
from napari_av.store import layout
from napari_av.store.documents import Stored, read_json, write_json
from napari_av.store.folder import SHOWN_FILES, ResultFolder
from napari_av.store.locks import holding, result_lock
from napari_av.store.own_files import OwnFiles, keep_beside

_IN_HAND = ".moving.json"


class _Move(Stored):
    source: str
    target: str


def set_aside_name() -> str:
    return f"{layout.SET_ASIDE}{uuid.uuid4().hex[:8]}"


def move_result(study: Path, source: str, target: str) -> list[Path]:
    """Note the move first, for `finish_move` after a kill. Returns the files that were kept."""
    write_json(study / _IN_HAND, _Move(source=source, target=target).as_json())
    return finish_move(study)


def finish_move(study: Path) -> list[Path]:
    if not (study / _IN_HAND).exists():
        return []
    noted = _Move.model_validate(read_json(study / _IN_HAND, "a note of a move"))
    source, target = study / noted.source, study / noted.target
    if ".." in (*source.parts, *target.parts) or not (
        source.is_relative_to(study) and target.is_relative_to(study)
    ):
        raise InputError(f"{study / _IN_HAND} names a folder outside the study: delete it.")
    with ExitStack() as locks:
        for lock in sorted({result_lock(source, study), result_lock(target, study)}):
            locks.enter_context(holding(lock))
        kept = move_files(source, target)
    _remove_empty(source, study)
    (study / _IN_HAND).unlink()
    return kept


def move_files(source: Path, target: Path) -> list[Path]:
    """The record goes first and the arrays last, so that neither half can be opened meanwhile."""
    target.mkdir(parents=True, exist_ok=True)
    names = [layout.RECORD, layout.GRADING, layout.PENDING, *SHOWN_FILES, layout.LEDGER]
    kept = []
    for name in [*names, *(path.name for path in source.glob(layout.ARRAYS))]:
        if not (source / name).exists():
            continue
        if (target / name).exists():
            kept.append(keep_beside(target / name))
        move(source / name, target / name)
    return kept


def discard(folder: ResultFolder, study: Path) -> None:
    """Remove a result that holds nobody's work. The caller holds its lock."""
    (folder.path / layout.RECORD).unlink(missing_ok=True)
    files = OwnFiles(folder.path)
    for name in SHOWN_FILES:
        files.remove(name)
    if folder.grading.exists():
        shutil.rmtree(folder.grading)
    for path in [*folder.path.glob(layout.ARRAYS), folder.path / layout.LEDGER]:
        path.unlink(missing_ok=True)
    _remove_empty(folder.path, study)


def _remove_empty(folder: Path, study: Path) -> None:
    for partial in folder.glob(".*.partial"):
        partial.unlink(missing_ok=True)
    with suppress(OSError):  # at the first folder that is not empty
        while folder != study:
            with suppress(FileNotFoundError):
                folder.rmdir()
            folder = folder.parent
