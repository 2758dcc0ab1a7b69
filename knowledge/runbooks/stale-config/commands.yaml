- intent: See what $name refers to
  command: kubectl --context $context -n $namespace describe $kind/$name
- intent: Restart the pods, so that they read the new value
  command: kubectl --context $context -n $namespace rollout restart $kind/$name
  causes: [configmap-stale, secret-stale]
- intent: Remove $key from the pod's own variables, so that the ConfigMap counts
  command: kubectl --context $context -n $namespace set env $kind/$name -c $container $key-
  causes: [configmap-overridden]
