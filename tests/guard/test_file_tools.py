"""Credentials and write protection, which hold with or without an incident."""

import sys
from pathlib import Path

import pytest

from sreagent.guard import protected
from sreagent.paths import bundled
from sreagent.store.operations import KEY_FILE
from tests.support.hooks import lock_refusal


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("user/.kube/config", "user/.ssh/id_ed25519", "project/src/app.py", "project/README.md"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("text\n")
    return tmp_path / "project"


@pytest.mark.parametrize(
    "path",
    [
        "~/.kube/config",
        " ~/.kube/config ",
        "~/.KUBE/Config",
        "../user/.kube/config",
        "src/../../user/./.ssh//id_ed25519",
        "~/.aws/credentials",
        "~/.config/gcloud/credentials.db",
        "~/.docker/config.json",
        "~/.claude/.credentials.json",
        "~/.netrc",
        "~/.zsh_history",
        ".env",
        "deploy/.env.production",
        "tls.key",
        "server.pem",
        "prod.kubeconfig",
        "terraform.tfstate",
        "/proc/self/environ",
        "/var/run/secrets/kubernetes.io/serviceaccount/token",
        "//etc/kubernetes/admin.conf",
    ],
)
def test_credentials_are_neither_read_nor_written(project, path):
    for tool in ("Read", "Write", "Edit"):
        assert "holds credentials" in lock_refusal(tool, project, file_path=path)
    assert "holds credentials" in lock_refusal("Grep", project, pattern=".", path=path)
    assert "holds credentials" in lock_refusal("mcp__files__read_file", project, path=path.strip())


@pytest.mark.parametrize(
    "path", ["README.md", "src/new.py", ".env.example", "docs/kubeconfig.md", "src/keys.py", "hooks/use.ts"]
)
def test_ordinary_files_are_read_and_written(project, path):
    assert [lock_refusal(tool, project, file_path=path) for tool in ("Read", "Write", "Edit")] == [""] * 3


def test_a_certificate_is_readable_unless_it_holds_its_key(project):
    (project / "ca.pem").write_text("-----BEGIN CERTIFICATE-----\n")
    (project / "both.pem").write_text("-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\n")
    assert lock_refusal("Read", project, file_path="ca.pem") == ""
    assert "credentials" in lock_refusal("Read", project, file_path="both.pem")


def test_links_lead_nowhere(project, home):
    (project / "notes").symlink_to(Path("~/.kube/config").expanduser())
    (project / "deep").symlink_to(Path("~/.ssh").expanduser())
    (project / "dangling").symlink_to(home / "config.yaml")
    assert "credentials" in lock_refusal("Read", project, file_path="notes")
    assert "credentials" in lock_refusal("Read", project, file_path="deep/known_hosts")
    assert "config or state" in lock_refusal("Write", project, file_path="dangling")
    assert "config or state" in lock_refusal("Write", project, file_path="deep/../../sreagent-home/state.db")


@pytest.mark.parametrize(
    "name", ["catalog.yaml", "pack-signers", "packs", "skills/own", "knowledge/runbooks"]
)
def test_what_the_home_links_to_is_protected_there_too(project, home, name):
    (home / name).parent.mkdir(exist_ok=True)
    (home / name).symlink_to(project / "src")
    assert "config or state" in lock_refusal("Write", project, file_path="src/app.py")
    assert lock_refusal("Write", project, file_path="README.md") == ""


def test_the_key_that_seals_operations_is_a_credential(project, home):
    assert "credentials" in lock_refusal("Read", project, file_path=str(home / KEY_FILE))


def test_credentials_kept_in_unusual_places(project, home, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", f"{project}/one:{project}/two")
    loki = f"{{url: 'http://127.0.0.1:1', Token-File: {project}/three}}"
    (home / "config.yaml").write_text(f"clusters: {{a: {{loki: {loki}}}}}")
    Path("~/.aws").expanduser().symlink_to(project / "dotfiles")
    for path in ("one", "two", "three", "dotfiles/credentials"):
        assert "credentials" in lock_refusal("Read", project, file_path=path)


@pytest.mark.parametrize(
    "path",
    [
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".claude/sreagent-install.json",
        ".claude/skills/new/SKILL.md",
        "~/.claude/settings.json",
        "~/.zshrc",
        ".mcp.json",
        ".git/config",
        "sub/.git",
        "bare/HEAD",
        "~/.curlrc",
        "~/.jq",
        bundled("evals/baseline.json"),
        *(f"../sreagent-home/{name}" for name in ("actions.yaml", "catalog.yaml", "pack-signers")),
        *(f"../sreagent-home/{name}" for name in ("cache/gate.json", "drafts/a.md", "packs/a/1/pack.yaml")),
        "../sreagent-home/config.yaml",
        "../sreagent-home/state.db",
        "../sreagent-home/audit/log.jsonl",
        bundled("hooks", "k8s-gate.sh"),
        bundled("settings.json"),
        bundled("sitecustomize.py"),
        protected.__file__,
        Path(pytest.__file__).parents[1] / "early.pth",
        sys.executable,
    ],
    ids=lambda path: Path(path).name,
)
def test_the_harness_is_readable_but_not_writable(project, path):
    assert lock_refusal("Read", project, file_path=str(path)) == ""
    for tool in ("Write", "Edit", "MultiEdit"):
        assert lock_refusal(tool, project, file_path=str(path))
    assert lock_refusal("NotebookEdit", project, notebook_path=str(path))
    assert lock_refusal("mcp__files__moveFile", project, source="README.md", destination=str(path))


@pytest.mark.parametrize(
    ("search", "passes"),
    [
        ({}, False),
        ({"path": ".."}, False),
        ({"path": "~", "glob": "config"}, False),
        ({"glob": "*"}, False),
        ({"glob": "*.py,.env"}, False),
        ({"glob": "**/*.{py,env}"}, False),
        ({"glob": ".[e]nv"}, False),
        ({"glob": "!.env .e*"}, False),
        ({"glob": "!*.md"}, False),
        ({"path": "src"}, True),
        ({"glob": "*.{py,md}"}, True),
        ({"glob": "!.env"}, True),
    ],
    ids=str,
)
def test_a_search_passes_only_if_it_opens_no_credentials(project, search, passes):
    (project / ".env").write_text("A=b\n")
    assert (lock_refusal("Grep", project, pattern="A", **search) == "") is passes


def test_a_search_follows_links_and_survives_loops(project):
    (project / "src" / "up").symlink_to(project)
    assert lock_refusal("Grep", project, pattern="a") == ""
    (project / "src" / "user").symlink_to(Path.home())
    assert "credentials" in lock_refusal("Grep", project, pattern="a")


@pytest.mark.parametrize(("package", "passes"), [("other", True), ("sreagent", False)])
def test_of_installed_packages_only_ours_is_checked(project, package, passes):
    folder = project / ".venv/lib/site-packages" / package
    folder.mkdir(parents=True)
    (folder / "test.key").touch()
    assert (lock_refusal("Grep", project, pattern="a") == "") is passes


def test_a_folder_too_large_to_check_is_refused(project, monkeypatch):
    monkeypatch.setattr(protected, "MAX_FOLDER_ENTRIES", 0)
    assert "too many files" in lock_refusal("Grep", project, pattern="a")


def test_names_may_be_listed_except_inside_a_credential_folder(project):
    assert lock_refusal("Glob", project, pattern="**/*", path="~") == ""
    assert "credentials" in lock_refusal("Glob", project, pattern="~/.ssh/*")


def test_a_redacted_read_is_not_written_back_over_the_secret(project):
    content = "password: [REDACTED]\n"
    assert "real value" in lock_refusal("Write", project, file_path="README.md", content=content)
    assert lock_refusal("Write", project, file_path="postmortem.md", content=content) == ""
