"""The record of one finding about the inputs, the fits or the inference."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Diagnostic:
    """A finding that qualifies a result, in a form that programs can check.

    Attributes
    ----------
    code : str
        The type of finding, such as "tied_scores". Codes are stable between releases.
    values : dict
        The names and numbers of this finding. Each code has fixed keys.
    message : str
        The corresponding entry of `Comparison.notes`. Its wording can change between releases.
    """

    code: str
    values: Mapping[str, Any] = field(default_factory=dict, hash=False)
    # Empty until the report layer renders it, so that no other layer contains prose.
    message: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        return self.message or repr(self)
