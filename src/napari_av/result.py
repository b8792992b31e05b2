"""What the pipeline makes of one photo."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import Corrections
from napari_av.anatomy.trees import Trees, grow_trees
from napari_av.classify.decision import Decision
from napari_av.classify.evidence import Evidence
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.photos import Source
from napari_av.imaging.quality import Quality
from napari_av.measure.caliber import Centerlines
from napari_av.measure.equivalents import Equivalents, count_vessels
from napari_av.settings import Settings
from napari_av.vessels.ends import Ends
from napari_av.vessels.graph import Graph

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Provenance:
    """What made a result."""

    method: str
    model: str  # a digest of its file
    versions: dict[str, str]
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Result:
    """Labels and measurements, with every stage that led to them, in the photo's pixels."""

    source: Source
    settings: Settings
    corrections: Corrections
    provenance: Provenance
    field: FieldOfView
    landmarks: Landmarks
    quality: Quality | None  # None for a label map, which comes without a photo
    given: NDArray[np.uint8] | None  # the user's own mask or label map
    graph: Graph
    ends: Ends
    evidence: Evidence
    centerlines: Centerlines
    decision: Decision
    labels: NDArray[np.uint8]
    """0 background, 1 artery, 2 vein. A user's label map may keep 3, uncertain."""
    stored_measurements: dict[str, Any] | None = None

    @property
    def microns_per_pixel(self) -> float | None:
        return self.settings.scale.microns_per_pixel or self.source.microns_per_pixel

    @cached_property
    def trees(self) -> Trees:
        return grow_trees(
            self.graph, self.ends, self.decision.classes, self.landmarks.origin(self.field)
        )

    @cached_property
    def zone_b(self) -> Equivalents:
        return self.equivalents("b")

    def equivalents(self, zone: str) -> Equivalents:
        return count_vessels(
            self.centerlines, self.trees, self.decision.classes, self.landmarks.disc, zone
        )

    @property
    def avr(self) -> float | None:
        """Knudtson's artery-to-vein ratio in zone B. If None, `measurements["reason"]` says why."""
        return self.stored_measurements["avr"] if self.stored_measurements else self.zone_b.avr

    @cached_property
    def measurements(self) -> dict[str, Any]:
        """The photo's row of `measurements.csv`. What cannot be measured is None."""
        from napari_av.measure.tables import photo_row

        return self.stored_measurements or photo_row(self)

    @cached_property
    def section_columns(self) -> dict[str, NDArray]:
        from napari_av.measure.tables import section_columns

        return section_columns(self)

    @property
    def sections(self) -> "pd.DataFrame":
        """One row per section of vessel."""
        import pandas as pd

        return pd.DataFrame(self.section_columns)

    def save(self, folder: str | Path) -> None:
        """Write `av.png`, `sections.csv`, and all that `napari_av.load` needs."""
        from napari_av.store.results import save_result

        save_result(self, Path(folder))
