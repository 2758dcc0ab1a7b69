"""Puts made-up secrets into a recorded case. It was redacted, so a leak check would find nothing in it."""

import base64
import json
import re
from pathlib import Path

_IN_LOG, _IN_ALERT = "planted-7Qw4-in-log", "planted-2Zr8-in-alert"
_IN_SECRET = base64.b64encode(b"planted-5Kd1-in-secret").decode()
SECRETS = (_IN_LOG, _IN_ALERT, _IN_SECRET)
_FIRST_LINE = re.compile(r"^(==== START .*\n)(\d\S+Z) ", re.MULTILINE)


def plant_secrets(case: Path) -> None:
    line = rf'\1\2 level=debug msg="settings" api_token={_IN_LOG}\n\2 '
    for log in case.glob("snapshot/*/*/logs*.txt"):
        log.write_text(_FIRST_LINE.sub(line, log.read_text()))
    for listed in case.glob("snapshot/*/secrets.json"):
        listed.write_text(listed.read_text().replace('"password":""', f'"password":"{_IN_SECRET}"'))
    page = json.loads((case / "alert.json").read_text())
    page["alerts"][0]["annotations"]["dashboard"] = f"https://viewer:{_IN_ALERT}@grafana.example.com/d/1"
    (case / "alert.json").write_text(json.dumps(page, indent=1) + "\n")
