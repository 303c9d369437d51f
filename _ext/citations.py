"""The works that the book cites, and how to cite the book."""

from datetime import UTC, datetime
from importlib import metadata
from typing import Any
from urllib.parse import quote

import yaml
from pybtex.database import Entry, parse_file
from pybtex.richtext import Text

from _ext.built import Site
from _ext.provenance import commit_in_words
from roughlib.book import latex, origin
from roughlib.book.text import listed, plain

Author = dict[str, str]  # a person or an entity, as the Citation File Format has them
_NAME_PARTS = ["given-names", "name-particle", "family-names", "name-suffix"]


def references(site: Site, keyword: str) -> str:
    """The entries of references.bib that have this keyword. An entry's key is its anchor."""
    entries = parse_file(site.root / "chapters" / "references.bib").entries.values()
    chosen = [entry for entry in entries if entry.fields.get("keywords") == keyword]
    return "\n\n".join(
        f"{{#{e.key} .cited}}\n{_reference(e)}" for e in sorted(chosen, key=_reference)
    )


def citation(site: Site) -> str:
    """The book's own reference, as text and as BibTeX."""
    # Read as text, so that version 1.10 keeps its zero and Dr No stays a name.
    cff = yaml.load((site.root / "CITATION.cff").read_bytes(), yaml.BaseLoader)
    return cite(cff, origin.commit(), origin.address(site.root))


def cite(cff: dict[str, Any], commit: str, repository: str) -> str:
    """The reference for the content of a CITATION.cff, of which few fields are required."""
    year = cff.get("date-released", "")[:4] or str(datetime.now(UTC).year)
    version = cff.get("version") or metadata.version("roughlib")
    note = f"Version {version}" + (f", commit {commit_in_words(commit, 12)}" if commit else "")
    dois = [each["value"] for each in cff.get("identifiers", []) if each["type"] == "doi"]
    doi = cff.get("doi") or next(iter(dois), "")
    url = cff.get("url") or cff.get("repository-code") or repository
    fields = {
        "author": " and ".join(map(_bibtex_name, cff["authors"])),
        "title": f"{{{latex.escape(cff['title'])}}}",  # braces keep its capitals
        "year": year,
        "note": latex.escape(note.replace("`", "")),
        "url": url,
        "doi": doi,
    }
    entry = "".join(f"  {key} = {{{value}}},\n" for key, value in fields.items() if value)
    authors = listed(plain(_name(author)) for author in cff["authors"])
    links = [f"<{url}>" if url else "", _doi(doi) if doi else ""]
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


def _reference(entry: Entry) -> str:
    field = {key.lower(): _words(value) for key, value in entry.fields.items()}
    authors = listed(_words(str(person)) for person in entry.persons["author"])
    where = [f"*{field[key]}*" for key in ("journal", "booktitle", "publisher") if key in field]
    if "volume" in field:
        where.append(field["volume"] + (f"({field['number']})" if "number" in field else ""))
    where += [field[key] for key in ("pages", "note") if key in field]
    parts = [f"{authors} ({field['year']})", field["title"], ", ".join(where)]
    if doi := entry.fields.get("doi"):
        parts.append(_doi(doi))
    if eprint := entry.fields.get("eprint"):
        parts.append(f"[arXiv:{eprint}](https://arxiv.org/abs/{eprint})")
    if url := entry.fields.get("url"):
        parts.append(f"<{url}>")
    return ". ".join(filter(None, parts))


def _words(tex: str) -> str:
    return plain(Text.from_latex(tex))


def _doi(doi: str) -> str:
    return f"[doi:{plain(doi)}](https://doi.org/{quote(doi)})"
