# Healthy applications whose logs look bad, and faults that resemble them, in the format of scenarios.yaml.
# `clear` says that the verdict must be no fault. With neither that nor `blames`, there must be no verdict.

retry-that-succeeds:
  ticket: is address lookup ok? I keep seeing 503 in its logs
  clear: true
  apps:
    lookup:
      - &served '*/600 level=info msg=request method=GET path=/items/<n> status=200 duration_ms=<n:3-30>'
      - '*/70 level=warn msg="geocoder call failed, retrying" attempt=1 error="HTTP Error 503: Service Unavailable"'
new-retries-that-succeed:
  alert: UpstreamErrorsLogged labels
  clear: true
  apps:
    labels: [*served, '8-0/25 ERROR carrier answered status=502, attempt 1 of 4, trying again in 200ms']
rate-limit-that-a-backoff-absorbs:
  ticket: sync logs a lot of 429s. Should we worry?
  clear: true
  apps:
    sync: ['*/500 INFO contact <n> synced', '*/60 WARN 429 Too Many Requests from crm.example.com, backing off 2s']
deadlock-that-is-retried:
  alert: DatabaseErrorsLogged db
  clear: true
  apps:
    db: {image: "postgres:15", port: 5432, log: ['*/30 <t> UTC [<n>] ERROR:  deadlock detected']}
    ledger:
      env: &db {DATABASE_URL: "postgres://app@db:5432/app"}
      log: [*served, '*/30 level=warn msg="transaction rolled back, retrying" attempt=1']
duplicate-key-as-the-idempotency-check:
  alert: PostgresErrorsLogged db
  clear: true
  apps:
    db: &duplicates
      image: postgres:15
      port: 5432
      log: ['*/90 <t> UTC [<n>] ERROR:  duplicate key value violates unique constraint "events_pkey"']
    hooks: {env: *db, log: [*served, '*/90 level=info msg="repeated delivery acknowledged"']}
duplicate-key-that-fails-requests:
  alert: PostgresErrorsLogged db
  apps:
    db: *duplicates
    hooks: {env: *db, log: [*served, '*/90 level=info msg=request method=POST path=/events status=500']}
fallback-on-some-requests:
  ticket: the warnings in the storefront log look scary, is anything broken?
  clear: true
  apps:
    storefront: [*served, '*/150 WARN recommendations timed out, serving the default list']
declined-cards:
  alert: PaymentErrorsLogged till
  clear: true
  apps:
    till:
      - '*/400 info: POST /charges/<n> 201 <n:20-90>ms'
      - '*/70 error: charge failed: card declined (do_not_honor)'
      - '*/70 info: POST /charges/<n> 402 <n:20-90>ms'
clients-send-bad-input:
  ticket: lots of errors in the intake logs, is it broken?
  clear: true
  apps:
    intake:
      - '*/400 info: POST /forms/<n> 201 <n:20-90>ms'
      - "*/90 error: bad payload SyntaxError: Unexpected token } in JSON at position <n:1-90>\ninfo: POST /forms/<n> 400 1ms"
scanner:
  ticket: the logs are full of errors, is the site broken?
  clear: true
  apps:
    www:
      - '*/300 10.0.0.1 - - [<t:%d/%b/%Y:%H:%M:%S> +0000] "GET /recipes/<n> HTTP/1.1" 200 22 "-" "Safari"'
      - |-
        */300 <t:%Y/%m/%d %H:%M:%S> [error] 7#7: *<n> open() "/www/old/<n>/db.bak" failed (2: No such file or directory), client: 10.0.0.1
        10.0.0.1 - - [<t:%d/%b/%Y:%H:%M:%S> +0000] "GET /old/<n>/db.bak HTTP/1.1" 404 153 "-" "curl"
blip-that-has-ended:
  alert: HighErrorRate checkin
  clear: true
  apps:
    sessions: &redis {image: "redis:7", port: 6379, log: ['10 1:M * Ready to accept connections']}
    checkin:
      env: &store {REDIS_URL: "redis://sessions:6379"}
      log:
        - '60-10.5/500 INFO POST /members/<n> 200'
        - &refused "10.5-10/12 ERROR Error 111 connecting to sessions:6379. Connection refused.\nINFO POST /members/<n> 500"
        - '10-0/100 INFO POST /members/<n> 200'
blip-and-then-only-probes:
  alert: HighErrorRate checkin
  blames: sessions
  headline: refused
  apps:
    sessions: *redis
    checkin: {env: *store, log: ['60-10.5/500 INFO POST /members/<n> 200', *refused, '*/360 INFO GET /healthz 200']}
blip-that-keeps-coming-back:
  alert: HighErrorRate web
  blames: web
  headline: ledger is locked
  apps:
    web:
      - *served
      - "11-10.5/12 ERROR ledger is locked\nINFO POST /entries/<n> 500"
      - "6.5-6/12 ERROR ledger is locked\nINFO POST /entries/<n> 500"
      - "2.5-2/12 ERROR ledger is locked\nINFO POST /entries/<n> 500"
