"""Messages of the diagnostics on fits."""

from collections.abc import Callable

from skcompare._utils.text import format_first_line, format_quoted

MESSAGES: dict[str, Callable[..., str]] = {
    "model_failed": lambda model, n_failed, n_fits, error: (
        f"'{model}' was set aside after {n_failed} of its {n_fits} fits failed. "
        f"{format_first_line(error)}"
    ),
    "seeds_overridden": lambda models: (
        f"seeds= took the place of the seeds set in {format_quoted(models)}."
    ),
    "no_seed_parameter": lambda models: (
        f"There is no seed parameter in {format_quoted(models)}, so each split was fitted once."
    ),
    "frozen_estimator": lambda models: (
        f"A frozen model inside {format_quoted(models)} was not refitted. If it was trained on any "
        "of these rows, the scores are too high."
    ),
    "not_cached": lambda models: (
        f"memory= did not keep {format_quoted(models)}: the model, the scorer or the data refer to "
        "something that does not pickle, evaluate text as code, or read sys.modules, so a change "
        "could go unnoticed."
    ),
    "fit_warning": lambda category, text, models, n_fits: (
        f"{category} in {n_fits} fits of {format_quoted(models)}: {format_first_line(text)}"
    ),
}
