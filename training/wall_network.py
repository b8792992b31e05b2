"""The wall network: a perceptron on each row, which also hears the rows before and after it."""

import json
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from napari_av.measure.walls_profiles import CONSTANTS, HINTS, SAMPLES, TRAITS

FEATURES = 128
BLOCKS = 6
# Lengths count in spans. Each spread is the log of a standard deviation.
LOG_WIDTH, CENTER, WIDTH_SPREAD, LOG_BLUR, BLUR_SPREAD, FLAT, FIRST_TRAIT = range(7)
_START = (-0.4, 0.0, -2.0, -2.0, -1.0, 0.0, *[0.0] * TRAITS)
_LEAST_CONTRAST = 0.2  # gray levels


class Block(nn.Module):
    def __init__(self, *, listens: bool) -> None:
        super().__init__()
        self.own = nn.Linear(FEATURES, FEATURES)
        self.neighbors = nn.Linear(FEATURES, FEATURES, bias=False) if listens else None
        self.out = nn.Linear(FEATURES, FEATURES)
        for parameter in self.out.parameters():
            nn.init.zeros_(parameter)  # a new block changes nothing

    def forward(self, features: Tensor, joined: Tensor) -> Tensor:
        hidden = self.own(features)
        if self.neighbors is not None:
            joined = joined.to(features.dtype)
            around = (features * joined).roll(1, 0) + features.roll(-1, 0) * joined
            hidden = hidden + self.neighbors(around)
        return features + self.out(hidden.relu())


class WallNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.profile = nn.Linear(SAMPLES, FEATURES)
        self.hint = nn.Linear(HINTS, FEATURES, bias=False)
        self.blocks = nn.ModuleList(Block(listens=index in (1, 2, 5)) for index in range(BLOCKS))
        self.head = nn.Linear(FEATURES, len(_START))
        self.head.weight.data.mul_(0.05)
        self.head.bias.data = torch.tensor(_START)
        window = torch.hann_window(SAMPLES, periodic=False)[:, None]
        self.register_buffer("window", window / window.sum())

    def forward(self, profiles: Tensor, hints: Tensor, joined: Tensor) -> Tensor:
        """`joined` is (row, 1): 1 where the next row goes on along the same vessel."""
        # Without brightness and contrast, neither haze nor a vessel's darkness can pose as width.
        profiles = profiles - profiles @ self.window
        profiles = profiles / (profiles.square() @ self.window + _LEAST_CONTRAST**2).sqrt()
        with torch.autocast("cpu", enabled=self.training):
            features = self.profile(profiles) + self.hint(hints)
            for block in self.blocks:
                features = block(features, joined)
        return self.head(features.float())


def export(network: WallNetwork, file: Path) -> None:
    names = ["profiles", "hints", "joined"]
    torch.onnx.export(
        network.eval(),
        (torch.zeros(8, SAMPLES), torch.zeros(8, HINTS), torch.zeros(8, 1)),
        file,
        input_names=names,
        output_names=["output"],
        dynamic_axes={name: {0: "rows"} for name in names},
        dynamo=False,
    )
    graph = onnx.load(file)
    properties = {"format": "napari-av network", "version": "2", "constants": json.dumps(CONSTANTS)}
    onnx.helper.set_model_props(graph, properties)
    onnx.save(graph, file)
