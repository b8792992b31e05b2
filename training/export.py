"""Trained networks as ONNX files."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

import onnx
import torch
from numpy.typing import NDArray
from onnxruntime import quantization

from napari_av.imaging.networks import as_batch
from streamline import streamline

# Without VNNI, x86 adds two products of a weight and a byte in 16 bits, where more would saturate.
_LARGEST_WEIGHT = 64


def export(
    model: torch.nn.Module,
    file: Path,
    constants: Mapping[str, object] | None = None,
    channels: int = 3,
) -> None:
    """Write `model`, with the `constants` that its weights depend on, for tests to check."""
    torch.onnx.export(
        model.cpu().eval(),
        (torch.zeros(1, channels, 64, 64),),
        file,
        input_names=["image"],
        output_names=["output"],
        dynamic_axes={"image": {2: "rows", 3: "columns"}},
        dynamo=False,
    )
    graph = onnx.load(file)
    properties = {"format": "napari-av network", "version": "2", "constants": json.dumps(constants)}
    onnx.helper.set_model_props(graph, properties)
    onnx.save(graph, file)


class _Images(quantization.CalibrationDataReader):
    def __init__(self, images: Iterable[NDArray]) -> None:
        self._inputs = ({"image": as_batch(image)} for image in images)

    def get_next(self) -> dict[str, NDArray] | None:
        return next(self._inputs, None)


def quantize(file: Path, images: Iterable[NDArray]) -> None:
    """Turn a network, but for its last layer, into 8-bit arithmetic that suits `images`."""
    quantization.quantize_static(
        onnx.load(file),
        file,
        _Images(images),
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=["Conv", "Add", "Relu", "Resize", "AveragePool"],
        nodes_to_exclude=["/head/Conv"],
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        reduce_range=True,
        extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
    )
    for tensor in onnx.load(file).graph.initializer:
        is_weight = tensor.data_type == onnx.TensorProto.INT8
        if (
            is_weight
            and abs(onnx.numpy_helper.to_array(tensor).astype(int)).max() > _LARGEST_WEIGHT
        ):
            raise ValueError(f"{tensor.name} would give other answers on chips without VNNI.")
    streamline(file)
