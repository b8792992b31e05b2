"""A paragraph on how a study was measured, for the methods of a paper."""

from collections import Counter
from dataclasses import dataclass, field

from napari_av.base.words import counted
from napari_av.measure.equivalents import WHOLE_RING
from napari_av.measure.ring_estimate import TEMPORAL_RINGS
from napari_av.settings import Settings
from napari_av.workflows.report.photos import RATIOS, Outcome, PhotoRow

_HUBBARD = (
    "Hubbard LD, Brothers RJ, King WN, et al. Methods for evaluation of retinal microvascular"
    " abnormalities associated with hypertension/sclerosis in the Atherosclerosis Risk in"
    " Communities Study. Ophthalmology 1999;106:2269-2280."
)
_KNUDTSON = (
    "Knudtson MD, Lee KE, Hubbard LD, Wong TY, Klein R, Klein BEK. Revised formulas for"
    " summarizing retinal vessel diameters. Curr Eye Res 2003;27:143-149."
)
_HUANG = (
    "Huang et al. Retinal artery/vein classification using genetic-search feature selection. 2018."
)
_KONDERMANN = (
    "Kondermann et al. Blood vessel classification into arteries and veins in retinal images. 2007."
)
_ZHANG = (
    "Zhang J, Dashtbozorg B, Bekkers E, et al. Robust retinal vessel segmentation via locally"
    " adaptive derivative frames in orientation scores. IEEE Trans Med Imaging 2016;35:2631-2644."
)
_MCGRAW = (
    "McGraw KO, Wong SP. Forming inferences about some intraclass correlation coefficients."
    " Psychol Methods 1996;1:30-46."
)
_BLAND = (
    "Bland JM, Altman DG. Statistical methods for assessing agreement between two methods of"
    " clinical measurement. Lancet 1986;327:307-310."
)
_PAPER_METHODS = {
    "ga-lda": ("linear discriminant analysis of features chosen by a genetic search", _HUANG),
    "profile-mlp": ("a multilayer perceptron on vessel profiles", _KONDERMANN),
    "profile-svm": ("a support vector machine on vessel profiles", _KONDERMANN),
    "roi-mlp": ("a multilayer perceptron on regions around the vessels", _KONDERMANN),
    "roi-svm": ("a support vector machine on regions around the vessels", _KONDERMANN),
}
_SCALE_SOURCES = {
    "manifest": "a pixel size given for each photograph",
    "file": "the pixel spacing in the DICOM header",
}
_NETWORK = "the program's neural network"
_TOLD = {
    *("classifier.method", "classifier.model", "vessels.source", "vessels.threshold"),
    *("landmarks.source", "scale.microns_per_pixel"),
}


@dataclass
class Methods:
    sentences: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)

    def say(self, sentence: str) -> None:
        self.sentences.append(sentence)

    def cite(self, reference: str) -> str:
        if reference not in self.references:
            self.references.append(reference)
        return f"[{self.references.index(reference) + 1}]"


def describe_methods(
    photos: list[PhotoRow],
    settings: Settings,
    version: str,
    disc_microns: float | None,
    *,
    own_masks: bool,
    has_agreement: bool,
) -> Methods:
    """It tells only what this study did."""
    text = Methods()
    if any("no_photo" in photo.flags for photo in photos):
        text.say(f"Artery and vein label maps were measured with napari-av {version}.")
    else:
        text.say(f"Color fundus photographs were analyzed with napari-av {version}.")
        _labeling(text, settings, own_masks)
    _measuring(text, photos)
    _scale(text, photos, settings, disc_microns)
    _grading(text, photos)
    if has_agreement:
        text.say(
            "Agreement is given as the two-way intraclass correlation for absolute agreement of"
            f" single measurements {text.cite(_MCGRAW)} and as 95% limits of agreement"
            f" {text.cite(_BLAND)}."
        )
    return text


