"""Reading the candidates of a search: from `cv_results_`, or from an Optuna study."""
