# The lab has no Go, Ruby, .NET, PHP or Kafka. Python programs print their wordings.
freight-quoter-panics-after-a-release:
  namespace: freight
  page: why is lane-quoter crashing?
  workloads:
    lane-quoter:
      runs: python
      container: {image: "registry.example.com/shop/lane-quoter:2.7.4"}
      code: |
        import web
        web.log = lambda *_, **__: None
        def say(text): print(time.strftime("%Y/%m/%d %T"), text)
        def view(path):
            if random.random() < 0.2:
                say("error: fuel index is 2 days old, using last known value")
            if env["RELEASE"] == "2.8.0":
                print("panic: assignment to entry in nil map\n\ngoroutine 58 [running]:\n"
                      "freight/internal/rates.(*Memo).Put(0xc0001a2030, {0xc00011e0a8, 0x7}, 0x1f40)\n\t/src/internal/rates/memo.go:41 +0x8c\n"
                      "created by freight/internal/rates.(*Engine).Quote in goroutine 57\n\t/src/internal/rates/engine.go:112 +0x1d4")
                os._exit(2)
            say(f"quoted {path} carriers={random.randint(2, 6)}")
            return 200
        say(f"lane-quoter {env['RELEASE']} listening on :8080")
        serve(view)
    shipper-api: {runs: nginx, code: "location / { proxy_pass http://lane-quoter:8080; }"}
  visits: ["GET shipper-api:8080/lanes/#"]
  inject: release lane-quoter 2.8.0
  wait: 100
  culprit: lane-quoter
  cause: bad-rollout
  says: nil map|panic|2\.8\.0

pension-statements-fill-the-heap:
  namespace: pensions
  page: {alertname: ErrorBudgetBurnFast, service: member-site, summary: member-site burns its 30 day error budget in under 2 days}
  workloads:
    statements:
      runs: java
      container: {resources: {requests: {cpu: 10m, memory: 128Mi}, limits: {memory: 512Mi}}}
      code: |
        import java.util.*;
        public class Main {
          static final List<byte[]> fonts = new ArrayList<>();
          static int render() {
            byte[] canvas = new byte[12_000_000];
            if (new java.io.File("/tmp/leak").exists()) fonts.add(canvas);
            return canvas.length / 4_000_000;
          }
          static void log(String level, String text) { System.out.println(java.time.Instant.now() + " " + level + " 1 --- [nio-8080-exec-1] c.e.pensions.StatementController : " + text); }
          public static void main(String[] args) throws Exception {
            var server = com.sun.net.httpserver.HttpServer.create(new java.net.InetSocketAddress(8080), 0);
            server.createContext("/", exchange -> {
              int status = 200;
              try { log(" INFO", "Rendered " + exchange.getRequestURI() + ", " + render() + " pages"); }
              catch (OutOfMemoryError error) {
                status = 500;
                log("ERROR", "Request processing failed");
                new RuntimeException("Handler dispatch failed", error).printStackTrace(System.out);
              }
              exchange.sendResponseHeaders(status, -1);
              exchange.close();
            });
            server.start();
          }
        }
    member-site:
      runs: node
      env: {STATEMENTS_URL: "http://statements:8080", FOOTER_YEAR: "2026"}
      code: serve(path => call(env.STATEMENTS_URL + path));
  visits: ["GET member-site:8080/members/#/statement"]
  inject: |
    setenv member-site FOOTER_YEAR=2027
    kubectl exec deploy/statements -- touch /tmp/leak
  wait: 100
  alert_after: 65
  culprit: statements
  says: OutOfMemoryError|heap space

kennel-bookings-leak-their-pool:
  namespace: kennels
  page: owners get the "something went wrong" page when they book a stay
  workloads:
    pg: {runs: postgres, disk: 128Mi, code: "CREATE TABLE stays (id serial);"}
    bookings:
      runs: python
      database: pg
      env: {RAILS_ENV: production, RAILS_MAX_THREADS: "5"}
      container: {image: "registry.example.com/shop/bookings:41.0"}
      code: |
        import uuid, web
        web.log = lambda *_, **__: None
        leaked = []
        def view(path):
            tag = uuid.uuid4()
            def say(level, text): print(f"{level[0]}, [{time.strftime('%FT%T')}.{random.randint(100000, 999999)} #1] {level:>5} -- : [{tag}] {text}")
            say("INFO", f'Started POST "{path}" for 10.244.0.1')
            if random.random() < 0.3:
                say("WARN", "DEPRECATION WARNING: Passing the class as positional argument is deprecated (called from <class:Stay> at /rails/app/models/stay.rb:9)")
            if len(leaked) >= 5:
                time.sleep(5)
                say("INFO", "Completed 500 Internal Server Error in 5004ms (ActiveRecord: 0.0ms)")
                say("FATAL", "\nActiveRecord::ConnectionTimeoutError (could not obtain a connection from the pool within 5.000 seconds (waited 5.002 seconds); all pooled connections were in use):\n\napp/controllers/stays_controller.rb:18:in `create'")
                return 500
            if os.path.exists("/tmp/leak"):
                leaked.append(connect())
            sql("INSERT INTO stays DEFAULT VALUES")
            say("INFO", f"Completed 201 Created in {random.randint(20, 70)}ms (ActiveRecord: 6.1ms)")
            return 201
        serve(view)
    www: {runs: nginx, code: "location / { proxy_pass http://bookings:8080; }"}
  visits: ["POST www:8080/dogs/#/stays"]
  inject: kubectl exec deploy/bookings -- touch /tmp/leak
  culprit: bookings
  says: ConnectionTimeoutError|connection from the pool|pooled connections

