"""Tables as LaTeX that needs only the booktabs package."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import pandas as pd

from roughlib.book.text import Formats, cells, flat
from roughlib.paths import replacing

LINE = 68  # characters that fit across a page
LONG = 28  # a column of words that is wider than this may wrap
_WORDS = """model gap verdict precision recall popularity catalogue coverage candidates skipped
    users ratings hits users_with_hits"""
_HEADINGS = {name: name.replace("_", " ").capitalize() for name in _WORDS.split()}
_HEADINGS |= {"mae": "MAE", "rmse": "RMSE", "ndcg": "nDCG", "auc": "AUC"}
_HEADINGS |= {
    "pooled_mae": "Pooled MAE",
    "pooled_rmse": "Pooled RMSE",
    "p_equal": "p (equivalence)",
}
_SPECIAL = {sign: "\\" + sign for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "[": "{[}",  # at the start of a row, LaTeX would take this or a star for an option of \\
    "]": "{]}",
    "*": "{*}",
    "\xa0": "~",
    "\u202f": r"\,",
    "\u2009": r"\,",
    "−": "$-$",
    "′": "$'$",
}
_MATHS = """≤leq ≥geq ≠neq ≈approx ∞infty ∈in ∉notin ⊂subset ⊆subseteq ⊃supset ⊇supseteq ∪cup ∩cap
    ∅emptyset ±pm ×times ÷div ·cdot →to ←gets ⇒Rightarrow ⇔Leftrightarrow ↔leftrightarrow ↑uparrow
    ↓downarrow ∑sum √surd ✓surd ★star αalpha βbeta γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota
    κkappa λlambda μmu νnu ξxi πpi ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta
    ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega"""
_SPECIAL |= {pair[0]: f"$\\{pair[1:]}$" for pair in _MATHS.split()}
# What pdfLaTeX cannot set with its default fonts: all but most Latin letters and common signs.
_FOREIGN = re.compile(r"(?:[ÐÞðþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲų]|[^ -~À-ž–—‘’“”…°§©®™£€¿¡¼½¾²³])+")


def to_latex(
    frame: pd.DataFrame,
    path: str | Path | None = None,
    formats: Formats = ".3f",
    caption: str = "",
    label: str = "",
) -> str:
    r"""A table, such as the result of `rl.compare`, as LaTeX. Written to `path` if one is given.

    Put `\usepackage{booktabs}` in the preamble. Text is escaped, and an interval is one cell.
    `formats` is a format for all decimals, or one for each column. With a `caption` the table
    floats, and `label` names it. A table that is too wide shrinks if graphicx is loaded, so choose
    the columns that you need. Scripts other than Latin need XeLaTeX or LuaLaTeX, and a font:
    pdfLaTeX prints a question mark for them.

    The library's own columns get a paper's headers, such as "nDCG gap". The model that the others
    are set against has an empty gap, and a `p` or `p_equal` under 0.001 is printed as "< 0.001".

    >>> from roughlib.book import to_latex
    >>> errors = pd.DataFrame({"MAE": [0.767, 0.779]}, index=["UBCF", "CBCF_2"])
    >>> print(to_latex(errors, formats=".2f"))
    % Needs \usepackage{booktabs}
    \begin{tabular}{lr}
    \toprule
     & MAE \\
    \midrule
    UBCF & 0.77 \\
    CBCF\_2 & 0.78 \\
    \bottomrule
    \end{tabular}
    """
    if label and not (caption and re.fullmatch(r"[\w:./-]+", label)):
        raise ValueError("A label needs a caption, and may hold only letters, digits and _ : . / -")
    header, rows, numeric = cells(frame, formats)
    for place, (name, column) in enumerate(flat(frame).items()):
        header[place] = _heading(header[place])
        for row, value in zip(rows, column if name in ("p", "p_equal") else []):
            if isinstance(value, float) and value < 0.001:
                row[place] = "< 0.001"
    above = []
    if isinstance(frame, pd.DataFrame) and frame.columns.nlevels > 1:
        of_index = len(header) - len(frame.columns)
        header[of_index:] = [_heading(str(name[-1])) for name in frame.columns]
        for depth in range(1, frame.columns.nlevels):
            above += _spanning([name[:depth] for name in frame.columns], of_index)
    header, *rows = [[escape(cell) for cell in row] for row in [header, *rows]]
    text = table(header, rows, numeric, escape(caption), label, above)
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(f"{text}\n", encoding="utf-8")
    return text


def _heading(name: str) -> str:
    """A column of the library's tables as a paper names it. Any other name stays as it is."""
    if (measure := name.removesuffix("_gap")) in _HEADINGS:
        return _HEADINGS[measure] + name.removeprefix(measure).replace("_", " ")
    return name


