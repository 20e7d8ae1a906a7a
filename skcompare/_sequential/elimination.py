"""The rule of a race: the probability that a candidate still finishes ahead of the leader."""

from skcompare._inference.designs.race import RaceAnalysis
from skcompare._inference.drift import DifferenceDrift
from skcompare._inference.training_variance import SplitVariance
from skcompare.stats._student_t import compute_t_pvalue


class InterimAnalysis:
    """The prediction of the final scores of a race over `max_splits`, from the splits of `race`.

    After s of K splits, the mean deficit to the leader on all K has the predictive variance
    σ² (K - s) / (s K) around the current one, where σ² is the variance on one split.
    """

    def __init__(self, race: RaceAnalysis, max_splits: int) -> None:
        racing = race.results.racing
        assert racing is not None
        self._race = race
        self._max_splits = max_splits
        samples = race.samples
        # The jackknife of a custom scorer can cost more than the fits that it would save.
        uses_samples = race.metric_scores.metric is not None
        self._variance = SplitVariance(race, race.leader, racing.estimator_classes, uses_samples)
        finishers = [model for model in race.scores.models if model not in race.eliminated_after]
        has_drift = racing.checks_drift and race.design.n_splits == max_splits
        self._drift = DifferenceDrift(self._variance, finishers if has_drift else ())
        self._n_tested = samples.effective_size if uses_samples else samples.n_tested_clusters

    def compute_deficit(self, model: str) -> float:
        """Return by how much `model` is worse than the leader on its splits."""
        return float(self._variance.compute_deficits(model).mean())

    def compute_win_probability(self, model: str) -> float:
        """Return the probability that `model`, which lacks splits, finishes ahead of the leader.

        After one split in all it is provisional, since it has no training variance yet. Later it is
        1 if that variance is unmeasured, and allows for any drift in later splits.
        """
        race, max_splits = self._race, self._max_splits
        n_splits = len(race.scores.by_model[model])
        if model == race.leader:
            return 1.0
        if n_splits == 1 and self._variance.get_sample_variance(race.leader, model) is None:
            return 1.0
        variance, df = self._variance.estimate_variance(race.leader, model)
        if df == 0 and race.design.n_splits > 1:
            return 1.0

        decline = race.get_drift(race.leader, n_splits).decline
        recovery = self._drift.estimate_recovery(model, n_splits)
        deficit = self.compute_deficit(model) - max(decline, recovery)
        predictive_variance = variance * (max_splits - n_splits) / (n_splits * max_splits)
        probability = float(compute_t_pvalue(deficit, predictive_variance**0.5, df or None))
        # A few samples that all agree show no variance, but are no stronger than a sign test.
        n_tested = self._n_tested * min(n_splits / race.design.n_folds, 1)
        return max(probability, 0.5**n_tested)
