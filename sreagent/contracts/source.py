"""What the gateway reads from: a live system or a snapshot. Nothing above it can tell which."""

from collections.abc import Callable
from datetime import datetime
from typing import Protocol

from sreagent.contracts.alert import Alert
from sreagent.contracts.outlines import Outline
from sreagent.contracts.reading import HelmRevision, KubeObject, LogStream, Reading, Series, Silence
from sreagent.contracts.span import Span
from sreagent.contracts.target import Window


class Source(Protocol):
    """Methods are called from several threads, and report errors in the Reading instead of raising."""

    @property
    def name(self) -> str:
        """`live` or `snapshot`."""

    @property
    def known_gaps(self) -> tuple[str, ...]:
        """What the source lacks as a whole, such as the gaps that a snapshot declares."""

    def namespaces(self) -> Reading[list[str]]: ...

    def objects(self, kind: str, namespace: str) -> Reading[list[KubeObject]]:
        """`kind` is a lower-case plural, with its group for a custom resource.

        An empty namespace means cluster-scoped objects, or those of every namespace.
        A Secret comes with its keys and blank values. A kind that the cluster does not serve is empty.
        """

    def objects_named(self, kind: str, namespace: str, name: str) -> Reading[list[KubeObject]]:
        """At least the objects of that name, and the events about it. It may be the whole list."""

    def outlines(self, kind: str, namespace: str, outline: Outline) -> Reading[list[KubeObject]]:
        """The same list as `objects`, with only some fields of each. It may be many times as long."""

    def custom_kinds(self, namespace: str) -> Reading[list[str]]:
        """The namespaced custom resources that `objects` can list, as `plural.group`."""

    def scan_log(
        self,
        namespace: str,
        pod: str,
        container: str,
        previous: bool,
        since: datetime | None,
        consume: Callable[[str], object],
    ) -> Reading[int]:
        """Hands all of a container's log to `consume`, oldest first, in pieces of whole lines.

        A recording may begin before `since`. The value is how many characters there were.
        """

    def search_logs(self, expression: str, window: Window, lines: int) -> Reading[list[LogStream]]: ...

    def signal(self, name: str, namespace: str, window: Window) -> Reading[list[Series]]:
        """A named signal such as `service:cpu_cores`; with no namespace, all of its series."""

    def query(self, expression: str, window: Window) -> Reading[list[Series]]: ...

    def metric_names(self, window: Window) -> Reading[list[str]]: ...

    def traces(self, namespace: str, window: Window, onset: datetime) -> Reading[list[Span]]:
        """A sample of the traces through a namespace, from before and after `onset`. Oldest trace first."""

    def alerts(self) -> Reading[list[Alert]]: ...

    def silences(self) -> Reading[list[Silence]]: ...

    def topology(self) -> Reading[dict[str, dict[str, list[str]]]]:
        """Namespace, then caller, then callees. A callee elsewhere is written `name.namespace`."""

    def helm_history(self, namespace: str, release: str) -> Reading[list[HelmRevision]]: ...
