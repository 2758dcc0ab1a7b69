"""Claude Code's file tools, each reduced to a question about paths. Each answer is a reason or None."""

import re
from collections.abc import Callable
from pathlib import Path

from sreagent.guard.hook import HookCall
from sreagent.guard.protected import Protected, spellings

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", ",": "|", "}": ")"}
_PLAIN_GLOB = re.compile(r"(?:[^\\\[{},]|\{[^\\\[{}]*\})+")


def _read(call: HookCall, files: Protected) -> str | None:
    return files.unreadable(_path(call))


def _write(call: HookCall, files: Protected) -> str | None:
    # An edit shows the lines around it, so it needs the right to read too.
    return files.unwritable(_path(call)) or files.unreadable(_path(call)) or _loses_a_secret(call)


def _grep(call: HookCall, files: Protected) -> str | None:
    # The host splits its filter at blanks, and at commas outside braces.
    words = call.text("glob", "").split()
    globs = [glob for word in words for glob in ([word] if "{" in word else word.split(",")) if glob]
    folder = call.text("path", "").strip()
    if reason := files.unreadable(folder or "."):
        return reason
    reason = files.unsearchable(folder or ".", lambda path: "/.git/" not in path and _selects(globs, path))
    return reason and f"{reason}. Search a narrower folder, or leave that file out with `glob`"


def _glob(call: HookCall, files: Protected) -> str | None:
    """Names are no secret, but those of past cases give their causes away."""
    pattern = call.text("pattern")
    fixed = re.split(r"[*?\[{]", pattern)[0].rpartition("/")
    prefix = fixed[0] + fixed[1]
    folder = Path(call.text("path", "").strip(), prefix)
    if reason := files.unreadable(folder):
        return reason
    rest = [pattern.removeprefix(prefix)]
    return files.unlistable(folder, lambda path: "/.git/" not in path and _selects(rest, path))


def _path(call: HookCall) -> str:
    # The host trims the path before it opens it.
    return call.text("notebook_path" if call.tool.startswith("Notebook") else "file_path").strip()


def _loses_a_secret(call: HookCall) -> str | None:
    """The model reads files redacted. Writing one back whole would put the mask in the secret's place."""
    from sreagent.policy.secret_names import MASK

    if masks := call.text("content", "").count(MASK):
        for path in spellings(_path(call), call.cwd):
            if path.is_file() and path.read_bytes().count(MASK.encode()) < masks:
                return f"{path} would get {MASK} in place of a real value. Edit only the lines that change"
    return None


def _selects(globs: list[str], path: str) -> bool:
    """Whether ripgrep might open the file. The last matching glob decides, and doubt counts as yes."""
    for glob in reversed(globs):
        body = glob.removeprefix("!")
        plain = _PLAIN_GLOB.fullmatch(body)
        if glob == body:
            if not plain or _matches(body.removeprefix("./").lstrip("/"), path):
                return True
        elif plain and "/" not in body and _matches(body, Path(path).name):
            return False
    return all(glob.startswith("!") for glob in globs)


def _matches(glob: str, path: str) -> bool:
    pattern = re.sub(r"\*\*/|\*\*|.", lambda found: _WILDCARDS.get(found[0]) or re.escape(found[0]), glob)
    return bool(re.search(f"(?:^|/){pattern}$", path))


FILE_TOOLS: dict[str, Callable[[HookCall, Protected], str | None]] = {
    "Read": _read,
    "NotebookRead": _read,
    "Grep": _grep,
    "Glob": _glob,
    "Write": _write,
    "Edit": _write,
    "MultiEdit": _write,
    "NotebookEdit": _write,
}
