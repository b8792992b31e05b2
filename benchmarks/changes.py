"""Comparing visits: two shots of one eye, different eyes, and a known widening. Prints Markdown."""

import csv
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from common import arguments, show
from napari_av import analyze
from napari_av.base.errors import InputError
from napari_av.imaging.photos import read_photo
from napari_av.result import Result
from napari_av.workflows.comparison import Comparison, compare_visits

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from rendered import WIDENING_GAIN, moved, widened

MOVES = ((1.0, 0), (0.6, -10), (1.5, 15))  # zoom and degrees
WIDENED_EVERY = 3  # pairs

Visit = tuple[Result, NDArray[np.uint8]]


def visit(pixels: NDArray[np.uint8]) -> Visit | None:
    try:
        return analyze(pixels), pixels
    except InputError:
        return None


def compared(first: Visit | None, second: Visit | None) -> Comparison | None:
    try:
        return compare_visits(*first, *second) if first and second else None
    except InputError:
        return None


def eyes(folder: Path) -> Iterator[list[Visit | None]]:
    files = defaultdict(list)
    with (folder / "manifest.csv").open() as manifest:
        for row in csv.DictReader(manifest):
            files[row["participant"], row["eye"]].append(folder / "images" / row["file"])
    for paths in files.values():
        yield [visit(read_photo(path).pixels) for path in paths]


def logs(comparison: Comparison | None) -> NDArray:
    """(CRAE | CRVE | AVR, log of the ratio | its error)."""
    changes = (comparison.crae, comparison.crve, comparison.avr) if comparison else (None,) * 3
    return np.array([(np.log(c.ratio), c.relative_error) if c else (np.nan,) * 2 for c in changes])


def widenings(first: Visit, second: Visit, plain: Comparison) -> Iterator[tuple[str, NDArray]]:
    """The change of CRAE and CRVE in percent, beyond that between the untouched shots."""
    result, pixels = second
    for kind, mask in (("Arteries", result.artery_mask), ("Veins", result.vein_mask)):
        wider = widened(pixels, mask, 1.1)
        for zoom, degrees in MOVES:
            changed = logs(compared(first, visit(moved(wider, zoom, degrees)[0])))
            name = f"{kind} {WIDENING_GAIN}% wider, scaled by {zoom}, turned by {degrees}°"
            yield name, 100 * np.expm1(changed - logs(plain))[:2, 0]


def main(folder: Path) -> None:
    changes, seconds, strangers, copies, earlier = [], [], [], 0, []
    recovered = defaultdict(list)
    for index, (first, second) in enumerate(eyes(folder)):
        start = time.process_time()
        comparison = compared(first, second)
        seconds.append(time.process_time() - start)
        changes.append(logs(comparison))
        copies += bool(comparison and comparison.notes)
        strangers += [compared(other, second) is None for other in earlier]
        earlier = [*earlier[-1:], first]
        if first and second and comparison and comparison.avr and index % WIDENED_EVERY == 0:
            for name, change in widenings(first, second, comparison):
                recovered[name].append(change)

    rows = []
    by_measure = np.transpose(changes, (1, 2, 0))
    for name, (ratios, errors) in zip(("CRAE", "CRVE", "AVR"), by_measure, strict=True):
        cv = 100 * np.sqrt(np.nanmean(ratios**2) / 2)
        z = np.sqrt(np.nanmean((ratios / errors) ** 2))
        given = f"{np.isfinite(ratios).sum()} of {len(ratios)}"
        rows.append([name, given, f"{cv:.2f}", f"{z:.2f}"])
    show(["Change of", "Pairs with a value", "cv, %", "z"], rows)
    print(f"Different eyes refused: {sum(strangers)} of {len(strangers)}.")
    print(f"Pairs taken for copies: {copies}. Median CPU time: {np.median(seconds):.2f} s.\n")

    rows = []
    for name, found in recovered.items():
        spreads = zip(np.nanmean(found, axis=0), np.nanstd(found, axis=0), strict=True)
        cells = [f"{mean:+.1f} ± {spread:.1f}" for mean, spread in spreads]
        rows.append([name, *cells, f"{np.isfinite(found).all(axis=1).sum()} of {len(found)}"])
    show(["Second shot", "CRAE, %", "CRVE, %", "Pairs"], rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--split", default="test", choices=["train", "test"])
    given = parser.parse_args()
    main(given.data / "repeat" / given.split)
