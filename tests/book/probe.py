"""Finding out cheaply whether each of a chapter's parameters changes its numbers.

The chapter runs once. Before the first cell that names a parameter, the process forks. The copy
takes the other value, and runs only as far as the first cell whose numbers differ.
"""

import multiprocessing
import os
import re
import shutil
import sys
from functools import partial
from unittest.mock import patch

from conftest import code_cells
from drawn import check_figures
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import roughlib as rl
from roughlib.book import contents, images, results


def probe(notebook, settings, changes, folder, figures=True, corner=None):
    """Whether each change changed the numbers. An error stands in place of what it prevented.

    With `figures`, each figure must also come with all the numbers that it draws. With a `corner`,
    MovieLens has only so many of its first users and films.
    """
    server = multiprocessing.get_context("forkserver")
    server.set_forkserver_preload(["warm"])
    with patch.dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path)):  # or it would not find that
        started = start(server, walk, notebook, settings, changes, folder, figures, corner)
    return finish(started, None)


def walk(_, notebook, settings, changes, folder, figures, corner):
    os.chdir(folder)
    if corner:
        rl.load_movielens = partial(corner_of, rl.load_movielens, *corner)
    images.vectors = lambda figure: {}  # the book tries the formats: here a figure need only draw
    images.png = lambda figure: figure.draw_without_rendering() or ""
    if figures:
        check_figures()
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    cells = code_cells(notebook)
    sources = ["".join(cell["source"]) for cell in cells]
    at = 1 + next(i for i, cell in enumerate(cells) if "parameters" in contents.tags(cell))
    for source in sources[:at]:
        numbers(shell, source)
    shell.user_ns.update(settings)
    fork, copies, expected = multiprocessing.get_context("fork"), {}, []
    try:
        for place, source in enumerate(sources[at:], at):
            for name in changes.keys() - copies.keys():
                if re.search(rf"\b{name}\b", source):
                    own = shutil.copytree(folder, folder.with_name(name))
                    work = (shell, {name: changes[name]}, sources[place:], own)
                    copies[name] = start(fork, differs, *work)
            expected.append(numbers(shell, source))
        return {name: name in copies and finish(copies[name], expected) for name in changes}
    finally:
        for process, _ in copies.values():
            process.kill()


def corner_of(load, users, films, version="100k"):
    data = load(version)
    return data.select(users=data.users.index[:users], items=data.items.index[:films])


def differs(expected, shell, change, sources, folder):
    os.chdir(folder)
    images.fix_layout = images.png = str  # only the numbers are compared
    shell.user_ns.update(change)
    shell.user_ns["chapter"].settings.update(change)
    pairs = zip(sources, expected[-len(sources) :])
    return any(numbers(shell, source) != before for source, before in pairs)


def numbers(shell, source):
    """The data that a cell reports. Prose could differ just by naming the value."""
    with capture_output() as shown:
        shell.run_cell(source, store_history=True).raise_error()
    notes = [results.record({"metadata": output.metadata}) for output in shown.outputs]
    return [
        n.get("csv") or n["file"] for n in notes if {"csv", "file"} & {*n} and "judged" not in n
    ]


def start(context, work, *arguments):
    """A process that will call `work(message, *arguments)` once `finish` sends the message."""
    ours, theirs = context.Pipe()
    process = context.Process(target=serve, args=(theirs, work, arguments))
    process.start()
    theirs.close()
    return process, ours


def serve(pipe, work, arguments):
    try:
        pipe.send(work(pipe.recv(), *arguments))
    except Exception as error:
        pipe.send(error)


def finish(started, message):
    process, pipe = started
    pipe.send(message)
    result = pipe.recv()
    process.join()
    return result
