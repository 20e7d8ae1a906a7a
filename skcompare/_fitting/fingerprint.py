"""Hashes that differ whenever two objects might behave differently.

A *local* fingerprint identifies a class or a function by its `id`. That suffices to share pipeline
steps within one process.

A *persistent* fingerprint is valid across processes, as a cache key must be. `joblib.hash`
identifies a class or a function by name, so it misses a redefinition in a notebook. Here only
installed code is identified by name, with its library's version. User code is identified by its
bytecode and by the values that it references.
"""

import dis
import io
import os
import pickle
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property, reduce
from hashlib import sha256
from importlib import import_module
from inspect import getmodule
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.metadata_routing import MetadataRequest

from skcompare._utils.frames import is_pandas_frame

_CACHED_FUNCTION_TYPE = type(cache(len))
_PRIMITIVE_TYPES = {str, int, float, bool, bytes, tuple, list, dict, type(None)}
# With these, code can read global variables that it does not name.
_REFLECTION_IDS = set(map(id, [sys.modules, eval, exec, globals, import_module, getmodule]))
_REFLECTION_BUILTINS = {"eval", "exec", "globals", "__import__", "get_ipython"}
_REFLECTION_ATTRIBUTES = {"import_module", "getmodule", "f_globals", "f_locals", "__globals__"}
# These functions of pandas, numexpr, patsy and statsmodels read variables named in a string.
_EXPRESSION_EVALUATORS = {"eval", "query", "evaluate", "dmatrix", "dmatrices", "from_formula"}


def compute_local_fingerprint(*objects: object) -> str | None:
    """Hash `objects` for this process. Return None if one does not pickle, as an open file."""
    return _hash_objects(objects, _LocalPickler)


def compute_persistent_fingerprint(*objects: object) -> str | None:
    """Hash `objects` for any process. Return None if a change to one could go undetected."""
    return _hash_objects(objects, _PersistentPickler)


def _hash_objects(objects: object, pickler_class: type[_LocalPickler]) -> str | None:
    """Return the SHA-256 of what `pickler_class` writes for `objects`, or None if it raises."""
    file = io.BytesIO()
    try:
        pickler_class(file).write_objects(objects)
    except Exception:  # Pickling runs the objects' code, which may raise anything.
        return None
    return sha256(file.getbuffer()).hexdigest()


class _LocalPickler(pickle.Pickler):
    """A pickler with equal output for equal objects, which identifies code by its `id`."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5)
        # Without the memo, the output does not depend on whether equal values are one object.
        self.fast = True

    def write_objects(self, objects: object) -> None:
        """Write `objects` to the file."""
        self.dump(objects)

    def persistent_id(self, value: Any) -> object:
        """Return the substitute to pickle for `value`, or None to pickle `value` itself."""
        if type(value) in _PRIMITIVE_TYPES:
            return None
        # Each call of a factory creates a new lambda or inner function, equal to the previous one.
        if isinstance(value, FunctionType) and "<" in value.__qualname__:
            return _get_function_state(value), id(value.__globals__)
        if isinstance(value, type | FunctionType | ModuleType):
            return id(value)
        return _get_canonical_form(value)


class _PersistentPickler(_LocalPickler):
    """A pickler that identifies installed code by version, and user code by its content."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        #: The user's classes, functions and modules that were written, to end reference cycles.
        self._visited: list[object] = []
        #: Every string that was written. A word in one may name a variable.
        self._strings: list[str] = []
        #: By id: the user's modules, and the namespaces in which functions look up strings.
        self._namespaces: dict[int, Mapping[str, Any]] = {}
        #: The namespace id and the name of each variable of `_namespaces` that was written.
        self._written_variables: set[tuple[int, str]] = set()

    def write_objects(self, objects: object) -> None:
        """Write `objects`, and then every variable that they may reference by a string."""
        self.dump(objects)
        while variables := self._collect_new_variables():
            self.dump(variables)

    def _collect_new_variables(self) -> list[tuple[str, object]]:
        """Return the name and value of each unwritten variable that a written string may name."""
        if not self._namespaces:
            return []
        words = re.findall(r"\w+", " ".join(self._strings))
        names = {word for word in words if not word.startswith("__")}
        # The constant parts of f-strings such as f"@W{i}" or f"APP_{name}".
        lines = "\n".join(set(self._strings))
        prefixes = tuple(re.findall(r"(?m)(?:(?<=@)\w+|\b[^\W_]\w*_)$", lines))
        variables = [
            (namespace_id, name)
            for namespace_id, namespace in self._namespaces.items()
            for name in sorted(namespace)
            if (name in names or name.startswith(prefixes))
            and (namespace_id, name) not in self._written_variables
        ]
        self._written_variables.update(variables)
        return [(name, self._namespaces[namespace_id][name]) for namespace_id, name in variables]

    def persistent_id(self, value: Any) -> object:
        """Return the substitute to pickle for `value`, or None to pickle `value` itself.

        Raise ValueError if `value` is a means of reflection, or is a user's function that uses one.
        """
        if id(value) in _REFLECTION_IDS:
            raise ValueError("The code can read any global variable.")
        if type(value) is str:
            self._strings.append(value)
        if type(value) in _PRIMITIVE_TYPES:
            return None
        if not isinstance(value, type | FunctionType | ModuleType):
            return _get_canonical_form(value)
        if _is_installed(value):
            return _get_qualified_name(value), _get_library_version(value)
        for index, visited in enumerate(self._visited):
            if visited is value:
                return "reference", index
        self._visited.append(value)
        if isinstance(value, ModuleType):
            self._namespaces[id(vars(value))] = vars(value)
            return "module", (file := getattr(value, "__file__", None)) and Path(file).read_bytes()
        if isinstance(value, type):
            return _describe_class(value)
        if not _is_library(value.__globals__.get("__name__", "")):
            for namespace in _find_dynamic_namespaces(value):
                self._namespaces[id(namespace)] = namespace
        return _describe_function(value)


