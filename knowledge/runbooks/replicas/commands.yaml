- intent: See the replica counts
  command: kubectl --context $context -n $namespace get $kind/$name
- intent: Read the autoscaler's conditions
  command: kubectl --context $context -n $namespace describe horizontalpodautoscaler $autoscaler
  causes: [autoscaler-maxed, autoscaler-failing]
- intent: See whether the metrics API is available
  command: kubectl --context $context get apiservices
  causes: [autoscaler-failing]
- intent: See what budget $budget allows
  command: kubectl --context $context -n $namespace describe poddisruptionbudget $budget
  causes: [disruption-budget-blocking]
- intent: Let the autoscaler go up to MAXIMUM
  command: kubectl --context $context -n $namespace patch horizontalpodautoscaler $autoscaler --type merge -p '{"spec":{"maxReplicas":MAXIMUM}}'
  causes: [autoscaler-maxed]
- intent: Run REPLICAS pods
  command: kubectl --context $context -n $namespace scale $kind/$name --replicas=REPLICAS
  causes: [scaled-to-zero, autoscaler-failing, disruption-budget-blocking]
