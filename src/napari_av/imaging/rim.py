"""The edge between the lit retina and its plain surround, in a thumbnail's pixels."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

_NEUTRAL, _TINTED = 5, 30  # levels by which a surround's red may exceed its blue
_CORNER = 4  # pixels
_SAME_COLOR = 3  # levels
_FAINTEST = 3  # levels of difference from the surround that can be told from its noise
_GLOW = 0.15  # of the retina's usual difference: stray light on the surround stays below this
_LETTERING = np.ones((7, 7), np.uint8)  # burnt-in text is thinner than this
_WAIST = 0.55  # of a photo's radius: two photos that touch are joined by less
_ON_RIM = 0.004  # of the extent
_ROUND = 0.6  # share of an outline on one circle, for it to be round beyond doubt
_PARTLY_ROUND = 0.25
_RAGGED = 0.08  # share of an outline that is a sharp edge well inside the circle
_SOFT, _SHARP = 0.5, 0.7  # shares of an edge's rise that happen at once
_NOT_RAGGED = np.empty((0, 2), np.int32)
_WELL_INSIDE = 0.96  # of the radius
_STRAIGHT = 0.12  # of the diameter: an outline that runs this far along its box was cut there
_NOTCH = 0.15  # share of an outline that may stick out of the circle
_WIDEST = 0.8  # radius over extent
_FILLED = 0.998  # share of its box that a rectangle fills
_FEWEST = 12  # points that make an arc
_TRIALS = 100
_CENTERING = 20.0  # how hard the box's middle pulls the center; it decides only for short arcs


class Circle(NamedTuple):
    x: float
    y: float
    radius: float

    def distances(self, points: NDArray) -> NDArray[np.float64]:
        """Of (x, y) points from the center, in radii."""
        return np.hypot(points[..., 0] - self.x, points[..., 1] - self.y) / self.radius


@dataclass(frozen=True, eq=False)
class Rim:
    circle: Circle
    box: tuple[int, int, int, int]  # left, top, and the exclusive right and bottom
    roundness: float  # share of the outline, straight cuts aside, that lies on the circle
    ragged: NDArray[np.int32]  # (corner, 2), or empty if circle and box describe the field


def find_rims(image: NDArray[np.uint8]) -> list[Rim]:
    """One rim for a photo, several for a sheet of photos, and none for a blank picture."""
    difference = _difference_from_surround(image)
    lit = difference[::2, ::2][difference[::2, ::2] > _FAINTEST]
    if not lit.size:
        return []
    found: list[list[Rim]] = []
    # The second level is for a photo whose rim lies mostly in shadow.
    for level in sorted({max(_FAINTEST, int(_GLOW * np.median(lit))), _FAINTEST}, reverse=True):
        mask = cv2.morphologyEx((difference > level).view(np.uint8), cv2.MORPH_OPEN, _LETTERING)
        outlines = _outlines(mask)
        if not outlines:
            continue
        if len(photos := _separate_photos(image, outlines, difference)) > 1:
            return photos
        outline = max(outlines, key=lambda outline: _claim(image, outline))
        if _is_panel(outline, image.shape):
            panels = [o for o in outlines if _is_panel(o, image.shape) and _is_warm(image, o)]
            return [rim for panel in panels or [outline] for rim in _rims_in_panel(image, panel)]
        found.append([_rim(outline, difference)])
        if found[-1][0].roundness > _PARTLY_ROUND:
            break
    return max(found, key=lambda rims: rims[0].roundness, default=[])


def _difference_from_surround(image: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Per pixel, the levels by which it differs from the nearest color of the surround."""
    difference = np.full(image.shape[:2], 255, np.uint8)
    for color in _surround_colors(image):
        red, green, blue = cv2.split(cv2.absdiff(image, (*map(float, color), 0.0)))
        np.minimum(difference, np.maximum(np.maximum(red, green), blue), out=difference)
    return difference


def _surround_colors(image: NDArray[np.uint8]) -> list[NDArray]:
    """The corners' colors, but for those that could be a retina's."""
    ends = np.s_[:_CORNER], np.s_[-_CORNER:]
    patches = [image[rows, columns].reshape(-1, 3) for rows in ends for columns in ends]
    corners = np.quantile(patches, 0.5, axis=1, method="higher").astype(int)
    colors: list[NDArray] = []
    for color, patch in zip(corners, patches, strict=True):
        alike = np.abs(corners - color).max(axis=1) <= _SAME_COLOR
        warmth = color[0] - color[2]
        is_dark = color.max() < _TINTED and warmth <= _NEUTRAL
        is_flat = np.median(np.abs(patch - color).max(axis=1)) < 1
        is_plain = is_flat and (warmth <= _NEUTRAL or alike.all())
        is_shared = alike.sum() >= 3 and warmth < _TINTED
        is_new = all(np.abs(color - other).max() > 1 for other in colors)
        if (is_dark or is_plain or is_shared) and is_new:
            colors.append(color)
    return colors


