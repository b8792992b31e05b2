"""The columns that a study adds to those that are measured."""


def is_own_column(name: str) -> bool:
    return name in ("name", "status", "reason", "notes", "comment", "quality", "avr")
