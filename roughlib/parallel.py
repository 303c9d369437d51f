"""Work in blocks, on one core, several, or a cluster."""

import math
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import ThreadpoolController
from tqdm import tqdm

from roughlib import checks

Task = TypeVar("Task")
Result = TypeVar("Result")

_thread_pools = cache(ThreadpoolController)  # looking for them takes milliseconds


def blocks(count: int, width: int, cells: int = 2**21) -> list[slice]:
    """Cut `count` rows, each `width` wide, into blocks of about `cells` numbers."""
    step = max(1, cells // max(1, width))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]


def parallel_map(
    work: Callable[[Task], Result], tasks: Sequence[Task], n_jobs: int | None, label: str
) -> list[Result]:
    """`work` applied to every task, in order, through joblib. A long wait shows the `label`.

    Each worker gets one batch, so the data inside `work` travels to it once. The batch carries
    that data itself, which lets a cluster repeat it elsewhere if the worker dies.
    """
    if n_jobs is not None:
        checks.whole("n_jobs", n_jobs, -math.inf)
    workers = effective_n_jobs(n_jobs)  # for None, whatever `joblib.parallel_config` says
    n = min(workers, len(tasks))
    with one_blas_thread():
        if n <= 1:
            return _batch(work, tasks, label)
        batches = Parallel(workers, prefer="threads", batch_size=1)(
            delayed(_worker)(work, tasks[i::n], label if i == 0 else None) for i in range(n)
        )
    return [batches[i % n][i // n] for i in range(len(tasks))]


def one_blas_thread() -> AbstractContextManager:
    """A block's products are small. Their own threads halve the speed when the cores are busy.

    The setting is the whole process's, so only the main thread changes it and puts it back.
    """
    if threading.current_thread() is not threading.main_thread():
        return nullcontext()
    return _thread_pools().limit(limits=1, user_api="blas")


def _worker(
    work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None
) -> list[Result]:
    with parallel_config("sequential"):  # a fold's own blocks stay where its data already is
        return _batch(work, tasks, label)


def _batch(
    work: Callable[[Task], Result], tasks: Sequence[Task], label: str | None
) -> list[Result]:
    if label is None or len(tasks) < 2:
        return [work(task) for task in tasks]
    seconds = 0.1 if sys.stderr.isatty() else 30  # a log keeps every state of the bar
    bar = tqdm(tasks, label, leave=False, delay=3, mininterval=seconds, miniters=1)
    return [work(task) for task in bar]
