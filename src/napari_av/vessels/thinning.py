"""Kernels over a vessel mask whose cost follows the vessels, not the photo's area."""

import numpy as np
from numpy.typing import NDArray

from napari_av.base.kernels import kernel

NEIGHBORS = np.array([(1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1)])
"""(x, y) steps counterclockwise from east; the even ones share a side."""

# A pixel's states while thinning. All are odd, and the background is 0.
_INNER, _QUEUED, _KEPT_ONCE, _RESTING = 1, 3, 5, 7
_UNREACHED = -1


def skeleton_points(mask: NDArray[np.bool_]) -> NDArray[np.int32]:
    """Thin by Guo and Hall's rule, as `skimage.morphology.thin` does; (x, y) in raster order.

    On a 3744-pixel mask this takes 40 ms, and scikit-image's quickest, `skeletonize`, 350 ms.
    """
    padded = np.pad(mask, 1).view(np.uint8)
    stride = padded.shape[1]
    flat = padded.ravel()
    pixels = np.flatnonzero(flat.view(bool))
    _thin(flat, pixels.copy(), np.empty_like(pixels), NEIGHBORS @ (1, stride), _deletable())
    y, x = np.divmod(pixels[flat[pixels] > 0], stride)
    return np.column_stack([x - 1, y - 1]).astype(np.int32)


def _deletable() -> NDArray[np.bool_]:
    """Per half step and neighborhood code, whether the pixel goes."""
    ring = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(bool)
    side, corner, next_side = ring[::2], ring[1::2], np.roll(ring[::2], -1, axis=0)
    simple = (~side & (corner | next_side)).sum(axis=0) == 1
    count = np.minimum((side | corner).sum(axis=0), (corner | next_side).sum(axis=0))
    facing = [~((ring[i + 1] | ring[i + 2] | ~ring[i - 1]) & ring[i]) for i in (0, 4)]
    return simple & (count >= 2) & (count <= 3) & np.array(facing)


@kernel()
def _thin(image: NDArray, border: NDArray, doomed: NDArray, steps: NDArray, rule: NDArray) -> None:
    count = 0
    for i in range(len(border)):
        p = border[i]
        if not (image[p - 1] and image[p + 1] and image[p + steps[2]] and image[p + steps[6]]):
            image[p] = _QUEUED
            border[count] = p
            count += 1
    half = 0
    while count:
        kept, gone = 0, 0
        for i in range(count):
            p, code = border[i], 0
            for k in range(8):
                code |= (np.int64(image[np.uint64(p + steps[k])]) & 1) << k
            if rule[half, code]:
                doomed[gone] = p
                gone += 1
            elif image[p] == _QUEUED:
                image[p] = _KEPT_ONCE
                border[kept] = p
                kept += 1
            else:  # both half steps keep it, until a neighbor goes
                image[p] = _RESTING
        for i in range(gone):
            image[doomed[i]] = 0
        for i in range(gone):
            for k in range(8):
                p = doomed[i] + steps[k]
                state = image[p]
                if state == _RESTING or (state == _INNER and k % 2 == 0):
                    image[p] = _QUEUED
                    border[kept] = p
                    kept += 1
                elif state == _KEPT_ONCE:
                    image[p] = _QUEUED
        count, half = kept, 1 - half


def distance_widths(mask: NDArray[np.bool_], points: NDArray[np.int32]) -> NDArray[np.float32]:
    """Huang's width, 2d - 1, with d the largest distance to background within 5 x 5 pixels.

    On a 3744-pixel mask this takes 23 ms, and OpenCV's exact distance transform 174 ms.
    """
    vertical = np.zeros(np.add(mask.shape, 4), np.uint16)
    vertical[2:-2, 2:-2] = mask
    squares = np.zeros(len(points), np.int64)
    _largest_distances(vertical, points, squares)
    return (2 * np.sqrt(squares) - 1).astype(np.float32)


@kernel()
def _largest_distances(vertical: NDArray, points: NDArray, squares: NDArray) -> None:
    height, width = vertical.shape
    for y in range(1, height):
        row, above = vertical[y], vertical[y - 1]
        for x in range(width):
            row[x] *= above[x] + 1
    for y in range(height - 2, 0, -1):
        row, below = vertical[y], vertical[y + 1]
        for x in range(width):
            row[x] = min(row[x], np.uint16(below[x] + 1))
    for i in range(len(points)):
        largest = 0
        for y in range(points[i, 1], points[i, 1] + 5):
            for x in range(points[i, 0], points[i, 0] + 5):
                best, step = np.int64(vertical[y, x]) ** 2, 1
                while step * step < best and best > largest:
                    nearer = np.int64(min(vertical[y, x - step], vertical[y, x + step]))
                    best = min(best, step * step + nearer * nearer)
                    step += 1
                largest = max(largest, best)
        squares[i] = largest


def spread(
    pixels: NDArray[np.intp], shape: tuple[int, int], points: NDArray, widths: NDArray
) -> NDArray[np.int32]:
    """The index of each vessel pixel's centerline point, or a negative number if none reaches it.

    Points grow outward through the pixels, and wide vessels get a head start of their radius, so
    that a twig does not bite into the trunk that it leaves.
    """
    # A row is one longer than the image's, so that no step leads around its edge.
    stride = shape[1] + 1
    places = pixels + pixels // shape[1] + stride + 1
    owner = np.zeros((shape[0] + 2) * stride + 1, np.int32)
    owner[places] = _UNREACHED
    if len(points):
        delays = np.round((widths.max() - widths) / 2).astype(np.int64)
        seeds, queue = (points + 1) @ (1, stride), np.empty(len(pixels) + len(points), np.uint32)
        order = np.argsort(delays, kind="stable")
        _grow(owner, seeds, order, delays, queue, NEIGHBORS @ (1, stride))
    return owner[places] - 1


@kernel()
def _grow(
    owner: NDArray, seeds: NDArray, order: NDArray, delays: NDArray, queue: NDArray, steps: NDArray
) -> None:
    head, tail, seeded, time = 0, 0, 0, 0
    while head < tail or seeded < len(order):
        while seeded < len(order) and delays[order[seeded]] <= time:
            i = order[seeded]
            if owner[seeds[i]] <= 0:
                queue[tail] = seeds[i]
                tail += 1
            owner[seeds[i]] = i + 1
            seeded += 1
        front = tail
        # Sides first, so that a pixel goes to the point straight across from it.
        for parity in range(2):
            for j in range(head, front):
                source = owner[queue[j]]
                for k in range(4):
                    p = np.uint32(queue[j] + steps[2 * k + parity])
                    if owner[p] == _UNREACHED:
                        owner[p] = source
                        queue[tail] = p
                        tail += 1
        head, time = front, time + 1
