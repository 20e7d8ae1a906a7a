"""The scenarios of each calibration table, except the tables in `cross_validation`."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sklearn.model_selection import TimeSeriesSplit

from benchmarks.calibration import (
    backtests,
    cases,
    prediction_trials,
    races,
    refit_trials,
    test_sets,
)
from benchmarks.calibration.processes import PROCESSES_BY_NAME
from benchmarks.calibration.scenarios import Scenario, make_scenarios


class Table(NamedTuple):
    """A calibration table, with a row for each scenario."""

    title: str
    scenarios: list[Scenario]
    #: The columns that contain error rates of a default test, which should not exceed `ALPHA`.
    error_columns: tuple[str, ...] = ()


def _get_processes(*names):
    """Return the data-generating processes with these `names`."""
    return [PROCESSES_BY_NAME[name] for name in names]


def _make_test_set_scenarios(trial, generators):
    """Create a scenario that runs `trial` for each entry of `generators`, a dict by name."""
    return [
        Scenario(name, partial(trial, make_arguments))
        for name, make_arguments in generators.items()
    ]


def _make_refit_scenario(process, suffix="", **options):
    """Create a scenario for the type I error rate of `compare` with `options` on `process`."""
    name = f"{process.name}, {process.n_samples:,} rows{suffix}"
    return Scenario(name, partial(refit_trials.simulate_rejection, process, options=options))


_NO_SIGNAL, _NEAREST_NEIGHBOR, _LDA, _RIDGE = _get_processes(
    "centroid, AUC, 60 features, no signal",
    "1-NN, accuracy",
    "LDA, accuracy",
    "ridge, MSE",
)


_TIME_SERIES = [
    _make_refit_scenario(
        replace(process, autocorrelation=0.9), f", {k} splits", cv=TimeSeriesSplit(k)
    )
    for process in (_RIDGE, PROCESSES_BY_NAME["ridge, MSE, no signal"])
    for k in (3, 10)
]

_SEARCHES = [
    Scenario(
        f"{process.name}, {n} candidates" + f", {n_uninformative} hopeless" * bool(n_uninformative),
        partial(refit_trials.simulate_search, process, n, n_uninformative),
    )
    for process, n, n_uninformative in [
        (_NO_SIGNAL.resize(100), 5, 0),
        (_NO_SIGNAL.resize(100), 20, 0),
        (_LDA.resize(100), 5, 0),
        (_LDA.resize(100), 20, 0),
        (_LDA.resize(100), 200, 0),
        (_NEAREST_NEIGHBOR, 20, 10),
    ]
]

_SCORES_ONLY = [
    *(
        Scenario(
            f"{n} data sets, {k} equal models{suffix}",
            partial(prediction_trials.simulate_datasets, n, k + n_better, n_better),
        )
        for n, k, n_better, suffix in [
            (8, 2, 0, ""),
            (30, 2, 0, ""),
            (20, 5, 0, ""),
            (20, 4, 1, " and a better one"),
        ]
    ),
    *(
        Scenario(
            f"{a} runs against {b}, {description} spreads",
            partial(prediction_trials.simulate_training_runs, (a, b), run_sds),
        )
        for a, b, description, run_sds in [
            (3, 3, "equal", (1, 1)),
            (5, 5, "unequal", (3, 1)),
            (3, 10, "unequal", (3, 1)),
        ]
    ),
]

_SMALL_TEST_SETS = (
    "accuracy, 12 groups",
    "precision at other thresholds, 300 rows",
    "AUC, 5 + 95 rows",
    "AUC, 12 groups with both classes",
    "MSE, heavy tails, 50 rows",
)

TABLES = {
    "test-set": Table(
        "One test set: false claims",
        _make_test_set_scenarios(prediction_trials.simulate_rejection, test_sets.EQUAL),
        ("default",),
    ),
    "test-set-power": Table(
        "One test set: power and coverage",
        _make_test_set_scenarios(
            prediction_trials.simulate_power,
            {
                name: partial(test_sets.EQUAL[name], effect=effect)
                for name, effect in test_sets.EFFECTS.items()
            },
        ),
    ),
    "guard": Table(
        "One test set: groups, many classes and few disagreements",
        _make_test_set_scenarios(prediction_trials.simulate_width_ratio, test_sets.GUARDED),
    ),
    "interaction": Table(
        "Subgroups that share groups: power of the interaction",
        _make_test_set_scenarios(
            prediction_trials.simulate_interaction_power, test_sets.INTERACTIONS
        ),
    ),
    "scores": Table("Data sets and training runs: false claims", _SCORES_ONLY, ("default",)),
    "ties": Table(
        "Contenders on one test set",
        [
            Scenario(
                f"{k} best{suffix}",
                partial(prediction_trials.simulate_contenders, [0] * k + deficits),
            )
            for k, deficits, suffix in [
                (3, [], ", all equal"),
                (10, [], ", all equal"),
                (3, [3] * 7, " and 7 a little behind"),
                (1, [1.5] * 5, " and 5 close behind"),
            ]
        ],
        ("best ruled out", "regret over its bound"),
    ),
    "ranks": Table(
        "Rank intervals",
        [
            Scenario(f"{design}, {name}", partial(trial, deficits))
            for design, trial in [
                ("200 test rows", prediction_trials.simulate_test_set_ranks),
                ("15 data sets", prediction_trials.simulate_dataset_ranks),
            ]
            for name, deficits in {
                "3 equal": [0] * 3,
                "5 equal": [0] * 5,
                "10 equal": [0] * 10,
                "3 equal and 3 far behind": [0] * 3 + [8] * 3,
                "5 in steps of 1 standard error": range(5),
                "8 in steps of 3": range(0, 24, 3),
            }.items()
        ],
        ("some rank missed",),
    ),
    "search": Table("Searches: false claims", _SEARCHES, ("best ruled out",)),
    "races": Table("Races: synthetic cells", races.SCENARIOS, ("best ruled out",)),
    "margin": Table(
        "Just at the margin: false claims",
        [
            *_make_test_set_scenarios(prediction_trials.simulate_margin_test, test_sets.AT_MARGIN),
            *(
                Scenario(
                    f"{n} data sets, {description}",
                    partial(prediction_trials.simulate_datasets_margin_test, n, fraction, noise_sd),
                )
                for n, fraction, noise_sd, description in [
                    (8, 1, 0.02, "losses on all"),
                    (30, 0.3, 0.02, "losses on 30%"),
                    (100, 0.12, 0, "losses on 12%, ties on the rest"),
                    (100, 0.05, 0, "losses on 5%, ties on the rest"),
                    (100, 0.05, 0.01, "losses on 5%, noise on the rest"),
                ]
            ),
            Scenario(
                "`simplest_within`, 10 candidates",
                partial(prediction_trials.simulate_simplest_within, 10),
            ),
        ],
        ("not worse", "equivalent"),
    ),
    "parts": Table(
        "Classes and subgroups: false claims",
        _make_test_set_scenarios(prediction_trials.simulate_slices, test_sets.SLICES),
        ("any part", "interaction"),
    ),
    "rare-parts": Table(
        "The AUC of a subgroup with few positives, under cross-validation",
        [
            Scenario(
                f"{n} positives, {n_repeats} x 5 folds",
                partial(prediction_trials.simulate_rare_subgroup, n, n_repeats),
            )
            for n in (5, 10)
            for n_repeats in (1, 5)
        ],
    ),
    "named": Table(
        "Named tests on cross-validation: false claims about any rows",
        make_scenarios(
            refit_trials.simulate_named_tests,
            [
                _LDA,
                _NEAREST_NEIGHBOR,
                _NO_SIGNAL,
                *_get_processes("LDA, accuracy, no signal", "LDA, AUC", "ridge, MSE, no signal"),
            ],
        ),
    ),
    "test-set-named": Table(
        "Named tests on one test set: false claims",
        _make_test_set_scenarios(
            prediction_trials.simulate_named_tests,
            {name: test_sets.EQUAL[name] for name in _SMALL_TEST_SETS},
        ),
    ),
    "time": Table("Autocorrelated rows in time order: false claims", _TIME_SERIES, ("default",)),
    "cases": Table("Scores by case", cases.CASES),
    "incomplete-runs": Table("Scores by case, with incomplete runs", cases.INCOMPLETE_RUNS),
    "metrics": Table("Metrics that take arguments, and each model's own score", cases.METRICS),
    "curves": Table("Curves: the points at which a band holds the truth", cases.CURVES),
    "dates": Table("Dates: synthetic panels whose series move together", backtests.SYNTHETIC),
    "dates-absolute": Table("Dates: real panels, absolute error", backtests.REAL_ABSOLUTE),
    "dates-squared": Table("Dates: real panels, squared error", backtests.REAL_SQUARED),
    "dates-parts": Table(
        "Dates: false claims about subgroups", backtests.SLICES, ("any part", "interaction")
    ),
    "sharp": Table(
        "SHARP on synthetic cells: false claims about any rows",
        make_scenarios(
            partial(refit_trials.simulate_rejection, options={"test": "sharp"}, column="SHARP"),
            [
                _NO_SIGNAL.resize(100),
                _NEAREST_NEIGHBOR.resize(100),
                PROCESSES_BY_NAME["heavily penalised ridge, MSE"],
            ],
        ),
    ),
    "seeds": Table(
        "The same verdict under two split seeds",
        make_scenarios(
            refit_trials.simulate_seed_agreement, [_LDA, _RIDGE, PROCESSES_BY_NAME["LDA, AUC"]]
        ),
    ),
}