def _outlines(mask: NDArray) -> list[NDArray[np.int32]]:
    """The (x, y) outlines of the largest region, and of those that come near its size."""
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    areas = [cv2.contourArea(contour) for contour in contours]
    least = max(max(areas, default=0) / 5, _LETTERING.size)
    return [c[:, 0] for c, area in zip(contours, areas, strict=True) if area >= least]


def _is_warm(image: NDArray[np.uint8], outline: NDArray) -> bool:
    left, top, width, height = cv2.boundingRect(outline)
    red, _, blue, _ = cv2.mean(image[top : top + height, left : left + width])
    return red > blue + _NEUTRAL


def _claim(image: NDArray[np.uint8], outline: NDArray) -> tuple[bool, float]:
    """A retina goes before a gray scan or a panel of text beside it, and then size decides."""
    return _is_warm(image, outline), cv2.contourArea(outline)


def _is_panel(outline: NDArray, shape: tuple[int, ...]) -> bool:
    """A rectangle on a page may hold a surround of its own, as in a screenshot or a figure."""
    _, _, width, height = cv2.boundingRect(outline)
    is_filled = cv2.contourArea(outline) > _FILLED * (width - 1) * (height - 1)
    return is_filled and (height, width) != shape[:2]


def _rims_in_panel(image: NDArray[np.uint8], outline: NDArray) -> list[Rim]:
    left, top, width, height = cv2.boundingRect(outline)
    return [
        Rim(
            Circle(rim.circle.x + left, rim.circle.y + top, rim.circle.radius),
            (rim.box[0] + left, rim.box[1] + top, rim.box[2] + left, rim.box[3] + top),
            rim.roundness,
            rim.ragged + np.array([left, top], np.int32),
        )
        for rim in find_rims(image[top : top + height, left : left + width])
    ]


