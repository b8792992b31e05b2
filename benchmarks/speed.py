"""Time every job through the API, the command line and the widget, in fresh processes.

A cell is cold seconds / warm seconds (peak MB). Cold includes imports. For a command, cold is a
first run with nothing compiled, and warm is a whole later process. Needs Linux or macOS, and a
display for the widget.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import get_args

from common import arguments, show, square_jpeg
from napari_av.base.names import Method

HERE = Path(__file__).parent
METHODS = get_args(Method)
API_JOBS = (*METHODS, "455 features", "measure", "train", "evaluate", "save", "reopen")


def run(command: list, **environment: str) -> tuple[float, int, str]:
    """A process's seconds, peak megabytes and output."""
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, env=os.environ | environment, text=True
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    unit = 1 << (20 if sys.platform == "darwin" else 10)
    return time.perf_counter() - start, usage.ru_maxrss // unit, output


def prepare(data: Path, side: int, folder: Path) -> None:
    """Two photos of this size, their model-labelled maps, and one saved result."""
    from napari_av import analyze

    for kind in ("images", "av"):
        (folder / kind).mkdir(parents=True)
    for name, source in zip("10", sorted((data / "hrf/test/images").iterdir())[1:], strict=False):
        result = analyze(square_jpeg(source, side, folder / "images" / f"{name}.jpg"))
        result.save(folder / "result")
        shutil.copy(folder / "result" / "av.png", folder / "av" / f"{name}.png")


def api(folder: Path) -> dict[str, str]:
    cells = {}
    for job in API_JOBS:
        _, peak, output = run([sys.executable, HERE / "speed_jobs.py", job, folder])
        cells[job] = "{:.2f} / {:.2f} ({})".format(*json.loads(output), peak)
    return cells


def commands(folder: Path) -> dict[str, str]:
    disc = json.loads((folder / "result" / "result.json").read_text())["landmarks"]["disc"]
    photo, out = folder / "images" / "0.jpg", folder / "out"
    jobs = {method: ["classify", photo, "--method", method] for method in METHODS} | {
        "measure": ["measure", folder / "av/0.png", "--disc", "{x},{y},{diameter}".format(**disc)],
        "train": ["train", folder, "--method", "roi-mlp"],
        "evaluate": ["evaluate", folder],
    }
    cells = {}
    for job, words in jobs.items():
        command = [sys.executable, "-m", "napari_av.cli", *words, "--out"]
        seconds, peak, _ = run([*command, out / job])
        cells[job] = f"{seconds:.2f} ({peak})"
        if job == "network":
            cold = run([*command, out / "cold"], NUMBA_CACHE_DIR=mkdtemp(dir=folder))[0]
            cells[job] = f"{cold:.2f} / {cells[job]}"
    return cells


def widget(folder: Path) -> dict[str, str]:
    _, peak, output = run([sys.executable, HERE / "viewer.py", folder, "--jobs"])
    cells = {job: "{:.2f} / {:.2f}".format(*times) for job, times in json.loads(output).items()}
    return cells | {"peak MB": str(peak)}


def start_up() -> None:
    jobs = {
        "napari-av --help": [sys.executable, "-m", "napari_av.cli", "--help"],
        "import napari_av": [sys.executable, "-c", "import napari_av"],
    }
    rows = [[job, f"{min(run(command)[0] for _ in range(3)):.2f}"] for job, command in jobs.items()]
    show(["Whole process", "Seconds"], rows)


def study(folder: Path, counts: list[int]) -> None:
    rows = []
    for count in counts:
        photos = folder / f"photos of {count}"
        photos.mkdir()
        for index in range(count):
            (photos / f"{index}.jpg").hardlink_to(folder / "images" / f"{index % 2}.jpg")
        out = folder / f"study of {count}"
        command = [sys.executable, "-m", "napari_av.cli", "classify", photos, "--out", out]
        seconds, peak, _ = run(command)
        size = sum(file.stat().st_size for file in (out / "0").iterdir()) // 1000
        rows.append([count, f"{3600 * count / seconds:.0f}", peak, f"{run(command)[0]:.1f}", size])
    show(["Photos", "Photos an hour", "Peak MB", "Seconds to resume", "kB a result"], rows)


def main() -> None:
    doors = {door.__name__: door for door in (api, commands, widget)}
    parser = arguments(__doc__, [*doors, "start", "live", "study"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[565, 1536, 3744, 8000])
    parser.add_argument("--photos", type=int, nargs="+", default=[100, 1000], help="in the studies")
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folders = {side: Path(temporary, str(side)) for side in {*options.sizes, 3744}}
        # Apart, since a child's peak memory is never reported below its parent's.
        with ProcessPoolExecutor(1) as apart:
            list(apart.map(partial(prepare, options.data), folders, folders.values()))
        for name in [name for name in doors if name in options.only]:
            columns = [doors[name](folders[side]) for side in options.sizes]
            rows = ([job, *(column[job] for column in columns)] for job in columns[0])
            show([name, *map(str, options.sizes)], rows)
        if "start" in options.only:
            start_up()
        if "live" in options.only:
            print(run([sys.executable, HERE / "viewer.py", folders[3744]])[2])
        if "study" in options.only:
            study(folders[3744], options.photos)


if __name__ == "__main__":
    main()
