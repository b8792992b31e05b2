"""The agreement of the two eyes, of visits, and of graders."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from napari_av.workflows.report.charts import Chart, bland_altman
from napari_av.workflows.report.photos import (
    MICRONS,
    PIXELS,
    RATIOS,
    Measure,
    Outcome,
    PhotoRow,
    Row,
    Values,
    read_values,
)
from napari_av.workflows.report.statistics import Agreement, agreement

_FEWEST_PAIRS = 3
_MOST_CAMERAS = 4
_VERDICTS = ("accepted", "ungradable")


@dataclass(frozen=True)
class Pair:
    first: Values
    second: Values
    optics: str | None  # None if the two differ in it


@dataclass(frozen=True)
class Line:
    measure: Measure
    optics: str
    agreement: Agreement


@dataclass(frozen=True)
class Comparison:
    title: str
    direction: str
    remark: str
    lines: list[Line]
    charts: list[Chart]


def within_participants(photos: list[PhotoRow]) -> list[Comparison]:
    known = [p for p in photos if p.outcome == Outcome.MEASURED and p.participant and p.eye]
    known.sort(key=lambda photo: (_natural(photo.visit), photo.name))
    eyes = _pairs(known, lambda p: (p.participant,), _are_fellows)
    visits = _pairs(known, lambda p: (p.participant, p.eye), lambda a, b: a.visit != b.visit)
    shots = _pairs(known, lambda p: (p.participant, p.eye), lambda a, b: a.visit == b.visit)
    by_name = "Each eye's first two measured visits, in the order of their names."
    comparisons = (
        _compare("The two eyes", "Left minus right", eyes, "One visit of each participant."),
        _compare("Visits", "Second minus first", visits, by_name),
        _compare("Two photos at one visit", "Second minus first", shots, "One pair of each eye."),
    )
    return [comparison for comparison in comparisons if comparison.lines]


def between_graders(
    photos: list[PhotoRow], second_graders: Mapping[str, Sequence[Row]]
) -> list[Comparison]:
    """Only accepted photos count, since a photo that nobody looked at agrees with itself."""
    accepted = [Pair(p.automatic, p.values, p.optics) for p in photos if p.review == "accepted"]
    comparisons = [_with_automatic("The first grader", accepted)]
    by_name = {photo.name: photo for photo in photos}
    for grader, rows in second_graders.items():
        judged = [
            (by_name[row["name"]], row)
            for row in rows
            if row.get("review") in _VERDICTS and row["name"] in by_name
        ]
        comparisons += _of_second_grader(grader, judged)
    return [comparison for comparison in comparisons if comparison.lines]


def _of_second_grader(grader: str, judged: list[tuple[PhotoRow, Row]]) -> list[Comparison]:
    graded = [
        (photo, read_values(row, photo.microns_per_pixel))
        for photo, row in judged
        if row["review"] == "accepted"
    ]
    both = [Pair(p.values, values, p.optics) for p, values in graded if p.review == "accepted"]
    automatic = [Pair(photo.automatic, values, photo.optics) for photo, values in graded]
    same = [photo.review == row["review"] for photo, row in judged if photo.review in _VERDICTS]
    remark = f"They agree on whether a photo is gradable for {sum(same):,} of {len(same):,}."
    return [
        _compare(f"{grader} and the first grader", "Second minus first", both, remark),
        _with_automatic(grader, automatic),
    ]


def _with_automatic(grader: str, pairs: list[Pair]) -> Comparison:
    title = f"{grader} and the automatic values"
    return _compare(title, "Graded minus automatic", pairs, "Accepted photos, edited or not.")


def _natural(text: str) -> list[str | int]:
    """So that visit 10 follows visit 9."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", text)]


def _are_fellows(a: PhotoRow, b: PhotoRow) -> bool:
    return (a.eye, b.eye) == ("right", "left") and a.visit == b.visit


def _pairs(
    photos: list[PhotoRow],
    subject: Callable[[PhotoRow], tuple[str, ...]],
    fit: Callable[[PhotoRow, PhotoRow], bool],
) -> list[Pair]:
    """The first pair that fits, for each subject, so that none weighs twice."""
    groups = defaultdict(list)
    for photo in photos:
        groups[subject(photo)].append(photo)
    pairs = []
    for group in groups.values():
        for a, b in _candidates(group):
            if fit(a, b):
                pairs.append(Pair(a.values, b.values, a.optics if a.optics == b.optics else None))
                break
    return pairs


def _candidates(group: list[PhotoRow]) -> Iterator[tuple[PhotoRow, PhotoRow]]:
    """Each photo with the group's first, and both ways with its neighbor: linear, yet enough."""
    for before, photo in pairwise(group):
        yield from ((group[0], photo), (before, photo), (photo, before))


def _compare(title: str, direction: str, pairs: list[Pair], remark: str) -> Comparison:
    wanted = [(measure, "", pairs) for measure in (*RATIOS, *MICRONS)]
    # Cameras differ in their pixels, and pooling them would pass for agreement.
    cameras = Counter(pair.optics for pair in pairs if pair.optics)
    for optics, _ in cameras.most_common(_MOST_CAMERAS):
        own = [pair for pair in pairs if pair.optics == optics]
        if not all(_has_microns(pair) for pair in own):
            wanted += [(measure, optics, own) for measure in PIXELS]
    lines, charts = [], []
    for measure, optics, among in wanted:
        given = [
            (pair.first[measure], pair.second[measure])
            for pair in among
            if measure in pair.first and measure in pair.second
        ]
        if len(given) >= _FEWEST_PAIRS:
            values = np.array(given)
            found = agreement(values)
            lines.append(Line(measure, optics, found))
            if measure in RATIOS:
                charts.append(bland_altman(measure.heading, direction, values, found.difference))
    return Comparison(title, direction, remark, lines, charts)


def _has_microns(pair: Pair) -> bool:
    return all(any(measure in side for measure in MICRONS) for side in (pair.first, pair.second))
