import dataclasses
import sys
from types import ModuleType

import pytest

from sreagent.cli.startup import defer_dataclass_methods

SOURCE = """
from dataclasses import dataclass

@dataclass(frozen=True, order=True, slots={slots})
class Pod:
    name: str

class Static(Pod):
    pass
"""


@pytest.mark.parametrize("slots", [False, True])
def test_deferred_methods_behave_the_same_on_first_and_later_use(monkeypatch, slots):
    monkeypatch.setattr(dataclasses, "_create_fn", getattr(dataclasses, "_create_fn", None), raising=False)
    monkeypatch.setitem(sys.modules, "sreagent.sample", module := ModuleType("sreagent.sample"))
    defer_dataclass_methods()
    exec(SOURCE.format(slots=slots), vars(module))
    for pod in (module.Static, module.Pod):
        assert pod(name="a") == pod("a") != pod("b") > pod("a")
        assert len({pod("a"), pod("a"), pod("b")}) == 2
        assert repr(pod("a")) == f"{pod.__name__}(name='a')"
        with pytest.raises(dataclasses.FrozenInstanceError):
            pod("a").name = "b"
        with pytest.raises(dataclasses.FrozenInstanceError):
            del pod("a").name
