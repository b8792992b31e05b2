"""Joining a manifest to a study's photos."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from napari_av.base.words import some_of
from napari_av.store.columns import is_own_column
from napari_av.store.documents import Place
from napari_av.store.naming import Names
from napari_av.store.placement import Placement
from napari_av.store.state import Details, Roster
from napari_av.workflows.manifest import Manifest, read_manifest


@dataclass(frozen=True)
class Listing:
    """The manifest that was given now or earlier. It is read anew by each run."""

    file: Place
    manifest: Manifest | None  # None if the earlier one is out of reach
    earlier: Roster | None

    @classmethod
    def read(cls, given: Path | None, earlier: Roster | None, study: Path) -> "Listing | None":
        if given:
            return cls(Place.of(given.resolve(), study), read_manifest(given), earlier)
        if earlier is None:
            return None
        path = earlier.file.find(study)
        return cls(Place.of(path, study), read_manifest(path) if path.exists() else None, earlier)

    def match(self, placement: Placement) -> tuple[Roster, list[str]]:
        """What it says of each photo, and sentences on what does not match."""
        if self.manifest:
            missing = {Path(path): name for name, path in placement.missing.items()}
            return _match(self.manifest, self.file, missing | placement.names)
        assert self.earlier is not None
        details, lost = _still_true(self.earlier.details, placement)
        remark = f"The manifest {Path(self.file.absolute).name} is gone; what it said is kept"
        if lost:
            remark += f", but not for renamed files: give it again for {some_of(lost)}"
        return self.earlier.but(details=details), [f"{remark}."]


def _still_true(
    earlier: Mapping[str, Details], placement: Placement
) -> tuple[dict[str, Details], list[str]]:
    """The details by present names, and the names of the photos that have lost theirs.

    A file may have been renamed because it was another participant's. But a name that only takes
    in more or fewer folders is of the same file.
    """
    unmoved = {*placement.names.values(), *placement.missing} - {*placement.renamed.values()}
    details, lost = {}, []
    for old, known in earlier.items():
        new = placement.renamed.get(old)
        if new and (new.endswith(f"/{old}") or old.endswith(f"/{new}")):
            details[new] = known
            continue
        if new:
            lost.append(new)
        if old in unmoved:
            details[old] = known
    return details, lost


def _match(manifest: Manifest, file: Place, names: Mapping[Path, str]) -> tuple[Roster, list[str]]:
    taken = Names(column for column in manifest.extra_columns if not is_own_column(column))
    columns = {
        column: taken.claim(f"manifest_{column}") if is_own_column(column) else column
        for column in manifest.extra_columns
    }
    matching = manifest.match(names)
    details = {
        names[path]: Details(
            participant=entry.participant,
            eye=entry.eye,
            visit=entry.visit,
            camera=entry.camera,
            microns_per_pixel=entry.microns_per_pixel,
            extra={columns[column]: value for column, value in entry.extra.items()},
        )
        for path, entry in sorted(matching.entries.items(), key=lambda pair: pair[1].row)
    }
    remarks = matching.remarks()
    for column, renamed in columns.items():
        if renamed != column:
            remarks.append(f"The manifest's column {column} is {renamed} in the table.")
    return Roster(file=file, extra_columns=tuple(columns.values()), details=details), remarks
