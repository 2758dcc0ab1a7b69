"""Where the bundled data and the user's state live."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def bundled(*parts: str) -> Path:
    """A shipped file: inside the package in a wheel, beside it in a checkout."""
    in_wheel = _PACKAGE / "data"
    return (in_wheel if in_wheel.is_dir() else _PACKAGE.parent).joinpath(*parts)


def home() -> Path:
    return Path(os.environ.get("SREAGENT_HOME") or "~/.sreagent").expanduser().absolute()


def private_folder(path: Path) -> Path:
    """Create a folder, and any missing parent, that only the user can enter."""
    if not path.is_dir():
        private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that a crash or a full disk leaves the old one whole."""
    import tempfile

    descriptor, draft = tempfile.mkstemp(dir=private_folder(path.parent), prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8") as file:
            file.write(text)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