expenses-pin-an-old-signing-key:
  namespace: expenses
  page: {alertname: Http401RatioHigh, service: expense-bff, severity: warning, summary: Most requests to expense-bff are answered with 401}
  workloads:
    vendor:
      runs: python
      code: |
        serve(lambda path: "k-2027a" if os.path.exists("/tmp/rotated") else "k-2026d")
    reports-api:
      runs: python
      env: {ASPNETCORE_ENVIRONMENT: Production, Jwt__Authority: "http://expenses.vendor.example:8080", Jwt__SigningKeyId: k-2026d}
      container: {image: "registry.example.com/shop/reports-api:8.3.1"}
      code: |
        import web
        web.log = lambda *_, **__: None
        def view(path):
            kid, status = json.loads(call(env["Jwt__Authority"])), 200
            if kid != env["Jwt__SigningKeyId"]:
                status = 401
                print("info: Microsoft.AspNetCore.Authentication.JwtBearer.JwtBearerHandler[1]\n      Failed to validate the token.\n"
                      f"      Microsoft.IdentityModel.Tokens.SecurityTokenSignatureKeyNotFoundException: IDX10501: Signature validation failed. Unable to match key: kid: '{kid}'.\n"
                      "         at Microsoft.IdentityModel.JsonWebTokens.JsonWebTokenHandler.ValidateSignature(JsonWebToken jwtToken, TokenValidationParameters validationParameters)")
            if random.random() < 0.25:
                print("fail: OpenTelemetry.Exporter.Otlp[2]\n      Export batch dropped: queue is full")
            print(f"info: Microsoft.AspNetCore.Hosting.Diagnostics[2]\n      Request finished HTTP/1.1 GET http://reports-api:8080{path} - {status} 0 - {random.uniform(2, 20):.4f}ms")
            return status
        serve(view)
    expense-bff: {runs: nginx, code: "location / { proxy_pass http://reports-api:8080; }"}
  visits: ["GET expense-bff:8080/api/reports/#"]
  pause: 2
  inject: outside exec deploy/vendor -- touch /tmp/rotated
  culprit: reports-api
  says: IDX10501|Signature ?(validation|KeyNotFound)|match key|validate the token

florist-cart-exceeds-the-php-limit:
  namespace: florist
  page: users can't check out
  workloads:
    sessions: {runs: redis}
    storefront:
      runs: python
      env: {REDIS_URL: "redis://sessions"}
      config: {php.ini: "memory_limit = 256M\nmax_execution_time = 30\nexpose_php = Off\n"}
      container: {image: "registry.example.com/shop/storefront:6.4.2"}
      code: |
        import web
        web.log = lambda *_, **__: None
        small = "= 32M" in open("/etc/app/php.ini").read()
        def view(path):
            status = 200
            redis().incr("hits")
            print("NOTICE: PHP message: PHP Warning:  Undefined array key \"utm_source\" in /var/www/html/src/Tracking.php on line 27")
            if small and "checkout" in path:
                status = 500
                print("NOTICE: PHP message: PHP Fatal error:  Allowed memory size of 33554432 bytes exhausted (tried to allocate 4194312 bytes) in /var/www/html/src/Delivery/Postcodes.php on line 88")
            print(f'10.244.0.1 -  {time.strftime("%d/%b/%Y:%T +0000")} "GET /index.php{path}" {status}')
            return status
        serve(view)
    edge: {runs: nginx, code: "location / { proxy_pass http://storefront:8080; }"}
  visits: ["GET edge:8080/bouquets/#", "GET edge:8080/bouquets/#", "GET edge:8080/cart", "GET edge:8080/bouquets/#", "POST edge:8080/checkout/#"]
  pause: 0.8
  inject: |
    edit configmap/storefront-config 's/256M/32M/'
    restart storefront
  culprit: storefront
  cause: bad-config-change
  says: Allowed memory size|memory_limit

auction-store-cannot-save:
  namespace: auctions
  page: {alertname: BidsAcceptedDropped, summary: Accepted bids fell by more than 90%}
  workloads:
    bidbook: {runs: redis, disk: 4Mi, code: "--save 10 1"}
    bidding:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://bidbook"}
      code: |
        serve(lambda path: {"position": redis().rpush("bids", path)})
    saleroom:
      runs: node
      env: {LOG_FORMAT: pino, BIDDING_URL: "http://bidding:8080"}
      code: serve(path => call(env.BIDDING_URL + path));
  visits: ["POST saleroom:8080/lots/#/bids"]
  inject: kubectl exec bidbook-0 -- sh -c 'head -c 5000000 /dev/zero >/data/old.rdb || true'
  culprit: bidbook
  cause: volume-filling
  says: No space left|MISCONF|saving error|error saving|persist to disk

