"""Reads tests/analysis/logs/scenarios.yaml, and writes a scenario as a cluster's dump."""

import json
import random
import re
from collections import defaultdict
from datetime import timedelta

from sreagent.app.triage import TriageRequest, triage
from sreagent.contracts.clock import rfc3339
from tests.support.signals import ago, app, thing
from tests.support.views import NOW, plural

NAMES = (
    "ana",
    "bo",
    "chidi",
    "dara",
    "emil",
    "farah",
    "gus",
    "hana",
    "ivo",
    "jun",
    "kofi",
    "lena",
    "mo",
    "nia",
)
KINDS = ("events", "statefulsets", "daemonsets", "jobs", "cronjobs", "configmaps", "services")


def log_of(scripts, age, stamped, seed):
    """Each script is `FROM-TO/COUNT text` or `AT text`, in minutes ago; `*` is the pod's whole life."""
    chance, entries = random.Random(seed), []
    for script in scripts:
        when, _, text = script.partition(" ")
        span, _, count = when.replace("*", f"{age}-0").partition("/")
        start, _, end = span.partition("-")
        start, end, count = float(start), float(end or start), int(count or 1)
        for step in range(count):
            at = NOW - timedelta(minutes=start - (start - end) * (step + chance.random()) / count)
            entries.append((at, _filled(text.rstrip("\n"), at, chance)))
    entries.sort(key=lambda entry: entry[0])
    return "".join(
        f"{at:%Y-%m-%dT%H:%M:%S.%f}Z {line}\n" if stamped else f"{line}\n"
        for at, text in entries
        for line in text.split("\n")
    )


def _filled(text, at, chance):
    def value(match):
        if match[1] == "t":
            return at.strftime(match[2][1:] if match[2] else "%Y-%m-%d %H:%M:%S")
        if match[1] == "n":
            return str(chance.randint(*map(int, (match[2] or ":1-9999")[1:].split("-"))))
        if match[1] == "of":
            return chance.choice(match[2][1:].split("|"))
        return chance.choice(NAMES) if match[1] == "name" else f"{chance.getrandbits(48):012x}"

    return re.sub(r"<(t|n|of|name|id)(:[^>]*)?>", value, text)


def write_dump(folder, scenario):
    lists = defaultdict(list)
    for place, spec in scenario["apps"].items():
        namespace, _, name = place.rpartition("/")
        namespace, spec = namespace or "shop", spec if isinstance(spec, dict) else {"log": spec}
        age = spec.get("age", scenario.get("age", 60))
        container = {"resources": {"limits": {"memory": spec["memory"]}}} if "memory" in spec else None
        options = {key: spec[key] for key in ("env", "image", "port") if key in spec}
        deployment, pod, service = app(
            name, namespace=namespace, age=age, container=container, ready="exit" not in spec, **options
        )
        if "exit" in spec:
            pod["status"]["containerStatuses"][0]["lastState"]["terminated"]["exitCode"] = spec["exit"]
        if "restart" in spec:
            _restart(pod, age, **spec["restart"])
        for kind in KINDS:
            lists[f"{namespace}/{kind}"] += []
        for item in (deployment, service):
            lists[f"{namespace}/{plural(item['kind'])}"].append(item)
        for number, scripts in enumerate([spec["log"], *spec.get("replicas", ())]):
            own = f"{name}-x-{number}"
            lists[f"{namespace}/pods"].append(pod | {"metadata": pod["metadata"] | {"name": own}})
            text = log_of(scripts, age, scenario.get("stamped", True), own)
            for file in ("logs.txt", "logs.previous.txt")[: 1 + ("exit" in spec)]:
                _write(folder / namespace / own / file, text)
            if "restart" in spec:
                _write(folder / namespace / own / "logs.previous.txt", log_of(spec["before"], age, True, own))
    for name in scenario.get("suspended", ()):
        run = {"spec": {"template": {"spec": {"containers": [{"name": name, "image": "job:1"}]}}}}
        spec = {"schedule": "*/5 * * * *", "suspend": True, "jobTemplate": run}
        lists["shop/cronjobs"].append(thing("CronJob", name, spec=spec))
    for name, items in lists.items():
        _write(folder / f"{name}.json", json.dumps({"kind": "List", "items": items}))
    _write(
        folder / "snapshot.json", json.dumps({"format": 1, "context": "test", "captured_at": rfc3339(NOW)})
    )
    return folder


def _restart(pod, age, at, times=1, code=1):
    """The run whose log is the app's `before` ended `at` minutes ago."""
    ended = {"exitCode": code, "reason": "Error", "startedAt": ago(age), "finishedAt": ago(at)}
    state = {"state": {"running": {"startedAt": ago(at)}}, "lastState": {"terminated": ended}}
    pod["status"]["containerStatuses"][0] |= state | {"restartCount": times}


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def triage_scenario(workspace, folder, scenario):
    """A page is plain words, the same as a `ticket`, or `AlertName SERVICE`, which fired ten minutes ago."""
    page = scenario.get("page")
    if page is None:
        name, _, service = scenario.get("alert", "SupportTicket").partition(" ")
        labels = {"alertname": name, "namespace": "shop"} | ({"service": service} if service else {})
        alert = {"status": "firing", "labels": labels, "startsAt": rfc3339(NOW - timedelta(minutes=10))}
        if "ticket" in scenario:
            alert |= {"annotations": {"summary": scenario["ticket"]}, "startsAt": rfc3339(NOW)}
        _write(page := folder / "alert.json", json.dumps({"version": "4", "alerts": [alert]}))
    request = TriageRequest(str(page), write_dump(folder / "snapshot", scenario), namespace="shop")
    return triage(workspace, request, lambda _event: None)


def said_by_first(result):
    """The first candidate's evidence, as one text."""
    cited = (result.evidence[one] for one in result.judgement.candidates[0].evidence)
    return "\n".join(line for found in cited for line in (found.summary, *found.finding.proof))
