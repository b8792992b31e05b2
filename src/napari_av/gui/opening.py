"""Photos and saved results as layers."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from qtpy.QtWidgets import QApplication, QFileDialog

from napari_av.base.errors import InputError
from napari_av.classify.huang.channels import Channels
from napari_av.gui import drawings
from napari_av.gui.drawings import CHANNELS, HIDDEN, LABELS, ROLES, SHOWN, Display
from napari_av.gui.layer_set import layer_options
from napari_av.gui.link import PHOTO, Link
from napari_av.imaging.field import find_field
from napari_av.imaging.photos import Photo, read_photo
from napari_av.settings import NormalizationSettings
from napari_av.store import records
from napari_av.store.results import load

LayerData = tuple[Any, dict[str, Any], str]


def _photo_layer(photo: Photo, link: Link, name: str) -> LayerData:
    options = {"name": name, "rgb": True, "contrast_limits": (0, 255), "interpolation2d": "linear"}
    return photo.pixels, options | {"metadata": link.tag(PHOTO)}, "image"


def photo_layers(photo: Photo, name: str) -> list[LayerData]:
    """The photo, and its normalized channels, hidden and not computed."""
    link = Link(photo)
    stack = drawings.channel_stack(
        Channels(photo.pixels, find_field(photo.pixels), NormalizationSettings())
    )
    options = layer_options(stack, CHANNELS, link, name) | {"visible": False}
    return [_photo_layer(photo, link, name), (stack.data, options, stack.kind)]


def open_result(folder: Path) -> Link:
    """A saved result, with its photo if that still is where it was."""
    link = Link(result=load(folder), folder=folder.resolve())
    assert link.result is not None
    if link.result.quality and link.result.source.path:
        _take_photo(link, link.result.source.path)
    return link


def _take_photo(link: Link, path: Path) -> bool:
    try:
        photo = read_photo(path)
    except InputError:
        return False
    if link.result and photo.source.fingerprint == link.result.source.fingerprint:
        link.photo = photo
    return link.photo is not None


def ask_for_photo(link: Link) -> None:
    """Have the user point to a photo that has moved, and note its new place in the result."""
    result, folder = link.result, link.folder
    if link.photo or not (result and result.quality and folder and QApplication.instance()):
        return
    name = result.source.path.name if result.source.path else f"the photo of {folder.name}"
    question = f"Where is {name}? Cancel to see the labels alone."
    while path := QFileDialog.getOpenFileName(None, question, str(folder.parent))[0]:
        if _take_photo(link, Path(path)):
            link.result = replace(result, source=replace(result.source, path=Path(path)))
            records.note_photo(folder, Path(path))
            return
        question = f"That is another picture. Where is {name}?"


def result_layers(link: Link, *, anchor_only: bool = False) -> list[LayerData]:
    """The photo and the usual layers. The anchor is the photo, or lacking one the labels."""
    result, photo = link.result, link.photo
    assert result is not None and link.folder is not None
    channels = (
        Channels(photo.pixels, result.field, result.settings.normalization) if photo else None
    )
    display, name = Display(result, channels), link.folder.name
    layers = [_photo_layer(photo, link, name)] if photo else []
    roles = (() if photo else (LABELS,)) if anchor_only else SHOWN + HIDDEN
    for role in drawings.available(roles, photo=bool(photo)):
        drawing = ROLES[role].draw(display)
        options = layer_options(drawing, role, link, name) | {"visible": role in SHOWN}
        layers.append((drawing.data, options, drawing.kind))
    return layers
