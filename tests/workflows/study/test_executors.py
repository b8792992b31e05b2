from types import SimpleNamespace

import cv2
import pytest

from napari_av.workflows.executors import on_threads


@pytest.mark.parametrize(("workers", "photos", "threads"), [(2, 3, 2), (8, 8, 1), (4, 1, 4)])
def test_the_photos_in_hand_share_the_cores(workers, photos, threads):
    usual, seen = cv2.getNumThreads(), []
    cv2.setNumThreads(4)
    try:
        if cv2.getNumThreads() != 4:
            pytest.skip("This build of OpenCV chooses its own threads.")
        jobs = [SimpleNamespace(run=cv2.getNumThreads)] * photos
        on_threads(jobs, workers, lambda _, count: seen.append(count))
        assert (seen, cv2.getNumThreads()) == ([threads] * photos, 4)
    finally:
        cv2.setNumThreads(usual)
