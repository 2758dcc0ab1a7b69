positive:
  null-pointer:
    expect: application-errors on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR [http-nio-8080-exec-2] c.s.OrderController : Order {n} failed
            java.lang.NullPointerException: Cannot invoke "Address.getCountry()" because "billing" is null
            	at com.shop.TaxService.rate(TaxService.java:88)
  production-calls-a-sandbox:
    expect: setting-mismatch on api
    says: a test address
    words: api accepts orders, but no parcel is ever booked
    workloads:
      api:
        container:
          env: [{name: APP_ENV, value: production}, {name: CARRIER_URL, value: "https://sandbox.carrier.example"}]
  sqlalchemy-pool:
    expect: pool-exhausted on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            sqlalchemy.exc.TimeoutError: QueuePool limit of size 5 overflow 10 reached, connection timed out, timeout 30.00 (Background on this error at: https://sqlalche.me/e/20/3o7r)
  php-fpm-children:
    expect: workers-exhausted on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            WARNING: [pool www] server reached pm.max_children setting (5), consider raising it
  lock-timeout:
    expect: database-lock-contention on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR [http-nio-8080-exec-7] o.h.engine.jdbc.spi.SqlExceptionHelper : ERROR: canceling statement due to lock timeout
  lock-held-by-another-client:
    expect: database-lock-held on reindex
    says: acquired lock
    alert: HighErrorRate service=api
    workloads:
      db: {kind: StatefulSet, port: 5432, container: {image: "postgres:16"}, usual: ""}
      reindex:
        container: {env: [{name: DATABASE_URL, value: "postgres://db:5432/shop"}]}
        log: [{say: "INFO [main] c.s.Reindex : acquired lock on table orders", every: 9999}]
      api:
        container: {env: [{name: DATABASE_URL, value: "postgres://db:5432/shop"}]}
        log:
          - "ERROR [http-nio-8080-exec-7] o.h.SqlExceptionHelper : ERROR: canceling statement due to lock timeout"
  grant-forgotten:
    expect: database-privilege-missing on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR psycopg2.errors.InsufficientPrivilege: permission denied for table refunds
  migration-not-run:
    expect: database-schema-mismatch on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR ActiveRecord::StatementInvalid (PG::UndefinedColumn: ERROR:  column orders.gift_note does not exist)
  redis-at-maxmemory:
    expect: cache-full on redis
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR redis.exceptions.OutOfMemoryError: command not allowed when used memory > 'maxmemory'.
  dynamodb-throttles:
    expect: rate-limited on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR botocore.errorfactory.ProvisionedThroughputExceededException: An error occurred (ProvisionedThroughputExceededException) when calling the PutItem operation (reached max retries: 9): The level of configured provisioned throughput for the table was exceeded.
  session-token-expired:
    expect: credential-rejected on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR botocore.exceptions.ClientError: An error occurred (ExpiredToken) when calling the PutObject operation: The provided token has expired.
  iam-policy-lacks-an-action:
    expect: access-denied on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            level=error msg="publish failed" err="operation error SNS: Publish, https response error StatusCode: 403, AuthorizationError: User: arn:aws:sts::111122223333:assumed-role/shop-api/1 is not authorized to perform: SNS:Publish"
  unknown-authority:
    expect: tls-failure on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR [http-nio-8080-exec-1] c.s.TaxClient : javax.net.ssl.SSLHandshakeException: PKIX path building failed: sun.security.provider.certpath.SunCertPathBuilderException: unable to find valid certification path to requested target
  sockets-leak:
    expect: file-descriptors-exhausted on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            http: Accept error: accept tcp [::]:8080: accept4: too many open files; retrying in 1s
  poison-record:
    expect: unreadable-message on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - |-
            ERROR [consumer-0-C-1] o.a.k.c.errors.RecordDeserializationException: Error deserializing key/value for partition orders-3 at offset 88213. If needed, please seek past the record to continue consumption.
  search-index-is-read-only:
    expect: server-refuses-writes on search
    alert: HighErrorRate service=api
    workloads:
      search: {kind: StatefulSet, port: 9200, container: {image: "elasticsearch:8.15.0"}, usual: ""}
      api:
        container: {env: [{name: SEARCH_URL, value: "http://search:9200"}]}
        log:
          - |-
            ERROR elasticsearch.ApiError: ApiError(429, 'cluster_block_exception', 'index [orders] blocked by: [TOO_MANY_REQUESTS/12/disk usage exceeded flood-stage watermark, index has read-only-allow-delete block];')
  setting-changed-just-before-the-errors:
    expect: runtime-setting-changed on api
    says: rounding changed from half_up to none
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - {say: "INFO [main] c.s.Flags : setting rounding changed from half_up to none", every: 9999}
          - "ERROR [http-nio-8080-exec-4] c.s.Totals : java.lang.ArithmeticException: Rounding necessary"
  maintenance-mode-left-on:
    expect: work-switched-off on api
    alert: HighErrorRate service=api
    workloads:
      api:
        log:
          - {say: "WARN [main] c.s.Flags : Maintenance mode enabled, all requests will get 503", every: 9999}
          - 'INFO [http-nio-8080-exec-4] c.s.AccessLog : "POST /orders/{n} HTTP/1.1" 503'
  consumer-misses-its-poll:
    expect: workload-stalled on api
    alert: OrdersDelayed service=api
    workloads:
      api:
        log:
          - say: "WARN [kafka-coordinator-heartbeat-thread | orders] o.a.k.c.c.i.ConsumerCoordinator : [Consumer clientId=consumer-orders-1, groupId=orders] consumer poll timeout has expired. This means the time between subsequent calls to poll() was longer than the configured max.poll.interval.ms"
            every: 300
negative:
  errors-of-every-day:
    expect: no fault
    alert: HighErrorRate service=api
    expr: service:success_ratio{namespace="shop",service="api"} < 0.95
    series: {}
    workloads:
      api:
        log: [{say: "WARN [http-nio-8080-exec-3] c.s.Coupons : Coupon {n} is not valid", from: -40m, every: 90}]
boundary:
  # The caller logs more, and the error starts behind it.
  caller-repeats-the-error:
    expect: application-errors on api
    alert: HighErrorRate service=web
    workloads:
      web:
        log: [{say: 'level=error msg="upstream failed" url=http://api:8080/orders/{n} status=500', every: 5}]
      api:
        log: ["ERROR [http-nio-8080-exec-2] c.s.Prices : java.lang.ArithmeticException: / by zero"]
