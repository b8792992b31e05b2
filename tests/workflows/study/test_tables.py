"""The manifest, the scales, and the tables of vessels and columns."""

import json

import numpy as np
import pytest

from napari_av import InputError, Settings, load
from napari_av.anatomy.corrections import PlaceDisc
from napari_av.workflows.batch import run_study
from napari_av.workflows.frames import load_study
from studies import grade, read_csv, table, window, write_photo

MANIFEST = """file,participant,eye,visit,camera,microns_per_pixel,Site,status
eye.png,001,OS,01,,27,007,smoker
1.png,002,right,02,Canon,,=A1,
gone.png,003,left,01,,,,
"""


@pytest.fixture
def manifest(photos, tmp_path):
    for number in (1, 2):
        write_photo(photos / f"{number}.png", number)
    (tmp_path / "manifest.csv").write_text(MANIFEST)
    return tmp_path / "manifest.csv"


def test_a_manifest_is_joined_as_typed_and_its_misfits_are_reported(photos, study, manifest):
    remarks = " ".join(run_study([photos], study, manifest=manifest).remarks)
    rows = table(study)
    columns = "participant", "eye", "visit", "Site", "manifest_status", "status"
    assert [rows["eye"][c] for c in columns] == ["001", "left", "01", "007", "smoker", "ok"]
    assert rows["1"]["Site"] == "'=A1"
    assert [name for name, row in rows.items() if "eye_conflict" in row["flags"]] == ["1"]
    assert [name for name, row in rows.items() if "not_in_manifest" in row["flags"]] == ["2"]
    for misfit in ("lacks: 2.png", "gone.png", "manifest says: 1.", "status is manifest_status"):
        assert misfit in remarks


def test_the_manifest_is_remembered_and_read_anew(photos, study, manifest):
    run_study([photos], study, manifest=manifest)
    manifest.write_text(MANIFEST.replace("001", "0010"))
    assert run_study([photos], study).computed == 0
    assert table(study)["eye"]["participant"] == "0010"
    manifest.unlink()
    assert "manifest.csv is gone" in run_study([photos], study).remarks[0]
    assert table(study)["eye"]["participant"] == "0010"
    run_study([photos], study, reset=True)
    assert "participant" not in table(study)["eye"]


def test_a_bad_manifest_is_refused_before_any_work(photos, tmp_path, manifest):
    manifest.write_text(MANIFEST.replace("OS", "both"))
    with pytest.raises(InputError, match="Row 2"):
        run_study([photos], tmp_path / "new", manifest=manifest)
    assert not (tmp_path / "new").exists()


def test_each_scale_says_where_it_came_from(photos, study, manifest):
    grade(study / "eye")
    run_study([photos], study, Settings(scale={"microns_per_pixel": 24}), manifest=manifest)
    rows = table(study)
    columns = "microns_per_pixel", "scale_source", "departure"
    assert [rows["eye"][c] for c in (*columns, "review")] == ["27", "manifest", "", "accepted"]
    assert [rows["1"][c] for c in columns] == ["24", "settings", ""]
    assert load(study / "eye").microns_per_pixel == 27


def test_the_mean_disc_of_a_camera_and_size_gives_its_scale(photos, study, manifest):
    write_photo(photos / "copy.png", 0)
    run_study([photos], study)
    session = window(study / "copy")
    disc = session.result.landmarks.disc
    session.correct(PlaceDisc(x=disc.x, y=disc.y, diameter=1.1 * disc.diameter))
    session.accept(session.compute())

    assert run_study([photos], study, disc_microns=1800).computed == 0
    rows = load_study(study).measurements.set_index("name")
    assert set(rows.scale_source) == {"disc"}
    shared = 1800 / (1.05 * disc.diameter)
    assert list(rows.microns_per_pixel[["eye", "copy"]]) == pytest.approx([shared] * 2, rel=3e-4)
    assert rows.microns_per_pixel["1"] * rows.disc_diameter_px["1"] == pytest.approx(1800, rel=3e-4)
    assert rows.crae_temporal_um["1"] == pytest.approx(
        rows.crae_temporal_px["1"] * rows.microns_per_pixel["1"]
    )
    vessels = load_study(study).vessels.query("name == 'eye'").dropna(subset="zone_b_caliber_px")
    assert list(vessels.zone_b_caliber_um / vessels.zone_b_caliber_px) == pytest.approx(
        [shared] * len(vessels), rel=3e-4
    )
    assert rows.review["copy"] == "accepted"
    assert {row["scale_source"] for row in run_study([photos], study).rows} == {"disc"}
    with pytest.raises(InputError, match="not believable"):
        run_study([photos], study, disc_microns=1.8)


