"""Saving and reopening a single result. docs/stored.md describes the folder."""

from pathlib import Path

from napari_av.base.errors import InputError, NewerFormat
from napari_av.result import Result
from napari_av.store import layout
from napari_av.store.folder import Encoded, ResultFolder
from napari_av.store.moves import move_files, set_aside_name
from napari_av.store.overlap import check_result
from napari_av.store.protocol import Edition
from napari_av.store.records import Record, Row, Stamp, automatic_values, is_masked
from napari_av.store.review import Review


def load(folder: str | Path) -> Result:
    """Reopen a saved result. It needs neither the photo nor the model that made it."""
    return ResultFolder.at(Path(folder)).load()[0]


def save_result(result: Result, folder: Path) -> None:
    write_result(result, ResultFolder.at(folder), None)


def write_result(
    result: Result,
    folder: ResultFolder,
    thumbnail: bytes | None,
    review: Review | None = None,
    automatic: Row | None = None,
) -> None:
    """Work in the folder that the result lacks is first set aside with its own result."""
    check_result(folder.path, result.source.path)
    encoded = Encoded.of(result, thumbnail)
    if automatic is None:
        automatic = {} if result.corrections else automatic_values(result.measurements)
    stamp = Stamp(
        signature=encoded.signature,
        edition=Edition.of(result),
        masked=is_masked(result),
        automatic=automatic,
    )
    review = review or Review(fingerprint=result.source.fingerprint, corrections=result.corrections)
    with folder.locked():
        old, earlier = _continued(folder, result)
        if earlier and earlier.has_work:
            added = tuple(event for event in review.history if event not in earlier.history)
            review = earlier.but(
                corrections=review.corrections,
                tuned=earlier.tuned | review.tuned,
                history=earlier.history + added,
            )
        if old and old.settings == result.settings:
            stamp = stamp.but(automatic=automatic or old.study.automatic)
            if old.study.masked == stamp.masked:
                stamp = stamp.but(origin=old.study.origin)
        folder.commit(encoded, stamp, review, result.source.path)


def _continued(folder: ResultFolder, result: Result) -> tuple[Record | None, Review | None]:
    """What the folder holds, if `result` goes on from it. Other work is set aside."""
    try:
        record = folder.record()
        review = folder.review(record)
    except NewerFormat:
        raise
    except InputError:
        if any(folder.path.glob(layout.ARRAYS)):  # or it is another program's result.json
            move_files(folder.path, folder.path / set_aside_name())
        return None, None
    if review is None:
        return None, None
    same_picture = review.fingerprint == result.source.fingerprint
    if same_picture and review.corrections == result.corrections[: len(review.corrections)]:
        return record, review
    if review.has_work or folder.grading.exists():
        move_files(folder.path, folder.path / set_aside_name())
    return None, None
