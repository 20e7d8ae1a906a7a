"""`memory=` runs only new fits, and never returns a stale result."""

import importlib
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import partial
from types import ModuleType

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.stats import loguniform
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import skcompare as skc
from tests.helpers import (
    FOLDS,
    LoggingClassifier,
    assert_same_scores,
    get_report_text,
    get_values,
    make_classification_data,
)

X, y = make_classification_data()


@pytest.fixture
def run(tmp_path):
    """Return a function that compares models, and returns the result and the sorted fit log."""
    log = tmp_path / "log"

    def run(names="ab", X=X, y=y, wrap=lambda model: model, **options):
        log.write_text("")
        models = {name: wrap(LoggingClassifier(str(log), name)) for name in names}
        result = skc.compare(models, X, y, **{"cv": FOLDS, "memory": tmp_path / "fits"} | options)
        return result, "".join(sorted(log.read_text()))

    return run


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.slow
def test_only_new_model_is_fitted(run, n_jobs):
    def wrap(model):
        return make_pipeline(StandardScaler(), model)

    assert run(n_jobs=n_jobs, wrap=wrap)[1] == "aaabbb"
    result, fits = run("cba", wrap=wrap, alpha=0.1)
    assert fits == "ccc"
    assert get_report_text(result) == get_report_text(
        run("cba", wrap=wrap, alpha=0.1, memory=None)[0]
    )


def test_joblib_memory_is_accepted(run, tmp_path):
    memory = joblib.Memory(tmp_path / "cache", verbose=0)
    assert [run(memory=memory)[1] for _ in range(2)] == ["aaabbb", ""]


def test_equal_frame_hits_the_cache(run):
    run(X=pd.DataFrame(X, columns=list("uvwxyz")))
    assert run(X=pd.concat(map(pd.Series, X.T), axis=1, keys=list("uvwxyz")))[1] == ""


@pytest.mark.parametrize(
    "change",
    [
        {"X": np.where(X[7, 2] == X, 0, X)},
        {"X": X.astype(np.float32)},
        {"y": 1 - y},
        {"cv": 3},
        {"random_state": 1},
        {"params": {"sample_weight": np.arange(120)}},
        {"wrap": lambda model: model.set_params(var_smoothing=0.5)},
    ],
    ids=lambda change: next(iter(change)),
)
def test_changed_input_misses_the_cache(run, change):
    run()
    assert run(**change)[1] == "aaabbb"


def test_new_metric_reuses_cached_predictions(run):
    scorings = ["roc_auc", "neg_log_loss", "accuracy", "f1", ["f1", "roc_auc"]]
    for scoring, expected in zip(scorings, ["aaabbb", "", "aaabbb", "", ""], strict=True):
        result, fits = run(scoring=scoring)
        assert fits == expected
        assert get_report_text(result) == get_report_text(run(scoring=scoring, memory=None)[0])


def test_cached_probabilities_never_replace_decision_function(tmp_path):
    models = [LogisticRegression(alpha=1e-9), GaussianNB()]
    options = {"cv": FOLDS, "memory": tmp_path}
    skc.compare(models, X, y, scoring="neg_log_loss", **options)
    scorer = make_scorer(
        lambda y, s: s.min(), response_method=("decision_function", "predict_proba")
    )
    assert skc.compare(models, X, y, scoring=scorer, **options).pair().score_a < 0


@pytest.mark.parametrize(
    "source",
    [
        "def step(X, settings=config): return X * settings.K",
        "def step(X, name='K'): return X * getattr(config, name)",
        "def scale(settings): return settings.K\ndef step(X): return X * scale(config)",
    ],
)
def test_changed_module_attribute_misses_the_cache(run, source):
    config = ModuleType("config")
    exec(source, names := {"__name__": "__main__", "config": config})
    wrap, fits = partial(make_pipeline, FunctionTransformer(names["step"])), []
    for config.K in (1, 1, 5):
        fits.append(run(wrap=wrap)[1])
    assert fits == ["aaabbb", "", "aaabbb"]


def test_main_module_is_user_code(run, monkeypatch):
    monkeypatch.setattr("__main__.__file__", pytest.__file__, raising=False)
    fits = []
    for factor in (1, 5):
        exec("def step(X): return X * K", names := {"__name__": "__main__", "K": factor})
        fits.append(run(wrap=partial(make_pipeline, FunctionTransformer(names["step"])))[1])
    assert fits == ["aaabbb", "aaabbb"]


class Dropout(GaussianNB):
    def predict(self, X):
        return self.predict_proba(X).argmax(axis=1)

    def predict_proba(self, X):
        return super().predict_proba(X + np.random.normal(size=X.shape))


