positive:
  certificate-for-another-name: recorded
negative:
  secret-is-synced:
    expect: no fault
    alert: KubeDeploymentReplicasMismatch deployment=api
    objects:
      ExternalSecret/api-keys:
        apiVersion: external-secrets.io/v1beta1
        status: {conditions: [{type: Ready, status: "True", reason: SecretSynced, message: Secret was synced, lastTransitionTime: -2d}]}
boundary:
  certificate-is-being-issued:
    expect: no fault
    alert: KubeDeploymentReplicasMismatch deployment=api
    objects:
      Certificate/api:
        apiVersion: cert-manager.io/v1
        metadata: {creationTimestamp: -15s}
        spec: {secretName: api-tls, dnsNames: [api.example.com]}
        status:
          conditions:
            - {type: Ready, status: "False", reason: DoesNotExist, message: Issuing certificate as Secret does not exist, lastTransitionTime: -15s}
