"""The measurements as sortable tables, whose rows jump to their vessel."""

from collections.abc import Callable
from typing import Any

import numpy as np
from magicgui.widgets import ComboBox, Container
from numpy.typing import NDArray
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtWidgets import QTableView

from napari_av.gui.widgets.parts import follow
from napari_av.gui.workspace import Workspace
from napari_av.measure.tables import avr_columns
from napari_av.result import Result

Columns = dict[str, NDArray]
_TABLES: dict[str, Callable[[Result], Columns]] = {
    "The vessels behind the AVR": avr_columns,
    "All sections": lambda result: result.section_columns,
    "The photo's measurements": lambda result: {
        "measure": np.array(list(result.measurements)),
        "value": np.array([_text(value) for value in result.measurements.values()]),
    },
}


def _text(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.4g}"
    return "" if value is None else str(value)


class ColumnModel(QAbstractTableModel):
    """Shows arrays as they are, so that thousands of rows cost nothing until they are in view."""

    def __init__(self) -> None:
        super().__init__()
        self.columns: Columns = {}
        self._sorting = -1, Qt.SortOrder.AscendingOrder

    def fill(self, columns: Columns) -> None:
        self.beginResetModel()
        index, direction = self._sorting
        if 0 <= index < len(columns):
            order = np.argsort(list(columns.values())[index], kind="stable")
            order = order if direction == Qt.SortOrder.AscendingOrder else order[::-1]
            columns = {name: values[order] for name, values in columns.items()}
        self.columns = columns
        self.endResetModel()

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.fill(self.columns)

    def rowCount(self, _parent: Any = None) -> int:
        return len(next(iter(self.columns.values()), ()))

    def columnCount(self, _parent: Any = None) -> int:
        return len(self.columns)

    def data(self, index: QModelIndex, role: Any = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return _text(list(self.columns.values())[index.column()][index.row()])

    def headerData(self, index: int, orientation: Any, role: Any = None) -> str | None:
        is_title = (orientation, role) == (Qt.Orientation.Horizontal, Qt.ItemDataRole.DisplayRole)
        return list(self.columns)[index] if is_title else None


class ColumnView(QTableView):
    shown = Signal()

    def __init__(self, tooltip: str) -> None:
        super().__init__()
        self.columns = ColumnModel()
        self.setModel(self.columns)
        self.setToolTip(tooltip)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setResizeContentsPrecision(20)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def fill(self, columns: Columns) -> None:
        same = columns.keys() == self.columns.columns.keys()
        self.columns.fill(columns)
        if not same:
            self.resizeColumnsToContents()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self.shown.emit()


class TableTab(Container):
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.kind = ComboBox(choices=list(_TABLES), tooltip="What the table lists.")
        super().__init__(widgets=[self.kind], labels=False)
        self.view = ColumnView("Click a title to sort, and a row to go to its vessel.")
        self.native.layout().addWidget(self.view)
        self._listed: object = ()
        self.view.selectionModel().currentRowChanged.connect(self._go_to)
        self.view.shown.connect(self._fill)
        self.kind.changed.connect(self._fill)
        follow(self, workspace.updated, self._fill)
        follow(self, workspace.chosen, self._fill)

    def _fill(self) -> None:
        result, kind = self.workspace.result, self.kind.value
        if result is None or not self.view.isVisible():
            self._listed = ()
            self.view.fill({})
        elif self._listed != (result, kind):
            self._listed = result, kind
            self.workspace.computing.submit(
                id(self), lambda _: _TABLES[kind](result), self.view.fill
            )

    def _go_to(self, index: QModelIndex) -> None:
        sections, case = self.view.columns.columns.get("section"), self.workspace.case
        if sections is not None and index.isValid() and case and case.result:
            section = int(sections[index.row()]) - 1
            if section < len(case.result.graph):
                self.workspace.editor.go_to(section)
