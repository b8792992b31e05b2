"""What the pipeline makes of one photo."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from napari_av.anatomy.corrections import Corrections
from napari_av.anatomy.masks import tree_mask
from napari_av.anatomy.vasculature import Vasculature
from napari_av.base.classes import ARTERY, VEIN
from napari_av.classify.decision import Decision
from napari_av.classify.evidence import Evidence
from napari_av.imaging.field import FieldOfView
from napari_av.imaging.landmarks import Landmarks
from napari_av.imaging.photos import Source
from napari_av.imaging.quality import Quality
from napari_av.measure import tables
from napari_av.measure.equivalents import Counted
from napari_av.measure.measurements import Measurements
from napari_av.measure.scale import Value, with_scale
from napari_av.measure.walls import Walls
from napari_av.settings import Settings
from napari_av.vessels.centerlines import Centerlines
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


@dataclass(frozen=True, eq=False, repr=False)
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
    walls: Walls  # as found; the vasculature has them as checked and corrected
    decision: Decision
    vasculature: Vasculature
    measured: Measurements
    labels: NDArray[np.uint8]
    """0 background, 1 artery, 2 vein. A user's label map may keep 3, uncertain."""

    def __repr__(self) -> str:
        return f"<Result: {len(self.vasculature)} vessels, AVR {self.avr}>"

    @property
    def measurements(self) -> dict[str, Value]:
        """The photo's row of `measurements.csv`. What cannot be measured is None."""
        return self.measured.row

    @property
    def avr(self) -> float | None:
        """Knudtson's artery-to-vein ratio in zone B. If None, `measurements["reason"]` says why."""
        return self.measured.row["avr"]

    @property
    def microns_per_pixel(self) -> float | None:
        return self.measured.row["microns_per_pixel"]

    @property
    def counted(self) -> tuple[Counted, ...]:
        """The widest arteries and then the widest veins of zone B."""
        return self.measured.counted

    @property
    def section_calibers(self) -> NDArray[np.float64]:
        return self.measured.section_calibers

    @cached_property
    def artery_mask(self) -> NDArray[np.bool_]:
        """Of the photo's size. At a crossing, `vein_mask` is true as well."""
        return tree_mask(self.graph, self.decision, self.vasculature, self.labels, ARTERY)

    @cached_property
    def vein_mask(self) -> NDArray[np.bool_]:
        return tree_mask(self.graph, self.decision, self.vasculature, self.labels, VEIN)

    @cached_property
    def section_columns(self) -> tables.Columns:
        columns = tables.section_columns(
            self.graph,
            self.centerlines,
            self.evidence,
            self.decision,
            self.vasculature,
            self.landmarks.disc,
            self.measured.section_calibers,
            self.measured.sections_in_avr,
        )
        return tables.with_microns(columns, self.microns_per_pixel)

    @property
    def vessel_columns(self) -> tables.Columns:
        return tables.with_microns(self.measured.vessels, self.microns_per_pixel)

    @property
    def sections(self) -> "pd.DataFrame":
        """One row per section of vessel, as in `sections.csv`."""
        return _frame(self.section_columns)

    @property
    def vessels(self) -> "pd.DataFrame":
        """One row per vessel in zone B or C, as in `vessels.csv`."""
        name = self.source.path.stem if self.source.path else ""
        columns = self.vessel_columns
        return _frame({"name": np.full(len(columns["vessel"]), name)} | columns)

    def rescaled(self, microns_per_pixel: float | None) -> "Result":
        """The same result with its microns at another scale."""
        row = with_scale(self.measured.row, self.measured.trunks, microns_per_pixel)
        return replace(self, measured=replace(self.measured, row=row))

    def save(self, folder: str | Path) -> None:
        """Write `av.png`, `sections.csv`, and all that `napari_av.load` needs."""
        from napari_av.store.results import save_result

        save_result(self, Path(folder))


def _frame(columns: tables.Columns) -> "pd.DataFrame":
    import pandas as pd  # late, since a study needs none and it takes a while

    return pd.DataFrame(columns)
