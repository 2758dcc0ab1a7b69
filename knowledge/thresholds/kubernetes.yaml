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
# kube-prometheus calls a quota almost full from here on.
quota_tight_ratio: 0.9
# A refused claim's size is lost. Claims of this size are common, so a quota with less left is a likely reason.
usual_claim_gibibytes: 10
# Few servers are up within this time, so a probe that kills sooner is at fault whatever the server.
probe_hasty_seconds: 15
# A server that is not up after this time is more likely stuck than slow.
probe_generous_seconds: 90
# runc and crun need about this much for themselves; CRI-O refuses a limit under 12 MiB outright.
runtime_start_mebibytes: 12
# Most batch runs end within the hour, so one that an alert names and that runs longer is worth showing.
long_job_hours: 1
# A sidecar needs seconds to flush and stop. A run is not called stuck before this time either.
job_linger_minutes: 5
# kube-prometheus warns of too many pods from here on.
pod_slots_tight_ratio: 0.95
# The cluster autoscaler itself gives up on a node that has not joined after this time.
node_provision_minutes: 15
# The timeline reaches this far back from the alert. Older changes are shown only if a check blames them.
timeline_minutes: 60
# A deleted object goes within seconds of its deadline. Detaching a volume or draining a target can take a minute.
deletion_minutes: 2
# Someone who asks why it will not go away is told sooner what holds it.
asked_deletion_minutes: 0.5
# Three scrapes. A measure that is back at its baseline for this long has recovered; one near its threshold has not.
recovered_seconds: 45
# A count over a range this long that is zero twice in a row has recovered too.
silent_range_minutes: 2
