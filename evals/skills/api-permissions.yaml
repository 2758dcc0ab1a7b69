positive:
  no-role-at-all:
    expect: rbac-permission-missing on api
    alert: HighErrorRate service=api
    workloads: &refused
      api:
        spec: {serviceAccountName: api}
        log:
          - &line 'E0301 reflector.go:150] Failed to watch *v1.ConfigMap: failed to list *v1.ConfigMap: configmaps is forbidden: User "system:serviceaccount:shop:api" cannot list resource "configmaps" in API group "" in the namespace "shop"'
    objects: {ServiceAccount/api: {}}
negative:
  role-was-added-since:
    expect: no fault
    alert: KubeDeploymentReplicasMismatch deployment=api
    workloads:
      api: {spec: {serviceAccountName: api}, log: [{say: *line, from: -35m, until: -25m}]}
    objects:
      ServiceAccount/api: {}
      Role/reader: {rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}]}
      RoleBinding/reader: &binding
        roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
        subjects: [{kind: ServiceAccount, name: api, namespace: shop}]
boundary:
  role-lacks-one-verb:
    expect: rbac-permission-missing on api
    alert: HighErrorRate service=api
    workloads: *refused
    objects:
      ServiceAccount/api: {}
      Role/reader: {rules: [{apiGroups: [""], resources: [configmaps], verbs: [get, watch]}]}
      RoleBinding/reader: *binding
