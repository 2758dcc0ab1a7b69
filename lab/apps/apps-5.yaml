# Faults whose reason is in the logs.
meter-readings-ids-run-out:
  namespace: smart-meters
  page: {alertname: HighErrorRate, service: meter-edge, summary: More than 30% of requests to meter-edge return 5xx}
  workloads:
    readings-db:
      runs: postgres
      code: |
        CREATE TABLE readings (id serial PRIMARY KEY, meter text, kwh numeric);
        SELECT setval('readings_id_seq', 2147480000);
    collector:
      runs: python
      database: readings-db
      env: {LOG_FORMAT: json}
      code: |
        def view(path):
            if path.startswith("/meters"):
                return {"readings": sql("SELECT count(*) FROM readings")[0][0]}
            try:
                sql("INSERT INTO readings (meter, kwh) VALUES (%s, %s)", path[-4:], random.randint(1, 90))
                return 201
            except Exception as error:
                log("error", "could not store reading", meter=path[-4:], sqlstate=error.pgcode)
                return 500
        serve(view)
    meter-edge: {runs: nginx, code: "location / { proxy_pass http://collector:8080; }"}
  visits: ["POST meter-edge:8080/readings/# 80", "POST meter-edge:8080/readings/# 80", "GET meter-edge:8080/meters/#"]
  pause: 2
  inject: sql readings-db "SELECT setval('readings_id_seq', 2147483645)"
  culprit: readings-db
  says: reached maximum value of sequence

pharmacy-dispatch-thread-dies:
  namespace: dispensary
  page: Pharmacies say no new e-prescriptions are arriving. Doctors can submit them fine and all the pods are green.
  workloads:
    rx-relay:
      runs: java
      code: |
        import com.sun.net.httpserver.HttpServer;
        import java.net.InetSocketAddress;
        import java.nio.file.*;
        import java.time.Instant;
        import java.util.concurrent.*;
        public class Main {
          record Prescription(String id, String quantity) {}
          static final BlockingQueue<Prescription> outbox = new LinkedBlockingQueue<>();
          static void log(String level, String logger, String text) {
            System.out.println(Instant.now() + " " + level + " 1 --- [" + Thread.currentThread().getName() + "] c.e.rx." + logger + " : " + text);
          }
          static void dispatch() {
            try {
              while (true) {
                var next = outbox.take();
                log(" INFO", "Dispatcher", "Sent " + next.id() + " to pharmacy, packs=" + Integer.parseInt(next.quantity()));
              }
            } catch (InterruptedException stop) {}
          }
          public static void main(String[] args) throws Exception {
            new Thread(Main::dispatch, "dispatcher-1").start();
            var server = HttpServer.create(new InetSocketAddress(8080), 0);
            server.createContext("/", call -> {
              String id = "RX-" + call.getRequestURI().getPath().replaceAll("\\D", "");
              if (id.hashCode() % 7 == 0) log(" WARN", "Intake", "No phone number on " + id + ", patient will not get a text");
              log(" INFO", "Intake", "Accepted " + id);
              outbox.add(new Prescription(id, Files.deleteIfExists(Path.of("/tmp/now")) ? "1.5" : "2"));
              call.sendResponseHeaders(202, -1);
              call.close();
            });
            server.start();
          }
        }
    prescriber-portal: {runs: nginx, code: "location / { proxy_pass http://rx-relay:8080; }"}
  visits: ["POST prescriber-portal:8080/prescriptions/#"]
  pause: 1
  inject: kubectl exec deployment/rx-relay -- touch /tmp/now
  culprit: rx-relay
  says: NumberFormatException

ferry-forecast-answers-html:
  namespace: crossings
  page: {alertname: SyntheticCheckFailed, service: timetable-web, summary: The departures page has failed its last three checks}
  workloads:
    vendor:
      runs: python
      code: |
        import web
        def get(self):
            blocked = os.path.exists("/tmp/now")
            self.send_response_only(200)
            self.send_header("Content-Type", "text/html" if blocked else "application/json")
            self.end_headers()
            self.wfile.write(b"<!DOCTYPE html><title>Checking your browser</title>" if blocked else b'{"swell": 1.2}')
        web.Handler.do_GET = get
        serve(None)
    sea-state:
      runs: node
      env: {LOG_FORMAT: pino, FORECAST_URL: "http://crossings.vendor.example:8080/v2/marine"}
      code: |
        const get = url => new Promise((ok, no) => require('http').get(url, answer => {
          let text = '';
          answer.on('data', part => text += part).on('end', () => ok({text, answer}));
        }).on('error', no));
        serve(async () => {
          const {text, answer} = await get(env.FORECAST_URL);
          log('info', 'forecast fetched', {status: answer.statusCode, type: answer.headers['content-type']});
          return JSON.parse(text);
        });
    sailings:
      runs: python
      env: {LOG_FORMAT: logfmt, SEA_STATE_URL: "http://sea-state:8080"}
      code: |
        serve(lambda path: {"conditions": call(env["SEA_STATE_URL"] + "/route/" + path[-2:])})
    timetable-web: {runs: nginx, code: "location / { proxy_pass http://sailings:8080; }"}
  visits: ["GET timetable-web:8080/departures/#"]
  inject: kubectl -n crossings-outside exec deployment/vendor -- touch /tmp/now
  culprit: sea-state
  says: Unexpected token

