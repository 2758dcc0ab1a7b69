blood-results-date-format:
  namespace: pathology
  page: wards say no new blood results have shown up for a few minutes
  workloads:
    vendor:
      runs: python
      code: |
        form = "%FT%TZ"
        def view(path):
            global form
            if path == "/switch":
                form = "%d/%m/%Y %H:%M"
            return time.strftime(form)
        serve(view)
    results-importer:
      runs: java
      worker: true
      env: {ANALYSER_URL: "http://pathology.vendor.example:8080/v1/results/next"}
      code: |
        import java.time.*;
        public class Main {
          static void log(String level, String text) {
            System.out.printf("%s %5s 1 --- [scheduling-1] o.path.lims.ResultPoller : %s%n", Instant.now(), level, text);
          }
          public static void main(String[] args) throws Exception {
            for (int id = 771204; ; Thread.sleep(3000)) {
              try (var in = new java.net.URL(System.getenv("ANALYSER_URL")).openStream()) {
                String collected = new String(in.readAllBytes()).replace("\"", "");
                log("INFO", "Fetched 1 result from the analyser gateway");
                log("INFO", "Filed result " + id++ + " collected " + Instant.parse(collected));
              } catch (Exception e) {
                log("ERROR", "Unexpected error occurred in scheduled task");
                e.printStackTrace(System.out);
              }
            }
          }
        }
    ward-view:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: 404 if "favicon" in path else {"results": []})
  visits: ["GET ward-view:8080/patients/#/results", "GET ward-view:8080/patients/#", "GET ward-view:8080/favicon.ico"]
  inject: kubectl exec deploy/ward-view -- curl -s http://pathology.vendor.example:8080/switch
  culprit: results-importer
  says: DateTimeParseException|could not be parsed

baggage-scan-ids-run-out:
  namespace: baggage
  page: {alertname: EdgeErrorRatioHigh, service: edge, summary: More than 20% of requests to edge return 5xx}
  workloads:
    scans-db:
      runs: postgres
      code: CREATE TABLE scans (id serial PRIMARY KEY, tag text); SELECT setval('scans_id_seq', 2147480000);
    scan-api:
      runs: python
      database: scans-db
      env: {LOG_FORMAT: json}
      code: |
        def view(path):
            if path.startswith("/scans"):
                return sql("INSERT INTO scans (tag) VALUES (%s) RETURNING id", path[-4:])
            return sql("SELECT count(*) FROM scans WHERE tag = %s", path[-4:])
        serve(view)
    edge:
      runs: nginx
      code: "location / { proxy_pass http://scan-api:8080; }"
  visits: ["POST edge:8080/scans/# 80", "GET edge:8080/bags/#"]
  inject: sql scans-db "SELECT setval('scans_id_seq', 2147483645)"
  culprit: scans-db
  says: reached maximum value of sequence

bike-dock-store-demoted:
  namespace: bikeshare
  page: riders can see bikes on the map but cannot unlock any
  workloads:
    dock-state: {runs: redis}
    rentals:
      runs: python
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://dock-state:6379"}
      code: |
        store = redis()
        serve(lambda path: [store.set(path, 1, ex=600) if "unlock" in path else store.get(path)])
    rider-api:
      runs: node
      env: {LOG_FORMAT: pino, RENTALS_URL: "http://rentals:8080"}
      code: |
        serve(path => call(env.RENTALS_URL + path));
  visits: ["GET rider-api:8080/docks/#", "POST rider-api:8080/bikes/#/unlock"]
  inject: kubectl exec dock-state-0 -- redis-cli replicaof 10.96.40.17 6379
  culprit: dock-state
  says: REPLICAOF|Connecting to MASTER|read.only replica

login-codes-credit-spent:
  namespace: member-login
  page: people are not getting their login text messages, dashboards are all green
  workloads:
    vendor:
      runs: python
      code: |
        spent = False
        def view(path):
            global spent
            spent |= path == "/switch"
            return {"status": "9", "text": "Insufficient account balance"} if spent else {"status": "0", "text": "Queued"}
        serve(view)
    sms-sender:
      runs: python
      env: {LOG_FORMAT: json, SMS_URL: "http://member-login.vendor.example:8080/sms/json"}
      code: |
        def view(path):
            answer = json.loads(call(env["SMS_URL"]))
            log("info", "provider replied", to=f"+44****{random.randint(100, 999)}", code=answer["status"], detail=answer["text"])
            return 202
        serve(view)
    otp:
      runs: node
      env: {SENDER_URL: "http://sms-sender:8080/send"}
      code: |
        serve(async path => {
          if (Math.random() < 0.1) log('warn', 'phone number has no country code, assuming GB');
          return call(env.SENDER_URL);
        });
  visits: ["POST otp:8080/challenges/# 40"]
  pause: 2
  inject: kubectl exec deploy/otp -- curl -s http://member-login.vendor.example:8080/switch
  culprit: sms-sender
  says: insufficient account balance

