import csv
import errno
import shutil
import subprocess
import sys
import time

import pytest
from PIL import Image

from napari_av import InputError, Settings, load
from napari_av.anatomy.corrections import flip
from napari_av.pipeline import Pipeline
from napari_av.store import results
from napari_av.store.study import Study
from napari_av.workflows.batch import run_study
from napari_av.workflows.session import Session


def table(study):
    with (study / "measurements.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


@pytest.fixture
def photos(dataset, tmp_path):
    return shutil.copytree(dataset / "images", tmp_path / "photos")


@pytest.fixture(scope="module")
def unbroken(dataset, tmp_path_factory):
    study = tmp_path_factory.mktemp("unbroken")
    run_study([dataset / "images"], study, workers=1)
    return table(study)


def test_every_input_gets_a_row_of_its_own(photo, tmp_path):
    hostile = "=1+1 &amp; <b>" if sys.platform != "win32" else "=1+1 &amp;"
    for name in ("a.png", "a.jpg", "sub/a.png", f"{hostile}.png", ".hidden.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.fromarray(photo).save(tmp_path / name)
    (tmp_path / "bad.jpg").touch()
    (tmp_path / "Thumbs.db").touch()
    study = tmp_path / "study"
    assert run_study([tmp_path], study).summary == "4 done, 1 failed."
    assert run_study([tmp_path], study).summary == "4 done (4 of them earlier), 1 failed."
    rows = table(study)
    assert set(rows) == {"a", "a_png", "sub/a", f"'{hostile}", "bad"}
    assert [rows["bad"][c] for c in ("status", "reason", "avr")] == [
        "failed",
        "bad.jpg is empty.",
        "",
    ]
    assert float(rows["sub/a"]["avr"]) == pytest.approx(load(study / "sub" / "a").avr)
    report = (study / "report.html").read_text("utf-8")
    assert hostile not in report
    assert "=1+1 &amp;amp;" in report


def test_only_changes_are_recomputed(photos, tmp_path, photo):
    study = tmp_path / "study"
    run_study([photos], study)
    (photos / "0.png").touch()
    assert run_study([photos], study).computed == 0
    Image.fromarray(photo[::-1]).save(photos / "1.png")
    assert run_study([photos], study).computed == 1
    moved = photos.rename(tmp_path / "moved")
    assert run_study([moved], study).computed == 0
    assert load(study / "0").source.path == moved / "0.png"
    assert run_study([moved / "2.png"], study, Settings(pruning={"spur": 1})).computed == 1
    assert set(table(study)) == {"0", "1", "2"}


def test_corrections_outlive_a_new_run(photos, tmp_path):
    study = tmp_path / "study"
    run_study([photos], study)
    stored = load(study / "1")
    session = Session(Pipeline.resume(stored, photos / "1.png"), study / "1")
    session.correct(flip(stored, 4))  # and the viewer is killed before it saves
    run_study([photos], study, Settings(vessels={"threshold": 0.4}))
    assert load(study / "1").corrections == session.corrections
    assert table(study)["1"]["reviewed"] == "True"
    assert Study(study).review_order()[-1]["name"] == "1"


def test_a_killed_run_is_finished_by_the_same_command(photos, tmp_path, unbroken):
    study = tmp_path / "study"
    command = [sys.executable, "-m", "napari_av.cli", "classify", photos, "--out", study]
    with subprocess.Popen([*command, "--workers", "1"], stderr=subprocess.DEVNULL) as process:
        while not list(study.glob("*/av.png")) and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert len(list(study.glob("*/result.json"))) < 3
    subprocess.run(command, check=True, capture_output=True)
    assert table(study) == unbroken


def test_a_full_disk_stops_the_run_and_loses_nothing(photos, tmp_path, unbroken, monkeypatch):
    write = results.write_atomically

    def nearly_full(path, content):
        if path.parts[-2:] == ("1", "sections.csv"):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patch:
        patch.setattr(results, "write_atomically", nearly_full)
        with pytest.raises(OSError, match="No space"):
            run_study([photos], tmp_path / "study", workers=1)
    run_study([photos], tmp_path / "study")
    assert table(tmp_path / "study") == unbroken


@pytest.mark.filterwarnings("default")
def test_a_cluster_gives_the_same_table_though_a_worker_dies(photos, tmp_path, unbroken):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        victims = [cluster.workers[0].process.process]

        def kill_one(message, done):
            if done and victims:
                victims.pop().kill()

        address = cluster.scheduler_address
        run_study([photos], tmp_path / "study", scheduler=address, progress=kill_one)
    assert table(tmp_path / "study") == unbroken


def test_masks_pair_by_stem(photos, dataset, tmp_path):
    masks = shutil.copytree(dataset / "av", tmp_path / "masks")
    (masks / "2.png").unlink()
    outcome = run_study([photos], tmp_path / "study", vessels=masks)
    assert [row["reason"] for row in outcome.failed] == [
        "2.png has no vessel mask of the same stem."
    ]
    assert load(tmp_path / "study" / "0").given is not None
    with pytest.raises(InputError, match="one mask for 3 photos"):
        run_study([photos], tmp_path / "study", vessels=masks / "0.png")
