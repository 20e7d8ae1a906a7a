"""The variance of the mean of an autocorrelated time series."""

import numpy as np
from scipy.fft import dct
from scipy.special import softmax

from skcompare._utils.typing import FloatArray

# High frequencies carry little information about the mean. Including more of them would mask
# low-frequency variation when the white noise is strong.
MAX_COSINE_TERMS = 24
# The prior is empirical. The simulations in benchmarks/calibration validate it.
_WHITE_NOISE_PRIOR = 0.5
_MAX_CORRELATION_TIME = 4
_N_CORRELATION_TIMES = 20
_NOISE_FRACTIONS = np.array([0, 0.02, 0.1])


def estimate_autocorrelated_variance(values: FloatArray, horizon: int) -> tuple[float, float]:
    """Return the variance of the mean of the time series `values`, and its degrees of freedom.

    In the cosine transform of the n values, the mean is the coefficient at frequency 0. The next
    q coefficients are approximately independent. For an AR(1) process plus white noise,
    coefficient j has the variance

        σ² (f + (1 - f) / (1 + m² s_j)),    s_j = (2 n / π)² sin²(π j / 2n) ≈ j²

    where σ² / n is the variance of the mean, m is the scaled correlation time, and f is the
    fraction of σ² that is due to white noise. For m = 0, this gives the equal-weighted cosine test
    with q degrees of freedom [2]_.

    A short series does not identify m and f, so the estimate is averaged over their posterior on
    a grid. The prior has a point mass at m = 0 and is otherwise uniform in log m. The result is
    the scaled chi-square distribution that matches the posterior mean and variance of n / σ².

    Forecasts `horizon` steps ahead overlap, which attenuates the coefficients beyond
    q = n / `horizon`, so these are excluded.

    References
    ----------
    .. [1] Müller and Watson (2008), "Testing models of low-frequency variability", Econometrica 76,
       979-1016.
    .. [2] Lazarus, Lewis, Stock and Watson (2018), "HAR inference: recommendations for practice",
       Journal of Business and Economic Statistics 36, 541-559.
    """
    n = len(values)
    n_terms = min(max(n // horizon, 2), n - 1, MAX_COSINE_TERMS)
    coefficients = dct(values, norm="ortho")[1 : n_terms + 1]
    scale = np.abs(coefficients).max()
    if not scale:
        return 0.0, float(n_terms)

    frequencies = 2 * n / np.pi * np.sin(np.pi * np.arange(1, n_terms + 1) / (2 * n))
    correlation_times = np.append(
        0.0, np.geomspace(1 / (2 * n_terms), _MAX_CORRELATION_TIME, _N_CORRELATION_TIMES)
    )
    prior = np.where(
        correlation_times > 0, (1 - _WHITE_NOISE_PRIOR) / _N_CORRELATION_TIMES, _WHITE_NOISE_PRIOR
    )
    fractions = _NOISE_FRACTIONS[:, None, None]
    spectra = fractions + (1 - fractions) / (1 + np.outer(correlation_times, frequencies) ** 2)

    # For each grid point (f, m): the estimate of σ², and the likelihood with σ² integrated out.
    variances = np.mean((coefficients / scale) ** 2 / spectra, axis=-1)
    log_likelihood = -(np.log(spectra).sum(axis=-1) + n_terms * np.log(variances)) / 2
    posterior = softmax(np.log(prior) + log_likelihood)

    mean_precision = np.sum(posterior / variances)
    mean_squared_precision = (1 + 2 / n_terms) * np.sum(posterior / variances**2)
    df = 2 * mean_precision**2 / (mean_squared_precision - mean_precision**2)
    return float(scale**2 / (n * mean_precision)), max(float(df), 1.0)
