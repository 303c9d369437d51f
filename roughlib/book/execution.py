"""Running chapters through papermill."""

import json
import logging
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import papermill
import psutil
from joblib import Parallel, cpu_count, delayed
from jupyter_client.manager import AsyncKernelManager
from traitlets import Dict
from traitlets.config import Config

from roughlib.book import contents, origin, parameters, results
from roughlib.book.colab import with_install_cell
from roughlib.book.contents import Notebook
from roughlib.book.page import CACHED
from roughlib.paths import BOOK_VARIABLE, ROOT, replacing

# Run after a chapter's last cell, and then dropped. Without the freeze, a kernel spends its last
# half second in looking for garbage.
_WHAT_WAS_READ = """\
import gc, json, roughlib.data.sources
gc.freeze()
print(json.dumps(roughlib.data.sources.FILES_READ))"""
_KERNEL_MEMORY = 3 * 2**29  # bytes. Many cores and little memory must not mean many kernels.
# Python's usual search for garbage, after every 700 new objects, takes a tenth of a chapter's time.
_FIRST = "import gc; gc.set_threshold(100_000)"
_AT_A_TERMINAL = "import sys; sys.stderr.isatty = lambda: True"  # so that progress bars keep moving
_ROWS = 9  # tqdm would hide its bars in a terminal that does not tell its height
_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OPENBLAS", "MKL", "OMP")}


class ChapterFailed(RuntimeError):
    """A chapter's cell raised an error, ran out of time, or wrote a false sentence."""


class DataMissing(ChapterFailed):
    """A chapter could not get its data set."""


class Job(NamedTuple):
    """A notebook to run with these settings, under the name that messages give it."""

    name: str
    notebook: Notebook
    settings: parameters.Settings

    def has_paths(self) -> bool:
        """Whether a setting is free text, and so may be a path from where the reader is."""
        declared = contents.parameters(self.notebook)
        return any(declared[n].kind == "str" and not declared[n].choices for n in self.settings)


class Run(NamedTuple):
    """An executed notebook, and the SHA-256 of each public data file that it read."""

    notebook: Notebook
    data: dict[str, str]
    seconds: float


def as_json(notebook: Notebook) -> str:
    """The text of a notebook's file."""
    return f"{nbformat.writes(notebook)}\n"


def write(notebook: Notebook, path: Path) -> None:
    """Save a notebook, whole or not at all."""
    with replacing(path) as draft:
        draft.write_bytes(as_json(notebook).encode())


def execute(
    job: Job,
    folder: Path,
    environment: Mapping[str, str],
    timeout: int | None = None,
    progress: bool = False,
) -> Run:
    """Run a notebook in `folder`, in a kernel that has these environment variables too."""
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # this environment's python3, not the user's other
    logging.getLogger("papermill").setLevel(logging.CRITICAL)  # failures are raised below
    start = time.perf_counter()
    variables = {**environment, BOOK_VARIABLE: str(ROOT), "TQDM_NROWS": str(_ROWS)}
    variables["PYDEVD_DISABLE_FILE_VALIDATION"] = "1"  # or Colab's kernel warns as it starts
    notebook = nbformat.reads(json.dumps(job.notebook), 4)
    notebook.cells.append(nbformat.v4.new_code_cell(_WHAT_WAS_READ))
    first = f"{_FIRST}; {_AT_A_TERMINAL}" if progress else _FIRST
    with _socket_folder() as private:
        kernel: dict = {"environment": variables, "connection_file": f"{private}/kernel.json"}
        kernel["shutdown_wait_time"] = 2  # at times it hangs on its way out
        if os.name == "posix":  # socket files keep other users, and other kernels, away
            kernel |= {"transport": "ipc", "ip": f"{private}/kernel"}
        try:
            notebook = papermill.execute_notebook(
                notebook,
                None,
                job.settings,
                kernel_name="python3",
                progress_bar=progress and {"position": 1, "leave": False, "nrows": _ROWS},
                stderr_file=sys.stderr if progress else None,  # the chapter's bars go above it
                request_save_on_cell_execute=False,
                execution_timeout=timeout,
                resources={"metadata": {"path": str(folder)}},
                kernel_manager_class=_Kernel,
                config=Config(KernelManager=kernel),
                # It logs its own shutdown as an error.
                extra_arguments=["--log-level=CRITICAL", f"--IPKernelApp.code_to_run={first}"],
            )
        except papermill.PapermillExecutionError as error:
            kind = DataMissing if error.ename == "DataUnavailable" else ChapterFailed
            message = f"{job.name}, cell {error.exec_count}: {error.ename}: {error.evalue}"
            raise kind(message) from error
        except (TimeoutError, RuntimeError) as error:  # out of time, or the kernel died
            raise ChapterFailed(f"{job.name}: {str(error).splitlines()[0]}") from error
    printed = [o.text for o in notebook.cells.pop().outputs if o.get("name") == "stdout"]
    _tidy(notebook)
    _mark(notebook)
    return Run(notebook, json.loads("".join(printed)), time.perf_counter() - start)


