"""One run of a simulated program: when it listens, what it logs, and how it ends."""

import random
import re
from collections import deque
from typing import TYPE_CHECKING

from lab.api import Object
from lab.images import Exit, Image
from lab.kubelet import network, wording

if TYPE_CHECKING:
    from lab.kubelet.pod import Pod

KEPT_LINES = 36
OOM_CODE = 137

_UNITS = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "Ki": 2**10, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}
_PORT_TAKEN = {
    "go": 'level=fatal msg="cannot serve" err="listen tcp :{port}: bind: address already in use"',
    "java": "ERROR [main] Server - java.net.BindException: Address already in use",
}


def mebibytes(quantity: str) -> float:
    number, unit = re.findall(r"^([\d.]+)(\w*)$", quantity)[0]
    return float(number) * _UNITS.get(unit, 1) / 2**20


class Process:
    def __init__(self, pod: "Pod", spec: Object, image: Image, env: dict[str, str]) -> None:
        self.pod, self.spec, self.image, self.env = pod, spec, image, env
        self.log: deque[tuple[float, str]] = deque(maxlen=KEPT_LINES)
        self.began = pod.time
        self.listening: dict[int, str] = {}
        self._random = random.Random(f"{pod.namespace}/{spec['name']}")
        self.write(*image.boot_log)
        endings = [each for each in (self._refusal(), image.exit, self._out_of_memory()) if each]
        self.ending = min(endings, key=lambda each: each.after_seconds, default=None)

    def write(self, *lines: str) -> None:
        for line in lines:
            numbers = {"{n}": self._random.randint(1000, 9999), "{ms}": self._random.randint(4, 60)}
            for mark, number in numbers.items():
                line = line.replace(mark, str(number))
            self.log.append((self.pod.shown_time, line))

    def listen(self) -> Exit | None:
        """Opens its ports, or fails because another container of the pod has one."""
        if taken := self.image.ports.keys() & self.pod.listening().keys():
            line = _PORT_TAKEN.get(self.image.dialect, _PORT_TAKEN["go"])
            return Exit(0, 1, (line.format(port=min(taken)),))
        self.listening = self.image.ports
        self.write(*self.image.listening_log)
        return None

    def calls(self) -> list[network.Call]:
        return [network.call(self, self.env[name]) for name in self.image.calls if name in self.env]

    def failing(self) -> bool:
        return bool(self.image.error_log) or any(call.trouble for call in self.calls())

    def serve(self) -> None:
        """Logs one request."""
        if stray := self.pod.world.weather.stray.get(self.pod.app):
            self.write(stray)
        if failed := next((call for call in self.calls() if call.trouble), None):
            self.write(*wording.client_lines(self.image.dialect, failed))
            if failed.server:
                failed.server.pod.time = self.pod.time
                failed.server.write(*wording.server_lines(failed))
        elif self.image.error_log:
            self.write(*self.image.error_log)
        elif self.image.traffic_log:
            self.write(self._random.choice(self.image.traffic_log))

    def _refusal(self) -> Exit | None:
        if unset := [name for name in self.image.needs_env if not self.env.get(name)]:
            return Exit(0.2, 1, (f'level=fatal msg="invalid configuration" err="{unset[0]} is not set"',))
        folder = self.image.data_folder
        security = self.pod.spec.get("securityContext", {}) | self.spec.get("securityContext", {})
        mounted = any(mount["mountPath"] == folder for mount in self.spec.get("volumeMounts", []))
        if mounted and security.get("runAsUser") and "fsGroup" not in security:
            return Exit(0.2, 1, (f"mkdir: cannot create directory '{folder}/state': Permission denied",))
        return None

    def _out_of_memory(self) -> Exit | None:
        limit = self.spec.get("resources", {}).get("limits", {}).get("memory")
        if limit is None:
            return None
        spare = mebibytes(limit) - self.image.memory_mi
        if spare < 0:
            return Exit(self.image.startup_seconds * 0.8, OOM_CODE)
        leak = self.image.leak_mi_per_minute
        return Exit(60 * spare / leak, OOM_CODE) if leak else None