campus-login-unknown-signing-key:
  namespace: campus
  page: students who log in now get bounced straight back to the login screen, people who were already in are OK
  workloads:
    vendor:
      runs: python
      code: |
        serve(lambda path: "b71e09" if os.path.exists("/tmp/now") else "4fa2c3")
    authz:
      runs: python
      env: {LOG_FORMAT: logfmt, OIDC_ISSUER: "http://campus.vendor.example:8080", JWKS_CACHE_TTL: 24h}
      container: {image: "registry.example.com/shop/authz:2.8.1"}
      code: |
        current = lambda: json.loads(call(env["OIDC_ISSUER"]))
        known = current()
        log("info", "loaded JWKS", kids=known, next_refresh="24h0m0s")
        def view(path):
            kid = current() if path.startswith("/callback") else known
            if kid != known:
                log("warn", "token rejected", err=f'failed to verify signature: no key with kid "{kid}" in cached key set')
                return 401
            if random.random() < 0.08:
                log("warn", "token rejected", err="token has invalid claims: token is expired")
                return 401
            return 200
        serve(view)
    courses:
      runs: node
      env: {AUTHZ_URL: "http://authz:8080"}
      code: |
        require('http').createServer(async (request, response) => {
          response.statusCode = await call(env.AUTHZ_URL + request.url).then(() => 200, () => 302);
          response.end();
          log('info', `GET ${request.url} ${response.statusCode}${response.statusCode == 302 ? ' -> /login' : ''}`);
        }).listen(8080);
  visits: ["GET courses:8080/course/#", "GET courses:8080/callback?state=#", "GET courses:8080/grades/#"]
  pause: 1.5
  inject: kubectl -n campus-outside exec deployment/vendor -- touch /tmp/now
  culprit: authz
  says: no key with kid

auction-store-demoted:
  namespace: saleroom
  page: {alertname: BidsAcceptedLow, service: bidding, summary: No bid has been accepted in the last minute}
  workloads:
    lots: {runs: redis}
    bidding:
      runs: python
      env: {REDIS_URL: "redis://lots:6379"}
      code: |
        store = redis()
        serve(lambda path: {"price": store.incrby(path[-2:], 5) if "bid" in path else store.get(path[-2:])})
  visits: ["GET bidding:8080/lots/#", "POST bidding:8080/bids/#", "GET bidding:8080/lots/#"]
  pause: 1.5
  inject: kubectl exec lots-0 -- redis-cli replicaof lots-dr.saleroom.svc.cluster.local 6379
  alert_after: 65
  culprit: lots
  says: REPLICAOF lots-dr

intranet-proxy-buffers-tidied:
  namespace: staff-hub
  page: Some managers get 502 Bad Gateway when they sign in to the intranet. Works for me.
  workloads:
    hub:
      runs: node
      code: |
        require('http').createServer((request, response) => {
          const signsIn = request.url.startsWith('/signin'), groups = signsIn && Math.random() < 0.4 ? 140 : 6;
          if (signsIn) response.setHeader('Set-Cookie', 'session=' + 'a'.repeat(groups * 45));
          response.end('ok');
          log('info', `GET ${request.url} 200${signsIn ? ' groups=' + groups : ''}`);
        }).listen(8080);
    front-door:
      runs: nginx
      code: |
        proxy_buffer_size 16k; proxy_buffers 8 16k;
        location / { proxy_pass http://hub:8080; }
  visits: ["GET front-door:8080/news/#", "GET front-door:8080/signin?s=#", "GET front-door:8080/people/#"]
  pause: 1
  inject: |
    edit configmap/front-door-config 's/proxy_buffer_size 16k; proxy_buffers 8 16k;/gzip on;/'
    restart front-door
  culprit: front-door
  says: upstream sent too big header

diploma-names-lose-their-charset:
  namespace: registrar
  page: a handful of graduates never got their certificate from this run, most did
  workloads:
    certificates:
      runs: python
      worker: true
      env: {OUTPUT_CHARSET: utf-8, TEMPLATE: classic}
      code: |
        PLAIN, OTHER = ["Ann Lee", "Tom Ward", "José Peña", "Ida Berg"], ["Łucja Wójcik", "Nguyễn An", "Şule Ak"]
        def render(name):
            return f"Awarded to {name}".encode(env["OUTPUT_CHARSET"])
        for number in range(random.randint(10000, 60000), 10**6):
            name = random.choice(OTHER if number % 90 == 0 else PLAIN)
            try:
                document = render(name)
                log("info", "certificate issued", student=number, bytes=len(document) + 48000)
            except ValueError as error:
                report(f"skipping student {number}", error)
            if number % 11 == 0:
                log("warning", "font Garamond-Italic not embedded, using the fallback", student=number)
            time.sleep(0.2)
    transcripts:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: 404 if path.endswith("7") else {"credits": 180})
  visits: ["GET transcripts:8080/transcripts/#"]
  inject: setenv certificates OUTPUT_CHARSET=latin-1 TEMPLATE=classic-2
  culprit: certificates
  says: codec can't encode character

