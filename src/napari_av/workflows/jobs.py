"""One input of a study: its name, whether its result is current, and computing it."""

import errno
import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path

from pydantic import TypeAdapter

from napari_av.anatomy.corrections import Corrections
from napari_av.base.errors import InputError, describe, reading
from napari_av.classify.methods import model_digest, model_file
from napari_av.imaging.images import is_hidden, located
from napari_av.imaging.networks import MODELS
from napari_av.label_pipeline import measure_labels
from napari_av.pipeline import Pipeline
from napari_av.settings import Settings
from napari_av.store import records
from napari_av.store.listing import find_photos, stem_name
from napari_av.store.results import save_result
from napari_av.store.study import REPORT, TABLE, Study
from napari_av.workflows.datasets import only
from napari_av.workflows.thumbnail import encode_thumbnail


def find_inputs(inputs: Sequence[Path], out: Path) -> dict[Path, str]:
    """Each input file once, with the name that it would like: its stem, under its subfolder."""
    listed = [
        (located(path), stem_name(path, given if given.is_dir() else given.parent))
        for given in inputs
        for path in (find_photos(given, skip=out) if given.is_dir() else [given])
    ]
    found = dict(reversed(listed))
    found = {path: found[path] for path, _ in listed}
    places = {(stem.casefold(), path.parent) for path, stem in found.items()}
    if len(places) > len({stem for stem, _ in places}) and len({p.drive for p in found}) == 1:
        # As in `classify patients/*`, only the folders that were named tell the photos apart.
        root = Path(os.path.commonpath([path.parent for path in found]))
        found = {path: stem_name(path, root) for path in found}
    if not found:
        raise InputError(f"There are no photos in {', '.join(map(str, inputs))}.")
    return found


def assign_names(wanted: dict[Path, str], study: Study) -> dict[Path, str]:
    """Give every input a name of its own. A file keeps the one that it has in the study."""
    stored = study.records()[0]
    holders = {name: Path(failure["path"]) for name, failure in study.failures().items()}
    holders |= {
        name: records.photo_path(study.folder / name, r) or Path() for name, r in stored.items()
    }
    names = {path: name for name, path in holders.items() if path in wanted}
    gone = {
        name: r["study"].get("digest") for name, r in stored.items() if not holders[name].is_file()
    }
    for path in (
        path for path in wanted if gone and path not in names and os.access(path, os.R_OK)
    ):
        digest = file_digest(path)
        alike = [name for name in gone if gone[name] == digest]
        if alike:  # a photo that was moved or renamed keeps its result
            names[path] = wanted[path] if wanted[path] in alike else alike[0]
            holders[names[path]] = path
            del gone[names[path]]
    # Case is folded, as Windows and macOS fold it.
    taken = {name.casefold(): path for name, path in holders.items()}
    taken |= dict.fromkeys((TABLE, REPORT, records.FAILURES), Path())
    for path, stem in wanted.items():
        for name in () if path in names else _candidates(path, stem, taken.get(stem.casefold())):
            holder = taken.get(name.casefold())
            if holder is None or (
                holder not in wanted and _has_moved_to(path, holder, stored.get(name))
            ):
                names[path], taken[name.casefold()] = name, path
                break
    return {path: names[path] for path in wanted}


def _candidates(path: Path, stem: str, holder: Path | None) -> Iterator[str]:
    # Windows would drop a last dot or space from a folder's name, and a study skips hidden ones.
    stem = "/".join(f"_{part}" if is_hidden(part) else part for part in stem.split("/")).rstrip(
        ". "
    )
    folders = [part for part in path.parent.parts[1:] if part not in (holder or Path()).parts]
    mark = folders[-1] if folders else path.suffix[1:]
    return chain([stem, f"{stem}_{mark}"], (f"{stem}_{number}" for number in count(2)))


def _has_moved_to(path: Path, holder: Path, record: records.Record | None) -> bool:
    if record is None:
        return holder.name == path.name and not holder.exists()
    return path.is_file() and record["study"].get("digest") == file_digest(path)


