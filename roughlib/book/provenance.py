"""What a build was made from, and how to cite it."""

import json
import platform
import re
import subprocess
from contextlib import suppress
from importlib import metadata

import yaml
from joblib import cpu_count

from roughlib.book import contents
from roughlib.book.site import Site
from roughlib.book.text import listed, pipe_table, plain
from roughlib.data.sources import SOURCES, UNPACKED
from roughlib.paths import IN_CHECKOUT, ROOT


def build(_: Site) -> str:
    """The version, the commit and the machine."""
    rows = [
        ["Version", metadata.version("roughlib")],
        ["Commit", _commit()],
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
        settings = "; ".join(plain(f"{key} = {v}") for key, v in values.items() if v != "")
        rows.append([site.link(name, plain(name)), executed, settings])
    return pipe_table(["Chapter", "Executed by this build", "Parameters and seeds"], rows)


def packages(_: Site) -> str:
    """The installed version of everything that roughlib asks for."""
    required = [line for line in metadata.requires("roughlib") or [] if "extra ==" not in line]
    names = [re.split(r"[^\w-]", line)[0] for line in required]
    return pipe_table(["Package", "Version"], [[name, metadata.version(name)] for name in names])


def sources(_: Site) -> str:
    """Every file that a loader accepts, with its checksum."""
    lines = [
        f"- `{folder}/{source.name}`, from `{source.address}`<br>SHA-256 `{source.sha256}`"
        for folder, each in SOURCES.items()
        for source in each
    ]
    lines += [f"- `{n}`, unpacked<br>SHA-256 `{sha256}`" for n, sha256 in UNPACKED.items()]
    return "\n".join(lines)


def citation(site: Site) -> str:
    """The book's own reference, from CITATION.cff, as text and as BibTeX."""
    cff = yaml.safe_load((site.root / "CITATION.cff").read_bytes())
    author, year = listed(each["name"] for each in cff["authors"]), str(cff["date-released"])[:4]
    fields = {"author": f"{{{author}}}", "title": cff["title"], "year": year}
    fields |= {"note": f"Version {cff['version']}", "url": cff.get("url"), "doi": cff.get("doi")}
    entry = "".join(f"  {key} = {{{value}}},\n" for key, value in fields.items() if value)
    return (
        f"> {author} ({year}). *{cff['title']}*. {fields['note']}.\n\n"
        f"```bibtex\n@misc{{roughlib,\n{entry}}}\n```"
    )


def _commit() -> str:
    if IN_CHECKOUT and (ROOT / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "describe", "--always", "--exclude=*", "--abbrev=40", "--dirty=+"]
            commit = subprocess.check_output(command, cwd=ROOT, text=True).strip()
            return f"`{commit.rstrip('+')}`" + ", with uncommitted changes" * commit.endswith("+")
    # pip notes the commit of a package that it installed from a git address.
    origin = json.loads(metadata.distribution("roughlib").read_text("direct_url.json") or "{}")
    return f"`{origin['vcs_info']['commit_id']}`" if "vcs_info" in origin else "not built from git"
