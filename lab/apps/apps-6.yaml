annuity-payout-thread-dies:
  namespace: annuities
  page: finance says no annuity payouts have reached the bank file for the last couple of minutes, pods look fine
  workloads:
    disburser:
      runs: java
      code: |
        import java.math.*; import java.nio.file.*; import java.time.*; import java.util.*;
        public class Main {
          static void say(String level, String logger, String text) {
            System.out.printf("%s %5s 1 --- [%15s] %-40s : %s%n", Instant.ofEpochMilli(System.currentTimeMillis()), level, Thread.currentThread().getName(), logger, text);
          }
          static BigDecimal instalment(BigDecimal yearly, int parts) { return yearly.divide(BigDecimal.valueOf(parts)); }
          static void pay() {
            for (int policy = 70412; ; policy++) {
              int parts = Files.exists(Path.of("/tmp/next")) ? 13 : 4;
              say("INFO", "c.e.annuity.PayoutService", "Payout written policy=AN-" + policy + " amount=" + instalment(BigDecimal.valueOf(1300L * (policy % 9 + 2) + 1), parts));
              nap(1500);
            }
          }
          static void nap(int ms) { try { Thread.sleep(ms); } catch (InterruptedException e) { } }
          public static void main(String[] args) throws Exception {
            var port = new java.net.ServerSocket(8080);
            new Thread(() -> { while (true) try { port.accept().close(); } catch (Exception e) { } }).start();
            new Thread(Main::pay, "payout-writer-1").start();
            while (true) { say("INFO", "c.e.annuity.RateCache", "Refreshed 214 index rates in " + (20 + new Random().nextInt(30)) + " ms"); nap(4000); }
          }
        }
    statements:
      runs: python
      worker: true
      env: {LOG_FORMAT: json}
      code: |
        while True:
            log("info", "statement rendered", pages=random.randint(2, 9))
            if random.random() < 0.15:
                log("warn", "font Frutiger not installed, using Helvetica")
            time.sleep(2)
  inject: kubectl exec deploy/disburser -- touch /tmp/next
  culprit: disburser
  says: ArithmeticException|Non-terminating decimal

orthophoto-tiles-outgrow-the-heap:
  namespace: orthophoto
  page: {alertname: Ingress5xxRatioHigh, service: map-edge, summary: More than 20% of requests to map-edge end in a 5xx}
  workloads:
    renderer:
      runs: java
      env: {TILE_CACHE_ENTRIES: "8"}
      code: |
        import com.sun.net.httpserver.*; import java.util.*; import java.util.logging.*;
        public class Main {
          static final Logger LOG = Logger.getLogger("tiles");
          static final Deque<byte[]> cache = new ArrayDeque<>();
          static void render(int entries) { cache.add(new byte[4 << 20]); if (cache.size() > entries) cache.poll(); }
          public static void main(String[] args) throws Exception {
            int entries = Integer.parseInt(System.getenv("TILE_CACHE_ENTRIES"));
            var server = HttpServer.create(new java.net.InetSocketAddress(8080), 0);
            server.createContext("/", call -> {
              int status = 200;
              try { render(entries); LOG.info("Rendered " + call.getRequestURI() + ", cached tiles: " + cache.size()); }
              catch (Throwable error) { status = 500; LOG.log(Level.SEVERE, "Could not render " + call.getRequestURI(), error); }
              call.sendResponseHeaders(status, -1); call.close();
            });
            server.start();
            LOG.info("Tile server started, cache holds up to " + entries + " tiles");
          }
        }
    map-edge: {runs: nginx, code: "location / { proxy_pass http://renderer:8080; }"}
  visits: ["GET map-edge:8080/tiles/17/#/#.png"]
  pause: 1
  inject: setenv renderer TILE_CACHE_ENTRIES=800
  wait: 110
  alert_after: 80
  culprit: renderer
  says: OutOfMemoryError|heap space|TILE_CACHE_ENTRIES

