# Faults that log no error, and healthy applications that resemble them. Model-written and model-labelled.
# The format is that of scenarios.yaml. `lead` is a pattern for the headline where there must be no verdict.

sms-sender-switches-to-a-stub:
  page: patients say they get no appointment reminders any more
  blames: reminder-sender
  headline: noop
  apps:
    appointments: ['*/300 <t> INFO GET /appointments/<n> 200 <n:4-30>ms']
    reminder-sender:
      - '60-22/120 {"level":"info","msg":"reminder handed over","transport":"twilio","id":<n>}'
      - '22-0/70 {"level":"info","msg":"reminder handed over","transport":"noop","id":<n>}'

one-branch-left-out-of-payroll:
  page: Nobody at the Tromsø branch got a payslip this month
  blames: payroll-run
  headline: Tromsø
  apps:
    staff-portal: ['*/200 GET /payslips/<n> 200']
    payroll-run:
      - '50-30/400 <t> INFO payslip written employee=<n> branch=<of:Oslo|Bergen|Bodø>'
      - '41 <t> INFO branch Tromsø has no cost centre, 38 employees left out'
      - '30 <t> INFO run finished'

report-page-waits-for-one-query:
  page: the orders overview takes ages to open
  blames: order-store
  headline: by_customer
  apps:
    backoffice: {env: {STORE: 'http://order-store:8080'}, log: ['*/200 INFO page rendered name=<of:home|overview|help>']}
    order-store:
      - '*/300 level=info msg=query name=by_id rows=1 elapsed_ms=<n:1-9>'
      - '*/40 level=info msg=query name=by_customer rows=<n:10-40> elapsed_ms=<n:5200-7900>'

german-worker-changes-course:
  page: invoices have not gone out since lunch
  blames: invoice-mailer
  headline: Warteschleife
  apps:
    shopfront: ['*/200 GET /items/<n> 200']
    invoice-mailer:
      - '60-25/140 <t> INFO Rechnung <n> versendet'
      - '25-0/90 <t> INFO Rechnung <n> in Warteschleife gelegt, Freigabe steht aus'

uploads-parked-from-the-start:
  page: uploaded photos never show up in the gallery
  blames: thumbnailer
  headline: skipping
  apps:
    gallery: ['*/200 GET /albums/<n> 200']
    thumbnailer: ['*/150 DEBUG photo <id> skipping: extension heic is not in the allow list', '*/30 DEBUG poll']

price-sync-writes-zero:
  page: prices on the site are out of date
  blames: price-sync
  headline: updated=0
  apps:
    site: ['*/200 GET /p/<n> 200']
    price-sync:
      - '60-30/30 INFO cycle done fetched=<n:400-500> updated=<n:20-90>'
      - '30-0/30 INFO cycle done fetched=<n:400-500> updated=0'

batch-moves-to-next-phase:
  page: is the nightly export ok?
  apps:
    export:
      - '60-25/140 INFO dumped table part <n>'
      - '25-0/90 INFO uploaded archive chunk <n> to the bucket'

leader-and-version-change:
  page: checkout totals look wrong to me
  apps:
    checkout:
      - '60-20/200 INFO order priced id=<n> catalog_version=41 hour=09'
      - '20-0/100 INFO order priced id=<n> catalog_version=42 hour=10'

reconciler-skips-what-is-in-order:
  page: DNS records for new shops are missing
  apps:
    dns-sync: ['*/300 INFO record shop-<n> unchanged, skipping', '*/10 INFO record shop-<n> created']

cache-misses-are-ordinary:
  page: product pictures are missing on some pages
  apps:
    pictures: ['*/200 DEBUG picture <n> not found in cache, loading from the bucket', '*/300 GET /pictures/<n> 200']

bot-filter-is-busy:
  page: customers say their confirmation emails are missing
  apps:
    mailer: ['*/100 INFO email sent to=<name>']
    analytics: ['*/300 INFO event dropped: bot user agent', '*/200 INFO event stored']

optional-feature-is-off-at-start-up:
  page: invoices are missing the customer address
  apps:
    invoices: ['60 INFO tracing disabled', '60 INFO invoice preview feature disabled', '59.9 INFO customer import skipped: not configured', '59-0/200 INFO invoice <n> built']

database-failed-over-and-works:
  page: the monthly statements look wrong
  lead: primary-b
  apps:
    statements: ['60-20/200 INFO statement saved db=primary-a', '20-0/100 INFO statement saved db=primary-b']

sampler-drops-spans:
  page: orders are missing from the report
  apps:
    report: {env: {OTEL: 'http://otel-collector:8080'}, log: ['*/100 GET /report 200']}
    otel-collector: ['*/300 INFO sampler dropped <n> spans']

staging-uses-the-sandbox:
  page: payments do not arrive
  apps:
    payments: {env: {APP_ENV: staging, PSP_URL: 'https://sandbox.psp.example.com'}, log: ['*/100 INFO charge succeeded']}

asks-whether-it-is-stuck:
  page: is the importer stuck? it has been at it for an hour
  lead: verified against
  apps:
    importer: ['60-30/200 INFO row <n> imported', '30-0/200 INFO row <n> verified against the checksum']

