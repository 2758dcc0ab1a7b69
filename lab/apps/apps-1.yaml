toll-tariffs-reload-empty:
  namespace: tolling
  page: since a few minutes every vehicle is charged 0.00
  workloads:
    rating:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt}
      config: {tariffs.csv: "car,2.40\nvan,3.90\ntruck,8.15\n"}
      code: |
        seen, tariffs = None, {}
        while True:
            if (text := open("/etc/app/tariffs.csv").read()) != seen:
                seen, tariffs = text, {}
                try:
                    tariffs = {kind: float(price) for kind, price in (row.split(",") for row in text.split())}
                except ValueError as error:
                    log("warn", "tariffs.csv not parsed, continuing with an empty table", reason=str(error))
            for _ in range(12):
                kind = random.choice(["car", "car", "van", "truck"])
                log("info", "passage rated", gantry=f"A{random.randint(1, 40)}", kind=kind, amount=f"{tariffs.get(kind, 0):.2f}")
            time.sleep(0.5)
    plate-reader:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog}
      code: |
        while True:
            score = random.betavariate(6, 1.5)
            log(*(("error", "plate unreadable, sent to manual review") if score < 0.65 else ("info", "plate read")), confidence=round(score, 2))
            time.sleep(1)
  inject: |
    edit configmap/rating-config 's/truck,8.15/truck,8,45/'
    kubectl annotate pods -l app=rating example.com/config-revision=42
  culprit: rating
  says: not parsed|too many values|empty table|8,45

clinic-database-refuses-writes:
  namespace: clinic
  page: {alertname: HttpErrorBudgetBurn, service: appointments, summary: appointments is burning its error budget 14 times too fast}
  workloads:
    records-db: {runs: postgres, disk: 128Mi, code: "CREATE TABLE bookings (id serial, slot text);"}
    appointments:
      runs: python
      database: records-db
      env: {LOG_FORMAT: json}
      code: |
        def view(path):
            if path.startswith("/slots"):
                return sql("SELECT count(*) FROM bookings")
            return sql("INSERT INTO bookings (slot) VALUES (%s) RETURNING id", path)
        serve(view)
    reminders:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt}
      code: |
        def remind():
            number = random.choice(["447700900123", "447700900456", "n/a"])
            log("info", "reminder queued", suffix=int(number) % 1000)
        every(5, remind, "skipping patient without a usable phone number")
  visits: ["GET appointments:8080/slots?doctor=#", "POST appointments:8080/bookings/#"]
  inject: |
    sql records-db 'ALTER SYSTEM SET default_transaction_read_only = on'
    sql records-db 'SELECT pg_reload_conf()'
  culprit: records-db
  cause: database-read-only
  says: read.?only

fleet-consumer-retries-one-message:
  namespace: fleet
  page: {alertname: QueueBacklogGrowing, queue: positions, severity: warning, summary: The positions queue keeps growing}
  workloads:
    broker: {runs: redis}
    ingest:
      runs: python
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://broker"}
      code: |
        def view(path):
            depth = redis().rpush("positions", json.dumps({"truck": path.split("/")[2], "lat": str(random.uniform(47, 54))}))
            log("info", "position accepted", depth=depth)
            return 202
        serve(view)
    geofencer:
      runs: python
      worker: true
      env: {REDIS_URL: "redis://broker"}
      code: |
        def drain():
            queue = redis()
            while raw := queue.lindex("positions", 0):
                position = json.loads(raw)
                log("info", f"handling position of truck {position['truck']}")
                zone = int(float(position["lat"]))
                queue.lpop("positions")
        every(4, drain, "batch aborted, will retry")
  visits: ["POST ingest:8080/trucks/#/position"]
  inject: |
    kubectl exec broker-0 -- redis-cli rpush positions '{"truck": "7731", "lat": "52,5163"}'
  culprit: geofencer
  says: could not convert|ValueError|52,5163

