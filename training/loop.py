"""One seeded, resumable training loop for the networks."""

import copy
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

Batch = Callable[[np.random.Generator, float], list[np.ndarray]]
Loss = Callable[..., Tensor]
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
_WARMUP = 60
_DECAY_FROM = 0.3


class Muon(torch.optim.Optimizer):
    """Momentum with orthogonalized updates (Jordan et al. 2024), for convolution kernels.

    PyTorch's own takes matrices only and works in bfloat16, which most CPUs emulate slowly.
    """

    def __init__(self, kernels: list[nn.Parameter], lr: float, decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "decay": decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for kernel in group["params"]:
                gradient = kernel.grad.permute(0, 2, 3, 1).flatten(1)
                momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(gradient))
                update = _orthogonalize(gradient.lerp(momentum.lerp_(gradient, 0.07), 0.93))
                update = update.reshape(kernel.permute(0, 2, 3, 1).shape).permute(0, 3, 1, 2)
                kernel.mul_(1 - group["lr"] * group["decay"]).sub_(update, alpha=group["lr"])


def _orthogonalize(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalize(matrix.T).T
    # Newton-Schulz on the small Gram matrix costs a third of iterating on the wide one.
    matrix = matrix / (matrix.norm() + 1e-12)
    gram = matrix @ matrix.T
    product = identity = torch.eye(len(gram), device=gram.device)
    for _ in range(4):
        factor = 3.4445 * identity - 4.775 * gram + 2.0315 * gram @ gram
        product, gram = factor @ product, factor @ gram @ factor
    return product @ matrix


def fit(
    model: nn.Module,
    batch: Batch,
    loss: Loss,
    validate: Callable[[nn.Module], str],
    *,
    steps: int,
    rate: float,
    checkpoint: Path,
    seed: int,
    bfloat16: bool,
    bias_rate: float = 2e-3,
    minutes: float = np.inf,
) -> nn.Module:
    """Train, resuming from `checkpoint` if it exists, and return the weights' running average.

    `batch` gets the step's own generator and the share of training done, so a resumed run sees
    the same data as an unbroken one. If `steps` would take over `minutes`, the clock sets the
    pace instead, and the weights then depend on the machine's speed.
    """
    model = model.to(DEVICE, memory_format=torch.channels_last).train()
    average = copy.deepcopy(model).eval()
    kernels = [p for name, p in model.named_parameters() if p.ndim == 4 and "head" not in name]
    others = [p for name, p in model.named_parameters() if p.ndim != 4 or "head" in name]
    optimizers = Muon(kernels, rate, 0.03), torch.optim.AdamW(others, bias_rate, weight_decay=0.0)
    parts = {"model": model, "average": average, "muon": optimizers[0], "adam": optimizers[1]}
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE, weights_only=True)
        done = saved["step"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])
    losses, start = [], time.monotonic()
    for step in range(done + 1, steps + 1):
        progress = min(max(step / steps, (time.monotonic() - start) / (60 * minutes)), 1)
        share = min(step / _WARMUP, 1, 0.02 + (1 - progress) / (1 - _DECAY_FROM))
        for optimizer, peak in zip(optimizers, (rate, bias_rate), strict=True):
            optimizer.param_groups[0]["lr"] = peak * share
        images, *targets = map(to_tensor, batch(np.random.default_rng([seed, step]), progress))
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=bfloat16):
            output = model(images)
        value = loss(output.float(), *targets)
        model.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        for optimizer in optimizers:
            optimizer.step()
        losses.append(value.item())
        if step % 5 == 0:
            _follow(average, model, max(0.02, min(1, 40 / step)))
        if step % 100 == 0 or progress == 1:
            partial = checkpoint.with_suffix(".partial")
            torch.save({"step": step} | {k: v.state_dict() for k, v in parts.items()}, partial)
            partial.replace(checkpoint)
            with torch.no_grad():
                scores = validate(average) if step % 1000 == 0 or progress == 1 else ""
            elapsed = time.monotonic() - start
            print(f"{step} {elapsed:.0f}s loss {np.mean(losses[-100:]):.4f} {scores}", flush=True)
        if progress == 1:
            break
    return average


@torch.no_grad()
def _follow(average: nn.Module, model: nn.Module, weight: float) -> None:
    for mean, now in zip(average.state_dict().values(), model.state_dict().values(), strict=True):
        if mean.is_floating_point():
            mean.lerp_(now, weight)


def to_tensor(array: np.ndarray) -> Tensor:
    """Move a batch to the device. Images go from channels last to channels first."""
    tensor = torch.from_numpy(np.ascontiguousarray(array, np.float32)).to(DEVICE)
    return tensor.permute(0, 3, 1, 2) if tensor.ndim == 4 else tensor
