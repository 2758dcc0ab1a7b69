"""Times hooks/k8s-gate.sh against a bare `python -c pass`. Exits 1 if it takes over 8 times as long."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sreagent.paths import bundled

LIMIT = 8
ROUNDS = 30
CONFIG = "clusters:\n  dev-1: {env: dev, server: 'https://dev.example'}\n  prod-1: {env: prod}\n"
KUBECONFIG = {
    "contexts": [{"name": "dev-1", "context": {"cluster": "dev"}}],
    "clusters": [{"name": "dev", "cluster": {"server": "https://dev.example"}}],
}
# Each with the exit status that it must get.
COMMANDS = {
    "read": ("kubectl get pods -n shop", 0),
    "pipeline": ("kubectl get pods -o json | jq -r '.items[].kind' | sort | awk '{print $1}' | sed 1d", 0),
    "loop": ("for p in $(kubectl get pods -o name); do kubectl logs $p | grep -c ERROR; done", 0),
    "files": ("grep -rn image . | head", 0),
    "cloud": ("aws logs filter-log-events --log-group-name app --start-time $(date +%s)000", 0),
    "dev change": ("# INTENT: load test\nkubectl --context dev-1 scale deploy/web --replicas=3", 0),
    "blocked": ("kubectl delete pod web-0", 2),
}


def milliseconds(argv: list[str], stdin: str, environment: dict[str, str], status: int) -> float:
    start = time.perf_counter()
    result = subprocess.run(argv, input=stdin, env=environment, capture_output=True, text=True)
    if result.returncode != status:
        sys.exit(f"{stdin} ended with {result.returncode}: {result.stderr}")
    return (time.perf_counter() - start) * 1000


def measure(root: Path) -> dict[str, list[float]]:
    (root / "project").mkdir()
    (root / "config.yaml").write_text(CONFIG)
    (root / "clusters").write_text(json.dumps(KUBECONFIG))
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(root),
        "SREAGENT_HOME": str(root),
        "SREAGENT_PYTHON": sys.executable,
        "KUBECONFIG": str(root / "clusters"),
    }
    runs = {"bare python": ([sys.executable, "-c", "pass"], "", 0)}
    for name, (command, status) in COMMANDS.items():
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "cwd": str(root / "project")}
        runs[name] = ([str(bundled("hooks", "k8s-gate.sh"))], json.dumps(call), status)
    times: dict[str, list[float]] = {name: [] for name in runs}
    # In turns, so that a busy spell slows all of them alike.
    for _ in range(ROUNDS):
        for name, (argv, stdin, status) in runs.items():
            times[name].append(milliseconds(argv, stdin, environment, status))
    return times


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        times = measure(Path(folder))
    medians = {name: statistics.median(values) for name, values in times.items()}
    bare = medians["bare python"]
    for name, median in medians.items():
        print(f"{name:12} {median:6.1f} ms  {median / bare:4.1f}x")
    print(f"{'first call':12} {times['read'][0]:6.1f} ms  (builds the cache; not held to the limit)")
    return int(max(medians.values()) > LIMIT * bare)


if __name__ == "__main__":
    sys.exit(main())
