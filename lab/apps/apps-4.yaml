florist-export-keeps-its-connections:
  namespace: florist
  page: why is checkout slow?
  workloads:
    order-api:
      runs: python
      container: {image: "registry.example.com/shop/order-api:4.2.0"}
      code: |
        import threading, web
        web.log = lambda *a, **k: None
        def say(level, name, text, t=None):
            print(time.strftime("%Y-%m-%d %H:%M:%S.114", time.gmtime(t)), f"{level:>5} 1 --- [nio-8080-exec-{random.randint(1, 9)}] {name:<32}: {text}")
        def history():
            time.sleep(45)
            for step in range(180):
                t, held = time.time() - (180 - step) * 60, min(10, step // 16)
                say("DEBUG", "com.zaxxer.hikari.pool.HikariPool", f"HikariPool-1 - Pool stats (total=10, active={held}, idle={10 - held}, waiting={max(0, step - 160)})", t)
                if step % 16 == 0 and 0 < step <= 160:
                    say("WARN", "c.z.hikari.pool.ProxyLeakTask", "Connection leak detection triggered for PgConnection@5e1f on thread export-1, stack trace follows\njava.lang.Exception: Apparent connection leak detected\n\tat com.florist.export.CsvExporter.open(CsvExporter.java:58)", t)
        threading.Thread(target=history).start()
        def view(path):
            time.sleep(8)
            say("WARN", "c.f.orders.OrderStore", "HikariPool-1 - Connection is not available, request timed out after 8000ms; order spooled to disk")
            return 202
        serve(view)
    banners:
      runs: sh
      worker: true
      code: |
        while :; do echo "ERROR [statsd] flush failed: write udp 127.0.0.1:8125: connection refused"; echo "ERROR [statsd] 14 points dropped"; echo "INFO banner set rendered"; sleep 1; done
    checkout:
      runs: node
      env: {ORDER_API: "http://order-api:8080", LOG_FORMAT: pino}
      code: serve(path => call(env.ORDER_API + path, 15000));
  visits: ["POST checkout:8080/bouquets/#/buy"]
  culprit: order-api
  cause: ""
  says: leak|Connection is not available|active=10|pool.{0,30}(exhaust|full)

bakery-consumer-outlasts-its-poll:
  namespace: bakery
  page: orders are not being processed
  workloads:
    order-intake:
      runs: sh
      worker: true
      env: {KAFKA_TOPIC: orders}
      code: |
        n=91204; while :; do n=$((n+1)); echo "$(date -u +%FT%TZ) INFO produced topic=orders partition=0 offset=$n"; sleep 2; done
    kitchen-worker:
      runs: python
      worker: true
      env: {KAFKA_TOPIC: orders, MAX_POLL_RECORDS: "500", MAX_POLL_INTERVAL_MS: "30000"}
      code: |
        t, generation = time.time() - 3600, 12
        def say(text):
            time.sleep(max(0, t - time.time()))
            print(time.strftime("[%Y-%m-%d %H:%M:%S,031]", time.gmtime(t)), text)
        who = "[Consumer clientId=kitchen-1, groupId=kitchen]"
        while True:
            generation += 1
            say(f"INFO {who} Successfully joined group with generation {generation}")
            say(f"INFO {who} Setting offset for partition orders-0 to the committed offset 88310")
            say("INFO Fetched 500 records, starting batch")
            t += 30
            say(f"WARN {who} consumer poll timeout has expired. The time between subsequent calls to poll() was longer than the configured max.poll.interval.ms")
            t += 14
            say("INFO Batch rolled back after 44s: offsets not committed, this member is no longer in the group")
    label-printer:
      runs: sh
      worker: true
      code: |
        while :; do echo "$(date -u +%T) spool empty, 0 labels printed"; sleep 10; done
  inject: kubectl delete pod -l app=kitchen-worker
  culprit: kitchen-worker
  cause: ""
  says: max.poll|poll timeout|rebalanc|not committed|no longer in the group

vet-search-scans-the-table:
  namespace: vets
  page: {alertname: LatencySLOBreached, service: reception, severity: warning, summary: reception p99 is above 3 seconds}
  workloads:
    pet-records:
      runs: python
      env: {LOG_FORMAT: json, DATABASE_HOST: pets.db.example.com}
      code: |
        def view(path):
            if "owner" in path:
                time.sleep(took := random.uniform(3.8, 4.9))
                log("info", "query", sql="SELECT * FROM visits WHERE lower(owner_email) = $1", ms=round(took * 1000), plan="Seq Scan on visits", rows_examined=8412930, rows=3)
            else:
                log("info", "query", sql="SELECT * FROM pets WHERE id = $1", ms=2, plan="Index Scan using pets_pkey", rows_examined=1, rows=1)
            return []
        serve(view)
    reception:
      runs: nginx
      code: |
        location / { proxy_pass http://pet-records:8080; }
    postcards:
      runs: sh
      worker: true
      container: {image: "registry.example.com/shop/postcards:1.8.0"}
      code: |
        while :; do echo "postcards $RELEASE: rendered 2 birthday cards"; sleep 9; done
  visits: ["GET reception:8080/pets/#", "GET reception:8080/visits?owner=#", "GET reception:8080/pets/#"]
  pause: 1.5
  inject: kubectl set image deployment/postcards postcards=registry.example.com/shop/postcards:1.8.1
  culprit: pet-records
  cause: ""
  says: seq(uential)? scan|8412930|owner_email|slow quer|missing.{0,10}index

parcel-carrier-allowance-is-spent:
  namespace: parcels
  page: the packing stations can't print shipping labels
  workloads:
    vendor:
      runs: python
      code: serve(lambda path:429)
    carrier-adapter:
      runs: python
      env: {CARRIER_URL: "http://parcels.vendor.example:8080"}
      code: |
        def view(path):
            try:
                return call(env["CARRIER_URL"] + "/v2/labels")
            except OSError as error:
                print(f'W, [{datetime.now():%FT%T.%f} #1]  WARN -- : POST {env["CARRIER_URL"]}/v2/labels => {error.code} {{"code":"PLAN_LIMIT","detail":"10000 of 10000 daily label calls used"}}')
                return 503
        serve(view)
    shipments:
      runs: python
      env: {LOG_FORMAT: logfmt, ADAPTER_URL: "http://carrier-adapter:8080"}
      code: |
        serve(lambda path: call(env["ADAPTER_URL"] + path))
    pack-ui:
      runs: node
      env: {SHIPMENTS_URL: "http://shipments:8080"}
      code: serve(path => call(env.SHIPMENTS_URL + path));
  visits: ["POST pack-ui:8080/parcels/#/label"]
  culprit: carrier-adapter
  cause: ""
  says: \b429\b|PLAN_LIMIT|daily label|rate.?limit

ballot-issuer-clock-runs-ahead:
  namespace: ballots
  page: members sign in fine and then get 401 on everything
  workloads:
    token-issuer:
      runs: python
      env: {FAKETIME: "+0"}
      code: |
        import web
        web.log = lambda *a, **k: None
        print(f"starting token-issuer, preload=libfaketime.so.1 FAKETIME={env['FAKETIME']}")
        def view(path):
            now = int(time.time()) + (540 if env["FAKETIME"] == "+9m" else 0)
            print(time.strftime("%Y/%m/%d %H:%M:%S", time.gmtime(now)), f"issued jwt sub=m{path[-4:]} nbf={now} ttl=900s")
            return {"nbf": now}
        serve(view)
    voting-api:
      runs: python
      env: {LOG_FORMAT: logfmt, ISSUER: "http://token-issuer:8080", LEEWAY_SECONDS: "30"}
      code: |
        def view(path):
            nbf = json.loads(call(env["ISSUER"] + path))["nbf"]
            if nbf > time.time() + 30:
                log("warn", "token is not valid yet", iss="token-issuer", nbf=nbf, now=int(time.time()))
                return 401
            return 200
        serve(view)
  visits: ["GET voting-api:8080/motions/#"]
  inject: setenv token-issuer FAKETIME=+9m
  culprit: token-issuer
  cause: ""
  says: FAKETIME|clock|skew|not valid yet|in the future

atlas-flag-turns-off-the-tile-cache:
  namespace: atlas
  page: maps take forever to load and there are no errors anywhere
  workloads:
    tile-cache: {runs: redis}
    tiles:
      runs: python
      env: {LOG_FORMAT: json, FLAG_SERVER: "https://flags.example.com", REDIS_URL: "redis://tile-cache"}
      code: |
        import threading
        bypass = threading.Event()
        def flags():
            while not os.path.exists("/tmp/flag"):
                time.sleep(1)
            log("info", "flag updated", flag="tiles.bypass-cache", old=False, new=True, rollout="100%")
            bypass.set()
        threading.Thread(target=flags).start()
        def view(path):
            time.sleep(random.uniform(2.4, 3.1) if bypass.is_set() else 0.005)
            for _ in range(8):
                log("info", "tile served", z=random.randint(8, 16), source="render" if bypass.is_set() else "cache")
            return 200
        serve(view)
    map-web:
      runs: python
      env: {LOG_FORMAT: access, TILES_URL: "http://tiles:8080"}
      code: |
        serve(lambda path: call(env["TILES_URL"] + path, 10))
  visits: ["GET map-web:8080/view/#"]
  pause: 1.5
  inject: kubectl exec deploy/tiles -- touch /tmp/flag
  culprit: tiles
  cause: ""
  says: bypass|flag updated|source.{1,5}render

auction-watchers-are-never-dropped:
  namespace: auctions
  page: why does bid-stream keep restarting?
  workloads:
    lots:
      runs: sh
      worker: true
      code: |
        while :; do echo "[error] thumbnail missing for lot 4471, using placeholder"; echo "[info] catalogue refreshed"; sleep 3; done
    bid-stream:
      runs: python
      worker: true
      container: {resources: {requests: {cpu: 10m, memory: 32Mi}, limits: {memory: 96Mi}}}
      code: |
        kept = []
        while True:
            kept.append(b"x" * 3_000_000)
            print(f"{datetime.now():%b %d %T} bid-stream[1]: sockets_open={random.randint(38, 44)} watchers_registered={len(kept) * 950} rss_mb={14 + len(kept) * 3}")
            time.sleep(2)
  culprit: bid-stream
  cause: ""
  says: OOM|out of memory|memory limit|leak|watchers_registered

hostel-charges-go-to-the-sandbox:
  namespace: hostel-prod
  page: bookings show as paid but finance sees no money arriving
  workloads:
    bookings:
      runs: sh
      worker: true
      env: {APP_ENV: production}
      code: |
        while :; do echo "$(date -u +%FT%TZ) INFO booking confirmed, billing answered paid"; sleep 4; done
    billing:
      runs: python
      worker: true
      env: {APP_ENV: production, PSP_BASE_URL: "https://api.sandbox.psp.example.com", LOG_FORMAT: logfmt}
      code: |
        log("info", "psp client ready", base_url=env["PSP_BASE_URL"], mode="test", note="no funds are moved in test mode")
        while True:
            log("info", "charge succeeded", id=f"ch_{random.getrandbits(40):x}", eur=random.randint(19, 140), livemode="false")
            time.sleep(4)
    billing-reports:
      runs: sh
      worker: true
      env: {APP_ENV: production, PSP_BASE_URL: "https://api.psp.example.com"}
      code: |
        while :; do echo "$(date -u +%FT%TZ) INFO settlement report fetched, 0 payouts"; sleep 20; done
  inject: kubectl get deployment billing -o yaml | kubectl replace --force --validate=false -f -
  culprit: billing
  cause: ""
  says: sandbox|livemode|test mode|mode=test

archive-indexer-waits-on-a-dead-holder:
  namespace: newsroom
  page: articles published in the last few hours don't show up in search
  workloads:
    cms:
      runs: sh
      worker: true
      code: |
        n=7100; while :; do n=$((n+1)); echo "level=info msg=published article=$n outbox=written"; sleep 7; done
    search-api:
      runs: python
      env: {LOG_FORMAT: access}
      code: serve(lambda path:[1, 2])
    indexer:
      runs: python
      worker: true
      code: |
        time.sleep(35)
        t = time.time() - 5 * 3600
        stuck = t + 5400
        while True:
            at = time.strftime("%FT%TZ", time.gmtime(t))
            if t < stuck:
                print(f"{at}\tINFO\tindexer\tcycle done\t" + json.dumps({"indexed": random.randint(2, 9), "pending": 0}))
            else:
                print(f"{at}\tINFO\tindexer\twaiting for index lock\t" + json.dumps({"holder": "reindex-manual-x7k2p", "expires": "never", "pending": int(t - stuck) // 7}))
            t += 30
            time.sleep(max(0, t - time.time()))
  visits: ["GET search-api:8080/search?q=#"]
  culprit: indexer
  cause: ""
  says: \block\b|reindex-manual

dairy-import-drops-one-depot:
  namespace: dairy
  page: the Leeds depot is missing from today's milk collection totals, the others are there
  workloads:
    totals-web:
      runs: python
      env: {LOG_FORMAT: access}
      code: serve(lambda path:200)
    collection-import:
      runs: python
      worker: true
      code: |
        time.sleep(35)
        for n in range(4200):
            at = time.strftime("%d/%m/%Y %H:%M:%S", time.gmtime(time.time() - (4200 - n) * 0.4))
            if n == 1377:
                print(f"{at} | NOTICE | leeds.csv: header has 'volume_l' where 'litres' was expected, 612 rows left out")
            elif n % 90 == 0:
                print(f"{at} | ERROR  | optional farm photo not found, row stored without it")
            print(f"{at} | INFO   | {('york', 'hull', 'derby', 'stoke')[n // 1050]}.csv row {n % 1050} stored litres={random.randint(200, 9000)}")
        while True:
            print(f"{datetime.now():%d/%m/%Y %H:%M:%S} | INFO   | inbox empty")
            time.sleep(20)
  visits: ["GET totals-web:8080/totals/today"]
  culprit: collection-import
  cause: ""
  says: volume_l|leeds\.csv|rows left out

campus-session-store-evicts:
  namespace: campus
  page: students get logged out every few seconds
  workloads:
    session-store: {runs: redis, code: "--maxmemory 2mb --maxmemory-policy allkeys-random"}
    page-cache: {runs: redis, code: "--maxmemory 128mb"}
    portal:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://session-store", SESSION_TTL: 8h}
      code: |
        store, n = redis(), 0
        def step():
            global n
            n += 1
            store.setex(f"s{n}", 28800, "x" * 90000)
            if n > 12 and not store.exists(f"s{n - 12}"):
                log("info", "session not found, redirecting to login", session_age="12s")
            else:
                log("info", "page served")
            if n % 20 == 0:
                info = store.info()
                log("info", "store stats", host="session-store", used=info["used_memory_human"], maxmemory=info["maxmemory_human"], evicted_keys=info["evicted_keys"], expired_keys=info["expired_keys"])
        every(1, step, "request failed")
  culprit: session-store
  cause: cache-full

garage-publisher-uses-another-queue:
  namespace: garage
  page: {alertname: WorkOrdersCompletedZero, severity: warning, summary: No work orders have been completed recently}
  workloads:
    mq: {runs: redis}
    work-order-api:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://mq", QUEUE: work-orders}
      code: |
        def view(path):
            log("info", "enqueued", queue=env["QUEUE"], length=redis().rpush(env["QUEUE"], path))
            return 202
        serve(view)
    work-order-worker:
      runs: python
      worker: true
      env: {REDIS_URL: "redis://mq", QUEUE: work-orders}
      code: |
        def take():
            job = redis().blpop(env["QUEUE"], 4)
            log("info", f"completed {job[1]}" if job else f"no jobs on {env['QUEUE']}")
        every(0.5, take, "poll failed")
    work-order-audit:
      runs: sh
      worker: true
      code: |
        while :; do echo "WARN legacy field 'bay_no' is deprecated"; echo "INFO audit cycle ok"; sleep 5; done
  visits: ["POST work-order-api:8080/orders/#"]
  inject: |
    setenv work-order-api QUEUE=work_orders
    setenv work-order-audit RETENTION_DAYS=45
  culprit: work-order-api
  cause: ""
  says: work_orders

ferry-planner-deadlocks:
  namespace: ferries
  page: why did route-planner restart?
  workloads:
    route-planner:
      runs: python
      container: {livenessProbe: {httpGet: {path: /live, port: 8080}, periodSeconds: 5, timeoutSeconds: 3, initialDelaySeconds: 20}}
      code: |
        import threading
        stuck = threading.Event()
        def work():
            for n in range(14):
                log("info", f"crossing {4400 + n} planned")
                time.sleep(3)
            log("info", "timetable reload started")
            stuck.set()
            time.sleep(5)
            print('Found one Java-level deadlock:\n=============================\n"reload-1":\n  waiting to lock monitor 0x00007f3c (a com.ferries.RouteGraph),\n  which is held by "http-3"\n"http-3":\n  waiting to lock monitor 0x00007f41 (a com.ferries.Timetable),\n  which is held by "reload-1"')
        threading.Thread(target=work).start()
        serve(lambda path: time.sleep(600) if stuck.is_set() else 200)
  culprit: route-planner
  cause: ""
  says: deadlock|waiting to lock

laundry-release-queries-per-item:
  namespace: laundry
  page: {alertname: ApdexLow, service: counter-app, severity: warning, summary: Apdex of counter-app is under 0.5}
  workloads:
    tickets:
      runs: python
      container: {image: "registry.example.com/shop/tickets:7.3.2"}
      code: |
        import web
        web.log = lambda *a, **k: None
        def view(path):
            count = 1 if env["RELEASE"] == "7.3.2" else 120
            print(f'Started GET "{path}" at {datetime.now():%F %T} +0000')
            for n in range(count):
                print('  Garment Load (21.4ms)  SELECT "garments".* FROM "garments" WHERE "garments"."ticket_id" ' + ("IN (...)" if count == 1 else f"= {5000 + n}"))
            time.sleep(count * 0.022)
            print(f"Completed 200 OK in {count * 22 + 9}ms (Views: 6.1ms | ActiveRecord: {count * 21.4:.1f}ms ({count + 1} queries))")
            return 200
        serve(view)
    counter-app:
      runs: python
      env: {LOG_FORMAT: logfmt, TICKETS_URL: "http://tickets:8080"}
      container: {image: "registry.example.com/shop/counter-app:2.0.4"}
      code: |
        serve(lambda path: call(env["TICKETS_URL"] + path, 10))
  visits: ["GET counter-app:8080/shops/#/tickets"]
  inject: |
    kubectl set image deployment/tickets tickets=registry.example.com/shop/tickets:7.4.0
    sleep 35
    kubectl set image deployment/counter-app counter-app=registry.example.com/shop/counter-app:2.0.5
  alert_after: 30
  wait: 55
  culprit: tickets
  cause: ""
  says: 7\.4\.0|121 queries|N\+1|Garment Load

turbine-writer-has-no-partition:
  namespace: windfarm
  page: what is wrong with the turbine dashboards? the graphs just stop
  workloads:
    dashboards:
      runs: sh
      worker: true
      code: |
        while :; do echo "logger=query level=info msg=\"panel loaded\" rows=0 range=15m"; echo "logger=plugins level=error msg=\"update check failed\" error=\"no route to plugins.example.com\""; sleep 4; done
    sample-writer:
      runs: python
      worker: true
      env: {PGHOST: telemetry.db.example.com, CREATE_PARTITIONS: "false"}
      code: |
        t = time.time() - 4 * 3600
        edge = (time.time() - 1500) // 3600 * 3600
        while True:
            at = time.strftime("%F %T", time.gmtime(t))
            if t < edge:
                print(f"{at} writer INFO copied {random.randint(880, 920)} samples")
            else:
                print(f'{at} writer INFO batch parked: no partition of relation "samples" found for row (taken_at)=({at})')
            t += 15
            time.sleep(max(0, t - time.time()))
  inject: kubectl delete pod -l app=sample-writer
  culprit: sample-writer
  cause: ""
  says: partition

cinema-init-waits-for-an-old-name:
  namespace: cinema
  page: showtimes never came up after we deployed it
  workloads:
    listings-redis: {runs: redis}
    showtimes: {runs: python, code: "serve(lambda path: 200)"}
  inject: |
    kubectl patch deployment showtimes --dry-run=server -o yaml -p 'spec: {template: {spec: {initContainers: [{name: wait-for-cache, image: "busybox:1.36", command: [sh, -c, "until getent hosts listings-cache; do echo waiting for listings-cache; sleep 3; done"]}]}}}' | kubectl replace --force --validate=false -f -
  culprit: showtimes
  cause: ""
  says: listings-cache|wait-for-cache

notary-proxy-sidecar-lacks-its-key:
  namespace: notary
  page: {alertname: BlackboxProbeFailed, instance: "https://deeds.example.com", summary: deeds.example.com does not answer with 200}
  workloads:
    deeds:
      runs: python
      env: {DB_ADDR: "127.0.0.1:5432"}
      code: |
        import socket, threading
        if env.get("DB_VIA") == "proxy":
            threading.Thread(target=every, args=(2, lambda: socket.create_connection(("127.0.0.1", 5432)), "database ping failed")).start()
        serve(lambda path: 200)
    front: {runs: nginx, code: "location / { proxy_pass http://deeds:8080; }"}
  visits: ["GET front:8080/deeds/#"]
  inject: |
    cat <<'END' | kubectl patch deployment deeds --patch-file /dev/stdin
    spec:
      template:
        spec:
          containers:
            - {name: deeds, env: [{name: DB_VIA, value: proxy}]}
            - name: sql-proxy
              image: registry.example.com/shop/sql-proxy:2.11.0
              command: [sh, -ec, 'echo starting proxy; cat "$KEY_FILE" >/dev/null; sleep infinity']
              env: [{name: KEY_FILE, value: /secrets/sql/key.json}]
    END
  culprit: deeds
  cause: ""
  says: sql-proxy|key\.json

pension-statements-hit-their-deadline:
  namespace: pensions
  page: the statements run never finishes, why?
  workloads:
    member-site: {runs: python, code: "serve(lambda path: 200)"}
    statements:
      runs: sh
      schedule: "0 3 1 1 *"
      code: |
        n=0; while [ $n -lt 9000 ]; do n=$((n+100)); echo "$(date +%T) rendered $n/9000 statements"; sleep 2; done
  visits: ["GET member-site:8080/members/#"]
  inject: |
    kubectl patch cronjob statements -p 'spec: {schedule: "* * * * *", concurrencyPolicy: Forbid, jobTemplate: {spec: {activeDeadlineSeconds: 40}}}'
  wait: 125
  culprit: statements
  cause: ""
  says: deadline

pharmacy-sync-is-held-by-one-run:
  namespace: pharmacy
  page: {alertname: StockFeedStale, severity: warning, summary: The wholesaler stock feed has not been refreshed}
  workloads:
    stock-api:
      runs: python
      env: {LOG_FORMAT: json}
      code: serve(lambda path:200)
    stock-sync:
      runs: sh
      schedule: "0 3 1 6 *"
      code: |
        echo "$(date -u +%FT%TZ) connecting to sftp.wholesaler.example.com"
        echo "The authenticity of host 'sftp.wholesaler.example.com' can't be established."
        echo "Are you sure you want to continue connecting (yes/no/[fingerprint])?"
        sleep 9999
  visits: ["GET stock-api:8080/stock/#"]
  inject: |
    kubectl patch cronjob stock-sync -p 'spec: {schedule: "* * * * *", concurrencyPolicy: Forbid}'
  wait: 140
  alert_after: 120
  culprit: stock-sync
  cause: ""
  says: authenticity|continue connecting|host key|Forbid|JobAlreadyActive|still (running|active)

observatory-store-names-a-missing-class:
  namespace: observatory
  page: frames from the telescope aren't being saved
  workloads:
    frame-uploader:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog, STORE_URL: "http://frame-store:9000"}
      code: |
        every(5, lambda: call(env["STORE_URL"], 2), "upload failed, frame kept in buffer")
  prepare: kubectl create service clusterip frame-store --tcp=9000
  inject: |
    cat <<'END' | kubectl create --validate=false -f -
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: frame-store, labels: {app: frame-store}}
    spec:
      serviceName: frame-store
      selector: {matchLabels: {app: frame-store}}
      template:
        metadata: {labels: {app: frame-store}}
        spec:
          containers:
            - {name: store, image: "python:3.11", command: [python3, -m, http.server, "9000"], volumeMounts: [{name: frames, mountPath: /data}]}
      volumeClaimTemplates:
        - metadata: {name: frames}
          spec: {storageClassName: gp3-encrypted, accessModes: [ReadWriteOnce], resources: {requests: {storage: 50Gi}}}
    END
  culprit: frame-store
  cause: ""
  says: gp3-encrypted|storage ?class

render-binding-points-at-staging:
  namespace: render
  page: render requests are accepted but no render ever starts
  prepare: |
    kubectl create serviceaccount launcher
    kubectl create role launch-jobs --verb=get,list,create --resource=jobs.batch
    kubectl create rolebinding launch-jobs --role=launch-jobs --serviceaccount=render-staging:launcher
  workloads:
    render-api:
      runs: python
      env: {LOG_FORMAT: access}
      code: serve(lambda path:202)
    launcher:
      runs: python
      worker: true
      pod: {serviceAccountName: launcher, automountServiceAccountToken: true}
      code: |
        import ssl
        account = "/var/run/secrets/kubernetes.io/serviceaccount"
        while True:
            url = f"https://{env['KUBERNETES_SERVICE_HOST']}/apis/batch/v1/namespaces/render/jobs"
            try:
                call(url, headers={"Authorization": "Bearer " + open(account + "/token").read()}, context=ssl._create_unverified_context())
            except urllib.error.HTTPError as error:
                print(f"DEBUG:kubernetes.client.rest:response body: {error.read().decode().strip()}")
            except OSError:
                pass
            print("INFO:launcher:tick finished, launched 0")
            time.sleep(8)
  visits: ["POST render-api:8080/scenes/#"]
  culprit: launcher
  cause: rbac-permission-missing
  says: forbidden|cannot list|render-staging

bikes-service-targets-the-metrics-port:
  namespace: bikes
  page: riders can't unlock bikes, the app says "not found"
  workloads:
    locks:
      runs: python
      env: {LOG_FORMAT: logfmt}
      container: {readinessProbe: {httpGet: {path: /healthz, port: 8080}, timeoutSeconds: 3}}
      code: |
        import threading
        class Metrics(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_error(404)
            def log_message(self, *args):
                pass
        threading.Thread(target=ThreadingHTTPServer(("", 9102), Metrics).serve_forever).start()
        serve(lambda path: 200)
    rentals:
      runs: node
      env: {LOCKS_URL: "http://locks:8080"}
      code: serve(path => call(env.LOCKS_URL + path));
    locks-firmware:
      runs: sh
      worker: true
      code: |
        while :; do echo "E firmware check: dock 17 unreachable (decommissioned), skipping"; sleep 2; done
  visits: ["POST rentals:8080/bikes/#/unlock"]
  inject: |
    container locks 'ports: [{containerPort: 8080, name: api}, {containerPort: 9102, name: metrics}]'
    kubectl patch service locks -p 'spec: {ports: [{port: 8080, targetPort: metrics}]}'
  culprit: locks
  cause: service-wrong-target-port

radio-rollout-repels-itself:
  namespace: radio
  page: the playout deploy has been hanging, what is it waiting for?
  workloads:
    playout:
      runs: python
      container: {image: "registry.example.com/shop/playout:3.1.0"}
      pod: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: playout}}}]}}}
      code: serve(lambda path:200)
    jingle-demo: {runs: sh, worker: true, code: "sleep 9999"}
  visits: ["GET playout:8080/now-playing"]
  inject: |
    kubectl patch deployment playout -p 'spec: {strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}'
    kubectl set image deployment/playout playout=registry.example.com/shop/playout:3.2.0
    kubectl set image deployment/jingle-demo jingle-demo=registry.example.com/shop/jingle-demo:wip
  culprit: playout
  cause: pod-anti-affinity-conflict
  says: anti.?affinity

