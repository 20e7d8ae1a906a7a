"""The passages of the methods paragraph that describe one test."""

from collections.abc import Callable

from skcompare._core.metric_comparison import MethodDetails
from skcompare.stats._autocorrelation import MAX_COSINE_TERMS
from skcompare.stats._small_sample import MIN_DISCORDANT_PAIRS

_JACKKNIFE = "Its variance came from the delete-one jackknife over independent rows or groups."


def format_method_details(details: MethodDetails) -> str:
    """Return the passage that `details.code` names, filled in with `details.values`."""
    passage = _PASSAGES[details.code]
    return passage if isinstance(passage, str) else passage(**details.values)


def _describe_score_variance(factor: float, df: float) -> str:
    """Return a noun phrase, with a full stop, for the variance of the corrected resampled t-test.

    `factor` converts the variance of the per-split differences to the variance of their mean, and
    `df` is the degrees of freedom of the test.
    """
    return (
        f"the variance of the splits' differences times {factor:.3g}, with {df:g} degrees of "
        "freedom: the corrected resampled t-test (Nadeau and Bengio, 2003), with no credit for "
        "repeats."
    )


def _describe_guarded_t_on_samples(
    is_grouped: bool,
    n_blocks: int | None,
    shared_fraction: float | None,
    counts_labels: bool,
    fallback: tuple[float, float] | None,
) -> str:
    """Describe the guarded t-test on predictions, in enough detail to reproduce it.

    Parameters
    ----------
    is_grouped : bool
        Whether the independent units are groups.
    n_blocks : int or None
        The number of jackknife blocks, or None for the delete-one jackknife.
    shared_fraction : float or None
        The fraction of training units that two fits share, or None if units are tested once.
    counts_labels : bool
        Whether the exact test for few discordant pairs applies.
    fallback : (float, float) or None
        The variance factor and degrees of freedom, if some jackknife was undefined.
    """
    unit = "group" if is_grouped else "row"
    jackknife = f"that left out one {unit} at a time"
    if n_blocks:
        jackknife = f"over {n_blocks} random blocks of {unit}s"
    bound = f"the variance of one pass over independent {unit}s"
    if shared_fraction is not None:
        bound = (
            f"min(C/{shared_fraction:.2f}, I/{1 - shared_fraction:.2f}), where C and I are the "
            f"parts of {bound} that stay and that change when other fits test a {unit}, and "
            f"{shared_fraction:.2f} is the share of training {unit}s that two fits have in common"
        )
    corrections = "with and without Hall's (1992) transformation for skew"
    if counts_labels:
        corrections += (
            ", and by an exact binomial test where the predicted labels differed on under "
            f"{MIN_DISCORDANT_PAIRS} {unit}s"
        )
    passage = (
        f"The influence of the test {unit}s on each split's difference came from a jackknife "
        f"{jackknife}. The variance of the mean difference was the sum of three parts: the "
        f"variance from each {unit}'s total influence over all splits; a bound on the "
        f"covariance that arises because test {unit}s also train other fits; and any further "
        f"spread between splits. The bound was {bound}. It is derived for training {unit}s that "
        "act on a fit one by one, and assumed to hold otherwise. The degrees of freedom were "
        f"those of Satterthwaite (1946). The p-value was computed {corrections}; the largest is "
        "reported."
    )
    if fallback is None:
        return passage
    variance = _describe_score_variance(*fallback)
    return f"{passage} Where the jackknife was undefined, the variance was {variance}"


_PASSAGES: dict[str, str | Callable[..., str]] = {
    "guarded_t_on_samples": _describe_guarded_t_on_samples,
    "guarded_t_on_scores": lambda factor, df: (
        "The variance of the mean difference was taken to be "
        f"{_describe_score_variance(factor, df)}"
    ),
    "guarded_t_on_dates": "Each date's influence on the difference came from a jackknife. The "
    f"variance of their mean came from at most {MAX_COSINE_TERMS} of their slowest cosine waves "
    "(Lazarus et al., 2018), averaged over the posterior of a first-order autoregression plus "
    "noise. The p-value was computed with and without Hall's (1992) transformation for skew; the "
    "larger is reported.",
    "sharp": "It was the score test, with the correlation between repeats held between 0 and "
    "0.499.",
    "growing_training_set": "Its correction allowed for a training set that grows from split to "
    "split.",
    "diebold_mariano": "It had the small-sample correction of Harvey, Leybourne and Newbold "
    "(1997), and a horizon of 1 wherever its variance estimate was negative.",
    "inverted_test": "Its interval is the inversion of the test.",
    "clustered_delong": "Its variance was that of Obuchowski (1997) for grouped rows.",
    "jackknife": _JACKKNIFE,
    "jackknife_with_skew_correction": f"{_JACKKNIFE} It was held against the same test after "
    "Hall's (1992) transformation for skew; the larger p-value is reported.",
    "capped_df": "With unequal numbers of runs, its degrees of freedom were capped.",
    "wilcoxon_on_datasets": "Data sets on which a pair tied were dropped. Pairs were tested "
    "directly, not by mean ranks, as Benavoli, Corani and Mangili (2016) recommend.",
}