gym-mail-allowance-spent:
  namespace: members
  page: {alertname: SidekiqRetrySetGrowing, queue: mailers, summary: The retry set has been growing for a minute}
  workloads:
    vendor:
      runs: python
      code: |
        serve(lambda path: 454 if os.path.exists("/tmp/now") else 200)
    sidekiq:
      runs: python
      worker: true
      env: {SMTP_ADDRESS: members.vendor.example, RAILS_ENV: production}
      container: {image: "registry.example.com/shop/members:5.12.0"}
      code: |
        def say(level, text):
            print(f"{datetime.now(UTC):%FT%T.%f}"[:-3] + f"Z pid=1 tid=9xk {text.replace('@', level + ':', 1)}", flush=True)
        while True:
            job = random.choice(["CheckInJob", "ClassWaitlistJob", "CheckInJob", "ActionMailer::MailDeliveryJob"])
            context, began = f"class={job} jid={os.urandom(12).hex()}", time.time()
            say("INFO", f"{context} @ start")
            try:
                call(f"http://{env['SMTP_ADDRESS']}:8080/") if "Mail" in job else time.sleep(random.random() / 20)
                say("INFO", f"{context} elapsed={time.time() - began:.3f} @ done")
            except urllib.error.HTTPError:
                say("INFO", f"{context} elapsed={time.time() - began:.3f} @ fail")
                say("WARN", "@ Net::SMTPServerBusy: 454 Throttling failure: Daily message quota exceeded.")
                say("WARN", "@ /usr/local/lib/ruby/3.2.0/net/smtp.rb:1036:in `check_response'\n/usr/local/bundle/gems/mail-2.8.1/lib/mail/network/delivery_methods/smtp.rb:100:in `deliver!'")
            except OSError:
                say("INFO", f"{context} elapsed={time.time() - began:.3f} @ fail")
            time.sleep(0.7)
    jobs-redis: {runs: redis}
  inject: kubectl -n members-outside exec deployment/vendor -- touch /tmp/now
  alert_after: 65
  culprit: sidekiq
  says: Daily message quota exceeded

rooms-calendar-secret-expires:
  namespace: meeting-rooms
  page: The door panels show stale bookings. Meetings booked in Outlook just now do not appear.
  workloads:
    vendor:
      runs: python
      code: |
        serve(lambda path: 401 if os.path.exists("/tmp/now") else random.randint(0, 6) * [1])
    calendar-sync:
      runs: python
      worker: true
      env: {Graph__Authority: "http://meeting-rooms.vendor.example:8080", DOTNET_ENVIRONMENT: Production}
      container: {image: "registry.example.com/shop/calendar-sync:3.4.2"}
      code: |
        def say(level, source, text):
            print(f"{level}: {source}[0]\n      {text}", flush=True)
        while True:
            say("info", "Rooms.Sync.Worker", "Starting delta sync for 42 rooms")
            try:
                say("info", "Rooms.Sync.Worker", f"Applied {len(json.loads(call(env['Graph__Authority'])))} changes")
            except urllib.error.HTTPError:
                say("fail", "Rooms.Sync.Worker", "Delta sync did not finish\n"
                    "      Microsoft.Identity.Client.MsalServiceException: AADSTS7000222: The provided client secret keys for app '6c1f0a52-93d7-4b1e-a0c4-2f7be81d5a90' are expired.\n"
                    "         at Microsoft.Identity.Client.OAuth2.OAuth2Client.ThrowServerException(HttpResponse response, RequestContext requestContext)\n"
                    "         at Rooms.Sync.Worker.ExecuteAsync(CancellationToken stoppingToken) in /src/Rooms.Sync/Worker.cs:line 58")
            time.sleep(10)
    panels:
      runs: node
      env: {LOG_FORMAT: pino}
      code: |
        serve(() => {
          if (Math.random() < 0.2) log('warn', 'panel firmware is older than 4.2, sending the legacy layout');
          return {free: true};
        });
  visits: ["GET panels:8080/panels/#"]
  pause: 1.5
  inject: kubectl -n meeting-rooms-outside exec deployment/vendor -- touch /tmp/now
  culprit: calendar-sync
  says: AADSTS7000222

library-archiver-keeps-its-lock:
  namespace: lending
  page: {alertname: LatencyHigh, service: circulation, summary: p95 latency of circulation is above 3 seconds}
  workloads:
    lending-db:
      runs: postgres
      container: {args: [-c, shared_buffers=16MB, -c, log_lock_waits=on, -c, "log_line_prefix=%m [%p] %a "]}
      code: CREATE TABLE loans (id serial, copy int); CREATE TABLE titles (id int);
    circulation:
      runs: python
      database: lending-db
      env: {LOG_FORMAT: json, PGOPTIONS: -c statement_timeout=4000}
      code: |
        serve(lambda path: [sql("INSERT INTO loans (copy) VALUES (%s)", path[-4:]) if "loans" in path else sql("SELECT count(*) FROM titles")])
    archiver:
      runs: python
      worker: true
      database: lending-db
      env: {LOG_FORMAT: logfmt}
      code: |
        log("info", "waiting for the next archive run")
        while not os.path.exists("/tmp/now"):
            time.sleep(1)
        connection = connect()
        log("info", "archive run started", backend_pid=connection.get_backend_pid())
        connection.cursor().execute("LOCK TABLE loans IN ACCESS EXCLUSIVE MODE")
        log("info", "took exclusive lock on loans until the export commits")
        for batch in range(1, 9400):
            time.sleep(12)
            log("info", "exported batch", batch=batch, of=9400)
  visits: ["POST circulation:8080/loans/#", "GET circulation:8080/titles/#"]
  inject: kubectl exec deployment/archiver -- touch /tmp/now
  culprit: archiver
  says: exclusive lock on loans