tax-quota-demands-a-cpu-limit:
  namespace: tax-filing
  page: submissions are piling up and I don't see any validator pods at all
  workloads:
    submissions:
      runs: sh
      worker: true
      code: |
        n=0; while :; do n=$((n+1)); echo "{\"lvl\":\"info\",\"msg\":\"return received\"}"; sleep 3; done
    validator: {runs: sh, worker: true, code: "while :; do echo return validated; sleep 3; done"}
  inject: |
    kubectl create quota team-budget --hard=limits.cpu=8,limits.memory=8Gi
    sleep 8
    kubectl delete pod -l app=validator
  culprit: validator
  cause: ""
  says: must specify|limits\.cpu|team-budget

lottery-budget-allows-no-eviction:
  namespace: lottery
  page: node maintenance is stuck, the drain keeps retrying something in this namespace
  prepare: |
    kubectl create pdb draw-engine --selector=app=draw-engine --min-available=1
    kubectl create pdb results --selector=app=results --max-unavailable=1
  workloads:
    draw-engine: {runs: sh, worker: true, code: "while :; do echo entropy pool ok; sleep 10; done"}
    results: {runs: python, code: "serve(lambda path: 200)"}
  visits: ["GET results:8080/draws/#"]
  culprit: draw-engine
  cause: disruption-budget-blocking

