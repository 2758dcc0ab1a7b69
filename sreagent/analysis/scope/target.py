"""Decides where a triage looks. The `default` namespace is never assumed: a guess is made and shown."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace

from sreagent.analysis.kube.inventory import dig, name_of
from sreagent.analysis.metrics.served import served_names
from sreagent.analysis.scope import directory
from sreagent.analysis.scope.labels import NAMESPACE_NAME, Clue, Clues, clues_of
from sreagent.analysis.scope.names import workloads_behind
from sreagent.analysis.scope.words import implied_words, stated_words, stems
from sreagent.analysis.view import View
from sreagent.contracts.documents import suggestion
from sreagent.contracts.errors import UsageError
from sreagent.contracts.target import Subject, Target
from sreagent.contracts.text import one_line

MAX_NAMESPACES = 10
MAX_REASONS = 4

_SERVICE_HOST = re.compile(r"([a-z0-9-]+)\.([a-z0-9-]+)\.svc\b")
PODLESS_NAMESPACES = ("kube-public", "kube-node-lease")


def locate(view: View, namespace: str) -> Target:
    """`namespace` is the `-n` option or empty. It wins over whatever the alerts say."""
    search = _Search(view, _checked(view, namespace))
    firing = [alert for alert in view.page.alerts if not alert.resolved_at] or list(view.page.alerts)
    for clues in dict.fromkeys(map(clues_of, firing)):
        search.follow_labels(clues)
    if not search.focus:
        search.follow_words(stated_words(firing))
    # Weaker hints are better than a sweep, and worse than a namespace that is known.
    if not search.focus and not search.namespaces:
        search.guessed = True
        search.follow_words(implied_words(firing))
    if not search.focus and not search.namespaces:
        search.follow_likeness(stems([*stated_words(firing), *implied_words(firing)]))
    elif not search.focus and not any(alert.name for alert in firing):
        search.follow_likeness(
            stems([word for word in stated_words(firing) if word not in search.namespaces])
        )
    if search.focus and not search.namespaces:
        search.add_neighbours()
    elif not search.namespaces:
        search.sweep()
    return search.target()


def _checked(view: View, namespace: str) -> str:
    if not namespace:
        return ""
    shown = one_line(namespace, 70)
    if not NAMESPACE_NAME.fullmatch(namespace):
        raise UsageError(f"-n {shown!r} is not a namespace's name: use lower-case letters, digits and '-'")
    known = _all_namespaces(view)
    if known and namespace not in known:
        hint = one_line(suggestion(namespace, known), 200)
        raise UsageError(f"there is no namespace {shown!r} in {view.target.context or 'the cluster'}; {hint}")
    return namespace


def _all_namespaces(view: View) -> list[str] | None:
    """None unless the list is whole. Not being allowed to look is no gap in the triage."""
    aside = view.branch()
    known = aside.namespaces()
    return None if aside.trail.gaps else known


@dataclass
class _Search:
    """What has been found so far. The dicts are ordered sets."""

    view: View
    chosen: str
    namespaces: dict[str, None] = field(default_factory=dict)
    focus: dict[Subject, None] = field(default_factory=dict)
    reasons: dict[str, None] = field(default_factory=dict)
    swept: bool = False
    guessed: bool = False

    def __post_init__(self) -> None:
        if self.chosen:
            self.namespaces[self.chosen] = None

    def follow_labels(self, clues: Clues) -> None:
        namespace = self.chosen or clues.namespace
        for clue in clues.work:
            if namespace and self._follow(clue, namespace):
                self.namespaces[namespace] = self.reasons[f"{clue} is in {namespace}"] = None
                return
            if not self.chosen and self._follow(clue, ""):
                return
        if namespace:
            self._note_stated(clues.namespace)
            self.namespaces[namespace] = None
        if len(self.namespaces) > MAX_NAMESPACES:
            return
        for clue in clues.objects:
            if self._follow(clue, namespace):
                return
            if clue.kind == "workload" and namespace and namespace == clues.namespace:
                # It may have been deleted, which is worth finding out.
                self.focus[Subject.workload(namespace, clue.name)] = None
                return
        for clue in clues.machines:
            if self._follow_machine(clue, namespace, clues.of_a_node):
                return
        self._take_measured(clues, namespace)

    def follow_words(self, words: list[str]) -> None:
        stated = bool(self.namespaces)
        if not stated:
            known = self.view.namespaces() or []
            for word in filter(known.__contains__, words):
                self.namespaces[word] = self.reasons[f"the text names namespace {word}"] = None
        # A word that names the namespace does not also single out its namesake inside.
        words = [word for word in words if word not in self.namespaces]
        for namespace in list(self.namespaces)[:MAX_NAMESPACES]:
            self._follow_each(words, namespace)
        if not self.focus and not stated and words:
            self._follow_each(directory.known_without_pods(self.view, words), "")
        if not self.focus and not stated:
            self._follow_each(words, "")
        if not self.focus and words:
            nodes = self.view.branch().derived(directory.node_names) or {}
            for node in (nodes[word] for word in words if word in nodes):
                self.focus[Subject.node(node)] = self.reasons[f"the text names node {node}"] = None

    def follow_likeness(self, names: list[str]) -> None:
        for namespace in list(self.namespaces)[:MAX_NAMESPACES] or [""]:
            for name in names:
                self._follow(Clue("likeness", name, ""), namespace)
        for subject in self.focus:
            self.reasons[f"the text seems to mean {subject}"] = None

    def add_neighbours(self) -> None:
        """The focus is on nodes: look at what runs there, unhealthy namespaces first."""
        nodes = {subject.name for subject in self.focus}
        pods = [
            pod for pod in directory.everywhere(self.view, "pods") if dig(pod, "spec", "nodeName") in nodes
        ]
        unhealthy, sizes = directory.unhealthy_by_namespace(pods), Counter(map(directory.namespace_of, pods))
        self.namespaces = dict.fromkeys(
            sorted(sizes, key=lambda name: (-unhealthy[name], -sizes[name], name))
        )
        listed = ", ".join(sorted(nodes)) if len(nodes) <= MAX_REASONS else f"the {len(nodes)} nodes"
        self.reasons[f"the namespaces with pods on {listed}" if pods else f"no pods seen on {listed}"] = None

    def sweep(self) -> None:
        pods = directory.everywhere(self.view, "pods")
        unhealthy, sizes = directory.unhealthy_by_namespace(pods), Counter(map(directory.namespace_of, pods))
        known = [name for name in self.view.namespaces() or sizes if name not in PODLESS_NAMESPACES]
        if not known:
            raise UsageError(
                "the alert names no namespace, and namespaces cannot be listed here; pass -n NAMESPACE"
            )
        known.sort(key=lambda name: (-unhealthy[name], -sizes[name], name))
        if len(known) <= MAX_NAMESPACES:
            swept = "every namespace"
        elif unhealthy:
            known, swept = [name for name in known if unhealthy[name]], "the namespaces with unhealthy pods"
        else:
            swept = "the largest namespaces, as no unhealthy pod was seen"
        self.namespaces, self.swept = dict.fromkeys(known), True
        self.reasons[f"nothing in the alert points to a namespace, so this is a sweep of {swept}"] = None

    def target(self) -> Target:
        namespaces = tuple(self.namespaces)[:MAX_NAMESPACES]
        reasons = list(self.reasons)
        if len(reasons) > MAX_REASONS:
            reasons[MAX_REASONS - 1 :] = [f"{len(reasons) - MAX_REASONS + 1} more like these"]
        if left_out := len(self.namespaces) - len(namespaces):
            reasons.append(f"{left_out} of {len(self.namespaces)} namespaces left out (choose one with -n)")
        focus = tuple(subject for subject in self.focus if subject.namespace in ("", *namespaces))
        inferred = "; ".join(one_line(reason, 200) for reason in reasons)
        return replace(
            self.view.target,
            namespaces=namespaces,
            focus=focus,
            inferred=inferred,
            swept=self.swept,
            guessed=self.guessed and not self.swept,
        )

    def _note_stated(self, stated: str) -> None:
        if self.chosen and stated not in ("", self.chosen):
            self.reasons[f"-n {self.chosen} overrides the alert's namespace {stated}"] = None
        elif not self.chosen and stated not in (_all_namespaces(self.view) or [stated]):
            where = self.view.target.context or "the cluster"
            self.reasons[f"the alert's namespace {stated} is not in {where}: is this the right cluster?"] = (
                None
            )

    def _follow_each(self, words: list[str], namespace: str) -> None:
        for word in words:
            if self._follow(Clue("word", word, ""), namespace):
                self.reasons[f"the text names {word}"] = None

    def _follow(self, clue: Clue, namespace: str) -> bool:
        """Within the namespace, or with none wherever the name is found."""
        if clue.label == "job" and "/" in clue.name:
            # The Prometheus operator names a PodMonitor's job NAMESPACE/NAME.
            clue = replace(clue, name=clue.name.partition("/")[2])
        if namespace:
            return self._take(clue, namespace)
        homes = directory.homes(self.view, clue)
        found = [home for home in homes[: directory.MAX_SEARCHED] if self._take(clue, home)]
        # A name with a hyphen is no everyday word, though it may be of an object with no workload behind it.
        telling = clue.kind not in ("word", "likeness", "work", "app", "container")
        if not found and (telling or (clue.kind == "word" and "-" in clue.name)):
            found = homes
        if found:
            self.namespaces |= dict.fromkeys(found)
        if found and clue.label:
            self.reasons[f"{clue} is in {', '.join(found)}"] = None
        return bool(found)

    def _take(self, clue: Clue, namespace: str) -> bool:
        names = workloads_behind(self.view, namespace, clue)
        self.focus |= dict.fromkeys(Subject.workload(namespace, name) for name in names)
        return bool(names)

    def _take_measured(self, clues: Clues, namespace: str) -> None:
        """A service with no pod to be seen may still have request metrics."""
        for clue in clues.objects:
            if namespace and clue.kind in ("services", "app") and not self.focus:
                names = sorted(
                    each for each in served_names(self.view, namespace) if each.lower() == clue.name
                )
                self.focus |= dict.fromkeys(Subject.workload(namespace, name) for name in names)

    def _follow_machine(self, clue: Clue, namespace: str, of_a_node: bool) -> bool:
        host = directory.host_of(clue.name)
        nodes = self.view.branch().derived(directory.node_names)
        node = (nodes or {}).get(host) or (
            host if clue.kind == "node" and (of_a_node or nodes is None) else ""
        )
        if not node and clue.kind == "address":
            return self._follow_address(clue, host, namespace, of_a_node)
        if node:
            self.focus[Subject.node(node)] = None
        if node and node != clue.name:
            self.reasons[f"{clue} is node {node}"] = None
        return bool(node)

    def _follow_address(self, clue: Clue, host: str, namespace: str, of_a_node: bool) -> bool:
        pods = self.view.objects("pods", namespace) if namespace else directory.everywhere(self.view, "pods")
        if service := _SERVICE_HOST.search(host):
            leads = [("services", service[1], service[2])]
        elif pod := directory.pod_at(pods or [], host):
            if of_a_node and (node := dig(pod, "spec", "nodeName")):
                self.focus[Subject.node(node)] = self.reasons[f"{clue} is on node {node}"] = None
                return True
            leads = [("pods", name_of(pod), directory.namespace_of(pod))]
        else:
            serving = [] if namespace else directory.ingresses_serving(self.view, host)
            leads = [("ingresses", name_of(item), directory.namespace_of(item)) for item in serving]
        leads = [lead for lead in leads if self.chosen in ("", lead[2])]
        for kind, name, home in leads:
            self._take(Clue(kind, name, clue.label), home)
            self.namespaces[home] = self.reasons[f"{clue} is {home}/{name}"] = None
        return bool(leads)
