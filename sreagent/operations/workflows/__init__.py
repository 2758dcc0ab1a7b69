"""The code behind each registered workflow and diagnostic."""

from sreagent.operations.plan import Diagnostic, Workflow
from sreagent.operations.workflows import (
    autoscalers,
    claims,
    configmaps,
    containers,
    diagnostics,
    helm,
    jobs,
    nodes,
    pods,
    rollouts,
    services,
)
from sreagent.operations.workflows.readiness import rolled_out, runs_new_template, watched_are_up

WORKFLOWS = {
    "restart": Workflow(rollouts.restart, runs_new_template),
    "rollback": Workflow(rollouts.rollback, runs_new_template),
    "scale": Workflow(rollouts.scale, rolled_out),
    "set-resources": Workflow(containers.set_resources, runs_new_template),
    "set-image": Workflow(containers.set_image, runs_new_template),
    "set-probe": Workflow(containers.set_probe, runs_new_template),
    "set-selector": Workflow(services.set_selector, services.has_endpoints),
    "set-port": Workflow(services.set_port, services.has_endpoints),
    "delete-pod": Workflow(pods.delete_pod, pods.is_replaced),
    "replace-stuck-pod": Workflow(pods.replace_stuck, pods.is_replaced),
    "raise-autoscaler": Workflow(autoscalers.raise_bounds, autoscalers.has_room),
    "rerun-job": Workflow(jobs.rerun, jobs.is_complete, must_hold=False),
    "grow-volume": Workflow(claims.grow_volume, claims.has_grown, must_hold=False),
    "restore-config": Workflow(configmaps.restore, watched_are_up),
    "cordon": Workflow(nodes.cordon, nodes.is_unschedulable, must_hold=False),
    "uncordon": Workflow(nodes.uncordon, nodes.is_schedulable, must_hold=False),
    "drain": Workflow(nodes.drain, nodes.is_drained),
    "helm-rollback": Workflow(helm.rollback, watched_are_up),
    "delete-claim": Workflow(claims.delete_claim, claims.is_gone, must_hold=False),
}

DIAGNOSTICS = {
    "process-list": Diagnostic(diagnostics.process_list, diagnostics.summarize_processes),
    "thread-dump": Diagnostic(diagnostics.thread_dump, diagnostics.summarize_threads),
    "read-file": Diagnostic(diagnostics.read_file, diagnostics.summarize_file),
}