ferry-fares-change-key-case:
  namespace: island-crossings
  page: customers get an error page when they pick a crossing, started a minute or two ago
  workloads:
    fares:
      runs: python
      env: {LOG_FORMAT: logfmt, JSON_KEY_STYLE: snake}
      code: |
        import http.server as hs
        style = os.environ["JSON_KEY_STYLE"]
        class Fares(hs.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                self.wfile.write(json.dumps({"total_price" if style == "snake" else "totalPrice": 84.5}).encode())
            def log_request(self, code):
                log("info", "quote served", path=self.path, status=code)
        log("info", "fares starting", json_key_style=style)
        hs.ThreadingHTTPServer(("", 8080), Fares).serve_forever()
    booking-web:
      runs: node
      env: {FARES_URL: "http://fares:8080"}
      code: |
        const pino = (level, msg, more) => console.log(JSON.stringify({level, time: Date.now(), pid: process.pid, ...more, msg}));
        function priceLabel(quote) { return quote.total_price.toFixed(2); }
        require('http').createServer(async (req, res) => {
          let quote;
          try {
            quote = await (await fetch(process.env.FARES_URL + '/quote' + req.url)).json();
            res.end(priceLabel(quote)); pino(30, 'request completed', {url: req.url, statusCode: 200});
          } catch (e) {
            res.statusCode = 500; res.end();
            pino(50, 'request errored', {url: req.url, statusCode: 500, quote, err: {type: e.name, message: e.message, stack: e.stack}});
          }
        }).listen(8080);
    harbour-edge: {runs: nginx, code: "location / { proxy_pass http://booking-web:8080; }"}
  visits: ["GET harbour-edge:8080/crossings/#"]
  pause: 2
  inject: setenv fares JSON_KEY_STYLE=camel
  culprit: fares
  says: camel|JSON_KEY_STYLE|totalPrice

locker-pickup-texts-out-of-credit:
  namespace: parcel-lockers
  page: people are standing at the lockers saying they never got their pickup code
  workloads:
    vendor:
      runs: python
      env: {STATUS: "402", BODY: '{"code":"balance_exhausted","message":"Prepaid balance is 0.00 EUR"}'}
      code: &changing-vendor |
        import http.server as hs
        class Api(hs.BaseHTTPRequestHandler):
            def do_GET(self):
                changed = os.path.exists("/tmp/next")
                if changed and os.environ["STATUS"] == "hang":
                    time.sleep(86400)
                self.send_response(int(os.environ["STATUS"]) if changed else 200)
                self.end_headers()
                self.wfile.write((os.environ["BODY"] if changed else "{}").encode())
        hs.ThreadingHTTPServer(("", 8080), Api).serve_forever()
    doors:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog}
      code: |
        while True:
            log("info", "parcel deposited", bank=random.randint(1, 60), door=random.randint(1, 48))
            if random.random() < 0.2:
                log("error", "door sensor bounced, reading again", door=random.randint(1, 48))
            time.sleep(2)
    sidekiq:
      runs: python
      worker: true
      env: {SMS_API: "http://parcel-lockers.vendor.example:8080"}
      code: |
        import datetime as dt, urllib.request as ur
        def say(job, level, text):
            print(f"{dt.datetime.utcnow().isoformat(timespec='milliseconds')}Z pid=1 tid=9x4 {job} {level}: {text}", flush=True)
        while True:
            kind = random.choice(["PickupCodeJob", "ScanEventJob", "OccupancyJob"])
            job, began = f"class={kind} jid={os.urandom(12).hex()}", time.time()
            say(job, "INFO", "start")
            try:
                if kind == "PickupCodeJob":
                    ur.urlopen(os.environ["SMS_API"] + "/messages", timeout=10).read()
                say(f"{job} elapsed={time.time() - began:.3f}", "INFO", "done")
            except ur.HTTPError as error:
                say(f"{job} elapsed={time.time() - began:.3f}", "INFO", "fail")
                say(job, "WARN", f"Faraday::ClientError: the server responded with status {error.code} {error.read().decode()}")
                say(job, "WARN", "app/clients/sms_client.rb:31:in `deliver'\napp/jobs/pickup_code_job.rb:12:in `perform'")
            time.sleep(1)
  inject: kubectl -n parcel-lockers-outside exec deploy/vendor -- touch /tmp/next
  culprit: sidekiq
  says: status 402|balance

