"""How a study's photos are to be measured, and how one result departs from that."""

import hashlib
from functools import cache, lru_cache
from importlib.metadata import version
from typing import Any, Self

from napari_av.classify.methods import model_digest
from napari_av.imaging.networks import MODELS
from napari_av.result import Result
from napari_av.settings import ScaleSettings, Settings
from napari_av.store.documents import Place, Stored

Changes = dict[str, dict[str, Any]]
"""Values by stage and key, as `Settings.changed` takes them."""


class Edition(Stored):
    """The code and the models that a result came from."""

    version: str
    built_in: str = ""  # a digest of the models that came with it
    model: str = ""  # a digest of the user's own, if any
    edited_in: str = ""  # the version that measured it anew after an edit, if that was another

    @classmethod
    def current(cls, settings: Settings) -> Self:
        own = settings.classifier.model
        return cls(version=_version(), built_in=_built_in(), model=model_digest(own) if own else "")

    @classmethod
    def of(cls, result: Result) -> Self:
        made_by = result.provenance.versions["napari-av"]
        return cls(
            version=made_by,
            built_in=_built_in() if made_by == _version() else "",
            model=result.provenance.model if result.settings.classifier.model else "",
        )

    def after_edit(self, result: Result) -> Self:
        """The labels of an edited result are still this edition's, but not its measuring."""
        is_current = (self.version, self.built_in) == (_version(), _built_in())
        return self.but(model=self.of(result).model, edited_in="" if is_current else _version())


@cache
def _version() -> str:
    return version("napari-av")


@cache
def _built_in() -> str:
    digests = [model_digest(path) for path in sorted(MODELS.glob("*.*"))]
    return hashlib.sha256(" ".join(digests).encode()).hexdigest()[:16]


class Protocol(Stored):
    settings: Settings
    edition: Edition
    masked: bool = False  # whether the vessels come from the user's masks
    masks: Place | None = None  # their folder
    disc_microns: float | None = None

    def at_scale(self, microns_per_pixel: float | None) -> Self:
        scale = ScaleSettings(microns_per_pixel=microns_per_pixel)
        return self.but(settings=self.settings.model_copy(update={"scale": scale}))

    def departures(self, settings: Settings, edition: Edition, masked: bool) -> list[str]:
        """How a result made in that way differs, each as "its value, not ours"."""
        found = [
            f"{key} {_spoken(theirs)}, not {_spoken(ours)}"
            for key, (theirs, ours) in differing(settings, self.settings).items()
        ]
        if edition.model != self.edition.model:
            found.append(_model_departure(settings, self.settings))
        if edition.version != self.edition.version:
            found.append(f"napari-av {edition.version}, not {self.edition.version}")
        elif edition.built_in != self.edition.built_in:
            found.append("other built-in models")
        if edition.edited_in:
            found.append(f"measured anew by napari-av {edition.edited_in} after an edit")
        if masked != self.masked:
            found.append("a vessel mask" if masked else "no vessel mask")
        return found


@lru_cache(maxsize=64)
def differing(first: Settings, second: Settings) -> dict[str, tuple[Any, Any]]:
    """Both values of each dotted key that differs. A model counts by its digest, not here."""
    return {
        f"{stage}.{key}": (value, getattr(getattr(second, stage), key))
        for stage, values in first.differences(second).items()
        for key, value in values.items()
        if (stage, key) != ("classifier", "model")
    }


def spoken_settings(settings: Settings, keys: list[str]) -> str:
    values = settings.model_dump()
    pairs = (key.split(".") for key in keys)
    return ", ".join(f"{stage}.{key} {_spoken(values[stage][key])}" for stage, key in pairs)


def _spoken(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return getattr(value, "name", None) or str(value).lower()


def _model_departure(theirs: Settings, ours: Settings) -> str:
    their_file, our_file = _spoken(theirs.classifier.model), _spoken(ours.classifier.model)
    if their_file == our_file:
        return f"another version of {our_file}"
    return f"classifier.model {their_file}, not {our_file}"
