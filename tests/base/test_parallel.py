import threading

import cv2
import pytest

from napari_av.base.parallel import side_by_side


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 2)


def test_steps_run_at_once_and_come_back_in_order():
    both = threading.Barrier(2, timeout=30)
    assert side_by_side(lambda: (both.wait(), "a")[1], lambda: (both.wait(), "b")[1]) == ["a", "b"]


def test_the_first_steps_error_is_the_one_raised():
    with pytest.raises(KeyError):
        side_by_side(lambda: {}["missing"], lambda: 1 / 0)
