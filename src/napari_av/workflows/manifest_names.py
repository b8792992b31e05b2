"""Which photo a typed name means. It may lack its folders or suffix, or be another computer's."""

import re
import unicodedata
from collections import defaultdict
from itertools import takewhile
from pathlib import Path

from napari_av.imaging.photos import PHOTO_SUFFIXES

Parts = tuple[str, ...]
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:|file:")


def match_names(
    names: list[str], photos: list[Path], folder: Path | None
) -> tuple[dict[Path, int], set[int]]:
    """Each photo's name, by its index, and the names that are not one photo's alone."""
    places = {photo: _parts(photo.absolute().as_posix()) for photo in photos}
    by_ending = _by_ending(places)
    # Where a relative name fits several photos, it counts from one of these.
    roots = [_parts(folder.as_posix())] if folder else []
    roots.append(_common_folder(list(places.values())))
    by_place: dict[Parts, list[Path]] = defaultdict(list)
    for photo, place in places.items():
        for spelling in _spellings(place):
            by_place[spelling].append(photo)

    claims: dict[Path, list[tuple[int, int]]] = defaultdict(list)
    doubtful = set()
    for index, name in enumerate(names):
        ending = _known_ending(name, by_ending)
        fitting = by_ending.get(ending, [])
        if len(fitting) > 1 and ending == _parts(name):
            rooted = (by_place[root + ending] for root in roots if root + ending in by_place)
            fitting = next(rooted, fitting)
        if len(fitting) == 1:
            claims[fitting[0]].append((len(ending), index))
        elif fitting:
            doubtful.add(index)

    found = {}
    for photo, claimed in claims.items():
        longest = max(length for length, _ in claimed)
        best = [index for length, index in claimed if length == longest]
        if len(best) == 1:
            found[photo] = best[0]
        else:
            doubtful.update(best)
    return found, doubtful


def _parts(path: str) -> Parts:
    """Without letter case, and with accents composed, which macOS stores apart."""
    parts = unicodedata.normalize("NFKC", path).casefold().split("/")
    return tuple(part for part in parts if part not in ("", ".", ".."))


def _common_folder(places: list[Parts]) -> Parts:
    levels = zip(*(place[:-1] for place in places), strict=False)
    return tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))


def _spellings(place: Parts) -> list[Parts]:
    stem, dot, suffix = place[-1].rpartition(".")
    return [place, (*place[:-1], stem)] if dot + suffix in PHOTO_SUFFIXES else [place]


def _by_ending(places: dict[Path, Parts]) -> dict[Parts, list[Path]]:
    by_ending = defaultdict(list)
    for photo, place in places.items():
        for spelling in _spellings(place):
            for start in range(len(spelling)):
                by_ending[spelling[start:]].append(photo)
    return by_ending


def _known_ending(name: str, by_ending: dict[Parts, list[Path]]) -> Parts:
    """A relative name must fit whole. An absolute one may begin on another computer."""
    parts = _parts(name)
    starts = range(len(parts) if _ABSOLUTE.match(name) else 1)
    return next((parts[start:] for start in starts if parts[start:] in by_ending), ())
