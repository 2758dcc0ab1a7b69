"""Gives an engineer's own Claude Code the hooks, permission lists and skills, and takes them back.

A record beside the settings lists what was added. Installing first takes that out again, so a
repeat or an upgrade leaves one copy, and nothing that the person wrote is ever removed.
"""

import contextlib
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from sreagent import paths
from sreagent.contracts.documents import convert, read_text
from sreagent.contracts.errors import SreagentError, UsageError
from sreagent.guard.settings import Settings, installed_settings
from sreagent.library.loader import Library
from sreagent.store.audit import digest

RECEIPT = "sreagent-install.json"
_HOOK_MARK = "SREAGENT_PYTHON="


@dataclass(frozen=True)
class InstallRecord:
    # List name (allow, deny) to the rules that were not there before.
    rules: dict[str, list[str]] = field(default_factory=dict)
    # Path below skills/ to the digest of what was written.
    files: dict[str, str] = field(default_factory=dict)
    had_settings: bool = True


@dataclass(frozen=True)
class InstallResult:
    folder: Path
    skills: int
    # Skills of the person's own, or edited since, which were left as they are.
    kept: tuple[str, ...]


def install(folder: Path) -> InstallResult:
    target = _claude_folder(folder)
    settings, old = _read_settings(target / "settings.json"), _read_receipt(target)
    for name in ("settings.json", "settings.local.json"):
        if _read_settings(target / name).get("disableAllHooks"):
            raise UsageError(f"{target / name} sets disableAllHooks, so nothing would be guarded; remove it")
    had_settings = old.had_settings if old else (target / "settings.json").exists()
    _take_out(settings, old or InstallRecord())
    rules = _put_in(settings, installed_settings())
    with _reporting_errors():
        _remove_skills(target / "skills", old or InstallRecord())
        skills = _skill_folders()
        kept = tuple(name for name in skills if (target / "skills" / name).exists())
        files = {
            f"{name}/{path.relative_to(source)}": path.read_bytes()
            for name, source in skills.items()
            for path in sorted(source.rglob("*"))
            if name not in kept and path.is_file()
        }
        # The receipt goes first, so that an interrupted install can still be removed.
        edited = {name: was for name, was in old.files.items() if name.split("/")[0] in kept} if old else {}
        digests = edited | {name: digest(data) for name, data in files.items()}
        _write_json(target / RECEIPT, msgspec.to_builtins(InstallRecord(rules, digests, had_settings)))
        _write_json(target / "settings.json", settings)
        for name, data in files.items():
            (target / "skills" / name).parent.mkdir(parents=True, exist_ok=True)
            (target / "skills" / name).write_bytes(data)
    return InstallResult(target, len(skills) - len(kept), kept)


def remove(folder: Path) -> InstallResult:
    target = _claude_folder(folder)
    settings, receipt = _read_settings(target / "settings.json"), _read_receipt(target) or InstallRecord()
    if receipt == InstallRecord() and _HOOK_MARK not in str(settings):
        raise UsageError(f"sreagent is not installed in {target}")
    _take_out(settings, receipt)
    with _reporting_errors():
        if settings or receipt.had_settings:
            _write_json(target / "settings.json", settings)
        else:
            (target / "settings.json").unlink(missing_ok=True)
        kept = _remove_skills(target / "skills", receipt)
        (target / RECEIPT).unlink(missing_ok=True)
        _remove_if_empty(target / "skills", target)
    names = {name.split("/")[0] for name in receipt.files}
    return InstallResult(target, len(names) - len(kept), kept)


def _claude_folder(folder: Path) -> Path:
    folder = folder.expanduser().absolute()
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    return folder if folder.name == ".claude" else folder / ".claude"


def _read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path).strip() or "{}")
    except json.JSONDecodeError as error:
        raise UsageError(f"{path}, line {error.lineno}: not valid JSON ({error.msg})") from None


@dataclass(frozen=True)
class _Group:
    hooks: list[dict[str, Any]]
    matcher: str = ""


@dataclass(frozen=True)
class _Permissions:
    allow: list[str] = field(default_factory=list)
    deny: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Shape:
    """The parts of a settings file that are merged. One wrong value there makes the host drop every hook."""

    hooks: dict[str, list[_Group]] = field(default_factory=dict)
    permissions: _Permissions = _Permissions()


def _read_settings(path: Path) -> Settings:
    settings: Settings = _read_json(path) if path.exists() else {}
    try:
        msgspec.convert(settings, _Shape)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path} is not valid Claude Code settings: {error}") from None
    return settings


def _read_receipt(target: Path) -> InstallRecord | None:
    path = target / RECEIPT
    return convert(_read_json(path), InstallRecord, path) if path.exists() else None


def _put_in(settings: Settings, ours: Settings) -> dict[str, list[str]]:
    for event, groups in ours["hooks"].items():
        settings.setdefault("hooks", {}).setdefault(event, []).extend(groups)
    added = {}
    for name, rules in ours["permissions"].items():
        present = settings.setdefault("permissions", {}).setdefault(name, [])
        added[name] = [rule for rule in rules if rule not in present]
        present += added[name]
    return added


def _take_out(settings: Settings, receipt: InstallRecord) -> None:
    hooks, permissions = settings.get("hooks", {}), settings.get("permissions", {})
    for event, groups in hooks.items():
        for group in groups:
            group["hooks"] = [h for h in group["hooks"] if not str(h.get("command")).startswith(_HOOK_MARK)]
        hooks[event] = [group for group in groups if group["hooks"]]
    for name, rules in receipt.rules.items():
        permissions[name] = [rule for rule in permissions.get(name, []) if rule not in rules]
    for table, names in (
        (hooks, [*hooks]),
        (permissions, [*receipt.rules]),
        (settings, ["hooks", "permissions"]),
    ):
        for name in names:
            if not table.get(name):
                table.pop(name, None)


def _skill_folders() -> dict[str, Path]:
    """The user's own skills replace bundled ones of the same name, as they do in a triage."""
    roots = (paths.bundled("skills"), paths.home() / "skills")
    found = {path.parent.name: path.parent for root in roots for path in sorted(root.glob("*/SKILL.md"))}
    retired = {skill.name for skill in Library(paths.home()).skills.values() if skill.retired}
    found = {name: folder for name, folder in found.items() if name not in retired}
    # This one is only for the engineer's own agent: it says how to start a triage.
    return {"sreagent": Path(__file__).with_name("skill"), **found}


def _remove_skills(skills: Path, receipt: InstallRecord) -> tuple[str, ...]:
    """Remove each installed skill that is still exactly as written, and name the others."""
    kept = []
    for name in sorted({name.split("/")[0] for name in receipt.files} - {"", ".", ".."}):
        found = [path for path in (skills / name).rglob("*") if path.is_file()]
        if any(receipt.files.get(str(p.relative_to(skills))) != digest(p.read_bytes()) for p in found):
            kept.append(name)
        elif (skills / name).exists():
            shutil.rmtree(skills / name)
    return tuple(kept)


def _write_json(path: Path, value: object) -> None:
    """Follows a link and keeps the file's mode: settings often live in a dotfiles repository."""
    real = path.resolve()
    mode = real.stat().st_mode if real.exists() else 0o644
    paths.write_private(real, json.dumps(value, indent=2, ensure_ascii=False) + "\n")
    real.chmod(mode)


def _remove_if_empty(*folders: Path) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()


@contextlib.contextmanager
def _reporting_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SreagentError(f"cannot change {error.filename}: {error.strerror}") from None
