"""Fit tree consistency: the couplings of links, and each method's calibration.

Run it after the networks and the papers' models are in the package. The couplings are learned on
training photos, by gradient descent through belief propagation. The few numbers that make each
method's confidence honest are then fitted on the validation photos, clear and worsened.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from consistency_cases import MASK_METHODS, Case, join, training_cases, validation_cases
from datasets import LABELED_SETS, examples
from napari_av.classify import consistency
from napari_av.classify.consistency import VOTE_FEATURES

KINDS = ("trees", "mask")
STEPS, BATCH = 500, 4
_MEANING = 0.15  # the weight of a coupling's own loss
_RIDGE = 1e-3


def propagate(odds: Tensor, links: Tensor, coupling: Tensor) -> Tensor:
    """`consistency.solve` again, so that gradients pass through it."""
    sender, receiver = torch.cat([links, links.flip(1)]).T
    passed = torch.tanh(coupling.repeat(2) / 2)
    messages, belief = torch.zeros_like(passed), odds
    for _ in range(consistency.ROUNDS):
        others = belief.index_select(0, sender) - messages.roll(len(links))
        messages = 0.3 * messages + 1.4 * torch.atanh(passed * torch.tanh(others / 2))
        belief = odds.index_add(0, receiver, messages)
    return belief


def log_odds(case: Case, coupling: Tensor | None, numbers: Tensor) -> Tensor:
    """`numbers` are the vote's weights, then the logs of link strength and sharpness."""
    odds = case.odds * torch.exp(case.votes @ numbers[:VOTE_FEATURES])
    if coupling is None:
        return odds
    strength, sharpness = numbers[VOTE_FEATURES:].exp()
    return sharpness * propagate(odds, case.links, strength * coupling)


def loss(case: Case, odds: Tensor) -> Tensor:
    return (F.softplus(torch.stack([-odds, odds], 1)) * case.counts).sum() / case.counts.sum()


def errors(case: Case, odds: Tensor, *, wide: bool = False) -> str:
    """The percent that is wrong, and the percent that the confidence expects to be."""
    counts = case.counts * case.is_wide[:, None] if wide else case.counts
    wrong = (torch.stack([odds <= 0, odds > 0], 1) * counts).sum()
    expected = torch.sigmoid(-odds.abs()) @ counts.sum(1)
    return f"{100 * wrong / counts.sum():.2f} ({100 * expected / counts.sum():.2f})"


def couple(layers: list, case: Case) -> Tensor:
    values = case.pairs
    for weights, bias in layers:
        values = torch.tanh(values @ torch.tensor(weights).T + torch.tensor(bias))
    return consistency.MAX_COUPLING * values[:, 0]


def fit_links(groups: list[list[Case]], rng: np.random.Generator) -> list:
    """The weights and biases of each layer. The cases of a group share their calibration."""
    sizes = (groups[0][0].pairs.shape[1], 32), (32, 16), (16, 1)
    net = nn.Sequential(*(part for size in sizes for part in (nn.Linear(*size), nn.Tanh())))
    votes = torch.zeros(len(groups), VOTE_FEATURES, requires_grad=True)
    sharpness = torch.zeros(len(groups), 1, requires_grad=True)
    optimizer = torch.optim.AdamW(
        [{"params": net.parameters()}, {"params": [votes, sharpness], "weight_decay": 0}],
        weight_decay=0.05,
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.012, total_steps=STEPS)
    for _ in range(STEPS):
        group = rng.integers(len(groups))
        case = join([groups[group][i] for i in rng.integers(len(groups[group]), size=BATCH)])
        coupling = consistency.MAX_COUPLING * net(case.pairs)[:, 0]
        numbers = torch.cat([votes[group], torch.zeros(1), sharpness[group]])
        value = loss(case, log_odds(case, coupling, numbers))
        optimizer.zero_grad()
        (value + _MEANING * meaning_loss(case, coupling)).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 0.3)
        optimizer.step()
        schedule.step()
    return [
        [layer.weight.detach().double().numpy().round(5).tolist(), layer.bias.tolist()]
        for layer in net[::2]
    ]


def meaning_loss(case: Case, coupling: Tensor) -> Tensor:
    """Keeps each coupling close to its meaning also where the evidence never needs it."""
    counts = case.counts[case.links]
    shares = counts[..., 0] / counts.sum(2).clamp(min=1e-12)
    same = shares.prod(1) + (1 - shares).prod(1)
    return F.binary_cross_entropy_with_logits(coupling, same, (counts.sum(2) > 0).all(1).float())


def calibrate(case: Case, coupling: Tensor | None) -> Tensor:
    numbers = torch.zeros(VOTE_FEATURES + 2, requires_grad=True)
    optimizer = torch.optim.LBFGS([numbers], max_iter=30, line_search_fn="strong_wolfe")

    def penalized() -> Tensor:
        optimizer.zero_grad()
        value = loss(case, log_odds(case, coupling, numbers)) + _RIDGE * numbers.square().sum()
        value.backward()
        return value

    optimizer.step(penalized)
    return numbers.detach()


def calibration(method: str, views: dict[str, list[Case]], layers: list) -> dict[str, object]:
    everything = join([case for own in views.values() for case in own])
    alone, joint = calibrate(everything, None), calibrate(everything, couple(layers, everything))
    for view, own in views.items():
        case = join(own)
        voted, solved = log_odds(case, None, alone), log_odds(case, couple(layers, case), joint)
        figures = errors(case, voted), errors(case, solved), errors(case, solved, wide=True)
        print(method, view, "{} by vote, {} jointly, {} on wide vessels".format(*figures))
    strength, sharpness = joint[VOTE_FEATURES:].exp().tolist()
    return {
        "alone": alone[:VOTE_FEATURES].tolist(),
        "joint": joint[:VOTE_FEATURES].tolist(),
        "links": strength,
        "sharpness": sharpness,
    }


def cached(path: Path, make: Callable[[], list]) -> list:
    if not path.exists():
        torch.save(make(), path)
    with torch.serialization.safe_globals([Case]):
        return torch.load(path, weights_only=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and gave/")
    parser.add_argument(
        "work", type=Path, help="a folder for the cached graphs and consistency.json"
    )
    parser.add_argument(
        "--links", nargs="*", choices=KINDS, default=KINDS, help="the others stay as shipped"
    )
    options = parser.parse_args()
    torch.manual_seed(0)
    cv2.setRNGSeed(0)
    photos, links = list(examples(options.data, *LABELED_SETS)), consistency.parameters()["links"]

    def per_training_photo(kind: str) -> list[list[Case]]:
        rng = np.random.default_rng(0)
        return [list(training_cases(e, kind, rng)) for e in photos if not e.validation]

    for kind in options.links:
        cases = cached(options.work / f"{kind}.pt", partial(per_training_photo, kind))
        links[kind] = fit_links(list(map(list, zip(*cases, strict=True))), np.random.default_rng(0))

    held_out = cached(
        options.work / "validation.pt",
        lambda: [case for e in photos if e.validation for case in validation_cases(e)],
    )
    views: dict[str, dict[str, list[Case]]] = defaultdict(lambda: defaultdict(list))
    for method, view, case in held_out:
        views[method][view].append(case)
    print("Percent wrong (and expected to be)")
    methods = {
        method: calibration(method, own, links["mask" if method in MASK_METHODS else "trees"])
        for method, own in views.items()
    }
    text = json.dumps({"version": 2, "methods": methods, "links": links})
    (options.work / "consistency.json").write_text(text)


if __name__ == "__main__":
    main()
