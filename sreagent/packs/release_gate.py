"""The release gate's rules that need no replay. Each yields what is wrong, naming the file."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from sreagent.analysis.registry import all_checks
from sreagent.analysis.scope.labels import NAMESPACE_NAME
from sreagent.contracts.documents import read_text
from sreagent.contracts.errors import UsageError
from sreagent.library.knowledge.tree import is_markdown
from sreagent.library.loader import Library
from sreagent.library.skill_rules import action_faults, capability_faults, format_faults, reference_faults
from sreagent.library.skills import read_skill
from sreagent.packs.files import EVALS
from sreagent.packs.pack import API, MANIFEST, NAME, Pack, PackCause
from sreagent.packs.prompt_injection import injected_orders
from sreagent.packs.query_rules import query_faults

MAX_CALLS = 500
MAX_SECONDS = 30
_VERSION = re.compile(r"[0-9]{1,6}(\.[0-9]{1,6}){2}(-[0-9A-Za-z.]{1,20})?")
_LAYOUT = re.compile(
    r"""package\.yaml | (README|LICENSE|CHANGELOG|CODEOWNERS)(\.md|\.txt)?
    | skills/[^/]+/(SKILL|skill)\.md | (queries|topology|knowledge/causes|knowledge/thresholds)/[^/]+\.ya?ml
    | knowledge/.+\.(?i:md|markdown) | evals/[^/]+\.(json|ya?ml|md) | evals/cases/.+\.(json|ya?ml|txt|md)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class GateResult:
    rule: str
    faults: tuple[str, ...]


@dataclass(frozen=True)
class GateContext:
    # Only what ships: a pack must work wherever it is installed.
    shipped: Library
    # What it must not contradict here.
    library: Library
    others: Sequence[Pack] = ()


def applied(rule: str, faults: Iterable[str]) -> GateResult:
    """A file that cannot be read ends the rule, as one more fault."""
    found: list[str] = []
    try:
        found.extend(faults)
    except UsageError as error:
        found.append(str(error))
    return GateResult(rule, tuple(dict.fromkeys(found)))


def check_pack(pack: Pack, context: GateContext) -> list[GateResult]:
    return [applied(rule, faults(pack, context)) for rule, faults in _RULES.items()]


def check_skills(folders: Iterable[Path]) -> list[GateResult]:
    """The rules that apply to skills outside a pack."""
    rules: dict[str, Callable[[Path], Iterable[str]]] = {
        "Agent Skills format": lambda path: [
            *reference_faults(path.parent),
            *format_faults(read_skill(path)),
        ],
        "capabilities": lambda path: capability_faults(read_skill(path)),
        "planted instructions": lambda path: injected_orders(path.name, read_text(path)),
    }
    paths = [path for folder in folders for path in sorted(folder.glob("*/SKILL.md"))]
    return [
        applied(rule, (fault for path in paths for fault in _in(path.parent, faults(path))))
        for rule, faults in rules.items()
    ]


def _manifest(pack: Pack, _: GateContext) -> Iterator[str]:
    manifest = pack.manifest
    faults = {
        "name takes lower-case letters, digits and single hyphens": not NAME.fullmatch(manifest.name),
        "version must look like 1.4.0": not _VERSION.fullmatch(manifest.version),
        "owner must be one short line": len(manifest.owner) > 100 or "\n" in manifest.owner,
        f"api must be {API}": manifest.api != API,
        f"limits.calls must be 1 to {MAX_CALLS}": not 0 < manifest.limits.calls <= MAX_CALLS,
        f"limits.seconds must be above 0 and at most {MAX_SECONDS}": not (
            0 < manifest.limits.seconds <= MAX_SECONDS
        ),
    }
    yield from _in(MANIFEST, (fault for fault, holds in faults.items() if holds))


def _only_text(pack: Pack, _: GateContext) -> Iterator[str]:
    for path, text in pack.files.items():
        if not _LAYOUT.fullmatch(path) or text.startswith("#!"):
            why = "notes go in knowledge/" if is_markdown(path) else "it holds no scripts, hooks or commands"
            yield f"{path} has no place in a pack; {why}"


def _skills(pack: Pack, _: GateContext) -> Iterator[str]:
    if not pack.skill_files:
        yield "there is no skills/NAME/SKILL.md"
    for name, path in pack.skill_files.items():
        yield from _in(path, reference_faults((pack.folder / path).parent))
        yield from _in(path, format_faults(pack.skills[name], pack.query_files))


def _capabilities(pack: Pack, _: GateContext) -> Iterator[str]:
    manifest = pack.manifest
    yield from _in(MANIFEST, action_faults(manifest.actions, manifest.capabilities))
    if not manifest.capabilities:
        yield f"{MANIFEST}: capabilities must be [L0]"
    for name, skill in pack.skills.items():
        queries = (pack.query(step.check) for step in skill.steps if step.check in pack.query_files)
        called = {action for query in queries for action in query.actions}
        yield from _in(pack.skill_files[name], capability_faults(skill, called))
        for action in sorted(called.union(skill.tools).difference(manifest.actions)):
            yield f"{MANIFEST}: actions leaves out {action}, which {name} uses"