def _separate_photos(
    image: NDArray[np.uint8], outlines: list[NDArray], difference: NDArray[np.uint8]
) -> list[Rim]:
    """The round, warm regions that lie beside each other, even if they touch."""
    filled = np.zeros(image.shape[:2], np.uint8)
    cv2.fillPoly(filled, outlines, (1,))
    depth = cv2.distanceTransform(np.pad(filled[::4, ::4], 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    cores = depth > _WAIST * depth.max()
    if cv2.connectedComponents(cores.view(np.uint8))[0] <= 2:
        return []
    beyond_cores = (~cores).view(np.uint8)
    _, nearest = cv2.distanceTransformWithLabels(beyond_cores, cv2.DIST_L2, 3)
    owner = nearest.repeat(4, axis=0).repeat(4, axis=1)[: len(filled), : image.shape[1]] * filled
    photos: list[Rim] = []
    for core in range(1, owner.max() + 1):
        for outline in _outlines((owner == core).view(np.uint8)):
            rim = _rim(outline, difference)
            is_beside = all(
                rim.circle.distances(np.array((p.circle.x, p.circle.y))) > 1 for p in photos
            )
            if rim.roundness > _ROUND and is_beside and _is_warm(image, outline):
                photos.append(rim)
    return photos


def _rim(outline: NDArray, difference: NDArray[np.uint8]) -> Rim:
    low, high = outline.min(axis=0), outline.max(axis=0)
    free = outline[((outline > low + 1) & (outline < high - 1)).all(axis=1)]
    rise, step = _edge_steps(free, difference)
    height, width = difference.shape
    whole = Circle((width - 1) / 2, (height - 1) / 2, float(np.hypot(width, height)) / 2)
    circle, roundness = _fit_circle(free[rise > _SOFT], outline)
    if roundness < _ROUND:
        fills_picture = (high - low + 1 == (width, height)).all()
        if fills_picture and np.count_nonzero(rise > _SOFT) <= len(free) / 2 < len(outline) / 4:
            # What looked like a surround is a shadow in the corner of a photo without a rim.
            return Rim(whole, (0, 0, width, height), 0.0, _NOT_RAGGED)
        circle, roundness = _fit_circle(free, outline)
    if roundness < _PARTLY_ROUND or circle.radius > whole.radius:
        circle = _enclosing(outline)
    is_masked = (rise > _SHARP) & (step > _TINTED)
    is_masked &= circle.distances(free) < _WELL_INSIDE
    if is_masked.sum() > _RAGGED * len(outline):
        corners = _corners(outline, free[is_masked])
        if roundness < _ROUND:
            circle = min(circle, _enclosing(outline), key=lambda each: each.radius)
        return Rim(circle, (*low.tolist(), *(high + 1).tolist()), roundness, corners)
    return Rim(circle, _box(outline, circle, difference.shape), roundness, _NOT_RAGGED)


def _enclosing(outline: NDArray) -> Circle:
    (x, y), radius = cv2.minEnclosingCircle(outline)
    return Circle(x, y, radius + 0.5)


def _corners(outline: NDArray, masked: NDArray) -> NDArray[np.int32]:
    """The outline as a polygon. Bays that a mask made are kept, and those of shadows filled."""
    hull = cv2.convexHull(outline)
    depths = [cv2.pointPolygonTest(hull, point, True) for point in masked[::4].tolist()]
    has_bays = np.mean(np.greater(depths, len(_LETTERING))) > _RAGGED
    return cv2.approxPolyDP(outline if has_bays else hull, 1.0, closed=True)[:, 0].astype(np.int32)


def _edge_steps(points: NDArray, difference: NDArray[np.uint8]) -> tuple[NDArray, NDArray]:
    """How much of the rise from surround to retina happens at once, and that step in levels.

    A mask's edge is a step, while a shadow fades.
    """
    columns, rows = points.T
    near, far = (cv2.dilate(difference, np.ones((side, side), np.uint8)) for side in (5, 25))
    step = near[rows, columns] - cv2.erode(difference, np.ones((5, 5), np.uint8))[rows, columns]
    return step / far[rows, columns], step


def _box(outline: NDArray, circle: Circle, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
    """The outline's box where it was cut straight, and the circle's where it ends in shadow."""
    low, high = outline.min(axis=0), outline.max(axis=0)
    center, straight = np.array((circle.x, circle.y)), _STRAIGHT * 2 * circle.radius
    cut_low = np.count_nonzero(outline <= low + 1, axis=0) > straight
    cut_high = np.count_nonzero(outline >= high - 1, axis=0) > straight
    low = np.where(cut_low, low, np.ceil(center - circle.radius))
    high = np.where(cut_high, high, np.floor(center + circle.radius))
    left, top = np.maximum(low, 0).astype(int).tolist()
    right, bottom = np.minimum(high + 1, shape[1::-1]).astype(int).tolist()
    return left, top, right, bottom


def _fit_circle(free: NDArray, outline: NDArray) -> tuple[Circle, float]:
    """The circle that holds the outline and runs through most of its free points, and their share.

    It is fitted by consensus, so that a notch or a shadow on the rim does not pull it.
    """
    low, high = outline.min(axis=0), outline.max(axis=0)
    middle, extent = (low + high) / 2, float((high - low).max())
    nothing = Circle(middle[0], middle[1], extent), 0.0
    if len(free) < _FEWEST:
        return nothing
    points = free - middle
    design = np.column_stack([2 * points, np.ones(len(points))])
    squares = (points**2).sum(axis=1)
    triples = np.random.default_rng(0).integers(len(points), size=(_TRIALS, 3))
    trials = _solve(design[triples], squares[triples])
    radii = np.sqrt(np.abs(trials[:, 2:] + (trials[:, :2] ** 2).sum(axis=1, keepdims=True)))

    def beyond(some: NDArray) -> NDArray:
        return (
            np.sqrt((some[:, 0] - trials[:, :1]) ** 2 + (some[:, 1] - trials[:, 1:2]) ** 2) - radii
        )

    tolerance = max(1.0, _ON_RIM * extent)
    on_rim = np.abs(beyond(points)) < tolerance
    left_out = (beyond(outline[::4] - middle) > 3 * tolerance).mean(axis=1)
    on_rim[(left_out > _NOTCH) | (radii[:, 0] > _WIDEST * extent)] = False
    best = on_rim[(on_rim.mean(axis=1) - left_out).argmax()]
    if best.sum() < _FEWEST:
        return nothing
    for _ in range(2):
        x, y, offset = _solve(design[best], squares[best])
        radius = float(np.sqrt(offset + x * x + y * y))
        best = best | (np.abs(np.hypot(points[:, 0] - x, points[:, 1] - y) - radius) < tolerance)
    # The outline runs through the last lit pixels, half a pixel inside the rim.
    return Circle(float(x + middle[0]), float(y + middle[1]), radius + 0.5), float(best.mean())


def _solve(design: NDArray, squares: NDArray) -> NDArray:
    """Least squares for circles, as (x, y, radius² - x² - y²). Leading axes are separate fits."""
    transposed = design.swapaxes(-1, -2)
    pull = np.diag([_CENTERING, _CENTERING, 0.0]) * design.shape[-2]
    return np.linalg.solve(transposed @ design + pull, transposed @ squares[..., None])[..., 0]
