"""The command line of the speed benchmark."""

import argparse
import os
import warnings
from importlib import import_module

from benchmarks import speed
from benchmarks.speed.timing import HEADER

#: For each table of searches, its function in `benchmarks.speed.searches`.
SEARCH_FUNCTIONS = {
    "searches": "run_search_benchmark",
    "nested_searches": "run_nested_benchmark",
    "search_scaling": "run_scaling_benchmark",
}
#: For each other table, the module that defines its `generate_benchmarks`.
MODULES = {
    "submodels": "submodels",
    "fits": "fits",
    "predictions": "predictions",
    "daily_loop": "workflows",
    "cases": "cases",
    "scores": "scores",
    "limits": "scaling",
}
TABLES = "stopping", *SEARCH_FUNCTIONS, *MODULES

parser = argparse.ArgumentParser(description=speed.__doc__)
parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
parser.add_argument(
    "--only",
    default="",
    help="run only benchmarks whose name contains this text; ignored by stopping",
)
args = parser.parse_args()

# Use one thread per process for skcompare and its peers. Libraries read these variables on import,
# so the benchmark modules are imported afterwards.
for prefix in ("OMP_NUM", "OPENBLAS_NUM", "RAYON_NUM", "POLARS_MAX"):
    os.environ[f"{prefix}_THREADS"] = "1"
warnings.simplefilter("ignore")

for table in args.tables:
    print(f"\n{table}\n")
    if table == "stopping":
        rows = import_module("benchmarks.speed.sequential").run_stopping_benchmark()
    elif table in SEARCH_FUNCTIONS:
        searches = import_module("benchmarks.speed.searches")
        rows = getattr(searches, SEARCH_FUNCTIONS[table])(args.only)
    else:
        print(HEADER)
        benchmarks = import_module(f"benchmarks.speed.{MODULES[table]}").generate_benchmarks()
        rows = (benchmark.run() for benchmark in benchmarks if args.only in benchmark.name)
    for row in rows:
        print(row, flush=True)
