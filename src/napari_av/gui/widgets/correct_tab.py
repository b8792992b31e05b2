"""The tools that fix a result, over the straightened vessel."""

from functools import partial

from magicgui.widgets import ComboBox, Container

from napari_av.gui.bench import Bench
from napari_av.gui.tools import CLICKS, Tool
from napari_av.gui.widgets.parts import button, follow, narrow, row, switch, tight
from napari_av.gui.widgets.strip_view import StripView

_TOOLS = {
    Tool.POINTER: ("Pointer", "Click to select, and drag to pan or to move a wall (Esc)."),
    Tool.ADD_ARTERY: ("Add artery", "Click a missed artery's two ends. It follows the photo."),
    Tool.ADD_VEIN: ("Add vein", "Click a missed vein's two ends. It follows the photo."),
    Tool.DISC: ("Move disc", "Drag or resize the disc, or draw it."),
    Tool.PAINT_ARTERY: ("Paint artery", "Draw a missing artery."),
    Tool.PAINT_VEIN: ("Paint vein", "Draw a missing vein."),
    Tool.FOVEA: ("Set fovea", "Click where the fovea is."),
}
_EYES = [("Eye unknown", ""), ("Left eye", "left"), ("Right eye", "right")]


class CorrectTab(Container):
    def __init__(self, bench: Bench) -> None:
        self.bench, editor, tour = bench, bench.editor, bench.tour
        self.tools = {
            tool: switch(text, tip, partial(self._use, tool))
            for tool, (text, tip) in _TOOLS.items()
        }
        clicks = [(f"A click will {click}", click) for click in CLICKS]
        self.click = narrow(ComboBox(choices=clicks, tooltip="What a click on a vessel does."))
        self.eye = narrow(ComboBox(choices=_EYES, tooltip="Which eye this is."))
        self.counting = button(
            "Leave out (X)",
            "Leave the selected vessel out of CRAE and CRVE, or bring it in.",
            editor.toggle_counted,
        )
        self.undo = button("Undo", "Take back the last correction (Ctrl+Z).", editor.undo)
        self.redo = button("Redo", "Make it again (Ctrl+Shift+Z).", editor.redo)
        going = row(
            button(
                "Next counted (W)",
                "Zoom in on the walls of the next vessel behind the AVR. Shift+W goes back.",
                tour.next_counted,
            ),
            button(
                "Next doubtful (D)",
                "Go to the vessel that is likeliest to be wrong and to move the AVR.",
                tour.next_doubtful,
            ),
            self.undo,
            self.redo,
        )
        classes = row(
            button("Flip (S)", "Make the selected artery a vein, or the reverse.", editor.flip),
            button(
                "Flip with branches",
                "Flip it and all that branches from it (Shift+S).",
                partial(editor.flip, subtree=True),
            ),
            button("Remove (R)", "The selected section is no vessel.", editor.remove),
        )
        counting = row(
            self.counting,
            button("Trunk (T)", "Measure the trunk instead of its branches.", editor.use_trunk),
            button("Branches (B)", "Measure the branches instead.", editor.use_branches),
            button("Split", "This is an artery and a vein side by side.", editor.split),
        )
        tools = list(self.tools.values())
        rows = [going, classes, counting, row(*tools[:4]), row(*tools[4:])]
        super().__init__(widgets=[*rows, row(self.click, self.eye)], labels=False)
        self.strip = StripView(bench)
        layout = tight(self).native.layout()
        layout.addWidget(self.strip, 1)
        layout.addStretch()
        self.click.value = bench.tools.click
        self.click.changed.connect(self._on_click_chosen)
        self.eye.changed.connect(self._on_eye_chosen)
        for signal in (bench.workspace.updated, bench.workspace.chosen, bench.tools.changed):
            follow(self, signal, self._show_state)
        self._show_state()

    def _use(self, tool: Tool, _checked: bool) -> None:
        self.bench.tools.use(tool)

    def _on_click_chosen(self, click: str) -> None:
        self.bench.tools.click = click
        self.bench.tools.use(Tool.POINTER)

    def _on_eye_chosen(self) -> None:
        if self.eye.value and self.bench.editor.correctable():
            self.bench.editor.set_eye(self.eye.value)
        else:
            self._show_state()

    def _show_state(self) -> None:
        for tool, widget in self.tools.items():
            widget.native.setChecked(tool is self.bench.tools.in_use)
        case, result = self.bench.workspace.case, self.bench.workspace.result
        session, strip = (case.session, case.strip) if case else (None, None)
        self.undo.enabled = bool(session and session.can_undo)
        self.redo.enabled = bool(session and session.can_redo)
        # Wide enough for either text, so that its neighbors stay where they are.
        self.counting.min_width = max(
            self.counting.min_width, self.counting.native.sizeHint().width()
        )
        self.counting.text = "Bring in (X)" if strip and not strip.caliber else "Leave out (X)"
        with self.eye.changed.blocked():
            self.eye.value = (result and result.measurements["eye"]) or ""
