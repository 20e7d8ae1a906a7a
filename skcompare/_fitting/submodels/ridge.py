"""Ridge models for several values of `alpha`, from one Gram matrix of the training samples.

The operations are those of scikit-learn's "cholesky" solver, in the same order, so the coefficients
are bit-identical. One fit with an array as `alpha` would not be: it adds each value to the diagonal
and subtracts it again, so that a model's rounding errors would depend on the other models.
"""

import warnings
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np
from scipy import linalg
from sklearn.base import is_classifier
from sklearn.preprocessing import LabelBinarizer
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight

from skcompare._utils.typing import Array


def derive_ridge_models(fitted: Any, sizes: Sequence[float], X: Any, y: Any) -> Iterator[Any]:
    """Yield for each of `sizes` a copy of `fitted`, as if fitted on `X` and `y` with alpha=-size.

    Raise an exception, so that each model is fitted separately, if the solver fails or warns for
    any `alpha`, or if it does not reproduce `fitted`. That model has the smallest `alpha`, and is
    therefore the most sensitive to a difference from scikit-learn's operations.
    """
    equations = _NormalEquations(fitted, X, y)
    solutions = [equations.solve(-size) for size in sizes]
    coef, intercept = solutions[-1]
    if not (np.array_equal(coef, fitted.coef_) and np.array_equal(intercept, fitted.intercept_)):
        raise linalg.LinAlgError(f"The solution for alpha={fitted.alpha} differs from the fit.")
    for size, solution in zip(sizes, solutions, strict=True):
        submodel = copy(fitted)
        submodel.alpha = -size
        submodel.coef_, submodel.intercept_ = solution
        yield submodel


class _NormalEquations:
    """The terms of the fit of `estimator` on dense `X` and `y` that do not depend on `alpha`."""

    def __init__(self, estimator: Any, X: Any, y: Any) -> None:
        X = check_array(X, dtype=[np.float64, np.float32], copy=True, force_writeable=True)
        weights = None
        if is_classifier(estimator):
            # Even unit weights change the rounding of the means.
            weights = np.ones(len(X), dtype=X.dtype)
            if estimator.class_weight:
                weights[:] = compute_sample_weight(estimator.class_weight, y)
            y = LabelBinarizer(neg_label=-1).fit_transform(y)
        y = check_array(y, dtype=X.dtype, copy=True, force_writeable=True, ensure_2d=False)

        self._fit_intercept = estimator.fit_intercept
        if self._fit_intercept:
            self._X_mean = np.average(X, axis=0, weights=weights)
            self._y_mean = np.average(y, axis=0, weights=weights)
            X -= self._X_mean
            y -= self._y_mean
        y = y.reshape(len(y), -1)
        if weights is not None:
            scale = np.sqrt(weights)[:, np.newaxis]
            X, y = X * scale, y * scale

        self._X = X
        self._is_dual = X.shape[1] > X.shape[0]
        self._gram, self._right_side = (X @ X.T, y) if self._is_dual else (X.T @ X, X.T @ y)

    def solve(self, alpha: float) -> tuple[Array, Array | float]:
        """Return `coef_` and `intercept_` for `alpha`. Raise LinAlgError if the solver warns."""
        matrix = self._gram.copy()
        matrix.flat[:: len(matrix) + 1] += matrix.dtype.type(alpha)
        # An "error" filter would also apply to the fits of other threads.
        with warnings.catch_warnings(record=True) as records:
            solution = linalg.solve(
                matrix, self._right_side, assume_a="pos", overwrite_a=not self._is_dual
            )
        if records:
            raise linalg.LinAlgError(f"The solver warned for alpha={alpha}: {records[0].message}")
        coef = (self._X.T @ solution if self._is_dual else solution).T
        if len(coef) == 1:
            coef = coef.ravel()
        return coef, (self._y_mean - self._X_mean @ coef.T if self._fit_intercept else 0.0)
