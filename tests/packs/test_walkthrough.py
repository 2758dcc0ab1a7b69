"""The steps of docs/how-to/write-a-pack.md, typed into the real program."""

import json
import re
import shlex

from sreagent.paths import bundled
from tests.support.cases import sreagent
from tests.support.packs import CAUSE


def test_the_pages_commands_lead_from_nothing_to_a_triage_that_uses_the_pack(tmp_path, monkeypatch):
    page = bundled("docs/how-to/write-a-pack.md").read_text()
    commands = re.findall(r"(?m)^ +(sreagent .+)", page)
    monkeypatch.chdir(tmp_path)

    done = [sreagent(*shlex.split(command)[1:]) for command in commands]

    assert [one.returncode for one in done] == [0, 0, 0, 3, 0, 0, 0, 0], [one.stderr for one in done]
    promised = f"{CAUSE} on shop/checkout"
    assert promised in page and CAUSE not in done[3].stdout
    assert f"would have said {promised}" in done[4].stdout
    assert f"FAULT  {promised}" in done[-1].stdout
    [listed] = json.loads(sreagent("pack", "list", "-o", "json").stdout)
    assert (listed["stage"], listed["record"]["led"]) == ("production", 2)
    shown = json.loads(sreagent("show", "-o", "json").stdout)
    assert shown["versions"]["pack checkout"] == f"0.1.0+{listed['digest'][:12]}"

    (tmp_path / "checkout/run.sh").write_text("true\n")
    failed = sreagent("pack", "check", "checkout")
    assert failed.returncode == 1 and "run.sh has no place" in failed.stdout
