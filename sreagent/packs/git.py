"""Reads a pack out of one git commit. Nothing is checked out, so no hook, filter or submodule runs."""

import re
import tarfile
import tempfile
from pathlib import Path

from sreagent.contracts.errors import UsageError
from sreagent.contracts.pack import PackOrigin
from sreagent.contracts.text import one_line
from sreagent.packs.files import FileLimits, as_text
from sreagent.sources import process

SECONDS = 120
_HOST = r"(\w[\w.-]*@)?[A-Za-z0-9][\w.-]*"
_URL = re.compile(
    rf"(https|ssh)://{_HOST}(:\d+)?/[\w./~%+@-]+|file:///[^\x00-\x1f]+|\w[\w.-]*@\w[\w.-]*:[\w/~][\w./~+-]*"
)
_NAME = re.compile(r"\w[\w./+-]{0,200}")
_SETTINGS = (
    *("core.hooksPath=/dev/null", "transfer.fsckObjects=true", "gc.auto=0", "maintenance.auto=false"),
    # Only the listed SSH keys count, and not whatever is in the user's GPG keyring.
    *("gpg.openpgp.program=false", "gpg.x509.program=false", "log.showSignature=false"),
)
# A repository's own attributes could otherwise leave files out, rewrite them or run a filter on them.
_ATTRIBUTES = "* -filter -text -ident -export-subst -export-ignore -working-tree-encoding\n"


def looks_like_url(source: str) -> bool:
    return bool(re.match(r"[^/]*:|-", source))


def fetch(url: str, ref: str, subfolder: str, signers: Path | None) -> tuple[dict[str, str], PackOrigin]:
    if re.match(r"https?://[^/]*@", url):
        raise UsageError("the URL holds a login, which would go on record; use git's credential helper")
    if not _URL.fullmatch(url):
        raise UsageError(f"{one_line(url, 200)!r} is neither a folder nor an https, ssh or file URL")
    subfolder = subfolder.strip("/")
    for option, value in (("--ref", ref), ("--path", subfolder)):
        if value and (not _NAME.fullmatch(value) or ".." in value):
            raise UsageError(f"{option} cannot be {one_line(value, 80)!r}")
    with tempfile.TemporaryDirectory(prefix="sreagent-pack-") as scratch:
        repository = Path(scratch)
        _git(repository, "init", "--bare", "--quiet", "--template=")
        (repository / "info").mkdir()
        (repository / "info/attributes").write_text(_ATTRIBUTES)
        _git(
            repository, "fetch", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", url, ref or "HEAD"
        )
        commit = _git(repository, "rev-parse", "--verify", "FETCH_HEAD^{commit}").strip()
        signer = _signer(repository, commit, signers) if signers else ""
        files = _files(repository, f"{commit}:{subfolder}")
    return files, PackOrigin(f"{url} ({subfolder})" if subfolder else url, commit, signer)


def _signer(repository: Path, commit: str, signers: Path) -> str:
    if not signers.is_file():
        raise UsageError(f"{signers} is not a file of allowed signers")
    setting = f"gpg.ssh.allowedSignersFile={signers.absolute()}"
    state, _, signer = _git(repository, "-c", setting, "log", "-1", "--format=%G?%GS", commit).partition("G")
    if state or not signer.strip():
        raise UsageError(f"commit {commit[:12]} is not signed by an SSH key that {signers} lists")
    return signer.strip()


def _files(repository: Path, tree: str) -> dict[str, str]:
    tally, admitted = FileLimits(), set()
    for entry in filter(None, _git(repository, "ls-tree", "-r", "-l", "-z", tree).split("\0")):
        about, _, path = entry.partition("\t")
        mode, _kind, _id, size = about.split()
        if tally.admits(path, int(size) if size.isdigit() else 0, regular=mode.startswith("100")):
            admitted.add(path)
    if not admitted:
        return {}
    archive = repository / "pack.tar"
    _git(repository, "archive", f"--output={archive}", tree, "--", *{path.split("/")[0] for path in admitted})
    with tarfile.open(archive, encoding="utf-8") as packed:
        members = {path: packed.extractfile(path) for path in sorted(admitted)}
        return {path: as_text(path, member.read()) for path, member in members.items() if member}


def _git(repository: Path, *arguments: str) -> str:
    environment = process.allowed_environment(["SSH_AUTH_SOCK", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO"]) | {
        "GIT_DIR": str(repository),
        "GIT_ALLOW_PROTOCOL": "https:ssh:file",
        "GIT_TERMINAL_PROMPT": "0",
    }
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    result = process.run(["git", *settings, *arguments], environment=environment, timeout=SECONDS)
    if not result.ok:
        lines = result.stderr.splitlines() or [result.ending]
        cause = next((line for line in lines if line.startswith("fatal: ")), lines[-1])
        raise UsageError(f"git cannot get the pack: {one_line(cause.removeprefix('fatal: '), 300)}")
    return result.stdout
