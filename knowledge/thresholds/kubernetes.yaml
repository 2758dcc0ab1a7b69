# Pods come and go within minutes, so older findings may describe a cluster that no longer exists.
evidence_stale_minutes: 30
# A fault that was there a whole day before the alert is rarely what set it off.
chronic_fault_hours: 24
