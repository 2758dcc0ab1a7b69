# The pod's own ServiceAccount, as a context that kubectl can be pinned to.
apiVersion: v1
kind: Config
current-context: this-cluster
contexts:
  - name: this-cluster
    context: {cluster: this-cluster, user: pod}
clusters:
  - name: this-cluster
    cluster:
      server: https://kubernetes.default.svc
      certificate-authority: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
users:
  - name: pod
    user: {tokenFile: /var/run/secrets/kubernetes.io/serviceaccount/token}
