"""Comparing the visits of every eye in a study, for changes.csv."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.errors import InputError
from napari_av.base.progress import Progress, silent
from napari_av.result import Result
from napari_av.store.csv_files import encode_csv
from napari_av.store.documents import VERSION
from napari_av.store.study import Study
from napari_av.workflows.compare_columns import COLUMNS, MEASURES
from napari_av.workflows.comparison import Comparison, compare_visits
from napari_av.workflows.opening import open_folder

FILE = "changes.csv"
_NUMBERED = re.compile(r"(\D*?)((?:(?<!\w)-)?\d+(?:\.\d+)?)(\D*)")  # 2, V10, day -7, 1.5 years
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d([ T].*)?)?")

Row = dict[str, str | float | None]


@dataclass(frozen=True)
class ComparedStudy:
    rows: list[Row]  # of changes.csv
    remarks: list[str]
    summary: str


@dataclass(frozen=True)
class _Visit:
    name: str
    participant: str
    eye: str
    visit: str
    problem: str  # why its photo cannot be compared


def compare_study(study: Study, progress: Progress = silent) -> ComparedStudy:
    """Compare every two visits of each eye, and write changes.csv."""
    eyes = _eyes(study)
    if not eyes:
        raise InputError(
            f"No photo in {study.folder} has a participant: run classify with a --manifest first."
        )
    study.check_writable()
    pairs = [pair for visits in eyes for pair in combinations(visits, 2)]
    repeats = [(a, b) for a, b in pairs if a.visit and a.visit == b.visit]
    pairs = [(a, b) for a, b in pairs if not a.visit or a.visit != b.visit]
    rows = []
    for done, (first, second) in enumerate(pairs):
        progress(f"Comparing {first.name} with {second.name}", done / len(pairs))
        rows.append(_row(study, first, second))

    remarks = list(_copies(study))
    for row in rows:
        if said := " ".join(str(row[column]) for column in ("reason", "notes") if row[column]):
            remarks.append(f"{row['first']} and {row['second']}: {said}")
    remarks += [f"{a.name} and {b.name} are of one visit, and not compared." for a, b in repeats]
    if alone := sum(len(visits) == 1 for visits in eyes):
        remarks.append(f"Eyes with only one photo: {alone}.")
    if any(_own_order(visits) is None for visits in eyes if len(visits) > 1):
        remarks.append("Visits without a number or an ISO date follow the manifest's order.")

    names = [column.name for column in COLUMNS]
    table = encode_csv(names, ([row[name] for name in names] for row in rows))
    remarks += study.write_file(FILE, table)
    measured = sum(row["avr_change_percent"] is not None for row in rows)
    summary = f"Measured the change in {measured} of {len(rows)} pairs: {study.folder / FILE}"
    return ComparedStudy(rows, remarks, summary)


def other_visits(study: Study, name: str) -> list[str]:
    """The other measured photos of this photo's eye, in the order of their visits."""
    return [v.name for v in _visits_with(study, name) if v.name != name and not v.problem]


def in_visit_order(study: Study, one: str, other: str) -> tuple[str, str]:
    """Two photos of one eye, the earlier first."""
    first, second = sorted((one, other), key=[v.name for v in _visits_with(study, one)].index)
    return first, second


def _visits_with(study: Study, name: str) -> list[_Visit]:
    return next((visits for visits in _eyes(study) if any(v.name == name for v in visits)), [])


def _eyes(study: Study) -> list[list[_Visit]]:
    """Each eye's photos, from the first visit to the last."""
    rows = {row["name"]: row for row in study.rows()}
    eyes: dict[tuple[str, str], list[_Visit]] = defaultdict(list)
    for name in study.manifest_order():
        row = rows.get(name)
        if row and row.get("participant"):
            unusable = row["status"] != "ok" or row.get("review") == "ungradable"
            problem = f"{name} has no values. {row['reason']}" if unusable else ""
            participant, eye = str(row["participant"]), str(row.get("eye") or "")
            visit = _Visit(name, participant, eye, str(row["visit"] or ""), problem)
            eyes[participant, eye].append(visit)
    return [_own_order(visits) or visits for visits in eyes.values()]


def _own_order(visits: Sequence[_Visit]) -> list[_Visit] | None:
    """None unless their names tell: "post" sorts before "pre", and 03/04 may be either month."""
    if all(_ISO_DATE.fullmatch(visit.visit) for visit in visits):
        return sorted(visits, key=lambda visit: visit.visit)
    numbers, wordings = {}, set()
    for visit in visits:
        if not (match := _NUMBERED.fullmatch(visit.visit)):
            return None
        before, number, after = match.groups()
        numbers[visit] = float(number)
        wordings.add((before.strip().casefold(), after.strip().casefold().removesuffix("s")))
    return sorted(visits, key=numbers.__getitem__) if len(wordings) == 1 else None


def _row(study: Study, first: _Visit, second: _Visit) -> Row:
    row: Row = dict.fromkeys(column.name for column in COLUMNS)
    row.update(participant=first.participant, eye=first.eye, first=first.name, second=second.name)
    row.update(format=VERSION, first_visit=first.visit, second_visit=second.visit)
    try:
        comparison = compare_visits(*_load(study, first), *_load(study, second))
    except InputError as error:
        return row | {"reason": str(error)}
    return row | _values(comparison)


def _load(study: Study, visit: _Visit) -> tuple[Result, NDArray[np.uint8]]:
    if visit.problem:
        raise InputError(visit.problem)
    _, result, photo = open_folder(study.folder / visit.name, grader="")
    if photo is None:
        raise InputError(f"The photo of {visit.name} is not at hand, and registering needs it.")
    return result, photo.pixels


def _values(comparison: Comparison) -> Row:
    labels = [vessel.label for vessel in comparison.vessels]
    row: Row = {
        "arteries": labels.count(ARTERY),
        "veins": labels.count(VEIN),
        "scale": comparison.scale,
        "reason": comparison.reason,
        "notes": " ".join(comparison.notes),
    }
    changes = comparison.crae, comparison.crve, comparison.avr
    for measure, change in zip(MEASURES, changes, strict=True):
        if change:
            row[f"{measure}_change_percent"] = change.percent
            row[f"{measure}_change_se_percent"] = change.error
    return row


def _copies(study: Study) -> Iterator[str]:
    """Across the whole study, since a copy filed under another participant is a mix-up too."""
    names = defaultdict(list)
    for name, fingerprint in study.fingerprints().items():
        names[fingerprint].append(name)
    for alike in names.values():
        if len(alike) > 1:
            yield f"These are copies of one picture: {', '.join(sorted(alike))}."
