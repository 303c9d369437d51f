"""What a reader can take away from a rendered site: the article as a PDF, and pages as Markdown."""

import io
import re
import sys
from pathlib import Path

from bs4 import BeautifulSoup, SoupStrainer
from markdownify import MarkdownConverter
from matplotlib import rc_context
from matplotlib.figure import Figure
from pypdf import PdfReader, PdfWriter

from _ext.provenance import commit_in_words
from roughlib.book import origin
from roughlib.book.contents import ARTICLE
from roughlib.book.images import VECTOR_SETTINGS

NO_BROWSER = "Stored with the release. The website had no browser to print it, and may be newer."
ONLY_ONLINE = """script, .headerlink, .toctree-wrapper, .citation > .label, .screen-only,
    .table-download, :is(caption, figcaption) a.download, :is(.entry, .folded) > summary"""


def article(root: Path, site: Path) -> None:
    """Print the article into the site. Without a browser, serve the stored copy, marked as such."""
    try:
        from _ext import pdf  # Playwright is optional

        printed = site.parent / ARTICLE.name  # what `--save` stores, so it names no commit
        pdf.save(pdf.article, site, printed)
        commit = commit_in_words(origin.commit(), 12).replace("`", "")
        remark = f"Printed from commit {commit}." if commit else ""
    except (ModuleNotFoundError, OSError) as error:
        print(f"The site has the stored {ARTICLE}, which says so. {error}", file=sys.stderr)
        printed, remark = root / ARTICLE, NO_BROWSER
        if address := origin.address(root):
            remark += f"\nCite it with the address {address}"
    paper, stamp = PdfWriter(clone_from=printed), io.BytesIO()
    sheet = Figure(figsize=(8.27, 11.69))  # A4
    sheet.text(0.5, 0.96, remark, size=8, family="STIXGeneral", ha="center", parse_math=False)
    with rc_context(VECTOR_SETTINGS):
        sheet.savefig(stamp, format="pdf", transparent=True)
    paper.pages[0].merge_page(PdfReader(stamp).pages[0])
    paper.write(site / ARTICLE.name)


def markdown(page: Path) -> str:
    """A rendered page as plain Markdown, with its numbers, citations and references filled in."""
    content = BeautifulSoup(page.read_bytes(), "html.parser", parse_only=SoupStrainer("article"))
    for unwanted in content.select(ONLY_ONLINE):
        unwanted.extract()
    for link in content.select("a:not([href^=http])"):  # the book's other files are not there
        link.unwrap()
    for image in content.select("img"):  # the download lies one folder deeper, in _sources
        image["src"] = f"../{image['src']}"
    for maths in content.select(".math"):
        maths.string = re.sub(r"\\[()]", "$", re.sub(r"\\[\[\]]", "$$", maths.text))
    return MarkdownConverter(heading_style="atx", escape_underscores=False).convert_soup(content)
