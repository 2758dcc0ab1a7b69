"""The files that a ruling depends on."""

import os
import zlib
from pathlib import Path


def kubeconfig_paths() -> list[Path]:
    listed = [Path(part) for part in os.environ.get("KUBECONFIG", "").split(os.pathsep) if part]
    return listed or [Path.home() / ".kube" / "config"]


def fingerprint(home: Path) -> str:
    """Changes whenever the config, the rules, the kubeconfig or the code that reads them does."""
    here = Path(__file__).parent
    shipped = [*sorted((here / "rules").iterdir()), here / "loading.py", here.parents[1] / "config.py"]
    return " ".join(map(_checksum, (home / "config.yaml", home / "gate.yaml", *kubeconfig_paths(), *shipped)))


def _checksum(path: Path) -> str:
    try:
        content = path.read_bytes()
    except OSError as error:
        return type(error).__name__
    return f"{len(content)}:{zlib.crc32(content)}"
