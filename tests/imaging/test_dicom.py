import io

import cv2
import imagecodecs
import numpy as np
import pydicom
import pytest
from PIL import Image
from pydicom import uid

from napari_av import InputError
from napari_av.imaging.glance import could_be_fundus
from napari_av.imaging.photos import fingerprint, read_photo
from napari_av.workflows.batch import run_study

ADOBE = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00\x01"


def write(path, pixels, color="RGB", bits=8, syntax=None, frame=None, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = uid.OphthalmicPhotography8BitImageStorage
    dataset.PatientName, dataset.PatientID = "Secretname^Jo", "ID-8841377"
    dataset.set_pixel_data(pixels, color if frame is None else "RGB", bits)
    dataset.PhotometricInterpretation = color
    if syntax:
        dataset.file_meta.TransferSyntaxUID = syntax
    if frame is not None:
        dataset.PixelData = pydicom.encaps.encapsulate([bytes(frame)])
        dataset["PixelData"].is_undefined_length = True
    dataset.update(tags)
    dataset.save_as(path, enforce_file_format=True)
    return path


def deep(photo, bits):
    return np.round(photo * ((2**bits - 1) / 255)).astype(np.uint16)


def ycbcr(photo):
    return pydicom.pixels.convert_color_space(photo, "RGB", "YBR_FULL")


def jpeg(photo):
    buffer = io.BytesIO()
    Image.fromarray(photo).save(buffer, "JPEG", quality=97, subsampling=1)
    return buffer.getvalue()


def lossless(pixels, **options):
    return imagecodecs.jpeg8_encode(
        pixels, lossless=True, colorspace="rgb", outcolorspace="rgb", **options
    )


def packed(syntax, encode, color="RGB", bits=8):
    def save(path, photo):
        pixels = photo if bits == 8 else deep(photo, bits)
        return write(path, pixels, color, bits, syntax, encode(pixels))

    return save


def rle(path, photo):
    dataset = pydicom.dcmread(write(path, photo))
    dataset.compress(uid.RLELossless)
    dataset.save_as(path)


EXACT = {
    "raw": write,
    "planar": lambda path, p: write(
        path, p, PlanarConfiguration=1, PixelData=np.moveaxis(p, -1, 0).tobytes()
    ),
    "deflated": lambda path, p: write(path, p, syntax=uid.DeflatedExplicitVRLittleEndian),
    "rle": rle,
    "11 bits": lambda path, p: write(path, deep(p, 11), bits=11),
    "12 bits called 16": lambda path, p: write(path, deep(p, 12), bits=16),
    "lossless": packed(uid.JPEGLosslessSV1, lossless),
    "lossless 12": packed(uid.JPEGLossless, lambda p: lossless(p, bitspersample=12), bits=12),
    "jpeg-ls": packed(uid.JPEGLSLossless, imagecodecs.jpegls_encode),
    "jpeg 2000": packed(uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode, "YBR_RCT"),
    "jpeg 2000 16": packed(uid.JPEG2000Lossless, imagecodecs.jpeg2k_encode, "YBR_RCT", 16),
}
LOSSY = {
    "ybr": lambda path, p: write(path, ycbcr(p), "YBR_FULL"),
    "baseline": packed(uid.JPEGBaseline8Bit, jpeg, "YBR_FULL_422"),
    "adobe": packed(
        uid.JPEGBaseline8Bit, lambda p: b"\xff\xd8" + ADOBE + jpeg(p)[20:], "YBR_FULL_422"
    ),
    "extended": packed(
        uid.JPEGExtended12Bit,
        lambda p: imagecodecs.jpeg8_encode(p, 97),
        "YBR_FULL_422",
        12,
    ),
    "lossless ybr": packed(uid.JPEGLosslessSV1, lambda p: lossless(ycbcr(p)), "YBR_FULL"),
}


@pytest.mark.parametrize("kind", EXACT | LOSSY)
def test_each_syntax_gives_the_photo_and_is_refused_when_cut(photo, tmp_path, kind):
    photo, path = photo[200:400], tmp_path / "1.2.840.1"
    (EXACT | LOSSY)[kind](path, photo)
    error = np.abs(read_photo(path).pixels - photo.astype(int)).mean()
    assert error == 0 if kind in EXACT else error < 1.5
    assert could_be_fundus(path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"1\.2\.840\.1[^\n]*$"):
        read_photo(path)


@pytest.mark.parametrize("kind", ["baseline", "ybr", "jpeg 2000", "11 bits"])
def test_fingerprints_are_those_of_format_1(photo, tmp_path, kind):
    """Which were taken from pydicom's pixels, as an array."""
    path = (EXACT | LOSSY)[kind](tmp_path / "a.dcm", photo)
    before = read_photo(pydicom.pixels.pixel_array(path)).pixels
    assert read_photo(path).source.fingerprint == fingerprint(before)


def test_a_dark_photo_stays_dark(photo, tmp_path):
    path = write(tmp_path / "a.dcm", deep(photo // 5, 12), bits=12)
    assert np.array_equal(read_photo(path).pixels, photo // 5)


def test_palette_color(photo, tmp_path):
    image = Image.fromarray(photo).quantize()
    palette = np.reshape(image.getpalette(), (256, 3)).astype("<u2") * 257
    tags = {}
    for color, table in zip(("Red", "Green", "Blue"), palette.T, strict=True):
        tags[f"{color}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        tags[f"{color}PaletteColorLookupTableData"] = table.tobytes()
    path = write(tmp_path / "a.dcm", np.asarray(image), "PALETTE COLOR", **tags)
    assert np.array_equal(read_photo(path).pixels, image.convert("RGB"))


@pytest.mark.parametrize(
    ("size", "tags", "microns"),
    [
        ((706, 353), {"PixelSpacing": [0.036, 0.018]}, 18),
        ((353, 706), {"PixelSpacing": [0.018, 0.036]}, 18),
        ((706, 353), {"PixelAspectRatio": [2, 1]}, None),
    ],
)
def test_pixels_are_made_square(photo, tmp_path, size, tags, microns):
    squeezed = cv2.resize(photo, size, interpolation=cv2.INTER_AREA)
    read = read_photo(write(tmp_path / "a.dcm", squeezed, **tags))
    assert np.abs(read.pixels - photo.astype(int)).mean() < 1
    assert read.source.microns_per_pixel == microns


@pytest.mark.parametrize(
    "tags",
    [
        {"SOPClassUID": uid.SecondaryCaptureImageStorage, "PixelSpacing": [0.018, 0.018]},
        {"SOPClassUID": uid.VLPhotographicImageStorage, "PixelSpacing": [0.018, 0.018]},
        {"PixelSpacing": [0, 0]},
        {"PixelSpacing": None},
    ],
)
def test_a_spacing_that_is_not_the_retinas_gives_no_scale(photo, tmp_path, tags):
    assert read_photo(write(tmp_path / "a.dcm", photo, **tags)).source.microns_per_pixel is None


def test_a_missing_decoder_is_named(photo, tmp_path):
    path = write(tmp_path / "a.dcm", photo, syntax=uid.MPEG2MPML, frame=b"video.")
    with pytest.raises(InputError, match="needs a decoder for MPEG2 Main Profile"):
        read_photo(path)


def test_a_corrupt_jpeg_inside_is_refused(photo, tmp_path):
    frame = jpeg(photo)[:30_000] + jpeg(photo)[30_512:]
    path = write(tmp_path / "a.dcm", photo, "YBR_FULL_422", 8, uid.JPEGBaseline8Bit, frame)
    with pytest.raises(InputError, match="damaged"):
        read_photo(path)


def test_other_modalities_are_left_to_other_readers(photo, tmp_path):
    assert not could_be_fundus(write(tmp_path / "ct", photo[..., 1].copy(), "MONOCHROME2"))
    ultrasound = {"SOPClassUID": uid.UltrasoundImageStorage, "Modality": "US"}
    assert not could_be_fundus(write(tmp_path / "us", photo, **ultrasound))


def test_scale_and_eye_are_taken_but_nothing_of_the_patient(photo, tmp_path):
    write(tmp_path / "a.dcm", photo, PixelSpacing=[0.018, 0.018], ImageLaterality="R")
    (row,) = run_study([tmp_path / "a.dcm"], tmp_path / "study").rows
    assert (row["eye"], row["microns_per_pixel"]) == ("right", 18)
    written = b"".join(f.read_bytes() for f in (tmp_path / "study").rglob("*") if f.is_file())
    assert b"Secretname" not in written
    assert b"8841377" not in written