database-restart-that-is-over:
  ticket: we saw errors on loans a few minutes ago. Is it still broken?
  clear: true
  apps:
    db:
      image: postgres:15
      port: 5432
      log:
        - '5 <t> UTC [31] FATAL:  the database system is shutting down'
        - '4.7 <t> UTC [1] LOG:  database system is ready to accept connections'
    loans:
      env: *db
      log:
        - *served
        - "5-4.7/7 ERROR connection to server at \"db\", port 5432 failed: Connection refused\nINFO POST /items/<n> 500"
worker-skips-duplicates:
  alert: ErrorLogRateHigh importer
  clear: true
  apps:
    importer: ['*/500 INFO row <n> imported', '*/80 ERROR row <n> already exists, skipping']
worker-with-everyday-rejects:
  ticket: the toll totals look odd
  apps:
    reader: ['*/500 INFO plate read', '*/100 ERROR image too blurred for a match']
lock-held-by-the-other-replica:
  ticket: is the scheduler healthy? It logs errors all the time
  clear: true
  apps:
    scheduler: ['*/300 INFO tick completed', '*/60 ERROR could not acquire lock: held by scheduler-1, will try later']
retries-beside-another-complaint:
  ticket: the totals are off, is billing ok?
  apps:
    billing: [*served, '*/40 WARN tax call failed, retrying attempt=1']
background-error-that-nothing-handles:
  ticket: is audit ok? There are errors in its logs
  apps:
    audit: [*served, '*/40 ERROR could not write the journal segment']
retries-that-run-out:
  ticket: is the mailer ok? There are errors in its logs
  blames: mailer
  headline: giving up|retrying
  apps:
    mailer: [*served, '9-0/60 WARN smtp send failed, retrying attempt=<n:1-3>', '9-0/20 ERROR giving up on message <n>']
retry-that-never-ends:
  ticket: is the indexer ok? There are errors in its logs
  blames: indexer
  headline: will retry
  apps:
    indexer: ['*/600 INFO document <n> indexed', '9-0/30 ERROR shard 3 write failed, will retry (attempt 27)']
new-fallback-that-the-page-complains-of:
  ticket: all customers see the same prices
  blames: pricing
  headline: default
  apps:
    pricing: [*served, '9-0/90 WARN segment lookup failed, falling back to default prices']
steady-skip-that-the-page-complains-of:
  ticket: some patients get no reminder
  blames: notifier
  headline: no reminder
  apps:
    notifier: ['*/400 INFO message queued', '*/60 ERROR bad phone number, skipping: no reminder for patient <n>']
every-login-is-turned-down:
  alert: HighErrorRate portal
  blames: portal
  headline: signature
  apps:
    portal: [*served, "9-0/60 ERROR token signature mismatch\nINFO POST /login 401"]
reload-that-came-up-empty:
  ticket: every vehicle is charged nothing
  blames: rating
  headline: empty table
  apps:
    rating: ['*/900 INFO passage rated amount=<n:0-9>', '4 WARN tariffs.csv not parsed, continuing with an empty table']
    reader: &chronic ['*/500 INFO plate read', '*/100 ERROR plate unreadable, sent to manual review']
reload-of-nothing-at-info-level:
  ticket: spam gets through to everyone
  blames: filter
  headline: loaded 0 rules
  apps:
    filter: ['60 INFO loaded 412 rules', '*/900 INFO message <n> checked', '4 INFO loaded 0 rules']
    reader: *chronic
empty-reload-that-was-put-right:
  ticket: spam gets through to everyone
  apps:
    filter: ['*/900 INFO message <n> checked', '9 INFO loaded 0 rules', '8 INFO loaded 412 rules']
timeout-shorter-than-a-healthy-answer:
  ticket: journey search is failing, is the timetable service down?
  blames: journeys
  headline: 30ms
  apps:
    timetable: &steady ['*/600 INFO GET /departures/<n> 200 <n:80-160>ms']
    journeys:
      age: 5
      env: &timetable {TIMETABLE_URL: "http://timetable:8080"}
      log: ['*/50 ERROR timeout of 30ms exceeded calling http://timetable:8080/departures']
timeout-shown-only-by-the-failed-requests:
  alert: HighErrorRate journeys
  blames: journeys
  headline: timed out
  apps:
    timetable: *steady
    journeys:
      env: *timetable
      log: ['60-10/400 INFO GET /trips/<n> 200 130ms', "10-0/50 ERROR call to timetable timed out\nINFO GET /trips/<n> 504 52ms"]
