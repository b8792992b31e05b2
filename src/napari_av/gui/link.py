"""What ties a photo's layers together, kept in their metadata so that renaming is harmless."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from napari_av.imaging.photos import Photo
from napari_av.workflows.session import Session

PHOTO = "photo"
_KEY = "napari-av"


@dataclass(eq=False, repr=False)
class Link:
    photo: Photo | None = None
    session: Session | None = None
    save: Callable[[Path], None] | None = None  # waits for corrections that are still being applied

    def tag(self, role: str) -> dict[str, Any]:
        return {_KEY: (self, role)}

    def __deepcopy__(self, memo: object) -> Self:
        return self


def link_in(metadata: Mapping[str, Any]) -> tuple[Link | None, str | None]:
    """A layer's link and role, if it is ours."""
    return metadata.get(_KEY, (None, None))


def untagged(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in metadata.items() if key != _KEY}
