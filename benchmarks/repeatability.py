"""How well every column repeats between two photos of one eye. It writes docs/columns.md."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from common import arguments, markdown, show
from napari_av import load_study, run_study
from napari_av.measure.flags import FLAGS
from napari_av.store import columns as study_columns
from napari_av.workflows.compare_columns import COLUMNS as CHANGES

PAGE = Path(__file__).parents[1] / "docs" / "columns.md"
HEADLINE = (
    *("avr_rings", "avr_temporal", "avr", "crae_temporal_px", "crve_temporal_px"),
    *("crae_px", "crve_px", "disc_diameter_px"),
)
FIGURES = "Given", "cv", "ICC", "Worst", "z"
NOMINAL_DISC = 1800  # microns, so that the columns in microns have values
_OF_THE_PHOTO = ("_se", "auto_", "_x", "_y", "blur", "quality", "priority", "in_view", "format")
_OF_THE_PHOTO += ("width_px", "height_px", "corrections", "microns_per_pixel")
_FEWEST_PAIRS = 5
INTRODUCTION = """# Columns

`python benchmarks/repeatability.py DATA` writes this page from the definitions that also fill a
study's `columns.csv` and the viewer's tooltips. [Measurements](measurements.md) has the methods.

The figures tell how a column repeats between two photos of one eye, on the {pairs} pairs of
`repeat/test`: the share of pairs in which both have a value, the within-eye coefficient of
variation (cv), and the one-way intraclass correlation (ICC). With so few pairs, an ICC of 0.8 is
uncertain by about 0.15. Columns that describe the photo and not the eye have none.
"""


def paired_rows(photos: Path) -> pd.DataFrame:
    """The study's rows, the two of each eye in turn."""
    with TemporaryDirectory() as study:
        manifest = photos / "manifest.csv"
        run_study([photos / "images"], study, manifest=manifest, disc_microns=NOMINAL_DISC)
        return load_study(study).measurements.sort_values(["participant", "eye", "visit"])


def repeatability(rows: pd.DataFrame, column: str) -> dict[str, str]:
    pairs = rows[column].to_numpy(float, na_value=np.nan).reshape(-1, 2)
    given = np.isfinite(pairs).all(axis=1)
    figures = dict.fromkeys(FIGURES, "") | {"Given": f"{given.mean():.0%}"}
    if given.sum() < _FEWEST_PAIRS:
        return figures
    first, second = pairs[given].T
    between, within = np.var(first + second, ddof=1) / 2, np.mean((first - second) ** 2) / 2
    if between + within:
        figures["ICC"] = f"{(between - within) / (between + within):.2f}"
    if (pairs[given] > 0).all():
        change = np.log(first / second)
        figures["cv"] = f"{np.sqrt(np.mean(change**2) / 2):.1%}"
        figures["Worst"] = f"{np.abs(change).max():.0%}"
    error = column.replace("_px", "_se_px") if column.endswith("_px") else f"{column}_se"
    if error in rows:
        stated = np.hypot(*rows[error].to_numpy(float, na_value=np.nan).reshape(-1, 2)[given].T)
        figures["z"] = f"{np.sqrt(np.mean(((first - second) / stated) ** 2)):.2f}"
    return figures


def page(rows: pd.DataFrame) -> str:
    parts, columns = [INTRODUCTION.format(pairs=len(rows) // 2)], (*study_columns.COLUMNS, *CHANGES)
    measured = [
        name
        for name in rows.select_dtypes("number")
        if not any(part in name for part in _OF_THE_PHOTO)
    ]
    for table in dict.fromkeys(column.table for column in columns):
        header, lines = ["Column", "Unit", "Meaning"], []
        shown = FIGURES[:3] if table == "measurements" else ()
        for column in (column for column in columns if column.table == table):
            figures = repeatability(rows, column.name) if shown and column.name in measured else {}
            cells = [figures.get(figure, "") for figure in shown]
            lines.append([f"`{column.name}`", column.unit, column.meaning, *cells])
        parts += [f"## {table}.csv\n", markdown([*header, *shown], lines)]
    flags = [[f"`{code}`", words] for code, words in (FLAGS | study_columns.FLAGS).items()]
    return "\n".join([*parts, "## Flags\n", markdown(["Code", "Note"], flags)])


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--split", choices=("test", "train"), default="test")
    options = parser.parse_args()
    study_rows = paired_rows(options.data / "repeat" / options.split)
    lines = ([f"`{name}`", *repeatability(study_rows, name).values()] for name in HEADLINE)
    show(["Column", *FIGURES], lines)
    if options.split == "test":
        PAGE.write_text(page(study_rows), "utf-8")