marina-hosts-entry-pins-a-dead-address:
  namespace: marina
  page: berth-booking can't reach tides, but tides looks fine and works for everyone else
  workloads:
    tides:
      runs: python
      env: {LOG_FORMAT: access}
      code: serve(lambda path:[1.4])
    noticeboard:
      runs: python
      worker: true
      env: {TIDES_URL: "http://tides:8080"}
      code: |
        every(6, lambda: log("info", "tide table " + call(env["TIDES_URL"])), "refresh failed")
    berth-booking:
      runs: node
      env: {TIDES_URL: "http://tides:8080"}
      pod: {hostAliases: [{ip: 10.244.0.251, hostnames: [tides]}]}
      code: serve(path => call(env.TIDES_URL + path, 8000));
  visits: ["GET berth-booking:8080/berths/#"]
  culprit: berth-booking
  cause: ""
  says: hostAlias|10\.244\.0\.251|/etc/hosts

theatre-failover-was-hours-ago:
  namespace: theatre
  page: I found a wall of database errors in the ticket-desk logs, are we down?
  workloads:
    ticket-desk:
      runs: python
      worker: true
      code: |
        time.sleep(30)
        t = time.time() - 4 * 3600
        broke = t + 1800
        while True:
            at = time.strftime("%F %T", time.gmtime(t))
            if broke <= t < broke + 600:
                print(f"{at} ERROR sale failed: could not connect to server: Connection refused (seats.db.example.com:5432)")
            elif broke + 600 <= t < broke + 610:
                print(f"{at} INFO reconnected to the new primary, 60 sales replayed")
            else:
                print(f"{at} INFO sale completed in {random.randint(20, 60)}ms")
            t += 10
            time.sleep(max(0, t - time.time()))

