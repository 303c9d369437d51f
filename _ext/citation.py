"""The works that the book cites, and how to cite the book."""

from collections import defaultdict
from datetime import UTC, datetime
from functools import partial
from importlib import metadata
from string import ascii_lowercase
from typing import Any
from urllib.parse import quote

import yaml
from sphinx.application import Sphinx
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle

from _ext.provenance import commit_in_words
from _ext.site import Site
from roughlib.book import latex, origin
from roughlib.book.text import listed, plain

Author = dict[str, str]  # a person or an entity, as the Citation File Format has them
_NAME_PARTS = ["given-names", "name-particle", "family-names", "name-suffix"]


def complete_references(app: Sphinx) -> None:
    """Make up for the plain style, which neither letters years nor gives a volume without pages."""
    entries = app.env.domaindata["cite"]["bibdata"].data.entries.values()
    alike = defaultdict(list)
    for entry in sorted(entries, key=lambda entry: entry.fields["title"]):
        fields = entry.fields
        if "journal" in fields and "volume" in fields and "pages" not in fields:
            issue = f"({fields['number']})" if "number" in fields else ""
            fields["journal"] += f", {fields.pop('volume')}{issue}"
        names = [" ".join(person.last_names) for person in entry.persons.get("author", [])]
        cited = names if len(names) < 3 else [names[0], "et al."]
        alike[*cited, fields.get("year", "")].append(fields)
    for (*_, year), works in alike.items():
        for fields, letter in zip(works, ascii_lowercase if len(works) > 1 else ""):
            fields["year"] = year + letter


def register_style() -> None:
    """Let sphinxcontrib-bibtex cite as the chapters do: Steck (2019), in round brackets."""
    brackets = BracketStyle(left="(", right=")", sep="; ")
    style: Any = partial(
        AuthorYearReferenceStyle, bracket_textual=brackets, bracket_parenthetical=brackets
    )
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round", style)


def references() -> str:
    """The works that a page cites. Its citations still lead to the book's bibliography."""
    return "```{bibliography}\n:filter: docname in docnames\n:list: bullet\n```"


def citation(site: Site) -> str:
    """The book's own reference, as text and as BibTeX."""
    # Read as text, so that version 1.10 keeps its zero and Dr No stays a name.
    cff = yaml.load((site.root / "CITATION.cff").read_bytes(), yaml.BaseLoader)
    return cite(cff, origin.commit(), origin.address(site.root))


def cite(cff: dict[str, Any], commit: str, repository: str) -> str:
    """The reference for the content of a CITATION.cff, of which few fields are required."""
    year = cff.get("date-released", "")[:4] or str(datetime.now(UTC).year)
    version = cff.get("version") or metadata.version("roughlib")
    commit = f", commit {commit_in_words(commit, 12)}" if commit else ""
    dois = [each["value"] for each in cff.get("identifiers", []) if each["type"] == "doi"]
    doi = cff.get("doi") or next(iter(dois), "")
    url = cff.get("url") or cff.get("repository-code") or repository
    fields = {
        "author": " and ".join(map(_bibtex_name, cff["authors"])),
        "title": f"{{{latex.escape(cff['title'])}}}",  # braces keep its capitals
        "year": year,
        "note": latex.escape(f"Version {version}{commit}".replace("`", "")),
        "url": url,
        "doi": doi,
    }
    entry = "".join(f"  {key} = {{{value}}},\n" for key, value in fields.items() if value)
    authors = listed(plain(_name(author)) for author in cff["authors"])
    links = [f"<{url}>" if url else "", _doi(doi) if doi else ""]
    note = f'Version {version}<span class="commit">{commit}</span>'
    text = f"{authors} ({year}). *{plain(cff['title'])}*. {note}. {' '.join(links)}".rstrip()
    return f"{{.own-citation}}\n> {text}\n\n```bibtex\n@misc{{roughlib,\n{entry}}}\n```"


def _name(author: Author) -> str:
    person = " ".join(author[part] for part in _NAME_PARTS if part in author)
    if name := author.get("name") or person or author.get("alias"):
        return name
    raise ValueError("Each author in CITATION.cff needs family-names, a name or an alias.")


def _bibtex_name(author: Author) -> str:
    """BibTeX reads "von Last, Jr, First", and takes what is in braces as one word."""
    if "family-names" not in author or "given-names" not in author:
        return f"{{{latex.escape(_name(author))}}}"
    given, particle, family, suffix = (latex.escape(author.get(p, "")) for p in _NAME_PARTS)
    family = f"{{{family}}}" if " " in family else family
    return ", ".join(filter(None, [f"{particle} {family}".strip(), suffix, given]))


def _doi(doi: str) -> str:
    return f"[doi:{plain(doi)}](https://doi.org/{quote(doi)})"
