"""What a study remembers besides its results."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from napari_av.base.errors import InputError
from napari_av.imaging.photos import Eye
from napari_av.store import format_1
from napari_av.store.documents import Place, Stored
from napari_av.store.entries import Entry
from napari_av.store.listing import stem_name
from napari_av.store.protocol import Protocol

Role = Literal["first", "second"]
NOT_REACHED = "The run was stopped before this photo; the same command finishes it."


class Failure(Stored):
    photo: Place
    reason: str
    revision: str | None = None  # of the earlier result; it no longer holds once that is replaced


class Grader(Stored):
    name: str
    role: Role
    sample: int | None = None  # how many photos, chosen at random, if not all


class Details(Stored):
    """What the manifest says of one photo."""

    participant: str = ""
    eye: Eye | None = None
    visit: str = ""
    camera: str = ""
    microns_per_pixel: float | None = None
    extra: dict[str, str] = Field(default_factory=dict)


class Roster(Stored):
    """A manifest, as far as it concerns the study's photos."""

    file: Place
    extra_columns: tuple[str, ...]
    details: dict[str, Details]  # by name, in the order of its rows


class StudyState(Stored):
    protocol: Protocol | None = None  # None until the first result
    roots: tuple[Place, ...] = ()  # the folders that were given, from which names start
    failures: dict[str, Failure] = Field(default_factory=dict)
    missing: dict[str, str] = Field(default_factory=dict)  # the paths looked at in vain
    graders: tuple[Grader, ...] = ()
    roster: Roster | None = None

    def grader(self, name: str) -> Grader | None:
        return next((g for g in self.graders if g.name.casefold() == name.casefold()), None)


def inferred_state(study: Path, entries: Sequence[Entry]) -> StudyState:
    """For a study of format 1, or one that lost its state: what its results have in common."""
    protocols: Counter[tuple[bool, Protocol]] = Counter()
    roots = set()
    for entry in entries:
        if not entry.record:
            continue
        stamp = entry.record.study
        protocol = Protocol(
            settings=entry.record.settings,
            edition=stamp.edition.but(edited_in=""),
            masked=stamp.masked,
        )
        protocols[bool(entry.review and entry.review.tuned), protocol] += 1
        photo, depth = entry.photo, entry.name.count("/")
        if photo and depth < len(photo.parents):
            root = photo.parents[depth]
            if stem_name(photo, root) == entry.name:
                roots.add(root)
    # Settings that a grader tuned count only if there are no others.
    commonest = min(protocols, key=lambda key: (key[0], -protocols[key]), default=None)
    failures = {}
    with suppress(InputError, LookupError, TypeError, AttributeError):  # a run finds them again
        for name, (path, reason) in format_1.failures(study).items():
            failures[name] = Failure(photo=Place(absolute=path), reason=reason)
    return StudyState(
        protocol=commonest[1] if commonest else None,
        roots=tuple(Place.of(root, study) for root in sorted(roots)),
        failures=failures,
        graders=_graders_in(entries),
    )


def _graders_in(entries: Sequence[Entry]) -> tuple[Grader, ...]:
    """Without them, a second grader could be taken for the first, and see that one's work."""
    seconds = [second for entry in entries for second in entry.seconds]
    gradings: dict[Role, Sequence[Entry]] = {"first": entries, "second": seconds}
    roles: dict[str, tuple[str, Role]] = {}
    for role, graded in gradings.items():
        for event in (event for entry in graded if entry.review for event in entry.review.history):
            if event.grader:
                roles[event.grader.casefold()] = event.grader, role
    return tuple(Grader(name=name, role=role) for name, role in roles.values())
