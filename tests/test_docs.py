"""The manual stays true: its links lead somewhere, its tests exist, and its commands run."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from lab import images
from lab.manifests import deployment
from sreagent.contracts.session import Environment
from sreagent.policy.registry import load_registry
from sreagent.policy.table import Policy
from tests.support.cli import run
from tests.support.shared import CHECKOUT

MANUAL = list(CHECKOUT.glob("docs/**/*.md"))
PAGES = {path: path.read_text() for path in [*CHECKOUT.glob("*.md"), *MANUAL]}
README = PAGES[CHECKOUT / "README.md"]


def readme_commands(program, section):
    text = README.partition(f"## {section}\n")[2].partition("\n## ")[0]
    lines = (line for block in re.findall(r"(?s)```sh\n(.*?)```", text) for line in block.splitlines())
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith(f"{program} ")]


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    broken = []
    for page, text in PAGES.items():
        for path, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)(?:#([\w-]+))?\)", text):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert [page.name for page in MANUAL if f"({page.relative_to(CHECKOUT)})" not in README] == []


def test_the_tests_that_the_safety_page_names_exist():
    named = re.findall(r"`([\w/]+\.py)?(?:::(test_\w+))?`", PAGES[CHECKOUT / "docs/safety.md"])
    missing, file = [], ""
    for path, test in named:
        file = path or file
        source = CHECKOUT / "tests" / file
        if not source.exists() or (test and f"def {test}(" not in source.read_text()):
            missing.append(f"{file}::{test}")
    assert named and missing == []


def test_what_is_generated_has_not_drifted():
    argv = [sys.executable, "-m", "cogapp", "-I", ".", "--check", "--diff", *MANUAL]
    done = subprocess.run(argv, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, f"run `make docs`\n{done.stdout}{done.stderr}"


def test_the_pages_policy_denies_what_it_says(home):
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", PAGES[CHECKOUT / "docs/configuration.md"])
    (home / "policy.yaml").write_text(next(block for block in blocks if "policy.yaml" in block))
    policy, actions = Policy(home, Environment.PROD), load_registry()

    assert policy.denies(actions["k8s.logs"], "shop-eu") and not policy.denies(actions["k8s.logs"], "billing")
    assert policy.denies(actions["workflow.restart"], "billing")
    assert not Policy(home, Environment.DEV).denies(actions["workflow.restart"], "billing")


def test_the_readmes_demo_finds_its_cause():
    assert readme_commands("make", "Install") == [["demo"], ["test"]]
    # The environment that runs this test stands in for the one that make would install.
    argv = ["make", "demo", "INSTALLED=", f"BIN={Path(sys.executable).parent}"]
    done = subprocess.run(argv, cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0 and "cache-full on shop-no1/cache" in done.stdout


def test_the_tutorials_commands_print_what_it_shows():
    blocks = re.findall(r"(?s)```console\n(.*?)```", PAGES[CHECKOUT / "docs/tutorial.md"])
    steps = [step.partition("\n") for block in blocks for step in block.split("$ sreagent ")[1:]]
    assert len(steps) > 5
    for command, _, shown in steps:
        printed = " ".join(run(*shlex.split(command)).split())
        parts = (re.escape(" ".join(part.split())) for part in re.split(r"\.\.\.|\n", shown))
        assert re.search(".*".join(filter(None, parts)), printed), f"sreagent {command}\n{printed}"


@pytest.mark.lab
def test_the_readmes_commands_fix_a_live_fault(lab):
    shop = lab.namespace("shop")
    lab.create(shop, deployment("checkout", images.WEB_HUNGRY, memory="512Mi"))
    lab.wait_reason(shop, "OOMKilled")

    commands = readme_commands("sreagent", "On your cluster")
    assert commands
    for words in commands:
        done = lab.sreagent(*(shop if word == "shop" else word for word in words))
        if words == ["approve"]:
            # With no terminal to ask on, it wants the digest of what it showed.
            assert lab.audit(shop, writes=True) == []
            done = lab.sreagent("approve", "--digest", done.stderr.split()[-1])
        if words == ["knowledge", "promote"]:
            done = lab.sreagent(*words, "--yes")
        assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"

    assert lab.api.get("deployments", "checkout", shop)["status"]["readyReplicas"] == 1
