"""Why a photo failed, in words that may be shared."""

import os
from collections.abc import Iterable
from pathlib import Path


def without_paths(text: str, paths: Iterable[Path]) -> str:
    """Leave out the folders above `paths`, whose names may be those of users and patients."""
    spellings = {spelling for path in paths for spelling in (path, path.resolve())}
    folders = {str(folder) for path in spellings for folder in path.parents if folder.name}
    for folder in sorted(folders, key=len, reverse=True):
        # A library's message may quote a path, which doubles its backslashes.
        for written in (repr(folder + os.sep)[1:-1], folder + os.sep):
            text = text.replace(written, "")
    return text
