import io
from importlib.metadata import version

import pandas as pd
import pytest
from PIL import Image

import drawn
from napari_av import Settings, load
from napari_av.classify.model_files import load_model
from napari_av.cli import main
from napari_av.workflows.frames import load_study
from studies import grade, table, write_photo


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Run a command in the temporary folder, and give its exit status and all that it said."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["napari-av", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        said, code = "".join(capsys.readouterr()), stop.value.code
        return (1, said + code) if isinstance(code, str) else (code, said)

    return run


def test_classify_writes_what_the_api_gives(run, photo_file, result, tmp_path):
    assert run("classify", photo_file, "--out", "study", "--microns-per-pixel", 18)[0] == 0
    row = pd.read_csv(tmp_path / "study" / "measurements.csv").iloc[0]
    assert (row["name"], row["status"], row["eye"]) == ("eye", "ok", "left")
    assert (row["avr"], row["crae_um"]) == pytest.approx((result.avr, 18 * row["crae_px"]))


def test_measure(run, tmp_path):
    Image.fromarray(drawn.colored(drawn.star())).save(tmp_path / "av.png")
    assert run("measure", "av.png", "--disc", "700.3,699.6,240", "--out", "study")[0] == 0
    expected = drawn.knudtson_of_six(drawn.VEINS, 0.95)
    assert load(tmp_path / "study/av").measurements["crve_px"] == pytest.approx(expected, rel=0.014)


def test_train_then_evaluate(run, dataset, tmp_path):
    Settings(normalization={"spline_cells": 6}).save(tmp_path / "s.toml")
    assert (
        run("train", dataset, "--method", "profile-mlp", "--settings", "s.toml", "--out", "m")[0]
        == 0
    )
    assert load_model(tmp_path / "m").settings.normalization.spline_cells == 6
    status, said = run("evaluate", dataset, "--model", "m", "--out", "scores.csv")
    assert status == 0
    assert "within 3 disc" in said
    scores = pd.read_csv(tmp_path / "scores.csv").set_index(["stage", "region", "metric"])
    accuracy = scores.loc["after the vote", "all vessels", "accuracy"]
    assert 75 < accuracy.low <= accuracy.value <= accuracy.high


def test_train_passes_on_the_options_of_the_search(run, dataset, tmp_path):
    options = "--features", "12", "--generations", "2", "--p-pres", "0.7", "--main-vessels"
    assert run("train", dataset, "--method", "ga-lda", *options, "--out", "m")[0] == 0
    training = load_model(tmp_path / "m").training
    assert (training["search"]["level"], training["search"]["p_pres"]) == (12, 0.7)
    assert (training["generations"], training["main_vessels"]) == (2, True)


def test_a_corrected_study_trains(run, tmp_path):
    for number in range(2):
        write_photo(tmp_path / "photos" / f"{number}.png", number)
    run("classify", "photos", "--out", "study")
    train = "train", "study", "--method", "profile-mlp", "--out", "m"
    assert "neither images/ and av/" in run(*train)[1]
    for name in "01":
        grade(tmp_path / "study" / name, correct=True, accept=False)
    assert "on 2 photos" in run(*train)[1]


def test_a_figure_has_the_scale_of_its_study(run, tmp_path):
    write_photo(tmp_path / "eye.png", 0)
    run("classify", "eye.png", "--out", "s", "--disc-microns", 1800)
    assert run("figure", "s/eye", "--out", "figure.svg")[0] == 0
    assert " mm" in (tmp_path / "figure.svg").read_text("utf-8")


def test_two_visits_are_compared(run, tmp_path):
    for number in (0, 2):
        write_photo(tmp_path / "photos" / f"{number}.png", number)
    (tmp_path / "visits.csv").write_text("file,participant,visit\n0.png,007,1\n2.png,007,2\n")
    assert "not a study" in run("compare", "s")[1]
    run("classify", "photos", "--out", "s", "--manifest", "visits.csv")
    assert "1 of 1 pairs" in run("compare", "s")[1]
    frames = load_study(tmp_path / "s")
    assert list(frames.changes.participant) == ["007"]
    assert abs(frames.changes.avr_change_percent[0]) < 5  # it is one photo at two sizes
    assert set(frames.columns.query("table == 'changes'").column) == set(frames.changes.columns)

    (tmp_path / "photos" / "0.png").rename(tmp_path / "photos" / "first.png")
    assert "changes.csv had the old names" in run("classify", "photos", "--out", "s")[1]
    assert not (tmp_path / "s" / "changes.csv").exists()


def test_version(run):
    assert run("--version") == (0, f"napari-av {version('napari-av')}\n")


def test_a_second_run_keeps_the_options_and_says_what_it_will_redo(run, tmp_path):
    write_photo(tmp_path / "a" / "eye.png", 0)
    (tmp_path / "low.toml").write_text("[vessels]\nthreshold = 0.3")
    run("classify", "a", "--out", "s", "--microns-per-pixel", 27)
    assert "1 up to date" in run("classify", "a", "--out", "s")[1]
    assert "1 to be redone" in run("classify", "a", "--out", "s", "--settings", "low.toml")[1]
    assert table(tmp_path / "s")["eye"]["microns_per_pixel"] == "27"


def test_a_console_that_cannot_show_a_name_gets_no_error(tmp_path, monkeypatch):
    photo = write_photo(tmp_path / "\u773c\u5e95.png", 0)
    console = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", console)
    monkeypatch.setattr("sys.argv", ["napari-av", "classify", str(photo), "--out", f"{tmp_path}/s"])
    with pytest.raises(SystemExit, match="0"):
        main()
    assert console.buffer.getvalue().startswith(rb"\u773c\u5e95: AVR 0.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("classify missing.jpg --out s", "missing.jpg does not exist"),
        ("classify PHOTO --out s --vessels small.png", "9 x 9 pixels, but the photo is 706 x 706"),
        ("classify PHOTO --out s --model small.png", "cannot be read as a napari-av model"),
        ("classify PHOTO --out s --microns-per-pixel -1", "microns_per_pixel is -1"),
        ("classify PHOTO --out small.png", "is a file"),
        ("classify PHOTO --out small.png/s", "cannot be written"),
        ("measure small.png --disc 1,2 --out s", "three numbers"),
        ("evaluate .", "neither images/ and av/"),
    ],
)
def test_bad_input_gets_a_sentence(run, photo_file, tmp_path, arguments, cause):
    Image.new("L", (9, 9)).save(tmp_path / "small.png")
    status, said = run(*(photo_file if word == "PHOTO" else word for word in arguments.split()))
    assert status == 1
    assert cause in said
