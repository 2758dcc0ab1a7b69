positive:
  bad-rollout-errors: recorded
  password-rotated-under-the-pods:
    expect: secret-stale on api
    alert: HighErrorRate service=api
    workloads:
      api:
        container:
          env:
            - {name: DATABASE_URL, value: "postgres://postgres:5432/shop"}
            - {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db-login, key: password}}}
        log: ['ERROR [HikariPool-1] org.postgresql.util.PSQLException: FATAL: password authentication failed for user "shop"']
    objects:
      Secret/db-login:
        metadata:
          managedFields: [{manager: external-secrets, operation: Update, time: -13m, fieldsV1: {"f:data": {"f:password": {}}}}]
        type: Opaque
        data: {password: ""}
  new-limit-waits-for-a-restart:
    expect: configmap-stale on api
    words: I changed the rate limit, but api still uses the old one
    workloads:
      api: {container: {envFrom: [{configMapRef: {name: limits}}]}}
    objects:
      ConfigMap/limits:
        metadata:
          managedFields: [{manager: kubectl-edit, operation: Update, time: -13m, fieldsV1: {"f:data": {"f:RATE_LIMIT": {}}}}]
        data: {RATE_LIMIT: "100"}
  pod-sets-the-same-variable:
    expect: configmap-overridden on api
    words: api ignores the RATE_LIMIT in its config, even after a restart
    workloads:
      api: {container: {envFrom: [{configMapRef: {name: limits}}], env: [{name: RATE_LIMIT, value: "10"}]}}
    objects:
      ConfigMap/limits: {data: {RATE_LIMIT: "100"}}
negative:
  clean-release-and-a-flaky-check: recorded
boundary:
  bad-rollout-undone: recorded
