"""`python -m lab.apps [NAME ...]`: runs small applications on a real node, and records each as a case."""

import argparse
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from lab.api import Object, plural_of
from lab.apps import APPS, App
from lab.apps.workload import Manifest
from lab.capture import Capture, write_json
from lab.kubelet.world import stamp
from lab.node.cluster import Node
from lab.programs import CHECKOUT, MissingProgram
from lab.scenarios import run

HEALTHY_SECONDS, STAGGER_SECONDS = 70, 2

# What an application's commands can use, besides those of the shop's scenarios.
_PRELUDE = r"""
sql() { kubectl exec "$1-0" -- psql -qU postgres app -v ON_ERROR_STOP=1 -c "$2"; }
setenv() { name=$1; shift; kubectl set env "deployment/$name" "$@"; }
pod() { kubectl patch deployment "$1" -p "spec: {template: {spec: $2}}"; }
container() { pod "$1" "{containers: [{name: $1, $2}]}"; }
edit() { kubectl get "$1" -o yaml | sed "$2" | kubectl replace --validate=false -f -; }
restart() { kubectl rollout restart "deployment/$1"; }
"""


def _install(node: Node, app: App) -> None:
    node.create_namespace(app.namespace)
    if "vendor" in app.workloads:
        node.create_namespace(f"{app.namespace}-outside")
    run(_PRELUDE + app.prepare, app.namespace, node.env)
    # A workload is listed after those that it needs.
    for name, workload in app.workloads.items():
        where = f"{app.namespace}-outside" if name == "vendor" else app.namespace
        if workload.disk:
            node.add_volume(where, name, workload.disk)
        items = Manifest(name, workload).items
        node.create(where, *items)
        if not workload.schedule:
            node.wait_ready(where, name, plural_of(items[-1]["kind"]), timeout=150)


def _send_visitors(node: Node, app: App) -> None:
    visits = []
    for visit in app.visits:
        service = visit.split()[1].partition(":")[0]
        address = node.api.get("services", service, app.namespace)["spec"]["clusterIP"]
        visits.append(visit.replace(service, address, 1))
    if visits:
        program = Path(__file__).parent / "src" / "visitors.py"
        node.sandbox.launch(app.namespace, [sys.executable, "-S", program, app.pause, *visits])


def _page(app: App, injected: float) -> Object:
    if isinstance(app.page, str):
        labels, began = {"alertname": "ManualPage", "summary": app.page}, time.time()
    else:
        labels, began = {"severity": "critical", **app.page}, injected + app.alert_after
    labels["namespace"], annotations = app.namespace, {"summary": labels.pop("summary")}
    alert = {"labels": labels, "annotations": annotations, "startsAt": stamp(began)}
    return {
        "version": "4",
        "receiver": "on-call",
        "status": "firing",
        "alerts": [{"status": "firing", **alert, "endsAt": "0001-01-01T00:00:00Z"}],
        "groupLabels": {key: labels[key] for key in ("alertname", "namespace")},
        "commonLabels": labels,
        "commonAnnotations": annotations,
        "externalURL": "http://alertmanager.example.com",
    }


def _record(node: Node, into: Path, app: App, place: int) -> bool:
    time.sleep(place * STAGGER_SECONDS)
    try:
        _install(node, app)
        _send_visitors(node, app)
        settled = int(time.time()) + 5
        time.sleep(HEALTHY_SECONDS)
        injected = time.time()
        run(_PRELUDE + app.inject, app.namespace, node.env)
        time.sleep(app.wait)
    except (RuntimeError, TimeoutError) as error:
        print(f"{app.name} failed: {error}", file=sys.stderr, flush=True)
        return False
    folder, page = into / app.split / app.name, _page(app, injected)
    shutil.rmtree(folder, ignore_errors=True)
    Capture(node, app.namespace, settled, folder / "snapshot", log_bytes=800_000).write()
    write_json(folder / "alert.json", page, indent=1)
    write_json(folder / "label.json", app.label, indent=1)
    print(app.name, flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m lab.apps", description="Records applications as cases.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="an application; by default, all")
    parser.add_argument("--into", type=Path, default=CHECKOUT / "evals" / "real", metavar="DIR")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in APPS]:
        parser.error(f"no application is called {unknown[0]}; see lab/apps")
    chosen = [APPS[name] for name in options.names or APPS]
    results: list[bool] = []
    try:
        # One node has room for one split.
        for split in dict.fromkeys(app.split for app in chosen):
            apps = [app for app in chosen if app.split == split]
            with Node() as node, ThreadPoolExecutor(len(apps)) as pool:
                results += pool.map(partial(_record, node, options.into), apps, range(len(apps)))
    except MissingProgram as error:
        parser.error(str(error))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
