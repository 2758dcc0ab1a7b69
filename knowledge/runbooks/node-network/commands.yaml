- intent: See what runs on it, network agents included
  command: kubectl --context $context get pods -A -o wide --field-selector spec.nodeName=$name
- intent: If kube-proxy runs as a pod, have it made again on this node
  command: kubectl --context $context -n kube-system delete pod -l k8s-app=kube-proxy --field-selector spec.nodeName=$name
  causes: [kube-proxy-down]
- intent: Keep new pods off it
  command: kubectl --context $context cordon $name
- intent: If the other nodes have room, move its pods away
  command: kubectl --context $context drain $name --ignore-daemonsets --timeout=10m
