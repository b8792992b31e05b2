"""A user's input is never renamed or changed, wherever it lies."""

import pytest

from napari_av import InputError, Settings, load
from napari_av.imaging.photos import read_photo
from napari_av.workflows.batch import run_study
from napari_av.workflows.session import Session
from studies import table, write_photo


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def assert_refused(folder, culprit, action):
    before = contents(folder)
    with pytest.raises(InputError, match="choose another folder") as refusal:
        action()
    assert str(refusal.value).startswith(str(culprit))
    assert contents(folder) == before


@pytest.mark.parametrize(
    "name", ["eye/av.png", "eye/AV.PNG", "eye/thumbnail.jpg", "eye/_grading/old/a.png"]
)
def test_a_photo_among_a_results_files(photos, name):
    theirs = write_photo(photos / name, 1)
    assert_refused(photos, theirs, lambda: run_study([photos], photos))


def test_a_photo_where_a_results_folder_would_be(photos):
    write_photo(photos / "eye.png.tif", 1)
    assert_refused(photos, photos / "eye.png", lambda: run_study([photos], photos))


def test_a_mask_a_manifest_and_the_target_of_a_link(photos, tmp_path):
    out = tmp_path / "out"
    theirs, manifest = write_photo(out / "eye" / "av.png", 1), out / "measurements.csv"
    manifest.write_text("file,participant\neye.png,1\n")
    assert_refused(out, theirs, lambda: run_study([photos], out, vessels=theirs))
    assert_refused(out, manifest, lambda: run_study([photos], out, manifest=manifest))
    try:
        (photos / "link.png").symlink_to(theirs)
    except OSError:
        pytest.skip("needs the right to make links")
    assert_refused(out, theirs, lambda: run_study([photos], out))


def test_a_studys_own_labels_are_not_measured_into_it(study):
    labels = study / "eye" / "av.png"
    assert_refused(study, labels, lambda: run_study([labels], study, disc=(99, 220, 60)))


def test_the_input_of_an_earlier_run_is_safe_from_runs_and_windows(photos, tmp_path):
    out = tmp_path / "out"
    theirs = write_photo(out / "eye" / "av.png", 1)
    original = theirs.read_bytes()
    run_study([out], out)
    assert set(table(out)) == {"eye/av"}
    assert_refused(out, theirs, lambda: run_study([photos], out))
    session = Session.of_photo(read_photo(photos / "eye.png"), Settings())
    assert session.save_to_study(out, "eye") == out / "eye_2"
    assert set(table(out)) == {"eye/av", "eye_2"}
    assert_refused(out, theirs, lambda: load(out / "eye" / "av").save(out / "eye"))
    assert theirs.read_bytes() == original
    theirs.rename(out / "moved.png")
    assert not run_study([photos], out).failed
