"""Visits made from the sample photo, whose movement and change of width are known."""

from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage.data import retina

from napari_av import analyze
from napari_av.base.errors import InputError
from napari_av.store.study import Study
from napari_av.workflows import comparing
from napari_av.workflows.batch import run_study
from napari_av.workflows.comparison import compare_visits
from rendered import WIDENING_GAIN, moved, widened
from studies import read_csv


@cache
def first_visit():
    photo = cv2.resize(retina(), (1000, 1000), interpolation=cv2.INTER_AREA)
    return analyze(photo), photo


def compared(photo):
    return compare_visits(*first_visit(), analyze(photo), photo)


@pytest.mark.parametrize(("zoom", "degrees"), [(0.6, -8), (1.5, 20)])
def test_wider_veins_are_recovered_from_a_turned_and_scaled_visit(zoom, degrees):
    result, photo = first_visit()
    second, matrix = moved(widened(photo, result.vein_mask, 1.1), zoom, degrees)
    comparison = compared(second)

    points = result.centerlines.points
    misses = comparison.transform(points) - (points @ matrix[:, :2].T + matrix[:, 2])
    assert np.hypot(*misses.T).mean() < 0.5 * zoom
    assert comparison.scale == pytest.approx(zoom, rel=0.003)
    assert comparison.crve.percent == pytest.approx(WIDENING_GAIN, abs=1.5)
    assert abs(comparison.crae.percent) < 2 * comparison.crae.error
    assert comparison.avr.ratio == pytest.approx(comparison.crae.ratio / comparison.crve.ratio)
    assert all(v.change.percent > 4 for v in comparison.vessels if v.name in ("V1", "V2"))


def test_the_second_photo_is_laid_over_the_first():
    photo = first_visit()[1]
    second = moved(photo, 0.8, 12)[0]
    laid_over = compared(second).transform.pull_back(second, photo.shape)
    middle = np.s_[200:800, 200:800]
    assert np.abs(laid_over[middle].astype(int) - photo[middle]).mean() < 1


def test_a_mirror_image_is_another_eye():
    with pytest.raises(InputError, match="do not match"):
        compared(first_visit()[1][::-1].copy())


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        (["10", "2", "1.5"], ["1.5", "2", "10"]),
        (["V10", "v2"], ["v2", "V10"]),
        (["visit-2", "visit-1"], ["visit-1", "visit-2"]),
        (["day 0", "day -7"], ["day -7", "day 0"]),
        (["2 years", "1 year"], ["1 year", "2 years"]),
        (["2021-01-05", "2020-11-30"], ["2020-11-30", "2021-01-05"]),
        (["pre", "post"], None),
        (["week 6", "month 3"], None),
        (["20/03/2020", "01/02/2021"], None),
        (["", ""], None),
    ],
)
def test_visits_are_sorted_only_where_their_names_tell_the_order(listed, expected):
    visits = [comparing._Visit(str(i), "1", "left", name, "") for i, name in enumerate(listed)]
    ordered = comparing._own_order(visits)
    assert (ordered and [visit.visit for visit in ordered]) == expected


def test_a_study_gets_its_changes_and_names_what_it_refuses(tmp_path):
    result, photo = first_visit()
    pictures = {
        "later": ("001", "10", moved(widened(photo, result.vein_mask, 1.1), 0.9, 5)[0]),
        "earlier": ("001", "2", photo),
        "own": ("002", "1", photo[::-1]),
        "mixed": ("002", "2", moved(photo, 0.7, 0)[0]),
        "once": ("003", "1", photo[:, ::-1]),
        "twice": ("003", "2", photo[:, ::-1]),
        "broken": ("003", "3", photo * 0),
    }
    (photos := tmp_path / "photos").mkdir()
    lines = ["file,participant,eye,visit"]
    for name, (participant, visit, pixels) in pictures.items():
        Image.fromarray(pixels).save(photos / f"{name}.png", compress_level=1)
        lines.append(f"{name}.png,{participant},left,{visit}")
    (manifest := tmp_path / "manifest.csv").write_text("\n".join(lines))
    run_study([photos], tmp_path / "study", manifest=manifest, workers=1)
    study = Study(tmp_path / "study")

    outcome = comparing.compare_study(study)
    rows = {(r["first"], r["second"]): r for r in read_csv(study.folder / "changes.csv")}
    assert len(rows) == 5
    changed = rows["earlier", "later"]
    assert (changed["participant"], changed["reason"]) == ("001", "")
    assert float(changed["crve_change_percent"]) == pytest.approx(WIDENING_GAIN, abs=1.5)
    assert 0 < float(changed["avr_change_se_percent"]) < 5
    assert "probably a copy" in changed["notes"]  # as it is: only the whole frame was moved
    assert rows["own", "mixed"]["avr_change_percent"] == ""
    assert any("own and mixed" in said and "do not match" in said for said in outcome.remarks)
    assert "copies of one picture" in rows["once", "twice"]["reason"]
    assert "These are copies of one picture: once, twice." in outcome.remarks
    assert "broken has no values" in rows["once", "broken"]["reason"]
    assert comparing.other_visits(study, "once") == ["twice"]
    assert comparing.in_visit_order(study, "later", "earlier") == ("earlier", "later")


def test_a_study_without_participants_is_refused(tmp_path):
    Image.fromarray(first_visit()[1]).save(tmp_path / "a.png", compress_level=1)
    run_study([tmp_path / "a.png"], tmp_path / "study", workers=1)
    with pytest.raises(InputError, match="--manifest"):
        comparing.compare_study(Study(tmp_path / "study"))