timeout-that-the-callee-has-outgrown:
  alert: HighErrorRate journeys
  blames: timetable
  headline: 100ms
  apps:
    timetable: ['60-10/500 INFO GET /departures/<n> 200 <n:5-15>ms', '10-0/100 INFO GET /departures/<n> 200 <n:140-190>ms']
    journeys: {env: *timetable, log: [*served, '10-0/50 ERROR timeout of 100ms exceeded calling http://timetable:8080/departures']}
proxy-turns-away-what-the-page-misses:
  alert: StudiesReceivedLow archive
  blames: proxy
  headline: too large
  apps:
    archive: [*served]
    proxy:
      env: {UPSTREAM: "http://archive:8080"}
      log: [*served, '11-0/40 [error] 7#7: *<n> client intended to send too large body: 400000 bytes']
callers-error-does-not-explain-a-callees-alert:
  alert: HighLatency archive
  apps:
    archive: [*served]
    proxy: {env: {UPSTREAM: "http://archive:8080"}, log: [*served, '11-0/40 ERROR template footer.html is missing']}
suspended-job-starves-its-reader:
  alert: QuotesRejected quotes
  blames: rates-refresh
  cause: cronjob-not-running
  headline: suspended
  suspended: [rates-refresh, archive-logs]
  apps:
    quotes: [*served, '11-0/40 ERROR refusing to quote on old rates age_seconds=<n:100-900>']
suspended-job-that-the-page-misses:
  ticket: the sales report has not arrived today
  blames: nightly-report
  cause: cronjob-not-running
  headline: suspended
  suspended: [nightly-report]
  apps: {web: [*served]}
suspended-job-beside-another-fault:
  alert: HighErrorRate quotes
  blames: quotes
  headline: KeyError
  suspended: [rates-refresh]
  apps:
    quotes: [*served, "11-0/40 ERROR KeyError: 'rates'"]
failing-writer-starves-its-reader:
  alert: HighErrorRate board
  blames: poller
  headline: feed answered
  apps:
    sessions: *redis
    poller: {env: *store, log: ['60-14/200 INFO stored 40 arrivals', '14-0/50 ERROR feed answered with HTML, cannot parse it']}
    board: {env: *store, log: [*served, '11-0/40 ERROR data is stale, last update <n:3-14> minutes ago']}
declines-at-their-usual-rate:
  alert: ChargeFailuresHigh till
  apps:
    till: ['*/400 INFO POST /charges/<n> 201', "*/120 ERROR charge refused by the issuer\nINFO POST /charges/<n> 402"]
deliveries-put-off-behind-good-answers:
  ticket: is hooks ok? Its log is full of errors
  blames: hooks
  headline: will retry
  apps:
    hooks: [*served, '9-0/40 ERROR delivery to partner failed, will retry']
fallback-since-a-new-pod:
  alert: HighLatency catalog
  blames: catalog
  headline: cache
  age: 11
  apps:
    catalog: [*served, '*/600 ERROR cache unreachable, falling back to the database']
cache-misses-beside-a-backlog-that-is-gone:
  alert: QueueBacklogGrowing packer
  apps:
    packer: ['*/600 INFO parcel <n> packed', '*/200 WARN label <n> already printed, skipping']
old-sessions-are-no-stale-data:
  alert: HighErrorRate web
  blames: web
  headline: KeyError
  suspended: [session-cleanup]
  apps:
    web: [*served, '*/30 WARN stale session dropped', "11-0/60 ERROR KeyError: 'basket'"]
proxy-before-what-a-person-seems-to-mean:
  ticket: photos cannot be added to an album
  blames: edge
  headline: too large
  apps:
    album-api: [*served]
    edge:
      env: {UPSTREAM: "http://album-api:8080"}
      log: [*served, '9-0/40 [error] 7#7: *<n> client intended to send too large body: 400000 bytes']
worker-behind-what-a-person-seems-to-mean:
  ticket: my video has been waiting for an hour
  blames: encoder
  cause: container-crashing
  headline: codec
  apps:
    sessions: *redis
    video-api: {env: *store, log: [*served]}
    encoder: {env: *store, exit: 1, log: ['1 FATAL unknown codec av2']}
tracebacks-of-clients-that-hang-up:
  ticket: video logs show tracebacks all day, do we have an outage?
  apps:
    video: [*served, "*/50 ERROR ConnectionResetError: [Errno 104] Connection reset by peer"]
blip-that-a-person-asks-about:
  ticket: checkout was failing a few minutes ago, is it ok now?
  clear: true
  apps:
    checkout: [*served, "4-3.7/8 ERROR ledger refused the connection\nINFO POST /pay 500"]
blip-at-a-proxy:
  alert: IngressUpstreamErrors edge
  clear: true
  apps:
    api: {age: 9, log: [*served]}
    edge: {env: {U: "http://api:8080"}, log: [*served, "9.5-9/8 [error] 7#7: *<n> connect() failed (111: Connection refused) while connecting to upstream, upstream: \"http://api:8080/x\"\n10.0.0.1 - - [x] \"GET /x HTTP/1.1\" 502 150"]}
