"""Typed values as versioned JSON files, and paths in them that survive a move."""

import json
import os
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from napari_av.base.atomic import write_atomically
from napari_av.base.errors import check_version, reading

VERSION = 2
Json = dict[str, Any]
FileStatus = tuple[int, ...]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)

    def but(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    def as_json(self) -> Json:
        return self.model_dump(mode="json")


class Place(Stored):
    """A file of the user's, which is still found when it has moved together with ours."""

    absolute: str
    relative: str | None = None

    @classmethod
    def of(cls, path: Path, base: Path) -> Self:
        if path.drive != base.drive:
            return cls(absolute=str(path))
        return cls(absolute=str(path), relative=Path(os.path.relpath(path, base)).as_posix())

    def find(self, base: Path) -> Path:
        """Where it is now, or failing that where it was."""
        if self.relative:
            beside = Path(os.path.normpath(base / self.relative))
            if file_status(beside):
                return beside
        return Path(self.absolute)


def file_status(path: Path | str) -> FileStatus | None:
    """What changes whenever a file is written or another takes its place; None without a file."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def read_json(path: Path, what: str) -> Json:
    with reading(path, what):
        values: Json = json.loads(path.read_bytes())
        check_version(values["version"], VERSION, path)
        return values


def write_json(path: Path, values: Json) -> None:
    write_atomically(path, json.dumps({"version": VERSION} | values, allow_nan=False).encode())
