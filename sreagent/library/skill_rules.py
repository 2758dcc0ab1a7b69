"""The release gate's rules for one skill. The bundled skills and the user's own are held to them too."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from skills_ref import validate  # type: ignore[import-untyped]

from sreagent.analysis.registry import all_checks
from sreagent.contracts.documents import suggestion
from sreagent.contracts.session import Environment
from sreagent.contracts.text import one_line
from sreagent.contracts.tokens import count_tokens
from sreagent.library.skills import Skill, successor
from sreagent.policy.registry import CapabilityClass, load_registry

READ = CapabilityClass.READ.value
MAX_BODY_TOKENS = 5000
MAX_BODY_LINES = 500
_STEP_FORM = "1. `check`: Hypothesis. Settled by: what."
_NEEDED = ("sre.version", "sre.capability-classes")
_NEEDED_IN_A_PACK = ("sre.owner", "sre.scope", "sre.data-sensitivity-max", "sre.output-forms")
_RETIRING = ("sre.retired", "sre.replaced-by")
_KEYS = (*_NEEDED, *_NEEDED_IN_A_PACK, *_RETIRING, "sre.alerts", "sre.sweep", "sre.env", "sre.intent")
_WORDS = {
    "sre.env": tuple(Environment),
    "sre.sweep": ("true", "false"),
    "sre.retired": ("true", "false"),
    "sre.intent": ("diagnosis",),
    "sre.data-sensitivity-max": ("normal", "sensitive"),
    "sre.output-forms": ("summary", "excerpt"),
}


def reference_faults(folder: Path) -> list[str]:
    """What the Agent Skills reference validator says."""
    try:
        return [one_line(fault, 300) for fault in validate(folder)]
    except Exception as error:
        # It lets some of its YAML library's errors through.
        return [f"the reference validator cannot read it: {one_line(str(error), 200)}"]


def format_faults(skill: Skill, own_checks: Collection[str] = ()) -> Iterator[str]:
    for key in (*_NEEDED, *(_NEEDED_IN_A_PACK if skill.pack else ())):
        if not skill.listed(key):
            yield f"metadata needs {key}"
    for key in skill.metadata:
        if key.lower().startswith("sre.") and key not in _KEYS:
            yield f"unknown metadata {key}; {suggestion(key, _KEYS)}"
    for key, words in _WORDS.items():
        for word in (word for word in skill.listed(key) if word.lower() not in words):
            yield f"{key} cannot be {word!r}; {suggestion(word, words)}"
    if count_tokens(skill.body) > MAX_BODY_TOKENS or skill.body.count("\n") > MAX_BODY_LINES:
        yield f"it is over {MAX_BODY_TOKENS} tokens or {MAX_BODY_LINES} lines; move the detail to knowledge/"
    for alert in sorted(alert for alert in skill.alerts if "*" in alert):
        yield f"sre.alerts takes whole names, not {alert!r}; sre.sweep runs it for every alert"
    if skill.pack and skill.retired:
        yield "a pack retires a skill by leaving it out of its next version"
    yield from tree_faults(skill, own_checks)


def retirement_faults(skill: Skill, skills: Mapping[str, Skill]) -> Iterator[str]:
    if skill.listed("sre.retired") and not skill.retired and skill.metadata["sre.retired"].lower() != "false":
        yield 'sre.retired must be "true" or "false"'
    elif skill.listed("sre.replaced-by") and not skill.retired:
        yield 'sre.replaced-by needs sre.retired: "true"'
    elif skill.replaced_by and not successor(skill.name, {**skills, skill.name: skill}):
        in_use = [name for name, one in skills.items() if not one.retired and name != skill.name]
        yield f"no skill in use is called {skill.replaced_by!r}; {suggestion(skill.replaced_by, in_use)}"


def tree_faults(skill: Skill, own_checks: Collection[str] = ()) -> Iterator[str]:
    if not skill.steps:
        yield f"it needs a `## Debug tree` with steps like: {_STEP_FORM}"
    for item in skill.misshapen_steps:
        yield f"{one_line(item, 40)!r} would never run; write a step like: {_STEP_FORM}"
    known = [*all_checks(), *(name.partition("/")[2] for name in own_checks)]
    for step in skill.steps:
        if step.check not in all_checks() and step.check not in own_checks:
            yield one_line(f"there is no check or query {step.check!r}; {suggestion(step.check, known)}", 200)


def capability_faults(skill: Skill, called: Iterable[str] = ()) -> Iterator[str]:
    """What it can do is looked up in the registry. What it declares must cover that, and be only reading."""
    registry, called = load_registry(), set(called)
    yield from action_faults(skill.tools, skill.listed("sre.capability-classes"))
    for action in sorted(called.difference(skill.tools)):
        yield f"its queries call {action}, which allowed-tools leaves out"
    if not skill.pack:
        return
    forms = [form.lower() for form in skill.listed("sre.output-forms")]
    most = skill.metadata.get("sre.data-sensitivity-max", "").strip().lower()
    for entry in (registry[name] for name in sorted({*called, *skill.tools}) if name in registry):
        if entry.output_form not in forms:
            yield f"{entry.id} returns the form {entry.output_form}, which sre.output-forms leaves out"
        if entry.sensitivity not in ("normal", most):
            yield f"{entry.id} reads {entry.sensitivity} data, which sre.data-sensitivity-max does not cover"


def action_faults(actions: Iterable[str], classes: Iterable[str]) -> Iterator[str]:
    registry, declared = load_registry(), {name.strip().upper() for name in classes}
    for name in sorted(declared - {READ}):
        yield f"it declares class {name}, and may only read ({READ})"
    reads = [name for name, entry in registry.items() if entry.capability is CapabilityClass.READ]
    for name in actions:
        if name not in registry:
            yield one_line(f"{name} is no registered action; {suggestion(name, reads)}", 200)
        elif name not in reads:
            yield f"{name} is of class {registry[name].capability.value}, and it may only read ({READ})"
