"""The variance of a mean score that is due to the randomness of training."""

from collections.abc import Iterator

from skcompare._core.diagnostics import Diagnostic
from skcompare._results import MetricScores
from skcompare.stats._differences import PairedDifferences
from skcompare.stats._student_t import combine_variances

#: A variance and its degrees of freedom.
Variance = tuple[float, float]


def compute_run_variances(metric_scores: MetricScores, *models: str) -> list[Variance]:
    """Return the variance of the mean over runs, for each of `models` that has several runs."""
    variances: list[Variance] = []
    for model in models:
        scores = metric_scores.scores[model].mean(axis=1)
        n_runs = len(scores)
        if n_runs > 1:
            # As differences from zero, so that rounding error counts as no variance.
            variance = PairedDifferences.from_scores(scores, 0 * scores).variance
            variances.append((variance / n_runs, n_runs - 1))
    return variances


def combine_run_variances(metric_scores: MetricScores, a: str, b: str) -> list[Variance]:
    """Return the run variance of `a` minus `b` in a list, which is empty without several runs.

    The degrees of freedom are capped. Otherwise a few runs of one model that agree by chance
    would inherit the degrees of freedom of the other model's many runs.
    """
    variances = compute_run_variances(metric_scores, a, b)
    if not variances:
        return []
    variance, df = combine_variances(variances)
    dfs = [model_df for _, model_df in variances]
    # With equal numbers of runs this is Welch's limit. It tends to min(dfs) as max(dfs) grows.
    max_df = min(dfs) * (1 + min(dfs) / max(dfs))
    return [(variance, min(df, max_df))]


def diagnose_single_runs(metric_scores: MetricScores) -> Iterator[Diagnostic]:
    """Yield a diagnostic if some models have one training run while others have several."""
    single = [model for model, runs in metric_scores.scores.items() if len(runs) == 1]
    if 0 < len(single) < len(metric_scores.scores):
        yield Diagnostic("single_run", {"models": single})