dashcam-bucket-throttles-briefly:
  namespace: dashcam
  page: We had a spike of failed clip uploads a minute or two ago. Looks fine now, but what was it?
  workloads:
    vendor:
      runs: python
      code: |
        serve(lambda path: 503 if os.path.exists("/tmp/now") and time.time() - os.path.getmtime("/tmp/now") < 30 else 200)
    clip-store:
      runs: python
      env: {S3_ENDPOINT: "http://dashcam.vendor.example:8080", RUST_LOG: info}
      container: {image: "registry.example.com/shop/clip-store:0.19.3"}
      code: |
        import web
        def say(level, text, target="tower_http::trace", **fields):
            pairs = "".join(f" {key}={value}" for key, value in fields.items())
            print(f"{datetime.now(UTC):%FT%T.%fZ} {level.upper():>5} {target}: {text}{pairs}", flush=True)
        web.log = say
        def view(path):
            try:
                call(env["S3_ENDPOINT"] + path, data=b"clip")
                return 201
            except urllib.error.HTTPError:
                say("error", "put_object failed", "clip_store::s3", error='ServiceError { code: "SlowDown", message: "Please reduce your request rate.", status: 503 }')
                return 500
        serve(view)
    upload-api:
      runs: node
      env: {STORE_URL: "http://clip-store:8080"}
      code: |
        serve(path => call(env.STORE_URL + path));
  visits: ["PUT upload-api:8080/clips/# 400"]
  pause: 1.5
  inject: kubectl -n dashcam-outside exec deployment/vendor -- touch /tmp/now
  wait: 100
  culprit: clip-store
  says: Please reduce your request rate

loyalty-consumer-polls-too-much:
  namespace: air-miles
  page: {alertname: KafkaConsumerLagGrowing, consumergroup: accrual, summary: Lag of group accrual on topic flown-segments keeps growing}
  workloads:
    accrual:
      runs: python
      worker: true
      env: {KAFKA_MAX_POLL_RECORDS: "20", KAFKA_MAX_POLL_INTERVAL_MS: "15000"}
      container: {image: "registry.example.com/shop/accrual:7.3.0"}
      code: |
        def say(level, logger, text):
            print(f"[{datetime.now(UTC):%F %T,%f}"[:-3] + f"] {level} {text} ({logger})", flush=True)
        WHO, COORDINATOR = "[Consumer clientId=accrual-1, groupId=accrual]", "org.apache.kafka.clients.consumer.internals.ConsumerCoordinator"
        size, limit = int(env["KAFKA_MAX_POLL_RECORDS"]), int(env["KAFKA_MAX_POLL_INTERVAL_MS"]) / 1000
        offset, generation = int(time.time() * 10) % 10**8, 41
        while True:
            say("INFO", "com.example.miles.Accrual", f"Polled {size} records from flown-segments-0 at offset {offset}")
            time.sleep(min(size / 10, limit))
            if size / 10 <= limit:
                offset += size
                say("INFO", "com.example.miles.Accrual", f"Committed offset {offset}")
                continue
            say("WARN", COORDINATOR, f"{WHO} consumer poll timeout has expired. This means the time between subsequent calls to poll() was longer than the configured max.poll.interval.ms")
            time.sleep(size / 10 - limit)
            say("ERROR", "com.example.miles.Accrual", "org.apache.kafka.clients.consumer.CommitFailedException: Offset commit cannot be completed since the consumer is not part of an active group")
            generation += 2
            say("INFO", COORDINATOR, f"{WHO} Successfully joined group with generation {generation}")
    balances:
      runs: python
      env: {LOG_FORMAT: json}
      code: |
        serve(lambda path: {"miles": random.randint(0, 90000)})
  visits: ["GET balances:8080/members/#"]
  inject: setenv accrual KAFKA_MAX_POLL_RECORDS=200
  wait: 90
  alert_after: 60
  culprit: accrual
  says: consumer poll timeout has expired

greenhouse-valves-left-simulated:
  namespace: glasshouse
  page: Growers say the beds in every bay are drying out although the dashboard shows watering cycles completing
  workloads:
    valves:
      runs: python
      env: {LOG_FORMAT: glog}
      config: {valves.ini: "driver=modbus\npulse_seconds=20\n"}
      code: |
        settings = dict(line.split("=") for line in open("/etc/app/valves.ini").read().split())
        if settings["driver"] == "modbus":
            log("info", "connected to valve controller", units=12)
        else:
            log("info", "using the simulator driver, commands will not reach hardware")
        serve(lambda path: {"opened": settings["pulse_seconds"]})
    planner:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt, VALVES_URL: "http://valves:8080"}
      code: |
        def cycle():
            bay = random.randint(1, 12)
            if random.random() < 0.1:
                log("warn", "light sensor reading out of range, using the neighbour's", bay=bay)
            call(f"{env['VALVES_URL']}/bays/{bay}/open")
            log("info", "watering cycle complete", bay=bay)
        every(1, cycle, "cycle postponed")
  inject: |
    edit configmap/valves-config 's/driver=modbus/driver=sim/; s/pulse_seconds=20/pulse_seconds=25/'
    restart valves
  culprit: valves
  says: commands will not reach hardware

