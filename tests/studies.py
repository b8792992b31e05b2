"""Small photos, and the steps that a study's users take."""

import csv
from functools import cache

import numpy as np
from PIL import Image
from skimage.data import retina

from napari_av.anatomy.corrections import Relabel
from napari_av.base.classes import ARTERY, VEIN
from napari_av.workflows import background
from napari_av.workflows.session import Session


@cache
def picture(number):
    """Views of the sample photo, of three sizes, so that their values differ."""
    small = Image.fromarray(retina()).resize((470 + 40 * number,) * 2, Image.Resampling.BOX)
    return np.asarray(small)


def write_photo(path, number, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture(number)).save(path, **{"compress_level": 1} | options)
    return path


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def table(study):
    """`measurements.csv` by name, once all that windows have queued is written."""
    background.flush()
    return {row["name"]: row for row in read_csv(study / "measurements.csv")}


def window(folder, grader=""):
    """A session whose troubles in the background are listed in `errors`."""
    session = Session.open(folder, grader)
    session.errors = []
    session.on_error = session.errors.append
    return session


def flip_of(result, rank=0):
    """Give the other class to one of the stoutest sections in zone B, which moves the AVR."""
    counted = np.flatnonzero(result.section_columns["in_avr"])
    stoutest = np.argsort(-np.nan_to_num(result.section_columns["caliber_px"][counted]))
    section = counted[stoutest[rank]]
    label = VEIN if result.decision.classes[section] == ARTERY else ARTERY
    return Relabel.of(result.graph, [section], label)


def grade(folder, grader="", *, correct=False, accept=True, **settings):
    session = window(folder, grader)
    session.change_settings(session.settings.changed(**settings))
    if correct:
        session.correct(flip_of(session.result))
    shown = session.compute()
    if accept:
        session.accept(shown)
    background.flush()
    assert not session.errors
    return shown


def all_text(folder):
    """Every name and every byte under a folder."""
    paths = sorted(folder.rglob("*"))
    names = " ".join(path.relative_to(folder).as_posix() for path in paths)
    return names + b"".join(p.read_bytes() for p in paths if p.is_file()).decode("latin-1")
