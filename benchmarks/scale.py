"""Time and memory of a triage on a made-up snapshot of 5,000 pods and 200 MB of logs, and on a tenth of it.

    .venv/bin/python -m benchmarks.scale

One workload runs out of memory; the triage must find it from an alert that names only the namespace.
"""

import copy
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.cases import SREAGENT, ago, workload, write_case

PODS, LOG_BYTES = 5000, 200_000_000
ALERT = {"alertname": "ErrorBudgetBurn", "namespace": "shop"}


def log_text(size: int, chance: random.Random) -> str:
    lines: list[str] = []
    while len(lines) * 125 < size:
        level = "ERROR upstream reset" if chance.random() < 0.01 else "INFO request served"
        request = f"id={chance.getrandbits(96):024x} path=/api/items/{chance.randrange(10**6):06}"
        lines.append(f"{ago(30)} {level} {request} status=200 took={chance.randrange(1000):03}ms")
    return "\n".join(lines) + "\n"


def build(folder: Path, pods: int, log_bytes: int, replicas: int) -> None:
    objects, names = [], []
    for number in range(pods // replicas):
        deployment, *replica_sets, pod = workload(f"app{number}")
        deployment["spec"]["replicas"] = replica_sets[-1]["spec"]["replicas"] = replicas
        deployment["status"] = dict.fromkeys(deployment["status"], replicas)
        objects += [deployment, *replica_sets]
        for replica in range(replicas):
            objects.append(copy.deepcopy(pod))
            objects[-1]["metadata"]["name"] += str(replica)
            # As large as a real pod, which is some 8 KB of JSON.
            settings = [{"name": f"SETTING_{key}", "value": f"value-{number}-{key}"} for key in range(140)]
            objects[-1]["spec"]["containers"][0]["env"] += settings
            names.append(objects[-1]["metadata"]["name"])
    write_case(folder, extra=objects, labels=ALERT)
    chance = random.Random(1)
    for name in names:
        path = folder / "snapshot/shop" / name / "logs.txt"
        path.parent.mkdir()
        path.write_text(log_text(log_bytes // pods, chance))


def measure(case: Path) -> str:
    environment = os.environ | {"SREAGENT_HOME": str(case / "home")}
    started = time.perf_counter()
    with (case / "result.json").open("w") as output:
        child = subprocess.Popen([SREAGENT, "triage", case, "-o", "json"], stdout=output, env=environment)
        _, _, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    result = json.loads((case / "result.json").read_text())
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    first = result["candidates"][0]
    return (
        f"{seconds:.1f} s, {megabytes:.0f} MB, main context {result['usage']['main_context_tokens']} tokens, "
        f"{first['cause']} on {first['object']['name']}"
    )


def main() -> None:
    for replicas in (10, 1):
        for share in (10, 1):
            with tempfile.TemporaryDirectory() as folder:
                # Built in a child, whose memory the measured process then cannot inherit.
                if (builder := os.fork()) == 0:
                    build(Path(folder), PODS // share, LOG_BYTES // share, replicas)
                    os._exit(0)
                os.waitpid(builder, 0)
                size = f"{PODS // share} pods, {replicas} to a workload, {LOG_BYTES / share / 1e6:.0f} MB"
                print(f"{size}: {measure(Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
