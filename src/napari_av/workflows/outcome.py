"""What a run tells its user."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from napari_av.base.words import counted, some_of
from napari_av.store.placement import Placement
from napari_av.store.records import RATIOS, Row
from napari_av.store.rows import flags_of


@dataclass(frozen=True)
class Outcome:
    rows: list[Row]  # of this run's inputs
    computed: int
    earlier: int  # done before this run
    lapsed: list[str]  # the names whose acceptance was of other labels
    passed_over: str
    remarks: list[str]

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row["status"] != "ok"]

    @property
    def summary(self) -> str:
        earlier = f" ({self.earlier} of them earlier)" if self.earlier else ""
        text = f"{len(self.rows) - len(self.failed)} done{earlier}, {len(self.failed)} failed."
        if self.passed_over:
            text += f" Passed over: {self.passed_over}."
        if self.lapsed:
            text += (
                f" The acceptance has lapsed for {some_of(self.lapsed)}: review again,"
                " or go back to the earlier settings."
            )
        return text


def describe_passed_over(files: Sequence[Path], folders: Sequence[Path]) -> str:
    parts = []
    if files:
        suffixes = Counter(path.suffix.lower() or "no suffix" for path in files)
        kinds = some_of([suffix for suffix, _ in suffixes.most_common()])
        parts.append(f"{counted(len(files), 'other file')} ({kinds})")
    if folders:
        names = some_of([folder.name for folder in folders])
        parts.append(f"{counted(len(folders), 'folder')} that cannot be listed ({names})")
    return " and ".join(parts)


def study_remarks(rows: list[Row], placement: Placement) -> list[str]:
    def flagged(code: str) -> list[str]:
        return [str(row["name"]) for row in rows if code in flags_of(row)]

    measured = (row for row in rows if row["status"] == "ok" and row["review"] != "ungradable")
    renamed = [f"{old} to {new}" for old, new in placement.renamed.items()]
    sentences = {
        "No AVR (see the column reason) for": [
            str(row["name"]) for row in measured if not any(map(row.get, RATIOS))
        ],
        "Renamed, with any corrections": renamed,
        "Now another picture, so the grading is set aside until the earlier one returns": (
            placement.set_aside
        ),
        "The photo is missing for": flagged("photo_missing"),
        "Not measured by the study's protocol (see the column departure)": flagged("departs"),
        "No microns, since the scale is not believable (see the column notes), for": flagged(
            "unbelievable_scale"
        ),
        "The photo shows the other eye than the manifest says": flagged("eye_conflict"),
    }
    return [f"{text}: {some_of(names)}." for text, names in sentences.items() if names]
