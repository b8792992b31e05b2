import numpy as np
import pytest

from napari_av.base.classes import ARTERY, VEIN
from napari_av.gui.drawings import GREEN, LABELS


@pytest.fixture
def grader(grader, photo_file):
    grader.label(photo_file)
    return grader


def counted_as(result, name):
    return next(counted for counted in result.counted if counted.name == name)


def lone_vein(result):
    """The name of the counted vein whose stretch is longest, and so clear of other vessels."""
    veins = [counted for counted in result.counted if counted.label == VEIN]
    return max(veins, key=lambda counted: len(counted.stations)).name


def selected(grader):
    vessel = grader.case.strip.vessel
    return next((counted for counted in grader.result.counted if counted.vessel == vessel), None)


def go_to(grader, name):
    for _ in grader.result.counted:
        grader.type("W")
        if selected(grader).name == name:
            return grader.case.strip
    raise AssertionError(f"{name} was not visited")


def middle_of(strip):
    measured = np.flatnonzero(strip.measured)
    return measured[len(measured) // 2]


def test_one_key_shows_each_counted_vessel_with_hairlines_on_its_walls(grader, result):
    visited = []
    for _ in result.counted:
        grader.type("W")
        visited.append(selected(grader).name)
    assert visited == [counted.name for counted in result.counted]
    assert not grader.layer(LABELS).visible
    grader.type("Shift+W")
    assert selected(grader).name == visited[-2]
    grader.type("W", "W")
    assert grader.message == f"You have seen all {len(visited)} counted vessels."

    strip = go_to(grader, lone_vein(result))
    station, camera = middle_of(strip), grader.viewer.scene.camera
    for zoom in (camera.zoom, 4 * camera.zoom):
        camera.center, camera.zoom = tuple(strip.points[station][::-1]), zoom
        grader.type("H")
        bare = grader.see()
        grader.type("H")
        drawn = np.abs(grader.see().astype(int) - bare).max(axis=-1) > 30
        across = np.linspace(-0.9, 0.9, 2000) * selected(grader).caliber
        x, y = np.rint([grader.on_canvas(strip.place(station, a)) for a in across]).astype(int).T
        for side in (-1, 1):
            line = across[drawn[y, x] & (side * across > 0)]
            assert line.mean() == pytest.approx(strip.offsets(side)[station], abs=1.5 / zoom)
            assert np.ptp(line) * zoom < 3.5

    green = strip.picture[:, :, 1].mean(axis=1)
    assert green[len(green) // 2] < 0.9 * min(green[0], green[-1])
    grader.type("G")
    assert grader.layer(GREEN).visible
    assert np.median(np.ptp(grader.see(), axis=-1)) == 0 < np.median(np.ptp(bare, axis=-1))


def test_walls_and_ends_are_dragged_on_the_photo_and_on_the_straightened_vessel(grader, result):
    strip, caliber = go_to(grader, "V1"), counted_as(result, "V1").caliber
    station = middle_of(strip)
    wall = strip.right[station]
    grader.drag(*(strip.place(station, wall + shift) for shift in (0, 0.5, 1)))
    moved, screen_pixel = selected(grader).caliber, 1 / grader.viewer.scene.camera.zoom
    assert moved == pytest.approx(caliber + 1, abs=1.5 * screen_pixel) and screen_pixel < 0.3
    assert grader.result.avr < result.avr
    assert f"AVR {grader.result.avr:.3f}" in grader.panel.headline.avr.value

    view, strip = grader.panel.correct.strip, grader.case.strip
    station = middle_of(strip)
    wall = -strip.left[station]
    grader.drag_in(view, *(view.point_of(strip, station, wall + shift) for shift in (0, 0.5)))
    assert selected(grader).caliber == pytest.approx(moved - 0.5, abs=0.2)
    grader.type("Ctrl+Z", "Ctrl+Z")
    assert grader.result.avr == result.avr

    strip = grader.case.strip
    first, last = strip.ends
    inner, outer = np.flatnonzero(strip.measured)[[4, -5]]
    grader.drag(strip.points[first], strip.points[inner])
    assert grader.case.strip.ends == pytest.approx([inner, last], abs=1)
    strip = grader.case.strip
    grader.drag_in(view, view.point_of(strip, last, 0), view.point_of(strip, outer, 0))
    assert grader.case.strip.ends == pytest.approx([inner, outer], abs=1)


def test_a_vessel_is_left_out_brought_in_and_measured_by_its_branches(grader, result):
    go_to(grader, "A1")
    grader.type("X")
    assert selected(grader) is None and "not counted" in grader.case.strip.caption
    assert grader.result.measurements["crae_px"] < result.measurements["crae_px"]
    assert np.array_equal(grader.result.labels, result.labels)
    grader.press("Bring in (X)")
    assert selected(grader).name == "A1"
    assert grader.result.avr == pytest.approx(result.avr)

    grader.type("S")
    assert grader.case.strip.label == VEIN
    grader.type("Ctrl+Z")
    assert grader.case.strip.label == ARTERY

    def measured():
        return {station for counted in grader.result.counted for station in counted.stations}

    automatic = measured()
    for _ in result.counted[1:]:  # until one forks where its branches can be measured
        grader.type("W")
        trunk = selected(grader)
        grader.type("B")
        if not grader.message:
            break
    assert trunk.stations[0] not in measured()
    grader.type("T")
    assert measured() == automatic


def test_a_missed_vessel_is_added_with_two_clicks_and_a_merged_one_is_split(grader, result):
    strip = go_to(grader, lone_vein(result))
    caliber = strip.caliber
    place, ends = strip.points[middle_of(strip)], strip.points[[0, -1]]
    grader.press("Split")
    sides = [strip.place(middle_of(strip), side * caliber / 3) for side in (-1, 1)]
    assert sorted(map(grader.class_at, sides)) == [ARTERY, VEIN]
    grader.type("Ctrl+Z")

    grader.click(place)
    grader.type("R")
    assert grader.class_at(place) == 0
    grader.press("Add vein")
    for end in ends:
        grader.click(end)
    assert grader.class_at(place) == VEIN
    vessels = grader.result.vasculature
    assert vessels.calibers[vessels.station_near(*place)] == pytest.approx(caliber, rel=0.15)
