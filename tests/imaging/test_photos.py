import io
import struct
import zlib

import cv2
import dask.array as da
import imagecodecs
import numpy as np
import pydicom
import pytest
import tifffile
from PIL import Image

from napari_av import InputError
from napari_av.imaging.photos import read_photo
from napari_av.workflows.batch import run_study


def pillow(mode="RGB", **options):
    return lambda path, p: Image.fromarray(p).convert(mode).save(path, **options)


def rotated(path, photo):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo)).save(path, exif=exif, quality=97)


def deep(photo, top):
    return np.round(photo * (top / 255)).astype(np.uint16)


def dicom(path, photo, color="RGB", jpeg=False, **tags):
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.OphthalmicPhotography8BitImageStorage
    dataset.PatientName, dataset.PatientID = "Secretname^Jo", "ID-8841377"
    pixels = (
        photo if color == "RGB" else pydicom.pixels.convert_color_space(photo, "RGB", "YBR_FULL")
    )
    dataset.set_pixel_data(pixels, color, 8)
    if jpeg:
        buffer = io.BytesIO()
        Image.fromarray(photo).save(buffer, "JPEG", quality=97, subsampling=1)
        dataset.PixelData = pydicom.encaps.encapsulate([buffer.getvalue()])
        dataset["PixelData"].is_undefined_length = True
        dataset.PhotometricInterpretation = "YBR_FULL_422"
        dataset.file_meta.TransferSyntaxUID = pydicom.uid.JPEGBaseline8Bit
    dataset.update(tags)
    dataset.save_as(path, enforce_file_format=True)


EXACT = {
    "alpha.png": pillow("RGBA"),
    "16 bits.PNG": lambda path, p: path.write_bytes(imagecodecs.png_encode(deep(p, 65535))),
    "lzw.tif": pillow(compression="tiff_lzw"),
    "16.tiff": lambda path, p: tifffile.imwrite(path, deep(p, 65535)),
    "12 in 16.tif": lambda path, p: tifffile.imwrite(path, deep(p, 4095)),
    "planar.tif": lambda path, p: tifffile.imwrite(
        path, np.moveaxis(deep(p, 65535), -1, 0), photometric="rgb", planarconfig="separate"
    ),
    "глаз 眼.v1.2.bmp": pillow(),
    "a.ppm": pillow(),
    "a.webp": pillow(lossless=True),
    "a.jp2": pillow(),
    "raw.dcm": dicom,
    "1.2.840.1": dicom,
}
LOSSY = {
    "progressive.JPG": pillow(progressive=True, quality=97),
    "cmyk.jpeg": pillow("CMYK", quality=97),
    "rotated.jpg": rotated,
    "ybr.dcm": lambda path, p: dicom(path, p, "YBR_FULL"),
    "jpeg.dcm": lambda path, p: dicom(path, p, jpeg=True),
}


@pytest.mark.parametrize("name", EXACT | LOSSY)
def test_files_give_the_clean_photo(photo, tmp_path, name):
    photo = photo[:600]
    (EXACT | LOSSY)[name](tmp_path / name, photo)
    error = np.abs(read_photo(tmp_path / name).pixels - photo.astype(int)).mean()
    assert error == 0 if name in EXACT else error < 2.5


@pytest.mark.parametrize(
    "convert",
    [
        lambda p: deep(p, 65535),
        lambda p: p / 255,
        lambda p: p.astype(np.float32),
        lambda p: p.astype(np.int64),
        lambda p: da.from_array(p, 200),
        np.asfortranarray,
    ],
)
def test_arrays_give_the_clean_photo(photo, convert):
    assert np.array_equal(read_photo(convert(photo)).pixels, photo)


@pytest.mark.parametrize("name", [*EXACT, *LOSSY])
def test_truncated_files_are_refused(photo, tmp_path, name):
    path = tmp_path / name
    (EXACT | LOSSY)[name](path, photo)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError) as error:
        read_photo(path)
    assert name in str(error.value)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_huge_pictures_are_refused_from_their_header(tmp_path, side):
    content = bytearray(cv2.imencode(".png", np.zeros((1, 1, 3), np.uint8))[1])
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "huge.png").write_bytes(content)
    with pytest.raises(InputError, match="limit of 100 megapixels"):
        read_photo(tmp_path / "huge.png")


def test_a_palette_photo_gives_its_colors(photo, tmp_path):
    image = Image.fromarray(photo).quantize()
    image.save(tmp_path / "a.png")
    assert np.array_equal(read_photo(tmp_path / "a.png").pixels, image.convert("RGB"))


def test_a_picture_just_under_the_limit_is_not_refused_for_its_size(tmp_path):
    (tmp_path / "large.ppm").write_bytes(b"P6 9900 9900 255 ")
    with pytest.raises(InputError, match="truncated"):
        read_photo(tmp_path / "large.ppm")


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path, p: None, "does not exist"),
        (lambda path, p: path.touch(), "is empty"),
        (lambda path, p: path.write_text("hello"), "not an image"),
        (lambda path, p: tifffile.imwrite(path, np.stack([p, p])), "stack"),
    ],
)
def test_other_bad_files_name_their_cause(photo, tmp_path, write, cause):
    write(tmp_path / "a.tif", photo)
    with pytest.raises(InputError, match=cause):
        read_photo(tmp_path / "a.tif")


def test_dicom_gives_scale_and_eye_but_nothing_of_the_patient(photo, tmp_path):
    dicom(tmp_path / "a.dcm", photo, PixelSpacing=[0.018, 0.018], ImageLaterality="R")
    (row,) = run_study([tmp_path / "a.dcm"], tmp_path / "study").rows
    assert (row["eye"], row["microns_per_pixel"]) == ("right", 18)
    assert row["crve_um"] == pytest.approx(18 * row["crve_px"])
    written = b"".join(f.read_bytes() for f in (tmp_path / "study").rglob("*") if f.is_file())
    assert b"Secretname" not in written
    assert b"8841377" not in written