def _scope(pack: Pack, _: GateContext) -> Iterator[str]:
    manifest, own = pack.manifest, f"app:{pack.name}"
    scopes = {
        pack.skill_files[name]: skill.metadata.get("sre.scope", own) for name, skill in pack.skills.items()
    }
    for path, scope in {MANIFEST: manifest.scope, **scopes}.items():
        if scope != own:
            yield f"{path}: the scope must be {own}, not {scope!r}; a pack serves its own application only"
    if not manifest.namespaces:
        yield f"{MANIFEST}: namespaces must name at least one"
    for namespace in manifest.namespaces:
        if not NAMESPACE_NAME.fullmatch(namespace) or namespace.startswith("kube-"):
            yield f"{MANIFEST}: {namespace!r} is not the name of an application's namespace"
    spoken_for = [(path, pack.query(name).namespace) for name, path in pack.query_files.items()]
    for path, topology in zip(pack.tables("topology"), pack.topology, strict=True):
        spoken_for += [(path, namespace) for namespace in topology]
        callees = (callee for calls in topology.values() for listed in calls.values() for callee in listed)
        for callee in callees:
            if not all(map(NAMESPACE_NAME.fullmatch, callee.split("."))):
                yield f"{path}: {callee!r} must be a service's name, or name.namespace"
    for path, namespace in spoken_for:
        if namespace and namespace not in manifest.namespaces:
            yield f"{path}: {namespace} is not one of the pack's namespaces"


def _queries(pack: Pack, context: GateContext) -> Iterator[str]:
    causes, thresholds = pack.causes | context.shipped.causes, pack.thresholds | context.shipped.thresholds
    used = {step.check for skill in pack.skills.values() for step in skill.steps}
    for name, path in pack.query_files.items():
        yield from _in(path, query_faults(pack.query(name), causes, thresholds))
        if not NAME.fullmatch(Path(path).stem) or Path(path).stem in all_checks():
            yield f"{path}: its name must be lower-case words with hyphens, and no built-in check's"
        elif name not in used:
            yield f"{path}: no skill's debug tree names it"
    for name, cause in pack.causes.items():
        if not NAME.fullmatch(name):
            yield f"knowledge/causes: {name!r} must be lower-case words with hyphens"
        readme = f"runbooks/{cause.runbook}/README.md"
        if cause.runbook and f"knowledge/{readme}" not in pack.files and not context.shipped.locate(readme):
            yield f"knowledge/causes: {name} names a runbook, and there is no knowledge/{readme}"


def _conflicts(pack: Pack, context: GateContext) -> Iterator[str]:
    """A threshold stands once, and a pack replaces nothing that is there."""
    stands = {name: (value, "the library") for name, value in context.library.thresholds.items()}
    neighbours = [
        one for one in context.others if set(one.manifest.namespaces) & set(pack.manifest.namespaces)
    ]
    stands |= {
        name: (value, f"pack {one.name}") for one in neighbours for name, value in one.thresholds.items()
    }
    for path in pack.tables("knowledge/thresholds"):
        for name, value in pack.document(path, dict[str, float]).items():
            if name in stands and stands[name][0] != value:
                yield f"{path}: {name} is {value:g} here, but {stands[name][0]:g} in {stands[name][1]}"
            stands.setdefault(name, (value, path))
    yield from _rival_queries([*neighbours, pack], context)
    causes = (
        name for path in pack.tables("knowledge/causes") for name in pack.document(path, dict[str, PackCause])
    )
    queries = (Path(path).stem for path in pack.tables("queries"))
    for folder, names in {"knowledge/causes": causes, "queries": queries}.items():
        yield from (f"{folder}: two files define {name}" for name, n in Counter(names).items() if n > 1)
    for name in sorted(pack.causes.keys() & context.library.causes.keys()):
        yield f"knowledge/causes: the library already has the cause {name}"
    for path in pack.paths(r"knowledge/.+\.(?i:md|markdown)"):
        if context.library.locate(path.removeprefix("knowledge/")):
            yield f"{path}: the library already has a file there"


def _rival_queries(packs: list[Pack], context: GateContext) -> Iterator[str]:
    first: dict[tuple[str, str, str], tuple[str, float]] = {}
    for pack in packs:
        for name, path in pack.query_files.items():
            query = pack.query(name)
            try:
                limit = query.threshold(pack.thresholds | context.shipped.thresholds)
            except KeyError:
                continue
            asked = "".join(f"{query.template} {query.parameters} {query.namespace}".split())
            other, theirs = first.setdefault((asked, query.workload, query.cause), (name, limit))
            if theirs != limit and pack is packs[-1]:
                yield f"{path}: it shows {query.cause} past {limit:g}, and {other} past {theirs:g}"


def _prompt_injection(pack: Pack, _: GateContext) -> Iterator[str]:
    """A recording may hold any log line, so the cases are left out."""
    for path, text in pack.files.items():
        if not path.startswith(EVALS):
            yield from injected_orders(path, text)


def _in(where: object, faults: Iterable[str]) -> Iterator[str]:
    return (f"{where}: {fault}" for fault in faults)


_RULES: dict[str, Callable[[Pack, GateContext], Iterator[str]]] = {
    MANIFEST: _manifest,
    "only text": _only_text,
    "Agent Skills format": _skills,
    "capabilities": _capabilities,
    "scope": _scope,
    "queries": _queries,
    "conflicts": _conflicts,
    "planted instructions": _prompt_injection,
}
