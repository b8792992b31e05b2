"""These fail when a new napari moves the private parts that the plugin uses."""

import re
from pathlib import Path

from qtpy.QtGui import QOpenGLContext
from qtpy.QtWidgets import QDockWidget

from napari_av.gui import napari_private

PRIVATE_USE = re.compile(
    r"(viewer|window|layers?|anchor|canvas|camera|dims|events?|dock|napari[\w.]*)\._[a-z]"
    r"|from napari[. ][\w.]* ?import .*\b_[a-z]"
    r"|[gs]etattr\([^,]+, \"_[a-z]"
)


def test_no_other_module_reaches_into_napari():
    own = Path(napari_private.__file__)
    sources = own.parents[1].rglob("*.py")
    assert [path for path in sources if PRIVATE_USE.search(path.read_text("utf-8"))] == [own]


def test_the_canvas_and_the_layer_docks_are_found(grader):
    grader.settle()
    canvas, docks = grader.canvas, napari_private.layer_docks(grader.viewer)
    assert (canvas.height(), canvas.width()) == tuple(grader.viewer.canvas.size)
    assert [isinstance(dock, QDockWidget) for dock in docks] == [True, True]


def test_a_layer_is_removed_in_the_canvass_own_context(grader, photo):
    layers, contexts = grader.viewer.layers, []
    grader.viewer.add_image(photo)
    grader.settle()
    layers.events.removing.connect(
        lambda: contexts.append(QOpenGLContext.currentContext()), position="last"
    )
    grader.canvas.doneCurrent()
    layers.pop()
    assert contexts == [grader.canvas.context()]
