"""The spread of a study's values. Pixels are never pooled across cameras."""

from dataclasses import dataclass

import numpy as np

from napari_av.workflows.report.charts import Chart, against_quality, histogram, quartiles
from napari_av.workflows.report.photos import (
    MICRONS,
    PIXELS,
    RATIOS,
    Measure,
    PhotoRow,
    by_optics,
)

_MOST_CAMERAS = 20
_MOST_CHARTED = 3
_FEWEST = 3  # values in a chart


@dataclass(frozen=True)
class Camera:
    optics: str
    count: int
    cells: list[str]  # the quartiles of each measure


@dataclass(frozen=True)
class Distributions:
    ratios: list[Chart]
    quality: list[Chart]
    calibers: list[Chart]
    measures: list[Measure]
    cameras: list[Camera]
    more_cameras: int


def distributions(measured: list[PhotoRow]) -> Distributions:
    groups = list(by_optics(measured).items())
    calibers = _histograms(measured, MICRONS)
    for optics, photos in groups[:_MOST_CHARTED]:
        if not all(photo.microns_per_pixel for photo in photos):
            calibers += _histograms(photos, PIXELS, optics)
    measures = [measure for measure in (*RATIOS, *PIXELS) if _column(measured, measure)]
    cameras = [
        Camera(optics, len(photos), [_cell(photos, measure) for measure in measures])
        for optics, photos in groups[:_MOST_CAMERAS]
    ]
    return Distributions(
        ratios=_histograms(measured, RATIOS),
        quality=_against_quality(measured),
        calibers=calibers,
        measures=measures,
        cameras=cameras,
        more_cameras=len(groups) - len(cameras),
    )


def _column(photos: list[PhotoRow], measure: Measure) -> list[float]:
    return [photo.values[measure] for photo in photos if measure in photo.values]


def _cell(photos: list[PhotoRow], measure: Measure) -> str:
    values = _column(photos, measure)
    return quartiles(values) if values else ""


def _histograms(
    photos: list[PhotoRow], measures: tuple[Measure, ...], optics: str = ""
) -> list[Chart]:
    return [
        histogram(
            f"{measure.title}: {optics}" if optics else measure.title, measure.heading, values
        )
        for measure in measures
        if len(values := _column(photos, measure)) >= _FEWEST
    ]


def _against_quality(measured: list[PhotoRow]) -> list[Chart]:
    rated = [photo for photo in measured if photo.quality is not None]
    charts = []
    for ratio in RATIOS:
        points = [(photo.quality, photo.values[ratio]) for photo in rated if ratio in photo.values]
        if len(points) >= _FEWEST:
            charts.append(against_quality(ratio.title, *np.array(points).T))
    return charts
