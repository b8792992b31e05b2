"""Verdicts, their trace, the order of review, and second graders."""

import json
from datetime import UTC, datetime

import pytest

from napari_av import InputError, Settings, load
from napari_av.store.study import Study
from napari_av.workflows import background
from napari_av.workflows.batch import run_study
from napari_av.workflows.grading import Grading
from studies import flip_of, grade, read_csv, table, window, write_photo


@pytest.fixture
def three(photos, study):
    for number in (1, 2):
        write_photo(photos / f"{number}.png", number)
    run_study([photos], study)
    return study


def test_every_edit_and_verdict_has_its_grader_and_time(study):
    automatic = load(study / "eye")
    graded = grade(study / "eye", "Ann", correct=True)
    row = table(study)["eye"]
    (edit,) = load(study / "eye").corrections
    assert (row["review"], row["grader"], edit.grader) == ("accepted", "Ann", "Ann")
    for time in (datetime.fromisoformat(row["graded_at"]), edit.time):
        assert 0 <= (datetime.now(UTC) - time).total_seconds() < 600
    assert graded.avr != automatic.avr
    assert (float(row["avr"]), float(row["auto_avr"])) == pytest.approx((graded.avr, automatic.avr))


def test_no_name_is_taken_from_the_system(study):
    grade(study / "eye", correct=True)
    assert table(study)["eye"]["grader"] == ""


def test_ungradable_empties_the_values_until_it_is_taken_back(photos, study):
    before, session = table(study)["eye"], window(study / "eye", "Ann")
    with pytest.raises(InputError, match="Say why"):
        session.mark_ungradable(" ")
    session.mark_ungradable("too dark")
    session.set_comment("=cataract?")
    run_study([photos], study, Settings(scale={"microns_per_pixel": 27}))
    row = table(study)["eye"]
    assert (row["review"], row["reason"]) == ("ungradable", "Ungradable: too dark")
    assert row["comment"] == "'=cataract?"
    assert not any(value for column, value in row.items() if column.startswith(("avr", "cr")))

    session = session.reopened()
    session.withdraw_verdict()
    session.set_comment("")
    row = table(study)["eye"]
    assert (row["review"], row["comment"], row["avr"]) == ("", "", before["avr"])
    trail = json.loads((study / "eye/_grading/review.json").read_text())["history"]
    assert [(event["action"], event["grader"]) for event in trail] == [
        (action, "Ann") for action in ("ungradable", "comment", "withdraw", "comment")
    ]


def test_an_edit_after_accepting_is_edited_and_its_undo_accepted(study, real_pipeline):
    session = window(study / "eye")
    session.accept(session.result)
    for step, state in (
        (lambda: session.correct(flip_of(session.result)), "edited"),
        (session.undo, "accepted"),
        (session.redo, "edited"),
    ):
        step()
        session.compute()
        assert (table(study)["eye"]["review"], session.state) == (state, state)


def test_the_order_is_by_doubt_and_a_stray_edit_does_not_change_it(three):
    doubts = {
        name: load(three / name).measurements["review_priority"] for name in ("eye", "1", "2")
    }
    first, second, third = sorted(doubts, key=doubts.get, reverse=True)
    grade(three / first, correct=True, accept=False)
    assert [item.name for item in Grading(three).items] == [first, second, third]
    grade(three / first)
    assert [item.name for item in Grading(three).items] == [second, third, first]


def test_the_list_is_searched_and_follows_the_verdicts(three):
    grading = Grading(three, "Ann")
    session = grading.open("eye")
    session.mark_ungradable("dark")
    session.set_comment("Laser scars")
    grading.update(session)
    assert grading.progress == (1, 3)
    assert [item.name for item in grading.find("SCARS", ["ungradable"])] == ["eye"]
    assert {item.name for item in grading.find(states=[""])} == {"1", "2"}
    assert not grading.find(flag="departs")


def test_a_prepared_photo_is_not_handed_out_once_it_is_outdated(study):
    grading = Grading(study)
    grading.prepare("eye")
    grading._prepared[1].result()
    grade(study / "eye", correct=True)
    assert grading.open("eye").state == "accepted"