def _get_canonical_form(value: Any) -> object:
    """Return a substitute if `value` does not pickle, or pickles differently from equal values.

    Return None for any other value.
    """
    if type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
        digest = sha256(value.ravel().view(np.uint8)).digest()
        return repr(value.dtype), value.shape, digest
    if issparse(value):
        coo = value.tocoo()
        return type(value), value.shape, coo.row, coo.col, coo.data
    if is_pandas_frame(value):
        columns = [(column.dtype, column.array) for _, column in value.items()]
        return value.columns, value.index, value.attrs, columns
    # The pickle of a torch tensor contains its memory address.
    if hasattr(value, "detach") and hasattr(value, "requires_grad"):
        return type(value), value.requires_grad, value.detach().cpu().numpy()
    if isinstance(value, set | frozenset):
        return "set", sorted(value, key=repr)
    if isinstance(value, CodeType):
        signature = value.co_varnames, value.co_argcount, value.co_kwonlyargcount, value.co_flags
        return value.co_code, value.co_consts, value.co_names, value.co_exceptiontable, signature
    if isinstance(value, staticmethod | classmethod | _CACHED_FUNCTION_TYPE):
        return type(value).__name__, value.__wrapped__
    if isinstance(value, property):
        return "property", value.fget, value.fset
    if isinstance(value, cached_property):
        return "cached property", value.func
    if value is os.environ:  # Only the variables that the code names are hashed.
        return "environment"
    if isinstance(value, MetadataRequest):  # It has a reference cycle with its estimator.
        return repr(value)
    if isinstance(value, MappingProxyType):
        return dict(value)
    if isinstance(value, MemberDescriptorType):
        return value.__name__
    return None


def _describe_class(cls: type) -> object:
    """Return the name, the base classes and the members of a user's class."""
    # The interpreter stores its metadata in these two, and in non-callable dunder attributes.
    ignored_names = "_abc_impl", "__annotate_func__"
    members = {
        name: member
        for name, member in vars(cls).items()
        if name not in ignored_names and (callable(member) or not name.startswith("__"))
    }
    return cls.__name__, cls.__bases__, members


def _get_function_state(function: FunctionType) -> object:
    """Return the code, the defaults, the closure values and the attributes of `function`."""
    closure_values = [cell.cell_contents for cell in function.__closure__ or ()]
    defaults = function.__defaults__, function.__kwdefaults__
    return function.__code__, defaults, closure_values, vars(function)


def _describe_function(function: FunctionType) -> object:
    """Return the state of `function`, with its library's version or its globals and imports."""
    namespace = function.__globals__
    state = _get_function_state(function)
    if _is_library(namespace.get("__name__", "")):
        return state, _get_library_version(function)

    instructions = list(_iterate_instructions(function.__code__))
    global_names = sorted(_find_global_names(instructions))
    global_values = {name: namespace[name] for name in global_names if name in namespace}
    modules = list(_import_referenced_modules(instructions, namespace.get("__package__")))
    return state, global_values, modules


