- intent: See every line of the namespace's quotas
  command: kubectl --context $context -n $namespace describe resourcequota
- intent: See what was refused, and how much it asked for
  command: kubectl --context $context -n $namespace get events --field-selector reason=FailedCreate
- intent: See which pods hold the quota
  command: kubectl --context $context -n $namespace get pods -o 'custom-columns=POD:.metadata.name,PHASE:.status.phase,CPU:.spec.containers[*].resources.requests.cpu,MEMORY:.spec.containers[*].resources.requests.memory'
  causes: [quota-cpu-exceeded, quota-memory-exceeded, quota-pods-exceeded]
- intent: See which claims hold the quota
  command: kubectl --context $context -n $namespace get persistentvolumeclaims
  causes: [quota-storage-exceeded]
- intent: See which Services hold the quota
  command: kubectl --context $context -n $namespace get services
  causes: [quota-services-exceeded]
- intent: If the quota's owner agrees, raise $resource to NEW_LIMIT
  command: kubectl --context $context -n $namespace patch resourcequota $quota --type merge -p '{"spec":{"hard":{"'$resource'":"NEW_LIMIT"}}}'
