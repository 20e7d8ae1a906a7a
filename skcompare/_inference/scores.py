"""The scores of all models on one metric, averaged over training runs."""

from functools import cached_property

from skcompare._results import MetricScores
from skcompare._utils.typing import FloatArray
from skcompare.stats._differences import PairedDifferences


class PairedScores:
    """One score per model and split, or per model and data set.

    Parameters
    ----------
    metric_scores : MetricScores
        The scores of each training run. Runs are not new data, so they are averaged first.
    """

    def __init__(self, metric_scores: MetricScores) -> None:
        self._by_run = metric_scores.scores

    @property
    def models(self) -> list[str]:
        """The names of the models, in the order of the input."""
        return list(self._by_run)

    @cached_property
    def by_model(self) -> dict[str, FloatArray]:
        """The scores of each model, of shape (n_splits,)."""
        return {model: runs.sum(axis=0) / len(runs) for model, runs in self._by_run.items()}

    @cached_property
    def means(self) -> dict[str, float]:
        """The mean score of each model."""
        return {
            model: float(scores.sum(dtype=float) / len(scores))
            for model, scores in self.by_model.items()
        }

    @cached_property
    def has_runs(self) -> bool:
        """Whether some model has several training runs."""
        return any(len(runs) > 1 for runs in self._by_run.values())

    def subtract(self, a: str, b: str | None = None) -> PairedDifferences:
        """Return the scores of model `a` minus those of model `b`, or minus zero without `b`."""
        first = self.by_model[a]
        return PairedDifferences.from_scores(first, 0 * first if b is None else self.by_model[b])
