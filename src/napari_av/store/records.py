"""The JSON side of a stored result, which a study reads without touching any array."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from napari_av.base.atomic import write_atomically
from napari_av.base.errors import InputError, check_version, reading

VERSION = 1
RECORD = "result.json"
JOURNAL = "pending-corrections.json"
THUMBNAIL = "thumbnail.jpg"
FAILURES = "failures.json"  # every study has one
SET_ASIDE = "set-aside-"
Record = dict[str, Any]


def is_result(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def read_json(path: Path, what: str) -> Record:
    with reading(path, what):
        values: Record = json.loads(path.read_bytes())
        check_version(values["version"], VERSION, path)
        return values


def write_json(path: Path, values: Record) -> None:
    write_atomically(path, json.dumps({"version": VERSION} | values, allow_nan=False).encode())


def read_record(folder: Path) -> Record:
    if not is_result(folder):
        raise InputError(f"{folder} is not a saved result: it has no {RECORD}.")
    record = read_json(folder / RECORD, "a saved result")
    with reading(folder / RECORD, "a saved result"):
        kinds = {
            "source": dict,
            "measurements": dict,
            "study": dict,
            "corrections": list,
            "arrays": str,
        }
        if broken := [key for key, kind in kinds.items() if not isinstance(record.get(key), kind)]:
            raise ValueError(f"its {broken[0]} entry is missing or damaged")
    return record


def latest_corrections(folder: Path, record: Record) -> list[Any]:
    """The record's corrections, or newer ones that the viewer had not yet worked into it."""
    if (folder / JOURNAL).exists():
        journal = read_json(folder / JOURNAL, "corrections")
        if journal.get("fingerprint") == record["source"].get("fingerprint"):
            return list(journal["corrections"])
    return list(record["corrections"])


def relative_path(path: Path | None, folder: Path) -> str | None:
    """The way from a result to its photo, which still holds when both have moved together."""
    if path is None or path.drive != folder.resolve().drive:
        return None
    return Path(os.path.relpath(path, folder.resolve())).as_posix()


def photo_path(folder: Path, record: Record) -> Path | None:
    """Where the photo is now, or failing that where it was."""
    stored, relative = record["source"].get("path"), record.get("relative_photo")
    if relative and (beside := Path(os.path.normpath(folder.resolve() / relative))).is_file():
        return beside
    return Path(stored) if stored else None


def note_photo(folder: Path, photo: Path, **study: Any) -> None:
    """Record where a result's photo is now."""
    record = read_record(folder)
    changes = {
        "source": record["source"] | {"path": str(photo)},
        "relative_photo": relative_path(photo, folder),
        "study": record["study"] | study,
    }
    write_json(folder / RECORD, record | changes)


def is_reviewed(record: Record) -> bool:
    return bool(record["corrections"] or record["study"].get("accepted"))


def arrays_name(content: bytes) -> str:
    return f"arrays-{hashlib.sha256(content).hexdigest()[:12]}.npz"


def labels_digest(labels: Any) -> str:
    return hashlib.sha256(labels.data).hexdigest()[:24]
