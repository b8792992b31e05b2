"""Remake the manual's pictures from the sample photo. They fill the screen: use 1366 x 768."""

import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from qtpy.QtTest import QTest

from napari_av.base.classes import ARTERY
from napari_av.gui import launch
from napari_av.gui.bench import Bench

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    viewer = launch.open_viewer(None)
    bench = Bench.of(viewer)
    workspace = bench.workspace
    panel = viewer.window.add_plugin_dock_widget("napari-av", "Arteries and veins")[1]

    def settle() -> None:
        QTest.qWait(300)
        while workspace.runner.busy:
            QTest.qWait(300)

    def take(name: str) -> None:
        settle()
        pixels = viewer.screenshot(canvas_only=False, flash=False)[..., :3]
        Image.fromarray(pixels).save(IMAGES / f"{name}.webp", quality=88)

    viewer.open_sample("napari-av", "retina")
    workspace.label()
    settle()
    workspace.frame()
    take("first-photo")
    arteries = sum(counted.label == ARTERY for counted in workspace.result.counted)
    for _ in range(arteries + 1):
        bench.tour.next_counted()
    take("measuring")
    panel.tabs.setCurrentIndex(1)
    panel.inspect.view.value = "heatmap"
    bench.tour.go_to(replace(workspace.case.selection, whole=False))
    take("inspect")
    viewer.close()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as os.environ["NAPARI_AV_DATA"]:
        main()
