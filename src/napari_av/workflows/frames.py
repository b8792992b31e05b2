"""A study as pandas tables."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from napari_av.base.errors import reading
from napari_av.store import layout
from napari_av.store.columns import names_in
from napari_av.store.records import Row
from napari_av.store.study import Study
from napari_av.store.tables import column_rows, grading_rows, measurement_columns, vessel_rows
from napari_av.workflows.compare_columns import COLUMNS as CHANGE_COLUMNS

_TEXT_IN_CHANGES = ("participant", "first", "second", "first_visit", "second_visit")


@dataclass(frozen=True, eq=False)
class StudyFrames:
    """The tables of the same names. Text is as typed, so that `001` stays `001`."""

    measurements: pd.DataFrame
    vessels: pd.DataFrame
    gradings: pd.DataFrame
    columns: pd.DataFrame
    changes: pd.DataFrame | None  # None until the visits are compared


def load_study(folder: str | Path) -> StudyFrames:
    """Read a study's tables from its results, so that they hold the graders' last edits."""
    study = Study.existing(Path(folder))
    listed, state = study.entries_with_rows(), study.state
    vessels = [vessel for entry, row in listed for vessel in vessel_rows(entry, row)]
    return StudyFrames(
        _frame([row for _, row in listed], measurement_columns(listed, state)),
        _frame(vessels, names_in("vessels")),
        _frame(grading_rows(listed, state), names_in("gradings")),
        _frame(column_rows(listed, state, CHANGE_COLUMNS), names_in("columns")),
        _changes(study.folder / layout.CHANGES),
    )


def _frame(rows: list[Row], columns: list[str]) -> pd.DataFrame:
    """A column without any value is of numbers, as `read_csv` would have it."""
    frame = pd.DataFrame(rows, columns=columns)
    return frame.astype(dict.fromkeys(frame.columns[frame.isna().all()], float))


def _changes(path: Path) -> pd.DataFrame | None:
    if not path.exists():
        return None
    with reading(path, "a table"):
        text = dict.fromkeys(_TEXT_IN_CHANGES, str)
        return pd.read_csv(path, dtype=text, keep_default_na=False, na_values=[""])
