"""Ways to break the shop. Each is a few lines of kubectl, with the label of what it breaks."""

import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import yaml

from lab.api import Object

# What a scenario's commands can use. A later -n overrides the first.
_PRELUDE = """
kubectl() { command kubectl -n "$NS" "$@"; }
outside() { kubectl -n "$NS-outside" "$@"; }
sql() { kubectl exec postgres-0 -- psql -qU postgres shop -v ON_ERROR_STOP=1 -c "$1"; }
flag() { kubectl patch configmap flags -p "{\\"data\\": {\\"$1\\": \\"$2\\"}}"; }
release() { kubectl set image "deployment/$1" "$1=registry.example.com/shop/$1:$2"; }
"""


@dataclass(frozen=True)
class Scenario:
    name: str
    split: str
    family: str
    # The commands that cause the fault, and the labels of the alert that then pages.
    inject: str
    page: dict[str, str]
    # The workload at fault, its cause, and a regular expression for the line that gives it away.
    # A false alarm has none of them.
    culprit: str = ""
    cause: str = ""
    says: str = ""
    # Commands that run before the baseline, and once the page is out.
    prepare: str = ""
    recover: str = ""
    segments: dict[str, str] = field(default_factory=dict)

    @property
    def label(self) -> Object:
        truth = {
            "cause": self.cause,
            "object": {"scope": "workload", "name": self.culprit},
            "says": self.says,
        }
        segments = {
            "scenario": self.family if self.culprit else "false-alarm",
            "page": "front-door" if self.page["alertname"].startswith("Shop") else "component",
        }
        return {
            "fault": bool(self.culprit),
            **({key: value for key, value in truth.items() if value} if self.culprit else {}),
            "split": self.split,
            "family": self.family,
            "source": "real-node",
            "labelled_by": "model",
            "segments": segments | self.segments,
        }


def run(commands: str, namespace: str, env: dict[str, str]) -> None:
    argv = ["sh", "-ec", _PRELUDE + commands]
    done = subprocess.run(argv, env=env | {"NS": namespace}, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr.strip())


# Each file is a split.
SCENARIOS = {
    name: msgspec.convert({"name": name, "split": path.stem, **fields}, Scenario)
    for path in sorted(Path(__file__).parent.glob("*.yaml"))
    for name, fields in yaml.safe_load(path.read_text()).items()
}
