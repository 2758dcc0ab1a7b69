- intent: See what $name refers to
  command: kubectl --context $context -n $namespace describe $kind/$name
- intent: Restart the pods, so that they read the new value
  command: kubectl --context $context -n $namespace rollout restart $kind/$name
