"""Settings that misdirect work without an error: they differ from a peer's, or are meant for tests."""

import re
from collections.abc import Iterator

from sreagent.analysis.kube.inventory import Workload
from sreagent.analysis.network.settings import Setting, settings
from sreagent.analysis.view import View

# A place where one workload leaves something and another looks for it.
MEETING_PLACE = re.compile(
    r"queue|topic|stream|subject|channel|exchange|routing|bucket|prefix|index|table|collection", re.IGNORECASE
)
# Not a size, a time or a switch, which have such words in their names too.
_NAME = re.compile(r"(?!(?i:true|false|yes|no|on|off)$)[A-Za-z/][\w./:-]{2,200}")
_PRODUCTION = re.compile(r"(?<![a-z-])(?:[a-z]+-(?<!pre-)(?<!non-))*(?:prod|production|prd|live)(?![a-z])")
_FOR_TESTS = re.compile(
    r"(?<![a-z])(?:sandbox|staging|stage|test|dev|uat|qa|mock|preprod)(?![a-z])(?!(?:[:/]|$))"
)
_STAGE = re.compile(r"(?:^|_)(?:env|environment|stage|profiles?_active)$", re.IGNORECASE)
_ADDRESS = re.compile(r"url|uri|host|endpoint|addr|server|broker", re.IGNORECASE)
_TELEMETRY = re.compile(
    r"sentry|otel|otlp|trac|metric|statsd|log|cors|origin|test|sandbox|staging", re.IGNORECASE
)


def odd_settings(view: View, workload: Workload) -> Iterator[tuple[Setting, str, int]]:
    """Each with the rest of a sentence about it, and its points."""
    everyone = settings(view, workload.namespace)
    own = everyone[workload.name].values
    peers = [(name, one) for name, found in everyone.items() if name != workload.name for one in found.values]
    stages = [one.value.lower() for one in own if _STAGE.search(one.name)] or [workload.namespace]
    in_production = all(map(_PRODUCTION.search, stages)) and not _FOR_TESTS.search(f"{workload.name}.")
    for setting in own:
        if in_production and _is_for_tests(setting):
            other = next(((name, one) for name, one in peers if one.name == setting.name), None)
            differs = other is not None and not _is_for_tests(other[1])
            but = f" {other[0]} has {other[1].value}." if other and differs else ""
            yield setting, f", a test address, though it runs as production.{but}", 3 + differs
        if MEETING_PLACE.search(setting.name) and _NAME.fullmatch(setting.value):
            places = [(name, one) for name, one in peers if MEETING_PLACE.search(one.name)]
            if all(one.value != setting.value for _, one in places):
                for name, one in places:
                    if _spelling(one.value) == _spelling(setting.value):
                        yield setting, f", while {name} has {one.name}={one.value}.", 3


def peer_left_behind(view: View, workload: Workload, before: object, after: object) -> str:
    """A sentence, if another workload still uses the place that this one has left, and none the new one."""
    places = [
        (name, one)
        for name, found in settings(view, workload.namespace).items()
        for one in found.values
        if name != workload.name and MEETING_PLACE.search(one.name) and _NAME.fullmatch(one.value)
    ]
    left = (f"{name} still has {one.name}={one.value}." for name, one in places if one.value == before)
    return "" if any(one.value == after for _, one in places) else next(left, "")


def _is_for_tests(setting: Setting) -> bool:
    host = re.sub(r"^\w+://(?:[^/@]*@)?|[/?].*", "", setting.value.lower()[:300])
    return bool(
        _ADDRESS.search(setting.name) and _FOR_TESTS.search(host) and not _TELEMETRY.search(setting.name)
    )


def _spelling(name: str) -> str:
    return re.sub(r"s?(?:[\W_]+|$)", "", name.lower())
