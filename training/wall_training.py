"""Train the wall network. docs/walls.md has the commands that made the shipped one."""

import argparse
import time
from collections import deque
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

import wall_network as net
from napari_av.measure.walls_profiles import USUAL_LOG_BLUR
from wall_lessons import STRIP_ROWS, Lesson, lessons_from
from wall_photos import real_shots
from wall_scenes import Scene, render_scene

_BATCH = 6  # lessons
_LESSONS_PER_SCENE = 5
_STEPS_PER_SCENE = 4
_REMEMBERED = 1200
_UNHINTED_SHARE = 0.35
_UNKNOWN_KIND_SHARE = 0.12
_HINT_JITTER = 0.08
_RATIOS, _RATIO_BINS = (1.6, 12), 7
_LEANING_RATE, _LARGEST_SHIFT = 8e-5, 0.07
_LABEL_DOUBT = 0.5


class Stream:
    """The latest lessons of one kind. Each is used a few times, since making it costs most."""

    def __init__(self, draw: Callable[[], tuple[Scene, Scene]], rng: Generator) -> None:
        self._draw, self._rng = draw, rng
        self._lessons: deque[Lesson] = deque(maxlen=_REMEMBERED)
        while len(self._lessons) < _REMEMBERED / 6:
            self.refresh()

    def refresh(self) -> None:
        self._lessons += lessons_from(self._draw(), _LESSONS_PER_SCENE, self._rng)

    def take(self, count: int) -> list[Lesson]:
        return [self._lessons[i] for i in self._rng.integers(len(self._lessons), size=count)]


class Leaning:
    """Keeps widths from leaning toward a typical one where blur hides them.

    The best guess for one row does lean, but calibers are means over many rows. So the targets of
    each true ratio of width to blur move, step by step, against the mean error at that ratio.
    """

    def __init__(self) -> None:
        self.shifts = torch.zeros(5 * _RATIO_BINS)

    def bins(self, log_ratios: Tensor, kinds: Tensor, rendered: Tensor, flat: Tensor) -> Tensor:
        """By ratio, for real veins, unknowns and arteries, and for rendered cylinders and bars."""
        low, high = np.log(_RATIOS)
        bins = ((log_ratios - low) / (high - low) * _RATIO_BINS).clamp(0, _RATIO_BINS - 1)
        return bins.long() + _RATIO_BINS * torch.where(rendered > 0, 3 + flat, kinds + 1).long()

    def correct(self, bins: Tensor, errors: Tensor) -> None:
        self.shifts.index_add_(0, bins, -_LEANING_RATE * errors.clamp(-0.3, 0.3))
        self.shifts.clamp_(-_LARGEST_SHIFT, _LARGEST_SHIFT)


def _surprise(residuals: Tensor, log_spread: Tensor) -> Tensor:
    """Negative log likelihood under a bell with long tails, since some walls mislead."""
    return 3 * torch.log1p((residuals / log_spread.exp()).square() / 5) + log_spread


def _smooth_size(values: Tensor, knee: float) -> Tensor:
    return (values.square() + knee**2).sqrt()


