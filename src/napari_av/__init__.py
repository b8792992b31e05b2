"""Label and measure the arteries and veins in color fundus photographs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from napari_av.base.errors import InputError

if TYPE_CHECKING:
    from napari_av.pipeline import analyze, measure_labels
    from napari_av.result import Result
    from napari_av.settings import Settings
    from napari_av.store.results import load

__all__ = ["InputError", "Result", "Settings", "analyze", "load", "measure_labels"]

_HOMES = {
    "Result": "result",
    "Settings": "settings",
    "analyze": "pipeline",
    "load": "store.results",
    "measure_labels": "pipeline",
}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` and napari's plugin discovery stay quick."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
