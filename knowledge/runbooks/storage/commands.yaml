- intent: See the namespace's claims
  command: kubectl --context $context -n $namespace get persistentvolumeclaims
  causes: [claim-missing, volume-already-bound, claim-selector-unmatched, claim-storage-class-unmatched,
    claim-capacity-unmatched, claim-access-mode-unmatched, claim-unbound, volume-mount-failed, volume-filling,
    volume-permission-denied]
- intent: Read the events of claim $claim
  command: kubectl --context $context -n $namespace describe persistentvolumeclaim $claim
  causes: [volume-already-bound, claim-selector-unmatched, claim-storage-class-unmatched,
    claim-capacity-unmatched, claim-access-mode-unmatched, claim-unbound, volume-mount-failed, volume-filling,
    volume-permission-denied]
- intent: Compare with the volumes and classes
  command: kubectl --context $context get persistentvolumes,storageclasses
  causes: [volume-already-bound, claim-selector-unmatched, claim-storage-class-unmatched,
    claim-capacity-unmatched, claim-access-mode-unmatched, claim-unbound, volume-reclaim-failed]
- intent: See who holds volume $volume, and its reclaim policy
  command: kubectl --context $context describe persistentvolume $volume
  causes: [volume-already-bound, volume-reclaim-failed]
- intent: Read the attach and mount errors
  command: kubectl --context $context -n $namespace describe pod $pod
  causes: [volume-mount-failed]
- intent: See which node holds each disk
  command: kubectl --context $context get volumeattachments
  causes: [volume-mount-failed]
- intent: Restore the claim from its manifest, FILE
  command: kubectl --context $context -n $namespace apply -f FILE
  causes: [claim-missing]
- intent: Grow claim $claim to SIZE; this cannot be undone
  command: kubectl --context $context -n $namespace patch persistentvolumeclaim $claim --type merge -p '{"spec":{"resources":{"requests":{"storage":"SIZE"}}}}'
  causes: [volume-filling]
- intent: Let group GID write to the volumes; this restarts the pods
  command: kubectl --context $context -n $namespace patch $kind/$name --type merge -p '{"spec":{"template":{"spec":{"securityContext":{"fsGroup":GID}}}}}'
  causes: [volume-permission-denied]
