# Limits, credentials, TLS, files and messages, as common runtimes and vendors word them.

- kind: look-up failed
  means: A host name does not resolve.
  pattern: [unknownhost, no such host, name or service not known, failure in name resolution, enotfound, eai_again,
    no address associated with hostname,
    could not resolve host, couldn't resolve host, could not translate host name, unknown mysql server host,
    unknown server host, host not found in, dns resolution failed, name resolver error, "failed to resolve '",
    "bad address '"]
  regex: 'lookup \S+( on \S+)?: '

- kind: certificate expired
  cause: tls-failure
  means: A TLS certificate has expired.
  fix: Renew the certificate of the server that the line names, and check that the server has loaded it.
  pattern: [certificate has expired, certificate is expired, certificate expired, cert_has_expired,
    certificateexpired]
- cause: tls-failure
  means: It does not trust the server's certificate.
  fix: Add the issuing CA to the client's trust store, or have the server send its whole chain.
  pattern: [certificate signed by unknown authority, pkix path building failed, unable to get local issuer,
    self signed certificate, self-signed certificate, unable_to_verify_leaf_signature, tlsv1 alert unknown ca,
    unable to verify the first certificate]
- cause: tls-failure
  means: The server's certificate is for another name.
  fix: Call the server by a name in its certificate, or issue one that holds this name.
  pattern: ["certificate is valid for *, not", no subject alternative, hostname mismatch, err_tls_cert_altname_invalid,
    does not match certificate, no alternative certificate subject name]
- cause: tls-failure
  means: The TLS handshake fails.
  fix: Check that both sides speak TLS on this port, with a version and certificates that the other accepts.
  pattern: [certificate verify failed, certificate_verify_failed, sslhandshakeexception, wrong version number,
    first record does not look like a tls handshake, server gave http response to https client,
    "tls: bad certificate", "tls: certificate required", "tls: handshake failure", alert handshake failure,
    "tls: protocol version not supported", ssl certificate problem]

- kind: disk full
  means: A disk or volume is full.
  pattern: [no space left on device, disk quota exceeded]

- cause: file-descriptors-exhausted
  means: The process has run out of file descriptors.
  fix: Count its open files and sockets to find a leak, before you raise the limit.
  pattern: [too many open files, emfile, no file descriptors available]

- cause: workers-exhausted
  means: All its workers or threads are busy.
  fix: Find what keeps them busy, which is often a slow dependency; then raise their number or add replicas.
  pattern: [reached pm.max_children, reached max_children, worker_connections are not enough, maxrequestworkers,
    rejectedexecutionexception, taskrejectedexception, thread pool*exhausted, all workers are busy, all threads are busy,
    unable to create*native thread, can't start new thread, thread starvation]

- cause: oom-killed
  means: A process in the container ran out of memory, or was killed, most likely for that.
  fix: Compare its memory use with the limit. Raise the limit, or run fewer workers in each pod.
  pattern: ["outofmemoryerror: java heap", "outofmemoryerror: gc overhead", "outofmemoryerror: metaspace",
    "outofmemoryerror: direct buffer", heap out of memory, outofmemoryexception, perhaps out of memory,
    worker*signal 9, child*signal 9, process*terminated by signal 9, worker*sigkill]
  regex: '^(memoryerror|killed)$'

- cause: application-errors
  means: A request needs more memory or time than PHP allows one.
  fix: Compare memory_limit and max_execution_time with their earlier values, and see what the named file loads.
  pattern: [allowed memory size of * exhausted, maximum execution time of * exceeded]

- cause: application-errors
  means: It does not have the key that the tokens are signed with.
  fix: See whether the issuer has rotated its keys, and whether the workload pins or caches an old one.
  pattern: [signaturekeynotfound, idx10501, unable to find a signing key, signingkeynotfound, jwksnomatchingkey,
    no applicable key found in the json web key set, "no matching key(s) found", jwks doesn't have key to match]

- cause: credential-rejected
  means: A key, token or password that it uses has expired.
  fix: Issue a new one, put it in the workload's Secret, and restart the workload if it reads that only at start.
  pattern: [key expired, key has expired, key is expired, expired api key, expiredtoken, credentials expired,
    credentials have expired, credential has expired, credential expired, password has expired, password expired,
    security token included in the request is expired, client secret*expired, license expired, license has expired,
    licence has expired, lease expired*vault, access token*expired*refresh*fail, invalid_grant]
- cause: credential-rejected
  means: A service rejects its credentials.
  fix: Compare the key in the workload's Secret with the one that the service expects; it may have been rotated.
  pattern: [invalid api key, incorrect api key, api key*revoked, api key*not valid, invalid_api_key, invalid_client,
    invalidaccesskeyid, invalidclienttokenid, signaturedoesnotmatch, unable to locate credentials,
    security token included in the request is invalid, saslauthenticationexception, access_refused*login was refused,
    "ssh: handshake failed*unable to authenticate", 535 *authentication]

- cause: access-denied
  means: Its ServiceAccount lacks a right in the Kubernetes API.
  fix: Bind the ServiceAccount to a Role with the verb and resource that the line names.
  pattern: system:serviceaccount:*cannot * resource
- cause: access-denied
  means: Its cloud identity lacks a permission.
  fix: Grant the action that the line names to the workload's role, or give the workload the right role.
  pattern: [is not authorized to perform, "(accessdenied) when calling", "accessdenied: access denied",
    does not have storage.*access, authorizationpermissionmismatch, topicauthorizationexception]

- cause: rate-limited
  means: A service that it calls limits its requests.
  fix: Check the quota with that service, and what has raised the number of calls. Retries make it worse.
  pattern: [too many requests, toomanyrequests, rate limit exceeded, rate limit reached, rate limited, rate-limited,
    ratelimitexceeded, ratelimiterror, rate_limit_exceeded, rate exceeded, throttlingexception, requestlimitexceeded,
    provisionedthroughputexceeded, insufficient_quota, exceeded your current quota, api quota, quota of * used up,
    daily quota, monthly quota]
  regex: '(http|status|code|returned|responded with|got)\W{1,4}429\b'

- cause: unreadable-message
  means: It cannot decode a message, and a consumer that does not skip it stays stuck there.
  fix: Move the message to a dead-letter queue or skip its offset, and find the producer that changed its format.
  pattern: [error deserializing*offset, recorddeserializationexception, unknown magic byte, poison message,
    poison pill, serializationexception*offset, serializationexception*partition]

- kind: no permission
  means: The operating system denies it access.
  pattern: [permission denied, eacces, accessdeniedexception, operation not permitted, read-only file system,
    is not writable, unauthorizedaccessexception]