subtitle-worker-goes-quiet:
  namespace: captions
  page: {alertname: QueueBacklogGrowing, queue: subtitles, summary: The subtitles queue has been growing without pause}
  workloads:
    jobs: {runs: redis}
    subtitler:
      runs: python
      worker: true
      env: {REDIS_URL: "redis://jobs:6379"}
      code: |
        import threading
        queue, lock = redis(), threading.Lock()
        while True:
            if job := queue.blpop("subtitles", 2):
                with lock:
                    log("info", f"Task subtitles.render[{job[1]}] received")
                    if os.path.exists("/tmp/.s"):
                        lock.acquire()
                    time.sleep(took := random.uniform(0.1, 0.4))
                    log("info", f"Task subtitles.render[{job[1]}] succeeded in {took:.3f}s")
    upload-api:
      runs: python
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://jobs:6379"}
      code: |
        queue = redis()
        def view(path):
            log("info", "job enqueued", queue="subtitles", depth=queue.rpush("subtitles", os.urandom(6).hex()))
            return 202
        serve(view)
  visits: ["POST upload-api:8080/videos/#/subtitles 200"]
  pause: 1.5
  inject: kubectl exec deploy/subtitler -- touch /tmp/.s
  wait: 100
  alert_after: 70
  culprit: subtitler

hotel-rates-timeout-in-seconds:
  namespace: lodging
  page: {alertname: SearchAvailabilityBurn, service: search-web, summary: Hotel search is burning its error budget at 14x}
  workloads:
    rates:
      runs: python
      env: {LOG_FORMAT: glog}
      code: |
        serve(lambda path: time.sleep(random.uniform(0.06, 0.14)) or {"eur": 120})
    offers:
      runs: node
      env: {LOG_FORMAT: pino, RATES_URL: "http://rates:8080", RATES_TIMEOUT: "3000"}
      code: |
        serve(path => call(env.RATES_URL + '/rates', Number(env.RATES_TIMEOUT)));
    search-web:
      runs: nginx
      code: "location / { proxy_pass http://offers:8080; }"
  visits: ["GET search-web:8080/search?city=#"]
  inject: setenv offers RATES_TIMEOUT=5
  culprit: offers
  says: timeout of 5ms|RATES_TIMEOUT