error-words-in-the-data:
  ticket: grep finds ERROR all over the collector's output. Is something wrong?
  clear: true
  apps:
    collector: [*served, "*/200 level=info msg=\"stored crash report\" title=\"TypeError: x is undefined\""]
new-info-line-that-admits-the-complaint:
  cause: workload-stalled
  ticket: customers get no confirmation emails
  blames: outbox
  headline: dropping email
  apps:
    outbox: ["60-5/400 INFO email <n> sent", "5-0/40 INFO sending is disabled, dropping email <n>"]
    reader: ["*/500 INFO plate read", "*/100 ERROR plate unreadable"]
new-warning-in-each-round:
  alert: ForecastMissing board
  blames: board
  headline: temp_c
  apps:
    board: [*served, "11-0/8 WARN feed has no field temp_c, skipping record"]
every-row-is-skipped:
  alert: ErrorLogsHigh importer
  blames: importer
  headline: skipping row
  apps:
    importer: ["60-11/400 INFO row <n> imported", "*/60 INFO batch finished", "11-0/90 ERROR bad date, skipping row <n>"]
new-duplicates-that-are-refused:
  alert: HighErrorRate orders
  blames: orders
  headline: duplicate key
  apps:
    orders: [*served, "11-0/40 ERROR duplicate key value violates unique constraint orders_pkey\nINFO POST /orders 409"]

# An error that is logged once.
one-crash-that-a-person-asks-about:
  ticket: did something happen to pump?
  clear: true
  apps:
    pump: &crashed-once
      restart: {at: 11}
      before: &crash ['60-11/200 INFO filled tank <n>', "11 ERROR ValueError: invalid literal for int(): '1m'"]
      log: &pumps ['11-0/50 INFO filled tank <n>']
one-crash-under-a-restart-alert:
  alert: KubeContainerRestarting pump
  clear: true
  apps: {pump: *crashed-once}
one-crash-beside-another-complaint:
  ticket: pump fills the wrong ones
  apps: {pump: *crashed-once}
one-crash-whose-reason-is-asked-for:
  ticket: why did pump restart?
  blames: pump
  headline: invalid literal
  apps: {pump: *crashed-once}
third-crash:
  ticket: did something happen to pump?
  blames: pump
  cause: container-crashing
  headline: invalid literal
  apps: {pump: {restart: {at: 11, times: 3}, before: *crash, log: *pumps}}
one-crash-by-a-kill:
  ticket: did something happen to pump?
  apps: {pump: {restart: {at: 11, code: 137}, before: *crash, log: *pumps}}
one-crash-that-may-be-the-first-of-a-loop:
  ticket: did something happen to pump?
  age: 25
  apps:
    pump: {restart: {at: 11}, before: ['25-11/60 INFO filled tank <n>', '11 ERROR invalid literal'], log: *pumps}
one-crash-and-no-work-since:
  ticket: did something happen to pump?
  blames: pump
  headline: invalid literal
  apps: {pump: {restart: {at: 11}, before: *crash, log: ['11-0/50 INFO heartbeat <n>']}}
one-dead-letter:
  ticket: a message went to the dead letter queue, is shipper ok?
  clear: true
  apps:
    shipper: &dead-letter
      - '*/600 INFO shipped parcel <n>'
      - "11 ERROR Error deserializing record at offset 5512\nWARN sent offset 5512 to the dead-letter topic"
one-dead-letter-under-its-own-alert:
  alert: DeadLetterQueueNotEmpty shipper
  apps: {shipper: *dead-letter}
one-dead-letter-beside-another-complaint:
  ticket: why is shipper failing?
  apps: {shipper: *dead-letter}
one-dead-letter-that-is-missed:
  ticket: my refund never arrived
  blames: payouts
  headline: dead-letter
  apps:
    payouts: ['*/600 INFO paid out <n>', '11 ERROR refund 5512 has no account, dead-lettered']
everything-is-dead-lettered:
  ticket: a message went to the dead letter queue, is shipper ok?
  blames: shipper
  headline: dead-letter
  apps:
    shipper: ['60-11/600 INFO shipped parcel <n>', '*/60 INFO polled', '11-0/90 ERROR no address in <n>, dead-lettered']
one-failed-request:
  ticket: there is a traceback in the log of web, is it ok?
  clear: true
  apps:
    web: &one-500 [*served, "7 ERROR KeyError: 'tier'\nlevel=info msg=request method=GET path=/items/7 status=500"]
one-failed-request-is-not-what-an-error-rate-saw:
  alert: HighErrorRate web
  apps: {web: *one-500}
