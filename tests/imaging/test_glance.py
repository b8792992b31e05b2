import numpy as np
import pytest
import tifffile
from PIL import Image, ImageDraw
from skimage import data

import drawn
from napari_av.imaging.glance import could_be_fundus


def screenshot(photo, background):
    image = Image.new("RGB", (1280, 800), background)
    for line in range(30):
        ImageDraw.Draw(image).text((40, 25 * line), "File Edit View " * 9, "gray", font_size=16)
    return np.asarray(image)


FUNDUS = {
    "plain.jpg": lambda p: p,
    "dark.png": lambda p: p // 6,
    "crop.png": lambda p: p[150:550, 150:550],
    "wide.tif": lambda p: np.pad(p, ((0, 0), (180, 180), (0, 0))),
    "on white.png": lambda p: np.where(p[..., :1] > 20, p, 255).astype(np.uint8),
}
OTHER = {
    "gray.png": lambda p: p[..., 1],
    "gray as color.jpg": lambda p: p[..., [1, 1, 1]],
    "icon.png": lambda p: p[::8, ::8],
    "screenshot.png": lambda p: screenshot(p, "white"),
    "sepia screenshot.png": lambda p: screenshot(p, "wheat"),
    "histology.tif": lambda p: data.immunohistochemistry(),
    "coffee.jpg": lambda p: data.coffee(),
    "cat.png": lambda p: data.chelsea(),
    "labels.png": lambda p: drawn.colored(drawn.star()),
}


@pytest.mark.parametrize("name", FUNDUS | OTHER)
def test_only_fundus_photos_are_claimed(photo, tmp_path, name):
    Image.fromarray((FUNDUS | OTHER)[name](photo)).save(tmp_path / name)
    assert could_be_fundus(tmp_path / name) == (name in FUNDUS)


def test_stacks_folders_and_broken_files_are_not(photo, tmp_path):
    tifffile.imwrite(tmp_path / "time.tif", np.stack([photo, photo]))
    tifffile.imwrite(tmp_path / "channels.tif", np.moveaxis(photo, -1, 0), imagej=True)
    (tmp_path / "broken.png").write_bytes(b"\x89PNG")
    assert not any(map(could_be_fundus, [*tmp_path.iterdir(), tmp_path, tmp_path / "gone.png"]))