parcel-scans-run-out-of-ids:
  namespace: parcels
  page: depots say that scans stopped showing up in tracking. Nobody deployed anything as far as I know
  workloads:
    trackdb: {runs: postgres, disk: 128Mi, code: "CREATE TABLE scans (id serial PRIMARY KEY, parcel text);"}
    scan-writer:
      runs: python
      database: trackdb
      env: {LOG_FORMAT: logfmt}
      code: |
        def view(path):
            try:
                return sql("INSERT INTO scans (parcel) VALUES (%s) RETURNING id", path)
            except Exception as error:
                log("error", "could not store scan", sqlstate=getattr(error, "pgcode", ""))
                return 500
        serve(view)
    depot-api:
      runs: node
      env: {WRITER_URL: "http://scan-writer:8080"}
      code: serve(path => call(env.WRITER_URL + path));
    depot-ingress: {runs: nginx, code: "location / { proxy_pass http://depot-api:8080; }"}
  visits: ["POST depot-ingress:8080/scans/JD#"]
  inject: sql trackdb "SELECT setval('scans_id_seq', 2147483645)"
  culprit: trackdb
  says: maximum value of sequence|scans_id_seq|2147483647|2200H

clickstream-consumer-keeps-rebalancing:
  namespace: clickstream
  page: {alertname: KafkaConsumerGroupLag, consumergroup: sessionize, topic: page-views, severity: warning, summary: Lag of group sessionize keeps growing}
  workloads:
    collector:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: 400 if random.random() < 0.1 else 204)
    sessionizer:
      runs: python
      worker: true
      env: {GROUP_ID: sessionize, MAX_POLL_RECORDS: "100", MAX_POLL_INTERVAL_MS: "10000"}
      container: {image: "registry.example.com/shop/sessionizer:3.2.0"}
      code: |
        def say(level, text): print(f"[{time.strftime('%F %T')},{random.randint(100, 999)}] {level} [Consumer clientId=sessionize-1, groupId=sessionize] {text} (org.apache.kafka.clients.consumer.internals.ConsumerCoordinator)")
        records, offset, generation = int(env["MAX_POLL_RECORDS"]), 8841200, 17
        while records < 1000:
            time.sleep(2)
            offset += records
            say("INFO", f"Committed offset {offset} for partition page-views-0")
        offset += 8000
        while True:
            generation += 1
            say("INFO", f"Successfully joined group with generation Generation{{generationId={generation}, protocol='range'}}")
            say("INFO", f"Setting offset for partition page-views-0 to the committed offset FetchPosition{{offset={offset}}}")
            time.sleep(10)
            say("WARN", "consumer poll timeout has expired. This means the time between subsequent calls to poll() was longer than the configured max.poll.interval.ms")
            time.sleep(3)
            say("INFO", "Failing OffsetCommit request since the consumer is not part of an active group")
            say("INFO", "(Re-)joining group")
  visits: ["POST collector:8080/v1/views/#"]
  pause: 1
  inject: setenv sessionizer MAX_POLL_RECORDS=5000
  culprit: sessionizer
  cause: bad-config-change
  says: poll timeout|max.poll.(interval|records)|not part of an active group

customs-licence-has-expired:
  namespace: zoll
  page: Ausfuhranmeldungen gehen nicht mehr raus, was ist los?
  workloads:
    tarifierung:
      runs: python
      code: |
        import web
        web.log = lambda *_, **__: None
        def view(path):
            now = time.strftime("%d.%m.%Y %T")
            if os.path.exists("/tmp/expired"):
                print(f"{now} FEHLER [Lizenz] Die Lizenz für das Modul Zolltarif ist abgelaufen. Anfrage {path} wird abgewiesen.")
                return 503
            print(f"{now} INFO [Tarif] Warennummer für {path} ermittelt")
            return 200
        serve(view)
    anmeldung:
      runs: python
      env: {TARIF_URL: "http://tarifierung:8080"}
      code: |
        import web
        web.log = lambda *_, **__: None
        def view(path):
            now = time.strftime("%d.%m.%Y %T")
            if random.random() < 0.3:
                print(f"{now} WARNUNG [Adresse] Hausnummer fehlt, Angabe wird übernommen")
            try:
                call(env["TARIF_URL"] + path)
            except OSError:
                print(f"{now} FEHLER [Versand] Anmeldung {path} nicht übermittelt: Dienst tarifierung antwortet nicht wie erwartet")
                return 502
            print(f"{now} INFO [Versand] Anmeldung {path} übermittelt")
            return 200
        serve(view)
  visits: ["POST anmeldung:8080/sendungen/#"]
  inject: kubectl exec deploy/tarifierung -- touch /tmp/expired
  culprit: tarifierung
  says: Lizenz|abgelaufen

