"""Running a whole study: only what has changed is computed, so a rerun finishes any run."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from napari_av.base.progress import Progress, silent
from napari_av.base.words import counted
from napari_av.settings import Settings
from napari_av.store import layout
from napari_av.store.documents import Place
from napari_av.store.locks import holding, study_lock
from napari_av.store.naming import stems_for
from napari_av.store.placement import Placement, check_places, place_results
from napari_av.store.protocol import Protocol
from napari_av.store.state import NOT_REACHED, Failure, Roster
from napari_av.store.study import Study
from napari_av.workflows.datasets import pair_masks
from napari_av.workflows.executors import on_cluster, on_threads
from napari_av.workflows.jobs import Done, Job
from napari_av.workflows.outcome import Outcome, describe_passed_over, study_remarks
from napari_av.workflows.planning import Inputs, describe_changes, find_inputs, next_protocol
from napari_av.workflows.publishing import publish
from napari_av.workflows.roster import Listing

Disc = tuple[float, float, float]


def run_study(
    inputs: Sequence[str | Path] | str | Path,
    out: str | Path,
    settings: Settings | None = None,
    *,
    vessels: str | Path | None = None,
    disc: Disc | None = None,
    manifest: str | Path | None = None,
    disc_microns: float | None = None,
    reset: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
    say: Callable[[str], object] = lambda _: None,
) -> Outcome:
    """Bring the study in `out` up to date for these photos and folders, as `classify` does.

    The study remembers its settings, masks, manifest and scale, and only what is given changes
    them; `reset` forgets them first. With `disc`, the inputs are label maps. `say` is told what
    will be done before any of it is.
    """
    study = Study.shared(Path(out))
    study.check_writable()
    given = [Path(inputs)] if isinstance(inputs, str | Path) else [Path(path) for path in inputs]
    found = find_inputs(given, study.folder)
    own_masks = Path(vessels) if vessels else None

    def plan() -> _Run:
        earlier = None if reset else study.protocol
        protocol = next_protocol(earlier, study.folder, settings, own_masks, disc_microns)
        roster = None if reset else study.state.roster
        listing = Listing.read(Path(manifest) if manifest else None, roster, study.folder)
        return _Run(study, found, protocol, listing, own_masks, disc, progress)

    run = plan()  # a mistake is refused before anything is written
    with holding(study_lock(study.folder, "run"), lambda: progress("Waiting for another run", 0)):
        if study.state != run.state:
            run = plan()
        for sentence in describe_changes(study.protocol, run.protocol, settings):
            say(sentence)
        run.arrange()
        say(run.forecast())
        try:
            run.begin()
            if scheduler:
                on_cluster(run.due, scheduler, run.finished)
            else:
                on_threads(run.due, workers, run.finished)
        finally:
            run.end()
    return run.outcome()


class _Run:
    def __init__(
        self,
        study: Study,
        inputs: Inputs,
        protocol: Protocol,
        listing: Listing | None,
        vessels: Path | None,
        disc: Disc | None,
        progress: Progress,
    ) -> None:
        self.study, self.state, self.protocol = study, study.state, protocol
        self._listing, self._disc, self._progress = listing, disc, progress
        earlier_roots = [root.find(study.folder) for root in self.state.roots]
        self._roots = {*inputs.roots, *filter(Path.is_dir, earlier_roots)}
        self._masks = {} if disc else self._pair_masks(inputs, vessels)
        self._inputs = replace(inputs, photos=list(self._masks)) if self._masks else inputs
        self._placement = Placement({})
        self._failures: dict[str, Failure] = {}
        self._roster: Roster | None = None
        self._accepted: set[str] = set()
        self._redone = 0
        self._finished = 0
        self._remarks: list[str] = []
        self.due: list[Job] = []
        check_places(study, self._inputs.photos, self._roots, self._aids())

    def _aids(self) -> list[Path]:
        manifest = self._listing.file.find(self.study.folder) if self._listing else None
        masks = (mask for paired in self._masks.values() for mask in paired)
        return [*masks, *filter(None, (manifest, self.protocol.settings.classifier.model))]

    def _pair_masks(self, inputs: Inputs, vessels: Path | None) -> dict[Path, list[Path]]:
        if vessels is None and self.protocol.masks:
            remembered = self.protocol.masks.find(self.study.folder)
            vessels = remembered if remembered.is_dir() else None
        if vessels is None:
            return {}
        return pair_masks(vessels, stems_for(inputs.photos, set(inputs.roots)))

    def arrange(self) -> None:
        """Move the results to their photos' names, and find what is to be computed."""
        study, photos = self.study, self._inputs.photos
        roots = tuple(Place.of(root, study.folder) for root in sorted(self._roots))
        self._remarks += study.update(lambda state: state.but(protocol=self.protocol, roots=roots))
        self._placement = placement = place_results(study, photos, self._roots, self._progress)
        self._remarks += placement.remarks
        if self._listing:
            self._roster, remarks = self._listing.match(placement)
            self._remarks += remarks
        entries = {entry.name: entry for entry in study.entries()}
        self._accepted = {name for name, entry in entries.items() if entry.state == "accepted"}

        reasons = {f.photo.find(study.folder): f for f in self.state.failures.values()}
        given = set(photos)
        for path, name in placement.names.items():
            entry = entries.get(name)
            if name in placement.missing:
                continue
            job = Job(
                name,
                path,
                study.result_folder(name),
                study.folder,
                self._protocol_for(name),
                self._masks.get(path),
                self._disc,
            )
            if path in given and not job.is_current(entry):
                self.due.append(job)
                self._redone += entry is not None
                revision = entry.record.study.revision if entry and entry.record else None
                place = Place.of(path, study.folder)
                self._failures[name] = Failure(photo=place, reason=NOT_REACHED, revision=revision)
            elif path not in given and path in reasons:
                self._failures[name] = reasons[path]
            elif entry is None:
                reason = f"{path.name} has changed, and no run has been given it since."
                self._failures[name] = Failure(photo=Place.of(path, study.folder), reason=reason)

    def _protocol_for(self, name: str) -> Protocol:
        details = self._roster.details.get(name) if self._roster else None
        scale = details.microns_per_pixel if details else None
        return self.protocol.at_scale(scale) if scale else self.protocol

    def forecast(self) -> str:
        total = len(self._inputs.photos)
        counts = {
            "new": len(self.due) - self._redone,
            "to be redone": self._redone,
            "up to date": total - len(self.due),
        }
        parts = (f"{count:,} {what}" for what, count in counts.items() if count)
        text = f"{counted(total, 'photo')}: {', '.join(parts)}."
        if accepted := sum(job.name in self._accepted for job in self.due):
            text += f" Up to {counted(accepted, 'acceptance')} may lapse."
        return text

    def begin(self) -> None:
        """Leave tables that are true also if the run is killed."""
        self._note_state()
        if self._placement.renamed and self.study.withdraw(layout.CHANGES):
            self._remarks.append(f"{layout.CHANGES} had the old names: run compare again.")
        if self.due and (self.study.folder / layout.TABLE).exists():
            self._remarks += publish(self.study)
        self._progress(f"0 of {len(self.due)}", 0)

    def finished(self, job: Job, done: Done) -> None:
        failure = self._failures.pop(job.name)
        if done.reason:
            self._failures[job.name] = failure.but(reason=done.reason)
        self._remarks += done.remarks
        self._finished += 1
        self._progress(f"{self._finished} of {len(self.due)}", self._finished / len(self.due))

    def end(self) -> None:
        is_changed = any(job.name not in self._failures for job in self.due)
        if is_changed and (self.study.folder / layout.CHANGES).exists():
            self._remarks.append(
                f"{layout.CHANGES} is older than these results: run compare again."
            )
        self._note_state()
        self._remarks += publish(self.study)

    def _note_state(self) -> None:
        self.study.update(
            lambda state: state.but(
                failures=self._failures, missing=self._placement.missing, roster=self._roster
            )
        )

    def outcome(self) -> Outcome:
        everything = self.study.rows()
        names = {self._placement.names[path] for path in self._inputs.photos}
        rows = [row for row in everything if row["name"] in names]
        due = {job.name for job in self.due}
        lapsed = (str(row["name"]) for row in rows if row.get("review") == "lapsed")
        return Outcome(
            rows,
            computed=len(self.due),
            earlier=sum(row["status"] == "ok" and row["name"] not in due for row in rows),
            lapsed=list(lapsed),
            passed_over=describe_passed_over(self._inputs.other_files, self._inputs.unlisted),
            remarks=self._remarks + study_remarks(everything, self._placement),
        )