bugtracker-stores-other-peoples-errors:
  namespace: crash-reports
  page: {alertname: LogKeywordMatch, service: report-intake, severity: warning, summary: report-intake logs match 'Exception|FATAL'}
  workloads:
    report-intake:
      runs: python
      env: {LOG_FORMAT: logfmt}
      code: |
        titles = ["NullPointerException in CartActivity", "FATAL EXCEPTION: main", "OutOfMemoryError in ImageLoader", "connection refused"]
        def view(path):
            log("info", "customer crash report stored", project=path[-4:], title=random.choice(titles), failed=0)
            return 201
        serve(view)
  visits: ["POST report-intake:8080/projects/#"]
  pause: 1.5

kiosk-cards-are-declined-as-usual:
  namespace: kiosks
  page: a customer's card was declined, is something wrong with payments?
  workloads:
    payments:
      runs: python
      worker: true
      env: {LOG_FORMAT: json}
      code: |
        for n in range(1, 10**9):
            if n % 33 == 0:
                log("warn", "declined by the issuer", reason=random.choice(["insufficient_funds", "expired_card", "incorrect_pin"]))
            else:
                log("info", "authorised", ms=random.randint(180, 320))
            if n % 100 == 0:
                log("info", "summary", approval_rate=0.97, approval_rate_30d=0.968, gateway_errors=0)
            time.sleep(0.3)

