"""The principal components of Kondermann's two kinds of patch, as a labeled picture."""

import numpy as np
from qtpy.QtGui import QPixmap
from qtpy.QtWidgets import QLabel, QSizePolicy, QVBoxLayout, QWidget

from napari_av.base.errors import InputError
from napari_av.classify.kondermann.model import PatchModel
from napari_av.classify.kondermann.patches import as_mosaic
from napari_av.classify.methods import choose_model
from napari_av.gui.pens import image
from napari_av.settings import ClassifierSettings

PATCHES = {"eigenprofiles": "profile", "eigenvessels": "roi"}
_GROUPS = ("Of all vessels, the strongest first", "Of arteries", "Of veins")


class ComponentsView(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setToolTip("Principal components of the model's training patches. Gray is zero.")
        self.pictures = [QLabel() for _ in _GROUPS]
        self._shown: object = None
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for title, picture in zip(_GROUPS, self.pictures, strict=True):
            picture.setScaledContents(True)
            picture.setFixedHeight(66)
            picture.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            layout.addWidget(QLabel(title))
            layout.addWidget(picture)

    def show_model(self, name: str, classifier: ClassifierSettings) -> None:
        if self._shown != (name, classifier):
            self._shown = name, classifier
            model = _patch_model(PATCHES[name], classifier)
            groups = np.array_split(as_mosaic(model.components, model.patch), len(_GROUPS))
            for picture, group in zip(self.pictures, groups, strict=True):
                picture.setPixmap(QPixmap.fromImage(image(group.repeat(8, 0).repeat(8, 1))))


def _patch_model(patch: str, classifier: ClassifierSettings) -> PatchModel:
    """The chosen model if it has such patches, and otherwise the shipped perceptron."""
    try:
        model = choose_model(classifier)
    except InputError:
        model = None
    if isinstance(model, PatchModel) and model.patch == patch:
        return model
    return _patch_model(patch, ClassifierSettings.model_validate({"method": f"{patch}-mlp"}))
