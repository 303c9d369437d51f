"""The buttons that need the repository's address.

The theme has its own, but they fail on Codeberg, and give Binder a wrong address for most hosts.
"""

from typing import Any
from urllib.parse import quote, urlencode, urlsplit

Button = dict[str, Any]
NEW_ISSUE = {"github.com": "issues/new", "gitlab.com": "-/issues/new", "codeberg.org": "issues/new"}


def launch(address: str, branch: str, notebook: str) -> Button:
    """Links that open a notebook on Binder and, for GitHub alone, on Colab."""
    url = urlsplit(address)
    project = url.path.strip("/")
    specs = {"github.com": f"gh/{project}", "gitlab.com": f"gl/{quote(project, safe='')}"}
    spec = specs.get(url.netloc, f"git/{quote(address, safe='')}")
    query = urlencode({"urlpath": f"lab/tree/{notebook}"})
    binder = f"https://mybinder.org/v2/{spec}/{quote(branch, safe='')}?{query}"
    links = [_link("Binder", binder, "_static/images/logo_binder.svg")]
    if url.netloc == "github.com":
        colab = f"https://colab.research.google.com/github/{project}/blob/"
        colab += quote(f"{branch}/{notebook}")
        links.append(_link("Colab", colab, "_static/images/logo_colab.png"))
    return _group("launch-buttons", "Run this chapter online", "fas fa-rocket", links)


def source(address: str) -> Button:
    """Links to the repository and, on a host that we know, to a new issue."""
    links = [_link("Repository", address, "fab fa-git-alt")]
    if path := NEW_ISSUE.get(urlsplit(address).netloc):
        links.append(_link("Open an issue", f"{address}/{path}", "fas fa-lightbulb"))
    return _group("source-buttons", "The source", "fab fa-git-alt", links)


def _link(text: str, url: str, icon: str) -> Button:
    return {"type": "link", "text": text, "url": url, "icon": icon}


def _group(label: str, tooltip: str, icon: str, links: list[Button]) -> Button:
    return {"type": "group", "label": label, "tooltip": tooltip, "icon": icon, "buttons": links}
