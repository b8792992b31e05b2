import napari
import numpy as np
import pytest

from grader import Grader
from napari_av.base.classes import VEIN
from napari_av.gui.launch import has_display


@pytest.fixture
def grader(request, tmp_path, monkeypatch):
    if not has_display():
        pytest.skip("needs a display; scripts/test provides one")
    request.getfixturevalue("qtbot")  # which fails the test on any error in Qt's event loop
    monkeypatch.setattr("napari.settings._SETTINGS", None)
    monkeypatch.setattr("napari.settings._CFG_PATH", None, raising=False)
    napari.settings.get_settings(tmp_path / "napari.yaml")
    viewer = napari.Viewer()
    viewer.window.resize(1300, 760)
    grader = Grader(viewer)
    yield grader
    grader.settle()
    viewer.close()


@pytest.fixture
def vein(result):
    """The middle of a long, wide vein."""
    graph = result.graph
    is_vein = result.decision.classes == VEIN
    return graph.middle(np.argmax(graph.lengths * graph.section_widths**3 * is_vein))