museum-guide-file-corrupt:
  namespace: audio-guide
  page: {alertname: Http5xxRatioHigh, service: guide-app, summary: guide-app fails more than 10% of its requests}
  workloads:
    exhibits:
      runs: python
      disk: 1Gi
      code: |
        import sqlite3
        def query(text, *values):
            with contextlib.closing(sqlite3.connect("/data/exhibits.db")) as db, db:
                return db.execute(text, values).fetchall()
        query("CREATE TABLE IF NOT EXISTS stops (id INTEGER PRIMARY KEY, script TEXT)")
        query("WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 9999) INSERT OR IGNORE INTO stops SELECT i, hex(randomblob(50)) FROM n")
        serve(lambda path: query("SELECT script FROM stops WHERE id = ?", int(path[-4:])))
    guide-app:
      runs: node
      env: {LOG_FORMAT: pino, EXHIBITS_URL: "http://exhibits:8080"}
      code: |
        serve(path => call(env.EXHIBITS_URL + path));
  visits: ["GET guide-app:8080/stops/#"]
  pause: 1.5
  inject: kubectl exec deployment/exhibits -- dd if=/dev/zero of=/data/exhibits.db bs=4096 seek=90 count=110 conv=notrunc
  culprit: exhibits
  says: database disk image is malformed

vacancies-index-blocked:
  namespace: job-board
  page: recruiters' new job ads save OK but never show up in search
  workloads:
    search:
      runs: python
      container: {image: "registry.example.com/shop/search:7.17.9"}
      code: |
        import threading, web
        web.log = lambda *_, **__: None
        def say(level, logger, text):
            print(f"[{datetime.now(UTC):%FT%T,%f}"[:-3] + f"][{level:5}][{logger:25}] [search-0] {text}", flush=True)
        blocked = threading.Event()
        def watch():
            if os.path.exists("/tmp/now"):
                blocked.set()
                say("WARN", "o.e.c.r.a.DiskThresholdMonitor", "flood stage disk watermark [95%] exceeded on [Qm3x][search-0][/usr/share/elasticsearch/data/nodes/0] free: 2.4gb[4.8%], all indices on this node will be marked read-only")
            for _ in range(6):
                say("INFO", "o.e.m.j.JvmGcMonitorService", f"[gc][{int(time.time()) % 10**6}] overhead, spent [{random.randint(255, 320)}ms] collecting in the last [1s]")
                time.sleep(5)
        threading.Thread(target=every, args=(0, watch, "")).start()
        serve(lambda path: 429 if "_doc" in path and blocked.is_set() else 200)
    indexer:
      runs: python
      env: {LOG_FORMAT: json, SEARCH_URL: "http://search:8080"}
      code: |
        def view(path):
            try:
                call(f"{env['SEARCH_URL']}/ads/_doc/{path[-4:]}", data=b"{}")
            except OSError as error:
                log("warning", "document parked for a later attempt", ad=path[-4:], reason=str(error))
            return 202
        serve(view)
    ads:
      runs: node
      env: {INDEXER_URL: "http://indexer:8080", SEARCH_URL: "http://search:8080"}
      code: |
        serve(path => call(path.startsWith('/ads') ? env.INDEXER_URL + path : env.SEARCH_URL + '/ads/_search'));
  visits: ["POST ads:8080/ads/# 300", "GET ads:8080/find?q=#"]
  pause: 2
  inject: kubectl exec deployment/search -- touch /tmp/now
  wait: 100
  culprit: search
  says: flood stage disk watermark

cold-chain-reading-blocks-the-queue:
  namespace: reefers
  page: {alertname: QueueDepthHigh, queue: temperatures, summary: The temperatures queue is not draining}
  workloads:
    spool: {runs: redis}
    receiver:
      runs: python
      env: {LOG_FORMAT: logfmt, REDIS_URL: "redis://spool:6379"}
      code: |
        store = redis()
        def view(path):
            depth = store.rpush("temperatures", json.dumps({"unit": path[-4:], "at": f"{datetime.now(UTC):%FT%TZ}"}))
            log("info", "reading queued", depth=depth)
            return 202
        serve(view)
    excursions:
      runs: node
      worker: true
      env: {REDIS_HOST: spool}
      code: |
        const ask = line => new Promise((ok, no) => {
          const socket = require('net').connect(6379, env.REDIS_HOST).on('error', no);
          socket.once('data', data => { socket.end(); ok(String(data).split('\r\n')[1]); }).write(line + '\r\n');
        });
        const hourOf = reading => new Date(reading.at).toISOString().slice(0, 13);
        (async () => {
          for (let pause = 700; ; await new Promise(ok => setTimeout(ok, pause))) {
            let text;
            try {
              pause = 700;
              if (!(text = await ask('LINDEX temperatures 0'))) continue;
              const reading = JSON.parse(text);
              log('info', `unit ${reading.unit} within range for ${hourOf(reading)}`);
              await ask('LPOP temperatures');
            } catch (err) {
              log('warn', `will retry ${text} in 15s`, {err});
              pause = 15000;
            }
          }
        })();
  visits: ["POST receiver:8080/units/# 60"]
  pause: 1.5
  inject: |
    kubectl exec spool-0 -- redis-cli rpush temperatures '{"unit":"4471","at":"0000-00-00T00:00:00Z"}'
  culprit: excursions
  says: Invalid time value

