"""`RacingGridSearchCV` and `RacingRandomSearchCV`, the replacements of scikit-learn's searches."""
