"""The part of speed.py that drives a real viewer, on a folder that speed.py has prepared."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
from qtpy.QtCore import QEvent
from qtpy.QtWidgets import QApplication

from common import show
from napari_av.base.names import Method
from napari_av.gui import launch
from napari_av.gui.bench import Bench
from napari_av.gui.grips import EndGrip, WallGrip
from napari_av.gui.napari_private import canvas_widget
from napari_av.workflows import background
from napari_av.workflows.batch import run_study


class Driver:
    """Frames are drawn between actions, since without a GPU one takes longer than most of them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.viewer = folder, launch.open_viewer(None)
        self.bench, self.panel = Bench.of(self.viewer), self.widget("Arteries and veins")
        self.workspace, self.canvas = self.bench.workspace, canvas_widget(self.viewer)
        self.time(lambda: None)

    def widget(self, name: str):
        return self.viewer.window.add_plugin_dock_widget("napari-av", name)[1]

    def time(
        self, action: Callable[[], object], busy: Callable[[], bool] = bool
    ) -> tuple[float, float]:
        """Seconds until all layers have their data, and the longest turn of the event loop."""
        self.canvas.setUpdatesEnabled(False)
        turns = [time.perf_counter()]
        action()
        turns.append(time.perf_counter())
        while self.workspace.runner.busy or busy():
            time.sleep(0.001)
            QApplication.processEvents()
            turns.append(time.perf_counter())
        background.flush()
        self.canvas.setUpdatesEnabled(True)
        for _ in range(10):
            QApplication.processEvents()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        return turns[-1] - turns[0], float(np.diff(turns).max())

    def open(self, index: int = 0) -> None:
        self.time(self.viewer.layers.clear)
        self.time(lambda: self.viewer.open(self.folder / f"images/{index}.jpg", plugin="napari-av"))

    def label(self) -> tuple[float, float]:
        return self.time(self.panel.run.native.click)

    def set(self, stage: str, name: str, value: object) -> None:
        self.panel.settings.controls[stage, name].value = value


def jobs(driver: Driver) -> None:
    times: dict[str, list[float]] = {}

    def twice(name: str, action: Callable[[], object], before: Callable = bool, **options) -> None:
        for _ in range(2):
            before()
            times.setdefault(name, []).append(driver.time(action, **options)[0])

    for method in get_args(Method):
        driver.time(driver.viewer.layers.clear)
        driver.set("classifier", "method", method)
        twice(method, driver.panel.run.native.click, driver.open)
    study, case = driver.folder / "viewer study", driver.workspace.case
    twice("save", lambda: case.act(lambda session: session.save_to_study(study, "0")))
    reopen = partial(driver.viewer.open, driver.folder / "result", plugin="napari-av")
    twice("reopen", reopen, lambda: driver.time(driver.viewer.layers.clear))
    result, measure = driver.workspace.result, driver.widget("Measure labels")
    measure.layer.value = driver.viewer.add_labels(result.labels)
    for box, value in zip(measure.disc, vars(result.landmarks.disc).values(), strict=True):
        box.value = value
    twice("measure", measure.run.native.click, busy=lambda: measure.job.runner.busy)
    evaluate = driver.widget("Evaluate")
    evaluate.dataset.value = driver.folder
    twice("evaluate", evaluate.run.native.click, busy=lambda: evaluate.job.runner.busy)
    print(json.dumps(times))


def megabytes() -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) >> 10


def grade(driver: Driver) -> list[tuple[float, float]]:
    """Each photo is read ahead while the grader looks at the one before."""
    study, review, times = driver.folder / "graded study", driver.bench.review, []
    run_study([driver.folder / "images"], study)
    driver.time(driver.viewer.layers.clear)
    driver.time(partial(review.open, study, "benchmark"))
    for _ in review.grading.items[1:]:
        time.sleep(2)
        times.append(driver.time(review.accept))
    return times


def live(driver: Driver) -> None:
    memory, labeling = [], []
    for index in range(31):
        driver.open(index % 2)
        memory.append(megabytes())
        labeling.append(driver.label())
    bench, editor, inspect = driver.bench, driver.bench.editor, driver.panel.inspect
    driver.time(bench.tour.next_counted)

    def drag_wall(index: int) -> None:
        strip = driver.workspace.case.strip
        editor.release(WallGrip(strip, 1, strip.ends[0], 0, shift=(-1) ** index))

    def drag_end(_index: int) -> None:
        strip = driver.workspace.case.strip
        editor.release(EndGrip(strip, strip.ends[1], strip.ends[0] + 1))

    features = (20, 75, 130, 240, 350, 440)
    actions = {
        "next counted vessel": lambda _: bench.tour.next_counted(),
        "drag a wall": drag_wall,
        "drag an end": drag_end,
        "leave out, bring in": lambda _: editor.toggle_counted(),
        "decision threshold": lambda i: driver.set("labeling", "threshold", 0.4 + 0.02 * i),
        "vote": lambda i: driver.set("labeling", "vote", i % 2 == 1),
        "consistency": lambda i: driver.set("labeling", "consistency", i % 2 == 1),
        "flip": lambda _: editor.flip(),
        "vessel threshold": lambda i: driver.set("vessels", "threshold", 0.35 + 0.03 * i),
        "pruning": lambda i: driver.set("pruning", "spur", 0.6 + 0.1 * i),
        "channels": lambda i: setattr(inspect.channel, "value", inspect.channel.choices[i + 2]),
        "heatmap": lambda i: setattr(inspect.features, "value", features[i]),
    }
    times = {"the button, until all layers are there": labeling[1:]}
    for name, action in actions.items():
        if name in inspect.view.choices:
            driver.time(partial(setattr, inspect.view, "value", name))
        times[name] = [driver.time(partial(action, index)) for index in range(6)]
    times["accept, until the next photo is there"] = grade(driver)
    rows = (
        [
            name,
            *(f"{1000 * f(t[column]):.0f}" for f, column in ((np.median, 0), (max, 0), (max, 1))),
        ]
        for name, t in ((name, np.transpose(values)) for name, values in times.items())
    )
    show(["Action", "Median ms", "Slowest ms", "Longest block of the UI thread, ms"], rows)
    print(f"{memory[3]} MB after closing the third photo, {memory[-1]} MB after the 30th.")


if __name__ == "__main__":
    os.environ["NAPARI_AV_DATA"] = str(Path(sys.argv[1], "user data"))
    (jobs if "--jobs" in sys.argv else live)(Driver(Path(sys.argv[1])))
