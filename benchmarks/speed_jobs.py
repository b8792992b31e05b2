"""One API job of speed.py, in a process of its own. Prints its cold and warm seconds."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import napari_av


def prepared(job: str, folder: Path) -> Callable[[], object]:
    """The job as a call. Imports are inside, so that each process pays for its own alone."""
    photo, settings = folder / "images" / "0.jpg", napari_av.Settings()
    if job == "455 features":
        from napari_av.classify.huang.table import feature_table
        from napari_av.pipeline import Pipeline

        scene = Pipeline(photo).scene(settings.changed(classifier={"method": "ga-lda"}))
        return lambda: feature_table(scene, settings.normalization, settings.features).compute()
    if job in ("train", "evaluate"):
        from napari_av.workflows import evaluation, training
        from napari_av.workflows.datasets import read_dataset

        if job == "train":
            return lambda: training.train(
                read_dataset(folder), "roi-mlp", settings, training.Recipe()
            )
        return lambda: evaluation.evaluate(read_dataset(folder), settings)
    if job == "reopen":
        return lambda: napari_av.load(folder / "result")
    if job == "save":
        result = napari_av.load(folder / "result")
        return lambda: result.save(folder / "saved")
    if job == "measure":
        disc = json.loads((folder / "result" / "result.json").read_text())["landmarks"]["disc"]
        return lambda: napari_av.measure_labels(folder / "av/0.png", (*disc.values(),)).measurements
    return lambda: (
        napari_av.analyze(photo, settings.changed(classifier={"method": job})).measurements
    )


if __name__ == "__main__":
    times = [time.perf_counter()]
    call = prepared(sys.argv[1], Path(sys.argv[2]))
    for _ in range(3):
        call()
        times.append(time.perf_counter())
    print(json.dumps([times[1] - times[0], min(times[2] - times[1], times[3] - times[2])]))
