"""Puts a dump, in whichever form it was handed over, into a snapshot's layout."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from posixpath import commonpath, dirname
from typing import Any

import msgspec

from sreagent.contracts.errors import UsageError
from sreagent.contracts.reading import KubeObject
from sreagent.contracts.text import one_line
from sreagent.sources.archives import Extent, Spool, archive_files, file_extent, folder_files, is_archive
from sreagent.sources.discovery import is_custom_group
from sreagent.sources.kubectl_output import PASTED_LINE, documents_in
from sreagent.sources.log_files import LogSection, split_logs

MANIFEST = "snapshot.json"

_HEAD_BYTES = 2**16
_KIND = re.compile(r'\bkind"?: *["\']?([A-Z]\w*)')
_NAMESPACE = re.compile(r'\bnamespace"?: *["\']?([a-z0-9-]+)')
_OBJECTS = re.compile(r"""\bapiVersion"?: *["']?[\w./-]*v\d""")
_DOCUMENT_START = re.compile(r"(?:\s|#.*|//.*|---)*+(?:[{\[]|\w+:\s)")
_ITEMS = re.compile(r'(?m)(?:^items|"items"):')
_PODS = ("pods.json", "pods.yaml")


@dataclass
class Dump:
    root: Path
    # By their names in the layout, such as shop/pods.json.
    files: dict[str, Extent]
    # The logs of a dump that came as one file.
    logs: dict[LogSection, Extent] = field(default_factory=dict)
    # A case's alert.json.
    alert: Extent | None = None
    gaps: list[str] = field(default_factory=list)


def is_dump(path: Path) -> bool:
    """Whether a file holds a cluster's objects, as against an alert."""
    if not path.is_file():
        return False
    file = file_extent(path)
    head = _sample(file)
    has_objects = _OBJECTS.search(head) and {"List", "NodeList", "PodList", "Pod"} & set(_KIND.findall(head))
    is_alert = re.search(r"(?i)alert_?name|\balerts\W*:", head[:2000])
    return is_archive(file.head(512)) or bool(has_objects and not is_alert)


def open_dump(path: Path) -> Dump:
    """A folder, an archive or one file. Raises UsageError."""
    root = path.resolve()
    if not (root.is_dir() or root.is_file()):
        raise UsageError(f"there is no file or folder {path}")
    try:
        if (root / "snapshot" / MANIFEST).is_file():
            root = (root / "snapshot").resolve()
        files = folder_files(root) if root.is_dir() else {root.name: file_extent(root)}
        return _laid_out(root, tuple(sorted(files.items())))
    except UsageError as error:
        raise UsageError(f"{path} is not a snapshot that can be read: {error}") from None


# A triage opens its snapshot twice: to date the incident, and to read it.
@functools.lru_cache(maxsize=1)
def _laid_out(root: Path, listing: tuple[tuple[str, Extent], ...]) -> Dump:
    files, spool = dict(listing), Spool()
    if root.is_file() and is_archive(head := files[root.name].head(512)):
        files = dict(sorted(archive_files(root, head, spool).items()))
    top = _top_folder(files)
    inside = {name.removeprefix(top): file for name, file in files.items() if name.startswith(top)}
    alert = inside.get("alert.json") or files.get(top.removesuffix("snapshot/") + "alert.json")
    dump = Dump(root / top if root.is_dir() else root, inside, alert=alert)
    if MANIFEST not in inside:
        _sort_in(dump, spool)
        if not any(PurePosixPath(name).name in (*_PODS, "nodes.json", "nodes.yaml") for name in dump.files):
            raise UsageError(next(iter(dump.gaps), f"it has no {MANIFEST}, and no pods or nodes"))
    return dump


def _top_folder(files: dict[str, Extent]) -> str:
    """What wraps the dump, with a slash at its end."""
    if MANIFEST in files:
        return ""
    tops = {dirname(name) for name in files if PurePosixPath(name).name == MANIFEST} or {
        dirname(dirname(name)) for name, file in files.items() if _is_pods_of_its_folder(name, file)
    }
    if len(tops) > 1 and "" not in tops:
        first, second, *_ = (one_line(top, 80) for top in sorted(tops))
        raise UsageError(f"it holds several dumps, such as {first} and {second}; name one")
    top = min(tops) if tops else commonpath([*map(dirname, files)] or [""])
    return f"{top}/" if top else ""


def _is_pods_of_its_folder(name: str, file: Extent) -> bool:
    path = PurePosixPath(name)
    if path.name not in _PODS or not path.parent.name:
        return False
    namespaces = _NAMESPACE.findall(_sample(file))
    return not namespaces or path.parent.name in namespaces


