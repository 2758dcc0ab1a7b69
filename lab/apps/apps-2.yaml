parking-refresher-thread-died:
  namespace: parking
  page: the signs have shown the same number of free spaces for minutes
  workloads:
    vendor:
      runs: python
      code: |
        def view(path):
            if os.path.exists("/tmp/once"):
                os.remove("/tmp/once")
                return {"maintenance": True}
            return {"free": random.randint(20, 300)}
        serve(view)
    signage:
      runs: python
      env: {LOG_FORMAT: access, SENSORS_URL: "http://parking.vendor.example:8080/counts"}
      code: |
        import threading
        state = {"free": 0}
        def follow_sensors():
            while True:
                state["free"] = json.loads(call(env["SENSORS_URL"], 30))["free"]
                time.sleep(5)
        threading.Thread(target=follow_sensors, name="sensor-sync").start()
        serve(lambda path: state if path.startswith("/signs") else 404)
  visits: ["GET signage:8080/signs/#", "GET signage:8080/signs/#", "GET signage:8080/signs/#/text", "GET signage:8080/firmware/latest"]
  pause: 0.06
  inject: outside exec deploy/vendor -- touch /tmp/once
  culprit: signage
  says: KeyError|Exception in thread

payroll-password-was-rotated:
  namespace: payroll
  page: {alertname: ProbeFailed, instance: "https://payslips.example.com/", summary: "Probe of https://payslips.example.com/ has failed"}
  workloads:
    ledger: {runs: postgres, disk: 128Mi, code: "CREATE TABLE payslips (id serial, net numeric);"}
    payslips:
      runs: python
      database: ledger
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: sql("SELECT id FROM payslips LIMIT 12"))
    staff-portal:
      runs: node
      env: {LOG_FORMAT: pino, PAYSLIPS_URL: "http://payslips:8080", BANNER: none}
      code: serve(path => call(env.PAYSLIPS_URL + path));
  visits: ["GET staff-portal:8080/employees/#/payslips"]
  inject: |
    setenv staff-portal BANNER=year-end
    sleep 20
    sql ledger "ALTER ROLE app PASSWORD 'made-up-12'"
  culprit: payslips
  cause: database-auth-failed
  says: password authentication failed

podcast-feed-has-a-stale-host:
  namespace: podcasts
  page: {alertname: High5xxRatio, service: feeds, summary: More than 20% of requests to feeds fail}
  workloads:
    episodes:
      runs: python
      env: {LOG_FORMAT: glog}
      code: |
        serve(lambda path: [{"episode": n} for n in range(5)])
    feeds:
      runs: node
      env: {LOG_FORMAT: pino, EPISODES_URL: "http://episodes:8080", FEED_TTL: "300"}
      code: serve(path => call(env.EPISODES_URL + path));
  visits: ["GET feeds:8080/shows/#/rss"]
  inject: setenv feeds FEED_TTL=600 EPISODES_URL=http://episodes.podcasts-staging:8080
  culprit: feeds
  cause: dependency-wrong-address
  says: podcasts-staging|ENOTFOUND

login-hashing-is-throttled:
  namespace: identity
  page: {alertname: LatencyP95High, service: sso, severity: warning, summary: p95 latency of sso is above 1s}
  workloads:
    verifier:
      runs: python
      env: {LOG_FORMAT: logfmt}
      container: {resources: {requests: {cpu: 10m}, limits: {cpu: "1", memory: 128Mi}}}
      code: |
        import hashlib, threading
        def runtime():
            stat = dict(line.split() for line in open("/sys/fs/cgroup/cpu/cpu.stat"))
            log("info", "runtime stats", threads=threading.active_count(), nr_periods=stat["nr_periods"], nr_throttled=stat["nr_throttled"])
        threading.Thread(target=every, args=(20, runtime, "no runtime stats")).start()
        serve(lambda path: hashlib.pbkdf2_hmac("sha256", path.encode(), b"salt", 150_000).hex())
    sso:
      runs: node
      env: {LOG_FORMAT: pino, VERIFIER_URL: "http://verifier:8080"}
      code: serve(path => call(env.VERIFIER_URL + path, 15000));
  visits: ["POST sso:8080/login/#"]
  pause: 4
  inject: |
    container verifier 'resources: {limits: {cpu: 15m}}'
  wait: 100
  culprit: verifier
  cause: cpu-saturated
  says: 15m\b|throttl|CPU limit