one-failed-request-on-a-route-that-has-not-worked-since:
  ticket: there is a traceback in the log of web, is it ok?
  apps:
    web: [*served, "7 ERROR KeyError: 'tier'\nlevel=info msg=request method=POST path=/exports status=500"]
one-stray-error:
  ticket: why is audit failing?
  apps:
    audit: &stray [*served, '17 ERROR could not write the journal segment']
one-stray-error-proves-no-health:
  ticket: is audit ok? There is an error in its log
  apps: {audit: *stray}
one-error-that-ends-a-loop:
  ticket: the board shows old times
  blames: board
  headline: KeyError
  apps:
    board: [*served, '60-17/90 INFO fetched <n> arrivals', "17 ERROR KeyError: 'eta'"]
one-error-that-ends-a-thread:
  ticket: the board shows old times
  blames: board
  headline: KeyError|thread
  apps:
    board: [*served, "17 Exception in thread Thread-1:\nTraceback (most recent call last):\n  File \"a.py\", line 3, in run\nKeyError: 'eta'"]

# A backlog that only the log reports.
backlog-that-was-worked-off:
  alert: QueueDepthHigh packer
  clear: true
  apps:
    packer:
      - &calm '60-12/200 level=info msg=packed backlog=<n:0-3>'
      - &behind '12-8/60 level=warn msg=packed backlog=<n:200-900>'
      - &calm-again '8-0/60 level=info msg=packed backlog=<n:0-3>'
backlog-that-is-only-smaller:
  alert: QueueDepthHigh packer
  blames: packer
  headline: backlog
  apps: {packer: [*calm, *behind, '8-0/60 level=info msg=packed backlog=<n:150-190>']}
backlog-of-one-replica:
  alert: QueueDepthHigh packer
  blames: packer
  headline: backlog
  apps:
    packer: {log: [*calm, *behind, *calm-again], replicas: [[*calm, '12-0/90 level=warn msg=packed backlog=<n:200-900>']]}
backlog-that-never-showed-in-the-log:
  alert: QueueDepthHigh packer
  apps: {packer: ['*/300 level=info msg=packed backlog=<n:0-3>']}
backlog-that-was-thrown-away:
  alert: QueueDepthHigh packer
  blames: packer
  headline: discarding
  apps: {packer: [*calm, *behind, *calm-again, '8-0/60 ERROR no printer, discarding parcel <n>']}

# A lock that another client holds.
lock-whose-session-the-database-names:
  alert: HighErrorRate till
  blames: reindex
  cause: database-lock-held
  headline: names its session, 86
  apps:
    db: &waits
      image: postgres:15
      port: 5432
      log: ["11-0/30 <t> UTC [90] LOG:  process <n> still waiting for ShareLock on relation 7 after 1000.1 ms\n<t> UTC [90] DETAIL:  Process holding the lock: 86. Wait queue: 90."]
    till: &waiter {env: *db, log: [*served, '11-0/30 ERROR canceling statement due to lock timeout']}
    reindex: {env: *db, log: ['40 INFO connected, backend pid 86', '*/40 INFO indexed page <n>']}
    export: {env: *db, log: ['40 INFO connected, backend pid 861']}
lock-taken-as-the-waits-began:
  alert: HighErrorRate till
  blames: reindex
  cause: database-lock-held
  headline: acquired lock
  apps:
    db: *waits
    till: *waiter
    reindex: {env: *db, log: [&takes '11.2 INFO acquired lock on table prices']}
lock-that-was-released:
  alert: HighErrorRate till
  blames: db
  cause: database-lock-contention
  headline: waiting
  apps:
    db: *waits
    till: *waiter
    reindex: {env: *db, log: [*takes, '11.1 INFO committed']}
lock-of-a-workload-that-is-no-client:
  alert: HighErrorRate till
  blames: db
  cause: database-lock-contention
  headline: waiting
  apps: {db: *waits, till: *waiter, reindex: [*takes]}
leader-lock-is-no-database-lock:
  alert: HighErrorRate till
  blames: db
  cause: database-lock-contention
  headline: waiting
  apps:
    db: *waits
    till: *waiter
    scheduler: {env: *db, log: ['11.2 INFO acquired the leader lock']}

# Lines that are as old as the log, beside requests that all succeed.
noise-that-outnumbers-the-requests:
  ticket: what's going on with gate? the logs are full of TLS errors
  clear: true
  apps:
    gate: [*served, &handshakes '*/900 http: TLS handshake error from 10.0.3.9:<n:30000-60000>: EOF']
noise-and-no-request:
  ticket: what's going on with gate? the logs are full of TLS errors
  blames: gate
  headline: handshake
  apps: {gate: [*handshakes, '*/300 GET /healthz 200']}
remark-on-every-request:
  alert: WarningLogsHigh wiki
  clear: true
  apps:
    wiki: ["*/400 WARN setting LEGACY_URLS goes away in version 5\nINFO GET /pages/<n> 200"]
