"""What the experiments of both papers share: labeled scenes, seeds, and the page of tables."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common import markdown
from napari_av import Settings
from napari_av.classify.scene import Scene
from napari_av.workflows.datasets import read_dataset
from napari_av.workflows.reference import on_reference_vessels, paper_scene

PAGE = Path(__file__).parents[1] / "docs" / "papers.md"
SEEDS = range(5)


def reference_scenes(folder: Path) -> Iterator[tuple[Scene, NDArray[np.uint8]]]:
    """Each photo with its reference vessels, and the class of each centerline point."""
    for labeled in read_dataset(folder):
        photo, labels = labeled.read(check=False)
        scene = paper_scene(on_reference_vessels(photo, labels), Settings())
        yield scene, scene.graph.at(labels)


def spread(values: Sequence[float] | NDArray) -> str:
    """The mean, with the standard deviation if there are several."""
    mean = f"{np.mean(values):.1f}"
    return f"{mean} ± {np.std(values, ddof=1):.1f}" if len(values) > 1 else mean


def publish(name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    table = markdown(header, rows)
    print(table, flush=True)
    pattern = rf"(<!-- {name} -->\n\n)(\|.*\n)*"
    page = re.sub(pattern, lambda match: match[1] + table, PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")
