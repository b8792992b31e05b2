import re
import shlex
import shutil
from pathlib import Path

import pytest

from napari_av import Settings
from napari_av.cli import app
from napari_av.store import records

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def run_commands(page):
    lines = "".join(examples(page, "sh")).splitlines()
    commands = [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("napari-av")
    ]
    assert commands
    for command in commands:
        assert not app(command, standalone_mode=False), command


def test_the_examples_run(dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(dataset, "dataset")
    shutil.copytree(dataset / "images", "photos")
    exec("".join(examples("docs/api.md", "python")), {})
    run_commands("docs/api.md")
    run_commands("docs/study.md")
    for folder in (tmp_path / "study" / name for name in "01"):
        records.note_photo(folder, tmp_path / "photos" / f"{folder.name}.png", accepted="yes")
    run_commands("docs/correcting.md")
    assert (tmp_path / "taught-study" / "2" / "av.png").is_file()


def test_the_documented_settings_are_the_defaults(tmp_path):
    (tmp_path / "s.toml").write_text(examples("docs/formats.md", "toml")[0])
    assert Settings.load(tmp_path / "s.toml") == Settings()


def test_every_column_is_defined(result):
    text = (ROOT / "docs" / "measurements.md").read_text("utf-8")
    for column in result.measurements:
        name = re.sub(r"^(artery|vein)_(all|zone_.)_|_zone_c", "", column)
        assert f"`{name}`" in text or column.startswith("crossings_")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?=[#)])#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            titles = re.findall(
                r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE
            )
            assert anchor in [title.lower().replace("'", "").replace(" ", "-") for title in titles]
