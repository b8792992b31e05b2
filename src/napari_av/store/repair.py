"""Making a folder fit for a run's result, without dropping anyone's work unsaid."""

from napari_av.base.errors import InputError, NewerFormat
from napari_av.store import layout
from napari_av.store.entries import Entry
from napari_av.store.folder import ResultFolder
from napari_av.store.moves import move_files, set_aside_name
from napari_av.store.own_files import keep_beside
from napari_av.store.records import Record
from napari_av.store.review import Review


def make_ready(
    folder: ResultFolder, fingerprint: str, name: str, remarks: list[str]
) -> tuple[Record | None, Review]:
    """What the folder holds of this picture. The caller holds its lock."""
    record, damaged = None, None
    try:
        record = folder.record()
    except NewerFormat:
        raise
    except InputError:
        damaged = keep_beside(folder.path / layout.RECORD)
    review = _readable_review(folder, record, name, remarks)
    if damaged:
        fate = "Its corrections were safe." if review else "Any corrections in it are not applied."
        remarks.append(
            f"{name}/{layout.RECORD} cannot be read, and is kept as {damaged.name}. {fate}"
        )
    if review and review.fingerprint != fingerprint:
        if Entry.read(name, folder).has_work:
            aside = set_aside_name()
            move_files(folder.path, folder.path / aside)
            remarks.append(f"{name} is now another picture: its grading is kept in {name}/{aside}.")
        record = review = None
    return record, review or Review(fingerprint=fingerprint)


def _readable_review(
    folder: ResultFolder, record: Record | None, name: str, remarks: list[str]
) -> Review | None:
    for path in (folder.grading / layout.REVIEW, folder.path / layout.PENDING):
        try:
            return folder.review(record)
        except NewerFormat:
            raise
        except InputError:
            if path.exists():
                remarks.append(
                    f"{name}'s {path.name} cannot be read, and is kept as {keep_beside(path).name}."
                    " The corrections in its result still hold; look at the photo again."
                )
    return folder.review(record)
