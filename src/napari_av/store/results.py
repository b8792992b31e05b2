"""Saving and reopening a result. docs/formats.md describes the folder."""

import shutil
import uuid
from pathlib import Path
from typing import Any

from napari_av.base.archive import encode_arrays, read_arrays
from napari_av.base.atomic import write_atomically
from napari_av.base.errors import InputError, NewerFormat, reading
from napari_av.imaging.label_maps import encode_labels
from napari_av.result import Result
from napari_av.store import records
from napari_av.store.contents import arrays_of, assemble, describe
from napari_av.store.csv_files import encode_csv


def save_result(
    result: Result,
    folder: Path,
    *,
    study: dict[str, Any] | None = None,
    thumbnail: bytes | None = None,
    revises: bool = False,
) -> None:
    """Write the record last, so that an interruption leaves the earlier result whole.

    `study` is kept in the record for batch runs and reviews. Unless this result `revises` the
    corrections in the folder, any that it lacks are first set aside with their result.
    """
    record = describe(result)
    arrays = encode_arrays(arrays_of(result))
    name = records.arrays_name(arrays)
    old = None if revises else _set_aside(folder, record)
    # Saving a study's result again as it is must not cost it its review.
    unchanged = old is not None and (old["arrays"], old.get("settings")) == (
        name,
        record["settings"],
    )
    if old and unchanged and study is None:
        study = old["study"]
    columns = result.section_columns
    write_atomically(folder / name, arrays)
    write_atomically(folder / "av.png", encode_labels(result.labels))
    write_atomically(
        folder / "sections.csv",
        encode_csv(columns, zip(*(c.tolist() for c in columns.values()), strict=True)),
    )
    if thumbnail:
        write_atomically(folder / records.THUMBNAIL, thumbnail)
    elif not unchanged:
        (folder / records.THUMBNAIL).unlink(missing_ok=True)
    record |= {"arrays": name, "relative_photo": records.relative_path(result.source.path, folder)}
    records.write_json(
        folder / records.RECORD,
        record | {"study": study or {}},
    )
    for stale in [*folder.glob("arrays-*.npz"), *folder.glob(".*.partial")]:
        if stale.name != name:
            stale.unlink(missing_ok=True)


def _set_aside(folder: Path, new: records.Record) -> records.Record | None:
    """Keep a copy of corrections that `new` lacks. Returns the folder's record, if it reads."""
    if not records.is_result(folder):
        return None
    old = None
    try:
        old = records.read_record(folder)
        corrections = records.latest_corrections(folder, old)
        same_photo = old["source"]["fingerprint"] == new["source"]["fingerprint"]
        keep = corrections and not (
            same_photo and corrections == new["corrections"][: len(corrections)]
        )
    except NewerFormat:
        raise
    except InputError:
        keep = True  # it may hold corrections that can be rescued by hand
    if keep:
        aside = folder / f"{records.SET_ASIDE}{uuid.uuid4().hex[:8]}"
        aside.mkdir()
        for file in filter(Path.is_file, folder.iterdir()):
            shutil.copy2(file, aside)
    (folder / records.JOURNAL).unlink(missing_ok=True)
    return old


def load(folder: str | Path) -> Result:
    """Reopen a saved result. It needs neither the photo nor the model that made it."""
    folder = Path(folder)
    record = records.read_record(folder)
    with reading(folder, "a saved result"):
        arrays = read_arrays(folder / Path(record["arrays"]).name)
        return assemble(record, arrays, folder, records.photo_path(folder, record))
