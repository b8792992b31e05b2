import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageDraw

import drawn
from napari_av import InputError, Settings, analyze, measure_labels
from napari_av.imaging.frame import Frame
from napari_av.workflows.figure import save_figure
from napari_av.workflows.thumbnail import encode_thumbnail


def thumbnail(result, photo):
    return np.asarray(Image.open(io.BytesIO(encode_thumbnail(result, photo))), int)


def test_text_in_the_corners_reaches_no_picture(result, photo, tmp_path):
    marked = Image.fromarray(photo)
    for place in ((3, 3), (620, 650)):
        ImageDraw.Draw(marked).text(place, "NAME\nID 00", font_size=24)
    marked = np.asarray(marked)
    assert encode_thumbnail(result, marked) == encode_thumbnail(result, photo)
    figures = [save_figure(result, tmp_path / "a.svg", p).read_bytes() for p in (photo, marked)]
    assert figures[0] == figures[1]
    shown = thumbnail(analyze(marked), marked)
    assert max(shown[:40, :40].max(), shown[-40:, -40:].max()) < 10


def test_a_thumbnail_shows_the_disc_the_zone_and_the_counted_vessels(result, photo):
    shown, disc = thumbnail(result, photo), result.landmarks.disc

    def brightest_at(point):
        x, y = Frame(result.field, 400).from_photo(np.array(point)).round().astype(int)
        return shown[y - 1 : y + 2, x - 1 : x + 2].max(axis=(0, 1))

    red, green, blue = brightest_at((disc.x + disc.diameter / 2, disc.y))
    assert min(red, green) > 200 > blue
    for diameters in (1, 1.5):
        assert brightest_at((disc.x + diameters * disc.diameter, disc.y)).min() > 170
    assert len(result.counted) >= 8
    for counted in result.counted:
        middle = result.vasculature.points[counted.stations[len(counted.stations) // 2]]
        assert brightest_at(middle)[0 if counted.name[0] == "A" else 2] > 220


def test_a_figure_has_its_legend_and_a_true_scale_bar(pipeline, tmp_path):
    result = pipeline.run(Settings(scale={"microns_per_pixel": 18}))
    svg = ElementTree.parse(save_figure(result, tmp_path / "a.SVG")).getroot()
    texts = {text.text for text in svg.findall(".//{*}text")}
    assert {"Artery", "Vein", "Zone B", "1 mm", "A1", "V1"} <= texts
    path = svg.find(".//*[@id='scale-bar']/{*}path").get("d")
    start, _, stop, _ = map(float, re.findall(r"[\d.]+", path))
    share = (stop - start) / float(svg.get("viewBox").split()[2])
    assert share * (result.field.right - result.field.left) * 18 == pytest.approx(1000, rel=1e-3)


def test_a_label_map_has_a_figure(tmp_path):
    result = measure_labels(drawn.star(), drawn.DISC)
    with Image.open(save_figure(result, tmp_path / "a.png")) as figure:
        assert figure.width == 1800
        assert figure.info["dpi"] == pytest.approx((300, 300), abs=0.01)


def test_a_figure_takes_no_other_photo_and_replaces_none(result, photo, photo_file, tmp_path):
    Image.fromarray(photo[::-1]).save(tmp_path / "other.png")
    for path, source, cause in (
        (tmp_path / "a.png", tmp_path / "other.png", "not the photo of this result"),
        (tmp_path / "a.jpg", None, r"must end in \.png or \.svg"),
        (photo_file, None, "is the photo itself"),
    ):
        with pytest.raises(InputError, match=cause):
            save_figure(result, path, source)