tenant-sync-loses-a-verb:
  namespace: tenancy
  page: {alertname: ReconcileErrorsHigh, controller: tenant-sync, severity: warning, summary: tenant-sync has not finished a reconcile recently}
  prepare: |
    kubectl create serviceaccount tenant-sync
    kubectl create role tenant-sync --verb=get,list --resource=configmaps
    kubectl create rolebinding tenant-sync --role=tenant-sync --serviceaccount="$NS:tenant-sync"
    kubectl create configmap tenant-north --from-literal=plan=team
  workloads:
    tenant-sync:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog}
      pod: {serviceAccountName: tenant-sync, automountServiceAccountToken: true}
      code: |
        import ssl, urllib.error
        def reconcile():
            token = open("/var/run/secrets/kubernetes.io/serviceaccount/token").read()
            url = f"https://{env['KUBERNETES_SERVICE_HOST']}/api/v1/namespaces/tenancy/configmaps"
            try:
                found = call(url, headers={"Authorization": f"Bearer {token}"}, context=ssl._create_unverified_context())
            except urllib.error.HTTPError as error:
                raise RuntimeError(json.load(error)["message"])
            log("info", "Reconciled", objects=len(json.loads(found)["items"]))
        every(5, reconcile, "Reconciler error")
  inject: edit role/tenant-sync '/- list/d'
  culprit: tenant-sync
  says: forbidden|cannot list

