"""The speed goals, as ratios from one run, on one 3744-pixel JPEG.

A "decode" is Pillow's time to decode that file. Ratios carry over between machines far better than
seconds do.
"""

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import get_args

from PIL import Image

from common import arguments, show, square_jpeg
from napari_av import Settings, analyze
from napari_av.base.names import PaperMethod

SIDE = 3744
STUDY_PHOTOS = 30


def seconds(job: Callable[[], object], repeats: int = 7) -> float:
    """The median, after one run to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return median(times[1:])


def decode(photo: Path) -> None:
    with Image.open(photo) as image:
        image.load()


def classify(photos: Path, study: Path) -> None:
    shutil.rmtree(study, ignore_errors=True)
    command = [sys.executable, "-m", "napari_av.cli", "classify", photos, "--out", study]
    # An install has its bytecode, so the run that warms up may write the checkout's.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run(command, check=True, capture_output=True, env=environment)


def study_seconds(data: Path, folder: Path) -> tuple[float, float]:
    """A photo's seconds in a study, start-up included, and in a loop of `analyze`."""
    photos, sources = folder / "photos", sorted((data / "hrf/test/images").iterdir())
    photos.mkdir()
    for index in range(STUDY_PHOTOS):  # each of another size, so that none is a copy
        square_jpeg(sources[index % len(sources)], SIDE - 2 * index, photos / f"{index}.jpg")
    times = [time.perf_counter()]
    classify(photos, folder / "study")
    times.append(time.perf_counter())
    for photo in photos.iterdir():
        analyze(photo)
    times.append(time.perf_counter())
    return (times[1] - times[0]) / STUDY_PHOTOS, (times[2] - times[1]) / STUDY_PHOTOS


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument(
        "--peer", help="a command, with {photo} for the photo, that prints its own warm seconds"
    )
    options = parser.parse_args()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        source = sorted((options.data / "hrf/test/images").iterdir())[1]
        photo = square_jpeg(source, SIDE, folder / "photo.jpg")
        unit, alone = seconds(partial(decode, photo), 15), seconds(partial(analyze, photo))
        saved = seconds(lambda: analyze(photo).save(folder / "result"))
        whole = seconds(partial(classify, photo, folder / "one"), 3)
        rows = [
            ["A decode", unit, ""],
            ["`analyze`, warm", alone, f"{alone / unit:.1f} decodes"],
            ["`analyze` and `save`, warm", saved, f"{saved / unit:.1f} decodes"],
            ["A whole `classify` command", whole, f"{whole / unit:.0f} decodes"],
        ]
        for method in get_args(PaperMethod):
            own = seconds(partial(analyze, photo, Settings(classifier={"method": method})), 3)
            rows.append([f"`analyze` with `{method}`", own, f"{own / alone:.1f} times the default"])
        in_study, in_loop = study_seconds(options.data, folder)
        rate = f"{in_loop / in_study:.2f} times the rate of `analyze` in a loop"
        rows.append([f"A photo in a study of {STUDY_PHOTOS}", in_study, rate])
        if options.peer:
            command = [word.format(photo=photo) for word in shlex.split(options.peer)]
            peer = float(subprocess.check_output(command).split()[-1])
            rows.append(["The peer, warm", peer, f"{peer / saved:.1f} times `analyze` and `save`"])
    show(["Work", "Seconds", "Ratio"], ([work, f"{s:.3f}", ratio] for work, s, ratio in rows))


if __name__ == "__main__":
    main()