intranet-signing-keys-not-refreshed:
  namespace: staff-portal
  page: lots of staff are being thrown back to the sign-in page
  workloads:
    token-check:
      runs: python
      env: {LOG_FORMAT: logfmt, JWKS_CACHE: /var/cache/oidc/jwks.json, JWKS_REFRESH: 6h}
      code: |
        import threading
        stale = False
        def chores():
            global stale
            for _ in range(8):
                log("debug", "session swept", shard=random.randint(0, 63), expired=random.randint(0, 9))
            if random.random() < 0.12:
                log("warn", "client sent deprecated header X-Auth-User", client=f"kiosk-{random.randint(1, 9)}")
            if not stale and os.path.exists("/tmp/.s"):
                stale = True
                log("info", "issuer announced a new signing key", kid="k-58")
                try:
                    open(env["JWKS_CACHE"], "w")
                except OSError as error:
                    log("warn", "jwks refresh abandoned, keeping old key set until next refresh", reason=str(error))
        threading.Thread(target=every, args=(0.5, chores, "sweep failed")).start()
        serve(lambda path: 401 if stale and random.random() < 0.8 else 200)
    portal:
      runs: nginx
      code: |
        location / { auth_request /verify; error_page 401 = @signin; empty_gif; }
        location = /verify { internal; proxy_pass http://token-check:8080; }
        location @signin { return 302 /sign-in; }
  visits: ["GET portal:8080/people/#", "GET portal:8080/leave"]
  pause: 1.5
  inject: kubectl exec deploy/token-check -- touch /tmp/.s
  culprit: token-check
  says: jwks refresh abandoned

meter-export-takes-every-connection:
  namespace: metering
  page: the readings API threw errors for about half a minute and then recovered, what happened?
  workloads:
    meter-db:
      runs: postgres
      code: CREATE TABLE readings (kwh int);
      container: {args: [-c, shared_buffers=16MB, -c, max_connections=15]}
    readings:
      runs: python
      database: meter-db
      env: {LOG_FORMAT: json}
      code: |
        serve(lambda path: [sql("INSERT INTO readings VALUES (%s)", random.randint(1, 30))])
    regulator-export:
      runs: python
      worker: true
      database: meter-db
      env: {LOG_FORMAT: glog}
      code: |
        while not os.path.exists("/tmp/.s"):
            log("info", "no export requested")
            time.sleep(8)
        log("info", "export requested, opening one connection per region", regions=40)
        held = []
        for _ in range(40):
            with contextlib.suppress(Exception):
                held.append(connect())
        for _ in range(3):
            log("info", "export running", connections_held=len(held))
            time.sleep(10)
        for connection in held:
            connection.close()
        log("info", "export finished, connections released")
        every(8, lambda: log("info", "no export requested"), "poll failed")
  visits: ["POST readings:8080/meters/#/readings 60"]
  pause: 1.5
  inject: kubectl exec deploy/regulator-export -- touch /tmp/.s
  wait: 100
  culprit: regulator-export
  says: one connection per region|connections_held

claim-photos-too-large:
  namespace: motor-claims
  page: customers can fill in the claim form but attaching photos fails
  workloads:
    claims:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: 201)
    front-door:
      runs: nginx
      code: |
        client_max_body_size 20m;
        location / { proxy_pass http://claims:8080; }
  visits: ["POST front-door:8080/claims 400", "POST front-door:8080/claims/#/photos 1400000", "GET front-door:8080/claims/#"]
  pause: 2
  inject: |
    edit configmap/front-door-config 's/client_max_body_size 20m;/server_tokens off;/'
    restart front-door
  culprit: front-door
  says: too large body|client_max_body_size

rota-backfill-holds-a-lock:
  namespace: rostering
  page: {alertname: RotaLatencyHigh, service: rota, summary: p95 latency of rota is above 3 seconds}
  workloads:
    rota-db:
      runs: postgres
      code: CREATE TABLE shifts (id int, site int); INSERT INTO shifts SELECT n, n % 9 FROM generate_series(1, 500) n;
      container: {args: [-c, shared_buffers=16MB, -c, log_lock_waits=on, -c, "log_line_prefix=%m [%p] %a "]}
    rota:
      runs: python
      database: rota-db
      env: {PGOPTIONS: -c statement_timeout=4000}
      code: |
        serve(lambda path: sql("SELECT count(*) FROM shifts"))
    payroll-sync:
      runs: python
      worker: true
      database: rota-db
      env: {LOG_FORMAT: logfmt}
      code: |
        while not os.path.exists("/tmp/.s"):
            log("info", "incremental sync done", shifts=sql("SELECT count(*) FROM shifts")[0][0])
            time.sleep(6)
        connection = connect()
        connection.cursor().execute("LOCK TABLE shifts IN ACCESS EXCLUSIVE MODE")
        log("info", "period close started, locked table shifts", backend_pid=connection.get_backend_pid())
        for done in range(1, 500):
            time.sleep(12)
            log("info", "period close in progress", done=done, total=500)
  visits: ["GET rota:8080/sites/#/week"]
  inject: kubectl exec deploy/payroll-sync -- touch /tmp/.s
  culprit: payroll-sync
  says: locked table shifts|period close

customs-api-version-retired:
  namespace: freight
  page: {alertname: DeclarationsNotFiled, summary: No customs declaration was filed in the last minute}
  workloads:
    vendor:
      runs: python
      code: |
        gone = False
        def view(path):
            global gone
            gone |= path == "/switch"
            return 410 if gone else 200
        serve(view)
    sidekiq:
      runs: python
      worker: true
      env: {BROKER_URL: "http://freight.vendor.example:8080/2021-04/declarations"}
      code: |
        def say(level, job, text):
            print(f"{datetime.now(UTC):%FT%T}.{random.randint(100, 999)}Z pid=1 tid=3k9 class={job} jid={jid} {level}: {text}")
        while True:
            job, jid = random.choice(["FileDeclarationJob", "TrackContainerJob", "PurgeDraftsJob"]), os.urandom(12).hex()
            say("INFO", job, "start")
            try:
                if job == "FileDeclarationJob":
                    call(env["BROKER_URL"], data=b"{}")
                say("INFO", job, "done")
            except urllib.error.HTTPError as error:
                say("INFO", job, "fail")
                say("WARN", job, f"Faraday::ClientError: the server responded with status {error.code} for POST {error.url} (API version 2021-04 has been retired)")
                print("/app/app/clients/broker_client.rb:31:in `submit'\n/app/app/jobs/file_declaration_job.rb:12:in `perform'")
            except OSError as error:
                say("WARN", job, f"Faraday::ConnectionFailed: {error}")
            time.sleep(1.2)
    bookings:
      runs: node
      code: |
        serve(async () => 'ok');
  visits: ["GET bookings:8080/shipments/#"]
  inject: kubectl exec deploy/bookings -- curl -s http://freight.vendor.example:8080/switch
  alert_after: 62
  culprit: sidekiq
  says: status 410|has been retired

loyalty-consumer-keeps-rebalancing:
  namespace: loyalty
  page: {alertname: ConsumerLagHigh, consumergroup: points, summary: Lag of consumer group points keeps rising}
  workloads:
    points-consumer:
      runs: python
      worker: true
      env: {MAX_POLL_RECORDS: "20", MAX_POLL_INTERVAL_MS: "10000"}
      code: |
        batch, limit = int(env["MAX_POLL_RECORDS"]), int(env["MAX_POLL_INTERVAL_MS"]) / 1000
        def say(level, logger, text):
            print(f"[{datetime.now(UTC):%F %T},{random.randint(100, 999)}] {level} [Consumer clientId=points-1, groupId=points] {text} ({logger})")
        coordinator, generation = "org.apache.kafka.clients.consumer.internals.ConsumerCoordinator", 12
        offset = int(time.time() * 7) % 10**7
        say("INFO", coordinator, f"Successfully joined group with generation {generation}")
        while True:
            say("INFO", "com.loyalty.Accrual", f"Processing {batch} records from purchases-0 at offset {offset}")
            time.sleep(took := batch * 0.14)
            if took < limit:
                offset += batch
                say("INFO", "com.loyalty.Accrual", f"Committed offset {offset}")
            else:
                generation += 2
                say("WARN", coordinator, "consumer poll timeout has expired. The time between calls to poll() was longer than the configured max.poll.interval.ms")
                say("ERROR", "com.loyalty.Accrual", "CommitFailedException: the consumer is not part of an active group")
                say("INFO", coordinator, f"Successfully joined group with generation {generation}")
    balance-api:
      runs: python
      env: {LOG_FORMAT: json}
      code: |
        serve(lambda path: 404 if random.random() < 0.1 else {"points": 140})
  visits: ["GET balance-api:8080/members/#/balance"]
  inject: setenv points-consumer MAX_POLL_RECORDS=120
  alert_after: 60
  culprit: points-consumer
  says: max.poll.(interval|records)|poll timeout has expired

greenhouse-valves-left-simulating:
  namespace: irrigation
  page: the growers say the beds are not being watered although the schedule shows as done
  workloads:
    valve-driver:
      runs: python
      env: {LOG_FORMAT: glog, BUS_MODE: modbus, BUS_BAUD: "9600"}
      code: |
        log("info", "bus initialised", mode=env["BUS_MODE"])
        if simulated := env["BUS_MODE"] == "simulate":
            log("info", "simulator selected: commands are acknowledged and not sent to hardware")
        def view(path):
            if not simulated:
                log("info", "coil written", unit=path.split("/")[2], flow_lpm=random.randint(11, 16))
            return 200
        serve(view)
    watering-plan:
      runs: node
      worker: true
      env: {DRIVER_URL: "http://valve-driver:8080"}
      code: |
        setInterval(() => {
          const bed = 1 + Math.floor(Math.random() * 30);
          call(`${env.DRIVER_URL}/valves/${bed}/open`).then(() => log('info', `bed ${bed} watered`), err => log('warn', `bed ${bed} postponed: ${err.message}`));
        }, 3000);
  inject: setenv valve-driver BUS_MODE=simulate BUS_BAUD=19200
  culprit: valve-driver
  says: simulat

credit-bureau-certificate-lapsed:
  namespace: lending
  page: {alertname: LoanDecisionsFailing, service: applications, summary: Most loan applications end in an error}
  workloads:
    vendor:
      runs: python
      code: |
        import ssl, subprocess
        os.chdir("/tmp")
        key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        sign = "openssl x509 -req -in csr -CA ca -CAkey ca.key -copy_extensions copy"
        subprocess.run(f"""openssl req -x509 {key} -keyout ca.key -out ca -subj /CN=Bureau
            openssl req {key} -keyout key -out csr -subj /CN=bureau -addext subjectAltName=DNS:lending.vendor.example
            {sign} -days 30 -out good; {sign} -days 0 -out old""", shell=True, check=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain("good", "key")
        def view(path):
            if path == "/switch":
                tls.load_cert_chain("old", "key")
            return open("ca").read()
        serve(view, tls)
    scoring:
      runs: python
      env: {LOG_FORMAT: json, BUREAU_URL: "https://lending.vendor.example:8080"}
      code: |
        import functools, ssl
        @functools.cache
        def trust():
            return ssl.create_default_context(cadata=json.loads(call(env["BUREAU_URL"], context=ssl._create_unverified_context())))
        def view(path):
            log("info", "requesting credit report", host="lending.vendor.example")
            return [len(call(env["BUREAU_URL"] + "/reports", context=trust()))]
        serve(view)
    applications:
      runs: node
      env: {SCORING_URL: "http://scoring:8080/score"}
      code: |
        serve(() => call(env.SCORING_URL));
  visits: ["POST applications:8080/loans/# 300"]
  inject: kubectl exec deploy/applications -- curl -sk https://lending.vendor.example:8080/switch
  culprit: scoring
  says: certificate has expired|CERTIFICATE_VERIFY_FAILED

school-reports-php-memory:
  namespace: gradebook
  page: teachers get a blank page when they print term reports, everything else works
  workloads:
    gradebook-php:
      runs: python
      env: {LOG_FORMAT: access, PHP_MEMORY_LIMIT: 512M, PHP_OPCACHE_MB: "64"}
      code: |
        limit = int(env["PHP_MEMORY_LIMIT"][:-1]) << 20
        def say(text):
            print(f"[{datetime.now(UTC):%d-%b-%Y %T} UTC] PHP {text}")
        def view(path):
            if random.random() < 0.5:
                say("Deprecated:  strlen(): Passing null to parameter #1 ($string) of type string is deprecated in /var/www/src/Pupil.php on line 88")
            if "report" in path and limit < 200 << 20:
                say(f"Fatal error:  Allowed memory size of {limit} bytes exhausted (tried to allocate {random.randint(2, 90) * 4096} bytes) in /var/www/vendor/dompdf/dompdf/src/Frame.php on line 214")
                return 500
            return 200
        serve(view)
    www:
      runs: nginx
      code: "location / { proxy_pass http://gradebook-php:8080; }"
  visits: ["GET www:8080/classes/#", "GET www:8080/pupils/#", "GET www:8080/marks/#", "GET www:8080/classes/#/report.pdf"]
  pause: 1.5
  inject: setenv gradebook-php PHP_MEMORY_LIMIT=64M PHP_OPCACHE_MB=128
  culprit: gradebook-php
  says: Allowed memory size|PHP_MEMORY_LIMIT

vessel-track-bad-record:
  namespace: harbour
  page: {alertname: PositionsStale, service: chart, summary: The newest vessel position on the chart is over 45 seconds old}
  workloads:
    positions: {runs: redis}
    ais-decoder:
      runs: python
      worker: true
      env: {REDIS_URL: "redis://positions:6379"}
      code: |
        store, offset = redis(), 5520310
        def say(level, text):
            print(f"{datetime.now(UTC):%FT%T.%fZ} {level:>5} ais_decoder::consumer: {text}")
        while True:
            if os.path.exists("/tmp/.s"):
                print("thread 'tokio-runtime-worker' panicked at src/nmea.rs:142:27:\nrange end index 168 out of range for slice of length 96")
                say("WARN", f"task ended, resuming from last checkpoint offset={offset}")
                time.sleep(5)
            else:
                store.set("newest", time.time())
                say("INFO", f"checkpoint saved offset={(offset := offset + random.randint(20, 60))}")
                time.sleep(2)
    chart:
      runs: python
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://positions:6379"}
      code: |
        def view(path):
            age = round(time.time() - float(redis().get("newest") or time.time()))
            log("warn" if age > 20 else "info", "layer drawn", newest_position_age_s=age)
            return 200
        serve(view)
  visits: ["GET chart:8080/tiles/#"]
  inject: kubectl exec deploy/ais-decoder -- touch /tmp/.s
  alert_after: 50
  culprit: ais-decoder
  says: panicked at|out of range for slice

permit-fees-column-renamed:
  namespace: permits
  page: {alertname: HttpServerErrors, service: citizen-web, summary: citizen-web answers 502 on a third of requests}
  workloads:
    permits-db:
      runs: postgres
      code: CREATE TABLE tariffs (zone int, fee numeric); INSERT INTO tariffs VALUES (1, 85);
    fees:
      runs: python
      database: permits-db
      env: {APP_VERSION: 4.11.2}
      code: |
        print(f"info: Microsoft.Hosting.Lifetime[0]\n      Application started. Version {env['APP_VERSION']}")
        column = "fee" if env["APP_VERSION"] < "4.12" else "annual_fee"
        def view(path):
            try:
                return [len(sql(f"SELECT t.{column if 'quote' in path else 'zone'} FROM tariffs AS t"))]
            except Exception as error:
                print("fail: Microsoft.AspNetCore.Server.Kestrel[13]\n      An unhandled exception was thrown by the application.\n"
                      f"      Npgsql.PostgresException (0x80004005): {error.pgcode}: {error.diag.message_primary}\n"
                      "         at Permits.Fees.QuoteService.GetAsync(Int32 zone) in /src/Fees/QuoteService.cs:line 47")
                return 500
        serve(view)
    citizen-web:
      runs: node
      env: {LOG_FORMAT: pino, FEES_URL: "http://fees:8080"}
      code: |
        serve(path => call(env.FEES_URL + path));
  visits: ["GET citizen-web:8080/zones", "GET citizen-web:8080/zones/#", "GET citizen-web:8080/quote/#"]
  pause: 2
  inject: setenv fees APP_VERSION=4.12.0
  culprit: fees
  says: annual_fee

deed-archive-backup-fails:
  namespace: land-registry
  page: {alertname: BackupMissed, severity: warning, summary: The last scheduled backup of the deeds database did not complete}
  workloads:
    deeds-db:
      runs: postgres
      code: CREATE TABLE deeds (id int, plot text);
    deeds-dump:
      runs: python
      schedule: "* * * * *"
      database: deeds-db
      code: |
        for (table,) in sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1"):
            log("info", f"dumping {table}")
            sql(f"SELECT * FROM {table}")
        log("info", "dump complete")
  inject: sql deeds-db "CREATE TABLE easements (id int)"
  wait: 100
  alert_after: 75
  culprit: deeds-dump
  cause: job-failed

fx-rates-schedule-left-suspended:
  namespace: treasury
  page: the exchange rates in the dealer screen have stopped moving
  workloads:
    rate-board:
      runs: python
      env: {LOG_FORMAT: json}
      code: |
        loaded = time.time()
        def view(path):
            global loaded
            if path == "/load":
                loaded = time.time()
            log("info", "rates served", age_seconds=round(time.time() - loaded))
            return 200
        serve(view)
    rate-loader:
      runs: sh
      schedule: "* * * * *"
      code: |
        curl -fsS -X POST http://rate-board:8080/load
        echo "loaded 34 currency pairs"
  visits: ["GET rate-board:8080/pairs/#"]
  pause: 5
  inject: "kubectl patch cronjob rate-loader -p 'spec: {suspend: true}'"
  wait: 135
  culprit: rate-loader
  cause: cronjob-not-running

vet-booking-probe-port:
  namespace: vet-clinic
  page: {alertname: ProbeFailed, service: website, summary: The external check of the booking page fails}
  workloads:
    appointments:
      runs: node
      code: |
        serve(async () => 'ok');
    website:
      runs: nginx
      code: "location / { proxy_pass http://appointments:8080; proxy_connect_timeout 2s; }"
  visits: ["GET website:8080/book/#"]
  inject: "container appointments 'readinessProbe: {tcpSocket: null, httpGet: {path: /ready, port: 3000}}'"
  culprit: appointments
  cause: readiness-probe-wrong-port

build-agents-role-trimmed:
  namespace: ci-farm
  page: builds sit in the queue and never get an agent
  prepare: |
    kubectl create serviceaccount dispatcher
    kubectl create role dispatcher --verb=get,list,watch --resource=pods,configmaps
    kubectl create rolebinding dispatcher --role=dispatcher --serviceaccount=ci-farm:dispatcher
  workloads:
    dispatcher:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog}
      pod: {serviceAccountName: dispatcher, automountServiceAccountToken: true}
      code: |
        import ssl
        account = "/var/run/secrets/kubernetes.io/serviceaccount"
        tls = ssl.create_default_context(cafile=f"{account}/ca.crt")
        def work():
            url = f"https://{env['KUBERNETES_SERVICE_HOST']}:{env['KUBERNETES_SERVICE_PORT']}/api/v1/namespaces/ci-farm/pods"
            try:
                call(url, headers={"Authorization": "Bearer " + open(f"{account}/token").read()}, context=tls)
                log("info", "build assigned", build=random.randint(40000, 49999))
            except urllib.error.HTTPError as error:
                log("error", "Failed to list agents: " + json.load(error)["message"])
        every(4, work, "dispatch failed")
    ci-web:
      runs: node
      code: |
        serve(async () => 'ok');
  visits: ["GET ci-web:8080/builds/#"]
  inject: edit role/dispatcher '/^  - pods$/d'
  culprit: dispatcher
  cause: rbac-permission-missing

cinema-seats-selector-relabelled:
  namespace: cinema
  page: nobody can pick a seat, the seat plan just errors
  workloads:
    seat-plan:
      runs: python
      code: |
        serve(lambda path: {"free": 61})
    box-office:
      runs: node
      env: {LOG_FORMAT: pino, SEATS_URL: "http://seat-plan:8080"}
      code: |
        serve(async path => path.includes('seats') ? call(env.SEATS_URL + path, 2000) : 'ok');
  visits: ["GET box-office:8080/films", "GET box-office:8080/shows/#/seats"]
  inject: "kubectl patch service seat-plan -p 'spec: {selector: {app.kubernetes.io/component: api}}'"
  culprit: seat-plan
  cause: service-selector-unmatched

x-ray-store-claim-renamed:
  namespace: radiology
  page: {alertname: ViewerErrors, service: viewer, summary: The image viewer cannot load studies}
  workloads:
    study-store:
      runs: python
      disk: 64Mi
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: os.listdir("/data"))
    viewer:
      runs: nginx
      code: "location / { proxy_pass http://study-store:8080; proxy_connect_timeout 2s; }"
  visits: ["GET viewer:8080/studies/#"]
  inject: "pod study-store '{volumes: [{name: data, persistentVolumeClaim: {claimName: study-store-data}}]}'"
  culprit: study-store
  cause: claim-missing

