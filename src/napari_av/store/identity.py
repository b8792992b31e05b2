"""Which file holds the picture of each stored result, by the cheapest test that settles it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from napari_av.base.errors import InputError
from napari_av.base.progress import Progress
from napari_av.imaging.photos import Source, read_photo
from napari_av.store.documents import file_status
from napari_av.store.entries import Entry
from napari_av.store.naming import names_for
from napari_av.store.records import Origin

_READERS = 4


@dataclass(frozen=True)
class Match:
    entry: Entry
    origin: Origin | None  # of the file as it is now, if the result holds for it as it is


def match_pictures(
    files: Sequence[Path], entries: Iterable[Entry], roots: Collection[Path], progress: Progress
) -> dict[Path, Match]:
    matcher = _Matcher(files, [entry for entry in entries if entry.fingerprint], roots)
    matcher.match_untouched()
    matcher.match_bytes(progress)
    matcher.match_pixels(progress)
    return matcher.matches


class _Matcher:
    def __init__(
        self, files: Sequence[Path], entries: list[Entry], roots: Collection[Path]
    ) -> None:
        self.matches: dict[Path, Match] = {}
        self._names = names_for(files, roots)
        self._free = {entry: entry.photo for entry in entries if not entry.is_newer}

    def match_untouched(self) -> None:
        for entry, photo in list(self._free.items()):
            origin = entry.origin
            if not (origin and photo) or entry.is_set_aside or photo not in self._names:
                continue
            if photo not in self.matches and origin.status == file_status(photo):
                self._take(photo, entry, origin)

    def match_bytes(self, progress: Progress) -> None:
        origins = {entry: entry.origin for entry in self._free if entry.origin}
        sizes = {origin.status[0] for origin in origins.values()}
        by_digest = defaultdict(list)
        for entry, origin in origins.items():
            by_digest[origin.digest].append(entry)
        pairs, read = [], {}
        for path in self._unmatched():
            status = file_status(path)
            if status and status[0] in sizes and (found := _read_origin(path)):
                progress("Recognizing the photos", 0)
                read[path] = found
                pairs += [(path, entry) for entry in by_digest[found.digest]]
        for path, entry in self._best(pairs):
            self._take(path, entry, origins[entry].but(status=read[path].status))

    def match_pixels(self, progress: Progress) -> None:
        by_fingerprint = defaultdict(list)
        for entry in self._free:
            by_fingerprint[entry.fingerprint].append(entry)
        if not by_fingerprint:
            return
        pairs, read, files = [], {}, self._unmatched()
        pool = ThreadPoolExecutor(_READERS)
        try:
            for path, picture in zip(files, pool.map(_read_picture, files), strict=True):
                progress("Recognizing the photos", 0)
                if picture:
                    read[path] = picture
                    pairs += [(path, entry) for entry in by_fingerprint[picture[1].fingerprint]]
        finally:
            pool.shutdown(cancel_futures=True)
        for path, entry in self._best(pairs):
            origin, source = read[path]
            # Another header may give another scale or eye, and then it is computed again.
            holds = entry.record and replace(entry.record.source, path=source.path) == source
            self._take(path, entry, origin if holds else None)

    def _unmatched(self) -> list[Path]:
        return [path for path in self._names if path not in self.matches]

    def _best(self, pairs: list[tuple[Path, Entry]]) -> Iterable[tuple[Path, Entry]]:
        """Among copies of a picture, each keeps its own result, and graded ones go first."""

        def preference(pair: tuple[Path, Entry]) -> tuple[bool, ...]:
            path, entry = pair
            photo = self._free[entry]
            return (
                entry.is_set_aside,
                photo != path,
                entry.name != self._names[path],
                photo is None or photo.name != path.name,
                not entry.has_work,
            )

        for path, entry in sorted(pairs, key=preference):
            if path not in self.matches and entry in self._free:
                yield path, entry

    def _take(self, path: Path, entry: Entry, origin: Origin | None) -> None:
        self.matches[path] = Match(entry, origin)
        del self._free[entry]


def _read_origin(path: Path) -> Origin | None:
    try:
        return Origin.of(path)
    except InputError:
        return None  # its job will say why


def _read_picture(path: Path) -> tuple[Origin, Source] | None:
    try:
        return Origin.of(path), read_photo(path).source
    except InputError:
        return None
