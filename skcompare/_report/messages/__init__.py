"""The text of each diagnostic. Each submodule maps its codes to functions of their values."""

from collections.abc import Iterable

from skcompare._core.diagnostics import Diagnostic
from skcompare._report.json_types import convert_to_json_types
from skcompare._report.messages import fitting, inference, inputs, searches, tables

MESSAGES = (
    inputs.MESSAGES | tables.MESSAGES | searches.MESSAGES | fitting.MESSAGES | inference.MESSAGES
)


def format_message(diagnostic: Diagnostic) -> str:
    """Return the sentences that explain `diagnostic`."""
    return MESSAGES[diagnostic.code](**diagnostic.values)


def attach_messages(diagnostics: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
    """Return copies of `diagnostics` with a `message` and JSON `values`, one per message."""
    by_message: dict[str, Diagnostic] = {}
    for diagnostic in diagnostics:
        message = format_message(diagnostic)
        values = convert_to_json_types(diagnostic.values)
        by_message.setdefault(message, Diagnostic(diagnostic.code, values, message))
    return tuple(by_message.values())
