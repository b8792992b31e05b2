"""Trained networks as ONNX files."""

from pathlib import Path

import onnx
import torch
from numpy.typing import NDArray
from onnxruntime import quantization

from datasets import LABELED_SETS, examples
from napari_av.imaging.field import find_field
from napari_av.imaging.networks import as_batch
from napari_av.vessels.maps import vessel_input


def export(model: torch.nn.Module, file: Path) -> None:
    torch.onnx.export(
        model.cpu().eval(),
        (torch.zeros(1, 3, 64, 64),),
        file,
        input_names=["image"],
        output_names=["output"],
        dynamic_axes={"image": {2: "rows", 3: "columns"}},
        dynamo=False,
    )
    graph = onnx.load(file)
    onnx.helper.set_model_props(graph, {"format": "napari-av network", "version": "1"})
    onnx.save(graph, file)


class _Photos(quantization.CalibrationDataReader):
    def __init__(self, data: Path) -> None:
        self._left = [e for e in examples(data, *LABELED_SETS) if not e.validation][::5]

    def get_next(self) -> dict[str, NDArray] | None:
        if not self._left:
            return None
        photo = self._left.pop().photo()
        return {"image": as_batch(vessel_input(photo, find_field(photo))[0])}


def quantize(file: Path, data: Path) -> None:
    """Turn the vessel network, but for its last layer, into 8-bit arithmetic."""
    quantization.quantize_static(
        onnx.load(file),
        file,
        _Photos(data),
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "AveragePool"],
        nodes_to_exclude=["/head/Conv"],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,  # full-range weights would overflow on x86 chips without VNNI
        extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.2},
    )