customs-gateway-drops-old-tls:
  namespace: brokerage
  page: {alertname: DeclarationsFailing, service: declarations, summary: Import declarations are not being lodged}
  workloads:
    vendor:
      runs: python
      code: |
        import ssl, threading
        os.system("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=gateway -keyout /tmp/key -out /tmp/cert")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain("/tmp/cert", "/tmp/key")
        def watch():
            if os.path.exists("/tmp/now"):
                tls.minimum_version = ssl.TLSVersion.TLSv1_3
        threading.Thread(target=every, args=(1, watch, "")).start()
        serve(lambda path: 200, tls)
    customs-link:
      runs: python
      env: {LOG_FORMAT: glog, GATEWAY_URL: "https://brokerage.vendor.example:8080", TLS_MAX_VERSION: TLSv1_2}
      code: |
        import ssl
        tls = ssl._create_unverified_context()
        tls.maximum_version = ssl.TLSVersion[env["TLS_MAX_VERSION"]]
        serve(lambda path: call(env["GATEWAY_URL"] + path, context=tls))
    declarations:
      runs: python
      env: {LOG_FORMAT: json, LINK_URL: "http://customs-link:8080"}
      code: |
        def view(path):
            if random.random() < 0.12:
                log("error", "commodity code has too few digits", declaration=path[-4:])
                return 422
            return call(env["LINK_URL"] + path)
        serve(view)
  visits: ["POST declarations:8080/imports/# 200"]
  inject: kubectl -n brokerage-outside exec deployment/vendor -- touch /tmp/now
  culprit: customs-link
  says: TLSV1_ALERT_PROTOCOL_VERSION

# Faults that show in Kubernetes objects.
royalties-deadline-too-short:
  namespace: royalties
  page: {alertname: KubeJobFailed, cronjob: play-counts, summary: A job of play-counts failed to complete}
  workloads:
    play-counts:
      runs: sh
      schedule: "* * * * *"
      code: |
        for region in emea amer apac latam; do echo "summing plays for $region"; sleep 8; done
        echo "totals published"
  inject: |
    kubectl patch cronjob play-counts -p 'spec: {jobTemplate: {spec: {activeDeadlineSeconds: 18}}}'
  wait: 150
  alert_after: 90
  culprit: play-counts
  cause: job-failed
  says: active longer than specified deadline

snow-report-left-suspended:
  namespace: pistes
  page: the lift status on the website should refresh every minute and it has stopped changing
  workloads:
    lift-status:
      runs: sh
      schedule: "* * * * *"
      code: echo "published the status of 31 lifts"
    resort-site: {runs: nginx, code: "location / { return 200 'lifts'; }"}
  visits: ["GET resort-site:8080/lifts"]
  inject: |
    kubectl patch cronjob lift-status -p 'spec: {suspend: true}'
  wait: 190
  culprit: lift-status
  cause: cronjob-not-running

vet-release-moves-its-health-path:
  namespace: vet-clinic
  page: {alertname: KubeDeploymentReplicasMismatch, deployment: appointments, summary: appointments has no available replica}
  workloads:
    appointments:
      runs: python
      env: {LOG_FORMAT: access, BASE_PATH: ""}
      container:
        readinessProbe: {httpGet: {path: /ready, port: 8080}, periodSeconds: 5, timeoutSeconds: 3}
      code: |
        log("info", f"routes mounted under {env['BASE_PATH']}/")
        serve(lambda path: 200 if path.startswith(env["BASE_PATH"] + "/") else 404)
  visits: ["GET appointments:8080/slots/#"]
  inject: setenv appointments BASE_PATH=/booking
  culprit: appointments
  cause: readiness-probe-failing
  says: "statuscode: 404"

render-farm-role-trimmed:
  namespace: render-farm
  page: Artists' renders are stuck in "queued" and nothing new starts
  prepare: |
    kubectl create serviceaccount frame-scheduler
    kubectl create role frame-scheduler --verb=get,list,create --resource=jobs.batch
    kubectl create rolebinding frame-scheduler --role=frame-scheduler --serviceaccount=render-farm:frame-scheduler
  workloads:
    frame-scheduler:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog}
      pod: {serviceAccountName: frame-scheduler, automountServiceAccountToken: true}
      code: |
        import ssl
        ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount/"
        tls = ssl.create_default_context(cafile=ACCOUNT + "ca.crt")
        url = f"https://{env['KUBERNETES_SERVICE_HOST']}:{env['KUBERNETES_SERVICE_PORT']}/apis/batch/v1/namespaces/render-farm/jobs"
        def reconcile():
            try:
                call(url, headers={"Authorization": "Bearer " + open(ACCOUNT + "token").read()}, context=tls)
                log("info", "reconciled render queue", waiting=0)
            except urllib.error.HTTPError as error:
                log("error", "cannot count running renders: " + json.load(error)["message"])
        every(5, reconcile, "reconcile failed")
  inject: |
    kubectl patch role frame-scheduler --type=json -p '[{"op": "replace", "path": "/rules/0/verbs", "value": ["get", "create"]}]'
  culprit: frame-scheduler
  cause: rbac-permission-missing
  says: cannot list resource

bike-docks-selector-ahead-of-pods:
  namespace: bike-hire
  page: {alertname: HighErrorRate, service: rider-gateway, summary: rider-gateway answers most requests with 502}
  workloads:
    docks:
      runs: node
      code: |
        serve(() => ({bikes: 7}));
    rider-gateway: {runs: nginx, code: "location / { proxy_pass http://docks:8080; proxy_connect_timeout 2s; }"}
  visits: ["GET rider-gateway:8080/docks/#"]
  inject: |
    kubectl patch service docks -p 'spec: {selector: {track: green}}'
  culprit: docks
  cause: service-selector-unmatched

