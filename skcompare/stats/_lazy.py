"""Dataclass fields that are computed on first access."""

from collections.abc import Callable
from functools import partial
from typing import Any, cast


class _LazyField:
    """A descriptor that replaces a callable value with its result on first access."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __set__(self, instance: object, value: object) -> None:
        vars(instance)[self._name] = value

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return self
        if callable(value := vars(instance)[self._name]):
            value = vars(instance)[self._name] = value()
        return value


def make_field_lazy[T](name: str) -> Callable[[type[T]], type[T]]:
    """Return a dataclass decorator that lets the field `name` accept `defer_call(...)`."""

    def decorate(cls: type[T]) -> type[T]:
        setattr(cls, name, _LazyField(name))
        return cls

    return decorate


def defer_call[T](function: Callable[..., T], *args: object) -> T:
    """Bind `args` to `function` for a lazy field, typed as the value that the call returns."""
    return cast(T, partial(function, *args))
