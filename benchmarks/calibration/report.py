"""Formatting of simulated rates as Markdown tables."""

import numpy as np

from benchmarks.calibration.scenarios import ALPHA

# All other columns are printed as percentages.
_RATIO_COLUMNS = (
    "width",
    "its width",
    "over the plain t",
    "fits a model",
    "contenders",
    "half-width",
)


def compute_standard_error(rate, n_datasets):
    """Return the Monte Carlo standard error of a `rate` estimated from `n_datasets` data sets."""
    return (rate * (1 - rate) / n_datasets) ** 0.5


def format_rates(table, rates, n_datasets):
    """Format `rates`, indexed by scenario and column, as percentages with standard errors.

    Non-coverage rates and the rates in `table.error_columns` are bold if they exceed `ALPHA` by
    more than two standard errors.
    """
    max_error_rate = ALPHA + 2 * compute_standard_error(ALPHA, n_datasets)

    def format_value(column, rate):
        if column in _RATIO_COLUMNS:
            return f"{rate:.2f}"
        error_rate = rate if column in table.error_columns else 0
        if column == "coverage":
            error_rate = 1 - rate
        text = f"{100 * rate:.1f} ± {100 * compute_standard_error(rate, n_datasets):.1f}"
        return f"**{text}**" if error_rate > max_error_rate else text

    columns = list(dict.fromkeys(column for row in rates.values() for column in row))
    rows = [
        [name, *(format_value(column, row[column]) if column in row else "" for column in columns)]
        for name, row in rates.items()
    ]
    mean_row = ["mean"]
    for column in columns:
        mean = np.mean([row[column] for row in rates.values() if column in row])
        mean_row.append(f"{mean:.2f}" if column in _RATIO_COLUMNS else f"{100 * mean:.1f}")
    return format_table(table.title, ["cell", *columns], [*rows, mean_row])


def format_table(title, header, rows):
    """Format a Markdown table under `title`, with all columns but the first right-aligned."""
    rows = [header, ["---", *["---:"] * (len(header) - 1)], *rows]
    return "\n".join([f"## {title}", "", *(f"| {' | '.join(map(str, row))} |" for row in rows)])
