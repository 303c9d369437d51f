import os
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import joblib
import pandas as pd
import pytest
from conftest import missing
from literal_cbcf import generated
from threadpoolctl import threadpool_info, threadpool_limits

import roughlib as rl
from roughlib.parallel import blocks, parallel_map


@pytest.fixture(scope="module")
def data():
    return generated(0, users=900, items=25)  # several blocks of users


def everything(data, n_jobs):
    """One result from each kind of parallel work."""
    model = rl.CBCF(10, decision_class=rl.TopRated(3), n_jobs=n_jobs)
    folds = rl.cold_start_folds(generated(1, users=40), new="item", folds=3)
    return [
        replace(model).fit(data).recommend(data.users.index),
        pd.DataFrame(rl.UBCF(per_item=True, n_jobs=n_jobs).fit(data).predict(data.ratings)),
        rl.evaluate(model, data, k=[5, 10], folds=3, per_user=True, n_jobs=n_jobs),
        rl.evaluate(model, data, "leave_one_out", users=range(400), per_user=True),
        rl.Tuned(rl.UBCF(), k=[5, 10], per_item=[False, True], n_jobs=n_jobs).fit(data).scores_,
        rl.compare({"CBCF": model, "Baseline": rl.Baseline()}, data, 2, n_jobs=n_jobs),
        rl.evaluate_rules(rl.NRSTU(), folds, [0.1, 0.2], [0.1, 0.5], n_jobs=n_jobs),
    ]


@pytest.fixture(scope="module")
def serial(data):
    return everything(data, 1)


@pytest.fixture(scope="module")
def client():
    try:
        from distributed import Client, LocalCluster
    except ImportError:
        missing("The dask extra is not installed.")
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def arrive(folder):
    (folder / f"{os.getpid()} {uuid.uuid4()}").touch()
    return Tag(folder)


@dataclass
class Tag:
    """Leaves a file with the process id each time it is unpickled."""

    folder: Path

    def __reduce__(self):
        return arrive, (self.folder,)


@dataclass(eq=False)
class Doomed(rl.UBCF):
    """Kills the worker that reaches the last block of users, once."""

    fuse: Path | None = None
    parent: int = 0

    def _scores(self, rows):
        last = rows[-1] == self.data_.shape[0] - 1
        if last and os.getpid() != self.parent and self.fuse.exists():
            self.fuse.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return super()._scores(rows)


def test_blocks_cover_every_row_once():
    assert blocks(5, 10, 20) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    assert blocks(2, 100, 20) == [slice(0, 1), slice(1, 2)]
    assert blocks(0, 0) == []


@pytest.mark.parametrize("n_jobs", [None, 1, 3, -1])
def test_results_keep_the_order_of_the_tasks(n_jobs):
    assert parallel_map(str, range(7), n_jobs, "Test") == list("0123456")


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_a_bad_n_jobs_is_refused(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        parallel_map(str, range(7), n_jobs, "Test")


def test_joblibs_own_setting_is_obeyed():
    both_at_once = threading.Barrier(2)
    with joblib.parallel_config(n_jobs=2):
        assert sorted(parallel_map(lambda _: both_at_once.wait(10), range(2), None, "Test")) == [
            0,
            1,
        ]


def test_calls_from_several_threads_leave_blas_as_it_was():
    first_in, second_in = threading.Event(), threading.Event()

    def first(_):
        first_in.set()
        second_in.wait(10)

    def second(_):
        second_in.set()
        earlier.result()

    with threadpool_limits(2, "blas"), ThreadPoolExecutor(2) as pool:
        before = threadpool_info()
        earlier = pool.submit(parallel_map, first, [0], None, "Test")
        first_in.wait(10)
        pool.submit(parallel_map, second, [0], None, "Test").result()  # in later, and out later
        assert threadpool_info() == before


def test_threads_give_identical_results(data, serial):
    assert all(a.equals(b) for a, b in zip(everything(data, 2), serial))


def test_a_cluster_gives_identical_results(client, data, serial):
    with joblib.parallel_config("dask"):
        workers = set(parallel_map(lambda _: os.getpid(), range(4), -1, "Test"))
        results = everything(data, -1)
    assert len(workers - {os.getpid()}) == 2
    assert all(a.equals(b) for a, b in zip(results, serial))


@pytest.mark.parametrize(
    "call",
    [
        lambda data: rl.UBCF(n_jobs=-1).fit(data).recommend(data.users.index),
        lambda data: rl.evaluate(rl.CBCF(), data, folds=6, n_jobs=-1),
    ],
)
def test_the_data_reaches_each_worker_once(client, call, tmp_path):
    data = generated(0, users=1500)
    data.tag = Tag(tmp_path)
    with joblib.parallel_config("dask"):
        call(data)
    arrivals = [int(path.name.split()[0]) for path in tmp_path.iterdir()]
    workers = sorted(client.run(os.getpid).values())
    assert sorted(pid for pid in arrivals if pid != os.getpid()) == workers


def test_a_worker_killed_midway_changes_nothing(client, data, tmp_path):
    (fuse := tmp_path / "fuse").touch()
    model = Doomed(n_jobs=-1, fuse=fuse, parent=os.getpid()).fit(data)
    before = set(client.run(os.getpid).values())
    with joblib.parallel_config("dask"):
        lists = model.recommend(data.users.index)
    client.wait_for_workers(2)
    assert not fuse.exists()
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert lists.equals(rl.UBCF().fit(data).recommend(data.users.index))