chat-history-leaks-descriptors:
  namespace: chat
  page: {alertname: HttpErrorRateHigh, service: chat-gateway, summary: chat-gateway answers over 10% of requests with 5xx}
  workloads:
    history:
      runs: python
      env: {LOG_FORMAT: json}
      code: |
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        segments = []
        def view(path):
            with open("/tmp/index", "a") as index:
                index.write(path)
                if "export" in path:
                    segments.append(open("/tmp/index"))
            with open("/tmp/index") as index, open("/tmp/cursor", "w") as cursor:
                return {"bytes": cursor.write(index.read(80))}
        serve(view)
    chat-gateway: {runs: nginx, code: "location / { proxy_pass http://history:8080; }"}
  visits: ["GET chat-gateway:8080/rooms/#/messages"]
  inject: kubectl exec deploy/chat-gateway -- curl -s 'http://localhost:8080/rooms/[1-62]/export'
  culprit: history
  says: Too many open files|Errno 24|EMFILE

roster-has-an-unknown-time-zone:
  namespace: crew
  page: {alertname: ServerErrorsHigh, service: roster, summary: roster returns 500 for most requests}
  workloads:
    roster:
      runs: java
      env: {BASE_ZONE: Europe/Lisbon}
      code: |
        import java.time.*;
        import java.util.logging.*;
        public class Main {
          static String shiftStart() { return ZonedDateTime.now(ZoneId.of(System.getenv("BASE_ZONE"))).toString(); }
          public static void main(String[] args) throws Exception {
            var log = Logger.getLogger("roster");
            var server = com.sun.net.httpserver.HttpServer.create(new java.net.InetSocketAddress(8080), 0);
            server.createContext("/", exchange -> {
              int status = 200;
              try { log.info(exchange.getRequestURI() + " next shift " + shiftStart()); }
              catch (RuntimeException error) { status = 500; log.log(Level.SEVERE, "Cannot serve " + exchange.getRequestURI(), error); }
              exchange.sendResponseHeaders(status, -1);
              exchange.close();
            });
            server.start();
          }
        }
  visits: ["GET roster:8080/crew/#/shifts"]
  pause: 4
  inject: setenv roster BASE_ZONE=Europe/Porto
  culprit: roster
  says: Unknown time-zone|ZoneRulesException|Europe/Porto

invoice-volume-fills:
  namespace: invoicing
  page: customers cannot download invoices
  workloads:
    renderer:
      runs: python
      disk: 8Mi
      code: |
        def view(path):
            with open(f"/data/{path.split('/')[-1]}", "wb") as out:
                out.write(os.urandom(24_000))
            return {"pages": 2}
        serve(view)
    portal: {runs: nginx, code: "location / { proxy_pass http://renderer:8080; }"}
  visits: ["GET portal:8080/invoices/INV-#.pdf"]
  inject: kubectl exec deploy/renderer -- sh -c 'head -c 9000000 /dev/urandom >/data/export.tar || true'
  culprit: renderer
  says: No space left|ENOSPC|Errno 28

