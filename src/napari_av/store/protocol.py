"""How a study's photos are to be measured, and how one result departs from that."""

import hashlib
from functools import cache
from importlib.metadata import version
from typing import Any, Self

from napari_av.classify.methods import model_digest
from napari_av.imaging.networks import MODELS
from napari_av.result import Result
from napari_av.settings import Settings
from napari_av.store.documents import Place, Stored

Changes = dict[str, dict[str, Any]]
"""Values by stage and key, as `Settings.changed` takes them."""


class Edition(Stored):
    """The code and the models that a result came from."""

    version: str
    built_in: str = ""  # a digest of the models that came with it
    model: str = ""  # a digest of the user's own, if any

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
        if masked != self.masked:
            found.append("a vessel mask" if masked else "no vessel mask")
        return found


def differing(first: Settings, second: Settings) -> dict[str, tuple[Any, Any]]:
    """Both values of each dotted key that differs. A model counts by its digest, not here."""
    if first == second:
        return {}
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