bakery-export-finds-a-stale-lock:
  namespace: bakery
  page: the ovens have not received new production orders for a few minutes, though the last runs are green
  workloads:
    order-desk:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        def view(path):
            if path == "/orders/open" and os.path.exists("/tmp/once"):
                os.remove("/tmp/once")
                return 503
            return {"trays": random.randint(1, 40)}
        serve(view)
    oven-feed:
      runs: sh
      schedule: "* * * * *"
      disk: 4Mi
      code: |
        if [ -e /data/feed.lock ]; then
          echo "$(date +%T) /data/feed.lock is held by $(cat /data/feed.lock), skipping this round"
          exit
        fi
        hostname >/data/feed.lock
        orders=$(curl -fsS http://order-desk:8080/orders/open)
        echo "$(date +%T) sent $orders to the ovens"
        rm /data/feed.lock
  visits: ["POST order-desk:8080/orders/#"]
  inject: kubectl exec deploy/order-desk -- touch /tmp/once
  wait: 200
  culprit: oven-feed
  says: feed\.lock|skipping this round

lettings-init-waits-for-an-old-name:
  namespace: lettings
  page: what is wrong with viewings?
  workloads:
    diary-store: {runs: redis}
    viewings:
      runs: python
      env: {REDIS_URL: "redis://diary-store"}
      pod:
        initContainers:
          - {name: wait-for-store, image: "busybox:1.36", env: [{name: STORE, value: diary-store}], command: [sh, -c, 'until nc -w 2 "$STORE" 6379 -e true; do echo "waiting for $STORE"; sleep 3; done']}
      code: |
        serve(lambda path: {"booked": redis().incr("viewings")})
    agent-app: {runs: nginx, code: "location / { proxy_pass http://viewings:8080; }"}
  visits: ["POST agent-app:8080/flats/#/viewings"]
  inject: |
    pod viewings '{initContainers: [{name: wait-for-store, env: [{name: STORE, value: redis-master}]}]}'
  wait: 100
  culprit: viewings
  cause: dependency-wrong-address
  says: redis-master

lab-results-sidecar-lacks-a-flag:
  namespace: pathology
  page: {alertname: TargetErrorRatio, job: clinician-portal, summary: clinician-portal fails more than half of its requests}
  workloads:
    results:
      runs: python
      env: {LOG_FORMAT: json, RECORDS_URL: "http://127.0.0.1:15001"}
      pod:
        initContainers:
          - {name: egress-proxy, image: "registry.example.com/shop/egress-proxy:1.9.2", restartPolicy: Always, command: [python3, /srv/main.py], args: [--listen=15001, --mtls-mode=strict], volumeMounts: [{name: app, mountPath: /srv}]}
      code: |
        import sys
        if sys.argv[1:]:
            if env["RELEASE"] == "2.0.0":
                time.sleep(2)
                print("flag provided but not defined: -mtls-mode\nUsage of egress-proxy:\n  -listen int\n    \tlocal port\n  -tls.mode string\n    \tstrict or permissive")
                sys.exit(2)
            env["PORT"] = "15001"
            serve(lambda path: 200)
        serve(lambda path: call(env["RECORDS_URL"] + path))
    clinician-portal:
      runs: node
      env: {LOG_FORMAT: pino, RESULTS_URL: "http://results:8080"}
      code: serve(path => call(env.RESULTS_URL + path));
  visits: ["GET clinician-portal:8080/specimens/#"]
  inject: kubectl set image deployment/results egress-proxy=registry.example.com/shop/egress-proxy:2.0.0
  wait: 100
  culprit: results
  cause: bad-rollout
  says: not defined|mtls-mode|egress-proxy

election-import-meets-a-bad-row:
  namespace: elections
  page: {alertname: KubeJobFailed, job_name: load-wards, severity: warning, summary: Job elections/load-wards failed to complete.}
  workloads:
    rolls: {runs: postgres, disk: 128Mi, code: "CREATE TABLE wards (id int, name text);"}
    station-finder:
      runs: python
      database: rolls
      code: |
        serve(lambda path: sql("SELECT count(*) FROM wards"))
  visits: ["GET station-finder:8080/stations/#"]
  inject: |
    kubectl create configmap wards-csv --from-literal=wards.csv="$(printf '1,Abbey\n2,Castle\n3,Mill Lane, East\n4,Quay')"
    kubectl create -f - <<'END'
    apiVersion: batch/v1
    kind: Job
    metadata: {name: load-wards}
    spec:
      backoffLimit: 1
      template:
        spec:
          restartPolicy: Never
          volumes: [{name: input, configMap: {name: wards-csv}}]
          containers:
            - name: load
              image: postgres:15
              command: [psql, -h, rolls, -U, app, -c, '\copy wards from /input/wards.csv csv']
              envFrom: [{secretRef: {name: station-finder-login}}]
              volumeMounts: [{name: input, mountPath: /input}]
    END
  culprit: load-wards
  cause: job-failed
  says: extra data after|Mill Lane

render-farm-is-over-its-quota:
  namespace: animation
  page: shots are not rendering since the compositor was resized
  prepare: kubectl create quota studio --hard=requests.memory=1Gi
  workloads:
    shots: {runs: redis}
    submitter:
      runs: python
      env: {LOG_FORMAT: glog, REDIS_URL: "redis://shots"}
      code: |
        serve(lambda path: log("info", "shot queued", depth=redis().rpush("shots", path)) or 202)
    compositor:
      runs: python
      worker: true
      env: {REDIS_URL: "redis://shots"}
      code: |
        every(1, lambda: (shot := redis().lpop("shots")) and log("info", f"rendered {shot}"), "render failed")
  visits: ["POST submitter:8080/shots/#"]
  inject: |
    container compositor 'resources: {requests: {memory: 2Gi}, limits: {memory: 2Gi}}'
  culprit: compositor
  cause: ""
  says: quota

bike-docks-service-targets-port-80:
  namespace: bikeshare
  page: {alertname: SyntheticCheckFailed, check: unlock-a-bike, summary: The unlock-a-bike journey has failed 5 times in a row}
  prepare: kubectl create deployment heatmap-poc --image=registry.example.com/labs/heatmap:0.1
  workloads:
    docks:
      runs: python
      env: {LOG_FORMAT: logfmt}
      code: |
        serve(lambda path: {"released": True})
    rides:
      runs: python
      env: {LOG_FORMAT: json, DOCKS_URL: "http://docks:8080"}
      code: |
        serve(lambda path: call(env["DOCKS_URL"] + path))
    mobile-gw: {runs: nginx, code: "location / { proxy_pass http://rides:8080; }"}
  visits: ["POST mobile-gw:8080/bikes/#/unlock"]
  inject: |
    kubectl patch service docks -p '{"spec": {"ports": [{"port": 8080, "targetPort": 80}]}}'
  culprit: docks
  cause: service-wrong-target-port
  says: target.?port|port 80\b|:80\b

hotel-database-has-a-removed-setting:
  namespace: hotels
  page: front desk can't look up any reservation
  workloads:
    pms-db: {runs: postgres, disk: 128Mi, code: "CREATE TABLE stays (id serial);"}
    reservations:
      runs: python
      database: pms-db
      code: |
        serve(lambda path: sql("SELECT count(*) FROM stays"))
    front-desk:
      runs: node
      env: {LOG_FORMAT: pino, RESERVATIONS_URL: "http://reservations:8080"}
      container: {image: "registry.example.com/shop/front-desk:5.1.0"}
      code: serve(path => call(env.RESERVATIONS_URL + path));
  visits: ["GET front-desk:8080/reservations/#"]
  inject: |
    kubectl patch statefulset pms-db -p '{"spec": {"template": {"spec": {"containers": [{"name": "pms-db", "args": ["-c", "shared_buffers=16MB", "-c", "wal_keep_segments=64"]}]}}}}'
    sleep 15
    release front-desk 5.1.1
  culprit: pms-db
  cause: bad-config-change
  says: wal_keep_segments|unrecognized configuration

cctv-recorder-claims-an-unknown-class:
  namespace: cctv
  page: {alertname: KubePodNotReady, severity: warning, summary: A pod has been in a non-ready state for too long.}
  workloads:
    recorder:
      runs: python
      disk: 8Mi
      env: {LOG_FORMAT: glog}
      code: |
        serve(lambda path: open("/data/segment", "w").write(path) and 201)
    camera-hub: {runs: nginx, code: "location / { proxy_pass http://recorder:8080; }"}
  visits: ["PUT camera-hub:8080/cameras/#/segments 900"]
  inject: |
    echo '{"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": "footage"}, "spec": {"storageClassName": "gp3-encrypted", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "200Gi"}}}}' | kubectl create -f -
    pod recorder '{volumes: [{name: data, persistentVolumeClaim: {claimName: footage}}]}'
  culprit: recorder
  cause: claim-storage-class-unmatched
  says: gp3-encrypted|unbound|storage ?class|footage

renewals-scheduler-cannot-read-its-lease:
  namespace: subscriptions
  page: no renewals are being charged, pods all look fine to me
  prepare: |
    kubectl create serviceaccount renewals
    kubectl create role leader-election --verb=get,update --resource=leases
    kubectl create rolebinding leader-election --role=leader-election --serviceaccount="$NS:renewals"
    echo '{"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": {"name": "renewals"}}' | kubectl create -f -
  workloads:
    charges:
      runs: python
      env: {LOG_FORMAT: json}
      code: |
        serve(lambda path: log("error", "card declined", code="insufficient_funds") or 402 if random.random() < 0.15 else 200)
    renewals:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog, CHARGES_URL: "http://charges:8080"}
      pod: {serviceAccountName: renewals, automountServiceAccountToken: true}
      code: |
        import contextlib, ssl, urllib.error
        home = "/var/run/secrets/kubernetes.io/serviceaccount"
        url = f"https://{env['KUBERNETES_SERVICE_HOST']}/apis/coordination.k8s.io/v1/namespaces/subscriptions/leases/renewals"
        def lead():
            try:
                call(url, headers={"Authorization": f"Bearer {open(home + '/token').read()}"}, context=ssl._create_unverified_context())
            except urllib.error.HTTPError as error:
                return log("error", f"error retrieving resource lock subscriptions/renewals: {json.load(error)['message']}")
            with contextlib.suppress(OSError):
                call(f"{env['CHARGES_URL']}/renewals/{random.randint(1000, 9999)}")
            log("info", "renewal submitted")
        log("info", "attempting to acquire leader lease subscriptions/renewals...")
        every(4, lead, "round failed")
  inject: |
    kubectl create serviceaccount billing-jobs
    pod renewals '{serviceAccountName: billing-jobs}'
  culprit: renewals
  says: forbidden|cannot get resource|billing-jobs

