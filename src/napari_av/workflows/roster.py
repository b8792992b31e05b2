"""Joining a manifest to a study's photos."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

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
        names = {*placement.names.values(), *placement.missing} - {*placement.renamed.values()}
        details = {name: known for name, known in self.earlier.details.items() if name in names}
        remark = f"The manifest {Path(self.file.absolute).name} is gone; what it said is kept."
        return self.earlier.but(details=details), [remark]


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
