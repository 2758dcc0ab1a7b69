# Causes that show in Kubernetes objects. sreagent/contracts/cause.py explains the fields.

quota-cpu-exceeded: {scope: namespace, title: "CPU quota used up", runbook: quota}
quota-memory-exceeded: {scope: namespace, title: "Memory quota used up", runbook: quota}
quota-pods-exceeded: {scope: namespace, title: "Pod quota used up", runbook: quota}
quota-services-exceeded: {scope: namespace, title: "Service quota used up", runbook: quota}
quota-storage-exceeded: {scope: namespace, title: "Storage quota used up", runbook: quota}
quota-exceeded: {scope: namespace, title: "Quota on another resource used up", runbook: quota}

admission-webhook-blocking: {scope: workload, title: "An admission webhook refuses the pods, or does not answer", runbook: admission}
admission-policy-blocking: {scope: workload, title: "An admission rule refuses the pods", runbook: admission}

service-account-missing: {scope: workload, title: "Missing ServiceAccount", runbook: missing-reference}
secret-missing: {scope: workload, title: "Missing Secret or Secret key", runbook: missing-reference}
configmap-missing: {scope: workload, title: "Missing ConfigMap or ConfigMap key", runbook: missing-reference}

node-cordoned: {scope: workload, title: "Every node that would fit is cordoned", runbook: scheduling, remedy: uncordon}
node-affinity-unmatched: {scope: workload, title: "Required node affinity matches no node", runbook: scheduling}
node-selector-unmatched: {scope: workload, title: "Node selector matches no node", runbook: scheduling}
pod-anti-affinity-conflict: {scope: workload, title: "Anti-affinity leaves no node", runbook: scheduling}
pod-affinity-unmatched: {scope: workload, title: "No node runs the pods that it must sit beside", runbook: scheduling}
topology-spread-unsatisfiable: {scope: workload, title: "Spread constraint leaves no node", runbook: scheduling}
taint-not-tolerated: {scope: workload, title: "Untolerated taint", runbook: scheduling}
insufficient-cpu: {scope: workload, title: "No node has the CPU", runbook: scheduling}
insufficient-memory: {scope: workload, title: "No node has the memory", runbook: scheduling}
insufficient-resource: {scope: workload, title: "No node has a pod slot, the disk or the device", runbook: scheduling}
host-port-conflict: {scope: workload, title: "Host port taken on every node", runbook: scheduling}
volume-node-conflict: {scope: workload, title: "The volume is tied to a node or zone that the pod cannot use", runbook: scheduling}
scheduler-name-unknown: {scope: workload, title: "The pod asks for a scheduler that does not answer", runbook: scheduling}
node-scale-up-failed: {scope: workload, title: "The autoscaler cannot add a node", runbook: scheduling}
node-pod-limit: {scope: node, title: "Node nearly out of pod slots", runbook: scheduling}
cluster-overcommitted: {scope: namespace, title: "The pods would not fit if a node failed", runbook: scheduling}

claim-missing: {scope: workload, title: "Missing volume claim", runbook: storage, depth: broad}
volume-already-bound: {scope: workload, title: "The fitting volume is held by another claim", runbook: storage}
claim-selector-unmatched: {scope: workload, title: "Claim selector matches no volume", runbook: storage}
claim-storage-class-unmatched: {scope: workload, title: "Nothing serves the claim's storage class", runbook: storage}
claim-capacity-unmatched: {scope: workload, title: "Claim is larger than every fitting volume", runbook: storage}
claim-access-mode-unmatched: {scope: workload, title: "No volume has the claim's access mode", runbook: storage}
claim-unbound: {scope: workload, title: "The claim gets no volume", runbook: storage, depth: broad}
volume-reclaim-failed: {scope: namespace, title: "A released volume cannot be deleted or recycled", runbook: storage}
volume-mount-failed: {scope: workload, title: "A volume cannot be attached or mounted", runbook: storage}

image-not-found: {scope: workload, title: "No such image or tag", runbook: image-pull}
image-registry-unresolvable: {scope: workload, title: "Registry name does not resolve", runbook: image-pull}
image-pull-unauthorized: {scope: workload, title: "Registry refuses the pod's credentials", runbook: image-pull}
image-pull-failed: {scope: workload, title: "Registry unreachable, untrusted or rate-limiting", runbook: image-pull}
image-not-pulled: {scope: workload, title: "The image cannot be pulled, for a reason that is not shown", runbook: image-pull, depth: symptom}

oom-killed: {scope: workload, title: "Killed for lack of memory", runbook: oom, depth: strain, remedy: double-memory}
container-crashing: {scope: workload, title: "The container keeps exiting", runbook: crash-loop, depth: symptom, follows_callees: true}
container-cannot-start: {scope: workload, title: "The runtime cannot start the container", runbook: crash-loop}
init-container-failing: {scope: workload, title: "An init container does not finish", runbook: crash-loop, depth: symptom, follows_callees: true}
container-port-conflict: {scope: workload, title: "Two containers want one port", runbook: crash-loop}

