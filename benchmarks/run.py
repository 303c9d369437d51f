"""Measure roughlib, alone and beside its peers, and write the tables of the speed page."""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import calls
import inputs
import joblib
import numpy as np
import pandas as pd
import psutil

import roughlib as rl

HERE = Path(__file__).parent
PEERS = ["Surprise", "Cornac", "LensKit"]
COMMAND = Path(sysconfig.get_path("scripts"), "roughlib")
RACES = [  # the work, its split and job, the peers, and our methods
    ("100K, predict", "u1", "predict", PEERS, ["UBCF per item"]),
    ("100K, top 10", "u1", "top", PEERS, ["UBCF per item", "UBCF", "CBCF"]),
    # Surprise is several times the slowest above, and would take minutes here.
    ("1M, predict", "ml-1m", "predict", PEERS[1:], ["UBCF per item", "UBCF per item, both cores"]),
]
LARGE = [  # the data's name, its source, and the method
    ("All of Jester", "jester", "UBCF"),
    ("All of Jester", "jester", "CBCF at 5"),
    ("All of Jester", "jester", "KernelCF"),
    ("1 million synthetic", (7000, 10_000, 10**6), "UBCF"),
    ("10 million synthetic", (70_000, 10_000, 10**7), "UBCF"),
]
OWN = {  # the files on which your_own_data is timed
    "MovieTweetings, dated": "movietweetings",
    "MovieLens 1M, undated": "ml-1m",
    "Synthetic, dated": (70_000, 40_000, 10**6),
}
FIRST_CALL = "import roughlib as rl; rl.CBCF().fit(rl.load_toy()).recommend(['active'])"


def isolated(function, *arguments):
    """The call, in a fresh process. This one stays small, as children inherit its peak."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(function, *arguments).result()


def measured(python, library, job, source, n_jobs=1):
    """One library's figures on one job."""
    command = [python, HERE / "libraries.py", library, job, split(source), str(n_jobs)]
    figures = subprocess.check_output(command, text=True).splitlines()[-1]
    print(f"  {source}, {job}, {library}: {figures}", flush=True)
    return json.loads(figures)


@cache
def split(source):
    path = Path(FOLDER.name, f"{source}.npz")
    isolated(inputs.save_split, source, path)
    return path


def peers(options):
    speed_ups, details = [], []
    for work, source, job, rivals, methods in RACES:
        theirs = {name: measured(options.peers, name, job, source) for name in rivals}
        ours = {name: measured(sys.executable, name, job, source) for name in methods}
        rival = min(theirs, key=lambda name: theirs[name]["Seconds"])
        for name, figures in ours.items():
            ratio = f"{theirs[rival]['Seconds'] / figures['Seconds']:.0f}×"
            speed_ups.append({"Work": f"{work}, {name}", "Speed-up": ratio, "Fastest peer": rival})
        details += [{"Work": f"{work}, {name}"} | each for name, each in (ours | theirs).items()]
    return {"speed_ups": speed_ups, "peers": details}


def large(options):
    rows = []
    for name, source, method in LARGE:
        figures = measured(sys.executable, method, "predict", source, -1)
        rows.append({"Work": f"{name}, {method.split()[0]}"} | figures)
    return {"large": pd.DataFrame(rows, columns=["Work", "Seconds", "Peak MiB"])}


def wall(*command, **environment):
    """The seconds that a command takes, from its start to its exit."""
    start, quiet = time.perf_counter(), subprocess.DEVNULL
    subprocess.run(command, check=True, stdout=quiet, cwd=FOLDER.name, env=os.environ | environment)
    return time.perf_counter() - start


def waits(options):
    first_call = partial(wall, sys.executable, "-c", FIRST_CALL, NUMBA_CACHE_DIR=FOLDER.name)
    seconds = {
        "`roughlib --help`": np.median([wall(COMMAND, "--help") for _ in range(9)]),
        "Start Python, fit CBCF and list, the first time": first_call(),
        "The same, once its loops are compiled": first_call(),
    }
    seconds |= isolated(calls.waits)
    return {"waits": pd.DataFrame(seconds.items(), columns=["Work", "Seconds"])}


def book(options):
    seconds = wall(COMMAND, "build", "--strict", "--out", "book")
    return {"book": [{"Work": "The whole book", "Seconds": seconds}]}


def own(options):
    rows = []
    for number, (name, source) in enumerate(OWN.items()):
        file = Path(FOLDER.name, f"{number}.csv")
        sizes = isolated(inputs.save_ratings, source, file)
        run = ["run", "your_own_data", "-p", "ratings", file, "-o", file.with_suffix(".html")]
        rows.append({"File": name, **sizes, "Seconds": wall(COMMAND, *run)})
    return {"own": rows}


def every_call(options):
    return {"calls": isolated(calls.every_call)}


def machine():
    """What the figures were measured on."""
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "pandas"))
    return {
        "Hardware": f"{[*names, platform.machine()][0]}, {joblib.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "Software": f"{platform.system()}, Python {platform.python_version()}, {libraries}",
    }


def write(path, table):
    def two_figures(x):
        return np.format_float_positional(x, 2, fractional=False, trim="-")

    pd.DataFrame(table).to_csv(path, index=False, float_format=two_figures)
    print(path.read_text(), flush=True)


def main():
    parts = {part.__name__: part for part in (peers, large, waits, book, own)}
    parts["calls"] = every_call
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)} (default: all)")
    parser.add_argument("--peers", metavar="PYTHON", help="a Python that has requirements.txt")
    parser.add_argument("--out", type=Path, default=HERE.parent / "data/speed", metavar="DIR")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {min(unknown)!r}: choose from {', '.join(parts)}")
    chosen = options.parts or list(parts)
    if "peers" in chosen and not (options.peers and shutil.which(options.peers)):
        parser.error("give --peers a Python that has benchmarks/requirements.txt, or name parts")
    if data := os.environ.get("ROUGHLIB_DATA"):  # the commands run in another folder
        os.environ["ROUGHLIB_DATA"] = str(Path(data).expanduser().absolute())
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.pop(name, None)  # every library starts the threads that it would by default

    options.out.mkdir(parents=True, exist_ok=True)
    for name in chosen:
        print(f"Measuring: {name}", flush=True)
        for stem, table in parts[name](options).items():
            write(options.out / f"{stem}.csv", table)
    write(options.out / "machine.csv", [machine()])


if __name__ == "__main__":
    with (FOLDER := tempfile.TemporaryDirectory()):
        try:
            main()
        except rl.DataUnavailable as error:
            sys.exit(str(error))
