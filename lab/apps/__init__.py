"""Small unrelated applications, each with one fault or none. Each YAML file here is a split."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import yaml

from lab.api import Object
from lab.apps.workload import Workload


@dataclass(frozen=True)
class App:
    name: str
    split: str
    namespace: str
    # The one called `vendor` runs outside the namespace, as NAMESPACE.vendor.example.
    workloads: dict[str, Workload]
    # An alert's labels and `summary`, or a person's words.
    page: dict[str, str] | str
    # Requests from outside, as "METHOD SERVICE:PORT/PATH [BYTES]", and the seconds between them.
    visits: list[str] = field(default_factory=list)
    pause: float = 3
    # Shell that runs before the installation, and after the healthy period. The capture is `wait` later.
    prepare: str = ""
    inject: str = ""
    wait: int = 75
    # Seconds from the injection to the start of the alert.
    alert_after: int = 40
    # A healthy application has none of these.
    culprit: str = ""
    cause: str = "application-errors"
    says: str = ""

    @property
    def label(self) -> Object:
        truth = {
            "cause": self.cause,
            "object": {"scope": "workload", "name": self.culprit},
            "says": self.says,
        }
        return {
            "fault": bool(self.culprit),
            **({key: value for key, value in truth.items() if value} if self.culprit else {}),
            "split": self.split,
            "family": self.name,
            "source": "real-node",
            "labelled_by": "model",
            "segments": {"page": "words" if isinstance(self.page, str) else "alert"},
        }


APPS = {
    name: msgspec.convert({"name": name, "split": path.stem, **fields}, App)
    for path in sorted(Path(__file__).parent.glob("*.yaml"))
    for name, fields in yaml.safe_load(path.read_text()).items()
}
