"""One cordoned node and its Leases in memory: quick enough for thousands of steps of a property test."""

import copy
import json

from sreagent.contracts.clock import rfc3339, utc_now
from sreagent.sources.process import Ending, Result

CONFLICT = Result(Ending.EXITED, 1, stderr="Error from server (Conflict): the object has been modified")
NOT_FOUND = Result(Ending.EXITED, 1, stderr="Error from server (NotFound): not found")
LOST = Result(Ending.TIMED_OUT, stderr="no answer within 30 s")


def ok(value):
    return Result(Ending.EXITED, 0, value if isinstance(value, str) else json.dumps(value))


class MemoryCluster:
    """Stands in for a Kubectl."""

    context = "dev-1"

    def __init__(self):
        self.version, self.leases = 1, {}
        self.node = {
            "kind": "Node",
            "metadata": {"name": "n", "uid": "n", "resourceVersion": "1"},
            "spec": {"unschedulable": True},
            "status": {"conditions": [{"type": "Ready", "status": "True"}]},
        }
        # The verb of each change that took effect: `remove` uncordons, and `add` takes that back.
        self.applied, self.in_flight = [], []
        self.network, self.fails_when_opened = "sound", False

    def command(self, argv):
        return " ".join(argv)

    def whoami(self):
        return "ana"

    def touch(self, item):
        self.version += 1
        item["metadata"]["resourceVersion"] = str(self.version)
        return ok(item)

    def run(self, argv, stdin="", **_limits):
        line = " ".join(argv)
        if "lease" in line:
            return self._lease(argv, line, stdin)
        if argv[0] == "create":
            return ok("true " * len(json.loads(stdin)["items"]))
        if argv[0] == "get":
            return ok(self.node if "--raw" in argv else {"items": []})
        patch = json.loads(argv[argv.index("-p") + 1])
        if isinstance(patch, dict):
            return self.touch(self.node)
        if "--dry-run=server" in argv:
            return ok(self._patched(patch))
        if self.network == "delays the request":
            self.in_flight.append(patch)
            return LOST
        result = self.write(patch)
        return LOST if self.network == "loses the reply" else result

    def write(self, patch):
        if patch[-1]["value"] != self.node["metadata"]["resourceVersion"]:
            return CONFLICT
        self.applied.append(patch[0]["op"])
        self.node = self._patched(patch)
        if self.fails_when_opened:
            self.node["status"]["conditions"][0]["status"] = "False"
        return self.touch(self.node)

    def _patched(self, patch):
        node = copy.deepcopy(self.node)
        node["spec"].pop("unschedulable", None)
        node["spec"] |= {"unschedulable": True} if patch[0]["op"] == "add" else {}
        return node

    def _lease(self, argv, line, stdin):
        if argv[0] == "get":
            return ok({"metadata": {"resourceVersion": str(self.version)}, "items": [*self.leases.values()]})
        if "dryRun=All" in line:
            return ok({"metadata": {"creationTimestamp": rfc3339(utc_now())}})
        if argv[0] == "create" and self.leases:
            return Result(Ending.EXITED, 1, stderr="Error from server (AlreadyExists): it exists")
        if argv[0] == "create":
            lease = json.loads(stdin)
            lease["metadata"] |= {"namespace": "kube-system", "uid": f"lease-{self.version}"}
            self.leases[lease["metadata"]["uid"]] = lease
            return self.touch(lease)
        uid = next((uid for uid in self.leases if f'"{uid}"' in line + stdin), None)
        if uid is None:
            return NOT_FOUND
        return ok(self.leases.pop(uid)) if argv[0] == "delete" else self.touch(self.leases[uid])
