"""The halved sample photo, as disease, bad light and other cameras would show it."""

import cv2
import numpy as np

DISC, DISC_DIAMETER, FOVEA = (107, 327), 104, (350, 350)  # read off that photo
Y, X = np.indices((706, 706))


def levels(image):
    return np.clip(image, 0, 255).round().astype(np.uint8)


def blur(image, sigma):
    return cv2.GaussianBlur(np.float32(image), (0, 0), sigma)


def blob(x, y, radius, power=4):
    return np.exp(-((np.hypot(X - x, Y - y) / radius) ** power))[..., None]


def clouds(sigma, seed=0):
    noise = blur(np.random.default_rng(seed).normal(size=X.shape), sigma)
    return (noise / noise.std())[..., None]


def lit(photo):
    return (np.hypot(X - 352, Y - 352) < 348)[..., None] & (photo[..., :1] > 25)


def usual(photo):
    return np.median(photo[lit(photo)[..., 0]], axis=0)


def mixed(photo, other, weight):
    return levels((photo + weight * (other - photo)) * lit(photo))


def dim_disc(photo):
    return mixed(photo, photo / (blur(photo, 8) + 1) * usual(photo) * 0.95, blob(*DISC, 67))


def swollen_disc(photo):
    swelling = blur(photo, 18) * 1.1 * np.sqrt((photo + 1.0) / (blur(photo, 6) + 1))
    return mixed(photo, swelling, blob(*DISC, 75))


def burnt(photo):
    return levels(photo * 1.6)


def atrophy(photo):
    patch = blur((blob(205, 381, 134, 2) + 0.16 * clouds(10))[..., 0] > 0.5, 2)[..., None]
    dark = photo * 0.3 * np.exp(0.07 * clouds(5, seed=2))
    white = photo / (blur(photo, 10) + 1) * (235, 205, 150)
    return levels((dark + patch * (1 - blob(*DISC, 60, 8)) * (white - dark)) * lit(photo))


def scars(photo):
    spots = np.clip(3 * clouds(7) - 3, 0, 1) * (1 - blob(*DISC, 65, 8))
    return mixed(photo, np.array([250, 215, 170]), spots)


def bright_decoy(photo):
    return mixed(dim_disc(photo), np.array([255, 210, 150]), blob(480, 300, 52, 8))


def ragged(photo):
    return photo * (blob(304, 353, 339, 2) + 0.1 * clouds(21) > 0.45)


def gray_edges(photo):
    gray = photo[..., 1:2].astype(float)
    return levels(0.45 * (gray + 0.5 * blob(268, 353, 212) * (photo - gray)))


def nasal_shadow(photo):
    """Centered on the disc's side, with the macula cut off and a shadow that could pass for it."""
    return levels(photo * (1 - 0.6 * blob(130, 110, 45, 2)))[:, :290]


def hazy(photo):
    return mixed(photo, usual(photo), 0.7)


def wide_field(photo, zoom):
    """The middle shrunk by `zoom`, and a round orange patch in the stretched periphery."""
    radius = np.hypot(X - 352, Y - 352) + 1e-3
    stretch = np.interp(radius, (0, 310 * zoom, 349, 500), (0, 310, 342, 500)) / radius
    maps = (np.float32(352 + (axis - 352) * stretch) for axis in (X, Y))
    wide = cv2.remap(blur(photo, 0.7), *maps, cv2.INTER_LINEAR)
    return levels(wide * (0.5 + blob(500, 352, 80, 6) * (0.45, 0.6, 0.3)))
