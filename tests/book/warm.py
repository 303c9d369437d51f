"""What every chapter would pay for, done once in the process from which the probes are forked."""

import gc

import probe  # noqa: F401
from numba.core.registry import cpu_target

import roughlib as rl
from roughlib import book

for package in (rl, book):
    for name in package.__all__:
        getattr(package, name)  # they are imported late
cpu_target.target_context.refresh()  # as the first compiled loop does
book.panels()[0].canvas.draw()
gc.freeze()
