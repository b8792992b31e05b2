import html
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from napari_av import Settings
from napari_av.workflows.report import render_report
from napari_av.workflows.report.charts import Axis
from napari_av.workflows.report.statistics import agreement, icc


def row(name, avr=0.7, **columns):
    calibers = {"crae_px": 20 * avr, "crve_px": 20.0} if avr else {}
    size = {"width_px": 1000, "height_px": 800}
    return {"name": name, "status": "ok", "avr": avr, "quality": 0.9} | calibers | size | columns


def render(rows, second_graders=None, settings=None, **options):
    return render_report(rows, settings or Settings(), "9.8.7", second_graders, **options)


def text(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def table_after(page, mark):
    table = page[page.index(mark) :].partition("</table>")[0]
    return [
        [text(cell) for cell in re.split("<td[^>]*>", tr)[1:]] for tr in table.split("<tr>")[2:]
    ]


def test_the_icc_is_that_of_shrout_and_fleiss():
    ratings = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    found = icc(np.array(ratings, float))
    assert (found.value, found.low, found.high) == pytest.approx((0.290, 0.019, 0.761), abs=1e-3)


def test_agreement_recovers_a_known_bias_and_noise():
    rng = np.random.default_rng(0)
    truth = rng.normal(100, 8, (20_000, 1))
    found = agreement(truth + rng.normal((0, 1), 2, (20_000, 2)))
    assert found.icc.value == pytest.approx(64 / (64 + 4 + 0.5), abs=0.003)
    assert found.difference.value == pytest.approx(1, abs=0.05)
    assert found.difference.high == pytest.approx(1 + 1.96 * 8**0.5, abs=0.1)
    assert found.cv == pytest.approx(4.5**0.5, abs=0.05)


@given(st.lists(st.floats(-1e4, 1e4), min_size=1, max_size=5))
def test_axes_enclose_their_values_with_distinct_ticks(values):
    axis = Axis.around("", np.array(values))
    assert np.all(np.abs(axis.share(np.array(values)) - 0.5) <= 0.5 + 1e-9)
    assert 2 <= len({label for _, label in axis.marks}) == len(axis.ticks) <= 9


def test_it_opens_with_the_outcomes_and_their_reasons():
    page = render(
        [
            row("a"),
            row("b", None, avr_temporal=0.7),
            row("c", None, reason="Zone B has 2 arteries."),
            row("d", None, reason="Zone B has 3 arteries."),
            row("e", None, reason="It is too dark.", quality_causes="too dark"),
            row("f", None, review="ungradable", reason="Ungradable: lashes"),
            {"name": "g", "status": "failed", "file": "g1.png", "reason": "x/g1.png is empty."},
            {"name": "h", "status": "failed", "file": "h.png", "reason": "h.png is empty."},
        ]
    )
    assert re.search("2 measured .* 2 withheld .* 2 ungradable .* 2 failed", text(page))
    assert sorted(table_after(page, 'id="causes"')) == [
        ["1", "ungradable", "By a grader: lashes"],
        ["1", "ungradable", "By its quality: too dark"],
        ["2", "failed", "The file is empty."],
        ["2", "withheld", "Zone B has 2\N{EN DASH}3 arteries."],
    ]


def eyes(camera, scale):
    return [
        row(f"{camera}{i}{eye}", 0.6 + i / 50 + more, participant=f"{camera}{i}", eye=eye)
        | {"camera": camera, "crae_px": scale * (14 + i * sign)}
        for i in range(4)
        for eye, more, sign in (("left", 0.01, 1), ("right", 0, -0.5))
    ]


def test_pixels_are_never_pooled_across_cameras():
    page = render(eyes("A", 1) + eyes("B", 5))
    assert [line[3].split()[0] for line in table_after(page, 'id="cameras"')] == ["14.0", "70.0"]
    lines = table_after(page, "The two eyes")
    assert lines[0][:2] + lines[0][3:5] == ["AVR", "8", "+0.010", "+0.010 to +0.010"]
    calibers = [line for line in lines if line[0].startswith("CRAE")]
    assert [line[1] for line in calibers] == ["4", "4"]
    assert all(float(line[2].split()[0]) < 0 for line in calibers)


def test_visits_are_compared_in_order_and_in_microns():
    rows = [
        row(f"{i} {visit}", 0.6 + i / 50 + more, participant=str(i), eye="left", visit=visit)
        | {"microns_per_pixel": 10.0}
        for i in range(3)
        for visit, more in (("10", 0.02), ("9", 0))
    ]
    differences = {line[0]: line[3] for line in table_after(render(rows), "<h3>Visits")}
    assert differences == {"AVR": "+0.020", "CRAE (µm)": "+4.00", "CRVE (µm)": "+0.00"}


def test_graders_are_compared_on_what_both_accepted():
    first = [
        row(str(i), 0.6 + i / 50, auto_avr=0.59 + i / 50, review="accepted" if i else "")
        for i in range(6)
    ]
    second = [row(str(i), 0.63 + i / 50, review="accepted") for i in range(4)]
    second += [row("4", 0.1, review="edited"), row("5", None, review="ungradable")]
    page = render(first, {"Kim": second})
    for title, pairs, difference in (
        ("The first grader and the automatic", "5", "+0.010"),
        ("Kim and the first grader", "3", "+0.030"),
        ("Kim and the automatic", "4", "+0.040"),
    ):
        assert table_after(page, title)[0][1:4:2] == [pairs, difference]
    assert "gradable for 3 of 4" in page


def test_the_methods_are_those_of_the_study():
    plain = text(render([row("a")]))
    assert "napari-av 9.8.7" in plain
    assert "Calibers are given in pixels" in plain
    assert not re.search("Kondermann|Bland|Temporal eq|except", plain)
    settings = Settings(
        classifier={"method": "roi-svm"}, vessels={"threshold": 0.3}, labeling={"vote": False}
    )
    rows = [row("a", microns_per_pixel=9.0, scale_source="disc", review="accepted")]
    tuned = text(render(rows, settings=settings, disc_microns=1800))
    for words in (
        "threshold of 0.3",
        "regions around the vessels [1]",
        "Kondermann",
        "except labeling.vote = false",
        "as 1800 µm (1 photograph)",
        "A grader accepted 1 photograph",
    ):
        assert words in tuned


def test_label_maps_claim_no_network():
    words = text(render([row("a", quality=None, flags="no_photo")]))
    assert "label maps" in words
    assert "neural network" not in words


def test_a_contradicted_eye_is_seen_without_looking_for_it():
    page = render([row("a", flags="no_scale;eye_conflict")])
    assert "the manifest gives the other eye" in page[: page.index("<details")]
    assert "the manifest gives the other eye" in page[page.index('id="cards"') :]


def test_users_text_stays_text():
    typed = '"><img src=x onerror=alert(1)></script>'
    columns = ("participant", "visit", "camera", "reason", "departure", "flags")
    rows = [row(typed + str(i), 0.6 + i / 9, review="accepted", auto_avr=0.6) for i in range(3)]
    page = render([each | dict.fromkeys(columns, typed) for each in rows], {typed: rows})
    assert "<img src=x" not in page
    assert page.count("</script>") == 1
    assert "://" not in page


def test_an_empty_study_has_a_report():
    assert "0 measured" in text(render([]))


USE = """<script>
const names = () => [...document.querySelectorAll("#cards b")].map((b) => b.textContent);
function set(id, value) {
  document.getElementById(id).value = value;
  document.getElementById(id).dispatchEvent(new Event("input", { bubbles: true }));
}
const seen = [names().length];
set("sort", "avr"); seen.push(names()[0]);
document.getElementById("next").click(); seen.push(names()[0]);
document.getElementById("reverse").click(); seen.push(names()[0]);
set("find", "P12"); seen.push(names().length);
document.querySelector("[data-show='outcome:withheld']").click(); seen.push(...names());
document.title = seen.join(" ");
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_sorts_filters_and_pages(tmp_path):
    rows = [row("none", None)] + [row(f"p{i}", 0.9 - i / 1000) for i in range(300)]
    (tmp_path / "report.html").write_text(render(rows) + USE, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", "--dump-dom"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    profile, page = f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "report.html").as_uri()
    shown = subprocess.run(["chromium", *flags, profile, page], capture_output=True, timeout=300)
    assert b"<title>120 p299 p179 p0 11 none</title>" in shown.stdout


def test_the_methods_do_not_pass_over_lapsed_acceptances():
    plain = text(render([row("a", review="lapsed")]))
    assert "not reviewed again, for 1 photograph." in plain
    assert "No grader" not in plain
