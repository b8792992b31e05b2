"""DICOM files. Of the header, only what describes the pixels and the eye's side is read."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pydicom
from numpy.typing import NDArray
from PIL import Image
from pydicom import Dataset, uid
from pydicom.encaps import generate_frames
from pydicom.pixels import apply_color_lut, convert_color_space, pixel_array

from napari_av.base.errors import InputError
from napari_av.imaging.jpeg import decode_regular_jpeg
from napari_av.imaging.pixels import check_size, is_a_stack, to_8_bits

# Elsewhere, the spacing is that of a sensor, a screen or a print.
_OF_THE_RETINA = (
    uid.OphthalmicPhotography8BitImageStorage,
    uid.OphthalmicPhotography16BitImageStorage,
)
_CAMERA_MODALITIES = ("OP", "XC", "OT", "SC", "")
_YCBCR = ("YBR_FULL", "YBR_FULL_422")
_SQUARE_WITHIN = 0.01
_MOST_STRETCH = 4
# Naming one color space twice gives the channels as they are stored.
_lossless_jpeg = partial(imagecodecs.jpeg8_decode, colorspace="RGB", outcolorspace="RGB")
# pydicom's own plugin for lossless JPEG is under the GPL, and imagecodecs has all of these.
_CODECS: dict[str, Callable[[bytes], NDArray]] = {
    uid.JPEGLossless: _lossless_jpeg,
    uid.JPEGLosslessSV1: _lossless_jpeg,
    **dict.fromkeys(uid.JPEGLSTransferSyntaxes, imagecodecs.jpegls_decode),
    **dict.fromkeys(uid.JPEG2000TransferSyntaxes, imagecodecs.jpeg2k_decode),
}


@dataclass(frozen=True, eq=False)
class DicomPicture:
    pixels: NDArray  # RGB with square pixels, at the file's depth
    white: int | None
    microns_per_pixel: float | None
    laterality: str


def read_header(path: Path) -> Dataset:
    """The header of a single color picture."""
    header = pydicom.dcmread(path, stop_before_pixels=True)
    if "Rows" not in header:
        raise InputError(f"{path} is a DICOM file without a picture, or a truncated one.")
    check_size(path, header.Rows, header.Columns)
    if int(header.get("NumberOfFrames") or 1) > 1:
        raise is_a_stack(path)
    if header.PhotometricInterpretation.startswith("MONOCHROME"):
        raise InputError(f"{path} is grayscale, and arteries and veins need color.")
    return header


def is_from_a_camera(header: Dataset) -> bool:
    is_retinal = header.get("SOPClassUID") in _OF_THE_RETINA
    return is_retinal or (header.get("Modality") or "") in _CAMERA_MODALITIES


def read_dicom(path: Path) -> DicomPicture:
    read_header(path)
    dataset = pydicom.dcmread(path)
    if "PixelData" not in dataset:
        raise InputError(f"{path} is a DICOM file without a picture, or a truncated one.")
    pixels, is_ycbcr = _decode(dataset, path)
    # Cameras of 12 and 14 bits must say 16 in the 16-bit class, so that number tells nothing.
    white = 2**dataset.BitsStored - 1 if dataset.BitsStored < dataset.BitsAllocated else None
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        pixels, white = apply_color_lut(pixels, dataset), None
    elif is_ycbcr:
        levels = to_8_bits(pixels, path, 2**dataset.BitsStored - 1)
        pixels, white = convert_color_space(levels, "YBR_FULL", "RGB"), None
    spacing = _pair(dataset, "PixelSpacing")
    pixels, finest = _squared(pixels, spacing or _pair(dataset, "PixelAspectRatio") or (1, 1), path)
    has_scale = spacing and dataset.get("SOPClassUID") in _OF_THE_RETINA
    laterality = dataset.get("ImageLaterality") or dataset.get("Laterality") or ""
    return DicomPicture(pixels, white, 1000 * finest if has_scale else None, str(laterality))


def _decode(dataset: Dataset, path: Path) -> tuple[NDArray, bool]:
    """The pixels, and whether they are still to be converted from YCbCr."""
    syntax = dataset.file_meta.TransferSyntaxUID
    is_ycbcr = dataset.PhotometricInterpretation in _YCBCR
    if syntax in (*uid.UncompressedTransferSyntaxes, uid.RLELossless):
        return pixel_array(dataset, raw=True), is_ycbcr
    if syntax not in (*_CODECS, uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit):
        raise InputError(
            f"{path} needs a decoder for {syntax.name}, which napari-av lacks,"
            " so export it uncompressed or as JPEG."
        )
    frame = next(generate_frames(dataset.PixelData, number_of_frames=1))
    if syntax not in _CODECS:
        return _lossy_jpeg(dataset, frame, path), False
    pixels = _CODECS[syntax](frame)
    if pixels.shape[:2] != (dataset.Rows, dataset.Columns):
        raise InputError(f"{path} is damaged: its picture is not of the size in its header.")
    return pixels, is_ycbcr


def _lossy_jpeg(dataset: Dataset, frame: bytes, path: Path) -> NDArray:
    if dataset.BitsStored > 8:
        return imagecodecs.jpeg8_decode(frame)
    with Image.open(io.BytesIO(frame)) as header:
        check_size(path, *header.size)
        decode_regular_jpeg(frame, path, progressive="progressive" in header.info)
        # Pillow converts a JPEG with Adobe's marker to RGB, and pydicom would do so again.
        is_converted = header.info.get("adobe_transform") == 1
    return pixel_array(dataset, raw=is_converted, decoding_plugin="pillow")


def _pair(dataset: Dataset, keyword: str) -> tuple[float, float] | None:
    """A pixel's height and width, if the header gives both."""
    if keyword not in dataset or dataset[keyword].VM != 2:
        return None
    height, width = (float(side or 0) for side in dataset[keyword].value)
    return (height, width) if height > 0 and width > 0 else None


def _squared(pixels: NDArray, sides: tuple[float, float], path: Path) -> tuple[NDArray, float]:
    """The picture stretched until its pixels are square, and their side."""
    height, width = sides
    if abs(height / width - 1) < _SQUARE_WITHIN:
        return pixels, width
    finest = min(sides)
    if max(sides) > _MOST_STRETCH * finest:
        raise InputError(
            f"{path} gives its pixels the shape {height:g} by {width:g}, as no photo has."
        )
    rows = round(pixels.shape[0] * height / finest)
    columns = round(pixels.shape[1] * width / finest)
    check_size(path, rows, columns)
    stretched = cv2.resize(pixels, (columns, rows), interpolation=cv2.INTER_CUBIC)
    return np.minimum(stretched, pixels.max()), finest
