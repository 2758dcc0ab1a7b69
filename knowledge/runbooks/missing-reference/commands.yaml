- intent: See what $name refers to
  command: kubectl --context $context -n $namespace describe $kind/$name
- intent: Look for a ServiceAccount with a similar name
  command: kubectl --context $context -n $namespace get serviceaccounts
  causes: [service-account-missing]
- intent: Look for a ConfigMap with a similar name
  command: kubectl --context $context -n $namespace get configmaps
  causes: [configmap-missing]
- intent: See which Secret or key the kubelet misses
  command: kubectl --context $context -n $namespace get events --field-selector type=Warning
  causes: [secret-missing]
- intent: Create the ServiceAccount; its roles and cloud bindings are separate
  command: kubectl --context $context -n $namespace create serviceaccount $service_account
  causes: [service-account-missing]
- intent: Restore ConfigMap $configmap from FILE, if it is gone altogether
  command: kubectl --context $context -n $namespace create configmap $configmap --from-file=FILE
  causes: [configmap-missing]
- intent: Restore Secret $secret from FILE (KEY=value lines), if it is gone altogether
  command: kubectl --context $context -n $namespace create secret generic $secret --from-env-file=FILE
  causes: [secret-missing]
- intent: If a release brought the reference, go back one revision
  command: kubectl --context $context -n $namespace rollout undo $kind/$name
  causes: [service-account-missing, configmap-missing, secret-missing]