def knudtson(widths, factor):
    while len(widths) > 1:
        widths, half = sorted(widths), len(widths) // 2
        paired = [factor * np.hypot(widths[i], widths[-1 - i]) for i in range(half)]
        widths = paired + widths[half : len(widths) - half]
    return widths[0]


def test_the_vessels_give_back_the_equivalents(study):
    grade(study / "eye", correct=True)
    row, vessels = table(study)["eye"], read_csv(study / "vessels.csv")
    for kind, column, factor in (("artery", "crae_px", 0.88), ("vein", "crve_px", 0.95)):
        counted = [v for v in vessels if (v["class"], v["in_equivalent"]) == (kind, "True")]
        widths = [float(vessel["zone_b_caliber_px"]) for vessel in counted]
        assert knudtson(widths, factor) == pytest.approx(float(row[column]), rel=1e-6)
    assert {vessel["name"] for vessel in vessels} == {"eye"}
    assert any(vessel["changed"] for vessel in vessels)
    window(study / "eye").mark_ungradable("dark")
    table(study)
    assert not read_csv(study / "vessels.csv")


def test_every_column_is_defined_once(photos, study, manifest):
    run_study([photos], study, manifest=manifest)
    defined = read_csv(study / "columns.csv")
    files = {
        name: study / f"{name}.csv" for name in ("measurements", "vessels", "gradings", "columns")
    }
    for name, path in (files | {"sections": study / "eye" / "sections.csv"}).items():
        headings = path.read_text("utf-8-sig").splitlines()[0].split(",")
        assert sorted(row["column"] for row in defined if row["table"] == name) == sorted(headings)
    assert all(row["meaning"] and "earlier version" not in row["meaning"] for row in defined)


def test_a_study_loads_as_pandas_tables_with_the_last_edits(photos, study, manifest):
    run_study(photos, study, manifest=manifest)
    frames, written = load_study(study), table(study)
    assert list(frames.measurements.columns) == list(written["eye"])
    rows = frames.measurements.set_index("name")
    assert (rows.participant["eye"], rows.Site["1"]) == ("001", "=A1")
    assert rows.avr["2"] == float(written["2"]["avr"])
    assert len(frames.vessels) == len(read_csv(study / "vessels.csv")) > 30
    assert frames.changes is None
    window(study / "2", "Ann").mark_ungradable("dark")
    assert list(load_study(study).gradings.reason) == ["dark"]
    with pytest.raises(InputError, match="not a study"):
        load_study(photos)


def test_signed_numbers_stay_numbers_and_formulas_stay_text(photos, study, tmp_path):
    numbers = ["-2.25", "+1,50", "-.5", "-1e-3", "-", "+"]
    formulas = ["-2+3", "+A1", "@1", "=1", " -cmd|x", "-1-1"]
    cells = [*numbers, *formulas]
    headings = [f"c{index}" for index in range(len(cells))]
    (tmp_path / "m.csv").write_text(f"file;{';'.join(headings)}\neye;{';'.join(cells)}\n")
    run_study([photos], study, manifest=tmp_path / "m.csv")
    written = [table(study)["eye"][heading] for heading in headings]
    assert written == [*numbers, *(f"'{formula.strip()}" for formula in formulas)]


def test_what_a_lost_manifest_said_follows_a_longer_name_but_no_renamed_file(
    photos, study, manifest, tmp_path
):
    run_study([photos], study, manifest=manifest)
    manifest.unlink()
    write_photo(tmp_path / "later" / "eye.png", 3)
    (photos / "1.png").rename(photos / "9.png")
    remarks = run_study([photos, tmp_path / "later"], study).remarks
    participants = {name: row["participant"] for name, row in table(study).items()}
    assert participants == {"photos/eye": "001", "photos/9": "", "photos/2": "", "later/eye": ""}
    assert "give it again for photos/9." in remarks[0]


def test_a_photo_too_poor_to_measure_has_no_part_in_the_scale(photos, study):
    write_photo(photos / "poor.png", 0)
    run_study([photos], study, disc_microns=1800)
    scale = table(study)["eye"]["microns_per_pixel"]
    record = json.loads((study / "poor" / "result.json").read_text())
    record["measurements"] |= dict.fromkeys(["avr", "avr_rings", "avr_temporal"])
    record["measurements"] |= {"quality_causes": "haze", "disc_diameter_px": 120.0}
    (study / "poor" / "result.json").write_text(json.dumps(record))
    run_study([photos], study)
    assert table(study)["poor"]["quality_causes"] == "haze"
    assert table(study)["eye"]["microns_per_pixel"] == scale


def test_the_run_says_that_a_scale_is_not_believable(photos, study):
    remarks = run_study([photos], study, Settings(scale={"microns_per_pixel": 0.012})).remarks
    assert any("not believable" in remark and "eye" in remark for remark in remarks)
