"""Drawn vessels, whose widths, classes and shapes are known exactly."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from napari_av.base.classes import ARTERY, VEIN

SIZE, CENTER, DISC_DIAMETER = 1400, (700.3, 699.6), 240
DISC = (*CENTER, DISC_DIAMETER)
ARTERIES, VEINS = (8, 11, 13, 16, 18, 21), (12, 15, 19, 23, 26, 30)


def stroke(image, path, width, value):
    """Set the pixels whose centers are within half a width of a densely sampled (x, y) path."""
    near = np.zeros(image.shape[:2], np.uint8)
    cv2.polylines(near, [path.round().astype(np.int32)], False, 1, int(width) + 5)
    rows, columns = np.nonzero(near)
    inside = KDTree(path).query(np.column_stack([columns, rows]))[0] <= width / 2
    image[rows[inside], columns[inside]] = value


def segment(start, stop):
    return np.linspace(start, stop, int(4 * np.hypot(*np.subtract(stop, start))))


def polar(radii, degrees):
    """Points at distances in disc radii from the disc's center."""
    angle, distance = np.radians(degrees), np.multiply(radii, DISC_DIAMETER / 2)
    return np.stack([distance * np.cos(angle), distance * np.sin(angle)], -1) + CENTER


def spoke(degrees, start=1.1, stop=5.2, sway=0.0):
    radii = np.linspace(start, stop, 2000)
    return polar(radii, degrees + sway * np.sin(2.2 * radii))


def star(rotation=0.0, arteries=ARTERIES, veins=VEINS, *, forks=False, sway=2.0):
    """Arteries and veins in turns around the disc. With `forks`, each branches in zone B."""
    labels = np.zeros((SIZE, SIZE), np.uint8)
    for label, widths, offset in ((ARTERY, arteries, 0), (VEIN, veins, 30)):
        for index, width in enumerate(widths):
            angle = rotation + offset + 60 * index
            if not forks:
                stroke(labels, spoke(angle, sway=sway), width, label)
                continue
            stroke(labels, spoke(angle, stop=2.6), width, label)
            for side in (-8, 8):
                branch = segment(polar(2.6, angle), polar(4, angle + side))
                stroke(labels, branch, 0.78 * width, label)
    return labels


def photograph(labels, *, reflex=0.0):
    """A fundus-like photo of a label map. `reflex` brightens the middle of each vessel."""
    depth = cv2.distanceTransform((labels > 0).astype(np.uint8), cv2.DIST_L2, 5)
    core = depth > 0.7 * cv2.dilate(depth, np.ones((31, 31)))
    shade = np.choose(labels, [0, 0.25, 0.4, 0.4]) * (1 - reflex * core)
    shade = cv2.GaussianBlur(shade, (0, 0), 1.0)[..., None] * (0.4, 1, 0.5)
    y, x = np.indices(labels.shape)
    lit = np.hypot(x - CENTER[0], y - CENTER[1]) < 0.49 * SIZE
    noise = np.random.default_rng(0).normal(0, 1, (*labels.shape, 3))
    return (((200, 110, 50) * (1 - shade) + noise) * lit[..., None]).astype(np.uint8)


def knudtson_of_six(widths, factor):
    """The formula written out, as in Knudtson et al. 2003."""
    w = sorted(widths)
    low, middle, high = sorted(factor * np.hypot(w[i], w[5 - i]) for i in range(3))
    return factor * np.hypot(factor * np.hypot(low, high), middle)


def colored(labels):
    return np.array([(0, 0, 0), (255, 0, 0), (0, 0, 255), (0, 255, 0)], np.uint8)[labels]


def arc(radius, degrees):
    """A path around the image's middle, and its true arc over chord and mean curvature."""
    angles = np.radians(np.linspace(-degrees / 2, degrees / 2, 6000)) + 0.3
    path = radius * np.column_stack([np.cos(angles), np.sin(angles)])
    half = np.radians(degrees) / 2
    return path - path.mean(axis=0) + CENTER, half / np.sin(half), 1 / radius


def sine(amplitude, wavelength, periods, rotation=0.4):
    t = np.linspace(0, periods * wavelength, 8000)
    k = 2 * np.pi / wavelength
    speed = np.hypot(1, amplitude * k * np.cos(k * t))
    curvature = np.abs(amplitude * k * k * np.sin(k * t)) / speed**3
    turn = np.array([[np.cos(rotation), np.sin(rotation)], [-np.sin(rotation), np.cos(rotation)]])
    path = np.column_stack([t - t.mean(), amplitude * np.sin(k * t)]) @ turn + CENTER
    return path, speed.mean(), np.average(curvature, weights=speed)


CURVES = {
    "arc of radius 150": arc(150, 150),
    "arc of radius 400": arc(400, 90),
    "gentle sine": sine(20, 300, 3),
    "steep sine": sine(40, 240, 4),
    "short sine": sine(12, 130, 6),
}
