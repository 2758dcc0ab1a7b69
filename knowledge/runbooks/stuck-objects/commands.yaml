- intent: See the state, conditions and finalizers of $name
  command: kubectl --context $context -n $namespace describe $kind/$name
- intent: See what holds $pod
  command: kubectl --context $context -n $namespace describe pod $pod
- intent: Delete $pod, so that it is made again from the wanted template
  command: kubectl --context $context -n $namespace delete pod $pod
  causes: [statefulset-rollout-stuck]
- intent: If it should not be held back, change the setting that holds it
  command: kubectl --context $context -n $namespace edit $kind/$name
  causes: [workload-paused]
- intent: Only if the finalizer's controller is gone for good, release $pod
  command: kubectl --context $context -n $namespace patch pod $pod --type merge -p '{"metadata":{"finalizers":null}}'
  causes: [deletion-stuck]
