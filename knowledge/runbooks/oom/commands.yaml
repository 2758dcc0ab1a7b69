- intent: Read the last words of the killed container
  command: kubectl --context $context -n $namespace logs $pod -c $container --previous --tail=100
  causes: [oom-killed]
- intent: See its limits and heap settings
  command: kubectl --context $context -n $namespace describe $kind/$name
- intent: Raise the limit of $container to MEMORY; this replaces the pods
  command: kubectl --context $context -n $namespace set resources $kind/$name -c $container --limits=memory=MEMORY
  causes: [oom-killed]
- intent: Buy time by restarting the pods in turn
  command: kubectl --context $context -n $namespace rollout restart $kind/$name
  causes: [memory-leak]
- intent: If it began with a release, go back one revision
  command: kubectl --context $context -n $namespace rollout undo $kind/$name
- intent: Watch the new pods come up
  command: kubectl --context $context -n $namespace rollout status $kind/$name --timeout=5m
