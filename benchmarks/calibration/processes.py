"""Data-generating processes under which two models have equal expected scores.

Both models use the same learner, each on a separate block of identically distributed features. They
differ in expectation only if an effect is added to the first block. `X` has shape (n_samples,
n_blocks, n_features).
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.signal import lfilter
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

from benchmarks.calibration.learners import (
    LDA,
    Centroid,
    FlakyLDA,
    NearestNeighbor,
    Ridge,
    ShrunkRidge,
)


@dataclass(frozen=True)
class DataGeneratingProcess:
    """A distribution of data sets, with the learner and the metric to evaluate on them."""

    name: str
    learner: type
    metric: str
    n_features: int
    #: The distance between the class means in each block, in standard deviations.
    signal: float
    #: The increase in the first block's signal that gives moderate power with 300 samples.
    effect: float = 0.5
    n_samples: int = 300
    #: The proportion of each class except the first.
    class_proportions: tuple[float, ...] = (0.5,)
    #: The number of features common to all blocks. Their combined signal is 1.2.
    n_shared_features: int = 0
    has_heavy_tails: bool = False
    #: The group sizes, repeated cyclically. A group shares its class and half of its noise
    #: variance.
    group_sizes: tuple[int, ...] = (1,)
    #: The lag-1 autocorrelation of the noise.
    autocorrelation: float = 0.0
    #: Whether each block is a real sample of the class instead of Gaussian noise.
    uses_real_features: bool = False

    def resize(self, n_samples):
        """Return a copy with `n_samples`, and `effect` rescaled to keep the power similar."""
        return replace(
            self,
            n_samples=n_samples,
            effect=self.effect * (300 / n_samples) ** (0.5 if self.signal else 0.3),
        )

    def draw_dataset(self, rng, has_effect=False, n_blocks=2, min_groups_per_class=4):
        """Draw `X`, `y` and `groups`, adding `effect` to the first block if `has_effect`."""
        n = self.n_samples
        groups = np.repeat(np.arange(n), np.resize(self.group_sizes, n))[:n]
        if issubclass(self.learner, Ridge):
            latent = self._draw_noise(rng)
            y = latent + (rng.standard_t(3, n) if self.has_heavy_tails else self._draw_noise(rng))
        else:
            # Class sizes are random, except that each class has `min_groups_per_class` groups.
            n_classes = len(self.class_proportions) + 1
            labels = rng.choice(
                n_classes,
                groups[-1] + 1,
                p=[1 - sum(self.class_proportions), *self.class_proportions],
            )
            labels[rng.choice(len(labels), min_groups_per_class * n_classes, replace=False)] = (
                np.arange(min_groups_per_class * n_classes) % n_classes
            )
            latent = y = labels[groups]

        noise = self._draw_noise(rng, n_blocks, self.n_features)
        if self.uses_real_features:
            noise = _draw_real_features(rng, y, n_blocks, self.n_features)
        if groups[-1] + 1 < n:
            noise = (noise + self._draw_noise(rng, n_blocks, self.n_features)[groups]) / np.sqrt(2)
        signals = self.signal + self.effect * has_effect * (np.arange(n_blocks) == 0)
        X = np.multiply.outer(latent, signals[:, None]) / np.sqrt(self.n_features) + noise
        if self.n_shared_features:
            shared = self._draw_noise(rng, 1, self.n_shared_features)
            shared += latent[:, None, None] * 1.2 / np.sqrt(self.n_shared_features)
            X = np.concatenate([X, shared.repeat(n_blocks, axis=1)], axis=2)
        return X, y, groups

    def _draw_noise(self, rng, *shape):
        """Draw AR(1) noise of shape (n_samples, *shape) with unit stationary variance."""
        innovations = rng.normal(size=(self.n_samples, *shape))
        return lfilter(
            [np.sqrt(1 - self.autocorrelation**2)], [1, -self.autocorrelation], innovations, axis=0
        )


@cache
def _load_real_features():
    """Load five skewed, weakly informative breast cancer features, as one array per class."""
    X, y = load_breast_cancer(return_X_y=True)
    return [scale(X)[y == label][:, [11, 14, 15, 18, 19]] for label in (1, 0)]


def _draw_real_features(rng, y, n_blocks, n_features):
    """Draw a real sample of the class `y[i]` for each block of each sample `i`."""
    drawn = [
        features[rng.integers(len(features), size=(len(y), n_blocks))]
        for features in _load_real_features()
    ]
    return np.where(y[:, None, None], drawn[1], drawn[0])[..., :n_features]


MSE = "neg_mean_squared_error"

_BASE_PROCESSES = [
    DataGeneratingProcess("LDA, accuracy", LDA, "accuracy", 5, 1.0, 0.53),
    DataGeneratingProcess("LDA, accuracy, no signal", LDA, "accuracy", 5, 0.0, 0.58),
    DataGeneratingProcess("LDA, AUC", LDA, "roc_auc", 5, 1.0, 0.44),
    DataGeneratingProcess("LDA, AUC, no signal", LDA, "roc_auc", 5, 0.0, 0.48),
    DataGeneratingProcess(
        "LDA, accuracy, 12% positives", LDA, "accuracy", 5, 1.0, 0.95, class_proportions=(0.12,)
    ),
    DataGeneratingProcess(
        "LDA, AUC, 12% positives", LDA, "roc_auc", 5, 1.0, 0.62, class_proportions=(0.12,)
    ),
    DataGeneratingProcess(
        "LDA, AUC, 5% positives", LDA, "roc_auc", 5, 1.0, 0.95, class_proportions=(0.05,)
    ),
    DataGeneratingProcess(
        "LDA, F1, 12% positives", LDA, "f1", 5, 1.0, 0.58, class_proportions=(0.12,)
    ),
    DataGeneratingProcess(
        "LDA, accuracy, very similar models", LDA, "accuracy", 1, 0.3, 0.8, n_shared_features=4
    ),
    DataGeneratingProcess("LDA, accuracy, fits that fail", FlakyLDA, "accuracy", 5, 2.0, 2.5),
    DataGeneratingProcess(
        "LDA, AUC, real rows", LDA, "roc_auc", 5, 0.0, 1.2, uses_real_features=True
    ),
    DataGeneratingProcess("LDA, log loss", LDA, "neg_log_loss", 5, 1.0, 0.5),
    DataGeneratingProcess(
        "LDA, macro F1 of 4 classes",
        LDA,
        "f1_macro",
        5,
        0.7,
        0.34,
        class_proportions=(0.3, 0.2, 0.1),
    ),
    DataGeneratingProcess(
        "LDA, accuracy, unequal groups", LDA, "accuracy", 5, 1.0, 0.9, group_sizes=(1, 1, 2, 4, 12)
    ),
    DataGeneratingProcess("centroid, AUC, 60 features", Centroid, "roc_auc", 60, 1.5, 0.41),
    DataGeneratingProcess(
        "centroid, AUC, 60 features, no signal", Centroid, "roc_auc", 60, 0.0, 0.73
    ),
    DataGeneratingProcess("1-NN, accuracy", NearestNeighbor, "accuracy", 3, 1.2, 0.52),
    DataGeneratingProcess("1-NN, accuracy, no signal", NearestNeighbor, "accuracy", 3, 0.0, 0.98),
    DataGeneratingProcess("ridge, MSE", Ridge, MSE, 5, 0.7, 0.47),
    DataGeneratingProcess("ridge, MSE, no signal", Ridge, MSE, 5, 0.0, 0.5),
    DataGeneratingProcess(
        "ridge, MSE, heavy tails", Ridge, MSE, 5, 0.7, 0.75, has_heavy_tails=True
    ),
    DataGeneratingProcess("ridge, R²", Ridge, "r2", 5, 0.7, 0.5),
    DataGeneratingProcess("heavily penalised ridge, MSE", ShrunkRidge, MSE, 5, 0.7, 0.35),
    DataGeneratingProcess(
        "centroid, log loss, 20 features", Centroid, "neg_log_loss", 20, 1.0, 0.55
    ),
]
PROCESSES_BY_NAME = {process.name: process for process in _BASE_PROCESSES}

PROCESSES = [process.resize(n) for process in _BASE_PROCESSES for n in (100, 300, 1000)]
