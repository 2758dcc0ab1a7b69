# Set aside for a first score, and written without sight of the checks. Do not read on if you work on diagnosis.
# These scenarios are model-labelled.

storefront-runs-out-of-descriptors:
  family: descriptors
  inject: |
    kubectl exec deploy/storefront -- sh -c 'idle=$(for n in $(seq 20); do ls /proc/1/fd | wc -l; sleep 0.4; done | sort -n | head -1)
      prlimit --pid 1 --nofile=$((idle + 1))'
  page: &errors {alertname: ShopErrorRateHigh}
  culprit: storefront
  cause: application-errors
  says: EMFILE|too many open files

write-ahead-log-fills-the-disk:
  family: replication
  inject: |
    sql "SELECT pg_create_physical_replication_slot('standby_1', true)"
    sql 'ALTER SYSTEM SET archive_timeout = 2'
    sql 'SELECT pg_reload_conf()'
  page: *errors
  culprit: postgres
  cause: application-errors
  says: No space left on device
commits-wait-for-a-missing-standby:
  family: replication
  inject: |
    sql "ALTER SYSTEM SET synchronous_standby_names = 'standby_1'"
    sql 'SELECT pg_reload_conf()'
  page: {alertname: HighErrorRate, service: orders}
  culprit: postgres
  cause: slow-workload
  says: synchronous|standby|lock timeout|waiting for \w*Lock|holding the lock
queue-wants-a-replica-beside-a-release:
  family: replication
  inject: |
    release orders 2.3.7
    sleep 40
    kubectl exec queue-0 -c redis -- redis-cli config set min-replicas-to-write 1
  page: *errors
  culprit: queue
  cause: database-read-only
  says: NOREPLICAS|Not enough good replicas
  segments: &unrelated {change: unrelated}

gateway-keeps-an-old-address:
  family: service-wiring
  inject: |
    kubectl delete service storefront
    kubectl expose deployment storefront --port 8080
  page: &slow {alertname: ShopSlow}
  culprit: gateway
  cause: dependency-wrong-address
  says: No route to host|while connecting to upstream
selector-names-a-new-label:
  family: service-wiring
  inject: >-
    kubectl patch service basket -p '{"spec": {"selector": {"track": "stable"}}}'
  page: *errors
  culprit: basket
  cause: service-selector-unmatched
  says: selector|track.{1,4}stable|no (ready )?endpoints
deleted-service-was-put-back:
  family: service-wiring
  inject: kubectl delete service payments
  page: {alertname: HighErrorRate, service: orders}
  recover: kubectl expose deployment payments --port 8080

first-nameserver-is-gone:
  family: dns
  inject: >-
    kubectl patch deployment payments -p '{"spec": {"template": {"spec": {"dnsPolicy": "None", "dnsConfig":
    {"nameservers": ["10.96.200.10", "10.244.0.1"], "options": [{"name": "timeout", "value": "1"}]}}}}}'
  page: *slow
  culprit: payments
  cause: slow-workload
  says: dnsConfig|dnsPolicy|nameserver|10\.96\.200\.10
pod-uses-the-nodes-resolver:
  family: dns
  inject: >-
    kubectl patch deployment orders -p '{"spec": {"template": {"spec": {"dnsPolicy": "Default"}}}}'
  page: *errors
  culprit: orders
  cause: pod-dns-broken
  says: dnsPolicy|name resolution|NameResolution|Failed to resolve

cache-cannot-save-after-hardening:
  family: read-only-files
  inject: >-
    kubectl patch deployment cache -p '{"spec": {"template": {"spec": {"containers":
    [{"name": "redis", "securityContext": {"readOnlyRootFilesystem": true}}]}}}}'
  page: *errors
  culprit: cache
  cause: database-read-only
  says: MISCONF|Read-only file system|readOnlyRootFilesystem|unable to persist|Background saving error
labels-mounted-read-only:
  family: read-only-files
  inject: >-
    kubectl patch deployment fulfilment --type json -p
    '[{"op": "add", "path": "/spec/template/spec/containers/0/volumeMounts/0/readOnly", "value": true}]'
  page: &backlog {alertname: OrdersNotShipping}
  culprit: fulfilment
  cause: volume-permission-denied
  says: Read-only file system|readOnly

canary-selects-a-missing-database:
  family: new-versions
  inject: |
    kubectl patch deployment basket --dry-run=client -o yaml -p '{
      "metadata": {"name": "basket-canary", "uid": null, "resourceVersion": null, "annotations": null},
      "spec": {"selector": {"matchLabels": {"track": "canary"}}, "template": {"metadata": {"labels": {"track": "canary"}},
        "spec": {"containers": [{"name": "basket", "image": "registry.example.com/shop/basket:1.8.0",
          "env": [{"name": "CACHE_URL", "value": "redis://cache:6379/16"}]}]}}}}' | kubectl create -f -
  page: *errors
  culprit: basket-canary
  cause: application-errors
  says: DB index is out of range|6379/16
slim-image-cannot-start:
  family: new-versions
  inject: release payments 4.1.0-slim
  page: &restarts {alertname: KubeContainerRestarting}
  culprit: payments
  cause: application-errors
  says: invalid literal for int|ValueError

