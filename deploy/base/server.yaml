# Needs two Secrets: `sreagent` with SREAGENT_WEBHOOK_TOKEN, and `sreagent-tls`.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: sreagent
spec:
  # The store is one SQLite file. Alertmanager sends again while the pod restarts.
  replicas: 1
  serviceName: sreagent
  selector:
    matchLabels: {app: sreagent}
  template:
    metadata:
      labels: {app: sreagent}
    spec:
      serviceAccountName: sreagent-server
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          image: sreagent:0.2.0
          args: [serve, --listen=0.0.0.0, --port=8471, --tls-cert=/tls/tls.crt, --tls-key=/tls/tls.key]
          ports:
            - {name: https, containerPort: 8471}
          env:
            - {name: SREAGENT_HOME, value: /state}
            - {name: KUBECONFIG, value: /config/kubeconfig.yaml}
            - {name: HOME, value: /tmp}
          envFrom:
            - secretRef: {name: sreagent}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /state}
            - {name: config, mountPath: /state/config.yaml, subPath: config.yaml}
            - {name: config, mountPath: /config}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: sreagent}}
        - {name: tls, secret: {secretName: sreagent-tls}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: sreagent
spec:
  selector: {app: sreagent}
  ports:
    - {name: https, port: 8471, targetPort: https}