customs-broker-replaces-its-certificate:
  namespace: customs-filing
  page: {alertname: DeclarationsNotAcknowledged, summary: No export declaration was acknowledged in the last minute}
  workloads:
    vendor:
      runs: python
      code: |
        import socket, ssl, subprocess
        def context(name):
            subprocess.run(f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout /tmp/{name}.key -out /tmp/{name}.crt -subj /O={name}/CN=customs-filing.vendor.example", shell=True, check=True)
            made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            made.load_cert_chain(f"/tmp/{name}.crt", f"/tmp/{name}.key")
            return made
        old, new, port = context("old"), context("new"), socket.create_server(("", 8080))
        while True:
            try:
                with (new if os.path.exists("/tmp/next") else old).wrap_socket(port.accept()[0], server_side=True) as peer:
                    peer.recv(4096)
                    peer.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
            except OSError:
                pass
    filer:
      runs: python
      worker: true
      env: {BROKER_HOST: customs-filing.vendor.example}
      code: |
        import logging, ssl, urllib.request as ur
        logging.basicConfig(level="INFO", format="[%(asctime)s: %(levelname)s/ForkPoolWorker-2] %(message)s", force=True)
        host, trust = os.environ["BROKER_HOST"], None
        while not trust:
            try:
                trust = ssl.create_default_context(cadata=ssl.get_server_certificate((host, 8080)))
            except OSError:
                time.sleep(1)
        while True:
            task = f"Task filing.submit[{os.urandom(8).hex()}]"
            try:
                ur.urlopen(f"https://{host}:8080/declarations", context=trust, timeout=10).close()
                logging.info("%s succeeded: 'ACK'", task)
            except OSError as error:
                logging.info("%s retry: Retry in 180s: %r", task, error)
            time.sleep(3)
    tariff-codes:
      runs: python
      env: {LOG_FORMAT: json}
      code: serve(lambda path:404 if random.random() < 0.15 else 200)
  visits: ["GET tariff-codes:8080/hs/#"]
  inject: kubectl -n customs-filing-outside exec deploy/vendor -- touch /tmp/next
  alert_after: 60
  culprit: filer
  says: certificate.verify.failed|self.signed certificate

turnstile-entry-ids-run-out:
  namespace: turnstiles
  page: {alertname: GateOpenFailures, service: gate-api, summary: Valid tickets are being refused at the gates}
  workloads:
    entries-db:
      runs: postgres
      disk: 128Mi
      code: CREATE TABLE entries (id serial PRIMARY KEY, ticket text); SELECT setval('entries_id_seq', 2147480000);
    admissions:
      runs: python
      database: entries-db
      env: {LOG_FORMAT: logfmt}
      code: |
        serve(lambda path: sql("INSERT INTO entries (ticket) VALUES (%s) RETURNING id", path))
    gate-api: {runs: nginx, code: "location / { proxy_pass http://admissions:8080; }"}
  visits: ["POST gate-api:8080/scan/#"]
  pause: 2
  inject: sql entries-db "SELECT setval('entries_id_seq', 2147483644)"
  culprit: entries-db
  says: maximum value of sequence

seedbank-stocktake-holds-a-lock:
  namespace: germplasm
  page: nobody can save a seed lot, it spins for a few seconds and then fails
  workloads:
    lots-db:
      runs: postgres
      disk: 128Mi
      code: CREATE TABLE lots (id serial, label text);
    registrar:
      runs: python
      database: lots-db
      env: {LOG_FORMAT: json, PGOPTIONS: "-c lock_timeout=2500"}
      code: |
        serve(lambda path: sql("INSERT INTO lots (label) VALUES (%s) RETURNING id", path))
    stocktake:
      runs: python
      worker: true
      database: lots-db
      env: {LOG_FORMAT: logfmt}
      code: |
        import psycopg2
        while not os.path.exists("/tmp/next"):
            log("info", "no stocktake requested")
            time.sleep(5)
        connection = psycopg2.connect("")
        connection.cursor().execute("LOCK TABLE lots IN EXCLUSIVE MODE")
        log("info", "full stocktake started in one transaction", statement="LOCK TABLE lots IN EXCLUSIVE MODE", backend_pid=connection.get_backend_pid())
        for shelf in range(1, 4000):
            time.sleep(6)
            log("info", "shelf counted", shelf=shelf, of=4000)
  visits: ["POST registrar:8080/lots/#"]
  inject: |
    kubectl exec lots-db-0 -- psql -qU postgres app -c 'ALTER SYSTEM SET log_lock_waits = on' -c 'SELECT pg_reload_conf()'
    kubectl exec deploy/stocktake -- touch /tmp/next
  culprit: stocktake
  says: LOCK TABLE|exclusive mode|stocktake started

karaoke-queue-store-becomes-a-replica:
  namespace: karaoke
  page: {alertname: SongRequestErrors, service: jukebox, summary: Half of all jukebox requests fail}
  workloads:
    playlists: {runs: redis}
    jukebox:
      runs: python
      env: {LOG_FORMAT: json, REDIS_URL: "redis://playlists"}
      code: |
        def view(path):
            if path.startswith("/request"):
                redis().rpush("songs", path)
            else:
                redis().llen("songs")
            return 200
        serve(view)
  visits: ["POST jukebox:8080/request/#", "GET jukebox:8080/rooms/#/queue"]
  pause: 2
  inject: kubectl exec playlists-0 -- redis-cli replicaof playlists-old 6379
  culprit: playlists
  says: REPLICAOF|read.?only replica|turning into a replica|Connecting to MASTER

radiograph-uploads-hit-a-body-limit:
  namespace: dental-imaging
  page: dentists can open patient records but every x-ray upload fails
  workloads:
    archive:
      runs: node
      code: |
        require('http').createServer((req, res) => {
          const began = Date.now();
          req.resume().on('end', () => { res.end('ok'); console.log(`${req.method} ${req.url} 200 ${Date.now() - began} ms - 2`); });
        }).listen(8080);
    practice-proxy:
      runs: nginx
      code: |
        client_max_body_size 20m;
        client_body_buffer_size 1m;
        location / { proxy_pass http://archive:8080; }
  visits: ["POST practice-proxy:8080/images/# 300000", "GET practice-proxy:8080/patients/#", "GET practice-proxy:8080/charts/#"]
  pause: 2
  inject: |
    edit configmap/practice-proxy-config 's/20m;/20k;/'
    restart practice-proxy
  culprit: practice-proxy
  says: too large body|client_max_body_size|\b413\b

coworking-tokens-issued-in-local-time:
  namespace: coworking
  page: {alertname: UnauthorizedRateHigh, service: desk-api, summary: desk-api answers 401 to almost every request}
  workloads:
    issuer:
      runs: python
      env: {LOG_FORMAT: logfmt, TZ: UTC0}
      code: |
        import calendar, http.server as hs
        class Tokens(hs.BaseHTTPRequestHandler):
            def do_GET(self):
                issued = calendar.timegm(time.localtime())
                self.send_response(200)
                self.end_headers()
                self.wfile.write(str(issued).encode())
                log("info", "token issued", iat=time.strftime("%FT%TZ", time.gmtime(issued)), ttl="15m")
            def log_request(self, code):
                pass
        log("info", "issuer starting", timezone=time.tzname[0], utc_offset=time.strftime("%z"))
        hs.ThreadingHTTPServer(("", 8080), Tokens).serve_forever()
    desk-api:
      runs: python
      worker: true
      env: {OIDC_ISSUER: "http://issuer:8080"}
      code: |
        import urllib.request as ur
        def zap(level, caller, msg, **more):
            print(json.dumps({"level": level, "ts": time.time(), "caller": caller, "msg": msg, **more}), flush=True)
        while True:
            time.sleep(1.5)
            try:
                issued = int(ur.urlopen(os.environ["OIDC_ISSUER"], timeout=5).read())
            except OSError:
                continue
            if issued > time.time() + 60:
                zap("warn", "auth/middleware.go:74", "request rejected", status=401, iss=os.environ["OIDC_ISSUER"], error="token has invalid claims: token used before issued")
            else:
                zap("info", "desks/handler.go:51", "desk reserved", status=201, desk=random.randint(1, 300))
  inject: setenv issuer TZ=JST-9
  culprit: issuer
  says: JST|\+0900|used before issued

subtitle-converter-leaks-files:
  namespace: subtitling
  page: {alertname: ConversionSuccessRatioLow, severity: warning, summary: Fewer than half of the subtitle conversions succeed}
  workloads:
    converter:
      runs: node
      container: {command: [sh, -c, "ulimit -n 128; exec node /srv/main.js"]}
      code: |
        const fs = require('fs');
        const say = (level, text) => console.log(`[Nest] 1  - ${new Date().toISOString()} ${level.padStart(7)} [ConvertService] ${text}`);
        require('net').createServer(peer => peer.destroy()).on('error', () => {}).listen(8080);
        let title = 5200;
        function convert(format) {
          const files = [];
          try {
            for (let part = 0; part < 6; part++) files.push(fs.openSync(`/tmp/track-${part}.${format}`, 'w'));
          } finally {
            if (format === 'srt' || files.length < 6) files.forEach(file => fs.closeSync(file));
          }
        }
        setInterval(() => {
          const format = fs.existsSync('/tmp/next') && title % 3 ? 'ttml' : 'srt';
          try { convert(format); say('LOG', `Converted title ${title} from ${format}`); } catch (e) { say('ERROR', `Title ${title} failed\n${e.stack}`); }
          title++;
        }, 700);
    spellcheck:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog}
      code: |
        while True:
            log("info", "script checked", errors=random.randint(0, 14), language=random.choice(["fi", "pt", "ko"]))
            time.sleep(2)
  inject: kubectl exec deploy/converter -- touch /tmp/next
  culprit: converter
  says: EMFILE|too many open files

carwash-card-acquirer-had-an-outage:
  namespace: carwash
  page: several sites could not take cards for about half a minute just now. it works again, what was that?
  workloads:
    vendor:
      runs: python
      env: {STATUS: "503", BODY: unavailable}
      code: *changing-vendor
    till:
      runs: python
      env: {Acquirer__BaseUrl: "http://carwash.vendor.example:8080"}
      code: |
        import http.server as hs, urllib.request as ur
        url = os.environ["Acquirer__BaseUrl"] + "/authorize"
        class Till(hs.BaseHTTPRequestHandler):
            def do_POST(self):
                try:
                    ur.urlopen(url, timeout=10).read()
                    status, text = 200, f"info: Till.Payments.CardService[0]\n      Authorized {self.path}"
                except ur.HTTPError as error:
                    status, text = 502, (
                        f"fail: Till.Payments.CardService[0]\n      POST {url} failed\n"
                        f"      System.Net.Http.HttpRequestException: Response status code does not indicate success: {error.code} ({error.reason}).\n"
                        "         at System.Net.Http.HttpResponseMessage.EnsureSuccessStatusCode()\n"
                        "         at Till.Payments.AcquirerClient.AuthorizeAsync(Sale sale) in /src/Till/Payments/AcquirerClient.cs:line 48"
                    )
                print(text, flush=True)
                self.send_response(status)
                self.end_headers()
            def log_request(self, code):
                pass
        hs.ThreadingHTTPServer(("", 8080), Till).serve_forever()
    forecourt: {runs: nginx, code: "location / { proxy_pass http://till:8080; }"}
  visits: ["POST forecourt:8080/sales/#"]
  pause: 1
  inject: kubectl -n carwash-outside exec deploy/vendor -- sh -c 'touch /tmp/next; sleep 30; rm /tmp/next'
  wait: 70
  culprit: till
  says: 503 \(|Service Unavailable

marathon-entries-with-long-club-names:
  namespace: marathon
  page: a few runners say they paid but are not on the start list. most entries are fine
  workloads:
    entrants-db:
      runs: postgres
      disk: 128Mi
      code: CREATE TABLE entrants (id serial, club varchar(32));
    signup:
      runs: python
      worker: true
      database: entrants-db
      code: |
        import datetime as dt, itertools
        def say(channel, text, **context):
            print(f"[{dt.datetime.utcnow().isoformat()}+00:00] {channel}: {text} {json.dumps(context)} []", flush=True)
        for entry in itertools.count(31000):
            for _ in range(4):
                say("request.INFO", f'Matched route "{random.choice(["course_map", "results", "faq"])}".', method="GET")
            if entry % 7 == 0:
                say("php.INFO", "User Deprecated: Since symfony/http-kernel 6.3: Parameter \"container.dumper.inline_factories\" is deprecated.")
            if entry % 23 == 0:
                say("request.ERROR", 'Uncaught PHP Exception NotFoundHttpException: "No route found for GET /apple-touch-icon.png"')
            long = entry % 45 == 0 and os.path.exists("/tmp/next")
            say("app.INFO", "Payment captured", entry=entry)
            try:
                sql("INSERT INTO entrants (club) VALUES (%s) RETURNING id", "Upper Wharfedale Fell and Road Running Club" if long else "Otley AC")
                say("app.INFO", "Added to start list", entry=entry)
            except Exception as error:
                say("messenger.WARNING", f"Message AddEntrant dropped: SQLSTATE[22001]: String data, right truncated: 7 ERROR:  {str(error).strip()}", entry=entry)
            time.sleep(0.5)
  inject: kubectl exec deploy/signup -- touch /tmp/next
  culprit: signup
  says: value too long|22001|right truncated

tide-gauge-import-hangs:
  namespace: tide-gauges
  page: {alertname: WaterLevelDataStale, summary: The newest water level reading is over a minute old}
  workloads:
    vendor:
      runs: python
      env: {STATUS: hang, BODY: ""}
      code: *changing-vendor
    harvester:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt, FEED_URL: "http://tide-gauges.vendor.example:8080"}
      code: |
        import urllib.request as ur
        while True:
            url = f"{os.environ['FEED_URL']}/stations/{random.randint(100, 180)}/levels"
            log("info", "requesting readings", url=url)
            ur.urlopen(url).read()
            log("info", "readings stored", count=random.randint(4, 12))
            time.sleep(2)
    tide-tables:
      runs: python
      env: {LOG_FORMAT: json}
      code: serve(lambda path:200)
  visits: ["GET tide-tables:8080/ports/#"]
  inject: kubectl -n tide-gauges-outside exec deploy/vendor -- touch /tmp/next
  wait: 110
  alert_after: 70
  culprit: harvester
  says: requesting readings

allotment-invoices-use-the-test-mailer:
  namespace: plot-rents
  page: plot holders stopped getting their invoice emails. no errors anywhere that I can see
  workloads:
    postroom:
      runs: python
      worker: true
      config: {mail.env: "MAIL_FROM=rents@example.org\nMAIL_MAILER=smtp\nMAIL_BATCH=25\n"}
      code: |
        settings = dict(row.split("=") for row in open("/etc/app/mail.env").read().split())
        def say(text):
            print(f"[{time.strftime('%F %T')}] production.INFO: {text}", flush=True)
        say(f"Queue worker started, mailer={settings['MAIL_MAILER']}")
        while True:
            plot = random.randint(1, 900)
            say(f"Invoice rendered for plot {plot}")
            say(f"Invoice for plot {plot} accepted by relay: 250 2.0.0 Ok" if settings["MAIL_MAILER"] == "smtp" else f"Invoice for plot {plot} kept in memory by the array mailer")
            time.sleep(2)
    waiting-list:
      runs: python
      env: {LOG_FORMAT: logfmt, PAGE_SIZE: "20"}
      code: serve(lambda path:200)
  visits: ["GET waiting-list:8080/sites/#"]
  inject: |
    edit configmap/postroom-config 's/MAILER=smtp/MAILER=array/'
    restart postroom
    setenv waiting-list PAGE_SIZE=50
  culprit: postroom
  says: array mailer|mailer=array

birdsong-recordings-fill-the-volume:
  namespace: birdsong
  page: {alertname: RecorderUploadsRejected, summary: Field recorders are getting their uploads rejected}
  workloads:
    clip-store:
      runs: python
      disk: 16Mi
      code: |
        import datetime as dt, http.server as hs
        def say(level, text):
            print(f"{dt.datetime.utcnow().isoformat()}Z {level:>5} clip_store::ingest: {text}", flush=True)
        class Clips(hs.BaseHTTPRequestHandler):
            def do_POST(self):
                size, path = 900_000 if os.path.exists("/tmp/next") else 20_000, f"/data/{time.time_ns()}.flac"
                try:
                    with open(path, "wb") as clip:
                        clip.write(bytes(size))
                    say("INFO", f"clip stored path={path} bytes={size}")
                    self.send_response(201)
                except OSError as error:
                    say("ERROR", f'clip not stored path={path} error=Os {{ code: {error.errno}, kind: StorageFull, message: "{error.strerror}" }}')
                    self.send_response(500)
                self.end_headers()
            def log_request(self, code):
                pass
        hs.HTTPServer(("", 8080), Clips).serve_forever()
    field-gateway: {runs: nginx, code: "location / { proxy_pass http://clip-store:8080; }"}
  visits: ["POST field-gateway:8080/recorders/#/clips"]
  pause: 1
  inject: kubectl exec deploy/clip-store -- touch /tmp/next
  culprit: clip-store
  says: No space left|StorageFull

removals-quotes-use-a-retired-api:
  namespace: removals
  page: {alertname: SyntheticCheckFailing, service: www, check: get-a-quote, summary: The get-a-quote check has failed three times in a row}
  workloads:
    vendor:
      runs: python
      env: {STATUS: "410", BODY: "Matrix API v1 was retired today. Use /v2/matrix."}
      code: *changing-vendor
    mileage:
      runs: python
      env: {ROUTING_URL: "http://removals.vendor.example:8080/v1/matrix"}
      code: |
        import datetime as dt, http.server as hs, urllib.request as ur
        class Mileage(hs.BaseHTTPRequestHandler):
            def do_GET(self):
                start, status = f"{dt.datetime.utcnow().strftime('%T.%f')[:-3]} request_id={os.urandom(8).hex()}", 200
                try:
                    ur.urlopen(os.environ["ROUTING_URL"], timeout=10).read()
                except ur.HTTPError as error:
                    status = 502
                    print(f'{start} [warning] Routing.distance/2 returned {{:error, %Req.Response{{status: {error.code}, body: "{error.read().decode()}"}}}}', flush=True)
                print(f"{start} [info] Sent {status} in {random.randint(8, 30)}ms", flush=True)
                self.send_response(status)
                self.end_headers()
            def log_request(self, code):
                pass
        hs.ThreadingHTTPServer(("", 8080), Mileage).serve_forever()
    estimator:
      runs: node
      env: {MILEAGE_URL: "http://mileage:8080"}
      code: |
        require('http').createServer(async (req, res) => {
          const status = await fetch(process.env.MILEAGE_URL + '/distance').then(reply => reply.status, () => 0);
          const good = status === 200;
          console.log(JSON.stringify({level: good ? 'info' : 'error', message: good ? 'estimate ready' : `estimate failed: Request failed with status code ${status}`, upstream: 'mileage', timestamp: new Date()}));
          res.statusCode = good ? 200 : 500; res.end();
        }).listen(8080);
    www: {runs: nginx, code: "location /quote { proxy_pass http://estimator:8080; } location / { return 200; }"}
  visits: ["GET www:8080/quote/#", "GET www:8080/branches/#"]
  pause: 2
  inject: kubectl -n removals-outside exec deploy/vendor -- touch /tmp/next
  culprit: mileage
  says: "status: 410|retired"

royalty-consumer-keeps-leaving-its-group:
  namespace: royalties
  page: {alertname: KafkaConsumerLagGrowing, consumergroup: play-counts, severity: warning, summary: The lag of play-counts keeps growing}
  workloads:
    play-counter:
      runs: python
      worker: true
      env: {MAX_POLL_RECORDS: "50", MAX_POLL_INTERVAL_MS: "15000"}
      code: |
        records, limit = int(os.environ["MAX_POLL_RECORDS"]), int(os.environ["MAX_POLL_INTERVAL_MS"]) / 1000
        offset, generation = int(time.time() * 20) % 10**8, 40
        def say(level, text, logger="com.example.royalties.PlayCounter"):
            print(f"[{time.strftime('%F %T')},{int(time.time() * 1000) % 1000:03}] {level} {text} ({logger})", flush=True)
        def group(level, text):
            say(level, "[Consumer clientId=play-counter-1, groupId=play-counts] " + text, "org.apache.kafka.clients.consumer.internals.ConsumerCoordinator")
        while True:
            say("INFO", f"Polled {records} records from plays-0 at offset {offset}")
            time.sleep(min(records * 0.05, limit))
            if records * 0.05 < limit:
                offset += records
                say("INFO", f"Committed offset {offset}")
                continue
            group("WARN", "consumer poll timeout has expired. This means the time between subsequent calls to poll() was longer than the configured max.poll.interval.ms")
            time.sleep(records * 0.05 - limit)
            group("INFO", "Failing OffsetCommit request since the consumer is not part of an active group")
            generation += 2
            group("INFO", f"Successfully joined group with generation Generation{{generationId={generation}, protocol='range'}}")
    rights-lookup:
      runs: python
      worker: true
      env: {LOG_FORMAT: json}
      code: |
        while True:
            log(*(("warn", "no rights holder for recording, held for review") if random.random() < 0.2 else ("info", "rights matched")), isrc=f"GBAYE{random.randint(10**6, 10**7)}")
            time.sleep(1.5)
  inject: setenv play-counter MAX_POLL_RECORDS=400
  wait: 90
  alert_after: 60
  culprit: play-counter
  says: poll timeout|max.poll.(interval|records)

herbarium-backup-cannot-read-a-new-table:
  namespace: herbarium
  page: {alertname: BackupTooOld, severity: warning, summary: The last good backup of the specimen catalogue is older than its schedule allows}
  workloads:
    specimens-db:
      runs: postgres
      disk: 128Mi
      code: CREATE TABLE specimens (id serial, taxon text);
    dump:
      runs: sh
      schedule: "* * * * *"
      database: specimens-db
      code: |
        echo "dumping database app from $PGHOST"
        pg_dump -f /tmp/app.sql app
        echo "dump complete, $(wc -c < /tmp/app.sql) bytes"
  inject: sql specimens-db 'CREATE TABLE loans (id int, borrower text)'
  wait: 135
  alert_after: 100
  culprit: dump
  cause: job-failed
  says: permission denied for table loans

canteen-menu-publisher-left-suspended:
  namespace: canteens
  page: the menu screens still show dishes that sold out minutes ago, they normally update every minute
  workloads:
    screens: {runs: nginx, code: "location / { return 200; }"}
    publish-menus:
      runs: sh
      schedule: "* * * * *"
      code: echo "published menus for 14 canteens"
  visits: ["GET screens:8080/menus/#"]
  inject: |
    kubectl patch cronjob publish-menus -p 'spec: {suspend: true}'
  wait: 170
  culprit: publish-menus
  cause: cronjob-not-running

thesaurus-killed-while-loading:
  namespace: thesaurus
  page: {alertname: KubeDeploymentReplicasMismatch, deployment: synonyms, summary: synonyms has no available replica}
  workloads:
    synonyms:
      runs: python
      env: {LOG_FORMAT: logfmt, LANGUAGES: en}
      container:
        livenessProbe: {tcpSocket: {port: 8080}, initialDelaySeconds: 20, periodSeconds: 4, failureThreshold: 3}
      code: |
        languages = os.environ["LANGUAGES"].split(",")
        for place, language in enumerate(languages, 1):
            log("info", "loading word list before listening", language=language, step=f"{place}/{len(languages)}")
            time.sleep(6)
        serve(lambda path: 200)
  visits: ["GET synonyms:8080/words/#"]
  inject: setenv synonyms LANGUAGES=en,de,fr,es,it,nl,sv,da,pl,cs,pt,fi
  wait: 120
  alert_after: 70
  culprit: synonyms
  cause: liveness-probe-too-early
  says: liveness probe

hackathon-sandbox-reaper-loses-a-verb:
  namespace: hackathon
  page: expired team sandboxes are not being cleaned up any more
  prepare: |
    kubectl create serviceaccount reaper
    kubectl create role reaper --verb=get,list,delete --resource=configmaps
    kubectl create rolebinding reaper --role=reaper --serviceaccount=hackathon:reaper
  workloads:
    reaper:
      runs: python
      worker: true
      env: {LOG_FORMAT: glog}
      pod: {serviceAccountName: reaper, automountServiceAccountToken: true}
      code: |
        import ssl, urllib.request as ur
        account = "/var/run/secrets/kubernetes.io/serviceaccount/"
        url = "https://{KUBERNETES_SERVICE_HOST}:{KUBERNETES_SERVICE_PORT}/api/v1/namespaces/hackathon/configmaps?labelSelector=sandbox".format(**os.environ)
        trust = ssl.create_default_context(cafile=account + "ca.crt")
        while True:
            try:
                ur.urlopen(ur.Request(url, headers={"Authorization": "Bearer " + open(account + "token").read()}), context=trust, timeout=20).read()
                log("info", "sweep finished")
            except ur.HTTPError as error:
                log("error", "sweep skipped: " + json.load(error)["message"])
            time.sleep(6)
  inject: edit role/reaper '/- list/d'
  culprit: reaper
  cause: rbac-permission-missing
  says: forbidden|cannot list

skilift-service-points-at-another-port:
  namespace: ski-lifts
  page: {alertname: BlackboxProbeFailed, service: resort-edge, summary: The lift status page does not return 200}
  workloads:
    lift-status:
      runs: python
      env: {LOG_FORMAT: json}
      code: serve(lambda path:200)
    resort-edge: {runs: nginx, code: "location / { proxy_pass http://lift-status:8080; }"}
  visits: ["GET resort-edge:8080/lifts/#"]
  inject: |
    kubectl patch service lift-status --type=json -p '[{"op": "replace", "path": "/spec/ports/0/targetPort", "value": 8000}]'
  culprit: lift-status
  cause: service-wrong-target-port

genealogy-index-claims-an-unknown-class:
  namespace: genealogy
  page: surname search has been down since the storage change
  workloads:
    surname-index:
      runs: python
      env: {LOG_FORMAT: logfmt}
      disk: 32Mi
      code: serve(lambda path:200)
    family-web: {runs: nginx, code: "location /search { proxy_pass http://surname-index:8080; } location / { return 200; }"}
  visits: ["GET family-web:8080/search/#", "GET family-web:8080/trees/#"]
  inject: |
    kubectl create -f - <<END
    apiVersion: v1
    kind: PersistentVolumeClaim
    metadata: {name: surname-index-ssd}
    spec: {storageClassName: premium-ssd, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    END
    pod surname-index '{volumes: [{name: data, persistentVolumeClaim: {claimName: surname-index-ssd}}]}'
  culprit: surname-index
  cause: claim-storage-class-unmatched
  says: premium-ssd|unbound immediate PersistentVolumeClaims

kennel-migration-meets-old-rows:
  namespace: pet-boarding
  page: {alertname: KubePodNotReady, deployment: boarding, summary: A boarding pod has not become ready}
  workloads:
    pets-db:
      runs: postgres
      disk: 128Mi
      code: CREATE TABLE pets (id serial, chip text); INSERT INTO pets (chip) VALUES ('985112004'), ('985112004');
    boarding:
      runs: python
      database: pets-db
      env: {LOG_FORMAT: json}
      code: serve(lambda path:sql("SELECT count(*) FROM pets"))
  visits: ["GET boarding:8080/pets/#"]
  inject: |
    pod boarding '{initContainers: [{name: migrate, image: "postgres:15", envFrom: [{secretRef: {name: boarding-login}}], command: [psql, -h, pets-db, -U, app, -v, ON_ERROR_STOP=1, -c, "CREATE UNIQUE INDEX pets_chip_key ON pets (chip)"]}]}'
  culprit: boarding
  cause: init-container-failing
  says: could not create unique index|is duplicated

laundrette-app-asks-for-a-missing-key:
  namespace: laundrettes
  page: can't start any machine from the app, it just says bad gateway
  prepare: kubectl create secret generic machine-bus --from-literal=mqtt-password=made-up-2
  workloads:
    machine-control:
      runs: python
      env: {LOG_FORMAT: logfmt}
      code: serve(lambda path:200)
    app-edge: {runs: nginx, code: "location / { proxy_pass http://machine-control:8080; }"}
  visits: ["POST app-edge:8080/machines/#/start"]
  inject: |
    container machine-control 'env: [{name: MQTT_PASSWORD, valueFrom: {secretKeyRef: {name: machine-bus, key: mqtt_password}}}]'
  culprit: machine-control
  cause: secret-missing
  says: couldn.t find key|mqtt_password

planetarium-site-is-scanned:
  namespace: planetarium
  page: {alertname: Http4xxRateHigh, service: site, severity: warning, summary: The share of 4xx answers from site is above 25%}
  workloads:
    site: {runs: nginx, code: "root /var/www/html; location /shows { return 200; } location ~ /\\. { deny all; }"}
  visits: ["GET site:8080/shows/#", "GET site:8080/wp-login.php", "GET site:8080/shows/#/seats", "GET site:8080/.env", "GET site:8080/shows"]
  pause: 1

crossword-release-goes-cleanly:
  namespace: crosswords
  page: saw SIGTERM and a pod disappearing in crosswords, is something wrong?
  workloads:
    puzzles:
      runs: node
      env: {RELEASE: 4.18.0}
      code: |
        const say = (level, message) => console.log(`${new Date().toISOString()} ${level}: ${message}`);
        const server = require('http').createServer((req, res) => { res.end(); say('info', `${req.method} ${req.url} 200`); });
        server.listen(8080, () => say('info', `puzzles ${process.env.RELEASE} listening on 8080`));
        process.on('SIGTERM', () => { say('warn', 'SIGTERM received, draining'); setTimeout(() => process.exit(0), 3000); });
  visits: ["GET puzzles:8080/daily/#"]
  pause: 1
  inject: |
    kubectl patch deployment puzzles -p 'spec: {strategy: {type: RollingUpdate}}'
    setenv puzzles RELEASE=4.18.1

crowdfund-webhooks-arrive-twice:
  namespace: crowdfunding
  page: {alertname: PostgresErrorLines, service: pledges-db, severity: warning, summary: pledges-db writes ERROR lines to its log}
  workloads:
    pledges-db:
      runs: postgres
      disk: 128Mi
      code: CREATE TABLE seen_events (id int PRIMARY KEY);
    webhooks:
      runs: python
      worker: true
      database: pledges-db
      env: {LOG_FORMAT: json}
      code: |
        import itertools, psycopg2
        for event in itertools.count(88000):
            for _ in range(2 if event % 8 == 0 else 1):
                try:
                    sql("INSERT INTO seen_events VALUES (%s) RETURNING id", event)
                    log("info", "pledge recorded", event_id=event, status=200)
                except psycopg2.IntegrityError:
                    log("info", "redelivered event already recorded, acknowledged", event_id=event, status=200)
            time.sleep(1)

cartography-mirror-job-is-chatty:
  namespace: chart-mirror
  page: the chart mirror job keeps printing warnings and its pods show 0/1, is it failing?
  workloads:
    mirror:
      runs: sh
      schedule: "* * * * *"
      code: |
        echo "Warning: Permanently added 'charts.example.org' (ED25519) to the list of known hosts." >&2
        echo 'skipping non-regular file "latest"'
        echo "mirror finished: checked=1840 copied=$(( $(date +%s) % 17 + 1 )) failed=0 errors=0"
    downloads: {runs: nginx, code: "location / { return 200; }"}
  visits: ["GET downloads:8080/charts/#"]

pollen-feed-retries-once:
  namespace: pollen
  page: {alertname: LogPatternMatched, pattern: ECONNRESET, severity: warning, summary: ECONNRESET was seen in the logs of forecaster}
  workloads:
    vendor:
      runs: node
      code: |
        const fs = require('fs');
        require('http').createServer((req, res) => {
          if (fs.existsSync('/tmp/next')) { fs.unlinkSync('/tmp/next'); req.socket.destroy(); } else res.end('{}');
        }).listen(8080);
    forecaster:
      runs: node
      worker: true
      env: {COUNTS_URL: "http://pollen.vendor.example:8080/counts", NODE_OPTIONS: --pending-deprecation}
      code: |
        const say = (level, text) => console.log(`[${new Date().toISOString()}] [${level}] forecast - ${text}`);
        new Buffer(8);
        function refresh(attempt) {
          require('http').get(process.env.COUNTS_URL, res => { res.resume(); say('INFO', `forecast refreshed, status ${res.statusCode}, attempt ${attempt}`); })
            .on('error', e => { say('WARN', `${e.code} ${e.message}, attempt ${attempt} of 4`); if (attempt < 4) setTimeout(refresh, 200, attempt + 1); });
        }
        setInterval(refresh, 2000, 1);
  inject: kubectl -n pollen-outside exec deploy/vendor -- touch /tmp/next
  alert_after: 15

bowling-lanes-scale-down-for-the-night:
  namespace: bowling
  page: there were three scoreboard pods earlier and now only two, did we lose one?
  workloads:
    scoreboard: {runs: nginx, code: "location / { return 200; }"}
  visits: ["GET scoreboard:8080/lanes/#"]
  pause: 1
  inject: |
    kubectl scale deployment scoreboard --replicas=3
    sleep 35
    kubectl annotate deployment scoreboard example.com/schedule='3 replicas in league hours, otherwise 2'
    kubectl scale deployment scoreboard --replicas=2

florist-cards-are-declined-as-usual:
  namespace: florists
  page: support saw CardError in the checkout logs, are payments broken?
  workloads:
    checkout:
      runs: python
      worker: true
      code: |
        import datetime as dt, itertools
        def say(level, request, text):
            print(f"{level[0]}, [{dt.datetime.utcnow().isoformat()} #1] {level:>5} -- : [{request}] {text}", flush=True)
        for order in itertools.count(5100):
            request = os.urandom(6).hex()
            say("INFO", request, f'Started POST "/orders/{order}/pay"')
            if order % 29 == 0:
                say("ERROR", request, "Payments::CardError: " + random.choice(["Your card has insufficient funds.", "Your card has expired.", "Your card's security code is incorrect."]))
                say("INFO", request, "Completed 422 Unprocessable Entity in 240ms")
            else:
                say("INFO", request, f"Completed 201 Created in {random.randint(180, 420)}ms")
            time.sleep(0.8)

irrigation-standby-waits-for-the-lease:
  namespace: irrigation
  page: {alertname: WorkerIdle, deployment: valves-b, severity: warning, summary: valves-b has processed no schedules since it started}
  workloads:
    leases: {runs: redis}
    valves-a: &valves
      runs: python
      worker: true
      env: {LOG_FORMAT: glog, REDIS_URL: "redis://leases", LEADER_ELECT: "true"}
      code: |
        me = os.uname().nodename
        while True:
            redis().set("leader", me, nx=True, ex=60)
            leader = redis().get("leader")
            leader = leader.decode() if isinstance(leader, bytes) else leader
            if leader == me:
                redis().expire("leader", 60)
                log("info", "lease renewed, watering schedule applied", zones=random.randint(8, 14))
            else:
                log("info", f"failed to acquire lease: lock is held by {leader} and has not yet expired, staying on standby")
            time.sleep(3)
    valves-b: *valves

chess-ratings-log-at-debug:
  namespace: chess-club
  page: {alertname: LogVolumeAnomaly, service: ratings, severity: warning, summary: ratings logs four times as many lines as usual}
  workloads:
    ratings:
      runs: python
      worker: true
      env: {LOG_FORMAT: logfmt, LOG_LEVEL: info}
      code: |
        while True:
            game = random.randint(10**5, 10**6)
            if os.environ["LOG_LEVEL"] == "debug":
                log("debug", "cache miss, loading players", game=game)
                log("debug", "query finished", err="<nil>", timeout="5s", took=f"{random.randint(2, 9)}ms")
                log("debug", "result read", termination=random.choice(["timeout", "checkmate", "resignation"]))
            log("info", "ratings updated", game=game)
            time.sleep(1)
  inject: setenv ratings LOG_LEVEL=debug

timetable-solver-collects-garbage:
  namespace: timetabling
  page: the solver log is full of Allocation Failure lines, is it running out of memory?
  workloads:
    solver:
      runs: java
      worker: true
      env: {JAVA_TOOL_OPTIONS: "-XX:+UseSerialGC -Xlog:gc"}
      code: |
        public class Main {
          static byte[] scratch;
          public static void main(String[] args) throws Exception {
            for (int school = 1; ; school++) {
              for (int step = 0; step < 100; step++) scratch = new byte[100_000];
              System.out.println(java.time.LocalTime.now().withNano(0) + " [main] INFO  c.e.timetable.Solver - Solved school " + school + ", hard constraints broken: 0");
              Thread.sleep(2000);
            }
          }
        }