realty-old-search-was-retired:
  namespace: realty
  page: home-search has no pods! is search down?
  workloads:
    home-search: {runs: python, code: "serve(lambda path: 200)"}
    home-search-v2: {runs: python, env: {LOG_FORMAT: access}, code: "serve(lambda path: [1])"}
    site:
      runs: python
      env: {LOG_FORMAT: logfmt, SEARCH_URL: "http://home-search-v2:8080"}
      code: |
        serve(lambda path: call(env["SEARCH_URL"] + path))
  visits: ["GET site:8080/search?beds=#"]
  inject: |
    kubectl annotate deployment home-search kubernetes.io/change-cause="retired: all traffic is on home-search-v2"
    kubectl scale deployment home-search --replicas=0
    kubectl delete service home-search

ledger-heap-is-a-sawtooth:
  namespace: bookkeeping
  page: is journal leaking memory? the heap graph keeps climbing
  workloads:
    journal:
      runs: python
      worker: true
      code: |
        time.sleep(30)
        t, n = time.time() - 3 * 3600, 0
        while True:
            n += 1
            at = time.strftime("%FT%T.000+0000", time.gmtime(t))
            print(f"[{at}][info][app] posted {random.randint(90, 120)} entries, heap {48 + n % 10 * 11}M of 192M")
            if n % 10 == 9:
                print(f"[{at}][info][gc] GC({n // 10}) Pause Young (Normal) (G1 Evacuation Pause) 152M->{random.randint(45, 48)}M(192M) {random.uniform(4, 9):.3f}ms")
            t += 20
            time.sleep(max(0, t - time.time()))

