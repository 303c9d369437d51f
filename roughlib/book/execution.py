"""Running chapters through papermill."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill
from joblib import cpu_count
from traitlets.config import Config

from roughlib.book import contents, parameters


class ChapterFailed(RuntimeError):
    """A chapter's cell raised an error, or ran out of time."""


class DataMissing(ChapterFailed):
    """A chapter could not get its data set."""


class Outcome(NamedTuple):
    """How a chapter's run went. Without an `error`, it ran to the end."""

    seconds: float
    error: ChapterFailed | None


def run(chapter: str, out: str | Path, /, **settings: Any) -> Path:
    """Rerun a chapter with these parameters, save it as `out`, and return that path.

    A bad parameter is refused before the chapter starts. If a cell fails, `out` is left as it was.
    """
    source, out = contents.locate(chapter), Path(out)
    settings = parameters.checked(contents.parameters(contents.read(source)), settings)
    if out.suffix != ".ipynb" or out.is_dir():
        raise ValueError(f"The output must be a notebook, such as out.ipynb, not {out}.")
    if out.resolve() in contents.chapters().values():
        raise ValueError(f"{out} is one of the book's own chapters. Choose another output.")
    if any(folder.is_file() for folder in out.parents):
        raise ValueError(f"{out} is inside a file, not a folder. Choose another output.")
    out.parent.mkdir(parents=True, exist_ok=True)
    execute(source, out, settings, Path.cwd(), progress=sys.stderr.isatty())
    return out


def execute(
    source: Path,
    target: Path,
    settings: Mapping[str, Any],
    folder: Path,
    timeout: int | None = None,
    progress: bool = False,
) -> None:
    """Run the notebook `source` in `folder`, and write it to `target` only if it succeeds."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this environment's python3, not the user's other
    logging.getLogger("papermill").setLevel(logging.ERROR)
    # Socket files keep the kernel private to its user, and two kernels off each other's ports.
    sockets = tempfile.TemporaryDirectory()
    transport = {"transport": "ipc", "ip": f"{sockets.name}/kernel"} if os.name == "posix" else {}
    try:
        notebook = papermill.execute_notebook(
            nbformat.read(source, 4),
            None,
            dict(settings),
            kernel_name="python3",
            progress_bar=progress,
            request_save_on_cell_execute=False,
            execution_timeout=timeout,
            resources={"metadata": {"path": str(folder)}},
            config=Config(KernelManager=transport),
            extra_arguments=["--log-level=CRITICAL"],  # it logs its own shutdown as an error
        )
    except papermill.PapermillExecutionError as error:
        kind = DataMissing if error.ename == "DataUnavailable" else ChapterFailed
        raise kind(
            f"{source.stem}, cell {error.exec_count}: {error.ename}: {error.evalue}"
        ) from error
    except (TimeoutError, RuntimeError) as error:  # out of time, or the kernel died
        raise ChapterFailed(f"{source.stem}: {str(error).splitlines()[0]}") from error
    finally:
        sockets.cleanup()
    nbformat.write(_stripped(notebook), target)


def execute_all(
    notebooks: Mapping[str, Path],
    folder: Path,
    settings: Mapping[str, parameters.Settings],
    timeout: int | None = None,
) -> dict[str, Outcome]:
    """Run chapters side by side, one on each core, and save those that succeed in `folder`."""
    # A kernel inherits these. With a chapter on every core, more threads only get in the way.
    os.environ.update(OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", OMP_NUM_THREADS="1")
    if data := os.environ.get("ROUGHLIB_DATA"):
        os.environ["ROUGHLIB_DATA"] = str(Path(data).expanduser().absolute())

    def one(name: str) -> Outcome:
        print(f"Running {name}\n", end="", flush=True)  # one write, so that threads don't mix lines
        start, error, own = time.perf_counter(), None, settings.get(name, {})
        with tempfile.TemporaryDirectory() as scratch:
            # A reader's paths are relative to where they are. Other runs must leave nothing there.
            has_paths = any(isinstance(value, str) for value in own.values())
            where = Path.cwd() if has_paths else Path(scratch)
            try:
                execute(notebooks[name], folder / f"{name}.ipynb", own, where, timeout)
            except ChapterFailed as failure:
                error = failure
        seconds = time.perf_counter() - start
        print(f"{'Stopped' if error else 'Finished'} {name} after {seconds:.0f} s\n", end="")
        return Outcome(seconds, error)

    order = sorted(notebooks, key=lambda name: -notebooks[name].stat().st_size)  # long ones first
    with ThreadPoolExecutor(cpu_count()) as pool:
        outcomes = dict(zip(order, pool.map(one, order)))
    return {name: outcomes[name] for name in notebooks}


def _stripped(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    """The notebook without times, versions and progress bars, so that a rerun changes no byte."""
    notebook.metadata.pop("papermill", None)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        for key in ("papermill", "execution", *["tags"] * (not cell.metadata.get("tags"))):
            cell.metadata.pop(key, None)
        if "outputs" in cell:
            cell.outputs = [
                output
                for output in cell.outputs
                if output.get("name") != "stderr" or "Warning" in output.text
            ]
    return notebook
