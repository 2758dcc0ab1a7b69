"""Phase C: commands for a person, filled from the confirmed cause's runbook and vetted by the gate."""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from string import Template

from sreagent.analysis.kube.containers import containers_of
from sreagent.analysis.kube.inventory import Workload, dig, inventory, name_of
from sreagent.analysis.view import MissingData
from sreagent.contracts.documents import convert, parse_yaml
from sreagent.contracts.errors import Refused
from sreagent.contracts.finding import Stance
from sreagent.contracts.incident import Confirmation, Draft
from sreagent.contracts.text import one_line
from sreagent.gateway.scrub import scrub
from sreagent.guard.gate import judge
from sreagent.harness.investigation import Investigation
from sreagent.policy.registry import Caller

# A command that needs one of these is still drafted where it is not known, for the person to fill in.
_UNKNOWN = {"container": "CONTAINER", "client": "CLIENT", "pull_secret": "SECRET"}
_EDITS_WORKLOAD = re.compile(r" (?:set \w+|scale|patch|edit|rollout undo) \$kind/\$name")
_ROLLOUT = re.compile(r" rollout \w+ \$kind/")
_WITHOUT_ROLLOUTS = ("Pod", "Job", "CronJob")


@dataclass(frozen=True)
class CommandTemplate:
    intent: str
    # `$name` stands for a fact of the diagnosis; a word in capitals is for the person to fill in.
    command: str
    # The causes that it suits; all of the runbook's if empty.
    causes: tuple[str, ...] = ()


def runbook_drafts(run: Investigation) -> list[Draft]:
    confirmation = run.incident.confirmation
    cause = run.workspace.library.causes.get(confirmation.cause) if confirmation else None
    if confirmation is None or cause is None or not cause.runbook:
        return []
    path = f"runbooks/{cause.runbook}/commands.yaml"
    try:
        run.gateway.admit("knowledge.read", {"path": path}, run.grant.child(Caller.CHECK))
    except Refused:
        return []
    listed = parse_yaml(run.workspace.library.read(path) or "", path) or []
    workload = _confirmed_workload(run, confirmation)
    only = {"container": workload.containers[0]["name"]} if workload and len(workload.containers) == 1 else {}
    facts = _UNKNOWN | only | confirmed_facts(run, confirmation)
    # A value that starts with a dash would be taken for an option, however it is quoted.
    quoted = {
        name: shlex.quote(value) for name, value in facts.items() if value and not value.startswith("-")
    }
    return [
        vetted(
            run,
            Template(item.intent).safe_substitute(facts) + _helm_warning(workload, item.command),
            Template(_for_its_runs(item.command, workload, facts.get("pod", ""))).substitute(quoted),
            path,
        )
        for item in convert(listed, tuple[CommandTemplate, ...], path)
        if confirmation.cause in (item.causes or (confirmation.cause,))
        and set(Template(item.command).get_identifiers()) <= set(quoted)
        and not (_ROLLOUT.search(item.command) and facts.get("kind") in _WITHOUT_ROLLOUTS)
        and not ("cronjob/$name" in item.command and facts.get("kind") == "Job")
    ]


def _for_its_runs(command: str, workload: Workload | None, pod_name: str) -> str:
    """`logs --previous` fails on a pod that has never restarted, such as a Job's."""
    pods = [pod for pod in (workload.pods if workload else ()) if name_of(pod) == pod_name]
    once = pods and not any(item.restarts for item in containers_of(pods[0]))
    return command.replace(" --previous", "") if once else command


def _helm_warning(workload: Workload | None, command: str) -> str:
    """A workflow gives up the fields that it changes. Plain kubectl keeps them, and Helm 4 then conflicts."""
    release = workload and dig(workload.controller, "metadata", "annotations", "meta.helm.sh/release-name")
    if not (release and _EDITS_WORKLOAD.search(command)):
        return ""
    return f" (Helm release {release}: its next upgrade may undo this or, on Helm 4, need --force-conflicts)"


def _confirmed_workload(run: Investigation, confirmation: Confirmation) -> Workload | None:
    subject = confirmation.subject
    with suppress(MissingData):
        for workload in (
            inventory(run.view.branch(), subject.namespace).workloads if subject.namespace else ()
        ):
            if workload.subject == subject:
                return workload
    return None


def confirmed_facts(run: Investigation, confirmation: Confirmation) -> dict[str, str]:
    """What the findings say of the confirmed object; those for the confirmed cause have the last word."""
    subject = confirmation.subject
    findings = [found.finding for found in run.findings if found.finding and found.finding.subject == subject]
    findings.sort(key=lambda finding: finding.stance is Stance.FOR and finding.cause == confirmation.cause)
    facts = {name: value for finding in findings for name, value in finding.facts.items()}
    fixed = {"context": run.incident.target.context, "name": subject.name}
    return {**facts, **fixed, "namespace": subject.namespace or facts.get("namespace", "")}


def vetted(run: Investigation, intent: str, command: str, origin: str) -> Draft:
    """A draft with the gate's word on it. Whatever that is, only a person ever runs it."""
    intent, command = one_line(intent, 200), command.strip()
    ruling = judge(f"# INTENT: {intent}\n{command}", run.workspace.config, Path.cwd())
    return scrub(Draft(intent, command, origin, note=ruling.reason))
