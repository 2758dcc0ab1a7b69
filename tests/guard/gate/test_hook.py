import pytest

from tests.support.gate import CONFIG_YAML, INTENT, kubeconfig
from tests.support.hooks import hook_json, run_hook

CHANGE = INTENT + "kubectl --context dev-1 delete pod x"


@pytest.fixture
def gate(home, project):
    (home / "config.yaml").write_text(CONFIG_YAML)
    return lambda command, **environment: run_hook(
        "k8s-gate.sh", hook_json("Bash", project, command=command), **environment
    )


@pytest.mark.parametrize("command", ["kubectl get pods | grep 错误", CHANGE])
def test_a_pass_says_nothing_so_the_persons_prompt_stays(gate, command):
    result = gate(command)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_a_block_gives_the_reason_and_the_command(gate):
    result = gate("kubectl delete pod x")
    assert (result.returncode, result.stdout) == (2, "")
    assert "counts as production" in result.stderr
    assert result.stderr.endswith("a person can run it in their own terminal:\n\nkubectl delete pod x\n")


def test_a_blocked_command_cannot_drive_the_terminal(gate):
    assert gate("rm a \x1b[2J").stderr.endswith("rm a \\x1b[2J\n")


def test_paths_are_taken_from_the_calls_folder(gate):
    assert "holds credentials" in gate("cat innocent.txt").stderr


@pytest.mark.parametrize("stdin", ["", "{", "[]", hook_json("Bash"), hook_json("Bash", command=["ls"])])
def test_bad_input_blocks(stdin):
    result = run_hook("k8s-gate.sh", stdin)
    assert result.returncode == 2
    assert len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [("config.yaml", "clusters: ["), ("config.yaml", "clusters: {a: {env: devv}}"), ("gate.yaml", "- a")],
)
def test_a_file_that_becomes_corrupt_blocks_even_reads(gate, home, name, text):
    assert gate("ls").returncode == 0
    (home / name).write_text(text)
    result = gate("ls")
    assert result.returncode == 2
    assert name in result.stderr


def test_edits_to_the_config_and_kubeconfig_hold_from_the_next_call(gate, home, tmp_path):
    path = tmp_path / "clusters"
    path.write_text(kubeconfig("https://a.example"))
    (home / "config.yaml").write_text("clusters: {dev-1: {env: dev, server: 'https://a.example'}}")
    assert gate(CHANGE, KUBECONFIG=str(path)).returncode == 0
    path.write_text(kubeconfig("https://b.example"))
    assert gate(CHANGE, KUBECONFIG=str(path)).returncode == 2
    (home / "config.yaml").write_text("clusters: {dev-1: {env: dev, server: 'https://b.example'}}")
    assert gate(CHANGE, KUBECONFIG=str(path)).returncode == 0


def test_a_damaged_cache_is_rebuilt(gate, home):
    assert gate(CHANGE).returncode == 0
    cache = home / "cache/gate.json"
    whole = cache.read_text()
    cache.write_text(whole[:100])
    assert gate(CHANGE).returncode == 0
    assert cache.read_text() == whole
