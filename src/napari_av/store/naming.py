"""The names of a study's photos, which follow from where the files are and from nothing else."""

import os
import re
from collections.abc import Collection, Iterable
from itertools import chain, count
from pathlib import Path

from napari_av.imaging.images import is_hidden
from napari_av.store import layout
from napari_av.store.listing import stem_name


def names_for(files: Iterable[Path], roots: Collection[Path]) -> dict[Path, str]:
    """Each file's stem under the outermost of `roots` that holds it, made distinct."""
    stems = stems_for(files, roots)
    names, taken = {}, Names()
    # Those whose stem is free choose first, so that `a_png.jpg` is not displaced by `a.png`.
    for path, stem in stems.items():
        if stem not in taken:
            names[path] = taken.claim(stem)
    for path, stem in stems.items():
        if path not in names:
            names[path] = taken.claim(stem, path.suffix[1:])
    return names


def stems_for(files: Iterable[Path], roots: Collection[Path]) -> dict[Path, str]:
    """Files that differ in their suffix alone share one."""
    return _distinct_by_folder({path: _root_of(path, roots) for path in sorted(files)})


def _root_of(path: Path, roots: Collection[Path]) -> Path:
    return next((folder for folder in reversed(path.parents) if folder in roots), path.parent)


def _distinct_by_folder(bases: dict[Path, Path]) -> dict[Path, str]:
    """As in `classify patients/*`, only the folders that were named may tell the photos apart.

    Then all names take in as few of the folders above as will do.
    """
    while True:
        stems = {path: _safe(stem_name(path, base)) for path, base in bases.items()}
        places = {(stem.casefold(), bases[path]) for path, stem in stems.items()}
        is_distinct = len(places) == len({stem for stem, _ in places})
        if is_distinct or len({base.drive for base in bases.values()}) > 1:
            return stems
        common = Path(os.path.commonpath(list(set(bases.values()))))
        bases = {path: base if base == common else base.parent for path, base in bases.items()}


def _safe(stem: str) -> str:
    """A study skips hidden folders, and Windows would drop a last dot or space."""
    parts = (f"_{part}" if is_hidden(part) else part for part in stem.split("/"))
    parts = (part.rstrip(". ") or "photo" for part in parts)
    return "/".join(f"{part}_" if layout.is_reserved(part) else part for part in parts)


def typed_name(text: str) -> str:
    """A name for a picture that has no file, such as a layer."""
    return _safe(re.sub(r'[<>:"/\\|?*]', "_", text).strip(". "))


class Names:
    """The names in use. Case is folded, as Windows and macOS fold it."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}

    def __contains__(self, name: str) -> bool:
        return name.casefold() in self._taken

    def claim(self, stem: str, mark: str = "") -> str:
        """The stem if it is free, or else the stem with `mark` or with a number."""
        marked = [f"{stem}_{mark}"] if mark else []
        candidates = chain([stem], marked, (f"{stem}_{number}" for number in count(2)))
        name = next(name for name in candidates if name not in self)
        self._taken.add(name.casefold())
        return name
