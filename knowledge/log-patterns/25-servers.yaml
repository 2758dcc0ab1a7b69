# Brokers, search engines and proxies. With `server`, the line tells of that server's state, whoever logs it.

- cause: server-refuses-writes
  server: [rabbit]
  lasting: true
  means: RabbitMQ blocks all publishers while it is short of memory or disk.
  fix: Find the queue that has grown, and get it consumed or purged; or give the broker more memory or disk.
  pattern: [resource limit alarm set, publishers will be blocked, "blocked*low on memory", "blocked*low on disk"]
- cause: server-refuses-writes
  server: [elasticsearch, opensearch]
  means: The search cluster's disk is nearly full, so it has made its indices read-only.
  fix: Delete old indices or grow the volume. The block lifts once use is below the high watermark.
  pattern: [flood stage disk watermark, flood-stage watermark, read-only-allow-delete, read-only / allow delete]
- cause: server-refuses-writes
  server: [elasticsearch, opensearch]
  means: The search cluster is at its limit of shards, and creates no index.
  fix: Delete or merge old indices, before you raise cluster.max_shards_per_node.
  pattern: ["this action would add*shards", "maximum*shards open"]
- cause: server-refuses-writes
  server: [kafka, redpanda]
  means: Too few Kafka replicas are in sync to accept writes.
  fix: Find the broker that is down or behind, with kafka-topics --describe --under-replicated-partitions.
  pattern: [notenoughreplicas, not_enough_replicas, not enough in-sync replicas, fewer in-sync replicas,
    insufficient to satisfy the min.isr]
- cause: server-refuses-writes
  server: [etcd]
  means: etcd has reached its size quota.
  fix: Compact and defragment it, then disarm the NOSPACE alarm.
  pattern: ["mvcc: database space exceeded"]
- cause: server-refuses-writes
  server: [postgres]
  means: PostgreSQL takes no writes until its oldest transactions are vacuumed.
  fix: End any old transaction or replication slot, and vacuum the database that the line names.
  pattern: [not accepting commands*wraparound]
- cause: workers-exhausted
  server: [elasticsearch, opensearch]
  means: The search cluster's queues or heap are full, and it rejects requests.
  fix: Send smaller or fewer requests at once, or give the cluster more nodes or heap.
  pattern: [es_rejected_execution, "circuit_breaking_exception", "circuitbreakingexception*data too large"]
- cause: pool-exhausted
  server: [pgbouncer]
  means: PgBouncer has no server connection to give.
  fix: Look for long transactions with SHOW POOLS, before you raise default_pool_size.
  pattern: [query_wait_timeout]
- cause: pool-exhausted
  means: Envoy's circuit breaker is at its limit of connections or pending requests.
  fix: See why the upstream is slow, and compare the traffic with the cluster's connection pool settings.
  pattern: ['" 503 uo ', "reset reason: overflow"]

- cause: workload-stalled
  means: The consumer takes too long over one batch, so Kafka removes it from its group.
  fix: Find what slows each message down; or lower max.poll.records, or raise max.poll.interval.ms.
  pattern: [consumer poll timeout has expired, maximum poll interval*exceeded, commitfailedexception,
    group has already rebalanced]

- cause: work-switched-off
  lasting: true
  means: It says that it holds back its work.
  fix: Find who or what switched it to this state, and whether that is still meant.
  pattern: [entering maintenance mode, entered maintenance mode, maintenance mode enabled, maintenance mode is on,
    maintenance mode activated, switched to read-only, switching to read-only, entering read-only,
    paused by operator, paused by admin, processing paused, processing is paused, consumer paused, queue is paused,
    scheduler paused, kill switch enabled, kill switch activated, kill switch is on, dry_run is on,
    dry run enabled, dry-run enabled, dry run mode enabled, dry-run mode enabled]

# The server works, and what its client asks of it is wrong.
- cause: application-errors
  means: Its message is larger than the other side allows.
  fix: Send less at once, or raise the limit on both sides.
  pattern: [message larger than max, recordtoolargeexception, message_too_large, message size too large,
    max_allowed_packet, intended to send too large body, request entity too large, payloadtoolarge]
- cause: application-errors
  means: It uses a Redis key as another type than the key holds.
  fix: See the key's type with TYPE, and find the code or release that wrote it differently.
  pattern: [wrongtype operation]
- cause: application-errors
  means: A sequence or key column has run out of numbers.
  fix: Widen the column and its sequence to a 64-bit integer.
  pattern: [reached maximum value of sequence, failed to read auto-increment value,
    "duplicate entry '2147483647'", "duplicate entry '4294967295'"]
# With the code alone, only the server's log says which sequence it is.
- cause: application-errors
  server: [postgres]
  means: A sequence or key column has run out of numbers.
  fix: Widen the column and its sequence to a 64-bit integer.
  pattern: [sqlstate*2200h]
- cause: application-errors
  means: Its documents do not fit the index's mapping.
  fix: Compare the field that the line names with the mapping, and find the release that changed it.
  pattern: [mapper_parsing_exception, document_parsing_exception, strict_dynamic_mapping, limit of total fields]
- cause: application-errors
  means: It asks for a database, topic, queue, bucket or method that does not exist.
  fix: Compare the name in its settings with the server's, and the versions of both sides.
  pattern: [unknown_topic_or_partition, unknowntopicorpartition, "not_found - no queue", "not_found - no exchange",
    nosuchbucket, queuedoesnotexist, nonexistentqueue, index_not_found_exception, "code = unimplemented",
    'database "*" does not exist', "unknown database '"]
- cause: application-errors
  means: It declares a RabbitMQ queue with other settings than the queue has.
  fix: Declare it as it exists, or move to a new queue.
  pattern: ["precondition_failed - inequivalent arg"]
- cause: application-errors
  means: Its clock differs from the other side's.
  fix: Check time synchronisation on its node.
  pattern: [requesttimetooskewed, clock skew too great, token used before issued]
