"""The photos and labels of a study that graders have been through."""

from pathlib import Path

from napari_av.base.errors import InputError
from napari_av.store import records
from napari_av.store.listing import find_results


def reviewed_labels(study: Path) -> list[tuple[Path, Path]]:
    """Each photo with its label map."""
    pairs = []
    for folder in find_results(study):
        record = records.read_record(folder)
        if records.is_reviewed(record):
            photo = records.photo_path(folder, record)
            if photo is None:
                raise InputError(
                    f"{folder} was made from an array, so there is no photo file to learn from."
                )
            pairs.append((photo, folder / "av.png"))
    if not pairs:
        raise InputError(
            f"{study} has neither images/ and av/ folders, nor corrected or accepted results."
        )
    return pairs