failure-on-every-request-that-answers-200:
  alert: WarningLogsHigh wiki
  apps:
    wiki: ["*/400 WARN could not save the edit\nINFO POST /pages/<n> 200"]
error-on-every-request-that-answers-200:
  ticket: what is wrong with wiki? there are errors in its log
  blames: wiki
  headline: could not save
  apps:
    wiki: ["*/400 ERROR could not save the edit\nINFO POST /pages/<n> 200"]
exception-after-its-404:
  ticket: I see DoesNotExist exceptions from wiki. Are we losing data?
  clear: true
  apps:
    wiki: ['*/400 Completed 200 OK in <n:5-40>ms', "*/40 Completed 404 Not Found in 2ms\nERROR Page.DoesNotExist: no page <n>"]
skips-where-a-loss-is-feared:
  ticket: I see exceptions from importer. Are rows getting lost?
  blames: importer
  headline: skipping row
  apps:
    importer: ['*/500 INFO row <n> imported', '*/80 ERROR bad date, skipping row <n>']

# An alert on the very line.
one-deadlock-that-was-retried:
  alert: MysqlDeadlocksDetected ledger
  clear: true
  apps:
    ledger: [*served, &deadlock '10.5 ERROR Deadlock found when trying to get lock; retrying']
one-deadlock-long-before-its-alert:
  alert: MysqlDeadlocksDetected ledger
  apps:
    ledger: [*served, '19 ERROR Deadlock found when trying to get lock; retrying']
deadlocks-that-fail-requests:
  alert: MysqlDeadlocksDetected ledger
  blames: ledger
  cause: database-lock-contention
  headline: Deadlock
  apps:
    ledger: [*served, "11-0/30 ERROR Deadlock found when trying to get lock\nINFO POST /entries 500"]
one-failed-backup-is-not-made-good-by-requests:
  alert: BackupFailed ledger
  blames: ledger
  headline: backup
  apps:
    ledger: [*served, '10.5 ERROR backup upload failed: bucket not reachable']

# An outage that a person doubts.
outage-that-the-requests-refute:
  ticket: someone says that web is down, please check
  clear: true
  apps: {web: [*served]}
outage-that-a-person-states:
  ticket: web is down
  apps: {web: [*served]}
outage-in-which-only-probes-arrive:
  ticket: is web down?
  apps: {web: ['60-6/500 INFO GET /items/<n> 200', '*/360 INFO GET /healthz 200']}
outage-of-one-kind-of-request:
  ticket: is web down?
  apps: {web: [*served, '60-6/300 INFO payment taken, status=201']}
outage-with-a-doubtful-callee:
  ticket: is web down?
  apps:
    web: {log: [*served], env: {STOCK_URL: "http://stock:8080"}}
    stock: [*served, '9 WARN replica 2 is 9000 entries behind']

# One line, after which a part of the work has ceased.
warning-that-ends-the-work-that-is-missed:
  ticket: members no longer get their invoices
  blames: mailer
  headline: subscription cancelled.*invoice \d+ sent
  apps:
    mailer:
      - &newsletters '*/900 INFO queued a newsletter for list <n>'
      - &bounces '*/40 ERROR mailbox of member <n> does not exist'
      - '60-7/300 INFO invoice <n> sent'
      - &cancelled '7 WARN subscription cancelled by the broker'
warning-after-which-the-work-goes-on:
  ticket: some invoices look odd
  apps: {mailer: [*newsletters, '*/300 INFO invoice <n> sent', *cancelled]}
warning-whose-work-another-replica-took:
  ticket: some invoices look odd
  apps:
    mailer:
      log: [*newsletters, '60-7/300 INFO invoice <n> sent', *cancelled]
      replicas: [[*newsletters, '7-0/40 INFO invoice <n> sent']]
one-failed-request-explains-no-lasting-complaint:
  ticket: no orders have reached the kitchen for ten minutes
  apps: {desk: [*served, '12 "GET /orders/open HTTP/1.1" 503 0']}

# What a page claims, apart from its greetings, reassurances and quotations.
remark-with-a-greeting-and-a-reassurance:
  ticket: Hi, web logs 'could not reach tax' but nobody has complained. Should I page someone?
  clear: true
  apps:
    web: [*served, &retried '*/60 ERROR could not reach tax, retrying attempt=1']
reassurance-beside-a-complaint:
  ticket: web looks fine but the totals are off, should we worry about the errors in its log?
  apps: {web: [*served, *retried]}
timeouts-that-are-over:
  ticket: web had timeouts ten minutes ago, has it recovered?
  clear: true
  apps:
    web: [*served, "10-9.5/12 ERROR call to tax.example.com timed out\nINFO POST /items/<n> 504"]
