import numpy as np
import pytest
import tifffile
from PIL import Image

import drawn
from napari_av import InputError
from napari_av.imaging.label_maps import read_labels, read_mask


@pytest.fixture(scope="module")
def labels():
    labels = drawn.star()
    drawn.stroke(labels, drawn.spoke(15), 9, 3)
    return labels


def indexed(labels, palette):
    image = Image.fromarray(labels)
    image.putpalette(palette)
    return image


SAVED = {
    "rgb.png": lambda a: Image.fromarray(drawn.colored(a)),
    "rgba.png": lambda a: Image.fromarray(drawn.colored(a)).convert("RGBA"),
    "clear.png": lambda a: Image.fromarray(np.dstack([drawn.colored(a), (a > 0) * np.uint8(255)])),
    "white.tif": lambda a: indexed(a, [0, 0, 0, 255, 0, 0, 0, 0, 255, 255, 255, 255]).convert(
        "RGB"
    ),
    "palette.png": lambda a: indexed(3 - a, [0, 255, 0, 0, 0, 255, 255, 0, 0, 0, 0, 0]),
    "labelme.png": lambda a: indexed(a, [0, 0, 0, 128, 0, 0, 0, 128, 0, 128, 128, 0]),
    "viridis.png": lambda a: indexed(a, [68, 1, 84, 49, 104, 142, 53, 183, 121, 253, 231, 37]),
    "indexed.png": Image.fromarray,
    "indexed 32.tif": lambda a: Image.fromarray(a.astype(np.int32)),
    "indexed 16.png": lambda a: Image.fromarray(a.astype(np.uint16)),
}


@pytest.mark.parametrize("name", SAVED)
def test_maps_as_they_are_saved(labels, tmp_path, name):
    SAVED[name](labels).save(tmp_path / name)
    assert np.array_equal(read_labels(tmp_path / name), labels)
    assert np.array_equal(read_mask(tmp_path / name, labels.shape), labels > 0)


def test_a_map_of_64_bits(labels, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", labels.astype(np.int64), compression="zlib")
    assert np.array_equal(read_labels(tmp_path / "a.tif"), labels)


@pytest.mark.parametrize("colors", [[0, 255, 127, 29], [(0, 0, 0, 0), *[(0, 0, 0, 255)] * 3]])
def test_masks_of_several_grays_or_of_black_on_nothing(labels, tmp_path, colors):
    Image.fromarray(np.array(colors, np.uint8)[labels]).save(tmp_path / "a.png")
    assert np.array_equal(read_mask(tmp_path / "a.png", labels.shape), labels > 0)


def test_a_compressed_map(labels, tmp_path):
    Image.fromarray(drawn.colored(labels)).save(tmp_path / "a.jpg", quality=80)
    assert np.sum(read_labels(tmp_path / "a.jpg") != labels) < 0.06 * np.sum(labels > 0)


def test_unknown_colors_are_named(labels, tmp_path):
    indexed(labels, [0, 0, 0, 255, 255, 0, 0, 0, 255, 0, 255, 0]).save(tmp_path / "a.png")
    with pytest.raises(InputError, match=r"a\.png has the unknown color \(255, 255, 0\)"):
        read_labels(tmp_path / "a.png")


def test_a_wrong_size_is_named(labels):
    with pytest.raises(InputError, match="1400 x 1400 pixels, but the photo is 30 x 20"):
        read_mask(labels, (20, 30))


@pytest.mark.parametrize("order", ["avw", "awv", "wav", "av0"])
@pytest.mark.parametrize("name", ["a.png", "float.tif"])
def test_one_structure_a_channel(labels, tmp_path, order, name):
    planes = {"a": labels % 2 == 1, "v": labels >= 2, "w": labels > 0, "0": labels > 3}
    stacked = np.dstack([planes[key] for key in order])
    Image.fromarray(stacked * np.uint8(255)).save(tmp_path / "a.png")
    tifffile.imwrite(tmp_path / "float.tif", np.float32(0.02 + 0.9 * stacked), photometric="rgb")
    assert np.array_equal(read_labels(tmp_path / name), labels)
