"""Running the shipped networks with ONNX Runtime."""

import json
import threading
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.imaging import illumination
from napari_av.imaging.frame import Frame
from napari_av.imaging.illumination import RIM, log_contrast

MODELS = Path(__file__).parents[1] / "models"
INPUT_CONSTANTS = {
    "rim": RIM,
    "contrast_limit": illumination.CONTRAST_LIMIT,
    "dark_share": illumination.DARK_SHARE,
    "dark_level": illumination.DARK_LEVEL,
    "least_spread": illumination.LEAST_SPREAD,
}
"""What `contrast_input` depends on. To change one of them, train its networks again."""
_COARSEST_STRIDE = 32
_opening = threading.Lock()


def contrast_input(photo: NDArray[np.uint8], frame: Frame, sigma: float) -> NDArray[np.float32]:
    """The photo in a frame, as log contrast against a mean over `sigma` field diameters."""
    inside = frame.inside(margin=RIM)
    return log_contrast(frame.shrink(photo), inside, sigma * frame.diameter)


def run_network(name: str, image: NDArray, *, at_once: int = 1) -> NDArray[np.float32]:
    """Run a shipped network on one (row, column, 3) image. The output is padded, channels first.

    Runs that go `at_once` share the threads.
    """
    threads = max(1, cv2.getNumThreads() // at_once)
    return _session(name, threads).run(None, {"image": as_batch(image)})[0][0]


def trained_with(name: str) -> dict[str, object]:
    """The constants that a shipped network was trained with, as its file records them."""
    properties = session(name).get_modelmeta().custom_metadata_map
    return dict(json.loads(properties["constants"]))


def as_batch(image: NDArray) -> NDArray:
    height, width, channels = image.shape
    padded = (side + -side % _COARSEST_STRIDE for side in (height, width))
    batch = np.zeros((1, channels, *padded), image.dtype)
    batch[0, :, :height, :width] = image.transpose(2, 0, 1)
    return batch


def session(name: str) -> Any:
    """A shipped network's `onnxruntime.InferenceSession`, on as many threads as OpenCV has."""
    return _session(name, cv2.getNumThreads())


def _session(name: str, threads: int) -> Any:
    with _opening:  # or the two views of the first photo would each open one
        return _opened(name, threads)


@cache
def _opened(name: str, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it holds a second working memory, and is no faster
    # Idle threads would otherwise spin on the cores that the next stage needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(
        MODELS / f"{name}.onnx", options, providers=["CPUExecutionProvider"]
    )
