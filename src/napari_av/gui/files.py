"""The reader, the writer and the sample that the manifest names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari_av.base.errors import InputError
from napari_av.imaging.glance import could_be_fundus
from napari_av.store.layout import LABELS, is_result, is_study


def get_reader(path: str | list[str]) -> Callable[[Any], list] | None:
    """Imports little, since napari may ask about any image or folder that is opened."""
    if isinstance(path, list):
        return None
    place = _folder_or_photo(Path(path))
    return read if is_result(place) or is_study(place) or could_be_fundus(place) else None


def _folder_or_photo(path: Path) -> Path:
    return path.parent if path.name == LABELS and is_result(path.parent) else path


def read(path: str | Path) -> list:
    """A photo, a result's folder or its `av.png`, or a study."""
    import napari

    from napari_av.gui import opening
    from napari_av.gui.bench import Bench, open_panel
    from napari_av.imaging.photos import read_photo
    from napari_av.workflows.session import Session

    path, viewer = _folder_or_photo(Path(path)), napari.current_viewer()
    if not path.is_dir():
        return [opening.photo_layer(read_photo(path), path.stem)]
    if not is_result(path):
        if viewer is None:
            raise InputError(f"{path} is a study, which only a viewer can step through.")
        open_panel(viewer).review.open(path)
        return [(None,)]
    grader = ""
    if viewer is not None:
        # With a bench, brush strokes are kept even while no widget is open.
        workspace = Bench.of(viewer).workspace
        workspace.runner.wait()
        grader = workspace.desk.grader
    session = Session.open(path, grader)
    opening.ask_for_photo(session)
    return opening.result_layers(session, path.resolve().name)


def write(path: str, layers: list[tuple[Any, dict[str, Any], str]]) -> list[str]:
    """Save the result that the layers show, as a folder."""
    from napari_av.gui.link import link_in

    links = {link_in(meta["metadata"])[0] for _, meta, _ in layers}
    savers = [link.save or link.session.save_as for link in links if link and link.session]
    if len(savers) != 1:
        raise InputError("Select the arteries and veins of one labeled photo to save them.")
    savers[0](Path(path))
    return [path]


def sample() -> list:
    """scikit-image's photo of a healthy left eye (Mikael Häggström, CC0)."""
    from skimage.data import retina

    from napari_av.gui.opening import photo_layer
    from napari_av.imaging.photos import read_photo

    return [photo_layer(read_photo(retina()), "retina")]
