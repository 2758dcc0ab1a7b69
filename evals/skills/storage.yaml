positive:
  claim-of-unknown-class: recorded
  claim-was-never-made:
    expect: claim-missing on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        spec: &mounts {volumes: [{name: uploads, persistentVolumeClaim: {claimName: uploads}}]}
        pods: [{unscheduled: '0/3 nodes are available: persistentvolumeclaim "uploads" not found.'}]
  provisioner-is-refused:
    expect: claim-unbound on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        spec: *mounts
        pods: [{unscheduled: 'running PreBind plugin "VolumeBinding": binding volumes: context deadline exceeded'}]
    objects:
      PersistentVolumeClaim/uploads:
        metadata: {creationTimestamp: -14m, annotations: {volume.kubernetes.io/selected-node: node-b}}
        spec: &claim {storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 20Gi}}}
        status: {phase: Pending}
      Event/uploads.1:
        involvedObject: {kind: PersistentVolumeClaim, name: uploads}
        type: Warning
        reason: ProvisioningFailed
        message: 'failed to provision volume with StorageClass "gp3": rpc error: code = Internal desc = Could not create volume: UnauthorizedOperation: You are not authorized to perform this operation.'
        firstTimestamp: -14m
        lastTimestamp: -1m
  disk-is-attached-elsewhere:
    expect: volume-mount-failed on api
    alert: KubeContainerWaiting pod=api
    workloads:
      api:
        spec: *mounts
        pods:
          - waiting: ContainerCreating
            events:
              FailedAttachVolume: Multi-Attach error for volume "pvc-3f1a" Volume is already exclusively attached to one node and can't be attached to another
    objects:
      PersistentVolumeClaim/uploads: {spec: {volumeName: pvc-3f1a, storageClassName: gp3}, status: {phase: Bound}}
      PersistentVolume/pvc-3f1a: {spec: {claimRef: {namespace: shop, name: uploads}}, status: {phase: Bound}}
  released-disk-cannot-be-deleted:
    expect: volume-reclaim-failed on shop
    alert: KubePersistentVolumeErrors namespace= persistentvolume=pvc-3f1a
    objects:
      PersistentVolume/pvc-3f1a:
        spec: {persistentVolumeReclaimPolicy: Delete, claimRef: {namespace: shop, name: uploads}}
        status: {phase: Failed, message: 'error getting deleter volume plugin for volume "pvc-3f1a": no deletable volume plugin matched'}
negative:
  claim-waits-for-its-first-pod:
    expect: no fault
    alert: KubeDeploymentReplicasMismatch deployment=api
    objects: &waiting {PersistentVolumeClaim/uploads: {spec: *claim, status: {phase: Pending}}}
boundary:
  claim-waits-for-a-pod-that-fits-nowhere:
    expect: insufficient-cpu on api
    alert: KubePodNotReady pod=api
    workloads:
      api:
        spec: *mounts
        container: {resources: {requests: {cpu: "8"}}}
        pods: [{unscheduled: "0/3 nodes are available: 3 Insufficient cpu."}]
    objects: *waiting
