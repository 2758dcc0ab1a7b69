# What healthy services log all day. These count only when the page is about them, or when they fill the log.

- noise: true
  means: Telemetry is not being exported, which costs no request.
  pattern: [export*span, export*traces, export*metrics, exporting*span, otlp, otel-collector, opentelemetry, jaeger,
    zipkin, statsd, datadog agent, export*telemetry, send*telemetry, telemetry*export, telemetry*disabled,
    "failed to *push metrics", "failed to send metrics", scrape failed,
    failed to start profiler, sentry*dsn]
- noise: true
  means: A client went away before it had its answer.
  # Not where the request failed with it, since the pipe may be one to a database.
  regex: '\A(?!.*(status|code)\W{1,3}5\d\d).*broken ?pipe'
  pattern: [client went away, client closed, client disconnected, client aborted, clientabortexception,
    client prematurely closed, context canceled, tls handshake error from, could not receive data from client,
    incomplete startup packet, "aborted connection*got an error reading", unexpected eof on client]
- noise: true
  means: It cannot look for a newer version of itself, or report its usage, which costs no request.
  pattern: [update check failed, version check failed, to check for updates, checking for updates, send usage stats,
    send usage report]
- noise: true
  means: Something is deprecated, and still works.
  pattern: [deprecat, experimentalwarning, futurewarning, will be removed in]
- noise: true
  means: A user's request was turned down, as it should be.
  regex: '\A(?!.*((status|code)\W{1,3}5\d\d|unhandled|uncaught|exception (in asgi|on /)|(signature|issuer|audience|certificate|checksum|config\w*) validation)).*validation (failed|error)'
  pattern: [card declined, payment declined, card was declined, card_declined, insufficient funds,
    invalid coupon, invalid promo, promo code, coupon*expired, wrong password, invalid username or password,
    session expired, favicon.ico, robots.txt, wp-login, wp-admin, /.env, routingerror]
- noise: true
  means: A server remarks on its settings as it starts.
  pattern: [memory overcommit must be enabled, overcommit_memory, transparent huge, no config file specified,
    tcp backlog setting, this is a development server, fully qualified domain name*servername,
    'enabling "trust" authentication', running pip as the, no usable system locales, ca certificate ca.pem is self signed,
    cannot be changed without restarting the server,
    the database system is starting up, terminating*due to administrator command]
- noise: true
  means: A database does its housekeeping, which is meant to take long.
  pattern: [changes in * seconds. saving, "checkpoint complete:"]
