"""The network that surveys the whole field, and the one that outlines the disc from close up."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


def _conv(inputs: int, outputs: int, size: int = 3, stride: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = _conv(width, width), _conv(width, width)[:2]

    def forward(self, x: Tensor) -> Tensor:
        return F.relu_(x + self.second(self.first(x)))


class _Merge(nn.Module):
    def __init__(self, coarse: int, fine: int) -> None:
        super().__init__()
        self.coarse, self.mix = nn.Conv2d(coarse, fine, 1, bias=False), _conv(fine, fine)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        return self.mix(F.interpolate(self.coarse(coarse), scale_factor=2.0) + fine)


class OverviewNet(nn.Module):
    """Per cell: disc logit, offset (2) and log diameter; fovea logit and offset (2); a vote on the
    axis (weight, x, y); and a vote on whether this is a fundus (weight, logit).
    """

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            _conv(4, 16, 5, 2), _conv(16, 32, 3, 2), _conv(32, 48, 3, 2), _Block(48)
        )
        self.middle = nn.Sequential(_conv(48, 64, 3, 2), _Block(64))
        self.coarse = nn.Sequential(_conv(64, 96, 3, 2), _Block(96), _Block(96))
        self.up16, self.up8 = _Merge(96, 64), _Merge(64, 48)
        self.head = nn.Conv2d(48, 12, 3, padding=1)
        with torch.no_grad():
            self.head.weight.mul_(0.1)
            self.head.bias.copy_(torch.tensor([-5, 0, 0, 3.5, -6, 0, 0, 0, 0, 0, 0, 1]))

    def forward(self, image: Tensor) -> Tensor:
        x8 = self.fine(image)
        x16 = self.middle(x8)
        features = self.up8(self.up16(self.coarse(x16), x16), x8)
        with torch.autocast(image.device.type, enabled=False):
            return self.head(features.float())


class CloseUpNet(nn.Module):
    """Per cell, the log odds that the disc covers it, also beyond the field's rim."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_conv(4, 16, 5, 2), _conv(16, 32, 3, 2), _conv(32, 32))
        self.middle = nn.Sequential(_conv(32, 48, 3, 2), _Block(48))
        self.coarse = nn.Sequential(_conv(48, 64, 3, 2), _Block(64), _Block(64))
        self.up8, self.up4 = _Merge(64, 48), _Merge(48, 32)
        self.head = nn.Conv2d(32, 1, 3, padding=1)

    def forward(self, image: Tensor) -> Tensor:
        x4 = self.fine(image)
        x8 = self.middle(x4)
        features = self.up4(self.up8(self.coarse(x8), x8), x4)
        with torch.autocast(image.device.type, enabled=False):
            return self.head(features.float())
