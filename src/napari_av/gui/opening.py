"""Photos and saved results as layers."""

from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QApplication, QFileDialog

from napari_av.base.errors import InputError
from napari_av.gui.drawings import LABELS, ROLES, Display
from napari_av.gui.layer_set import layer_data
from napari_av.gui.link import PHOTO, Link
from napari_av.imaging.photos import Photo
from napari_av.workflows.session import Session

LayerData = tuple[Any, dict[str, Any], str]


def photo_layer(photo: Photo, name: str, link: Link | None = None) -> LayerData:
    options = {"name": name, "rgb": True, "contrast_limits": (0, 255), "interpolation2d": "linear"}
    return photo.pixels, options | {"metadata": (link or Link(photo)).tag(PHOTO)}, "image"


def anchor_layer(session: Session, name: str) -> LayerData:
    """The layer that a result's others follow: its photo, or lacking that its labels."""
    link = Link(session.photo, session)
    return photo_layer(session.photo, name, link) if session.photo else _labels_layer(link, name)


def result_layers(session: Session, name: str) -> list[LayerData]:
    link = Link(session.photo, session)
    photos = [photo_layer(session.photo, name, link)] if session.photo else []
    return [*photos, _labels_layer(link, name)]


def _labels_layer(link: Link, name: str) -> LayerData:
    assert link.session is not None and link.session.result is not None
    return layer_data(ROLES[LABELS].draw(Display(link.session.result)), LABELS, link, name)


def ask_for_photo(session: Session) -> None:
    """Have the user point to a photo that has moved."""
    result, folder = session.result, session.folder
    if not (session.needs_photo and result and folder and QApplication.instance()):
        return
    name = result.source.path.name if result.source.path else f"the photo of {folder.name}"
    question = f"Where is {name}? Cancel to see the labels alone."
    while path := QFileDialog.getOpenFileName(None, question, str(folder.parent))[0]:
        try:
            session.locate_photo(Path(path))
        except InputError:
            question = f"That is another picture. Where is {name}?"
        else:
            return