def losses(network: net.WallNetwork, lessons: list[Lesson], leaning: Leaning) -> dict[str, Tensor]:
    """Tensors here are (lesson, view, strip, row)."""
    profiles, log_widths, centers, doubts, log_blurs, kinds, flat, rendered = (
        torch.from_numpy(np.stack([getattr(lesson, field.name) for lesson in lessons]))
        for field in fields(Lesson)
    )
    per_strip = (*centers.shape[:3], 1)
    mirrored = torch.rand(per_strip) < 0.5
    profiles = torch.where(mirrored[..., None], profiles.flip(-1), profiles)
    centers = torch.where(mirrored, -centers, centers)
    hinted = (torch.rand(per_strip) > _UNHINTED_SHARE).float().expand_as(centers)
    kinds = kinds * (torch.rand(per_strip) > _UNKNOWN_KIND_SHARE)
    told_blur = log_blurs + _HINT_JITTER * torch.randn(per_strip)
    hints = torch.stack(
        [hinted, hinted * (told_blur - USUAL_LOG_BLUR), hinted * flat, kinds], dim=-1
    )
    joined = (torch.rand(centers.shape) > 0.03).float()
    joined[..., STRIP_ROWS - 1] = 0
    output = network(profiles.flatten(0, 3), hints.flatten(0, 3), joined.reshape(-1, 1))
    output = output.reshape(*centers.shape, -1).unbind(-1)

    known = log_widths.isfinite().float()
    errors = (output[net.LOG_WIDTH] - log_widths.nan_to_num()) * known
    bins = leaning.bins(log_widths.nan_to_num() - log_blurs, kinds, rendered, flat)
    residuals = errors - leaning.shifts[bins] * known * hinted
    counted = (known * hinted).bool()
    leaning.correct(bins[counted], errors.detach()[counted])
    spread = output[net.WIDTH_SPREAD].clamp(-5, 0)
    # Calibers get averaged by their precision, so it is the bias of such means that counts.
    weights = known / ((2 * spread.detach()).exp() + 0.03**2) + 1e-6
    by_strip = (errors * weights).sum(-1) / weights.sum(-1)
    strip_weights = weights.mean(-1).amin(1).sqrt()
    by_view = (errors * weights).sum((2, 3)) / weights.sum((2, 3))
    blur_surprise = _surprise(
        output[net.LOG_BLUR] - log_blurs, output[net.BLUR_SPREAD].clamp(-4, 1)
    )
    flat_loss = binary_cross_entropy_with_logits(output[net.FLAT], flat, reduction="none")
    # A label from a network is no truth: matching it must not make this one sure.
    misses = (residuals.square() + (_LABEL_DOUBT * doubts).square() + 1e-8).sqrt()
    return {
        "width": (_surprise(misses, spread) * known).mean(),
        "center": 6 * (_smooth_size(output[net.CENTER] - centers, 0.01) * known).mean(),
        "agree": 1.0 * (_smooth_size(by_strip[:, 0] - by_strip[:, 1], 0.01) * strip_weights).mean(),
        "bias": 12 * _smooth_size(by_view, 0.01).mean(),
        "blur": 0.8 * (blur_surprise * known * (1 - hinted)).mean(),
        "flat": 0.6 * (flat_loss * known * (1 - hinted)).mean(),
    }


def train(network: net.WallNetwork, streams: list[Stream], steps: int, rate: float) -> None:
    matrices = [p for p in network.blocks.parameters() if p.ndim == 2]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimizers = [
        torch.optim.Muon(matrices, rate, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate / 2, betas=(0.9, 0.98), weight_decay=0.0),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(o, lambda s: min((s + 1) / 100, 1, 1.4 * (1 - s / steps)))
        for o in optimizers
    ]
    network.train()
    history, leaning = [], Leaning()
    for step in range(steps):
        if step % _STEPS_PER_SCENE == 0:
            streams[step // _STEPS_PER_SCENE % len(streams)].refresh()
        terms = losses(
            network, [x for s in streams for x in s.take(_BATCH // len(streams))], leaning
        )
        network.zero_grad()
        sum(terms.values()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 3.0)
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            schedule.step()
        history.append([term.item() for term in terms.values()])
        if (step + 1) % 1000 == 0:
            means = zip(terms, np.mean(history[-1000:], axis=0), strict=True)
            report = " ".join(f"{name} {mean:.3f}" for name, mean in means)
            print(f"{step + 1} steps, {time.process_time():.0f} s: {report}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the ONNX file to write, with its weights beside it")
    parser.add_argument("--start", type=Path, help="an earlier run's ONNX file, to go on from")
    parser.add_argument("--photos", type=Path, help="a folder that wall_photos.py has filled")
    parser.add_argument("--steps", type=int, default=6000)
    parser.add_argument("--rate", type=float, default=3e-3)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(arguments.seed)

    network = net.WallNetwork()
    if arguments.start:
        network.load_state_dict(torch.load(arguments.start.with_suffix(".pt"), weights_only=True))
    streams = [Stream(lambda: (render_scene(rng),) * 2, rng)]
    if arguments.photos:
        shots = real_shots(arguments.photos, arguments.start)
        streams.append(Stream(lambda: shots[rng.integers(len(shots))][:: rng.choice([1, -1])], rng))
    train(network, streams, arguments.steps, arguments.rate)
    torch.save(network.state_dict(), arguments.out.with_suffix(".pt"))
    net.export(network, arguments.out)


if __name__ == "__main__":
    main()
