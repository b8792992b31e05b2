"""Every parameter of the pipeline, by stage. Sizes are in percent of the field's diameter."""

import tomllib
from pathlib import Path
from typing import Any, Self

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from napari_av.base.atomic import write_atomically
from napari_av.base.errors import InputError, check_version, describe, reading
from napari_av.base.names import LandmarkSource, Method, VesselSource

VERSION = 1
MOST_MICRONS_PER_PIXEL = 1000
TRAINED = (
    " A trained model depends on this and keeps the value that it was trained with:"
    " a change affects the inspection layers and new training only."
)


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class NormalizationSettings(Frozen):
    window: float = Field(
        8.0,
        ge=1,
        le=50,
        description="Side of the local mean's square, in % of the field." + TRAINED,
    )
    retinex_scale: float = Field(
        3.0,
        ge=0.5,
        le=15,
        description="Retinex blurs at a third, once and thrice this, in % of the field." + TRAINED,
    )
    spline_cells: int = Field(
        10, ge=1, le=24, description="Cells of the shading spline across the field." + TRAINED
    )


class VesselSettings(Frozen):
    source: VesselSource = Field("network", description="What finds the vessels.")
    threshold: float = Field(
        0.42, ge=0.02, le=0.98, description="Lower finds fainter vessels, and more false ones."
    )


class LandmarkSettings(Frozen):
    source: LandmarkSource = Field("network", description="What finds the disc and the fovea.")


class PruningSettings(Frozen):
    spur: float = Field(
        0.5, ge=0, le=5, description="Shorter side branches are no sections, in % of the field."
    )
    speck: float = Field(
        0.5, ge=0, le=10, description="Shorter lone pieces are no vessels, in % of the field."
    )


class FeatureSettings(Frozen):
    zone_a: float = Field(0.5, ge=0.1, le=4, description="Radius in vessel widths." + TRAINED)
    zone_b: float = Field(1.0, ge=0.1, le=4, description="Radius in vessel widths." + TRAINED)
    zone_c: float = Field(2.0, ge=0.1, le=4, description="Radius in vessel widths." + TRAINED)


class ClassifierSettings(Frozen):
    method: Method = Field("network", description="What tells arteries from veins.")
    model: Path | None = Field(
        None, description="A model file of yours, used instead of the method."
    )


class LabelingSettings(Frozen):
    threshold: float = Field(
        0.5, ge=0.02, le=0.98, description="Artery probability above which a vessel is an artery."
    )
    vote: bool = Field(True, description="Give each section between junctions one class.")
    consistency: bool = Field(
        True, description="After the vote, make trees keep one class and crossing vessels differ."
    )


class ScaleSettings(Frozen):
    microns_per_pixel: float | None = Field(
        None,
        gt=0,
        le=MOST_MICRONS_PER_PIXEL,
        description="Size of a pixel on the retina. It overrides the file's.",
    )


class Settings(Frozen):
    """All parameters. Give only those that differ: ``Settings(vessels={"threshold": 0.4})``."""

    classifier: ClassifierSettings = ClassifierSettings()
    labeling: LabelingSettings = LabelingSettings()
    vessels: VesselSettings = VesselSettings()
    pruning: PruningSettings = PruningSettings()
    landmarks: LandmarkSettings = LandmarkSettings()
    normalization: NormalizationSettings = NormalizationSettings()
    features: FeatureSettings = FeatureSettings()
    scale: ScaleSettings = ScaleSettings()

    def changed(self, **stages: dict[str, Any]) -> Self:
        """A validated copy with some values replaced: ``changed(labeling={"vote": False})``."""
        values = self.model_dump(exclude_unset=True)  # a study takes only what was given
        try:
            return self.model_validate(
                values | {k: values.get(k, {}) | v for k, v in stages.items()}
            )
        except ValidationError as error:
            raise InputError(f"The setting {describe(error)}.") from None

    def differences(self, other: "Settings") -> dict[str, dict[str, Any]]:
        """The values, as `changed` takes them, that turn `other` into these settings."""
        mine, theirs = (settings.model_dump(mode="json") for settings in (self, other))
        return {
            stage: {name: value for name, value in values.items() if value != theirs[stage][name]}
            for stage, values in mine.items()
            if values != theirs[stage]
        }

    def save(self, path: str | Path) -> None:
        values = self.model_dump(mode="json", exclude_none=True)
        if self.classifier.model:
            values["classifier"]["model"] = str(self.classifier.model.resolve())
        write_atomically(Path(path), tomli_w.dumps({"version": VERSION} | values).encode())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a TOML file. A model's path in it counts from the file's folder."""
        path = Path(path)
        with reading(path, "TOML settings"):
            values = tomllib.loads(path.read_text("utf-8-sig"))
            if not values:
                raise InputError(f"{path} holds no settings.")
            check_version(values.pop("version", VERSION), VERSION, path)
            settings = cls.model_validate(values)
        model = settings.classifier.model
        return settings.changed(classifier={"model": path.parent / model}) if model else settings