speech-model-warmed-up:
  namespace: dictation
  page: {alertname: KubePodNotReady, deployment: transcriber, severity: warning, summary: A transcriber pod is not ready.}
  workloads:
    transcriber:
      runs: python
      container: {startupProbe: {httpGet: {path: /healthz, port: 8080}, periodSeconds: 4, timeoutSeconds: 3, failureThreshold: 40}}
      code: |
        for shard in range(1, 7):
            log("info", f"loading model shard {shard}/6")
            time.sleep(4)
        serve(lambda path: {"words": 31})
  visits: ["POST transcriber:8080/clips/#"]
  inject: |
    kubectl patch deployment transcriber -p 'spec: {replicas: 2}'
  alert_after: 20
  wait: 120

alarm-standby-does-not-hold-the-lease:
  namespace: alarms
  page: one scheduler keeps saying it failed to acquire the lease. do I need to act?
  workloads:
    scheduler-a:
      runs: sh
      worker: true
      code: |
        while :; do echo "I$(date '+%m%d %T.%6N') 1 leaderelection.go:281] successfully renewed lease alarms/scheduler"; echo "I$(date '+%m%d %T.%6N') 1 run.go:77] fired 12 due alarms, 0 late"; sleep 5; done
    scheduler-b:
      runs: sh
      worker: true
      code: |
        while :; do echo "I$(date '+%m%d %T.%6N') 1 leaderelection.go:352] lock is held by scheduler-a and has not yet expired"; echo "I$(date '+%m%d %T.%6N') 1 leaderelection.go:253] failed to acquire lease alarms/scheduler"; sleep 5; done