newsroom-proxy-remembers-an-old-address:
  namespace: newsroom
  page: {alertname: NginxHighHttp5xxErrorRate, service: cache-front, summary: Too many HTTP requests with status 5xx}
  workloads:
    articles:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: {"words": random.randint(200, 900)})
    cache-front: {runs: nginx, code: "location / { proxy_connect_timeout 2s; proxy_pass http://articles:8080; }"}
    sitemap:
      runs: sh
      worker: true
      code: |
        while sleep 10; do curl -fsm 5 -o /dev/null http://articles:8080/latest && echo "sitemap refreshed from articles" || true; done
  visits: ["GET cache-front:8080/stories/#"]
  inject: |
    kubectl delete service articles
    kubectl expose deployment articles --port=8080
  culprit: cache-front
  cause: dependency-wrong-address
  says: while connecting to upstream|upstream timed out|stale|old (address|IP)

airport-board-moved-its-health-path:
  namespace: airport
  page: is flightinfo down? the departure boards are blank
  workloads:
    flightinfo:
      runs: node
      container: {image: "registry.example.com/shop/flightinfo:11.4.0", readinessProbe: {httpGet: {path: /status, port: 8080}, periodSeconds: 5, timeoutSeconds: 4}}
      code: |
        const health = env.RELEASE === '12.0.0' ? '/health/ready' : '/status';
        require('http').createServer((request, response) => {
          response.statusCode = request.url === health || request.url.startsWith('/gates') ? 200 : 404;
          response.end();
          console.log(`${request.method} ${request.url} ${response.statusCode} ${(Math.random() * 4).toFixed(3)} ms - 139`);
        }).listen(8080, () => console.log(`Mapped {/gates/:id, GET} and {${health}, GET}; application started`));
    boards: {runs: nginx, code: "location / { proxy_pass http://flightinfo:8080; }"}
  visits: ["GET boards:8080/gates/#"]
  inject: release flightinfo 12.0.0
  culprit: flightinfo
  cause: bad-rollout
  says: \b404\b|/status|12\.0\.0

