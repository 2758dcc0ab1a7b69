- intent: See which names and ports exist
  command: kubectl --context $context -n $namespace get services
- intent: See the client's settings
  command: kubectl --context $context -n $namespace describe $kind/$name
  causes: [dependency-wrong-address, variable-not-expanded]
- intent: If $setting is a variable, set it to the right VALUE; this replaces the pods
  command: kubectl --context $context -n $namespace set env $kind/$name -c $container $setting=VALUE
  causes: [dependency-wrong-address, variable-not-expanded]
- intent: If a release changed the address, go back one revision
  command: kubectl --context $context -n $namespace rollout undo $kind/$name
  causes: [dependency-wrong-address, variable-not-expanded]
- intent: Restart the client, so that it looks the Service up again
  command: kubectl --context $context -n $namespace rollout restart $kind/$name
  causes: [dependency-stale-address]
- intent: Restore the Service from its manifest, FILE
  command: kubectl --context $context -n $namespace apply -f FILE
  causes: [service-missing]