forecast-vendor-certificate-expired:
  namespace: forecast
  page: why are there no new forecasts in the app?
  workloads:
    vendor:
      runs: python
      env: {DAYS: "30"}
      code: |
        import ssl
        os.system("cd /tmp; openssl req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout key -subj /CN=forecast.vendor.example"
                  " | openssl x509 -req -CA /etc/ssl/lab/ca.crt -CAkey /etc/ssl/lab/ca.key -set_serial 7 -days $DAYS -out crt")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain("/tmp/crt", "/tmp/key")
        serve(lambda path: {"celsius": random.randint(-3, 9)}, tls)
    readings: {runs: redis}
    poller:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://readings", FEED_URL: "https://forecast.vendor.example:8080/v2/now", SSL_CERT_FILE: /etc/ssl/lab/ca.crt}
      code: |
        def poll():
            redis().set("now", call(env["FEED_URL"]), ex=25)
            log("info", "stored observation")
        every(5, poll, "poll failed")
    forecast-api:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://readings"}
      code: |
        serve(lambda path: redis().get("now") or log("warning", "no current observation") or 503)
  visits: ["GET forecast-api:8080/forecast?station=#"]
  inject: outside set env deployment/vendor DAYS=0
  culprit: poller
  says: certificate has expired|CERTIFICATE_VERIFY_FAILED

claims-pod-uses-an-outside-resolver:
  namespace: insurance
  page: what is wrong with claims intake?
  workloads:
    policies:
      runs: node
      code: "serve(path => ({active: true}));"
    claims-intake:
      runs: python
      env: {LOG_FORMAT: json, POLICIES_URL: "http://policies.insurance.svc.cluster.local:8080"}
      code: |
        serve(lambda path: call(env["POLICIES_URL"] + path))
  visits: ["POST claims-intake:8080/policies/#/claims"]
  inject: |
    pod claims-intake '{dnsPolicy: None, dnsConfig: {nameservers: [10.244.0.253], options: [{name: timeout, value: "1"}]}}'
  culprit: claims-intake
  cause: pod-dns-broken
  says: name resolution|dnsPolicy|dnsConfig|nameserver

warehouse-recount-holds-a-lock:
  namespace: warehouse
  page: the handheld scanners hang and then show an error
  workloads:
    stockdb:
      runs: postgres
      disk: 128Mi
      code: CREATE TABLE bins AS SELECT n AS id, 50 AS units FROM generate_series(1, 4000) n;
      container: {args: [-c, shared_buffers=16MB, -c, log_lock_waits=on, -c, "log_line_prefix=%m [%p] %q%a "]}
    picking:
      runs: python
      database: stockdb
      env: {LOG_FORMAT: json, PGOPTIONS: -c lock_timeout=3s}
      code: |
        serve(lambda path: sql("UPDATE bins SET units = units - 1 WHERE id = %s RETURNING units", random.randint(1, 4000)))
    recount:
      runs: python
      worker: true
      database: stockdb
      env: {MODE: sample}
      code: |
        connection = connect()
        cursor = connection.cursor()
        connection.autocommit = env["MODE"] == "sample"
        log("info", f"starting {env['MODE']} recount, backend pid {connection.get_backend_pid()}")
        if env["MODE"] == "full":
            cursor.execute("LOCK TABLE bins IN EXCLUSIVE MODE")
            log("info", "took exclusive lock on bins for a consistent count")
        for number in range(1, 4001):
            cursor.execute("SELECT units FROM bins WHERE id = %s", [number])
            log("info", f"counted bin {number} of 4000")
            time.sleep(6)
  visits: ["POST picking:8080/picks/#"]
  pause: 4
  inject: setenv recount MODE=full
  culprit: recount
  cause: slow-workload
  says: \block|MODE.{1,12}full

newsletter-sender-has-no-replicas:
  namespace: mailing
  page: sign-up confirmation emails never arrive
  workloads:
    outbox: {runs: redis}
    signup:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://outbox"}
      code: |
        serve(lambda path: log("info", "confirmation queued", waiting=redis().rpush("mail", path)) or 202)
    dispatcher:
      runs: python
      worker: true
      env: {REDIS_URL: "redis://outbox"}
      code: |
        every(1, lambda: (item := redis().lpop("mail")) and log("info", f"delivered {item}"), "delivery failed")
  visits: ["POST signup:8080/subscribers/#"]
  inject: kubectl scale deployment dispatcher --replicas=0
  culprit: dispatcher
  cause: scaled-to-zero
  says: (zero|\b0|no) replicas|[Ss]caled (down|to)|replicas.{1,3}0

