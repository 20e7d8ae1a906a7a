"""The listed names of columns, rows and metrics. docs/tables.md prints these lists.

A lookup is exact, after case folding and the removal of separators and listed affixes.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise


def _parse_lists(**lists: str) -> dict[str, list[str]]:
    """Return each of the space-separated `lists` as a list of names."""
    return {key: names.split() for key, names in lists.items()}


ROLES = _parse_lists(
    dataset="dataset task unique_id data problem benchmark corpus",
    split="split fold cv_fold cv_split kfold resample",
    run="run seed random_seed random_state rep repeat repetition replicate trial iter iteration",
    sample="sample attempt",
    case="case qid question query image item example prompt doc document instance utterance",
    model="model classifier regressor estimator learner algorithm algo method approach clf "
    "framework system",
    metric="metric measure scorer scoring",
    epoch="epoch step checkpoint",
    index="index",
    counter="id idx no nr num number row year n_samples n_rows n_features n_classes",
    statistic="std stdev stddev stderr rank mean_rank avg_rank diff difference improvement p_value",
    target="y y_true y_test y_val target label class true_label true_class true_target truth "
    "ground_truth gold actual observed",
    metadata="weight sample_weight group date time timestamp",
    phase="train training test val valid validation dev",
)
ROLE_SUFFIXES = ["s", "id", "name", "names", "index", "idx", "number", "num", "no"]
#: These are common model names too, so they have their role only on a column of text.
TEXT_ONLY = ["data", "problem", "benchmark", "corpus"]
#: A column whose name ends in one of these words is a statistic of a model's scores.
STATISTIC_SUFFIXES = ["std", "stdev", "stddev", "stderr"]
#: Models end in these words too, so they mark a statistic only on a column of small values.
SMALL_SUFFIXES = ["sd", "se", "sem", "var", "ci", "err"]
_COUNTER_ROLES = ("split", "run", "sample", "epoch", "index", "counter")

SUMMARIES = _parse_lists(
    labels="mean means average avg geomean median total sum overall all min max std sd stdev sem "
    "count rank ranks win wins apparent mittelwert durchschnitt "
    "moyenne promedio média 平均 среднее",
    modifiers="geometric arithmetic grand weighted macro micro dev of over across datasets tasks "
    "folds runs seeds ties losses rate",
)

METRICS = _parse_lists(
    fraction="accuracy acc bacc balacc auc roc_auc auc_roc auroc pr_auc auc_pr aupr auprc ap map "
    "precision recall f1 f2 fbeta f_measure f_score sensitivity specificity ppv npv jaccard iou "
    "miou dice dsc ndcg mrr rr recip_rank reciprocal_rank rprec bpref p@k r@k hit@k hits@k pass@k "
    "bleu rouge rouge_l rouge_lsum meteor chrf exact_match em ssim c_index concordance_index "
    "v_measure correct solved resolved passed success",
    gain="r2 r² rsq r_squared explained_variance d2 d2_absolute_error d2_pinball d2_tweedie "
    "d2_log_loss d2_brier mcc matthews_corrcoef kappa cohen_kappa cohens_kappa qwk pearson "
    "pearsonr spearman spearmanr correlation log_likelihood silhouette reward "
    "adjusted_rand dcg psnr",
    loss="loss log_loss hinge_loss hamming_loss pinball_loss huber_loss zero_one_loss nll "
    "neg_log_likelihood negative_log_likelihood cross_entropy ce mmce brier brier_score_loss ece "
    "error err absolute_error squared_error squared_log_error absolute_percentage_error max_error "
    "classification_error mse rmse nrmse msle rmsle rmsse mae medae mape smape wmape wape mase wql "
    "crps deviance poisson_deviance gamma_deviance perplexity ppl wer cer eer hd95 hausdorff fid "
    "regret rank latency",
    time="time duration seconds runtime fit_time score_time train_time training_time predict_time "
    "prediction_time inference_time wall_time cpu_time elapsed_time total_time",
    unnamed="score scores value mean",
)
METRIC_AFFIXES = _parse_lists(
    prefixes="test val valid validation eval cv oof metrics best mean mn avg average median root "
    "macro micro weighted balanced classif regr top k is",
    suffixes="macro micro weighted samples ovr ovo quadratic score scores value rate mean avg norm "
    "cut k test val cv s sec seconds ms",
)
# A number may follow these prefixes, as in "top5_acc". Elsewhere it may be "1 - auc".
_NUMBERED_PREFIXES = ("top", "metrics")


@lru_cache(4096)
def split_words(name: str) -> tuple[str, ...]:
    """Return the case-folded words and numbers of `name`, such as ("val", "f", "1")."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return tuple(re.findall(r"\d+|[^\W\d_]+", spaced.casefold()))


