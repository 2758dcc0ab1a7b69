"""Draws docs/triage.svg from the output of a real triage in a terminal."""

import os
import pty
import re
import subprocess
import sys
import tempfile
import termios
from contextlib import suppress
from pathlib import Path

from rich.console import Console
from rich.text import Text

CHECKOUT = Path(__file__).resolve().parents[1]
COLUMNS = 100


def screen() -> str:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, COLUMNS))
    with tempfile.TemporaryDirectory() as user:
        environment = {"HOME": user, "TERM": "xterm-256color", "LANG": "C.UTF-8", "COLUMNS": str(COLUMNS)}
        argv = [sys.executable, "-m", "sreagent", "demo"]
        quiet = {"stdin": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(argv, cwd=CHECKOUT, env=environment, stdout=theirs, **quiet) as triage:
            os.close(theirs)
            output = b""
            # A terminal whose program has ended answers with an error.
            with suppress(OSError):
                while chunk := os.read(ours, 65536):
                    output += chunk
    if triage.returncode:
        sys.exit(f"the triage ended with status {triage.returncode}")
    return output.decode().replace("\r\n", "\n").replace(user, "~")


def main() -> None:
    console = Console(record=True, width=COLUMNS)
    console.print(Text("$ sreagent demo", style="bold"), Text.from_ansi(screen().rstrip()), sep="\n")
    picture = console.export_svg(title="sreagent", unique_id="triage")
    # The reader's own monospace font will do, and needs no download.
    picture = re.sub(r"(?s)\s*@font-face \{.*?\}|\s*<!--.*?-->", "", picture)
    (CHECKOUT / "docs/triage.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