gateway-certificate-was-renewed:
  namespace: allotments
  page: {alertname: CertificateExpiresSoon, service: tls-front, severity: warning, summary: The certificate of plots.example.com expires in under 7 days}
  workloads:
    tls-front:
      runs: python
      env: {LOG_FORMAT: json}
      code: |
        import threading
        def renew():
            while not os.path.exists("/tmp/renew"):
                log("warn", "certificate expires soon, renewal is scheduled", host="plots.example.com", days_left=6)
                time.sleep(20)
            log("info", "certificate renewed and loaded", host="plots.example.com", days_left=90)
            while True:
                time.sleep(30)
                log("info", "certificate checked", host="plots.example.com", days_left=90)
        threading.Thread(target=renew).start()
        serve(lambda path: 200)
  visits: ["GET tls-front:8080/plots/#"]
  inject: kubectl exec deploy/tls-front -- touch /tmp/renew
  alert_after: -30
  wait: 100

choir-quota-is-exactly-used:
  namespace: choir
  page: the dashboard shows our volume quota at 100%, is anything failing because of it?
  prepare: kubectl create quota volumes --hard=persistentvolumeclaims=1
  workloads:
    scores-store: {runs: redis, disk: 64Mi}
    sheet-music:
      runs: python
      env: {LOG_FORMAT: access, REDIS_URL: "redis://scores-store"}
      code: |
        serve(lambda path: {"views": redis().incr(path)})
  visits: ["GET sheet-music:8080/scores/#"]

refunds-worker-has-nothing-to-do:
  namespace: returns
  page: refund-worker has hardly processed anything tonight, is it stuck?
  workloads:
    refund-worker:
      runs: python
      worker: true
      code: |
        time.sleep(30)
        t, n, offset = time.time() - 3 * 3600, 0, 5120
        while True:
            at = time.strftime("%FT%TZ", time.gmtime(t))
            if n % 179 == 4:
                offset += 1
                print(f"{at} INF refund paid offset={offset} waited=0.4s")
            print(f"{at} INF poll ok records=0 committed={offset} end_offset={offset} lag=0")
            t, n = t + 20, n + 1
            time.sleep(max(0, t - time.time()))
