"""The works that the book cites, and how to cite the book."""

from pybtex.database import parse_file
from pybtex.style.formatting.plain import Style

from roughlib.book.site import Site


def references(site: Site, keyword: str) -> str:
    """The entries of references.bib that have this keyword. An entry's key is its anchor."""
    entries = parse_file(site.root / "chapters" / "references.bib").entries.values()
    chosen = [entry for entry in entries if entry.fields["keywords"] == keyword]
    return "\n\n".join(
        f"{{#{entry.key} .reference-entry}}\n{entry.text.render_as('markdown')}"
        for entry in Style().format_entries(chosen)
    )
