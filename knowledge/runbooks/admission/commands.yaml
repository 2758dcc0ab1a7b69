- intent: Read the refusal in full
  command: kubectl --context $context -n $namespace get events --field-selector reason=FailedCreate
- intent: Find the webhook's Service and failure policy
  command: kubectl --context $context get validatingwebhookconfigurations,mutatingwebhookconfigurations -o 'custom-columns=NAME:.metadata.name,WEBHOOK:.webhooks[*].name,SERVICE:.webhooks[*].clientConfig.service.name,IN:.webhooks[*].clientConfig.service.namespace,ON_FAILURE:.webhooks[*].failurePolicy'
  causes: [admission-webhook-blocking]
- intent: See the namespace's Pod Security labels
  command: kubectl --context $context get namespace $namespace --show-labels
  causes: [admission-policy-blocking]
- intent: If a release brought the refused spec, go back one revision
  command: kubectl --context $context -n $namespace rollout undo $kind/$name
