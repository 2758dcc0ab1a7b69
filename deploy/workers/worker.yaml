apiVersion: v1
kind: ServiceAccount
metadata:
  name: sreagent-worker
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: sreagent-worker-reads
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: sreagent-reader}
subjects:
  - {kind: ServiceAccount, name: sreagent-worker, namespace: sreagent}
---
# A volume each, for its keys and for audit records that the server has not collected yet.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sreagent-production
spec:
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: sreagent-worker, cell: production}
  template:
    metadata:
      labels: {app: sreagent-worker, cell: production}
    spec:
      serviceAccountName: sreagent-worker
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: sreagent:0.2.0
          args: [worker, --cell=production]
          env:
            - {name: SREAGENT_HOME, value: /state}
            - {name: KUBECONFIG, value: /config/kubeconfig.yaml}
            - {name: HOME, value: /tmp}
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: config, mountPath: /state/config.yaml, subPath: config.yaml}
            - {name: config, mountPath: /config}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: sreagent}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
