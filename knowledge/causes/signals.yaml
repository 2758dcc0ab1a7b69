# Causes that show in logs, metrics, addresses and history. `scope` is the kind of object that a diagnosis names.

database-auth-failed: {scope: workload, title: "The database refuses this client's login", runbook: database}
database-wrong-port: {scope: workload, title: "The client dials its database on the wrong port", runbook: database}
database-read-only: {scope: workload, title: "The database takes no writes", runbook: database}
database-connections-exhausted: {scope: workload, title: "The database is at its connection limit", runbook: database}

dependency-wrong-address: {scope: workload, title: "A configured address leads nowhere", runbook: dependency-address}
service-missing: {scope: workload, title: "Callers use a Service that does not exist", runbook: dependency-address}
gateway-misroute: {scope: workload, title: "Its route leads to the wrong backend", runbook: gateway-route}
route-not-accepted: {scope: workload, title: "The gateway does not accept its route", runbook: gateway-route}
network-policy-blocking: {scope: workload, title: "A NetworkPolicy blocks its traffic", runbook: network-policy}
pod-dns-broken: {scope: workload, title: "Its pods cannot look up cluster names", runbook: dns}
cluster-dns-failing: {scope: namespace, title: "Name look-ups fail across workloads", runbook: dns}

kube-proxy-down: {scope: node, title: "kube-proxy not running", runbook: node-network}
node-network-delay: {scope: node, title: "Slow network on one node", runbook: node-network}
node-packet-loss: {scope: node, title: "Packet loss on one node", runbook: node-network}
node-overloaded: {scope: node, title: "Node nearly out of CPU or memory", runbook: node}
node-service-failed: {scope: node, title: "A system service on the node has failed", runbook: node}

cpu-saturated: {scope: workload, title: "Throttled at its CPU limit", runbook: latency}
pod-network-delay: {scope: workload, title: "Slow, with no saturation or slow callee behind it", runbook: latency}

memory-leak: {scope: workload, title: "Memory grows steadily towards the limit", runbook: oom}
volume-filling: {scope: workload, title: "A volume is full or about to be", runbook: storage}
volume-permission-denied: {scope: workload, title: "No permission on a mounted volume", runbook: storage}
certificate-expiring: {scope: workload, title: "A certificate has expired or is about to", runbook: certificate}

bad-rollout: {scope: workload, title: "The trouble began with a rollout", runbook: rollout}
bad-config-change: {scope: workload, title: "The trouble began with a config change", runbook: rollout}
