"""Studies on a dask cluster that this test starts, and then breaks."""

import subprocess
import sys

import pytest

from napari_av import InputError
from napari_av.workflows.batch import run_study
from studies import table, write_photo

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.filterwarnings("default")
LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
SCHEDULER = """
import asyncio, sys
{prelude}
from distributed import Scheduler, Worker

async def serve():
    async with Scheduler(host="127.0.0.1", port=0, dashboard_address=None) as scheduler:
        async with Worker(scheduler.address, nthreads=1, dashboard_address=None):
            print(scheduler.address, flush=True)
            await scheduler.finished()

asyncio.run(serve())
"""


@pytest.fixture
def photos(photos):
    for number in (1, 2):
        write_photo(photos / f"{number}.png", number)
    return photos


@pytest.fixture
def start_scheduler():
    """A process with a scheduler and one worker, and its address."""
    processes = []

    def start(prelude=""):
        command = [sys.executable, "-c", SCHEDULER.format(prelude=prelude)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        processes.append(subprocess.Popen(command, text=True, **pipes))
        return processes[-1], processes[-1].stdout.readline().strip()

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_a_cluster_gives_the_same_table_though_a_worker_dies(photos, study, tmp_path):
    with distributed.LocalCluster(n_workers=2, **LOCAL) as cluster:
        victims = [cluster.workers[0].process.process]

        def kill_one(message, done):
            if done and victims:
                victims.pop().kill()

        address = cluster.scheduler_address
        run_study([photos], tmp_path / "far", scheduler=address, progress=kill_one)
    assert table(tmp_path / "far") == table(study)


def test_a_scheduler_that_dies_is_one_sentence(photos, tmp_path, start_scheduler, capfd):
    process, address = start_scheduler()

    def kill(message, done):
        if done:
            process.kill()

    with pytest.raises(InputError, match=r"was lost. Finished results are kept"):
        run_study([photos], tmp_path / "study", scheduler=address, progress=kill)
    assert "Traceback" not in capfd.readouterr().err
    assert 1 <= run_study([photos], tmp_path / "study").earlier < 3


def test_a_scheduler_without_napari_av_is_one_sentence(photos, tmp_path, start_scheduler):
    _, address = start_scheduler("sys.modules['napari_av'] = None")
    with pytest.raises(InputError, match=r"need napari-av .*: install it there"):
        run_study([photos], tmp_path / "study", scheduler=address)
