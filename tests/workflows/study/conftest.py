from dataclasses import replace

import pytest

from napari_av.base.progress import silent
from napari_av.pipeline import Pipeline
from napari_av.workflows import background
from napari_av.workflows.batch import run_study
from studies import write_photo

_results = {}


@pytest.fixture(autouse=True)
def remembering_pipeline(request, monkeypatch):
    """These tests are about what is stored, so each distinct result is computed once."""
    compute = Pipeline.run

    def run(self, settings, corrections=(), progress=silent):
        edits = tuple(
            edit.model_copy(update={"grader": None, "time": None}) for edit in corrections
        )
        mask = None if self.given is None else self.given.tobytes()
        key = self.photo.source.fingerprint, mask, settings, edits
        if key not in _results:
            _results[key] = compute(self, settings, corrections, progress)
        return replace(_results[key], source=self.photo.source, corrections=corrections)

    if "real_pipeline" not in request.fixturenames:
        monkeypatch.setattr(Pipeline, "run", run)
    yield
    background.flush()


@pytest.fixture
def real_pipeline():
    """For tests in which it matters whether a result was resumed or computed anew."""


@pytest.fixture
def photos(tmp_path):
    write_photo(tmp_path / "photos" / "eye.png", 0)
    return tmp_path / "photos"


@pytest.fixture
def study(photos, tmp_path):
    run_study([photos], tmp_path / "study")
    return tmp_path / "study"