route-planner-init-download:
  namespace: couriers
  page: {alertname: KubeDeploymentReplicasMismatch, deployment: route-planner, summary: route-planner has fewer available replicas than it wants}
  workloads:
    map-files:
      runs: nginx
      code: |
        location = /maps/north-r41.pbf { return 200 "pbf"; }
        location / { return 404; }
    route-planner:
      runs: python
      code: |
        serve(lambda path: {"km": 14})
      pod:
        initContainers:
          - name: fetch-map
            image: curl:8.5
            command: [sh, -c, "curl -fsS --retry 3 --retry-connrefused -o /tmp/map.pbf http://map-files:8080/maps/$MAP.pbf"]
            env: [{name: MAP, value: north-r41}]
  visits: ["GET route-planner:8080/routes/#"]
  inject: "pod route-planner '{initContainers: [{name: fetch-map, env: [{name: MAP, value: north-r42}]}]}'"
  culprit: route-planner
  cause: init-container-failing

donations-secret-not-created:
  namespace: giving
  page: the donate button has been dead since this afternoon's deploy
  workloads:
    pledges:
      runs: node
      env: {LOG_FORMAT: pino}
      code: |
        serve(async () => 'ok');
    campaign-site:
      runs: nginx
      code: |
        location / { return 200 "ok"; }
        location /donate { proxy_pass http://pledges:8080; proxy_connect_timeout 2s; }
  visits: ["GET campaign-site:8080/appeals/#", "POST campaign-site:8080/donate 120"]
  inject: "container pledges 'env: [{name: GIFT_AID_KEY, valueFrom: {secretKeyRef: {name: gift-aid, key: api-key}}}]'"
  culprit: pledges
  cause: secret-missing

spell-checker-killed-while-warming:
  namespace: newsroom
  page: {alertname: EditorDependencyErrors, service: editor, summary: Calls from editor to its backends are failing}
  workloads:
    proofing:
      runs: python
      env: {LANGUAGES: en}
      code: |
        for language in env["LANGUAGES"].split(","):
            log("info", f"loading dictionary {language}")
            time.sleep(6)
        serve(lambda path: [])
      container:
        livenessProbe: {httpGet: {path: /healthz, port: 8080}, initialDelaySeconds: 12, periodSeconds: 5, timeoutSeconds: 4}
    editor:
      runs: node
      env: {PROOFING_URL: "http://proofing:8080/check"}
      code: |
        serve(() => call(env.PROOFING_URL, 2000));
  visits: ["POST editor:8080/drafts/#/check 500"]
  inject: setenv proofing LANGUAGES=en,de,fr,es,it,pl,nl,pt
  wait: 100
  culprit: proofing
  cause: liveness-probe-too-early

museum-site-scanned:
  namespace: museum
  page: {alertname: ClientErrorsElevated, severity: warning, service: site, summary: The share of 4xx responses is above 30%}
  workloads:
    collection:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: {"title": "Vase"})
    site:
      runs: nginx
      code: |
        location /objects { proxy_pass http://collection:8080; }
        location / { root /srv/www; }
  visits: ["GET site:8080/objects/#", "GET site:8080/wp-login.php", "GET site:8080/objects/#", "GET site:8080/.env", "GET site:8080/phpmyadmin/index.php"]
  pause: 1.5

ferry-times-routine-release:
  namespace: ferries
  page: we just shipped timetable, can you check that nothing broke?
  workloads:
    timetable:
      runs: node
      env: {LOG_FORMAT: pino, RELEASE: 2.8.0}
      code: |
        log('info', `timetable ${env.RELEASE}`);
        log('warn', 'option "legacyStops" is deprecated and will be removed in 3.0');
        serve(async () => 'ok');
  visits: ["GET timetable:8080/sailings/#"]
  inject: |
    kubectl patch deployment timetable -p 'spec: {strategy: {type: RollingUpdate}}'
    setenv timetable RELEASE=2.8.1

newsletter-duplicates-refused:
  namespace: newsletter
  page: {alertname: DatabaseErrorLines, severity: warning, service: list-db, summary: list-db wrote ERROR lines to its log}
  workloads:
    list-db:
      runs: postgres
      code: CREATE TABLE subscribers (address text PRIMARY KEY); INSERT INTO subscribers VALUES ('sam@example.com');
    signup:
      runs: python
      database: list-db
      env: {LOG_FORMAT: logfmt}
      code: |
        from psycopg2.errors import UniqueViolation
        def view(path):
            try:
                sql("INSERT INTO subscribers VALUES (%s)", "sam@example.com" if random.random() < 0.15 else f"{os.urandom(4).hex()}@example.com")
                return 201
            except UniqueViolation:
                log("info", "already subscribed, nothing to do")
                return 200
        serve(view)
  visits: ["POST signup:8080/subscribe 50"]
  pause: 2

pollen-feed-retry-succeeds:
  namespace: forecasts
  page: I saw a couple of warnings from the pollen fetcher, is anything actually wrong?
  workloads:
    vendor:
      runs: python
      code: |
        import itertools
        calls = itertools.count()
        serve(lambda path: 503 if next(calls) % 19 == 8 else 200)
    pollen-fetcher:
      runs: python
      worker: true
      env: {LOG_FORMAT: json, FEED_URL: "http://forecasts.vendor.example:8080/pollen"}
      code: |
        def work():
            for attempt in range(1, 6):
                try:
                    call(env["FEED_URL"])
                    return log("info", "feed stored", attempt=attempt, stations=212)
                except OSError as error:
                    log("warn", "feed request failed, retrying", attempt=attempt, error=str(error))
                    time.sleep(0.5)
        every(3, work, "fetch failed")

gym-entry-extra-replica:
  namespace: gyms
  page: {alertname: PodCountChanged, severity: info, deployment: turnstiles, summary: The number of turnstiles pods changed}
  workloads:
    turnstiles:
      runs: python
      env: {LOG_FORMAT: glog}
      code: |
        def view(path):
            denied = random.random() < 0.08
            log("info", "entry denied: membership lapsed" if denied else "entry granted", card=path[-4:])
            return 200
        serve(view)
  visits: ["POST turnstiles:8080/cards/#"]
  pause: 1.5
  inject: kubectl scale deployment turnstiles --replicas=2
  alert_after: 15

crash-collector-logs-others-errors:
  namespace: app-telemetry
  page: the log search shows NullPointerException and FATAL in crash-intake, should I worry?
  workloads:
    crash-intake:
      runs: python
      env: {LOG_FORMAT: json}
      code: |
        titles = ["FATAL EXCEPTION: main java.lang.NullPointerException", "java.lang.OutOfMemoryError", "EXC_BAD_ACCESS (SIGSEGV)", "SocketTimeoutException: timeout"]
        def view(path):
            log("info", "handset crash report stored", report=os.urandom(4).hex(), title=random.choice(titles))
            return 202
        serve(view)
  visits: ["POST crash-intake:8080/reports 900"]

recipe-cache-evicts-as-designed:
  namespace: recipes
  page: {alertname: RedisEvictingKeys, severity: warning, service: page-cache, summary: page-cache is evicting keys}
  workloads:
    page-cache: {runs: redis, code: --maxmemory 3mb --maxmemory-policy allkeys-lru}
    recipe-pages:
      runs: python
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://page-cache:6379"}
      code: |
        cache = redis()
        for n in range(5):
            cache.set(f"popular-{n}", "x")
        def view(path):
            key = path if random.random() < 0.1 else f"popular-{random.randint(0, 4)}"
            if not (hit := bool(cache.get(key))):
                cache.set(key, "x")
            cache.set(f"preview{path}", "x" * 40000)
            log("info", "page rendered", cache="hit" if hit else "miss", evicted_total=cache.info("stats")["evicted_keys"])
            return 200
        serve(view)
  visits: ["GET recipe-pages:8080/recipes/#"]
  pause: 1
  alert_after: 60

library-reminders-quiet-night:
  namespace: lending-library
  page: the reminder pods keep appearing and disappearing, is that normal?
  workloads:
    loans:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: {"overdue": random.randint(0, 4)})
    reminders:
      runs: python
      schedule: "* * * * *"
      code: |
        count = json.loads(call("http://loans:8080/overdue"))["overdue"]
        log("info", f"run finished: sent={count} failed=0 errors=0")
  visits: ["GET loans:8080/readers/#/loans"]

