"""Disease, bad light and other cameras, painted onto a view whose disc is known."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

_BANK = 640


@cache
def _noise_bank(grain: int) -> NDArray:
    white = np.random.default_rng(grain).standard_normal((_BANK + 8 * grain,) * 2, np.float32)
    noise = cv2.GaussianBlur(white, (0, 0), grain) if grain else white
    noise = noise[4 * grain :, 4 * grain :][:_BANK, :_BANK]
    return (noise - noise.mean()) / noise.std()


def _channels(*values: float) -> NDArray:
    return np.array(values, np.float32)[:, None, None]


class Canvas:
    """`colors` is (3, row, column) in levels, and `vessels` is what the vessel network saw."""

    def __init__(self, rng: Generator, image: NDArray, inside: NDArray, disc: NDArray) -> None:
        self.rng, self.size = rng, len(image)
        planes = np.ascontiguousarray(image.transpose(2, 0, 1), np.float32)
        self.colors, self.vessels = planes[:3], planes[3] / 255
        self.usual = _channels(*np.median(image[::4, ::4, :3][inside[::4, ::4]], axis=0)) + 1
        self.inside, self.disc = inside, disc

    def noise(self, grain: float) -> NDArray:
        """Smooth noise of unit spread, with features about `grain` pixels in radius."""
        rounded = 0 if grain < 0.5 else 2 ** int(np.clip(round(np.log2(grain)), 0, 5))
        top, left = self.rng.integers(_BANK - self.size, size=2)
        return _noise_bank(rounded)[top : top + self.size, left : left + self.size]

    def distance(self, x: float, y: float, radius: float, squash: float = 0.0) -> NDArray:
        """From (x, y), in radii of an ellipse whose axes differ at random by about `squash`."""
        axis = np.arange(self.size, dtype=np.float32)
        width, height = (radius * np.exp(self.rng.normal(0, squash, 2))).tolist()
        return np.sqrt(
            ((axis - float(x)) / width) ** 2 + ((axis[:, None] - float(y)) / height) ** 2
        )

    def within(self, distance: NDArray, softness: float) -> NDArray:
        return np.clip((1 - distance) / softness + 0.5, 0, 1)

    def blurred(self, sigma: float) -> NDArray:
        return np.array([cv2.GaussianBlur(plane, (0, 0), sigma) for plane in self.colors])

    def local_mean(self, side: float) -> NDArray:
        box, weight = (2 * int(side / 2) + 1,) * 2, self.inside.astype(np.float32)
        sums = np.array([cv2.blur(plane * weight, box) for plane in self.colors])
        return sums / (cv2.blur(weight, box) + 1e-3) + 1

    def blend(self, colors: NDArray, weight: NDArray | float) -> None:
        self.colors += (colors - self.colors) * weight

    def pale(self) -> NDArray:
        """The color of bare sclera, an exudate or a reflection."""
        gain = self.rng.uniform(0.15, 1.3)
        return self.usual * (1 + gain * _channels(0.5, 1, self.rng.uniform(0.4, 1.8)))

    def fill_surround(self) -> None:
        """Go on beyond the photo's rim with a plain periphery."""
        depth = cv2.distanceTransform(self.inside.view(np.uint8), cv2.DIST_L2, 3)
        beyond = 1 - np.minimum(depth / self.rng.uniform(4, 14), 1)
        shade = np.exp(0.12 * self.noise(32) + self.rng.uniform(0, 0.04) * self.noise(2))
        self.blend(self.usual * shade * self.rng.uniform(0.6, 1), beyond)
        self.vessels *= 1 - beyond
        self.inside = np.ones_like(self.inside)

    def dim_disc(self) -> None:
        x, y, diameter = self.disc
        ring = self.distance(x, y, 0.65 * diameter)
        around = (ring > 1) & (ring < 1.6) & self.inside
        if around.any():
            level = _channels(*self.colors[:, around].mean(axis=1)) * self.rng.uniform(0.75, 1.1)
            flat = self.colors / self.local_mean(diameter * self.rng.uniform(0.2, 0.5)) * level
            self.blend(flat, self.within(ring, 0.6) * min(1, self.rng.uniform(0.5, 1.3)))

    def swell_disc(self) -> None:
        x, y, diameter = self.disc
        swelling = self.within(self.distance(x, y, diameter * self.rng.uniform(0.55, 0.8)), 0.7)
        shape = self.colors / self.local_mean(0.15 * diameter)
        soft = self.local_mean(0.6 * diameter) * shape ** self.rng.uniform(0.2, 0.9)
        self.blend(soft * self.rng.uniform(1, 1.25), swelling)
        self.vessels *= 1 - swelling * self.rng.uniform(0, 0.7)

    def add_atrophy(self) -> None:
        """A ragged patch, white or pigmented, beside or around the disc. Vessels run across it."""
        x, y, diameter = self.disc
        radius = diameter * np.exp(self.rng.uniform(-0.7, 0.4))
        center = self.rng.normal((x, y), 0.55 * radius)
        ragged = self.rng.uniform(0.03, 0.2) * (self.noise(radius / 6) + 0.4 * self.noise(2))
        patch = self.within(self.distance(*center, radius, 0.15) + ragged, 0.12)
        patch *= 1 - self.within(
            self.distance(x, y, diameter * self.rng.uniform(0.5, 0.6)), self.rng.uniform(0.15, 0.5)
        )
        color = self.pale() if self.rng.random() < 0.85 else 0.5 * self.usual
        bare = self.colors / self.local_mean(diameter * self.rng.uniform(0.2, 0.4)) * color
        if self.rng.random() < 0.45:
            # A myopic eye: the retina and its disc are dark and mottled beside the white sclera.
            mottling = np.exp(self.rng.uniform(0, 0.1) * self.noise(diameter / 20))
            self.colors *= self.rng.uniform(0.2, 0.7) * mottling
        self.blend(bare, patch)

    def add_decoy(self) -> None:
        """Something bright and round that is not the disc."""
        center = self.rng.uniform(0.1, 0.9, 2) * self.size
        radius = self.size * np.exp(self.rng.uniform(-3.8, -1.7))
        if np.hypot(*(center - self.disc[:2])) < radius + self.disc[2] / 2:
            return
        distance = self.distance(*center, radius, 0.1) + self.rng.uniform(0, 0.1) * self.noise(4)
        spot = self.within(distance, self.rng.uniform(0.1, 0.7))
        self.blend(self.colors * (self.pale() / self.usual), spot)
        if self.rng.random() < 0.4:
            self.blend(self.pale(), 0.8 * spot)
            self.vessels *= 1 - spot

    def add_scars(self) -> None:
        grain = self.size * self.rng.uniform(0.006, 0.025)
        level = self.noise(grain) + 0.7 * self.noise(32) - self.rng.uniform(1.5, 2.6)
        color = self.pale() if self.rng.random() < 0.5 else self.usual * _channels(0.7, 0.45, 0.5)
        self.blend(color, np.clip(3 * level, 0, 0.9))

    def add_choroid(self) -> None:
        """The streaks that show through a thin or lightly pigmented retina, as in infants."""
        streaks = np.clip(1 - 2.5 * np.abs(self.noise(self.rng.uniform(2, 6))), 0, 1)
        streaks *= np.clip(0.6 + 0.4 * self.noise(32), 0, 1)
        self.colors *= 1 + streaks * (self.rng.uniform(-0.2, 0.25) * _channels(1, 0.8, 0.4))
        self.vessels = np.maximum(self.vessels, streaks**3 * max(0, self.rng.uniform(-0.3, 0.3)))

    def add_shadow(self) -> None:
        """As a small pupil casts it, often of the macula's size."""
        center = self.rng.uniform(0, self.size, 2)
        radius = max(self.size * self.rng.uniform(0.05, 0.4), self.disc[2] * 0.7)
        shadow = np.exp(-(self.distance(*center, radius, 0.2) ** 2)) * self.rng.uniform(0.3, 0.92)
        self.colors *= 1 - shadow
        self.vessels *= 1 - shadow**3

    def add_haze(self) -> None:
        veil = np.clip(self.rng.uniform(0.1, 0.65) + 0.15 * self.noise(32), 0, 0.88)
        self.blend(self.usual ** self.rng.uniform(0.3, 1) * self.rng.uniform(1, 2) + 20, veil)
        self.vessels *= np.clip(2.5 - 3 * veil, 0, 1)

    def defocus(self, most: float) -> None:
        sigma = self.rng.uniform(0.4, most)
        self.colors = self.blurred(sigma)
        self.vessels = np.clip(self.vessels * (1 + 0.2 * sigma) - 0.2 * sigma, 0, 1)

    def expose(self, burnt: bool) -> NDArray:
        """The (row, column, 3) photo that some camera would make of it."""
        rng = self.rng
        colors = np.maximum(self.colors, 0) / self.usual.max()
        gray = colors.mean(axis=0)
        colors = np.maximum(gray + (colors - gray) * rng.uniform(0.5, 1.1), 1e-3)
        colors **= np.exp(rng.normal(0, 0.2)).item()
        level = rng.uniform(170, 330) if burnt else np.exp(rng.uniform(3.2, 5.2)).item()
        colors *= level * _channels(*np.exp(rng.normal(0, (0.1, 0.15, 0.3))))
        colors *= np.exp(rng.uniform(0, 0.2) * self.noise(32))
        colors += rng.uniform(0, 1.2) * np.array([self.noise(0) for _ in range(3)])
        return cv2.merge(list(np.clip(colors, 0, 255)))


def random_view(rng: Generator, center: NDArray, zoom: float, angle: float, size: int) -> NDArray:
    """An affine map that puts `center` in the middle of a view, mirrored half of the time."""
    cos, sin = np.cos(angle), np.sin(angle)
    stretch = np.exp(rng.normal(0, 0.025) * np.array([1, -1])) * (rng.choice([-1, 1]), 1)
    linear = zoom * np.array([[cos, -sin], [sin, cos]]) * stretch
    return np.column_stack([linear, (size - 1) / 2 - linear @ center])
