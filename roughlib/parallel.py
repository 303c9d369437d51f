"""Work in blocks, on one core, several, or a cluster."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from roughlib import checks

Task = TypeVar("Task")
Result = TypeVar("Result")


def blocks(count: int, width: int, cells: int = 2**21) -> list[slice]:
    """Cut `count` rows, each `width` wide, into blocks of about `cells` numbers."""
    step = max(1, cells // max(1, width))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def spread(
    work: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None, label: str
) -> list[Result]:
    """`work` applied to every task, in order, through joblib.

    Each worker gets one batch, so the data inside `work` travels to it once. The batch carries
    that data itself, which lets a cluster repeat it elsewhere if the worker dies.
    """
    if n_jobs is not None:
        checks.whole("n_jobs", n_jobs, -math.inf)
    workers = effective_n_jobs(n_jobs)  # for None, whatever `joblib.parallel_config` says
    n = min(workers, len(tasks))
    # The products in a block are small. Their own threads gain little, and halve the speed
    # when the cores are busy, so `n_jobs` is the only parallelism.
    with _thread_pools().limit(limits=1, user_api="blas"):
        if n <= 1:
            return _batch(work, tasks, label)
        done = Parallel(workers, prefer="threads", batch_size=1)(
            delayed(_worker)(work, tasks[i::n], label if i == 0 else None) for i in range(n)
        )
    return [done[i % n][i // n] for i in range(len(tasks))]


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _worker(
    work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None
) -> list[Result]:
    with parallel_config("sequential"):  # a fold's own blocks stay where its data already is
        return _batch(work, tasks, label)


def _batch(
    work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None
) -> list[Result]:
    shown = tqdm(tasks, label, delay=3, leave=False) if label and len(tasks) > 1 else tasks
    return [work(task) for task in shown]
