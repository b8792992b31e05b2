"""The numbers of the current photo, in a box whose height never changes."""

from magicgui.widgets import Container
from qtpy.QtCore import Qt

from napari_av.base.classes import ARTERY, VEIN
from napari_av.base.words import counted
from napari_av.gui.bench import Bench
from napari_av.gui.marks import width_text
from napari_av.gui.widgets.parts import follow, paragraph, row, switch, tight
from napari_av.result import Result
from napari_av.workflows.session import Session

_LINES = 3
_RATIOS = {"avr": "AVR", "avr_rings": "Ring AVR", "avr_temporal": "Temporal AVR"}


class Headline(Container):
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.avr, self.details = paragraph(), paragraph()
        self.avr.native.setStyleSheet("font-size: 19px; font-weight: bold")
        self.avr.native.setWordWrap(False)
        self.hide_avr = switch(
            "Hide",
            "Grade without seeing the AVR, CRAE and CRVE, so that they cannot sway you.",
            lambda hidden: bench.look.show_avr(not hidden),
        )
        top = row(self.avr, self.hide_avr)
        top.native.layout().setStretch(0, 1)
        super().__init__(widgets=[top, self.details], labels=False)
        tight(self).native.layout().setSpacing(0)
        self.details.native.setAlignment(Qt.AlignmentFlag.AlignTop)
        workspace = bench.workspace
        for signal in (
            workspace.updated,
            workspace.chosen,
            bench.look.changed,
            bench.visits.changed,
        ):
            follow(self, signal, self._show)
        self._show()

    def _show(self) -> None:
        case, shown = self.bench.workspace.case, self.bench.look.avr
        self.hide_avr.native.setChecked(not shown)
        if case and case.result and case.session:
            self.avr.value, lines = _describe(case.result, case.session, with_values=shown)
        elif self.bench.visits.pair:
            self.avr.value, lines = "Two visits", ["Esc goes back to the photo."]
        elif self.bench.workspace.current is not None:
            self.avr.value, lines = "", ["This photo is not labeled yet."]
        else:
            self.avr.value, lines = "", ["Open a photo and press Label vessels."]
        text = "\n".join(filter(None, lines))
        notes = case.result.measured.row["notes"] if case and case.result else ""
        self.details.tooltip = f"{text}\n{_sentence(notes)}".strip()
        self._fit(text)

    def _fit(self, text: str) -> None:
        """Show as many words as the box holds. The tooltip has all."""
        label = self.details.native
        label.setMinimumHeight(0)
        label.setText("\n" * (_LINES - 1) + " ")
        width = max(label.width(), self.native.width())
        height, words = label.heightForWidth(width), text.split(" ")
        label.setText(text)
        while label.heightForWidth(width) > height and len(words) > 1:
            words.pop()
            label.setText(" ".join(words) + "…")
        label.setFixedHeight(height)


def _describe(result: Result, session: Session, *, with_values: bool) -> tuple[str, list[str]]:
    row, verdict = result.measured.row, session.verdict
    if verdict and session.state == "ungradable":
        return "Ungradable", [_sentence(verdict.reason)]
    reason = _sentence((row["reason"] or "").removeprefix("No AVR, because "))
    ratios = [name for name in _RATIOS if row[name] is not None]
    if not ratios:
        return "No AVR", [reason, _remarks(result)]
    labels = [vessel.label for vessel in result.counted]
    arteries, veins = labels.count(ARTERY), labels.count(VEIN)
    counts = f"{arteries} {'artery' if arteries == 1 else 'arteries'}, {counted(veins, 'vein')}."
    if not with_values:
        return "AVR hidden", [counts, _remarks(result)]

    first = ratios[0]
    if first != "avr":
        counts = f"Zone B has too little: {counts}"
    elif "avr_rings" in ratios:
        counts = f"{counts} {_ratio(result, 'avr_rings')}."
    edits = ""
    if count := len(result.corrections):
        automatic = session.automatic.get(first)
        edits = f"{count} {'edit' if count == 1 else 'edits'}"
        edits += "." if automatic is None else f"; automatic AVR {automatic:.3f}."
    return _ratio(result, first), [
        counts,
        _equivalents(result),
        f"{edits} {_remarks(result)}".strip(),
    ]


def _ratio(result: Result, name: str) -> str:
    value, error = result.measured.row[name], result.measurements[f"{name}_se"]
    return f"{_RATIOS[name]} {value:.3f}" + ("" if error is None else f" ± {error:.3f}")


def _equivalents(result: Result) -> str:
    """Those of zone B or, where too much of it is out of view, of the temporal half."""
    row = result.measured.row
    for part, title in (("", ""), ("_temporal", "Temporal ")):
        texts = [
            f"{name.upper()} {_width(result, row[f'{name}{part}_px'], row[f'{name}{part}_se_px'])}"
            for name in ("crae", "crve")
            if row[f"{name}{part}_px"] is not None
        ]
        if texts:
            return f"{title}{', '.join(texts)}."
    return ""


def _width(result: Result, pixels: float, error: float | None) -> str:
    if error is None:
        return width_text(result, pixels)
    return f"{width_text(result, pixels, unit=False)} ± {width_text(result, error)}"


def _remarks(result: Result) -> str:
    causes = result.quality.causes if result.quality else ()
    poor = f"Poor quality: {', '.join(causes)}." if causes else ""
    return " ".join([poor, *map(_sentence, result.provenance.notes)]).strip()


def _sentence(text: str | None) -> str:
    return f"{text[0].upper()}{text[1:].rstrip('.')}." if text else ""
