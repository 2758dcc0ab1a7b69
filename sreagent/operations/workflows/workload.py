"""A workload with its pods and revisions, and the plan that edits its spec."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass

from sreagent.analysis.changes.rollouts import revision_of, template_of
from sreagent.analysis.findings import count
from sreagent.analysis.kube.inventory import controller_of, dig, labels_of, name_of
from sreagent.analysis.kube.pods import REVISION_LABELS, is_live, is_ready, node_of
from sreagent.analysis.kube.selectors import show_labels
from sreagent.contracts.errors import Refused
from sreagent.contracts.operation import Parameters, Ref
from sreagent.contracts.reading import KubeObject
from sreagent.operations.kube import Kube, ref_of, uid_of
from sreagent.operations.plan import ChangePlan, Domain
from sreagent.operations.steps import Patch, spec_of
from sreagent.sources.errors import SourceError

KINDS = ("Deployment", "StatefulSet", "DaemonSet")


@dataclass(frozen=True)
class LiveRevision:
    number: int
    template: KubeObject
    # The ReplicaSet or ControllerRevision.
    record: KubeObject
    pods: list[KubeObject]


@dataclass(frozen=True)
class LiveWorkload:
    item: KubeObject
    # Those that are shutting down too.
    pods: list[KubeObject]
    # Oldest first.
    revisions: list[LiveRevision]

    @classmethod
    def around(cls, kube: Kube, item: KubeObject) -> "LiveWorkload":
        ref = ref_of(item)
        records = "replicasets" if ref.kind == "Deployment" else "controllerrevisions"
        labels = show_labels(dig(item, "spec", "selector", "matchLabels", default={}))
        found = kube.items(f"pods,{records}", ref.namespace, f"--selector={labels}")
        own = [one for one in found if one["kind"] != "Pod" and controller_of(one) == (ref.kind, ref.name)]
        owners = {(ref.kind, ref.name), *((one["kind"], name_of(one)) for one in own)}
        pods = [one for one in found if one["kind"] == "Pod" and controller_of(one) in owners]
        return cls(item, pods, sorted((_revision(one, pods) for one in own), key=lambda one: one.number))

    @classmethod
    def read(cls, kube: Kube, ref: Ref) -> "LiveWorkload":
        return cls.around(kube, kube.require(ref))

    @property
    def ref(self) -> Ref:
        return ref_of(self.item)

    @property
    def live_pods(self) -> list[KubeObject]:
        return [pod for pod in self.pods if is_live(pod)]

    @property
    def nodes(self) -> tuple[Ref, ...]:
        return tuple(Ref("Node", name) for name in sorted({node_of(pod) for pod in self.pods} - {""}))

    def turnover(self, going: list[KubeObject]) -> str:
        """A rollout that is stuck has pods beyond its replicas, and nothing takes their place."""
        live = len(self.live_pods)
        surplus = min(len(going), max(0, live - self.item["spec"].get("replicas", live)))
        replaces = f"replaces {count(len(going) - surplus, 'pod')}"
        removes = f"removes {count(surplus, 'surplus pod')}"
        if not surplus:
            return replaces
        return removes if surplus == len(going) else f"{replaces} and {removes}"

    def draft(self) -> KubeObject:
        """A copy of the spec to edit."""
        return copy.deepcopy(spec_of(self.item))


def plan_edit(kube: Kube, workload: LiveWorkload, wanted: KubeObject, intent: str) -> ChangePlan:
    ref, before = workload.ref, spec_of(workload.item)
    if wanted == before:
        raise Refused(f"{ref} is already like that")
    rescales = wanted.get("replicas") != before.get("replicas")
    if not rescales:
        require_rolling(ref, before)
    scalers, services, unseen = _neighbours(kube, workload, rescales)
    if rescales and scalers and before["replicas"]:
        # An autoscaler leaves a workload alone while it is at zero.
        raise Refused(_autoscaled(kube, ref, scalers[0], wanted["replicas"]))
    ignored = ("replicas",) if scalers and not rescales else ()
    before, wanted = (spec_of({"spec": spec}, ignored) for spec in (before, wanted))
    replaced = [] if rescales else [workload.turnover(workload.live_pods)]
    return ChangePlan(
        intent,
        (Patch(ref, uid_of(workload.item), before, wanted, wanted, ignored),),
        Domain((ref,), workload.nodes),
        goal="every pod is of the new spec, ready, and stays so",
        touches=(*replaced, *(f"{one['kind']} {name_of(one)}" for one in (*services, *scalers))),
        objections=(*unseen, *_objections(workload, rescales)),
        declared=workload.item["metadata"],
    )


def pick_container(pod_spec: KubeObject, parameters: Parameters, owner: Ref) -> KubeObject:
    main = pod_spec["containers"]
    named: dict[str, KubeObject] = {one["name"]: one for one in (*main, *pod_spec.get("initContainers", []))}
    name = str(parameters.get("container") or (main[0]["name"] if len(main) == 1 else ""))
    if name not in named:
        problem = f"no container {name}" if name else "several containers"
        raise Refused(f"{owner} has {problem}; add container={'|'.join(named)}")
    return named[name]


def _revision(record: KubeObject, pods: list[KubeObject]) -> LiveRevision:
    template = copy.deepcopy(template_of(record))
    template.pop("$patch", None)
    dig(template, "metadata", "labels", default={}).pop("pod-template-hash", None)
    own = [
        pod
        for pod in pods
        if any(name_of(record).endswith(labels_of(pod).get(label, "/")) for label in REVISION_LABELS)
    ]
    return LiveRevision(revision_of(record), template, record, own)


def require_rolling(ref: Ref, spec: KubeObject) -> None:
    if spec.get("paused"):
        raise Refused(f"{ref} is paused, so no pod would change; `kubectl rollout resume` it first")
    strategy = spec.get("updateStrategy", {})
    if strategy.get("type") == "OnDelete" or dig(strategy, "rollingUpdate", "partition"):
        raise Refused(f"the updateStrategy of {ref} holds pods back, so this is for a person to roll out")


def _neighbours(
    kube: Kube, workload: LiveWorkload, rescales: bool
) -> tuple[list[KubeObject], list[KubeObject], list[str]]:
    """Its autoscalers, its Services, and an objection if they cannot be seen."""
    ref = workload.ref
    try:
        found = kube.items("horizontalpodautoscalers,services", ref.namespace)
    except SourceError as error:
        if rescales:
            raise
        return [], [], [f"What else it touches is not known: {error}."]
    labels = labels_of(workload.item["spec"]["template"])
    scalers, services = [], []
    for one in found:
        scaled, selector = dig(one, "spec", "scaleTargetRef", default={}), dig(one, "spec", "selector")
        if (scaled.get("kind"), scaled.get("name")) == (ref.kind, ref.name):
            scalers.append(one)
        elif selector and selector.items() <= labels.items():
            services.append(one)
    return scalers, services, []


def _autoscaled(kube: Kube, ref: Ref, scaler: KubeObject, replicas: int) -> str:
    said = f"the HorizontalPodAutoscaler {name_of(scaler)} sets the replicas of {ref} and would undo this"
    if owner := controller_of(scaler):
        return f"{said}; change the bounds in its {owner[0]} {owner[1]}"
    if not replicas:
        return f"{said}; to stop the workload, remove the autoscaler first"
    grows = replicas > dig(scaler, "status", "currentReplicas", default=dig(scaler, "spec", "minReplicas"))
    least = replicas if grows else min(replicas, scaler["spec"]["minReplicas"])
    most = max(replicas, scaler["spec"]["maxReplicas"]) if grows else replicas
    bounds = f'{{"spec":{{"minReplicas":{least},"maxReplicas":{most}}}}}'
    command = kube.writer.command(["-n", ref.namespace, "patch", "hpa", name_of(scaler), "-p", bounds])
    return f"{said}; change its bounds instead: {command}"


def _objections(workload: LiveWorkload, rescales: bool) -> Iterator[str]:
    item, ready = workload.item, sum(map(is_ready, workload.live_pods))
    if owner := controller_of(item):
        yield f"{owner[0]} {owner[1]} owns it, and may put its spec back."
    if not rescales and item["spec"].get("replicas") == 0:
        yield "It has no replicas, so nothing will show whether this works."
    recreated = dig(item, "spec", "strategy", "type") == "Recreate"
    if ready and not rescales and (recreated or (ready == 1 and item["kind"] == "StatefulSet")):
        yield "Its ready pods stop before new ones start, so it will be down for a while."