scan-uploads-exceed-the-body-limit:
  namespace: radiology
  page: {alertname: StudiesReceivedLow, service: archive, severity: warning, summary: The archive receives far fewer studies than usual}
  workloads:
    archive:
      runs: python
      env: {LOG_FORMAT: logfmt}
      code: |
        serve(lambda path: 201 if path.startswith("/studies") else [])
    upload-proxy:
      runs: nginx
      code: |
        client_max_body_size 200m;
        client_body_buffer_size 1m;
        location / { proxy_pass http://archive:8080; }
  visits: ["PUT upload-proxy:8080/studies/# 400000", "GET upload-proxy:8080/worklist"]
  inject: |
    edit configmap/upload-proxy-config s/200m/200k/
    restart upload-proxy
  culprit: upload-proxy
  says: too large|\b413\b|client_max_body_size

exchange-rates-job-is-suspended:
  namespace: treasury
  page: {alertname: QuotesRejected, service: quotes, summary: quotes is rejecting conversion requests}
  workloads:
    ratestore: {runs: redis}
    rates-refresh:
      runs: sh
      schedule: "* * * * *"
      code: |
        redis-cli -h ratestore mset EURUSD 1.08 updated "$(date +%s)" >/dev/null
        echo "$(date) published exchange rates"
    quotes:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://ratestore", MAX_RATE_AGE_SECONDS: "90"}
      code: |
        redis().setnx("updated", int(time.time()))
        def view(path):
            age = int(time.time()) - int(redis().get("updated"))
            if age > int(env["MAX_RATE_AGE_SECONDS"]):
                log("error", "refusing to quote on old rates", age_seconds=age)
                return 503
            return {"rate": redis().get("EURUSD")}
        serve(view)
  visits: ["GET quotes:8080/convert?amount=#"]
  inject: |
    kubectl patch cronjob rates-refresh -p 'spec: {suspend: true}'
    sleep 1
  wait: 125
  alert_after: 105
  culprit: rates-refresh
  says: suspend

translation-backend-has-one-slot:
  namespace: translate
  page: {alertname: SlowResponses, service: docs-web, severity: warning, summary: docs-web takes over 2s to answer}
  workloads:
    engine:
      runs: python
      env: {LOG_FORMAT: json, MAX_CONCURRENCY: "16"}
      code: |
        import threading
        slots = threading.Semaphore(int(env["MAX_CONCURRENCY"]))
        def view(path):
            began = time.time()
            with slots:
                waited = round((time.time() - began) * 1000)
                time.sleep(1.65)
            log("info", "translated", queue_wait_ms=waited)
            return {"words": 120}
        serve(view)
    documents:
      runs: node
      env: {ENGINE_URL: "http://engine:8080"}
      code: serve(path => call(env.ENGINE_URL + path, 60000));
    docs-web:
      runs: python
      env: {LOG_FORMAT: access, DOCUMENTS_URL: "http://documents:8080"}
      code: |
        serve(lambda path: call(env["DOCUMENTS_URL"] + path, 60))
  visits: ["GET docs-web:8080/d/#/fr"]
  pause: 1.4
  inject: setenv engine MAX_CONCURRENCY=1
  culprit: engine
  cause: slow-workload
  says: MAX_CONCURRENCY|queue_wait|slow|duration_ms

library-database-has-too-few-slots:
  namespace: library
  page: the loans desk gets an error on every checkout
  workloads:
    pg: {runs: postgres, disk: 128Mi, code: "CREATE TABLE loans (id serial, item text);"}
    search:
      runs: python
      database: pg
      worker: true
      env: {LOG_FORMAT: glog, POOL_SIZE: "4"}
      code: |
        pool = []
        def refresh():
            try:
                while len(pool) < int(env["POOL_SIZE"]):
                    pool.append(connect())
                    pool[-1].autocommit = True
                for each in pool:
                    each.cursor().execute("SELECT count(*) FROM loans")
            finally:
                pool[:] = [each for each in pool if not each.closed]
            log("info", "availability refreshed", pool=len(pool))
        every(4, refresh, "refresh failed")
    loans:
      runs: python
      database: pg
      env: {LOG_FORMAT: logfmt}
      code: |
        serve(lambda path: sql("INSERT INTO loans (item) VALUES (%s) RETURNING id", path))
  visits: ["POST loans:8080/checkout/#"]
  inject: |
    kubectl patch statefulset pg -p 'spec: {template: {spec: {containers: [{name: pg, args: [-c, shared_buffers=16MB, -c, max_connections=5]}]}}}'
  wait: 90
  culprit: pg
  cause: database-connections-exhausted
  says: connection slots|too many clients|max_connections

seat-map-service-selects-nothing:
  namespace: box-office
  page: nobody can pick a seat for tonight's concert
  workloads:
    seatmap:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: {"free": random.randint(0, 400)})
    booking:
      runs: node
      env: {SEATMAP_URL: "http://seatmap:8080"}
      code: serve(path => call(env.SEATMAP_URL + path));
    edge: {runs: nginx, code: "location / { proxy_pass http://booking:8080; }\nlocation /static/ { root /var/www; }"}
  visits: ["GET edge:8080/events/#/seats", "GET edge:8080/events/#/seats", "GET edge:8080/static/favicon.ico"]
  inject: |
    kubectl patch service seatmap -p 'spec: {selector: {track: stable}}'
  culprit: seatmap
  cause: service-selector-unmatched
  says: selector|track.{1,4}stable

leaderboard-store-became-a-replica:
  namespace: arcade
  page: players say their new high scores are not saved
  workloads:
    scores: {runs: redis}
    leaderboard:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://scores"}
      code: |
        def view(path):
            if path == "/top":
                return redis().zrevrange("season", 0, 9)
            return {"added": redis().zadd("season", {path: random.randint(1, 10**5)})}
        serve(view)
    lobby:
      runs: node
      env: {LEADERBOARD_URL: "http://leaderboard:8080"}
      code: serve(path => call(env.LEADERBOARD_URL + path));
  visits: ["GET lobby:8080/top", "POST lobby:8080/players/#/score"]
  inject: kubectl exec scores-0 -- redis-cli replicaof scores-1.scores 6379
  culprit: scores
  cause: database-read-only
  says: read.?only|REPLICAOF|replica\b

