"""The record of one model to evaluate."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Candidate:
    """A named estimator, with the inputs that are specific to it.

    Attributes
    ----------
    name : str
        The name of the model in results. It is unique within a comparison.
    estimator : estimator
        The user's object. Only clones of it are fitted.
    features : array-like of shape (n_samples, ...)
        The validated `X` of this candidate. Candidates share pipeline steps only if their
        `features` are the same object.
    fit_params : dict
        Keyword arguments of `estimator.fit` for this candidate alone.
    """

    name: str
    estimator: Any
    features: Any
    fit_params: Mapping[str, Any] = field(default_factory=dict)
