"""Rendering of a report as an HTML fragment.

Styles are inline, since some viewers remove style sheets. Colors are translucent, so that they
suit light and dark backgrounds.
"""

from base64 import b64encode
from collections.abc import Sequence
from html import escape

from skcompare._report.tables import Report, ReportColumn, ReportTable

_BORDER_STYLE = "border-bottom:1px solid rgba(128,128,128,.5)"
_CONCLUSION_STYLE = "border-left:4px solid #0072b2;padding:.3em .7em;margin:0 0 .4em"
_SMALL_TEXT_STYLE = "font-size:.92em;opacity:.85"
_TABLE_STYLE = (
    "border-collapse:collapse;margin:.2em 0;color:inherit;font-size:1em;border:0;table-layout:auto"
)
#: By the text of a cell in the "verdict" or "contender" column.
_HIGHLIGHT_COLORS = {
    "better": "rgba(0,114,178,.25)",
    "worse": "rgba(213,94,0,.25)",
    "equivalent": "rgba(0,158,115,.25)",
    "yes": "rgba(0,114,178,.25)",
}


def render_html(
    report: Report, png: bytes | None = None, appendix: Sequence[ReportTable] = ()
) -> str:
    """Render `report` as ASCII-only HTML, with the image `png` embedded and `appendix` last."""
    primary_conclusion, *other_conclusions = map(escape, report.conclusions)
    blocks = [
        _render_element("div", f"{_CONCLUSION_STYLE};font-weight:600", primary_conclusion),
        *(_render_element("div", _CONCLUSION_STYLE, text) for text in other_conclusions),
        *map(_render_table, report.tables),
    ]
    if png:
        data_url = f"data:image/png;base64,{b64encode(png).decode()}"
        style = "display:block;width:44em;max-width:100%;margin-top:1em"
        blocks.append(f'<img src="{data_url}" alt="The result as a plot" style="{style}">')
    footer = escape(f"{report.question} {report.test_description}")
    blocks.append(_render_element("div", f"{_SMALL_TEXT_STYLE};margin-top:.6em", footer))
    if report.notes:
        items = "".join(f"<li>{escape(note)}</li>" for note in report.notes)
        style = f"{_SMALL_TEXT_STYLE};margin:.6em 0 0;padding-left:1.4em"
        blocks.append(_render_element("ul", style, items))
    blocks += (
        _render_element("div", _SMALL_TEXT_STYLE, _render_table(table)) for table in appendix
    )
    # These CSS classes stop MathJax from interpreting dollar signs in model names.
    attributes = 'class="skcompare tex2jax_ignore mathjax_ignore" style="max-width:56em"'
    fragment = "\n".join([f"<div {attributes}>", *blocks, "</div>"])
    # An ASCII-only file needs no charset declaration.
    return fragment.encode("ascii", "xmlcharrefreplace").decode()


def _render_table(table: ReportTable) -> str:
    """Render `table` with its caption and footnotes, and the row of the best model in bold."""
    header_cells = "".join(_render_cell("th", column, column.header) for column in table.columns)
    rows = []
    for row_index, row in enumerate(table.rows):
        cells = "".join(
            _render_cell("td", column, text)
            for column, text in zip(table.columns, row, strict=True)
        )
        font_weight = 600 if row_index == table.best_row_index else 400
        rows.append(_render_element("tr", f"background:none;font-weight:{font_weight}", cells))
    head = _render_element("thead", _BORDER_STYLE, f"<tr>{header_cells}</tr>")
    body = _render_element("tbody", _BORDER_STYLE, "".join(rows))
    table_element = _render_element("table", _TABLE_STYLE, head + body)
    return "".join(
        [
            _render_element("div", "margin-top:1em", escape(table.caption)),
            _render_element("div", "overflow-x:auto", table_element),
            *(_render_element("div", _SMALL_TEXT_STYLE, escape(text)) for text in table.footnotes),
        ]
    )


def _render_cell(tag: str, column: ReportColumn, text: str) -> str:
    """Render `text` as a cell of `column`, where `tag` is "th" or "td"."""
    content = escape(text)
    if column.header in ("verdict", "contender") and text in _HIGHLIGHT_COLORS:
        style = f"background:{_HIGHLIGHT_COLORS[text]};padding:0 .4em;border-radius:3px"
        content = _render_element("span", style, text)
    alignment = (
        "text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums"
        if column.is_numeric
        else "text-align:left"
    )
    return _render_element(tag, f"padding:.2em .7em;border:0;{alignment}", content)


def _render_element(tag: str, style: str, content: str) -> str:
    """Wrap the already escaped `content` in a `tag` element with the inline `style`."""
    return f'<{tag} style="{style}">{content}</{tag}>'