rate-limit-counts-everyone-together:
  family: proxies
  inject: |
    kubectl get configmap gateway -o yaml | sed 's|^    server {|    limit_req_zone $server_port zone=api:1m rate=1r/s;\n&|
      s|location /api/ {|& limit_req zone=api burst=5 nodelay;|' | kubectl replace -f -
    kubectl rollout restart deployment/gateway
  page: *errors
  culprit: gateway
  cause: application-errors
  says: limiting requests|limit_req
egress-proxy-does-not-exist:
  family: proxies
  inject: kubectl set env deployment/payments HTTPS_PROXY=http://egress-proxy:3128
  page: {alertname: HighErrorRate, service: orders}
  culprit: payments
  cause: dependency-wrong-address
  says: ProxyError|connect to proxy|egress-proxy|HTTPS_PROXY

host-rules-narrowed-beside-a-release:
  family: access-rules
  inject: |
    release catalog 3.1.5
    sleep 40
    kubectl exec postgres-0 -- sed -i 's|^host all all all|host all all 10.42.0.0/16|' /var/lib/postgresql/data/pg_hba.conf
    sql 'SELECT pg_reload_conf()'
  page: *errors
  culprit: postgres
  cause: application-errors
  says: pg_hba
  segments: *unrelated
rotation-renamed-a-secret-key:
  family: access-rules
  inject: |
    kubectl patch secret database --type json -p '[{"op": "move", "from": "/data/catalog", "path": "/data/catalog-password"}]'
    kubectl delete pod -l app=catalog --wait=false
  page: *errors
  culprit: catalog
  cause: secret-missing
  says: find key catalog|CreateContainerConfigError|key\W+catalog

slow-trigger-beside-a-flag:
  family: triggers
  inject: |
    flag page_size 24
    sleep 20
    sql 'CREATE FUNCTION score_order() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(1.2 + random()); RETURN NEW; END $$;
      CREATE TRIGGER score_order BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION score_order()'
  page: *slow
  culprit: postgres
  cause: slow-workload
  says: 'INSERT INTO orders|duration: \S+ ms'
  segments: *unrelated

consumer-reads-another-database:
  family: addresses
  inject: kubectl set env deployment/fulfilment QUEUE_URL=redis://queue:6379/1
  page: *backlog
  culprit: fulfilment
  cause: application-errors
  says: 6379/1|QUEUE_URL
catalog-aims-at-a-poolers-port:
  family: addresses
  inject: kubectl set env deployment/catalog PGPORT=6432
  page: *errors
  culprit: catalog
  cause: database-wrong-port
  says: \b6432\b|PGPORT
storefront-calls-the-wrong-service:
  family: addresses
  inject: kubectl set env deployment/storefront CATALOG_URL=http://catalogue:8080
  page: *errors
  culprit: storefront
  cause: dependency-wrong-address
  says: catalogue|ENOTFOUND|CATALOG_URL
report-names-the-wrong-database:
  family: addresses
  prepare: >-
    kubectl patch cronjob sales-report -p '{"spec": {"schedule": "* * * * *"}}'
  inject: kubectl set env cronjob/sales-report PGDATABASE=shop_reporting
  page: {alertname: KubeJobFailed}
  culprit: sales-report
  cause: application-errors
  says: shop_reporting
wrong-scheme-was-rolled-back:
  family: addresses
  inject: kubectl set env deployment/storefront ORDERS_URL=https://orders:8080
  page: *errors
  recover: kubectl rollout undo deployment/storefront

liveness-probe-aims-at-an-admin-port:
  family: probe-ports
  inject: >-
    kubectl patch deployment orders -p '{"spec": {"template": {"spec": {"containers": [{"name": "orders",
    "livenessProbe": {"httpGet": {"path": "/healthz", "port": 8081}, "initialDelaySeconds": 15}}]}}}}'
  page: *restarts
  culprit: orders
  cause: liveness-probe-wrong-port
  says: liveness|\b8081\b

frozen-worker-was-replaced:
  family: pauses
  inject: kubectl exec deploy/catalog -- sh -c 'kill -STOP $(cat /proc/1/task/1/children)'
  page: *errors
cache-writes-were-paused:
  family: pauses
  inject: kubectl exec deploy/cache -- redis-cli client pause 300000 write
  page: *errors
  recover: kubectl exec deploy/cache -- redis-cli client unpause
consumer-was-slow-to-start:
  family: pauses
  inject: >-
    kubectl patch deployment fulfilment -p '{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null},
    "template": {"spec": {"initContainers": [{"name": "warm-up", "image": "busybox:1.36", "command": ["sleep", "100"]}]}}}}'
  page: *backlog

quota-was-raised:
  family: quotas
  prepare: kubectl create quota pods --hard pods=10
  inject: kubectl scale deployment/storefront --replicas 2
  page: {alertname: KubeDeploymentReplicasMismatch, deployment: storefront}
  recover: |
    kubectl patch quota pods -p '{"spec": {"hard": {"pods": "20"}}}'
    kubectl rollout status deployment/storefront --timeout 200s
