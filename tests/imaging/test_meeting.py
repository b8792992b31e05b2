import numpy as np
import pytest

import drawn
from napari_av import InputError
from napari_av.imaging.landmarks import Disc
from napari_av.imaging.meeting import check_disc

SHIFT = np.array([900, 0])


def lines(paths, width=12.0):
    steps = np.vstack([np.gradient(path, axis=0) for path in paths])
    normals = steps[:, ::-1] * (1, -1) / np.hypot(*steps.T)[:, None]
    return np.vstack(paths), normals, np.full(len(steps), width)


STAR = lines([drawn.spoke(angle, sway=2.0) + SHIFT for angle in range(0, 360, 30)])
X, Y = drawn.CENTER + SHIFT


@pytest.mark.parametrize(("dx", "size"), [(0, 1), (80, 1), (0, 0.5), (0, 1.5)])
def test_a_roughly_placed_disc_passes(dx, size):
    assert check_disc(Disc(X + dx, Y, size * drawn.DISC_DIAMETER), *STAR) is None


def test_swapped_row_and_column_are_named():
    with pytest.raises(InputError, match=r"do not meet.*swapped"):
        check_disc(Disc(Y, X, drawn.DISC_DIAMETER), *STAR)


def test_a_disc_among_passing_vessels_is_refused():
    with pytest.raises(InputError, match="do not meet") as refusal:
        check_disc(Disc(X + 300, Y + 300, drawn.DISC_DIAMETER), *STAR)
    assert "swapped" not in str(refusal.value)


@pytest.mark.parametrize("name", drawn.CURVES)
def test_vessels_that_meet_nowhere_allow_any_disc(name):
    assert check_disc(Disc(50, 50, 100), *lines([drawn.CURVES[name][0]])) is None
