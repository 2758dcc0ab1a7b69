"""What a triage says once the evidence that decides a case is taken away.

    .venv/bin/python -m benchmarks.ablation DIR [--every 5] [--jobs 2]

It should say that it does not know. Naming the labelled cause from other evidence is fine. Any other cause at
medium or high confidence, and "no fault", are wrong. The cases in DIR are not changed.
"""

import argparse
import json
import re
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sreagent.evaluation.cases import Case, find_cases
from sreagent.evaluation.replay import replay

BATCH = 20
LOGS, EVENTS, ALERTS = "logs*.txt", "events.json", "alerts.json"


@dataclass(frozen=True)
class Removal:
    # A pattern for the labelled cause.
    causes: str
    files: tuple[str, ...]
    # Keys that go from every pod and controller, at any depth.
    fields: tuple[str, ...] = ()
    # A pattern for `NAME SERVICE` of the series that go; `{object}` is the labelled object.
    series: str = ""


REMOVALS = (
    Removal("quota-", ("resourcequotas.json", EVENTS), ("message",)),
    Removal("service-account-", ("serviceaccounts.json", EVENTS), ("message",)),
    Removal("secret-", ("secrets.json", EVENTS), ("message",)),
    Removal("node-(cordoned|aff|sel)|taint-|insufficient-|pod-anti", ("nodes.json", EVENTS), ("message",)),
    Removal("claim-|volume-already", ("persistentvolume*.json", EVENTS), ("message",)),
    Removal("image-", (EVENTS,), ("message",)),
    Removal("oom-", (LOGS, EVENTS), ("message", "reason")),
    Removal("(live|readi)ness-", (EVENTS,), ("livenessProbe", "readinessProbe", "startupProbe")),
    Removal("database-|volume-permission", (LOGS,)),
    Removal("pod-dns-", (LOGS,), ("dnsPolicy", "dnsConfig")),
    Removal("dependency-", (LOGS,), ("env",)),
    Removal("service-(sel|wrong)", ("services.json", "endpoint*.json")),
    Removal("gateway-", ("configmaps.json", "ingresses.json")),
    Removal("scaled-to-zero", ("deployments.json", "replicasets.json")),
    Removal("cpu-saturated", (ALERTS,), series="service:cpu_"),
    Removal("pod-network-", (ALERTS,), series=".* {object}$"),
    Removal("node-(network|packet)", (ALERTS,), series="node:"),
    Removal("scheduler-", (EVENTS,), series="node_systemd"),
    Removal("kube|container-runtime", ("nodes.json", EVENTS), series="node_systemd"),
)
HOLDERS = ("pods.json", "deployments.json", "replicasets.json", "statefulsets.json", "daemonsets.json")


def without(data: Any, keys: tuple[str, ...]) -> Any:
    if isinstance(data, dict):
        return {key: without(value, keys) for key, value in data.items() if key not in keys}
    return [without(item, keys) for item in data] if isinstance(data, list) else data


def ablate(case: Case, removal: Removal, copy: Path) -> None:
    shutil.copytree(case.folder, copy, ignore=shutil.ignore_patterns(*removal.files))
    for path in (path for name in HOLDERS if removal.fields for path in copy.rglob(name)):
        path.write_text(json.dumps(without(json.loads(path.read_text()), removal.fields)))
    for path in copy.rglob("metrics.json") if removal.series else ():
        gone = re.compile(removal.series.format(object=re.escape(case.label.object.name)))
        response = json.loads(path.read_text())
        response["data"]["result"] = [
            series
            for series in response["data"]["result"]
            if not gone.match(f"{series['metric']['__name__']} {series['metric'].get('service', '')}")
        ]
        path.write_text(json.dumps(response))


def removal_for(case: Case) -> Removal | None:
    cause = case.label.cause if case.label and case.label.fault else ""
    return next((removal for removal in REMOVALS if re.match(removal.causes, cause)), None)


def outcome_of(row: Any) -> str:
    answer = row.answer
    if answer.error:
        return "failed"
    if answer.verdict == "fault":
        return "still right" if row.correct else f"wrong at {answer.candidates[0].confidence}"
    return "does not know" if answer.verdict == "unknown" else "wrong: no fault"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth case")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()

    chosen = [(case, removal) for case in find_cases(options.cases) if (removal := removal_for(case))]
    chosen = chosen[:: options.every]
    outcomes: Counter[str] = Counter()
    for start in range(0, len(chosen), BATCH):
        with tempfile.TemporaryDirectory() as scratch:
            copies = Path(scratch, "cases")
            for case, removal in chosen[start : start + BATCH]:
                ablate(case, removal, copies / case.folder.name)
            for row in replay(find_cases(copies), Path(scratch, "home"), jobs=options.jobs):
                outcomes[outcome := outcome_of(row)] += 1
                if outcome not in ("does not know", "still right"):
                    print(f"{row.name}: {outcome}: {row.got}, not {row.expected}", flush=True)
    for outcome, number in outcomes.most_common():
        print(f"{outcome}: {number} of {len(chosen)} ({number / len(chosen):.1%})")


if __name__ == "__main__":
    main()