timeouts-that-go-on:
  ticket: web had timeouts ten minutes ago, has it recovered?
  blames: web
  headline: timed out
  apps:
    web: [*served, "10-0/40 ERROR call to tax.example.com timed out\nINFO POST /items/<n> 504"]
error-in-a-field-that-is-no-data:
  ticket: grep finds errors in the output of collector. Is something wrong?
  apps:
    collector: [*served, "*/100 level=info msg=\"stored report\" result=\"failed: disk is full\""]

# Requests that succeed do not answer these.
broken-behind-its-200s:
  blames: search
  cause: workload-stalled
  headline: hits=0
  ticket: search is broken, please check
  apps: {search: ['60-8/300 INFO GET /search 200 hits=<n:1-40>', '8-0/80 INFO GET /search 200 hits=0']}
outage-by-slowness:
  ticket: is web down?
  blames: web
  cause: slow-workload
  headline: 9000ms
  apps: {web: ['60-8/500 INFO GET /items/<n> 200 20ms', '8-0/60 INFO GET /items/<n> 200 9000ms']}
outage-that-lets-a-few-through:
  ticket: is web down?
  apps: {web: ['60-8/900 INFO GET /items/<n> 200', '8-0/14 INFO GET /items/<n> 200']}
outage-of-logins:
  ticket: is web down?
  apps: {web: [*served, '*/40 INFO POST /session 401']}
background-error-under-what-is-wrong:
  ticket: what is wrong with web? I see errors in the logs
  blames: web
  headline: InvoiceJob
  apps: {web: [*served, '*/100 ERROR NullPointerException in InvoiceJob']}
retries-under-what-is-wrong:
  ticket: what is wrong with web? I see errors in the logs
  apps: {web: [*served, *retried]}
new-deadlocks-under-their-alert:
  alert: PostgresDeadlocks web
  blames: web
  cause: database-lock-contention
  headline: deadlock
  apps: {web: [*served, '11-0/40 WARN deadlock detected, retrying attempt=1']}
failure-that-nobody-has-tried-again:
  ticket: the export fails, should we roll back?
  blames: web
  headline: KeyError
  apps: {web: [*served, "7 ERROR export: KeyError: 'tier'\nINFO POST /export 500"]}

# A warning that another line answers.
standby-beside-a-working-leader:
  ticket: cron-two logs errors about a lease, is that a problem?
  clear: true
  apps:
    cron-one: [&renews '*/300 INFO lease renewed', '*/300 INFO started <n:1-9> tasks']
    cron-two: &standby ['*/200 INFO lock is held by cron-one', '*/200 ERROR unable to acquire the leader lease']
standby-beside-a-leader-that-only-renews:
  ticket: cron-two logs errors about a lease, is that a problem?
  blames: cron-two
  headline: lease
  apps: {cron-one: [*renews, '60-15/200 INFO started <n:1-9> tasks'], cron-two: *standby}
standby-whose-leader-is-gone:
  ticket: cron-two logs errors about a lease, is that a problem?
  blames: cron-two
  headline: lease
  apps: {cron-two: *standby}
warning-that-was-put-right:
  alert: VaultTokenAgeing web
  clear: true
  apps:
    web: [*served, &ageing '60-8/50 WARN vault token is ageing', '7 INFO vault token rotated']
warning-that-only-stopped:
  alert: VaultTokenAgeing web
  apps: {web: [*served, *ageing, '7 INFO access log rotated']}

# Figures that answer a person's suspicion.
worker-with-little-to-do:
  ticket: payouts is very quiet, is it hung?
  clear: true
  apps: {payouts: [&polls '*/400 INFO polled the queue, backlog=0', '*/6 INFO paid out claim <n>']}
worker-that-never-had-work:
  ticket: payouts is very quiet, is it hung?
  apps: {payouts: [*polls]}
worker-whose-work-has-dried-up:
  ticket: payouts is very quiet, is it hung?
  apps: {payouts: [*polls, '60-20/60 INFO paid out claim <n>']}
idle-worker-beside-a-complaint:
  ticket: my claim was never paid, is payouts hung?
  apps: {payouts: [*polls, '*/6 INFO paid out claim <n>']}
heap-that-is-freed:
  ticket: does payouts leak memory?
  clear: true
  apps: {payouts: ['*/400 INFO batch done, heap=<of:40|40|90|150>MB']}
heap-whose-floor-rises:
  ticket: does payouts leak memory?
  apps: {payouts: ['60-30/200 INFO batch done, heap=<of:40|90|150>MB', '30-0/200 INFO batch done, heap=<of:70|110|160>MB']}

# Lines that must not win.
one-declined-card:
  ticket: a card was declined, is till ok?
  clear: true
  apps: {till: &declines ['*/600 INFO charge <n> accepted', '*/20 WARN declined: do_not_honor']}
every-card-is-declined:
  ticket: a card was declined, is till ok?
  blames: till
  headline: declined
  apps: {till: ['60-8/600 INFO charge <n> accepted', '8-0/80 WARN declined: do_not_honor']}