def _find_dynamic_namespaces(function: FunctionType) -> Iterator[Mapping[str, Any]]:
    """Yield the namespaces in which `function` may look up names that it has only as strings.

    Raise ValueError if `function` uses reflection, and so can read any global variable.
    """
    instructions = list(_iterate_instructions(function.__code__))
    names = {item.argval for item in instructions if item.opcode in dis.hasname}
    global_names = _find_global_names(instructions)
    strings = {item.argval for item in instructions if isinstance(item.argval, str)}
    uses_sys = "sys" in strings or any(
        function.__globals__.get(name) is sys for name in global_names
    )
    if (
        global_names & _REFLECTION_BUILTINS
        or strings & _REFLECTION_ATTRIBUTES
        or (uses_sys and "modules" in strings)
    ):
        raise ValueError("The code can read any global variable.")
    if names & _EXPRESSION_EVALUATORS:
        yield function.__globals__
    if names & {"environ", "getenv"}:
        yield os.environ


def _find_global_names(instructions: Sequence[dis.Instruction]) -> set[str]:
    """Return the names of the global variables and builtins that `instructions` read."""
    return {item.argval for item in instructions if item.opname in ("LOAD_GLOBAL", "LOAD_NAME")}


def _import_referenced_modules(
    instructions: Sequence[dis.Instruction], package: str | None
) -> Iterator[ModuleType]:
    """Import and yield each module that `instructions` import, relative to `package`."""
    for index, instruction in enumerate(instructions):
        if instruction.opname == "IMPORT_NAME":
            level, from_list = (operand.argval for operand in instructions[index - 2 : index])
            yield __import__(instruction.argval, {"__package__": package}, None, from_list, level)


def _iterate_instructions(code: CodeType) -> Iterator[dis.Instruction]:
    """Yield the bytecode instructions of `code` and of the functions nested in it."""
    yield from (item for item in dis.get_instructions(code) if item.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iterate_instructions(constant)


def _is_installed(value: type | FunctionType | ModuleType) -> bool:
    """Return whether the qualified name of `value` resolves to `value` in an installed library."""
    module, qualified_name = _get_qualified_name(value)
    if not _is_library(module):
        return False
    path = qualified_name.split(".") if qualified_name else []
    resolved = reduce(lambda owner, name: getattr(owner, name, None), path, sys.modules.get(module))
    return resolved is value or (isinstance(value, type) and module == "builtins")


def _get_qualified_name(value: type | FunctionType | ModuleType) -> tuple[str, str]:
    """Return the module name of `value`, and its name in that module."""
    if isinstance(value, ModuleType):
        return value.__name__, ""
    return value.__module__ or "", value.__qualname__


def _is_library(module: str) -> bool:
    """Return whether `module` is installed, by its path: user code can shadow a library's name."""
    package = module.partition(".")[0]
    if package == "skcompare":
        return True
    if package == "__main__":  # Its file may belong to a tool that runs the user's script.
        return False
    file = getattr(sys.modules.get(package), "__file__", None)
    if file:
        return _is_library_path(file)
    return package in sys.stdlib_module_names


@cache
def _is_library_path(file: str) -> bool:
    """Return whether `file` is in site-packages or in the standard library."""
    path = Path(file)
    is_third_party = bool({"site-packages", "dist-packages"} & set(path.parts))
    return is_third_party or path.is_relative_to(Path(os.__file__).parent)


def _get_library_version(value: type | FunctionType | ModuleType) -> tuple[str, bytes | None]:
    """Return the version of the package of `value`, and the hash of the file that defines it.

    The hash detects a package that was reinstalled with other code under the same version. A
    missing version is the string "None". The hash is None if there is no such file.
    """
    module = _get_qualified_name(value)[0]
    version = getattr(sys.modules.get(module.partition(".")[0]), "__version__", None)
    file = getattr(sys.modules.get(module), "__file__", None)
    if not (file and os.path.isfile(file)):
        return str(version), None
    return str(version), _hash_file(file, os.stat(file).st_mtime_ns)


@cache
def _hash_file(file: str, modification_time: int) -> bytes:
    """Return the SHA-256 of `file`. `modification_time` only invalidates the memoized value."""
    return sha256(Path(file).read_bytes()).digest()
