"""The reader, the writer and the sample that the manifest names."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari_av.base.errors import InputError
from napari_av.store.records import FAILURES, is_result


def get_reader(path: str | list[str]) -> Callable[[Any], list] | None:
    """Imports little, since napari may ask about any image or folder that is opened."""
    if isinstance(path, list):
        return None
    is_ours = is_result(Path(path)) or (Path(path) / FAILURES).is_file()
    return read if is_ours or Path(path).is_file() else None


def read(path: str | Path) -> list:
    """A photo, a result's folder or its `av.png`, or a study."""
    import napari

    from napari_av.gui import launch, opening
    from napari_av.gui.workspace import Workspace
    from napari_av.imaging.photos import read_photo

    path, viewer = Path(path), napari.current_viewer()
    if path.name == "av.png" and is_result(path.parent):
        path = path.parent
    if not path.is_dir():
        return opening.photo_layers(read_photo(path), path.stem)
    if not is_result(path):
        if viewer is None:
            raise InputError(f"{path} is a study, which only a viewer can step through.")
        launch.review(viewer, path)
        return [(None,)]
    if viewer is not None:
        # With a workspace, brush strokes are kept even while no widget is open.
        Workspace.of(viewer).wait()
    link = opening.open_result(path)
    opening.ask_for_photo(link)
    return opening.result_layers(link)


def write(path: str, layers: list[tuple[Any, dict[str, Any], str]]) -> list[str]:
    """Save the result that the layers show, as a folder."""
    from napari_av.gui.link import link_in

    links = {
        link for _, meta, _ in layers if (link := link_in(meta["metadata"])[0]) and link.result
    }
    if len(links) != 1:
        raise InputError("Select the arteries and veins of one labeled photo to save them.")
    link = links.pop()
    assert link.result is not None
    (link.save or link.result.save)(Path(path))
    return [path]


def sample() -> list:
    """scikit-image's photo of a healthy left eye (Mikael Häggström, CC0)."""
    from skimage.data import retina

    from napari_av.gui.opening import photo_layers
    from napari_av.imaging.photos import read_photo

    return photo_layers(read_photo(retina()), "retina")
