# One server that triages its own cluster. See docs/team.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sreagent
resources: [namespace.yaml, rbac.yaml, server.yaml]
configMapGenerator:
  - name: sreagent
    files: [config.yaml, kubeconfig.yaml]