def escape(text: str) -> str:
    """LaTeX that shows `text` as it is, on one line."""
    one_line = re.sub(r"[\x00-\x20\x7f]+", " ", unicodedata.normalize("NFC", text))
    escaped = re.sub("-(?=-)", "-{}", one_line.translate(str.maketrans(_SPECIAL)))
    return _FOREIGN.sub(r"\\ifdefined\\Umathcode{}\g<0>\\else?\\fi{}", escaped)


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[str]],
    right: Sequence[bool],
    caption: str = "",
    label: str = "",
    above: Sequence[str] = (),
) -> str:
    """A table of cells that are LaTeX already.

    `right` marks right-aligned columns, and `above` holds any lines over the header.
    """
    columns = ["r" if flag else "l" for flag in right]
    widths = [max(map(_width, column)) for column in zip(header, *rows)]
    if _total(widths) > LINE:
        header, columns, widths = _narrowed(header, rows, columns)
    head, *body = [" & ".join(row) + r" \\" for row in [header, *rows]]
    lines = [rf"\begin{{tabular}}{{{''.join(columns)}}}", r"\toprule", *above, head]
    lines += [r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    if _total(widths) > LINE:
        unless_loaded = r"{\providecommand{\resizebox}[3]{#3}% with graphicx, it shrinks to fit"
        lines = [unless_loaded, r"\noindent\resizebox{\linewidth}{!}{%", *lines, r"\unskip}\par}"]
    if caption:
        title = rf"\caption{{{caption}}}" + (rf"\label{{{label}}}" if label else "")
        opening = [r"\begin{table}", r"\centering\small", title, r"\smallskip"]
        lines = [*opening, *lines, r"\end{table}"]
    return "\n".join([r"% Needs \usepackage{booktabs}", *lines])


def _spanning(names: Sequence[tuple], skipped: int) -> list[str]:
    """An upper level of a header and its rules. Neighbours with one name share a cell."""
    shown, rules, last = [""] * skipped, [], skipped
    for name, group in groupby(names):
        width = len(list(group))
        shown.append(rf"\multicolumn{{{width}}}{{c}}{{{escape(_heading(str(name[-1])))}}}")
        rules.append(rf"\cmidrule(lr){{{last + 1}-{last + width}}}")
        last += width
    return [" & ".join(shown) + r" \\", "".join(rules)]


def _narrowed(
    header: Sequence[str], rows: Sequence[Sequence[str]], columns: Sequence[str]
) -> tuple[list[str], list[str], list[int]]:
    """A wide table's header, columns and widths, once long text wraps and long names stack."""
    widths = [max([8, *(_width(row[i]) for row in rows)]) for i in range(len(header))]
    long = [i for i, width in enumerate(widths) if width > LONG and columns[i] == "l"]
    room = LINE - _total([0 if i in long else width for i, width in enumerate(widths)])
    header, columns = list(header), list(columns)
    for i, name in enumerate(header):
        if i in long:
            widths[i] = min(widths[i], max(room // len(long), 16))
            columns[i] = rf"p{{{widths[i] / LINE:.2f}\linewidth}}"
        else:
            lines = [name]
            if not re.search("[${]", name):  # a line cannot end inside a group
                lines = textwrap.wrap(name, widths[i], break_long_words=False) or lines
            if len(lines) > 1:
                header[i] = rf"\shortstack[{columns[i]}]{{" + r"\\".join(lines) + "}"
            widths[i] = max(widths[i], *map(_width, lines))
    return header, columns, widths


def _width(cell: str) -> int:
    """About how many characters a cell prints."""
    return len(re.sub(r"\\[a-zA-Z]+|[${}\\]", "", cell))


def _total(widths: Sequence[int]) -> int:
    return sum(widths) + 2 * len(widths)  # with the gaps between columns
