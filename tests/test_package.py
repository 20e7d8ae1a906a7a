import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

import skcompare as skc
from skcompare._report.messages import MESSAGES

PACKAGE = Path(skc.__file__).parent
TREES = {path.relative_to(PACKAGE): ast.parse(path.read_bytes()) for path in PACKAGE.rglob("*.py")}

_SCRIPT_WITHOUT_EXTRAS = """
import sys

class BlockingFinder:
    def find_spec(self, name, *_):
        if name in ("pandas", "matplotlib"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, BlockingFinder())
import skcompare as skc
from tests.helpers import make_classification_data, make_classifiers
result = skc.compare(make_classifiers(), *make_classification_data())
print(result)
result.to_markdown(), result.to_latex(), result.to_html(), result.to_dict(), result.describe()
skc.compare_datasets([("x", "a", 1), ("x", "b", 2), ("y", "a", 1), ("y", "b", 2)])
for feature in (result.to_frame, result.plot, lambda: skc.score_datasets(make_classifiers(), [])):
    try:
        feature()
    except ImportError as error:
        print(error)
"""


@pytest.mark.slow
def test_missing_extra_is_named_in_error():
    command = [sys.executable, "-c", _SCRIPT_WITHOUT_EXTRAS]
    output = subprocess.run(command, capture_output=True, text=True).stdout
    assert "Pick lda" in output
    assert output.splitlines()[-3:] == [
        "to_frame needs pandas: pip install 'skcompare[pandas]'",
        "plot needs matplotlib: pip install 'skcompare[plot]'",
        "score_datasets needs pandas: pip install 'skcompare[pandas]'",
    ]


PUBLIC = [
    getattr(module, name) for module in (skc, skc.stats, skc.metrics) for name in module.__all__
]
FUNCTIONS = list(filter(inspect.isfunction, PUBLIC))


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda f: f.__name__)
def test_docstring_has_parameters_and_example(function):
    lines = inspect.getdoc(function).splitlines()
    documented = {
        name for line in lines for name in line.lstrip("*").partition(" :")[0].split(", ")
    }
    assert set(inspect.signature(function).parameters) <= documented
    assert "Examples" in lines


#: Each layer may import only from those before it, and from within itself.
LAYERS = [
    ["_utils"],
    ["stats"],
    ["_core"],
    ["metrics"],
    ["_results"],
    ["_inputs", "_responses"],
    ["_fitting", "_inference", "_report", "_retest"],
    ["_comparison", "_sequential"],
    ["_api"],
    ["__init__"],
]


def list_imports(tree):
    """Return the qualified name of everything that the syntax `tree` imports with `from`."""
    nodes = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return [f"{node.module}.{alias.name}" for node in nodes for alias in node.names]


def find_layer_imports():
    """Return each (importing, imported) pair of top-level modules or packages of skcompare."""
    return {
        (path.with_suffix("").parts[0], name.split(".")[1])
        for path, tree in TREES.items()
        for name in list_imports(tree)
        if name.startswith("skcompare.")
    }


def test_imports_follow_layers():
    level = {name: index for index, names in enumerate(LAYERS) for name in names}
    assert not {(a, b) for a, b in find_layer_imports() if a != b and level[a] <= level[b]}


@pytest.mark.parametrize(
    ("layer", "forbidden"),
    [("_report", {"metrics", "_results", "_inputs"}), ("_inference", {"_inputs"})],
)
def test_layer_reads_only_records(layer, forbidden):
    assert not {b for a, b in find_layer_imports() if a == layer} & forbidden


def test_only_three_modules_are_public():
    modules = (path.with_suffix("").parts for path in TREES)
    packages = (parts[:-1] if parts[-1] == "__init__" else parts for parts in modules)
    public = {parts for parts in packages if not any(part.startswith("_") for part in parts)}
    assert public == {(), ("metrics",), ("stats",)}


def test_private_sklearn_imports_are_isolated():
    importers = {
        path
        for path, tree in TREES.items()
        if any(re.match(r"sklearn\..*\b_", name) for name in list_imports(tree))
    }
    assert importers == {Path("_utils/sklearn_compat.py")}


def test_each_diagnostic_has_a_message():
    calls = (node for tree in TREES.values() for node in ast.walk(tree) if type(node) is ast.Call)
    constructors = (call for call in calls if re.search("[Dd]iagnostic$", ast.unparse(call.func)))
    first_arguments = (call.args[0] for call in constructors)
    codes = {node.value for node in first_arguments if isinstance(node, ast.Constant)}
    assert len(codes) > len(MESSAGES) / 2
    assert codes <= MESSAGES.keys()


def test_manual_lists_each_diagnostic():
    manual = (Path(__file__).parents[1] / "docs" / "diagnostics.md").read_text("utf-8")
    rows = re.findall(r"(?m)^\| `(\w+)` \|.*\|(.*)\|$", manual)
    keys_by_code = {code: re.findall(r"`(\w+)`", keys) for code, keys in rows}
    assert keys_by_code.keys() == MESSAGES.keys()
    for code, keys in keys_by_code.items():
        inspect.signature(MESSAGES[code]).bind(**dict.fromkeys(keys))
