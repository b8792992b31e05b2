"""A grader's gestures on the sample photo, and what they do to the values."""

import numpy as np
import pytest
from pydantic import TypeAdapter

import drawn
from napari_av import InputError, Settings, load
from napari_av.anatomy.corrections import Corrections, Paint, PlaceDisc, PlaceFovea, SetEye
from napari_av.base.classes import ARTERY, VEIN
from napari_av.pipeline import Pipeline
from napari_av.workflows import edits

OTHER_SETTINGS = Settings(vessels={"threshold": 0.3}, pruning={"spur": 1})


@pytest.fixture
def run(pipeline):
    """Corrections go through JSON, as they do between two runs."""
    adapter = TypeAdapter(Corrections)

    def corrected(*corrections, settings=None):
        stored = adapter.validate_json(adapter.dump_json(corrections))
        return pipeline.run(settings or Settings(), stored)

    return corrected


def named(result, name):
    return next(vessel for vessel in result.counted if vessel.name == name)


def middle(result, counted):
    return tuple(result.vasculature.points[counted.stations[len(counted.stations) // 2]])


def row_at(result, place):
    number = result.vasculature[result.vasculature.near(*place)].number
    return result.vessels.set_index("vessel").loc[number]


@pytest.mark.parametrize("settings", [None, OTHER_SETTINGS])
def test_a_vessel_is_left_out_and_still_there(result, run, settings):
    widest = named(result, "V1")
    corrected = run(edits.leave_out(result, widest.vessel), settings=settings)
    row = row_at(corrected, middle(result, widest))
    assert (row.in_equivalent, row.changed, row["class"]) == (False, "left out", "vein")
    assert named(corrected, "V1").caliber == pytest.approx(named(result, "V2").caliber, rel=0.03)
    assert corrected.measurements["avr_rings"] > result.measurements["avr_rings"]
    assert corrected.measurements["crae_px"] == run(settings=settings).measurements["crae_px"]


def test_a_narrow_vessel_is_brought_in(result, run):
    narrow = result.vessels.query("reason == 'narrower than those that count'").iloc[0]
    vessel = result.vasculature.numbers.tolist().index(narrow.vessel)
    vessels = run(edits.bring_in(result, vessel)).vessels.query("in_equivalent")
    assert narrow.vessel in vessels.vessel.tolist()
    assert (vessels["class"] == narrow["class"]).sum() == 6


def test_a_wall_moves_by_as_much_as_it_is_dragged(result, run):
    widest, vasculature = named(result, "V1"), result.vasculature
    station = widest.stations[len(widest.stations) // 2]
    for wall, outward in ((vasculature.left_wall, -1), (vasculature.right_wall, 1)):
        dropped = wall[station] + 2 * outward * vasculature.normals[station]
        edit = edits.move_wall(result, widest.vessel, wall[station], dropped)
        for settings in (None, OTHER_SETTINGS):
            moved = named(run(edit, settings=settings), "V1")
            assert moved.caliber == pytest.approx(widest.caliber + 2, abs=0.2)
    with pytest.raises(InputError, match="past the other"):
        edits.move_wall(result, widest.vessel, wall[station], 9 * wall[station] - 8 * dropped)


def test_the_measured_stretch_is_the_graders(result, run):
    widest, vasculature = named(result, "V1"), result.vasculature
    part = widest.stations[: len(widest.stations) // 3]
    edit = edits.set_stretch(result, widest.vessel, *vasculature.points[part[[-1, 0]]])
    corrected = next(vessel for vessel in run(edit).counted if vessel.vessel == widest.vessel)
    assert corrected.stations.tolist() == part.tolist()
    assert corrected.caliber == pytest.approx(vasculature.calibers[part].mean(), rel=0.02)


def test_a_trunk_gives_way_to_its_branches_and_back():
    labels = drawn.star(forks=True)
    pipeline = Pipeline(drawn.photograph(labels), labels > 0)
    x, y, diameter = drawn.DISC
    rows, columns = np.nonzero(labels == VEIN)
    corrections = (PlaceDisc(x=x, y=y, diameter=diameter), Paint.of(rows, columns, VEIN))
    corrections += (Paint.of(*np.nonzero(labels == ARTERY), ARTERY),)
    trunks = pipeline.run(Settings(), corrections)
    corrections += (edits.use_branches(trunks, named(trunks, "V1").vessel),)
    branches = pipeline.run(Settings(), corrections)
    widths = [vessel.caliber for vessel in branches.counted if vessel.label == VEIN]
    assert widths == pytest.approx([26, 23.4, 23.4, 23, 19, 15], rel=0.08)
    branch = next(c for c in branches.counted if branches.vasculature[c.vessel].parent is not None)
    again = pipeline.run(Settings(), (*corrections, edits.use_trunk(branches, branch.vessel)))
    assert again.avr == trunks.avr != branches.avr


def test_a_removed_vessel_is_added_again_with_two_clicks(result, run, photo, tmp_path):
    widest, vasculature = named(result, "V1"), result.vasculature
    vessel = vasculature[widest.vessel]
    gone = tuple(edits.remove(result, section) for section in vessel.sections)
    first, last = widest.stations[[0, -1]] - vessel.stations.start
    ends = vessel.points[[max(first - 15, 0), min(last + 40, len(vessel.points) - 1)]]
    edit = edits.add_vessel(run(*gone), photo, *ends, VEIN)
    off = np.hypot(*(np.array(edit.vessel.path)[:, None] - vessel.points).T).min(axis=0)
    assert np.median(off) < 1
    added = run(*gone, edit)
    row = row_at(added, middle(result, widest))
    assert (row.changed, row.in_equivalent) == ("drawn", True)
    assert row.zone_b_caliber_px == pytest.approx(widest.caliber, rel=0.05)
    added.save(tmp_path)
    stored = load(tmp_path)
    assert stored.vessels.equals(added.vessels)
    assert Pipeline.resume(stored, photo).run(Settings(), gone).avr == run(*gone).avr


def test_two_merged_vessels_are_split():
    labels = drawn.star(arteries=drawn.ARTERIES[:5], sway=0)
    beside = np.array([np.sin(np.radians(330)), -np.cos(np.radians(330))]) * (30 + 21) / 2
    drawn.stroke(labels, drawn.spoke(330) + beside, 21, ARTERY)
    photo, (x, y, diameter) = drawn.photograph(labels), drawn.DISC
    pipeline = Pipeline(photo, labels > 0)
    merging = (PlaceDisc(x=x, y=y, diameter=diameter), Paint.of(*np.nonzero(labels), VEIN))
    merged = pipeline.run(Settings(), merging)
    vessel = merged.vasculature.near(*drawn.polar(2.5, 330))
    assert np.median(merged.vasculature.outline[merged.vasculature[vessel].stations]) > 45
    parted = pipeline.run(Settings(), (*merging, edits.split(merged, photo, vessel)))
    vein, artery = (row_at(parted, drawn.polar(2.5, 330) + shift) for shift in (0, beside))
    assert (vein["class"], artery["class"]) == ("vein", "artery")
    assert (vein.zone_b_caliber_px, artery.zone_b_caliber_px) == pytest.approx((30, 21), rel=0.12)


def test_flipping_a_vessel_leaves_the_one_that_it_crosses(result, run):
    vasculature = result.vasculature
    for one, other in vasculature.crossing_stations[:5]:
        flipped = run(edits.flip_vessel(result, vasculature.vessel[one]))
        own = vasculature[vasculature.vessel[one]].sections
        assert flipped.decision.corrected[own].all()
        assert not flipped.decision.corrected[vasculature[vasculature.vessel[other]].sections].any()


def test_the_eye_and_the_fovea_are_set(result, run):
    disc = result.landmarks.disc
    row = run(SetEye(eye="right"), PlaceFovea(x=disc.x + 240, y=disc.y - 70)).measurements
    assert (row["eye"], row["disc_fovea_distance_px"]) == ("right", pytest.approx(250))
    assert row["crae_temporal_px"] != result.measurements["crae_temporal_px"]


def test_gestures_that_do_not_apply_say_why(result, photo):
    disc = result.landmarks.disc
    with pytest.raises(InputError, match="do not meet"):
        edits.place_disc(result, disc.y, disc.x, disc.diameter)
    with pytest.raises(InputError, match="further apart"):
        edits.add_vessel(result, photo, (350, 350), (351, 350), VEIN)
    with pytest.raises(InputError, match="in the field of view"):
        edits.add_vessel(result, photo, (350, 350), (-5, 350), VEIN)
    outside = result.vasculature.near(
        *result.vasculature.points[result.vasculature.points[:, 0].argmax()]
    )
    with pytest.raises(InputError, match="no walls in zone B"):
        edits.bring_in(result, outside)
