"""Remake the manual's pictures from the sample photo. Needs a screen of 1400 x 900 or more."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from qtpy.QtTest import QTest

from napari_av.gui import launch
from napari_av.gui.workspace import Workspace

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def main() -> None:
    viewer = launch.open_viewer(None)
    viewer.window.resize(1400, 820)
    workspace = Workspace.of(viewer)
    panel = viewer.window.add_plugin_dock_widget("napari-av", "Arteries and veins")[1]

    def settle() -> None:
        QTest.qWait(300)
        while workspace.busy:
            QTest.qWait(300)

    def take(name: str) -> None:
        settle()
        pixels = viewer.screenshot(canvas_only=False, flash=False)[..., :3]
        Image.fromarray(pixels).save(IMAGES / f"{name}.webp", quality=88)

    viewer.open_sample("napari-av", "retina")
    workspace.label()
    settle()
    viewer.reset_view()
    take("first-photo")
    panel.tabs.setCurrentIndex(1)
    panel.inspect.view.value = "heatmap"
    workspace.editor.go_to(int(workspace.result.sections.query("in_avr").caliber_px.idxmax()))
    take("inspect")
    viewer.close()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with TemporaryDirectory() as os.environ["NAPARI_AV_DATA"]:
        main()
