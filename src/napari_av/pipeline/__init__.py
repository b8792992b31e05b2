"""The one pipeline, from a photo or a label map to a result."""

from napari_av.pipeline.run import Pipeline, analyze, measure_labels, scene_of
from napari_av.pipeline.stages.judging import versions

__all__ = ["Pipeline", "analyze", "measure_labels", "scene_of", "versions"]
