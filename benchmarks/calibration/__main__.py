"""The command line of the calibration benchmark."""

import argparse
from pathlib import Path

from benchmarks import calibration
from benchmarks.calibration import cross_validation, report, searches
from benchmarks.calibration.cv_simulation import CrossValidationSimulation
from benchmarks.calibration.scenarios import Runner, compute_code_hash
from benchmarks.calibration.tables import TABLES

ALL_TABLES = [*cross_validation.TABLES, *searches.TABLES, *TABLES]

parser = argparse.ArgumentParser(description=calibration.__doc__)
parser.add_argument("--tables", nargs="+", choices=ALL_TABLES, default=ALL_TABLES)
parser.add_argument(
    "--only",
    default="",
    help="run only scenarios whose name contains this text; ignored by cross-validation tables",
)
parser.add_argument("--data-sets", type=int, default=1000, help="the maximum per scenario")
parser.add_argument("--first-seed", type=int, default=0, help="the seed of the first data set")
parser.add_argument(
    "--folder",
    type=Path,
    default=Path("build", f"calibration-{compute_code_hash()}"),
    help="the cache directory of results, from which an interrupted run resumes",
)
parser.add_argument(
    "--fits",
    type=Path,
    default=Path("build", "fits"),
    help="the cache directory of predictions; clear it if the learners or the data change",
)
parser.add_argument("--plot", type=Path, help="save a plot of the table 'main' to this file")
args = parser.parse_args()

seeds = range(args.first_seed, args.first_seed + args.data_sets)
runner = Runner(seeds, args.folder, n_jobs=-1, fits_directory=args.fits)
simulation = CrossValidationSimulation(runner)
for table_name in args.tables:
    if table_name in cross_validation.TABLES:
        print(cross_validation.TABLES[table_name](simulation), end="\n\n", flush=True)
        continue
    if table_name in searches.TABLES:
        print(searches.TABLES[table_name](runner, args.only), end="\n\n", flush=True)
        continue
    table = TABLES[table_name]
    rates = {
        scenario.name: runner.compute_rates(table_name, scenario)
        for scenario in table.scenarios
        if args.only in scenario.name
    }
    if rates:
        print(report.format_rates(table, rates, args.data_sets), end="\n\n", flush=True)
if args.plot:
    cross_validation.plot_calibration(simulation).savefig(args.plot, dpi=130)
