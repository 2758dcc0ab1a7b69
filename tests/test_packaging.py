import json
import os
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

from tests.support.shared import CHECKOUT


def test_the_wheel_triages_outside_the_checkout(tmp_path, case):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, CHECKOUT]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
        command = [sys.executable, *arguments]
        return subprocess.run(
            command, cwd=case, env=environment, capture_output=True, text=True, check=True
        ).stdout

    data = python("-c", "from sreagent.paths import bundled; print(bundled())").strip()
    assert data == str(tmp_path / "installed/sreagent/data")
    assert sorted(path.name for path in Path(data).iterdir()) == [
        "evals",
        "hooks",
        "knowledge",
        "plans",
        "settings.json",
        "skills",
    ]
    assert python("-m", "sreagent", "triage", ".").count("oom-killed on shop/checkout") == 1
    assert json.loads(python("-m", "sreagent", "confirm", "--output-format", "json"))["drafts"]
    assert "cache-full on shop-no1/cache" in python("-m", "sreagent", "demo")


def test_no_module_imports_itself_through_others():
    graph = grimp.build_graph("sreagent", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}

    assert len(list(TopologicalSorter(imports).static_order())) == len(imports) > 100
