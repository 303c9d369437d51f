"""Time the whole book and the command's start, and write their table of the speed page."""

import subprocess
import sysconfig
import tempfile
import time
from pathlib import Path

from run import HERE, target, write

COMMAND = Path(sysconfig.get_path("scripts"), "roughlib")


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([COMMAND, *arguments], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out:
        book = seconds("build", "--strict", "--out", out)
    start = sorted(seconds("--help") for _ in range(9))[4]
    rows = [
        target("The whole book, executed and rendered", "under 120 s", f"{book:.0f} s", book < 120),
        target("`roughlib --help`", "under 200 ms", f"{1000 * start:.0f} ms", start < 0.2),
    ]
    write(HERE.parent / "data/speed/book.csv", rows)