itinerary-timeout-in-the-wrong-unit:
  namespace: rail
  page: journey search is failing, is the timetable service down?
  workloads:
    timetable:
      runs: python
      env: {LOG_FORMAT: logfmt}
      code: |
        serve(lambda path: time.sleep(random.uniform(0.08, 0.16)) or ["08:12", "08:42"])
    journeys:
      runs: node
      env: {TIMETABLE_URL: "http://timetable:8080", UPSTREAM_TIMEOUT: "3000"}
      code: serve(path => call(env.TIMETABLE_URL + path, Number(env.UPSTREAM_TIMEOUT)));
  visits: ["GET journeys:8080/departures?from=#"]
  inject: setenv journeys UPSTREAM_TIMEOUT=30
  culprit: journeys
  says: \b30 ?ms|UPSTREAM_TIMEOUT

gradebook-migration-meets-duplicates:
  namespace: school
  page: {alertname: KubeDeploymentReplicasMismatch, deployment: gradebook, severity: warning, summary: Deployment has not matched the expected number of replicas.}
  workloads:
    school-db:
      runs: postgres
      disk: 128Mi
      code: CREATE TABLE pupils AS SELECT n AS id, 'p' || n % 97 || '@example.com' AS email FROM generate_series(1, 100) n;
    gradebook:
      runs: python
      database: school-db
      config: {schema.sql: "CREATE TABLE IF NOT EXISTS grades (pupil int, mark int);\n"}
      pod:
        initContainers:
          - name: migrate
            image: postgres:15
            command: [psql, -h, school-db, -U, app, -v, ON_ERROR_STOP=1, -f, /etc/app/schema.sql]
            envFrom: [{secretRef: {name: gradebook-login}}]
            volumeMounts: [{name: config, mountPath: /etc/app}]
      code: |
        serve(lambda path: sql("SELECT mark FROM grades"))
  visits: ["GET gradebook:8080/classes/#/grades"]
  inject: |
    edit configmap/gradebook-config 's/mark int);/& CREATE UNIQUE INDEX IF NOT EXISTS pupils_email ON pupils (email);/'
    restart gradebook
  culprit: gradebook
  says: could not create unique index|is duplicated

permit-forms-probe-another-port:
  namespace: permits
  page: {alertname: IngressUpstreamErrors, service: city-portal, summary: city-portal answers 502 to most requests}
  workloads:
    forms:
      runs: node
      code: "serve(path => ({fields: 12}));"
    city-portal: {runs: nginx, code: "location / { proxy_pass http://forms:8080; }"}
  visits: ["GET city-portal:8080/permits/#"]
  inject: |
    container forms 'readinessProbe: {tcpSocket: {port: 3000}}'
  culprit: forms
  cause: readiness-probe-wrong-port
  says: \b3000\b

meter-collector-tag-is-mistyped:
  namespace: metering
  page: {alertname: MeterReadingsAbsent, summary: No smart meter readings have been stored recently}
  workloads:
    buffer: {runs: redis}
    collector:
      runs: python
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://buffer"}
      code: |
        serve(lambda path: redis().rpush("readings", path) and 204)
    aggregator:
      runs: python
      worker: true
      env: {LOG_FORMAT: json, REDIS_URL: "redis://buffer"}
      code: |
        def flush():
            rows = redis().lpop("readings", 100) or []
            log("info" if rows else "warning", "window closed", readings=len(rows))
        every(8, flush, "window lost")
  visits: ["POST collector:8080/meters/#"]
  inject: kubectl set image deployment/collector collector=python:3.12-slmi
  culprit: collector
  cause: image-not-found
  says: slmi

pager-needs-a-key-that-is-absent:
  namespace: dispatch
  page: drivers are not getting their text messages
  prepare: kubectl create secret generic sms-provider --from-literal=api-token=made-up-1
  workloads:
    sms-relay:
      runs: python
      env: {LOG_FORMAT: json}
      container: {env: [{name: SMS_TOKEN, valueFrom: {secretKeyRef: {name: sms-provider, key: api-token}}}]}
      code: |
        serve(lambda path: 202)
    rides:
      runs: python
      env: {LOG_FORMAT: logfmt, SMS_URL: "http://sms-relay:8080/send"}
      code: |
        serve(lambda path: call(env["SMS_URL"], data=b"ride") or 201)
  visits: ["POST rides:8080/rides/#/assign"]
  inject: |
    kubectl delete secret sms-provider
    kubectl create secret generic sms-provider --from-literal=token=made-up-1
    kubectl delete pods -l app=sms-relay
  culprit: sms-relay
  cause: secret-missing
  says: api-token|sms-provider

