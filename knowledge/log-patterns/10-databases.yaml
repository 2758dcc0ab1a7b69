# How databases and their clients word a failure. The first pattern that fits a line decides, and the files
# are read in the order of their names. docs/knowledge.md explains the fields.

- kind: no connection left
  engine: PostgreSQL
  means: PostgreSQL is at its connection limit.
  pattern: [too many clients already, remaining connection slots, too many connections for role,
    too many connections for database, no more connections allowed, sqlstate*53300]
- kind: no connection left
  engine: Redis
  means: Redis is at its connection limit.
  pattern: max number of clients
- kind: no connection left
  engine: MySQL
  means: MySQL is at its connection limit.
  pattern: [max_user_connections, er_con_count_error, "sql error: 1040,"]
  regex: too many connections(?! (to|from|in|open))
- kind: no connection left
  engine: MongoDB
  means: MongoDB is at its connection limit.
  pattern: refused because *too many open connections

- kind: read-only
  engine: MySQL
  means: MySQL refuses writes.
  pattern: [running with the --*read-only, running with the --*read_only, running in read-only mode,
    "sql error: 1290,", "sql error: 1836,", "error code [1290]", connection is read-only. queries,
    cannot execute statement in a read only transaction, "table '*' is read only", innodb is in read only mode]
- kind: read-only
  engine: PostgreSQL
  means: PostgreSQL refuses writes.
  pattern: [cannot execute * in a read-only transaction, readonlysqltransaction, sqlstate*25006]
- kind: read-only
  engine: Redis
  means: Redis refuses writes.
  pattern: [write against a read*only replica, write against a read*only slave, misconf redis, misconf valkey,
    misconf errors writing, not enough good * to write]
- kind: read-only
  engine: MongoDB
  means: MongoDB refuses writes.
  pattern: notwritableprimary

- kind: login refused
  engine: MySQL
  means: MySQL refuses the login.
  pattern: ["access denied for user '", 'access denied for user \', er_access_denied_error, "sql error: 1044,",
    "sql error: 1045,", "host * is not allowed to connect to this"]
- kind: login refused
  engine: PostgreSQL
  means: PostgreSQL refuses the login.
  pattern: [password authentication failed for user, sasl authentication failed for user,
    ident authentication failed for user, peer authentication failed for user, no pg_hba.conf entry,
    "fatal:* role * does not exist", pg_hba.conf rejects, sqlstate*28p01, no password supplied]
- kind: login refused
  engine: Redis
  means: Redis refuses the login.
  pattern: [wrongpass, noauth authentication, noauth hello, err invalid password, invalid username-password pair,
    denied*running in protected mode, redis*authenticationerror, auth*without any password configured]
- kind: login refused
  engine: MongoDB
  means: MongoDB refuses the login.
  pattern: mongo*authentication failed

- cause: cache-full
  engine: Redis
  means: Redis has reached maxmemory and refuses writes.
  fix: Raise maxmemory, or set an eviction policy such as allkeys-lru if the keys may be lost.
  pattern: [oom command not allowed, "used memory > 'maxmemory'"]
- cause: cache-full
  means: The cache is full.
  fix: Give the cache more memory, or let it evict old entries.
  pattern: [out of memory storing object, cache is full, cache full, cache capacity exceeded]

- cause: pool-exhausted
  means: Every connection in its own pool is in use.
  fix: Look for slow queries or connections that are never returned, and for a recent change to the pool's size.
  pattern: [connection is not available*request timed out, queuepool limit of size, pool exhausted,
    pool is exhausted, pool has been exhausted, pool is empty, pool timeout, pooltimeout, pool timed out,
    could not obtain a connection from the pool, timeout acquiring a connection, max pool size was reached,
    timeout waiting for connection from pool, timeout waiting for idle object, connection from the pool*time,
    timed out*connection from*pool, could not get a resource from the pool, waitqueuetimeout,
    timeout exceeded when trying to connect, sequelizeconnectionacquiretimeout, no available connection,
    no connections available, unable to acquire jdbc connection, couldn't get a connection after,
    waiting for*connection*pool, failed to acquire*connection, could not acquire*connection]

- cause: database-lock-contention
  engine: PostgreSQL
  means: Statements wait for a lock that another transaction holds.
  fix: Look up the process that holds the lock in pg_stat_activity, and see why its transaction stays open.
  pattern: process * still waiting for *lock on
- cause: database-lock-contention
  means: Its statements wait for a lock that another transaction holds.
  fix: Find the session that holds the lock (pg_stat_activity, SHOW ENGINE INNODB STATUS), and see why it stays open.
  pattern: [lock wait timeout exceeded, due to lock timeout, could not obtain lock on, deadlock detected,
    deadlock found when, database is locked, database table is locked, locknotavailable,
    lock request time out, waiting for table metadata lock, chosen as the deadlock victim, cannotacquirelock,
    ora-00054, ora-00060, could not serialize access, sqlstate*40p01, sqlstate*55p03]

- cause: database-privilege-missing
  means: The database user lacks a privilege that the code needs.
  fix: Grant it again, or roll back the migration or release that changed the user's rights.
  pattern: [permission denied for table, permission denied for relation, permission denied for schema,
    permission denied for sequence, permission denied for view, insufficientprivilege, command denied to user,
    "not authorized on * to execute command", "noperm ", ora-01031, permission was denied on the object,
    sqlstate*42501]

- cause: database-schema-mismatch
  means: The code expects a table or column that the database does not have.
  fix: Run the missing migration, or roll the code back to the release that fits the schema.
  pattern: ["column * does not exist", "relation * does not exist", undefinedcolumn, undefinedtable, unknown column,
    "table * doesn't exist", no such column, no such table, invalid column name, invalid object name, ora-00942,
    ora-00904, pendingmigrationerror, migrations are pending, unapplied migration, schema-validation*missing,
    schema version mismatch, sqlstate*42703, sqlstate*42p01, sqlstate*42s02, sqlstate*42s22]
