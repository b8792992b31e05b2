"""Train the networks and write them as ONNX. Run it again to resume. See docs/model-card.md."""

import argparse
from pathlib import Path

import torch

from architectures import LandmarkNet, VesselNet
from export import export, quantize
from landmark_task import LandmarkTask
from loop import DEVICE, fit
from student_task import StudentTask
from vessel_task import VesselTask

RECIPES = {  # network, task, steps, learning rate
    "landmarks": (LandmarkNet, LandmarkTask, 3000, 0.02),
    "teacher": (VesselNet, VesselTask, 12000, 0.006),
    "vessels": (VesselNet, StudentTask, 17000, 0.004),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and the rest")
    parser.add_argument("work", type=Path, help="a folder for checkpoints and the ONNX files")
    parser.add_argument("--only", choices=list(RECIPES))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="faster where the chip has it")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    for name in [options.only] if options.only else RECIPES:
        network, task_type, steps, rate = RECIPES[name]
        torch.manual_seed(options.seed)
        model, teacher = network(), []
        if name == "teacher":
            model.load_encoder()
        elif name == "vessels":
            saved = torch.load(options.work / "teacher.pt", DEVICE, weights_only=True)
            model.load_state_dict(saved["average"])
            teacher = [model.to(DEVICE, memory_format=torch.channels_last).eval()]
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=options.bfloat16):
            task = task_type(options.data, options.work, *teacher)
        model = fit(
            model,
            task.batch,
            task.loss,
            task.validate,
            steps=steps,
            rate=rate,
            checkpoint=options.work / f"{name}.pt",
            seed=options.seed,
            bfloat16=options.bfloat16,
        )
        export(model, options.work / f"{name}.onnx")
        if name == "vessels":
            quantize(options.work / "vessels.onnx", options.data)


if __name__ == "__main__":
    main()
