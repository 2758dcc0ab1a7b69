"""Which object, in which version, a piece of evidence is about. A name alone may be reused."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sreagent.analysis.kube.inventory import dig
from sreagent.contracts.evidence import ObjectVersion
from sreagent.contracts.reading import KubeObject

_LISTS = ("k8s.list", "k8s.history")

# A namespace and a name.
Name = tuple[str, str]


class ObjectsSeen:
    """The lists that one run has read, by the reading's id. Each is indexed when it is first asked about."""

    def __init__(self) -> None:
        self._lists: dict[str, tuple[str, list[KubeObject]]] = {}
        self._indexes: dict[str, dict[Name, list[KubeObject]]] = {}

    def keep(self, reading_id: str, action_id: str, parameters: Mapping[str, Any], value: Any) -> None:
        if action_id in _LISTS and value:
            self._lists[reading_id] = parameters["kind"], value

    def of_read(self, action_id: str, parameters: Mapping[str, Any], value: Any) -> tuple[ObjectVersion, ...]:
        """For a read of one object, or of a pod's log. The items of a whole list have their own."""
        if action_id in _LISTS and parameters.get("name"):
            return tuple(_versions(parameters["kind"], value or []))
        if action_id == "k8s.logs":
            pods = [one for one, (kind, _) in list(self._lists.items()) if kind == "pods"]
            return self.named([(parameters["namespace"], parameters["pod"])], pods)[-1:]
        return ()

    def named(self, names: Iterable[Name], readings: Iterable[str]) -> tuple[ObjectVersion, ...]:
        lists = [one for one in readings if one in self._lists]
        found = (
            version
            for name in names
            for one in lists
            for version in _versions(self._lists[one][0], self._index(one).get(name, []))
        )
        return tuple(dict.fromkeys(found))

    def _index(self, reading_id: str) -> dict[Name, list[KubeObject]]:
        if reading_id not in self._indexes:
            index = defaultdict(list)
            for item in self._lists[reading_id][1]:
                index[_field(item, "namespace"), _field(item, "name")].append(item)
            self._indexes[reading_id] = index
        return self._indexes[reading_id]


def _versions(resource: str, items: Iterable[KubeObject]) -> Iterator[ObjectVersion]:
    for item in items if resource != "events" else ():
        fields = [_field(item, name) for name in ("namespace", "name", "uid", "resourceVersion")]
        if any(fields[2:]):
            yield ObjectVersion(resource, *fields)


def _field(item: KubeObject, name: str) -> str:
    return str(dig(item, "metadata", name, default=""))
