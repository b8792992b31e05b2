import math

import pytest
from pydantic import TypeAdapter

from napari_av.imaging.landmarks import Disc, Landmarks

DISC = Disc(100, 300, 80)
STORED = TypeAdapter(Landmarks)


def test_format_1_yields_its_eye():
    old = STORED.validate_json('{"disc": {"x": 500, "y": 9, "diameter": 80}, "fovea": [300, 9]}')
    assert (old.eye, old.axis) == ("right", pytest.approx(math.pi))


def test_an_unknown_eye_stays_unknown_when_stored():
    turned = Landmarks(DISC, (190, 500), None, 1.15)
    assert STORED.validate_json(STORED.dump_json(turned)) == turned


def test_a_placed_fovea_decides_eye_and_axis():
    placed = Landmarks(DISC, None, "right", math.pi).corrected(fovea=(300, 500))
    assert (placed.eye, placed.axis) == ("left", pytest.approx(math.pi / 4))


def test_a_graders_eye_turns_the_axis_unless_the_fovea_shows_it():
    unseen, seen = Landmarks(DISC, None, "left", 0.1), Landmarks(DISC, (300, 300))
    assert math.cos(unseen.corrected(eye="right").axis) < -0.9
    assert seen.corrected(eye="right") == Landmarks(DISC, (300, 300), "right", 0.0)


def test_the_eye_survives_a_nudge_of_the_disc_but_not_another_disc():
    found = Landmarks(DISC, None, "left", 0.1)
    assert found.corrected(disc=Disc(110, 300, 90)).eye == "left"
    assert found.corrected(disc=Disc(500, 300, 80)) == Landmarks(Disc(500, 300, 80))
