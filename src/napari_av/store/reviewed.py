"""The results of a study that its first graders have corrected or accepted."""

from pathlib import Path

from napari_av.base.errors import InputError
from napari_av.store import layout
from napari_av.store.entries import Entry
from napari_av.store.study import Study


def _reviewed(study: Path) -> list[Entry]:
    entries = Study.shared(study).entries()
    if problem := next((entry.problem for entry in entries if entry.problem), None):
        raise problem
    return [entry for entry in entries if entry.record and entry.state in ("edited", "accepted")]


def reviewed_labels(study: Path) -> list[tuple[Path, Path]]:
    """Each photo with its label map."""
    pairs = []
    for entry in _reviewed(study):
        if entry.photo is None:
            raise InputError(
                f"{entry.folder.path} was made from an array,"
                " so there is no photo file to learn from."
            )
        pairs.append((entry.photo, entry.folder.path / layout.LABELS))
    if not pairs:
        raise InputError(
            f"{study} has neither images/ and av/ folders, nor corrected or accepted results."
        )
    return pairs
