import threading

import cv2
import pytest

from napari_av.base.parallel import _libraries, one_blas_thread, side_by_side


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 2)


def test_steps_run_at_once_and_come_back_in_order():
    both = threading.Barrier(2, timeout=30)
    assert side_by_side(lambda: (both.wait(), "a")[1], lambda: (both.wait(), "b")[1]) == ["a", "b"]


def test_the_first_steps_error_is_the_one_raised():
    with pytest.raises(KeyError):
        side_by_side(lambda: {}["missing"], lambda: 1 / 0)


def test_blas_gets_its_threads_back_when_the_last_of_overlapping_runs_ends():
    def counts():
        return {each["num_threads"] for each in _libraries().select(user_api="blas").info()}

    with _libraries().limit(limits=2, user_api="blas"):
        usual, first, second = counts(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert counts() <= {1}
        assert counts() == usual
