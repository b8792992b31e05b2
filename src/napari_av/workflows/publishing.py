"""Writing a study's tables and report from what its folder holds."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from weakref import WeakKeyDictionary

from napari_av.settings import Settings
from napari_av.store import layout
from napari_av.store.overview import write_overview
from napari_av.store.protocol import Edition, Protocol
from napari_av.store.rows import Listed
from napari_av.store.state import StudyState
from napari_av.store.study import Study
from napari_av.store.table_writer import TableWriter
from napari_av.store.tables import grading_rows
from napari_av.workflows.compare_columns import COLUMNS as CHANGE_COLUMNS
from napari_av.workflows.report import render_report

_writers: WeakKeyDictionary[Study, TableWriter] = WeakKeyDictionary()


def publish(study: Study, wants_report: Callable[[], bool] = lambda: True) -> list[str]:
    """Returns what to tell the user. `wants_report` is asked once the tables are written."""

    def contents() -> Iterator[tuple[str, bytes]]:
        listed, state = study.entries_with_rows(), study.state
        writer = _writers.setdefault(study, TableWriter(study.folder, CHANGE_COLUMNS))
        yield from writer.encode(listed, state)
        if wants_report():
            yield layout.REPORT, _report(listed, state).encode(errors="replace")
            write_overview(study.folder, listed, state)

    with study.publishing():
        return study.write_published(contents())


def _report(listed: Listed, state: StudyState) -> str:
    protocol = state.protocol or Protocol(settings=Settings(), edition=Edition.current(Settings()))
    second_graders = defaultdict(list)
    for row in grading_rows(listed, state):
        if row["role"] == "second":
            second_graders[str(row["grader"])].append(row)
    return render_report(
        [row for _, row in listed],
        protocol.settings,
        protocol.edition.version,
        second_graders,
        disc_microns=protocol.disc_microns,
        own_masks=protocol.masked,
    )
