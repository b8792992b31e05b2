"""The vessel network, and how it takes up the weights of a released one."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array
from torch import Tensor, nn
from torch.nn import functional as F

from napari_av.vessels.maps import VESSEL_OUTPUTS
from streamline import STEM, plain_stem

_SUBPIXELS = 4  # the last layer works at half size
_RARE = -3.0  # the logit that a new output starts at


def _conv(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, dilation * (size // 2), dilation)
    return nn.Sequential(convolution, nn.ReLU(inplace=True))


class _Residual(nn.Module):
    """ResNet's basic block, with its batch norms folded in. It starts by adding almost nothing."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1)
        nn.init.kaiming_normal_(self.conv1.weight)
        nn.init.normal_(self.conv2.weight, std=0.002)
        nn.init.zeros_(self.conv2.bias)
        self.downsample = nn.Sequential()
        if stride > 1:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu_(self.conv2(F.relu_(self.conv1(x))) + self.downsample(x))


class _Up(nn.Module):
    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.coarse = nn.Conv2d(coarse, outputs, 1, bias=False)
        self.fine = nn.Conv2d(fine, outputs, 1)
        self.mix = _conv(outputs, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        enlarged = F.interpolate(self.coarse(coarse), scale_factor=2.0)
        return self.mix(F.relu_(enlarged + self.fine(fine)))


class VesselNet(nn.Module):
    """A U-Net on ResNet-18's first three stages, giving a logit for each of `VESSEL_OUTPUTS`.

    The decoder is deep at strides 8 to 32, where a trunk's class passes to its branches cheaply,
    and stops at stride 2, since full-size feature maps would dominate the time.
    """

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3)
        self.layer1 = nn.Sequential(_Residual(64, 64))
        self.layer2 = nn.Sequential(_Residual(64, 128, 2), _Residual(128, 128))
        self.layer3 = nn.Sequential(_Residual(128, 256, 2))
        self.context16 = nn.Sequential(_conv(256, 128, 1), _Residual(128, 128, 1, 2))
        self.context32 = nn.Sequential(_Residual(128, 128, 2), _Residual(128, 128))
        self.up16, self.spread16 = _Up(128, 128, 128), _Residual(128, 128)
        self.up8 = _Up(128, 128, 80)
        self.spread8 = nn.Sequential(_Residual(80, 80, 1, 2), _Residual(80, 80))
        self.up4, self.spread4 = _Up(80, 64, 48), _Residual(48, 48)
        self.up2, self.spread2 = _Up(48, 64, 24), _Residual(24, 24)
        self.head = nn.Conv2d(24, _SUBPIXELS * len(VESSEL_OUTPUTS), 1)
        nn.init.zeros_(self.head.weight)
        nn.init.constant_(self.head.bias, _RARE)

    def forward(self, image: Tensor) -> Tensor:
        x2 = F.relu_(self.conv1(image))
        x4 = self.layer1(F.avg_pool2d(x2, 2))
        x8 = self.layer2(x4)
        x16 = self.context16(self.layer3(x8))
        x = self.spread16(self.up16(self.context32(x16), x16))
        x = self.spread8(self.up8(x, x8))
        x = self.spread4(self.up4(x, x4))
        x = self.spread2(self.up2(x, x2))
        return F.pixel_shuffle(self.head(x), 2)

    @torch.no_grad()
    def load_released(self, file: Path) -> None:
        """Take the weights of an 8-bit `vessels.onnx`. What it lacks stays new."""
        graph = onnx.load(file).graph
        stored = {tensor.name: to_array(tensor) for tensor in graph.initializer}
        for node in graph.node:
            if node.op_type == "QLinearConv" and not node.name.startswith("/AveragePool"):
                _, input_scale, _, weight, weight_scale, _, _, _, *bias = map(
                    stored.get, node.input
                )
                values = [weight * weight_scale[:, None, None, None]]
                values += [whole * input_scale * weight_scale for whole in bias]
                if node.name == STEM and len(weight) > self.conv1.out_channels:
                    values = [plain_stem(values[0]), values[1][: self.conv1.out_channels]]
            elif node.op_type == "Conv":
                values = [stored[name] for name in node.input[1:]]
            else:
                continue
            layer = self.get_submodule(_module_name(node.name))
            for parameter, value in zip(layer.parameters(), values, strict=True):
                parameter[: len(value)] = torch.from_numpy(np.array(value, np.float32))


def _module_name(node: str) -> str:
    """`/up2/mix/mix.0/Conv` is the module `up2.mix.0`."""
    names: list[str] = []
    for scope in node.split("/")[1:-1]:
        if names and scope.startswith(f"{names[-1]}."):
            names.pop()
        names.append(scope)
    return ".".join(names)
