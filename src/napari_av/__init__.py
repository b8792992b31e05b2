"""Label and measure the arteries and veins in color fundus photographs."""

from importlib import import_module
from typing import TYPE_CHECKING

from napari_av.base.errors import InputError

if TYPE_CHECKING:
    from napari_av.anatomy.vasculature import Vasculature, Vessel
    from napari_av.pipeline import analyze, measure_labels
    from napari_av.result import Result
    from napari_av.settings import Settings
    from napari_av.store.results import load
    from napari_av.workflows.batch import run_study
    from napari_av.workflows.figure import save_figure
    from napari_av.workflows.frames import StudyFrames, load_study

__all__ = [
    "InputError",
    "Result",
    "Settings",
    "StudyFrames",
    "Vasculature",
    "Vessel",
    "analyze",
    "load",
    "load_study",
    "measure_labels",
    "run_study",
    "save_figure",
]

_HOMES = {
    "Result": "result",
    "Settings": "settings",
    "StudyFrames": "workflows.frames",
    "Vasculature": "anatomy.vasculature",
    "Vessel": "anatomy.vasculature",
    "load_study": "workflows.frames",
    "run_study": "workflows.batch",
    "save_figure": "workflows.figure",
    "analyze": "pipeline",
    "load": "store.results",
    "measure_labels": "pipeline",
}


if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        """Import on first use, so that `--help` and napari's plugin discovery stay quick."""
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
