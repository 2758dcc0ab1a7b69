"""The real `serve`, `worker`, Temporal and Alertmanager on loopback, and webhooks to send them."""

import json
import re
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx2

from lab import programs
from lab.programs import find, free_ports, search_path
from sreagent.paths import bundled
from sreagent.sources.process import die_with_parent
from sreagent.store.database import Database
from sreagent.store.incidents import Incidents

TOKEN = "a-webhook-secret"
AUTHORIZED = {"Authorization": f"Bearer {TOKEN}"}
SREAGENT = (sys.executable, "-m", "sreagent")


def wait_for(condition, what, seconds=240):
    """A triage behind a server and a worker needs more patience than the lab does."""
    return programs.wait_for(condition, what, seconds)


def environment(home, kubeconfig=None, config=None):
    """A whole environment, with nothing of the caller's. Without a kubeconfig there is no cluster."""
    home.mkdir(exist_ok=True)
    if config is not None:
        (home / "config.yaml").write_text(json.dumps(config))
    return {
        "PATH": search_path(),
        "HOME": str(home),
        "SREAGENT_HOME": str(home),
        "KUBECONFIG": str(kubeconfig or home / "no-kubeconfig"),
        "LANG": "C.UTF-8",
    }


class Program:
    """Runs until it is killed, its block ends or this process dies."""

    def __init__(self, argv, env, log):
        self.argv, self.env, self._log = [*map(str, argv)], env, log
        self.start()

    def start(self):
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [*die_with_parent(), *self.argv], env=self.env, stdout=log, stderr=log, start_new_session=True
            )

    @property
    def log(self):
        return self._log.read_text()

    def said(self, pattern):
        def look():
            ended = self.process.poll() is not None
            found = re.search(pattern, self.log)
            assert found or not ended, f"it ended without saying {pattern!r}:\n{self.log}"
            return found

        return wait_for(look, f"{pattern!r} in {self._log}")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()


class Server(Program):
    def __init__(self, env, *options, verify=False):
        self.home, self.port = Path(env["SREAGENT_HOME"]), free_ports(1)[0]
        self.http = httpx2.Client(trust_env=False, verify=verify, timeout=120)
        argv = [*SREAGENT, "serve", "--port", self.port, *options]
        super().__init__(argv, env | {"SREAGENT_WEBHOOK_TOKEN": TOKEN}, self.home / "serve.log")

    def start(self):
        super().start()
        self.url = self.said(r"listening on (\S+)/alerts")[1]

    def post(self, body, headers=AUTHORIZED):
        content = body if isinstance(body, bytes) else json.dumps(body)
        return self.http.post(f"{self.url}/alerts", content=content, headers=headers)

    def send(self, body):
        """The incident that it went to."""
        [incident] = self.post(body).raise_for_status().json()["incidents"]
        return incident

    def incidents(self):
        with closing(Database(self.home)) as db:
            return {incident.id: incident for incident in Incidents(db).newest_first()}

    def triaged(self, incident_id):
        wait_for(lambda: self.incidents()[incident_id].conclusion, f"the triage of {incident_id}")
        return self.incidents()[incident_id]

    def metric(self, name):
        found = re.search(rf"^{re.escape(name)} (\S+)$", self.http.get(f"{self.url}/metrics").text, re.M)
        return float(found[1]) if found else 0


def worker(env, cell="production"):
    return Program([*SREAGENT, "worker", "--cell", cell], env, Path(env["SREAGENT_HOME"], "worker.log"))


def temporal(folder, port):
    argv = [find("temporal"), "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port]
    server = Program(argv, {"HOME": str(folder), "PATH": search_path()}, folder / "temporal.log")
    server.said(rf"Server: +\S+:{port}")
    return server


class Alertmanager(Program):
    """With the routes of deploy/examples, pointed at loopback and made impatient."""

    def __init__(self, folder, serve_url, pager_url, group_by=""):
        (folder / "token").write_text(TOKEN)
        routes = bundled("deploy", "examples", "alertmanager.yaml").read_text()
        for pattern, replacement in {
            r"https://sreagent\S+": f"{serve_url}/alerts",
            r"https://pager\S+": pager_url,
            r"/etc/alertmanager/[^}]+": str(folder / "token"),
            r"(group_by: \[.*)\]": rf"\1{group_by}]\n  group_wait: 0s\n  group_interval: 1s",
        }.items():
            routes = re.sub(pattern, replacement, routes)
        (folder / "routes.yml").write_text(routes)
        self.url = f"http://127.0.0.1:{free_ports(1)[0]}"
        self.http = httpx2.Client(trust_env=False, verify=False, timeout=120)
        flags = [f"--config.file={folder}/routes.yml", f"--storage.path={folder}/alertmanager"]
        flags += [f"--web.listen-address={self.url.removeprefix('http://')}", "--cluster.listen-address="]
        argv = [find("prometheus-alertmanager"), *flags]
        super().__init__(argv, {"PATH": search_path()}, folder / "alertmanager.log")
        wait_for(self._ready, "Alertmanager")

    def _ready(self):
        with suppress(httpx2.HTTPError):
            return self.http.get(f"{self.url}/-/ready").is_success

    def fire(self, alerts):
        self.http.post(f"{self.url}/api/v2/alerts", json=alerts).raise_for_status()

    def fingerprints(self):
        return {alert["fingerprint"] for alert in self.http.get(f"{self.url}/api/v2/alerts").json()}


def alert(starts="2026-03-01T03:00:00Z", ends="", **labels):
    return {
        "status": "resolved" if ends else "firing",
        "labels": {"alertname": "KubePodCrashLooping", "namespace": "shop", **labels},
        "startsAt": starts,
        "endsAt": ends or "0001-01-01T00:00:00Z",
    }


def webhook(*alerts, group="one"):
    return {"version": "4", "groupKey": f'{{}}:{{group="{group}"}}', "alerts": list(alerts or [alert()])}
