"""Rendering of a report as plain text."""

from collections.abc import Sequence
from textwrap import fill
from unicodedata import combining, east_asian_width

from skcompare._report.tables import Report, ReportColumn, ReportTable, partition_columns

_MAX_LINE_WIDTH = 100


def render_text(report: Report) -> str:
    """Render `report` as plain text, wrapped at `_MAX_LINE_WIDTH` characters."""
    footer = [
        _wrap_paragraphs([report.question, report.test_description]),
        _wrap_paragraphs(report.notes, bullet="- "),
    ]
    blocks = [
        _wrap_paragraphs(report.conclusions),
        *map(_render_table, report.tables),
        "\n".join(footer).rstrip(),
    ]
    return "\n\n".join(blocks)


def _render_table(table: ReportTable) -> str:
    """Render `table`, split into blocks of columns if it is too wide. Row names are repeated."""
    row_names, *columns = map(_pad_column, table.columns)
    # A terminal wraps long rows at arbitrary positions, so long names get separate lines.
    if _measure_width(row_names[0]) > _MAX_LINE_WIDTH // 2:
        row_names = ["", *(f"{_wrap_paragraphs([name])}\n" for name in table.columns[0].cells)]
    available_width = _MAX_LINE_WIDTH - _measure_width(row_names[0])
    widths = [_measure_width(column[0]) for column in columns]

    blocks = []
    for column_indices in partition_columns(widths, available_width):
        rows = zip(row_names, *(columns[index] for index in column_indices), strict=True)
        blocks.append("\n".join("  ".join(row).rstrip() for row in rows))
    caption = table.caption and _wrap_paragraphs([f"{table.caption}:"])
    return "\n".join([caption, "\n\n".join(blocks), _wrap_paragraphs(table.footnotes)]).strip("\n")


def _pad_column(column: ReportColumn) -> list[str]:
    """Return the header and cells of `column` padded to equal width, numbers right-aligned."""
    cells = [" ".join(cell.splitlines()) for cell in (column.header, *column.cells)]
    width = max(map(_measure_width, cells))
    paddings = (" " * (width - _measure_width(cell)) for cell in cells)
    return [
        padding + cell if column.is_numeric else cell + padding
        for cell, padding in zip(cells, paddings, strict=True)
    ]


def _measure_width(text: str) -> int:
    """Return the terminal width of `text`: a wide character counts 2, and a combining one 0."""
    if text.isascii():
        return len(text)
    base_characters = [character for character in text if not combining(character)]
    n_wide = sum(east_asian_width(character) in "WF" for character in base_characters)
    return len(base_characters) + n_wide


def _wrap_paragraphs(paragraphs: Sequence[str], bullet: str = "") -> str:
    """Wrap each of `paragraphs`, prefix it with `bullet`, and join them with newlines."""
    return "\n".join(
        fill(
            # NUL acts as a non-breaking space, so that no line ends in "p =".
            paragraph.replace("p = ", "p\0=\0").replace("p < ", "p\0<\0"),
            _MAX_LINE_WIDTH,
            initial_indent=bullet,
            subsequent_indent=" " * len(bullet),
            break_on_hyphens=False,
        ).replace("\0", " ")
        for paragraph in paragraphs
    )
