"""Fit tree consistency: the couplings of links, and each method's calibration.

Run it after the networks and the papers' models are in the package. The couplings are learned on
training photos, by gradient descent through belief propagation. The few numbers that make each
method's confidence honest are then fitted on the validation photos.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from datasets import LABELED_SETS, Example, examples
from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.names import Method
from napari_av.classify import consistency
from napari_av.classify.evidence import vote
from napari_av.classify.methods import choose_model
from napari_av.classify.scene import Scene
from napari_av.pipeline import Pipeline
from napari_av.settings import ClassifierSettings, Settings
from napari_av.vessels.ends import find_ends

Case = dict[str, Tensor]
METHODS = get_args(Method)


def make_case(scene: Scene, labels: np.ndarray, method: str, *, with_disc: bool = True) -> Case:
    graph, ends = scene.graph, find_ends(scene.graph)
    evidence = choose_model(ClassifierSettings(method=method)).evidence(scene)
    truth, section = labels.ravel()[graph.pixels], graph.section[graph.pixel_point]
    # Between weighing by area, as pixel accuracy does, and by length.
    counts = np.array(
        [np.bincount(section[truth == c], minlength=len(graph)) for c in (ARTERY, VEIN)]
    )
    counts = counts / np.sqrt(graph.section_widths)
    arrays = {
        "odds": consistency.vote_odds(vote(graph, evidence.artery)),
        "votes": consistency.vote_features(graph, ends),
        "pairs": consistency.link_features(
            graph, ends, scene.landmarks.disc if with_disc else None
        ),
        "counts": counts.T / counts.sum(),
    }
    return {k: torch.tensor(v, dtype=torch.float32) for k, v in arrays.items()} | {
        "links": torch.tensor(ends.pairs // 2)
    }


def cases_of(example: Example, rng: np.random.Generator) -> Iterator[tuple[str, Case]]:
    photo, labels = example.photo(), example.labels()
    scene = Pipeline(photo).scene(Settings())
    if example.validation:
        yield from ((method, make_case(scene, labels, method)) for method in METHODS)
        return
    with_disc = rng.random() > 0.1
    yield "roi-mlp", make_case(Pipeline(photo, labels > 0).scene(Settings()), labels, "roi-mlp")
    yield "profile-mlp", make_case(scene, labels, "profile-mlp", with_disc=with_disc)
    yield "network", make_case(scene, labels, "network", with_disc=with_disc)
    # The network knows these photos. A worse copy makes it err as it does on new ones.
    worse = cv2.GaussianBlur(photo, (0, 0), rng.uniform(0.0008, 0.0016) * scene.field.diameter)
    yield "network", make_case(Pipeline(worse).scene(Settings()), labels, "network")


def join(cases: list[Case]) -> Case:
    offsets = np.cumsum([0] + [len(case["odds"]) for case in cases])
    joined = {key: torch.cat([case[key] for case in cases]) for key in cases[0]}
    return joined | {
        "links": torch.cat([c["links"] + int(o) for c, o in zip(cases, offsets, strict=False)])
    }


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
    """`numbers` are the vote's four weights, then the logs of link strength and sharpness."""
    odds = case["odds"] * torch.exp(case["votes"] @ numbers[:4])
    if coupling is None:
        return odds
    return numbers[5].exp() * propagate(odds, case["links"], numbers[4].exp() * coupling)


def loss(case: Case, odds: Tensor) -> Tensor:
    return (F.softplus(torch.stack([-odds, odds], 1)) * case["counts"]).sum() / case["counts"].sum()


def accuracy(case: Case, odds: Tensor) -> float:
    return float(
        100 * (torch.stack([odds > 0, odds <= 0], 1) * case["counts"]).sum() / case["counts"].sum()
    )


def fit_links(cases: list[tuple[str, Case]], rng: np.random.Generator, steps: int) -> nn.Sequential:
    size = cases[0][1]["pairs"].shape[1]
    net = nn.Sequential(
        *(m for io in ((size, 32), (32, 16), (16, 1)) for m in (nn.Linear(*io), nn.Tanh()))
    )
    numbers = {method: torch.zeros(6, requires_grad=True) for method in METHODS}
    groups = [{"params": net.parameters()}, {"params": numbers.values(), "weight_decay": 0}]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.012, total_steps=steps)
    for _ in range(steps):
        method = cases[rng.integers(len(cases))][0]
        own = [case for name, case in cases if name == method]
        case = join([own[i] for i in rng.integers(len(own), size=6)])
        coupling = consistency.MAX_COUPLING * net(case["pairs"])[:, 0]
        value = loss(
            case, log_odds(case, coupling, numbers[method] * torch.tensor([1, 1, 1, 1, 0, 1]))
        )
        # Keeps each coupling close to its meaning also where the evidence never needs it.
        counts = case["counts"][case["links"]]
        shares = counts[..., 0] / counts.sum(2).clamp(min=1e-12)
        same = shares.prod(1) + (1 - shares).prod(1)
        value += 0.15 * F.binary_cross_entropy_with_logits(
            coupling, same, (counts.sum(2) > 0).all(1).float()
        )
        optimizer.zero_grad()
        value.backward()
        nn.utils.clip_grad_norm_(net.parameters(), 0.3)
        optimizer.step()
        schedule.step()
    return net.requires_grad_(False)


def calibrate(case: Case, coupling: Tensor | None) -> Tensor:
    numbers = torch.zeros(6, requires_grad=True)
    optimizer = torch.optim.Adam([numbers], 0.04)
    for _ in range(100):
        optimizer.zero_grad()
        (loss(case, log_odds(case, coupling, numbers)) + 1e-3 * numbers.square().sum()).backward()
        optimizer.step()
    return numbers.detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and gave/")
    parser.add_argument(
        "work", type=Path, help="a folder for the cached graphs and consistency.json"
    )
    options = parser.parse_args()
    torch.manual_seed(0)
    cache = options.work / "graphs.pt"
    if not cache.exists():
        rng, split = np.random.default_rng(0), {False: [], True: []}
        for example in examples(options.data, *LABELED_SETS):
            split[example.validation] += cases_of(example, rng)
        torch.save(split, cache)
    split = torch.load(cache, weights_only=True)
    net = fit_links(split[False], np.random.default_rng(0), 900)
    methods = {}
    for method in METHODS:
        case = join([case for name, case in split[True] if name == method])
        coupling = consistency.MAX_COUPLING * net(case["pairs"])[:, 0]
        alone, joint = calibrate(case, None), calibrate(case, coupling)
        links, sharpness = joint[4:].exp().tolist()
        methods[method] = {
            "alone": alone[:4].tolist(),
            "joint": joint[:4].tolist(),
            "links": links,
            "sharpness": sharpness,
        }
        scores = accuracy(case, case["odds"]), accuracy(case, log_odds(case, coupling, joint))
        print(f"{method}: {scores[0]:.2f} by vote, {scores[1]:.2f} jointly", flush=True)
    layers = [
        [layer.weight.double().numpy().round(5).tolist(), layer.bias.tolist()] for layer in net[::2]
    ]
    (options.work / "consistency.json").write_text(
        json.dumps({"version": 1, "methods": methods, "links": layers})
    )


if __name__ == "__main__":
    main()
