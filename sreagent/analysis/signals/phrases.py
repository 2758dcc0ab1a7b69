"""The pieces that findings about signals are worded from."""

from datetime import datetime

from sreagent.analysis.inventory import Workload
from sreagent.analysis.kube.wording import listing
from sreagent.analysis.network.settings import settings
from sreagent.analysis.view import View
from sreagent.contracts.finding import Finding, Spark, Stance
from sreagent.contracts.target import Subject


def millis(value: float) -> str:
    return f"{value / 1000:.1f} s" if value >= 1000 else f"{value:.{0 if value >= 10 else 1}f} ms"


def facts(workload: Workload, **more: object) -> dict[str, str]:
    return {"kind": workload.kind} | {name: str(value) for name, value in more.items() if value}


def observed(
    workload: Workload,
    stance: Stance,
    summary: str,
    *proof: str,
    since: datetime | None = None,
    spark: Spark | None = None,
) -> Finding:
    """A finding that names no cause."""
    return Finding(
        workload.subject, stance, summary, proof=proof, since=since, facts=facts(workload), spark=spark
    )


def paged_subject(view: View) -> Subject:
    """What a finding about the alert itself is filed under."""
    return next(iter(view.target.focus), Subject.of_namespace(next(iter(view.target.namespaces), "")))


def secrets_of(view: View, workload: Workload) -> list[str]:
    return list(dict.fromkeys(settings(view, workload.namespace)[workload.name].secrets))


def where_to_look(secrets: list[str]) -> str:
    return f"; its environment comes from Secret {listing(secrets)}" if secrets else ""
