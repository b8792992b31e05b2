"""The measurements as sortable tables, whose rows jump to their vessel."""

from typing import Any

import numpy as np
from magicgui.widgets import ComboBox, Container
from numpy.typing import NDArray
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from qtpy.QtWidgets import QTableView

from napari_av.gui.bench import Bench
from napari_av.gui.widgets import listings
from napari_av.gui.widgets.listings import Listing, cell_text
from napari_av.gui.widgets.parts import cancel_with, follow, tight

_TABLES = {
    "The vessels behind the AVR": listings.counted_vessels,
    "All vessels in zones B and C": listings.vessels,
    "All sections": listings.sections,
    "The photo's measurements": listings.measurements,
}


class ColumnModel(QAbstractTableModel):
    """Shows arrays as they are, so that thousands of rows cost nothing until they are in view."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self.listing = Listing({})
        self.order: NDArray[np.intp] = np.empty(0, np.intp)  # the listing's row in each of ours
        self._sorting = -1, Qt.SortOrder.AscendingOrder

    def fill(self, listing: Listing) -> None:
        self.beginResetModel()
        self.listing, columns = listing, list(listing.columns.values())
        self.order = np.arange(len(columns[0]) if columns else 0)
        index, direction = self._sorting
        if 0 <= index < len(columns):
            order = np.argsort(columns[index], kind="stable")
            self.order = order if direction == Qt.SortOrder.AscendingOrder else order[::-1]
        self.endResetModel()

    def sort(self, column: int, order: Any = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.fill(self.listing)

    def rowCount(self, _parent: Any = None) -> int:
        return len(self.order)

    def columnCount(self, _parent: Any = None) -> int:
        return len(self.listing.columns)

    def data(self, index: QModelIndex, role: Any = Qt.ItemDataRole.DisplayRole) -> str | None:
        columns, row = list(self.listing.columns.values()), self.order[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return cell_text(columns[index.column()][row])
        if role == Qt.ItemDataRole.ToolTipRole:
            return self.listing.meanings.get(cell_text(columns[0][row]))
        return None

    def headerData(self, index: int, orientation: Any, role: Any = None) -> str | None:
        if orientation != Qt.Orientation.Horizontal or index >= self.columnCount():
            return None
        title = list(self.listing.columns)[index]
        if role == Qt.ItemDataRole.ToolTipRole:
            return self.listing.meanings.get(title)
        return title if role == Qt.ItemDataRole.DisplayRole else None


class ColumnView(QTableView):
    shown = Signal()

    def __init__(self, tooltip: str) -> None:
        super().__init__()
        self.columns = ColumnModel(self)
        self.setModel(self.columns)
        self.setToolTip(tooltip)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setResizeContentsPrecision(20)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def fill(self, listing: Listing) -> None:
        same = listing.columns.keys() == self.columns.listing.columns.keys()
        self.columns.fill(listing)
        if not same:
            self.resizeColumnsToContents()

    def showEvent(self, event: Any) -> None:
        super().showEvent(event)
        self.shown.emit()


class TableTab(Container):
    def __init__(self, bench: Bench) -> None:
        self.bench, workspace = bench, bench.workspace
        self.kind = ComboBox(choices=list(_TABLES), tooltip="What the table lists.")
        super().__init__(widgets=[self.kind], labels=False)
        self.view = ColumnView("Click a title to sort, and a row to go to its vessel.")
        tight(self).native.layout().addWidget(self.view)
        self._listed: object = ()
        self.view.selectionModel().currentRowChanged.connect(self._go_to)
        self.view.shown.connect(self._fill)
        self.kind.changed.connect(self._fill)
        for signal in (workspace.updated, workspace.chosen, bench.look.changed):
            follow(self, signal, self._fill)
        cancel_with(self, workspace.runner, id(self))

    def _fill(self) -> None:
        result, table = self.bench.workspace.result, _TABLES[self.kind.value]
        is_hidden = table is listings.measurements and not self.bench.look.avr
        if result is None or is_hidden or not self.view.isVisible():
            self._listed = ()
            self.bench.workspace.runner.cancel(id(self))
            self.view.fill(Listing({}))
        elif self._listed != (result, table):
            self._listed = result, table
            self.bench.workspace.runner.submit(id(self), lambda _: table(result), self.view.fill)

    def _go_to(self, index: QModelIndex) -> None:
        model = self.view.columns
        if index.isValid() and (select := model.listing.select):
            self.bench.tour.go_to(select(int(model.order[index.row()])))