taxi-receipts-lose-their-channel:
  namespace: taxis
  page: riders stopped getting receipts
  workloads:
    broker: {runs: redis}
    trips:
      runs: python
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://broker"}
      code: |
        serve(lambda path: log("info", "published trip.completed", published=redis().incr("trips")) or 200)
    notifier:
      runs: node
      worker: true
      env: {LOG_FORMAT: pino, QUEUES: "eta-pushes,receipts"}
      code: |
        let open = true;
        const id = () => Math.floor(Math.random() * 1e6);
        setInterval(() => {
          for (let n = 0; n < 10; n++) {
            Math.random() < 0.02 ? log('error', 'push rejected: device token is no longer registered', {rider: id()}) : log('info', 'eta push sent', {rider: id()});
          }
        }, 500);
        setInterval(() => {
          if (open && require('fs').existsSync('/tmp/closed')) {
            open = false;
            log('warn', 'Channel closed by server: 406 (PRECONDITION-FAILED) with message "delivery acknowledgement on channel 2 timed out"', {queue: 'receipts'});
          }
          if (open) log('info', 'receipt mailed', {trip: id()});
        }, 3000);
  visits: ["POST trips:8080/trips/#/complete"]
  inject: kubectl exec deploy/notifier -- touch /tmp/closed
  wait: 110
  culprit: notifier
  says: Channel closed|PRECONDITION|acknowledgement

mortgage-valuations-lose-their-cache:
  namespace: mortgages
  page: {alertname: ApdexLow, service: broker-portal, severity: warning, summary: Apdex of broker-portal is below 0.5}
  prepare: kubectl create deployment fax-bridge --image=busybox:1.36 -- sh -c 'echo "modem /dev/ttyS4 not found"; exit 1'
  workloads:
    valuations:
      runs: python
      env: {LOG_FORMAT: json, COMPARABLES_CACHE_SIZE: "50000"}
      code: |
        def view(path):
            cached = env["COMPARABLES_CACHE_SIZE"] != "0"
            time.sleep(random.uniform(0.02, 0.05) if cached else random.uniform(3.2, 4.4))
            log("info", "valued property", cache="hit" if cached else "miss")
            return {"value": random.randint(150, 900) * 1000}
        serve(view)
    affordability:
      runs: python
      env: {LOG_FORMAT: logfmt, VALUATIONS_URL: "http://valuations:8080"}
      code: |
        serve(lambda path: call(env["VALUATIONS_URL"] + path, 15))
    broker-portal:
      runs: node
      env: {AFFORDABILITY_URL: "http://affordability:8080"}
      code: serve(path => call(env.AFFORDABILITY_URL + path, 15000));
  visits: ["GET broker-portal:8080/applications/#/offer"]
  inject: setenv valuations COMPARABLES_CACHE_SIZE=0
  culprit: valuations
  cause: slow-workload
  says: CACHE_SIZE|cache.{1,6}miss|slow|duration_ms\W{1,4}\d{4}|latency

dental-database-was-rescheduled:
  namespace: dental
  page: {alertname: DatabaseConnectionErrors, service: recalls, summary: recalls cannot connect to its database}
  workloads:
    charts: {runs: postgres, disk: 128Mi, code: "CREATE TABLE recalls (id serial);"}
    recalls:
      runs: python
      database: charts
      env: {LOG_FORMAT: logfmt}
      code: |
        serve(lambda path: sql("SELECT count(*) FROM recalls"))
  visits: ["GET recalls:8080/patients/#/recalls"]
  pause: 0.5
  inject: kubectl delete pod charts-0
  alert_after: 8
  wait: 190

vpn-portal-logs-balancer-handshakes:
  namespace: remote-access
  page: what is wrong with enroll? its log is nothing but TLS errors
  workloads:
    enroll:
      runs: python
      container: {image: "registry.example.com/shop/enroll:1.14.3"}
      code: |
        import threading, web
        web.log = lambda *_, **__: None
        def say(text): print(time.strftime("%Y/%m/%d %T ") + text + "\n", end="")
        threading.Thread(target=every, args=(1, lambda: say(f"http: TLS handshake error from 10.0.{random.choice([1, 2])}.4:{random.randint(32768, 60999)}: EOF"), "")).start()
        serve(lambda path: say(f"POST {path} 200 {random.uniform(4, 19):.1f}ms") or 200)
  visits: ["POST enroll:8080/devices/#"]

