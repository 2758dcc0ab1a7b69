"""Loop: observe, compare with the plan, act, verify, until the criteria pass or a limit ends it."""

from sreagent.harness.hosts.base import Host, with_host
from sreagent.harness.investigation import Investigation


def converge(run: Investigation) -> str:
    """Returns why the loop ended early; empty if the plan's criteria passed."""
    return with_host(run, lambda host: _drive(run, host))


def _drive(run: Investigation, host: Host) -> str:
    while True:
        run.save_plan()
        if run.plan.accepted:
            return ""
        if reason := run.stop_reason():
            return reason
        host.step(run)
        run.budget.steps += 1