def test_random_predictions_ignore_earlier_metrics(tmp_path):
    def compare(scoring, memory):
        return skc.compare([Dropout(), GaussianNB()], X, y, scoring=scoring, cv=2, memory=memory)

    compare(["accuracy", "neg_log_loss"], tmp_path)
    assert_same_scores(compare("neg_log_loss", tmp_path), compare("neg_log_loss", None))


def test_annotated_class_is_cached(run):
    class Typed(FunctionTransformer):
        depth: int = 3

    fits = [run(wrap=lambda model: make_pipeline(Typed(), model))[1] for _ in range(2)]
    assert fits == ["aaabbb", ""]


def test_tilde_expands_to_home_directory(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    run(memory="~/fits")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "log"]


def test_metadata_request_and_random_search_are_cached(run):
    def wrap_in_search(model):
        np.random.random()  # The distribution refers to NumPy's generator.
        return RandomizedSearchCV(model, {"var_smoothing": loguniform(0.1, 1)}, n_iter=1, cv=2)

    def request_weights(model):
        return model.set_fit_request(sample_weight=True)

    with sklearn.config_context(enable_metadata_routing=True):
        for wrap in (wrap_in_search, request_weights):
            assert [bool(run(wrap=wrap)[1]) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(
    "source",
    [
        "def step(t): return t.eval('u + @W').to_frame()",
        "EXPRESSION = 'u + @W'\ndef step(t): return t.eval(EXPRESSION).to_frame()",
        "def step(t, name=''): return t.eval(f'u + @W{name}').to_frame()",
        "def step(t): return t + globals()['W']",
        "import os\ndef step(t): return t + float(os.environ['SHIFT'])",
    ],
)
def test_variable_named_in_string_is_hashed(run, source, monkeypatch):
    exec(source, names := {"__name__": "__main__"})
    wrap = partial(make_pipeline, FunctionTransformer(names["step"]))
    for names["W"] in (0, 1):
        monkeypatch.setenv("SHIFT", str(names["W"]))
        assert run(X=pd.DataFrame(X, columns=list("uvwxyz")), wrap=wrap)[1] == "aaabbb"


@pytest.mark.parametrize(
    ("directory", "name"), [("ml-packages", "mine"), ("site-packages", "mine"), ("src", "colorsys")]
)
def test_module_edit_is_detected_in_any_directory(run, tmp_path, monkeypatch, directory, name):
    (tmp_path / directory).mkdir()
    monkeypatch.syspath_prepend(tmp_path / directory)
    for factor in (1, 100):
        (tmp_path / directory / f"{name}.py").write_text(f"def step(X): return X * {factor}")
        monkeypatch.setitem(sys.modules, name, None)
        del sys.modules[name]
        step = FunctionTransformer(importlib.import_module(name).step)
        assert run(wrap=partial(make_pipeline, step))[1] == "aaabbb"


def test_sklearn_version_and_config_are_hashed(run, monkeypatch):
    run()
    with sklearn.config_context(transform_output="pandas"):
        assert run()[1] == "aaabbb"
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert run()[1] == "aaabbb"


NOTEBOOK = """
import functools
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

COLUMNS = [0, 1]

@functools.cache
def power():
    return 1

def pick(X, shift=0):
    return (X[:, COLUMNS] + shift) ** power()

class Base(BaseEstimator):
    scale = 1
    def fit(self, X, y):
        return self

class Step(TransformerMixin, Base):
    @property
    def sign(self):
        return +1
    def transform(self, X):
        return np.sin(self.sign * self.scale * pick(X))
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("np.sin", "np.cos"),
        ("[0, 1]", "[2, 3]"),
        ("return 1", "return 2"),
        ("shift=0", "shift=1"),
        ("scale = 1", "scale = 2"),
        ("return +1", "return -1"),
    ],
)
def test_notebook_code_is_hashed_by_content(run, old, new):
    def run_cell(source):
        exec(source, names := {"__name__": "__main__"})
        return run(wrap=lambda model: make_pipeline(names["Step"](), model))[1]

    sources = NOTEBOOK, f"\n\n{NOTEBOOK}", NOTEBOOK.replace(old, new)
    assert [run_cell(source) for source in sources] == ["aaabbb", "", "aaabbb"]


@pytest.mark.parametrize(
    "cell",
    [
        "import project.features\ndef step(X): return project.features.make(X)",
        "from project.features import make\ndef step(X): return make(X)",
        "def step(X):\n from project import features\n return features.make(X)",
    ],
)
def test_transitive_module_edit_is_detected(run, tmp_path, monkeypatch, cell):
    monkeypatch.syspath_prepend(tmp_path)
    (package := tmp_path / "project").mkdir()
    (package / "features.py").write_text("from project.config import K\ndef make(X): return X * K")
    fits = []
    for k in (1, 1, 100):
        (package / "config.py").write_text(f"K = {k}")
        exec(cell, names := {"__name__": "__main__"})
        step = FunctionTransformer(names["step"])
        fits.append(run(wrap=partial(make_pipeline, step))[1])
        for module in ("project", "project.features", "project.config"):
            del sys.modules[module]
    assert fits == ["aaabbb", "", "aaabbb"]


def test_redefined_scorer_is_recomputed(run):
    accuracy = run()[0].scores()["a"]
    for power in (2, 3):
        for scoring in (
            make_scorer(lambda y, labels, power=power: np.mean(y == labels) ** power),
            lambda model, X, y, power=power: model.score(X, y) ** power,
        ):
            np.testing.assert_allclose(run(scoring=scoring)[0].scores()["a"], accuracy**power)


class InterruptSuppressor(GaussianNB):
    """Catches a KeyboardInterrupt in `fit` and continues, as neural networks do."""

    def fit(self, X, y):
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        return super().fit(X, y)


class InterruptedNetwork(MLPClassifier):
    def _backprop(self, *arguments):
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    "model", [InterruptSuppressor(), InterruptedNetwork()], ids=["signal", "MLP"]
)
def test_suppressed_interrupt_propagates_without_caching(model, tmp_path):
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        skc.compare([model, GaussianNB()], X, y, memory=tmp_path, error_score=np.nan)
    assert signal.signal(signal.SIGINT, previous_handler) is signal.default_int_handler
    assert not [file for file in tmp_path.rglob("output.pkl") if joblib.load(file)]


def test_unpicklable_model_is_not_cached(run):
    lock = threading.Lock()
    step = FunctionTransformer(lambda X: lock and X)
    for _ in range(2):
        result, fits = run(wrap=lambda model: make_pipeline(step, model))
        assert fits == "aaabbb"
    assert get_values(result, "not_cached") == {"models": ["a", "b"]}


@pytest.mark.filterwarnings("ignore:.*Exception while loading")
@pytest.mark.parametrize(
    "corrupt",
    [lambda raw: raw[:50], lambda raw: raw[:-99] + b"?" * 9 + raw[-90:]],
    ids=["truncated", "overwritten"],
)
def test_corrupt_entry_is_recomputed(run, tmp_path, corrupt):
    first, _ = run()
    entry = max((tmp_path / "fits").rglob("output.pkl"), key=lambda file: file.stat().st_size)
    entry.write_bytes(corrupt(entry.read_bytes()))
    second, fits = run()
    assert (len(fits), run()[1]) == (1, "")
    assert_same_scores(first, second)


_KILLED_SCRIPT = """
import sys
import skcompare as skc
from tests.helpers import FOLDS, LoggingClassifier, make_classification_data
log, memory = sys.argv[1:]
models = {name: LoggingClassifier(log, name) for name in "ab"}
skc.compare(models, *make_classification_data(), cv=FOLDS, memory=memory)
"""


@pytest.mark.slow
def test_killed_run_resumes_in_another_process(run, tmp_path):
    (tmp_path / "log.die").write_text("5")
    killed = subprocess.run(
        [sys.executable, "-c", _KILLED_SCRIPT, tmp_path / "log", tmp_path / "fits"]
    )
    assert killed.returncode != 0
    assert run()[1] == "ab"


def test_failed_fit_is_not_cached(tmp_path):
    models = [GaussianNB(), GaussianNB(var_smoothing=1), GaussianNB(priors=[1])]
    skc.compare(models, X, y, cv=FOLDS, memory=tmp_path, error_score=np.nan)
    with pytest.raises(ValueError, match="'GaussianNB-3' failed"):
        skc.compare(models, X, y, cv=FOLDS, memory=tmp_path)


@pytest.mark.parametrize(
    "source",
    [
        "import sys\ndef step(X): return X + sys.modules['settings'].W",
        "import sys as system\ndef step(X): return X + system.modules['settings'].W",
        "def step(X):\n    import sys\n    return X + getattr(sys, 'modules')['settings'].W",
        "from sys import modules\ndef step(X): return X + modules['settings'].W",
        "from importlib import import_module as load\ndef step(X): return X + load('settings').W",
        "import inspect\ndef step(X): return X + inspect.currentframe().f_globals['W']",
    ],
)
def test_reflective_code_is_not_cached(run, source, monkeypatch):
    settings = ModuleType("settings")
    monkeypatch.setitem(sys.modules, "settings", settings)
    exec(source, vars(settings))
    wrap = partial(make_pipeline, FunctionTransformer(settings.step))
    for settings.W in (0, 1):
        result, fits = run(wrap=wrap)
        assert fits == "aaabbb"
    assert get_values(result, "not_cached") == {"models": ["a", "b"]}
