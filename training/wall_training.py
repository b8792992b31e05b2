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
from napari_av.measure.walls_profiles import (
    HINTS,
    KIND_TRAITS,
    PHOTO_TRAITS,
    USUAL_LOG_BLUR,
    Hint,
)
from wall_lessons import STRIP_ROWS, Lesson, lessons_from
from wall_photos import real_shots
from wall_scenes import Scene, render_scene

_BATCH = 4  # lessons
_LESSONS_PER_SCENE = 2
_STEPS_PER_SCENE = 3
_REMEMBERED = 900
_UNPOOLED_SHARE = 0.08  # as for a vessel that a grader adds
_UNKNOWN_KIND_SHARE = 0.12
_KINDS = (-1, 0, 1)
_RATIOS, _RATIO_BINS = (2.2, 12), 7  # below these, no width can be told
_GRAINS = torch.tensor([1.0, 2.2])
_LEANING_RATE, _LARGEST_SHIFT = 1.2e-4, 0.05
_SMOOTHING = 0.004  # a step, or neighboring bins would push each other apart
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
    """Keeps widths from leaning toward a typical one where blur or noise hides them.

    The best guess for one row does lean, but calibers are means over many rows. So the targets of
    each true ratio of width to blur, at each level of noise, move step by step against the mean
    error there. Rendered vessels have no typical width, and need none of this.
    """

    def __init__(self) -> None:
        self.shifts = torch.zeros(len(_KINDS) * _RATIO_BINS * (len(_GRAINS) + 1))

    def bins(self, batch: Lesson) -> Tensor:
        log_ratios = batch.log_widths.nan_to_num() - batch.log_blurs
        low, high = np.log(_RATIOS)
        bins = ((log_ratios - low) / (high - low) * _RATIO_BINS).clamp(0, _RATIO_BINS - 1)
        group = batch.kinds.long() + 1
        noise = torch.bucketize(batch.grain, _GRAINS)
        return (group * (len(_GRAINS) + 1) + noise) * _RATIO_BINS + bins.long()

    def correct(self, bins: Tensor, errors: Tensor) -> None:
        self.shifts.index_add_(0, bins, -_LEANING_RATE * errors.clamp(-0.3, 0.3))
        by_ratio = self.shifts.view(-1, _RATIO_BINS)
        flow = _SMOOTHING * by_ratio.diff()
        by_ratio[:, :-1] += flow
        by_ratio[:, 1:] -= flow
        self.shifts.clamp_(-_LARGEST_SHIFT, _LARGEST_SHIFT)


def _surprise(residuals: Tensor, log_spread: Tensor) -> Tensor:
    """Negative log likelihood under a bell with long tails, since some walls mislead."""
    return 3 * torch.log1p((residuals / log_spread.exp()).square() / 5) + log_spread


def _smooth_size(values: Tensor, knee: float) -> Tensor:
    return (values.square() + knee**2).sqrt()


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    """Over each view's rows."""
    total = weights.sum((2, 3), keepdim=True) + 1e-6
    return (values * weights).sum((2, 3), keepdim=True) / total


def _precision(log_spread: Tensor) -> Tensor:
    return 1 / ((2 * log_spread.detach().clamp(-5, 0)).exp() + 0.03**2)


def _stacked(lessons: list[Lesson]) -> Lesson:
    """As tensors of (lesson, view, strip, row), mirrored at random, and some of unknown kind."""
    arrays = (np.stack([getattr(one, field.name) for one in lessons]) for field in fields(Lesson))
    batch = Lesson(*map(torch.from_numpy, arrays))
    mirrored = torch.rand(*batch.centers.shape[:3], 1) < 0.5
    batch.first_profiles, batch.profiles = (
        torch.where(mirrored[..., None], profiles.flip(-1), profiles)
        for profiles in (batch.first_profiles, batch.profiles)
    )
    batch.centers = torch.where(mirrored, -batch.centers, batch.centers)
    batch.kinds = batch.kinds * (torch.rand(len(lessons), 1, 1, 1) > _UNKNOWN_KIND_SHARE)
    return batch


def _read(network: net.WallNetwork, profiles: Tensor, hints: Tensor) -> Tensor:
    """The network's outputs, along the first axis."""
    joined = (torch.rand(profiles.shape[:-1]) > 0.03).float()
    joined[..., STRIP_ROWS - 1] = 0
    output = network(profiles.flatten(0, 3), hints.flatten(0, 3), joined.reshape(-1, 1))
    return output.T.reshape(-1, *joined.shape)