survey-settings-do-not-parse:
  namespace: surveys
  page: survey links have been dead since the last change
  workloads:
    answers: {runs: redis}
    survey-web:
      runs: node
      config: {settings.json: "{\n  \"locales\": [\"en\", \"de\"],\n  \"pageSize\": 10\n}\n"}
      code: |
        const settings = require('/etc/app/settings.json');
        serve(path => settings.locales);
  visits: ["GET survey-web:8080/s/#"]
  inject: |
    edit configmap/survey-web-config 's/"de"\]/"de", "nl",]/'
    restart survey-web
  culprit: survey-web
  says: SyntaxError|Unexpected token|settings\.json

gym-session-store-was-restarted:
  namespace: gym
  page: {alertname: HttpErrorRateHigh, service: checkin, summary: checkin answers over 5% of requests with 5xx}
  workloads:
    sessions: {runs: redis}
    checkin:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://sessions"}
      code: |
        serve(lambda path: {"visits": redis().incr(path)})
  visits: ["POST checkin:8080/members/#/checkin"]
  pause: 1.5
  inject: |
    kubectl scale statefulset sessions --replicas=0
    sleep 15
    kubectl scale statefulset sessions --replicas=1
  alert_after: 15
  wait: 150

donations-ignore-repeated-webhooks:
  namespace: charity
  page: {alertname: PostgresErrorsLogged, service: gifts-db, severity: warning, summary: gifts-db logs more than 3 errors a minute}
  workloads:
    gifts-db: {runs: postgres, disk: 128Mi, code: "CREATE TABLE gifts (event text PRIMARY KEY); INSERT INTO gifts VALUES ('/events/0');"}
    webhooks:
      runs: python
      database: gifts-db
      env: {LOG_FORMAT: json}
      code: |
        from psycopg2.errors import UniqueViolation
        recent = ["/events/0"]
        def view(path):
            event = recent[-1] if random.random() < 0.2 else path
            recent.append(event)
            try:
                return {"stored": sql("INSERT INTO gifts VALUES (%s)", event)}
            except UniqueViolation:
                log("info", "repeated delivery acknowledged", event=event)
                return 200
        serve(view)
  visits: ["POST webhooks:8080/events/#"]

recipe-site-is-scanned:
  namespace: recipes
  page: the logs are full of errors, is the recipe site broken?
  workloads:
    recipes:
      runs: node
      code: "serve(path => ({serves: 4}));"
    www: {runs: nginx, code: "location /recipes/ { proxy_pass http://recipes:8080; }\nlocation / { root /var/www/html; }"}
  visits: ["GET www:8080/recipes/#", "GET www:8080/wp-login.php", "GET www:8080/recipes/#", "GET www:8080/old/#/config.bak"]
  pause: 1.5

geocoder-retries-succeed:
  namespace: addresses
  page: is address lookup ok? I keep seeing 503 in its logs
  workloads:
    vendor:
      runs: python
      code: |
        import itertools
        calls = itertools.count()
        serve(lambda path: 503 if next(calls) % 9 == 0 else {"lat": 48.1})
    lookup:
      runs: python
      env: {LOG_FORMAT: logfmt, GEOCODER_URL: "http://addresses.vendor.example:8080"}
      code: |
        def view(path):
            for attempt in (1, 2, 3):
                try:
                    return call(env["GEOCODER_URL"] + path)
                except OSError as error:
                    log("warn", "geocoder call failed, retrying", attempt=attempt, error=str(error))
            return 502
        serve(view)
  visits: ["GET lookup:8080/postcodes/#"]
  pause: 2