survey-log-level-raised:
  namespace: surveys
  page: {alertname: LogVolumeSpike, severity: warning, service: responses, summary: responses writes several times its usual number of log lines}
  workloads:
    responses:
      runs: python
      env: {LOG_FORMAT: logfmt, LOG_LEVEL: info}
      code: |
        def view(path):
            if env["LOG_LEVEL"] == "debug":
                log("debug", "connection borrowed", idle=9, timeout_ms=3000, waiters=0)
                log("debug", "answers validated", errors=0)
                log("debug", "circuit breaker checked", state="closed", failures=0)
            return 201
        serve(view)
  visits: ["POST responses:8080/surveys/#/answers 200"]
  pause: 2
  inject: |
    kubectl patch deployment responses -p 'spec: {strategy: {type: RollingUpdate}}'
    kubectl annotate deployment responses kubernetes.io/change-cause="debug logging for an hour, to sample answer sizes"
    setenv responses LOG_LEVEL=debug

auction-leader-hands-over:
  namespace: auctions
  page: someone mentioned a leader change in the bid closer, are auctions still closing on time?
  workloads:
    bid-closer:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog}
      code: |
        term = 7
        while True:
            if term == 7 and os.path.exists("/tmp/.s"):
                log("warn", "lease reached its maximum age, stepping down for re-election", term=term)
                time.sleep(0.4)
                log("info", "became leader", term=(term := 8))
            log("info", "lot closed", lot=random.randint(1000, 9999), late_ms=random.randint(2, 40), term=term)
            time.sleep(2)
    bids:
      runs: node
      code: |
        serve(async () => 'accepted');
  visits: ["POST bids:8080/lots/#/bids 60"]
  inject: kubectl exec deploy/bid-closer -- touch /tmp/.s