def file_digest(path: Path) -> str:
    with reading(path, "a file"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def recipe_of(settings: Settings, disc: tuple[float, float, float] | None) -> str:
    """A digest of all that a result depends on, other than its own files."""
    files = [
        model_file(settings.classifier),
        *(MODELS / n for n in ("vessels.onnx", "landmarks.onnx", "consistency.json")),
    ]
    parts = settings.model_dump_json(exclude={"classifier": {"model"}}), disc, version("napari-av")
    return hashlib.sha256(
        repr((parts, [model_digest(file) for file in files])).encode()
    ).hexdigest()[:32]


@dataclass(frozen=True)
class Job:
    name: str
    path: Path
    folder: Path
    settings: Settings
    recipe: str
    masks: list[Path] | None = None  # those that pair with it, if masks were given
    disc: tuple[float, float, float] | None = None  # given if the file is a label map

    def is_current(self, record: records.Record | None) -> bool:
        if record is None or not all(
            (self.folder / n).is_file() for n in ("av.png", "sections.csv")
        ):
            return False
        try:
            if (
                records.arrays_name((self.folder / record["arrays"]).read_bytes())
                != record["arrays"]
            ):
                return False
            stamp = record["study"]
            same_file = stamp.get("status") == self._status() or stamp.get("digest") == file_digest(
                self.path
            )
            settled = records.latest_corrections(self.folder, record) == record["corrections"]
            return same_file and settled and stamp.get("recipe") == self._recipe()
        except (InputError, OSError):
            return False

    def follow(self, record: records.Record) -> None:
        """Note that a current result's photo has been moved, copied or touched."""
        noted = record["source"].get("path"), record["study"].get("status")
        if noted != (str(self.path), self._status()):
            records.note_photo(self.folder, self.path, status=self._status())

    def run(self) -> str | None:
        """Compute and save the result. Returns why that failed, if it did."""
        try:
            self._compute()
        except Exception as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise  # the rest would fail alike
            self._withdraw_labels()
            reason = (
                str(error)
                if isinstance(error, InputError)
                else f"{type(error).__name__}: {describe(error)}."
            )
            return reason.replace(str(self.path), self.path.name)
        return None

    def _withdraw_labels(self) -> None:
        """Remove `av.png` if it is of what the file was before."""
        with suppress(InputError, OSError):
            if records.read_record(self.folder)["study"].get("digest") != file_digest(self.path):
                (self.folder / "av.png").unlink()

    def _compute(self) -> None:
        with reading(self.path, "a file"):
            stamp: dict[str, object] = {
                "status": self._status(),
                "digest": file_digest(self.path),
                "recipe": self._recipe(),
            }
        if self.disc:
            result, pixels = measure_labels(self.path, self.disc, self.settings), None
        else:
            pipeline = Pipeline(self.path, self._mask())
            corrections, review = self._review_of(pipeline.photo.source.fingerprint)
            stamp["tuned"] = tuned = review.get("tuned", {})
            result = pipeline.run(self.settings.changed(**tuned), corrections)
            pixels, labels = pipeline.photo.pixels, records.labels_digest(result.labels)
            # Acceptance was of the labels as they were.
            stamp["accepted"] = labels if review.get("accepted") == labels else None
        save_result(result, self.folder, study=stamp, thumbnail=encode_thumbnail(result, pixels))

    def _review_of(self, fingerprint: str) -> tuple[Corrections, records.Record]:
        """This picture's corrections, also if they were set aside while another took its place."""
        aside = self.folder.glob(f"{records.SET_ASIDE}*")
        for folder in (self.folder, *sorted(aside, key=lambda folder: -folder.stat().st_mtime)):
            with suppress(ValueError):  # there is none, or saving will set it aside
                record = records.read_record(folder)
                if record["source"].get("fingerprint") == fingerprint:
                    corrections = records.latest_corrections(folder, record)
                    return TypeAdapter(Corrections).validate_python(corrections), record["study"]
        return (), {}

    def _mask(self) -> Path | None:
        if self.masks == []:
            raise InputError(f"{self.path} has no vessel mask of the same stem.")
        return only(self.masks) if self.masks else None

    def _recipe(self) -> str:
        mask = self._mask()
        return self.recipe + (file_digest(mask) if mask else "")

    def _status(self) -> list[int]:
        status = self.path.stat()
        return [status.st_size, status.st_mtime_ns]
