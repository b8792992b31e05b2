"""Train the landmark network and write it as ONNX. Run it again to resume."""

import argparse
from pathlib import Path

import torch

from architectures import LandmarkNet
from export import export
from landmark_task import LandmarkTask
from loop import fit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and the rest")
    parser.add_argument("work", type=Path, help="a folder for checkpoints and the ONNX file")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="faster where the chip has it")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    task = LandmarkTask(options.data, options.work)
    model = fit(
        LandmarkNet(),
        task.batch,
        task.loss,
        task.validate,
        steps=3000,
        rate=0.02,
        checkpoint=options.work / "landmarks.pt",
        seed=options.seed,
        bfloat16=options.bfloat16,
    )
    export(model, options.work / "landmarks.onnx")


if __name__ == "__main__":
    main()
