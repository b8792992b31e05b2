"""Names follow the files' places, and results follow the pictures."""

import os
import shutil
import sys

import pytest

from napari_av import InputError, load
from napari_av.workflows.batch import run_study
from studies import all_text, grade, picture, table, write_photo


def widths(study):
    """Each picture has a width of its own."""
    return {name: row["width_px"] for name, row in table(study).items()}


def width(number):
    return str(picture(number).shape[1])


def test_a_name_that_was_corrected_is_free_for_the_real_photo(tmp_path):
    photos, study = tmp_path / "photos", tmp_path / "study"
    write_photo(photos / "P017.png", 0)
    run_study([photos], study)
    grade(study / "P017", correct=True)
    (photos / "P017.png").rename(photos / "P071.png")
    assert run_study([photos], study).computed == 0
    write_photo(photos / "P017.png", 1)
    run_study([photos], study)
    assert widths(study) == {"P017": width(1), "P071": width(0)}
    assert [row["review"] for row in table(study).values()] == ["", "accepted"]


def test_renaming_to_anonymize_leaves_no_trace(tmp_path):
    photos, study = tmp_path / "photos", tmp_path / "study"
    write_photo(photos / "Jane Doe" / "Jane Doe.png", 0)
    (photos / "Jane Doe" / "Jane Doe 2.png").touch()
    run_study([photos], study)
    grade(study / "Jane Doe/Jane Doe")
    grade(study / "Jane Doe/Jane Doe", correct=True, accept=False)  # which keeps the accepted one
    (photos / "Jane Doe" / "Jane Doe.png").rename(photos / "001.png")
    (photos / "Jane Doe" / "Jane Doe 2.png").rename(photos / "002.png")
    run_study([photos], study)
    assert "Jane" not in all_text(study)
    assert table(study)["001"]["corrections"] == "1"


def test_two_photos_swap_names_though_size_and_time_are_alike(tmp_path):
    photos, study = tmp_path / "photos", tmp_path / "study"
    first, second = write_photo(photos / "a.bmp", 0), write_photo(photos / "b.bmp", 1)
    os.truncate(first, second.stat().st_size)
    for path in (first, second):
        os.utime(path, (1e9, 1e9))
    run_study([photos], study)
    grade(study / "a", correct=True)
    first.rename(photos / "c.bmp"), second.rename(first), (photos / "c.bmp").rename(second)
    assert run_study([photos], study).computed == 0
    assert widths(study) == {"a": width(1), "b": width(0)}
    assert table(study)["b"]["review"] == "accepted"


def test_names_do_not_depend_on_the_order_of_runs(tmp_path):
    a, b = write_photo(tmp_path / "a/x.png", 0).parent, write_photo(tmp_path / "b/x.png", 1).parent
    for study, runs in {"s1": [[a], [b]], "s2": [[b], [a], [b / "x.png"]], "s3": [[b, a]]}.items():
        for inputs in runs:
            run_study(inputs, tmp_path / study)
        assert widths(tmp_path / study) == {"a/x": width(0), "b/x": width(1)}


def test_a_photo_that_is_moved_and_saved_anew_keeps_its_one_row(photos, study):
    grade(study / "eye", correct=True)
    (photos / "eye.png").unlink()
    moved = write_photo(photos / "visit 1" / "left.tif", 0)
    assert run_study([photos], study).computed == 0
    ((name, row),) = table(study).items()
    assert (name, row["review"], row["corrections"]) == ("visit 1/left", "accepted", "1")
    assert load(study / name).source.path == moved


def test_a_copy_of_the_folder_takes_the_results_over(photos, study, tmp_path):
    grade(study / "eye")
    copy = shutil.copytree(photos, tmp_path / "copy")
    assert run_study([copy], study).computed == 0
    assert {name: row["review"] for name, row in table(study).items()} == {"eye": "accepted"}


def test_a_deleted_photo_is_flagged_until_it_returns(photos, study):
    grade(study / "eye")
    write_photo(photos / "other.png", 1)
    (photos / "eye.png").unlink()
    assert "The photo is missing for: eye." in run_study([photos], study).remarks
    row = table(study)["eye"]
    assert row["status"] == "missing"
    assert "photo_missing" in row["flags"]
    write_photo(photos / "eye.png", 0)
    run_study([photos], study)
    assert [table(study)["eye"][c] for c in ("status", "review")] == ["ok", "accepted"]


def test_a_missing_photo_gives_up_its_name_but_not_its_row(photos, study):
    (photos / "eye.png").unlink()
    write_photo(photos / "eye.tif", 1)
    run_study([photos], study)
    assert widths(study) == {"eye": width(1), "eye_earlier": width(0)}


def test_corrections_come_back_with_their_picture(photos, study):
    grade(study / "eye", correct=True)
    write_photo(photos / "eye.png", 1)
    assert "set aside" in run_study([photos], study).remarks[0]
    assert table(study)["eye"]["corrections"] == "0"
    write_photo(photos / "back.png", 0)
    assert run_study([photos], study).computed == 0
    assert table(study)["back"]["review"] == "accepted"


