"""Writing a study's tables and report from what its folder holds."""

from weakref import WeakKeyDictionary

from napari_av.store import layout
from napari_av.store.study import Study
from napari_av.store.tables import TableWriter
from napari_av.workflows.report import render_report

_writers: WeakKeyDictionary[Study, TableWriter] = WeakKeyDictionary()


def publish(study: Study, *, report: bool = True) -> list[str]:
    """Returns what to tell the user."""
    with study.publishing():
        listed, state = study.entries_with_rows(), study.state
        contents = _writers.setdefault(study, TableWriter()).encode(listed, state)
        if report:
            rows = [row for _, row in listed]
            measured = [{"reviewed": False} | row for row in rows if row["status"] == "ok"]
            page = render_report(measured, [row for row in rows if row["status"] != "ok"])
            contents[layout.REPORT] = page.encode(errors="replace")
        return study.write_published(contents)