def chapter_job(path: Path, settings: parameters.Settings) -> Job:
    """The job of running a chapter, whose install cell gets the repository's address."""
    return Job(path.stem, with_install_cell(contents.read(path), origin.address()), settings)


def chapter_jobs(
    paths: Mapping[str, Path], settings: Mapping[str, parameters.Settings]
) -> list[Job]:
    """A job for each chapter, the largest first, so that no core is left idle at the end."""
    names = sorted(paths, key=lambda name: -paths[name].stat().st_size)
    return [chapter_job(paths[name], settings.get(name, {})) for name in names]


def execute_all(
    jobs: list[Job], timeout: int | None = None
) -> Iterator[tuple[str, Run | ChapterFailed]]:
    """Run notebooks side by side through joblib, and give each one's result as it ends."""
    environment = dict(_ONE_THREAD)  # with a kernel on every core, more only get in the way
    if data := os.environ.get("ROUGHLIB_DATA"):
        environment["ROUGHLIB_DATA"] = str(Path(data).expanduser().absolute())
    kernels = max(1, min(cpu_count(), psutil.virtual_memory().total // _KERNEL_MEMORY))
    pool = Parallel(kernels, prefer="threads", batch_size=1, return_as="generator_unordered")
    for name, result in pool(delayed(_attempt)(j, Path.cwd(), environment, timeout) for j in jobs):
        ended = f"after {result.seconds:.0f} s" if isinstance(result, Run) else "with an error"
        print(f"Finished {name} {ended}\n", end="", flush=True)
        yield name, result


def _attempt(
    job: Job, here: Path, environment: Mapping[str, str], timeout: int | None
) -> tuple[str, Run | ChapterFailed]:
    print(f"Running {job.name}\n", end="", flush=True)  # one write, so that lines don't mix
    with tempfile.TemporaryDirectory() as scratch:
        folder = here if job.has_paths() else Path(scratch)  # other runs must leave nothing here
        try:
            run = execute(job, folder, environment, timeout)
        except ChapterFailed as failure:
            return job.name, failure
    if not job.settings and (unmet := results.unmet(run.notebook)):
        problem = f"{job.name}: with the default parameters, these sentences do not hold:"
        return job.name, ChapterFailed("\n  ".join([problem, *unmet]))
    if folder == here:
        for path in results.side_files(run.notebook, Path()):
            print(f"Saved {path}\n", end="")
    return job.name, run


class _Kernel(AsyncKernelManager):
    """papermill has no way to give a kernel its own environment variables."""

    environment = Dict().tag(config=True)

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        await super().start_kernel(**options, env=os.environ | self.environment)


def _socket_folder() -> tempfile.TemporaryDirectory[str]:
    """A socket's whole path must fit in about 100 bytes, which a long TMPDIR does not allow."""
    too_long = os.name == "posix" and len(os.fsencode(tempfile.gettempdir())) > 70
    return tempfile.TemporaryDirectory(dir="/tmp" if too_long else None)


def _tidy(notebook: nbformat.NotebookNode) -> None:
    """Drop times, versions and progress bars, so that a rerun changes no byte."""
    notebook.metadata.pop("papermill", None)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        cell.metadata.pop("execution", None)
        if not contents.tags(cell):
            cell.metadata.pop("tags", None)
        if "outputs" in cell:
            cell.outputs = [
                output
                for output in cell.outputs
                if output.get("name") != "stderr" or "Warning" in output.text
            ]


def _mark(notebook: nbformat.NotebookNode) -> None:
    """Note what comes from cached experiments, and have JupyterLab fold what the site folds."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("#### Solution"):
            cell.metadata["jp-MarkdownHeadingCollapsed"] = True
        if {"hide-input", "hide-cell", "remove-input", "remove-cell"} & {*contents.tags(cell)}:
            cell.metadata["jupyter"] = {"source_hidden": True}
        if contents.is_cached(cell):
            outputs = list(cell.get("outputs", []))
            if "chapter.answer(" in cell.source:  # which is shown at the top, far from its cell
                outputs += [o for o in results.outputs(notebook) if results.is_answer(o)]
            for output in outputs:
                if results.KEY in output.get("metadata", {}):
                    output.metadata[results.KEY]["stored"] = True
    for cell in notebook.cells:  # JupyterLab shows no metadata, so it is said in words too
        if any(results.record(output).get("stored") for output in cell.get("outputs", [])):
            said, note = {"text/markdown": CACHED}, {results.KEY: {"kind": "caption"}}
            cell.outputs.append(nbformat.v4.new_output("display_data", said, metadata=note))
