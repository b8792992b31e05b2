"""Writing a study's tables and report from what its folder holds."""

from collections import defaultdict
from weakref import WeakKeyDictionary

from napari_av.settings import Settings
from napari_av.store import layout
from napari_av.store.protocol import Edition, Protocol
from napari_av.store.state import StudyState
from napari_av.store.study import Study
from napari_av.store.tables import Listed, TableWriter, grading_rows
from napari_av.workflows.report import render_report

_writers: WeakKeyDictionary[Study, TableWriter] = WeakKeyDictionary()


def publish(study: Study, *, report: bool = True) -> list[str]:
    """Returns what to tell the user."""
    with study.publishing():
        listed, state = study.entries_with_rows(), study.state
        contents = _writers.setdefault(study, TableWriter()).encode(listed, state)
        if report:
            contents[layout.REPORT] = _report(listed, state).encode(errors="replace")
        return study.write_published(contents)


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
