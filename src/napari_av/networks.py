"""What the two shipped networks take as input, and running them with ONNX Runtime."""

from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from napari_av.retina.field import Field
from napari_av.retina.frame import Frame
from napari_av.retina.illumination import RIM, log_contrast

MODELS = Path(__file__).parent / "models"
VESSEL_DIAMETER = 896
VESSEL_SIGMA = 1 / 30
LANDMARK_DIAMETER = 256
LANDMARK_SIGMA = 1 / 8
LANDMARK_STRIDE = 8
_COARSEST_STRIDE = 32


def vessel_input(photo: NDArray[np.uint8], field: Field, zoom: float = 1) -> tuple[NDArray, Frame]:
    return _input(photo, Frame(field, VESSEL_DIAMETER * zoom), VESSEL_SIGMA)


def landmark_input(photo: NDArray[np.uint8], field: Field) -> tuple[NDArray, Frame]:
    return _input(photo, Frame(field, LANDMARK_DIAMETER), LANDMARK_SIGMA)


def _input(photo: NDArray[np.uint8], frame: Frame, sigma: float) -> tuple[NDArray, Frame]:
    inside = frame.inside(margin=RIM)
    return log_contrast(frame.shrink(photo), inside, sigma * frame.diameter), frame


def read_peak(planes: NDArray) -> tuple[float, NDArray, NDArray]:
    """Read one landmark from its logit, offset and further planes.

    Returns the probability that it is at the peak and not elsewhere or out of view, its (x, y),
    and the further planes' values there.
    """
    logit = planes[0].astype(np.float64)
    rows, columns = np.indices(logit.shape)
    row, column = np.unravel_index(logit.argmax(), logit.shape)
    odds = np.exp(logit)
    weight = odds * (np.hypot(rows - row, columns - column) < 2.5)
    values = np.array([planes[1] + columns, planes[2] + rows, *planes[3:]])
    mean = (values * weight).sum(axis=(1, 2)) / weight.sum()
    return float(weight.sum() / (1 + odds.sum())), mean[:2] * LANDMARK_STRIDE, mean[2:]


def run_network(name: str, image: NDArray) -> NDArray[np.float32]:
    """Run a shipped network on one (row, column, 3) image. The output is padded, channels first."""
    return _session(name, cv2.getNumThreads()).run(None, {"image": as_batch(image)})[0][0]


def as_batch(image: NDArray) -> NDArray:
    padding = [(0, -side % _COARSEST_STRIDE) for side in image.shape[:2]]
    return np.pad(image.transpose(2, 0, 1), [(0, 0), *padding])[None]


@cache
def _session(name: str, threads: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin on the cores that the next stage needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(
        MODELS / f"{name}.onnx", options, providers=["CPUExecutionProvider"]
    )
