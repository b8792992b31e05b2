"""Short codes for what marks a photo's row, each with the words that `notes` has for it."""

from collections.abc import Iterable

FLAGS = {
    "no_disc": "no optic disc is in view",
    "few_vessels": "AVR from fewer than 6 vessels of each class",
    "too_few_vessels": "too few vessels in zone B for an equivalent",
    "zone_hidden": "zone B is partly out of view",
    "ring_hidden": "too much of it for CRAE and CRVE of the whole ring",
    "temporal_hidden": "no temporal CRAE or CRVE, since too much of that half is out of view",
    "too_blurred": "too blurred for calibers",
    "unmeasurable": "no calibers from a photo with this fault",
    "imprecise": "values whose standard error makes them useless are empty",
    "anatomy": "no width was measured where a vessel near the disc swells or crosses its own class",
    "no_fovea": "no fovea found",
    "no_axis": "the fovea's side is unknown, so no temporal values",
    "few_temporal": "too few vessels in view for the temporal values",
    "few_rings": "too few vessels for the AVR over rings",
    "few_zone_c": "too few vessels for the AVR in zone C",
    "few_shapes": "too few vessels for the empty shape measures",
    "no_photo": "no photo, so no fovea, eye or quality",
    "colors_swapped": "arteries are wider than veins, so red and blue may be swapped",
    "no_scale": "no scale given, so no microns",
    "unbelievable_scale": "no microns, since at this scale the disc would not be 1 to 3 mm wide",
    "model_settings": "the model kept settings of its training",
}
CODE_SEPARATOR, NOTE_SEPARATOR = ";", "; "


def join_codes(codes: Iterable[str]) -> str:
    return CODE_SEPARATOR.join(codes)


def split_codes(flags: str | None) -> list[str]:
    return flags.split(CODE_SEPARATOR) if flags else []
