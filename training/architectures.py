"""The two networks."""

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

ENCODER = "timm/resnet18.tv_in1k"


def _conv(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Module:
    padding = dilation * (size // 2)
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    """ResNet's basic block, under the names that the pretrained weights use."""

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


class VesselNet(nn.Module):
    """A U-Net on ResNet-18's first three stages, giving a vessel logit and an artery logit.

    The decoder is deep at strides 8 to 32, where a trunk's class passes to its branches cheaply,
    and stops at stride 2, since full-size feature maps would dominate the time.
    """

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False)
        self.bn1 = nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(_Residual(64, 64))
        self.layer2 = nn.Sequential(_Residual(64, 128, 2), _Residual(128, 128))
        self.layer3 = nn.Sequential(_Residual(128, 256, 2))
        self.context16 = nn.Sequential(_conv(256, 128, 1), _Residual(128, 128, 1, 2))
        self.context32 = nn.Sequential(_Residual(128, 128, 2), _Residual(128, 128))
        self.up16, self.spread16 = _Up(128, 128, 128), _Residual(128, 128)
        self.up8 = _Up(128, 128, 80)
        self.spread8 = nn.Sequential(_Residual(80, 80, 1, 2), _Residual(80, 80))
        self.up4 = _Up(80, 64, 48)
        self.up2 = _Up(48, 64, 24)
        self.head = nn.Conv2d(24, 8, 1)
        nn.init.constant_(self.head.bias[:4], -2.0)

    def load_encoder(self) -> None:
        weights = load_file(hf_hub_download(ENCODER, "model.safetensors"))
        self.load_state_dict(weights, strict=False)

    def forward(self, image: Tensor) -> Tensor:
        x2 = F.relu_(self.bn1(self.conv1(image)))
        x4 = self.layer1(F.avg_pool2d(x2, 2))
        x8 = self.layer2(x4)
        x16 = self.context16(self.layer3(x8))
        x = self.spread16(self.up16(self.context32(x16), x16))
        x = self.spread8(self.up8(x, x8))
        return F.pixel_shuffle(self.head(self.up2(self.up4(x, x4), x2)), 2)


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