allotment-old-links-are-not-found:
  namespace: allotments
  page: Seeing ActiveRecord exceptions from plots. Are applications getting lost?
  workloads:
    plots:
      runs: python
      container: {image: "registry.example.com/shop/plots:19.2"}
      code: |
        import web
        web.log = lambda *_, **__: None
        def view(path):
            print(f'Started GET "{path}" for 10.244.0.1 at {time.strftime("%F %T")} +0000')
            if "/old/" in path:
                print(f"Completed 404 Not Found in 3ms\nActiveRecord::RecordNotFound (Couldn't find Plot with 'id'={path[-4:]}):\napp/controllers/plots_controller.rb:52:in `set_plot'")
                return 404
            print(f"Completed 200 OK in {random.randint(12, 60)}ms (Views: 8.2ms | ActiveRecord: 2.9ms)")
            return 200
        serve(view)
    council-web: {runs: nginx, code: "location / { proxy_pass http://plots:8080; }"}
  visits: ["GET council-web:8080/plots/#", "GET council-web:8080/applications/#", "GET council-web:8080/plots/#", "GET council-web:8080/applications/#", "GET council-web:8080/plots", "GET council-web:8080/plots/#", "GET council-web:8080/old/plots/#"]
  pause: 1

ferry-tickets-are-fine:
  namespace: ferries
  page: one customer tweeted that ticket sales are down, can you check?
  workloads:
    capacity: {runs: redis}
    sailings:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://capacity"}
      code: |
        serve(lambda path: {"sold": redis().incr("sold")})
    tickets: {runs: nginx, code: "location / { proxy_pass http://sailings:8080; }"}
  visits: ["POST tickets:8080/sailings/#/tickets"]
  pause: 2

timesheets-finished-a-slow-start:
  namespace: timesheets
  page: {alertname: KubeDeploymentRolloutStuck, deployment: approvals, severity: warning, summary: Rollout of approvals is not progressing.}
  workloads:
    approvals:
      runs: python
      container: {image: "registry.example.com/shop/approvals:4.0.7"}
      code: |
        import web
        web.log = lambda *_, **__: None
        print("warn: Microsoft.AspNetCore.DataProtection.KeyManagement.XmlKeyManager[35]\n      No XML encryptor configured. Key may be persisted to storage in unencrypted form.")
        if env["RELEASE"] == "4.1.0":
            print("info: Microsoft.EntityFrameworkCore.Migrations[20402]\n      Applying migration 'AddOvertimeIndex'.")
            time.sleep(40)
        print("info: Microsoft.Hosting.Lifetime[0]\n      Application started. Press Ctrl+C to shut down.")
        serve(lambda path: print(f"info: Microsoft.AspNetCore.Hosting.Diagnostics[2]\n      Request finished HTTP/1.1 GET http://approvals{path} - 200 0 - {random.uniform(3, 30):.4f}ms") or 200)
  visits: ["GET approvals:8080/weeks/#"]
  inject: release approvals 4.1.0
  wait: 190

turbine-consumer-rebalanced-once:
  namespace: windfarm
  page: {alertname: KafkaConsumerGroupLag, consumergroup: vibration, severity: warning, summary: Group vibration is more than 1000 messages behind}
  workloads:
    vibration:
      runs: python
      worker: true
      container: {image: "registry.example.com/shop/vibration:0.9.12"}
      code: |
        def say(level, text): print(f"{time.strftime('%F %T')} {level} [Consumer clientId=vibration-1, groupId=vibration] {text}")
        lag = 0
        while True:
            if os.path.exists("/tmp/once"):
                os.remove("/tmp/once")
                say("ERROR", "Offset commit failed on partition nacelle-2 at offset 551820: The coordinator is not aware of this member.")
                say("WARN", "Lost previously assigned partitions nacelle-2")
                time.sleep(15)
                say("INFO", "Successfully joined group with generation 42")
                lag = 2400
            lag = max(0, lag - 400)
            say("INFO", f"Committed batch, records-lag-max={lag}")
            time.sleep(3)
  inject: kubectl exec deploy/vibration -- touch /tmp/once
  alert_after: 15
  wait: 180

car-hire-vendor-had-a-blip:
  namespace: carhire
  page: we had a burst of failed licence checks a few minutes ago. Is it still happening?
  workloads:
    vendor:
      runs: python
      code: |
        serve(lambda path: 503 if os.path.exists("/tmp/down") else {"valid": True})
    licence-check:
      runs: node
      env: {LOG_FORMAT: pino, REGISTRY_URL: "http://carhire.vendor.example:8080"}
      code: serve(path => call(env.REGISTRY_URL + path));
    counter: {runs: nginx, code: "location / { proxy_pass http://licence-check:8080; }"}
  visits: ["GET counter:8080/drivers/#"]
  pause: 1.5
  inject: outside exec deploy/vendor -- sh -c 'touch /tmp/down; sleep 20; rm /tmp/down'
  wait: 180

