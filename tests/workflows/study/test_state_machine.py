"""Runs, kills, renames, edits and two windows, mixed at random against a plain model."""

import random
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from napari_av import InputError, Settings, load
from napari_av.base.errors import Outdated
from napari_av.workflows import background
from napari_av.workflows.batch import run_study
from studies import flip_of, picture, table, window, write_photo

NAMES = ("a", "b", "a/c")  # one result's folder holds another's
PICTURES = {picture(number).shape[0]: number for number in range(3)}
THRESHOLDS = (0.2, Settings().vessels.threshold)
STEPS = 40


class Killed(BaseException):
    pass


@dataclass
class Graded:
    """What graders were told is saved, for one picture."""

    corrections: tuple = ()
    accepted: tuple | None = None  # the corrections, the threshold and the AVR on the screen


@dataclass
class World:
    photos: Path
    study: Path
    chance: random.Random
    monkeypatch: pytest.MonkeyPatch
    files: dict = field(default_factory=dict)  # each name's picture
    graded: dict = field(default_factory=lambda: {number: Graded() for number in range(3)})
    windows: list = field(default_factory=lambda: [None, None])
    threshold: float = THRESHOLDS[1]
    edits: dict = field(default_factory=dict)

    def path(self, name):
        return self.photos / f"{name}.png"

    def put_photo(self):
        """Add a picture, replace one, or save one anew."""
        name = self.chance.choice(NAMES)
        elsewhere = {number for other, number in self.files.items() if other != name}
        self.files[name] = self.chance.choice(sorted({0, 1, 2} - elsewhere))
        write_photo(self.path(name), self.files[name], compress_level=self.chance.randrange(2))

    def delete_photo(self):
        if len(self.files) > 1:
            name = self.chance.choice(sorted(self.files))
            self.path(name).unlink()
            del self.files[name]

    def rename_photo(self):
        """Or swap two."""
        old, new = self.chance.choice(sorted(self.files)), self.chance.choice(NAMES)
        self.path(new).parent.mkdir(exist_ok=True)
        held, number = self.path(old).rename(self.photos / "held"), self.files.pop(old)
        if new in self.files:
            self.path(new).rename(self.path(old))
            self.files[old] = self.files.pop(new)
        held.rename(self.path(new))
        self.files[new] = number

    def run(self):
        self.threshold = self.chance.choice([self.threshold, *THRESHOLDS])
        outcome = run_study([self.photos], self.study, self.settings(), workers=1)
        assert not outcome.failed
        self.check()

    def settings(self):
        return Settings(vessels={"threshold": self.threshold})

    def kill_a_run(self):
        """From some moment on, nothing more reaches the disk."""
        left = [self.chance.randrange(30)]

        def mortal(operation):
            def guarded(*arguments, **options):
                left[0] -= 1
                if left[0] < 0:
                    raise Killed
                return operation(*arguments, **options)

            return guarded

        self.threshold = self.chance.choice(THRESHOLDS)
        with self.monkeypatch.context() as patch, suppress(Killed):
            for name in ("replace", "unlink", "rmdir"):
                patch.setattr(Path, name, mortal(getattr(Path, name)))
            run_study([self.photos], self.study, self.settings(), workers=1)

    def open_window(self):
        with suppress(InputError):  # there is no such result, or a killed run has half moved it
            session = window(self.study / self.chance.choice(NAMES))
            if not session.needs_photo:
                self.windows[self.chance.randrange(2)] = session

    def grade(self):
        side = self.chance.randrange(2)
        if not (session := self.windows[side]):
            return self.open_window()
        number = PICTURES[session.photo.source.shape[0]]
        graded, step = self.graded[number], self.chance.choice(["edit", "undo", "accept"])
        try:
            if step == "accept":
                shown = session.compute()
                session.accept(shown)
                assert shown.corrections == graded.corrections
                graded.accepted = shown.corrections, shown.settings.vessels.threshold, shown.avr
            elif step == "edit" and len(graded.corrections) < 2:
                session.correct(self.edits.setdefault(number, flip_of(session.result)))
                assert session.corrections[:-1] == graded.corrections
                graded.corrections = session.corrections
            elif session.can_undo:
                session.undo()
                graded.corrections = graded.corrections[:-1]
            if self.chance.random() < 0.7:  # or else the viewer is slow, or dies
                session.compute()
        except Outdated:
            self.windows[side] = None
        background.flush()
        assert all(isinstance(error, Outdated) for error in session.errors)
        return None

    def check(self):
        rows = table(self.study)
        assert {name for name, row in rows.items() if row["status"] == "ok"} == set(self.files)
        assert {row["status"] for row in rows.values()} <= {"ok", "missing"}
        assert len({row["width_px"] for row in rows.values()}) == len(rows)
        assert not list(self.study.rglob("*.kept*"))
        for name, number in self.files.items():
            row, result, graded = rows[name], load(self.study / name), self.graded[number]
            assert PICTURES[int(row["width_px"])] == number
            assert (result.settings, row["departure"]) == (self.settings(), "")
            assert result.corrections == graded.corrections
            assert float(row["avr"]) == pytest.approx(result.avr)
            if graded.accepted and graded.accepted[:2] == (graded.corrections, self.threshold):
                assert row["review"] == "accepted"
            if row["review"] == "accepted":
                assert graded.accepted[2] == result.avr
            elif graded.accepted and graded.accepted[0] == graded.corrections:
                assert row["review"] == "lapsed"


@pytest.mark.parametrize("seed", range(6))
def test_nothing_is_mixed_up_or_lost(tmp_path, monkeypatch, seed):
    world = World(tmp_path / "photos", tmp_path / "study", random.Random(seed), monkeypatch)
    for step in (world.put_photo, world.put_photo, world.run):
        step()
    weights = {
        world.put_photo: 2,
        world.delete_photo: 1,
        world.rename_photo: 3,
        world.run: 2,
        world.kill_a_run: 3,
        world.open_window: 3,
        world.grade: 8,
    }
    for step in world.chance.choices(list(weights), list(weights.values()), k=STEPS):
        step()
    # Every picture comes back with all that was done to it.
    for number, name in enumerate(NAMES):
        world.files[name] = number
        write_photo(world.path(name), number)
    world.run()
