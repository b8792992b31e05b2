"""Running a study's jobs on dask: on this machine's threads, or on a cluster."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import version
from typing import TYPE_CHECKING

import cv2

from napari_av.base.errors import InputError, describe
from napari_av.workflows.jobs import Done, Job

if TYPE_CHECKING:
    from distributed import Client

Finished = Callable[[Job, Done], None]
_MOST_DEFAULT_WORKERS = 4  # each needs about 0.6 GB
_CONNECTING_SECONDS = 10


def on_threads(jobs: list[Job], workers: int | None, finished: Finished) -> None:
    """Threads suffice, since all heavy stages release the interpreter's lock."""
    # OpenCV, unlike `os`, counts only the cores that a container or a job scheduler allows.
    workers = min(workers or min(cv2.getNumberOfCPUs(), _MOST_DEFAULT_WORKERS), len(jobs))
    if workers <= 1:  # importing dask takes as long as a small photo
        for job in jobs:
            finished(job, job.run())
        return
    from dask.threaded import get

    by_key = {f"photo-{index}": job for index, job in enumerate(jobs)}
    graph = {key: (job.run,) for key, job in by_key.items()}

    def after(key: str, done: Done, *_: object) -> None:
        finished(by_key[key], done)

    # Leaving the pool waits for the photos in hand, also after Ctrl-C.
    with _sharing_cores(workers), ThreadPoolExecutor(workers) as pool:
        get(graph, list(graph), pool=pool, callbacks=[(None, None, None, after, None)])


@contextmanager
def _sharing_cores(workers: int) -> Iterator[None]:
    """OpenCV's count of threads is also that of the networks and of the pipeline's stages."""
    usual = cv2.getNumThreads()
    cv2.setNumThreads(max(1, usual // workers))
    try:
        yield
    finally:
        cv2.setNumThreads(usual)


def on_cluster(jobs: list[Job], address: str, finished: Finished) -> None:
    with _connected(address) as client:
        from distributed import KilledWorker, as_completed

        _check_installed(client, address)
        futures = dict(zip(client.map(Job.run, jobs, pure=False), jobs, strict=True))
        for future in as_completed(futures, loop=client.loop):
            job = futures.pop(future)
            try:
                done = future.result()
            except KilledWorker:
                done = Done(f"{job.path.name} was in hand each time that a worker died.")
            except (CancelledError, OSError) as error:
                if getattr(error, "errno", None):
                    raise  # a worker's disk is full
                raise _lost(address) from error
            except ImportError as error:  # on a worker that joined later
                raise _lacking(address) from error
            if not done.reason and not job.folder.path.exists():
                raise InputError(
                    "The workers do not share this machine's folders, which a study needs."
                )
            finished(job, done)


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs dask.distributed: pip install "dask[distributed]".'
        ) from None
    # It logs pages of tracebacks on what is said here in one sentence.
    log = logging.getLogger("distributed")
    level = log.level
    log.setLevel(logging.CRITICAL + 1)
    try:
        try:
            client = Client(address, timeout=_CONNECTING_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"No dask scheduler answers at {address}: {describe(error)}."
            ) from error
        with client:
            yield client
    finally:
        log.setLevel(level)


def _check_installed(client: "Client", address: str) -> None:
    """The scheduler unpacks the jobs too, so it needs napari-av as its workers do."""

    def installed() -> str | None:  # a local function is sent whole, and needs nothing of ours
        import importlib.metadata
        import importlib.util

        if importlib.util.find_spec("napari_av") is None:
            return None
        return importlib.metadata.version("napari-av")

    try:
        versions = {client.run_on_scheduler(installed), *client.run(installed).values()}
    except OSError as error:
        raise _lost(address) from error
    if versions != {version("napari-av")}:
        raise _lacking(address)


def _lacking(address: str) -> InputError:
    return InputError(
        f"The scheduler at {address} and its workers need napari-av {version('napari-av')}:"
        " install it there."
    )


def _lost(address: str) -> InputError:
    return InputError(
        f"The scheduler at {address} was lost. Finished results are kept,"
        " and the same command does the rest."
    )