def test_a_second_grader_sees_nothing_of_the_first(photos, three):
    automatic, order = load(three / "eye"), Grading(three, "Ann").items
    first = grade(three / "eye", "Ann", correct=True, vessels={"threshold": 0.2})
    window(three / "eye", "Ann").set_comment("odd")
    window(three / "1", "Ann").mark_ungradable("dark")
    before = table(three)

    grading = Grading(three, "Bob")
    assert grading.is_second
    assert grading.items == order
    session = grading.open("eye")
    assert (session.corrections, session.verdict, session.comment) == ((), None, "")
    assert (session.result.labels == automatic.labels).all()
    session.correct(flip_of(session.result, 1))
    second = session.compute()
    session.accept(second)
    assert table(three) == before
    assert Grading(three, "bob").progress == (1, 3)

    rows = [row for row in read_csv(three / "gradings.csv") if row["name"] == "eye"]
    assert [(row["role"], row["grader"]) for row in rows] == [("first", "Ann"), ("second", "Bob")]
    assert [float(row["avr"]) for row in rows] == pytest.approx([first.avr, second.avr])
    assert run_study([photos], three).computed == 0


def test_a_second_grading_follows_its_photo_and_the_protocol(photos, study):
    Grading(study, "Bob", role="second")
    grade(study / "eye", "Bob", correct=True)
    (photos / "eye.png").rename(photos / "left.png")
    run_study([photos], study, Settings(vessels={"threshold": 0.2}))
    background.flush()
    (row,) = read_csv(study / "gradings.csv")
    assert (row["name"], row["grader"], row["review"]) == ("left", "Bob", "lapsed")
    assert window(study / "left", "Bob").result.settings.vessels.threshold == 0.2


def test_a_sample_is_the_same_for_all_and_is_remembered(three):
    Grading(three, "Ann")
    names = {item.name for item in Grading(three, "Bob", sample=2).items}
    assert len(names) == 2
    for again in (Grading(three, "Bob"), Grading(three, "Cy", sample=2)):
        assert {item.name for item in again.items} == names
    assert not Grading(three, "Di", role="first").is_second


def test_the_list_opens_without_reading_the_results_unless_one_has_changed(three, monkeypatch):
    grade(three / "1", "Ann", correct=True)
    grade(three / "2", "Bob")
    lists = {name: Grading(three, name).items for name in ("Ann", "Bob", "Cy")}
    assert [sum(item.state == "accepted" for item in lists[name]) for name in lists] == [1, 1, 0]

    with monkeypatch.context() as patch:
        patch.setattr(Study, "entries", lambda _: pytest.fail("The results were read."))
        assert {name: Grading(three, name).items for name in lists} == lists
    overview = (three / ".photos.json").read_bytes()
    (three / ".photos.json").write_text("{")
    assert {name: Grading(three, name).items for name in lists} == lists

    window(three / "1", "Ann").mark_ungradable("too dark")
    background.flush()
    (three / ".photos.json").write_bytes(overview)  # as if the window had been killed in between
    assert [item.name for item in Grading(three, "Ann").find(states=["ungradable"])] == ["1"]


def test_graders_keep_their_roles_when_the_study_loses_its_state(photos, study):
    grade(study / "eye", "Ann", correct=True)
    grade(study / "eye", "Bob")
    (study / "napari-av-study.json").unlink()
    assert "napari-av-study.json was missing" in run_study([photos], study).remarks[0]
    roles = [(row["grader"], row["role"]) for row in read_csv(study / "gradings.csv")]
    assert roles == [("Ann", "first"), ("Bob", "second")]
    assert Grading(study, "Bob").is_second


def test_a_second_grader_does_not_get_the_first_ones_mask(study):
    first = window(study / "eye", "Ann")
    mask = first.result.labels > 0
    mask[:, 350:] = False
    first.use_mask(mask)
    first.accept(first.compute())
    assert load(study / "eye").given is not None
    assert window(study / "eye", "Bob").result.given is None
