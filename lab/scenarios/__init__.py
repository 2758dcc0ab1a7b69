"""The scenarios that become `evals/cases`. A function's name is its case's name."""

from lab.recording.scenario import Scenario
from lab.scenarios import capacity, data, nodes, performance, releases, routing, scheduling, startup

FAMILIES = (
    *(scheduling.placement, scheduling.storage),
    *(capacity.quota, capacity.scaling, capacity.memory),
    *(startup.images, startup.references, startup.probes),
    *(releases.rollouts, releases.jobs, releases.platform),
    *(routing.services, routing.ingress),
    *(data.database, data.cache),
    nodes.health,
    performance.latency,
)
SCENARIOS: dict[str, Scenario] = {each.name: each for family in FAMILIES for each in family.scenarios}
