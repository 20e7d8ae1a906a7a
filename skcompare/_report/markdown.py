"""Rendering of reports and paper tables as GitHub Flavored Markdown."""

import re
from collections.abc import Sequence

from skcompare._report.paper import PaperCell, PaperTable
from skcompare._report.tables import Report, ReportTable

# An underscore within a word and a bracket before a number cannot start markup, so neither matches.
_SPECIAL_CHARACTERS = re.compile(
    r"[\\`*<>|&$#~@!]|\[(?![-+\d]|inf)|(?<=\])\(|(?<!\w)_+|(?<!_)_+(?!\w)|^[-+=]"
)
_ORDERED_LIST_MARKER = re.compile(r"^(\d+)([.)]\s)")


def render_markdown(report: Report) -> str:
    """Render `report` as Markdown, with the first conclusion in bold."""
    primary_conclusion, *other_conclusions = map(_escape_text, report.conclusions)
    blocks = [
        f"**{primary_conclusion}**",
        *other_conclusions,
        *map(_render_report_table, report.tables),
        _escape_text(f"{report.question} {report.test_description}"),
        "\n".join(f"- {_escape_text(note)}" for note in report.notes),
    ]
    return "\n\n".join(blocks).rstrip() + "\n"


def _render_report_table(table: ReportTable) -> str:
    """Render `table` with its caption and footnotes, and the name of the best model in bold."""
    rows = []
    for row_index, row in enumerate(table.rows):
        # Numeric cells contain no user input, and are more readable without escapes.
        cells = [
            text if column.is_numeric else _escape_text(text)
            for column, text in zip(table.columns, row, strict=True)
        ]
        if row_index == table.best_row_index:
            cells[0] = f"**{cells[0]}**"
        rows.append(cells)
    headers = [column.header for column in table.columns]
    body = _render_pipe_table(headers, [column.is_numeric for column in table.columns], rows)
    caption = [f"{_escape_text(table.caption)}:"] if table.caption else []
    return "\n\n".join([*caption, body, *map(_escape_text, table.footnotes)])


def render_paper_markdown(tables: Sequence[PaperTable]) -> str:
    """Render the paper `tables` as Markdown, each preceded by its caption."""
    blocks = []
    for table in tables:
        rows = [[_escape_text(name), *map(_render_paper_cell, cells)] for name, cells in table.rows]
        blocks += [
            _escape_text(table.caption),
            _render_pipe_table(table.headers, [False] * len(table.headers), rows),
        ]
    return "\n\n".join(blocks) + "\n"


def _render_paper_cell(cell: PaperCell) -> str:
    """Render the value of `cell`, its interval or standard deviation, and its superscript."""
    score = f"**{cell.value}**" if cell.is_best else cell.value
    spread = cell.interval or (cell.sd and f"± {cell.sd}")
    return f"{score} {spread}".rstrip() + (cell.superscript and f"<sup>{cell.superscript}</sup>")


def _render_pipe_table(
    headers: Sequence[str], is_right_aligned: Sequence[bool], rows: Sequence[list[str]]
) -> str:
    """Render a pipe table from unescaped `headers` and already escaped `rows`."""
    delimiters = ["---:" if is_right else ":---" for is_right in is_right_aligned]
    lines = [list(map(_escape_text, headers)), delimiters, *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _escape_text(text: str) -> str:
    """Collapse the whitespace in `text`, and escape the characters that could start markup."""
    line = " ".join(text.split())
    line = _SPECIAL_CHARACTERS.sub(
        lambda match: "".join(f"\\{character}" for character in match[0]), line
    )
    return _ORDERED_LIST_MARKER.sub(r"\1\\\2", line)
