"""Where this copy of the book comes from: its commit, its packages and its repository."""

import json
import os
import re
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from roughlib.paths import IN_CHECKOUT, ROOT


def commit() -> str:
    """The commit, with a + if files have changed since. Empty if this copy is not from git."""
    if IN_CHECKOUT and (ROOT / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "describe", "--always", "--exclude=*", "--abbrev=40", "--dirty=+"]
            return subprocess.check_output(command, cwd=ROOT, text=True).strip()
    # pip notes the commit of a package that it installed from a git address.
    origin = json.loads(metadata.distribution("roughlib").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "")


def versions() -> dict[str, str]:
    """The installed version of each package that roughlib or its rivals ask for."""
    wanted = [r for r in metadata.requires("roughlib") or [] if "extra" not in r or "rivals" in r]
    installed = {d.name.lower().replace("_", "-"): d.version for d in metadata.distributions()}
    names = [re.split(r"[^\w-]", line)[0] for line in wanted]
    return {name: installed[name] for name in names if name in installed}


def address(root: Path = ROOT) -> str:
    """The repository's web address, from ROUGHLIB_REPOSITORY or _config.yml. It may be empty."""
    config = yaml.safe_load((root / "_config.yml").read_bytes())
    given = os.environ.get("ROUGHLIB_REPOSITORY") or (config.get("repository") or {}).get("url")
    return web_address(given) if given else ""


def web_address(given: str) -> str:
    """The page of the repository at an address that git can clone."""
    url = urlsplit(re.sub(r"^[\w.-]+@([\w.-]+):/?", r"ssh://\1/", given.strip()))
    if url.scheme == "file":
        return url.geturl()
    path = url.path.strip("/").removesuffix(".git")
    host = (url.hostname or "").removeprefix("www.")  # without a password, which would be published
    inner_page = "/-/" in path or (host in ("github.com", "codeberg.org") and path.count("/") != 1)
    if url.scheme not in ("https", "http", "ssh") or not host or not path or inner_page:
        raise ValueError(
            "The repository's address, in _config.yml or ROUGHLIB_REPOSITORY, must be that of its "
            "front page, such as https://github.com/OWNER/NAME."
        )
    if url.scheme == "ssh":
        return f"https://{host}/{path}"
    return f"{url.scheme}://{url.netloc.rpartition('@')[2].lower().removeprefix('www.')}/{path}"