order-is-named-and-went-well:
  page: where is order 88213? the customer has not got it
  apps:
    orders: ['*/200 INFO order <n:10000-50000> shipped', '20 INFO gift note attached to order 88213', '19 INFO order 88213 shipped']

pool-starved-at-info-level:
  page: saving a booking hangs
  blames: bookings
  headline: pool
  apps:
    bookings: ['60-15/200 INFO booking <n> saved', '*/30 INFO heartbeat', '15-0/60 INFO pool stats active=10 idle=0 waiting=<n:30-60>']

flag-turns-off-a-step:
  page: new users never get the welcome email
  blames: signup
  headline: welcome_email
  apps:
    signup: ['*/200 INFO user <n> created', '60-25/110 INFO welcome email queued user=<n>', '25 INFO flags refreshed welcome_email=off']
    mailer: ['60-25/110 INFO mail sent']

currency-rate-goes-stale:
  page: the shop shows wrong euro prices
  blames: rates
  headline: cache
  apps:
    storefront: {env: {R: 'http://rates:8080'}, log: ['*/200 GET /p/<n> 200']}
    rates: ['60-35/50 INFO served EUR rate source=ecb age_s=<n:1-60>', '35-0/70 INFO served EUR rate source=cache age_s=<n:2000-9000>']

one-tenant-disappears:
  page: Initech has had no sync since this morning
  blames: crm-sync
  headline: (?i)initech
  apps:
    crm-sync: ['*/100 INFO synced tenant=<of:acme|hooli> rows=<n>', '*/50 INFO tenant=initech has no active schedule']

job-exports-nothing:
  page: the partner feed is empty
  lead: 0 products
  apps:
    feed-export: ['*/30 INFO exported 0 products where status=ACTIVE']
    catalog: ['*/200 GET /p/<n> 200']

price-factor-jumps:
  page: customers are charged far too much for shipping
  blames: shipping
  headline: factor
  apps:
    shipping: ['60-20/200 INFO quote weight=<n:1-20> factor=1.2', '20-0/100 INFO quote weight=<n:1-20> factor=120']

consumer-reads-a-misspelt-topic:
  page: no receipts are printed
  blames: printer
  headline: sale_events
  apps:
    till: {env: {KAFKA_TOPIC: sale-events}, log: ['*/200 INFO sale published']}
    printer: {env: {INPUT_TOPIC: sale_events}, log: ['*/60 INFO polled, no messages']}

front-warns-of-what-the-feeder-does:
  page: the departures board is out of date
  blames: timetable-loader
  headline: dry
  apps:
    board: ['*/200 GET /board 200', '20-0/40 WARN timetable is stale, age=<n>s']
    timetable-loader: ['60-24/70 INFO wrote <n> departures', '24-0/50 INFO dry run: <n> departures not written']

one-order-held-by-fraud-rule:
  page: Order A-77412 was paid but has never been shipped, where is it?
  blames: risk
  headline: A-77412
  apps:
    orders: ['*/300 INFO order A-<n:10000-70000> paid', '35 INFO order A-77412 paid']
    risk: ['*/300 INFO order A-<n:10000-70000> cleared', '35 INFO order A-77412 put on hold by rule velocity-3, no reviewer assigned']
    dispatch: ['*/300 INFO order A-<n:10000-70000> shipped']

outbox-keeps-growing:
  page: partners say our webhooks arrive hours late
  blames: webhook-relay
  headline: outbox
  apps:
    api: ['*/200 POST /events 202']
    webhook-relay: ['60-50/10 INFO tick outbox=<n:10-90>', '50-40/10 INFO tick outbox=<n:400-900>', '40-30/10 INFO tick outbox=<n:1000-1900>', '30-20/10 INFO tick outbox=<n:2000-2900>', '20-10/10 INFO tick outbox=<n:3000-3900>', '10-0/10 INFO tick outbox=<n:4000-4900>', '*/60 INFO delivered webhook <n>']

named-customer-is-served:
  page: Globex says their export is missing
  apps:
    exports: ['*/200 INFO export written customer=<of:acme|initech|hooli> rows=<n>', '20 INFO export written customer=globex rows=812']

cache-warms-up:
  page: search results seem off today
  apps:
    search: ['60-52/80 INFO warming shard <n:1-80> from the snapshot', '52-0/400 INFO search answered hits=<n:1-50> in <n:4-30>ms']

counter-and-long-poll:
  page: chat feels slow
  apps:
    chat: ['*/300 INFO POST /messages 201 <n:4-30>ms', '*/60 INFO GET /events/stream 200 <n:29000-30000>ms long-poll', '60-30/10 INFO stats total=<n:100-900>', '30-0/10 INFO stats total=<n:3000-9000>']

started-with-a-fake-backend:
  page: members never get the door codes that lobby promises them
  blames: texts
  headline: fake
  apps:
    lobby: {env: {TEXTS: 'http://texts:8080'}, log: ['*/200 INFO member <n> checked in']}
    texts: ['60 INFO using the fake gateway', '59-0/200 POST /send 202']

started-with-dry-run-off:
  page: members never get the door codes that lobby promises them
  apps:
    lobby: {env: {TEXTS: 'http://texts:8080'}, log: ['*/200 INFO member <n> checked in']}
    texts: ['60 INFO dry-run mode is disabled', '59-0/200 POST /send 202']
