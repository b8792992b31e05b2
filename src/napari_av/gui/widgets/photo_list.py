"""A study's photos, with search, filters and progress. Only the rows in view cost anything."""

from typing import Any

from magicgui.widgets import ComboBox, Container, ProgressBar
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt
from qtpy.QtWidgets import QHeaderView, QTableView

from napari_av.gui.bench import Bench
from napari_av.gui.widgets.parts import follow, line_edit, narrow, row, tight
from napari_av.measure import flags
from napari_av.store import columns
from napari_av.store.review import ReviewState

_FLAGS = flags.FLAGS | columns.FLAGS
_TITLES = ("Photo", "Review", "AVR", "Quality")
_WIDTHS = {"Review": 82, "AVR": 48, "Quality": 58}
_STATES: dict[str, tuple[ReviewState, ...] | None] = {
    "All photos": None,
    "Undecided": ("", "edited", "lapsed"),
    "Edited": ("edited",),
    "Accepted": ("accepted",),
    "Ungradable": ("ungradable",),
    "Lapsed": ("lapsed",),
}


class PhotoModel(QAbstractTableModel):
    def __init__(self, bench: Bench, view: QTableView) -> None:
        super().__init__(view)
        self.bench = bench
        self.rows: list[int] = []  # indices into the grading's items

    def fill(self, rows: list[int]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, _parent: Any = None) -> int:
        return len(self.rows)

    def columnCount(self, _parent: Any = None) -> int:
        return len(_TITLES)

    def data(self, index: QModelIndex, role: Any = Qt.ItemDataRole.DisplayRole) -> str | None:
        if not (grading := self.bench.review.grading):
            return None
        item = grading.items[self.rows[index.row()]]
        if role == Qt.ItemDataRole.ToolTipRole:
            notes = (_FLAGS.get(flag, flag) for flag in item.flags)
            return "\n".join(filter(None, (item.name, item.comment, *notes)))
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        avr = f"{item.avr:.3f}" if item.avr is not None and self.bench.look.avr else ""
        quality = "" if item.quality is None else f"{item.quality:.2f}"
        return (item.name, item.state, avr, quality)[index.column()]

    def headerData(self, index: int, orientation: Any, role: Any = None) -> str | None:
        is_title = (orientation, role) == (Qt.Orientation.Horizontal, Qt.ItemDataRole.DisplayRole)
        return _TITLES[index] if is_title else None


class PhotoList(Container):
    def __init__(self, bench: Bench) -> None:
        self.review = review = bench.review
        self.search = line_edit("Search names and comments", "N and A then go through these only.")
        self.state = narrow(ComboBox(choices=list(_STATES), tooltip="List only these."))
        self.flag = narrow(ComboBox(choices=self._flags, tooltip="List only those with this flag."))
        self.progress = ProgressBar(tooltip="Accepted or marked as ungradable.")
        widgets = [self.progress, self.search, row(self.state, self.flag)]
        super().__init__(widgets=widgets, labels=False)
        self.view = QTableView()
        self.model = PhotoModel(bench, self.view)
        self._set_up_view()
        tight(self).native.layout().addWidget(self.view)
        self._following = False
        self.view.selectionModel().currentRowChanged.connect(self._go_to)
        self.search.native.returnPressed.connect(bench.focus)
        for control in (self.search, self.state, self.flag):
            control.changed.connect(self._filter)
        follow(self, review.opened, self._on_opened)
        follow(self, review.moved, self._show_progress)
        follow(self, bench.look.changed, self._repaint)
        self._on_opened()

    def _set_up_view(self) -> None:
        view = self.view
        view.setModel(self.model)
        view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        view.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        view.setTextElideMode(Qt.TextElideMode.ElideLeft)
        view.setWordWrap(False)
        view.verticalHeader().hide()
        view.verticalHeader().setDefaultSectionSize(view.fontMetrics().height() + 6)
        view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for title, width in _WIDTHS.items():
            view.setColumnWidth(_TITLES.index(title), width)

    def _flags(self, _combo: Any) -> list[tuple[str, str]]:
        items = self.review.grading.items if self.review.grading else []
        found = sorted({flag for item in items for flag in item.flags})
        return [("Any flags", ""), *((flag.replace("_", " ").capitalize(), flag) for flag in found)]

    def _on_opened(self) -> None:
        self.model.fill([])
        self.flag.reset_choices()
        self.search.value, self.state.value, self.flag.value = "", next(iter(_STATES)), ""
        self._filter()

    def _filter(self) -> None:
        self.review.narrow(self.search.value, _STATES[self.state.value], self.flag.value or None)
        self.model.fill(self.review.route)
        self._show_progress()

    def _show_progress(self) -> None:
        if not (grading := self.review.grading):
            return
        decided, total = grading.progress
        self.progress.max, self.progress.value = total, decided
        self.progress.native.setFormat(f"{decided} of {total} decided")
        self._following = True
        if self.review.index in self.model.rows:
            self.view.selectRow(self.model.rows.index(self.review.index))
        else:
            self.view.selectionModel().clear()
        self._following = False
        self._repaint()

    def _repaint(self) -> None:
        self.view.viewport().update()

    def _go_to(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self.review.go_to(self.model.rows[index.row()])
