"""What a build was made from."""

import platform
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from joblib import cpu_count

from _ext.site import Site
from roughlib.book import contents, origin, studies
from roughlib.book.text import listed, pipe_table, plain
from roughlib.data.sources import SOURCES, UNPACKED


def build() -> str:
    """The date, the version, the commit and the machine."""
    rows = [
        ["Date", f"{datetime.now(UTC):%Y-%m-%d, %H:%M} UTC"],
        ["Version", metadata.version("roughlib")],
        ["Commit", commit_in_words(origin.commit()) or "not built from git"],
        ["Python", platform.python_version()],
        ["Machine", f"{platform.system()} on {plain(platform.machine())}, {cpu_count()} cores"],
    ]
    return pipe_table(["What", "This build"], rows)


def runs(site: Site) -> str:
    """Whether each chapter was executed, how long it took, and its parameters, seeds included."""
    rows = []
    for name, notebook in site.notebooks.items():
        run = site.runs.get(name, {"seconds": None})
        values = {p.name: p.default for p in contents.parameters(notebook).values()}
        executed = "no: released outputs"
        if run["seconds"] is not None:
            executed, values = f"yes, in {run['seconds']:.0f} s", values | run["settings"]
        rows.append([site.link(name, plain(name)), executed, _settings(values)])
    return pipe_table(["Chapter", "Executed by this build", "Parameters and seeds"], rows)


def files_read(site: Site) -> str:
    """Each data file that the chapters opened in this build."""
    return _files(site.runs) or "This build ran no chapter on a public data set, so it read none."


def cached_experiments(site: Site) -> str:
    """How each cached experiment was made."""
    stored = {n: studies.load(n) for n in studies.register() if studies.path_of(n).exists()}
    if not stored:
        return "None is stored."
    rows = []
    for name, study in stored.items():
        commit = commit_in_words(study["commit"], 12) or "no commit"
        made = f"{study['date']}, in {study['seconds']:,} s, at {commit}."
        how = f"{site.link(study['chapter'], plain(study['chapter']))} with "
        rows.append([plain(name), how + _settings(study["settings"]), made])
    used: defaultdict[str, set[str]] = defaultdict(set)
    for study in stored.values():
        for package, version in study["versions"].items():
            used[package].add(version)
    versions = ", ".join(f"{package} {listed(sorted(each))}" for package, each in used.items())
    table = pipe_table(["Experiment", "Chapter and parameters", "Run"], rows)
    return f"{table}\n\nThey read these files:\n\n{_files(stored)}\n\nThey ran with {versions}."


def packages() -> str:
    """The installed version of everything that roughlib asks for."""
    return pipe_table(["Package", "Version"], origin.versions().items())


def sources() -> str:
    """Every file that a loader accepts by its checksum."""
    lines = [
        f"- `{folder}/{source.name}`, from `{source.address}`<br>SHA-256 `{source.sha256}`"
        for folder, each in SOURCES.items()
        for source in each
    ]
    lines += [f"- `{n}`, unpacked<br>SHA-256 `{sha256}`" for n, sha256 in UNPACKED.items()]
    return "\n".join(lines)


def commit_in_words(commit: str, digits: int = 40) -> str:
    """What `origin.commit` gives, for a reader."""
    changed = ", with uncommitted changes" if commit.endswith("+") else ""
    return f"`{commit.rstrip('+')[:digits]}`{changed}" if commit else ""


def _settings(values: Mapping[str, Any]) -> str:
    return "; ".join(plain(f"{key} = {value}") for key, value in values.items() if value != "")


def _files(runs: Mapping[str, Mapping[str, Any]]) -> str:
    readers = defaultdict(list)
    for name, run in runs.items():
        for file, sha256 in run["data"].items():
            readers[file, sha256].append(plain(name))
    return "\n".join(
        f"- `{file}`, read by {listed(names)}<br>SHA-256 `{sha256}`"
        for (file, sha256), names in sorted(readers.items())
    )
