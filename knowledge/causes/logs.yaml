# Causes that an application's own log shows. knowledge/log-patterns holds their wordings.

application-errors: {scope: workload, title: "The application reports errors", runbook: application-errors, depth: symptom, follows_callees: true}

pool-exhausted: {scope: workload, title: "Its own connection pool is used up", runbook: application-errors, depth: broad, follows_callees: true}
workers-exhausted: {scope: workload, title: "All its workers or threads are busy", runbook: application-errors, depth: broad, follows_callees: true}
database-lock-contention: {scope: workload, title: "Its statements wait for database locks", runbook: application-errors, depth: broad}
database-lock-held: {scope: workload, title: "It holds a database lock that others wait for", runbook: application-errors, depth: broad}
database-privilege-missing: {scope: workload, title: "Its database user lacks a privilege", runbook: application-errors, depth: broad}
database-schema-mismatch: {scope: workload, title: "The code and the database schema disagree", runbook: application-errors, depth: broad}
cache-full: {scope: workload, title: "The cache is full", runbook: application-errors, depth: broad}
rate-limited: {scope: workload, title: "A service that it calls limits its requests", runbook: application-errors, depth: broad}
credential-rejected: {scope: workload, title: "Its key or token has expired or is rejected", runbook: application-errors, depth: broad}
access-denied: {scope: workload, title: "Its identity lacks a permission", runbook: application-errors, depth: broad}
tls-failure: {scope: workload, title: "Its TLS connections fail", runbook: application-errors, depth: broad}
file-descriptors-exhausted: {scope: workload, title: "It has run out of file descriptors", runbook: application-errors, depth: broad}
unreadable-message: {scope: workload, title: "It is stuck on a message that it cannot decode", runbook: application-errors, depth: broad}
server-refuses-writes: {scope: workload, title: "The server refuses writes", runbook: application-errors, depth: broad}
runtime-setting-changed: {scope: workload, title: "A setting changed while it ran", runbook: application-errors, depth: broad}
work-switched-off: {scope: workload, title: "It is paused, or in a mode that does no work", runbook: application-errors, depth: broad}
workload-stalled: {scope: workload, title: "It has stopped working, or falls behind", runbook: application-errors, depth: symptom, follows_callees: true}
setting-mismatch: {scope: workload, title: "A setting points it at the wrong place", runbook: application-errors, depth: broad}
