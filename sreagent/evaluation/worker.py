"""A process that imports the product once and then triages one copied case for each request."""

import shutil
import sys
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import msgspec

from sreagent.config import Cluster, Config
from sreagent.contracts.errors import SreagentError
from sreagent.contracts.pack import Release, Stage
from sreagent.contracts.session import TRAJECTORY_FILE, HostName
from sreagent.contracts.text import one_line
from sreagent.evaluation.answer import CaseRequest, CaseResult
from sreagent.evaluation.case_triage import answer_of, triage_case
from sreagent.harness.hosts.base import Host
from sreagent.library.loader import Library
from sreagent.policy.redaction import redact_text
from sreagent.sources.workers import answer_requests
from sreagent.store import DATABASE_FILE
from sreagent.store.database import Database
from sreagent.store.packs import Releases
from sreagent.workspace import Workspace

_WAYS_OUT = frozenset(
    (
        "socket.connect",
        "socket.sendto",
        "socket.getaddrinfo",
        "subprocess.Popen",
        "os.system",
        "os.posix_spawn",
    )
)


class OfflineGuard:
    """An interpreter audit hook: with no model to call, a replay needs no socket and no program."""

    def __init__(self) -> None:
        self.closed = False
        self.attempts: list[str] = []

    def __call__(self, event: str, _arguments: tuple[object, ...]) -> None:
        if self.closed and event in _WAYS_OUT:
            self.attempts.append(event)
            raise PermissionError("a replay touches no live system")


class Replayer:
    def __init__(self, home: Path, guard: OfflineGuard) -> None:
        self._home = home
        self._guard = guard
        self._library = Library(home, with_cases=False)

    def answer(self, question: CaseRequest) -> CaseResult:
        self._guard.closed, self._guard.attempts = question.host is not HostName.CLAUDE, []
        try:
            answer = self._triage(question)
        except Exception as error:
            said = str(error) if isinstance(error, SreagentError) else f"{type(error).__name__}: {error}"
            answer = CaseResult(error=one_line(redact_text(said.replace(f"{question.case}/", "")), 300))
        attempts = (f"it tried to reach a live system ({way})" for way in dict.fromkeys(self._guard.attempts))
        return replace(answer, violations=tuple(attempts))

    def _triage(self, question: CaseRequest) -> CaseResult:
        case = Path(question.case)
        recorded = None if question.host else _recorded_run(case)
        host = HostName.CLAUDE if recorded else question.host or HostName.RULES
        workspace = self._workspace(question)
        with closing(workspace.db):
            view = triage_case(workspace, case, host, stand_in=recorded)
        if question.host is HostName.CLAUDE and view.incident.host is not HostName.CLAUDE:
            # The rules' answer must not be scored as the model's.
            return CaseResult(usage=view.incident.usage, error=" ".join(view.conclusion.notices))
        answer = answer_of(view)
        return replace(answer, host="recorded") if recorded and view.incident.host is host else answer

    def _workspace(self, question: CaseRequest) -> Workspace:
        state = Path(question.state)
        workspace = Workspace.open(self._home, state=state)
        workspace = replace(workspace, config=offline(workspace.config), library=self._library)
        if question.foreign:
            return replace(workspace, home=state)
        for release, folder in self._packs:
            # One whose files are gone is still listed, and is then the gap that it is in a live triage.
            if folder.is_dir():
                shutil.copytree(
                    folder, workspace.releases.folder(release.name, release.digest), symlinks=True
                )
            workspace.releases.move(release, Stage.PRODUCTION)
        return workspace

    @cached_property
    def _packs(self) -> list[tuple[Release, Path]]:
        """Those in production. A canary is drawn by lot, and a score must be the same every time."""
        if not (self._home / DATABASE_FILE).exists():
            return []
        with closing(Database(self._home)) as db:
            releases = Releases(db)
            return [(one, releases.folder(one.name, one.digest)) for one in releases.in_production()]


def offline(config: Config) -> Config:
    """Only what names no live system is kept, so a source that the config gains later is left out too."""
    clusters = {name: Cluster(env=cluster.env) for name, cluster in config.clusters.items()}
    return Config(
        model=config.model,
        provider=config.provider,
        pass_env=config.pass_env,
        clusters=clusters,
        cluster_label=config.cluster_label,
        limits=config.limits,
    )


def _recorded_run(case: Path) -> Host | None:
    if not (case / TRAJECTORY_FILE).exists():
        return None
    from sreagent.harness.hosts.claude import ReplayHost

    return ReplayHost(case / TRAJECTORY_FILE)


def main(home: Path) -> None:
    sys.addaudithook(guard := OfflineGuard())
    replayer = Replayer(home, guard)
    answer_requests(
        lambda request: msgspec.json.encode(replayer.answer(msgspec.json.decode(request, type=CaseRequest)))
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
