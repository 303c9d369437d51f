import gc
import os

# The tests run on every core. Set before NumPy starts its threads, which would not survive a fork.
os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")

import pytest
from hypothesis import settings
from joblib import cpu_count

import roughlib as rl
from roughlib.data.sources import DataUnavailable

gc.set_threshold(100_000)  # as in a chapter's kernel
pytest_plugins = ["served"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
if folder := os.environ.get("ROUGHLIB_DATA"):  # tests change the working directory
    os.environ["ROUGHLIB_DATA"] = os.path.abspath(os.path.expanduser(folder))


def pytest_xdist_auto_num_workers():
    """The cores that we may use, which in a container are fewer than the machine has."""
    return min(cpu_count(), 8)


def missing(reason):
    """Skip for want of something outside the project. CI with a data folder may lack nothing."""
    complete = os.environ.get("CI") and os.environ.get("ROUGHLIB_DATA")
    (pytest.fail if complete else pytest.skip)(reason)


def once(tmp_path_factory, name, make):
    """A folder that `make` fills. The first worker to ask makes it, and all the others share it."""
    fcntl = pytest.importorskip("fcntl")  # Windows has none
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.with_suffix(".done").exists():
            make(folder)
            folder.with_suffix(".done").touch()
    return folder


def code_cells(notebook):
    return [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]


def load(loader):
    try:
        return loader()
    except DataUnavailable as error:
        missing(str(error))


@pytest.fixture(scope="session")
def movielens():
    return load(rl.load_movielens)


@pytest.fixture(scope="session")
def jester():
    return load(lambda: rl.load_jester(users=2498))
