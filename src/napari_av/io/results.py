"""Saving and reopening a result. docs/formats.md describes the folder."""

import shutil
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from napari_av.classify.decision import Decision
from napari_av.classify.evidence import Evidence
from napari_av.corrections import Corrections
from napari_av.errors import InputError, NewerFormat, reading
from napari_av.io import records
from napari_av.io.archive import encode_arrays, read_arrays
from napari_av.io.atomic import write_atomically
from napari_av.io.label_maps import encode_labels
from napari_av.io.photos import Source
from napari_av.io.tables import encode_csv
from napari_av.measure.caliber import Centerlines
from napari_av.result import Provenance, Result
from napari_av.retina.field import Field
from napari_av.retina.landmarks import Landmarks
from napari_av.retina.quality import Quality
from napari_av.settings import Settings
from napari_av.vessels.ends import find_ends
from napari_av.vessels.graph import Graph


class _Description(BaseModel):
    """The fields of a `Result` that are stored as JSON."""

    source: Source
    settings: Settings
    corrections: Corrections
    provenance: Provenance
    field: Field
    landmarks: Landmarks
    quality: Quality | None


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
    description = _Description(
        **{name: getattr(result, name) for name in _Description.model_fields}
    )
    record = description.model_dump(mode="json")
    arrays = encode_arrays(_arrays(result))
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
        record | {"study": study or {}, "measurements": result.measurements},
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


def _arrays(result: Result) -> dict[str, NDArray]:
    graph, lines, decision = result.graph, result.centerlines, result.decision
    beside = np.flatnonzero((result.labels > 0) & ~graph.mask)  # where neighbors were parted
    arrays = {
        "mask": np.packbits(graph.mask),
        "labels": result.labels[graph.mask],
        "beside": beside,
        "beside_labels": result.labels.ravel()[beside],
        "point_steps": np.diff(graph.points, axis=0, prepend=np.zeros((1, 2), np.int32)),
        "widths": graph.widths,
        "starts": graph.starts,
        "joints": graph.joints,
        "artery": result.evidence.artery,
        "dissent_steps": np.diff(result.evidence.dissent, prepend=0),
        "station_starts": lines.starts,
        "stations": lines.points,
        "curvature": lines.curvature,
        "calibers": lines.calibers,
        **vars(decision),
    }
    if result.given is not None:
        arrays |= {
            "given_mask": np.packbits(result.given > 0),
            "given": result.given[result.given > 0],
        }
    return arrays


def load(folder: str | Path) -> Result:
    """Reopen a saved result. It needs neither the photo nor the model that made it."""
    folder = Path(folder)
    record = records.read_record(folder)
    with reading(folder, "a saved result"):
        stored = _Description.model_validate(record)
        stored.source = replace(stored.source, path=records.photo_path(folder, record))
        arrays = read_arrays(folder / Path(record["arrays"]).name)
        shape = stored.source.shape
        mask, labels = _unpack(arrays["mask"], arrays["labels"], shape)
        labels.ravel()[arrays["beside"]] = arrays["beside_labels"]
        points = np.cumsum(arrays["point_steps"], axis=0, dtype=np.int32)
        if (points < 0).any() or not mask[points[:, 1], points[:, 0]].all():
            raise ValueError("its centerlines do not fit its mask")
        graph = Graph(
            mask,
            stored.field.diameter,
            points,
            arrays["widths"],
            arrays["starts"],
            arrays["joints"],
        )
        return Result(
            **dict(stored),
            given=_unpack(arrays["given_mask"], arrays["given"], shape)[1]
            if "given" in arrays
            else None,
            graph=graph,
            ends=find_ends(graph),
            evidence=Evidence(arrays["artery"], np.cumsum(arrays["dissent_steps"])),
            centerlines=Centerlines(
                *(arrays[k] for k in ("station_starts", "stations", "curvature", "calibers"))
            ),
            decision=Decision(
                *(arrays[k] for k in ("classes", "confidence", "corrected", "point_classes"))
            ),
            labels=labels,
            stored_measurements=record["measurements"],
        )


def _unpack(bits: NDArray, values: NDArray, shape: tuple[int, int]) -> tuple[NDArray, NDArray]:
    if len(bits) != -(-shape[0] * shape[1] // 8):
        raise ValueError("its arrays are not of its photo's size")
    mask = np.unpackbits(bits, count=shape[0] * shape[1]).reshape(shape).view(bool)
    image = np.zeros(shape, np.uint8)
    image[mask] = values
    return mask, image
