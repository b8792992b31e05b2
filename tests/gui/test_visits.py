import numpy as np
from PIL import Image

import rendered
from napari_av.workflows.batch import run_study


def test_two_visits_are_flickered_and_put_side_by_side(grader, photo, tmp_path):
    (tmp_path / "photos").mkdir()
    Image.fromarray(photo).save(tmp_path / "photos" / "early.png")
    Image.fromarray(rendered.moved(photo, 1.2, 8)[0]).save(tmp_path / "photos" / "late.png")
    manifest = tmp_path / "who.csv"
    manifest.write_text("file,participant,eye,visit\nearly.png,1,left,1\nlate.png,1,left,2\n")
    run_study([tmp_path / "photos"], tmp_path / "study", manifest=manifest, workers=1)
    grader.viewer.open(tmp_path / "study" / "late", plugin="napari-av")
    grader.open_tab("Visits")
    grader.press("Compare")
    visits = grader.bench.visits
    assert visits.pair.names == ("early", "late") and visits.flickering
    first, second = (layer.data[..., 1].astype(int) for layer in visits.layers)
    assert np.median(np.abs(first - second)) <= 1
    assert grader.panel.visits.summary.value.startswith(f"AVR {visits.pair.comparison.avr}")

    grader.type("F")
    shown = visits.caption
    grader.type("F", "S")
    assert {shown, visits.caption} == {"First: early", "Second: late"} and not visits.flickering
    grader.press("Side by side")
    assert visits.layers[1].translate[1] > first.shape[1]
    assert all("%" in tag.text for tag in visits.tags if tag.end[0] > first.shape[1])
    grader.type("Esc")
    assert [layer.visible for layer in grader.viewer.layers] == [True, True]
    assert grader.case.anchor.name == "late" and not grader.result.corrections
