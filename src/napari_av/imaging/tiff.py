"""TIFF files, which may hold previews and masks beside their picture."""

from itertools import islice
from pathlib import Path

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from napari_av.base.errors import InputError
from napari_av.imaging.pixels import check_size, is_a_stack, upright

_ORIENTATION = 274
_MOST_PAGES = 16  # a stack shows within these, so the rest need not be read


def _main_page(file: tifffile.TiffFile, path: Path) -> tifffile.TiffPage:
    """The largest picture that is not flagged as a preview. Stacks are refused."""
    pages = [page.aspage() for page in islice(file.pages, _MOST_PAGES)]
    if not pages:
        raise InputError(f"{path} is truncated or damaged.")
    pages += [page.aspage() for page in islice(pages[0].pages or (), _MOST_PAGES)]
    pictures = [page for page in pages if not (page.is_reduced or page.is_mask)] or pages
    areas = [page.imagelength * page.imagewidth for page in pictures]
    page = pictures[np.argmax(areas)]
    check_size(path, page.imagelength, page.imagewidth)
    if areas.count(max(areas)) > 1 or page.imagedepth > 1:
        raise is_a_stack(path)
    return page


def color_size(path: Path) -> tuple[int, int]:
    """The picture's height and width from the header alone, or zeros unless it is in color."""
    with tifffile.TiffFile(path) as file:
        page = _main_page(file, path)
        is_color = page.samplesperpixel in (3, 4) or page.photometric == PHOTOMETRIC.PALETTE
        return (page.imagelength, page.imagewidth) if is_color else (0, 0)


def decode_tiff(path: Path) -> NDArray:
    """The upright picture at its own depth, as (row, column) or (row, column, channel)."""
    with tifffile.TiffFile(path) as file:
        page = _main_page(file, path)
        if page.compression not in tifffile.TIFF.DECOMPRESSORS:
            codec = getattr(page.compression, "name", page.compression)
            raise InputError(f"{path} needs a decoder for TIFF compression {codec}.")
        ends = np.add(page.dataoffsets, page.databytecounts)
        if ends.max() > file.filehandle.size:
            raise InputError(f"{path} is truncated.")
        if not _decodes_to_gray_or_rgb(page):
            return _converted(path, page)
        pixels = page.asarray(maxworkers=1)
        if page.axes == "SYX":
            pixels = np.moveaxis(pixels, 0, -1)
        elif _has_straight_alpha(page):
            pixels = cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA)  # on black, as libtiff shows it
        return upright(pixels, page.tags.valueof(_ORIENTATION))


def _decodes_to_gray_or_rgb(page: tifffile.TiffPage) -> bool:
    if page.photometric == PHOTOMETRIC.YCBCR:
        return page.compression == COMPRESSION.JPEG
    return page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK)


def _has_straight_alpha(page: tifffile.TiffPage) -> bool:
    is_rgba = page.samplesperpixel == 4 and page.dtype == np.uint8
    return is_rgba and page.extrasamples == (EXTRASAMPLE.UNASSALPHA,)


def _converted(path: Path, page: tifffile.TiffPage) -> NDArray:
    """Palettes, CMYK and other color spaces, which tifffile leaves as they are stored."""
    content = np.fromfile(path, np.uint8)
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH
    index = page.treeindex[0]
    decoded, pictures = cv2.imdecodemulti(content, flags, None, (index, index + 1))
    if not decoded:
        raise InputError(f"{path} is damaged, or in a color space that cannot be read.")
    return cv2.cvtColor(pictures[0], cv2.COLOR_BGR2RGB)
