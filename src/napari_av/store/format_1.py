"""Reading what napari-av 0.1.0 stored. Its files change only when a result is saved anew."""

from pathlib import Path

from napari_av.store import layout
from napari_av.store.documents import Json, read_json
from napari_av.store.protocol import Edition
from napari_av.store.records import Origin, Record, Stamp, automatic_values, sign
from napari_av.store.review import Review, Verdict, read_review

_RECIPE_LENGTH = 32  # a mask's digest follows it
_SAVING_SECONDS = 60


def stamp(record: Json) -> Stamp:
    noted, measurements, provenance = record["study"], record["measurements"], record["provenance"]
    origin = None
    if "digest" in noted:
        origin = Origin(
            status=noted["status"],
            digest=noted["digest"],
            mask=noted["recipe"][_RECIPE_LENGTH:],
            disc=_disc(record) if provenance["method"] == "labels" else None,
        )
    own_model = provenance["model"] if record["settings"]["classifier"]["model"] else ""
    untouched = not (record["corrections"] or noted.get("tuned"))
    return Stamp(
        revision=record["arrays"],
        # An acceptance was noted as the digest of the labels, and only while it held.
        signature=sign(noted.get("accepted") or record["arrays"], measurements),
        edition=Edition(version=provenance["versions"]["napari-av"], model=own_model),
        origin=origin,
        masked=bool(origin and origin.mask),
        automatic=automatic_values(measurements) if untouched else {},
    )


def _disc(record: Json) -> tuple[float, float, float]:
    disc = record["landmarks"]["disc"]
    return disc["x"], disc["y"], disc["diameter"]


def review(folder: Path, record: Record) -> Review:
    noted = read_json(folder / layout.RECORD, "a saved result")["study"]
    corrections, verdict = record.corrections, None
    pending = pending_review(folder)
    if pending and pending.fingerprint == record.source.fingerprint:
        corrections = pending.corrections
    if noted.get("accepted"):
        verdict = Verdict(
            kind="accepted", signature=record.study.signature, corrections=record.corrections
        )
    return Review(
        fingerprint=record.source.fingerprint,
        corrections=corrections,
        tuned=noted.get("tuned", {}),
        verdict=verdict,
    )


def pending_review(folder: Path) -> Review | None:
    path = folder / layout.PENDING
    return read_review(path) if path.exists() else None


def untouched_files(folder: Path, record: Record) -> list[str]:
    """No digests were kept, so the files that are as old as the arrays count as ours."""
    arrays = folder / record.arrays
    if not arrays.exists():
        return []
    saved = arrays.stat().st_mtime
    paths = (folder / name for name in (layout.LABELS, layout.SECTIONS, layout.THUMBNAIL))
    return [p.name for p in paths if p.exists() and p.stat().st_mtime < saved + _SAVING_SECONDS]


def failures(study: Path) -> dict[str, tuple[str, str]]:
    """The path and the reason of each input that failed, by name."""
    listed = read_json(study / layout.FAILURES, "a list of failures")["failures"]
    return {name: (failure["path"], failure["reason"]) for name, failure in listed.items()}
