"""The landmark network."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def _conv(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Module:
    padding = dilation * (size // 2)
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    """ResNet's basic block."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            shortcut = nn.Conv2d(inputs, outputs, 1, stride, bias=False)
            self.downsample = nn.Sequential(shortcut, nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu_(self.bn2(self.conv2(F.relu_(self.bn1(self.conv1(x))))) + self.downsample(x))


class _Up(nn.Module):
    def __init__(self, coarse: int, fine: int, outputs: int) -> None:
        super().__init__()
        self.coarse = nn.Conv2d(coarse, outputs, 1, bias=False)
        self.fine = nn.Conv2d(fine, outputs, 1)
        self.mix = _conv(outputs, outputs)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(
            F.relu_(F.interpolate(self.coarse(coarse), scale_factor=2.0) + self.fine(fine))
        )


class LandmarkNet(nn.Module):
    """Per cell of 8 pixels: disc logit, offset (2) and log diameter; fovea logit and offset (2)."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            _conv(3, 16, 5, 2), _conv(16, 32, 3, 2), _conv(32, 32), _Residual(32, 48, 2)
        )
        self.middle = _Residual(48, 64, 2)
        self.coarse = nn.Sequential(_Residual(64, 96, 2), _Residual(96, 96))
        self.up16, self.up8 = _Up(96, 64, 64), _Up(64, 48, 48)
        self.head = nn.Conv2d(48, 7, 3, padding=1)
        with torch.no_grad():
            self.head.weight.mul_(0.1)
            self.head.bias.copy_(torch.tensor([-4, 0, 0, 3.6, -4, 0, 0]))

    def forward(self, image: Tensor) -> Tensor:
        x8 = self.fine(image)
        x16 = self.middle(x8)
        return self.head(self.up8(self.up16(self.coarse(x16), x16), x8))
