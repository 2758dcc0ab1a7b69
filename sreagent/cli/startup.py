"""Shortens the start of the program."""

import dataclasses
import functools
from typing import Any


def defer_dataclass_methods() -> None:
    """Our dataclasses compile each method on first use, which for most never comes.

    Python 3.11 and 3.12 compile them one by one at import, for a tenth of a triage's time. Later ones have
    no such function to replace, and do without.
    """
    if compile_method := getattr(dataclasses, "_create_fn", None):
        vars(dataclasses)["_create_fn"] = functools.partial(_deferred, compile_method)


def _deferred(compile_method: Any, name: str, *source: Any, **scope: Any) -> Any:
    compiled = functools.partial(compile_method, name, *source, **scope)
    if not (scope.get("globals") or {}).get("__name__", "").startswith("sreagent."):
        return compiled()
    methods: list[Any] = []

    def first_use(self: object, /, *arguments: object, **named: object) -> object:
        if not methods:
            methods.append(compiled())
            for owner in type(self).__mro__:
                if vars(owner).get(name) is first_use:
                    setattr(owner, name, methods[0])
        return methods[0](self, *arguments, **named)

    first_use.__name__ = name
    return first_use
