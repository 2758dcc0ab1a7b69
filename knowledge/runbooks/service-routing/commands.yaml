- intent: See the selector, ports and endpoints of $service
  command: kubectl --context $context -n $namespace describe service $service
- intent: Compare with the pods' labels
  command: kubectl --context $context -n $namespace get pods --show-labels
  causes: [service-selector-unmatched, service-selector-too-wide, service-without-backend]
- intent: See the Services and their addresses
  command: kubectl --context $context -n $namespace get services
  causes: [load-balancer-pending]
- intent: Compare with the containers' ports
  command: kubectl --context $context -n $namespace describe $kind/$name
  causes: [service-wrong-target-port, service-wrong-protocol, listens-on-loopback]
- intent: Select the pods of $name
  command: kubectl --context $context -n $namespace set selector service $service $wanted
  causes: [service-selector-unmatched, service-selector-too-wide]
- intent: Send port $port to $wanted
  command: kubectl --context $context -n $namespace patch service $service -p '{"spec":{"ports":[{"port":'$port',"targetPort":'$wanted'}]}}'
  causes: [service-wrong-target-port]
- intent: Fix the port's protocol
  command: kubectl --context $context -n $namespace edit service $service
  causes: [service-wrong-protocol]
