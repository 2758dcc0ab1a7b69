# Causes that show in logs, metrics, addresses and history. sreagent/contracts/cause.py explains the fields.

database-auth-failed: {scope: workload, title: "The database refuses this client's login", runbook: database}
database-refuses-clients: {scope: workload, title: "The database turns its clients away", runbook: database}
database-wrong-port: {scope: workload, title: "The client dials its database on the wrong port", runbook: database}
database-read-only: {scope: workload, title: "The database takes no writes", runbook: database}
database-connections-exhausted: {scope: workload, title: "The database is at its connection limit", runbook: database}

dependency-wrong-address: {scope: workload, title: "A configured address leads nowhere", runbook: dependency-address}
dependency-stale-address: {scope: workload, title: "It keeps an address that the Service no longer has", runbook: dependency-address}
service-missing: {scope: workload, title: "Callers use a Service that does not exist", runbook: dependency-address, depth: broad}
gateway-misroute: {scope: workload, title: "Its route leads to the wrong backend", runbook: gateway-route}
route-not-accepted: {scope: workload, title: "The gateway does not accept its route", runbook: gateway-route}
network-policy-blocking: {scope: workload, title: "A NetworkPolicy blocks its traffic", runbook: network-policy}
pod-dns-broken: {scope: workload, title: "Its pods cannot look up cluster names", runbook: dns}
cluster-dns-down: {scope: workload, title: "The cluster's DNS has no ready pod", runbook: dns, depth: platform}
cluster-dns-failing: {scope: namespace, title: "Name look-ups fail across workloads", runbook: dns}

kube-proxy-down: {scope: node, title: "kube-proxy not running", runbook: node-network, depth: platform}
node-network-delay: {scope: node, title: "Slow network on one node", runbook: node-network, remedy: cordon}
node-packet-loss: {scope: node, title: "Packet loss on one node", runbook: node-network, remedy: cordon}
node-overloaded: {scope: node, title: "Node nearly out of CPU or memory", runbook: node}
node-service-failed: {scope: node, title: "A system service on the node has failed", runbook: node}

cpu-saturated: {scope: workload, title: "Throttled at its CPU limit", runbook: latency, depth: strain, remedy: double-cpu}
pod-network-delay: {scope: workload, title: "Time is lost on the network to and from its pods", runbook: latency, depth: broad, follows_callees: true}
slow-workload: {scope: workload, title: "The slowdown starts here", runbook: latency, depth: symptom, follows_callees: true}
resource-surge: {scope: workload, title: "It uses far more CPU or memory, with no more traffic", runbook: latency, depth: symptom, follows_callees: true}

memory-leak: {scope: workload, title: "Memory grows steadily towards the limit", runbook: oom, remedy: restart}
volume-filling: {scope: workload, title: "A volume is full or about to be", runbook: storage, remedy: grow-volume}
volume-permission-denied: {scope: workload, title: "No permission on a mounted volume", runbook: storage}
certificate-expiring: {scope: workload, title: "A certificate has expired or is about to", runbook: certificate, explains_config: true}

variable-not-expanded: {scope: workload, title: "A $(NAME) in a variable was never filled in", runbook: dependency-address}
configmap-stale: {scope: workload, title: "The pods still use a ConfigMap's old values", runbook: stale-config, remedy: restart}
configmap-overridden: {scope: workload, title: "A variable in the pod overrides its ConfigMap", runbook: stale-config}
secret-stale: {scope: workload, title: "The pods still use a Secret's old value", runbook: stale-config, remedy: restart}
bad-rollout: {scope: workload, title: "The problem began with a rollout", runbook: rollout, depth: broad, change: true}
bad-config-change: {scope: workload, title: "The problem began with a config change", runbook: rollout, depth: broad, change: true, remedy: restore-config}
