"""Routes from an alert's name to skills, beside those that the skills declare themselves."""

from contextlib import suppress
from typing import TYPE_CHECKING

from sreagent.contracts.documents import convert, parse_yaml, read_text
from sreagent.contracts.errors import UsageError
from sreagent.contracts.record import record
from sreagent.library.knowledge.tree import listing

if TYPE_CHECKING:
    from sreagent.library.loader import Library


@record
class AlertRoute:
    alert: str
    skills: tuple[str, ...]
    derived_from: tuple[str, ...] = ()


def parse_route(text: str, origin: object) -> AlertRoute:
    return convert(parse_yaml(text, origin, as_text=True), AlertRoute, origin)


def learned_routes(library: "Library") -> dict[str, tuple[str, ...]]:
    """By the alert's name, case folded. A broken file adds nothing, and the sweep still runs."""
    routes: dict[str, tuple[str, ...]] = {}
    for path, file in listing(library, "routes").items():
        if path.endswith(".yaml"):
            with suppress(UsageError):
                route = parse_route(read_text(file.location), path)
                alert = route.alert.casefold()
                routes[alert] = tuple(dict.fromkeys([*routes.get(alert, ()), *route.skills]))
    return routes
