# The server, and workers for the production cell. Copy worker.yaml for each other cell.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: sreagent
resources: [../base, worker.yaml]
configMapGenerator:
  - name: sreagent
    behavior: merge
    files: [config.yaml]