def _invert_lists(lists: dict[str, list[str]]) -> dict[str, str]:
    """Return the key of `lists` for each listed name, with its underscores removed."""
    return {name.replace("_", ""): key for key, names in lists.items() for name in names}


_ROLE_BY_NAME = _invert_lists(ROLES)
_TYPE_BY_METRIC = _invert_lists(METRICS)


@lru_cache(4096)
def get_role(name: str) -> str | None:
    """Return the key of `ROLES` that lists the column `name`, or None.

    A role is what a column identifies or holds, such as "split", "model" or "target". A suffix in
    `ROLE_SUFFIXES` is ignored, and the name of a saved index gives "index".
    """
    words = split_words(name)
    # pandas names a saved index "Unnamed: 0" or "level_0", and polars leaves its name empty.
    if not name or (words[:1] in [("unnamed",), ("level",)] and "".join(words[1:]).isdigit()):
        return "index"
    joined = "".join(words)
    stems = (joined.removesuffix(suffix) for suffix in ["", *ROLE_SUFFIXES])
    return next((_ROLE_BY_NAME[stem] for stem in stems if stem in _ROLE_BY_NAME), None)


def is_counter(name: str) -> bool:
    """Return whether `name` is that of a counter or an id, such as "fold_no" or "PassengerId"."""
    return get_role(name) in _COUNTER_ROLES or split_words(name)[-1:] == ("id",)


def is_statistic(name: str) -> bool:
    """Return whether `name` is that of a statistic of scores, such as "rank" or "forest_std"."""
    return get_role(name) == "statistic" or "".join(split_words(name)[-1:]) in STATISTIC_SUFFIXES


def get_numbered_role(label: str) -> str | None:
    """Return "split", "run" or "sample" for a label that numbers one, such as "iris_fold0".

    Return None for any other label.
    """
    roles = (get_role(word) for word, after in pairwise(split_words(label)) if after.isdigit())
    return next((role for role in roles if role in ("split", "run", "sample")), None)


def is_summary(label: str) -> bool:
    """Return whether `label` is a listed summary, such as "Avg. accuracy" or "Mean (8 sets)"."""
    words = split_words(label.partition("(")[0])
    rest = " ".join(w for w in words if w not in SUMMARIES["labels"] + SUMMARIES["modifiers"])
    return bool(set(words) & set(SUMMARIES["labels"])) and bool(not rest or get_metric_type(rest))


@lru_cache(4096)
def get_metric_type(name: str) -> str | None:
    """Return the key of `METRICS` that lists `name`, "negated" for a `neg_` name, or None.

    Affixes in `METRIC_AFFIXES` are ignored. A name with a leading minus sign gives None.
    """
    if name.lstrip().startswith("-"):
        return None
    words = split_words(name)
    for start in _find_stem_starts(words):
        for stop in range(len(words), start, -1):
            stem = "".join(words[start:stop])
            has_cutoff = stop < len(words) and (words[stop].isdigit() or words[stop] == "k")
            if has_cutoff and stem == "err":  # Expected reciprocal rank, or a top-k error.
                return None
            for key in [stem, f"{stem}@k"] if has_cutoff else [stem]:
                if key in _TYPE_BY_METRIC:
                    return _TYPE_BY_METRIC[key]
            if not (words[stop - 1].isdigit() or words[stop - 1] in METRIC_AFFIXES["suffixes"]):
                break
        if words[start] == "neg":
            return "negated"
    return None


def _find_stem_starts(words: tuple[str, ...]) -> Iterator[int]:
    """Yield each index in `words` that only listed prefixes precede."""
    for index, word in enumerate(words):
        yield index
        is_numbered = word.isdigit() and index > 0 and words[index - 1] in _NUMBERED_PREFIXES
        if not (is_numbered or word in METRIC_AFFIXES["prefixes"]):
            return


def is_metric(name: str) -> bool:
    """Return whether `name` is a listed metric, and not a generic name such as "score"."""
    return get_metric_type(name) not in (None, "unnamed")


def is_loss(name: str) -> bool:
    """Return whether `name` is a listed metric for which lower is better."""
    return get_metric_type(name) in ("loss", "time")


def are_metrics(labels: list[str]) -> bool:
    """Return whether most of `labels` are listed metrics."""
    return 2 * sum(map(is_metric, labels)) > len(labels)


def split_metric_suffix(name: str) -> tuple[str, str]:
    """Return `name` as a stem and a listed metric after a separator, or else as `(name, "")`."""
    for separator in re.finditer(r"[\W_]+", name):
        if separator.start() and is_metric(suffix := name[separator.end() :]):
            return name[: separator.start()], suffix
    return name, ""
