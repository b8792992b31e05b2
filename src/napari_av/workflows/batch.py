"""Running a whole study on dask, on this machine's threads or on a cluster."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from napari_av.base.errors import InputError, describe
from napari_av.base.progress import Progress, silent
from napari_av.classify.methods import choose_model
from napari_av.settings import Settings
from napari_av.store.records import is_reviewed
from napari_av.store.study import Row, Study
from napari_av.workflows.datasets import pair_masks
from napari_av.workflows.jobs import Job, assign_names, find_inputs, recipe_of

Finished = Callable[[Job, str | None], None]
_STOPPED = "The run was stopped before this photo; the same command finishes it."
_MOST_DEFAULT_WORKERS = 4  # each needs about half a gigabyte


@dataclass(frozen=True)
class Outcome:
    rows: list[Row]  # of this run's inputs
    computed: int
    lapsed: list[str]  # the names whose review was of other labels, or of another picture

    @property
    def failed(self) -> list[Row]:
        return [row for row in self.rows if row["status"] != "ok"]

    @property
    def summary(self) -> str:
        done, kept = len(self.rows) - len(self.failed), len(self.rows) - self.computed
        earlier = f" ({kept} of them earlier)" if kept else ""
        again = f" Changed since their review: {', '.join(self.lapsed)}." if self.lapsed else ""
        return f"{done} done{earlier}, {len(self.failed)} failed.{again}"


def run_study(
    inputs: Sequence[str | Path],
    out: str | Path,
    settings: Settings | None = None,
    *,
    vessels: Path | None = None,
    disc: tuple[float, float, float] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> Outcome:
    """Bring the study in `out` up to date for these photos and folders; label maps if `disc`.

    Only what has changed is computed, so the same call finishes an interrupted run.
    """
    settings, study = settings or Settings(), Study(Path(out).resolve())
    choose_model(settings.classifier)  # a bad model is one message, not a failure of every photo
    if model := settings.classifier.model:
        settings = settings.changed(classifier={"model": model.resolve()})
    study.check_folder()
    wanted = find_inputs([Path(given) for given in inputs], study.folder)
    masks = pair_masks(vessels, wanted) if vessels else dict.fromkeys(wanted)
    wanted = {path: wanted[path] for path in masks}
    recipe = recipe_of(settings, disc)
    jobs = [
        Job(name, path, study.folder / name, settings, recipe, masks[path], disc)
        for path, name in assign_names(wanted, study).items()
    ]
    stored, due = study.records()[0], []
    failures = {name: f for name, f in study.failures().items() if Path(f["path"]).exists()}
    for job in jobs:
        if job.is_current(stored.get(job.name)):
            job.follow(stored[job.name])
            failures.pop(job.name, None)
        else:
            due.append(job)
    waiting = {job.name for job in due}

    def finished(job: Job, reason: str | None) -> None:
        failures.pop(job.name, None)
        if reason:
            failures[job.name] = {"path": str(job.path), "reason": reason}
        waiting.remove(job.name)
        progress(f"{len(due) - len(waiting)} of {len(due)}", 1 - len(waiting) / len(due))

    study.folder.mkdir(parents=True, exist_ok=True)
    try:
        progress(f"0 of {len(due)}", 0)
        if scheduler:
            _on_cluster(due, scheduler, finished)
        else:
            _on_threads(due, workers or min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS), finished)
    finally:
        unreached = (job for job in due if job.name in waiting)
        failures |= {job.name: {"path": str(job.path), "reason": _STOPPED} for job in unreached}
        rows = study.publish(failures)
    names = {job.name for job in jobs}
    rows = [row for row in rows if row["name"] in names]
    reviewed = {name for name, record in stored.items() if is_reviewed(record)}
    lapsed = [
        row["name"] for row in rows if row["name"] in reviewed and row.get("reviewed") is False
    ]
    return Outcome(rows, len(due), lapsed)


def _on_threads(jobs: list[Job], workers: int, finished: Finished) -> None:
    """Threads suffice, since all heavy stages release the interpreter's lock."""
    from dask.threaded import get

    by_key = {f"photo-{index}": job for index, job in enumerate(jobs)}
    graph = {key: (job.run,) for key, job in by_key.items()}

    def after(key: str, reason: str | None, *_: object) -> None:
        finished(by_key[key], reason)

    # Leaving the pool waits for the photos in hand, also after Ctrl-C.
    with ThreadPoolExecutor(workers) as pool:
        get(graph, list(graph), pool=pool, callbacks=[(None, None, None, after, None)])


def _on_cluster(jobs: list[Job], address: str, finished: Finished) -> None:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ImportError:
        raise InputError(
            'A scheduler needs dask.distributed: pip install "dask[distributed]".'
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No dask scheduler answers at {address}: {describe(error)}.") from error
    with client:
        futures = dict(zip(client.map(Job.run, jobs, pure=False), jobs, strict=True))
        for future in as_completed(futures, loop=client.loop):
            job = futures[future]
            try:
                reason = future.result()
            except KilledWorker:
                reason = f"{job.path.name} was in hand each time that a worker died."
            if not reason and not (job.folder / "av.png").exists():
                raise InputError(
                    "The workers do not share this machine's folders, which a study needs."
                )
            finished(job, reason)