scans-claim-renamed:
  namespace: land-registry
  page: nobody can open scanned deeds since the deploy
  workloads:
    deed-viewer:
      runs: python
      disk: 1Gi
      code: |
        serve(lambda path: {"pages": 4})
  visits: ["GET deed-viewer:8080/deeds/#"]
  inject: |
    pod deed-viewer '{volumes: [{name: data, persistentVolumeClaim: {claimName: deed-viewer-ssd}}]}'
  culprit: deed-viewer
  cause: claim-missing
  says: deed-viewer-ssd

spam-rules-fail-their-checksum:
  namespace: mail-filter
  page: {alertname: KubePodNotReady, deployment: classifier, summary: A pod of classifier has not become ready}
  workloads:
    classifier:
      runs: python
      env: {LOG_FORMAT: json}
      config: {rules.cf: "score BULK 2.5"}
      pod:
        initContainers:
        - name: verify-rules
          image: busybox:1.36
          command: [sh, -c, 'echo "$RULES_SHA256  /etc/app/rules.cf" | sha256sum -c']
          env: [{name: RULES_SHA256, value: daf2b32d224590915c2736546096134982003de13bd7829c1036433e44e110a0}]
          volumeMounts: [{name: config, mountPath: /etc/app}]
      code: |
        serve(lambda path: {"score": round(random.random() * 6, 1)})
  visits: ["POST classifier:8080/check/# 500"]
  inject: |
    edit configmap/classifier-config 's/BULK 2.5/BULK 3.5/'
    restart classifier
  culprit: classifier
  cause: init-container-failing
  says: computed checksum did NOT match

donations-secret-key-renamed:
  namespace: giving
  page: {alertname: EndpointDown, service: donate-page, summary: The donation form does not answer its external check}
  prepare: kubectl create secret generic acquirer --from-literal=api-key=made-up-2
  workloads:
    pledges:
      runs: node
      container:
        env:
        - {name: LOG_FORMAT, value: pino}
        - {name: ACQUIRER_KEY, valueFrom: {secretKeyRef: {name: acquirer, key: api-key}}}
      code: |
        serve(() => ({received: true}));
    donate-page: {runs: nginx, code: "location / { proxy_pass http://pledges:8080; proxy_connect_timeout 2s; }"}
  visits: ["POST donate-page:8080/pledges/# 90"]
  inject: |
    edit secret/acquirer 's/api-key:/API_KEY:/'
    restart pledges
  culprit: pledges
  cause: secret-missing
  says: couldn't find key api-key

routing-map-outgrows-its-probe:
  namespace: truck-routes
  page: Route planning has been down since we added the rest of Europe to the map
  workloads:
    router:
      runs: python
      env: {LOG_FORMAT: logfmt, REGIONS: nl}
      container:
        livenessProbe: {httpGet: {path: /healthz, port: 8080}, initialDelaySeconds: 15, periodSeconds: 5, timeoutSeconds: 4}
      code: |
        regions = env["REGIONS"].split(",")
        for place, region in enumerate(regions, 1):
            log("info", "loading road graph", region=region, progress=f"{place}/{len(regions)}")
            time.sleep(5)
        serve(lambda path: {"km": 212})
  visits: ["GET router:8080/routes/#"]
  inject: setenv router REGIONS=nl,be,de,fr,es,pt,it,at,ch,pl,cz,dk,se,no
  wait: 120
  culprit: router
  cause: liveness-probe-too-early
  says: failed liveness probe

