"""How a grader's steps take longer, or do not, as a study grows.

    python benchmarks/study.py [RESULTS]

One result of the sample photo is copied, to a study of 10 and to one of 10,000.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from PIL import Image
from skimage.data import retina

from common import show
from napari_av.store import layout
from napari_av.store.study import Study
from napari_av.workflows import background
from napari_av.workflows.batch import run_study
from napari_av.workflows.edits import flip_vessel
from napari_av.workflows.grading import Grading
from napari_av.workflows.publishing import publish

REPEATS = 5


def make_study(folder: Path, size: int) -> Path:
    study = folder / "study"
    folder.mkdir()
    Image.fromarray(retina()).save(folder / "0.jpg", quality=95)
    run_study([folder / "0.jpg"], study)
    for number in range(1, size):
        shutil.copytree(study / "0", study / str(number), copy_function=_link)
    publish(Study(study))  # as the run would have, in another process
    return study


def _link(source: str, target: str) -> None:
    """The record is a true copy, since a change to one link would show in all."""
    if source.endswith(layout.RECORD):
        shutil.copy(source, target)
    else:
        Path(target).hardlink_to(source)


def timed(step: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds on the clock, and of this thread's own work."""
    clock, work = time.perf_counter(), time.thread_time()
    step()
    return 1000 * (time.perf_counter() - clock), 1000 * (time.thread_time() - work)


def measure(study: Path) -> dict[str, list[tuple[float, float]]]:
    times = {"open the list": [timed(lambda: Grading(study, "A"))]}
    times["first tables of a window"] = [timed(lambda: publish(Study.shared(study), lambda: False))]
    grading = Grading(study, "A")
    for number in range(REPEATS):
        name = str(number)
        session = grading.open(name)
        edit = flip_vessel(session.result, session.result.counted[0].vessel)
        steps = {
            "open a photo": lambda name=name: grading.open(name),
            "save an edit": lambda s=session, edit=edit: s.correct(edit),
            "recompute": session.compute,
            "accept it": lambda s=session: s.accept(s.result),
            "write its result": lambda s=session: s.save_as(s.folder),
            "search the list": lambda: grading.find("7", ["", "edited"]),
            "wait for the background": background.flush,
            "tables alone": lambda: publish(grading.study, lambda: False),
            "tables and report": lambda: publish(grading.study),
        }
        for label, step in steps.items():
            times.setdefault(label, []).append(timed(step))
    return times


def main(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        columns = {n: measure(make_study(Path(folder) / str(n), n)) for n in (10, size)}
    rows = [
        (label, *(_cell(times[label]) for times in columns.values())) for label in columns[size]
    ]
    show(("ms on the clock (of own work)", *(f"{n:,} results" for n in columns)), rows)


def _cell(times: list[tuple[float, float]]) -> str:
    clock, work = map(median, zip(*times, strict=True))
    return f"{clock:.0f} ({work:.0f})"


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