def _sort_in(dump: Dump, spool: Spool) -> None:
    """Objects in files that the layout has no place for go where their own kind and namespace say."""
    lists: dict[str, dict[str, KubeObject]] = defaultdict(dict)
    for name, file in list(dump.files.items()):
        if _is_loose(PurePosixPath(name), file):
            del dump.files[name]
            logs, rest = split_logs(file)
            dump.logs.update(logs)
            try:
                _group([document for part in rest for document in documents_in(part, name)], lists)
            except UsageError as error:
                dump.gaps.append(one_line(str(error), 300))
    for key, items in lists.items():
        if f"{key}.json" not in dump.files and f"{key}.yaml" not in dump.files:
            dump.files[f"{key}.json"] = spool.add([msgspec.json.encode({"items": list(items.values())})])
    homes = {pod: dirname(key) for key, pods in lists.items() if key.endswith("/pods") for pod in pods}
    for name, file in list(dump.files.items()):
        # `kubectl logs web-1 > web-1.log`, or a namespace's folder with nothing round it.
        path = PurePosixPath(name)
        pod, log = (path.parent.name, path.name) if path.name.startswith("logs.") else (path.stem, "logs.txt")
        if path.suffix in (".log", ".txt") and pod in homes:
            dump.files.setdefault(f"{homes[pod]}/{pod}/{log}", file)


def _is_loose(path: PurePosixPath, file: Extent) -> bool:
    if path.name in ("label.json", "alert.json", "logs.txt", "logs.previous.txt"):
        return False
    if len(path.parts) == 1 and file.head(2) == b"\xff\xfe":
        # PowerShell's UTF-16, which is refused by name when it is read.
        return True
    head = _sample(file)
    # A log may quote an object, but does not start like one.
    if not (_OBJECTS.search(head) and _DOCUMENT_START.match(PASTED_LINE.sub("", head))):
        return False
    kinds = {plural_of(kind.removesuffix("List")) for kind in _KIND.findall(head)}
    namespaces = _NAMESPACE.findall(head)
    return not (
        len(path.parts) <= 2
        and path.suffix in (".json", ".yaml")
        and _ITEMS.search(head)
        and (path.name.partition(".")[0] in kinds or kinds <= {"s"})
        and (not namespaces or path.parent.name in namespaces)
    )


def _group(documents: list[Any], lists: dict[str, dict[str, KubeObject]]) -> None:
    """A list that has a kind in one of its namespaces was asked for that kind in all of them."""
    all_namespaces, empty_kinds = set(), set()
    for document in documents:
        kinds, namespaces = set(), set()
        for item in _objects(document):
            kind, namespace = _kind_key(item), str(item["metadata"].get("namespace") or "")
            lists[f"{namespace}/{kind}".removeprefix("/")][str(item["metadata"].get("name"))] = item
            if namespace:
                kinds.add(kind)
                namespaces.add(namespace)
        for key in (f"{namespace}/{kind}" for namespace in namespaces for kind in kinds):
            lists.setdefault(key, {})
        all_namespaces |= namespaces
        # Only `cluster-info dump` prints lists that name their kind, one for each of its namespaces.
        if isinstance(document, dict) and re.fullmatch(r"(?!Node)\w+List", str(document.get("kind"))):
            empty_kinds.add(_kind_key(document | {"kind": document["kind"].removesuffix("List")}))
    for key in (f"{namespace}/{kind}" for namespace in all_namespaces for kind in empty_kinds):
        lists.setdefault(key, {})


def _objects(document: Any) -> Iterator[KubeObject]:
    items, implied = document if isinstance(document, list) else [document], {}
    if isinstance(document, dict) and isinstance(document.get("items"), list):
        kind = str(document.get("kind", "")).removesuffix("List")
        items, implied = document["items"], {"apiVersion": document.get("apiVersion"), "kind": kind}
    for item in items:
        if isinstance(item, dict) and isinstance(item.get("metadata"), dict) and (implied | item).get("kind"):
            yield implied | item


def _kind_key(item: KubeObject) -> str:
    group = str(item.get("apiVersion")).rpartition("/")[0]
    return plural_of(str(item["kind"])) + (f".{group}" if is_custom_group(group) else "")


def plural_of(kind: str) -> str:
    word = kind.lower()
    if word == "endpoints":
        return word
    return re.sub(r"(?<![aeiou])y$", "ie", word) + ("es" if word.endswith(("s", "x", "ch")) else "s")


def _sample(file: Extent) -> str:
    """Its start and its end: kubectl prints a list's kind after the items."""
    end = file.part(max(file.size - 1024, _HEAD_BYTES), file.size)
    return (file.head(_HEAD_BYTES) + end.read()).decode("utf-8-sig", "replace")