def test_copies_of_one_picture_keep_their_own_gradings(photos, study):
    write_photo(photos / "copy.png", 0)
    run_study([photos], study)
    grade(study / "eye", correct=True)
    run_study([photos.rename(photos.with_name("moved"))], study)
    assert {name: row["corrections"] for name, row in table(study).items()} == {
        "copy": "0",
        "eye": "1",
    }


def test_a_study_moves_together_with_its_photos(photos, study, tmp_path):
    grade(study / "eye")
    for folder in (photos, study):
        shutil.move(folder, tmp_path / "elsewhere" / folder.name)
    outcome = run_study([tmp_path / "elsewhere/photos"], tmp_path / "elsewhere/study")
    assert (outcome.computed, outcome.rows[0]["review"]) == (0, "accepted")


def test_mistakes_cost_nothing(photos, study, tmp_path):
    grade(study / "eye")
    (tmp_path / "no masks").mkdir()
    with pytest.raises(InputError, match="no vessel mask"):
        run_study([photos], study, vessels=tmp_path / "no masks")
    moved = photos.rename(tmp_path / "moved")
    assert len(run_study([photos / "eye.png", tmp_path / "typo"], study).failed) == 2
    assert run_study([moved], study).computed == 0
    assert {name: row["review"] for name, row in table(study).items()} == {"eye": "accepted"}


def test_every_photo_has_a_row_of_its_own(tmp_path):
    hostile = "=1+1 &amp; <b>" if sys.platform != "win32" else "=1+1 &amp;"
    names = ["a", "a/b", "a/_grading", "set-aside-blurry/c", "set-aside-01234567/d", hostile]
    for name in (*(f"{name}.png" for name in names), "a.tif", ".hidden.png"):
        write_photo(tmp_path / name, 0)
    for name in ("bad.jpg", "notes.txt", "x.heic", "y.heic"):
        (tmp_path / name).touch()
    study, passed = tmp_path / "study", "Passed over: 3 other files (.heic, .txt)."
    assert run_study([tmp_path], study).summary == f"7 done, 1 failed. {passed}"
    assert run_study([tmp_path], study).summary == f"7 done (7 of them earlier), 1 failed. {passed}"
    rows = table(study)
    assert set(rows) == {
        *("a", "a_tif", "a/b", "a/_grading_", "set-aside-blurry/c", "set-aside-01234567_/d"),
        *(f"'{hostile}", "bad"),
    }
    assert [rows["bad"][c] for c in ("status", "reason", "avr")] == [
        "failed",
        "bad.jpg is empty.",
        "",
    ]
    assert float(rows["a/b"]["avr"]) == pytest.approx(load(study / "a" / "b").avr)
    assert hostile not in (study / "report.html").read_text("utf-8")


def test_a_folder_that_cannot_be_listed_is_counted(photos, tmp_path, monkeypatch):
    write_photo(photos / "private" / "x.png", 0)
    scandir = os.scandir

    def refusing(path):  # permissions do not hold for an administrator
        if os.fspath(path).endswith("private"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    summary = run_study([photos], tmp_path / "study").summary
    assert summary == "1 done, 0 failed. Passed over: 1 folder that cannot be listed (private)."


def test_like_named_photos_keep_their_folders_and_share_no_mask(tmp_path):
    for name in ("p1/OD/a.png", "p2/OD/a.png", "p3/OD/a.png", "masks/a.png", "p1/$5.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    inputs, study = [tmp_path / "p1", tmp_path / "p2"], tmp_path / "study"
    assert [row["name"] for row in run_study(inputs, study).rows] == ["p1/$5", "p1/OD/a", "p2/OD/a"]
    with pytest.raises(InputError, match="no vessel mask"):
        run_study(inputs, study, vessels=tmp_path / "masks")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are all Unicode")
def test_a_name_in_another_encoding_has_its_row(photos, tmp_path):
    (photos / "eye.png").rename(photos / os.fsdecode(b"M\xfcller.png"))
    assert run_study([photos], tmp_path / "study").summary == "1 done, 0 failed."
    assert run_study([photos], tmp_path / "study").computed == 0


def test_a_copy_of_the_folder_takes_a_failure_over_too(photos, study, tmp_path):
    (photos / "bad.jpg").write_text("no photo")
    run_study([photos], study)
    shutil.copytree(photos, tmp_path / "copy")
    run_study([tmp_path / "copy"], study)
    assert set(table(study)) == {"bad", "eye"}

    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "bad.jpg").write_text("nor is this")
    run_study([tmp_path / "other"], study)
    assert set(table(study)) == {"copy/bad", "copy/eye", "other/bad"}


@pytest.mark.parametrize("inner", ["left", "left/eye"])
def test_a_new_study_cannot_swallow_the_results_of_another(tmp_path, inner):
    write_photo(tmp_path / "photos" / "left" / "eye.png", 0)
    run_study([tmp_path / "photos"], tmp_path / "study")
    with pytest.raises(InputError, match="holds results of the study"):
        run_study([tmp_path / "photos"], tmp_path / "study" / inner)
    assert not run_study([tmp_path / "photos"], tmp_path / "study" / "other").failed
