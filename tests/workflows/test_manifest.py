import csv
import io
import random
import unicodedata
from dataclasses import replace
from datetime import date
from pathlib import Path

import openpyxl
import pytest

from napari_av import InputError
from napari_av.workflows.manifest import Entry, Manifest, read_manifest

CLEAN = """file,participant,eye,visit,camera,microns_per_pixel,Site
a/Muñoz.jpg,001,right,1,CR-2,4.5,007
a/2.jpg,001,left,2024-03-14,,,Zürich
"""
ENTRIES = [
    Entry("a/Muñoz.jpg", 0, "001", "right", "1", "CR-2", 4.5, {"Site": "007"}),
    Entry("a/2.jpg", 0, "001", "left", "2024-03-14", "", None, {"Site": "Zürich"}),
]
SAVED = {
    "clean": CLEAN.encode(),
    "Excel UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "German Excel": CLEAN.replace(",", ";").replace("4.5", "4,5").encode("cp1252"),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "old Mac lines": CLEAN.replace("\n", "\r").encode(),
    "titled": f"sep=,\nOur cohort; wave 2\n\n{CLEAN},,,,,,\n".encode(),
    "spaced": CLEAN.replace(",", " , ").encode(),
    "headings": CLEAN.replace("file,p", "File name,P").replace("s_per_p", "s per p").encode(),
    "Latin eyes": CLEAN.replace("right", "O.D.").replace("left", "os").encode(),
    "letters": CLEAN.replace("right", "R").replace("left", "LE").encode(),
    "backslashes": CLEAN.replace("a/", "a\\").encode(),
    "units": CLEAN.replace("4.5", '"4,5 µm"').replace(",,,", ",,NA,").encode(),
    "guarded zeros": CLEAN.replace("001", '="001"').encode(),
    "from R": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())).encode(),
    "pasted twice": (CLEAN + CLEAN).encode(),
}


def read(path, content=None):
    if content is not None:
        path.write_bytes(content)
    return [replace(entry, row=0) for entry in read_manifest(path).entries]


@pytest.mark.parametrize("form", SAVED)
def test_text_as_people_save_it(tmp_path, form):
    assert read(tmp_path / "m.csv", SAVED[form]) == ENTRIES
    assert read_manifest(tmp_path / "m.csv").extra_columns == ("Site",)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", ["é", "Łódź", "眼底", "глаз", "±½°", "👁", "a\nb", '"', "ÅÄÖ", "µm", "?!#", "x"]),
        ("cp1252", ["é", "Muñoz", "Größe", "€5", "±½°", "ÅÄÖ", "µm", "?!#", "x"]),
    ],
)
def test_any_text_stays_as_typed(tmp_path, encoding, words):
    for seed in range(60):
        chance = random.Random(seed)
        notes = [" ".join(chance.choices(words, k=3)) for _ in range(chance.choice([1, 3, 200]))]
        text = io.StringIO()
        csv.writer(text).writerows([("file", "note"), *enumerate(notes)])
        entries = read(tmp_path / "m.csv", text.getvalue().encode(encoding))
        assert [entry.extra["note"] for entry in entries] == notes


def test_a_workbook_is_read_as_it_looks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Photos")
    sheet.append(CLEAN.splitlines()[0].split(","))
    sheet.append(["a/Muñoz.jpg", 1, "OD", 1.0, "CR-2", 4.5, "007"])
    sheet.append(["a/2.jpg", None, "OS", date(2024, 3, 14), None, None, "Zürich"])
    sheet["B2"].number_format = "000"
    sheet.merge_cells("B2:B3")
    book.save(tmp_path / "m.xlsx")
    assert read(tmp_path / "m.xlsx") == ENTRIES
    sheet["F3"] = "=F2"
    book.save(tmp_path / "m.xlsx")
    with pytest.raises(InputError, match=r"Cell F3 .* formula without its value"):
        read(tmp_path / "m.xlsx")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no column headed `file`"),
        ("photo,eye\na,L", "no column headed `file`"),
        ("file,eye\n", "no rows"),
        ("file,eye\na,L\nb,1", "Row 3 .* eye as '1'"),
        ("file,eye\na,OU", "eye as 'OU'"),
        ("file,microns_per_pixel\na,4,5", "Row 2 .* '5' in a column without a heading"),
        ("file,microns_per_pixel\na,0", "above zero"),
        ("file,microns_per_pixel\na,1800", "Row 2 .* size of one pixel"),
        ("file,microns_per_pixel\na,0.004 mm", "'0.004 mm'"),
        ("file,eye\na,L\na,R", "Rows 2 and 3 .* disagree"),
        ("file,eye,Eye\na,L,R", "two columns headed `eye`"),
        ('file,note\na,"oops\nb,fine\nc,fine', "Row 2 .* never closed"),
    ],
)
def test_what_is_ambiguous_is_named(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "m.csv", text.encode())


def match(names, photos):
    entries = tuple(Entry(name, row) for row, name in enumerate(names, 2))
    return Manifest(entries, ()).match(Path("/cohort", photo) for photo in photos)


@pytest.mark.parametrize(
    "pairs",
    [
        {"v1/a.jpg": "a.jpg", "v1/B.JPG": "b.jpg", "v1/c.png": "c", "v1/1.2.3": "./v1/1.2.3"},
        {"v1/a.jpg": "v1/a.jpg", "v2/a.jpg": "v2/a", "a.jpg": "a.jpg"},
        {"v1/a.jpg": "D:/Jo/v1/a.jpg", "v2/a.jpg": "//server/v2/a.jpg", "b.jpg": "C:/x/b.jpg"},
        {unicodedata.normalize("NFD", "Muñoz.jpg"): "Muñoz.jpg"},
    ],
)
def test_rows_find_their_photos(pairs):
    matching = match(pairs.values(), pairs)
    assert {photo: entry.file for photo, entry in matching.entries.items()} == {
        Path("/cohort", photo): name for photo, name in pairs.items()
    }
    assert matching.remarks() == []


def test_no_row_is_guessed_and_no_folder_is_named():
    names = ["a.jpg", "v1/b.jpg", "C:/Jo Secret/gone.jpg", "", "c", "c.jpg"]
    matching = match(names, ["v1/a.jpg", "v2/a.jpg", "v2/b.jpg", "c.jpg"])
    assert matching.entries == {}
    assert matching.remarks() == [
        "Photos that the manifest lacks: a.jpg, a.jpg, b.jpg and 1 more.",
        "Manifest rows without a photo: row 3 (b.jpg), row 4 (gone.jpg), row 5 (no file).",
        "Manifest rows that need their folder and suffix to tell photos apart:"
        " row 2 (a.jpg), row 6 (c), row 7 (c.jpg).",
    ]
