"""What a run is asked to do: its inputs, and the protocol that its options make."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from napari_av.base.errors import InputError
from napari_av.classify.methods import choose_model
from napari_av.imaging.images import located
from napari_av.settings import Settings
from napari_av.store.documents import Place
from napari_av.store.listing import Survey
from napari_av.store.protocol import Changes, Edition, Protocol, differing, spoken_settings

_DISC_MICRONS = (1000, 3000)


@dataclass(frozen=True)
class Inputs:
    photos: list[Path]
    roots: list[Path]
    other_files: list[Path]
    unlisted: list[Path]


def find_inputs(given: Sequence[Path], study: Path) -> Inputs:
    survey, roots = Survey(), []
    for path in given:
        if path.is_dir():
            roots.append(path.resolve())
            survey.add(roots[-1], skip=study)
        else:
            survey.photos.append(located(path))
    # A file that links lead to by two ways is one input.
    photos = {located(path): path for path in reversed(survey.photos)}
    if not photos:
        if survey.unlisted:
            raise InputError(f"The folder {survey.unlisted[0]} cannot be listed.")
        raise InputError(f"There are no photos in {', '.join(map(str, given))}.")
    return Inputs(sorted(photos.values()), roots, sorted(set(survey.other_files)), survey.unlisted)


def next_protocol(
    earlier: Protocol | None,
    study: Path,
    settings: Settings | None,
    vessels: Path | None,
    disc_microns: float | None,
) -> Protocol:
    """The study's protocol with what was given now, and nothing else, changed."""
    given = _given(settings)
    if disc_microns is not None:
        if not _DISC_MICRONS[0] <= disc_microns <= _DISC_MICRONS[1]:
            raise InputError(
                f"A disc of {disc_microns:g} microns is not believable: 1800 is the usual value."
            )
        if given.get("scale", {}).get("microns_per_pixel"):
            raise InputError("Give the size of a pixel or that of the disc, not both.")
        given["scale"] = {"microns_per_pixel": None}
    elif earlier and not given.get("scale", {}).get("microns_per_pixel"):
        disc_microns = earlier.disc_microns

    chosen = (earlier.settings if earlier else Settings()).changed(**given)
    model = chosen.classifier.model
    if model and "classifier" not in given and not model.exists():
        raise InputError(f"The study's model {model} is gone: give it again, or give a method.")
    choose_model(chosen.classifier)  # a bad model is one message, not a failure of every photo
    masked, masks = (earlier.masked, earlier.masks) if earlier else (False, None)
    if vessels:
        masked, masks = True, Place.of(vessels.resolve(), study) if vessels.is_dir() else None
    return Protocol(
        settings=chosen,
        edition=Edition.current(chosen),
        masked=masked,
        masks=masks,
        disc_microns=disc_microns,
    )


def _given(settings: Settings | None) -> Changes:
    given: Changes = settings.model_dump(exclude_unset=True) if settings else {}
    if classifier := given.get("classifier"):
        # A model stands in for the method, so a new choice of either replaces the old one.
        model = classifier.get("model")
        given["classifier"] = {"method": "network"} | classifier
        given["classifier"]["model"] = model and model.resolve()
    return given


def describe_changes(earlier: Protocol | None, now: Protocol, given: Settings | None) -> list[str]:
    """What a run changes in its study's protocol, and what it keeps without being asked."""
    if earlier is None:
        return []
    sentences = []
    if changes := earlier.departures(now.settings, now.edition, now.masked):
        sentences.append(f"The study's protocol changes: {'; '.join(changes)}.")
    asked = {f"{stage}.{key}" for stage, values in _given(given).items() for key in values}
    unusual = [*differing(now.settings, Settings())]
    if now.settings.classifier.model:
        unusual.append("classifier.model")
    if kept := [key for key in unusual if key not in asked]:
        sentences.append(f"The study keeps its {spoken_settings(now.settings, kept)}.")
    if now.disc_microns and now.disc_microns == earlier.disc_microns:
        sentences.append(f"The study keeps its scale from a disc of {now.disc_microns:g} microns.")
    return sentences