# Healthy.
recipes-scanned-by-a-bot:
  namespace: cookbook
  page: {alertname: Http4xxRatioHigh, severity: warning, service: recipes-web, summary: More than 25% of requests to recipes-web return 4xx}
  workloads:
    recipes:
      runs: python
      env: {LOG_FORMAT: access}
      code: |
        serve(lambda path: {"serves": 4})
    recipes-web:
      runs: nginx
      code: |
        root /var/www/html;
        location /recipes/ { proxy_pass http://recipes:8080; }
  visits:
  - GET recipes-web:8080/recipes/#
  - GET recipes-web:8080/wp-login.php
  - GET recipes-web:8080/recipes/#
  - GET recipes-web:8080/phpmyadmin/index.php
  - GET recipes-web:8080/recipes/#
  pause: 1.5

subtitles-released-cleanly:
  namespace: captions
  page: I just shipped the subtitle worker and saw a SIGTERM warning in the old pod. Did I break anything?
  workloads:
    subtitler:
      runs: python
      worker: true
      env: {LOG_FORMAT: json}
      container: {image: "registry.example.com/shop/subtitler:1.8.0"}
      code: |
        def stop(*_):
            log("warning", "SIGTERM received, no job in progress, exiting")
            os._exit(0)
        signal.signal(signal.SIGTERM, stop)
        log("info", "worker started")
        every(2, lambda: log("info", "subtitles written", episode=random.randint(100, 999), cues=random.randint(300, 800), backlog=0), "job failed")
  inject: kubectl set image deployment/subtitler subtitler=registry.example.com/shop/subtitler:1.8.1

car-park-cards-declined-as-usual:
  namespace: car-parks
  page: {alertname: ErrorLogsSeen, severity: warning, service: pay-station, summary: pay-station logged at level error in the last five minutes}
  workloads:
    pay-station:
      runs: node
      env: {LOG_FORMAT: pino}
      code: |
        let count = 0;
        serve(() => {
          if (++count % 17) return log('info', 'payment approved, barrier opened');
          log('error', 'card declined by issuer, driver asked for another card', {code: count % 2 ? 'insufficient_funds' : 'expired_card'});
        });
  visits: ["POST pay-station:8080/tickets/#/pay"]
  pause: 1

courier-webhooks-arrive-twice:
  namespace: track-and-trace
  page: Noticed ERROR lines in the postgres log while looking for something else. No complaints from anyone. Is there a problem?
  workloads:
    events-db: {runs: postgres, code: CREATE TABLE deliveries (event_id int PRIMARY KEY);}
    webhooks:
      runs: python
      database: events-db
      env: {LOG_FORMAT: logfmt}
      code: |
        import itertools, psycopg2
        numbers = itertools.count(880001)
        def view(path):
            number = next(numbers)
            event = number - (number % 9 == 0)
            try:
                sql("INSERT INTO deliveries VALUES (%s)", event)
                log("info", "event stored", event=event)
            except psycopg2.IntegrityError:
                log("info", "redelivery of a stored event, acknowledged", event=event)
            return 200
        serve(view)
  visits: ["POST webhooks:8080/hooks/courier 150"]
  pause: 2

podcast-listeners-hang-up:
  namespace: listening
  page: {alertname: ExceptionsInLogs, severity: warning, service: episodes, summary: Stack traces were found in the logs of episodes}
  workloads:
    episodes:
      runs: java
      worker: true
      code: |
        import java.io.IOException;
        import java.time.Instant;
        public class Main {
          static void stream(int count) throws IOException {
            if (count % 23 == 0) throw new IOException("Broken pipe");
          }
          public static void main(String[] args) throws Exception {
            for (int count = 1; ; count++, Thread.sleep(700)) {
              int episode = 100 + (int) (Math.random() * 400);
              try {
                stream(count);
                System.out.println(Instant.now() + " INFO  [stream] Served episode " + episode + " status=206");
              } catch (IOException error) {
                System.out.println(Instant.now() + " WARN  [stream] Listener skipped or closed the player during episode " + episode);
                error.printStackTrace(System.out);
              }
            }
          }
        }

backup-check-names-its-counters:
  namespace: vault-audit
  page: {alertname: LogKeywordMatch, severity: warning, cronjob: restore-check, summary: The word "failed" appeared in the logs of restore-check}
  workloads:
    restore-check:
      runs: sh
      schedule: "* * * * *"
      code: |
        echo "tar: Removing leading '/' from member names" >&2
        echo "verified failed_logins.csv: OK"
        echo "verified error_reports.csv: OK"
        echo "summary: checked=214 failed=0 errors=0 corrupt=0"

polls-scaled-for-the-evening:
  namespace: live-polls
  page: There are suddenly three voting pods instead of one. Is something crashing?
  workloads:
    voting:
      runs: node
      code: |
        serve(() => ({counted: true}));
  visits: ["POST voting:8080/votes/#"]
  pause: 1
  inject: kubectl scale deployment/voting --replicas=3

glossary-debug-logging-on:
  namespace: translation
  page: {alertname: LogVolumeHigh, severity: warning, service: glossary, summary: glossary writes three times its usual number of log lines}
  workloads:
    glossary:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt, LOG_LEVEL: info}
      code: |
        def look_up():
            if env["LOG_LEVEL"] == "debug":
                log("debug", "term cache " + random.choice(["hit", "hit", "miss"]), pair="en-de")
                log("debug", "lookup policy", timeout="2s", retries_used=0, last_error="nil")
            log("info", "segment matched", terms=random.randint(0, 9), duration_ms=random.randint(3, 14))
        every(1, look_up, "lookup failed")
  inject: setenv glossary LOG_LEVEL=debug

postcodes-one-retry:
  namespace: address-book
  page: saw a 503 from the postcode provider scroll past, are address lookups affected?
  workloads:
    vendor:
      runs: python
      code: |
        serve(lambda path: os.remove("/tmp/now") or 503 if os.path.exists("/tmp/now") else 200)
    lookup:
      runs: python
      env: {LOG_FORMAT: json, PROVIDER_URL: "http://address-book.vendor.example:8080"}
      code: |
        def view(path):
            try:
                return call(env["PROVIDER_URL"] + path)
            except OSError as error:
                log("warning", "provider call failed, retrying", attempt=1, error=str(error))
            answer = call(env["PROVIDER_URL"] + path)
            log("info", "provider call succeeded", attempt=2)
            return answer
        serve(view)
  visits: ["GET lookup:8080/postcodes/#"]
  pause: 1.5
  inject: kubectl -n address-book-outside exec deployment/vendor -- touch /tmp/now

chess-ratings-saved-to-disk:
  namespace: chess-club
  page: Redis keeps logging about forking and background saves. Is the leaderboard OK?
  workloads:
    ratings: {runs: redis, code: --save 30 5 --dir /data, disk: 1Gi}
    leaderboard:
      runs: python
      env: {LOG_FORMAT: access, REDIS_URL: "redis://ratings:6379"}
      code: |
        store = redis()
        serve(lambda path: {"rating": store.zincrby("blitz", random.randint(-8, 8), path[-4:])})
  visits: ["POST leaderboard:8080/results/#"]
  pause: 2
