- intent: See the Ingress rules and their backends
  command: kubectl --context $context -n $namespace describe ingresses
- intent: See which backends exist
  command: kubectl --context $context -n $namespace get services,endpointslices
- intent: Read the ROUTE's status, if it is an HTTPRoute
  command: kubectl --context $context -n $namespace describe httproute ROUTE
  causes: [route-not-accepted]
- intent: Mend the rule in the KIND/NAME that the diagnosis names
  command: kubectl --context $context -n $namespace edit KIND/NAME
