"""Tests of the HTML, Markdown, LaTeX and JSON output, and of the methods paragraph."""

import json
import re
from html import unescape
from html.parser import HTMLParser

import joblib
import numpy as np
import pytest
import sklearn
from markdown_it import MarkdownIt
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

import skcompare as skc
from skcompare._inputs.definitions import get_library_versions
from tests.helpers import (
    MARKUP_NAMES,
    get_codes,
    make_classification_data,
    make_dataset_scores,
    make_example_results,
    make_regression_predictions,
)

RESULTS = make_example_results(MARKUP_NAMES)
parametrize_results = pytest.mark.parametrize("result", RESULTS.values(), ids=RESULTS)


class ParsedHTML(HTMLParser):
    """The tag names, the text and the table cells of an HTML fragment."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.cells = set(), "", []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "td":
            self._cell_start = len(self.text)

    def handle_endtag(self, tag):
        if tag == "td":
            self.cells.append(self.text[self._cell_start :])

    def handle_data(self, data):
        self.text += data


def parse_markdown(markdown):
    """Convert `markdown` to HTML and parse the result."""
    return ParsedHTML(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


@parametrize_results
def test_html_and_markdown_match_text(result):
    html, markdown = ParsedHTML(result._repr_html_()), parse_markdown(result.to_markdown())
    assert html.cells == markdown.cells
    names = [f"#{number}" for number in result.candidates.values()] or result.models
    assert set(names) <= set(html.cells)
    assert all(cell in str(result) for cell in html.cells)
    conclusions = [metric["conclusion"] for metric in result.to_dict()["metrics"].values()]
    for sentence in [*conclusions, *result.notes]:
        assert sentence in html.text
        assert sentence in markdown.text
    common_tags = {"table", "thead", "tbody", "tr", "th", "td", "ul", "li"}
    assert html.tags <= common_tags | {"div", "span"}
    assert markdown.tags <= common_tags | {"p", "strong"}


@parametrize_results
def test_dict_is_strict_json_with_pair_values(result):
    exported = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    for metric, comparison in exported["metrics"].items():
        first_pair = comparison["pairs"][0]
        pair = result.pair(first_pair["a"], first_pair["b"], metric)
        assert (first_pair["pvalue"], first_pair["interval"]["high"]) == (
            pair.pvalue,
            pair.interval.high,
        )
        assert list(comparison["models"]) == list(result.summary(metric))


def test_json_converts_infinity_and_dates():
    days = np.datetime64("2026-01-01") + (np.arange(200) % 2).astype("m8[D]")
    result = skc.compare_predictions(*make_regression_predictions(), by=days, alternative="greater")
    overall, first_pair, _ = json.loads(json.dumps(result.to_dict()))["metrics"]["r2"]["pairs"]
    assert (overall["interval"]["high"], first_pair["subgroup"]) == (None, "2026-01-01")


@parametrize_results
def test_latex_rows_match_column_count(result):
    tables = re.findall(
        r"\{tabular\}\{(.*?)\}\n\\toprule\n(.*?)\\bottomrule", result.to_latex(), re.S
    )
    assert tables
    for column_spec, body in tables:
        n_columns = len(column_spec)
        rows = [row for row in body.splitlines() if not row.startswith((r"\mid", r"\multi"))]
        assert {len(re.split(r"(?<!\\)&", row)) for row in rows} == {n_columns}


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (MARKUP_NAMES[0], r"cost\_\$5 \& 10\% \textless{}b\textgreater{}\#1"),
        ("[a] \\b^ --c", r"{[}a] \textbackslash{}b\textasciicircum{} -{}-c"),
        ("\N{GREEK SMALL LETTER LAMDA}=1", r"$\lambda$=1"),
    ],
)
def test_latex_escapes_names(name, expected):
    result = skc.compare_scores(make_dataset_scores(names=["best", name]), cv=20)
    assert f"\n(b) {expected} & " in result.to_latex()
    assert rf"\caption{{{expected}" in result.to_latex(caption=name)


def test_latex_renders_exponents_in_math_mode():
    table = {name: 1e-9 * scores for name, scores in make_dataset_scores(n_models=2).items()}
    latex = skc.compare_scores(table, cv=20).to_latex()
    assert re.search(r"\$\\mathbf\{[\d.]+\\times10\^\{-10\}\}\$", latex)


def test_paper_table_marks_best_and_significant_pairs():
    errors = np.random.default_rng(0).normal(np.c_[[5.0, 3.0, 3.0]], 0.5, (3, 400))
    errors[2] += errors[1].mean() - errors[2].mean() + 0.001
    predictions = dict(zip(["poor", "good", "close"], errors, strict=True))
    result = skc.compare_predictions(np.zeros(400), predictions, scoring="neg_mean_absolute_error")
    markdown = result.to_markdown(paper=True)
    good, close, poor = markdown.splitlines()[-3:]
    assert good.startswith(f"| (a) good | **{errors[1].mean():.3f}** [")
    assert [re.findall("<sup>(.*)</sup>", row) for row in (good, close, poor)] == [["c"], ["c"], []]
    assert "**" not in close + poor
    assert "| MAE ↓ |" in markdown
    with pytest.raises(ValueError, match="several splits or runs"):
        result.to_latex(spread="sd")


def test_dataset_table_marks_best_per_row():
    table = {"a": [0.9, 0.5, 0.7], "b": [0.8, 0.6, 0.6]}
    rows = skc.compare_datasets(table).to_markdown(paper=True).splitlines()[-5:-2]
    assert [float(re.search(r"\*\*(.*)\*\*", row)[1]) for row in rows] == [0.9, 0.6, 0.7]


def test_long_latex_table_spans_two_floats():
    latex = skc.compare_datasets(make_dataset_scores(60)).to_latex(label="tab:all")
    assert (latex.count(r"\begin{table}"), latex.count(r"\label{tab:all}")) == (2, 1)
    with pytest.raises(ValueError, match="label must contain only"):
        RESULTS["folds"].to_latex(label="a}b")


def test_html_includes_plot_parameters_and_versions():
    models = {"<i>": GaussianNB(var_smoothing=0.25), "plain": GaussianNB()}
    html = ParsedHTML(skc.compare(models, *make_classification_data(), cv=3).to_html())
    assert html.tags & {"img", "i", "script"} == {"img"}
    assert {"GaussianNB(var_smoothing=0.25)", sklearn.__version__} <= set(html.cells)


def test_max_models_limits_displayed_models():
    result = skc.compare_datasets(make_dataset_scores(n_models=30))
    assert "Not shown: 10 more" in result.to_markdown()
    assert set(result.models) <= set(parse_markdown(result.to_markdown(max_models=30)).cells)


@pytest.mark.parametrize(
    ("design", "phrases"),
    [
        (
            "folds",
            ["10-fold cross-validation", "Nadeau and Bengio, 2003", "Holm, 1979", "within 0.01"],
        ),
        ("runs", ["10 training runs", "Welch, 1947", "test set was not counted"]),
        ("data sets", ["10 data sets", "Friedman, 1937", "Nemenyi, 1963"]),
        ("search", ["Gupta, 1965"]),
        ("test set", ["300 rows", "McNemar, 1947", "Each class", "Each subgroup"]),
        ("one-sided", ["one-sided", "9,999 resamples", "random seed 0"]),
    ],
)
def test_methods_paragraph_describes_design_and_tests(design, phrases):
    paragraph = RESULTS[design].describe()
    assert [phrase for phrase in phrases if phrase not in paragraph] == []


def test_superscripts_follow_verdicts_or_sole_contender():
    n_ruled_out_only = n_sole_contender = 0
    for n_datasets in range(7, 30):
        result = skc.compare_datasets(make_dataset_scores(n_datasets, 5, step=0.008))
        table = result.to_markdown(paper=True)
        superscript = "".join(re.findall("<sup>(.*)</sup>", table.splitlines()[-1].split("|")[2]))
        _, *other_models = result.summary()
        is_worse = [result.pair(result.best, model).verdict == "better" for model in other_models]
        has_sole_contender = len(result.contenders) == 1
        assert ("Gupta" in table) == has_sole_contender
        assert ("b" in superscript) == (is_worse[0] or has_sole_contender)
        assert bool(superscript) == (any(is_worse) or has_sole_contender)
        n_sole_contender += has_sole_contender
        n_ruled_out_only += 1 < len(result.contenders) < 5 and not any(is_worse)
    assert n_sole_contender
    assert n_ruled_out_only


def test_dataset_rows_have_independent_precision():
    scores = np.array([0.357, 3.21, 81_000, 2.5, 640, 12])
    result = skc.compare_datasets({"a": scores, "b": 1.1 * scores}, metric="rmse")
    rows = result.to_markdown(paper=True).splitlines()[-8:-2]
    assert [float(re.search(r"\*\*(.*)\*\*", row)[1]) for row in rows] == pytest.approx(scores)
    assert "unequal_scales" in get_codes(result)


def test_latex_uses_opening_quotes():
    latex = skc.compare_datasets(
        make_dataset_scores(step=0.1, names=["two words", "one"])
    ).to_latex()
    assert "Pick `two words', which" in latex


def test_html_lists_only_explicit_parameters():
    booster = XGBClassifier(n_estimators=3, subsample=0.5, reg_lambda=7, n_jobs=1)
    grid = {"var_smoothing": [10.0**-power for power in range(40)]}
    models = {"booster": make_pipeline(booster), "search": GridSearchCV(GaussianNB(), grid, cv=2)}
    html = unescape(skc.compare(models, *make_classification_data(), cv=2).to_html())
    assert "XGBClassifier(n_estimators=3, n_jobs=1, reg_lambda=7, subsample=0.5))])" in html
    assert f"GridSearchCV(cv=2, estimator=GaussianNB(), param_grid={grid})" in html


def test_versions_cover_each_pipeline_step():
    step = type("Step", (StandardScaler,), {"__module__": "joblib.steps"})()
    models = {"scaled": make_pipeline(step, GaussianNB()), "plain": GaussianNB()}
    assert get_library_versions(models)["joblib"] == joblib.__version__
