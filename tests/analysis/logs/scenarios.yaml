# Small applications with a fault that only their logs show, and healthy ones that resemble them.
# They are model-written and model-labelled. tests/support/log_scenarios.py explains the log scripts.
# `blames` is the first candidate, or absent where there is no fault. `headline` and `cites` are patterns.

go-nil-pointer-on-one-route:
  page: some calls to profile return 500
  blames: profile
  headline: nil pointer dereference
  apps:
    profile:
      - '*/600 <t:%Y/%m/%d %H:%M:%S> GET /users/<n> 200 <n:2-30>ms'
      - |-
        25-0/14 <t:%Y/%m/%d %H:%M:%S> http: panic serving 10.1.0.<n:2-99>:<n:40000-60000>: runtime error: invalid memory address or nil pointer dereference
        goroutine <n> [running]:
        net/http.(*conn).serve.func1()
        	/usr/local/go/src/net/http/server.go:1868 +0xb9
        main.avatar({0x7a1c20, 0xc0001}, 0xc0002)
        	/app/avatar.go:41 +0x1d

java-root-cause-under-wrappers:
  alert: HighErrorRate billing
  blames: billing
  headline: 'NumberFormatException: For input string: "12,50"'
  apps:
    billing:
      - '*/500 <t>.123  INFO 1 --- [nio-8080-exec-<n:1-9>] c.a.b.InvoiceController : Created invoice <n>'
      - '*/40 <t>.123 ERROR 1 --- [scheduler-1] c.a.b.Avatars : Thumbnail <n> could not be resized'
      - |-
        13-0/60 <t>.123 ERROR 1 --- [nio-8080-exec-<n:1-9>] o.a.c.c.C.[.[.[/].[dispatcherServlet] : Servlet.service() threw exception
        org.springframework.web.util.NestedServletException: Request processing failed
        	at org.springframework.web.servlet.FrameworkServlet.processRequest(FrameworkServlet.java:1014)
        	... 40 common frames omitted
        Caused by: java.lang.NumberFormatException: For input string: "12,50"
        	at com.acme.billing.Prices.parse(Prices.java:22)

node-pino-with-one-tenant:
  page: reports are failing for some customers
  blames: reports
  headline: reading 'currency'
  cites: tenant=globex
  apps:
    reports:
      - '*/700 {"level":30,"time":<t:%s>000,"pid":1,"tenant":"<of:acme|initech|umbrella|hooli>","msg":"report built","ms":<n:20-90>}'
      - '*/25 {"level":50,"time":<t:%s>000,"pid":1,"tenant":"globex","err":{"type":"TypeError","message":"Cannot read properties of undefined (reading ''currency'')","stack":"TypeError: Cannot read properties of undefined (reading ''currency'')\n    at total (/app/sum.js:9:14)"},"msg":"report failed"}'

python-pool-among-a-hundred-thousand:
  page: why did api-gateway drop a payment last hour?
  blames: api-gateway
  headline: MaxConnectionsExceeded
  apps:
    api-gateway:
      - '*/100000 <t> INFO request <id> <of:GET|POST> /v1/<of:orders|users|items> user=<name> done in <n:3-80>ms'
      - '31 <t> ERROR payment <n> dropped: MaxConnectionsExceeded (100/100) on ledger pool'

rails-pending-migration:
  page: the blog shows an error page since the deploy
  blames: blog
  cause: database-schema-mismatch
  headline: published_at
  age: 8
  apps:
    blog:
      - '8 => Booting Puma'
      - |-
        7.5-0/40 I, [<t:%Y-%m-%dT%H:%M:%S>.100000 #1]  INFO -- : [<id>] Started GET "/posts" for 10.1.0.4
        I, [<t:%Y-%m-%dT%H:%M:%S>.200000 #1]  INFO -- : [<id>] Completed 500 Internal Server Error in <n:3-20>ms
        F, [<t:%Y-%m-%dT%H:%M:%S>.200000 #1] FATAL -- : [<id>]
        ActiveRecord::StatementInvalid (PG::UndefinedColumn: ERROR:  column posts.published_at does not exist):
        app/controllers/posts_controller.rb:4:in `index'
    db:
      image: postgres:16
      port: 5432
      log: ['7.5-0/40 <t> UTC [<n:50-99>] ERROR:  column posts.published_at does not exist at character 38']

php-fpm-out-of-children:
  alert: SiteSlow wiki
  blames: wiki
  cause: workers-exhausted
  headline: max_children
  apps:
    wiki:
      - '*/400 10.1.0.3 -  <t:%d/%b/%Y:%H:%M:%S> +0000 "GET /index.php" 200'
      - '*/80 NOTICE: PHP message: PHP Deprecated:  strlen(): Passing null to parameter #1 in /var/www/a.php on line <n>'
      - '14-0/4 [<t:%d-%b-%Y %H:%M:%S>] WARNING: [pool www] server reached pm.max_children setting (5), consider raising it'

nginx-before-a-silent-upstream:
  page: storefront gives 504s
  blames: search
  headline: upstream timed out
  apps:
    storefront:
      - '*/400 10.1.0.9 - - [<t:%d/%b/%Y:%H:%M:%S> +0000] "GET /p/<n> HTTP/1.1" 200 <n:400-900> "https://www.google.com/" "Mozilla/5.0"'
      - |-
        12-0/30 <t:%Y/%m/%d %H:%M:%S> [error] 7#7: *<n> upstream timed out (110: Connection timed out) while reading response header from upstream, client: 10.1.0.9, server: _, request: "GET /q HTTP/1.1", upstream: "http://search:8080/q", host: "shop.example.com"
        10.1.0.9 - - [<t:%d/%b/%Y:%H:%M:%S> +0000] "GET /q HTTP/1.1" 504 167 "-" "Mozilla/5.0"
    search: ['60 listening on :8080']

echo-loop-with-no-times:
  page: what is wrong with the mailer pod?
  blames: mailer
  headline: relay access
  stamped: false
  apps:
    mailer: ['60 Starting mailer', '*/50 Picking up batch', '*/50 554 5.7.1 relay access denied']

echo-loop-with-no-word-for-error:
  page: the exporter is not writing anything
  blames: exporter
  headline: OUTPUT_DIR is not set
  stamped: false
  apps:
    exporter: ['60 exporter v2', '*/90 OUTPUT_DIR is not set, skipping this run']

chain-known-only-from-logs:
  page: checkout is failing
  blames: stock
  headline: warehouse index is corrupt
  stamped: false
  apps:
    checkout: ['*/200 INFO order <n> accepted', '*/80 ERROR order <n> failed: cart returned 500']
    cart: ['*/200 INFO cart <n> loaded', '*/80 ERROR call to stock failed with status 503']
    stock: ['*/200 INFO item <n> read', '*/80 ERROR warehouse index is corrupt at page <n>']
    newsletter: ['*/300 ERROR template welcome.html not found']

two-namespaces-away-by-logs:
  alert: HighErrorRate web
  blames: geo
  cause: tls-failure
  headline: unknown authority
  apps:
    web: ['*/300 level=info msg=ok', '13-0/40 level=error msg="quote failed" err="GET http://rates.pricing.svc:8080/q: 502"']
    pricing/rates: ['*/300 level=info msg=ok', '13-0/40 level=error msg="no zone" err="GET http://geo.maps.svc.cluster.local:8080/z: 500"']
    maps/geo: ['*/300 level=info msg=ok', '13-0/40 level=error msg="tile fetch" err="Get \"https://tiles.example.net/1\": tls: failed to verify certificate: x509: certificate signed by unknown authority"']

reload-before-the-errors:
  alert: HighErrorRate router
  blames: router
  headline: no backend for route
  cites: routes-v42
  apps:
    router:
      - '*/9000 <t> INFO routed /<of:a|b|c>/<n> in <n:1-9>ms'
      - '40-39.9/1 <t> INFO certificate store checked'
      - '13.1 <t> INFO configuration reloaded from routes-v42.yaml'
      - '13-0/900 <t> ERROR no backend for route /pay/<n>'

rare-warning-explains-bare-500s:
  alert: HighErrorRate images
  blames: images
  cause: work-switched-off
  headline: read-only mode
  apps:
    images:
      - '*/900 GET /img/<n> 200'
      - '*/50 WARN cache miss ratio <n:20-40>%'
      - '12.1 WARN storage backend switched to read-only mode after a journal fault'
      - '12-0/100 PUT /img/<n> 500'

burst-that-has-ended:
  page: the importer had errors earlier, what happened?
  blames: importer
  headline: feed.example.org.*stopped
  apps:
    importer:
      - '*/3000 <t> INFO imported row <n>'
      - '41-37/200 <t> ERROR fetch from feed.example.org failed: connection reset by peer'

written-all-at-once-with-old-dates:
  page: inventory had trouble in the night
  blames: inventory
  headline: replica lag
  age: 2
  apps:
    inventory:
      - '2-1.99/4000 2024-05-01 01:<n:10-59>:00 INFO stock check <n> ok'
      - '1.99-1.985/60 2024-05-01 03:0<n:1-5>:00 ERROR read refused: replica lag <n:100-900>s is over the limit'
      - '1.985-1.97/4000 2024-05-01 05:<n:10-59>:00 INFO stock check <n> ok'

slow-query-in-json:
  page: the catalog is slow
  blames: catalog
  cause: slow-workload
  headline: sp_rebuild_prices
  apps:
    catalog:
      - '*/300 {"level":"info","msg":"cache hit","key":"<id>"}'
      - '*/30 {"level":"error","msg":"failed to export traces","endpoint":"otel:4317"}'
      - '*/120 {"level":"info","msg":"query finished","sql":"CALL sp_rebuild_prices()","duration_ms":<n:7000-9000>}'

slow-callee-by-access-logs:
  alert: LatencyHigh front
  blames: ranker
  cause: slow-workload
  headline: up from
  apps:
    front:
      env: {RANKER_URL: 'http://ranker:8080', ADS_URL: 'http://ads:8080'}
      log: ['60-14/300 GET /home 200 <n:30-60>ms', '14-0/90 GET /home 200 <n:2100-2600>ms']
    ranker: ['60-14/300 POST /rank 200 <n:10-30>ms', '14-0/90 POST /rank 200 <n:2000-2500>ms']
    ads: ['*/400 GET /ad 200 <n:5-20>ms', '*/30 ERROR bidder <name> gave no bid']

slow-vendor-without-a-warning:
  page: signup takes forever
  blames: signup
  cause: slow-workload
  headline: api.kyc.example.com
  apps:
    signup:
      - '*/100 INFO signup started for <name>'
      - '*/100 INFO POST https://api.kyc.example.com/check took <n:6-9>.<n:1-9>s'
      - '*/100 INFO stored user in <n:2-9>ms'

one-bad-replica:
  alert: HighErrorRate orders
  blames: orders
  headline: clock
  cites: only in orders-x-3
  apps:
    orders:
      log: &fine ['*/200 INFO order <n> ok']
      replicas: [*fine, *fine, ['*/200 INFO order <n> ok', '14-0/50 ERROR token rejected: issued in the future, check the clock']]

dotnet-console:
  page: accounts api throws errors
  blames: accounts
  headline: Sequence contains no elements
  apps:
    accounts:
      - "*/200 info: Microsoft.AspNetCore.Hosting.Diagnostics[2]\n      Request finished HTTP/1.1 GET /a/<n> - 200 - <n:1-9>.2ms"
      - "20-0/30 fail: Microsoft.AspNetCore.Server.Kestrel[13]\n      An unhandled exception was thrown by the application.\n      System.InvalidOperationException: Sequence contains no elements\n         at Accounts.Owner(Int32 id) in /src/A.cs:line 31"

consumer-stuck-on-a-message:
  page: orders are piling up in the queue
  blames: shipper
  cause: unreadable-message
  headline: offset 5512
  apps:
    orders: {env: {BROKER: 'kafka:9092'}, log: ['*/300 INFO published order <n>']}
    kafka: {port: 9092, log: ['*/20 INFO Rolled new log segment']}
    shipper:
      env: {BROKER: 'kafka:9092'}
      log: ['60-20/200 INFO shipped <n>', '20-0/200 ERROR Error deserializing key/value for partition orders-0 at offset 5512']

redis-is-full:
  page: sessions is failing requests
  blames: cache
  cause: cache-full
  headline: maxmemory
  apps:
    sessions:
      env: {CACHE_HOST: cache}
      log: ['60-9/100 level=info msg=saved', '9-0/80 level=error msg="cannot save" err="OOM command not allowed when used memory > ''maxmemory''."']
    cache: {image: 'redis:7', port: 6379, log: ['60 1:M <t:%d %b %Y %H:%M:%S>.000 # WARNING Memory overcommit must be enabled!']}

gunicorn-workers-killed:
  page: resize is failing requests
  blames: resize
  cause: oom-killed
  headline: 96Mi
  apps:
    resize:
      memory: 96Mi
      log: ['*/20 [<t> +0000] [1] [ERROR] Worker (pid:<n>) was sent SIGKILL! Perhaps out of memory?', '*/20 [<t> +0000] [<n>] [INFO] Booting worker with pid: <n>']

service-account-refused:
  page: the janitor does nothing
  blames: janitor
  cause: access-denied
  headline: cannot list resource
  stamped: false
  apps:
    janitor: ['*/30 Error from server (Forbidden): pods is forbidden: User "system:serviceaccount:shop:janitor" cannot list resource "pods" in API group "" in the namespace "shop"']

page-words-choose-among-faults:
  page: customers cannot download their invoice PDFs
  blames: docs
  headline: font
  apps:
    docs: ['*/300 INFO served', '*/40 ERROR invoice PDF <n> not rendered: font DejaVu missing']
    crawler: ['*/100 INFO fetched', '*/200 ERROR parse failed at line <n>']

crash-with-no-word-for-error:
  page: worker keeps restarting
  blames: worker
  cause: container-crashing
  headline: DEPLOY_ENV
  stamped: false
  apps:
    worker: {exit: 1, log: ['3 booting', '2 please provide DEPLOY_ENV', '1.5 Exiting.']}

crash-beside-a-noisy-callee:
  page: api is down
  blames: api
  cause: container-crashing
  headline: "KeyError: 'REGION'"
  apps:
    api: {exit: 1, env: {MAIL: 'mail:8080'}, log: ["2 Traceback (most recent call last):\n  File \"a.py\", line 3, in <module>\n    r = os.environ['REGION']\nKeyError: 'REGION'"]}
    mail: ['*/100 INFO sent', '*/60 ERROR mailbox <name> is unavailable']

own-bug-beside-a-noisy-callee:
  alert: HighErrorRate cart
  blames: cart
  headline: ZeroDivisionError
  apps:
    cart:
      env: {RECS: 'recs:8080'}
      log: ['*/300 INFO ok', "13-0/40 ERROR:app:Exception on /total [GET]\nTraceback (most recent call last):\n  File \"a.py\", line 9, in total\n    return s / n\nZeroDivisionError: division by zero"]
    recs: ['*/300 INFO ok', '*/150 ERROR model <name> has no vector for item <n>']

new-warning-on-every-request:
  alert: CheckoutJourneyFailing basket
  blames: basket
  headline: total set to 0
  apps:
    basket: ['*/400 INFO POST /basket 200', '13-0/90 WARN price list has no entry for region eu, total set to 0']

every-request-unauthorised:
  page: nobody can use the portal
  blames: portal
  headline: kid
  apps:
    portal:
      - '60-15/300 INFO GET /me 200'
      - '15-0/100 INFO GET /me 401'
      - '15-0/100 INFO jwt verification: no key with kid 2026-b in the key set'

queue-depth-at-info-level:
  page: notifications are delayed
  blames: notifications
  headline: not acknowledged
  apps:
    notifications: ['60-25/200 INFO delivered <id>', '25-0/100 WARN batch <n> not acknowledged by push.example.com, requeued']

descriptor-leak:
  alert: HighErrorRate proxy
  blames: proxy
  cause: file-descriptors-exhausted
  headline: too many open files
  apps:
    proxy: ['*/500 <t:%Y/%m/%d %H:%M:%S> proxied <id>', '12-0/300 <t:%Y/%m/%d %H:%M:%S> http: Accept error: accept tcp [::]:8080: accept4: too many open files; retrying in 1s']

klog-controller:
  page: widgets are not being reconciled
  blames: widget-operator
  headline: webhook
  apps:
    widget-operator:
      - '*/50 I<t:%m%d %H:%M:%S>.000000       1 leaderelection.go:250] successfully renewed lease'
      - '*/70 E<t:%m%d %H:%M:%S>.000000       1 controller.go:329] "Reconciler error" err="conversion webhook for v1 Widget gave no object" name="w<n>"'

healthy-with-chronic-errors:
  alert: HighErrorRate shop-api
  apps:
    shop-api: ['*/900 INFO GET /p/<n> 200', '*/60 ERROR avatar <n> could not be resized', '*/40 WARN slow query <n:200-400>ms']

healthy-with-usual-noise:
  page: is web failing?
  apps:
    web:
      - '*/500 10.1.0.9 - - [<t:%d/%b/%Y:%H:%M:%S> +0000] "GET /p/<n> HTTP/1.1" 200 <n:400-599> "-" "curl/8"'
      - '*/40 10.1.0.9 - - [<t:%d/%b/%Y:%H:%M:%S> +0000] "GET /old/<n> HTTP/1.1" 404 153 "-" "bot"'
      - '*/20 <t:%Y/%m/%d %H:%M:%S> [error] 7#7: *<n> open() "/usr/share/nginx/html/favicon.ico" failed (2: No such file or directory)'

healthy-after-a-slow-start:
  page: anything wrong with ledger?
  apps:
    ledger: ['60-59.5/5 ERROR could not connect to db:5432: connection refused, retrying', '59.4 INFO connected to the database', '59-0/300 INFO posted entry <n>']
    db: {image: 'postgres:16', port: 5432, log: ['59.5 LOG:  database system is ready to accept connections']}

healthy-retries-succeed:
  page: sync seems to have errors
  apps:
    sync: ['*/400 INFO synced <n>', "*/12 WARN upload failed: timeout, attempt 1 of 3\nINFO upload succeeded on attempt 2"]

healthy-words-that-sound-bad:
  page: check the auditor
  stamped: false
  apps:
    auditor: ['60 error reporting enabled, timeout=30s', '*/200 batch done: 500 rows, 0 errors, failed=0', '*/50 GET /errors/summary 200', '*/50 {"msg":"tick","error":null}']

healthy-users-make-mistakes:
  page: is auth ok? someone saw errors
  apps:
    auth: ['*/600 level=info msg="login ok" status=200', '*/35 level=warn msg="login failed" reason="wrong password" user=<name> status=401']

healthy-error-long-before-the-alert:
  alert: HighErrorRate files
  age: 300
  apps:
    files: ['*/900 INFO stored <id>', '200-195/50 ERROR bucket unavailable']

healthy-beside-a-broken-stranger:
  page: is menu failing?
  apps:
    menu: ['*/300 INFO GET /menu 200']
    scraper: ['60-12/100 INFO ok', '12-0/100 ERROR selector not found']

healthy-with-a-slow-batch:
  page: feed feels slow
  apps:
    feed: ['*/600 GET /feed 200 <n:10-40>ms', '*/6 INFO nightly index rebuilt in <n:8000-9000> ms']

healthy-with-a-rare-unrelated-error:
  page: is quotes returning errors?
  apps:
    quotes: ['*/900 INFO GET /q/<n> 200', '*/15 ERROR failed to refresh the banner cache, keeping the old one']

healthy-with-a-cache-that-saves:
  page: feed feels slow
  apps:
    feed: {env: {CACHE: 'cache:6379'}, log: ['*/600 GET /feed 200 <n:10-40>ms']}
    cache: {image: 'redis:7', port: 6379, log: ['*/12 1:M <t:%d %b %Y %H:%M:%S>.000 * 100 changes in 300 seconds. Saving...']}

a-callees-stray-timeouts-beside-an-empty-pool:
  alert: HighErrorRate tickets
  blames: tickets
  cause: pool-exhausted
  headline: QueuePool limit
  apps:
    tickets:
      - '11-0/40 <t> ERROR sqlalchemy.exc.TimeoutError: QueuePool limit of size 5 overflow 0 reached, connection timed out'
      - '11-0/40 <t> INFO GET http://fares:8080/quote 200'
    fares:
      - '*/300 <t> INFO quoted trip <n>'
      - '13-12/2 <t> ERROR quote failed: HTTPSConnectionPool(host=''rates.example.com'', port=443): Read timed out'

name-as-a-person-says-it:
  page: why is the payments service failing?
  blames: payment-api
  headline: vault sealed
  apps:
    payment-api: ['*/20 ERROR card vault sealed']
    mailer: ['*/90 ERROR smtp greylisted']

part-of-a-name:
  page: why is the recommendation engine failing?
  blames: ml-recommendation-v2
  headline: wrong shape
  apps:
    ml-recommendation-v2: ['*/60 INFO ok', '*/20 ERROR model file has wrong shape']
    mailer: ['*/90 ERROR smtp greylisted']

requests-that-throw-before-they-are-logged:
  page: why is profiles returning errors?
  blames: profiles
  headline: KeyError
  apps:
    profiles: ['*/100 GET /u/<n> 200', "*/14 KeyError: 'tier'"]

memory-reported-at-info-level:
  page: why does the analyzer get worse and worse?
  blames: analyzer
  cause: memory-leak
  headline: heap
  apps:
    analyzer:
      - '*/600 <t> INFO processed batch <n>'
      - '60-45/15 <t> INFO heap used <n:100-200> MB of 2048 MB'
      - '45-30/15 <t> INFO heap used <n:500-700> MB of 2048 MB'
      - '30-10/20 <t> INFO heap used <n:1100-1400> MB of 2048 MB'
      - '10-0/10 <t> INFO heap used <n:1900-2000> MB of 2048 MB'

consumer-that-went-silent:
  page: emails are not being sent
  blames: email-worker
  cause: workload-stalled
  headline: poll timeout
  apps:
    email-worker:
      - '60-22/400 <t> INFO sent email <id>'
      - '21.9 <t> INFO [Consumer clientId=c-1, groupId=mail] Member c-1 sending LeaveGroup request to coordinator due to consumer poll timeout has expired'
    web: ['*/400 <t> INFO queued email <id>']

worker-that-hangs-after-a-line:
  page: exporter has stopped processing jobs
  blames: exporter
  cause: workload-stalled
  headline: acquiring lock
  apps:
    exporter:
      - '60-25/500 <t> INFO job <n> done in <n:20-90>ms'
      - '24.9 <t> INFO acquiring lock on /data/export.lock'

consumer-in-a-rebalance-loop:
  page: order events are delayed
  blames: fulfilment
  cause: workload-stalled
  headline: rebalanc|poll
  apps:
    kafka: {port: 9092, image: 'apache/kafka:3.7', log: ['*/20 [<t>,100] INFO Rolled new log segment']}
    orders: {env: {BROKER: 'kafka:9092'}, log: ['*/300 INFO published order <n>']}
    fulfilment:
      env: {BROKER: 'kafka:9092'}
      log: ['60-20/200 INFO handled <n>', '20-0/8 WARN consumer poll timeout has expired. This means the time between subsequent calls to poll() was longer than the configured max.poll.interval.ms']

rabbitmq-blocks-publishers:
  page: checkout hangs when placing orders
  blames: rabbitmq
  cause: server-refuses-writes
  headline: alarm
  apps:
    checkout: {env: {AMQP_URL: 'amqp://rabbitmq:5672'}, log: ['60-15/300 <t> INFO order <n> published', '15-0/60 <t> INFO order <n> received']}
    rabbitmq:
      port: 5672
      image: rabbitmq:3.13
      log: ['60-16/30 <t>.1+00:00 [info] accepting AMQP connection', '15.1 <t>.1+00:00 [warning] memory resource limit alarm set on node rabbit@mq. Publishers will be blocked until this alarm clears']

elasticsearch-flood-stage:
  page: indexer cannot save documents
  blames: elasticsearch
  cause: server-refuses-writes
  headline: flood.stage
  apps:
    indexer:
      env: {ES_URL: 'http://elasticsearch:9200'}
      log: ['60-15/300 INFO indexed <n>', '15-0/80 ERROR bulk failed: cluster_block_exception index [items] blocked by: [TOO_MANY_REQUESTS/12/disk usage exceeded flood-stage watermark, index has read-only-allow-delete block]']
    elasticsearch: {port: 9200, image: 'elasticsearch:8.13.0', log: ['60 INFO started', '15.2-0/15 {"log.level":"WARN","message":"flood stage disk watermark [95%] exceeded on [n1] free: 1gb[3%], all indices on this node will be marked read-only"}']}

kafka-lacks-replicas:
  alert: HighErrorRate orders
  blames: kafka
  cause: server-refuses-writes
  headline: (?i)replicas|ISR
  apps:
    orders: {env: {BROKER: 'kafka:9092'}, log: ['*/300 INFO got order <n>', '13-0/60 ERROR send failed: org.apache.kafka.common.errors.NotEnoughReplicasException: Messages are rejected since there are fewer in-sync replicas than required.']}
    kafka: {port: 9092, image: 'apache/kafka:3.7', log: ['*/20 [<t>,100] INFO Rolled new log segment', '13.2 [<t>,100] INFO [Partition orders-0 broker=1] Shrinking ISR from 1,2,3 to 1']}

envoy-circuit-breaker-overflows:
  page: edge returns 503s
  blames: edge
  cause: pool-exhausted
  headline: UO|overflow
  apps:
    edge:
      - '*/400 [<t:%Y-%m-%dT%H:%M:%S>.000Z] "GET /a HTTP/1.1" 200 - 0 512 <n:2-9> 3 "-" "curl" "<id>" "shop" "10.2.0.4:8080"'
      - '14-0/120 [<t:%Y-%m-%dT%H:%M:%S>.000Z] "GET /a HTTP/1.1" 503 UO 0 81 0 - "-" "curl" "<id>" "shop" "-"'

grpc-message-too-large:
  page: gallery fails for some albums
  blames: gallery
  headline: larger than max
  apps:
    gallery: {env: {MEDIA: 'media:8080'}, log: ['*/300 level=info msg=ok', '*/40 level=error msg="call to media failed" err="rpc error: code = ResourceExhausted desc = grpc: received message larger than max (<n:5000000-6000000> vs. 4194304)"']}
    media: ['*/300 level=info msg=served']

uploads-too-large:
  page: users cannot upload photos
  blames: photos
  headline: too large|413
  apps:
    photos:
      - '*/600 10.1.0.9 - - [<t:%d/%b/%Y:%H:%M:%S> +0000] "GET /p/<n> HTTP/1.1" 200 512 "-" "Mozilla"'
      - '*/30 10.1.0.9 - - [<t:%d/%b/%Y:%H:%M:%S> +0000] "POST /upload HTTP/1.1" 413 183 "-" "Mozilla"'

dry-run-left-on:
  page: why is the mailer not sending emails?
  blames: mailer
  cause: work-switched-off
  headline: DRY_RUN|dry
  stamped: false
  apps:
    mailer: ['60 INFO starting mailer v3', '*/80 INFO DRY_RUN is on, skipping email to <name>']

single-warning-in-the-named-workload:
  page: why is booking failing?
  blames: booking
  cause: work-switched-off
  headline: maintenance mode
  apps:
    booking: ['*/400 <t> INFO request <id> handled', '12 <t> WARN entering maintenance mode, new reservations are turned away']

single-warning-with-the-pages-word:
  page: invoices are not being generated
  blames: billing
  cause: work-switched-off
  headline: paused
  apps:
    billing: ['*/400 <t> INFO heartbeat <n>', '25 <t> WARN invoice schedule paused by operator']
    web: ['*/400 <t> INFO GET / 200']

everyday-word-is-a-workload:
  page: users cannot download their invoice PDFs
  blames: docs
  headline: font
  apps:
    users: ['*/300 INFO GET /u/<n> 200']
    docs: ['*/300 INFO served', '*/40 ERROR invoice PDF <n> not rendered: font DejaVu missing']

everyday-word-beside-the-real-one:
  page: why are orders not shipped?
  blames: shipping-worker
  headline: suspended
  apps:
    orders: ['*/100 GET /items/<n> 200']
    shipping-worker: ['*/50 ERROR carrier account suspended']

everyday-word-and-a-crash:
  page: orders are not getting their confirmation emails
  blames: email-sender
  cause: container-crashing
  headline: SMTP_HOST
  apps:
    orders: ['*/100 GET /items/<n> 200']
    email-sender: {exit: 1, log: ['2 FATAL SMTP_HOST is required']}

circuit-breaker-two-hops:
  page: web is showing errors
  blames: inventory
  headline: division by zero
  apps:
    web: ['*/300 INFO GET / 200', '14-0/60 ERROR CircuitBreaker ''cart'' is OPEN and does not permit further calls']
    cart: ['*/300 INFO ok', '14.2-0/60 ERROR feign.FeignException$InternalServerError: [500] during [GET] to [http://inventory:8080/stock]']
    inventory: ['*/300 INFO ok', '14.3-0/60 ERROR stock level failed: division by zero']

waits-for-something-for-ever:
  page: why is importer not doing anything?
  blames: importer
  cause: workload-stalled
  headline: Waiting for
  stamped: false
  apps:
    importer: ['60 Starting importer', '*/120 Waiting for /config/feeds.yaml to appear...']

lag-reported-at-info-level:
  page: analytics data is out of date
  blames: analytics
  cause: workload-stalled
  headline: lag
  apps:
    analytics:
      - '*/300 <t> INFO stored event <id>'
      - '60-30/30 <t> INFO consumer status lag=<n:1-20>'
      - '30-20/10 <t> INFO consumer status lag=<n:2000-4000>'
      - '20-10/10 <t> INFO consumer status lag=<n:9000-12000>'
      - '10-0/10 <t> INFO consumer status lag=<n:20000-24000>'

telemetry-word-in-a-real-error:
  page: ingest is failing
  blames: ingest
  headline: partition
  apps:
    ingest: ['*/300 INFO accepted batch <n>', '14-0/40 ERROR cannot store telemetry batch <n>: no partition of relation "readings" found for row']

validation-error-in-a-response:
  alert: HighErrorRate quotes
  blames: quotes
  headline: validation error
  apps:
    quotes: ['*/600 INFO GET /q 200', "13-0/50 ERROR Exception in ASGI application\nTraceback (most recent call last):\n  File \"a.py\", line 9, in quote\n    return Quote(**row)\npydantic_core.ValidationError: 1 validation error for Quote"]

broken-pipe-to-a-backend:
  alert: HighErrorRate ledger
  blames: ledger
  headline: broken pipe
  apps:
    ledger: ['*/600 level=info msg=ok', '13-0/50 level=error msg="commit failed" status=500 err="write tcp 10.1.0.4:51234->10.9.9.9:5432: write: broken pipe"']

healthy-and-idle:
  page: is nightly-report stuck?
  apps:
    nightly-report: ['60-58/200 <t> INFO wrote row <n>', '57.9 <t> INFO run finished, sleeping until 02:00']

healthy-with-a-counter-that-grows:
  page: is the counter slow or failing?
  apps:
    counter: ['60-40/20 <t> INFO total processed=<n:1-90>', '40-20/20 <t> INFO total processed=<n:2000-4000>', '20-0/20 <t> INFO total processed=<n:9000-12000>']

healthy-with-a-warning-at-start:
  page: why is catalog failing?
  apps:
    catalog: ['60 WARN no cache size given, using 128', '59-0/400 INFO GET /c/<n> 200']

healthy-with-one-passing-warning:
  page: why is catalog failing?
  apps:
    catalog: ['30 WARN slow response from the image store, 900ms', '*/400 INFO GET /c/<n> 200']

healthy-with-a-heap-that-is-collected:
  page: does the analyzer have a memory problem?
  apps:
    analyzer: ['*/600 <t> INFO processed batch <n>', '*/60 <t> INFO heap used <n:200-900> MB of 2048 MB']

pool-runs-dry-in-json-without-a-known-wording:
  page: what is causing the errors in order-service?
  blames: order-service
  headline: (?i)pool
  apps:
    order-service:
      - '*/600 {"timestamp":"<t:%Y-%m-%dT%H:%M:%S>Z","level":"INFO","message":"Query executed","duration_ms":<n:3-40>}'
      - '18-10/12 {"timestamp":"<t:%Y-%m-%dT%H:%M:%S>Z","level":"WARN","message":"Connection pool utilization high","active":<n:90-99>,"max":100}'
      - '10-8/40 {"timestamp":"<t:%Y-%m-%dT%H:%M:%S>Z","level":"ERROR","message":"Request failed","status":503}'

duration-in-minutes-and-go-units:
  page: reports are taking too long
  blames: reports
  cause: slow-workload
  headline: built
  apps:
    reports: ['60-20/60 level=info msg="report built" elapsed=<n:200-400>.5ms', '20-0/15 level=info msg="report built" elapsed=1m<n:10-50>.2s']

emoji-and-prose:
  page: what's wrong with the sync-agent?
  blames: sync-agent
  headline: bucket
  stamped: false
  apps:
    sync-agent: ['*/40 Starting sync cycle', '*/40 ❌ Upload to bucket reports-prod did not go through']

wrong-database-name:
  page: why is inventory failing?
  blames: inventory
  headline: inventroy
  apps:
    inventory: {env: {DB: 'postgres://db:5432/inventroy'}, log: ['*/60 ERROR connection to server at "db" (10.96.0.5), port 5432 failed: FATAL:  database "inventroy" does not exist']}
    db: {image: 'postgres:16', port: 5432, log: ['*/60 <t> UTC [<n:50-99>] FATAL:  database "inventroy" does not exist']}

callee-turns-the-token-down:
  page: checkout is failing
  blames: checkout
  headline: '401'
  apps:
    checkout: {env: {PAY: 'http://payments:8080'}, log: ['60-14/200 INFO order <n> paid', '14-0/60 ERROR payments returned 401 Unauthorized']}
    payments: ['60-14/200 POST /pay 200', '14-0/60 POST /pay 401']

missing-setting-at-start-then-failures-without-a-reason:
  page: why does uploader not work?
  blames: uploader
  headline: S3_BUCKET
  stamped: false
  apps:
    uploader: ['60 INFO starting', '59.9 WARN S3_BUCKET is not set', '59-0/50 INFO upload <id> skipped']

healthy-demo-that-finished-its-output:
  page: why is generator failing?
  apps:
    generator: ['60-50/300 <t> INFO processed record <n>', '49.9 <t> INFO Log generation complete, keeping the pod alive']

healthy-consumer-with-no-work:
  page: is the consumer ok? the queue looks odd
  apps:
    consumer: ['60-30/300 <t> INFO handled message <n>']

healthy-worker-that-waits-for-work:
  page: is worker stuck?
  apps:
    worker: ['*/100 <t> INFO Waiting for new jobs...']

healthy-after-maintenance:
  page: why is booking failing?
  apps:
    booking: ['*/400 <t> INFO request <id> handled', '30 <t> WARN entering maintenance mode', '25 <t> INFO leaving maintenance mode']

healthy-after-an-alarm:
  page: checkout hangs
  apps:
    checkout: {env: {AMQP_URL: 'amqp://rabbitmq:5672'}, log: ['*/300 <t> INFO order <n> published']}
    rabbitmq: {port: 5672, log: ['*/30 [info] accepting AMQP connection', '40 [warning] memory resource limit alarm set on node rabbit@mq.', '38 [warning] memory resource limit alarm cleared on node rabbit@mq']}

healthy-heap-that-has-warmed-up:
  page: does analyzer leak memory?
  apps:
    analyzer: ['60-50/10 <t> INFO heap used <n:50-90> MB', '50-0/50 <t> INFO heap used <n:600-640> MB']

healthy-named-plainly-beside-an-echo:
  page: the orders service fails to send emails
  apps:
    orders: ['*/100 GET /items/<n> 200']
    newsletter: ['*/100 INFO ok', '*/30 ERROR email to <name> bounced']

healthy-with-one-dry-run-request:
  page: why is deployer failing?
  apps:
    deployer: ['*/300 <t> INFO applied plan <n>', '20 <t> INFO plan 77 requested with dry_run=true']

one-warning-with-a-word-of-the-page:
  page: invoices are not being generated
  blames: billing
  headline: has no owner
  apps:
    billing: ['*/400 <t> INFO heartbeat <n>', '25 <t> WARN invoice schedule has no owner, leaving it out']
    web: ['*/400 <t> INFO GET / 200']

out-of-descriptors-beside-a-stray-error-in-the-callee:
  alert: HighErrorRate web
  blames: web
  cause: file-descriptors-exhausted
  headline: EMFILE
  apps:
    web:
      env: {STOCK_URL: 'http://stock:8080'}
      log: ['*/300 <t> INFO served <n>', '12-0/90 <t> ERROR getaddrinfo EMFILE upstream=http://stock:8080/items/<n>']
    stock: ['*/300 <t> INFO counted <n>', '12.5 <t> ERROR KeyError: colour']

one-failed-request-does-not-explain-ninety:
  alert: HighErrorRate web
  blames: stock
  headline: ^Calls to stock fail.*socket hang up
  apps:
    web:
      env: {STOCK_URL: 'http://stock:8080'}
      log: ['*/300 <t> INFO served <n>', '12-0/90 <t> ERROR socket hang up upstream=http://stock:8080/items/<n>']
    stock: ['*/300 <t> INFO counted <n>', '12.5 <t> ERROR KeyError: colour on GET /items/7']

slow-lines-from-before-do-not-explain-new-errors:
  alert: HighLatency web
  blames: web
  headline: No route to host
  apps:
    web:
      env: {STOCK_URL: 'http://stock:8080'}
      log: ['*/300 <t> INFO served <n>', '12-0/60 <t> ERROR connect() to upstream failed: No route to host']
    stock: {age: 18, log: ['*/80 <t> INFO counted <n>', '*/9 <t> WARN slow request ms=<n:300-400>']}

three-errors-in-a-callee-do-not-explain-an-alert:
  alert: ParcelsLate web
  apps:
    web: {env: {PAY_URL: 'http://pay:8080'}, log: ['*/300 <t> INFO served <n>']}
    pay: {age: 15, log: ['*/150 <t> INFO charged <n>', '*/3 <t> ERROR vendor answered 503']}

caller-sends-what-the-callee-rejects:
  alert: HighErrorRate web
  blames: web
  headline: 'pricing rejects its requests.*currency is required'
  apps:
    web:
      env: {PRICING_URL: 'http://pricing:8080'}
      log: ['*/300 <t> INFO served <n>', '12-0/60 <t> ERROR POST http://pricing:8080/quotes failed with status code 400']
    pricing: ['*/300 <t> INFO quoted <n>', '12-0/60 <t> ERROR cannot quote <id>: the field currency is required']

lock-waits-after-a-setting-changed:
  alert: HighErrorRate db
  blames: db
  cause: runtime-setting-changed
  headline: 'synchronous_standby_names.*still waiting'
  apps:
    db:
      image: postgres:16
      port: 5432
      log:
        - '*/4 <t> UTC [27] LOG:  checkpoint starting: time'
        - '12.3 <t> UTC [1] LOG:  parameter "synchronous_standby_names" changed to "replica"'
        - '12-0/60 <t> UTC [<n>] LOG:  process <n> still waiting for ShareLock on transaction <n> after 1000.2 ms'

errors-after-the-log-level-changed:
  alert: HighErrorRate web
  blames: web
  headline: '^web logs “[^”]*no such template[^”]*” \([^)]*\)\.$'
  apps:
    web: ['*/300 <t> INFO served <n>', '12.3 <t> INFO setting log_level changed to debug', '12-0/60 <t> ERROR no such template']

errors-after-a-reload:
  alert: HighErrorRate web
  blames: web
  headline: 'no such template.*Just before that began.*configuration reloaded'
  apps:
    web: ['*/300 <t> INFO served <n>', '12.3 <t> INFO configuration reloaded', '12-0/60 <t> ERROR no such template']

a-level-in-a-language-that-is-not-known:
  alert: HighErrorRate laskutus
  blames: laskutus
  headline: tili suljettu
  apps:
    laskutus:
      - '*/400 <t> INFO lasku <n> tallennettu arkistoon'
      - '12-0/40 <t> VIRHE laskua <n> ei voitu lähettää, tili suljettu eilen'

a-foreign-line-takes-the-place-of-the-usual-one:
  page: fakturace sends no invoices
  blames: fakturace
  headline: účet je zablokován
  apps:
    fakturace:
      - '60-12/300 <t> faktura <n> byla odeslána zákazníkovi'
      - '12-0/70 <t> fakturu <n> nelze odeslat, účet je zablokován'

a-new-foreign-line-beside-the-usual-one:
  page: fakturace sends no invoices
  apps:
    fakturace:
      - '*/300 <t> faktura <n> byla odeslána zákazníkovi'
      - '12-0/70 <t> noční záloha uložila další soubor <n>'

the-database-says-why-its-client-fails:
  page: why is signup failing?
  blames: signup
  headline: violates not-null constraint
  apps:
    signup:
      env: {DATABASE_URL: 'postgres://app@pg:5432/shop'}
      log:
        - '60-12/300 level=info msg="stored account <n>"'
        - '12-0/40 level=error msg="could not store account" sqlstate=23502'
    pg:
      image: postgres:16
      port: 5432
      log:
        - '*/12 <t> UTC [27] LOG:  checkpoint starting: time'
        - '12-0/40 <t> UTC [<n>] ERROR:  null value in column "region" violates not-null constraint'

slow-worker-whose-failures-replace-its-successes:
  alert: BacklogGrowing labeller
  blames: labeller
  headline: unknown glyph
  apps:
    labeller: ['12-6/6 INFO batch <n> printed', '5.5-0/6 WARN batch kept for later: unknown glyph']

only-new-failure-beside-what-the-words-seem-to-name:
  page: the lobby screens show last week's menu
  blames: importer
  headline: sheet Week has no column
  apps:
    screens: ['*/300 GET /screens/<n> 200']
    importer: ['60-20/80 INFO 14 dishes copied', '20-0/40 ERROR sheet Week has no column Dish']

server-whose-own-failure-its-caller-sees-as-a-rate-limit:
  alert: WritesFailing writer
  blames: index
  cause: server-refuses-writes
  headline: flood stage
  apps:
    writer:
      env: {INDEX_URL: "http://index:8080"}
      log: ['*/300 INFO batch <n> read', '10-0/60 ERROR write failed: 429 Too Many Requests']
    index: ['*/100 INFO merged segments', '10.2-0/10 WARN flood stage disk watermark [95%] exceeded on node-0']

# The line that gives the reason is quoted, and not the one that only reports the failure.
refusal-beside-a-bare-status:
  alert: HighErrorRate labels
  blames: labels
  headline: plan does not include
  apps:
    labels:
      - '60-11/400 INFO Completed 200 in 9ms'
      - "11-0/80 WARN courier status=405 body=\"your plan does not include label printing\"\nINFO Completed 500 in 9ms"
reason-beside-a-line-that-only-fails:
  ticket: no voucher has gone out
  blames: worker
  headline: template placeholder
  apps:
    worker:
      - '60-11/400 INFO job=Voucher done'
      - "11-0/80 ERROR job=Voucher failed\nWARN job=Voucher template placeholder is unterminated"
vendor-begins-to-refuse:
  ticket: nobody gets a reminder
  blames: worker
  headline: subscription lapsed
  apps: {worker: ['*/400 INFO tick', '11-0/40 WARN the provider answered 402 subscription lapsed']}
vendor-refuses-as-ever:
  ticket: nobody gets a reminder
  apps: {worker: ['*/400 INFO tick', '*/20 WARN the provider answered 402 card declined']}
work-thrown-away-now-and-then:
  ticket: a few donations are not in the ledger
  blames: intake
  headline: invalid byte
  apps:
    intake: ['*/900 INFO stored row <n>', '*/5 WARN discarding row <n> after error: invalid byte 0x00', '*/12 ERROR avatar failed']
duplicates-thrown-away-now-and-then:
  ticket: a few donations are not in the ledger
  apps: {intake: ['*/900 INFO stored row <n>', '*/5 WARN discarding row <n> after error: duplicate key']}
unnamed-worker-stops-halfway:
  alert: RatesOutOfDate
  blames: puller
  cause: workload-stalled
  headline: downloading sheet
  apps:
    web: ['*/300 GET /items/<n> 200']
    puller: ["60-12/300 INFO downloading sheet <n>\nINFO saved <n> rows", '12 INFO downloading sheet 7']
unnamed-worker-stops-between-steps:
  alert: RatesOutOfDate
  apps:
    web: ['*/300 GET /items/<n> 200']
    puller: ["60-12/300 INFO downloading sheet <n>\nINFO saved <n> rows"]
suspended-job-that-the-complaint-hints-at:
  ticket: the board lists trains that have left
  blames: load-trains
  cause: cronjob-not-running
  headline: suspended
  suspended: [load-trains]
  apps: {board: ['*/300 GET /items/<n> 200']}
suspended-job-with-no-part-in-the-complaint:
  ticket: the board lists trains that have left
  suspended: [vacuum]
  apps: {board: ['*/300 GET /items/<n> 200']}