wiki-runs-as-another-user:
  namespace: wiki
  page: {alertname: KubePodCrashLooping, container: pages, severity: warning, summary: Pod is crash looping.}
  workloads:
    pages:
      runs: python
      disk: 16Mi
      code: |
        os.makedirs("/data/store", 0o750, exist_ok=True)
        journal = open("/data/store/journal", "a")
        serve(lambda path: {"saved": journal.write(path)})
    wiki-front: {runs: nginx, code: "location / { proxy_pass http://pages:8080; }"}
  visits: ["PUT wiki-front:8080/pages/#"]
  inject: |
    pod pages '{securityContext: {runAsNonRoot: true, runAsUser: 10001}}'
  culprit: pages
  cause: volume-permission-denied
  says: Permission denied|PermissionError

museum-backup-uses-a-missing-tool:
  namespace: museum
  page: {alertname: KubeJobFailed, severity: warning, summary: Job failed to complete.}
  workloads:
    collection-db: {runs: postgres, disk: 128Mi, code: "CREATE TABLE objects AS SELECT n FROM generate_series(1, 500) n;"}
    collection:
      runs: python
      database: collection-db
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: sql("SELECT n FROM objects WHERE n = %s", random.randint(1, 600)) or 404)
    db-backup:
      runs: sh
      schedule: "* * * * *"
      database: collection-db
      disk: 16Mi
      env: {COMPRESSOR: gzip}
      code: |
        echo "dumping database app"
        pg_dump app -f /tmp/app.sql
        $COMPRESSOR -c /tmp/app.sql >"/data/app-$(date +%H%M).part"
        echo "backup complete"
  visits: ["GET collection:8080/objects/#"]
  inject: kubectl set env cronjob/db-backup COMPRESSOR=pigz
  wait: 130
  alert_after: 80
  culprit: db-backup
  says: pigz

thumbnail-batch-outgrows-memory:
  namespace: gallery
  page: what is wrong with the thumbnailer?
  workloads:
    thumbnailer:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt, BATCH_SIZE: "4"}
      container: {resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 96Mi}}}
      code: |
        def batch():
            log("info", "decoding batch", images=env["BATCH_SIZE"])
            frames = [b"\xff" * 3_000_000 for _ in range(int(env["BATCH_SIZE"]))]
            log("info", "batch written", images=len(frames))
        time.sleep(3)
        every(6, batch, "batch failed")
    albums: {runs: nginx, code: "location / { return 200 '[]'; }"}
  visits: ["GET albums:8080/albums/#"]
  inject: setenv thumbnailer BATCH_SIZE=64
  culprit: thumbnailer
  cause: oom-killed
  says: OOM|out of memory

recommender-is-killed-while-loading:
  namespace: streaming
  page: the home screen has no recommendations
  workloads:
    ranker:
      runs: python
      env: {LOG_FORMAT: glog, MODEL_SHARDS: "1"}
      container: {livenessProbe: {httpGet: {path: /healthz, port: 8080}, initialDelaySeconds: 15, periodSeconds: 5, timeoutSeconds: 4}}
      code: |
        for shard in range(int(env["MODEL_SHARDS"])):
            log("info", f"loading model shard {shard + 1} of {env['MODEL_SHARDS']}")
            time.sleep(4)
        serve(lambda path: random.sample(range(900), 8))
    home:
      runs: node
      env: {LOG_FORMAT: pino, RANKER_URL: "http://ranker:8080"}
      code: serve(path => call(env.RANKER_URL + path).catch(error => log('warn', `row left out, ${error.message}`)));
  visits: ["GET home:8080/profiles/#/home"]
  inject: setenv ranker MODEL_SHARDS=14
  wait: 105
  culprit: ranker
  cause: liveness-probe-too-early
  says: "[Ll]iveness"

