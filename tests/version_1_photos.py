"""The photos of the studies in stored/. They are views of the sample, so none is stored."""

import numpy as np
from PIL import Image
from skimage.data import retina


def _small():
    return retina()[::3, ::3]


PHOTOS = {
    "corrected": _small,
    "accepted": lambda: _small()[::-1],
    "tuned": lambda: _small()[:, ::-1],
    "pending": lambda: _small()[::-1, ::-1],
    "visit 2/untouched": lambda: retina()[1::3, 1::3],
}


def unsaved_photo():
    """The photo whose corrections are in the user data folder."""
    return retina()[2::3, 2::3]


def write_photos(folder):
    """As PPM, whose bytes are the same with every library."""
    for name, pixels in PHOTOS.items():
        path = folder / f"{name}.ppm"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.ascontiguousarray(pixels())).save(path)
    (folder / "failed.jpg").touch()
