import io
import struct
import zlib

import cv2
import dask.array as da
import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps

from napari_av import InputError
from napari_av.imaging.photos import PHOTO_SUFFIXES, fingerprint, read_photo


def pillow(mode="RGB", **options):
    return lambda path, p: Image.fromarray(p).convert(mode).save(path, **options)


def rotated(path, photo):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(photo)).save(path, exif=exif, quality=97)


def deep(photo, top):
    return np.round(photo * (top / 255)).astype(np.uint16)


def preview_first(path, photo, **preview):
    with tifffile.TiffWriter(path) as file:
        file.write(photo[::3, ::3], subfiletype=1, **preview)
        file.write(photo)


def jpeg(photo, **options):
    buffer = io.BytesIO()
    Image.fromarray(photo).save(buffer, "JPEG", quality=95, **options)
    return buffer.getvalue()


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
    "zstd.tif": lambda path, p: tifffile.imwrite(path, p, compression="zstd"),
    "j2k.tif": lambda path, p: tifffile.imwrite(path, p, compression="jpeg2000"),
    "big.tif": lambda path, p: tifffile.imwrite(path, p, bigtiff=True, tile=(128, 128)),
    "float.tif": lambda path, p: tifffile.imwrite(path, np.float32(p / 255), photometric="rgb"),
    "preview.tif": preview_first,
    "preview above.tif": lambda path, p: preview_first(path, p, subifds=1),
}
LOSSY = {
    "progressive.JPG": pillow(progressive=True, quality=97),
    "cmyk.jpeg": pillow("CMYK", quality=97),
    "rotated.jpg": rotated,
    "a.jfif": pillow(quality=97),
    "a.jpe": pillow(quality=97),
    "jpeg.tif": lambda path, p: tifffile.imwrite(path, p, compression="jpeg"),
    "cmyk.tif": pillow("CMYK"),
}


@pytest.mark.parametrize("name", EXACT | LOSSY)
def test_files_give_the_clean_photo(photo, tmp_path, name):
    photo = photo[:600]
    (EXACT | LOSSY)[name](tmp_path / name, photo)
    error = np.abs(read_photo(tmp_path / name).pixels - photo.astype(int)).mean()
    assert (tmp_path / name).suffix.lower() in PHOTO_SUFFIXES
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


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_a_palette_photo_gives_its_colors(photo, tmp_path, name):
    image = Image.fromarray(photo).quantize()
    image.save(tmp_path / name)
    assert np.array_equal(read_photo(tmp_path / name).pixels, image.convert("RGB"))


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


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_is_undone(photo, tmp_path, orientation):
    stored = Image.fromarray(photo[200:300, 100:250])
    stored.getexif()[0x0112] = orientation
    stored.save(tmp_path / "a.jpg", exif=stored.getexif())
    with Image.open(tmp_path / "a.jpg") as saved:
        assert np.array_equal(read_photo(tmp_path / "a.jpg").pixels, ImageOps.exif_transpose(saved))
    tifffile.imwrite(
        tmp_path / "a.tif",
        np.moveaxis(np.asarray(stored), -1, 0),
        photometric="rgb",
        planarconfig="separate",
        extratags=[(0x0112, "H", 1, orientation, True)],
    )
    assert np.array_equal(read_photo(tmp_path / "a.tif").pixels, ImageOps.exif_transpose(stored))


def soft_alpha(path, photo):
    tifffile.imwrite(path, np.dstack([photo, photo[..., 0]]), extrasamples=["unassalpha"])


AS_BEFORE = LOSSY | {"soft alpha.tif": soft_alpha, "pillow.tif": pillow(compression="jpeg")}


@pytest.mark.parametrize("name", AS_BEFORE)
def test_fingerprints_are_those_of_format_1(photo, tmp_path, name):
    """Which were taken from OpenCV's pixels. Users' corrections are stored under them."""
    AS_BEFORE[name](tmp_path / name, photo)
    before = cv2.imdecode(np.fromfile(tmp_path / name, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert read_photo(tmp_path / name).source.fingerprint == fingerprint(before)


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("filler", [b"", bytes(512), bytes(range(255)) * 2], ids=len)
def test_a_jpeg_that_is_corrupt_in_the_middle_is_refused(photo, tmp_path, options, filler):
    whole = jpeg(photo, **options)
    middle = len(whole) // 2
    (tmp_path / "a.jpg").write_bytes(whole[:middle] + filler + whole[middle + 512 :])
    with pytest.raises(InputError, match=r"a\.jpg is truncated or damaged"):
        read_photo(tmp_path / "a.jpg")


QUIRKS = {
    "no end marker": lambda b: b[:-2],
    "zeros before the end": lambda b: b[:-2] + bytes(300) + b[-2:],
    "a trailer": lambda b: b + b"camera" * 50,
    "bytes between headers": lambda b: b[:20] + b"0123456789" + b[20:],
    "an unknown revision": lambda b: b[:11] + b"\2" + b[12:],
    "broken EXIF": lambda b: b[:20] + b"\xff\xe1\x00\x0cExif\0\0oops" + b[20:],
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_whole_jpeg_is_read_despite_its_quirks(photo, tmp_path, quirk):
    (tmp_path / "a.jpg").write_bytes(QUIRKS[quirk](jpeg(photo)))
    assert np.array_equal(
        read_photo(tmp_path / "a.jpg").pixels, Image.open(io.BytesIO(jpeg(photo)))
    )
