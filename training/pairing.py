"""Hard cases made on purpose: a real artery laid along or across a real vein, or the reverse."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from vessel_sheets import Plane, Sheet

_PATCH = 224  # pixels of the crop that a laid vessel can span
_TREES = {Plane.ARTERY: Plane.VEIN, Plane.VEIN: Plane.ARTERY}


def pick_trunk(rng: Generator, trunks: NDArray) -> NDArray:
    """One of a sheet's trunk points, rather a wide one, since those weigh most in the AVR."""
    weights = trunks[:, 3].astype(float) ** 3
    return rng.choice(trunks, p=weights / weights.sum())


def lay_beside(rng: Generator, crop: NDArray, view: NDArray, host: Sheet, donor: Sheet) -> None:
    """Lay one of `donor`'s trunks by a trunk of the other class in `crop`, `host` under `view`."""
    places = host.trunks[:, :2] @ view[:, :2].T + view[:, 2]
    central = np.flatnonzero(
        (np.abs(places - len(crop) / 2) < (len(crop) - _PATCH) / 2).all(axis=1)
    )
    if not len(central):
        return
    *place, direction, radius, tree = pick_trunk(rng, host.trunks[central])
    tree = _TREES[Plane(int(tree))]
    offered = donor.trunks[donor.trunks[:, 4] == tree]
    if not len(offered):
        return
    x, y, own_direction, own_radius, _ = pick_trunk(rng, offered)
    along = view[:, :2] @ (np.cos(direction), np.sin(direction))
    zoom = np.hypot(*along)
    turn = np.arctan2(along[1], along[0]) - own_direction + rng.normal(0, 0.12)
    turn += np.pi * rng.integers(2)
    linear = zoom * np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]])
    aside = (radius + own_radius) * rng.uniform(0.2, 1.2) * rng.choice([-1, 1])
    middle = _PATCH / 2 + aside * np.array([-along[1], along[0]])
    patch = donor.crop(np.column_stack([linear, middle - linear @ (x, y)]), _PATCH)
    left, top = (view @ (*place, 1) - _PATCH / 2).astype(int)
    _lay(rng, crop[top : top + _PATCH, left : left + _PATCH], patch, tree, middle)


def _lay(rng: Generator, under: NDArray, patch: NDArray, tree: Plane, middle: NDArray) -> None:
    share = np.minimum(patch[..., tree] + patch[..., Plane.OVERLAP], 1)
    _, pieces = cv2.connectedComponents((share > 0.3).view(np.uint8))
    piece = pieces[round(middle[1]), round(middle[0])]
    if not piece:
        return
    reach = cv2.dilate((pieces == piece).view(np.uint8), np.ones((5, 5), np.uint8))
    # The vessel fades out, as into haze, or the patch's edge would give it away.
    distance = np.hypot(*(np.indices(share.shape, np.float32) - _PATCH / 2))
    fade = np.clip((_PATCH / 2 - distance) / 24, 0, 1) * under[..., Plane.INSIDE]
    shade = _shade(patch) * (cv2.blur(reach.astype(np.float32), (3, 3)) * fade)[..., None]
    share = share * reach * np.minimum(2 * fade, 1)

    # Where two vessels overlap, the upper one hides much of the lower.
    covered = (share * under[..., Plane.VESSEL] * rng.uniform(0.5, 1))[..., None]
    lower = _shade(under) if rng.random() < (0.7 if tree == Plane.ARTERY else 0.3) else shade
    under[..., :3] += shade - covered * lower

    other = under[..., _TREES[tree]].copy()
    both = np.clip(share + other - 1, 0, 1)
    under[..., _TREES[tree]] = other - both
    under[..., Plane.OVERLAP] += both
    alone = np.minimum(under[..., tree] + share - both, 1 - under[..., Plane.OVERLAP])
    under[..., tree] = np.maximum(alone, 0)
    under[..., Plane.VESSEL] = np.minimum(under[..., Plane.VESSEL] + share, 1)
    line = patch[..., Plane.CENTERLINE] * (share > 0.3)
    under[..., Plane.CENTERLINE] = np.maximum(under[..., Plane.CENTERLINE], line)


def _shade(planes: NDArray) -> NDArray:
    """What the vessels add to the retina behind them."""
    bare = 1 - cv2.dilate(np.ascontiguousarray(planes[..., Plane.VESSEL]), np.ones((3, 3)))
    sums = cv2.blur(np.dstack([planes[..., :3] * bare[..., None], bare]), (25, 25))
    return planes[..., :3] - sums[..., :3] / (sums[..., 3:] + 0.01)
