"""A dataclass that compares by value, and is quick to define.

`@dataclass(frozen=True)` compiles six methods for each class, which was a sixth of a small triage. This
compiles one. It leaves the refusal of an assignment to mypy, so what carries a right is a frozen dataclass.
"""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[T]) -> type[T]:
    # Without a docstring, dataclass works one out from the signature.
    cls.__doc__ = cls.__doc__ or cls.__name__
    declared: Any = dataclass(cls, eq=False, repr=False)
    key = attrgetter(*(one.name for one in fields(declared) if one.compare))

    def equals(self: T, other: object) -> Any:
        return key(self) == key(other) if type(other) is type(self) else NotImplemented

    declared.__eq__, declared.__hash__, declared.__repr__ = equals, lambda self: hash(key(self)), _describe
    return cls


def _describe(self: Any) -> str:
    shown = (f"{one.name}={getattr(self, one.name)!r}" for one in fields(self) if one.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
