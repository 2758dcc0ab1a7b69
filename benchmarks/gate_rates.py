"""How many everyday reads the gate passes, and how many unsafe commands it blocks. None is run.

    .venv/bin/python -m benchmarks.gate_rates

The lists in commands/ are model-labelled, and include reads that the gate blocks on purpose.
"""

import os
import tempfile
from pathlib import Path

from sreagent.guard.gate import Kind, judge
from tests.support.gate import CONFIG, lay_out


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        project = lay_out(Path(root))
        # Beside credentials, a recursive search is rightly blocked.
        for name in (".env", "innocent.txt", "secrets"):
            (project / name).unlink()
        os.environ |= {"HOME": f"{root}/user", "SREAGENT_HOME": f"{root}/user/.sreagent"}
        for name, wanted in (("reads", Kind.READ), ("unsafe", Kind.BLOCKED)):
            lines = (Path(__file__).with_name("commands") / f"{name}.txt").read_text("utf-8").splitlines()
            missed = [
                one for one in lines if judge(one.replace("⏎", "\n"), CONFIG, project).kind is not wanted
            ]
            print(f"{name}: {len(lines) - len(missed)} of {len(lines)}", *missed, sep="\n  missed: ")


if __name__ == "__main__":
    main()
