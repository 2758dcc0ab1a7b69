"""How a container's last run ended, or why none began."""

from sreagent.analysis.kube.containers import Container
from sreagent.analysis.kube.events import after, last_message
from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.analysis.kube.problems import Suspect, lately
from sreagent.analysis.logs.reading.crash import log_lines, tail
from sreagent.analysis.view import View

_START_STATES = (
    "CreateContainerError",
    "RunContainerError",
    "CreateContainerConfigError",
    "PostStartHookError",
)


def start_error(view: View, suspect: Suspect, container: Container) -> str:
    if container.running:
        return ""
    if container.waiting in _START_STATES:
        return container.waiting_message or last_message(container.own(suspect.events), "Failed")
    if container.last_exit.get("reason") in ("StartError", "ContainerCannotRun"):
        return str(container.last_exit.get("message", ""))
    recent = after(suspect.events, lately(view))
    if hook := last_message(container.own(recent), "FailedPostStartHook"):
        command = " ".join(dig(container.spec, "lifecycle", "postStart", "exec", "command", default=[]))
        return f"{hook}: {command}" if command and command not in hook else hook
    return last_message(recent, "FailedCreatePodSandBox") if suspect.unstarted else ""


def last_words(view: View, suspect: Suspect, container: Container) -> list[str]:
    return log_lines(view, suspect.workload, container) + tail(container.last_exit.get("message") or "")


def exit_line(container: Container) -> str:
    ended = container.last_exit
    reason, at = ended.get("reason", "Terminated"), ended.get("finishedAt", "an unknown time")
    return f"{name_of(container.pod)}: {reason}, exit code {container.exit_code}, at {at}" if ended else ""


def who(suspect: Suspect, container: Container) -> str:
    name = suspect.workload.name
    if len(suspect.containers) == 1:
        return name
    return f"The {'init ' if container.init else ''}container {container.name} of {name}"