liveness-probe-wrong-protocol: {scope: workload, title: "Liveness probe uses the wrong protocol", runbook: probes, remedy: set-probe-protocol}
liveness-probe-wrong-port: {scope: workload, title: "Liveness probe uses the wrong port", runbook: probes, remedy: set-probe-port}
liveness-probe-too-early: {scope: workload, title: "Liveness probe kills the container while it starts", runbook: probes, depth: strain, follows_callees: true, remedy: delay-probe}
liveness-probe-failing: {scope: workload, title: "Liveness probe keeps failing", runbook: probes, depth: symptom, follows_callees: true}
readiness-probe-wrong-protocol: {scope: workload, title: "Readiness probe uses the wrong protocol", runbook: probes, remedy: set-probe-protocol}
readiness-probe-wrong-port: {scope: workload, title: "Readiness probe uses the wrong port", runbook: probes, remedy: set-probe-port}
readiness-probe-failing: {scope: workload, title: "Readiness probe keeps failing", runbook: probes, depth: symptom, follows_callees: true}

scaled-to-zero: {scope: workload, title: "Scaled to zero while still needed", runbook: replicas, remedy: scale-back-up}
autoscaler-maxed: {scope: workload, title: "Autoscaler at its maximum", runbook: replicas, depth: broad, remedy: raise-autoscaler}
autoscaler-failing: {scope: workload, title: "Autoscaler cannot compute a replica count", runbook: replicas, depth: broad}
disruption-budget-blocking: {scope: workload, title: "A disruption budget blocks eviction", runbook: replicas, depth: broad}

service-selector-unmatched: {scope: workload, title: "Service selects none of the pods", runbook: service-routing, remedy: set-selector}
service-selector-too-wide: {scope: workload, title: "Service also selects pods that do not serve it", runbook: service-routing, remedy: set-selector}
service-wrong-target-port: {scope: workload, title: "Service port leads nowhere", runbook: service-routing, remedy: set-target-port}
service-wrong-protocol: {scope: workload, title: "Service has the wrong protocol", runbook: service-routing, remedy: set-service-protocol}

service-without-backend: {scope: workload, title: "Nothing stands behind the Service", runbook: service-routing, depth: broad}
listens-on-loopback: {scope: workload, title: "The server listens on 127.0.0.1 only", runbook: service-routing}
load-balancer-pending: {scope: workload, title: "The Service gets no external address", runbook: service-routing}
ingress-class-missing: {scope: workload, title: "No controller serves its Ingress", runbook: gateway-route}
ingress-certificate-missing: {scope: workload, title: "Its Ingress names a TLS Secret that does not exist", runbook: gateway-route}

rbac-permission-missing: {scope: workload, title: "Its ServiceAccount has no Role for an API call", runbook: rbac}

statefulset-rollout-stuck: {scope: workload, title: "A broken pod of an unwanted revision is not replaced", runbook: stuck-objects, remedy: replace-stuck-pod}
workload-paused: {scope: workload, title: "Its rollout or Job is held back by its own settings", runbook: stuck-objects}
pod-gated: {scope: workload, title: "A scheduling or readiness gate holds the pod", runbook: stuck-objects}
pod-rejected-by-node: {scope: workload, title: "The kubelet refuses its pods", runbook: stuck-objects}
deletion-stuck: {scope: workload, title: "A pod or claim stays Terminating", runbook: stuck-objects, depth: strain}
namespace-terminating: {scope: namespace, title: "The namespace stays Terminating", runbook: stuck-objects}

job-failed: {scope: workload, title: "A Job failed", runbook: jobs, depth: symptom, follows_callees: true, remedy: rerun-job}
job-held-by-sidecar: {scope: workload, title: "A sidecar keeps a finished Job running", runbook: jobs}
cronjob-not-running: {scope: workload, title: "A CronJob starts no runs", runbook: jobs}

custom-resource-failing: {scope: workload, title: "A custom resource reports a failure", runbook: custom-resource, depth: broad, explains_config: true}

pod-evicted: {scope: workload, title: "Pods evicted for exceeding their own disk limit", runbook: node}
node-pressure: {scope: node, title: "Node short of memory, disk or process ids", runbook: node, depth: platform, remedy: cordon}
node-not-ready: {scope: node, title: "Node not ready", runbook: node, depth: platform}
kubelet-down: {scope: node, title: "Kubelet not running", runbook: node, depth: platform}
container-runtime-down: {scope: node, title: "Container runtime not running", runbook: node, depth: platform, remedy: cordon}
scheduler-down: {scope: node, title: "Scheduler not running", runbook: control-plane, depth: platform}
controller-manager-down: {scope: node, title: "Controller manager not running", runbook: control-plane, depth: platform}
