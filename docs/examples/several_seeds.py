"""Compare two neural networks, with five training runs each, on scikit-learn's digits data."""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

import skcompare as skc

X, y = load_digits(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X / 16, y, test_size=0.5, random_state=0)


def predict_digits(width, seed):
    network = MLPClassifier(width, learning_rate_init=0.02, tol=0.01, random_state=seed)
    return network.fit(X_train, y_train).predict(X_test)


runs = {
    f"{width} units": {seed: predict_digits(width, seed) for seed in range(5)} for width in (64, 12)
}

# The test accounts for the variance from both the seeds and the test samples.
print(skc.compare_predictions(y_test, runs))
