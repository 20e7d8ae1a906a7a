"""The data, learners, metrics and splits of the cross-validation simulations."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn import model_selection

from benchmarks.calibration.populations import POPULATIONS, Dataset
from benchmarks.calibration.processes import PROCESSES, DataGeneratingProcess
from benchmarks.calibration.real_learners import (
    BOOSTER_GRID,
    LEARNERS,
    SGD_GRID,
    fit_predictor,
    fit_seeded_forest,
    is_classification,
)

_EIGHT_LEARNERS = tuple(LEARNERS)[:8]
#: Similar configurations of one learner, which users compare most often.
BOOSTERS = _EIGHT_LEARNERS[-3:]
_FIVE_LEARNERS = "linear", "penalised", "tree", "booster", "deeper booster"

_CLASSIFICATION_METRICS = "accuracy", "neg_log_loss", "roc_auc", "f1"
_REGRESSION_METRICS = "neg_mean_squared_error", "neg_mean_absolute_error", "r2"


@dataclass(frozen=True)
class Setting:
    """A simulation setting. Each combination of a metric and two learners is a scenario."""

    #: A key of `POPULATIONS`. An optional suffix after a colon selects a separate fit cache.
    source: str
    n_samples: int
    metrics: tuple[str, ...]
    learners: tuple[str, ...] = _EIGHT_LEARNERS
    n_folds: int = 5
    n_repeats: int = 5
    #: Whether to use random splits with a test fraction of 1 / n_folds instead of K-fold.
    uses_shuffle_split: bool = False
    n_seeds: int | None = None
    #: The lower clip of probabilities. With 0 the log loss is unbounded; see `LIMITS`.
    min_probability: float = 0.01
    n_datasets: int = 300
    #: The keys of `cv_trials.METHODS` to run on each data set.
    methods: tuple[str, ...] = ("default", "one_pass")

    @property
    def name(self):
        """The label of the setting in a table."""
        name = f"{self.source}, {self.n_samples:,} rows"
        if self.uses_shuffle_split:
            return f"{name}, {self.n_folds * self.n_repeats} random splits"
        if (self.n_folds, self.n_repeats) != (5, 5):
            name += f", {self.n_repeats} x {self.n_folds} folds"
        if "own_scorer" in self.methods:
            name += ", a scorer of one's own"
        if self.n_seeds:
            name += f", {self.n_seeds} seeds"
        return name

    def draw_dataset(self, rng, n_samples):
        """Draw about `n_samples` samples from the population."""
        return POPULATIONS[self.source.split(":")[0]].draw_dataset(rng, n_samples)

    def draw_training_dataset(self, rng):
        """Draw data sets until every class has at least `n_folds` samples, and return that one."""
        while True:
            dataset = self.draw_dataset(rng, self.n_samples)
            if (
                not is_classification(dataset.y)
                or np.bincount(dataset.y, minlength=2).min() >= self.n_folds
            ):
                return dataset

    def get_learner(self, name, dataset_seed):
        """Return the fit function of the learner `name`."""
        if name.startswith("seed "):
            return partial(fit_seeded_forest, fixed_seed=dataset_seed // 2 + int(name[-1]))
        return (LEARNERS | BOOSTER_GRID | SGD_GRID)[name]

    def make_splits(self, dataset, seed):
        """Return `n_folds * n_repeats` splits of `dataset`, grouped or stratified as needed."""
        n_folds, is_stratified = self.n_folds, is_classification(dataset.y)
        if self.uses_shuffle_split:
            splitter_class = model_selection.ShuffleSplit
            if is_stratified:
                splitter_class = model_selection.StratifiedShuffleSplit
            return list(
                splitter_class(
                    n_folds * self.n_repeats, test_size=1 / n_folds, random_state=seed
                ).split(*dataset[:2])
            )
        splitter_class = model_selection.StratifiedKFold if is_stratified else model_selection.KFold
        if dataset.groups is not None:
            splitter_class = model_selection.GroupKFold
        random_state = np.random.RandomState(seed)
        splitter = splitter_class(n_folds, shuffle=True, random_state=random_state)
        return [split for _ in range(self.n_repeats) for split in splitter.split(*dataset[:3])]


@dataclass(frozen=True, kw_only=True)
class SyntheticSetting(Setting):
    """A setting with one learner on two identically distributed blocks of features."""

    process: DataGeneratingProcess

    @classmethod
    def from_process(cls, process, **options):
        """Create the setting for `process`. `options` overrides the default fields."""
        defaults = {"learners": ("0", "1"), "min_probability": 0.0, "n_datasets": 300}
        return cls(
            process.name,
            process.n_samples,
            (process.metric,),
            process=process,
            **defaults | options,
        )

    def draw_dataset(self, rng, n_samples):
        """Draw `n_samples` samples from the data-generating process."""
        X, y, groups = replace(self.process, n_samples=n_samples).draw_dataset(
            rng, min_groups_per_class=0
        )
        return Dataset(X, y, groups if len(self.process.group_sizes) > 1 else None)

    def get_learner(self, name, dataset_seed):
        """Return the fit function for the block with the index `int(name)`."""

        def fit(X, y, seed):
            model = self.process.learner(int(name))
            model.random_state = seed
            return fit_predictor(model, X, y)

        return fit


INSURANCE = Setting("insurance", 600, _CLASSIFICATION_METRICS)
HOTELS = Setting("hotels", 600, _REGRESSION_METRICS)

#: Eight learners on 5 repeats of 5 folds.
MAIN = [
    replace(setting, methods=("default", "at_one_percent", "one_pass"))
    for setting in [
        INSURANCE,
        Setting("injuries", 600, _CLASSIFICATION_METRICS),
        Setting("degrees", 600, _CLASSIFICATION_METRICS),
        HOTELS,
        Setting("households", 600, _REGRESSION_METRICS),
        Setting("degrees", 3000, _CLASSIFICATION_METRICS, n_datasets=200),
        Setting("films", 3000, _REGRESSION_METRICS, n_datasets=200),
    ]
]

#: These have outliers at up to 116 standard deviations, where a linear model has huge errors. Most
#: drawn data sets contain no such outlier, so every method undercovers. This list was chosen after
#: seeing the results.
POPULATIONS_WITH_OUTLIERS = "films", "households"

_BASE_SETTINGS = [replace(setting, learners=_FIVE_LEARNERS) for setting in (INSURANCE, HOTELS)]
_THREE_LEARNERS = "linear", "booster", "deeper booster"
_DEFAULT, _CUSTOM_SCORER = {"methods": ("default",)}, {"methods": ("own_scorer",)}

OTHERS = [
    Setting(
        "education",
        600,
        ("accuracy", "neg_log_loss", "f1_macro", "balanced_accuracy"),
        _FIVE_LEARNERS,
    ),
    Setting("deaths", 600, (*_CLASSIFICATION_METRICS, "balanced_accuracy"), _FIVE_LEARNERS),
    Setting("patients", 600, _CLASSIFICATION_METRICS, _FIVE_LEARNERS),
    Setting("schools", 600, _REGRESSION_METRICS, _FIVE_LEARNERS),
    Setting("schools", 200, _REGRESSION_METRICS, _THREE_LEARNERS),
    Setting("weighted insurance", 600, _CLASSIFICATION_METRICS[:2], _FIVE_LEARNERS),
    Setting(
        "insurance: networks and tuning",
        300,
        _CLASSIFICATION_METRICS,
        ("linear", "network", "wider network", "tuned pipeline", "tuned tree"),
    ),
    *(replace(setting, n_samples=100) for setting in _BASE_SETTINGS),
    Setting("degrees", 10_000, _CLASSIFICATION_METRICS, _FIVE_LEARNERS, n_datasets=200),
    *(replace(setting, n_folds=3) for setting in _BASE_SETTINGS),
    *(replace(setting, n_folds=10, n_repeats=3) for setting in _BASE_SETTINGS),
    *(replace(setting, n_repeats=2, **_DEFAULT) for setting in _BASE_SETTINGS),
    *(
        replace(setting, uses_shuffle_split=True, n_repeats=2, **_DEFAULT)
        for setting in _BASE_SETTINGS
    ),
    replace(INSURANCE, learners=("linear", "forest", "deeper booster"), n_repeats=2, n_seeds=2),
    Setting("insurance", 600, ("f1",), _THREE_LEARNERS, **_CUSTOM_SCORER),
    Setting(
        "hotels: medians", 600, ("neg_median_absolute_error",), _THREE_LEARNERS, **_CUSTOM_SCORER
    ),
    Setting(
        "education: classes and a subgroup",
        600,
        ("f1_macro, class 0", "f1_macro, class 4", "accuracy, subgroup", "neg_log_loss, subgroup"),
        ("linear", "penalised", "tree"),
        methods=("in_parts",),
    ),
]

#: Settings in which no test based on the observed samples can be calibrated.
LIMITS = [
    Setting(
        "deaths: probabilities of 0",
        600,
        ("neg_log_loss",),
        ("linear", "neighbours", "tree"),
        min_probability=0.0,
        **_DEFAULT,
    )
]

#: Models with equal expected scores.
EQUAL = [
    Setting(
        "insurance: two seeds of a forest",
        300,
        _CLASSIFICATION_METRICS,
        ("seed 0", "seed 1"),
        n_datasets=400,
    ),
    Setting(
        "shuffled insurance", 300, ("roc_auc", "balanced_accuracy"), _FIVE_LEARNERS, n_datasets=400
    ),
]

SYNTHETIC = [SyntheticSetting.from_process(process) for process in PROCESSES]

_FOUR_LEARNERS = "linear", "penalised", "booster", "deeper booster"
_STOPPING = {"methods": ("stopping",), "n_datasets": 200}

#: These use the library's default splits. There are few, since each scenario needs a separate call
#: of `compare`.
STOPPING = [
    Setting(
        source,
        n_samples,
        metrics,
        _FOUR_LEARNERS,
        methods=("stopping", "on_scores"),
        n_datasets=200,
    )
    for source, n_samples, metrics in [
        ("insurance", 600, ("accuracy", "neg_log_loss")),
        ("injuries", 600, ("roc_auc", "f1")),
        ("hotels", 600, ("r2", "neg_mean_absolute_error")),
        ("degrees", 3000, ("accuracy", "roc_auc")),
    ]
]
STOPPING_OTHERS = [
    Setting("deaths", 600, ("roc_auc", "f1"), ("linear", "booster"), **_STOPPING),
    Setting("patients", 600, ("accuracy", "neg_log_loss"), ("linear", "booster"), **_STOPPING),
]
STOPPING_SYNTHETIC = [
    replace(setting, **_STOPPING) for setting in SYNTHETIC if setting.n_samples == 300
]
STOPPING_EQUAL = [
    replace(setting, learners=setting.learners[-2:], methods=("stopping",)) for setting in EQUAL
]

_RACE = {"methods": ("race",), "n_datasets": 200}
RACES = [
    *(replace(setting, learners=_FIVE_LEARNERS, **_RACE) for setting in MAIN),
    Setting("insurance: 24 boosters", 3000, ("neg_log_loss",), (*BOOSTER_GRID,), **_RACE),
    Setting("insurance: 12 by SGD", 3000, ("accuracy",), (*SGD_GRID,), **_RACE),
]

_PEERS = {"methods": ("peers",), "n_datasets": 200}

#: Only metrics that are means over samples, since all peer methods support those.
PEERS = [
    Setting("insurance", 600, _CLASSIFICATION_METRICS[:2], _FOUR_LEARNERS, **_PEERS),
    Setting("hotels", 600, _REGRESSION_METRICS[:2], _FOUR_LEARNERS, **_PEERS),
    Setting("flights", 600, _CLASSIFICATION_METRICS[:2], _FOUR_LEARNERS[:2], **_PEERS),
]
