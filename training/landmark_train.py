"""Train the landmark networks and write them as ONNX. Run it again to resume."""

import argparse
from pathlib import Path

import torch

from export import export
from landmark_close_up import CloseUpTask
from landmark_data import load_samples
from landmark_networks import CloseUpNet, OverviewNet
from landmark_task import OverviewTask
from loop import fit
from napari_av.imaging.views import VIEW_CONSTANTS

RECIPES = {  # network, task, steps
    "disc": (CloseUpNet, CloseUpTask, 10000),
    "landmarks": (OverviewNet, OverviewTask, 6000),
}
_RATE = 0.012


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and the rest")
    parser.add_argument("work", type=Path, help="a folder for checkpoints and the ONNX files")
    parser.add_argument("--only", choices=list(RECIPES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="faster where the chip has it")
    parser.add_argument("--minutes", type=float, default=float("inf"), help="at most, a network")
    options = parser.parse_args()
    torch.set_flush_denormal(True)  # the tails of shadows would slow all arithmetic
    samples = load_samples(options.data, options.work / "landmark-samples")
    for name in [options.only] if options.only else RECIPES:
        network, task_type, steps = RECIPES[name]
        torch.manual_seed(options.seed)
        task = task_type(samples)
        model = fit(
            network(),
            task.batch,
            task.loss,
            task.validate,
            steps=steps,
            rate=_RATE,
            checkpoint=options.work / f"{name}.pt",
            seed=options.seed,
            bfloat16=options.bfloat16,
            minutes=options.minutes,
        )
        export(model, options.work / f"{name}.onnx", VIEW_CONSTANTS, channels=4)


if __name__ == "__main__":
    main()