archive-reindex-passed-on-retry:
  namespace: archives
  page: there is a reindex pod in Error, is search broken?
  workloads:
    search:
      runs: python
      env: {LOG_FORMAT: logfmt}
      code: |
        tries = []
        def view(path):
            if path == "/reindex":
                tries.append(path)
                return 409 if len(tries) == 1 else {"indexed": 18204}
            return {"hits": random.randint(1, 40)}
        serve(view)
  visits: ["GET search:8080/search?q=#"]
  inject: kubectl create job reindex --image=curl:8.5 -- curl -fsS -w '\n' -X POST http://search:8080/reindex
  wait: 150

parish-site-logs-deprecations:
  namespace: parish
  page: {alertname: LogVolumeHigh, service: noticeboard, severity: warning, summary: noticeboard writes more than 60 warnings a minute}
  workloads:
    noticeboard:
      runs: python
      container: {image: "registry.example.com/shop/noticeboard:6.2.1"}
      code: |
        import web
        web.log = lambda *_, **__: None
        def view(path):
            now = time.strftime("[%d-%b-%Y %T UTC]")
            print(f"{now} PHP Deprecated:  Creation of dynamic property Calendar::$error is deprecated in /var/www/html/plugins/events/Calendar.php on line 64")
            print(f'{now} PHP Warning:  Attempt to read property "caption" on null in /var/www/html/themes/plain/header.php on line 12')
            print(f'10.244.0.1 - - "GET {path} HTTP/1.1" 200 {random.randint(9000, 14000)}')
            return 200
        serve(view)
  visits: ["GET noticeboard:8080/notices/#"]
  pause: 1

loyalty-release-was-rolled-back:
  namespace: loyalty
  page: {alertname: HighErrorRate, service: points, summary: points fails over 5% of requests}
  workloads:
    points:
      runs: node
      container: {image: "registry.example.com/shop/points:3.6.0"}
      code: |
        serve(path => (env.RELEASE === '3.7.0' ? undefined : {tier: 'gold'}).tier);
    till-gateway: {runs: nginx, code: "location / { proxy_pass http://points:8080; }"}
  visits: ["GET till-gateway:8080/cards/#"]
  pause: 2
  inject: |
    release points 3.7.0
    sleep 35
    kubectl rollout undo deployment/points
  alert_after: 25
  wait: 180

seed-bank-was-scaled-up-and-back:
  namespace: seedbank
  page: why did accessions pods get killed just now?
  workloads:
    accessions:
      runs: python
      env: {LOG_FORMAT: glog}
      code: |
        serve(lambda path: {"packets": random.randint(1, 90)})
    curator-ui: {runs: nginx, code: "location / { proxy_pass http://accessions:8080; }"}
  visits: ["GET curator-ui:8080/accessions/#"]
  inject: |
    kubectl scale deployment accessions --replicas=4
    sleep 45
    kubectl scale deployment accessions --replicas=2
  wait: 110

wallet-deadlocked-once:
  namespace: wallets
  page: {alertname: PostgresqlDeadLocks, service: balances, severity: warning, summary: PostgreSQL has deadlocks}
  workloads:
    balances: {runs: postgres, disk: 128Mi, code: "CREATE TABLE accounts AS SELECT n AS id, 100 AS cents FROM generate_series(1, 9) n;"}
    transfers:
      runs: python
      database: balances
      env: {LOG_FORMAT: json}
      code: |
        def view(path):
            first, second, pause = {"/transfers/12": (1, 2, 2), "/transfers/21": (2, 1, 2)}.get(path, (5, 6, 0))
            touch = "UPDATE accounts SET cents = cents + 1 WHERE id = %s"
            try:
                return {"rows": sql(f"{touch}; SELECT pg_sleep(%s); {touch}", first, pause, second)}
            except Exception as error:
                log("warning", "transfer aborted, retrying", error=str(error).splitlines()[0])
                return {"rows": sql(f"{touch}; {touch}", first, second)}
        serve(view)
  visits: ["POST transfers:8080/transfers/#"]
  inject: kubectl exec deploy/transfers -- curl -sZ --parallel-immediate -X POST 'http://localhost:8080/transfers/{12,21}'
  alert_after: 10
  wait: 170

crash-collector-quotes-other-crashes:
  namespace: telemetry
  page: grep shows FATAL and NullPointerException in crash-intake, is it crashing?
  workloads:
    crash-intake:
      runs: python
      env: {LOG_FORMAT: json}
      code: |
        titles = ["FATAL EXCEPTION: main java.lang.NullPointerException", "EXC_BAD_ACCESS (SIGSEGV)", "SocketTimeoutException: timeout"]
        serve(lambda path: log("info", "stored mobile crash report", device=path[-4:], title=random.choice(titles)) or 201)
  visits: ["POST crash-intake:8080/reports/#"]
  pause: 2

cinema-declines-some-cards:
  namespace: cinema
  page: are payments OK? finance noticed declines in the log
  workloads:
    acquirer-link:
      runs: python
      env: {LOG_FORMAT: logfmt, RECEIPT_FOOTER: "Enjoy the film"}
      code: |
        import itertools
        count = itertools.count()
        def view(path):
            if next(count) % 14 == 9:
                log("error", "payment declined by issuer", reason=random.choice(["insufficient_funds", "expired_card", "incorrect_cvc"]))
                return 402
            return {"authorised": True}
        serve(view)
    kiosk-api: {runs: nginx, code: "location / { proxy_pass http://acquirer-link:8080; }"}
  visits: ["POST kiosk-api:8080/payments/#"]
  pause: 1
