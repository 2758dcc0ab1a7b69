"""One line of the doctor's report."""

from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    # Not set up, and nothing depends on it.
    OFF = "off"
    WARN = "warn"
    FAIL = "fail"


@dataclass(frozen=True)
class DoctorResult:
    name: str
    status: Health
    detail: str
    fix: str = ""
