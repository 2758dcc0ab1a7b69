"""Phase C: what a model may write down for a person. It runs nothing and approves nothing."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import Refused
from sreagent.contracts.incident import Draft
from sreagent.contracts.text import printable
from sreagent.gateway.schemas import mismatch
from sreagent.harness.drafts import vetted
from sreagent.harness.investigation import Investigation
from sreagent.policy.registry import Action, load_registry

MODEL = "the model"
_TARGET = ("kind", "name", "namespace")
# Words in capitals where a value stands. Redaction leaves a shell variable alone, so each passes as one.
_PLACEHOLDER = re.compile(r"(?<=[=:\s\"'])<?[A-Z]{2,16}(?:_[A-Z]{1,16}){0,5}>?(?=[\s\"'@,}]|$)")
_AS_VARIABLE = re.compile(r"\$\{PLACEHOLDER_(\d+)\}")


def workflows() -> dict[str, Action]:
    family = (action for action in load_registry().values() if action.id.startswith("workflow."))
    return {action.id.partition(".")[2].replace("_", "-"): action for action in family}


def describe_workflows() -> str:
    lines = []
    for name, action in workflows().items():
        fields = action.input["properties"]
        words = (
            f"{key}={field.get('title') or '|'.join(field.get('enum', ['VALUE']))}"
            for key, field in fields.items()
            if key not in _TARGET
        )
        lines.append(f"- {name} {'|'.join(fields['kind']['enum'])} {' '.join(words)}: {action.description}")
    return "\n".join(lines)


def draft_command(run: Investigation, parameters: Mapping[str, Any]) -> Draft:
    placeholders: list[str] = []

    def as_variable(word: re.Match[str]) -> str:
        if run.masked(word[0]) != word[0]:
            return word[0]
        placeholders.append(word[0])
        return f"${{PLACEHOLDER_{len(placeholders) - 1}}}"

    command = printable(parameters["command"])
    draft = vetted(run, parameters["intent"], command, MODEL)
    if draft.command == command.strip() or _AS_VARIABLE.search(command):
        return draft
    masked = vetted(run, parameters["intent"], _PLACEHOLDER.sub(as_variable, command), MODEL).command
    return replace(draft, command=_AS_VARIABLE.sub(lambda variable: placeholders[int(variable[1])], masked))


def choose_workflow(run: Investigation, parameters: Mapping[str, Any]) -> Draft:
    """Only on the confirmed object's namespace. `confirm` proposes it like any other fix."""
    name, values, confirmation = (
        parameters["workflow"],
        parameters.get("parameters", {}),
        run.incident.confirmation,
    )
    if name not in workflows():
        raise Refused(f"there is no workflow {name!r}; {suggestion(name, workflows())}")
    target = {"kind": parameters["kind"], "name": parameters["name"]}
    if problem := mismatch(workflows()[name].input, values | target):
        raise Refused(f"bad parameters for {name}: {problem}")
    if not values.keys().isdisjoint(_TARGET):
        raise Refused("the object is given beside `parameters`, and lies in the confirmed cause's namespace")
    words = (name, f"{target['kind']}/{target['name']}", *(f"{key}={value}" for key, value in values.items()))
    namespace = confirmation.subject.namespace if confirmation else ""
    where = ["--context", run.incident.target.context, *(["-n", namespace] if namespace else [])]
    draft = vetted(run, parameters["intent"], shlex.join(["sreagent", "propose", *words, *where]), MODEL)
    if shlex.join(words) not in draft.command:
        raise Refused("a parameter holds a secret")
    return replace(draft, workflow=words)
