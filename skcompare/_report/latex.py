"""Rendering of paper tables as LaTeX. The output requires only the booktabs package."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from skcompare._report.paper import PaperCell, PaperTable
from skcompare._report.tables import partition_columns

_CHARACTER_ESCAPES = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "≤": r"$\le$",
    "≥": r"$\ge$",
    "±": r"$\pm$",
    "²": r"$^2$",
    "↑": r"$\uparrow$",
    "↓": r"$\downarrow$",
    # At the start of a row, these two would be parsed as options of the preceding line break.
    "[": "{[}",
    "*": "{*}",
}
_GREEK_CAPITALS = {"GAMMA", "DELTA", "THETA", "LAMBDA", "XI", "PI", "SIGMA", "PHI", "PSI", "OMEGA"}
# In characters: the text width of a one-column article in the small font size.
_PAGE_WIDTH = 76
# In lines: the height of its page below a caption, and the height of a table's header.
_PAGE_HEIGHT = 43
_HEADER_HEIGHT = 3
# In characters. Longer headers are always wrapped, and longer row names if the table is too wide.
_MAX_HEADER_WIDTH = 14
_MAX_ROW_NAME_WIDTH = 26


class _Layout(NamedTuple):
    """The arrangement of a table on the page. Widths are in characters, and heights in lines."""

    #: The column indices of each tabular environment.
    column_blocks: list[range]
    #: Whether intervals and standard deviations are placed below their scores.
    is_stacked: bool
    row_name_width: int
    row_height: int


def render_latex(tables: Sequence[PaperTable], label: str) -> str:
    """Render `tables` as LaTeX floats labeled `label`, `label`-2, `label`-3 and so on.

    Raise ValueError unless `label` consists of ASCII letters, digits and any of "_:./-".
    """
    if not re.fullmatch(r"[\w:./-]+", label, re.ASCII):
        raise ValueError(
            f"label must contain only ASCII letters, digits and any of _:./-; got {label!r}."
        )
    labels = [label, *(f"{label}-{number}" for number in range(2, len(tables) + 1))]
    return "\n\n".join(map(_render_table, tables, labels, strict=True)) + "\n"


def _render_table(table: PaperTable, label: str) -> str:
    """Render `table` as one float per page. Only the first float has `label`."""
    layout = _compute_layout(table)
    pages: list[list[str]] = [[]]
    remaining_height = _PAGE_HEIGHT
    row_blocks = _partition_rows(table, layout)
    for column_indices, row_indices in product(layout.column_blocks, row_blocks):
        height = _HEADER_HEIGHT + len(row_indices) * layout.row_height
        if pages[-1] and height > remaining_height:
            pages.append([])
            remaining_height = _PAGE_HEIGHT
        pages[-1].append("\n".join(_render_tabular(table, layout, column_indices, row_indices)))
        remaining_height -= height

    caption = rf"\caption{{{_escape_text(table.caption)}}}"
    continuation_caption = rf"\caption{{Table~\ref{{{label}}}, continued.}}"
    floats = [_render_float(f"{caption}\n\\label{{{label}}}", pages[0])]
    floats += [_render_float(continuation_caption, page) for page in pages[1:]]
    return "\n\n".join(floats)


def _render_float(caption_commands: str, tabulars: Sequence[str]) -> str:
    """Render a table environment that contains `caption_commands` and then `tabulars`."""
    lines = [
        r"\begin{table}",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        caption_commands,
        r"\smallskip",
        "\n\\par\\medskip\n".join(tabulars),
        r"\end{table}",
    ]
    return "\n".join(lines)


def _compute_layout(table: PaperTable) -> _Layout:
    """Fit `table` to the page width: first stack spreads below scores, then split the columns."""
    row_names, rows = zip(*table.rows, strict=True)
    min_name_width = min(max(map(len, row_names)), _MAX_ROW_NAME_WIDTH)
    columns = list(zip(table.headers[1:], zip(*rows, strict=True), strict=True))
    for is_stacked in (False, True):
        widths = [_estimate_column_width(header, cells, is_stacked) for header, cells in columns]
        column_blocks = partition_columns(widths, _PAGE_WIDTH - min_name_width)
        if len(column_blocks) == 1:
            break
    name_width = max(min_name_width, _PAGE_WIDTH - sum(widths) - 2 * len(widths))
    is_stacked &= any(cell.sd or cell.interval for row in rows for cell in row)
    row_height = max(1 + is_stacked, *(len(_wrap_text(name, name_width)) for name in row_names))
    return _Layout(column_blocks, is_stacked, name_width, row_height)


def _partition_rows(table: PaperTable, layout: _Layout) -> list[range]:
    """Partition the row indices of `table` into ranges that each fit on one page."""
    indices = range(len(table.rows))
    rows_per_page = max((_PAGE_HEIGHT - _HEADER_HEIGHT) // layout.row_height, 1)
    return [indices[start : start + rows_per_page] for start in indices[::rows_per_page]]


def _estimate_column_width(header: str, cells: Sequence[PaperCell], is_stacked: bool) -> int:
    """Estimate the width in characters of a column with this `header` and these `cells`."""
    widths = [max(map(len, _wrap_text(header, _MAX_HEADER_WIDTH)))]
    for cell in cells:
        # The factors 0.7 and 0.8 are the relative font sizes of superscripts and stacked spreads.
        score_width = len(cell.value) + 0.7 * len(cell.superscript)
        spread_width = len(cell.interval) or (cell.sd and len(cell.sd) + 3) or 0
        if is_stacked:
            widths.append(round(max(score_width, 0.8 * spread_width)))
        else:
            widths.append(round(score_width + spread_width + 1))
    return max(widths)


def _render_tabular(
    table: PaperTable, layout: _Layout, column_indices: range, row_indices: range
) -> Iterator[str]:
    """Yield the lines of a tabular environment with the selected columns and rows of `table`.

    `column_indices` do not count the column of row names, which is always included.
    """
    yield rf"\begin{{tabular}}{{{'l' * (1 + len(column_indices))}}}"
    yield r"\toprule"
    headers = [table.headers[0], *(table.headers[1 + index] for index in column_indices)]
    yield _render_row([_render_text(header, _MAX_HEADER_WIDTH, "b") for header in headers])
    for row_index in row_indices:
        name, row = table.rows[row_index]
        if row_index in (row_indices[0], len(table.rows) - table.n_summary_rows):
            yield r"\midrule"
        cells = [_render_cell(row[index], layout.is_stacked) for index in column_indices]
        yield _render_row([_render_text(name, layout.row_name_width, "t"), *cells])
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _render_row(cells: Sequence[str]) -> str:
    """Join already rendered `cells` into one row of a tabular environment."""
    return " & ".join(cells) + r" \\"


def _render_cell(cell: PaperCell, is_stacked: bool) -> str:
    """Render `cell`, with its spread below the score if `is_stacked` and otherwise beside it."""
    score = _render_math(cell.value, is_bold=cell.is_best)
    symbols = cell.superscript.replace("\N{EN DASH}", "--")
    superscript = symbols and rf"\textsuperscript{{{symbols}}}"
    if not (cell.interval or cell.sd):
        return score + superscript
    spread = _render_math(cell.interval) if cell.interval else rf"$\pm$ {_render_math(cell.sd)}"
    if is_stacked:
        return _stack_lines([score + superscript, rf"\scriptsize {spread}"], "t")
    return f"{score} {spread}{superscript}"


def _render_math(number: str, is_bold: bool = False) -> str:
    """Render a formatted `number` or interval in math mode, converting exponents and "inf"."""
    text = re.sub(r"e\+?(-?)0?(\d+)", r"\\times10^{\1\2}", number).replace("inf", r"\infty")
    return rf"$\mathbf{{{text}}}$" if is_bold else f"${text}$"


def _wrap_text(text: str, width: int) -> list[str]:
    """Split `text` into lines of about `width` characters.

    A longer word, such as a class name, is split before a capital letter or after any of "_(=".
    """
    tokens = [
        token
        for word in re.findall(r"\S+\s*", text)
        for token in (
            re.split(r"(?<=[a-z])(?=[A-Z])|(?<=[_(=])", word) if len(word) > width else [word]
        )
    ]
    lines = [""]
    for token in tokens:
        if len(lines[-1]) > 4 and len(lines[-1] + token.rstrip()) > width:
            lines.append("")
        lines[-1] += token
    return lines


def _render_text(text: str, width: int, alignment: str) -> str:
    """Render `text` as one cell wrapped at `width`, with vertical `alignment` "t" or "b"."""
    lines = [_escape_text(line) for line in _wrap_text(text, width)]
    return lines[0] if len(lines) == 1 else _stack_lines(lines, alignment)


def _stack_lines(lines: Sequence[str], alignment: str) -> str:
    """Stack already rendered `lines` in one cell, with vertical `alignment` "t" or "b"."""
    return rf"\begin{{tabular}}[{alignment}]{{@{{}}l@{{}}}}{r'\\'.join(lines)}\end{{tabular}}"


def _escape_text(text: str) -> str:
    """Collapse the whitespace in `text`, and escape it so that LaTeX typesets it literally."""
    escaped = "".join(map(_escape_character, " ".join(text.split())))
    # LaTeX typesets two hyphens as a dash, and a straight quote as a closing quote.
    escaped = re.sub(r"-(?=-)", "-{}", escaped)
    return re.sub(r"(?<!\S)'(?=\w)", "`", escaped)


def _escape_character(character: str) -> str:
    """Return the LaTeX source for `character`."""
    # pdflatex supports Greek only in math mode, and only letters that differ from Latin ones.
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    name = greek[2].replace("LAMDA", "LAMBDA") if greek else ""
    if greek and greek[1] == "SMALL" and name != "OMICRON":
        return f"$\\{name.lower()}$"
    if name in _GREEK_CAPITALS:
        return f"$\\{name.title()}$"
    return _CHARACTER_ESCAPES.get(character, character)
