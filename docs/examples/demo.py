"""Compare three classifiers on scikit-learn's Wisconsin breast cancer data."""

from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import skcompare as skc

if __name__ == "__main__":
    X, y = load_breast_cancer(return_X_y=True)
    models = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "forest": RandomForestClassifier(),
        "tree": DecisionTreeClassifier(),
    }
    print(skc.compare(models, X, y, n_jobs=-1))
