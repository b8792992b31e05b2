"""A study's folder: its results, its failures, and the table and report made from them."""

import re
from itertools import chain, count
from pathlib import Path
from typing import Any

from napari_av.base.atomic import write_atomically
from napari_av.base.errors import InputError, NewerFormat
from napari_av.store import records
from napari_av.store.csv_files import encode_csv
from napari_av.store.listing import find_results
from napari_av.store.records import FAILURES
from napari_av.workflows.report import render_report

TABLE, REPORT = "measurements.csv", "report.html"
TABLE_VERSION = 1
# The version stands first, so that the byte-order mark never clings to a column that scripts read.
_LEADING = (
    *("format", "name", "status", "reason", "eye", "disc_x", "disc_y", "disc_diameter_px"),
    *("fovea_x", "fovea_y", "crae_px", "crve_px", "avr", "reviewed", "file"),
)
Row = dict[str, Any]


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._read: dict[str, tuple[tuple[int, int], records.Record]] = {}

    @classmethod
    def around(cls, result: Path) -> "Study | None":
        """The study that a result's folder is part of."""
        return next((cls(p) for p in result.resolve().parents if (p / FAILURES).is_file()), None)

    def records(self) -> tuple[dict[str, records.Record], dict[str, str]]:
        """The results' records by name, and why the damaged ones cannot be read."""
        found, damaged = {}, {}
        for folder in find_results(self.folder) if self.folder.is_dir() else ():
            name, status = (
                folder.relative_to(self.folder).as_posix(),
                (folder / records.RECORD).stat(),
            )
            stamp = status.st_mtime_ns, status.st_ino
            try:
                if name not in self._read or self._read[name][0] != stamp:
                    self._read[name] = stamp, records.read_record(folder)
                found[name] = self._read[name][1]
            except InputError as error:
                if any(folder.glob("arrays-*.npz")):  # or it is another program's file
                    damaged[name] = str(error)
        return found, damaged

    def failures(self) -> dict[str, dict[str, str]]:
        """The path and reason of each input that failed, by name."""
        try:
            listed = records.read_json(self.folder / FAILURES, "a list of failures")["failures"]
            return {name: {"path": f["path"], "reason": f["reason"]} for name, f in listed.items()}
        except NewerFormat:
            raise
        except (InputError, LookupError, TypeError, AttributeError):
            return {}  # the next run finds them again

    def check_folder(self) -> None:
        """Refuse a folder in which the table or the report would replace a file of the user's."""
        if self.folder.is_file():
            raise InputError(f"{self.folder} is a file, but a study needs a folder.")
        for name, mark in ((TABLE, b"disc_diameter_px"), (REPORT, b"napari-av study")):
            if (path := self.folder / name).is_file() and mark not in path.read_bytes():
                raise InputError(f"{path} is not napari-av's, so choose another folder.")

    def rows(self) -> list[Row]:
        found, damaged = self.records()
        rows: dict[str, Row] = {
            name: {"status": "failed", "reason": why} for name, why in damaged.items()
        }
        for name, record in found.items():
            file = Path(record["source"].get("path") or "").name
            rows[name] = record["measurements"] | {
                "status": "ok",
                "reviewed": records.is_reviewed(record),
                "file": file,
            }
        for name, failure in self.failures().items():
            rows[name] = {
                "status": "failed",
                "reason": failure["reason"],
                "file": Path(failure["path"]).name,
            }
        return [rows[name] | {"format": TABLE_VERSION, "name": name} for name in sorted(rows)]

    def place_for(self, stem: str, fingerprint: str) -> Path:
        """The folder for one more result: under its stem, unless another photo has that."""
        stem = re.sub(r'[<>:"/\\|?*]', "_", stem).strip(". ") or "photo"
        held = self.records()[0]
        names = chain([stem], (f"{stem}_{number}" for number in count(2)))
        return self.folder / next(
            name
            for name in names
            if not (self.folder / name).exists()
            or (name in held and held[name]["source"].get("fingerprint") == fingerprint)
        )

    def review_order(self) -> list[Row]:
        return by_urgency(self.rows())

    def publish(self, failures: dict[str, dict[str, str]] | None = None) -> list[Row]:
        """Write the table and the report anew from what the folder holds."""
        if failures is not None:
            records.write_json(self.folder / FAILURES, {"failures": failures})
        rows = self.rows()
        columns = list(dict.fromkeys([*_LEADING, *(name for row in rows for name in row)]))
        write_atomically(
            self.folder / TABLE,
            encode_csv(columns, ([row.get(c) for c in columns] for row in rows)),
        )
        failed = [row for row in rows if row["status"] != "ok"]
        write_atomically(
            self.folder / REPORT, render_report(by_urgency(rows), failed).encode(errors="replace")
        )
        return rows


def by_urgency(rows: list[Row]) -> list[Row]:
    """The measured photos: those not yet reviewed first, and among them the most doubtful."""
    measured = (row for row in rows if row["status"] == "ok")
    return sorted(measured, key=lambda row: (row["reviewed"], -(row.get("review_priority") or 0)))