def _labeling(text: Methods, settings: Settings, own_masks: bool) -> None:
    finder = classifier = _NETWORK
    threshold = f", at a threshold of {settings.vessels.threshold:g},"
    if own_masks:
        finder, threshold = "the investigators' own method", ""
    elif settings.vessels.source != "network":
        finder = f"filtering of orientation scores {text.cite(_ZHANG)}"
    if settings.classifier.model:
        classifier = f"a model trained by the investigators ({settings.classifier.model.name})"
    elif settings.classifier.method != "network":
        words, reference = _PAPER_METHODS[settings.classifier.method]
        classifier = f"{words} {text.cite(reference)}"
    by = " by the same network" if classifier == finder else f" by {classifier}"
    text.say(
        f"Vessels were segmented by {finder}{threshold} and classified as arteries or veins{by}."
    )
    locator = "a neural network"
    if settings.landmarks.source != "network":
        locator = f"Dashtbozorg's super-elliptical filters, as used in {text.cite(_HUANG)}"
    text.say(f"The optic disc and the fovea were located by {locator}.")
    changed = [
        f"{stage}.{name} = {str(value).lower()}"
        for stage, values in settings.differences(Settings()).items()
        for name, value in values.items()
        if f"{stage}.{name}" not in _TOLD
    ]
    exceptions = f", except {', '.join(changed)}" if changed else ""
    text.say(f"Other settings were the defaults{exceptions}.")


def _measuring(text: Methods, photos: list[PhotoRow]) -> None:
    text.say(
        "Calibers were measured in zone B, 0.5 to 1 disc diameter from the disc margin"
        f" {text.cite(_HUBBARD)}. The {WHOLE_RING.full} widest vessels of each class (at least"
        f" {WHOLE_RING.least}) were summarized as the central retinal artery and vein equivalents"
        f" (CRAE and CRVE) by the revised formulas {text.cite(_KNUDTSON)}. The artery-to-vein ratio"
        " (AVR) takes equally many of both."
    )
    _, rings, temporal = (any(ratio in photo.values for photo in photos) for ratio in RATIOS)
    if rings:
        text.say(
            "The AVR of the four widest vessels of each class was also"
            " averaged over concentric rings from 0.5 to 2 disc diameters from the"
            " disc margin (zone C)."
        )
    if temporal:
        text.say(
            f"Temporal equivalents took the {TEMPORAL_RINGS.count.full} widest vessels of each"
            " class on the half of each such ring that faces the fovea."
        )


def _scale(
    text: Methods, photos: list[PhotoRow], settings: Settings, disc_microns: float | None
) -> None:
    sources = dict(_SCALE_SOURCES)
    if settings.scale.microns_per_pixel:
        sources["settings"] = f"a pixel size of {settings.scale.microns_per_pixel:g} µm"
    if disc_microns:
        sources["disc"] = (
            f"taking the mean disc diameter of each camera and picture size as {disc_microns:g} µm"
        )
    used = Counter(photo.scale_source for photo in photos if photo.microns_per_pixel)
    ways = [
        f"by {sources.get(source, 'a given pixel size')} ({_photographs(count)})"
        for source, count in used.most_common()
    ]
    if ways:
        text.say(f"Calibers were converted to micrometers {' or '.join(ways)}.")
    else:
        text.say("Calibers are given in pixels.")


def _grading(text: Methods, photos: list[PhotoRow]) -> None:
    reviews = Counter(photo.review for photo in photos)
    if reviews["accepted"] or reviews["ungradable"] or reviews["edited"]:
        text.say(
            f"A grader accepted {_photographs(reviews['accepted'])}, with corrections where needed,"
            f" marked {reviews['ungradable']:,} as ungradable, and corrected {reviews['edited']:,}"
            " without a verdict."
        )
    elif not reviews["lapsed"]:
        text.say("No grader has reviewed the automatic results.")
    if reviews["lapsed"]:
        text.say(
            "The result changed after a grader had accepted it, and was not reviewed again, for"
            f" {_photographs(reviews['lapsed'])}."
        )
    counts = Counter(photo.outcome for photo in photos)
    text.say(
        f"Of {_photographs(len(photos))}, {counts[Outcome.MEASURED]:,} gave an AVR"
        f" (withheld, {counts[Outcome.WITHHELD]:,}; ungradable, {counts[Outcome.UNGRADABLE]:,};"
        f" not analyzable, {counts[Outcome.FAILED]:,})."
    )
    if departing := sum(bool(photo.departure) for photo in photos):
        text.say(f"The analysis departed from this protocol for {_photographs(departing)}.")


def _photographs(count: int) -> str:
    return counted(count, "photograph")
