"""Replacing the files that we wrote, and never one that a user wrote or changed."""

import hashlib
from collections.abc import Iterable, Mapping
from itertools import chain, count
from pathlib import Path

from pydantic import Field

from napari_av.base.atomic import move, write_atomically
from napari_av.base.errors import InputError
from napari_av.store import layout
from napari_av.store.documents import Stored, read_json, write_json


class _Ledger(Stored):
    # Each file's last two digests, since a write may be interrupted after it was noted.
    digests: dict[str, list[str]] = Field(default_factory=dict)


class OwnFiles:
    """The files in one folder, for a caller who holds its lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        try:
            ledger = _Ledger.model_validate(read_json(folder / layout.LEDGER, "a list of files"))
        except (InputError, ValueError):
            ledger = _Ledger()  # then no file counts as ours, which loses nothing
        self._digests = ledger.digests

    def adopt(self, names: Iterable[str]) -> None:
        for name in names:
            self._digests[name] = [_digest((self.folder / name).read_bytes())]

    def write(self, contents: Mapping[str, bytes]) -> list[Path]:
        """Returns where the files went that stood in the way and were not ours."""
        kept, due = [], []
        for name, content in contents.items():
            present, wanted = self._present(name), _digest(content)
            ours = [present] if present in self._digests.get(name, ()) else []
            if present and present != wanted and not ours:
                kept.append(keep_beside(self.folder / name))
            if present != wanted:
                due.append(name)
            self._digests[name] = [*filter(None, ours), wanted]
        write_json(self.folder / layout.LEDGER, _Ledger(digests=self._digests).as_json())
        for name in due:
            write_atomically(self.folder / name, contents[name])
        return kept

    def remove(self, name: str) -> bool:
        """Delete a file if it is ours, and say whether it was."""
        ours = self._present(name) in self._digests.get(name, ())
        if ours:
            (self.folder / name).unlink()
        return ours

    def _present(self, name: str) -> str | None:
        try:
            return _digest((self.folder / name).read_bytes())
        except FileNotFoundError:
            return None


def keep_beside(path: Path) -> Path:
    """Rename `av.png` to `av.kept.png`, or to `av.kept-2.png` if that exists."""
    marks = chain([".kept"], (f".kept-{number}" for number in count(2)))
    places = (path.with_name(path.stem + mark + path.suffix) for mark in marks)
    kept = next(place for place in places if not place.exists())
    move(path, kept)
    return kept


def kept_remark(kept: Path, study: Path) -> str:
    where = kept.relative_to(study).as_posix()
    return f"A file that this napari-av did not write, or that was changed, is kept as {where}."


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:24]
