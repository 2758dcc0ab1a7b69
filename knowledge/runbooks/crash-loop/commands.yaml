- intent: Read the log of the container that exited
  command: kubectl --context $context -n $namespace logs $pod -c $container --previous --tail=100
- intent: See exit codes, commands and events
  command: kubectl --context $context -n $namespace describe pod $pod
- intent: See the revisions
  command: kubectl --context $context -n $namespace rollout history $kind/$name
- intent: If it began with a release, go back one revision
  command: kubectl --context $context -n $namespace rollout undo $kind/$name
- intent: Watch the new pods come up
  command: kubectl --context $context -n $namespace rollout status $kind/$name --timeout=5m
