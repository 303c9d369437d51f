"""Measure roughlib, alone and beside its peers, and write the tables of the speed page."""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
import psutil

import roughlib as rl

HERE = Path(__file__).parent
PEERS = ["Surprise", "Cornac", "LensKit"]
# Name, split, job, the peers, and for each of our methods the speed-up to reach.
RACES = [
    ("100K, fit and predict", "u1", "predict", PEERS, {"UBCF per item": 5}),
    ("100K, fit and top 10", "u1", "top", PEERS, {"UBCF per item": 3, "UBCF": 10, "CBCF": 5}),
    # Surprise is several times the slowest above, and would take minutes here.
    ("1M, fit and predict", "ml-1m", "predict", PEERS[1:], {"UBCF per item": 3}),
]


class Run(NamedTuple):
    seconds: float
    peak: float
    added: float
    rmse: float
    predictions: np.ndarray


def _call(name, *arguments):
    module, function = name.split(".")
    return getattr(import_module(module), function)(*arguments)


def isolated(name, *arguments):
    """`module.function` in a fresh process. This one stays small, as children inherit its peak."""
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        return pool.submit(_call, name, *arguments).result()


def measured(python, library, job, source, n_jobs=1):
    result = Path(FOLDER.name, "result.npz")
    script = HERE / "libraries.py"
    subprocess.run([python, script, library, job, split(source), result, str(n_jobs)], check=True)
    with np.load(result) as saved:
        run = Run(*saved["figures"], saved["predictions"])
    print(f"  {source}, {job}, {library}: {run.seconds:.2f} s, {run.peak:.0f} MiB", flush=True)
    return run


@cache
def split(source):
    path = Path(FOLDER.name, f"{source}.npz")
    isolated("inputs.save_split", source, path)
    return path


def target(work, goal, result, met):
    return {"Work": work, "Target": goal, "Result": result, "Verdict": "met" if met else "missed"}


def unless_missing(work, measure):
    """The rows that `measure` gives, or one that says that its data could not be had."""
    try:
        return measure()
    except rl.DataUnavailable as error:  # looked up only now, which keeps this process small
        print(f"  {work}: not run. {error}", flush=True)
        return [{"Work": work, "Target": "", "Result": "no data", "Verdict": "not run"}]


def peers(options):
    runs, u1 = {}, split("u1")

    def race(work, source, job, rivals, goals):
        theirs = {name: measured(options.peers, name, job, source) for name in rivals}
        ours = {name: measured(sys.executable, name, job, source) for name in goals}
        runs.update({(work, name): run for name, run in (ours | theirs).items()})
        rival, best = min(theirs.items(), key=lambda each: each[1].seconds)
        rows = []
        for name, run in ours.items():
            ratio, goal = best.seconds / run.seconds, goals[name]
            rows += [target(f"{work}, {name}", f"{goal}×", f"{ratio:.1f}× {rival}", ratio >= goal)]
            if source == "ml-1m":
                result = f"{run.peak:,.0f} MiB against {best.peak:,.0f}"
                rows += [target(f"{work}, {name}", "less memory", result, run.peak < best.peak)]
        return rows

    targets = [row for each in RACES for row in unless_missing(each[0], partial(race, *each))]
    details = [
        {
            "Work": work,
            "Library": name if name in PEERS else f"roughlib {name}",
            "Seconds": run.seconds,
            "Peak MiB": round(run.peak),
            "Added MiB": round(run.added),
            "RMSE": f"{run.rmse:.3f}",
        }
        for (work, name), run in runs.items()
    ]
    cornac = runs[RACES[0][0], "Cornac"].predictions
    agreement = isolated("calls.against_cornac", u1, cornac)
    return {"peer_targets": targets, "peers": details, "cornac": agreement}


def large(work, method, source, goal="", test=None):
    """The row for fitting and predicting a large split, on every core."""

    def measure():
        run = measured(sys.executable, method, "predict", source, -1)
        result = f"{run.seconds:,.1f} s, {run.peak:,.0f} MiB"
        return [target(work, goal, result, test(run)) if test else {"Work": work, "Result": result}]

    return unless_missing(work, measure)


def jester(options):
    ubcf = large("UBCF", "UBCF", "jester", "under 1.5 GiB", lambda run: run.peak < 1536)
    cbcf = large("CBCF", "CBCF at 5", "jester", "under 10 min", lambda run: run.seconds < 600)
    return {"jester": ubcf + cbcf}


def synthetic(options):
    tenth, whole = (7000, 10_000, 10**6), (70_000, 10_000, 10**7)
    rows = large("10 million ratings", "UBCF", whole, "under 4 GiB", lambda run: run.peak < 4096)
    return {"synthetic": rows + large("A tenth of the users and ratings", "UBCF", tenth)}


def waits(options):
    def grid(work, shape, limit):
        seconds, peak = isolated("calls.rule_grid", shape)
        return target(
            work, f"under {limit} s", f"{seconds:.1f} s, {peak:,.0f} MiB", seconds < limit
        )

    rows = [
        grid("NRSTU's grid, MovieLens 100K", None, 10),
        grid("NRSTU's grid, 100,000 users", (100_000, 1700, 2 * 10**6), 600),
    ]
    for method, seconds in isolated("calls.one_list", split("u1")).items():
        result = f"{1000 * seconds:.1f} ms"
        rows.append(target(f"One user's top 10, {method}", "under 10 ms", result, seconds < 0.01))
    return {"waits": rows}


def calls(options):
    return {"calls": isolated("calls.every_call")}


def growth(options):
    jobs = {
        "100K, predict": ("u1", "predict"),
        "100K, top 10": ("u1", "top"),
        "1 million synthetic, predict": ((7000, 10_000, 10**6), "predict"),
    }
    shares = {name: isolated("calls.profile", split(on), job) for name, (on, job) in jobs.items()}
    profile = pd.DataFrame(shares).reset_index(names="Step")
    return {"growth": isolated("calls.growth"), "profile": profile}


def machine():
    """What the figures were measured on."""
    info = Path("/proc/cpuinfo")
    names = re.findall(r"model name\s*: (.*)", info.read_text()) if info.exists() else []
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "pandas"))
    return {
        "Hardware": f"{[*names, platform.machine()][0]}, {joblib.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "Software": f"{platform.system()}, Python {platform.python_version()}, {libraries}",
    }


def write(path, table):
    def three_figures(x):
        return np.format_float_positional(x, 3, fractional=False, trim="-")

    pd.DataFrame(table).to_csv(path, index=False, float_format=three_figures)
    print(path.read_text(), flush=True)


def main():
    parts = {part.__name__: part for part in (peers, jester, synthetic, waits, calls, growth)}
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
    for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.pop(name, None)  # every library starts the threads that it would by default

    options.out.mkdir(parents=True, exist_ok=True)
    record = options.out / "machine.csv"
    for name in chosen:
        print(f"Measuring: {name}", flush=True)
        start = time.perf_counter()
        for stem, table in parts[name](options).items():
            write(options.out / f"{stem}.csv", table)
        row = {"Part": name, **machine(), "Minutes": f"{(time.perf_counter() - start) / 60:.1f}"}
        rows = pd.read_csv(record).to_dict("records") if record.exists() else []
        write(record, [*(each for each in rows if each["Part"] != name), row])


if __name__ == "__main__":
    with (FOLDER := tempfile.TemporaryDirectory()):
        try:
            main()
        except rl.DataUnavailable as error:
            sys.exit(str(error))
