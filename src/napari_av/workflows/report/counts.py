"""How many photos came to each outcome, and why."""

import re
from collections import defaultdict
from dataclasses import dataclass

from napari_av.workflows.report.photos import Outcome, PhotoRow

_NUMBER = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?)")


@dataclass(frozen=True)
class Cause:
    outcome: Outcome
    sentence: str
    names: list[str]


def causes(photos: list[PhotoRow]) -> list[Cause]:
    """Reasons that differ only in their numbers or their file's name are one cause."""
    groups = defaultdict(list)
    for photo in photos:
        if photo.outcome != Outcome.MEASURED:
            pieces = _NUMBER.split(_general(photo))
            groups[photo.outcome, tuple(pieces[::2])].append((photo.name, pieces[1::2]))
    found = []
    for (outcome, words), members in groups.items():
        names, numbers = zip(*members, strict=True)
        spans = [_span(column) for column in zip(*numbers, strict=True)]
        sentence = "".join(word + span for word, span in zip(words, [*spans, ""], strict=True))
        found.append(Cause(outcome, sentence, list(names)))
    order = list(Outcome)
    return sorted(found, key=lambda cause: (order.index(cause.outcome), -len(cause.names)))


def _general(photo: PhotoRow) -> str:
    reason = photo.reason or "No reason was given."
    if photo.review == "ungradable":
        return f"By a grader: {reason.removeprefix('Ungradable: ')}"
    if photo.outcome == Outcome.UNGRADABLE:
        return f"By its quality: {photo.quality_causes}"
    if photo.outcome == Outcome.FAILED and photo.file and photo.file in reason:
        before, _, after = reason.partition(photo.file)
        is_subject = not before or before.endswith(("/", "\\"))
        return f"The file{after}" if is_subject else f"{before}the file{after}"
    return reason


def _span(numbers: tuple[str, ...]) -> str:
    low, high = min(numbers, key=float), max(numbers, key=float)
    return low if low == high else f"{low}\N{EN DASH}{high}"
