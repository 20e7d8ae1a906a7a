"""The cache key of each fit, and the reuse of cached results."""

from dataclasses import replace
from functools import cached_property

from skcompare._fitting.cache import FitCache, compute_versioned_key
from skcompare._fitting.config import FitConfig
from skcompare._fitting.evaluation import FitResult, PredictionSource, score_predictions
from skcompare._fitting.fingerprint import compute_persistent_fingerprint
from skcompare._fitting.seeding import derive_fit_seed
from skcompare._fitting.tasks import FitRequest
from skcompare.metrics._prediction import LazyResponses


class CacheLookup:
    """The entries of `cache` that the fits of `config` can use."""

    def __init__(self, cache: FitCache, config: FitConfig, random_state: int) -> None:
        self._cache = cache
        self._config = config
        self._random_state = random_state

    @property
    def uncacheable_names(self) -> set[str]:
        """The candidates that have no key, because one of their inputs has no fingerprint."""
        return self._config.candidates.keys() - self._candidate_keys.keys()

    def compute_key(self, request: FitRequest) -> str | None:
        """Return a hash of all that the fit of `request` depends on, or None if there is none."""
        candidate_key = self._candidate_keys.get(request.candidate_name)
        if candidate_key is None:
            return None
        seed = derive_fit_seed(self._random_state, request.split_index, request.run)
        split_key = self._split_keys[request.split_index]
        return compute_persistent_fingerprint(candidate_key, split_key, seed, request.run is None)

    def load_result(self, request: FitRequest) -> FitResult | None:
        """Return the cached result of `request` with the current metrics, or None on a miss.

        An entry that lacks a required response, or cannot be scored, counts as a miss.
        """
        cached = self._cache.load(request.cache_key) if request.cache_key else None
        if cached is None or not self._config.can_rescore_predictions:
            return cached
        return self._rescore_result(request, cached)

    def _rescore_result(self, request: FitRequest, cached: FitResult) -> FitResult | None:
        """Score the `cached` predictions; return None if a response is missing or scoring fails."""
        config, prediction = self._config, cached.prediction
        assert prediction is not None
        # A scorer must select the response that it would with the estimator, even if not cached.
        responses = LazyResponses(
            cached.response_methods.__contains__, prediction.responses.__getitem__
        )
        source = PredictionSource(
            prediction=replace(prediction, responses=responses),
            test_indices=config.design.splits[request.split_index].test,
            fit_time=cached.fit_time,
            warnings=cached.estimator_warnings,
        )
        try:
            result = score_predictions(source, config.candidates[request.candidate_name], config)
        except Exception:  # Any other error recurs in the new fit, which names the candidate.
            return None
        return replace(result, score_time=cached.score_time, used_global_rng=cached.used_global_rng)

    @cached_property
    def _candidate_keys(self) -> dict[str, tuple[str, str, str]]:
        """The hashes of the data, the estimator and the parameters of each cacheable candidate."""
        config = self._config
        # Cached predictions serve any metric that can be computed from them.
        scoring = config.scorers, config.scorer_params, config.scores_training_set
        settings = (
            None if config.can_rescore_predictions else scoring,
            config.follows_sklearn,
            config.callbacks and config.callbacks.fingerprint,
        )
        data_keys: dict[int, str | None] = {}
        keys = {}
        for name, candidate in config.candidates.items():
            data = candidate.data
            if candidate.features_id not in data_keys:
                data_keys[candidate.features_id] = compute_versioned_key(data.X, data.y, settings)
            data_key = data_keys[candidate.features_id]
            estimator_key = candidate.template.compute_fingerprint()
            params_key = compute_persistent_fingerprint(vars(candidate.params))
            if data_key and estimator_key and params_key:
                keys[name] = data_key, estimator_key, params_key
        return keys

    @cached_property
    def _split_keys(self) -> list[str | None]:
        """The hash of the sample indices of each split."""
        splits = self._config.design.splits
        return [compute_persistent_fingerprint(split.train, split.test) for split in splits]
