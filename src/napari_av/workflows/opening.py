"""Where a session's result lies, and opening it with its photo for the grader whose it is."""

from pathlib import Path

from napari_av.base.errors import InputError
from napari_av.imaging.photos import Photo, read_photo
from napari_av.pipeline import Pipeline
from napari_av.result import Result
from napari_av.store import layout
from napari_av.store.checkout import Checkout
from napari_av.store.folder import Encoded, ResultFolder
from napari_av.store.protocol import Edition, Protocol
from napari_av.store.records import Record, automatic_values, is_masked
from napari_av.store.review import Review
from napari_av.store.study import Study
from napari_av.workflows.thumbnail import encode_thumbnail


def open_folder(path: Path, grader: str) -> tuple[Checkout, Result, Photo | None]:
    folder, study = ResultFolder.at(path), Study.around(path)
    if layout.GRADING in folder.path.parts:
        raise InputError(f"{path} is kept by its study: open the photo's own folder.")
    name = result_name(folder.path, study)
    enrolled = (study.state.grader(grader) or study.enroll(grader)) if study and grader else None
    if study and enrolled and enrolled.role == "second":
        own = folder.of_second_grader(grader)
        if not layout.is_result(own.path):
            _begin_second_grading(folder, own, study.protocol)
        folder = own
    result, record = folder.load()
    return Checkout(folder, record, name), result, _photo_of(result)


def load_as_in_table(path: Path) -> Result:
    """A saved result at the scale that its study gives it."""
    folder, study = ResultFolder.at(path), Study.around(path)
    result = folder.load()[0]
    scale = study.scale_of(result_name(folder.path, study)) if study else None
    return result.rescaled(scale) if scale else result


def result_name(folder: Path, study: Study | None) -> str:
    return folder.relative_to(study.folder).as_posix() if study else folder.name


def place_in_study(study: Study, stem: str, result: Result) -> Path:
    """Where a result from outside would go, unless its picture has other corrections there."""
    place = study.place_for(stem, result.source.fingerprint)
    theirs = place.review(place.record())
    if theirs and theirs.corrections != result.corrections[: len(theirs.corrections)]:
        raise InputError(f"{place.path} has other corrections to this photo: open that result.")
    first = Protocol(settings=result.settings, edition=Edition.of(result))
    study.update(lambda state: state.but(protocol=state.protocol or first))
    return place.path


def find_again(checkout: Checkout, study: Study | None) -> Path:
    """The folder that has this picture now, or else the one that had it."""
    path = layout.photo_folder(checkout.folder.path)
    entries = study.entries() if study else []
    alike = [e.folder.path for e in entries if e.fingerprint == checkout.review.fingerprint]
    return path if path in alike or not alike else alike[0]


def _photo_of(result: Result) -> Photo | None:
    """None for a label map, and for a photo that is no longer where it was."""
    if result.quality is None or result.source.path is None:
        return None
    try:
        photo = read_photo(result.source.path)
    except InputError:
        return None
    return photo if photo.source.fingerprint == result.source.fingerprint else None


def _begin_second_grading(
    first: ResultFolder, own: ResultFolder, protocol: Protocol | None
) -> None:
    """Give a second grader the automatic result, with nothing in it of the first one's."""
    result, record = first.load()
    review, photo, stamp = first.review(record), None, record.study
    if record.corrections or (review and review.tuned) or _has_graders_mask(record):
        photo = _photo_of(result)
        if photo is None:
            raise InputError(f"The photo of {first.path.name} is missing, so it cannot be graded.")
        result = _automatic_result(result, record, photo, protocol)
        stamp = stamp.but(edition=Edition.of(result), masked=is_masked(result))
    encoded = Encoded.of(result, encode_thumbnail(result, photo.pixels) if photo else None)
    stamp = stamp.but(signature=encoded.signature, automatic=automatic_values(result.measurements))
    with own.locked():
        present = first.record()
        if present is None or present.source.fingerprint != record.source.fingerprint:
            raise InputError(f"{first.path.name} has just been renamed or replaced: open it again.")
        if not layout.is_result(own.path):
            begun = own.review(None) or Review(fingerprint=record.source.fingerprint)
            own.commit(encoded, stamp, begun, record.photo(first.path))


def _has_graders_mask(record: Record) -> bool:
    """One that no run gave."""
    origin = record.study.origin
    return record.study.masked and not (origin and origin.mask)


def _automatic_result(
    graded: Result, record: Record, photo: Photo, protocol: Protocol | None
) -> Result:
    mask = None if _has_graders_mask(record) else graded.given
    return Pipeline(photo, mask).run(protocol.settings if protocol else graded.settings)