def _second_hints(batch: Lesson, rough: Tensor, blur_error: Tensor, known: Tensor) -> Tensor:
    """What `read_rows` makes of the first reading, so that the second learns to live with it."""
    hints = torch.zeros(*batch.centers.shape, HINTS)
    pooled = (torch.rand(*batch.centers.shape[:2], 1, 1) > _UNPOOLED_SHARE).float()
    hints[..., Hint.SECOND_READING] = 1
    hints[..., Hint.BLUR] = batch.log_blurs + blur_error.detach() - USUAL_LOG_BLUR
    hints[..., Hint.FLAT] = batch.flat
    hints[..., Hint.KIND] = batch.kinds
    hints[..., Hint.POOLED] = pooled
    traits = rough[net.FIRST_TRAIT :].movedim(0, -1) * pooled[..., None]
    says = (known * batch.says * _precision(rough[net.WIDTH_SPREAD]))[..., None]
    hints[..., PHOTO_TRAITS] = _mean(traits, says)
    of_kind = ((batch.kinds == kind)[..., None] for kind in _KINDS)
    hints[..., KIND_TRAITS] = sum(own * _mean(traits, says * own) for own in of_kind)
    return hints


def losses(network: net.WallNetwork, lessons: list[Lesson], leaning: Leaning) -> dict[str, Tensor]:
    batch = _stacked(lessons)
    known, log_widths = batch.log_widths.isfinite().float(), batch.log_widths.nan_to_num()

    def wall_loss(output: Tensor, shifts: Tensor, centers: Tensor) -> Tensor:
        residuals = output[net.LOG_WIDTH] - log_widths - shifts
        # A label from a network is no truth: matching it must not make this one sure.
        misses = (residuals.square() + (_LABEL_DOUBT * batch.doubts).square() + 1e-8).sqrt()
        width = _surprise(misses, output[net.WIDTH_SPREAD].clamp(-5, 0))
        return ((width + 6 * _smooth_size(output[net.CENTER] - centers, 0.01)) * known).mean()

    hints = torch.zeros(*batch.centers.shape, HINTS)
    hints[..., Hint.KIND] = batch.kinds
    rough = _read(network, batch.first_profiles, hints)
    blur_errors = rough[net.LOG_BLUR] - batch.first_zooms - batch.log_blurs
    blur_spread = rough[net.BLUR_SPREAD]
    blur_error = _mean(blur_errors, known * (-2 * blur_spread.detach().clamp(-4, 1)).exp())
    flat_loss = binary_cross_entropy_with_logits(rough[net.FLAT], batch.flat, known)

    fine = _read(network, batch.profiles, _second_hints(batch, rough, blur_error, known))
    errors = (fine[net.LOG_WIDTH] - log_widths) * known
    bins = leaning.bins(batch)
    # A vessel's caliber is a mean by precision, and an equivalent weighs vessels by their width.
    weights = known * _precision(fine[net.WIDTH_SPREAD]) + 1e-6
    by_strip = (errors * weights).sum(-1, keepdim=True) / weights.sum(-1, keepdim=True)
    strip_weights = weights.mean(-1, keepdim=True).amin(1).sqrt()
    telling = known * (log_widths - batch.log_blurs > np.log(_RATIOS[0]))
    real = 1 - batch.rendered
    counted = telling * real > 0
    leaning.correct(bins[counted], by_strip.detach().expand_as(errors)[counted])
    by_kind = sum(
        own * _mean(by_strip, own * telling * batch.says)
        for own in (batch.kinds == kind for kind in _KINDS)
    )
    return {
        "rough": 0.3 * wall_loss(rough, batch.first_zooms, batch.centers * batch.first_zooms.exp()),
        "walls": wall_loss(fine, leaning.shifts[bins] * real, batch.centers),
        "agree": (_smooth_size(by_strip[:, 0] - by_strip[:, 1], 0.01) * strip_weights).mean(),
        "bias": 25 * _smooth_size(by_kind, 0.01).mean(),
        "blur": 0.25 * (_surprise(blur_errors, blur_spread.clamp(-4, 1)) * known).mean(),
        "pooled blur": 3 * _smooth_size(blur_error, 0.02).mean(),
        "flat": 0.4 * flat_loss,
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
