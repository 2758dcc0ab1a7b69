"""Who may see and decide what. The incident's own cluster answers, afresh for every request."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from sreagent.analysis.scope.labels import clues_of
from sreagent.config import Config
from sreagent.contracts.errors import SreagentError
from sreagent.contracts.incident import Incident
from sreagent.contracts.operation import Operation, Person
from sreagent.sources.kubectl import Kubectl, read_kubeconfig
from sreagent.sources.logins import AccessQuestion, review_rights, review_token

# Any one of a row will do. The last of each is no real resource: a Role can grant it to those who
# decide on incidents in a cluster that only Git may change.
SEE = (AccessQuestion("get", "pods/log"),)
DECIDE = (AccessQuestion("patch", "deployments.apps"), AccessQuestion("update", "incidents.sreagent"))
OPERATE = (AccessQuestion("patch", "deployments.apps"), AccessQuestion("update", "operations.sreagent"))
OPERATE_NODES = (AccessQuestion("patch", "nodes"), AccessQuestion("update", "operations.sreagent"))

# A cluster, and namespaces in it. None at all stands for the whole cluster.
Place = tuple[str, tuple[str, ...]]


def place_of(operation: Operation) -> Place:
    return operation.context, tuple(filter(None, [operation.target.namespace]))


def login_context(config: Config) -> str:
    kubeconfig = read_kubeconfig(config.pass_env)
    return kubeconfig.context(config.service.login_context or kubeconfig.current).name


def authenticate(config: Config, token: str) -> Person | None:
    """Only one cluster ever sees the token, so that listing incidents does not hand it to every other."""
    return review_token(Kubectl(login_context(config), config.pass_env), token)


class Access:
    def __init__(self, config: Config, person: Person) -> None:
        self._config = config
        self._person = person
        self._kubeconfig = read_kubeconfig(config.pass_env)
        self._login = self._kubeconfig.context(config.service.login_context or self._kubeconfig.current)
        self._known: dict[tuple[str, AccessQuestion], bool] = {}
        # Why a cluster could not be asked. What lies there stays hidden.
        self.unasked: dict[str, str] = {}

    def visible(self, incidents: Sequence[Incident]) -> list[Incident]:
        places = {incident.id: self._places(incident) for incident in incidents}
        self.prepare(SEE, [place for some in places.values() for place in some])
        return [one for one in incidents if any(self.allows(SEE, place) for place in places[one.id])]

    def on_incident(self, rights: Sequence[AccessQuestion], incident: Incident) -> bool:
        return any(self.allows(rights, place) for place in self._places(incident, rights is SEE))

    def rbac_context(self, incident: Incident) -> str:
        """The cluster that says who may see its evidence."""
        return incident.target.context if incident.skills and not incident.snapshot else self._login.name

    def allows(self, rights: Sequence[AccessQuestion], place: Place) -> bool:
        self.prepare(rights, [place])
        context, namespaces = place
        return self._has(rights, context, "") or (
            bool(namespaces) and all(self._has(rights, context, name) for name in namespaces)
        )

    def prepare(self, rights: Sequence[AccessQuestion], places: Iterable[Place]) -> None:
        """Asks each cluster all that is open at once, and all clusters at the same time."""
        wanted: dict[str, set[str]] = {}
        for context, namespaces in places:
            wanted.setdefault(context, set()).update(namespaces)

        def ask(context: str) -> None:
            self._ask(rights, context, [""])
            if not self._has(rights, context, ""):
                self._ask(rights, context, sorted(wanted[context]))

        if len(wanted) == 1:
            ask(*wanted)
            return
        with ThreadPoolExecutor(16) as threads:
            list(threads.map(ask, wanted))

    def _places(self, incident: Incident, seeing: bool = True) -> list[Place]:
        target = incident.target
        if incident.snapshot:
            return [(self._login.name, ())]
        # Alerts go on joining after the triage, and may name more namespaces than it looked at.
        named = {clues_of(alert).namespace for alert in incident.page.alerts}
        if incident.skills:
            quoted = (*target.related_namespaces, *filter(None, named)) if seeing else ()
            return [(target.context, target.namespaces and (*target.namespaces, *quoted))]
        # It has not been triaged, so it holds only alerts, and its cluster may be unknown or down.
        unlabelled = not incident.page.label_values(self._config.cluster_label)
        context = target.context or (self._login.name if unlabelled else "")
        own = [(context, tuple(named))] if context and "" not in named else []
        return [(self._login.name, ()), *own]

    def _has(self, rights: Sequence[AccessQuestion], context: str, namespace: str) -> bool:
        return any(self._known.get((context, replace(right, namespace=namespace))) for right in rights)

    def _ask(self, rights: Sequence[AccessQuestion], context: str, namespaces: Sequence[str]) -> None:
        asked = [replace(right, namespace=namespace) for namespace in namespaces for right in rights]
        asked = [right for right in asked if (context, right) not in self._known]
        if not asked or context in self.unasked:
            return
        try:
            person = self._as_known_in(context)
            kubectl = Kubectl(context, self._config.pass_env)
            answers = review_rights(kubectl, person, asked) if person else [False] * len(asked)
        except SreagentError as error:
            self.unasked[context] = str(error)
            return
        self._known.update({(context, right): answer for right, answer in zip(asked, answers, strict=True)})

    def _as_known_in(self, context: str) -> Person | None:
        """A ServiceAccount, or system:masters, of one cluster is nobody in another."""
        person = self._person
        if self._kubeconfig.context(context).server == self._login.server:
            return person
        if person.name.startswith("system:"):
            return None
        return replace(person, groups=tuple(name for name in person.groups if not name.startswith("system:")))