error-that-says-it-cost-nothing:
  ticket: one region is absent from the totals
  apps: {totals: ['*/900 INFO stored row <n>', '*/40 ERROR thumbnail failed (non-fatal)']}
one-failed-request-before-the-new-warning:
  ticket: people are thrown out after signing in
  blames: web
  headline: audience
  apps:
    web:
      - '60-8/500 INFO GET /items/<n> 200'
      - "8 ERROR upstream closed the connection: EOF\nINFO GET /items/7 500"
      - "8-0/60 WARN token has another audience\nINFO GET /items/<n> 401"

# The page names what it saw.
scan-under-a-4xx-alert:
  alert: Many4xxResponses web
  clear: true
  apps: {web: [*served, &scan '11-0/200 "GET /<of:.git/config|xmlrpc.php|cgi-bin/luci> HTTP/1.1" 404 0']}
missing-pages-under-a-4xx-alert:
  alert: Many4xxResponses web
  apps: {web: [*served, '*/100 "GET /assets/app.js HTTP/1.1" 404 0']}
scan-beside-refused-logins:
  alert: Many4xxResponses web
  apps: {web: [*served, *scan, '*/60 "POST /session HTTP/1.1" 401 0']}
one-retry-that-a-person-saw:
  ticket: the log of web mentions the geocoder, is that a problem?
  clear: true
  apps: {web: [*served, '5 WARN geocoder answered 502, retrying']}
keyword-in-a-count-of-nothing:
  ticket: grep finds "rejected" in the output of importer, should we worry?
  clear: true
  apps: {importer: ['*/300 INFO batch stored, rejected=0']}
keyword-that-the-log-does-not-hold:
  ticket: grep finds "rejected" in the output of importer, should we worry?
  apps: {importer: ['*/300 INFO batch stored']}
slight-slowness-under-a-question-about-errors:
  ticket: there are errors in the log of web, is that a problem?
  clear: true
  apps:
    web: ['60-3/500 INFO GET /items/<n> 200 15ms', '3-0/30 INFO GET /items/<n> 200 300ms', *retried]

# A page that states no harm, while the work goes on. No rule knows the words of these lines.
few-errors-as-ever:
  ticket: support saw VoucherError in the till logs, are sales broken?
  apps:
    till: [&sold '*/600 INFO basket <n> sold', &spent '*/12 ERROR VoucherError: this voucher is spent']
few-errors-and-a-question-of-its-own:
  ticket: the till log has VoucherError lines, are we being defrauded?
  apps: {till: [*sold, *spent]}
few-errors-that-fit-a-stated-harm:
  ticket: customers cannot pay with a voucher at the till
  blames: till
  headline: VoucherError
  apps: {till: [*sold, *spent]}
few-errors-that-have-just-begun:
  ticket: support saw VoucherError in the till logs, are sales broken?
  blames: till
  headline: VoucherError
  apps: {till: [*sold, '6-0/30 ERROR VoucherError: this voucher is spent']}
new-warnings-beside-the-usual-work:
  ticket: the till log is full of probe lines, is it under attack?
  apps: {till: [*sold, &probe '9-0/200 DEBUG cache probe failed, computing the price']}
new-failures-logged-as-warnings:
  ticket: is the till ok?
  blames: till
  headline: receipt
  apps: {till: [*sold, '9-0/60 WARN receipt <n> could not be printed']}
new-warnings-in-place-of-the-work:
  ticket: the till log is full of probe lines, is it under attack?
  blames: till
  headline: probe failed
  apps: {till: ['60-9/600 INFO basket <n> sold', '*/60 INFO tick', *probe]}
idle-standby-whose-leader-does-the-work:
  alert: InvoiceWorkerIdle cron-two
  clear: true
  apps:
    cron-one: ['*/300 INFO renewed the lease and sent <n:1-9> invoices']
    cron-two: *standby
idle-standby-whose-leader-only-renews:
  alert: InvoiceWorkerIdle cron-two
  apps: {cron-one: [*renews], cron-two: *standby}

# Much is logged.
volume-from-debug-lines:
  alert: LoggingRateSpike till
  clear: true
  apps: {till: [*sold, &traced '12-0/900 DEBUG price lookup, cache miss for <n>']}
volume-from-debug-lines-while-the-work-has-stopped:
  alert: LoggingRateSpike till
  apps: {till: ['60-12/600 INFO basket <n> sold', *traced]}
volume-from-errors:
  alert: LoggingRateSpike till
  blames: till
  headline: price lookup
  apps: {till: [*sold, '12-0/900 ERROR price lookup failed for <n>']}
debug-lines-and-a-log-rate-that-is-low:
  alert: LogRateTooLow till
  apps: {till: [*sold, *traced]}
