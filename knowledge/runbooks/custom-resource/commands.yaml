- intent: Read its conditions and events
  command: kubectl --context $context -n $namespace describe $kind/$name
- intent: See whether others of its kind fail too
  command: kubectl --context $context get $kind -A
