"""A read's whole way: authorize, fetch, bound, redact, store as evidence, audit."""

import functools
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec

from sreagent.analysis.kube.inventory import dig
from sreagent.contracts.clock import utc_now
from sreagent.contracts.errors import Refused
from sreagent.contracts.evidence import Evidence, EvidenceKind
from sreagent.contracts.reading import Completeness, Reading, missing
from sreagent.contracts.source import Source
from sreagent.contracts.target import Window
from sreagent.contracts.text import one_line
from sreagent.gateway.authority import Authority
from sreagent.gateway.executors import EXECUTORS, ReadCall
from sreagent.gateway.grant import Grant
from sreagent.gateway.objects_seen import ObjectsSeen
from sreagent.gateway.restricted import without_restricted_logs
from sreagent.gateway.schemas import mismatch
from sreagent.gateway.scrub import scrub
from sreagent.gateway.window import until
from sreagent.policy.known_secrets import KnownSecrets
from sreagent.policy.registry import Action
from sreagent.store.audit import digest
from sreagent.store.evidence import EvidenceLocker


@dataclass
class Meter:
    """Counts one run's calls and the bytes that they brought."""

    call_limit: int
    calls: int = 0
    bytes_read: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def count_call(self) -> None:
        with self._lock:
            if self.calls >= self.call_limit:
                raise Refused(f"the limit of {self.call_limit} calls is reached")
            self.calls += 1

    def count_bytes(self, size: int) -> None:
        with self._lock:
            self.bytes_read += size


@dataclass(frozen=True)
class Gateway:
    authority: Authority
    source: Source
    window: Window
    # None keeps nothing of what is read; the calls are still audited.
    locker: EvidenceLocker | None
    meter: Meter
    executors: Mapping[str, Callable[[ReadCall], Reading[Any]]] = field(default_factory=lambda: EXECUTORS)
    # For another team's namespace: a source that logs in as its owner, if the catalog names one.
    owner_source: Callable[[str], Source | None] = lambda _namespace: None
    secrets: KnownSecrets = field(default_factory=KnownSecrets)
    seen: ObjectsSeen = field(default_factory=ObjectsSeen)

    def admit(self, action_id: str, parameters: Mapping[str, Any], grant: Grant) -> Action:
        """Count and authorize a call that the caller carries out itself. Raises Refused."""
        self.meter.count_call()
        return self.authority.authorize(action_id, parameters, grant)

    def read(self, action_id: str, parameters: Mapping[str, Any], grant: Grant) -> Reading[Any]:
        """A refusal comes back as a reading without a value, like any other thing that cannot be seen."""
        try:
            action = self.admit(action_id, parameters, grant)
        except Refused as refusal:
            return missing(Completeness.DENIED, str(refusal))
        source = self.owner_source(parameters.get("namespace", "")) or self.source
        call = ReadCall(
            source, self.window, parameters, action.limits, lambda text: scrub(text, self.secrets)
        )
        reading = self.executors[action.id](call)
        if not grant.seconds_left:
            self.authority.audit.append("call.late", incident=self.authority.incident_id, run=grant.run_id)
            return missing(Completeness.TIMEOUT, "the answer came after the deadline")
        if grant.pack and (withdrawn := grant.pack.withdrawn()):
            return missing(Completeness.DENIED, withdrawn)
        reading = self._prepare(action, reading, grant)
        if self.locker is None:
            return reading
        return replace(reading, evidence_id=self._store(self.locker, action, parameters, grant, reading))

    def _prepare(self, action: Action, reading: Reading[Any], grant: Grant) -> Reading[Any]:
        @functools.cache
        def visible(namespace: str) -> bool:
            return not namespace or (
                grant.covers(namespace) and not self.authority.policy.denies(action, namespace)
            )

        value = reading.value
        reading = replace(reading, reason=one_line(scrub(reading.reason, self.secrets), 300))
        if value is None:
            return reading
        if self.window.closed:
            value = until(self.window.end, value)
        if grant.caller.is_model:
            value = without_restricted_logs(action.id, value, self.authority.restricted)
        if action.id == "traces.sample":
            # A span of no known namespace may be another team's.
            value = [
                span for span in value if visible(span.namespace) and (span.namespace or not grant.fence)
            ]
        elif isinstance(value, list):
            whole, value = value, _within(visible, value)
            # A check that adds up every pod on a node must know that some are missing.
            if grant.fence and action.id.startswith("k8s.") and len(value) < len(whole):
                reading = Reading(value, Completeness.PARTIAL, "those of other teams are left out")
        elif action.id == "topology.get":
            value = {namespace: calls for namespace, calls in value.items() if visible(namespace)}
        return _bounded(replace(reading, value=scrub(value, self.secrets)), action.limits)

    def _store(
        self,
        locker: EvidenceLocker,
        action: Action,
        parameters: Mapping[str, Any],
        grant: Grant,
        reading: Reading[Any],
    ) -> str:
        payload = b""
        if reading.value is not None:
            sample = reading.value[:1] if isinstance(reading.value, list | str) else reading.value
            if problem := mismatch(action.output, msgspec.to_builtins(sample)):
                raise TypeError(f"{action.id} returned something other than it is registered to: {problem}")
            payload = msgspec.json.encode(reading.value)
        query = scrub({name: value for name, value in parameters.items() if value}, self.secrets)
        evidence = locker.add(
            Evidence(
                EvidenceKind.READING,
                origin=action.id,
                summary=" ".join([action.id, *(f"{name}={value}" for name, value in query.items())]),
                phase=self.authority.current_phase(),
                observed_at=self.window.end,
                collected_at=utc_now(),
                run_id=grant.run_id,
                query=query,
                completeness=reading.completeness,
                reason=reading.reason,
                sensitivity=action.sensitivity,
                digest=digest(payload),
                objects=self.seen.of_read(action.id, parameters, reading.value),
            ),
            payload,
        )
        self.seen.keep(evidence.id, action.id, parameters, reading.value)
        self.meter.count_bytes(len(payload))
        self.authority.audit.append(
            "call.finished",
            incident=self.authority.incident_id,
            run=grant.run_id,
            action=action.id,
            source=self.source.name,
            result=reading.completeness,
            evidence=evidence.id,
            digest=evidence.digest,
        )
        return evidence.id


def _within(visible: Callable[[str], bool], items: list[Any]) -> list[Any]:
    """A read that names no namespace must not return what a read that named one would be refused."""

    def namespace(item: Any) -> str:
        labels = getattr(item, "labels", {})
        return str(dig(item, "metadata", "namespace") or labels.get("namespace", ""))

    return [item for item in items if visible(namespace(item))]


def _bounded(reading: Reading[Any], limits: Mapping[str, int]) -> Reading[Any]:
    value: Any = reading.value
    if isinstance(value, str) and len(value) > (limit := limits["characters"]):
        tail = value[-limit:].partition("\n")[2]
        return Reading(tail, Completeness.PARTIAL, f"only the last {limit} characters were read")
    if isinstance(value, list) and len(value) > (limit := limits["items"]):
        return Reading(value[:limit], Completeness.PARTIAL, f"only {limit} of {len(value)} were read")
    return reading
