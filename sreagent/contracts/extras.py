"""Parts of the product whose libraries are installed only on request."""

from importlib.util import find_spec

from sreagent.contracts.errors import UsageError


def require_extra(extra: str, module: str, purpose: str) -> None:
    try:
        installed = find_spec(module) is not None
    except ImportError:
        installed = False
    if not installed:
        raise UsageError(f"{purpose} needs an extra: pip install 'sreagent[{extra}]'")
