# Pods come and go within minutes, so older findings may describe a cluster that no longer exists.
evidence_stale_minutes: 30
# A fault that was there a whole day before the alert is rarely what set it off.
chronic_fault_hours: 24
# Alert rules wait up to 15 minutes before they fire, so what set one off may have ended that long before.
recent_minutes: 15
# Time for an ordinary pull and start, on top of the delays that the pod's own probes allow.
start_grace_seconds: 60
# One restart is an accident; from two on it may be a loop.
loop_restarts: 2
# The kubelet's longest back-off. A container that has run for longer, and outlived its last run, has recovered.
settled_minutes: 5
# Controllers retry a refused pod at most 1,000 seconds apart, so an older refusal no longer holds.
create_retry_minutes: 20
# Prometheus itself takes a series as gone after five minutes without a sample.
unit_sample_stale_minutes: 5
