"""The walls against rendered widths, and against the vessel threshold. Prints Markdown."""

import sys
import time
from pathlib import Path

import numpy as np

from common import arguments, show
from napari_av import Settings
from napari_av.measure.walls import find_walls
from napari_av.pipeline import Pipeline

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import rendered

THRESHOLDS = (0.25, 0.6)


def rendered_widths(_data: Path) -> None:
    """Each ring's error in pixels, in bold beyond 3% or 0.25 pixels."""
    lines = rendered.centerlines(outline=1.15, off_center=0.05)
    widths, rows = np.array(rendered.WIDTHS), []
    for name, (camera, vessels) in rendered.CASES.items():
        walls = find_walls(rendered.photograph(camera, **vessels), rendered.FIELD, lines)
        errors = rendered.ring_means(walls.calibers, lines) - widths
        cells = [
            f"{error:+.2f}" if abs(error) <= max(0.25, 0.03 * width) else f"**{error:+.2f}**"
            for error, width in zip(errors, widths, strict=True)
        ]
        rows.append([name, *cells])
    show(["True width, px", *map(str, widths)], rows)


def thresholds(data: Path) -> None:
    """The change of the wide vessels' walls, at the same places, from one threshold to another."""
    changes, seconds = [], []
    for path in sorted((data / "les/test/images").iterdir()):
        pipeline = Pipeline(path)
        low, high = (
            pipeline.run(Settings().changed(vessels={"threshold": threshold}))
            for threshold in THRESHOLDS
        )
        stations = np.concatenate([vessel.stations for vessel in low.counted])
        gaps, partners = high.vasculature.station_tree.query(low.vasculature.points[stations])
        before, after = low.vasculature.calibers[stations], high.vasculature.calibers[partners]
        changes.append(100 * np.nanmean(np.log(after / before)[gaps < before / 4]))
        start = time.process_time()
        find_walls(pipeline.photo.pixels, low.field, low.centerlines)
        seconds.append((time.process_time() - start) / len(low.centerlines.points))
    header = ["Mean change, %", "Largest, %", "CPU ms per 10,000 stations"]
    figures = np.mean(changes), np.abs(changes).max(), 1e7 * np.median(seconds)
    show(header, [[f"{figure:.2f}" for figure in figures]])


PARTS = {"rendered": rendered_widths, "thresholds": thresholds}

if __name__ == "__main__":
    given = arguments(__doc__, PARTS).parse_args()
    for part in given.only:
        PARTS[part](given.data)
