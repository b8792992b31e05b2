"""The names in a study's folder, which docs/stored.md describes. It imports nothing heavy."""

import hashlib
import re
from pathlib import Path

# In a result's folder
RECORD = "result.json"
ARRAYS = "arrays-*.npz"
LABELS = "av.png"
SECTIONS = "sections.csv"
THUMBNAIL = "thumbnail.jpg"
GRADING = "_grading"  # all that people added: the one part that cannot be computed again
REVIEW = "review.json"
ACCEPTED = "accepted"
SECOND_GRADER = "by-"

# In a study's folder
STATE = "napari-av-study.json"
TABLE = "measurements.csv"
VESSELS = "vessels.csv"
GRADINGS = "gradings.csv"
COLUMNS = "columns.csv"
CHANGES = "changes.csv"
REPORT = "report.html"
PUBLISHED = (TABLE, VESSELS, GRADINGS, COLUMNS, REPORT)
VESSEL_INDEX = ".vessels.json"
OVERVIEW = ".photos.json"
LOCKS = ".locks"

# In both
LEDGER = ".written.json"
SET_ASIDE = "set-aside-"

# In format 1 only
PENDING = "pending-corrections.json"
FAILURES = "failures.json"
_FAILURES_START = b'{"version": 1, "failures": '

_OURS = {RECORD, LABELS, SECTIONS, THUMBNAIL, GRADING, STATE, CHANGES, FAILURES, *PUBLISHED}


def is_result(folder: Path) -> bool:
    return (folder / RECORD).is_file()


def is_study(folder: Path) -> bool:
    return (folder / STATE).is_file() or is_study_of_format_1(folder)


def is_study_of_format_1(folder: Path) -> bool:
    """By its content, since another program's file may have that name."""
    try:
        with (folder / FAILURES).open("rb") as file:
            return file.read(len(_FAILURES_START)) == _FAILURES_START
    except OSError:
        return False


def study_around(result: Path) -> Path | None:
    return next(filter(is_study, result.resolve().parents), None)


def second_graders_name(grader: str) -> str:
    """Of their folder in a result's gradings."""
    return SECOND_GRADER + hashlib.sha256(grader.casefold().encode()).hexdigest()[:8]


def photo_folder(folder: Path) -> Path:
    """A result's own folder, or that of the photo if it is kept among a photo's gradings."""
    return folder.parent.parent if folder.parent.name == GRADING else folder


def is_set_aside(name: str) -> bool:
    return re.fullmatch(SET_ASIDE + "[0-9a-f]{8}", name) is not None


def is_reserved(name: str) -> bool:
    """Whether a photo's folder of this name would be taken for something of ours."""
    return name.casefold() in _OURS or is_set_aside(name.casefold())
