"""The columns of changes.csv."""

from napari_av.measure.columns import Column

TABLE = "changes"
MEASURES = ("crae", "crve", "avr")


def _change(measure: str) -> tuple[Column, Column]:
    name, title = f"{measure}_change_percent", f"{measure.upper()} change"
    meaning = f"Change of the {measure.upper()} from the first photo, on the same vessels in zone C"
    return (
        Column(TABLE, name, "%", meaning, title),
        Column(TABLE, f"{measure}_change_se_percent", "%", f"Standard error of {name}", "Error"),
    )


COLUMNS = (
    Column(TABLE, "format", "", "The version of this table's format", "Format"),
    Column(TABLE, "participant", "", "As in the manifest", "Participant"),
    Column(TABLE, "eye", "", "left or right", "Eye"),
    Column(TABLE, "first", "", "Name of the earlier photo", "First"),
    Column(TABLE, "second", "", "Name of the later photo", "Second"),
    Column(TABLE, "first_visit", "", "The earlier photo's visit", "First visit"),
    Column(TABLE, "second_visit", "", "The later photo's visit", "Second visit"),
    *(column for measure in MEASURES for column in _change(measure)),
    Column(TABLE, "arteries", "", "Arteries that were compared", "Arteries"),
    Column(TABLE, "veins", "", "Veins that were compared", "Veins"),
    Column(TABLE, "scale", "", "The second photo's pixels per pixel of the first", "Scale"),
    Column(TABLE, "reason", "", "Why a change is empty", "Reason"),
    Column(TABLE, "notes", "", "What to check", "Notes"),
)