genome-aligner-asks-for-too-much:
  namespace: sequencing
  page: samples have been sitting in the queue and nothing is processed
  workloads:
    runqueue: {runs: redis}
    lims:
      runs: python
      env: {LOG_FORMAT: glog, REDIS_URL: "redis://runqueue"}
      code: |
        serve(lambda path: {"position": redis().rpush("samples", path)})
    aligner:
      runs: sh
      worker: true
      code: |
        while true; do
          sample=$(redis-cli -h runqueue blpop samples 0 | tail -1)
          echo "[$(date +%T)] aligned $sample"
        done
  visits: ["POST lims:8080/samples/S#"]
  pause: 5
  inject: |
    container aligner 'resources: {requests: {memory: 512Gi}, limits: {memory: 512Gi}}'
  culprit: aligner
  cause: insufficient-memory
  says: Insufficient memory|512Gi

job-board-was-rolled-out:
  namespace: careers
  page: {alertname: KubeDeploymentReplicasMismatch, deployment: listings, severity: warning, summary: Deployment has not matched the expected number of replicas.}
  workloads:
    listings:
      runs: python
      env: {LOG_FORMAT: glog, PAGE_SIZE: "20"}
      code: |
        log("warning", "LEGACY_SORT is deprecated and will be removed")
        time.sleep(10)
        serve(lambda path: list(range(int(env["PAGE_SIZE"]))))
    careers-edge: {runs: nginx, code: "location / { proxy_pass http://listings:8080; }"}
  visits: ["GET careers-edge:8080/jobs?page=#"]
  inject: setenv listings PAGE_SIZE=25
  alert_after: 12
  wait: 150

subtitle-backlog-drained:
  namespace: subtitles
  page: {alertname: QueueDepthHigh, queue: captions, severity: warning, summary: More than 30 jobs wait in captions}
  workloads:
    jobs: {runs: redis}
    captioner:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://jobs"}
      code: |
        def work():
            if job := redis().lpop("captions"):
                waiting = redis().llen("captions")
                log("warn" if waiting > 30 else "info", "captioned", video=job, waiting=waiting)
        every(0.7, work, "captioning failed")
    submit:
      runs: python
      env: {LOG_FORMAT: access, REDIS_URL: "redis://jobs"}
      code: |
        serve(lambda path: redis().rpush("captions", path.split("/")[2]) and 202)
  visits: ["POST submit:8080/videos/#"]
  pause: 4
  inject: kubectl exec deploy/submit -- curl -sX POST 'http://localhost:8080/videos/[100-169]'
  alert_after: 15
  wait: 140

harbour-report-failed-once:
  namespace: harbour
  page: I saw a failed job in harbour, do we need to do anything?
  workloads:
    berths:
      runs: python
      env: {LOG_FORMAT: logfmt}
      code: |
        def view(path):
            if path == "/occupancy" and os.path.exists("/tmp/once"):
                os.remove("/tmp/once")
                return 503
            return {"occupied": random.randint(3, 9)}
        serve(view)
    occupancy-report:
      runs: sh
      schedule: "* * * * *"
      code: |
        curl -fsS http://berths:8080/occupancy
        echo " report published"
  visits: ["GET berths:8080/berths/#"]
  inject: kubectl exec deploy/berths -- touch /tmp/once
  wait: 190

greenhouse-controller-restarted-once:
  namespace: greenhouse
  page: did something happen to the irrigation controller?
  workloads:
    valves: {runs: redis}
    irrigation:
      runs: python
      worker: true
      env: {REDIS_URL: "redis://valves"}
      code: |
        store = redis()
        while True:
            command = store.blpop("commands", 3)
            seconds = int(command[1]) if command else 30
            log("info", f"watered bed {random.randint(1, 12)} for {seconds}s")
  inject: kubectl exec valves-0 -- redis-cli rpush commands 1m
  wait: 170
