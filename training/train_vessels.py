"""Train the vessel network on from a released one. Run it again to resume.

See docs/model-card.md.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from export import export, quantize
from loop import fit
from napari_av.vessels.maps import VESSEL_CONSTANTS
from student_task import StudentTask
from vessel_net import VesselNet
from vessel_task import VesselTask

_STEPS = {"teacher": 2600, "vessels": 2400}
_RATE, _BIAS_RATE = 0.0015, 5e-4
_CALIBRATION_CROPS, _CALIBRATION_SIZE = 40, 352


def write(model: VesselNet, task: VesselTask, file: Path) -> None:
    export(model, file, VESSEL_CONSTANTS)
    rng = np.random.default_rng(0)
    quantize(file, (task.crop(rng, _CALIBRATION_SIZE)[..., :3] for _ in range(_CALIBRATION_CROPS)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds drive/, hrf/ and the rest")
    parser.add_argument("start", type=Path, help="the vessels.onnx to start from")
    parser.add_argument("work", type=Path, help="a folder for checkpoints and the ONNX files")
    parser.add_argument("--minutes", type=float, default=np.inf, help="the most for each stage")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bfloat16", action="store_true", help="faster where the chip has it")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(options.seed)
    torch.set_flush_denormal(True)
    model = VesselNet()
    model.load_released(options.start)
    for stage, (name, steps) in enumerate(_STEPS.items()):
        if name == "teacher":
            task = VesselTask(options.data, options.work)
        else:
            task = StudentTask(options.data, options.work, options.work / "teacher.onnx")
        model = fit(
            model,
            task.batch,
            task.loss,
            task.validate,
            steps=steps,
            rate=_RATE,
            bias_rate=_BIAS_RATE,
            minutes=options.minutes,
            checkpoint=options.work / f"{name}.pt",
            seed=options.seed + stage,
            bfloat16=options.bfloat16,
        )
        write(model, task, options.work / f"{name}.onnx")


if __name__ == "__main__":
    main()
