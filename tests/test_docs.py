import re
import shlex
import shutil
from pathlib import Path

import pytest

from napari_av import Settings
from napari_av.cli import app
from napari_av.measure.flags import FLAGS
from napari_av.store.columns import COLUMNS
from napari_av.store.columns import FLAGS as STUDY_FLAGS
from studies import read_csv, write_photo

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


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


def test_the_walk_through_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("manifest.csv").write_text(examples("docs/study.md", "csv")[0])
    for number, row in enumerate(read_csv(Path("manifest.csv"))):
        write_photo(Path("photos", row["file"]), number)
    run_commands("docs/study.md")
    columns = read_csv(Path("study/measurements.csv"))[0]
    used = re.findall(r"photos\$(\w+)", "".join(examples("docs/study.md", "r")))
    assert used
    assert set(used) <= columns.keys()
    assert (columns["participant"], columns["scale_source"]) == ("001", "disc")


def test_the_studys_flags_are_documented():
    text = (ROOT / "docs" / "study.md").read_text("utf-8")
    assert [code for code in STUDY_FLAGS if f"`{code}`" not in text] == []


def test_the_documented_settings_are_the_defaults(tmp_path):
    (tmp_path / "s.toml").write_text(examples("docs/formats.md", "toml")[0])
    assert Settings.load(tmp_path / "s.toml") == Settings()


def test_the_page_of_columns_is_current():
    text = (ROOT / "docs" / "columns.md").read_text("utf-8")
    lines = [f"| `{column.name}` | {column.unit} | {column.meaning} |" for column in COLUMNS]
    lines += [f"| `{code}` | {words} |" for code, words in FLAGS.items()]
    assert [line for line in lines if line not in text] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]+)(?=[#)])#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            titles = re.findall(
                r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE
            )
            assert anchor in [title.lower().replace("'", "").replace(" ", "-") for title in titles]
