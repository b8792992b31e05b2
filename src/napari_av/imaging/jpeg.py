"""JPEG with libjpeg's warnings heard. OpenCV and Pillow decode a corrupt file without a word."""

import re

import numpy as np
import simplejpeg
from numpy.typing import NDArray

from napari_av.base.errors import InputError

_END = b"\xff\xd9"
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes before marker 0x(\w\w)")
_DAMAGE = re.compile("corrupt|premature|marker|bogus|structure|progression|SOF type", re.IGNORECASE)
_AFTER_PIXELS = re.compile("d[0-9]")  # the restart markers and the end
_AFTER_A_PASS = ("c4", "da")  # of a progressive file
_ALIGNMENT = 8  # bytes, to which some cameras pad


class CorruptJpeg(InputError):
    """Other readers show such a file as if it were whole, and it must not be measured."""


def decode_regular_jpeg(
    content: bytes, name: object, *, progressive: bool
) -> NDArray[np.uint8] | None:
    """RGB as it is stored, or None for a file that is whole but bends the standard."""
    try:
        # With an end marker added, a file that lacks only that is whole.
        return simplejpeg.decode_jpeg(content + _END, strict=True)
    except ValueError as objection:
        if _is_damage(str(objection), content, progressive):
            raise CorruptJpeg(f"{name} is truncated or damaged: {objection}.") from None
    return None


def _is_damage(objection: str, content: bytes, progressive: bool) -> bool:
    """Bytes left over after the pixels show that the decoder lost its step, unless they pad."""
    left_over = _LEFT_OVER.search(objection)
    if not left_over:
        return bool(_DAMAGE.search(objection))
    count, marker = int(left_over[1]), left_over[2]
    follows_pixels = _AFTER_PIXELS.fullmatch(marker) or (progressive and marker in _AFTER_A_PASS)
    is_padding = count < _ALIGNMENT or (marker == "d9" and bytes(count) + _END in content + _END)
    return bool(follows_pixels) and not is_padding
